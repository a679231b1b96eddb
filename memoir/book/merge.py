"""The three-way merge by id, which serves concurrent edits, `undo` and `sync`."""

from typing import Any, NamedTuple

from memoir.book.model import Entries, Entry, is_same
from memoir.book.parser import Page
from memoir.book.writer import with_entries

# Fields that only make sense together: a text comes with its own evidence, date and confidence.
WORDING = ("text", "conf", "at", "src", "said", "found")
_GROUPS = (
    WORDING,
    ("category", "section", "archived"),
    ("imp",),
    ("pin",),
    ("until",),
    ("tags",),
    ("links",),
    ("extra",),
    ("run", "error", "path", "stop"),
    ("branch", "replaces"),
    ("about",),
)


class Merged(NamedTuple):
    entries: Entries
    conflicts: list[str]  # ids that both sides changed, and where `theirs` won


def changed_ids(before: Entries, after: Entries) -> set[str]:
    return {id for id in before.keys() | after.keys() if before.get(id) != after.get(id)}


def merge(base: Entries, ours: Entries, theirs: Entries) -> Merged:
    """Both sides' changes to `base`. Where they changed the same thing, `theirs` stands."""
    entries = dict(theirs)
    conflicts = []
    for id in dict.fromkeys([*ours, *base]):
        old, mine, other = base.get(id), ours.get(id), theirs.get(id)
        if is_same(mine, old) or is_same(mine, other):
            continue
        if is_same(other, old):
            result, clashed = mine, False
        elif old and mine and other:
            result, clashed = _merge_fields(old, mine, other)
        else:
            result, clashed = other, True
        if result:
            entries[id] = result
        else:
            entries.pop(id, None)
        if clashed:
            conflicts.append(id)
    return Merged(entries, conflicts)


def merge_pages(base: Page, ours: Page, theirs: Page) -> Page:
    """`theirs`, prose and all, with the changes to entries that `ours` made."""
    return with_entries(theirs, merge(base.entries, ours.entries, theirs.entries).entries, ours.projects)


def _merge_fields(base: Entry, ours: Entry, theirs: Entry) -> tuple[Entry, bool]:
    taken: dict[str, Any] = {}
    clashed = False
    for group in _GROUPS:
        old, mine, other = ([getattr(entry, name) for name in group] for entry in (base, ours, theirs))
        if other == old:
            taken |= zip(group, mine, strict=True)
        elif mine not in (old, other):
            clashed = True
    merged = theirs._replace(**taken)
    has_moved = (merged.category, merged.section) != (theirs.category, theirs.section)
    return merged._replace(project=ours.project if has_moved else theirs.project), clashed
