"""What the book learns from: kept conversations, the rewrite of what waits, and the review of what that did."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

from memoir import Conflict, InvalidInput, Memoir, NotFound, Report, ReviewItem, StorageError
from memoir.text.times import iso
from memoir.web.calls import FLAG, TEXT, TEXTS, Call, Endpoint

_SHOWN_MESSAGES = 20
_UNDOABLE_REJECTIONS = 200
_HOLD_SECONDS = 15 * 60  # time to read a preview; a closed tab must not stop the background rewrite for good


@dataclass
class _Undecided:
    """What the server remembers between requests, until the owner has decided."""

    # Dry runs that may yet be accepted. The key is random, so one that is replayed after a restart matches nothing.
    previews: deque[tuple[str, Report]] = field(default_factory=lambda: deque(maxlen=8))
    shown: str = ""  # the key of the preview that the page shows
    previewing: Lock = field(default_factory=Lock)
    # The items of each rejection, which may be a slip. The latest comes first.
    rejections: deque[list[ReviewItem]] = field(default_factory=lambda: deque(maxlen=_UNDOABLE_REJECTIONS))


@cache
def _undecided(memory: Memoir) -> _Undecided:
    return _Undecided()


# Kept conversations


def search(call: Call) -> list[dict[str, Any]]:
    passages = call.memory.search(call.text("query"), limit=call.number("limit", 20), **_selection(call))
    return [
        passage.to_dict()
        | {
            "projectName": passage.project_name,
            "message": passage.message,
            "position": passage.position,
            "marks": passage.marks,
        }
        for passage in passages
    ]


def list_conversations(call: Call) -> list[dict[str, Any]]:
    found = call.memory.conversations(limit=call.limit(), offset=call.number("skip", 0), **_selection(call))
    return [
        one.to_dict() | {"projectName": one.project_name, "messages": one.messages, "opening": one.opening}
        for one in found
    ]


def read_conversation(call: Call) -> dict[str, Any]:
    return call.memory.conversation(call.part("id"), start=call.number("skip", 0), limit=call.limit()).to_dict()


def delete_conversation(call: Call) -> dict[str, Any]:
    call.memory.delete_conversation(call.part("id"))
    return {"ok": True}


def _selection(call: Call) -> dict[str, Any]:
    return {name: call.text(name) for name in ("project", "since", "until") if call.text(name)}


# The rewrite


def waiting(call: Call) -> list[dict[str, Any]]:
    return [
        {"session": message.session, "role": message.role, "content": message.text, "timestamp": iso(message.time)}
        for message in call.memory.waiting()[-_SHOWN_MESSAGES:]
    ]


def rewrite(call: Call) -> dict[str, Any]:
    fields = call.fields(dryRun=FLAG, hold=FLAG, accept=TEXT)
    if "accept" in fields:
        if fields.get("dryRun"):
            raise InvalidInput("give either dryRun or accept")
        with _settling(call, fields["accept"]) as report:
            return call.memory.rewrite(accept=report).to_dict()
    if not fields.get("dryRun"):
        return call.memory.rewrite().to_dict()
    if not fields.get("hold"):
        return _remembered(call, call.memory.rewrite(dry_run=True))
    undecided = _undecided(call.memory)
    before = undecided.shown
    with undecided.previewing:
        # Asked again while the model was still answering, as after a reload: one call is paid for.
        if undecided.shown != before and (made := shown_preview(call)):
            return made
        report = call.memory.rewrite(dry_run=True, hold=_HOLD_SECONDS)
        made = _remembered(call, report)
        undecided.shown = made["preview"] if report.messages or report.calls else ""
        return made


def shown_preview(call: Call) -> dict[str, Any] | None:
    undecided = _undecided(call.memory)
    key = undecided.shown
    report = dict(undecided.previews).get(key)
    if report is None or len(call.memory.waiting()) < report.messages:  # another rewrite has read them
        return None
    return report.to_dict() | {"preview": key}


def discard(call: Call) -> dict[str, Any]:
    keep_waiting = call.fields({"keepWaiting": FLAG})["keepWaiting"]
    with _settling(call, call.part("preview")) as report:
        if keep_waiting:
            call.memory.hold(report)
        else:
            call.memory.drop(report)
    return {"ok": True}


def _remembered(call: Call, report: Report) -> dict[str, Any]:
    key = secrets.token_hex(8)
    _undecided(call.memory).previews.append((key, report))
    return report.to_dict() | {"preview": key}


@contextmanager
def _settling(call: Call, key: str) -> Iterator[Report]:
    """Yields the preview. The page stops showing it, unless the block fails in a way that is worth another try."""
    undecided = _undecided(call.memory)
    if (report := dict(undecided.previews).get(key)) is None:
        raise Conflict("that preview is no longer kept; make a new one", "stale-preview")
    shown = undecided.shown
    undecided.shown = "" if shown == key else shown
    try:
        yield report
    except StorageError:
        undecided.shown = shown
        raise


# Review


def list_review(call: Call) -> list[dict[str, Any]]:
    return [item.to_dict() for item in call.memory.review.list()]


def decide(call: Call) -> list[dict[str, Any]]:
    given = {verb: ids for verb, ids in call.fields(accept=TEXTS, reject=TEXTS, reopen=TEXTS).items() if ids}
    if len(given) != 1:
        raise InvalidInput("give the ids of items in one of accept, reject and reopen")
    review, undecided = call.memory.review, _undecided(call.memory)
    if "accept" in given:
        review.accept(*given["accept"])
    elif "reject" in given:
        undecided.rejections.appendleft(review.reject(*given["reject"]))
    else:
        items = [item for rejected in undecided.rejections for item in rejected if item.id in given["reopen"]]
        if {item.id for item in items} != set(given["reopen"]):
            raise NotFound("only items that were rejected here lately can be reopened", "settled")
        review.reopen(*items)
        for rejected in undecided.rejections:
            rejected[:] = [item for item in rejected if item not in items]
    return list_review(call)


def exchange_of_item(call: Call) -> dict[str, Any] | None:
    item = next((item for item in call.memory.review.list() if item.id == call.part("id")), None)
    if not (item and (entry := item.after or item.before)):
        raise NotFound("nothing under review has that id", "settled")
    # The evidence may be the user's words or the assistant's.
    exchange = call.memory.exchange(entry._replace(said=item.evidence, found=item.evidence), session=item.session)
    return exchange.to_dict() if exchange else None


ENDPOINTS = [
    Endpoint("GET", "/search", search),
    Endpoint("GET", "/conversations", list_conversations),
    Endpoint("GET", "/conversations/overview", lambda call: call.memory.conversations_overview()),
    Endpoint("GET", "/conversations/{id}", read_conversation),
    Endpoint("DELETE", "/conversations/{id}", delete_conversation),
    Endpoint("GET", "/waiting", waiting),
    Endpoint("POST", "/rewrite", rewrite),
    Endpoint("GET", "/rewrite/preview", shown_preview),
    Endpoint("POST", "/rewrite/{preview}/discard", discard),
    Endpoint("GET", "/review", list_review),
    Endpoint("POST", "/review", decide),
    Endpoint("GET", "/review/{id}/exchange", exchange_of_item),
]
