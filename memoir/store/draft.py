"""A working copy of the book. It writes nothing: `planning` turns it into files, and `transaction` commits them."""

from collections.abc import Mapping
from typing import Any

from memoir.book.changes import CategoryChange, Cause, EntryChange, Overruled, compare, compare_categories
from memoir.book.model import TYPED, Category, Entry, derive_id
from memoir.book.names import ARCHIVE, find_category, name_for, name_key, place_of, starters
from memoir.book.projects import all_keys, keys_of, name_in
from memoir.errors import InvalidInput
from memoir.store.clock import Clock
from memoir.store.files import read_bytes, read_state
from memoir.store.forgetting import Tombstone, parse_tombstones, with_sound_times
from memoir.store.index import read_index
from memoir.store.journal import decoded
from memoir.store.layout import FORGOTTEN, ORDER, Layout, list_lines
from memoir.store.misplaced import misplaced_pages
from memoir.store.reading import LoadedBook
from memoir.store.state import MARKS
from memoir.text.message import Project
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.times import day_of, start_of


class Draft(LoadedBook):
    def __init__(self, layout: Layout, settings: Mapping[str, Any], now: float) -> None:
        super().__init__(layout, now)
        self.settings = settings
        self.misplaced = misplaced_pages(layout)  # where each file that was moved into a subfolder is now
        self.lists = {name: read_bytes(layout.root / name) for name in (ORDER, FORGOTTEN)}
        self.replaced: dict[str, str | None] = {}
        self._unused_pages: set[str] = set()  # made by `page_for`, and written only if they get an entry

        self._marks = read_state(MARKS.path(layout))
        self.moments: dict[str, float] = dict(self._marks.get("moments", {}))  # `at`, to the second
        self.own_titles: dict[str, str] = dict(self._marks.get("titles", {}))  # those that memoir chose, by category
        self.own_descriptions: dict[str, str] = dict(self._marks.get("descriptions", {}))
        self._clock = Clock(layout, now)
        self.written_tombstones = parse_tombstones(list_lines(self.lists[FORGOTTEN]))
        self.first_tombstones = with_sound_times(self.written_tombstones, self._clock)
        self.tombstones = dict(self.first_tombstones)

        # For the commit.
        self.subject = ""
        self.causes: dict[str, Cause] = {}
        self.overruled: list[Overruled] = []
        self.trailers: dict[str, object] = {}
        self.consumed: list[str] = []
        self.state: dict[str, dict[str, Any]] = {}

    def unread_texts(self) -> list[str]:
        """The files that hold entries and are not read: those moved into a subfolder, and conflict copies."""
        files = [self.layout.root / path for path in [*self.misplaced.values(), *self.conflict_copies]]
        return [decoded(read_bytes(file)) or "" for file in files]

    # Entries

    def new_id(self, *seed: object) -> str:
        id = derive_id(*seed)
        while id in self.before or id in self.tombstones or self.peek([id]):
            id = derive_id(id)
        return id

    def put(self, entry: Entry, moment: float | None = None) -> Entry:
        """Add or change an entry, and return it as stored. `moment` is when its text was said, if the text is new.

        In the book its place decides its `project`. But one that arrives with a project, from the archive, the
        history or an import, goes to that project's page unless its place is that project's already.
        """
        old = self.fetch([entry.id]).get(entry.id)
        if entry.said or entry.found:  # nobody sees these in a list, so no secret may get in by them
            entry = entry._replace(said=mask(entry.said), found=mask(entry.found))
        if entry.archived:
            by_place = "" if old and old.archived else self.project_at(entry.category, entry.section)
            entry = entry._replace(project=self.project_key(entry.project) or by_place)
        elif old is None:
            entry = self._placed(self._in_its_project(entry))
        elif old.archived:
            entry = self._placed(self._in_its_project(self._revived(entry)))
        elif (entry.category, entry.section) == (old.category, old.section) and old.project:
            entry = entry._replace(project=old.project)
        else:
            entry = self._placed(entry)
        if moment is not None:
            entry = entry._replace(at=day_of(moment))
            self.moments[entry.id] = moment
        self.entries[entry.id] = entry
        self.tombstones.pop(entry.id, None)
        return entry

    def put_back(self, version: Entry, moment: float | None = None) -> Entry:
        """Make an earlier version of an entry the one in the book. It belongs to whom it belonged then.

        It keeps its date. `moment` is when it was put back, so that it outranks the talk that displaced it.
        """
        entry = self._in_its_project(self._revived(version._replace(archived=False)))
        if not entry.project and self.project_at(entry.category, entry.section):
            entry = entry._replace(category=self.personal_category(self._starters()[0]).name, section="")
        if moment is not None:
            self.moments[entry.id] = moment
        return self.put(entry)

    def _revived(self, entry: Entry) -> Entry:
        """Without an `until` that has passed, or the next write would archive it again."""
        return entry._replace(until="") if entry.has_ended(day_of(self.now)) else entry

    def _placed(self, entry: Entry) -> Entry:
        """The entry with the project of its place. Its category is created if need be."""
        name = entry.category
        if name not in self.categories:
            name = self.ensure_category(self._archived_category(name)).name
        return entry._replace(category=name, project=self.project_at(name, entry.section))

    def remove(self, id: str, cause: Cause, merged_into: str = "") -> None:
        self.fetch([id])
        self.entries.pop(id, None)
        self.causes[id] = cause
        if merged_into:
            self.fetch(entry.id for entry in read_index(self.layout, lambda index: index.linking_to(id)))
            for entry in [e for e in self.entries.values() if any(link.target == id for link in e.links)]:
                links = (link._replace(target=merged_into) if link.target == id else link for link in entry.links)
                self.entries[entry.id] = entry._replace(links=tuple(links))

    def forget(self, entry: Entry) -> None:
        self.remove(entry.id, Cause("forgotten"))
        self.tombstones[entry.id] = Tombstone.of(entry, self.now)

    def moment_of(self, entry: Entry) -> float:
        """When the entry's text last changed or was put back, as exactly as it is known."""
        moment = self.moments.get(entry.id, 0.0)
        if entry.at and day_of(moment) < entry.at:
            moment = start_of(entry.at) or 0.0
        return self._clock.corrected(moment)

    # Categories

    def find_category(self, wanted: str) -> Category | None:
        return find_category(wanted, self.categories.values())

    def ensure_category(self, category: Category, own_title: bool = False) -> Category:
        """The category of that name, created if there is none. Raises InvalidInput if its file is unreadable."""
        key = name_key(category.name)
        for path, problem in self.problems.items():
            if name_key(path) == f"{key}.md":
                raise problem
        if existing := next((c for c in self.categories.values() if name_key(c.name) == key), None):
            return existing
        self.categories[category.name] = category
        if own_title:
            self.own_titles[category.name] = category.title
            self.own_descriptions[category.name] = category.description
        return category

    def personal_category(self, category: Category) -> Category:
        """Like `ensure_category`, but where a project's page has the name, a category beside that page."""
        pages = [name for name in self.categories if self.is_project_page(name)]
        if name_key(category.name) in map(name_key, pages):
            category = category._replace(name=name_for(category.name, pages))
        return self.ensure_category(category, own_title=True)

    def delete_category(self, name: str) -> None:
        """Its entries go to the archive as they are, pins included. A file with the owner's prose is refused."""
        if (page := self.page_of(name)) and page.has_prose:
            raise InvalidInput(
                f"{name}.md holds text besides entries; delete it in your editor", "holds-prose", file=f"{name}.md"
            )
        for entry in [entry for entry in self.entries.values() if entry.category == name and not entry.archived]:
            self.put(entry._replace(archived=True))
        del self.categories[name]

    def has_owners_text(self, name: str) -> bool:
        """Whether the category's file holds more than entries: prose, a description or an empty section."""
        if (page := self.page_of(name)) is None:
            return False
        is_described = page.category.description not in ("", self.own_descriptions.get(name))
        return page.has_prose or is_described or any(part.title and not part.items for part in page.sections)

    @property
    def written_categories(self) -> dict[str, Category]:
        """The categories that will have a file."""
        unused = self._unused_pages - {entry.category for entry in self.entries.values() if not entry.archived}
        return {name: category for name, category in self.categories.items() if name not in unused}

    def _archived_category(self, name: str) -> Category:
        """A deleted category, under the title that its archive file remembers."""
        info = self.files.get(f"{ARCHIVE}/{name}.md")
        return Category(name, info.title if info and info.title else name)

    def _starters(self) -> list[Category]:
        return starters(self.settings["memoryLanguage"] or self.settings["locale"])

    # Projects

    def page_for(self, project: Project) -> Category:
        """The project's page, created if it has none. Raises InvalidInput if its file is unreadable."""
        key = self.project_key(project.key)
        for name, category in self.categories.items():
            if self.project_at(name, "") == key:
                return category
        for path, problem in self.problems.items():
            if "/" not in path and self.project_in(self.reader.seen_page(path).projects.get("", "")) == key:
                raise problem
        category = self._new_page(project._replace(key=key))
        self.categories[category.name] = category
        self.projects[category.name, ""] = ",".join(all_keys(key, self.newest))
        self._unused_pages.add(category.name)
        return category

    def _new_page(self, project: Project) -> Category:
        """Named as it was before it was deleted, else after the repository. No starter's name is taken."""
        owners = {path: self.project_in(info.projects.get("", "")) for path, info in self.files.items()}
        others = [*(path for path in owners if "/" not in path or owners[path] != project.key), *self.misplaced]
        taken = {*self.categories, *(place_of(path)[0] for path in others), *(c.name for c in self._starters())}
        taken = set(map(name_key, taken))
        for path, owner in owners.items():
            if owner == project.key and name_key(name := place_of(path)[0]) not in taken:
                return self._archived_category(name)
        is_free = name_for(project.name, ()) not in taken and not self.find_category(project.name)
        title = shorten(project.name if is_free else project.distinct_name, 80)
        return Category(name := name_for(title, taken), title or name)

    def _in_its_project(self, entry: Entry) -> Entry:
        """The entry where it is if that place is its project's, else on the project's page."""
        key = self.project_key(entry.project)
        if not key or (entry.category in self.categories and self.project_at(entry.category, entry.section) == key):
            return entry
        if "/" in key:
            name = key.rpartition("/")[2]
        else:  # a root commit tells no name, but the entry's old heading does
            was_section = entry.section and (entry.category in self.categories or entry.category == "projects")
            name = name_in(entry.section) if was_section else entry.category
        return self._on_page(entry, Project(key, name))

    def _on_page(self, entry: Entry, project: Project) -> Entry:
        """On the project's page, without the project's name in its section: `atlas / Tests` becomes `Tests`."""
        is_named = name_key(name_in(entry.section)) == name_key(project.name)
        section = entry.section.partition(" / ")[2] if is_named else entry.section
        return entry._replace(category=self.page_for(project).name, section=section)

    def adopt_sections(self, project: Project) -> bool:
        """Move the entries of the project's keyed sections to its page, and say whether there were any.

        Pins, typed lines and prose stay, and so does the key of a section that keeps any of those. Whether there
        is anything to move is noted when a file is indexed, so asking costs nothing.
        """
        key, moved = self.project_key(project.key), False
        if not any(self.project_key(one) == key for info in self.files.values() for one in info.to_move):
            return False
        for name, part in [place for place in self.projects if place[1] and self.project_at(*place) == key]:
            if self.project_at(name, "") == key or (page := self.page_of(name)) is None:
                continue
            held = [e for e in self.entries.values() if (e.category, e.section, e.archived) == (name, part, False)]
            movable = [entry for entry in held if not entry.pin and entry.src != TYPED]
            for entry in movable:
                self.put(self._on_page(entry, project))
                moved = True
            has_prose = any(section.has_prose for section in page.sections if section.title == part)
            if movable and movable == held and not has_prose and not self._archive_needs_key(name, part):
                del self.projects[name, part]
        return moved

    def _archive_needs_key(self, name: str, section: str) -> bool:
        """Whether archived entries have their project only from this section of the book."""
        pages = filter(None, (self.load(path) for path in self.files if place_of(path) == (name, True)))
        return any(s.title == section and s.items and not s.project for page in pages for s in page.sections)

    def join_keys(self) -> bool:
        """Add each project's new key to its `project=`, and say whether there was one."""
        joined = False
        for place, value in self.projects.items():
            if (newest := self.project_in(value)) not in keys_of(value):
                self.projects[place] = ",".join(dict.fromkeys([*keys_of(value), *all_keys(newest, self.newest)]))
                joined = True
        return joined

    # The result

    def replace_file(self, path: str, text: str | None) -> None:
        """Write or delete a whole versioned file. This wins over changes to its entries."""
        self.replaced[path] = text

    def changes(self) -> list[EntryChange]:
        return compare(self.before, self.entries, self.causes)

    def category_changes(self) -> list[CategoryChange]:
        return compare_categories(self.first_categories, self.written_categories)

    def marks(self) -> dict[str, dict[str, Any]]:
        """The state file of moments and of memoir's own titles, by its name; nothing if it is up to date."""
        in_book = {id for id, entry in self.entries.items() if not entry.archived}
        left = (self.before.keys() | self.entries.keys()) - in_book
        marks = {
            "moments": {id: moment for id, moment in self.moments.items() if id not in left},
            "titles": {name: title for name, title in self.own_titles.items() if name in self.categories},
            "descriptions": {name: text for name, text in self.own_descriptions.items() if name in self.categories},
        }
        return {} if marks == self._marks else {MARKS.pattern: marks}
