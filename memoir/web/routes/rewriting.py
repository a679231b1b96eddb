"""What waits, rewriting it now, and what an agent would be given."""

import secrets
from collections import deque
from typing import Any

from memoir import Conflict, InvalidInput, Report
from memoir.text.times import iso
from memoir.web.calls import FLAG, TEXT, Call, Endpoint

_SHOWN_MESSAGES = 20
# Dry runs that may yet be accepted. The key is random, so one that is replayed after a restart matches nothing.
_previews: deque[tuple[str, Report]] = deque(maxlen=8)


def waiting(call: Call) -> list[dict[str, Any]]:
    return [
        {"session": message.session, "role": message.role, "content": message.text, "timestamp": iso(message.time)}
        for message in call.memory.waiting()[-_SHOWN_MESSAGES:]
    ]


def rewrite(call: Call) -> dict[str, Any]:
    fields = call.fields(dryRun=FLAG, accept=TEXT)
    if "accept" in fields:
        if fields.get("dryRun"):
            raise InvalidInput("give either dryRun or accept")
        if (shown := dict(_previews).get(fields["accept"])) is None:
            raise Conflict("that preview is no longer held; make a new one")
        return call.memory.rewrite(accept=shown).to_dict()
    if not fields.get("dryRun"):
        return call.memory.rewrite().to_dict()
    key, report = secrets.token_hex(8), call.memory.rewrite(dry_run=True)
    _previews.append((key, report))
    return report.to_dict() | {"preview": key}


def peek(call: Call) -> dict[str, Any]:
    fields = call.fields(message=TEXT, project=TEXT)
    return call.memory.preview(**fields).to_dict()


ENDPOINTS = [
    Endpoint("GET", "/status", lambda call: call.memory.status()),
    Endpoint("GET", "/waiting", waiting),
    Endpoint("POST", "/rewrite", rewrite),
    Endpoint("POST", "/peek", peek, while_off=True),
]
