"""Taking one change back from a book that has moved on since."""

from collections import Counter
from contextlib import suppress

from memoir.book.changes import Cause
from memoir.book.merge import merge
from memoir.book.names import place_of
from memoir.book.parser import Page
from memoir.book.writer import without_doubled_headings
from memoir.errors import Conflict, InvalidInput
from memoir.store.changelog import Change, is_versioned_page
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.journal import Write, decoded, encoded
from memoir.store.layout import ORDER, list_lines
from memoir.store.pages import page_of
from memoir.store.planning import plan_writes
from memoir.sync.weave import weave
from memoir.text.times import day_of


def revert(draft: Draft, change: Change) -> None:
    """Take the change back in the draft. Where a later change touched the same thing, the later one stays."""
    pages = [write for write in change.writes if is_versioned_page(write.path)]
    before, after = ({e.id: e for c in change.entries if (e := getattr(c, side))} for side in ("before", "after"))
    current = draft.fetch([*before, *after])
    for id, entry in current.items():
        if id in after and id not in before and entry.has_ended(day_of(draft.now)):
            after[id] = after[id]._replace(archived=entry.archived)  # nobody asked for that, so it is not in the way
    merged = merge(after, before, current)
    for id in current.keys() - merged.entries.keys():
        draft.remove(id, Cause("removed"))
    for write in pages:
        if write.before is not None and not place_of(write.path)[1]:
            _revert_headings(draft, page_of(write.path, write.before), _page(write.path, write.after))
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


def revive_category(draft: Draft, page: Page) -> None:
    """Bring a deleted category back, with its title, description and project, unless its name is in use."""
    if draft.ensure_category(page.category) is page.category and "" in page.projects:
        draft.projects[page.category.name, ""] = page.projects[""]


def _revert_headings(draft: Draft, before: Page, after: Page | None) -> None:
    name = before.category.name
    if after is None:
        revive_category(draft, before)
    elif draft.categories.get(name) == after.category:
        draft.categories[name] = draft.categories[name]._replace(title=before.category.title)
    for section, keys in before.projects.items():
        if section and not (after and section in after.projects):
            draft.projects.setdefault((name, section), keys)


def _revert_prose(draft: Draft, write: Write) -> None:
    """Take back what the change did to the owner's prose, merged line by line with later edits to the file."""
    with suppress(InvalidInput):
        after, before = _page(write.path, write.after), _page(write.path, write.before)
        if any(page and page.has_prose for page in (after, before)):
            planned = {one.path: one.after for one in plan_writes(draft)}
            now = _page(write.path, planned[write.path]) if write.path in planned else draft.load(write.path)
            if now and (woven := weave(after, before, now, now.entries)):
                # A heading that the change removed may have come back since, at another place.
                allowed = _headings(now) | _headings(before)
                draft.replace_file(write.path, without_doubled_headings(page_of(write.path, woven), allowed).text)


def _headings(page: Page | None) -> Counter[str]:
    return Counter(section.title for section in page.sections) if page else Counter()


def _page(path: str, text: str | None) -> Page | None:
    return None if text is None else page_of(path, text)
