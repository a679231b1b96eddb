"""Reading a host's transcript from where the last reading stopped."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memoir.errors import InvalidInput
from memoir.hosts.host import Host, Spoken, is_host_made
from memoir.text.message import MAX_MESSAGE_CHARS, Message, clean, digest
from memoir.text.times import read_moment

# How far back a transcript is read when memoir first meets it. `ingest` reads the rest.
LOOK_BACK_BYTES = 128 * 1024


def end_offset(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def first_offset(path: str) -> int:
    return max(0, end_offset(path) - LOOK_BACK_BYTES)


def read_new(host: Host, path: str, offset: int, now: float) -> tuple[list[Message], int, bool]:
    """The messages after `offset`, the offset after the last complete line, and whether a compaction showed."""
    compacted = False

    def complete_lines(file: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal offset, compacted
        for line in file:
            if line.endswith(b"\n"):
                offset += len(line)
                compacted |= host.is_compaction(line)
                yield line
            else:
                return

    with open(path, "rb") as file:
        offset = offset if offset <= os.fstat(file.fileno()).st_size else first_offset(path)
        file.seek(offset)
        found = spoken_in(host, complete_lines(file))
    return to_messages(found, now), offset, compacted


def spoken_in(host: Host, lines: Iterable[bytes]) -> list[Spoken]:
    """The messages in these lines. A line that is damaged, or of an unknown shape, is passed over."""
    found: list[Spoken | None] = []
    run_start = 0  # where the latest unbroken run of message lines began
    for line in lines:
        if host.is_compaction(line):
            del found[run_start:]
        elif any(cue in line for cue in host.cues):
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                found.append(host.read_spoken(json.loads(line)))
            continue
        run_start = len(found)
    return [one for one in found if one]


def to_messages(found: Iterable[Spoken], now: float) -> list[Message]:
    """The messages as memoir stores them. Of two with one id, the later counts."""
    messages = {}
    for spoken in found:
        text = clean(spoken.role, spoken.text[:MAX_MESSAGE_CHARS])
        if text and not (spoken.role == "user" and is_host_made(text)):
            moment = now
            with suppress(InvalidInput):
                moment = read_moment(spoken.time, now)
            messages[spoken.id] = Message(spoken.role, text, moment, digest(spoken.role, spoken.id))
    return list(messages.values())
