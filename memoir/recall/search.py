"""A search of the book on disk."""

import time
from collections.abc import Container, Iterable, Sequence

from memoir.book.model import Category, Entry
from memoir.book.names import find_category
from memoir.errors import InvalidInput, NotFound
from memoir.recall.hits import note_hits, recent_hits, weight_of
from memoir.recall.ranking import (
    MAX_QUERY_WORDS,
    Match,
    Scope,
    Scored,
    clipped,
    is_chance,
    match,
    projects_in_view,
    rank,
    weightiest,
)
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.view import View
from memoir.text.message import Project
from memoir.text.sentences import encodable
from memoir.text.words import fold, key_words

PROJECTS = "projects"  # the category filter that also matches the projects' pages
_COMPLETIONS = 12
_ELSEWHERE = 0.5  # of its score counts, for another project than the one that the owner is in


def search(
    layout: Layout,
    settings: Settings,
    query: str,
    limit: int,
    category: str = "",
    tags: Sequence[str] = (),
    *,
    project: str = "",
    view: View | None = None,
    here: str = "",
    typing: bool = False,
) -> list[Scored]:
    """The best entries of book and archive, or only those of the `project` with that key.

    With a `view` it is an agent's search, which finds another project's entries only if it names that project.
    The project with the key `here` comes before the others. `typing` is for a search box, and finds parts of words.
    """
    if limit < 1:
        raise InvalidInput(f"the limit must be at least 1, not {limit}")
    now = time.time()
    hits = recent_hits(layout, now)

    def scope(index: Index) -> set[int] | None:
        limits = [index.keys_labelled("tag", tag.strip()) for tag in tags]
        if category:
            limits.append(_keys_in_category(index, category, view))
        if project:
            limits.append(index.keys_in_projects([project]))
        elif view and any(info.projects for info in index.files.values()):
            limits.append(index.keys_in_projects(["", *_open_projects(index, view, query, category)]))
        return set.intersection(*limits) if limits else None

    def by_words(index: Index) -> list[Scored]:
        only = scope(index)
        if not query.strip():
            return weightiest(index.entries() if only is None else index.by_keys(only).values(), now, hits)
        if typing:
            return _while_typing(index, query, limit, only, now, hits)
        return rank(index, match(index, query, limit * (4 if here else 1), only), now, hits, only)

    matches = _by_meaning(layout, settings, query, limit, scope) if query.strip() and not typing else None
    if matches is None:
        found = read_index(layout, by_words)
    else:
        found = read_index(layout, lambda index: rank(index, matches, now, hits, scope(index)))
    if view:
        found = [scored for scored in found if view.shows(scored.entry)]
    if here:
        key = read_index(layout, lambda index: index.project_key(here))
        found.sort(key=lambda scored: -scored.score * (1 if scored.entry.project in ("", key) else _ELSEWHERE))
    if query.strip() and not typing:
        note_hits(layout, (scored.entry.id for scored in found[:limit]), now)
    return found[:limit]


def list_entries(layout: Layout, archived: bool = False, project: str = "") -> list[Entry]:
    """The book or the archive in its order, or only the entries of the `project` with that key."""

    def read(index: Index) -> list[Entry]:
        if not project:
            return index.entries(archived)
        key = index.project_key(project)
        return [entry for entry in index.seen_from([key]).entries(archived) if entry.project == key]

    return read_index(layout, read)


def search_archive(layout: Layout, topic: str, limit: int, projects: Iterable[str] | None = None) -> list[Entry]:
    """With `projects`, only personal entries and those of the projects with these keys."""
    keys = None if projects is None else list(projects)

    def find(whole: Index) -> list[Scored]:
        index = whole if keys is None else whole.seen_from(keys)
        only = index.keys_in(index.paths(archived=True)) - index.hidden
        return rank(index, match(index, topic, limit, only), time.time(), frozenset(), only) if only else []

    return [scored.entry for scored in read_index(layout, find)[:limit]]


def _while_typing(
    index: Index, query: str, limit: int, only: set[int] | None, now: float, hits: Container[str]
) -> list[Scored]:
    """First the entries that hold what was typed letter for letter, those of the book first; then other matches."""
    typed = fold(encodable(clipped(query))).split()[:MAX_QUERY_WORDS]
    if not typed:
        return []
    is_unfinished = len(typed[-1]) >= 2 and typed[-1].isalnum() and not query[-1].isspace()
    completed = " ".join([query, *(index.terms_from(typed[-1], _COMPLETIONS) if is_unfinished else ())])
    ranked = {s.entry.id: s for s in rank(index, match(index, completed, limit, only), now, hits, only)}
    keys = [key for key in index.keys_containing(typed) if only is None or key in only]
    holding = set(keys)
    best = [key for key in index.keys_of(ranked) if key in holding]
    entries = index.by_keys({*keys[:limit], *best}).values()
    literal = [ranked.pop(entry.id, Scored(entry, {}, weight_of(entry, now, hits), {})) for entry in entries]
    query_words = len(key_words(clipped(query)))
    others = [scored for scored in ranked.values() if scored.links or not is_chance(scored, query_words)]
    return sorted(literal, key=lambda scored: (scored.entry.archived, -scored.score)) + others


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


def _open_projects(index: Index, view: View, query: str, category: str) -> list[str]:
    """The keys of the agent's own project, and of those that it names in the query or as the category."""
    if not view.project.key:  # a general assistant, which works in none
        return [known.key for known in index.known_projects() if view.admits(Project(known.key))]
    pages = [
        known for known in index.known_projects() if find_category(category, [Category(known.category, known.name)])
    ]
    by_page = [
        known.key for known in pages if known.category.casefold() != PROJECTS and view.admits(Project(known.key))
    ]
    return [*projects_in_view(index, view, query), *by_page]


def _keys_in_category(index: Index, wanted: str, view: View | None) -> set[int]:
    categories = [*index.categories(), *index.categories(archived=True)]
    if view:  # an agent does not learn from the error which other projects there are
        own = _open_projects(index, view, "", wanted)
        closed = {known.category for known in index.known_projects() if known.key not in own} - {PROJECTS}
        categories = [category for category in categories if category.name not in closed]
    found = find_category(wanted, categories)
    keys = index.keys_labelled("category", found.name) if found else set()
    if (found.name if found else wanted.strip()).casefold() == PROJECTS and index.known_projects():
        return keys | index.keys_in_projects()
    if not found:
        names = ", ".join(dict.fromkeys(c.name for c in categories)) or "none"
        raise NotFound(f"there is no category {wanted!r}; the book has: {names}", "no-category")
    return keys
