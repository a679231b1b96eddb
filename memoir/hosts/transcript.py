"""Reading a host's transcript from where the last reading stopped."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memoir.errors import InvalidInput
from memoir.hosts.records import FORMATS, Spoken, is_host_made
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


def read_new(host: str, path: str, offset: int, now: float) -> tuple[list[Message], int, bool]:
    """The messages after `offset`, the offset after the last complete line, and whether a compaction showed."""
    compacted = False

    def complete_lines(file: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal offset, compacted
        for line in file:
            if line.endswith(b"\n"):
                offset += len(line)
                compacted |= FORMATS[host].is_compaction(line)
                yield line
            else:
                return

    with open(path, "rb") as file:
        offset = offset if offset <= os.fstat(file.fileno()).st_size else first_offset(path)
        file.seek(offset)
        found = spoken_in(host, complete_lines(file))
    return to_messages(found, now), offset, compacted


def spoken_in(host: str, lines: Iterable[bytes]) -> list[Spoken]:
    """A line that is damaged or of a shape that we do not know is passed over."""
    format = FORMATS[host]
    found: list[Spoken | None] = []
    run_start = 0
    for line in lines:
        if format.is_compaction(line):
            del found[run_start:]
        elif any(cue in line for cue in format.cues):
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                found.append(format.spoken(json.loads(line)))
            continue
        run_start = len(found)
    return [one for one in found if one]


def to_messages(found: Iterable[Spoken], now: float) -> list[Message]:
    """A repeated id replaces the earlier record."""
    messages = {}
    for role, text, time, id in found:
        text = clean(role, text[:MAX_MESSAGE_CHARS])
        if text and not (role == "user" and is_host_made(text)):
            moment = now
            with suppress(InvalidInput):
                moment = read_moment(time, now)
            messages[id] = Message(role, text, moment, digest(role, id))
    return list(messages.values())
