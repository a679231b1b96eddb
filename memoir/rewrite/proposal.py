"""What the guards are given besides the reply, and what they give back."""

from dataclasses import dataclass, field

from memoir.book.changes import Cause, Overruled
from memoir.book.model import MAX_ENTRY_CHARS, Category, Entries
from memoir.store.tombstones import Tombstone
from memoir.text.secrets import mask


class Overrule(Exception):
    """Raised with a guard's name and its reason, to drop one line of a reply."""


@dataclass(frozen=True)
class Present:
    """The book as it is when the reply arrives, which may not be as the model saw it."""

    entries: Entries  # the book, and the archived entries that were on offer
    categories: list[Category]
    now: float
    moments: dict[str, float] = field(default_factory=dict)  # when each entry's text last changed
    projects: dict[tuple[str, str], str] = field(default_factory=dict)
    tombstones: list[Tombstone] = field(default_factory=list)
    own_titles: frozenset[str] = frozenset()  # categories that memoir titled
    with_prose: frozenset[str] = frozenset()  # categories whose file holds text of the owner's
    unreadable: frozenset[str] = frozenset()  # names of files that must be left alone
    max_items: int = 60


@dataclass
class Proposal:
    entries: Entries
    categories: dict[str, Category]
    projects: dict[tuple[str, str], str]
    moments: dict[str, float] = field(default_factory=dict)  # of the entries whose text is new
    causes: dict[str, Cause] = field(default_factory=dict)
    merged_into: dict[str, str] = field(default_factory=dict)
    forgotten: dict[str, float] = field(default_factory=dict)  # when the user asked for that
    overruled: list[Overruled] = field(default_factory=list)

    def note(self, guard: str, text: str, reason: str) -> None:
        self.overruled.append(Overruled(guard, mask(text)[:MAX_ENTRY_CHARS], reason))
