"""Ranking entries for a query: relevance first, then links, with weight to settle near ties."""

import math
import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Sequence, Set
from contextlib import suppress
from itertools import repeat
from operator import mul
from typing import Any, NamedTuple

from memoir.book.model import Entry, strength
from memoir.recall.hits import weight_of
from memoir.store.index import Index, Postings
from memoir.store.index_tables import label_term
from memoir.store.view import View
from memoir.text.lexicon import ASKS_WHEN, FRAMING, MONTHS, STOP_CHARACTERS, THAI_STOP_WORDS, TIME_WORDS
from memoir.text.message import Project
from memoir.text.plain_data import fields_of
from memoir.text.terms import Word, analyse
from memoir.text.words import fold, is_thai, is_unspaced, runs, stems

MAX_QUERY_CHARS = 4000
MAX_QUERY_WORDS = 48
_PROMPT_END_CHARS = 16_000
_PRINTING = "".join(map(chr, range(33, 127)))
# What a match counts for, where one with the word itself counts 1.
FRAMING_SHARE = 0.5  # a word that only frames the question, such as "kind" or "say"
RELATIVE = 0.5  # allergic for allergy
TYPO = 0.6
DATE = 1.5
_ROOT_LETTERS = 5
_TYPO_LETTERS = 5
_TYPO_QUERY_WORDS = 10
TOLD_WITHIN_DAYS = 7  # people tell of an event in the days after it
_NUMERIC = r"(?P<year>\d{4})[-年](?P<month>\d\d?)(?:[-月](?P<day>\d\d?))?"
_SPELLED = r"\b(?:(?P<day>\d\d?)\w{0,2}\.? (?:of )?)?(?P<month>[a-z]{3,9})[.,]? (?:(?P<after>\d\d?)\w{0,2},? ?)?"

LINK_SHARE = 0.35
WEIGHT_SHARE = 0.05  # how far weight can move a score
ARCHIVE_SHARE = 0.95
WHEN_SHARE = 0.2  # for an entry that gives a time, if the query asks for one
_SPARE = 5  # matches beyond those wanted, which weight or a link may lift among them
_SPARE_FOR_WHEN = 15
_PROBE_COST = 6  # looking one entry up in a list, against reading one item of it

Scope = Callable[[Index], set[int] | None]  # gives the keys that a search is limited to, if it is


class Clue:
    """One word of a query, or its date, with the entries that have it in any form."""

    def __init__(self, word: str, is_faint: bool = False) -> None:
        self.word = word
        self.is_faint = is_faint  # it strengthens a match, but makes none
        self.forms: list[tuple[float, array[int], array[float]]] = []  # worth, ascending keys, and their weights
        self.ceiling = 0.0  # the most that it can give an entry

    def add(self, worth: float, keys: "array[int]", weights: "array[float]", best_weight: float) -> None:
        self.forms.append((worth, keys, weights))
        self.ceiling = max(self.ceiling, worth * best_weight)

    def score(self, key: int) -> float:
        """What this clue gives the entry with that key: the score of the best form that the entry has."""
        best = 0.0
        for worth, keys, weights in self.forms:
            at = bisect_left(keys, key)
            if at < len(keys) and keys[at] == key and worth * weights[at] > best:
                best = worth * weights[at]
        return best

    def scores(self) -> dict[int, float]:
        """`score` for every entry that has the clue, by key."""
        (worth, keys, weights), *others = sorted(self.forms, key=lambda form: -len(form[1]))
        best = dict(zip(keys, map(mul, weights, repeat(worth)), strict=True))
        for worth, keys, weights in others:
            for key, weight in zip(keys, weights, strict=True):
                if worth * weight > best.get(key, 0.0):
                    best[key] = worth * weight
        return best


def clipped(text: str, limit: int = MAX_QUERY_CHARS) -> str:
    """The two ends of a long text. People ask their question before or after what they paste."""
    return text if len(text) <= limit else f"{text[: limit // 2]} {text[-limit // 2 :]}"


