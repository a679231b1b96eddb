"""A plain conversation: messages as in the OpenAI API, with an optional timestamp."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.hosts.host import text_of
from memoir.text.message import Message, abridged, clean, digest
from memoir.text.times import read_moment

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_SILENT_ROLES = ("system", "developer", "tool", "function")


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
