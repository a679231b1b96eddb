"""What must not come back, and the one matcher that says whether a text restates it.

A tombstone has hashes of an entry's key words and never its text. A text restates the entry if it has most of those
words and adds little, unless it says the opposite, names another command or number, or belongs to another project.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, pairwise
from math import ceil
from typing import NamedTuple

from memoir.book.model import Entry, derive_id
from memoir.errors import StorageError
from memoir.store import state
from memoir.store.clock import Clock
from memoir.store.files import read_bytes, read_state, replace, write_state
from memoir.store.layout import FORGOTTEN, Layout, list_lines
from memoir.text.compare import shared
from memoir.text.lexicon import NEGATIONS
from memoir.text.message import digest
from memoir.text.secrets import mask
from memoir.text.sentences import sentence_spans
from memoir.text.times import DAY
from memoir.text.words import key_sequence, key_words, script_of, words

Hashes = frozenset[str]

BETWEEN_QUOTES = " … "  # where several support one entry
_SAME_FACT = 0.6  # the share of their key words that two statements of one fact have in common
_SAME_SENTENCE = 0.8  # a long quote is stored without its end
_TELLING_WORDS = 3  # fewer, as in "Yes, do that", turn up in sentences about anything
_WORDS_FOR_ONE_ADDED = 3  # a restatement may add a word for so many that it shares; a name or rare word counts twice
_RARE_LETTERS = 9  # a stem as long as that is seldom an everyday word
_EVERYWHERE = "all"
# How sure a match must be, which is where it may add words of its own. Old talk is hidden in doubt, since that can be
# undone. It is erased if it adds them only in other clauses. What is learnt later and adds them anywhere is news.
_POSSIBLE, _LIKELY, _CERTAIN = 1, 2, 3

# Stems that join the parts of a fact more than they are one. A restatement swaps them freely.
_LIGHT = frozenset("use run like love prefer want need work live keep go get alway usual".split())
_CLAUSE_END = r"(?i)[;:(，；：。—]|,(?! not )|[.!?](?:\s|$)|\b(?:and|but|so|because|since|unless|if|when)\b"
# These deny their whole clause, where "not" denies the next words.
_AGAINST = r"(?:avoid|stop|quit|dislik|hat|forbid|ban|disabl)(?:e|es|ed|s|ing|ped|ned|den)|avoid|off|free|戒|厌"
_AS_NOT = r"(?i)\b(?:instead of|rather than|no longer)\b"
_DENIES_NOTHING = r"(?i)\b(?:do not|don['’]t|never) forget\b|\bnot only\b|特别|非常|别[人的]"


class Tombstone(NamedTuple):
    id: str
    time: float
    hashes: Hashes  # of its key words
    reach: str = ""  # "all", or the hash of its project's key. Without one it is of an earlier release, and salted
    denied: Hashes = frozenset()  # the key words that a negation covers
    literals: Hashes = frozenset()  # the words of its code, and its numbers, letter for letter
    quotes: frozenset[Hashes] = frozenset()  # the key words of each sentence that it rested on
    order: str = ""  # one hash of all its key words in their order

    @classmethod
    def of(cls, entry: Entry, time: float) -> "Tombstone":
        text = mask(entry.text)  # or a guess at the secret could be tested against its hash
        parts = (_known_by(text, mask(entry.said)), _denied(text), _literals(text))
        hashes, denied, literals = map(_hashed, parts)
        reach = digest(entry.project, size=4) if entry.project else _EVERYWHERE
        order = digest(*key_sequence(text), size=2)
        return cls(entry.id, time, hashes, reach, denied, literals, order=order).quoting([entry.said, entry.found])

    def quoting(self, passages: Iterable[str]) -> "Tombstone":
        """With these among the sentences that it rested on."""
        quotes = (quote for passage in passages for quote in mask(passage).split(BETWEEN_QUOTES))
        sentences = (quote[start:end] for quote in quotes for start, end in sentence_spans(quote))
        telling = filter(None, map(key_words, sentences))  # a bare "Yes." has none
        return self._replace(quotes=self.quotes | {_hashed(found, self.salt) for found in telling})

    def renewed(self, original: Entry) -> "Tombstone":
        """One of an earlier release knows only key words. Given its entry, it learns the rest."""
        if self.reach or _hashed(_known_by(original.text, original.said), self.salt) != self.hashes:
            return self
        return Tombstone.of(original._replace(id=self.id), self.time)

    @property
    def salt(self) -> str:
        return "" if self.reach else self.id

    def has_word(self, key_word: str) -> bool:
        return digest(self.salt, key_word, size=3) in self.hashes

    def to_line(self) -> str:
        def listed(hashes: Hashes) -> str:
            return ",".join(sorted(hashes))

        fields = {"in": self.reach, "not": listed(self.denied), "as": listed(self.literals), "order": self.order}
        fields["said"] = "/".join(sorted(map(listed, self.quotes)))
        keyed = (f"{key}={value}" for key, value in fields.items() if value)
        return " ".join([self.id, f"{self.time:.3f}", *sorted(self.hashes), *keyed])


def parse_tombstones(lines: Iterable[str]) -> dict[str, Tombstone]:
    return {one.id: one for one in map(_parse_line, lines) if one}


@lru_cache(maxsize=2048)  # a server reads the same lines for every search
def _parse_line(line: str) -> Tombstone | None:
    match line.split():
        case [id, moment, *rest] if moment.replace(".", "", 1).isdecimal():
            hashes = frozenset([word for word in rest if "=" not in word])
            fields = dict([word.split("=", 1) for word in rest if "=" in word])
            denied, literals = (_listed(fields.get(key, "")) for key in ("not", "as"))
            quotes = frozenset(map(_listed, fields["said"].split("/"))) if fields.get("said") else frozenset()
            reach, order = fields.get("in", ""), fields.get("order", "")
            return Tombstone(id, float(moment), hashes, reach, denied, literals, quotes, order)
    return None


def _listed(value: str) -> Hashes:
    return frozenset(value.split(",")) if value else frozenset()


def read_tombstones(layout: Layout) -> dict[str, Tombstone]:
    written = parse_tombstones(list_lines(read_bytes(layout.root / FORGOTTEN)))
    return with_sound_times(written, Clock(layout, time.time()))


def with_sound_times(tombstones: dict[str, Tombstone], clock: Clock) -> dict[str, Tombstone]:
    times = ((one, clock.corrected(one.time)) for one in tombstones.values())
    return {one.id: one if moment == one.time else one._replace(time=moment) for one, moment in times}


class Forgotten:
    """Answers for any number of tombstones at once, in a time that does not grow with their number.

    A `project` is the key of the one that a text was said in or is meant for. `keys_of` gives all keys that it has had.
    """

    def __init__(
        self,
        tombstones: Iterable[Tombstone],
        keys_of: Callable[[str], Iterable[str]] = lambda key: [key],
        mark: str = "[forgotten]",
        sure_to_hide: int = _POSSIBLE,
    ) -> None:
        self._tombstones, self.mark, self._sure_to_hide = tuple(tombstones), mark, sure_to_hide
        self._latest = max((one.time for one in self._tombstones), default=float("-inf"))
        self._reaches = cache(lambda project: {digest(key, size=4) for key in keys_of(project)})

    def restated(self, text: str, project: str = "", since: float = 0.0) -> list[Tombstone]:
        """The tombstones, none older than `since`, of the facts that this sentence states."""
        return [one for one in self._near(text, project) if one.time >= since and _restates(one, text)]

    def burying(self, entry: Entry) -> list[Tombstone]:
        """The tombstones of this very fact, for an entry that comes from elsewhere: another machine, or a file.

        The user's own words count only if they have the very same key words: a near match may be another fact.
        """
        known = _words_of(text := mask(entry.text))
        same = (one for one in self._near(text, entry.project) if _restates(one, text, _CERTAIN))
        return [one for one in same if entry.conf != "high" or _hashed(known, one.salt) == one.hashes]

    def refuses(self, text: str, said: str, moment: float, project: str = "") -> bool:
        """Whether a proposed text is a forgotten fact. Only the user's own words, `said` since, bring one back."""
        for one in self._near(text, project):
            is_earlier = one.time >= moment
            if (is_earlier or not said) and _restates(one, text, _POSSIBLE if is_earlier else _CERTAIN):
                return True
        own, spoken = key_words(text), key_words(said)
        for sentence in said.split(BETWEEN_QUOTES) if said else ():
            # An old sentence that held the fact gives only what its other words say.
            for one in (one for one in self._near(sentence, project, fewest=1) if one.time >= moment):
                others = {word for word in spoken if not one.has_word(word)}
                has_held_it = not others or _is_quote(one, sentence) or _restates(one, sentence, _POSSIBLE)
                if has_held_it and (any(map(one.has_word, own)) or not shared(own, others)):
                    return True
        return False

    def hide(self, text: str, time: float, role: str = "assistant", project: str = "") -> str:
        """Talk with the mark for each sentence that states a forgotten fact, or that one rested on."""
        # What the user says afterwards is a new statement. An agent goes on repeating the old one that day.
        since = time if role == "user" else time - DAY
        for start, end in reversed(sentence_spans(text)) if self._latest >= since else ():
            sentence = text[start:end]
            near = (one for one in self._near(sentence, project) if one.time >= since)
            if any(_is_quote(one, sentence) or _restates(one, sentence, self._sure_to_hide) for one in near):
                text = text[:start] + self.mark + text[end:]
        return text

    def hide_in_handover(self, text: str, time: float, project: str = "") -> str:
        """Empty if nothing else is left of it."""
        rest = self.hide(text, time, project=project)
        return "" if self.is_all_hidden(rest) else rest

    def is_all_hidden(self, text: str) -> bool:
        return not text.replace(self.mark, "").strip()

    def _near(self, text: str, project: str, fewest: int = 2) -> Iterator[Tombstone]:
        """Those that reach the project and share enough words with the text to be worth a look."""
        numbers: set[int] = set()
        own = _words_of(text)
        spellings = own | set(map(_other_stem, own))
        for salt, lookup in self._lookups.items():
            numbers.update(lookup.sharing_most(_hashed(spellings, salt), len(own), fewest))
        for one in map(self._tombstones.__getitem__, sorted(numbers)):
            if not project or one.reach in ("", _EVERYWHERE) or one.reach in self._reaches(project):
                yield one

    @cached_property
    def _lookups(self) -> dict[str, "_Lookup"]:
        return _lookups_by_salt(self._tombstones)


