"""What the last comparison with the code found for one checkout of a project. It is a cache.

`repository/comparison.py` writes it. Hooks only read it, and start no git process.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.model import Entry
from memoir.book.projects import keys_of
from memoir.store.files import read_state, write_state
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.state import CHECKOUT
from memoir.store.worktree import Worktree
from memoir.text.message import Project, digest

WANTED = ".wanted"  # beside a result, while the worker has yet to renew it
_SENTENCES = {
    "removed": "`{name}` was removed in {commit}",
    "renamed": "`{name}` was renamed to `{new}` in {commit}",
    "changed": "a change to `{name}` contradicts it, as of {commit}",
}


class Outdated(NamedTuple):
    """Why an entry no longer fits the code. As text it reads "`x` was removed in b042613"."""

    code: str  # "removed", "renamed", or "changed" if a model found so
    name: str
    commit: str
    new: str = ""  # the new name

    def __str__(self) -> str:
        return _SENTENCES[self.code].format(**self._asdict())

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"text": str(self)}


class Checkout:
    """Ask it about entries as the book has them, unmasked. Outside a repository it finds fault with none."""

    def __init__(self, layout: Layout, project: Project) -> None:
        self._layout, self._project = layout, project
        self.path = CHECKOUT.path(layout, f"{digest(project.root)}.json")
        self.names_path = self.path.with_suffix(".names")  # what spares the next comparison a search

    def why_outdated(self, entry: Entry) -> Outdated | None:
        """None for an entry that still holds, or was reworded since."""
        wording, why = self._result.get("outdated", {}).get(entry.id, ("", ()))
        return Outdated(*why) if why and wording == wording_of(entry) else None

    def foreign_branch(self, entry: Entry) -> str:
        """The name of the branch on which alone the entry holds, unless this checkout has that branch's work."""
        return "" if self._has_work_of(mark_key(entry)) else branch_name(entry.branch)

    def is_replaced(self, entry: Entry) -> bool:
        """Whether an entry of a branch whose work this checkout has holds in its place."""
        return not entry.pin and any(map(self._has_work_of, self._result.get("replaced", {}).get(entry.id, ())))

    @property
    def has_moved(self) -> bool:
        """Whether the project has entries, and another commit is checked out than they were compared with."""
        if not (self._worktree and (position := self._worktree.position)):
            return False
        if self._result.get("pages"):
            return position != self._result.get("position")
        return bool(pages_of(self._layout, self._project))

    @property
    def is_due(self) -> bool:
        """Whether the code, the project's page or an entry's branch has changed since the last comparison."""
        worktree, result = self._worktree, self._result
        return worktree is not None and (
            self.has_moved
            or any(saved_at(self._layout, page) != moment for page, moment in result.get("pages", {}).items())
            or any(bool(worktree.tip_of(name)) != exists for name, exists in result.get("branches", {}).items())
            or time.time() > result.get("expires", float("inf"))
        )

    def ask_worker_if_due(self, settings: Mapping[str, Any]) -> bool:
        """Says whether it did. The caller then wakes the worker."""
        is_look_owed = (
            looks_at_code(settings) and self._result.get("pages") and time.time() > self._result.get("look", 0)
        )
        if not (is_look_owed or self.is_due):
            return False
        with suppress(OSError):  # a read-only book can still be read
            write_state(self.path.with_suffix(WANTED), {"root": self._project.root})
            return True
        return False

    def put_off_look(self, until: float) -> None:
        """Let no worker be woken before then only to have a model look at the code. A new comparison ends that."""
        if self._result:
            write_state(self.path, self._result | {"look": until})

    def _has_work_of(self, key: str) -> bool:
        if not (key and self._worktree):
            return not key
        branch, position = self._worktree.branch, self._result.get("position", "")
        # After a switch, the last result speaks of another branch.
        is_current = branch_name(position) == branch if branch else position == self._worktree.position
        if is_current and key in self._result.get("contained", ()):
            return True
        return branch_name(key.partition(" ")[2]) == branch and key not in self._result.get("displaced", ())

    @cached_property
    def _worktree(self) -> Worktree | None:
        root = self._project.root
        return Worktree(Path(root)) if root and os.path.exists(f"{root}/.git") else None

    @cached_property
    def _result(self) -> dict[str, Any]:
        result = read_state(self.path) if self._project.root else {}
        return result if result.get("key") == self._project.key else {}


def looks_at_code(settings: Mapping[str, Any]) -> bool:
    """Whether a model may be shown changed lines."""
    return bool(settings["learnFromWork"] and settings["model"] and settings["autoDistill"])


def branch_name(mark: str) -> str:
    """Of an entry's `branch`, which is `name@commit`. The owner may have typed a name alone."""
    return mark.rpartition("@")[0] or mark


def mark_key(entry: Entry) -> str:
    """What is known of a marked entry's work is filed under this. Entries on different work can have the same mark."""
    return entry.branch and f"{entry.id} {entry.branch}"


def wording_of(entry: Entry) -> str:
    """What a verdict is filed under. An entry that is reworded or said again is judged anew."""
    return digest(entry.id, entry.text, entry.at)


def pages_of(layout: Layout, project: Project) -> list[str]:
    """The files of the book that hold the project's entries."""

    def find(index: Index) -> list[str]:
        keys = set(index.keys_of_project(project.key))
        values = ((path, value) for path in index.paths() for value in index.files[path].projects.values())
        return list(dict.fromkeys(path for path, value in values if keys.intersection(keys_of(value))))

    return read_index(layout, find, needs=project.key)


def entries_of(layout: Layout, project: Project) -> list[Entry]:
    """Without the archive's."""

    def find(index: Index) -> list[Entry]:
        entries = index.by_keys(index.keys_in_projects([project.key])).values()
        return [entry for entry in entries if not entry.archived]

    return read_index(layout, find, needs=project.key)


def saved_at(layout: Layout, page: str) -> int:
    with suppress(OSError):
        return os.stat(layout.root / page).st_mtime_ns
    return 0
