"""Where imported entries go: a project's on its page, and a personal one never into a project's place."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memoir.book.model import Category, Entry
from memoir.book.names import checked_name, name_for, name_key
from memoir.book.projects import keys_of, name_in
from memoir.errors import InvalidInput
from memoir.rules import is_personal
from memoir.store.draft import Draft
from memoir.store.layout import Layout
from memoir.store.project import find_project, identify, project_of_gone_folder
from memoir.store.view import View
from memoir.text.message import Project
from memoir.transfer.formats.source import FEEDBACK, PERSONAL, Found, Source, label

DEFAULT_CATEGORY = Category("imported", "Imported", "Moved in from another memory · edit by hand freely")

_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "gemini.md", "qwen.md", "copilot-instructions.md")
_RULES = (".cursor", ".cursorrules", ".claude", ".github")  # a file or a folder, at any depth in the repository
_RECORDS_READ = 20


class Placer:
    def __init__(
        self,
        draft: Draft,
        source: Source,
        project: Project,
        named: list[Project],
        category: str,
        everywhere: bool,
        is_restore: bool,
    ) -> None:
        """`project` takes what has none of its own, `category` takes everything, and `everywhere` unties all.

        `named` has the projects that the source names by a folder.
        """
        self._draft, self._source, self._category = draft, source, category
        self._everywhere, self._is_restore = everywhere, is_restore
        self._key = draft.project_key(project.key)
        current = (one._replace(key=draft.project_key(one.key)) for one in (*named, project))
        self._projects = {one.key: one for one in current}
        self._homes: dict[str, str] = {}  # the book's name for each category of the source
        # The book may know a project of the source by one of its older keys.
        self._keys = {
            keys[-1]: next((draft.project_key(key) for key in reversed(keys) if key in draft.newest), keys[-1])
            for keys in filter(None, map(keys_of, source.projects.values()))
        }

    def with_project(self, found: Found) -> Entry:
        """The entry with the key that its project has in this book."""
        entry = found.entry
        is_about_the_user = entry.category in PERSONAL and not entry.id
        if entry.category == FEEDBACK and not entry.id:
            entry, is_about_the_user = entry._replace(category="preferences"), is_personal(entry.text)
        if self._everywhere:
            return entry._replace(project="")
        if entry.project:
            return entry._replace(project=self._key_in_book(entry.project))
        return entry if is_about_the_user else entry._replace(project=self._key)

    def put(self, entries: list[Entry]) -> list[Entry]:
        draft, source = self._draft, self._source
        if self._is_restore:
            order = [self._home(name, create=True) for name in source.categories]
            draft.categories = {name: draft.categories[name] for name in order} | draft.categories
            draft.projects |= {(self._homes[name], part): keys for (name, part), keys in source.projects.items()}
        # The book's entries first, so that every category which gets one exists before the archive is filled.
        stored = {entry.id: draft.put(self._placed(entry)) for entry in sorted(entries, key=lambda e: e.archived)}
        return [stored[entry.id] for entry in entries]

    def _key_in_book(self, key: str) -> str:
        return self._keys.get(key) or self._draft.project_key(key)

    def _placed(self, entry: Entry) -> Entry:
        if entry.project:
            return self._in_project(entry)
        name = self._personal_home(self._category or entry.category, create=not entry.archived)
        is_a_projects_heading = self._draft.project_at(name, entry.section)
        return entry._replace(category=name, section="" if is_a_projects_heading else entry.section)

    def _in_project(self, entry: Entry) -> Entry:
        draft, source = self._draft, self._source
        project = self._projects.get(entry.project) or self._project_of(entry)
        if self._category:
            return self._in_section(entry, project)
        if self._is_restore:
            return entry._replace(category=self._home(entry.category, create=False))
        if entry.section and (entry.category, entry.section) in source.projects:  # a keyed section, as it was
            name = self._personal_home(entry.category, create=not entry.archived)
            if self._claim_section(name, entry.section, entry.project):
                return entry._replace(category=name)
        is_known = any(draft.project_at(name, "") == entry.project for name in draft.categories)
        page = draft.page_for(project)
        if not is_known and (keys := source.projects.get((entry.category, ""))) and entry.project in keys_of(keys):
            older = [key for key in keys_of(keys) if key not in draft.newest and key != entry.project]
            draft.projects[page.name, ""] = ",".join([*older, draft.projects[page.name, ""]])
        return entry._replace(category=page.name, section=_without_name(entry.section, project))

    def _project_of(self, entry: Entry) -> Project:
        """A project of an exported book, named as it was there."""
        page = self._source.categories.get(entry.category)
        if page and (entry.category, "") in self._source.projects:
            return Project(entry.project, name_in(page.title))
        if "/" in entry.project:
            return Project(entry.project, entry.project.rpartition("/")[2])
        return Project(entry.project, name_in(entry.section) or entry.category)

    def _in_section(self, entry: Entry, project: Project) -> Entry:
        """In the category that was asked for, under a heading that ties the entry to its project."""
        draft, topic = self._draft, _without_name(entry.section, project)
        if (page := draft.find_category(self._category)) and draft.project_at(page.name, "") == entry.project:
            return entry._replace(category=page.name, section=topic)
        name = self._personal_home(self._category, create=True)
        for title in (project.name, project.distinct_name):
            section = label(" / ".join(filter(None, (title, topic))))
            if self._claim_section(name, section, entry.project):
                return entry._replace(category=name, section=section)
        return entry._replace(category=draft.page_for(project).name, section=topic)

    def _claim_section(self, name: str, section: str, key: str) -> bool:
        """Tie a section to the project, unless that would take it from another project or from the person."""
        draft = self._draft
        if (name, section) in draft.projects or name not in draft.categories:
            return draft.project_at(name, section) == key
        if any((entry.category, entry.section) == (name, section) for entry in draft.entries.values()):
            return False
        draft.projects[name, section] = key
        return True

    def _personal_home(self, name: str, create: bool) -> str:
        home = self._home(name, create)
        if self._draft.is_project_page(home):
            return self._draft.personal_category(DEFAULT_CATEGORY).name
        return home

    def _home(self, name: str, create: bool) -> str:
        """The book's name for a category of the source."""
        draft = self._draft
        if name in self._homes and (not create or self._homes[name] in draft.categories):
            return self._homes[name]
        wanted = self._wanted(name)
        found = draft.find_category(wanted.name)
        if not found and (name == wanted.title or not self._is_restore):
            found = draft.find_category(wanted.title)
        if found and self._is_restore and found.name in self._homes.values():
            found = None  # two pages with one title stay two
        if found and not self._is_restore and draft.is_project_page(found.name):
            found = None
        taken = [*draft.categories, *self._homes.values()]
        home = self._homes[name] = self._homes.get(name) or (found.name if found else _file_name(wanted.name, taken))
        if found and self._is_restore and name in self._source.categories:
            draft.categories[home] = wanted._replace(name=home)
        elif create and not found:
            draft.ensure_category(wanted._replace(name=home))
        return home

    def _wanted(self, name: str) -> Category:
        if not name:
            return DEFAULT_CATEGORY
        return self._source.categories.get(name) or Category(name, name[:1].upper() + name[1:])