def projects_in_view(index: Index, view: View, text: str) -> list[str]:
    """The key of the project that one is in, and those of the projects that the text names."""
    here, text = index.project_key(view.project.key), clipped(text)
    keys = [here]
    for project in index.projects_named_in(text):
        # The project's own name does not call up another project that shares it, unless its owner is named too.
        own_names = {here.rpartition("/")[2], *(p.name.lower() for p in index.known_projects() if p.key == here)}
        if project.name.lower() not in own_names or "/".join(project.key.split("/")[-2:]) in text.lower():
            keys.append(project.key)
    return [key for key in keys if view.admits(Project(key))]


def prompt_ends(prompt: str) -> str:
    """The start and the end of a huge prompt, which is all that is kept of it, so that the rest need not be masked."""
    if len(prompt) <= 2 * _PROMPT_END_CHARS:
        return prompt
    # The words at the cuts go, since a part of a secret is not known as one.
    start = prompt[:_PROMPT_END_CHARS].rstrip(_PRINTING)
    end = prompt[-_PROMPT_END_CHARS:].lstrip(_PRINTING)
    before_end = prompt[: len(prompt) - len(end)].lower()
    may_be_private = "<private>" in before_end or "private key" in before_end[-_PROMPT_END_CHARS:]
    return start if may_be_private else f"{start}\n{end}"


def look_up(index: Index, text: str) -> list[Clue]:
    """A clue for each word of the text that some entry has: the strongest first, the faint ones last."""
    text = clipped(text)
    words = list({word.stem: word for word in analyse(text)}.values())
    has_strong = not all(word.is_faint for word in words)
    clues = []
    forms = [_relatives(index, word.stem) | word.terms for word in words]
    postings = index.postings_of(set().union(*forms))
    for word, terms in zip(words, forms, strict=True):
        clue = Clue(word.spelling, word.is_faint and has_strong)
        found = {term: postings[term] for term in terms if term in postings}
        _fill(clue, index, found, terms, FRAMING_SHARE if word.stem in FRAMING else 1.0)
        if not clue.forms and len(words) <= _TYPO_QUERY_WORDS:
            found = index.postings_of(_corrections(word))
            _fill(clue, index, found, dict.fromkeys(found, 1.0), TYPO)
        if clue.forms:
            clues.append(clue)
    clues = sorted(clues, key=lambda clue: (clue.is_faint, -clue.ceiling))[:MAX_QUERY_WORDS]
    if (days := days_named(text)) and (keys := index.keys_between(*(label_term("day", day) for day in days))):
        clues.append(Clue("(written then)", is_faint=True))
        clues[-1].add(DATE * _rarity(index, len(keys)), array("q", sorted(keys)), array("f", [1.0]) * len(keys), 1.0)
    return clues


def _fill(clue: Clue, index: Index, found: dict[str, Postings], terms: dict[str, float], share: float) -> None:
    """Add each term that was found to the clue, weighted by how rare it is."""
    # A rare form of a common word counts as common too, or it would outrank the word itself.
    own = max((len(keys) for term, (keys, _, _) in found.items() if terms[term] > RELATIVE), default=0)
    for term, (keys, weights, best_weight) in found.items():
        clue.add(share * terms[term] * _rarity(index, max(own, len(keys))), keys, weights, best_weight)


def _rarity(index: Index, holders: int) -> float:
    """BM25's inverse document frequency of a term that so many entries hold."""
    return math.log(1 + (index.size - holders + 0.5) / (holders + 0.5))


def _relatives(index: Index, stem: str) -> dict[str, float]:
    """Terms that differ from the stem only by an ending that the stemmer left."""
    if len(stem) < _ROOT_LETTERS or not stem.isalpha():
        return {}
    root = stem[:_ROOT_LETTERS]
    related = {}
    for term in [root, *index.terms_from(root, 64)]:
        shorter, longer = sorted((len(term), len(stem)))
        needed = max(shorter - 1, longer - 4)
        if needed <= shorter and term[:needed] == stem[:needed]:
            related[term] = RELATIVE
    return related


