"""The book's git history."""

import os
import time
from collections.abc import Iterator
from functools import partial

from memoir.doctor.finding import Finding, Observation
from memoir.errors import StorageError
from memoir.store import journal
from memoir.store.changelog import commit_message
from memoir.store.faults import faults
from memoir.store.files import read_bytes, storage_errors
from memoir.store.git import Git
from memoir.store.layout import LISTS, Layout, list_pages
from memoir.store.locks import locked
from memoir.store.owners_git import NotOnBranch, history_warnings, require_branch
from memoir.store.settings import Settings, require_enabled

_STALE_SECONDS = 60
_NEXT_CHANGE = "the next change to the book mends it"


def check_history(layout: Layout, settings: Settings) -> Iterator[Observation]:
    if too_old := Git.too_old():
        yield Finding(too_old, "upgrade git")
        return
    if not Git.is_installed():
        yield Finding("git is not installed, so there is no log, undo or sync", "install git")
        return
    is_on_branch = True
    try:
        require_branch(layout)
        yield from history_warnings(layout)  # a history that was lost is worth knowing of, but cannot be mended
    except NotOnBranch as error:
        is_on_branch = False
        yield Finding(str(error.details["problem"]), str(error.details["remedy"]))
    catch_up = partial(_catch_up, layout, settings)
    if (git := Git.find(layout)) is None:
        if list_pages(layout.seen):
            yield Finding("the history is gone", "restore .git from a backup, or start a new history", catch_up)
        else:
            yield "none yet; the first write starts it"
        return
    try:
        git.run("fsck", "--no-dangling", "--no-progress")
    except StorageError as error:
        remedy = (
            f"the Markdown files are unharmed: restore {git.directory} from a backup, or move it away and use --fix"
        )
        yield Finding(f"the history is damaged ({error})", remedy)
        return
    commits = git.text("rev-list", "--count", "--ignore-missing", "HEAD")
    yield f"{commits} commits in {git.directory}"
    if not is_on_branch:
        return
    for lock in (*git.directory.glob("*.lock"), *git.directory.glob("refs/heads/*.lock")):
        if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
            yield Finding(f"a crashed git left {lock}", _NEXT_CHANGE, catch_up)
    if layout.history_behind.exists():
        fault = faults(layout).get("history")
        cause = f" ({fault['message']})" if fault else ""
        yield Finding(f"the latest changes are not in the history{cause}", _NEXT_CHANGE, catch_up)
    private = (layout.settings.name, layout.state.name)
    tracked = {path.split("/")[0] for path in os.fsdecode(git.run("ls-files", "-z", "--", *private)).split("\0")}
    for name in sorted(tracked - {""}):
        yield Finding(
            f"{name} is private, and git tracks it", f"run `git rm -r --cached {name}` in the book, and commit"
        )


def _catch_up(layout: Layout, settings: Settings) -> None:
    """Commit the book as it was last seen. Hand edits since then wait for a commit of their own."""
    require_enabled(settings)
    with storage_errors(), locked(layout):
        journal.recover(layout)
        texts = {path: journal.decoded(read_bytes(layout.seen / path)) for path in [*list_pages(layout.seen), *LISTS]}
        writes = [journal.Write(path, text, text) for path, text in texts.items() if text is not None]
        subject = "Catch up with the book" if Git.find(layout) else "Open the book"
        journal.commit(layout, journal.Journal(commit_message(subject, [], [], {"By": "doctor"}), writes))
