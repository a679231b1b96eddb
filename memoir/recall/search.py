"""A search of the book on disk."""

import time
from collections.abc import Sequence

from memoir.book.model import Entry
from memoir.book.names import find_category
from memoir.errors import InvalidInput, NotFound
from memoir.recall.hits import note_hits, recent_hits
from memoir.recall.ranking import Scored, rank
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.settings import Settings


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
    found = read_index(layout, lambda index: rank(index, query, limit, now, hits, _name_of(index, category), tags))
    if count_hits and query.strip():
        note_hits(layout, (scored.entry.id for scored in found), now)
    return found


def search_archive(layout: Layout, topic: str, limit: int) -> list[Entry]:
    def find(index: Index) -> list[Scored]:
        return rank(index, topic, limit, time.time(), archive_only=True) if index.paths(archived=True) else []

    return [scored.entry for scored in read_index(layout, find)]


def _name_of(index: Index, category: str) -> str:
    if not category:
        return ""
    categories = [*index.categories(), *index.categories(archived=True)]
    if found := find_category(category, categories):
        return found.name
    names = ", ".join(dict.fromkeys(c.name for c in categories)) or "none"
    raise NotFound(f"there is no category {category!r}; the book has: {names}")