def _corrections(word: Word) -> list[str]:
    """The stems of the spellings that are one typing error away.

    Fewer kinds of error are tried on a short word, since they would mostly give other real words.
    """
    typed = word.spelling
    if not (_TYPO_LETTERS <= len(typed) <= 30 and typed.isalpha()) or is_unspaced(typed):
        return []
    letters = set("abcdefghijklmnopqrstuvwxyz" if typed.isascii() else typed)
    near = set()
    for at in range(0 if len(typed) > _TYPO_LETTERS + 1 else 1, len(typed) + 1):
        head, tail = typed[:at], typed[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        ends = (tail, tail[1:]) if len(typed) > _TYPO_LETTERS else (tail,)
        near |= {head + letter + end for letter in letters for end in ends}
    return stems([spelling for spelling in near if len(spelling) >= _TYPO_LETTERS])


def days_named(text: str) -> tuple[str, str] | None:
    """If the text names a day or a month: the first and last day on which an entry about it was likely written."""
    if not re.search(r"(?:19|20)\d\d", text):
        return None
    from datetime import date, timedelta

    for pattern in (_NUMERIC, _SPELLED + r"(?P<year>\d{4})\b"):
        for found in re.finditer(pattern, fold(text)):
            day = found["day"] or found.groupdict().get("after")
            with suppress(ValueError, OverflowError):
                first = date(int(found["year"]), MONTHS.get(found["month"]) or int(found["month"]), int(day or 1))
                last = first if day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
                return first.isoformat(), (last + timedelta(days=TOLD_WITHIN_DAYS)).isoformat()
    return None


def asks_when(text: str) -> bool:
    return text[:100].lstrip().lower().startswith(ASKS_WHEN)


def tells_when(text: str) -> bool:
    return any(word in TIME_WORDS or (len(word) == 4 and word.isdigit()) for word in runs(text))


class Match(NamedTuple):
    entry: Entry
    parts: dict[str, float]  # its relevance, by what gave it


class Scored(NamedTuple):
    entry: Entry
    parts: dict[str, float]
    weight: float
    links: dict[str, float]  # what each linking entry passed on

    @property
    def relevance(self) -> float:
        return sum(self.parts.values())

    @property
    def score(self) -> float:
        found = self.relevance + sum(self.links.values())
        return found * (1 + WEIGHT_SHARE * self.weight) * (ARCHIVE_SHARE if self.entry.archived else 1.0)

    def explain(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("score", "relevance", "parts", "links", "weight")}

    def explanation(self) -> str:
        """The score in words, as `memoir recall --explain` prints it."""
        parts = [f"{name} {score:.2f}" for name, score in self.parts.items()]
        parts += [f"link from {id} {score:.2f}" for id, score in self.links.items()]
        if not parts:
            return f"no query: importance {self.entry.imp}, weight {self.weight:.2f}"
        factors = f"(1 + {WEIGHT_SHARE} × weight {self.weight:.2f})"
        if self.entry.archived:
            factors += f" × archived {ARCHIVE_SHARE}"
        return f"score {self.score:.2f} = ({' + '.join(parts)}) × {factors}"

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self) | {"score": self.score}


def match(index: Index, text: str, limit: int, only: Set[int] | None = None) -> list[Match]:
    """The entries that share words with the text: `limit` of them, and some more for weight and links to lift."""
    clues = look_up(index, text)
    wants_time = asks_when(text)
    matches = []
    count = limit + (_SPARE_FOR_WHEN if wants_time else _SPARE)
    for key, entry in index.by_keys(best_keys(clues, count, only, index.hidden)).items():
        parts = {clue.word: score for clue in clues if (score := clue.score(key))}
        if wants_time and tells_when(entry.text):
            parts["(gives a time)"] = WHEN_SHARE * sum(parts.values())
        matches.append(Match(entry, parts))
    return matches


