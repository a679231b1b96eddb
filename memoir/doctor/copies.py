"""Conflict copies, which sync tools leave beside a file that changed on two machines."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial

from memoir.book.changes import Cause
from memoir.book.names import is_page
from memoir.book.parser import Page
from memoir.doctor.finding import Finding
from memoir.errors import Conflict
from memoir.settings import Settings
from memoir.store.layout import Layout
from memoir.store.transaction import transaction

# Syncthing; Dropbox and Nextcloud; ownCloud and Synology.
_MARKED = r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()]*conflict(?:ed copy| \d)[^()]*\)|[_-]conflict-\d{8}-\d{6}"
# iCloud and Google Drive add a number, OneDrive the machine's name. People name files that way too.
_SUFFIX = r" \d+| ?\(\d+\)|-[\w-]+"
_WHOLE = "compare the two, keep what you want in the original, and delete the copy"


def originals(pages: Mapping[str, Page]) -> dict[str, str]:
    """The file that each conflict copy among the pages is a copy of."""
    found = {}
    for path, page in pages.items():
        if (unmarked := re.sub(_MARKED, "", path)) != path:
            found[path] = unmarked
            continue
        for other in pages:
            is_named_after = path.startswith(other[:-3]) and re.fullmatch(_SUFFIX, path[len(other) - 3 : -3])
            # Two projects may have similar names and the same fact.
            is_same_project = page.projects.get("") == pages[other].projects.get("")
            if is_named_after and is_same_project and _written(page) & _written(pages[other]):
                found[path] = other
    return found


def check_copies(layout: Layout, settings: Settings, pages: Mapping[str, Page]) -> Iterator[Finding]:
    for path, original in originals(pages).items():
        problem = f"{path} looks like a conflict copy of {original}, and is read as a category of its own"
        if original not in pages:
            yield Finding(problem, f"rename it to {original}" if not (layout.root / original).exists() else _WHOLE)
        elif extra := len(_content(pages[path]) - _content(pages[original])):
            yield Finding(problem, f"lines that only the copy has: {extra}; {_WHOLE}")
        else:
            remove = partial(_remove, layout, settings, path, original)
            yield Finding(problem, "delete it: the original has everything that it has", remove)
    for name in sorted(os.listdir(layout.root)):
        if (original := re.sub(_MARKED, "", name)) != name and not is_page(name):
            yield Finding(f"{name} looks like a conflict copy of {original}", _WHOLE)
        elif evicted := re.fullmatch(r"\.(.+\.md)\.icloud", name):
            yield Finding(f"iCloud has taken {evicted[1]} off this machine", "choose Keep Downloaded for the book")


def _written(page: Page) -> set[str]:
    """What two versions of one file would have in common."""
    return {value for item in page.items for value in (item.written_id, item.entry.text) if value}


def _content(page: Page) -> set[object]:
    """Each entry with what its owner can set, and each line that is no entry."""
    in_entries = {number for item in page.items for number in range(item.start, item.end)}
    lines = {line.strip() for number, line in enumerate(page.lines) if number not in in_entries} - {""}
    entries = (item.entry for item in page.items)
    return {*lines, *((e.text, e.section, e.pin, e.imp, e.tags, e.links, e.extra) for e in entries)}


def _remove(layout: Layout, settings: Settings, path: str, original: str) -> None:
    """Delete the copy as a merge into the original. Deleted by hand, its entries could count as forgotten."""
    with transaction(layout, settings, "doctor") as draft:
        copy, kept = draft.load(path), draft.load(original)
        if not (copy and kept and _content(copy) <= _content(kept)):
            raise Conflict(f"{path} changed meanwhile")
        draft.subject = "Remove a conflict copy"
        twins = {entry.text: id for id, entry in kept.entries.items()}
        for id, entry in copy.entries.items():
            draft.remove(id, Cause("merged"), merged_into=twins[entry.text])
        if not copy.archived:
            del draft.categories[copy.category.name]
        draft.replace_file(path, None)