def _without_name(section: str, project: Project) -> str:
    """`Atlas / Tests` is `Tests` on the page of Atlas."""
    return section.partition(" / ")[2] if name_key(name_in(section)) == name_key(project.name) else section


def _file_name(wanted: str, taken: list[str]) -> str:
    try:
        name = checked_name(wanted)
    except InvalidInput:
        return name_for(wanted, taken)
    # Agents load files of these names as instructions.
    is_unfit = name.lower() in ("agents", "claude", "gemini") or name_key(name) in map(name_key, taken)
    return name_for(name, taken) if is_unfit else name


def project_of_file(layout: Layout, path: Path) -> Project:
    """The project that a file is for by where it lies. Empty for one that holds everywhere."""
    folder = _repository_of(path)
    return _identified(layout, folder) if folder else Project()


def take_to_named_projects(view: View, source: Source, otherwise: Project) -> list[Project]:
    """Give each entry for which the source names folders their project, and return those projects.

    One whose folders are unknown here goes to `otherwise`, or is skipped: as a personal entry, all work would get it.
    """
    named = {found.folders for found in source.found if found.folders is not None}
    projects = {folders: _project_in(view.layout, folders) for folders in named}
    taken = []
    for found in source.found:
        project = Project() if found.folders is None else projects[found.folders]
        if project is None and not otherwise.key:
            folder = label(found.folders[0]) if found.folders else "the folder that it is for"
            source.skip(found.where, found.entry.text, f"{folder} is unknown here; give --project or --everywhere")
            source.is_whole = False
        elif project and not view.admits(project):
            source.skip(found.where, "", "memoir is off in its project (see the setting excludeProjects)")
            source.is_whole = False
        else:
            taken.append(
                found._replace(entry=found.entry._replace(project=project.key)) if project and project.key else found
            )
    source.found = taken
    return [project for project in projects.values() if project]


