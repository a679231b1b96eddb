"""What the book learns from: kept conversations, the rewrite of what waits, and the review of what that did."""

import secrets
from collections import deque
from typing import Any

from memoir import Conflict, InvalidInput, Report
from memoir.text.times import iso
from memoir.web.calls import FLAG, TEXT, TEXTS, Call, Endpoint

_SHOWN_MESSAGES = 20
_HOLD_SECONDS = 15 * 60  # time to read a preview; a closed tab must not stop the background rewrite for good
# Dry runs that may yet be accepted. The key is random, so one that is replayed after a restart matches nothing.
_previews: deque[tuple[str, Report]] = deque(maxlen=8)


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
        return call.memory.rewrite(accept=_preview(fields["accept"])).to_dict()
    if not fields.get("dryRun"):
        return call.memory.rewrite().to_dict()
    key, report = secrets.token_hex(8), call.memory.rewrite(dry_run=True)
    if fields.get("hold"):
        call.memory.hold(report, _HOLD_SECONDS)
    _previews.append((key, report))
    return report.to_dict() | {"preview": key}


def discard(call: Call) -> dict[str, Any]:
    keep_waiting = call.fields({"keepWaiting": FLAG})["keepWaiting"]
    report = _preview(call.part("preview"))
    if keep_waiting:
        call.memory.hold(report)
    else:
        call.memory.drop(report)
    return {"ok": True}


def _preview(key: str) -> Report:
    if (report := dict(_previews).get(key)) is None:
        raise Conflict("that preview is no longer held; make a new one", "stale-preview")
    return report


# Review


def list_review(call: Call) -> list[dict[str, Any]]:
    return [item.to_dict() for item in call.memory.review.list()]


def decide(call: Call) -> list[dict[str, Any]]:
    fields = call.fields(accept=TEXTS, reject=TEXTS)
    accepted, rejected = fields.get("accept"), fields.get("reject")
    if bool(accepted) == bool(rejected):
        raise InvalidInput("give the ids of items in either accept or reject")
    if accepted:
        call.memory.review.accept(*accepted)
    if rejected:
        call.memory.review.reject(*rejected)
    return list_review(call)


ENDPOINTS = [
    Endpoint("GET", "/search", search),
    Endpoint("GET", "/conversations", list_conversations),
    Endpoint("GET", "/conversations/overview", lambda call: call.memory.conversations_overview()),
    Endpoint("GET", "/conversations/{id}", read_conversation),
    Endpoint("DELETE", "/conversations/{id}", delete_conversation),
    Endpoint("GET", "/waiting", waiting),
    Endpoint("POST", "/rewrite", rewrite),
    Endpoint("POST", "/rewrite/{preview}/discard", discard),
    Endpoint("GET", "/review", list_review),
    Endpoint("POST", "/review", decide),
]
