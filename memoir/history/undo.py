"""Taking one change back from a book that has moved on since."""

from contextlib import suppress

from memoir.book.changes import Cause
from memoir.book.merge import merge
from memoir.book.names import place_of
from memoir.book.parser import Page
from memoir.errors import Conflict, InvalidInput
from memoir.store.changelog import Change, is_versioned_page
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.journal import Write, decoded, encoded
from memoir.store.layout import ORDER, list_lines
from memoir.store.pages import page_of
from memoir.store.planning import plan_writes
from memoir.sync.weave import weave


def revert(draft: Draft, change: Change) -> None:
    """Take the change back in the draft. Where a later change touched the same thing, the later one stays."""
    pages = [write for write in change.writes if is_versioned_page(write.path)]
    before, after = ({e.id: e for c in change.entries if (e := getattr(c, side))} for side in ("before", "after"))
    current = draft.fetch([*before, *after])
    merged = merge(after, before, current)
    for id in current.keys() - merged.entries.keys():
        draft.remove(id, Cause("removed"))
    for write in pages:
        name, archived = place_of(write.path)
        if write.before is not None and not archived:
            page = page_of(write.path, write.before)
            draft.projects = {(name, title): key for title, key in page.projects.items()} | draft.projects
            if write.after is None:
                draft.ensure_category(page.category)
            elif draft.categories.get(name) == page_of(write.path, write.after).category:
                draft.categories[name] = draft.categories[name]._replace(title=page.category.title)
    for id, entry in merged.entries.items():
        if entry != current.get(id):
            draft.put(entry)

    # Where no later change is in the way, the files go back byte for byte, prose and all.
    untouched = all(decoded(read_bytes(draft.layout.root / write.path)) == write.after for write in pages)
    if untouched and not merged.conflicts:
        for write in change.writes:
            is_order = write.path == ORDER and list_lines(read_bytes(draft.layout.root / ORDER)) == list_lines(
                encoded(write.after)
            )
            if write in pages or is_order:
                draft.replace_file(write.path, write.before)
    else:
        for write in pages:
            _revert_prose(draft, write)
    if not plan_writes(draft):
        raise Conflict(f"nothing of {change.id} can be undone: later changes stand in the way")


def _revert_prose(draft: Draft, write: Write) -> None:
    """Take back what the change did to the owner's prose, merged line by line with later edits to the file."""
    with suppress(InvalidInput):
        after, before = _page(write.path, write.after), _page(write.path, write.before)
        if any(page and page.has_prose for page in (after, before)):
            planned = {one.path: one.after for one in plan_writes(draft)}
            now = _page(write.path, planned[write.path]) if write.path in planned else draft.load(write.path)
            if now and (woven := weave(after, before, now, now.entries)):
                draft.replace_file(write.path, woven)


def _page(path: str, text: str | None) -> Page | None:
    return None if text is None else page_of(path, text)
