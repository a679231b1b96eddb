"""From a file's bytes to a page, with what the owner reworded by hand marked as theirs."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memoir.book.escaping import without_layout
from memoir.book.mending import mend, with_keys_back
from memoir.book.model import Entries, Entry
from memoir.book.names import place_of
from memoir.book.parser import Item, Page, parse
from memoir.book.writer import with_entries
from memoir.errors import InvalidInput
from memoir.store.conflict_copies import forgotten_ids, has_copy, require_original
from memoir.store.files import read_bytes
from memoir.store.layout import Layout, list_pages
from memoir.text.encoding import decode
from memoir.text.times import day_of
from memoir.text.words import words

MAX_PAGE_BYTES = 64 * 2**20
WRITTEN_ID = re.compile(rb"<!-- memoir id=([\w-]+)")
_CONFLICT = re.compile(r"(?m)^<{7}(?: .*)?\r?$")


def read_content(layout: Layout, path: str) -> bytes:
    """Raises InvalidInput with the cause if the file cannot be read."""
    try:
        size = (layout.root / path).stat().st_size
        if size > MAX_PAGE_BYTES:
            raise InvalidInput(f"{path} has {size:,} bytes; the limit is {MAX_PAGE_BYTES:,}")
        return (layout.root / path).read_bytes()
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None


def utf8_text(path: str, content: bytes) -> str:
    """With its BOM, if it has one. Raises InvalidInput, naming the file, for any other encoding."""
    text = decode(content, path, keep_bom=True)
    if "\0" in text:
        raise InvalidInput(f"{path}: not UTF-8 (it holds NUL bytes); save it as UTF-8", "not-utf8", file=path)
    return text


def page_of(path: str, text: str) -> Page:
    """For text that was decoded with its stray bytes kept, as in a write or a past version."""
    return to_page(path, text.encode(errors="surrogateescape"))


def to_page(path: str, content: bytes) -> Page:
    """Raises InvalidInput, naming file and line, for content that memoir must leave alone."""
    text = utf8_text(path, content)
    if (marker := _CONFLICT.search(text)) and re.compile(r"(?m)^>{7}").search(text, marker.end()):
        line = text.count("\n", 0, marker.start()) + 1
        raise InvalidInput(
            f"{path}, line {line}: git conflict markers; resolve them", "conflict-markers", file=path, line=line
        )
    try:
        return parse(text, *place_of(path))
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


class Reader:
    """Reads pages against the book as it was last seen."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._pages: dict[str, Page] = {}
        self._entries: dict[str, Entries] = {}
        self._homes: dict[str, str] | None = None

    def seen_page(self, path: str) -> Page:
        """The file as it was last seen. It is empty if there was none."""
        if path not in self._pages:
            self._pages[path] = to_page(path, b"")
            with suppress(InvalidInput, OSError):
                self._pages[path] = to_page(path, read_bytes(self._layout.seen / path) or b"")
        return self._pages[path]

    def seen_entries(self, path: str) -> Entries:
        if path not in self._entries:
            self._entries[path] = self.seen_page(path).entries
        return self._entries[path]

    def _seen_entry(self, path: str, id: str) -> Entry | None:
        """From this file or, if the owner has moved it here, from the one that had it. No other is parsed."""
        if id in self.seen_entries(path):
            return self.seen_entries(path)[id]
        if self._homes is None:
            self._homes = {}
            for other in list_pages(self._layout.seen):
                with suppress(OSError):
                    ids = WRITTEN_ID.findall((self._layout.seen / other).read_bytes())
                    self._homes |= {found.decode(): other for found in ids if found.decode() not in self._homes}
        return self.seen_entries(self._homes[id]).get(id) if id in self._homes else None

    def is_edited(self, path: str, content: bytes | None) -> bool:
        return read_bytes(self._layout.seen / path) != content

    def read(self, path: str, content: bytes) -> tuple[Page, set[str]]:
        """The page, mended if it was edited, and the ids of the entries whose comment no longer tells the truth."""
        require_original(self._layout, path)
        page = to_page(path, content)
        # Another user's book can be read although its state cannot.
        is_closed = self._layout.state.is_dir() and not os.access(self._layout.state, os.X_OK)
        if is_closed or not self.is_edited(path, content):
            return page, set()
        known = partial(self._seen_entry, path)
        if (mended := mend(page, self.seen_page(path), known)) != page.text:
            page = page_of(path, mended)
        page = with_keys_back(self._without_revived(path, page), self._former_page(path, page))
        commented = [item for item in page.items if item.comment is not None]
        _return_ids_to_originals(commented, known)
        outdated = {item.entry.id for item in commented if item.entry.id != item.written_id}
        for item in commented:
            if (old := known(item.written_id)) and _is_reworded_by_hand(item.entry, old):
                day = day_of(self.edit_time(path)) if item.entry.at == old.at else item.entry.at
                item.entry = item.entry.as_typed(item.entry.text)._replace(at=day)
                outdated.add(item.entry.id)
        return page, outdated

    def _former_page(self, path: str, page: Page) -> Page:
        """The page as it was last seen, under another name if it has been renamed since."""
        if not (self._layout.seen / path).exists():
            for gone in list_pages(self._layout.seen).keys() - list_pages(self._layout.root).keys():
                if not page.entries.keys().isdisjoint(self.seen_entries(gone)):
                    return self.seen_page(gone)
        return self.seen_page(path)

    def _without_revived(self, path: str, page: Page) -> Page:
        """Where a sync service has put another machine's version in the page's place, what was forgotten stays so."""
        if not has_copy(self._layout, path):
            return page
        gone = forgotten_ids(self._layout) - self.seen_entries(path).keys()
        kept = {item.entry.id: item.entry for item in page.items if item.written_id not in gone}
        return with_entries(page, kept) if len(kept) < len(page.items) else page

    def edit_time(self, path: str) -> float:
        """When the file was last saved or, by its folder's time, deleted."""
        file = self._layout.root / path
        with suppress(OSError):
            return file.stat().st_mtime
        return (file.parent if file.parent.exists() else self._layout.root).stat().st_mtime


def _is_reworded_by_hand(entry: Entry, old: Entry) -> bool:
    """If it has new evidence, memoir wrote this wording, and git brought it here."""
    if entry.text == old.text or without_layout(entry.text) == without_layout(old.text):
        return False
    if (old.conf, old.src) != (entry.conf, entry.src):
        return False
    if (old.said, old.found) == (entry.said, entry.found):
        return True
    # An editor's "replace all" changes the same words in the quote as in the text.
    in_quote = set(words(f"{old.said} {old.found}")) ^ set(words(f"{entry.said} {entry.found}"))
    return entry.at == old.at and in_quote <= set(words(old.text)) ^ set(words(entry.text))


def _return_ids_to_originals(items: list[Item], known: Callable[[str], Entry | None]) -> None:
    """Where an edited copy stands above its original, the id goes to the original."""
    holders = {item.entry.id: item for item in items}
    for item in items:
        old, holder = known(item.written_id), holders[item.written_id]
        if old and item.entry.text == old.text != holder.entry.text:
            holder.entry, item.entry = holder.entry._replace(id=item.entry.id), item.entry._replace(id=old.id)
            holders[old.id] = item
