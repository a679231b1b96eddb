"""One book on several machines: fetch, merge in a transaction, push.

The remote gets one commit a sync, and each machine keeps a straight history of its own. So what is
forgotten before a sync never leaves the machine, and a purged history is never brought back by a merge.
"""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memoir.book.changes import Cause, EntryChange
from memoir.book.model import CONFLICT_TAG, Entry
from memoir.book.names import name_key
from memoir.errors import InvalidInput, StorageError
from memoir.store.draft import Draft
from memoir.store.files import read_bytes, storage_errors
from memoir.store.git import Git
from memoir.store.index import read_index
from memoir.store.journal import decoded
from memoir.store.layout import FORGOTTEN, GITIGNORE, ORDER, Layout
from memoir.store.locks import locked
from memoir.store.misplaced import why_not_read
from memoir.store.owners_git import require_branch
from memoir.store.planning import plan_writes
from memoir.store.settings import Settings, require_enabled
from memoir.store.state import SYNC
from memoir.store.transaction import transaction
from memoir.sync.books import entries_of, merge_books, read_pages, rival_of, unmarked
from memoir.sync.commits import describe, find_causes, read_moments
from memoir.sync.naming import with_keys_kept
from memoir.sync.remote import (
    FIRST_FILES,
    Files,
    Remote,
    changes_between,
    checked_address,
    flaw,
    parsed,
    read_tree,
    usable,
)
from memoir.sync.shaping import SHAPING_FILE, merge_settings
from memoir.sync.state import COVERS, TOOK_IN, SyncState, find_base
from memoir.text.secrets import holds_secret

_ATTEMPTS = 5

SUBJECT = "Sync with"


@dataclass
class Synced:
    remote: str
    received: list[EntryChange] = field(default_factory=list)
    sent: list[EntryChange] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that changed, here or there
    conflicts: list[Entry] = field(default_factory=list)  # all that wait for the owner, from earlier syncs too
    problems: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # that changed, here or there, with their new values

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
                    if is_done and not state.held:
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
            return git.text("config", "--get", f"remote.{name}.url")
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
            stale = remote.tip
            remote.fetch()
            if remote.tip == stale:
                raise
    book = read_index(layout, lambda index: index.entries())
    report.conflicts = [entry for entry in book if CONFLICT_TAG in entry.tags and rival_of(entry)]
    return report


def _merge_and_push(layout: Layout, settings: Settings, remote: Remote, address: str, who: str, report: Synced) -> None:
    """One attempt. What it does is added to the report."""
    state, began = SyncState.read(layout), time.time()
    if state.remote != address:
        state = state._replace(remote=address, settings={})
    # Limits come before entries, or a rewrite in between would archive what they make room for.
    shaping = merge_settings(settings, state.settings, remote.git, remote.tip)
    report.settings |= shaping.changed
    with transaction(layout, settings, who) as draft:
        exchange = Exchange(draft, remote, state)
        report.received += exchange.take_in()
        draft.subject = f"{SUBJECT} {remote.name}"
        if remote.tip and not exchange.held:
            draft.trailers[TOOK_IN] = remote.tip
        # In the same step as the files, or a crash would make their changes look like ours.
        state = state._replace(base=remote.tip, offered="", held=exchange.held, settings=shaping.theirs)
        draft.state[SYNC.pattern] = state._asdict()
    report.files = sorted({*report.files, *exchange.incoming, *exchange.outgoing})
    report.problems = list(dict.fromkeys([*report.problems, *exchange.problems]))

    if outgoing := exchange.outgoing | ({SHAPING_FILE: shaping.text} if shaping.text else {}):
        sent, message = exchange.describe_outgoing()
        commit = remote.commit(remote.tip, outgoing, message)
        state._replace(offered=commit).write(layout)
        remote.push(commit)
        state._replace(base=commit, sent_until=began, settings=shaping.merged).write(layout)
        report.sent += sent


def _unmark_settled(layout: Layout, settings: Settings, who: str) -> None:
    """Take the conflict mark off each entry whose rival is gone. As a first write, it also starts a new book."""
    with transaction(layout, settings, who) as draft:
        draft.subject = "Settle a conflict"
        for entry in draft.book.values():
            if (rival := rival_of(entry)) and not draft.peek([rival]) and not draft.problems:
                draft.put(unmarked(entry))


