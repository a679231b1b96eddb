"""What a host's hook says, in one form for all hosts, and how to answer it."""

import json
from typing import Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.hosts.records import FORMATS, Spoken, is_host_made

START, PROMPT, TURN_END, BEFORE_COMPACTION, AFTER_COMPACTION, END, OTHER = range(7)
_KINDS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
    "Stop": TURN_END,
    "AfterAgent": TURN_END,
    "PreCompact": BEFORE_COMPACTION,
    "PreCompress": BEFORE_COMPACTION,
    "PostCompact": AFTER_COMPACTION,
    "SessionEnd": END,
    "SubagentStart": OTHER,
    "SubagentStop": OTHER,
}


class Event(NamedTuple):
    host: str
    name: str
    kind: int
    session: str
    folder: str
    transcript: str
    prompt: str
    is_fresh: bool  # the model's context has lost what was injected before
    spoken: list[Spoken] | None  # from a host that hands its messages over


def read_event(host: str, payload: bytes) -> Event:
    if host not in FORMATS:
        raise InvalidInput(f"unknown host {host!r}; expected one of {', '.join(FORMATS)}")
    try:
        fields = json.loads(payload)
    except ValueError as error:
        raise InvalidInput(f"the hook's input is {'not JSON: ' + str(error) if payload.strip() else 'empty'}") from None
    if not isinstance(fields, dict) or not _text(fields, "session_id"):
        raise InvalidInput("the hook's input has no session_id")
    name, session, prompt = (_text(fields, key) for key in ("hook_event_name", "session_id", "prompt"))
    if name not in _KINDS:
        raise InvalidInput(f"unknown hook event {name!r}")
    is_foreign = fields.get("agent_id") or (_KINDS[name] == PROMPT and is_host_made(prompt))
    # Gemini announces a compression before every request, and no end of one.
    compacted = _KINDS[name] == AFTER_COMPACTION or (name, fields.get("trigger")) == ("PreCompress", "manual")
    is_fresh = compacted or (_KINDS[name] == START and fields.get("source") != "resume")
    spoken = None
    if host == "dsh":
        spoken = [
            Spoken(m["role"], m["text"], m.get("time"), m.get("id") or f"{session} {m['seq']}")
            for m in fields.get("messages", ())
        ]
    kind = OTHER if is_foreign else _KINDS[name]
    return Event(
        host,
        name,
        kind,
        session,
        _text(fields, "cwd"),
        _text(fields, "transcript_path"),
        prompt,
        is_fresh,
        spoken,
    )


def takes_context(event: Event) -> bool:
    """Gemini deletes a user message that text from its session start was put into."""
    return event.kind == PROMPT or (event.kind == START and event.host != "gemini")


def answer(event: Event, context: str, notice: str = "", reply: str = "") -> str:
    """`notice` is shown to the user. `reply` answers the prompt in the model's place."""
    output: dict[str, Any] = {}
    if reply:
        output |= {"decision": "deny" if event.host == "gemini" else "block", "reason": reply}
    # The dsh plugin can hold back a command, but not a message that is already on its way to the model.
    if context and (not reply or event.host == "dsh"):
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    if notice:
        output["systemMessage"] = notice
    return json.dumps(output) if output else ""


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""