class _Lookup:
    """Sets of hashes, each with the number of its tombstone, found by their rarest members."""

    def __init__(self, numbered: list[tuple[int, Hashes]]) -> None:
        self._frequency = Counter(chain.from_iterable(hashes for _, hashes in numbered))
        self._holders = defaultdict[str, list[tuple[int, Hashes]]](list)
        self._telltale_holders = defaultdict[str, list[tuple[int, Hashes]]](list)
        for pair in numbered:
            for hash in pair[1]:
                self._holders[hash].append(pair)
            for hash in self._telltale(pair[1], len(pair[1])):
                self._telltale_holders[hash].append(pair)

    def sharing_most(self, own: Hashes, size: int, fewest: int) -> Iterator[int]:
        """The sets of which a text of `size` words has most, and those that have most of it, if `fewest` words."""
        known = self._frequency.keys() & own
        for hash in known:
            for number, hashes in self._telltale_holders.get(hash, ()):
                if len(known & hashes) >= _SAME_FACT * len(hashes):
                    yield number
        enough = max(fewest, _SAME_FACT * size)
        for hash in self._telltale(known, size) if len(known) >= enough else ():
            yield from [number for number, hashes in self._holders[hash] if len(known & hashes) >= enough]

    def _telltale(self, hashes: Collection[str], size: int) -> list[str]:
        """The rarest of a text's: so many that whatever shares most of all its `size` words has one of them."""
        return sorted(hashes, key=self._frequency.__getitem__)[: max(0, len(hashes) - ceil(_SAME_FACT * size) + 1)]


