"""A working copy of the book. It reads the archive only as far as it is touched, and writes nothing."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from memoir.book.changes import Cause, EntryChange, Overruled, compare
from memoir.book.model import Category, Entries, Entry, derive_id
from memoir.book.names import find_category, name_key, place_of
from memoir.book.parser import Page
from memoir.errors import InvalidInput
from memoir.store.files import read_bytes, read_state
from memoir.store.index import Index, label_term, read_index
from memoir.store.journal import Write
from memoir.store.layout import FORGOTTEN, ORDER, Layout, list_lines
from memoir.store.pages import Reader, read_content
from memoir.store.tombstones import Tombstone, parse_tombstones
from memoir.text.compare import fingerprint
from memoir.text.times import day_of, start_of

_MARKS = "marks.json"


class Draft:
    def __init__(self, layout: Layout, settings: Mapping[str, Any], now: float) -> None:
        self.layout, self.settings, self.now = layout, settings, now
        self.reader = Reader(layout)
        self.files, self._renamed, paths = read_index(layout, lambda i: (i.files, i.renamed(), i.paths()))

        self.pages: dict[str, Page] = {}  # as read, by path
        self.problems = {path: info.problem for path, info in self.files.items() if info.problem}
        self.homes: dict[str, str] = {}  # the path that each entry was read from
        self.before: Entries = {}
        self.entries: Entries = {}  # the book, and the archive files read so far
        self.stamp: set[str] = set()  # entries whose comment is written even if they do not change
        self.categories: dict[str, Category] = {}
        self.projects: dict[tuple[str, str], str] = {}  # by category and section
        for path in paths:
            if page := self.load(path):
                self.categories[page.category.name] = page.category

        self.lists = {name: read_bytes(layout.root / name) for name in (ORDER, FORGOTTEN)}
        self.first_order = list(self.categories)
        self.tombstones = parse_tombstones(list_lines(self.lists[FORGOTTEN]))
        marks = read_state(layout.state / _MARKS)
        self.moments: dict[str, float] = marks.get("moments", {})  # `at`, to the second
        self.own_titles: dict[str, str] = marks.get("titles", {})  # those that memoir chose, by category
        self.own_descriptions: dict[str, str] = marks.get("descriptions", {})
        self.replaced: dict[str, str | None] = {}

        # For the commit.
        self.subject = ""
        self.causes: dict[str, Cause] = {}
        self.overruled: list[Overruled] = []
        self.trailers: dict[str, object] = {}
        self.consumed: list[str] = []
        self.state: dict[str, dict[str, Any]] = {}

    def load(self, path: str) -> Page | None:
        """Read one more file into the draft. An unreadable one joins `problems` instead."""
        if path not in self.pages and path not in self.problems:
            try:
                page, outdated = self.reader.read(path, read_content(self.layout, path))
            except InvalidInput as error:
                self.problems[path] = str(error)
                return None
            self.stamp |= outdated
            for item in page.items:
                id = self._renamed.get((path, item.entry.id), item.entry.id)
                id = derive_id(id, path) if id in self.before else id
                if id != item.entry.id and item.comment is not None:
                    self.stamp.add(id)
                item.entry = self.before[id] = self.entries[id] = item.entry._replace(id=id)
                self.homes[id] = path
            self.projects = {(page.category.name, title): key for title, key in page.projects.items()} | self.projects
            self.pages[path] = page
        return self.pages.get(path)

    def load_archive(self) -> None:
        for path in self.files:
            self.load(path)

    @property
    def book(self) -> Entries:
        return {id: entry for id, entry in self.entries.items() if not entry.archived}

    def fetch(self, ids: Iterable[str]) -> Entries:
        """These entries, as far as they exist, from the book or the archive."""
        ids = list(ids)
        if unread := self._unread(ids):
            for path in read_index(self.layout, lambda index: index.paths_of(unread)).values():
                self.load(path)
        return {id: self.entries[id] for id in ids if id in self.entries}

    def peek(self, ids: Iterable[str]) -> Entries:
        """Like `fetch`, for entries that will not be changed: it parses no file."""
        ids = list(ids)
        unread = self._unread(ids)
        found = read_index(self.layout, lambda index: index.by_ids(unread)) if unread else {}
        return found | {id: self.entries[id] for id in ids if id in self.entries}

    def _unread(self, ids: list[str]) -> list[str]:
        if all(path in self.pages or path in self.problems for path in self.files):
            return []
        return [id for id in ids if id not in self.entries and id not in self.before]

    def duplicate_of(self, text: str, counts: Callable[[Entry], bool] = lambda _: True) -> Entry | None:
        wanted = fingerprint(text)
        near = (entry for id, entry in self.entries.items() if self.before.get(id) != entry)
        indexed = read_index(self.layout, lambda index: index.with_fingerprint(wanted))
        unread = [entry for entry in indexed if entry.id not in self.before and entry.id not in self.entries]
        current = [*unread, *(self.entries[entry.id] for entry in indexed if entry.id in self.entries), *near]
        return next((entry for entry in current if fingerprint(entry.text) == wanted and counts(entry)), None)

    def new_id(self, *seed: object) -> str:
        id = derive_id(*seed)
        while id in self.before or id in self.tombstones or self.peek([id]):
            id = derive_id(id)
        return id

    def put(self, entry: Entry, moment: float | None = None) -> Entry:
        """Add or change an entry. `moment` is when its text was said, if the text is new."""
        self.fetch([entry.id])
        if not entry.archived and entry.category not in self.categories:
            entry = entry._replace(category=self.ensure_category(Category(entry.category, entry.category)).name)
        if moment is not None:
            entry = entry._replace(at=day_of(moment))
            self.moments[entry.id] = moment
        self.entries[entry.id] = entry
        self.tombstones.pop(entry.id, None)
        return entry

    def remove(self, id: str, cause: Cause, merged_into: str = "") -> None:
        self.fetch([id])
        del self.entries[id]
        self.causes[id] = cause
        if merged_into:
            self.fetch(entry.id for entry in read_index(self.layout, lambda index: _linking_to(index, id)))
            for entry in [e for e in self.entries.values() if any(link.target == id for link in e.links)]:
                links = (link._replace(target=merged_into) if link.target == id else link for link in entry.links)
                self.entries[entry.id] = entry._replace(links=tuple(links))

    def forget(self, entry: Entry) -> None:
        self.remove(entry.id, Cause("forgotten"))
        self.tombstones[entry.id] = Tombstone.of(entry, self.now)

    def moment_of(self, entry: Entry) -> float:
        """When the entry's text last changed, as exactly as it is known."""
        moment = self.moments.get(entry.id, 0.0)
        return moment if not entry.at or day_of(moment) == entry.at else start_of(entry.at) or 0.0

    def find_category(self, wanted: str) -> Category | None:
        return find_category(wanted, self.categories.values())

    def ensure_category(self, category: Category, own_title: bool = False) -> Category:
        """The category of that name, created if there is none."""
        key = name_key(category.name)
        for path, problem in self.problems.items():
            if name_key(path) == f"{key}.md":
                raise InvalidInput(problem)
        if existing := next((c for c in self.categories.values() if name_key(c.name) == key), None):
            return existing
        self.categories[category.name] = category
        if own_title:
            self.own_titles[category.name] = category.title
            self.own_descriptions[category.name] = category.description
        return category

    def path_of(self, category: str) -> str:
        return next((path for path in self.pages if place_of(path) == (category, False)), f"{category}.md")

    def replace_file(self, path: str, text: str | None) -> None:
        """Write or delete a whole versioned file. This wins over changes to its entries."""
        self.replaced[path] = text

    def changes(self) -> list[EntryChange]:
        return compare(self.before, self.entries, self.causes)

    def writes(self) -> list[Write]:
        from memoir.store.planning import plan_writes

        return plan_writes(self)

    def marks(self) -> dict[str, dict[str, Any]]:
        """The state file of moments and of memoir's own titles, by its name; nothing if it is up to date."""
        marks = {
            "moments": {id: self.moments[id] for id in self.book if id in self.moments},
            "titles": {name: title for name, title in self.own_titles.items() if name in self.categories},
            "descriptions": {name: text for name, text in self.own_descriptions.items() if name in self.categories},
        }
        return {} if marks == read_state(self.layout.state / _MARKS) else {_MARKS: marks}


def _linking_to(index: Index, id: str) -> list[Entry]:
    return list(index.by_keys(index.postings(label_term("link", id))[0]).values())
