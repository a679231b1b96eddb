"""One round of a sync: which files can take part, what comes into the draft, and what goes out."""

import os
import re

from memoir.book.changes import Cause, EntryChange, compare
from memoir.book.model import Entries
from memoir.book.names import name_key
from memoir.errors import InvalidInput
from memoir.store.changelog import commit_message, read_changes
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.git import Git
from memoir.store.journal import decoded, encoded
from memoir.store.layout import FORGOTTEN, GITIGNORE, IGNORED, LISTS, ORDER, list_lines
from memoir.store.pages import page_of
from memoir.store.planning import plan_writes
from memoir.store.tombstones import parse_tombstones
from memoir.sync.books import differing, entries_of, merge_books, read_pages
from memoir.sync.remote import Remote
from memoir.sync.state import COVERS, SyncState, find_base, messages
from memoir.sync.trees import Files, read_tree

SUBJECT = "Sync with"
_MOMENTS = "Moments"
_CHANGES_READ = 100  # for the causes of changes; older ones travel without


class Exchange:
    """The merge of the draft with one commit of the remote. `incoming` and `outgoing` are what each end lacks."""

    def __init__(self, draft: Draft, remote: Remote, tip: str, state: SyncState) -> None:
        self._draft, self._remote, self._history = draft, remote, Git.find(draft.layout)
        self._ours = _files_of(draft)
        base, tree = find_base(state, self._history, remote.git, tip), read_tree(remote.git, tip)
        self._news = f"{base.commit}..{tip}" if base.commit else tip  # selects the remote's new commits
        head = self._history.head() if self._history else ""
        since = max(0, int(state.sent_until) - 1) if base.commit else 0
        self._unsent = (f"--max-age={since}", head) if head else ()  # selects our own
        self._our_moments = self._written_at() | draft.moments
        self._their_moments = _moments_in(messages(remote.git, self._news)) if tip else {}

        # A file keeps the spelling that each end has for it: on some disks `User.md` is `user.md`.
        spellings = {name_key(path): path for path in self._ours if path not in tree.files}
        local = {p: p if p in self._ours else spellings.get(name_key(p), p) for p in [*base.files, *tree.files]}
        remote_names = {local[path]: path for path in tree.files}
        old, theirs = ({local[path]: text for path, text in files.items()} for files in (base.files, tree.files))

        # A file that cannot be read at one end is left out at both, and catches up once it is mended.
        problems = draft.problems | {path: f"on the remote, {why}" for path, why in tree.problems.items()}
        problems = self._unusable(theirs, list(tree.files)) | problems
        self.problems = [f"{problem}; it was not synced" for problem in problems.values()]
        self.held = {path: base.held.get(path, base.commit) for path in problems}
        left_out = {name_key(path) for path in [*problems, GITIGNORE]}
        old, ours, self._theirs = (
            {path: text for path, text in files.items() if name_key(path) not in left_out}
            for files in (old, self._ours, theirs)
        )
        old = {
            path: text
            for path, text in old.items()
            if text in (ours.get(path), theirs.get(path)) or not _flaw(path, text)
        }

        self._merged = merge_books(old, ours, self._theirs, self._our_moments, self._their_moments)
        self.incoming = {path: self._merged.get(path) for path in sorted(differing(ours, self._merged))}
        changed = sorted(differing(self._theirs, self._merged))
        self.outgoing = {remote_names.get(path, path): self._merged.get(path) for path in changed}
        if not tip:
            self.outgoing[GITIGNORE] = "".join(f"{pattern}\n" for pattern in IGNORED)

    def take_in(self) -> list[EntryChange]:
        """Put the merged book into the draft."""
        draft = self._draft
        if not self.incoming:
            return []
        before = entries_of({path: page for path, page in draft.pages.items() if path in self.incoming})
        after = entries_of(read_pages(self._merged, set(self.incoming)))
        causes = self._causes(self._remote.git, before, after, self._news)
        for id in before.keys() - after.keys():
            draft.remove(id, Cause("removed"))
        for id, entry in after.items():
            if before.get(id) != entry and (id in before or id not in draft.entries):
                draft.put(entry)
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
        paths = differing(self._theirs, self._merged)
        before, after = (entries_of(read_pages(files, paths)) for files in (self._theirs, self._merged))
        causes, covered = {}, []
        if self._history and (unsent := self._unsent):
            causes = self._causes(self._history, before, after, *unsent)
            covered = [id[:8] for id in self._history.run("rev-list", *unsent).decode().split()]
        changes = compare(before, after, causes)
        known = self._our_moments
        moments = " ".join(f"{c.entry.id}={known[c.entry.id]:.3f}" for c in changes if c.after and c.entry.id in known)
        message = commit_message("Sync", changes, [], {"By": "sync"})
        return changes, f"{message}{_MOMENTS}: {moments}\n{COVERS}: {' '.join(covered)}\n"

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

    def _causes(self, git: Git, before: Entries, after: Entries, *selection: str) -> dict[str, Cause]:
        """Why entries went or were reworded, as the machine that did it recorded."""
        ids = {id for id, entry in before.items() if id not in after or after[id].text != entry.text}
        tombstones = parse_tombstones(list_lines(encoded(self._merged.get(FORGOTTEN))))
        causes = {id: Cause("forgotten") for id in ids & tombstones.keys()}
        if ids - causes.keys() and all(selection):
            for change in read_changes(git, f"--max-count={_CHANGES_READ}", *selection):
                for one in change.entries:
                    id = one.entry.id
                    if id in ids and one.before and one.after == after.get(id):
                        causes.setdefault(id, Cause(one.kind, one.said))
        return causes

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
            elif text != self._ours.get(path) and (flaw := _flaw(path, text)):
                problems[path] = f"on the remote, {flaw}"
        return problems


def _files_of(draft: Draft) -> Files:
    draft.load_archive()
    files = {path: page.text for path, page in draft.pages.items()}
    for name in (ORDER, FORGOTTEN):
        if (text := decoded(read_bytes(draft.layout.root / name))) is not None:
            files[name] = text
    return files


def _moments_in(log: str) -> dict[str, float]:
    """When each text was written, by entry id, as the messages of the remote's commits say."""
    stamps = " ".join(re.findall(rf"(?m)^{_MOMENTS}: (.*)", log))
    return {id: float(at) for id, at in re.findall(r"([\w-]+)=(\d{1,10}\.\d+)", stamps)}


def _flaw(path: str, text: str) -> str:
    """Why the text cannot be read as a page, if it cannot."""
    try:
        if path not in LISTS:
            page_of(path, text)
    except InvalidInput as error:
        return str(error)
    return ""
