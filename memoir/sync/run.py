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
from memoir.store.files import storage_errors
from memoir.store.git import Git
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.store.transaction import transaction
from memoir.sync.exchange import SUBJECT, Exchange
from memoir.sync.reconcile import rival_of, unmarked
from memoir.sync.remote import Remote, checked_address
from memoir.sync.state import STATE, SyncState

_ATTEMPTS = 5


@dataclass
class Synced:
    remote: str
    received: list[EntryChange] = field(default_factory=list)
    sent: list[EntryChange] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that changed, here or there
    conflicts: list[Entry] = field(default_factory=list)  # all that wait for the owner, from earlier syncs too
    problems: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        lists = {name: [one.to_dict() for one in getattr(self, name)] for name in ("received", "sent", "conflicts")}
        return {"remote": self.remote, **lists, "files": self.files, "problems": self.problems}


def sync(
    layout: Layout, settings: Settings, remote: str = "", *, who: str = "sync", interactive: bool = False
) -> Synced:
    """Merge the book with the remote, which is then remembered. Git may ask for a password only if `interactive`."""
    require_enabled(settings)
    if not Git.is_installed():
        raise StorageError("sync needs git, which is not installed")
    with storage_errors():
        address = _address(layout, remote)
        with locked(layout, "sync"):
            other, tip = Remote(layout, address, interactive), ""
            try:
                report, tip = _sync(layout, settings, other, address, who)
            finally:
                if (state := SyncState.read(layout)).purged:
                    if tip and not state.held:
                        other.keep_only(tip)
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


def _sync(layout: Layout, settings: Settings, remote: Remote, address: str, who: str) -> tuple[Synced, str]:
    """The report, and the commit at which both ends now stand."""
    report = Synced(remote.name)
    tip = remote.fetch()
    _unmark_settled(layout, settings, who)
    for attempts_left in reversed(range(_ATTEMPTS)):
        state, began = SyncState.read(layout)._replace(remote=address), time.time()
        with transaction(layout, settings, who) as draft:
            exchange = Exchange(draft, remote, tip, state)
            report.received += exchange.take_in()
            draft.subject = f"{SUBJECT} {remote.name}"
            # In the same step as the files, or a crash would make their changes look like ours.
            state = state._replace(base=tip, offered="", held=exchange.held)
            draft.state[STATE] = state._asdict()
        report.files = sorted({*report.files, *exchange.incoming, *exchange.outgoing})
        report.problems = exchange.problems
        if not exchange.outgoing:
            break
        report.sent, message = exchange.describe_outgoing()
        commit = remote.commit(tip, exchange.outgoing, message)
        state._replace(offered=commit).write(layout)
        try:
            remote.push(commit)
        except StorageError:
            # Only if another machine was quicker is it worth another try.
            if not attempts_left:
                raise
            stale, tip = tip, remote.fetch()
            if tip == stale:
                raise
        else:
            state._replace(base=commit, sent_until=began).write(layout)
            tip = commit
            break
    book = read_index(layout, lambda index: index.entries())
    report.conflicts = [entry for entry in book if CONFLICT_TAG in entry.tags and rival_of(entry)]
    return report, tip


def _unmark_settled(layout: Layout, settings: Settings, who: str) -> None:
    """Take the conflict mark off each entry whose rival is gone. As a first write, it also starts a new book."""
    with transaction(layout, settings, who) as draft:
        draft.subject = "Settle a conflict"
        for entry in draft.book.values():
            if (rival := rival_of(entry)) and not draft.peek([rival]) and not draft.problems:
                draft.put(unmarked(entry))
