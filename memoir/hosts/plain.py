"""A conversation as a program passes it: plain messages or a framework's history, and which of them are new."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from memoir.errors import InvalidInput
from memoir.hosts.authors import authored, clean_up
from memoir.hosts.host import Call, Result, Spoken, Step, text_of, work_in_blocks
from memoir.hosts.transcript import Heard
from memoir.hosts.work import with_work
from memoir.store.sessions import SessionState
from memoir.text.compare import common_start
from memoir.text.message import Message, abridged, clean, digest
from memoir.text.times import read_moment

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_SILENT_ROLES = ("system", "developer", "tool", "function")

_LANGCHAIN_TYPES = ("human", "ai", "chat", "system", "tool", "function", "remove")
# Items of the Responses API, and so of the OpenAI Agents SDK, that are no message: `function_call`, `reasoning`...
_MACHINERY = {"call", "output", "mcp", "program", "reasoning", "compaction", "reference", "reminder", "update"}

_KNOWN_MESSAGES = 200


def read_plain(
    history: Iterable[Any], now: float, is_owner: Callable[[Any, Any], bool] = lambda channel, user: True
) -> list[Spoken]:
    """What was said and done. The `id` of a message is its time as that was written, if it has one.

    `is_owner` gets the channel and the user that a user's message names, or None. Others' turns are left out.
    """
    steps: list[Step] = []
    owned = is_owner(None, None)
    for record in plain_messages(history):
        read = read_steps(record, now)
        if any(isinstance(step, Spoken) and step.role == "user" for step in read):
            fields = record if isinstance(record, Mapping) else {}
            owned = is_owner(fields.get("channel"), fields.get("user", fields.get("userId")))
        steps += read if owned else ()
    return spoken_in(steps)


def read_steps(record: Any, now: float) -> list[Step]:
    """The words of a plain message, then its calls and results."""
    if hasattr(record, "model_dump"):  # as the OpenAI and litellm clients return it
        record = record.model_dump()
    fields = {str(key).strip().lower(): value for key, value in record.items()} if isinstance(record, Mapping) else {}
    role, content, stamp = str(fields.get("role", "")).strip().lower(), fields.get("content"), fields.get("timestamp")
    if role in _SILENT_ROLES:
        id, failed = str(fields.get("tool_call_id")), fields.get("is_error") is True
        return [Result(id, text_of(content), failed, None)] if role == "tool" else []
    if not role or not ("content" in fields or "tool_calls" in fields):
        raise InvalidInput('not a message; expected {"role": …, "content": …}')
    if role not in _ROLES:
        raise InvalidInput(f"unknown role {role!r}; expected user, assistant, system or tool")
    if not isinstance(content, str | list | None):
        raise InvalidInput("the content is neither text nor a list of parts")
    text, work = clean(_ROLES[role], text_of(content)), list(_work_in(fields))
    if not text:
        return work or [Spoken(_ROLES[role], "", None, "")]  # a picture alone begins a turn too
    time, id = (None, "") if stamp in (None, "") else (read_moment(stamp, now), str(stamp))
    spoken = Spoken(_ROLES[role], text, time, id)
    spoken.is_summary = _field(fields.get("additional_kwargs"), "lc_source") == "summarization"
    return [spoken, *work]


def _work_in(fields: Mapping[str, Any]) -> Iterator[Step]:
    """As OpenAI and LangChain list calls, and as Anthropic puts calls and results among the content."""
    calls = fields.get("tool_calls")
    for call in calls if isinstance(calls, list) else ():
        function = _field(call, "function") or call
        arguments = _field(function, "arguments") or _field(function, "args")
        yield Call(str(_field(call, "id")), str(_field(function, "name")), arguments)
    yield from work_in_blocks(fields.get("content"), None)


def spoken_in(steps: Iterable[Step]) -> list[Spoken]:
    """The messages that have words, with the stumbles and reports that the calls between them come to."""
    said = list(with_work(steps))
    for one in said:
        if one.is_derived:
            clean_up(one)
    return [one for one in said if one.text]


def with_keys(conversation: Iterable[Spoken], session: str, now: float) -> list[Message]:
    """Keys that stay the same when the conversation is read again or has grown.

    A dated message is known by its time and words, an undated one by everything that was said before it.
    An undated message in a dated conversation takes the time of the one before.
    """
    said, messages = list(conversation), []
    chain = key = digest(session)
    repeats: Counter[tuple[str, str]] = Counter()
    moment = next((one.time for one in said if one.time is not None), now)
    for one in said:
        words = abridged(one.role, one.text)
        moment = moment if one.time is None else one.time
        if one.is_derived:  # known by the message before it, and no part of any other key
            own = digest(key, one.role, words)
        else:
            chain = digest(chain, one.role, words)
            repeats[one.id, words] += 1
            own = key = digest(one.role, words, one.id, repeats[one.id, words]) if one.id else chain
        for role, text in authored(one):
            messages.append(Message(role, text, moment, own))
            own = digest(own)
    return messages


def plain_messages(history: Iterable[Any]) -> Iterator[Any]:
    """Each item of a framework's history as a plain message, without reasoning.

    What no framework claims is passed on as it is, to be read or refused as a plain message.
    """
    for item in history:
        kind = str(_field(item, "type") or "").lower().removesuffix("messagechunk")
        if isinstance(item, str):  # LangChain takes it for the user's
            yield {"role": "user", "content": item}
        elif isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str):  # LangChain's pairs
            yield {"role": item[0], "content": item[1]}
        elif kind == "chat" and _has_custom_role(_field(item, "data") or item):
            continue
        elif _field(item, "role"):
            yield item
        elif _field(item, "kind") in ("request", "response"):
            yield from _from_pydantic_ai(item)
        elif kind == "constructor" and _field(item, "lc"):  # LangChain's `dumpd`
            yield from plain_messages([_field(item, "kwargs")])
        elif kind in _LANGCHAIN_TYPES:
            yield from _from_langchain(_field(item, "data") or item, kind)  # `messages_to_dict` wraps each one
        elif kind == "function_call":
            yield _call(_field(item, "call_id"), _field(item, "name"), _field(item, "arguments"))
        elif kind == "function_call_output":
            yield _result(_field(item, "call_id"), _field(item, "output"), False)
        elif not _MACHINERY.intersection(kind.split("_")):
            yield item


def _field(item: Any, name: str) -> Any:
    """A history comes as objects or, from storage, as their JSON."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _call(id: Any, tool: Any, arguments: Any) -> dict[str, Any]:
    return {"role": "assistant", "tool_calls": [{"id": id, "name": tool, "arguments": arguments}]}


