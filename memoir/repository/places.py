"""The places where work is done in a clone, and what its reflogs say happened there.

A place is a branch, by its name, or a worktree with a detached HEAD, by its folder.
"""

import re
from functools import cache, cached_property
from typing import NamedTuple

from memoir.repository.git import Repository

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_MAKES_A_COMMIT = re.compile(r"commit|cherry-pick|revert|am\b")
_MOVES = re.compile(
    r"(?:checkout: moving from |Branch: renamed refs/heads/|rebase.*: returning)(\S*) to (?:refs/heads/)?(\S+)"
)
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


class Event(NamedTuple):
    """A line of a reflog, with the place that it left checked out."""

    place: str
    commit: str
    time: int
    action: str

    @property
    def makes_commit(self) -> bool:
        return bool(_MAKES_A_COMMIT.match(self.action))

    @property
    def renames(self) -> bool:
        return self.action.startswith("Branch: renamed")


class Places:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.branch_log = cache(self._read_branch_log)

    @cached_property
    def trunk_names(self) -> set[str]:
        """Of the branches that others are merged into: the usual names, and each remote's default branch."""
        return {*_USUAL_TRUNKS, *(_short(target) for _, _, target in self._references if target)}

    @cached_property
    def trunks(self) -> set[str]:
        """Their newest commits, here and on the remotes."""
        return {commit for name in self.trunk_names for commit in self._branch_tips(name)}

    @cached_property
    def checkouts(self) -> dict[str, Repository]:
        """Each worktree by its place, this one first."""
        own = self._repository
        return {place_of(one): one for one in (own, *own.worktrees())} | {place_of(own): own}

    @property
    def local_tips(self) -> set[str]:
        branches = (commit for commit, reference, _ in self._references if reference.startswith("refs/heads/"))
        return {*branches, *(checkout.head for checkout in self.checkouts.values())} - {""}

    def tips(self, place: str) -> list[str]:
        """Its newest commit, here and then on each remote. Empty once it is gone."""
        checkout = self.checkouts.get(place)
        return self._branch_tips(place) or ([checkout.head] if checkout and checkout.head else [])

    def logs(self, place: str) -> list[list[Event]]:
        """Those that may tell of it, each oldest first. A branch's own goes with it, and a worktree's with that."""
        return [self.branch_log(place), *self._head_logs]

    def is_on_a_trunk(self, commit: str) -> bool:
        return any(self._repository.is_ancestor(commit, trunk) for trunk in self.trunks)

    def is_a_trunks_own(self, commit: str) -> bool:
        """Whether a trunk has stood at this commit, as against having merged it."""
        for trunk in self.trunks:
            line = self._repository.text("rev-list", "--first-parent", "--parents", f"{commit}..{trunk}", "--")
            if commit == trunk or line.rpartition("\n")[2].split()[1:2] == [commit]:
                return True
        return False

    def _branch_tips(self, name: str) -> list[str]:
        return [commit for commit, reference, _ in self._references if _short(reference) == name]

    def _read_branch_log(self, name: str) -> list[Event]:
        exists = any(reference == f"refs/heads/{name}" for _, reference, _ in self._references)
        return _events(self._repository, f"refs/heads/{name}", name) if exists else []

    @cached_property
    def _head_logs(self) -> list[list[Event]]:
        return [_events(checkout, "HEAD", place) for place, checkout in self.checkouts.items()]

    @cached_property
    def _references(self) -> list[list[str]]:
        fields = "--format=%(objectname) %(refname) %(symref)"
        rows = self._repository.text("for-each-ref", fields, "refs/heads", "refs/remotes").splitlines()
        return [[*row.split(), ""][:3] for row in rows]


def place_of(checkout: Repository) -> str:
    return checkout.branch or str(checkout.root)


def _events(checkout: Repository, reference: str, place: str) -> list[Event]:
    """It is read backwards from the present `place`, since only a move away from a detached HEAD shows it as one."""
    events: list[Event] = []
    stay = []
    for step in checkout.reflog(reference):
        stay.append(step)
        if move := _MOVES.fullmatch(step.action):
            events += [Event(place or move[2], *one) for one in stay]
            place, stay = str(checkout.root) if _COMMIT.fullmatch(move[1]) else move[1], []
    return [*events, *(Event(place, *one) for one in stay)][::-1]


def _short(reference: str) -> str:
    return reference.split("/", 2 if reference.startswith("refs/heads/") else 3)[-1]
