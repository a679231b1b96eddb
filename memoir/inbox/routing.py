"""Which project each turn of a conversation belongs to. A session can move, and can begin above its repositories."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from memoir.store.exclusions import is_inside_any
from memoir.store.layout import Layout
from memoir.store.project import identify, is_excluded, is_plain_folder, project_of_gone_folder
from memoir.store.worktree import Worktree
from memoir.text.message import Message, Project

# By message key: its turn's working folder, and then the files and folders that the turn's tools worked in.
Places = Mapping[str, Sequence[str]]

_EXCLUDED = "-"  # for `worked_in`, since no file may name such a project


class Router:
    """For one session, whose own project is `home`."""

    def __init__(self, layout: Layout, patterns: Sequence[str], home: Project, worked_in: str = "") -> None:
        """`patterns` are those of `excludeProjects`. `worked_in` is what that attribute was after the last turn."""
        self._layout, self._patterns, self._home = layout, patterns, home
        self.worked_in = worked_in  # the repository that a session outside any has turned to
        self._repository_at, self._is_excluded = cache(self._find_repository), cache(self._check_excluded)

    def by_project(self, messages: Iterable[Message], places: Places) -> list[tuple[Project, list[Message]]]:
        """The messages in their order, without the turns that took place in an excluded project."""
        groups: dict[Project, list[Message]] = {}
        for where, turn in groupby(messages, lambda message: places.get(message.key, ())):
            if (project := self.project_of(where)) is not None:
                groups.setdefault(project, []).extend(turn)
        return list(groups.items())

    def project_of(self, places: Sequence[str]) -> Project | None:
        """Of a turn in the first of these places that touched the others. None if any of them is excluded."""
        own = self._repository_at(places[0]) if places else None
        if own is None and self._home.key and not is_plain_folder(self._home.key):
            own = self._home
        if any(map(self._is_excluded, places)) or (places and self._is_off_in(places[0])):
            self.worked_in = "" if own else _EXCLUDED
            return None
        if own:
            return own
        found = filter(None, map(self._repository_at, places[1:]))
        below = {p.key: p for p in found if Path(p.root).is_relative_to(os.path.realpath(places[0]))}
        if below:
            self.worked_in = below.popitem()[1].root if len(below) == 1 else ""
        # A turn that touches no file goes on with the topic of the last.
        if self.worked_in == _EXCLUDED or (self.worked_in and self._is_excluded(self.worked_in)):
            return None
        return (self._repository_at(self.worked_in) if self.worked_in else None) or self._home

    def _is_off_in(self, folder: str) -> bool:
        """A working folder can be excluded by its name, though the repository around it is not."""
        return is_excluded(self._layout, Project(), self._patterns, folder)

    def _check_excluded(self, place: str) -> bool:
        if not self._patterns:
            return False
        project = self._repository_at(place) or Project()
        folder = project.root or (os.path.dirname(place) if os.path.isfile(place) else place)
        return is_inside_any(self._patterns, place) or is_excluded(self._layout, project, self._patterns, folder)

    def _find_repository(self, place: str) -> Project | None:
        if worktree := Worktree.around(place):
            return self._home if str(worktree.root) == self._home.root else identify(self._layout, worktree.root)
        gone = None if os.path.exists(place) else project_of_gone_folder(self._layout, place)
        return gone if gone and not is_plain_folder(gone.key) else None
