"""One book on several machines: fetch, merge in a transaction, push.

The remote gets one commit a sync, and each machine keeps a straight history of its own. So what is
forgotten before a sync never leaves the machine, and a purged history is never brought back by a merge.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memoir.book.changes import EntryChange
from memoir.book.model import CONFLICT_TAG, Entry
from memoir.errors import InvalidInput, StorageError
from memoir.settings import Settings, require_enabled
from memoir.store.checkout import require_branch
from memoir.store.files import storage_errors
from memoir.store.git import Git
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.store.transaction import transaction
from memoir.sync.exchange import SUBJECT, Exchange
from memoir.sync.older import last_heard, pass_on_forgetting, take_in_older, upgrade_notice
from memoir.sync.reconcile import rival_of, unmarked
from memoir.sync.remote import Remote, checked_address
from memoir.sync.shaping import SHAPING_FILE, merge_settings
from memoir.sync.state import STATE, SyncState
from memoir.sync.trees import parsed

_ATTEMPTS = 5


@dataclass
class Synced:
    remote: str
    received: list[EntryChange] = field(default_factory=list)
    sent: list[EntryChange] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that changed, here or there
    conflicts: list[Entry] = field(default_factory=list)  # all that wait for the owner, from earlier syncs too
    problems: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # that changed, here or there, with their new values
    notice: str = ""  # about machines that run an older memoir

    def to_dict(self) -> dict[str, Any]:
        lists = {name: [one.to_dict() for one in getattr(self, name)] for name in ("received", "sent", "conflicts")}
        return vars(self) | lists


def sync(
    layout: Layout, settings: Settings, remote: str = "", *, who: str = "sync", interactive: bool = False
) -> Synced:
    """Merge the book with the remote, which is then remembered. Git may ask for a password only if `interactive`."""
    require_enabled(settings)
    if not Git.is_installed():
        raise StorageError(Git.too_old() or "sync needs git, which is not installed")
    require_branch(layout)
    with storage_errors():
        address = _address(layout, remote)
        with locked(layout, "sync"):
            other, is_done = Remote(layout, address, interactive), False
            try:
                report = _sync(layout, settings, other, address, who)
                is_done = True
            finally:
                parsed.cache_clear()
                if (state := SyncState.read(layout)).purged:
                    if is_done and not state.held and not other.is_parted:
                        other.keep_only(other.tip)
                    else:
                        other.discard()
    return report


def remembered_remote(layout: Layout) -> str:
    """The remote of the last sync or, for a book that was cloned, its origin."""
    return SyncState.read(layout).remote or _named_remote(layout, "origin")


def _address(layout: Layout, given: str) -> str:
    address = (_named_remote(layout, given) or given) if given else remembered_remote(layout)
    if not address:
        raise InvalidInput("there is no remote yet; run `memoir sync REMOTE` with the address of a git repository")
    return checked_address(address)


def _named_remote(layout: Layout, name: str) -> str:
    with suppress(StorageError):
        if name.isidentifier() and (git := Git.find(layout)):
            return git.run("config", "--get", f"remote.{name}.url").decode(errors="replace").strip()
    return ""


def _sync(layout: Layout, settings: Settings, remote: Remote, address: str, who: str) -> Synced:
    report = Synced(remote.name)
    remote.fetch()
    _unmark_settled(layout, settings, who)
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _merge_and_push(layout, settings, remote, address, who, report)
            break
        except StorageError:
            # Only if another machine was quicker is it worth another try.
            if not attempts_left:
                raise
            stale = (remote.tip, remote.older_tip)
            remote.fetch()
            if remote.tip == stale[0] and remote.older_tip in ("", stale[1]):
                raise
    book = read_index(layout, lambda index: index.entries())
    report.conflicts = [entry for entry in book if CONFLICT_TAG in entry.tags and rival_of(entry)]
    report.notice = upgrade_notice(layout)
    return report


def _merge_and_push(layout: Layout, settings: Settings, remote: Remote, address: str, who: str, report: Synced) -> None:
    """One attempt. What it does is added to the report."""
    state, began = SyncState.read(layout), time.time()
    if state.remote != address:
        state = state._replace(remote=address, settings={}, parted=0.0, older_heard=0.0)
    if remote.is_parted:
        remote.part()
        report.problems += take_in_older(remote)
        state = state._replace(parted=state.parted or began, older_heard=last_heard(remote))
    # Limits come before entries, or a rewrite in between would archive what they make room for.
    shaping = merge_settings(settings, state.settings, remote.git, remote.tip)
    report.settings |= shaping.changed
    with transaction(layout, settings, who) as draft:
        exchange = Exchange(draft, remote, state)
        report.received += exchange.take_in()
        draft.subject = f"{SUBJECT} {remote.name}"
        # In the same step as the files, or a crash would make their changes look like ours.
        state = state._replace(base=remote.tip, offered="", held=exchange.held, settings=shaping.theirs)
        draft.state[STATE] = state._asdict()
    report.files = sorted({*report.files, *exchange.incoming, *exchange.outgoing})
    report.problems = list(dict.fromkeys([*report.problems, *exchange.problems]))

    if outgoing := exchange.outgoing | ({SHAPING_FILE: shaping.text} if shaping.text else {}):
        if exchange.sends_a_project_page:
            remote.part()
            state = state._replace(parted=state.parted or began)
        sent, message = exchange.describe_outgoing()
        commit = remote.commit(remote.tip, outgoing, message)
        state._replace(offered=commit).write(layout)
        remote.push(commit)
        state._replace(base=commit, sent_until=began, settings=shaping.merged).write(layout)
        report.sent += sent
    try:
        pass_on_forgetting(remote)
    except StorageError as error:  # the book itself is in step, and the next sync tries again
        report.problems.append(f"older machines were not told what has been forgotten: {error}")


def _unmark_settled(layout: Layout, settings: Settings, who: str) -> None:
    """Take the conflict mark off each entry whose rival is gone. As a first write, it also starts a new book."""
    with transaction(layout, settings, who) as draft:
        draft.subject = "Settle a conflict"
        for entry in draft.book.values():
            if (rival := rival_of(entry)) and not draft.peek([rival]) and not draft.problems:
                draft.put(unmarked(entry))