def best_keys(
    clues: Sequence[Clue], count: int, only: Set[int] | None = None, without: Set[int] = frozenset()
) -> dict[int, float]:
    """The `count` entries with the highest sum of clue scores, by key.

    This is the MaxScore method, which spares visiting every entry that has a common word. The clues come strongest
    first. Once those that are left cannot lift a new entry among the best, they only add to the entries found so far.
    """
    scores: dict[int, float] = {}
    floor = 0.0  # `count` entries are known to reach it
    for at, clue in enumerate(clues):
        needed = floor - sum(later.ceiling for later in clues[at:]) - 1e-9
        if needed > 0:
            scores = {key: score for key, score in scores.items() if score >= needed}
        may_add = needed <= 0 and not clue.is_faint
        if not may_add and len(scores) * _PROBE_COST < max(len(keys) for _, keys, _ in clue.forms):
            scores = {key: score + clue.score(key) for key, score in scores.items()}
        else:
            gains = clue.scores()
            for key in gains.keys() & scores.keys():
                scores[key] += gains.pop(key)
            if may_add:
                if only is not None or without:
                    gains = _among(gains, only, without)
                smaller, scores = sorted((gains, scores), key=len)
                scores |= smaller
        if len(scores) >= count:
            floor = sorted(scores.values())[-count]
    best = sorted((-score, key) for key, score in scores.items() if score >= floor)[:count]
    return {key: -score for score, key in best}


def _among(gains: dict[int, float], only: Set[int] | None, without: Set[int]) -> dict[int, float]:
    return {key: gain for key, gain in gains.items() if (only is None or key in only) and key not in without}


def rank(
    index: Index, matches: Iterable[Match], now: float, hits: Container[str], only: Set[int] | None = None
) -> list[Scored]:
    """The matches and what they link to, the best first. Links go one hop, in their direction only."""
    found = {entry.id: Scored(entry, parts, weight_of(entry, now, hits), {}) for entry, parts in matches}
    passed = [
        (link.target, source.entry.id, share * LINK_SHARE * source.relevance)
        for source in found.values()
        for link in source.entry.links
        if link.target != source.entry.id and (share := strength(link, now))
    ]
    if passed:
        keys = index.keys_of({target for target, _, _ in passed} - found.keys())
        for entry in index.by_keys(key for key in keys if only is None or key in only).values():
            found[entry.id] = Scored(entry, {}, weight_of(entry, now, hits), {})
    for target, source_id, amount in passed:
        if target in found:
            found[target].links[source_id] = amount
    return sorted(found.values(), key=lambda scored: (-scored.score, scored.entry.id))


def is_chance(found: Match | Scored, query_words: int) -> bool:
    """Whether it shares only single characters of Chinese, Japanese or Thai with a query that has much else.

    大象 (elephant) is not about everything that is 大 (big). A character that is one of the entry's tags does count.
    """
    words = [word for word in found.parts if not STOP_CHARACTERS.issuperset(word) and word not in THAI_STOP_WORDS]
    single = [word for word in words if is_unspaced(word) and len(word) <= (2 if is_thai(word) else 1)]
    if len(single) < len(words) or any(word in found.entry.tags for word in single):
        return False
    return not 0 < query_words < 2 * len(single)


def weightiest(entries: Iterable[Entry], now: float, hits: Container[str]) -> list[Scored]:
    """The order when there is no query: the book before the archive, pins first, then by importance."""
    listed = (Scored(entry, {}, weight_of(entry, now, hits), {}) for entry in entries)
    return sorted(listed, key=lambda s: (s.entry.archived, not s.entry.pin, -s.entry.imp, -s.weight))
