"""Conversations that a program holds. `Session` decides what a stranger may do."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from memoir import Session
from memoir.api.doors import checked_identity
from memoir.web.calls import FLAG, NUMBER, TEXT, TEXTS, Call, Endpoint, Kind, reply

MAX_TURN_BYTES = 16 * 2**20
MAX_IDENTITY_BYTES = 4 * 1024

_USER = Kind("a text or a whole number", lambda value: TEXT.holds(value) or NUMBER.holds(value))
_MESSAGES = Kind("a list of messages", lambda value: isinstance(value, list))
_ARGUMENTS = Kind("an object, or its JSON as a text", lambda value: isinstance(value, dict | str))
_PATH = Kind("the path of a folder", lambda value: TEXT.holds(value) and value.isprintable())
_CIRCUMSTANCES = {"project": _PATH, "channel": TEXT, "userId": _USER}
_TOOL_CALL = {"command": TEXT, "output": TEXT, "paths": TEXTS}


def context(call: Call) -> dict[str, Any]:
    fields = call.fields({"session": TEXT}, message=TEXT, fresh=FLAG, agent=TEXT, **_CIRCUMSTANCES)
    return _session(call, fields).context(**_own(fields), **_sender(fields)).to_dict()


def remind(call: Call) -> dict[str, Any]:
    fields = call.fields({"session": TEXT}, editing=FLAG, agent=TEXT, **_TOOL_CALL, **_CIRCUMSTANCES)
    return _session(call, fields).remind(**_own(fields), **_sender(fields)).to_dict()


def peek(call: Call) -> dict[str, Any]:
    return call.memory.preview(**call.fields(message=TEXT, project=TEXT, **_TOOL_CALL)).to_dict()


def turn(call: Call) -> dict[str, Any]:
    fields = call.fields({"session": TEXT, "messages": _MESSAGES}, **_CIRCUMSTANCES)
    has_new_text = _session(call, fields).record(fields["messages"], **_sender(fields))
    if has_new_text:  # a stranger's turn must not start so much as a process
        call.memory.rewrite_in_background()
    return {"ok": True}


def list_tools(call: Call) -> list[dict[str, Any]]:
    return call.memory.session(call.text("session")).tools(**_sender(call.request.query_params))


def call_tool(call: Call) -> Response:
    fields = call.fields({"session": TEXT}, arguments=_ARGUMENTS, **_CIRCUMSTANCES)
    session, sender = _session(call, fields), _sender(fields)
    result = json.loads(session.call(call.part("name"), fields.get("arguments", {}), **sender))
    return reply(result, 200 if session.tools(**sender) else 403)


def mark(call: Call) -> dict[str, Any]:
    fields = call.fields({"session": TEXT, "channel": TEXT, "userId": _USER})
    return _identity(call.memory.session(fields["session"], **_sender(fields)))


def _identity(session: Session) -> dict[str, Any]:
    known = session.identity
    who: Mapping[str, str | None] = known.to_dict() if known else {"channel": None, "userId": None}
    return {"session": session.id, **who, "role": session.role}


def _session(call: Call, fields: Mapping[str, Any]) -> Session:
    return call.memory.session(fields["session"], project=fields.get("project"))


def _own(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that are not about the session or its sender."""
    return {name: value for name, value in fields.items() if name != "session" and name not in _CIRCUMSTANCES}


def _sender(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Checked here, so that a sender who is named badly is never taken for the session's own."""
    if "channel" not in fields and "userId" not in fields:
        return {}
    return checked_identity(fields.get("channel"), fields.get("userId"))._asdict()


ENDPOINTS = [
    Endpoint("POST", "/context", context, MAX_TURN_BYTES, while_off=True),
    Endpoint("POST", "/remind", remind, MAX_TURN_BYTES, while_off=True),
    Endpoint("POST", "/peek", peek, MAX_TURN_BYTES, while_off=True),
    Endpoint("POST", "/turn", turn, MAX_TURN_BYTES),
    Endpoint("GET", "/tools", list_tools),
    Endpoint("POST", "/tools/{name}", call_tool),
    Endpoint("GET", "/identity", lambda call: _identity(call.memory.session(call.text("session")))),
    Endpoint("POST", "/identity", mark, MAX_IDENTITY_BYTES),
]
