"""The book: its entries, categories and projects, and their past."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.responses import Response

from memoir import Entry, InvalidInput
from memoir.text.times import iso
from memoir.text.words import fold
from memoir.web.calls import FLAG, NUMBER, TEXT, TEXTS, Call, Endpoint, Kind, reply

_STOP = Kind('true, false or "unasked"', lambda value: FLAG.holds(value) or value == "unasked")
_CUES = {"run": TEXTS, "error": TEXTS, "path": TEXTS, "stop": _STOP}
# For each `sort`, the key and whether the largest comes first. Without one the entries stay in the book's order.
_ORDERS: dict[str, tuple[Callable[[Entry], Any], bool]] = {
    "newest": (lambda entry: entry.at, True),
    "oldest": (lambda entry: entry.at, False),
    "important": (lambda entry: (entry.imp, entry.at), True),
    "category": (lambda entry: (entry.category, entry.section), False),
}


# Entries


def list_entries(call: Call) -> list[dict[str, Any]]:
    entries = call.memory.list(archive=call.flag("archive"), project=call.text("project") or None)
    if category := call.text("category"):
        entries = [entry for entry in entries if entry.category == category]
    if words := fold(call.text("query")).split():
        entries = [entry for entry in entries if _contains_all(entry, words)]
    if order := call.text("sort"):
        if order not in _ORDERS:
            raise InvalidInput(f"sort must be one of {', '.join(_ORDERS)}")
        key, is_descending = _ORDERS[order]
        entries.sort(key=key, reverse=is_descending)
    return [entry.to_dict() for entry in entries[call.number("skip", 0) :][: call.limit()]]


def _contains_all(entry: Entry, words: list[str]) -> bool:
    text = fold(" ".join([entry.text, entry.section, *entry.tags]))
    return all(word in text for word in words)


def recall(call: Call) -> list[dict[str, Any]]:
    found = call.memory.recall(
        call.text("query"),
        call.number("limit", 5),
        category=call.text("category"),
        tags=call.request.query_params.getlist("tag"),
        project=call.text("project") or None,
        typing=call.flag("typing"),
    )
    return [entry.to_dict() for entry in found]


def note(call: Call) -> Response:
    fields = call.fields(
        {"text": TEXT},
        category=TEXT,
        section=TEXT,
        imp=NUMBER,
        conf=TEXT,
        tags=TEXTS,
        pin=FLAG,
        project=TEXT,
        until=TEXT,
        **_CUES,
    )
    entry, duplicate = call.memory.note(**fields)
    return reply(entry.to_dict() | {"duplicate": duplicate}, 200 if duplicate else 201)


def edit(call: Call) -> dict[str, Any]:
    fields = call.fields(text=TEXT, imp=NUMBER, conf=TEXT, tags=TEXTS, until=TEXT, expect=TEXT, **_CUES)
    return call.memory.edit(call.part("id"), **fields).to_dict()


def move(call: Call) -> dict[str, Any]:
    return call.memory.move(call.part("id"), **call.fields({"category": TEXT}, section=TEXT)).to_dict()


def archive_all(call: Call) -> list[dict[str, Any]]:
    return [entry.to_dict() for entry in call.memory.archive(*call.fields({"ids": TEXTS})["ids"])]


def restore(call: Call) -> dict[str, Any]:
    return call.memory.restore(call.part("id"), **call.fields(before=TEXT))[0].to_dict()


def forget(call: Call) -> dict[str, Any]:
    # Looked up first, because `forget` would take a stale id for a piece of some other entry's text.
    return call.memory.forget(call.memory.get(call.part("id")).id).to_dict()


# Categories


def list_categories(call: Call) -> list[dict[str, Any]]:
    return call.memory.categories.list()


def create_category(call: Call) -> Response:
    name = call.memory.categories.create(**call.fields({"title": TEXT}, description=TEXT))
    return reply(next(category for category in list_categories(call) if category["name"] == name), 201)


def reorder_categories(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.reorder(call.fields({"order": TEXTS})["order"])
    return list_categories(call)


def rename_category(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.rename(call.part("name"), **call.fields({"title": TEXT}))
    return list_categories(call)


def delete_category(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.delete(call.part("name"))
    return list_categories(call)


# Projects


def handovers(call: Call) -> list[dict[str, Any]]:
    latest = call.memory.handovers(call.text("project") or None, call.number("limit", 1))
    return [handover | {"time": iso(handover["time"])} for handover in latest]


def share(call: Call) -> dict[str, Any]:
    fields = call.fields({"ids": TEXTS, "project": TEXT}, to=TEXT)
    if "to" in fields:
        fields["to"] = Path(fields["project"], fields["to"])  # and not from wherever the server was started
    return call.memory.share(*fields.pop("ids"), **fields).to_dict()


# History


def log(call: Call) -> list[dict[str, Any]]:
    return [change.to_dict() for change in call.memory.history.log(call.number("limit", 20), call.number("skip", 0))]


def undo(call: Call) -> dict[str, Any]:
    return call.memory.history.undo(call.part("change")).to_dict()


def why(call: Call) -> dict[str, Any]:
    provenance = call.memory.history.why(call.part("id"))
    exchange = call.memory.exchange(provenance.entry, session=provenance.session)
    return provenance.to_dict() | {"exchange": exchange.to_dict() if exchange else None}


ENDPOINTS = [
    Endpoint("GET", "/entries", list_entries),
    Endpoint("POST", "/entries", note),
    Endpoint("POST", "/entries/archive", archive_all),
    Endpoint("GET", "/entries/{id}", lambda call: call.memory.get(call.part("id")).to_dict()),
    Endpoint("PATCH", "/entries/{id}", edit),
    Endpoint("DELETE", "/entries/{id}", forget),
    Endpoint("POST", "/entries/{id}/move", move),
    Endpoint("POST", "/entries/{id}/pin", lambda call: call.memory.pin(call.part("id")).to_dict()),
    Endpoint("POST", "/entries/{id}/unpin", lambda call: call.memory.unpin(call.part("id")).to_dict()),
    Endpoint("POST", "/entries/{id}/archive", lambda call: call.memory.archive(call.part("id"))[0].to_dict()),
    Endpoint("POST", "/entries/{id}/restore", restore),
    Endpoint("GET", "/recall", recall),
    Endpoint("GET", "/categories", list_categories),
    Endpoint("GET", "/categories/archived", lambda call: call.memory.categories.archived()),
    Endpoint("POST", "/categories", create_category),
    Endpoint("PATCH", "/categories", reorder_categories),
    Endpoint("PATCH", "/categories/{name}", rename_category),
    Endpoint("DELETE", "/categories/{name}", delete_category),
    Endpoint("GET", "/projects", lambda call: [project.to_dict() for project in call.memory.projects()]),
    Endpoint("GET", "/standing", lambda call: call.memory.standing(call.text("project") or None)),
    Endpoint("GET", "/handovers", handovers),
    Endpoint("POST", "/share", share),
    Endpoint("GET", "/history", log),
    Endpoint("GET", "/history/pending", lambda call: [change.to_dict() for change in call.memory.history.pending()]),
    Endpoint("GET", "/history/growth", lambda call: call.memory.history.growth()),
    Endpoint("POST", "/history/{change}/undo", undo),
    Endpoint("GET", "/entries/{id}/why", why),
]