class Exchange:
    """The merge of the draft with the remote's newest commit. `incoming` and `outgoing` are what each end lacks."""

    def __init__(self, draft: Draft, remote: Remote, state: SyncState) -> None:
        self._draft, self._remote, self._history = draft, remote, Git.find(draft.layout)
        self._ours, tip = _files_of(draft), remote.tip
        base, tree = find_base(state, self._history, remote.git, tip), read_tree(remote.git, tip)
        self._news = f"{base.commit}..{tip}" if base.commit else tip  # selects the remote's new commits
        head = self._history.head() if self._history else ""
        since = max(0, int(state.sent_until) - 1) if base.commit and state.sent_until <= time.time() else 0
        self._unsent = (f"--max-age={since}", head) if head else ()  # selects our own
        self._our_moments = self._written_at() | draft.moments
        self._their_moments = read_moments(remote.git, self._news) if tip else {}

        # A file keeps the spelling that each end has for it: on some disks `User.md` is `user.md`.
        spellings = {name_key(path): path for path in self._ours if path not in tree.files}
        local = {p: p if p in self._ours else spellings.get(name_key(p), p) for p in [*base.files, *tree.files]}
        remote_names = {local[path]: path for path in tree.files}
        old, theirs = ({local[path]: text for path, text in files.items()} for files in (base.files, tree.files))

        # A file that cannot be read at one end, or was moved into a subfolder, is left out at both until it is mended.
        problems = {path: str(error) for path, error in draft.problems.items()}
        problems |= {path: why_not_read(place) for path, place in draft.misplaced.items()}
        problems |= {path: f"on the remote, {why}" for path, why in tree.problems.items()}
        problems = _with_new_secrets(self._ours, theirs) | self._unusable(theirs, list(tree.files)) | problems
        self.problems = [f"{problem}; it was not synced" for problem in problems.values()]
        self.held = {path: base.held.get(path, base.commit) for path in problems}
        old, ours, self._theirs = usable(old, self._ours, theirs, left_out=[*problems, GITIGNORE])

        theirs = with_keys_kept(old, self._theirs)
        self._merged = merge_books(old, ours, theirs, self._our_moments, self._their_moments)
        self.incoming = changes_between(ours, self._merged)
        changes = changes_between(self._theirs, self._merged)
        self.outgoing = {remote_names.get(path, path): text for path, text in changes.items()}
        if not tip:
            self.outgoing |= FIRST_FILES

    def take_in(self) -> list[EntryChange]:
        """Put the merged book into the draft."""
        draft = self._draft
        if not self.incoming:
            return []
        before = entries_of({path: page for path, page in draft.pages.items() if path in self.incoming})
        after = entries_of(read_pages(self._merged, set(self.incoming)))
        causes = find_causes(before, after, self._merged, self._remote.git, self._news)
        for id in before.keys() - after.keys():
            draft.remove(id, Cause("removed"))
        for id, entry in after.items():
            if before.get(id) != entry and (id in before or id not in draft.entries):
                draft.put(entry._replace(project=""))  # the merge has chosen its place, so no page is to be sought
                draft.entries[id] = entry
                if id in self._their_moments and (id not in before or before[id].text != entry.text):
                    draft.moments[id] = self._their_moments[id]
        draft.causes |= causes
        # The entries above are for the commit message. The files get the merge's exact bytes, as on every machine.
        for path, text in self.incoming.items():
            draft.replace_file(path, text)
        for write in plan_writes(draft):
            draft.replace_file(write.path, self.incoming.get(write.path, write.before))
        return draft.changes()

    def describe_outgoing(self) -> tuple[list[EntryChange], str]:
        """What the push changes, and a commit message from which other machines learn when and why."""
        changes, message = describe("Sync", self._theirs, self._merged, self._our_moments, self._history, *self._unsent)
        is_all_sent = self._unsent and not self.held
        commits = self._history.run("rev-list", *self._unsent) if self._history and is_all_sent else b""
        return changes, f"{message}{COVERS}: {' '.join(id[:8] for id in commits.decode().split())}\n"

    def _written_at(self) -> dict[str, float]:
        """When texts were written here. The draft knows that for the book, but not for the archive."""
        if not (self._history and self._unsent):
            return {}
        log = self._history.text("log", "--reverse", "-z", "--format=%at %B", *self._unsent)
        commits = (commit.partition(" ") for commit in log.split("\0"))
        return {
            id: int(second) + 0.999  # in a tie with a tombstone, the text stays
            for second, _, message in commits
            if not message.startswith(SUBJECT)
            for id in re.findall(r"(?m)^(?:added|reworded) ([\w-]+):", message)
        }

    def _unusable(self, theirs: Files, remote_paths: list[str]) -> dict[str, str]:
        """The remote's files that cannot be read, or that would land on something else here."""
        problems = {}
        spellings: dict[str, str] = {}
        for path in remote_paths:
            first = spellings.setdefault(name_key(path), path)
            if first != path and not {first, path} <= self._ours.keys():
                problems[path] = f"on the remote, {first} and {path} differ only in letter case"
        for path, text in theirs.items():
            if path not in self._ours and path != GITIGNORE and os.path.lexists(self._draft.layout.root / path):
                problems[path] = f"{path} is not a file that can be read"
            elif text != self._ours.get(path) and (why := flaw(path, text)):
                problems[path] = f"on the remote, {why}"
        return problems


def _files_of(draft: Draft) -> Files:
    draft.load_archive()
    files = dict(draft.found)
    for name in (ORDER, FORGOTTEN):
        if (text := decoded(read_bytes(draft.layout.root / name))) is not None:
            files[name] = text
    return files


def _with_new_secrets(ours: Files, theirs: Files) -> dict[str, str]:
    """The pages that would take a secret to the remote, where no purge is sure to reach it."""
    problems = {}
    for path, text in ours.items():
        if path.endswith(".md") and text != theirs.get(path):
            sent = set(theirs.get(path, "").splitlines())
            if holds_secret("\n".join(line for line in text.splitlines() if line not in sent)):
                problems[path] = f"{path} holds a secret, and `memoir doctor` names the line"
    return problems
