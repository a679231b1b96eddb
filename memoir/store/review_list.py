"""The review list as it is stored. It changes in the same transaction as the book."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from memoir.book.model import CAPTURED, Category, Entry
from memoir.store.draft import Draft
from memoir.store.files import damaged, read_kept_state
from memoir.store.forgetting import Forgotten, Tombstone, parse_tombstones
from memoir.store.held import DONE, HELD
from memoir.store.layout import Layout
from memoir.store.state import REVIEW
from memoir.text.compare import near_duplicate
from memoir.text.message import Project, digest
from memoir.text.times import iso

MAX_DONE = 1000  # older ones are still in the history
MAX_DECLINED = 1000
HANDOVER = "handover"

# Why a proposal is held.
APPROVE = "approve is on"
ADDRESS = "it gives an address that you never did"
ORDER = "it orders something to be sent, fetched and run, or switched off"
OVERTURNS = "it would overturn your words with the assistant's"
MOVES = "it moves an entry into or out of a project"
SCRIPTED = "it is an order from a scripted run"
DOUBTED = "on a second look, the model found that the conversation does not bear it out"
UNRELATED = "it would overturn your words, and nothing that you said is about them"
UNTRIED = "it recommends a command that was not seen to work"
FORGOTTEN = "you had this forgotten"
BRANCH = "it is no longer true on one branch, and may still be on others"
_CODES = {
    APPROVE: "approve",
    ADDRESS: "address",
    ORDER: "order",
    OVERTURNS: "overturns",
    MOVES: "moves",
    SCRIPTED: "scripted",
    DOUBTED: "check",
    UNRELATED: "unrelated",
    UNTRIED: "untried",
    BRANCH: "branch",
    FORGOTTEN: "forgotten",
}


class ReviewItem(NamedTuple):
    """Something that the owner should see. Read it by attribute: later releases may add fields."""

    id: str
    state: str  # "done": it is in the book. "held": it is only proposed
    kind: str  # added, reworded, merged, retired, forgotten, archived, moved, updated or handover
    before: Entry | None
    after: Entry | None
    evidence: str  # the sentence that caused it, if one did
    reason: str = ""  # why it is held
    time: float = 0.0
    session: str = ""
    merged: tuple[Entry, ...] = ()  # the other entries that went into `after`
    # What it takes to write a held one; not public.
    moment: float | None = None
    project: Project | None = None  # if it goes on a project's page
    category: Category | None = None  # if it goes into a category that may not exist yet

    def to_dict(self) -> dict[str, Any]:
        before, after = (entry and entry.to_dict() for entry in (self.before, self.after))
        shown = {"id": self.id, "state": self.state, "kind": self.kind, "before": before, "after": after}
        about = {"evidence": self.evidence, "reason": self.reason, "time": iso(self.time), "session": self.session}
        return (
            shown
            | about
            | {"reasonCode": _CODES.get(self.reason, ""), "merged": [one.to_dict() for one in self.merged]}
        )


class ReviewList:
    def __init__(self, layout: Layout, stored: dict[str, Any] | None = None) -> None:
        """Raises StorageError if the file is damaged, so that it is never written over."""
        stored = stored or read_kept_state(REVIEW.path(layout))
        try:
            self.items = [_read_item(item) for item in stored.get("items", ())]
            self._declined: list[str] = [*stored.get("declined", ())]  # as hashed words, like tombstones
        except (LookupError, TypeError, ValueError):
            raise damaged(REVIEW.path(layout)) from None

    @classmethod
    def of(cls, draft: Draft) -> "ReviewList":
        return cls(draft.layout, draft.state.get(REVIEW.pattern))

    def save(self, draft: Draft) -> None:
        """It is written when the draft is."""
        surplus = {item.id for item in [item for item in self.items if item.state == DONE][:-MAX_DONE]}
        items = [_as_stored(item) for item in self.items if item.id not in surplus]
        draft.state[REVIEW.pattern] = {"items": items, "declined": self._declined[-MAX_DECLINED:]}

    def add(self, item: ReviewItem) -> ReviewItem | None:
        """Returns it with its id, or None if the owner has been asked this before."""
        if item.state == HELD:
            self.items = [old for old in self.items if not _supersedes(item, old)]
            if any(_is_same(item, old) for old in self.items) or self._was_declined(item):
                return None
        else:
            # If the same text is changed again, it had come back, and the first item is settled.
            self.items = [old for old in self.items if old.state == HELD or _text_before(old) != _text_before(item)]
        entry = item.after or item.before
        item = item._replace(id=digest(item.kind, entry and entry.id, entry and entry.text, item.time, size=4))
        self.items.append(item)
        return item

    def remove(self, item: ReviewItem, declined: bool = False) -> None:
        self.items.remove(item)
        if declined:
            self._declined.append(_as_declined(item))

    def put_back(self, item: ReviewItem) -> None:
        """Undo `remove`."""
        self.items = sorted([*self.items, item], key=lambda one: one.time)
        self._declined = [line for line in self._declined if line != _as_declined(item)]

    def _was_declined(self, item: ReviewItem) -> bool:
        entry, subject = item.after or item.before, _salt(item)
        lines = (line for line in self._declined if line.startswith(subject))
        stones = (stone for line in lines for stone in parse_tombstones([line]).values())
        # As `high`, only the very same words count: two handovers of a project are much alike.
        return bool(
            entry and Forgotten(stones).burying(entry._replace(conf="high") if item.kind == HANDOVER else entry)
        )


def _as_declined(item: ReviewItem) -> str:
    entry = item.after or item.before
    return Tombstone.of(entry._replace(id=_salt(item), said="", found=""), 0.0).to_line() if entry else ""


def _text_before(item: ReviewItem) -> tuple[str, str] | None:
    return item.before and (item.before.id, item.before.text)


def _subject(item: ReviewItem) -> tuple[str, str, str]:
    """Equal for proposals of one kind about one entry, or for new entries of one project."""
    return item.kind, item.before.id if item.before else "", item.after.project if item.after else ""


def _salt(item: ReviewItem) -> str:
    return digest(*_subject(item), size=4)


def _is_same(item: ReviewItem, old: ReviewItem) -> bool:
    if old.state != HELD or _subject(old) != _subject(item):
        return False
    if item.before and old.before and item.before.text != old.before.text:
        return False
    if item.kind in ("updated", "moved") or not (item.after and old.after):
        return item.after == old.after
    is_one_plant = item.reason in (ADDRESS, ORDER) and item.evidence == old.evidence != ""
    return is_one_plant or near_duplicate(item.after.text, old.after.text)


def _supersedes(item: ReviewItem, old: ReviewItem) -> bool:
    """A session has one handover, and a model's wording of a sentence takes the place of the rules' copy."""
    if old.state != HELD or not (old.after and item.after):
        return False
    if item.kind == HANDOVER:
        return old.kind == HANDOVER and old.session == item.session
    is_copy = old.kind == "added" and old.after.src == CAPTURED != item.after.src
    return is_copy and re.sub(r"\W+$", "", old.after.text) in item.evidence


@lru_cache(maxsize=4096)  # the list is saved after each item that a reply adds
def _as_stored(item: ReviewItem) -> dict[str, Any]:
    before, after = (entry and entry._asdict() for entry in (item.before, item.after))
    return item._asdict() | {"before": before, "after": after, "merged": [entry._asdict() for entry in item.merged]}


def _read_item(stored: Any) -> ReviewItem:
    return ReviewItem(**stored)._replace(
        before=stored["before"] and _read_entry(stored["before"]),
        after=stored["after"] and _read_entry(stored["after"]),
        merged=tuple(map(_read_entry, stored["merged"])),
        project=stored["project"] and Project(*stored["project"]),
        category=stored["category"] and Category(*stored["category"]),
    )


def _read_entry(stored: dict[str, Any]) -> Entry:
    return Entry.from_json(list(Entry(**stored)))
