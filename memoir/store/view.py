"""The one way out. All that an agent or a model is given passes through a `View`, error messages included.

It applies project, exclusions, end dates, forgetting and masking, so that no tool decides that for itself.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memoir.book.model import Entry
from memoir.store.checkouts import Checkout, Outdated
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.project import is_excluded
from memoir.text.message import Project, digest
from memoir.text.secrets import mask
from memoir.text.sentences import one_line
from memoir.text.times import day_of

if TYPE_CHECKING:
    from memoir.store.forgetting import Forgotten

T = TypeVar("T")


class View:
    """Memory as it may be seen from one project. The key of `project` may be one that it had earlier."""

    def __init__(self, layout: Layout, settings: Mapping[str, Any], project: Project | None = None) -> None:
        self.layout, self.project, self.now = layout, project or Project(), time.time()
        self._patterns, self._today = settings["excludeProjects"], day_of(self.now)
        self.may_hold_secrets = True  # the index may know that no entry does; masking takes a third of a hook's time
        self._checkout = Checkout(layout, self.project)
        self._excluded: dict[str, bool] = {"": False}
        if self.project.root:  # by its key alone, the search for it would be slower
            self.admits(self.project)

    def read(self, use: Callable[[Index], T]) -> T:
        """As `read_index`. A hook that finds no index waits only for the personal pages and this project's."""
        return read_index(self.layout, use, needs=self.project.key)

    def stamp(self, index: Index) -> str:
        """Changes with whatever the view's answers rest on, so that they need not be asked for at every message."""
        pages = (info.checksum for info in index.files.values())
        return digest(self.project, self._patterns, self._today, _saved_at(self._checkout.path), *pages)

    def admits(self, project: Project) -> bool:
        """Whether anything of this project may be given. Of another project, that is only what is asked for by name."""
        if project.key not in self._excluded:
            self._excluded[project.key] = is_excluded(self.layout, project, self._patterns)
        return not self._excluded[project.key]

    def shows(self, entry: Entry) -> bool:
        """Whether it may be given when it is asked for."""
        if entry.has_ended(self._today) or not self.admits(Project(entry.project)):
            return False
        return not (self._is_here(entry) and self._checkout.is_replaced(entry))

    def volunteers(self, entry: Entry) -> bool:
        """Whether it may be given unasked. What the user said is, outdated or not: only they can take it back."""
        return self.shows(entry) and (entry.is_users or entry.pin or not self.why_outdated(entry))

    def why_outdated(self, entry: Entry) -> Outdated | None:
        return self._checkout.why_outdated(entry) if self._is_here(entry) else None

    def foreign_branch(self, entry: Entry) -> str:
        """The branch on which alone it holds, unless this checkout has that branch's work."""
        return self._checkout.foreign_branch(entry) if entry.branch else ""

    def caveat(self, entry: Entry) -> str:
        """Why it may not hold in this checkout, if there is a reason."""
        if branch := self.foreign_branch(entry):
            return self.masked(one_line(f"only on the unmerged branch {branch}, no fact here"))
        return self.masked(one_line(f"may be outdated: {why}")) if (why := self.why_outdated(entry)) else ""

    @property
    def awaits_comparison(self) -> bool:
        """Whether the code has moved on since the project's entries were compared with it."""
        return self._checkout.has_moved

    def text_of(self, entry: Entry, heading: str = "") -> str:
        return mask(heading + entry.text) if self.may_hold_secrets else heading + entry.text

    def masked(self, text: str) -> str:
        """A title, an error, a line of code, or other text that nobody said in a conversation."""
        return mask(text)

    def talk(self, text: str, said_at: float, role: str = "assistant", project: str | None = None) -> str:
        """Words of a conversation, by default in this project, without what has been forgotten since."""
        return mask(self._forgotten.hide(text, said_at, role, self.project.key if project is None else project))

    def _is_here(self, entry: Entry) -> bool:
        return bool(entry.project and self.project.root)

    @cached_property
    def _forgotten(self) -> "Forgotten":
        from memoir.store.forgetting import forgotten

        return forgotten(self.layout)


def _saved_at(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return 0
