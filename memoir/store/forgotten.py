"""Finding, among many texts, those that a tombstone is about."""

from collections.abc import Iterable, Iterator

from memoir.book.model import Entry
from memoir.store.tombstones import Tombstone
from memoir.text.words import key_words


def buried(entries: Iterable[Entry], tombstones: Iterable[Tombstone]) -> Iterator[tuple[Entry, Tombstone]]:
    """Each entry that says what was forgotten, with its tombstone.

    The user's own words count only if they have the very same key words: a near match may be another fact.
    """
    if not (tombstones := list(tombstones)):
        return
    listed = list(entries)
    words = [key_words(entry.text) or {entry.text.casefold()} for entry in listed]
    holders: dict[str, list[int]] = {}
    for number, found in enumerate(words):
        for word in found:
            holders.setdefault(word, []).append(number)
    for tombstone in tombstones:
        known = set(filter(tombstone.has_word, holders))
        for number in sorted({number for word in known for number in holders[word]}):
            entry, common = listed[number], len(words[number] & known)
            if common == len(words[number]) == len(tombstone.hashes):
                yield entry, tombstone
                continue
            shares_half = 2 * common >= min(len(words[number]), len(tombstone.hashes))
            if entry.conf != "high" and shares_half and tombstone.covers(entry.text):
                yield entry, tombstone
