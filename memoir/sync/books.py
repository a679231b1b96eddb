"""The three-way merge of whole books, from files to files."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from memoir.book.model import Entries, derive_id, is_same
from memoir.book.names import name_key, place_of
from memoir.book.parser import Page
from memoir.book.projects import newest_keys
from memoir.book.writer import new_page, without_doubled_headings
from memoir.store.layout import FORGOTTEN, LISTS, ORDER
from memoir.store.pages import page_of
from memoir.store.tombstones import parse_tombstones
from memoir.sync.naming import aligned
from memoir.sync.reconcile import Side, reconcile
from memoir.sync.trees import Files, differing, lines_of, parsed
from memoir.sync.weave import STARTERS, woven_page

Moments = Mapping[str, float]


def merge_books(base: Files, ours: Files, theirs: Files, our_moments: Moments, their_moments: Moments) -> Files:
    """Both sides' changes to `base`. The moments say when each side's texts were written, by entry id.

    If only one side has changed, the result is that side, byte for byte. That is what makes machines converge.
    """
    if theirs in (base, ours):
        return dict(ours)
    if ours == base:
        return dict(theirs)
    if not base:
        # Two books that began apart: a starter page that nobody has touched gives way to the other book's.
        ours = {path: text for path, text in ours.items() if text not in _starter_texts()}
        theirs = {path: text for path, text in theirs.items() if text not in _starter_texts() or path not in ours}
    base, ours, theirs = aligned(base, ours, theirs)
    paths = differing(base, ours) | differing(base, theirs)
    pages = [read_pages(files, paths) for files in (base, ours, theirs)]
    sides = [
        Side(entries_of(found), parse_tombstones(lines_of(files, FORGOTTEN)), moments)
        for found, files, moments in zip(pages, (base, ours, theirs), ({}, our_moments, their_moments), strict=True)
    ]
    keys = (value for found in pages for page in found.values() for value in page.projects.values())
    result = reconcile(sides[0], sides[1], sides[2], newest_keys(keys, {}))

    # An entry stays in the file that it was in, since one category's archive can span several files.
    homes = {(id, place_of(path)): path for found in pages for path, page in found.items() for id in page.entries}
    files_of = {place_of(path): path for found in pages for path in found}
    wanted: dict[str, Entries] = {path: {} for path in sorted(paths) if path not in LISTS}
    for id, entry in result.entries.items():
        place = (entry.category, entry.archived)
        wanted[homes.get((result.origins.get(id, id), place)) or files_of[place]][id] = entry

    merged = {path: text for path, text in ours.items() if path not in wanted}
    for path, entries in wanted.items():
        if (text := _page_text([found.get(path) for found in pages], entries)) is not None:
            merged[path] = text
    lists = {
        ORDER: _order(base, ours, theirs, merged),
        FORGOTTEN: [tombstone.to_line() for tombstone in result.tombstones.values()],
    }
    for path, lines in lists.items():
        merged.pop(path, None)
        if (text := _list_text(path, lines, ours, theirs)) is not None:
            merged[path] = text
    return merged


def read_pages(files: Files, paths: set[str]) -> dict[str, Page]:
    """Those of the paths that are pages, with ids that are distinct across them."""
    pages = {}
    taken: set[str] = set()
    for path in sorted(paths & files.keys() - set(LISTS), key=lambda path: ("/" in path, path)):
        page = parsed(path, files[path])
        if not taken.isdisjoint(page.entries):
            page = page_of(path, files[path])  # a copy to alter
        pages[path] = page
        for item in page.items:
            if item.entry.id in taken:
                item.entry = item.entry._replace(id=derive_id(item.entry.id, path))
            taken.add(item.entry.id)
    return pages


def entries_of(pages: Mapping[str, Page]) -> Entries:
    return {id: entry for page in pages.values() for id, entry in page.entries.items()}


def _page_text(versions: list[Page | None], wanted: Entries) -> str | None:
    """One file of the merged book; None if it is deleted. A file that only one side changed is taken as it is."""
    base, ours, theirs = versions
    old, mine, other = (page.text if page else None for page in versions)
    if old in (mine, other) or mine == other:
        changed = theirs if mine == old else ours
        entries = changed.entries if changed else {}
        if entries.keys() == wanted.keys() and all(is_same(entries[id], wanted[id]) for id in wanted):
            return changed.text if changed else None
    woven = woven_page(base, ours, theirs, wanted)
    if not (woven and ours and theirs):
        return woven.text if woven else None
    # Both sides may have begun the same section, at different places.
    allowed = Counter(part.title for part in ours.sections) | Counter(part.title for part in theirs.sections)
    return without_doubled_headings(woven, allowed).text


def _order(base: Files, ours: Files, theirs: Files, merged: Files) -> list[str]:
    """The merged categories, in the order of the side that changed it."""
    names = {name_key(path[:-3]) for path in merged}
    first, second = (ours, theirs) if theirs.get(ORDER) == base.get(ORDER) else (theirs, ours)
    order = dict.fromkeys(lines_of(first, ORDER) + lines_of(second, ORDER))
    return [name for name in order if name_key(name.removesuffix(".md")) in names]


def _list_text(path: str, lines: list[str], ours: Files, theirs: Files) -> str | None:
    """A file of these lines. If a side has just those, its bytes are taken, so that nothing changes needlessly."""
    for side in (theirs, ours):
        if lines_of(side, path) == lines:
            return side.get(path)
    return "".join(f"{line}\n" for line in lines)


@cache
def _starter_texts() -> set[str]:
    return {new_page(category).text for category in STARTERS}
