"""Reading, finding and changing entries."""

from typing import Any

from starlette.responses import Response

from memoir.web.calls import FLAG, NUMBER, TEXT, TEXTS, Call, Endpoint, reply


def list_entries(call: Call) -> list[dict[str, Any]]:
    entries = call.memory.list(archive=call.flag("archive"))[call.number("skip", 0) :]
    return [entry.to_dict() for entry in entries[: call.number("limit", len(entries))]]


def recall(call: Call) -> list[dict[str, Any]]:
    found = call.memory.recall(
        call.text("query"),
        call.number("limit", 5),
        category=call.text("category"),
        tags=call.request.query_params.getlist("tag"),
        typing=call.flag("typing"),
    )
    return [entry.to_dict() for entry in found]


def note(call: Call) -> Response:
    fields = call.fields({"text": TEXT}, category=TEXT, section=TEXT, imp=NUMBER, conf=TEXT, tags=TEXTS, pin=FLAG)
    entry, duplicate = call.memory.note(**fields)
    return reply(entry.to_dict() | {"duplicate": duplicate}, 200 if duplicate else 201)


def edit(call: Call) -> dict[str, Any]:
    return call.memory.edit(call.part("id"), **call.fields(text=TEXT, imp=NUMBER, tags=TEXTS, expect=TEXT)).to_dict()


def move(call: Call) -> dict[str, Any]:
    return call.memory.move(call.part("id"), **call.fields({"category": TEXT}, section=TEXT)).to_dict()


def forget(call: Call) -> dict[str, Any]:
    # Looked up first, because `forget` would take a stale id for a piece of some other entry's text.
    return call.memory.forget(call.memory.get(call.part("id")).id).to_dict()


ENDPOINTS = [
    Endpoint("GET", "/entries", list_entries),
    Endpoint("POST", "/entries", note),
    Endpoint("GET", "/entries/{id}", lambda call: call.memory.get(call.part("id")).to_dict()),
    Endpoint("PATCH", "/entries/{id}", edit),
    Endpoint("DELETE", "/entries/{id}", forget),
    Endpoint("POST", "/entries/{id}/move", move),
    Endpoint("POST", "/entries/{id}/pin", lambda call: call.memory.pin(call.part("id")).to_dict()),
    Endpoint("POST", "/entries/{id}/unpin", lambda call: call.memory.unpin(call.part("id")).to_dict()),
    Endpoint("POST", "/entries/{id}/archive", lambda call: call.memory.archive(call.part("id"))[0].to_dict()),
    Endpoint("POST", "/entries/{id}/restore", lambda call: call.memory.restore(call.part("id"))[0].to_dict()),
    Endpoint("GET", "/recall", recall),
]
