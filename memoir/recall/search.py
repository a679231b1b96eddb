"""A search of the book on disk."""

import time
from collections.abc import Sequence

from memoir.book.model import Entry
from memoir.book.names import find_category
from memoir.errors import InvalidInput, NotFound
from memoir.recall.hits import note_hits, recent_hits
from memoir.recall.ranking import Match, Scope, Scored, keys_with, match, rank, weightiest
from memoir.settings import Settings
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout


def search(
    layout: Layout,
    settings: Settings,
    query: str,
    limit: int,
    category: str = "",
    tags: Sequence[str] = (),
    count_hits: bool = True,
) -> list[Scored]:
    if limit < 1:
        raise InvalidInput(f"the limit must be at least 1, not {limit}")
    now = time.time()
    hits = recent_hits(layout, now)

    def scope(index: Index) -> set[int] | None:
        return keys_with(index, _name_of(index, category), tags)

    def by_words(index: Index) -> list[Scored]:
        only = scope(index)
        if query.strip():
            return rank(index, match(index, query, limit, only), now, hits, only)
        return weightiest(index.entries() if only is None else index.by_keys(only).values(), now, hits)

    matches = _by_meaning(layout, settings, query, limit, scope) if query.strip() else None
    if matches is None:
        found = read_index(layout, by_words)[:limit]
    else:
        found = read_index(layout, lambda index: rank(index, matches, now, hits, scope(index)))[:limit]
    if count_hits and query.strip():
        note_hits(layout, (scored.entry.id for scored in found), now)
    return found


def search_archive(layout: Layout, topic: str, limit: int) -> list[Entry]:
    def find(index: Index) -> list[Scored]:
        only = index.keys_in(index.paths(archived=True))
        return rank(index, match(index, topic, limit, only), time.time(), frozenset(), only) if only else []

    return [scored.entry for scored in read_index(layout, find)[:limit]]


def _by_meaning(layout: Layout, settings: Settings, query: str, limit: int, scope: Scope) -> list[Match] | None:
    """None if the search goes by words alone."""
    try:
        values = settings.to_dict()
    except InvalidInput:
        return None  # the owner can still search a book whose settings are broken
    if not values["semantic"]:
        return None
    from memoir.recall.semantic import match_meaning

    return match_meaning(layout, values, query, limit, scope)


def _name_of(index: Index, category: str) -> str:
    if not category:
        return ""
    categories = [*index.categories(), *index.categories(archived=True)]
    if found := find_category(category, categories):
        return found.name
    names = ", ".join(dict.fromkeys(c.name for c in categories)) or "none"
    raise NotFound(f"there is no category {category!r}; the book has: {names}")
