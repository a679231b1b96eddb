"""The one kind of edit that the rules, a model's reply and a model's tools all propose."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from memoir.book.changes import Overruled
from memoir.book.model import CAPTURED, MAX_ENTRY_CHARS, Category, Entries, Entry
from memoir.rewrite.evidence import Conversation, grounded
from memoir.rewrite.quotes import Quote
from memoir.rewrite.request import Request
from memoir.store.draft import Draft
from memoir.text.secrets import mask
from memoir.text.words import key_words

AGENT = "agent"  # the `src` of what a model notes with its tools


class Kind(Enum):
    ADD = auto()
    REWORD = auto()  # with several sources it is a merge
    TRANSLATE = auto()
    KEEP = auto()  # the text stays, though the entry may move or get tags
    ARCHIVE = auto()
    RETIRE = auto()


class Place(NamedTuple):
    category: Category  # created if the book does not have it
    section: str = ""
    project: str = ""  # the key that the section gets, if it has none


@dataclass(frozen=True)
class Edit:
    kind: Kind
    by: str  # who proposes it, as an entry's `src` names them: CAPTURED, REWRITE or AGENT
    sources: tuple[Entry, ...] = ()  # the entries that it changes, as its author saw them
    after: Entry | None = None  # what takes their place; None if they are retired
    place: Place | None = None  # None if the entry stays where it is
    quote: Quote | None = None  # the user's words that its author cites
    asked_conf: str = ""  # the confidence that its author asks for, if any
    moment: float | None = None  # when its text was said, if that says something new
    because: str = ""  # the sentence that the history gives as its cause

    @property
    def entry(self) -> Entry:
        """The entry as the edit leaves it, or the one that it retires."""
        return self.after or self.sources[0]


class Overrule(Exception):
    """A guard drops an edit."""

    def __init__(self, guard: str, reason: str) -> None:
        super().__init__(reason)
        self.guard, self.reason = guard, reason


class Scene:
    """What edits are judged against: the book as it is now, and what their author was shown."""

    def __init__(self, draft: Draft, request: Request) -> None:
        self.draft, self.request = draft, request
        # The book, and the archived entries that were shown, before the first edit.
        self.found: Entries = draft.book | draft.peek(entry.id for entry in request.entries)
        self.categories_found = dict(draft.categories)
        self._moments = {id: draft.moment_of(entry) for id, entry in self.found.items()}

    def current(self, id: str) -> Entry | None:
        """The entry after the edits so far; None if one of them removed it."""
        if id in self.draft.entries:
            return self.draft.entries[id]
        return None if id in self.draft.causes else self.found.get(id)

    def entries(self) -> list[Entry]:
        """The book and the archived entries that were shown, after the edits so far."""
        return [entry for id in self.found | self.draft.book if (entry := self.current(id))]

    def is_newer(self, entry: Entry, moment: float) -> bool:
        """Whether the entry's text last changed after this moment."""
        return moment < self._moments.get(entry.id, 0.0)

    def copies_behind(self, edit: Edit) -> list[Entry]:
        """What the rules copied from the sentence that this edit puts into better words."""
        own = {source.id for source in edit.sources}
        copies = (e for e in self.found.values() if e.src == CAPTURED and not (e.pin or e.archived or e.id in own))
        return [
            now
            for copy in copies
            if (copy.said or copy.text) in edit.because
            and (now := self.current(copy.id))
            and now.text == copy.text
            and grounded(key_words(copy.text), key_words(edit.entry.text))
        ]

    def report(self, guard: str, text: str, reason: str) -> None:
        """Tell the owner that a guard did not let something through as it was."""
        self.draft.overruled.append(Overruled(guard, mask(text)[:MAX_ENTRY_CHARS], reason))

    @cached_property
    def conversation(self) -> Conversation:
        return Conversation(self.request.messages, self.request.earlier)

    @cached_property
    def shown_text(self) -> str:
        """Everything that the model was shown."""
        request = self.request
        talk = [message.text for message in [*request.earlier, *request.messages]]
        return "\n".join([*talk, request.project.name, *(f"{e.section} {e.text}" for e in request.entries)])
