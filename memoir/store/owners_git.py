"""What the owner's own git commands have done to the book: a checkout, a reset, a merge, a clean."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from memoir.errors import StorageError
from memoir.store.cache import delete_database
from memoir.store.changelog import is_versioned_page
from memoir.store.files import read_bytes, read_state, replace, write_state
from memoir.store.git import AUTHOR, Git, is_tracked
from memoir.store.index import index_path
from memoir.store.layout import FORGOTTEN, GITIGNORE, LISTS, ORDER, Layout, list_pages
from memoir.store.state import HISTORY_LOST, SYNC
from memoir.text.times import DAY

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
CHECKED_OUT = "Checkout"  # the trailer of a change that the repository around the book made
_CHECKOUT_SECONDS = 3
_LOSS_IS_NEWS = 7 * DAY
_LOST = (
    "this book had a history that is no longer here, so log and undo cannot reach earlier changes; "
    "`git clean -ffx` in a repository around the book deletes it, and a clone of that one lacks it; "
    "the entries are unharmed"
)


class NotOnBranch(StorageError):
    """Git is showing an old version of the book, or is in the middle of changing it. A write now would be lost."""

    code = "not-on-branch"


def require_branch(layout: Layout) -> None:
    """Raises NotOnBranch with the remedy. It takes no lock and writes nothing."""
    if error := _why_paused(layout):
        raise error


def history_warnings(layout: Layout) -> list[str]:
    """What the owner should know about the book's history."""
    lost_at = read_state(HISTORY_LOST.path(layout)).get("time", 0.0)
    is_lost = abs(time.time() - lost_at) < _LOSS_IS_NEWS or _has_lost_history(layout)
    return [str(warning) for warning in (_why_paused(layout), Git.too_old(), _LOST if is_lost else "") if warning]


def follow_git(layout: Layout) -> None:
    """Bring the book as last seen in line with git, so that only real hand edits count as such.

    After a reset, a switch of branch or a pull, the files differ from what memoir last saw, yet nobody has
    deleted or reworded a line. They are then compared with the newest commit that memoir made on this branch.
    The caller holds the lock.
    """
    if _has_lost_history(layout):
        write_state(HISTORY_LOST.path(layout), {"time": time.time()})
    with suppress(StorageError):
        git = Git.find(layout)
        if git is None or layout.history_behind.exists() or not git.has_moved():
            return
        if commit := git.text("log", "--max-count=1", "--format=%H", f"--author={AUTHOR['EMAIL']}"):
            _see_commit(layout, git, commit)
        git.note_head()


def drop_sync_base(layout: Layout) -> None:
    """Git has moved the book, so it may lack what the last sync brought. The next must not take that for a deletion."""
    if (stored := read_state(SYNC.path(layout))).get("base") or stored.get("offered"):
        write_state(SYNC.path(layout), stored | {"base": "", "offered": "", "sent_until": 0.0}, durable=True)


def is_outer_checkout(layout: Layout, saved: float) -> bool:
    """Whether a file saved at this moment was written by a checkout, reset or pull of a repository around the book.

    Git writes the files and then notes the command in its reflog, so the two times tell.
    """
    top = _top_of_repository(layout.root)
    if top is None or (top / ".git" / "memoir").exists():
        return False
    with suppress(OSError):
        reflog = _git_directory(top) / "logs" / "HEAD"
        moves = re.findall(rb"> (\d+) [+-]\d{4}\t(?:checkout|reset|pull|merge|rebase)", reflog.read_bytes())
        return saved <= reflog.stat().st_mtime and any(abs(int(at) - saved) < _CHECKOUT_SECONDS for at in moves)
    return False


def _see_commit(layout: Layout, git: Git, commit: str) -> None:
    blobs = {}
    for row in filter(None, git.run("ls-tree", "-r", "-z", commit).split(b"\0")):
        about, _, name = row.partition(b"\t")
        if (path := os.fsdecode(name)) in LISTS or is_versioned_page(path):
            blobs[path] = about.split()[2].decode()
    contents = git.read_blobs(blobs.values())
    for path in {*blobs, *list_pages(layout.seen), *LISTS}:
        content = contents.get(blobs.get(path, ""))
        if content == read_bytes(layout.seen / path):
            continue
        drop_sync_base(layout)
        delete_database(index_path(layout))  # it judged hand edits by the old copy
        if content is None:
            (layout.seen / path).unlink()
        else:
            replace(layout.seen / path, content)


def _why_paused(layout: Layout) -> NotOnBranch | None:
    """The repository around a book counts too, if it tracks the book's files."""
    root, top = layout.root, _top_of_repository(layout.root)
    if top is None:
        return None
    with suppress(OSError):
        directory = _git_directory(top)
        verb = next((verb for name, verb in _UNFINISHED.items() if (directory / name).exists()), "")
        is_detached = not (directory / "HEAD").read_bytes().startswith(b"ref:")
        if (verb or is_detached) and is_tracked(root, [*list_pages(root), ORDER, FORGOTTEN]):
            state = f"a git {verb} is unfinished" if verb else "git is not on a branch (detached HEAD)"
            remedy = f"finish it, or run `git {verb} --abort`" if verb else "check a branch out, as with `git switch -`"
            problem = f"{state} in {top}, so nothing is written and conversation waits"
            return NotOnBranch(f"{problem}; {remedy}", problem=problem, remedy=remedy)
    return None


def _git_directory(top: Path) -> Path:
    if (top / ".git").is_file():  # a worktree or a submodule
        return top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
    return top / ".git"


def _top_of_repository(folder: Path) -> Path | None:
    real = Path(os.path.realpath(folder))
    return next((place for place in (real, *real.parents) if os.path.exists(place / ".git")), None)


def _has_lost_history(layout: Layout) -> bool:
    """Whether memoir has written this book, with git at hand, and no history of that is left."""
    if layout.history_behind.exists() or layout.journal.exists() or not Git.is_installed() or Git.find(layout):
        return False
    with suppress(OSError):
        if list_pages(layout.seen):
            return True
        # Without the state either, it is a loss only where a repository lies around what memoir has written.
        if _top_of_repository(layout.root):
            is_written = (
                b"*.memoir-tmp" in (read_bytes(layout.root / GITIGNORE) or b"") or (layout.root / ORDER).exists()
            )
            pages = (read_bytes(layout.root / path) or b"" for path in list_pages(layout.root))
            return is_written and any(b" | conf=" in content for content in pages)
    return False
