"""Before a merge: one file name for each project's page on both sides, and no name shared with another page.

Each machine names a new page by itself. So two of them can give one project two names, or one name to two projects.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from memoir.book.mending import with_keys_back
from memoir.book.names import ARCHIVE, name_for, name_key, place_of
from memoir.book.projects import keys_of, name_in
from memoir.book.writer import retitled
from memoir.store.layout import LISTS, ORDER
from memoir.sync.remote import Files, differing, lines_of, parsed
from memoir.text.message import Project

_BASE, _OURS, _THEIRS = range(3)


class _Page(NamedTuple):
    """A project's page on one side."""

    side: int
    path: str
    title: str
    keys: list[str]


def page_keys(path: str, text: str | None) -> list[str]:
    """The project keys under a file's title."""
    if text is None or path in LISTS or "project" not in text.lower():
        return []
    return keys_of(parsed(path, text).projects.get("", ""))


def with_keys_kept(base: Files, theirs: Files) -> Files:
    """Their files with the project keys that an edit on the remote has lost, as after a hand edit here."""
    kept = dict(theirs)
    for path in (differing(base, theirs) & base.keys() & theirs.keys()) - set(LISTS):
        old, new = parsed(path, base[path]), parsed(path, theirs[path])
        if not old.entries.keys().isdisjoint(new.entries):  # else another page has taken the name
            kept[path] = with_keys_back(new, old).text
    return kept


def aligned(base: Files, ours: Files, theirs: Files) -> Sequence[Files]:
    """The three books, with pages renamed so that the same path means the same page in each."""
    sides = [dict(files) for files in (base, ours, theirs)]
    changed = sorted(differing(base, ours) | differing(base, theirs))
    projects = _by_project(sides, [path for path in changed if "/" not in path])
    pages = {(page.side, page.path) for project in projects for page in project}
    moves: list[tuple[_Page, str, str]] = []
    given: set[str] = set()
    in_use = {place_of(path)[0] for files in sides for path in files if path not in LISTS}
    for project in projects:
        chosen = _naming_page(project)
        path, title = chosen.path, ""
        if name_key(path) in given or _is_another_page(path, project, sides, pages):
            title = Project(chosen.keys[-1], name_in(chosen.title)).distinct_name
            path = f"{name_for(title, in_use)}.md"
            in_use.add(place_of(path)[0])
        given.add(name_key(path))
        moves += [(page, path, title) for page in project if page.path != path]
    for side, files in enumerate(sides):
        _rename(files, [move for move in moves if move[0].side == side])
    _part_archives(*sides)
    return sides


def _by_project(sides: list[Files], paths: list[str]) -> list[list[_Page]]:
    """Each project's pages, at most one a side. Those that the other side has published come first."""
    projects: list[list[_Page]] = []
    for side in (_THEIRS, _BASE, _OURS):
        for path in paths:
            if keys := page_keys(path, sides[side].get(path)):
                page = _Page(side, path, parsed(path, sides[side][path]).category.title, keys)
                free = [project for project in projects if all(other.side != side for other in project)]
                same = [project for project in free if any(_is_same_page(page, other, sides) for other in project)]
                # Of an owner's two pages for one project, each goes with the one of its own name.
                same.sort(key=lambda project: all(other.path != path for other in project))
                if same:
                    same[0].append(page)
                else:
                    projects.append([page])
    return projects


def _is_same_page(one: _Page, two: _Page, sides: list[Files]) -> bool:
    """With a key in common, or one file whose key the owner has changed."""
    if not set(one.keys).isdisjoint(two.keys):
        return True
    return one.path == two.path and _continue_base(one.path, sides, one.side, two.side)


def _continue_base(path: str, sides: list[Files], *which: int) -> bool:
    """Whether on each of these sides the file still has some entry that it had in the base."""
    old = parsed(path, sides[_BASE].get(path, "")).entries.keys()
    return all(not old.isdisjoint(parsed(path, sides[side][path]).entries) for side in which)


def _naming_page(project: list[_Page]) -> _Page:
    """Theirs, unless only we have renamed the page."""
    old = [page.path for page in project if page.side == _BASE]
    return min(project, key=lambda page: (page.path in old, page.side != _THEIRS))


def _is_another_page(path: str, project: list[_Page], sides: list[Files], pages: set[tuple[int, str]]) -> bool:
    """Whether some side has a personal page under this name that the project's page must not be merged with."""
    for side, files in enumerate(sides):
        if path not in files or (side, path) in pages:
            continue
        if any(page.side == side for page in project):
            return True
        is_untouched = files[path] == sides[_BASE].get(path)
        was_given_a_key = any(p.path == path and _continue_base(path, sides, side, p.side) for p in project)
        if not (is_untouched or was_given_a_key):
            return True
    return False


def _rename(files: Files, moves: list[tuple[_Page, str, str]]) -> None:
    """Give pages a new path and, unless that is empty, a new title. Their archives and their order go along."""
    names = {place_of(page.path)[0]: place_of(path)[0] for page, path, _ in moves}
    texts = {path: (page, files.pop(page.path), title) for page, path, title in moves}
    for path, (page, text, title) in texts.items():
        files[path] = retitled(parsed(page.path, text), title).text if title else text
    archives = {path: files.pop(path) for path in sorted(files) if "/" in path and place_of(path)[0] in names}
    for path, text in archives.items():
        name = names[place_of(path)[0]]
        wanted = f"{ARCHIVE}/{name}{path.removeprefix(f'{ARCHIVE}/{place_of(path)[0]}')}"
        files[_free_archive(name, files) if wanted in files else wanted] = text
    if names and ORDER in files:
        files[ORDER] = "".join(f"{names.get(line.removesuffix('.md'), line)}\n" for line in lines_of(files, ORDER))


def _part_archives(base: Files, ours: Files, theirs: Files) -> None:
    """Where both sides began an archive file under one name for different projects, ours gets the next number."""
    for path in sorted(path for path in differing(ours, theirs) - base.keys() if "/" in path):
        if path in ours and path in theirs:
            mine, other = (set(page_keys(path, files[path])) for files in (ours, theirs))
            if mine != other and mine.isdisjoint(other):
                free = _free_archive(place_of(path)[0], base | ours | theirs)
                ours[free] = ours.pop(path)


def _free_archive(name: str, files: Files) -> str:
    return next(path for number in count(2) if (path := f"{ARCHIVE}/{name}~{number}.md") not in files)
