"""One round of a sync: which files can take part, what comes into the draft, and what goes out."""

import os
import re
import time

from memoir.book.changes import Cause, EntryChange
from memoir.book.names import name_key
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.git import Git
from memoir.store.journal import decoded
from memoir.store.layout import FORGOTTEN, GITIGNORE, ORDER
from memoir.store.planning import plan_writes
from memoir.sync.books import entries_of, merge_books, read_pages
from memoir.sync.commits import describe, find_causes, read_moments
from memoir.sync.naming import page_keys
from memoir.sync.remote import FIRST_FILES, Remote
from memoir.sync.state import COVERS, SyncState, find_base
from memoir.sync.trees import Files, changes_between, flaw, read_tree, usable

SUBJECT = "Sync with"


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
        problems = draft.problems | draft.misplaced
        problems |= {path: f"on the remote, {why}" for path, why in tree.problems.items()}
        problems = self._unusable(theirs, list(tree.files)) | problems
        self.problems = [f"{problem}; it was not synced" for problem in problems.values()]
        self.held = {path: base.held.get(path, base.commit) for path in problems}
        old, ours, self._theirs = usable(old, self._ours, theirs, left_out=[*problems, GITIGNORE])

        self._merged = merge_books(old, ours, self._theirs, self._our_moments, self._their_moments)
        self.incoming = changes_between(ours, self._merged)
        changes = changes_between(self._theirs, self._merged)
        self.outgoing = {remote_names.get(path, path): text for path, text in changes.items()}
        if not tip:
            self.outgoing |= FIRST_FILES

    @property
    def sends_a_project_page(self) -> bool:
        return any(page_keys(path, text) for path, text in self.outgoing.items())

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
        commits = self._history.run("rev-list", *self._unsent) if self._history and self._unsent else b""
        return changes, f"{message}{COVERS}: {' '.join(id[:8] for id in commits.decode().split())}\n"

    def _written_at(self) -> dict[str, float]:
        """When texts were written here. The draft knows that for the book, but not for the archive."""
        if not (self._history and self._unsent):
            return {}
        log = self._history.run("log", "--reverse", "-z", "--format=%at %B", *self._unsent).decode(errors="replace")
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
