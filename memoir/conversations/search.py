"""Searching what was said. FTS5 finds the best passages, and those and their neighbours are then scored here.

The score is BM25 in which the neighbours' words count as fainter occurrences, because an answer seldom repeats its
question. A passage that has the query, or a name in it, exactly as typed gets those words' worth again.
Search by meaning only reorders the best, so no vector has to be made or stored for all that was ever said.
"""

import re
import warnings
from collections.abc import Callable, Collection
from functools import lru_cache

from memoir.conversations.index import ConversationIndex, Row, Scope, read_conversations
from memoir.conversations.model import Passage
from memoir.conversations.scope import When, keys_of, not_kept, read_scope
from memoir.conversations.terms import MAX_PASSAGE_CHARS, Query, flat, read_query, terms_of
from memoir.errors import InvalidInput
from memoir.store.forgetting import Screen, forgotten
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.store.settings import Settings
from memoir.text.sentences import encodable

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

MAX_QUERY_CHARS = 4000
MAX_LIMIT = 1000
_SPACED_WORD = "[0-9A-Za-z\u00c0-\u052f]+"  # Latin, Greek and Cyrillic
_LAST_SPACED_LETTER = "\u052f"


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


def search(
    layout: Layout,
    settings: Settings,
    query: str,
    *,
    project: str = "",
    since: When = "",
    until: When = "",
    limit: int = 20,
    here: str = "",
    meaning: Meaning | None = None,
) -> list[Passage]:
    """The passages that match best. `here` is a folder whose project's passages come first.

    A file that cannot be read is named in a warning.
    """
    values = settings.to_dict()
    if not values["keepConversations"]:
        raise not_kept()
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise InvalidInput(f"the limit is a whole number from 1 on, not {limit!r}")
    key = identify(layout, here).key if here and not project else ""
    local, screen = keys_of(layout, [key]) if key else [], forgotten(layout)

    def read(index: ConversationIndex) -> tuple[list[Passage], list[str]]:
        scope = read_scope(layout, index, project, since, until)
        return find_passages(index, query, scope, screen, min(limit, MAX_LIMIT), local, meaning), index.problems()

    passages, problems = read_conversations(layout, values["conversationDays"], read)
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    return passages


def find_passages(
    index: ConversationIndex,
    text: str,
    scope: Scope,
    screen: Screen,
    limit: int,
    here: Collection[str] = (),
    meaning: Meaning | None = None,
) -> list[Passage]:
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput("the query is empty; `memoir conversations` lists what there is")
    half = MAX_QUERY_CHARS // 2  # what a long paste is about stands at its start or its end
    query = read_query(index, encodable(text if len(text) <= 2 * half else f"{text[:half]} {text[-half:]}"))
    passages = (passage_of(index, row) for row in best_passages(index, query, scope, screen, limit, here, meaning))
    return [passage._replace(marks=_marks(passage.text, query.weights)) for passage in passages]


def passage_of(index: ConversationIndex, row: Row) -> Passage:
    about = index.conversation(row.file)
    text = row.text.strip()[:MAX_PASSAGE_CHARS]  # a mark may be longer than the sentence that it hides
    return Passage(about.id, about.project, row.time, row.role, text, about.project_name, row.message, row.position)


def _marks(text: str, terms: Collection[str]) -> tuple[tuple[int, int], ...]:
    spans = [word.span() for word in re.finditer(_SPACED_WORD, text) if not _terms_of_word(word[0]).isdisjoint(terms)]
    unspaced = [term for term in terms if term[0] > _LAST_SPACED_LETTER]
    # Where a pair of characters matches, its single characters are not marked elsewhere.
    for term in [term for term in unspaced if len(term) > 1 and term in text] or unspaced:
        spans += (found.span() for found in re.finditer(re.escape(term), text))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


@lru_cache(maxsize=8192)
def _terms_of_word(word: str) -> frozenset[str]:
    return frozenset(terms_of(word))
