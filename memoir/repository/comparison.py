"""Comparing a project's entries with one checkout, with no model. `store/checkouts.py` reads the result."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from memoir.book.model import Entry
from memoir.repository.branches import follow_branches
from memoir.repository.git import Repository
from memoir.repository.names import FILE, SCRIPT, Name, Paths, find_names, names_in
from memoir.repository.timeline import Removal, Timeline
from memoir.repository.verdicts import Verdicts
from memoir.store.checkouts import Checkout, Outdated, branch_name, entries_of, mark_key, pages_of, saved_at, wording_of
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import MARKS
from memoir.store.worktree import Worktree
from memoir.text.message import Project
from memoir.text.sentences import encodable
from memoir.text.times import DAY, day_of, start_of

_TIME_TO_LAND = 7 * DAY  # an entry may name what is only committed, or squashed in, some days later


def compare(layout: Layout, project: Project, *, force: bool = False) -> None:
    """Bring the checkout's result up to date. It costs nothing if neither the code nor the page has changed."""
    checkout = Checkout(layout, project)
    if not (force or checkout.is_due):
        return
    # The position and the pages' times are read first, so that a change during the comparison makes another due.
    worktree = Worktree(Path(project.root))
    position = worktree.position
    repository = Repository(project.root)
    standing = follow_branches(layout, project, repository)
    pages = {page: saved_at(layout, page) for page in pages_of(layout, project)}
    entries = entries_of(layout, project)
    replaced = defaultdict(list)
    for entry in entries:
        for id in entry.replaces:
            replaced[id].append(mark_key(entry))
    # What is from another branch names what this one need not have.
    own = [entry for entry in entries if repository.head and mark_key(entry) in ("", *standing.contained)]
    comparison = _Comparison(layout, repository, read_state(checkout.names_path))
    reasons = Verdicts(layout, project).standing(repository, own) | comparison.outdated(own)
    outdated = {entry.id: (wording, reasons[wording]) for entry in own if (wording := wording_of(entry)) in reasons}
    result: dict[str, Any] = {"key": project.key, "position": position, "pages": pages, "outdated": outdated}
    if names := {branch_name(entry.branch) for entry in entries if entry.branch}:
        result |= standing._asdict() | {"replaced": replaced, "expires": time.time() + DAY}
        result["branches"] = {name: bool(worktree.tip_of(name)) for name in names}
    with suppress(OSError):  # a read-only book can still be read
        write_state(checkout.names_path, comparison.to_dict())
        write_state(checkout.path, result)


def moments_of(layout: Layout, entries: Iterable[Entry]) -> dict[Entry, float]:
    """When each was written, as exactly as it is known."""
    exact, moments = read_state(MARKS.path(layout)).get("moments", {}), {}
    for entry in entries:
        moment = exact.get(entry.id) or saved_at(layout, f"{entry.category}.md") / 1e9
        is_exact = not entry.at or (entry.id in exact and day_of(moment) == entry.at)
        moments[entry] = moment if is_exact else start_of(entry.at) or moment
    return moments


class _Comparison:
    """Finds the names that have gone.

    It reads what has changed since each entry was written, or since the last comparison. The whole of HEAD is only
    searched for a name that has left some file.
    """

    def __init__(self, layout: Layout, repository: Repository, last: dict[str, Any]) -> None:
        self._layout, self._repository, self._timeline = layout, repository, Timeline(repository)
        self._last = last.get("found", {})
        self._last_age = self._timeline.age_of(last["commit"]) if self._last else None
        self._found: dict[str, tuple[str, Outdated] | None] = {}  # by wording, with the kind of the name

    def to_dict(self) -> dict[str, Any]:
        return {"commit": self._repository.head, "found": self._found}

    def outdated(self, entries: list[Entry]) -> dict[str, Outdated]:
        """By wording."""
        names = {entry: self._names_to_seek(entry) for entry in entries}
        moments = moments_of(self._layout, entries)
        self._found = dict.fromkeys(map(wording_of, entries))
        ages = {}  # how far back each entry's names are looked for
        for entry in filter(names.get, entries):
            age = self._go_on_from_last(entry)
            ages[entry] = self._timeline.age_at(moments[entry]) if age is None else age
        removals = self._removals(names, ages)
        for entry, age in ages.items():
            gone = (name for name in names[entry] if name in removals and removals[name].age < age)
            if name := next((name for name in gone if self._counts(name, removals[name], moments[entry])), None):
                new, commit = self._timeline.new_name(name, removals[name]), self._timeline.commit(removals[name].age)
                why = Outdated("renamed" if new else "removed", name.text, commit[:7], encodable(new))
                self._found[wording_of(entry)] = name.kind, why
        return {wording: found[1] for wording, found in self._found.items() if found}

    def _names_to_seek(self, entry: Entry) -> list[Name]:
        """Without those that are a file or folder of HEAD."""
        return [name for name in names_in(entry.text) if name.kind == SCRIPT or not self._paths.named(name.text)]

    def _go_on_from_last(self, entry: Entry) -> int | None:
        """Take over what the last comparison found. Returns how many commits it left to search, or None for all."""
        wording = wording_of(entry)
        if wording not in self._last or self._last_age is None:
            return None
        if not self._last[wording]:
            return self._last_age
        kind, why = self._last[wording][0], Outdated(*self._last[wording][1])
        has_returned = self._paths.named(why.name) if kind == FILE else Name(kind, why.name) in self._returned
        if has_returned or (kind == FILE and why.new and why.new not in self._paths.named(why.new)):
            return None
        self._found[wording] = kind, why
        return 0

    @cached_property
    def _returned(self) -> dict[Name, str]:
        """Of the scripts and words that were gone at the last comparison, those that a commit has brought back."""
        names = {Name(kind, why[1]) for kind, why in filter(None, self._last.values())}
        changes = self._timeline.changes(self._last_age or 0, 0)
        return find_names(self._repository, names, ((change.path, change.new) for change in changes))

    def _removals(self, names: dict[Entry, list[Name]], ages: dict[Entry, int]) -> dict[Name, Removal]:
        repository, oldest = self._repository, defaultdict[Name, int](int)
        for entry, age in ages.items():
            oldest |= {name: max(age, oldest[name]) for name in names[entry]}
        touched = self._timeline.last_touched(oldest)
        texts = {name for name in touched if name.kind != FILE}
        # A file that a partial clone lacks could have any of them.
        if texts and all(map(repository.has_content, filter(None, repository.tree.values()))):
            likely = {touched[name].path for name in texts} & repository.tree.keys()
            files = chain(((path, repository.tree[path]) for path in likely), repository.tree.items())
            texts = set(find_names(repository, texts, files))
        return {name: self._timeline.removal(name, step) for name, step in touched.items() if name not in texts}

    def _counts(self, name: Name, removal: Removal, moment: float) -> bool:
        """Whether the repository had the name when the entry was written, and has not just stopped tracking it."""
        path = removal.path if name.kind == FILE else name.text
        # Only a file counts: a folder that was deleted often stays behind for what is ignored in it.
        if os.path.isfile(self._repository.root / path) or self._repository.is_ignored(path):
            return False
        then = self._timeline.age_by_date(moment + DAY + _TIME_TO_LAND)
        if then is None:
            return False
        ages = (then, self._timeline.age_at(moment))
        return then <= removal.age + 1 or any(self._timeline.holders([name], age, removal.age) for age in ages)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._repository.tree)
