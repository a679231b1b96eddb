"""The one way out. All that an agent or a model is given passes through a `View`, error messages included.

It applies project, exclusions, end dates, forgetting and masking, so that no tool decides that for itself.
"""

import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memoir.book.model import Entry
from memoir.store.layout import Layout
from memoir.store.project import is_excluded
from memoir.text.message import Project
from memoir.text.secrets import mask
from memoir.text.times import day_of

if TYPE_CHECKING:
    from memoir.store.forgetting import Screen


class View:
    """Memory as it may be seen from one project. The key of `project` may be one that it had earlier."""

    def __init__(self, layout: Layout, settings: Mapping[str, Any], project: Project | None = None) -> None:
        self.layout, self.project, self.now = layout, project or Project(), time.time()
        self._patterns, self._today = settings["excludeProjects"], day_of(self.now)
        self._excluded: dict[str, bool] = {"": False}

    def admits(self, project: Project) -> bool:
        """Whether anything of this project may be given. Of another project, that is only what is asked for by name."""
        if project.key not in self._excluded:
            self._excluded[project.key] = is_excluded(self.layout, project, self._patterns)
        return not self._excluded[project.key]

    def shows(self, entry: Entry) -> bool:
        return not entry.has_ended(self._today) and self.admits(Project(entry.project))

    def entries(self, entries: Iterable[Entry]) -> list[Entry]:
        """Those that may be given, as they may be given."""
        return [self._masked_entry(entry) for entry in entries if self.shows(entry)]

    def masked(self, text: str) -> str:
        """A title, an error, a line of code, or other text that nobody said in a conversation."""
        return mask(text)

    def talk(self, text: str, said_at: float, role: str = "assistant") -> str:
        """Words of a conversation or a handover, without what has been forgotten since."""
        return mask(self._forgotten.hide(text, said_at, role))

    def _masked_entry(self, entry: Entry) -> Entry:
        texts: dict[str, Any] = {name: mask(getattr(entry, name)) for name in ("text", "section", "said", "found")}
        return entry._replace(tags=tuple(map(mask, entry.tags)), **texts)

    @cached_property
    def _forgotten(self) -> "Screen":
        from memoir.store.forgetting import forgotten

        return forgotten(self.layout)
