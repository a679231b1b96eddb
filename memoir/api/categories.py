"""Listing, creating, renaming, ordering and deleting categories."""

import builtins
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from memoir.book.model import Category, checked_label
from memoir.book.names import name_for, name_key, place_of
from memoir.book.projects import keys_of
from memoir.errors import InvalidInput, NotFound
from memoir.store.draft import Draft
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.transaction import transaction


class Categories:
    def __init__(self, layout: Layout, settings: Settings, who: str) -> None:
        self._layout, self._settings, self._who = layout, settings, who

    def list(self) -> builtins.list[dict[str, Any]]:
        """In the book's order: `name`, `title`, `description`, `entries` (a count), `problem` and `project`.

        `project` is the key of the project whose page it is, and empty for any other category.
        """

        def describe(index: Index) -> list[dict[str, Any]]:
            rows = []
            for category, path in zip(index.categories(), index.paths(), strict=False):
                info = index.files[path]
                keys = keys_of(info.projects.get("", ""))
                project = index.project_key(keys[-1]) if keys else ""
                rows.append(category._asdict() | {"entries": info.size, "problem": info.problem, "project": project})
            return rows

        return read_index(self._layout, describe)

    def archived(self) -> builtins.list[dict[str, str]]:
        """`name` and `title` of those with entries in the archive. A deleted one has the title that it had last."""

        def describe(index: Index) -> list[dict[str, str]]:
            titles = {one.name: one.title for one in (*index.categories(archived=True), *index.categories())}
            names = (place_of(path)[0] for path in index.paths(archived=True) if index.files[path].size)
            return [{"name": name, "title": titles[name]} for name in dict.fromkeys(names)]

        return read_index(self._layout, describe)

    def create(self, title: str, description: str = "") -> str:
        """Returns the name of its file, without `.md`."""
        title = _checked_title(title)
        with self._change(f"Create the category {title}") as draft:
            _require_free(draft, title)
            name = name_for(title, [*draft.categories, *(place_of(path)[0] for path in draft.problems)])
            draft.ensure_category(Category(name, title, checked_label(description, "description")))
        return name

    def rename(self, category: str, title: str) -> None:
        """Change its title. The file keeps its name, so that nothing which refers to it breaks."""
        title = _checked_title(title)
        with self._change(f"Retitle {category}") as draft:
            found = _existing(draft, category)
            _require_free(draft, title, found)
            draft.categories[found.name] = found._replace(title=title)

    def reorder(self, categories: Sequence[str]) -> None:
        """These come first, in this order."""
        with self._change("Reorder the categories") as draft:
            first = {found.name: found for found in (_existing(draft, name) for name in categories)}
            draft.categories = first | draft.categories

    def delete(self, category: str) -> None:
        """Its entries go to the archive. A file that holds the owner's prose is theirs to delete."""
        with self._change(f"Delete the category {category}") as draft:
            draft.delete_category(_existing(draft, category).name)

    @contextmanager
    def _change(self, subject: str) -> Iterator[Draft]:
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = subject
            yield draft


def _checked_title(title: str) -> str:
    if not (checked := checked_label(title, "title")):
        raise InvalidInput("the title is empty", "empty")
    return checked


def _existing(draft: Draft, category: str) -> Category:
    if found := draft.find_category(category):
        return found
    if error := draft.problems.get(f"{category}.md"):
        raise error
    known = ", ".join(draft.categories) or "none"
    raise NotFound(f"there is no category {category!r}; the book has: {known}", "no-category")


def _require_free(draft: Draft, title: str, but: Category | None = None) -> None:
    """Only titles count. A file keeps its name when it is retitled, and a new one gets a name that is free."""
    for category in draft.categories.values():
        if name_key(category.title) == name_key(title) and category != but:
            raise InvalidInput(
                f"there is a category {category.title!r} already", "category-taken", title=category.title
            )