def _result(id: Any, output: Any, failed: bool) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": id, "content": output, "is_error": failed}


def _has_custom_role(message: Any) -> bool:
    """LangChain's `ChatMessage` takes any role, and a "critic" is neither the user nor the assistant."""
    role = str(_field(message, "role") or "").strip().lower()
    return bool(role) and role not in (*_ROLES, *_SILENT_ROLES)


def _from_langchain(message: Any, kind: str) -> Iterator[dict[str, Any]]:
    content = _field(message, "content")
    if kind == "tool":
        yield _result(_field(message, "tool_call_id"), content, _field(message, "status") == "error")
    elif kind != "remove":
        names = ("channel", "user", "userId", "tool_calls", "additional_kwargs")
        more = {name: value for name in names if (value := _field(message, name))}
        yield {"role": _field(message, "role") or kind, "content": content, **more}


def _from_pydantic_ai(message: Any) -> Iterator[dict[str, Any]]:
    parts = _field(message, "parts") or ()
    if answer := [_field(part, "content") for part in parts if _field(part, "part_kind") == "text"]:
        yield _dated("assistant", answer, _field(message, "timestamp"))
    for part in parts:
        kind, id = _field(part, "part_kind"), _field(part, "tool_call_id")
        if kind == "user-prompt":
            yield _dated("user", _typed_text(_field(part, "content")), _field(part, "timestamp"))
        elif kind == "tool-call":
            yield _call(id, _field(part, "tool_name"), _field(part, "args"))
        elif kind in ("tool-return", "retry-prompt"):
            yield _result(id, _field(part, "content"), kind == "retry-prompt" or _field(part, "outcome") == "failed")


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


def new_turns(said: list[Spoken], state: SessionState, now: float) -> Heard:
    """The messages that the session has not been passed before.

    Its `state` keeps a digest of each of the latest, and the number of those before them.
    """
    dropped, known = state.passed
    places = [place for place, one in enumerate(said) if not one.is_derived]
    digests = [digest(said[place].role, abridged(said[place].role, said[place].text), size=4) for place in places]
    is_history = sum(said[place].role == "user" for place in places) > 1
    repeated, kept = _overlap(digests, dropped, known, is_history)
    known = [*known[:kept], *digests[repeated:]]
    state.passed = (dropped + max(0, len(known) - _KNOWN_MESSAGES), known[-_KNOWN_MESSAGES:])
    if repeated:  # work is new if a new message follows it
        said = said[places[repeated - 1] + 1 :] if places[repeated:] else []
    # The user spoke when the turn began: what was forgotten during it must not come back from it.
    began = min(state.prompt.time if state.prompt else now, state.first_call or now)
    messages = [
        Message(role, text, one.time or (began if role == "user" else now), os.urandom(8).hex())
        for one in said
        for role, text in authored(one)
    ]
    return Heard(messages, {})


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
