"""`.forgotten`: what must not come back from old conversation, as hashed key words and never as text."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from memoir.book.model import Entry
from memoir.store.clock import Clock
from memoir.store.files import read_bytes
from memoir.store.layout import FORGOTTEN, Layout, list_lines
from memoir.text.message import digest
from memoir.text.words import key_words, script_of

SAME_FACT = 0.6  # the share of their key words that two statements of one fact have in common


class Tombstone(NamedTuple):
    id: str
    time: float
    hashes: frozenset[str]

    @classmethod
    def of(cls, entry: Entry, time: float) -> "Tombstone":
        return cls(entry.id, time, _hashed(entry.id, known_by(entry)))

    def to_line(self) -> str:
        return " ".join([self.id, f"{self.time:.3f}", *sorted(self.hashes)])

    def has_word(self, key_word: str) -> bool:
        return digest(self.id, key_word, size=3) in self.hashes

    def covers(self, text: str, said: str = "") -> bool:
        """Whether the text is this fact, in its own words or in those of the sentence that it rests on."""
        if said and _hashed(self.id, words_of(said)) <= self.hashes:
            return True  # the sentence holds nothing else
        mine = _hashed(self.id, words_of(text))
        common = len(mine & self.hashes)
        if common >= SAME_FACT * len(self.hashes) or (common >= 2 and common >= SAME_FACT * len(mine)):
            return common > 0
        return common > 0 and bool(said) and self.covers(said)


def parse_tombstones(lines: Iterable[str]) -> dict[str, Tombstone]:
    found = {}
    for line in lines:
        match line.split():
            case [id, moment, *hashes] if moment.replace(".", "", 1).isdecimal():
                found[id] = Tombstone(id, float(moment), frozenset(hashes))
    return found


def read_tombstones(layout: Layout) -> dict[str, Tombstone]:
    written = parse_tombstones(list_lines(read_bytes(layout.root / FORGOTTEN)))
    return with_sound_times(written, Clock(layout, time.time()))


def with_sound_times(tombstones: dict[str, Tombstone], clock: Clock) -> dict[str, Tombstone]:
    return {id: one._replace(time=clock.corrected(one.time)) for id, one in tombstones.items()}


def is_forgotten(tombstones: Iterable[Tombstone], moment: float, text: str, said: str = "") -> bool:
    """Whether this fact was forgotten after it was said."""
    return any(tombstone.time >= moment and tombstone.covers(text, said) for tombstone in tombstones)


def known_by(entry: Entry) -> frozenset[str]:
    """The words that its tombstone has."""
    # An entry in another language than its sentence shares no word with the talk that could bring it back.
    said = entry.said if script_of(entry.said) != script_of(entry.text) else ""
    return words_of(f"{entry.text} {said}".rstrip())


def words_of(text: str) -> frozenset[str]:
    return key_words(text) or frozenset([text.casefold()])


def _hashed(salt: str, words: Iterable[str]) -> frozenset[str]:
    return frozenset(digest(salt, word, size=3) for word in words)
