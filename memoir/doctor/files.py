"""The book's own files. The index says which of them need a closer look, so that most are not parsed."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from memoir.book.model import CONFLICT_TAG, MAX_PINS, Entry, pin_warnings
from memoir.book.names import is_page, name_key
from memoir.book.parser import Page
from memoir.doctor.finding import Finding, Observation
from memoir.errors import Conflict, InvalidInput
from memoir.store.conflict_copies import CONFLICT_COPY, forgotten_ids, unmarked
from memoir.store.files import read_bytes
from memoir.store.index import Index, read_index
from memoir.store.index_tables import FileInfo, hidden_texts
from memoir.store.layout import Layout, read_order
from memoir.store.misplaced import MOVE_BACK, misplaced_pages, why_not_read
from memoir.store.pages import WRITTEN_ID, read_content, to_page
from memoir.store.settings import Settings
from memoir.store.transaction import transaction
from memoir.sync.books import rival_of
from memoir.text.secrets import holds_secret, mask

_COMPARE = "compare the two, keep what you want in the original, and delete the copy"
_CHANGE_IT = "if it is real and was committed or synced, change it"


def check_files(layout: Layout, settings: Settings) -> Iterator[Observation]:
    def survey(index: Index) -> tuple[dict[str, FileInfo], dict[str, InvalidInput], list[Entry], int]:
        return index.files, index.unreadable(), index.entries(), index.count(archived=True)

    files, unreadable, book, archived = read_index(layout, survey)
    if not files:
        yield f"{layout.root} holds no book yet; the first write creates it"
        return
    yield f"{layout.root}: {len(book)} entries and {archived} archived, in {len(files)} files"
    copies = {path: str(error.details["original"]) for path, error in unreadable.items() if error.code == CONFLICT_COPY}
    for error in (error for path, error in unreadable.items() if path not in copies):
        yield Finding(
            str(error), "mend the file; until then its entries are out of the memory, and it is left untouched"
        )
    if problem := read_order(layout)[1]:
        yield Finding(problem, "until then the categories go by name")
    yield from (Finding(why_not_read(place), MOVE_BACK) for place in misplaced_pages(layout).values())
    readable = [path for path in files if path not in unreadable]
    for path in readable:
        yield from (Finding(f"{path}, {mask(warning)}", "mend that in the file") for warning in files[path].warnings)
        if not os.access(layout.root / path, os.W_OK):
            yield Finding(f"{path} is read-only, so any change to it fails", "make it writable")
    yield from _same_names(files)
    yield from _headings_above_keys(layout, (path for path in readable if "" in files[path].projects))
    suspects = _pages(layout, (path for path in readable if files[path].has_secrets))
    yield from (secrets := [secret for path, page in suspects.items() for secret in _secrets(path, page)])
    for finding in [*_check_copies(layout, settings, copies), *_duplicate_ids(layout, settings, readable)]:
        # A fix would first commit the hand edits, and so put a secret into the history.
        yield finding._replace(fix=None) if secrets else finding
    yield from _unsettled(book)
    for warning in pin_warnings([entry.category for entry in book if entry.pin]):
        yield Finding(warning, f"keep {MAX_PINS}, and `memoir unpin ID` the others")


def _pages(layout: Layout, paths: Iterable[str]) -> dict[str, Page]:
    """Those that can be read, as they are written."""
    pages = {}
    for path in paths:
        with suppress(InvalidInput):
            pages[path] = to_page(path, read_content(layout, path))
    return pages


def _headings_above_keys(layout: Layout, project_pages: Iterable[str]) -> Iterator[Finding]:
    for path in project_pages:
        head = re.split(rb"<!--\s*memoir\s+project", read_bytes(layout.root / path) or b"", maxsplit=1)
        if head[1:] and len(re.findall(rb"(?m)^\W{0,3}#+ ", head[0])) > 1:
            problem = f"{path} has a second heading above its comment `project=`; all of it is still that project's"
            yield Finding(problem, "move the comment under the first heading")


def _secrets(path: str, page: Page) -> Iterator[Finding]:
    """Named by their place only, since this output gets pasted into bug reports."""
    found: dict[int, tuple[str, str]] = {}  # by line: what it is, and how it goes
    for item in page.items:
        if (line := _line_with_secret(item.own_lines)) is not None:
            remedy = f"`memoir forget --purge {item.entry.id}` erases it, from the history too"
            found[item.start + line] = "this looks like", remedy
        elif any(map(_is_exposed, hidden_texts(item.entry))):
            remedy = "`memoir forget --purge SECRET`, with that text, erases it everywhere"
            found[item.comment or item.start] = "the entry's hidden comment seems to hold", remedy
    for start, lines in page.prose:
        if (line := _line_with_secret(lines)) is not None:
            found[start + line] = "this looks like", "delete it there"
    for line, (what, remedy) in sorted(found.items()):
        yield Finding(f"{path}, line {line + 1}: {what} a password or a key", f"{remedy}; {_CHANGE_IT}")


def _line_with_secret(lines: list[str]) -> int | None:
    """The first that holds one, or 0 if it takes several of them to see it."""
    if not _is_exposed("\n".join(lines)):
        return None
    return next((number for number, line in enumerate(lines) if _is_exposed(line)), 0)


def _is_exposed(text: str) -> bool:
    """What the owner marked as private is masked on its way out, as they intend."""
    return holds_secret(re.sub(r"(?is)<private>.*?(?:</private>|\Z)", "", text))


def _unsettled(entries: list[Entry]) -> Iterator[Finding]:
    rivals = {entry.id: rival_of(entry) for entry in entries if CONFLICT_TAG in entry.tags}
    for pair in sorted({tuple(sorted((id, rival))) for id, rival in rivals.items() if rival in rivals}):
        problem = "{} and {} are two texts of one entry that was changed on two machines".format(*pair)
        yield Finding(problem, "`memoir forget ID` the one that you do not want")


def _same_names(paths: Iterable[str]) -> Iterator[Finding]:
    by_key = defaultdict(list)
    for path in paths:
        by_key[name_key(path)].append(path)
    for same in by_key.values():
        if same[1:]:
            yield Finding(f"{' and '.join(same)} are one file on macOS and Windows", "rename one of them")


def _duplicate_ids(layout: Layout, settings: Settings, paths: list[str]) -> Iterator[Finding]:
    written = {path: WRITTEN_ID.findall((read_bytes(layout.root / path) or b"").lower()) for path in sorted(paths)}
    counts = Counter(id for ids in written.values() for id in ids)
    places = defaultdict(list)
    for path, page in _pages(
        layout, (path for path, ids in written.items() if any(counts[id] > 1 for id in ids))
    ).items():
        for item in page.items:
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


def _check_copies(layout: Layout, settings: Settings, originals: dict[str, str]) -> Iterator[Finding]:
    for path, original in originals.items():
        problem = f"{path} looks like a conflict copy of {original}, so it is not read"
        extra = _only_in_copy(layout, path, original)
        if not os.path.lexists(layout.root / original):
            yield Finding(problem, f"rename it to {original}")
        elif extra is None:
            yield Finding(problem, _COMPARE)
        elif extra:
            yield Finding(problem, f"lines that only the copy has: {extra}; {_COMPARE}, or give it a name of its own")
        else:
            remove = partial(_remove_copy, layout, settings, path, original)
            yield Finding(problem, "delete it: all that it has is in the original, or was forgotten", remove)
    for name in sorted(os.listdir(layout.root)):
        if (original := unmarked(name)) != name and not is_page(name):
            yield Finding(f"{name} looks like a conflict copy of {original}", _COMPARE)
        elif evicted := re.fullmatch(r"\.(.+\.md)\.icloud", name):
            yield Finding(f"iCloud has taken {evicted[1]} off this machine", "choose Keep Downloaded for the book")


def _only_in_copy(layout: Layout, path: str, original: str) -> int | None:
    """How many entries, with what their owner can set, and lines of prose. None if either file cannot be read."""
    pages, forgotten = _pages(layout, [path, original]), forgotten_ids(layout)

    def content(page: Page) -> set[object]:
        entries = (item.entry for item in page.items if item.written_id not in forgotten)
        settable = {e._replace(id="", category="", project="", at="", src="", said="", found="") for e in entries}
        return {*settable, *(line.strip() for _, lines in page.prose for line in lines)}

    return len(content(pages[path]) - content(pages[original])) if len(pages) == 2 else None


def _remove_copy(layout: Layout, settings: Settings, path: str, original: str) -> None:
    with transaction(layout, settings, "doctor") as draft:
        if _only_in_copy(layout, path, original) != 0:
            raise Conflict(f"{path} changed meanwhile")
        draft.subject = "Remove a conflict copy"
        draft.replace_file(path, None)
