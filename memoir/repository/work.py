"""The work that a marked entry is about: finding it, following it, and saying who has it.

A mark gives only the commit that was checked out. The work is in that commit, or was yet to be committed.
"""

import os
import re
import time
from functools import cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from memoir.book.model import Entry
from memoir.repository.git import Repository
from memoir.repository.names import FILE, Paths, is_chronicle, names_in
from memoir.repository.overlap import MOST_FILES, is_in
from memoir.repository.places import Event, Places, place_of
from memoir.store.checkouts import branch_name

DETACHED = "detached-"  # and a commit, as the name in the mark of a detached HEAD


class Work(NamedTuple):
    place: str  # where it goes on; empty if that went before it was committed
    start: str  # the commit before it, if that is known
    commits: list[str]  # the first and the latest that have it; none while it is uncommitted
    uncommitted: dict[str, str]  # until then, the id of each changed file's content, if they were seen
    seen: float  # when it was found


class Tracker:
    """For one look at a clone, from one of its checkouts."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self.places = repository, Places(repository)
        self._is_in = cache(lambda start, commit, target: is_in(repository, start, commit, target))

    # Finding it

    def find(self, entry: Entry) -> Work | None:
        """Of an entry that is met for the first time. None if this clone lacks the commit."""
        name, _, short = entry.branch.rpartition("@")
        commit = self._repository.commit(short) if name and re.fullmatch("[0-9a-f]{4,64}", short) else ""
        if not commit:
            return None
        place, log = self._place_and_log(name, commit)
        start = self._start_of(place, log, commit)
        is_made_there = place in self.places.trunk_names or any(e.makes_commit and e.commit == commit for e in log)
        is_own = is_made_there or (start != commit and not self.places.is_a_trunks_own(commit))
        uncommitted = self._uncommitted_at(place, log, commit, entry)
        if is_own and not (uncommitted and self._may_be_about(entry, uncommitted, start, commit)):
            return Work(place, start, [commit], {}, time.time())
        return Work(place, commit, [], uncommitted, time.time())

    def _place_and_log(self, name: str, commit: str) -> tuple[str, list[Event]]:
        """Where the commit was checked out under this name, and all that happened there."""
        for log in self.places.logs(name):
            for event in log:
                is_named = name.startswith(DETACHED) and os.path.isabs(event.place)
                if event.commit == commit and (is_named or event.place == name):
                    return event.place, [one for one in log if one.place == event.place]
        return name, []

    def _start_of(self, place: str, log: list[Event], commit: str) -> str:
        """Where the branch began. That is not known of work which was fetched, and only checked out here."""
        if not log or log[0].makes_commit or log[0].renames or log[0].action.endswith(f"/{place}"):
            return ""
        return "" if os.path.isabs(place) and log[0].commit == commit else log[0].commit

    def _uncommitted_at(self, place: str, log: list[Event], commit: str, entry: Entry) -> dict[str, str]:
        """What the checkout has changed or, if it has gone on since, what it committed next."""
        checkout, files = self.places.checkouts.get(place), {}
        if checkout and checkout.head == commit:
            # An untracked file is often a stray one, so it counts only if the entry gives it.
            untracked = Paths(checkout.untracked_files)
            given = (path for name in _files_of(entry) for path in untracked.named(name))
            files = {path: id for path in given if (id := checkout.id_on_disk(path))} | checkout.uncommitted
        elif later := [new.commit for old, new in pairwise(log) if old.commit == commit and new.makes_commit]:
            files = {change.path: change.new for change in self._repository.changes(commit, later[-1])}
        paths = [path for path in files if not is_chronicle(path)]  # tools write lock files unasked
        return {path: files[path] for path in paths[:MOST_FILES]}

    def _may_be_about(self, entry: Entry, uncommitted: dict[str, str], start: str, commit: str) -> bool:
        """Not if the files that it gives are among those that the branch has committed, and only among those."""
        committed = Paths(change.path for change in (self._repository.changes(start, commit) if start else ()))
        files = _files_of(entry)
        return any(map(Paths(uncommitted).named, files)) or not any(map(committed.named, files))

    # Following it

    def follow(self, work: Work) -> Work:
        """With the renames and commits that have come since."""
        for log in self.places.logs(work.place):
            work = self._through(work, log)
        if not work.commits:
            return work if self.is_in_its_place(work) or not self._was_here(work) else work._replace(place="")
        tips = [tip for tip in self.places.tips(work.place) if self.has(tip, work)]  # as after a rebase
        latest = next((tip for tip in tips if not self.places.is_on_a_trunk(tip)), work.commits[-1])
        return work._replace(commits=list(dict.fromkeys([work.commits[0], latest])))

    def _through(self, work: Work, log: list[Event]) -> Work:
        events = dropwhile(lambda one: one.place != work.place or one.commit not in (work.commits or [work.start]), log)
        heirs = {work.place}  # uncommitted work comes along to a branch that is made on the spot
        for old, new in pairwise(list(events)):
            if not work.commits and new.time >= self._reborn(work):
                break
            if new.renames and old.place == work.place:
                work = work._replace(place=new.place)
            if work.commits:
                if new.makes_commit and new.place == work.place and old.commit == work.commits[-1]:
                    work = work._replace(commits=[work.commits[0], new.commit])
            elif old.place in heirs and new.commit == old.commit and new.place not in self.places.trunk_names:
                heirs.add(new.place)
            elif new.place in heirs and new.makes_commit and self._commits_it(work, old.commit, new.commit):
                work = Work(new.place, old.commit, [new.commit], {}, work.seen)
        return work

    def _commits_it(self, work: Work, old: str, new: str) -> bool:
        paths = {change.path for change in self._repository.changes(old, new)}
        return bool(paths & work.uncommitted.keys() if work.uncommitted else paths)

    def _reborn(self, work: Work) -> float:
        """When another branch was made under its name. Infinite if none was."""
        log = self.places.branch_log(work.place)
        is_new = log and log[0].action.startswith("branch: Created") and log[0].time > work.seen
        return log[0].time if is_new and self._was_here(work) else float("inf")

    def _was_here(self, work: Work) -> bool:
        """Whether it began in this clone. Another clone may well fetch its branch later."""
        events = (event for log in self.places.logs(work.place) for event in log)
        return bool(work.uncommitted) or any(one.place == work.place and one.time <= work.seen for one in events)

    # Who has it

    def is_in_its_place(self, work: Work) -> bool:
        """False once its branch is gone, even if another has the name."""
        tips = self.places.tips(work.place)
        if work.commits:
            return any(self.has(tip, work) for tip in tips)
        return bool(tips) and self._reborn(work) == float("inf")

    def is_checked_out(self, work: Work) -> bool:
        repository = self._repository
        if work.place == place_of(repository) and self.is_in_its_place(work):
            return True
        on_disk = {(path, repository.id_on_disk(path)) for path in work.uncommitted}
        changed = {(path, id) for path, id in on_disk if id is not None and id != repository.tree.get(path, "")}
        return _has_half(changed, work) or self.has(repository.head, work)

    def has(self, target: str, work: Work) -> bool:
        """Whether the work is in this commit."""
        changes = self._repository.changes_of(work.uncommitted, work.start, target) if work.uncommitted else []
        return _has_half({(change.path, change.new) for change in changes}, work) or any(
            self._is_in(work.start, commit, target) for commit in work.commits
        )

    def has_traces(self, target: str, work: Work, entry: Entry) -> bool:
        """All there is to go by if branch and worktree went before a commit was seen.

        A merge names the branch, or every file that the entry is about has changed.
        """
        name, repository = branch_name(entry.branch), self._repository
        events = [event for log in self.places.logs(name) for event in log]
        if work.commits or self.places.tips(work.place) or any(event.place == name for event in events):
            return False
        if any(event.commit == work.start and event.action == f"merge {name}: Fast-forward" for event in events):
            return not work.uncommitted and repository.is_ancestor(work.start, target)
        changed = Paths(change.path for change in repository.changes(work.start, target))
        if work.uncommitted and not any(map(changed.named, work.uncommitted)):
            return False
        subjects = repository.text("log", "--merges", "--format=%s", f"{work.start}..{target}", "--")
        files = _files_of(entry)
        is_named = re.search(rf"(?m)['/]{re.escape(name)}(?:'|$)", subjects)
        return bool(is_named or (files and all(map(changed.named, files))))

    def is_on_a_branch(self, work: Work) -> bool:
        """Whether its own or any other has one of its commits, here or on a remote."""
        holders = (
            self._repository.text("for-each-ref", "--contains", commit, "refs/heads", "refs/remotes")
            for commit in work.commits
        )
        return self.is_in_its_place(work) or any(holders)


def _has_half(contents: set[tuple[str, str]], work: Work) -> bool:
    """Of the files as they were seen before any commit."""
    return 2 * len(contents & work.uncommitted.items()) >= len(work.uncommitted) > 0


def _files_of(entry: Entry) -> set[str]:
    return set(entry.about) or {name.text for name in names_in(entry.text) if name.kind == FILE and "." in name.text}
