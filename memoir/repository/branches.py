"""Which branch an entry is from, and what has become of that branch's work."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from statistics import fmean

from memoir.book.model import Entry
from memoir.errors import MemoirError
from memoir.repository.git import Change, Repository, Step
from memoir.repository.names import FILE, Paths, names_in
from memoir.store.checkouts import branch_name, entries_of
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.state import LOOK
from memoir.text.message import Project, digest
from memoir.text.times import DAY

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_MAKES_A_COMMIT = re.compile(r"commit|cherry-pick|revert|am\b")
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
# A squash or a rebase keeps no commit, and review changes some lines. So the lines decide, and not all are needed.
_MERGED_SHARE = 0.65
_MOST_FILES = 200
_GRACE = 30 * DAY


def branch_mark(project: Project, branch: str) -> str:
    """`name@commit` for an entry that holds only on this branch. Empty for a branch that others are merged into."""
    branches = Branches(Repository(project.root))
    if not branch or not branches.trunks or branch in branches.trunk_names:
        return ""
    commits = branches.tips(branch) or branches.made_on(branch)[-1:]
    return f"{branch}@{commits[0][:12]}" if commits else ""


def mark_of(project: Project) -> str:
    """`name@commit` for what holds only where a conversation took place. Empty on a trunk."""
    repository = Repository(project.root)
    name, _, commit = project.position.rpartition("@")
    if commit and not re.fullmatch("[0-9a-f]+", commit):  # only git can read a reftable
        name, commit = repository.branch, repository.head
    branches = Branches(repository)
    if not commit or name in branches.trunk_names or (repository.head and not branches.trunks):
        return ""
    return f"{name or 'detached-' + commit[:7]}@{commit[:12]}"


def follow_branches(layout: Layout, project: Project, repository: Repository) -> list[str]:
    """Settle the entries of branches that are merged or long gone. Returns the marks whose work this checkout has."""
    entries = [entry for entry in entries_of(layout, project) if entry.branch]
    if not entries:
        return []
    branches, now, path = Branches(repository), time.time(), LOOK.path(layout, f"{digest(project.key)}.branches")
    seen, watched = read_state(path), {}
    contained, merged, abandoned = [], set(), set()
    for mark in {entry.branch for entry in entries}:
        name, (latest, gone_since) = branch_name(mark), seen.get(mark, ("", 0.0))
        if mark in seen and not latest and branches.is_forgotten(name):
            work = branches.traces_of(mark, [entry for entry in entries if entry.branch == mark])
        else:
            work = branches.work_of(mark, latest)
        if name == repository.branch or branches.has_work(repository.head, work):
            contained.append(mark)
        is_merged = any(branches.has_work(trunk, work) for trunk in branches.trunks)
        if is_merged and mark in contained:  # or this checkout would take it for a fact before it has the work
            merged.add(mark)
        if mark in seen or branches.commit_of(mark):  # only a clone that knew the branch can miss it
            gone_since = 0.0 if is_merged or branches.lives_on(name, work) else min(gone_since or now, now)
            watched[mark] = (work[-1] if work else latest, gone_since)
            if gone_since and now - gone_since >= _GRACE:
                abandoned.add(mark)
    with suppress(MemoirError, OSError):  # a book that cannot be written now is settled at a later comparison
        write_state(path, watched)
        due = [entry.id for entry in entries if entry.branch in merged or (entry.branch in abandoned and not entry.pin)]
        if due:
            _settle(layout, due, merged, abandoned)
    return contained


def _settle(layout: Layout, ids: list[str], merged: set[str], abandoned: set[str]) -> None:
    from memoir.store.changelog import UPKEEP
    from memoir.store.transaction import transaction

    with transaction(layout, Settings(layout), "memoir") as draft:
        draft.subject, draft.trailers[UPKEEP] = "Follow a branch", "yes"
        for id in list(draft.fetch(ids)):
            entry = draft.entries[id]
            if entry.branch in abandoned:
                draft.put(entry._replace(archived=True))
            elif entry.branch in merged:
                draft.put(entry._replace(branch="", replaces=()))
                for old in draft.fetch(entry.replaces).values():
                    if old.project == entry.project and not old.pin:
                        draft.put(old._replace(archived=True))


class Branches:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    @cached_property
    def trunk_names(self) -> set[str]:
        """The usual names, and each remote's default branch."""
        return {*_USUAL_TRUNKS, *(_short(target) for _, _, target in self._references if target)}

    @cached_property
    def trunks(self) -> set[str]:
        """The newest commit of each branch that others are merged into, here and on the remotes."""
        return {commit for name in self.trunk_names for commit in self.tips(name)}

    def tips(self, name: str) -> list[str]:
        """The branch's newest commit, here and then on each remote. Empty once it is gone."""
        return [commit for commit, reference, _ in self._references if _short(reference) == name]

    def work_of(self, mark: str, remembered: str = "") -> list[str]:
        """The commits that stand for the work which an entry's `branch` names, the latest last.

        The mark's own commit may be just where the branch began, since an agent's work is often committed later.
        `remembered` is the latest that an earlier call gave. There are none if this clone lacks the commit.
        """
        name, commit = branch_name(mark), self.commit_of(mark)
        if not commit:
            return []
        repository, made = self.repository, self.made_on(name)
        later = [one for one in (*made[-1:], *self.tips(name)) if commit in made or repository.is_ancestor(commit, one)]
        work = [commit, *later]
        if start := self._start_of(name):
            work = [one for one in work if one in made or (one != start and not self._is_on_a_trunk(one))]
        known = [remembered] if remembered and repository.commit(remembered) else []
        return list(dict.fromkeys([*known, *work]))

    def is_forgotten(self, name: str) -> bool:
        """Whether git has no word of the branch left, as after its worktree was removed too."""
        return not (self.tips(name) or self._log_of(name))

    def traces_of(self, mark: str, entries: list[Entry]) -> list[str]:
        """For a branch that went before any of its commits was seen: the trunks that show signs of its work.

        A merge names the branch, or every file that its entries are about has changed.
        """
        start = self.commit_of(mark)
        files = {name.text for entry in entries for name in names_in(entry.text) if name.kind == FILE}
        own = {path for entry in entries for path in entry.about} or {name for name in files if "." in name}
        found = []
        for trunk in self.trunks if start else ():
            subjects = self.repository.text("log", "--merges", "--format=%s", f"{start}..{trunk}", "--")
            changed = Paths(change.path for change in self.repository.changes(start, trunk))
            if re.search(rf"(?m)['/]{re.escape(branch_name(mark))}(?:'|$)", subjects) or (
                own and all(map(changed.named, own))
            ):
                found.append(trunk)
        return found

    def lives_on(self, name: str, work: list[str]) -> bool:
        """Under its name, or under another if it was renamed."""
        places = ("refs/heads", "refs/remotes")
        return bool(self.tips(name) or (work and self.repository.text("for-each-ref", "--contains", work[-1], *places)))

    def commit_of(self, mark: str) -> str:
        commit = mark.rpartition("@")[2]
        return self.repository.commit(commit) if "@" in mark and re.fullmatch("[0-9a-f]{4,64}", commit) else ""

    def has_work(self, target: str, work: Iterable[str]) -> bool:
        """Whether one of these commits is in `target`: merged, squashed or rebased."""
        return any(self._share_in(target, commit) >= _MERGED_SHARE for commit in work)

    def made_on(self, name: str) -> list[str]:
        """The commits that were made on the branch in this clone, oldest first. HEAD's log outlasts the branch's."""
        steps = self._log_of(name)
        return [step.commit for step in steps if _MAKES_A_COMMIT.match(step.action)]

    def _start_of(self, name: str) -> str:
        """Where the branch began, if it began in this clone."""
        for first in self._log_of(name)[:1]:
            if first.action.startswith(("branch: Created", "checkout:")) and not first.action.endswith(f"/{name}"):
                return first.commit
        return ""

    def _log_of(self, name: str) -> list[Step]:
        if any(reference == f"refs/heads/{name}" for _, reference, _ in self._references):
            return self.repository.reflog(f"refs/heads/{name}")[::-1]
        steps, current = [], ""
        for step in self._head_log:
            if switch := _SWITCH.fullmatch(step.action):
                current = switch[2]
            if current == name:
                steps.append(step)
        return steps

    def _is_on_a_trunk(self, commit: str) -> bool:
        return any(self.repository.is_ancestor(commit, trunk) for trunk in self.trunks)

    def _share_in(self, target: str, commit: str) -> float:
        """How much of what the commit's branch did to each file has been done in `target` too."""
        base = self.repository.merge_base(commit, target)
        if base in ("", commit):
            return float(base == commit)
        own = self.repository.changes(base, commit)[:_MOST_FILES]
        theirs = self.repository.changes_of((change.path for change in own), base, target) if own else []
        if not theirs:
            return 0.0
        done, shares = self._edits(theirs), []
        for path, edits in self._edits(own).items():
            # Any change of a line removes the same old line, so what came tells more than what went.
            telling = next(filter(None, ({edit for edit in edits if edit[0] == sign} for sign in "+-=")))
            shares.append(len(telling & done[path]) / len(telling))
        return fmean(shares)

    def _edits(self, changes: list[Change]) -> dict[str, set[str]]:
        """By path: each line that came or went, and each content that the file got."""
        lines = self.repository.lines(id for change in changes for id in (change.old, change.new))
        edits: dict[str, set[str]] = defaultdict(set)
        for path, old, new, _ in changes:
            before, after = ({line.strip() for line in lines.get(id, ())} - {""} for id in (old, new))
            edits[path] |= {
                *(f"+{line}" for line in after - before),
                *(f"-{line}" for line in before - after),
                f"={new}",
            }
        return edits

    @cached_property
    def _references(self) -> list[list[str]]:
        fields = "--format=%(objectname) %(refname) %(symref)"
        rows = self.repository.text("for-each-ref", fields, "refs/heads", "refs/remotes").splitlines()
        return [[*row.split(), ""][:3] for row in rows]

    @cached_property
    def _head_log(self) -> list[Step]:
        return self.repository.reflog("HEAD")[::-1]


def _short(reference: str) -> str:
    return reference.split("/", 2 if reference.startswith("refs/heads/") else 3)[-1]
