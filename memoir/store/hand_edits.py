"""What the owner changed in an editor since memoir last looked."""

import time
from typing import NamedTuple

from memoir.book.changes import Cause, EntryChange, compare
from memoir.book.escaping import typed_form, without_layout
from memoir.book.model import TYPED, Entries, Entry
from memoir.store.cache import checksum_on_disk
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.forgetting import Tombstone
from memoir.store.index import Index, read_index
from memoir.store.journal import Write, decoded
from memoir.store.layout import LISTS, Layout, list_pages
from memoir.store.misplaced import misplaced_pages
from memoir.store.owners_git import is_outer_checkout
from memoir.text.compare import fingerprint

_SAVE_SECONDS = 0.15
# So many lines at once were pasted in and not typed, and every later write would pay for keeping their times.
_MOST_DATED = 1000
_MOST_SEARCHED = 10**8  # characters


class HandEdits(NamedTuple):
    accepted: list[Write]
    changes: list[EntryChange]


def wait_for_editor(layout: Layout) -> None:
    """While vim saves a file it is missing, then empty. That must not be taken for a deletion."""
    had, has = ({path for path, stat in list_pages(top).items() if stat.st_size} for top in (layout.seen, layout.root))
    if (gone := had - has) and gone - misplaced_pages(layout).keys():
        time.sleep(_SAVE_SECONDS)


def absorb(draft: Draft) -> HandEdits:
    """Date what the owner typed, and give what they deleted a tombstone."""
    reader = draft.reader
    accepted: list[Write] = []
    before: Entries = {}
    after: Entries = {}
    times: dict[str, float] = {}
    undated: set[str] = set()
    checked_out: set[str] = set()  # not deleted by the owner, if they are gone
    tasks: list[str] = []
    for path in _edited_pages(draft):
        page = draft.load(path) if path in draft.files else None
        if path in draft.problems:
            continue
        text = draft.found[path] if page else None
        accepted.append(Write(path, text, text))
        old, new = reader.seen_entries(path), page.entries if page else {}
        if old.keys() - new.keys() and is_outer_checkout(draft.layout, reader.edit_time(path)):
            checked_out |= old.keys()
        before |= old
        after |= new
        tasks += [item.entry.text for item in page.others] if page else []
        times |= dict.fromkeys([*old, *new], min(reader.edit_time(path), draft.now))
        if len(new) - len(old) > _MOST_DATED:
            undated |= new.keys()
    for name in LISTS:
        if reader.is_edited(name, content := read_bytes(draft.layout.root / name)):
            accepted.append(Write(name, decoded(content), decoded(content)))

    causes = {}
    for id in before.keys() - after.keys():
        draft.moments.pop(id, None)
    for id, entry in after.items():
        draft.tombstones.pop(id, None)
        if entry.src == TYPED and id not in undated and (id not in before or before[id].text != entry.text):
            draft.moments[id] = times[id]
    written = [entry.text for id, entry in after.items() if id not in before or before[id].text != entry.text]
    missing = [entry for id, entry in before.items() if id not in after and id not in checked_out]
    for entry in _deleted(draft, missing, [*written, *tasks]):
        draft.tombstones[entry.id] = Tombstone.of(entry, times[entry.id])
        causes[entry.id] = Cause("forgotten")
    return HandEdits(accepted, compare(before, after, causes))


def _deleted(draft: Draft, missing: list[Entry], written: list[str]) -> list[Entry]:
    """Those of the missing entries whose words the owner has not kept somewhere.

    That may be under another id, in another file, in a file in a subfolder, or in a `written` text: a task, or
    an entry that theirs was joined to or indented under.
    """
    written = [*written, *draft.unread_texts()] if missing else written
    if len(missing) * sum(map(len, written)) < _MOST_SEARCHED:
        kept = "\n".join(f" {without_layout(text)} " for text in written)
        missing = [entry for entry in missing if f" {without_layout(entry.text)} " not in kept]

    def find(index: Index) -> list[Entry]:
        def has_twin(entry: Entry) -> bool:
            alike = index.with_fingerprint(fingerprint(entry.text))
            return any(typed_form(other.text) == typed_form(entry.text) for other in alike)

        moved = index.paths_of(entry.id for entry in missing)
        return [entry for entry in missing if entry.id not in moved and not has_twin(entry)]

    return read_index(draft.layout, find) if missing else []


def _edited_pages(draft: Draft) -> list[str]:
    """The files that differ from the book as last seen. The draft is told which do not."""
    edited = [path for path in list_pages(draft.layout.seen) if path not in draft.files and path not in draft.misplaced]
    for path in draft.files.keys() - draft.problems.keys():
        if checksum_on_disk(draft.layout.seen / path) == draft.files[path].checksum:
            draft.unedited.add(path)
        else:
            edited.append(path)
    return sorted(edited)
