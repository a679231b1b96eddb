"""Which project each turn of a conversation belongs to. A session can move, and can begin above its repositories."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from memoir.hosts.transcript import Whereabouts
from memoir.inbox.named_paths import paths_named_in
from memoir.store.exclusions import is_inside_any
from memoir.store.layout import Layout
from memoir.store.project import identify, is_excluded, is_plain_folder, project_of_gone_folder
from memoir.store.worktree import Worktree
from memoir.text.message import Message, Project

Places = Mapping[str, Whereabouts]  # by message key

_EXCLUDED = "-"  # for `worked_in`, since no file may name such a project
_MOST_IDENTIFIED = 10  # of the repositories that one turn's commands name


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
        for where, turn in groupby(messages, lambda message: places.get(message.key, Whereabouts())):
            if (project := self.project_of(where)) is not None:
                groups.setdefault(project, []).extend(turn)
        return list(groups.items())

    def project_of(self, where: Whereabouts) -> Project | None:
        """Of a turn. None if any of its places is excluded, or any path that its commands name."""
        places = where.places
        own = self._repository_at(places[0]) if places else None
        if own is None and self._home.key and not is_plain_folder(self._home.key):
            own = self._home
        if (
            any(map(self._is_excluded, places))
            or (places and self._is_off_in(places[0]))
            or self._names_excluded(where)
        ):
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

    def _names_excluded(self, where: Whereabouts) -> bool:
        """A path in a command can keep a turn out, but is too weak a sign to file it under another project."""
        if not self._patterns:
            return False
        paths = paths_named_in(where.commands)
        if paths is None:
            return True  # what is too much to check is not kept
        # Identifying a repository can take a git process, so many are told by their folders and remotes alone.
        if len(roots := {tree.root for tree in map(Worktree.around, paths) if tree}) > _MOST_IDENTIFIED:
            return any(map(self._is_off_in, {*paths, *map(str, roots)}))
        return any(map(self._is_excluded, paths))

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
