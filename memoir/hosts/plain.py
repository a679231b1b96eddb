"""A conversation as a program passes it: plain messages or a framework's history, and which of them are new."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.hosts.host import text_of
from memoir.store.sessions import SessionState
from memoir.text.compare import common_start
from memoir.text.message import Message, abridged, clean, digest
from memoir.text.times import read_moment

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_SILENT_ROLES = ("system", "developer", "tool", "function")

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}
_LANGCHAIN_TYPES = (*_LANGCHAIN_ROLES, "system", "tool", "function", "remove")
# Items of the Responses API, and so of the OpenAI Agents SDK, that are no message: `function_call`, `reasoning`...
_MACHINERY = {"call", "output", "mcp", "program", "reasoning", "compaction", "reference", "reminder", "update"}

_KNOWN_MESSAGES = 200


class Said(NamedTuple):
    """A message that has no key yet, and perhaps no time."""

    role: str
    text: str
    time: float | None
    stamp: str = ""  # the time as it was written


def read_message(record: Any, now: float) -> Said | None:
    """None for a message that holds no words of the user or the assistant."""
    if hasattr(record, "model_dump"):  # as the OpenAI and litellm clients return it
        record = record.model_dump()
    fields = {str(key).strip().lower(): value for key, value in record.items()} if isinstance(record, Mapping) else {}
    role = str(fields.get("role", "")).strip().lower()
    if role in _SILENT_ROLES:
        return None
    if not role or not ("content" in fields or "tool_calls" in fields):
        raise InvalidInput('not a message; expected {"role": …, "content": …}')
    if role not in _ROLES:
        raise InvalidInput(f"unknown role {role!r}; expected user, assistant, system or tool")
    if not isinstance(fields.get("content"), str | list | None):
        raise InvalidInput("the content is neither text nor a list of parts")
    stamp = fields.get("timestamp")
    text = clean(_ROLES[role], text_of(fields.get("content")))
    if not text:
        return None
    return (
        Said(_ROLES[role], text, None)
        if stamp in (None, "")
        else Said(_ROLES[role], text, read_moment(stamp, now), str(stamp))
    )


def with_keys(conversation: Iterable[Said], session: str, now: float) -> list[Message]:
    """Keys that stay the same when the conversation is read again or has grown.

    A dated message is known by its time and words, an undated one by everything that came before it.
    An undated message in a dated conversation takes the time of the one before.
    """
    said = list(conversation)
    messages = []
    chain = digest(session)
    repeats: Counter[tuple[str, str]] = Counter()
    moment = next((one.time for one in said if one.time is not None), now)
    for role, text, time, stamp in said:
        words = abridged(role, text)
        chain = digest(chain, role, words)
        moment = moment if time is None else time
        repeats[stamp, words] += 1
        key = digest(role, words, stamp, repeats[stamp, words]) if stamp else chain
        messages.append(Message(role, text, moment, key))
    return messages


def plain_messages(history: Iterable[Any]) -> Iterator[Any]:
    """Each message as `{"role", "content"}`, without tool calls and reasoning.

    What no framework claims is passed on as it is, to be read or refused as a plain message.
    """
    for item in history:
        kind = str(_field(item, "type") or "").lower().removesuffix("messagechunk")
        if _field(item, "role"):
            yield item
        elif isinstance(item, tuple) and len(item) == 2:  # LangChain's short form
            yield {"role": item[0], "content": item[1]}
        elif _field(item, "kind") in ("request", "response"):
            yield from _from_pydantic_ai(item)
        elif kind in _LANGCHAIN_TYPES:
            yield from _from_langchain(item, kind)
        elif not _MACHINERY.intersection(kind.split("_")):
            yield item


def _field(item: Any, name: str) -> Any:
    """A history comes as objects or, from storage, as their JSON."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _from_langchain(message: Any, kind: str) -> Iterator[dict[str, Any]]:
    if kind in _LANGCHAIN_ROLES:
        stored = _field(message, "data") or message  # `messages_to_dict` wraps each one
        sender = {name: value for name in ("channel", "user", "userId") if (value := _field(stored, name))}
        yield {"role": _LANGCHAIN_ROLES[kind], "content": _field(stored, "content"), **sender}


def _from_pydantic_ai(message: Any) -> Iterator[dict[str, Any]]:
    parts = _field(message, "parts") or ()
    for part in parts:
        if _field(part, "part_kind") == "user-prompt":
            yield _dated("user", _typed_text(_field(part, "content")), _field(part, "timestamp"))
    if answer := [_field(part, "content") for part in parts if _field(part, "part_kind") == "text"]:
        yield _dated("assistant", answer, _field(message, "timestamp"))


def _typed_text(content: Any) -> list[str]:
    """A prompt's text, without its pictures and documents."""
    pieces = [content] if isinstance(content, str) else content or ()
    texts = (_field(piece, "content") if _field(piece, "kind") == "text-content" else piece for piece in pieces)
    return [text for text in texts if isinstance(text, str)]


def _dated(role: str, content: list[str], moment: datetime | str | None) -> dict[str, Any]:
    return {
        "role": role,
        "content": content,
        "timestamp": moment.timestamp() if isinstance(moment, datetime) else moment,
    }


def new_turns(said: list[Said], state: SessionState, now: float) -> list[Message]:
    """The messages that the session has not been passed before.

    Its `state` keeps a digest of each of the latest (`known`), and the number of those before them (`dropped`).
    """
    dropped, known = state.passed
    digests = [digest(one.role, abridged(one.role, one.text), size=4) for one in said]
    is_history = sum(one.role == "user" for one in said) > 1
    repeated, kept = _overlap(digests, dropped, known, is_history)
    known = [*known[:kept], *digests[repeated:]]
    state.passed = (dropped + max(0, len(known) - _KNOWN_MESSAGES), known[-_KNOWN_MESSAGES:])
    # The user spoke when the turn began: what was forgotten during it must not come back from it.
    began = min(state.prompt.time if state.prompt else now, state.first_call or now)
    return [
        Message(role, text, time or (began if role == "user" else now), os.urandom(8).hex())
        for role, text, time, _ in said[repeated:]
    ]


def _overlap(digests: list[str], dropped: int, known: list[str], is_history: bool) -> tuple[int, int]:
    """How many of the messages were passed before, and how many of the known ones still stand."""
    common = common_start(digests[dropped:], known)
    if not is_history:
        # One turn that repeats another is said again, unless it has grown.
        return (common, common) if not dropped and common == len(known) < len(digests) else (0, len(known))
    if common and (common > 1 or len(known) <= 2):
        # Past the common part the history was edited or regenerated, unless it merely ends there.
        return dropped + common, len(known) if dropped + common == len(digests) else common
    for start in range(len(known)):
        common = common_start(digests, known[start:])
        if common and start + common >= len(known) - 1:  # the last answer may be a new one
            return common, start + common
    return 0, len(known)
