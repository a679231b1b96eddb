"""What a machine remembers between syncs, and how it finds what it last had in common with the remote."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.store.files import read_kept_state, write_state
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.store.owners_git import CHECKED_OUT
from memoir.store.state import SYNC
from memoir.sync.remote import Files, read_tree

COVERS = "Covers"  # the trailer of a pushed commit that lists the local changes in it
TOOK_IN = "Took"  # the trailer of a local commit that names the remote's commit which it took in


class SyncState(NamedTuple):
    remote: str = ""
    base: str = (
        ""  # the remote's commit that the book last took in; `store/owners_git.py` clears it if git moves the book
    )
    offered: str = ""  # the commit that we tried to push; noted first, in case the push arrives but its answer does not
    held: dict[str, str] = {}  # noqa: RUF012  # for each file that was left out, the base that it stayed at
    sent_until: float = 0.0  # local changes from before this time have been sent
    purged: bool = False  # the remote's past may hold purged text, so none of it may stay on this machine
    settings: dict[str, Any] = {}  # noqa: RUF012  # the book-shaping settings that the remote had at `base`

    @classmethod
    def read(cls, layout: Layout) -> "SyncState":
        return cls(**{key: value for key, value in read_kept_state(SYNC.path(layout)).items() if key in cls._fields})

    def write(self, layout: Layout) -> None:
        write_state(SYNC.path(layout), self._asdict(), durable=True)


class Base(NamedTuple):
    commit: str  # empty if this machine knows none of the remote's commits
    files: Files
    held: dict[str, str]


def find_base(state: SyncState, history: Git | None, remote: Git, tip: str) -> Base:
    """The book as this machine and the remote last agreed on it.

    Only a commit that is still in the remote's history counts, so a remote that was reset deletes nothing.
    """
    if not tip:
        return Base("", {}, {})
    commits = remote.text("rev-list", "--topo-order", tip).split()
    own = history if history and history.head() else None
    if {state.base, state.offered}.isdisjoint(commits):
        commit, files = _base_in_history(own, remote, commits) if own else ("", {})
    else:
        known = {state.base, state.offered, *(own.text("rev-list", "HEAD").split() if own else ())}
        commit = next(commit for commit in commits if commit in known)
        files = read_tree(remote, commit).files
    for path, earlier in state.held.items():
        files.pop(path, None)
        with suppress(KeyError):
            files[path] = read_tree(remote, earlier if commit and earlier in commits else "").files[path]
    return Base(commit, files, state.held)


def _base_in_history(history: Git, remote: Git, commits: list[str]) -> tuple[str, Files]:
    """For a clone, a copy of a directory, or a book that git has moved: by the newest commit that the remote knows."""
    covered = set(" ".join(re.findall(rf"(?m)^{COVERS}: (.*)", messages(remote, commits[0]))).split())
    on_remote = set(commits)
    for record in history.text("log", "-z", "--format=%H %B").split("\0"):
        id, _, message = record.partition(" ")
        if id[:8] in covered:
            return "", read_tree(history, id).files
        for commit in on_remote.intersection([id, *re.findall(rf"(?m)^{TOOK_IN}: (\w+)$", message)]):
            return commit, read_tree(remote, commit).files
        if f"\n{CHECKED_OUT}: " in message:
            break  # what the book lacks since then, nobody has deleted
    return "", {}


def messages(git: Git, commits: str) -> str:
    """The messages of these commits, oldest first."""
    return git.text("log", "--reverse", "--format=%B", commits, "--")
