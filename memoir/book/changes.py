"""What happened to entries between two states of a book."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memoir.book.model import Category, Entries, Entry, is_same
from memoir.text.plain_data import fields_of


class Cause(NamedTuple):
    """Why an entry changed: whether it was retired, merged or forgotten, and the user's words that caused it."""

    kind: str
    said: str = ""


class EntryChange(NamedTuple):
    """`kind` is added, reworded, merged, retired, forgotten, removed, archived, restored, moved,
    pinned, unpinned or updated. `said` is the user's sentence that caused it, if one did."""

    kind: str
    before: Entry | None
    after: Entry | None
    said: str = ""

    @property
    def entry(self) -> Entry:
        entry = self.after or self.before
        assert entry is not None
        return entry

    def to_dict(self) -> dict[str, Any]:
        before, after = (entry and entry.to_dict() for entry in (self.before, self.after))
        return {"kind": self.kind, "id": self.entry.id, "before": before, "after": after, "said": self.said}


class CategoryChange(NamedTuple):
    """`kind` is added, renamed or removed. `before` and `after` are the category's titles."""

    kind: str
    name: str
    before: str | None
    after: str | None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


class Overruled(NamedTuple):
    """Something that a model proposed and a guard did not let through as it was."""

    guard: str
    text: str
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


def compare(before: Entries, after: Entries, causes: Mapping[str, Cause]) -> list[EntryChange]:
    changes = []
    for id in dict.fromkeys([*before, *after]):
        old, new = before.get(id), after.get(id)
        if not is_same(old, new):
            kind, said = causes.get(id, Cause(""))
            said = new.said if said and new and not old else said
            changes.append(EntryChange(kind or _kind(old, new), old, new, said))
    return changes


def compare_categories(before: Mapping[str, Category], after: Mapping[str, Category]) -> list[CategoryChange]:
    changes = []
    for name in dict.fromkeys([*before, *after]):
        old, new = (side[name].title if name in side else None for side in (before, after))
        if old != new:
            kind = "added" if old is None else "removed" if new is None else "renamed"
            changes.append(CategoryChange(kind, name, old, new))
    return changes


def tally(changes: list[EntryChange]) -> str:
    kinds = [change.kind for change in changes]
    return ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))


def _kind(old: Entry | None, new: Entry | None) -> str:
    if old is None or new is None:
        return "added" if new else "removed"
    if old.text != new.text:
        return "reworded"
    if old.archived != new.archived:
        return "archived" if new.archived else "restored"
    if old.pin != new.pin:
        return "pinned" if new.pin else "unpinned"
    return "updated" if (old.category, old.section) == (new.category, new.section) else "moved"
