"""Ordering passages. FTS5 finds the best by their own words, and those and their neighbours are then scored here.

The score is BM25 in which the neighbours' words count as fainter occurrences, because an answer seldom repeats its
question. A passage that has the query, or a name in it, exactly as typed gets those words' worth again.
Search by meaning only reorders the best, so no vector has to be made or stored for all that was ever said.
"""

from collections.abc import Callable, Collection

from memoir.conversations.forgotten import Screen
from memoir.conversations.index import ConversationIndex, Row, Scope
from memoir.conversations.passages import terms_of
from memoir.conversations.query import Query, flat

# How near in meaning each of some texts is to a query, as a cosine. None if that cannot be said.
Meaning = Callable[[str, list[str]], list[float] | None]

K1 = 0.9
B = 0.7
USUAL_LENGTH = 40  # in terms
NEIGHBOURS = {-2: 0.25, -1: 0.4, 1: 0.25, 2: 0.15}  # what their words count, by their distance in passages
AS_TYPED = 2.0
HERE = 3.0  # another project's passage must score this many times higher to take the place of one from here
_CANDIDATES = 120
_RUNNERS_UP = 40  # those that meaning may lift into the results
_LOOKED_THROUGH = 30_000  # passages; commoner terms than fit into this only add to the score of those found


def best_passages(
    index: ConversationIndex,
    query: Query,
    scope: Scope,
    screen: Screen,
    limit: int,
    here: Collection[str] = (),
    meaning: Meaning | None = None,
) -> list[Row]:
    """The best first, with what was forgotten hidden. Those of the projects `here` come before the others."""
    count = max(_CANDIDATES, 2 * limit)
    local = _found(index, query, scope._replace(projects=here), count) if here else set()
    found = local | _found(index, query, scope, count)
    ranking = _Ranking(query, index.rows(_around(_around(found))))
    shown = [key for key in _around(found) if key in ranking.rows and _is_within(ranking.rows[key], scope)]
    files = {ranking.rows[key].file for key in shown} if here else set()
    local_files = {file for file in files if index.conversation(file).project in here}

    def ordered(scores: dict[int, float]) -> list[int]:
        def standing(key: int) -> tuple[float, float, int]:
            row = ranking.rows[key]
            return scores[key] * (HERE if row.file in local_files else 1.0), row.time, -row.position

        return sorted(scores, key=standing, reverse=True)

    # Screening is slow, so it is done to the winners and their neighbours until they stay the winners.
    while True:
        eligible = (key for key in shown if ranking.score(key) and not screen.is_all_hidden(ranking.rows[key].text))
        best = ordered({key: ranking.score(key) for key in eligible})[: limit + _RUNNERS_UP if meaning else limit]
        if not ranking.hide(_around(best), screen):
            break
    if meaning and best and (cosines := meaning(query.text, [ranking.rows[key].text for key in best])):
        top = max(map(ranking.score, best))
        best = ordered({key: ranking.score(key) / top + max(0.0, c) for key, c in zip(best, cosines, strict=True)})
    return sorted((ranking.rows[key] for key in best[:limit]), key=lambda row: row.file not in local_files)


def _found(index: ConversationIndex, query: Query, scope: Scope, count: int) -> set[int]:
    terms: list[str] = []
    holders = 0
    for term in query.weights:
        holders += query.holders[term]
        if not terms or holders <= _LOOKED_THROUGH or scope != Scope():
            terms.append(term)
    keys = set(index.matching(terms, scope, count))
    for literal in query.literals:
        if len(literal.terms) > 1:
            keys.update(index.matching([" ".join(literal.terms)], scope, count))
        elif not query.weights and not literal.terms:
            keys.update(index.containing(literal.text, scope, count))
    return keys


def _around(keys: Collection[int]) -> set[int]:
    return {key + step for key in keys for step in (0, *NEIGHBOURS)}


def _is_within(row: Row, scope: Scope) -> bool:
    return (scope.since is None or row.time >= scope.since) and (scope.until is None or row.time <= scope.until)


class _Ranking:
    def __init__(self, query: Query, rows: dict[int, Row]) -> None:
        self._query, self.rows = query, rows
        self._frequencies = {key: self._frequencies_in(row) for key, row in rows.items()}
        self._scores: dict[int, float] = {}
        self._screened: set[int] = set()

    def score(self, key: int) -> float:
        if key not in self._scores:
            frequencies = dict(self._frequencies[key])
            for step, share in NEIGHBOURS.items():
                for term, frequency in self._frequencies.get(key + step, {}).items():
                    frequencies[term] = frequencies.get(term, 0.0) + share * frequency
            weights = self._query.weights
            by_words = sum(weights[term] * f * (K1 + 1) / (f + K1) for term, f in frequencies.items())
            self._scores[key] = by_words + AS_TYPED * self._as_typed(key)
        return self._scores[key]

    def hide(self, keys: set[int], screen: Screen) -> bool:
        """Take what was forgotten out of these passages, and say whether there was any."""
        has_changed = False
        for key in (keys - self._screened) & self.rows.keys():
            row = self.rows[key]
            if (text := screen.hide(row.text, row.time, row.role)) != row.text:
                self.rows[key] = row._replace(text=text, terms=" ".join(terms_of(text.replace(screen.mark, " "))))
                self._frequencies[key] = self._frequencies_in(self.rows[key])
                for near in _around([key]):
                    self._scores.pop(near, None)
                has_changed = True
        self._screened |= keys
        return has_changed

    def _frequencies_in(self, row: Row) -> dict[str, float]:
        terms = row.terms.split()
        length = 1 - B + B * len(terms) / USUAL_LENGTH
        return {term: terms.count(term) / length for term in self._query.weights.keys() & terms}

    def _as_typed(self, key: int) -> float:
        row = self.rows[key]
        possible = [literal for literal in self._query.literals if all(term in row.terms for term in literal.terms)]
        text = flat(row.text) if possible else ""
        return sum(literal.worth for literal in possible if literal.is_in(text))
