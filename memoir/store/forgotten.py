"""Finding, among many texts, those that a tombstone is about, without comparing each with each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from math import ceil

from memoir.book.model import Entry
from memoir.store.tombstones import SAME_FACT, Tombstone, known_by, words_of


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
