"""Reading a host's transcript: whole, or from where the last reading stopped."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from memoir.errors import InvalidInput
from memoir.hosts.authors import authored, clean_up
from memoir.hosts.host import Header, Host, Record, Result, Rewind, Spoken, Step
from memoir.hosts.work import with_work
from memoir.text.message import Message, digest
from memoir.text.stumbles import ends_of
from memoir.text.times import read_moment

# How far back a transcript is read when memoir first meets it. `ingest` reads the rest.
LOOK_BACK_BYTES = 64 * 2**20
HEADER_LINES = 50
# What a line raises that is damaged, or of a shape that we do not know. Such a line is passed over.
UNKNOWN_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Whereabouts(NamedTuple):
    """Where a turn worked."""

    places: tuple[str, ...] = ()  # its working folder, and then the files and folders that its tools worked in
    commands: tuple[tuple[str, str], ...] = ()  # its shell lines, each after the folder that it ran in


class Heard(NamedTuple):
    messages: list[Message]
    places: dict[str, Whereabouts]  # of each message's turn, by the message's key


class NewRecords:
    """What some lines of a transcript hold."""

    def __init__(self, host: Host, lines: Iterable[bytes], *, from_start: bool) -> None:
        self.steps: list[Step] = []
        self.was_compacted = False
        self._host, self._has_turns = host, False
        self._finished: set[str] = set()  # a host may write a result twice
        # Once replies come a line each, a record with many messages only repeats them.
        self._takes_bundles = from_start
        run_start = 0  # where the latest unbroken run of message lines began
        for line in lines:
            self._has_turns = self._has_turns or re.search(host.sign_of_a_turn, line) is not None
            if host.is_compaction(line):
                self.was_compacted = True
                del self.steps[run_start:]
            elif any(sign in line for sign in host.signs_of_a_step):
                with suppress(*UNKNOWN_SHAPE):
                    self._read(json.loads(line))
                continue
            run_start = len(self.steps)

    @property
    def is_foreign(self) -> bool:
        """Whether there were turns, and none was understood."""
        return self._has_turns and not self.steps

    def _read(self, record: Record) -> None:
        bundle = self._host.read_bundle(record) if self._takes_bundles else []
        for one in bundle or [record]:
            with suppress(*UNKNOWN_SHAPE):
                for step in self._host.read_steps(one):
                    self._add(step, is_bundled=bool(bundle))

    def _add(self, step: Step, is_bundled: bool) -> None:
        if isinstance(step, Result):
            if step.id in self._finished:
                return
            self._finished.add(step.id)
            step.output = ends_of(step.output)  # or a long session's outputs would all be in memory
        elif isinstance(step, Spoken):
            if not step.text.strip():
                return
            self._takes_bundles &= is_bundled or step.role != "assistant"
        self.steps.append(step)


def first_offset(path: str) -> int:
    return max(0, os.path.getsize(path) - LOOK_BACK_BYTES)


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
    prompts = (at for at, step in enumerate(reading.steps) if isinstance(step, Spoken) and step.role == "user")
    del reading.steps[: max(prompts, default=0)]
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


def without_rewound(
    steps: Iterable[Step], turns: list[tuple[str, float]], now: float
) -> tuple[list[Step], float | None]:
    """The steps that still stand and, if a turn before them was taken back, when that began.

    `turns` has the name and time of each earlier turn, and is brought up to date.
    """
    kept: list[Step] = []
    starts: list[int] = []  # where each of the last `turns` begins in `kept`
    rewound_to = None
    for step in steps:
        if not isinstance(step, Rewind):
            if isinstance(step, Spoken) and step.turn:
                turns.append((step.turn, _moment(step, now)))
                starts.append(len(kept))
            kept.append(step)
            continue
        named = (count for count, (turn, _) in enumerate(reversed(turns), 1) if turn == step.turn)
        if count := min(step.count or next(named, 0), len(turns)):
            if count > len(starts):
                rewound_to = turns[-count][1]
            del kept[starts[-count] if count <= len(starts) else 0 :], starts[-count:], turns[-count:]
    return kept, rewound_to


def to_messages(steps: Iterable[Step], now: float, folder: str = "") -> Heard:
    """The messages as memoir stores them. Of two with one id, the later counts."""
    messages, places = {}, {}
    for spoken in with_work(steps, folder):
        key = digest(spoken.role, spoken.id)
        clean_up(spoken)
        for role, text in authored(spoken):
            messages[key] = Message(role, text, _moment(spoken, now), key)
            places[key] = Whereabouts(spoken.places, spoken.commands)
            key = digest(key)
    return Heard(list(messages.values()), places)


def _moment(spoken: Spoken, now: float) -> float:
    with suppress(InvalidInput):
        return read_moment(spoken.time, now)
    return now
