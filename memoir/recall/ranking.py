"""Ranking entries: relevance first, then links, with weight to settle near ties."""

from collections.abc import Callable, Container, Iterable, Sequence, Set
from typing import Any, NamedTuple

from memoir.book.links import strength
from memoir.book.model import Entry
from memoir.recall.hits import weight_of
from memoir.recall.query import Clue, asks_when, look_up, tells_when
from memoir.store.index import Index
from memoir.text.lexicon import STOP_CHARACTERS, THAI_STOP_WORDS
from memoir.text.words import is_thai, is_unspaced

LINK_SHARE = 0.35
WEIGHT_SHARE = 0.05  # how far weight can move a score
ARCHIVE_SHARE = 0.95
WHEN_SHARE = 0.2  # for an entry that gives a time, if the query asks for one
_SPARE = 5  # matches beyond those wanted, which weight or a link may lift among them
_SPARE_FOR_WHEN = 15
_PROBE_COST = 6  # looking one entry up in a list, against reading one item of it

Scope = Callable[[Index], set[int] | None]  # gives the keys that a search is limited to, if it is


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
