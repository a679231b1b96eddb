"""What waits, rewriting it now, and what an agent would be given."""

import secrets
from collections import deque
from typing import Any

from memoir import Conflict, InvalidInput, Report
from memoir.text.times import iso
from memoir.web.calls import FLAG, TEXT, Call, Endpoint

_SHOWN_MESSAGES = 20
_HOLD_SECONDS = 15 * 60  # time to read a preview; a closed tab must not stop the background rewrite for good
# Dry runs that may yet be accepted. The key is random, so one that is replayed after a restart matches nothing.
_previews: deque[tuple[str, Report]] = deque(maxlen=8)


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
        raise Conflict("that preview is no longer held; make a new one")
    return report


def peek(call: Call) -> dict[str, Any]:
    fields = call.fields(message=TEXT, project=TEXT)
    return call.memory.preview(**fields).to_dict()


ENDPOINTS = [
    Endpoint("GET", "/status", lambda call: call.memory.status()),
    Endpoint("GET", "/waiting", waiting),
    Endpoint("POST", "/rewrite", rewrite),
    Endpoint("POST", "/rewrite/{preview}/discard", discard),
    Endpoint("POST", "/peek", peek, while_off=True),
]
