"""Reading a host's transcript: whole, or from where the last reading stopped."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from memoir.errors import InvalidInput
from memoir.hosts.host import Header, Host, Record, Spoken, is_host_made
from memoir.text.message import MAX_MESSAGE_CHARS, Message, clean, digest
from memoir.text.times import read_moment

# How far back a transcript is read when memoir first meets it. `ingest` reads the rest.
LOOK_BACK_BYTES = 128 * 1024
HEADER_LINES = 50
# What a line raises that is damaged, or of a shape that we do not know. Such a line is passed over.
UNKNOWN_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class NewRecords:
    """What some lines of a transcript hold."""

    def __init__(self, host: Host, lines: Iterable[bytes], *, from_start: bool) -> None:
        self.spoken: list[Spoken] = []
        self.was_compacted = False
        self._host, self._has_turns = host, False
        # Once replies come a line each, a record with many messages only repeats them.
        self._takes_bundles = from_start
        run_start = 0  # where the latest unbroken run of message lines began
        for line in lines:
            self._has_turns = self._has_turns or re.search(host.sign_of_a_turn, line) is not None
            if host.is_compaction(line):
                self.was_compacted = True
                del self.spoken[run_start:]
            elif any(cue in line for cue in host.cues):
                with suppress(*UNKNOWN_SHAPE):
                    self._read(json.loads(line))
                continue
            run_start = len(self.spoken)

    @property
    def is_foreign(self) -> bool:
        """Whether there were turns, and none was understood."""
        return self._has_turns and not self.spoken

    def _read(self, record: Record) -> None:
        bundle = self._host.read_bundle(record) if self._takes_bundles else []
        for one in bundle or [record]:
            with suppress(*UNKNOWN_SHAPE):
                if (spoken := self._host.read_spoken(one)) and spoken.text.strip():
                    self.spoken.append(spoken)
                    if spoken.role == "assistant" and not bundle:
                        self._takes_bundles = False


def end_offset(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def first_offset(path: str) -> int:
    return max(0, end_offset(path) - LOOK_BACK_BYTES)


def read_new(host: Host, path: str, offset: int) -> tuple[NewRecords, int]:
    """What follows `offset`, and the offset after the last complete line."""

    def complete_lines(file: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal offset
        for line in file:
            if not line.endswith(b"\n"):
                return
            offset += len(line)
            yield line

    with open(path, "rb") as file:
        if path.endswith(".json"):
            return _last_turn(host, file.read()), 0
        offset = offset if offset <= os.fstat(file.fileno()).st_size else first_offset(path)
        file.seek(offset)
        reading = NewRecords(host, complete_lines(file), from_start=offset == 0)
    return reading, offset


def _last_turn(host: Host, document: bytes) -> NewRecords:
    """For a transcript that is written anew each time, so that no offset holds."""
    reading = NewRecords(host, [document], from_start=True)
    del reading.spoken[: max((at for at, one in enumerate(reading.spoken) if one.role == "user"), default=0)]
    return reading


def header_of(host: Host, path: str) -> Header:
    """An empty one if the transcript has none."""
    with suppress(OSError), open(path, "rb") as file:
        for line in islice(file, HEADER_LINES):
            with suppress(*UNKNOWN_SHAPE):
                if header := host.read_header(json.loads(line), path):
                    return header
    return Header("", "")


def not_understood(host: Host, header: Header, name: str) -> InvalidInput:
    version = f"{host.title} {header.version}" if header.version else f"this version of {host.title}"
    return InvalidInput(f"{name} has turns, but memoir cannot read those of {version}; upgrade memoir, or report it")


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
