"""What a machine remembers between syncs, and how it finds what it last had in common with the remote."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.store.files import read_state, write_state
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.sync.remote import Files, read_tree

STATE = "sync.json"
COVERS = "Covers"  # the trailer of a pushed commit that lists the local changes in it


class SyncState(NamedTuple):
    remote: str = ""
    base: str = ""  # the remote's commit that the book last took in
    offered: str = ""  # the commit that we tried to push; noted first, in case the push arrives but its answer does not
    held: dict[str, str] = {}  # noqa: RUF012  # for each file that was left out, the base that it stayed at
    sent_until: float = 0.0  # local changes from before this time have been sent
    purged: bool = False  # the remote's past may hold purged text, so none of it may stay on this machine
    settings: dict[str, Any] = {}  # noqa: RUF012  # the book-shaping settings that the remote had at `base`
    parted: float = 0.0  # when this machine first found the book on a branch of its own
    older_heard: float = 0.0  # when an older memoir last sent something to that remote

    @classmethod
    def read(cls, layout: Layout) -> "SyncState":
        return cls(**{key: value for key, value in read_state(layout.state / STATE).items() if key in cls._fields})

    def write(self, layout: Layout) -> None:
        write_state(layout.state / STATE, self._asdict(), durable=True)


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
    commits = remote.run("rev-list", "--topo-order", tip).decode().split()
    own = history.run("rev-list", "HEAD").decode().split() if history and history.head() else []
    known = {state.base, state.offered, *own}
    commit = next((commit for commit in commits if commit in known), "")
    if not commit:
        # A copy of a book's directory shares its local history, and the remote knows how much of that it has.
        covered = set(" ".join(re.findall(rf"(?m)^{COVERS}: (.*)", messages(remote, tip))).split())
        shared = next((id for id in own if id[:8] in covered), "")
        return Base("", read_tree(history, shared).files if history else {}, {})
    files = read_tree(remote, commit).files
    for path, earlier in state.held.items():
        files.pop(path, None)
        with suppress(KeyError):
            files[path] = read_tree(remote, earlier if earlier in commits else "").files[path]
    return Base(commit, files, state.held)


def messages(git: Git, commits: str) -> str:
    """The messages of these commits, oldest first."""
    return git.run("log", "--reverse", "--format=%B", commits, "--").decode(errors="replace")