@lru_cache(maxsize=2)
def _lookups_by_salt(tombstones: tuple[Tombstone, ...]) -> dict[str, _Lookup]:
    numbered = defaultdict[str, list[tuple[int, Hashes]]](list)
    for number, one in enumerate(tombstones):
        numbered[one.salt] += [(number, hashes) for hashes in {one.hashes, *one.quotes}]
    return {salt: _Lookup(pairs) for salt, pairs in numbered.items()}


def forgotten(layout: Layout, tombstones: Iterable[Tombstone] | None = None, ask_history: bool = True) -> Forgotten:
    """What the book has forgotten. A draft gives its own `tombstones`, and a hook cannot wait for the history."""
    listed = read_tombstones(layout).values() if tombstones is None else tombstones
    by_name = {f"{one.id}@{one.time:.3f}": one for one in listed}
    path = state.FORGOTTEN_QUOTES.path(layout)
    known = read_state(path) if by_name else {}
    if ask_history and (new := {name: one for name, one in by_name.items() if name not in known}):
        with suppress(StorageError, OSError):
            known |= _completed_from_history(layout, new)
            write_state(path, {name: known[name] for name in by_name})
    completed = parse_tombstones(str(known.get(name, "")) for name in by_name)
    return Forgotten((completed.get(one.id, one) for one in by_name.values()), partial(_keys_of, layout))


