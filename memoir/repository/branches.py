"""Marking an entry as a branch's, and settling it when that branch's work is merged or given up."""

import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.book.model import Entry
from memoir.errors import MemoirError
from memoir.repository.git import Repository
from memoir.repository.names import Paths, files_in
from memoir.repository.places import Places
from memoir.repository.work import DETACHED, Tracker, Work
from memoir.store.checkouts import branch_name, entries_of, mark_key
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.state import LOOK
from memoir.text.message import Project, digest
from memoir.text.times import DAY

_GRACE = 30 * DAY


class Standing(NamedTuple):
    """Of a project's marked entries in one checkout, each by its `mark_key`."""

    contained: list[str]  # it has their work
    displaced: list[str]  # a branch with the name in their mark is not theirs


def mark_of(project: Project) -> str:
    """`name@commit` for what holds only where a conversation took place. Empty on a trunk."""
    repository = Repository(project.root)
    name, _, commit = project.position.rpartition("@")
    if commit and not re.fullmatch("[0-9a-f]+", commit):  # only git can read a reftable
        name, commit = repository.branch, repository.head
    places = Places(repository)
    if not commit or name in places.trunk_names or (repository.head and not places.trunks):
        return ""
    return f"{name or DETACHED + commit[:7]}@{commit[:12]}"


def mark_by_files(project: Project, text: str) -> str:
    """The mark, if the text gives a file that the branch has added or deleted. That much needs no model to tell."""
    if not ((named := files_in(text)) and (mark := mark_of(project))):
        return ""
    repository = Repository(project.root)
    gone = {path for path, id in repository.uncommitted.items() if not id}
    here = Paths(set(repository.tracked_files) - gone)
    starts = {repository.merge_base(trunk, repository.head) for trunk in Places(repository).trunks} - {""}
    for start in starts:  # every one, since beside a trunk that lags, the others' work looks like this branch's
        changes = repository.changes(start, repository.head)
        added, deleted = {one.path for one in changes if not one.old}, {one.path for one in changes if not one.new}
        there = Paths((repository.tree.keys() - added) | deleted)
        named = {name for name in named if bool(here.named(name)) != bool(there.named(name))}
    return mark if starts and named else ""


def follow_branches(layout: Layout, project: Project, repository: Repository) -> Standing:
    """Settle the entries whose work is merged or long gone, and say how the others stand."""
    entries = [entry for entry in entries_of(layout, project) if entry.branch]
    standing = Standing([], [])
    if not (entries and repository.head):
        return standing
    tracker, now, path = Tracker(repository), time.time(), LOOK.path(layout, f"{digest(project.key)}.branches")
    known, watched, merged, abandoned = read_state(path), {}, set(), set()
    for entry in entries:
        key = mark_key(entry)
        work, gone_since = _remembered(known.get(key)) or (tracker.find(entry), 0.0)
        if work is None:
            if branch_name(entry.branch) == repository.branch:
                standing.contained.append(key)
            continue
        work = tracker.follow(work)
        is_here = tracker.is_checked_out(work) or tracker.has_traces(repository.head, work, entry)
        is_merged = any(tracker.has(one, work) or tracker.has_traces(one, work, entry) for one in tracker.places.trunks)
        gone_since = 0.0 if is_here or is_merged or tracker.is_on_a_branch(work) else min(gone_since or now, now)
        if is_here:
            standing.contained.append(key)
        if work.place != branch_name(entry.branch) or not tracker.is_in_its_place(work):
            standing.displaced.append(key)
        if is_here and is_merged:  # or this checkout would take it for a fact before it has the work
            merged.add(key)
        is_overdue = gone_since and now - gone_since >= _GRACE and not entry.pin
        # A squash into a branch that is no trunk leaves none of its commits there.
        if is_overdue and not any(tracker.has(tip, work) for tip in tracker.places.local_tips):
            abandoned.add(key)
        watched[key] = (work, gone_since)
    with suppress(MemoirError, OSError):  # a book that cannot be written now is settled at a later comparison
        write_state(path, watched)
        if due := [entry.id for entry in entries if mark_key(entry) in merged | abandoned]:
            _settle(layout, due, merged, abandoned)
            # An entry that the owner brings back has its days of grace again.
            write_state(path, watched | {key: (watched[key][0], 0.0) for key in abandoned})
    return standing


def _remembered(stored: Any) -> tuple[Work, float] | None:
    """None if there is nothing, or it is damaged."""
    with suppress(TypeError, ValueError):
        work, gone_since = stored
        if list(map(type, work)) == [str, str, list, dict, float]:
            return Work(*work), float(gone_since)
    return None


def _settle(layout: Layout, ids: list[str], merged: set[str], abandoned: set[str]) -> None:
    from memoir.store.changelog import UPKEEP
    from memoir.store.held import DONE
    from memoir.store.review_list import ReviewItem, ReviewList
    from memoir.store.transaction import transaction

    def archive(entry: Entry, evidence: str = "") -> None:
        draft.put(archived := entry._replace(archived=True))
        if entry.is_users:
            review = ReviewList.of(draft)
            review.add(ReviewItem("", DONE, "archived", entry, archived, evidence, time=draft.now))
            review.save(draft)

    with transaction(layout, Settings(layout), "memoir") as draft:
        draft.subject, draft.trailers[UPKEEP] = "Follow a branch", "yes"
        for id in list(draft.fetch(ids)):
            entry = draft.entries[id]
            if mark_key(entry) in abandoned:
                archive(entry)
            elif mark_key(entry) in merged:
                draft.put(entry._replace(branch="", replaces=()))
                for old in draft.fetch(entry.replaces).values():
                    if old.project == entry.project and not (old.pin or old.archived):
                        archive(old, entry.said or entry.found)
