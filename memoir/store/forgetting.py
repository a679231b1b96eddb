"""`.forgotten`: what must not come back, as hashed key words and never as text, and which texts restate that."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from math import ceil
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


def buried(
    entries: Iterable[Entry], tombstones: Iterable[Tombstone], originals: Mapping[str, Entry] | None = None
) -> Iterator[tuple[Entry, Tombstone]]:
    """Each entry that says what was forgotten, with its tombstone. `originals` has forgotten entries by id.

    The user's own words count only if they have the very same key words: a near match may be another fact.
    """
    if not (tombstones := list(tombstones)):
        return
    listed = list(entries)
    words = [words_of(entry.text) for entry in listed]
    frequency = Counter(word for found in words for word in found)
    holders, telltale_holders = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for number, found in enumerate(words):
        for word in found:
            holders[word].append(number)
        for word in _telltale(found, len(found), frequency):
            telltale_holders[word].append(number)

    for tombstone in tombstones:
        known = _words_in(tombstone, (originals or {}).get(tombstone.id), frequency)
        # A match has most of the tombstone's words, or the tombstone has most of the match's.
        lists = [holders[word] for word in _telltale(known, len(tombstone.hashes), frequency)]
        lists += [telltale_holders[word] for word in known]
        for number in sorted(set().union(*lists)):
            entry = listed[number]
            is_exact = words[number] == known and len(known) == len(tombstone.hashes)
            if is_exact or (entry.conf != "high" and tombstone.covers(entry.text)):
                yield entry, tombstone


def _words_in(tombstone: Tombstone, original: Entry | None, vocabulary: Collection[str]) -> set[str]:
    """The words of the vocabulary that it has. Its hashes are salted, so without its entry every word must be tried."""
    if original and Tombstone.of(original, tombstone.time) == tombstone:
        vocabulary = [word for word in known_by(original) if word in vocabulary]
    return set(filter(tombstone.has_word, vocabulary))


def _telltale(words: Collection[str], size: int, frequency: Counter[str]) -> list[str]:
    """The rarest of a text's words: so many that whatever shares most of all its `size` words has one of them."""
    return sorted(words, key=frequency.__getitem__)[: max(0, len(words) - ceil(SAME_FACT * size) + 1)]
