"""What is under `.memoir/`: unfinished writes, waiting conversation, and whether everything keeps to its bounds."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memoir.conversations.files import folder_of
from memoir.conversations.reading import overview
from memoir.doctor.finding import Finding, Observation
from memoir.errors import StorageError
from memoir.inbox.pipeline import Rewriter
from memoir.inbox.queue import MAX_WAITING_BYTES, Inbox
from memoir.inbox.worker import ABANDONED, is_worth_a_call
from memoir.rewrite.bookmark import set_aside
from memoir.store import state
from memoir.store.cursor import MODEL, RULES
from memoir.store.faults import faults
from memoir.store.files import TEMPORARY, append, read_kept_state, read_state
from memoir.store.held import held_count
from memoir.store.index import index_path
from memoir.store.layout import Layout
from memoir.store.locks import Busy, locked
from memoir.store.review_list import ReviewList
from memoir.store.settings import Settings
from memoir.store.transaction import finish_interrupted
from memoir.text.times import DAY, iso

_LEAST_FREE_BYTES = 16 * 2**20
_LOCK_SECONDS = 10
_HOUR = 3600
_REWRITE = "run `memoir rewrite`, which calls the model"


class _File(NamedTuple):
    path: Path
    kind: state.Kind | None
    stat: os.stat_result


def check_state(layout: Layout) -> Iterator[Observation]:
    if not layout.state.is_dir():
        yield "none yet"
        return
    now = time.time()
    files = list(_state_files(layout))
    yield f"{_amount(sum(file.stat.st_size for file in files))} in {layout.state}"
    if (free := shutil.disk_usage(layout.state).free) < _LEAST_FREE_BYTES:
        yield Finding(f"the disk has {_amount(free)} free", "make room; on a full disk nothing is recorded")
    if not all(os.access(folder, os.W_OK) for folder in (layout.root, layout.state)):
        yield Finding(f"{layout.root} or its {layout.state.name} cannot be written", "make both writable")
        return
    if os.name == "posix" and layout.state.stat().st_mode & 0o077:
        problem = f"other users may enter {layout.state}, which holds conversations"
        yield Finding(problem, "give it the mode 700", partial(layout.state.chmod, 0o700))
    try:
        with locked(layout, patience=_LOCK_SECONDS):
            is_interrupted = layout.journal.exists()
    except Busy as error:
        yield Finding(str(error), "wait for it, or end that process; never delete the lock file")
    else:
        if is_interrupted:
            yield Finding("a write was interrupted", "any command finishes it", partial(finish_interrupted, layout))
    yield from _check_files(layout, files, now)
    for source, fault in faults(layout).items():
        # Failures of rewrites and of git are reported by their own checks, for as long as they last.
        is_news = source not in ("rewrite", "history", "inbox") and fault["time"] > iso(now - DAY)
        if source == "recording":
            remedy = f"see {state.LOG.path(layout)}; this goes when a turn is recorded again"
            yield Finding("{source} failed at {time}: {message}".format(**fault), remedy)
        elif is_news and fault.get("code") != "switched-off":
            remedy = f"see {state.LOG.path(layout)}; if it does not happen again, this goes after a day"
            yield Finding("{source} failed at {time}: {message}".format(**fault), remedy)


def _check_files(layout: Layout, files: list[_File], now: float) -> Iterator[Finding]:
    """Each against its kind in the table of state."""
    leftovers = []
    for path, kind, stat in files:
        if kind and 0 < kind.max_bytes < stat.st_size:
            name = path.relative_to(layout.state).as_posix()
            problem = f"{name} has {_amount(stat.st_size)}; its bound is {_amount(kind.max_bytes)}"
            yield Finding(
                problem, "the next write to it drops its older part", partial(append, path, "", kind.max_bytes)
            )
        # A damaged turn is the inbox's to report.
        if kind and kind.worth == state.KEEP and path.suffix == ".json" and kind is not state.INBOX:
            try:
                ReviewList(layout) if kind is state.REVIEW else read_kept_state(path)
            except StorageError:
                yield Finding(f"{path} is damaged", f"mend it, or delete it to do without {kind.holds}")
        is_old_index = kind is state.INDEX and path != index_path(layout)
        if (is_old_index or path.name.endswith(TEMPORARY)) and now - stat.st_mtime > _HOUR:
            leftovers.append(path)
    if leftovers:
        problem = f"a crash or an older release left files behind: {len(leftovers)}, such as {leftovers[0]}"
        yield Finding(problem, "delete them", lambda: list(map(state.delete, leftovers)))
    # With a margin: they are pruned after a rewrite, which an idle book does not have.
    if expired := state.expired(layout, now - 30 * DAY):
        problem = f"state is kept long past its days: {len(expired)} files or sessions, such as {expired[0]}"
        yield Finding(problem, "the next rewrite deletes them", partial(state.prune, layout, now))


def check_inbox(layout: Layout, settings: Settings) -> Iterator[Observation]:
    values, inbox, now = settings.to_dict(), Inbox(layout), time.time()
    sizes = {}
    for path in inbox.files():
        with suppress(FileNotFoundError):  # the worker has taken it
            is_damaged, sizes[path] = not read_state(path), path.stat().st_size
            if not sizes[path]:
                yield Finding(f"{path} is empty", "delete it", path.unlink)
            elif is_damaged:
                remedy = "take what you want from it, and delete it"
                yield Finding(f"{path} is damaged, so that turn is never read", remedy)
    backlogs = inbox.waiting(MODEL if values["model"] else RULES, kept_back=False)
    if kept_back := inbox.kept_back():
        yield f"{len(kept_back)} messages are kept back, as you asked, until `memoir rewrite`"
    yield f"{sum(len(backlog.messages) for backlog in backlogs)} messages wait" if backlogs else "nothing waits"
    if (size := sum(sizes.values())) > MAX_WAITING_BYTES // 2:
        bound = _amount(MAX_WAITING_BYTES)
        yield Finding(f"{_amount(size)} of conversation waits; beyond {bound} the oldest is dropped", _REWRITE)
    if held := held_count(layout):
        yield f"{held} proposals wait for your yes in `memoir review`"
    if dropped := inbox.dropped():
        yield dropped
    for backlog in backlogs if values["enabled"] else ():
        usual, aside = set_aside(layout, backlog)
        if aside.messages:
            problem = f"{len(aside.messages)} messages of {backlog.session} were set aside after unusable replies"
            yield Finding(problem, f"{_REWRITE}; a stronger one may be needed")
        problem = f"{len(usual.messages)} messages of {backlog.session} have waited since {iso(backlog.last_recorded)}"
        waited = now - backlog.last_recorded
        if not values["model"] and waited > ABANDONED:
            yield Finding(problem, "run `memoir rewrite`", lambda: Rewriter(layout, settings).capture())
        # A short text waits by design, for the next hook after its session has ended.
        elif values["model"] and values["autoDistill"] and usual.messages:
            was_due = is_worth_a_call(usual, False, values, backlog.last_recorded)
            if waited > (ABANDONED if was_due else 7 * DAY):
                yield Finding(problem, _REWRITE)


def _state_files(layout: Layout) -> Iterator[_File]:
    for path, kind in state.state_files(layout):
        with suppress(FileNotFoundError):  # a hook or the worker is at work
            yield _File(path, kind, path.stat())


def _amount(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{size / 2**10:,.0f} KiB"


def check_conversations(layout: Layout, settings: Settings) -> Iterator[Observation]:
    if not settings["keepConversations"]:
        yield "not being kept; `memoir config set keepConversations true` makes them searchable"
    elif not folder_of(layout).is_dir():
        yield "none yet"
    if folder_of(layout).is_dir():
        found = overview(layout, settings)
        yield f"{found['conversations']:,} conversations with {found['messages']:,} messages in {folder_of(layout)}"
        for problem in found["problems"]:
            yield Finding(problem, "mend or delete the file; until then it is not searched")
