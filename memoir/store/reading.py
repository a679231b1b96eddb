"""The reading half of a draft. A file is parsed only once one of its entries is about to change."""

from collections import Counter
from collections.abc import Callable, Iterable

from memoir.book.escaping import typed_form
from memoir.book.model import Category, Entries, Entry, derive_id
from memoir.book.names import place_of
from memoir.book.parser import Item, Page
from memoir.book.projects import KnownProject, keys_of, list_projects, newest_keys
from memoir.errors import InvalidInput
from memoir.store.conflict_copies import CONFLICT_COPY
from memoir.store.files import read_bytes
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.pages import Reader, read_content
from memoir.store.successions import successions
from memoir.text.compare import fingerprint
from memoir.text.times import day_of


class LoadedBook:
    def __init__(self, layout: Layout, now: float) -> None:
        self.layout, self.now = layout, now
        self.reader = Reader(layout)

        def survey(index: Index) -> list[str]:
            self.files, self._renamed = index.files, index.renamed()
            self.problems = index.unreadable()
            self.ended = [entry.id for entry in index.ended(day_of(now))]  # in the book, and past their `until`
            return [*index.paths(), *index.paths(archived=True)]

        paths = read_index(layout, survey)
        self.newest = newest_keys(
            (v for path in paths for v in self.files[path].projects.values()), successions(layout)
        )

        self._paths = {place_of(path)[0]: path for path in paths if "/" not in path and path not in self.problems}
        infos = {name: self.files[path] for name, path in self._paths.items()}
        self.first_categories = {name: Category(name, info.title, info.description) for name, info in infos.items()}
        self.categories = dict(self.first_categories)
        # The value of each `project=` in the book, by category and section. The section "" is the whole page.
        self.projects = {(name, part): keys for name, info in infos.items() for part, keys in info.projects.items()}

        # These cover only the files that have been loaded.
        self.pages: dict[str, Page] = {}  # by path
        self.found: dict[str, str] = {}  # the text of each file, which its page may have mended
        self.homes: dict[str, str] = {}  # the path that each entry was read from
        self.items: dict[str, Item] = {}  # and its lines there
        self.before: Entries = {}
        self.entries: Entries = {}
        self.stamp: set[str] = set()  # entries whose comment is written even if they do not change

        self.unedited: set[str] = set()  # files that were as last seen when hand edits were looked for
        self._indexed_book: Entries | None = None
        self._absent: set[str] = set()  # ids that the index was asked for in vain

    def load(self, path: str) -> Page | None:
        """Parse one more file into the draft. An unreadable one joins `problems` instead."""
        if path not in self.pages and path not in self.problems:
            try:
                # An editor may have saved the file since. That save is merged when the file is written.
                content = read_bytes(self.layout.seen / path) if path in self.unedited else None
                content = read_content(self.layout, path) if content is None else content
                page, outdated = self.reader.read(path, content)
            except InvalidInput as error:
                self.problems[path] = error
                return None
            self.stamp |= outdated
            for item in page.items:
                id = self._renamed.get((path, item.entry.id), item.entry.id)
                id = derive_id(id, path) if id in self.before else id
                if id != item.entry.id and item.comment is not None:
                    self.stamp.add(id)
                item.entry = self.before[id] = self.entries[id] = self._with_project(item.entry._replace(id=id))
                self.homes[id], self.items[id] = path, item
            self.pages[path], self.found[path] = page, content.decode()
        return self.pages.get(path)

    @property
    def conflict_copies(self) -> list[str]:
        return [path for path, error in self.problems.items() if error.code == CONFLICT_COPY]

    def load_archive(self) -> None:
        """Parse every file, those of the book too."""
        for path in [*self._paths.values(), *self.files]:
            self.load(path)

    def path_of(self, category: str) -> str:
        return self._paths.get(category, f"{category}.md")

    def page_of(self, category: str) -> Page | None:
        """The category's file, loaded. None if it has none yet."""
        return self.load(self._paths[category]) if category in self._paths else None

    @property
    def book(self) -> Entries:
        """Every entry that is not archived."""
        indexed = self.read_book()
        kept = {id: entry for id, entry in indexed.items() if id in self.entries or id not in self.before}
        return {id: entry for id, entry in (kept | self.entries).items() if not entry.archived}

    def read_book(self) -> Entries:
        """The book as it was before any change to the draft. It is taken from the index once."""
        if self._indexed_book is None:
            entries = read_index(self.layout, lambda index: index.entries()) if self._paths else []
            self._indexed_book = {entry.id: self._with_project(entry) for entry in entries}
        return self._indexed_book

    @property
    def size(self) -> int:
        """The length of `book`, without reading it."""
        unloaded = sum(self.files[path].size for path in self._paths.values() if path not in self.pages)
        return unloaded + sum(not entry.archived for entry in self.entries.values())

    def fetch(self, ids: Iterable[str]) -> Entries:
        """These entries, as far as they exist, from the book or the archive. Their files are loaded."""
        ids = list(ids)
        for id in self._unloaded(ids):
            if self._indexed_book and id in self._indexed_book:
                self.page_of(self._indexed_book[id].category)
        if unloaded := self._unloaded(ids):
            for path in read_index(self.layout, lambda index: index.paths_of(unloaded)).values():
                self.load(path)
        return {id: self.entries[id] for id in ids if id in self.entries}

    def peek(self, ids: Iterable[str]) -> Entries:
        """Like `fetch`, for entries that will not be changed: it parses no file."""
        ids = list(ids)
        indexed, unloaded = self._indexed_book or {}, self._unloaded(ids)
        found = {id: indexed[id] for id in unloaded if id in indexed}
        if rest := [id for id in unloaded if id not in found]:
            looked_up = read_index(self.layout, lambda index: index.by_ids(rest))
            found |= {id: self._with_project(entry) for id, entry in looked_up.items()}
            self._absent.update(id for id in rest if id not in found)
        return found | {id: self.entries[id] for id in ids if id in self.entries}

    def _unloaded(self, ids: list[str]) -> list[str]:
        """Those of the ids that may be in a file which has not been loaded."""
        paths = [path for path, info in self.files.items() if info.size and path not in self.pages]
        ids = [id for id in ids if id not in self.entries and id not in self.before and id not in self._absent]
        if self._indexed_book is not None and not any("/" in path for path in paths):
            return [id for id in ids if id in self._indexed_book]
        return ids if paths else []

    def duplicate_of(
        self, text: str, counts: Callable[[Entry], bool] = lambda _: True, typed: bool = False
    ) -> Entry | None:
        """The first entry of book or archive that says the same and that `counts`. `typed` is for the owner's text."""
        form = typed_form if typed else fingerprint
        wanted = form(text)
        indexed = read_index(self.layout, lambda index: index.with_fingerprint(fingerprint(text)))
        still_there = (entry for entry in indexed if entry.id in self.entries or entry.id not in self.before)
        current = [self.entries.get(entry.id) or self._with_project(entry) for entry in still_there]
        current += [entry for id, entry in self.entries.items() if self.before.get(id) != entry]
        return next((entry for entry in current if form(entry.text) == wanted and counts(entry)), None)

    def project_key(self, key: str) -> str:
        """The newest key of the project that has, or once had, this key."""
        return self.newest.get(key, key)

    def project_in(self, value: str) -> str:
        """The newest key of the project that the value of a `project=` stands for, or "" for no value."""
        return self.project_key(keys_of(value)[-1]) if value else ""

    def project_at(self, category: str, section: str) -> str:
        """The newest key of the project that this place belongs to, or "" if it is personal."""
        return self.project_in(self.projects.get((category, section)) or self.projects.get((category, ""), ""))

    def is_project_page(self, category: str) -> bool:
        return bool(self.projects.get((category, "")))

    def projects_of(self, category: str) -> dict[str, str]:
        """The value of each `project=` in a category, by section."""
        return {section: keys for (name, section), keys in self.projects.items() if name == category and keys}

    def known_projects(self) -> list[KnownProject]:
        pages = ((category, self.projects_of(name)) for name, category in self.categories.items())
        return list_projects(pages, self.newest, Counter(entry.project for entry in self.book.values()))

    def _with_project(self, entry: Entry) -> Entry:
        key = self.project_key(entry.project)
        if entry.archived and entry.section and not key:
            # It left before its section was given a key.
            key = self.project_in(self.projects.get((entry.category, entry.section), ""))
        return entry if key == entry.project else entry._replace(project=key)