def purged(layout: Layout) -> Forgotten:
    """What was purged, for conversation that is about to be kept and may be older than the purge."""
    noted = parse_tombstones(list_lines(read_bytes(state.PURGED_TALK.path(layout)))).values()
    # One word turns up in sentences about anything, so it counts only as a sentence of its own.
    telling = (
        one if len(one.hashes) > 1 else one._replace(hashes=frozenset(), quotes=one.quotes | {one.hashes})
        for one in noted
    )
    return Forgotten(telling, partial(_keys_of, layout), "[purged]", _LIKELY)


def note_purged(layout: Layout, tombstones: Iterable[Tombstone]) -> None:
    path = state.PURGED_TALK.path(layout)
    new = (one._replace(id=digest(one.id, one.time, number, size=4)) for number, one in enumerate(tombstones))
    lines = [*list_lines(read_bytes(path)), *(one.to_line() for one in new)]
    replace(path, "".join(f"{line}\n" for line in lines).encode(), durable=True)


def _keys_of(layout: Layout, key: str) -> list[str]:
    from memoir.store.index import read_index

    return read_index(layout, lambda index: index.keys_of_project(key), needs=key)


def _completed_from_history(layout: Layout, tombstones: dict[str, Tombstone]) -> dict[str, str]:
    """The line of each with what only the history knows, such as the quotes of earlier wordings; "" if nothing."""
    from memoir.book.comment import pairs, unescape
    from memoir.store.git import Git

    git, patches = Git.find(layout), ""
    if git and git.head():
        options = ["--format=", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv", "--no-color"]
        if all(one.reach for one in tombstones.values()):  # these know their last wording
            options += ["--extended-regexp", "--grep=^(reworded|updated|restored) "]
        patches = git.run("log", *options).decode(errors="replace")
    versions = defaultdict[str, list[Entry]](list)
    item = r"(?m)^(?:[-+][-*+] (.*)\n?)?(?:[-+]\s*<!--\s*memoir\s(.*?)-->)?"
    for text, comment in filter(any, set(re.findall(item, patches))):
        fields = defaultdict(str, ((key, unescape(value)) for key, value, _ in pairs(comment)))
        id = fields["id"] or derive_id(text)
        versions[id].append(Entry(id, text, "", said=fields["said"], found=fields["found"]))
    lines = {}
    for name, first in tombstones.items():
        one = first
        for version in versions[first.id]:
            one = one.renewed(version)
        one = one.quoting(quote for version in versions[first.id] for quote in (version.said, version.found))
        lines[name] = "" if one == first else one.to_line()
    return lines


# Comparing one text with one tombstone


def _restates(tombstone: Tombstone, text: str, sure: int = _LIKELY) -> bool:
    own, size = _words_of(text), len(tombstone.hashes)
    common = {word for word in own if tombstone.has_word(word) or tombstone.has_word(_other_stem(word))}
    if not (0 < len(common) == size or len(common) >= max(2, _SAME_FACT * min(size, len(own)))):
        return False
    light, names = set(filter(tombstone.has_word, _LIGHT)), _names(text)
    core, added = common - _LIGHT, own - common - _LIGHT
    telling = {word for word in core if word in names or len(word) >= _RARE_LETTERS}
    missing = size - len(light) - len(core)
    is_enough = len(core) >= 2 if 2 * len(common) >= size else len(core) >= _TELLING_WORDS and not added
    if missing > 0 and not (telling or is_enough):
        return False  # a few everyday words are part of many a fact
    if missing == len(added) == 1 and (sure == _CERTAIN or added <= names):
        return False  # one word stands in the place of another
    if tombstone.reach and (_has_other_literal(tombstone, text) or _is_opposite(tombstone, text, common)):
        return False
    is_chance = len(core) == 2 and not telling and core not in map(set, pairwise(key_sequence(text)))
    if sure == _POSSIBLE and not is_chance:  # as two everyday words are that lie apart
        return True
    if sure < _CERTAIN:
        added &= key_words(" ".join(part for part in _clauses(text) if key_words(part) & common))
    elif added & (names | key_words(" ".join(_literals(text)))):
        return False  # a name, a number or a piece of code is always news
    # "The database is down" says something else of it than "uses the database".
    differences = len(added) + bool(light and own.isdisjoint(_LIGHT))
    return differences * _WORDS_FOR_ONE_ADDED <= len(core) + len(telling) and not _is_reversed(tombstone, text)


def _is_reversed(tombstone: Tombstone, text: str) -> bool:
    """Whether it has the two sides of a word the other way round, and is not merely in the passive."""
    found = key_sequence(text)
    turned = ([*found[at + 1 :], found[at], *found[:at]] for at in range(1, len(found) - 1))
    is_turned = any(digest(*one, size=2) == tombstone.order for one in turned if one != found)
    return is_turned and "by" not in words(text)


def _is_quote(tombstone: Tombstone, sentence: str) -> bool:
    own = _hashed(_words_of(sentence), tombstone.salt)
    return any(
        len(own & quote) >= _SAME_SENTENCE * len(quote) if len(quote) >= _TELLING_WORDS else own == quote
        for quote in tombstone.quotes
    )


def _other_stem(word: str) -> str:
    """The stemmer leaves "allergi" of "allergy", and "allerg" of "allergic"."""
    if len(word) < 6 or not word.isalpha():
        return word
    return word[:-1] if word.endswith("i") else f"{word}i"


def _has_other_literal(tombstone: Tombstone, text: str) -> bool:
    """Whether the text lacks a word of its code, or a number, and has one of its own instead."""
    return not (tombstone.literals <= _hashed(_as_typed(text)) or _hashed(_literals(text)) <= tombstone.literals)


def _is_opposite(tombstone: Tombstone, text: str, common: Set[str]) -> bool:
    """Whether one of the two denies the words that they share, and the other does not."""
    if not (denied := _denied(text)):
        return not tombstone.denied.isdisjoint(_hashed(common))
    # In "No penicillin, I'm allergic" the negation stands beside the fact, and not in it.
    stating = (clause for clause in _clauses(text) if len(common & key_words(clause)) >= _SAME_FACT * len(common))
    is_denied = any((inside := _denied(clause)) and inside <= common for clause in stating)
    return is_denied and tombstone.denied.isdisjoint(_hashed(denied))


def _known_by(text: str, said: str) -> frozenset[str]:
    # An entry in another language than its sentence shares no word with the talk that could bring it back.
    return _words_of(f"{text} {said}" if said and script_of(said) != script_of(text) else text)


@lru_cache(maxsize=256)
def _words_of(text: str) -> frozenset[str]:
    return key_words(text) or frozenset([text.casefold()])


def _denied(text: str) -> set[str]:
    denied: set[str] = set()
    for spoken in map(words, _clauses(text)):
        turns = [at for at, word in enumerate(spoken) if word in NEGATIONS or re.fullmatch(_AGAINST, word)]
        if len(turns) % 2:  # two cancel
            before, turn, after = spoken[: turns[0]], spoken[turns[0]], spoken[turns[0] + 1 :]
            next_words = key_sequence(" ".join(after))[:2] if turn in NEGATIONS else []
            denied.update(next_words or key_words(" ".join(before + after)))
    return denied


def _clauses(text: str) -> list[str]:
    return re.split(_CLAUSE_END, re.sub(_AS_NOT, "not ", re.sub(_DENIES_NOTHING, " ", text)))


def _names(text: str) -> frozenset[str]:
    return key_words(" ".join(re.findall(r"(?<=\S )[A-ZÀ-Þ]\w*|\d[\d.]*", text)))


def _literals(text: str) -> set[str]:
    code = _as_typed(" ".join(re.findall(r"`([^`\n]+)`", text)))
    return code | {word for word in _as_typed(text) if re.search(r"\d|^--?\w", word)}


def _as_typed(text: str) -> set[str]:
    return {word.rstrip(".:!?") for word in re.findall(r"[!#-&*+\--:<-_a-~]+", text)} - {""}


def _hashed(found: Collection[str], salt: str = "") -> Hashes:
    return frozenset(digest(salt, word, size=3) for word in found)
