"""The whole book, archive included, as JSON or as one Markdown file."""

import json
from pathlib import Path
from typing import Any

from memoir.book.model import Category, Entries, Entry
from memoir.book.names import place_of
from memoir.book.writer import new_page, with_entries
from memoir.errors import Refused
from memoir.store.files import replace
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.transfer.formats.own import ARCHIVE_HEADING, VERSION

_Projects = dict[str, dict[str, str]]  # keys by category and section


def export(layout: Layout, file: Path | None = None, *, markdown: bool = False) -> str:
    """The export's text. It is also written to `file`, which must not exist yet."""
    text = export_markdown(layout) if markdown else json.dumps(export_json(layout), ensure_ascii=False, indent=2) + "\n"
    if file:
        if file.exists():
            raise Refused(f"{file} exists; name a new file, or use --block to add the book to this one")
        replace(file, text.encode(errors="replace"))
    return text


def export_json(layout: Layout) -> dict[str, Any]:
    categories, projects, entries = read_index(layout, _contents)
    return {
        "memoir": VERSION,
        "categories": [category._asdict() | {"projects": projects[category.name]} for category in categories],
        "entries": [
            entry.to_dict() | {"links": [link._asdict() for link in entry.links], "extra": list(entry.extra)}
            for entry in entries
        ],
    }


def export_markdown(layout: Layout) -> str:
    categories, projects, entries = read_index(layout, _contents)
    known = {category.name: category for category in categories}
    groups: dict[tuple[str, bool], Entries] = {}
    for entry in entries:
        groups.setdefault((entry.category, entry.archived), {})[entry.id] = entry
    pages = []
    for (name, archived), group in groups.items():
        category = known.get(name, Category(name, name))
        heading = Category(name, ARCHIVE_HEADING + category.title) if archived else category
        pages.append(with_entries(new_page(heading, archived), group, projects[name]).text)
    return "\n".join(pages)


def _contents(index: Index) -> tuple[list[Category], _Projects, list[Entry]]:
    projects: _Projects = {}
    for path in [*index.paths(archived=True), *index.paths()]:
        projects.setdefault(place_of(path)[0], {}).update(index.files[path].projects)
    return index.categories(), projects, index.all_entries()
