"""One message of a conversation, in the form in which memoir stores and sends it."""

import re
from typing import NamedTuple

from memoir.errors import InvalidInput
from memoir.text.secrets import masked_at, secret_spans
from memoir.text.sentences import encodable

try:
    # hashlib has this same function, but loads OpenSSL first, which every hook would pay for.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

MAX_MESSAGE_CHARS = 16_000_000
# By role. "tool" is a turn's failed commands, and "report" a subagent's final report. Only "user" is the user's words.
KEPT_CHARS = {"user": 8_000, "assistant": 20_000, "tool": 6_000, "report": 8_000}
# Changing these would change keys that are stored.
_ABRIDGED_CHARS = {"user": 8_000, "assistant": 3_000, "tool": 4_000, "report": 3_000}
CLIP_MARK = "\n[… clipped …]\n"

# What memoir or a host puts into a message. None of it is the user's words.
_INJECTED = ("memoir", "hook_context", "system-reminder", "session_context", "ide_selection", "ide_opened_file")
_WRAPPERS = {
    "user": (*_INJECTED, "system_instruction", "system-instruction"),
    "assistant": (*_INJECTED, "think", "thinking"),
    "tool": _INJECTED,
    "report": (*_INJECTED, "think", "thinking"),
}


class Message(NamedTuple):
    role: str  # "user", "assistant", "tool" or "report"
    text: str
    time: float
    key: str  # the same wherever this message is met again, so that it is consumed once


class Project(NamedTuple):
    """The repository that a conversation took place in. Empty outside any."""

    key: str = ""  # its normalised remote, else its root commit
    name: str = ""
    root: str = ""
    branch: str = ""  # the one that was checked out; no part of which project this is
    position: str = ""  # nor is this: `branch@commit` then, or the commit alone on a detached HEAD

    @property
    def distinct_name(self) -> str:
        """The name with its owner, to tell it from another project of the same name."""
        *_, owner, _ = ["", *self.key.split("/")]
        return f"{self.name} ({owner or self.key[:8]})"


class Backlog(NamedTuple):
    """What one session has waiting."""

    session: str
    project: Project
    messages: list[Message]
    first_recorded: float = 0.0
    last_recorded: float = 0.0
    scripted: bool = False  # some of it is from a run that a script started, such as `claude -p`

    @property
    def characters(self) -> int:
        return sum(len(message.text) for message in self.messages)


class Cleaned(str):
    """A text from `clean`. While it is in memory it knows what was masked in it, so that repeats can be masked too."""

    secrets: tuple[str, ...] = ()


def digest(*parts: object, size: int = 8) -> str:
    """A short hash in hexadecimal digits, two for each of `size` bytes."""
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=size).hexdigest()


def clean(role: str, text: str) -> str:
    """A message's text as memoir stores it: without injected text, secrets or the middle of a long paste."""
    if len(text) > MAX_MESSAGE_CHARS:
        raise InvalidInput(f"a message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARS:,}")
    text = encodable(text).replace("\r\n", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*m", "", text)  # colours, in text pasted from a terminal
    if "<" in text:
        text = _unwrapped(text, _WRAPPERS[role])
    # Masking comes first: clipping could cut off the part by which a secret is known.
    spans = secret_spans(text)
    whole = masked_at(text, spans).strip()
    kept = _clipped(whole, KEPT_CHARS[role])
    if role == "user" and kept != whole:
        from memoir.text.off_record_request import as_private_as

        kept = as_private_as(whole, kept)
    cleaned = Cleaned(kept)
    cleaned.secrets = tuple(dict.fromkeys(text[start:end] for start, end in spans))
    return cleaned


def abridged(role: str, text: str) -> str:
    """As much of a stored message as the rewrite reads. A plain message's key is made from this text."""
    return _clipped(text, _ABRIDGED_CHARS[role])


def _clipped(text: str, limit: int) -> str:
    half = limit // 2
    return text if len(text) <= 2 * half + len(CLIP_MARK) else text[:half] + CLIP_MARK + text[-half:]


def _unwrapped(text: str, tags: tuple[str, ...]) -> str:
    """The text without these tags and what they enclose.

    A tag that is never closed hides the rest of the text if it begins or ends a line. In the middle of a line
    it is being talked about, and stays.
    """

    def replacement(found: re.Match[str]) -> str:
        opening, tag, body, closing = found.groups()
        if closing or text[found.start() - 1 : found.start()] in ("", "\n") or body.startswith("\n"):
            return ""
        return opening + _unwrapped(body, tuple(other for other in tags if other != tag))

    pattern = rf"(?s)(<({'|'.join(tags)})(?: [^<>]{{0,200}})?>)(.*?)(</\2>|\Z)"
    return re.sub(pattern, replacement, text) if tags else text