def _project_in(layout: Layout, folders: tuple[str, ...]) -> Project | None:
    """That of the first folder that has one. Empty if they are the home or the like, and None if they are unknown."""
    paths = [os.path.expanduser(folder.removeprefix("\\\\?\\").replace("$HOME", "~")) for folder in folders]
    # A network path is not looked at, since that would contact its host.
    local = [path for path in paths if os.path.isabs(path) and not re.match(r"[\\/]{2}", path)]
    found = [_identified(layout, Path(p)) if os.path.isdir(p) else _project_above(layout, p) for p in local]
    return next((project for project in found if project and project.key), Project() if found and all(found) else None)


def _project_above(layout: Layout, gone: str) -> Project | None:
    """For a folder that is not there: the project that it was known to be in, or else the repository above it."""
    if project := project_of_gone_folder(layout, gone):
        return project
    parent = next(filter(os.path.isdir, Path(os.path.abspath(gone)).parents), None)
    return _identified(layout, parent) if parent and _root_of(parent) else None


def _identified(layout: Layout, folder: Path) -> Project:
    # `identify` takes notes in the book, which a dry run must not create.
    return identify(layout, folder) if layout.state.exists() else find_project(folder)


def _repository_of(path: Path) -> Path | None:
    """A folder of the repository. None for what holds everywhere, such as the files in the home folder."""
    path = Path(os.path.abspath(path))
    folder = path if path.is_dir() else path.parent
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        return next(filter(_root_of, _claude_folders(folder.parent)), None)
    if root := _root_of(folder):
        inside = Path(os.path.realpath(folder), path.name).relative_to(root).parts
        if path.name.lower() in _INSTRUCTIONS or any(part in _RULES for part in inside):
            return folder
    return None


def _root_of(folder: Path) -> str:
    """Some people keep their whole home folder in git, and that is no project."""
    root = find_project(folder).root if folder.is_dir() else ""
    return "" if root == os.path.realpath(Path.home()) else root


def _claude_folders(home: Path) -> Iterator[Path]:
    """The working folders that Claude Code's `projects/NAME` may stand for.

    NAME is the path with a dash for each sign. Its transcripts have the path itself, until they are cleaned away.
    """
    for transcript in sorted(home.glob("*.jsonl")):
        with suppress(OSError, ValueError), open(transcript, "rb") as file:
            for record in map(json.loads, islice(file, _RECORDS_READ)):
                if isinstance(record, dict) and isinstance(record.get("cwd"), str) and os.path.isabs(record["cwd"]):
                    yield Path(record["cwd"])
                    break
    drive = re.match(r"([A-Za-z])--", home.name)
    yield from _spelled_as(home.name, Path(f"{drive[1]}:/" if drive else home.anchor))


def _spelled_as(name: str, folder: Path) -> Iterator[Path]:
    spelling = re.sub(r"[^a-zA-Z0-9]", "-", str(folder))
    if spelling == name:
        yield folder
    elif name.startswith(spelling if folder == folder.parent else f"{spelling}-"):
        with suppress(OSError):
            for child in sorted(folder.iterdir()):
                yield from _spelled_as(name, child)
