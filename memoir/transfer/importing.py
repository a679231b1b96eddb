"""Putting what a reader found into the book: once, never what was forgotten, and only as much as fits."""

import os
import re
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memoir.book.model import TYPED, WEIGHTS, Category, Entry, checked_confidence, derive_id
from memoir.book.names import checked_name, name_for
from memoir.errors import InvalidInput
from memoir.settings import Settings
from memoir.store.draft import Draft
from memoir.store.forgotten import buried
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.store.project import find_project
from memoir.store.transaction import preview, transaction
from memoir.text.compare import fingerprint
from memoir.text.message import Project
from memoir.transfer.formats.recognise import read_source
from memoir.transfer.formats.source import Found, Skipped, Source, label

DEFAULT_CATEGORY = Category("imported", "Imported", "Moved in from another memory · edit by hand freely")


@dataclass
class Imported:
    format: str
    added: list[Entry]
    skipped: list[Skipped]
    known: int  # how many of the skipped the book had already

    def to_dict(self) -> dict[str, Any]:
        added, skipped = [entry.to_dict() for entry in self.added], [one._asdict() for one in self.skipped]
        return {"format": self.format, "added": added, "skipped": skipped}


def import_path(
    layout: Layout,
    settings: Settings,
    path: Path,
    *,
    category: str = "",
    conf: str = "",
    everywhere: bool = False,
    dry_run: bool = False,
    who: str = "python",
) -> Imported:
    """`category` and `conf` override what the source says. It is one change, so one `undo` takes it back."""
    if conf:
        conf = checked_confidence(conf)
    if category:
        category = checked_name(category)
    source = read_source(path, time.time())
    project = Project() if everywhere else _project_of(path)
    changing = bool(source.found) and not dry_run
    with transaction(layout, settings, who) if changing else nullcontext(preview(layout, settings)) as draft:
        draft.subject = f"Import {label(path.name)}"
        draft.load_archive()
        # Into an empty book, a book comes whole: its titles, its order, and however many entries it had.
        is_restore = source.format == "memoir" and not draft.entries and not category
        fresh, known = _new_to_the_book(draft, source)
        entries = [entry._replace(conf=conf or entry.conf, category=category or entry.category) for entry in fresh]
        if project.key and source.format == "markdown":
            entries = [_in_project(draft, source, entry, project, category) for entry in entries]
        if not is_restore:
            entries = _fitted(draft, entries)
        homes = _categories(draft, source, entries, is_restore)
        added = [draft.put(entry._replace(category=homes[entry.category])) for entry in entries]
        keys = {(homes[name], section): key for (name, section), key in source.projects.items() if name in homes}
        draft.projects = keys | draft.projects
    return Imported(source.format, added, source.skipped, known)


def _project_of(path: Path) -> Project:
    """The project of a repository's instructions file, whose entries should come up in that repository only."""
    is_instructions = path.name.lower() in ("claude.md", "claude.local.md", "agents.md", "gemini.md")
    project = find_project(path.absolute().parent) if is_instructions else Project()
    return Project() if project.root == os.path.realpath(Path.home()) else project


def _in_project(draft: Draft, source: Source, entry: Entry, project: Project, category: str) -> Entry:
    category = category or "projects"
    is_taken = any(
        key != project.key and title.partition(" / ")[0] == project.name for (_, title), key in draft.projects.items()
    )
    section = label(" / ".join(filter(None, (project.distinct_name if is_taken else project.name, entry.section))))
    source.projects[category, section] = project.key
    return entry._replace(category=category, section=section)


def _new_to_the_book(draft: Draft, source: Source) -> tuple[list[Entry], int]:
    # An id that follows from the text lets a second import know an entry that was reworded since.
    candidates = [
        Found(entry._replace(id=entry.id or derive_id("import", fingerprint(entry.text))), where)
        for entry, where in source.found
    ]
    held = {fingerprint(entry.text): id for id, entry in draft.entries.items()}
    forgotten = {entry.id for entry, _ in buried((found.entry for found in candidates), draft.tombstones.values())}
    retired = _retired(draft.layout)
    fresh: dict[str, Entry] = {}
    twins, known = {}, 0
    for (entry, where), original in zip(candidates, source.found, strict=True):
        key = fingerprint(entry.text)
        if twin := held.get(key) or (entry.id if entry.id in draft.entries else ""):
            twins[entry.id] = twin
            if twin in draft.entries:
                known += 1
            source.skip(where, entry.text, f"it repeats {twin}" if twin in fresh else f"already in the book as {twin}")
        elif entry.id in forgotten or entry.id in draft.tombstones:
            source.skip(where, entry.text, "it was forgotten; `memoir note` adds it again")
        elif entry.id in retired:
            source.skip(where, entry.text, f"a rewrite has since retired or merged it; see `memoir why {entry.id}`")
        else:
            id = entry.id
            while id in fresh:
                id = derive_id(id, entry.text)
            fresh[id] = entry._replace(id=id)
            if not original.entry.id:  # a book keeps the twins that its owner typed
                held[key] = id
    for id, entry in fresh.items():
        links = (link._replace(target=twins.get(link.target, link.target)) for link in entry.links)
        fresh[id] = entry._replace(links=tuple(links))
    return list(fresh.values()), known


def _retired(layout: Layout) -> set[str]:
    git = Git.find(layout)
    log = git.run("log", "--format=%B", "--grep=^retired ", "--grep=^merged ") if git and git.head() else b""
    return set(re.findall(r"(?m)^(?:retired|merged) ([\w-]+):", log.decode(errors="replace")))


def _fitted(draft: Draft, entries: list[Entry]) -> list[Entry]:
    """The surest, most important and newest get the room that the book has left. Nothing in it is displaced."""
    room = min(draft.settings["bookEntryLimit"], draft.settings["distillMaxItems"]) - len(draft.book)
    ranked = sorted(
        (entry for entry in entries if not entry.archived),
        key=lambda entry: (entry.pin, entry.src == TYPED, WEIGHTS[entry.conf], entry.imp, entry.at),
        reverse=True,
    )
    surplus = {entry.id for entry in ranked[max(0, room) :] if not entry.pin}
    return [entry._replace(archived=True) if entry.id in surplus else entry for entry in entries]


def _categories(draft: Draft, source: Source, entries: list[Entry], is_restore: bool) -> dict[str, str]:
    """The book's name for each category of the source. Those that get an entry are created."""
    used = {entry.category for entry in entries if not entry.archived}
    homes: dict[str, str] = {}
    for name in dict.fromkeys([*source.categories, *(entry.category for entry in entries)]):
        wanted = (
            source.categories.get(name) or Category(name, name[:1].upper() + name[1:]) if name else DEFAULT_CATEGORY
        )
        found = draft.find_category(wanted.name)
        found = found or (None if is_restore and name != wanted.title else draft.find_category(wanted.title))
        homes[name] = found.name if found else _file_name(wanted.name, [*draft.categories, *homes.values()])
        if found and is_restore and name in source.categories:
            draft.categories[found.name] = wanted._replace(name=found.name)
        elif not found and (name in used or (is_restore and name in source.categories)):
            draft.ensure_category(wanted._replace(name=homes[name]))
    if is_restore:
        order = [homes[name] for name in source.categories]
        draft.categories = {name: draft.categories[name] for name in order} | draft.categories
    return homes


def _file_name(wanted: str, taken: list[str]) -> str:
    try:
        name = checked_name(wanted)
    except InvalidInput:
        return name_for(wanted, taken)
    # Agents load files of these names as instructions.
    return name_for(name, taken) if name.lower() in ("agents", "claude", "gemini") else name
