"""Searching what was said."""

import re
import warnings
from collections.abc import Collection
from functools import lru_cache

from memoir.conversations.forgotten import Screen, forgotten
from memoir.conversations.index import ConversationIndex, Row, Scope, read_conversations
from memoir.conversations.model import Passage
from memoir.conversations.passages import MAX_PASSAGE_CHARS, terms_of
from memoir.conversations.query import read_query
from memoir.conversations.ranking import Meaning, best_passages
from memoir.conversations.scope import When, keys_of, not_kept, read_scope
from memoir.errors import InvalidInput
from memoir.settings import Settings
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.sentences import encodable

MAX_QUERY_CHARS = 4000
MAX_LIMIT = 1000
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
