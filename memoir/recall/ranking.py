"""Ranking entries: relevance first, then links, with weight to settle near ties."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from memoir.book.links import strength
from memoir.book.model import WEIGHTS, Entry
from memoir.recall.relevance import best_keys, look_up, word_scores
from memoir.store.index import Index, is_archived, label_term
from memoir.text.times import DAY, start_of

HALF_LIFE = 60 * DAY
LINK_SHARE = 0.35
WEIGHT_SHARE = 0.05  # how far weight can move a score
ARCHIVE_SHARE = 0.95
_SHORT_LIST = 20


class Scored(NamedTuple):
    entry: Entry
    relevance: float
    weight: float
    words: dict[str, float]  # what each word of the query gave
    links: dict[str, float]  # what each linking entry passed on

    @property
    def score(self) -> float:
        found = self.relevance + sum(self.links.values())
        return found * (1 + WEIGHT_SHARE * self.weight) * (ARCHIVE_SHARE if self.entry.archived else 1.0)

    def explain(self) -> dict[str, Any]:
        return {"score": self.score, **{name: getattr(self, name) for name in self._fields[1:]}}


def weight_of(entry: Entry, now: float, hits: Set[str]) -> float:
    age = max(0.0, now - (start_of(entry.at) or now))
    freshness: float = 0.5 + 0.5 * 0.5 ** (age / HALF_LIFE)
    return WEIGHTS[entry.conf] * freshness * (1.25 if entry.id in hits else 1.0)


def rank(
    index: Index,
    text: str,
    limit: int,
    now: float,
    hits: Set[str] = frozenset(),
    category: str = "",
    tags: Sequence[str] = (),
    archive_only: bool = False,
) -> list[Scored]:
    """The best matches, or with no text the weightiest entries."""
    labels = [label_term("category", category)] * bool(category) + [label_term("tag", tag) for tag in tags]
    allowed = set.intersection(*(set(index.postings(label)[0]) for label in labels)) if labels else None
    if not text.strip():
        entries = index.entries() if allowed is None else index.by_keys(sorted(allowed)).values()
        listed = (Scored(entry, 0.0, weight_of(entry, now, hits), {}, {}) for entry in entries)
        return sorted(listed, key=lambda s: (s.entry.archived, not s.entry.pin, -s.entry.imp, -s.weight))[:limit]
    query = look_up(index, text)
    if archive_only:
        allowed = {key for forms in query for form in forms for key in form.keys if is_archived(key)}
    best = best_keys(query, limit + _SHORT_LIST, allowed)
    found = {
        entry.id: Scored(entry, best[key], weight_of(entry, now, hits), word_scores(query, key), {})
        for key, entry in index.by_keys(best).items()
    }
    _spread(index, found, now, hits, may_add=allowed is None)
    return sorted(found.values(), key=lambda scored: (-scored.score, scored.entry.id))[:limit]


def _spread(index: Index, found: dict[str, Scored], now: float, hits: Set[str], may_add: bool) -> None:
    """One hop, in the link's direction only."""
    passed = [
        (link.target, source.entry.id, share * LINK_SHARE * source.relevance)
        for source in found.values()
        for link in source.entry.links
        if link.target != source.entry.id and (share := strength(link, now))
    ]
    if passed and may_add:
        for id, entry in index.by_ids({target for target, _, _ in passed} - found.keys()).items():
            found[id] = Scored(entry, 0.0, weight_of(entry, now, hits), {}, {})
    for target, source_id, amount in passed:
        if target in found:
            found[target].links[source_id] = amount
