"""The whole book or one project's part of it, archive included, as JSON or as one Markdown file."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.model import Category, Entries, Entry
from memoir.book.names import place_of
from memoir.book.projects import keys_of
from memoir.book.writer import new_page, with_entries
from memoir.errors import Refused
from memoir.store.files import replace, storage_errors
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.text.message import Project
from memoir.transfer.formats.own import ARCHIVE_HEADING, VERSION


class _Contents(NamedTuple):
    categories: list[Category]
    projects: dict[str, dict[str, str]]  # each `project=` of the book, by category and section
    entries: list[Entry]


def export(layout: Layout, file: Path | None = None, *, markdown: bool = False, project: Project | None = None) -> str:
    """The export's text. It is also written to `file`, which must not exist yet."""
    contents = read_index(layout, lambda index: _contents(index, project))
    text = _as_markdown(contents) if markdown else _as_json(contents)
    if file:
        if file.exists():
            raise Refused(f"{file} exists; name a new file, or use --block to add the book to this one")
        with storage_errors():
            replace(file, text.encode(errors="replace"))
    return text


def _contents(index: Index, project: Project | None) -> _Contents:
    projects = {place_of(path)[0]: index.files[path].projects for path in index.paths()}
    if not (project and project.key):
        return _Contents(index.categories(), projects, index.all_entries())
    key = index.project_key(project.key)
    projects = {
        name: {section: value for section, value in values.items() if index.project_key(keys_of(value)[-1]) == key}
        for name, values in projects.items()
    }
    categories = [category for category in index.categories() if projects[category.name]]
    return _Contents(categories, projects, [entry for entry in index.all_entries() if entry.project == key])


def _as_json(contents: _Contents) -> str:
    categories, projects, entries = contents
    document: dict[str, Any] = {
        "memoir": VERSION,
        "categories": [category._asdict() | {"projects": projects[category.name]} for category in categories],
        "entries": list(map(_record, entries)),
    }
    text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    return re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)  # JSON escapes the other controls


def _record(entry: Entry) -> dict[str, Any]:
    """Its public fields, and those that only a book needs."""
    inner = {"replaces": entry.replaces, "about": entry.about, "extra": entry.extra}
    return entry.to_dict() | {"links": [link.to_dict() for link in entry.links], **inner}


def _as_markdown(contents: _Contents) -> str:
    """One `#` part for each category, and for each project that has entries in a category's archive."""
    known = {category.name: category for category in contents.categories}
    groups: dict[tuple[str, bool, str], Entries] = {}
    for entry in contents.entries:
        place = (entry.category, entry.archived, entry.project if entry.archived else "")
        groups.setdefault(place, {})[entry.id] = entry
    pages = []
    for (name, archived, key), group in groups.items():
        category = known.get(name, Category(name, name))
        if archived:
            page, keys = new_page(Category(name, ARCHIVE_HEADING + category.title), archived=True), {"": key}
        else:
            page, keys = new_page(category), contents.projects[name]
        pages.append(with_entries(page, group, keys).text)
    return "\n".join(pages)
