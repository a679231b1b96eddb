"""`.forgotten`: what must not come back, as hashed key words and never as text, and which texts restate that."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from math import ceil
from typing import NamedTuple

from memoir.book.model import Entry
from memoir.errors import StorageError
from memoir.store.clock import Clock
from memoir.store.files import read_bytes, read_state, replace, write_state
from memoir.store.layout import FORGOTTEN, Layout, list_lines
from memoir.text.message import digest
from memoir.text.sentences import sentence_spans
from memoir.text.times import DAY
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


# A tombstone knows an entry's own words. The sentence that the entry rested on may have quite different ones, so it
# is looked up in the book's history and remembered in the same form: as salted hashes of its key words.
QUOTES = "forgotten-quotes.json"
PURGED = "purged-talk"
_SAME_SENTENCE = 0.8  # a long quote is stored without its end
_TELLING_WORDS = 3  # fewer, as in "Yes, do that", turn up in sentences about anything


class Screen:
    """Replaces with a mark each sentence that states one of the facts, or is one of the quotes."""

    def __init__(self, facts: Iterable[Tombstone], quotes: Iterable[Tombstone], mark: str) -> None:
        self._facts = set(facts)
        self._tombstones = [*self._facts, *quotes]
        self._holders: dict[str, list[Tombstone]] = {}  # by key word
        self.mark = mark

    def hide(self, text: str, time: float, role: str = "assistant") -> str:
        """What the user says afterwards is a new statement. An agent goes on repeating the old one that day."""
        since = time if role == "user" else time - DAY
        if any(tombstone.time >= since for tombstone in self._tombstones):
            for start, end in reversed(sentence_spans(text)):
                if self._is_hidden(text[start:end], since):
                    text = text[:start] + self.mark + text[end:]
        return text

    def hide_in_handover(self, text: str, time: float) -> str:
        """Empty if nothing else is left of it."""
        rest = self.hide(text, time)
        return "" if self.is_all_hidden(rest) else rest

    def is_all_hidden(self, text: str) -> bool:
        return not text.replace(self.mark, "").strip()

    def _is_hidden(self, sentence: str, since: float) -> bool:
        words = key_words(sentence) or {sentence.casefold()}
        for word in words - self._holders.keys():
            self._holders[word] = [tombstone for tombstone in self._tombstones if tombstone.has_word(word)]
        shared = Counter(tombstone for word in words for tombstone in self._holders[word] if tombstone.time >= since)
        return any(
            tombstone.covers(sentence) if tombstone in self._facts else _is_quote(tombstone, common, len(words))
            for tombstone, common in shared.items()
        )


def _is_quote(quote: Tombstone, common: int, sentence_words: int) -> bool:
    size = len(quote.hashes)
    return common >= _SAME_SENTENCE * size if size >= _TELLING_WORDS else common == size == sentence_words


def forgotten(layout: Layout, ask_history: bool = True) -> Screen:
    """The screen for all that is shown. A hook, which cannot wait for git, goes by the quotes that are known."""
    tombstones = read_tombstones(layout)
    known = read_state(layout.state / QUOTES) if tombstones else {}
    names = {f"{id} {tombstone.time}": tombstone for id, tombstone in tombstones.items()}
    if ask_history and (new := {name: names[name] for name in names.keys() - known.keys()}):
        with suppress(StorageError, OSError):
            said = _quotes_in_history(layout, [tombstone.id for tombstone in new.values()])
            known |= {name: _lines(said.get(one.id, ()), one.time) for name, one in new.items()}
            write_state(layout.state / QUOTES, {name: known[name] for name in names})
    quotes = (quote for name in names for quote in parse_tombstones(known.get(name, ())).values())
    return Screen(tombstones.values(), quotes, "[forgotten]")


def purged(layout: Layout) -> Screen:
    """The screen for conversation that is about to be kept, which may be older than a purge."""
    noted = parse_tombstones(list_lines(read_bytes(layout.state / PURGED))).values()
    telling = [tombstone for tombstone in noted if len(tombstone.hashes) > 1]
    return Screen(telling, [tombstone for tombstone in noted if len(tombstone.hashes) == 1], "[purged]")


def note_purged(layout: Layout, texts: Iterable[str], time: float) -> None:
    lines = [*list_lines(read_bytes(layout.state / PURGED)), *_lines(texts, time)]
    replace(layout.state / PURGED, "".join(f"{line}\n" for line in lines).encode(), durable=True)


def _lines(texts: Iterable[str], time: float) -> list[str]:
    """A tombstone for each sentence. Several quotes in one text have " … " between them."""
    quotes = (quote for text in texts for quote in text.split(" … "))
    sentences = dict.fromkeys(quote[start:end] for quote in quotes for start, end in sentence_spans(quote))
    entries = (Entry(digest(time, number, size=4), sentence, "") for number, sentence in enumerate(sentences))
    return [Tombstone.of(entry, time).to_line() for entry in entries]


def _quotes_in_history(layout: Layout, ids: list[str]) -> dict[str, set[str]]:
    """By id, every `said` and `found` that these entries have had."""
    from memoir.book.comment import pairs, unescape
    from memoir.store.git import Git

    git = Git.find(layout)
    ids = [id for id in ids if re.fullmatch(r"[\w-]+", id, re.ASCII)]
    if not (git and ids and git.head()):
        return {}
    options = ("--format=", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv", "--no-color")
    patches = git.run("log", *options, f"-Gid=({'|'.join(ids)})").decode(errors="replace")
    quotes: dict[str, set[str]] = {}
    for comment in set(re.findall(r"<!--\s*memoir\s((?:(?!<!--).)*?)-->", patches)):
        fields = pairs(comment)
        id = next((value for key, value, _ in fields if key == "id"), "")
        quotes.setdefault(id, set()).update(unescape(value) for key, value, _ in fields if key in ("said", "found"))
    return quotes
