"""The one kind of edit that the rules, a model's reply and a model's tools all propose."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from memoir.book.changes import Overruled
from memoir.book.model import CAPTURED, MAX_ENTRY_CHARS, Category, Entries, Entry, Stop
from memoir.rewrite.evidence import Passages, Quote, Vocabulary, grounded, quotable
from memoir.rewrite.request import Request
from memoir.store.draft import Draft
from memoir.store.forgetting import Forgotten, forgotten
from memoir.store.held import HELD
from memoir.store.review_list import ReviewItem, ReviewList
from memoir.text.message import Project
from memoir.text.secrets import mask
from memoir.text.words import key_words

AGENT = "agent"  # the `src` of what an agent found, or noted with its tools


class Kind(Enum):
    ADD = auto()
    REWORD = auto()  # with several sources it is a merge
    TRANSLATE = auto()
    KEEP = auto()  # the text stays, though the entry may move or get tags
    ARCHIVE = auto()
    RETIRE = auto()


class Place(NamedTuple):
    """A section of a category or, with `project`, of that project's page. With neither, of the entry's own file."""

    category: Category | None = None
    section: str = ""
    project: Project | None = None


class Cues(NamedTuple):
    """What a model would change of an entry's cues."""

    run: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    stop: Stop = False
    cleared: tuple[str, ...] = ()  # the kinds whose old cues go


@dataclass(frozen=True)
class Edit:
    kind: Kind
    by: str  # who proposes it: CAPTURED for the rules, REWRITE for a reply, AGENT for a tool
    sources: tuple[Entry, ...] = ()  # the entries that it changes, as its author saw them
    after: Entry | None = None  # what takes their place; None if they are retired
    place: Place | None = None  # None if the entry stays where it is
    quote: Quote | None = None  # the user's words that its author cites
    passage: Quote | None = None  # the words of the assistant, a subagent or a command that its author cites
    claims_finding: bool = False  # it cites the assistant, whether or not that passage exists
    asked_conf: str = ""  # the confidence that its author asks for, if any
    moment: float | None = None  # when its text was said, if that says something new
    because: str = ""  # the user's sentence that the history gives as its cause
    cues: Cues = field(default_factory=Cues)
    on_branch: bool = False  # its author says that it holds only on the conversation's branch
    doubted: bool = False  # the second look refused it
    held: str = ""  # why it must wait for the owner's yes, if it must

    @property
    def entry(self) -> Entry:
        """The entry as the edit leaves it, or the one that it retires."""
        return self.after or self.sources[0]

    @property
    def evidence(self) -> str:
        return self.because or (self.passage.sentence if self.passage else "")


class Overrule(Exception):
    """A guard drops an edit."""

    def __init__(self, guard: str, reason: str) -> None:
        super().__init__(reason)
        self.guard, self.reason = guard, reason


class Scene:
    """What edits are judged against: the book as it is now, and what their author was shown."""

    def __init__(self, draft: Draft, request: Request) -> None:
        self.draft, self.request = draft, request
        self.project = draft.project_key(request.project.key)  # "" outside a repository
        self.projects = {"", self.project, *(draft.project_key(entry.project) for entry in request.entries)}
        # The book of those projects, and the archived entries that were shown, before the first edit.
        self.at_start: Entries = {id: entry for id, entry in draft.book.items() if entry.project in self.projects}
        self.at_start |= draft.peek(entry.id for entry in request.entries)
        self.categories_at_start = dict(draft.categories)
        self.listed: list[ReviewItem] = []  # what these edits have added to the review list
        self._moments = {id: draft.moment_of(entry) for id, entry in self.at_start.items()}

    def current(self, id: str) -> Entry | None:
        """The entry after the edits so far; None if one of them removed it."""
        if id in self.draft.entries:
            return self.draft.entries[id]
        return None if id in self.draft.causes else self.at_start.get(id)

    def entries(self) -> list[Entry]:
        """The entries that the scene began with and those that have been added, after the edits so far."""
        added = [id for id in self.draft.entries if id not in self.draft.before]
        return [entry for id in dict.fromkeys([*self.at_start, *added]) if (entry := self.current(id))]

    def project_of(self, edit: Edit) -> str:
        """The key of the project that the edit leaves its entry in; "" if that is personal."""
        place = edit.place
        if place is None:
            return edit.entry.project
        if place.project:
            return self.draft.project_key(place.project.key)
        if place.category and self.draft.is_project_page(place.category.name):
            return ""  # a personal category will be made beside that page
        return self.draft.project_at(place.category.name if place.category else edit.entry.category, place.section)

    def is_newer(self, entry: Entry, moment: float) -> bool:
        """Whether the entry's text last changed after this moment."""
        return moment < self._moments.get(entry.id, 0.0)

    def copies_behind(self, edit: Edit) -> list[Entry]:
        """What the rules copied from the sentence that this edit puts into better words."""
        own = {source.id for source in edit.sources}
        return [
            now
            for copy in self._copies
            if copy.id not in own
            and (copy.said or copy.text) in edit.because
            and (now := self.current(copy.id))
            and now.text == copy.text
            and grounded(key_words(copy.text), key_words(edit.entry.text))
        ]

    def report(self, guard: str, text: str, reason: str) -> None:
        """Tell the owner that a guard did not let something through as it was."""
        self.draft.overruled.append(Overruled(guard, mask(text)[:MAX_ENTRY_CHARS], reason))

    def review(self, item: ReviewItem) -> bool:
        """Put the item on the review list and say so, unless the owner has been asked that before."""
        if added := self._review_list.add(item._replace(time=self.draft.now, session=self.request.session)):
            self.listed.append(added)
        self._review_list.save(self.draft)
        return added is not None

    def held(self) -> list[ReviewItem]:
        """The proposals that wait for the owner's yes."""
        return [item for item in self._review_list.items if item.state == HELD]

    def withdraw(self, item: ReviewItem) -> None:
        """Take a proposal off the review list."""
        self._review_list.remove(item)
        self._review_list.save(self.draft)
        if item in self.listed:
            self.listed.remove(item)

    @cached_property
    def conversation(self) -> Passages:
        return Passages(self.request.messages, self.request.earlier)

    @cached_property
    def forgotten(self) -> Forgotten:
        return forgotten(self.draft.layout, self.draft.tombstones.values())

    @cached_property
    def vocabulary(self) -> Vocabulary:
        request = self.request
        talk = [message.text for message in [*request.earlier, *request.messages]]
        book = [f"{entry.section} {entry.text}" for entry in request.entries]
        return Vocabulary("\n".join([*talk, request.project.name, request.branch, *book, *request.outdated.values()]))

    @cached_property
    def trusted_texts(self) -> list[str]:
        """The user's own words, and the book."""
        talk = [quotable(m) for m in [*self.request.earlier, *self.request.messages] if m.role == "user"]
        return [*talk, *(entry.text for entry in self.draft.book.values())]

    @cached_property
    def _copies(self) -> list[Entry]:
        return [
            entry for entry in self.at_start.values() if entry.src == CAPTURED and not (entry.pin or entry.archived)
        ]

    @cached_property
    def _review_list(self) -> ReviewList:
        return ReviewList.of(self.draft)
