"""The book's own files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from memoir.book.changes import Cause
from memoir.book.model import CONFLICT_TAG, MAX_PINS, Entry, pin_warnings
from memoir.book.names import is_page, name_key
from memoir.book.parser import Page
from memoir.doctor.finding import Finding, Observation
from memoir.errors import Conflict, InvalidInput
from memoir.store.layout import Layout, list_pages
from memoir.store.misplaced import misplaced_pages
from memoir.store.pages import read_content, to_page
from memoir.store.settings import Settings
from memoir.store.transaction import transaction
from memoir.sync.books import rival_of
from memoir.text.secrets import holds_secret

# Syncthing; Dropbox and Nextcloud; ownCloud and Synology.
_MARKED = r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()]*conflict(?:ed copy| \d)[^()]*\)|[_-]conflict-\d{8}-\d{6}"
# iCloud and Google Drive add a number, OneDrive the machine's name. People name files that way too.
_SUFFIX = r" \d+| ?\(\d+\)|-[\w-]+"
_WHOLE = "compare the two, keep what you want in the original, and delete the copy"


def check_files(layout: Layout, settings: Settings) -> Iterator[Observation]:
    if not (paths := list(list_pages(layout.root))):
        yield f"{layout.root} holds no book yet; the first write creates it"
        return
    pages, unreadable = read_pages(layout)
    entries = [item.entry for page in pages.values() for item in page.items]
    archived = sum(entry.archived for entry in entries)
    yield f"{layout.root}: {len(entries) - archived} entries and {archived} archived, in {len(paths)} files"
    for problem in unreadable:
        yield Finding(problem, "mend the file; until then its entries are out of the memory, and it is left untouched")
    for misplaced in misplaced_pages(layout).values():
        problem, _, remedy = misplaced.rpartition("; ")
        yield Finding(problem, remedy)
    for path, page in pages.items():
        yield from (Finding(f"{path}, {warning}", "edit that line") for warning in page.warnings)
        if not os.access(layout.root / path, os.W_OK):
            yield Finding(f"{path} is read-only, so any change to it fails", "make it writable")
    yield from _same_names(paths)
    yield from (secrets := list(find_secrets(pages)))
    for finding in [*check_copies(layout, settings, pages), *_duplicate_ids(layout, settings, pages)]:
        # A fix would first commit the hand edits, and so put a secret into the history.
        yield finding._replace(fix=None) if secrets else finding
    yield from _unsettled(entries)
    for warning in pin_warnings([entry.category for entry in entries if entry.pin and not entry.archived]):
        yield Finding(warning, f"keep {MAX_PINS}, and `memoir unpin ID` the others")


def read_pages(layout: Layout) -> tuple[dict[str, Page], list[str]]:
    """The pages as they are written, and why the others cannot be read."""
    pages, unreadable = {}, []
    for path in list_pages(layout.root):
        try:
            pages[path] = to_page(path, read_content(layout, path))
        except InvalidInput as error:
            unreadable.append(str(error))
    return pages, unreadable


def find_secrets(pages: Mapping[str, Page]) -> Iterator[Finding]:
    """Lines that hold a secret, named by their place only, since this output gets pasted into bug reports."""
    for path, page in pages.items():
        if not holds_secret(page.text):
            continue
        # What the owner marked as private is masked on its way out, as they intend.
        text = re.sub(r"(?is)<private>.*?(?:</private>|\Z)", lambda m: re.sub(r"[^\r\n]", "", m[0]), page.text)
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text)):
            if holds_secret(line):
                id = next((item.entry.id for item in page.items if item.start <= number < item.end), None)
                remedy = f"`memoir forget --purge {id}` erases it, from the history too" if id else "delete it there"
                problem = f"{path}, line {number + 1}: this looks like a password or a key"
                yield Finding(problem, f"{remedy}; if it is real and was committed or synced, change it")


def _unsettled(entries: list[Entry]) -> Iterator[Finding]:
    rivals = {entry.id: rival_of(entry) for entry in entries if CONFLICT_TAG in entry.tags}
    for pair in sorted({tuple(sorted((id, rival))) for id, rival in rivals.items() if rival in rivals}):
        problem = "{} and {} are two texts of one entry that was changed on two machines".format(*pair)
        yield Finding(problem, "`memoir forget ID` the one that you do not want")


def _same_names(paths: list[str]) -> Iterator[Finding]:
    by_key = defaultdict(list)
    for path in paths:
        by_key[name_key(path)].append(path)
    for same in by_key.values():
        if same[1:]:
            yield Finding(f"{' and '.join(same)} are one file on macOS and Windows", "rename one of them")


def _duplicate_ids(layout: Layout, settings: Settings, pages: Mapping[str, Page]) -> Iterator[Finding]:
    places = defaultdict(list)
    for path in sorted(pages.keys() - originals(pages).keys()):
        for item in pages[path].items:
            if item.comment is not None:
                places[item.written_id].append(f"{path} line {item.start + 1}")
    for id, found in places.items():
        if found[1:]:
            remedy = "delete the copied line's comment, or the line if it is not wanted"
            yield Finding(f"the id {id} is used at {' and '.join(found)}", remedy, partial(_restamp, layout, settings))


def _restamp(layout: Layout, settings: Settings) -> None:
    """Write into the files the new ids that copied entries were given when they were read."""
    with transaction(layout, settings, "doctor") as draft:
        draft.subject = "Give copied entries their own ids"
        draft.load_archive()
        for page in draft.pages.values():
            draft.stamp |= {i.entry.id for i in page.items if i.comment is not None and i.entry.id != i.written_id}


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
