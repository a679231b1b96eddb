"""Writing several files, the cursor and a commit as one step.

All new content is staged first, so a full disk or a refusal changes nothing. Writing the journal is the
point of no return: from there on, whoever holds the lock next finishes the job.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from memoir.book.merge import merge_pages
from memoir.book.names import ARCHIVE, is_page
from memoir.errors import InvalidInput, StorageError
from memoir.store.chores import pack_if_due
from memoir.store.cursor import consume
from memoir.store.faults import clear_fault, log_fault
from memoir.store.files import TEMPORARY, Staged, read_bytes, read_kept_state, replace, write_state
from memoir.store.git import Git
from memoir.store.layout import LISTS, Layout, list_pages
from memoir.store.pages import page_of


@dataclass
class Write:
    """A file's text before and after a change; None stands for no file.

    With `before` equal to `after`, the file is not written but committed as the owner left it.
    """

    path: str
    before: str | None
    after: str | None


@dataclass
class Journal:
    message: str
    writes: list[Write]
    consumed: list[str] = field(default_factory=list)
    state: dict[str, dict[str, Any]] = field(default_factory=dict)  # by path under `.memoir/`
    is_news: bool = False  # whether the message is worth a commit even if no file changes


def decoded(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="surrogateescape")


def encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")


def commit(layout: Layout, journal: Journal) -> None:
    """Write the files, the state and the cursor, and commit. The caller holds the lock."""
    steps: list[_Step] = []
    try:
        steps.extend(_Step(layout, write) for write in journal.writes)
        replace(layout.journal, json.dumps(asdict(journal)).encode(), durable=True)
    except BaseException:
        for step in steps:
            step.discard()
        raise
    _finish(layout, journal, steps)


def recover(layout: Layout) -> None:
    """Finish what a crash interrupted. The caller holds the lock."""
    for folder in (layout.root, layout.root / ARCHIVE, layout.seen, layout.seen / ARCHIVE):
        for leftover in folder.glob(f".*{TEMPORARY}"):
            leftover.unlink()
    stored = {}
    try:
        stored = read_kept_state(layout.journal)
    except StorageError:  # to wait for the owner would stop every write
        log_fault(layout, "recovery", f"a write may be incomplete, because {layout.journal} could not be read")
    if stored:
        journal = Journal(**stored)
        journal.writes = [Write(**write) for write in stored["writes"]]
        steps = []
        for write in journal.writes:
            try:
                steps.append(_Step(layout, write))
            except InvalidInput as error:
                log_fault(layout, "recovery", error)
        _finish(layout, journal, steps)
    layout.journal.unlink(missing_ok=True)


def _finish(layout: Layout, journal: Journal, steps: list["_Step"]) -> None:
    for step in steps:
        step.publish()
    for path, state in journal.state.items():
        write_state(layout.state / path, state)
    consume(layout, journal.consumed)
    if journal.writes or journal.is_news:
        _record(layout, [write.path for write in journal.writes], journal.message)
    layout.journal.unlink()


def _record(layout: Layout, paths: list[str], message: str) -> None:
    """Commit to git. If that fails the change stands, and the next commit catches up."""
    behind, allow_empty = layout.history_behind, not paths
    try:
        git = Git.find(layout)
        if git is None:
            behind.touch()
            git = Git.create(layout)
        if git is None:
            return
        if behind.exists():
            tracked = os.fsdecode(git.run("ls-files", "-z")).split("\0")
            known = [*list_pages(layout.seen), *LISTS, *filter(is_page, tracked)]
            # A file that is there but was never seen is unreadable, and stays as git has it.
            paths = [p for p in known if (layout.seen / p).exists() or not (layout.root / p).exists()]
        git.commit(paths, message, allow_empty)
        behind.unlink(missing_ok=True)
        clear_fault(layout, "history")
        pack_if_due(layout, git.directory)
    except StorageError as error:
        behind.touch()
        log_fault(layout, "history", error)


class _Step:
    """One file of the book, and its copy in the book as last seen."""

    def __init__(self, layout: Layout, write: Write) -> None:
        self._write = write
        self._file, self._seen_file = layout.root / write.path, layout.seen / write.path
        self._seen: Staged | None = None
        self._staged: Staged | None = None
        try:
            if (after := encoded(write.after)) is not None:
                self._seen = Staged(self._seen_file, after, durable=False)
            self._stage()
        except BaseException:
            self.discard()
            raise

    def _stage(self) -> None:
        self._found = read_bytes(self._file)
        self._wanted = encoded(_merged(self._write, decoded(self._found)))
        if self._wanted not in (None, self._found):
            if self._found is not None and not os.access(self._file, os.W_OK):
                raise StorageError(f"{self._file} is read-only")
            self._staged = Staged(self._file, self._wanted or b"", durable=True)

    def publish(self) -> None:
        # The copy goes first, or a reader in between would take our change for a hand edit.
        if self._seen:
            self._seen.publish()
        else:
            self._seen_file.unlink(missing_ok=True)
        while read_bytes(self._file) != self._found:
            if self._staged:
                self._staged.discard()
                self._staged = None
            self._stage()
        if self._staged:
            self._staged.publish()
        elif self._wanted is None:
            self._file.unlink(missing_ok=True)

    def discard(self) -> None:
        for staged in filter(None, (self._seen, self._staged)):
            with suppress(OSError):
                staged.discard()


def _merged(write: Write, found: str | None) -> str | None:
    """What the file should hold, given that an editor may have saved it since it was read."""
    if write.before == write.after or found == write.after:
        return found
    if found == write.before:
        return write.after
    versions = [text or "" for text in (write.before, write.after, found)]
    if is_page(write.path.rpartition("/")[2]):
        return merge_pages(*(page_of(write.path, text) for text in versions)).text
    before, after, theirs = map(str.splitlines, versions)
    lines = [line for line in dict.fromkeys(theirs + after) if line not in before or (line in after and line in theirs)]
    return "".join(f"{line}\n" for line in lines)
