"""Searching what was said. FTS5 finds the best passages, and those and their neighbours are then scored here.

The score is BM25 in which the neighbours' words count as fainter occurrences, because an answer seldom repeats its
question. A passage that has the query, or a name in it, exactly as typed gets those words' worth again.
One that an entry of the book quotes also has that entry's words and tags, which are often the ones that people ask in.
Search by meaning only reorders the best, so no vector has to be made or stored for all that was ever said.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from heapq import nlargest

from memoir.book.model import Entry
from memoir.conversations.index import ConversationIndex, Row, Scope, read_conversations
from memoir.conversations.model import Passage
from memoir.conversations.reading import When, keys_at, not_kept, passages_quoted_by, read_scope
from memoir.conversations.terms import MAX_PASSAGE_CHARS, Query, flat, read_query, terms_of
from memoir.errors import InvalidInput
from memoir.store.forgetting import forgotten
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.store.settings import Settings
from memoir.text.sentences import encodable

# How near in meaning each of some texts is to a query, as a cosine. None if that cannot be said.
Meaning = Callable[[str, list[str]], list[float] | None]
# A passage's text as this reader may see it, given the key of its project.
Screen = Callable[[Row, str], str]

K1 = 0.7
B = 0.7
USUAL_LENGTH = 40  # in terms
NEIGHBOURS = {-2: 0.25, -1: 0.4, 1: 0.25, 2: 0.15}  # what their words count, by their distance in passages
AS_TYPED = 2.0
MEANING = 1.5  # of the cosine, where the best score by words is 1
HERE = 3.0  # another project's passage must score this many times higher to take the place of one from here
_CANDIDATES = 120
_ENTRIES = 16  # for each wording
_JUDGED_BY_MEANING = 100  # whatever the limit, which bounds the time
_LOOKED_THROUGH = 30_000  # passages; commoner terms than fit into this only add to the score of those found

MAX_QUERY_CHARS = 4000
MAX_LIMIT = 1000
HIDDEN = "[forgotten]"  # what a screen leaves of a sentence
_SPACED_WORD = "[0-9A-Za-z\u00c0-\u052f]+"  # Latin, Greek and Cyrillic
_LAST_SPACED_LETTER = "\u052f"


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
    """The passages that match best, for the owner. `here` is a folder whose project's passages come first.

    A file that cannot be read is named in a warning.
    """
    values = settings.to_dict()
    if not values["keepConversations"]:
        raise not_kept()
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise InvalidInput(f"the limit is a whole number from 1 on, not {limit!r}")
    key = identify(layout, here).key if here and not project else ""
    local, gone = keys_at(layout, key) if key else [], forgotten(layout)

    def screen(row: Row, project: str) -> str:
        return gone.hide(row.text, row.time, row.role, project)

    def read(index: ConversationIndex) -> tuple[list[Passage], list[str]]:
        scope = read_scope(layout, index, project, since, until)
        found = find_passages(layout, index, [query], scope, screen, min(limit, MAX_LIMIT), local, meaning)
        return found, index.problems()

    passages, problems = read_conversations(layout, values["conversationDays"], read)
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    return passages


def find_passages(
    layout: Layout,
    index: ConversationIndex,
    wordings: Sequence[str],
    scope: Scope,
    screen: Screen,
    limit: int,
    here: Collection[str] = (),
    meaning: Meaning | None = None,
) -> list[Passage]:
    """The best for one or more wordings of a question. Those of the projects `here` come before the others."""
    queries = [_query(index, text) for text in wordings]
    count = max(_CANDIDATES, 2 * limit)
    scopes = [scope, scope._replace(projects=here)] if here else [scope]
    found = {key for query in queries for within in scopes for key in _found(index, query, within, count)}
    lent = _terms_from_entries(layout, index, queries, scopes)
    found |= lent.keys()
    rows = index.rows(_around(_around(found)))
    shown = [key for key in _around(found) if key in rows and _is_within(rows[key], scope)]
    local = {key for key in shown if here and index.conversation(rows[key].file).project in here}

    def ordered(scores: dict[int, float]) -> list[int]:
        def standing(key: int) -> tuple[float, float, int]:
            return scores[key] * (HERE if key in local else 1.0), rows[key].time, -rows[key].position

        return sorted(scores, key=standing, reverse=True)

    # Screening is slow, so it is done to the winners and their neighbours until they stay the winners.
    unscreened = set(rows)
    while True:
        left = [key for key in shown if rows[key].text.replace(HIDDEN, "").strip()]
        scores = _joint_scores([_scores(query, rows, lent, left) for query in queries], left)
        best = ordered(scores)[: max(limit, _JUDGED_BY_MEANING if meaning else 0)]
        looked_at = _around(best) & unscreened
        unscreened -= looked_at
        if not (changed := _screened(index, [rows[key] for key in looked_at], screen)):
            break
        rows |= changed
    judged = best[:_JUDGED_BY_MEANING]
    if meaning and best and (cosines := meaning(queries[0].text, [rows[key].text for key in judged])):
        for key, cosine in zip(judged, cosines, strict=True):
            scores[key] += MEANING * max(0.0, cosine)
        best = ordered({key: scores[key] for key in best})
    terms = {term for query in queries for term in query.weights}
    passages = (passage_of(index, rows[key]) for key in sorted(best[:limit], key=lambda key: key not in local))
    return [passage._replace(marks=_marks(passage.text, terms)) for passage in passages]


def passage_of(index: ConversationIndex, row: Row) -> Passage:
    about = index.conversation(row.file)
    text = row.text.strip()[:MAX_PASSAGE_CHARS]  # a mark may be longer than the sentence that it hides
    return Passage(about.id, about.project, row.time, row.role, text, about.project_name, row.message, row.position)


def _query(index: ConversationIndex, text: str) -> Query:
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput("the query is empty; `memoir conversations` lists what there is", "empty")
    half = MAX_QUERY_CHARS // 2  # what a long paste is about stands at its start or its end
    return read_query(index, encodable(text if len(text) <= 2 * half else f"{text[:half]} {text[-half:]}"))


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


def _terms_from_entries(
    layout: Layout, index: ConversationIndex, queries: list[Query], scopes: list[Scope]
) -> dict[int, set[str]]:
    """For the entries that match best, their terms, by the key of each passage that they came from."""

    def read(book: Index) -> set[Entry]:
        return {entry for query in queries for scope in scopes for entry in _best_entries(book, query, scope)}

    lent = defaultdict[int, set[str]](set)
    for entry in read_index(layout, read):
        for row, *_ in passages_quoted_by(index, entry, scopes[0]):
            lent[row.key].update(terms_of(" ".join([entry.text, *entry.tags])))
    return dict(lent)


def _best_entries(book: Index, query: Query, scope: Scope) -> Collection[Entry]:
    weights, scores = query.weights | query.unsaid, defaultdict[int, float](float)
    for term, (keys, shares, _) in book.postings_of(weights).items():
        for key, share in zip(keys, shares, strict=True):
            scores[key] += weights[term] * share
    within = set(scores)
    if scores and scope.projects is not None:
        within -= book.keys_in_projects() - book.keys_in_projects(scope.projects)
    return book.by_keys(nlargest(_ENTRIES, sorted(within), key=scores.__getitem__)).values()


def _around(keys: Collection[int]) -> set[int]:
    return {key + step for key in keys for step in (0, *NEIGHBOURS)}


def _is_within(row: Row, scope: Scope) -> bool:
    return (scope.since is None or row.time >= scope.since) and (scope.until is None or row.time <= scope.until)


def _screened(index: ConversationIndex, rows: list[Row], screen: Screen) -> dict[int, Row]:
    """Those that the screen changes, with only the terms that are left."""
    texts = ((row, screen(row, index.conversation(row.file).project)) for row in rows)
    return {
        row.key: row._replace(text=text, terms=" ".join(terms_of(text.replace(HIDDEN, " "))))
        for row, text in texts
        if text != row.text
    }


def _joint_scores(by_wording: list[list[float]], keys: list[int]) -> dict[int, float]:
    """Up to 1, for those that match. Half is for the wording that a passage matches best, and half for all of them."""
    shares = [[score / top for score in scores] for scores in by_wording if (top := max(scores, default=0.0))]
    each = zip(keys, zip(*shares, strict=True), strict=False)
    return {key: (max(own) + sum(own) / len(own)) / 2 for key, own in each if any(own)}


def _scores(query: Query, rows: dict[int, Row], lent: dict[int, set[str]], keys: list[int]) -> list[float]:
    weights = query.weights | query.unsaid
    frequencies = {key: _frequencies(weights, row, lent.get(key, ())) for key, row in rows.items()}
    scores = []
    for key in keys:
        nearby = dict(frequencies[key])
        for step, share in NEIGHBOURS.items():
            for term, frequency in frequencies.get(key + step, {}).items():
                nearby[term] = nearby.get(term, 0.0) + share * frequency
        score = sum(weights[term] * f * (K1 + 1) / (f + K1) for term, f in nearby.items())
        scores.append(score + AS_TYPED * _as_typed(query, rows[key]))
    return scores


def _frequencies(wanted: dict[str, float], row: Row, lent: Collection[str]) -> dict[str, float]:
    terms = row.terms.split()
    length = 1 - B + B * len(terms) / USUAL_LENGTH
    terms += lent
    return {term: terms.count(term) / length for term in wanted.keys() & terms}


def _as_typed(query: Query, row: Row) -> float:
    possible = [literal for literal in query.literals if all(term in row.terms for term in literal.terms)]
    text = flat(row.text) if possible else ""
    return sum(literal.worth for literal in possible if literal.is_in(text))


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
