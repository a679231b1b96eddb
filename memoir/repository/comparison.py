"""Comparing a project's entries with one checkout, with no model. `store/checkouts.py` reads the result."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from memoir.book.model import Entry
from memoir.repository.branches import follow_branches
from memoir.repository.git import Repository
from memoir.repository.names import FILE, WORD, Name, Paths, find_names, names_in
from memoir.repository.timeline import Removal, Timeline
from memoir.repository.verdicts import Verdicts
from memoir.store.checkouts import Checkout, Outdated, branch_name, entries_of, pages_of, saved_at, wording_of
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import MARKS
from memoir.store.worktree import Worktree
from memoir.text.message import Project
from memoir.text.times import DAY, day_of, start_of

_TIME_TO_LAND = 7 * DAY  # an entry may name what is only committed, or squashed in, some days later


def compare(layout: Layout, project: Project, *, force: bool = False) -> None:
    """Bring the checkout's result up to date. It costs nothing if neither the code nor the page has changed."""
    checkout = Checkout(layout, project)
    if not (force or checkout.is_due):
        return
    # The position and the pages' times are taken ahead of what they stand for, so
    # that a change in between makes the result due again.
    worktree = Worktree(Path(project.root))
    position = worktree.position
    repository = Repository(project.root)
    contained = follow_branches(layout, project, repository) if repository.head else []
    pages = {page: saved_at(layout, page) for page in pages_of(layout, project)}
    entries = entries_of(layout, project)
    replaced = defaultdict(list)
    for entry in entries:
        for id in entry.replaces:
            replaced[id].append(entry.branch)
    # What is from another branch names what this one need not have.
    own = [entry for entry in entries if repository.head and entry.branch in ("", *contained)]
    comparison = _Comparison(layout, repository, read_state(checkout.names_path))
    outdated = Verdicts(layout, project).standing(repository, own) | comparison.outdated(own)
    result: dict[str, Any] = {"key": project.key, "position": position, "pages": pages, "outdated": outdated}
    if names := {branch_name(entry.branch) for entry in entries if entry.branch}:
        result |= {"contained": contained, "replaced": replaced, "expires": time.time() + DAY}
        result["branches"] = {name: bool(worktree.tip_of(name)) for name in names}
    with suppress(OSError):  # a read-only book can still be read
        write_state(checkout.names_path, comparison.to_dict())
        write_state(checkout.path, result)


def moments_of(layout: Layout, entries: Iterable[Entry]) -> dict[str, float]:
    """When each was written, by id, as exactly as it is known."""
    exact, moments = read_state(MARKS.path(layout)).get("moments", {}), {}
    for entry in entries:
        moment = exact.get(entry.id) or saved_at(layout, f"{entry.category}.md") / 1e9
        is_exact = not entry.at or (entry.id in exact and day_of(moment) == entry.at)
        moments[entry.id] = moment if is_exact else start_of(entry.at) or moment
    return moments


class _Comparison:
    """Finds the names that have gone. It goes on from the last comparison, so a new commit costs only its own size."""

    def __init__(self, layout: Layout, repository: Repository, last: dict[str, Any]) -> None:
        self._layout, self._repository, self._timeline = layout, repository, Timeline(repository)
        self._last = last if last and repository.commit(str(last.get("commit"))) else {}
        self._holders: dict[Name, str] = {}  # the id of a content that has the name, or "" if none has
        self._found: dict[str, tuple[str, Outdated] | None] = {}  # by wording, with the kind of the name
        self._is_untracked = cache(self._is_there_untracked)

    def to_dict(self) -> dict[str, Any]:
        holders = [[*name, holder] for name, holder in self._holders.items()]
        return {"commit": self._repository.head, "holders": holders, "found": self._found}

    def outdated(self, entries: list[Entry]) -> dict[str, Outdated]:
        """By wording."""
        names = {entry: names_in(entry.text) for entry in entries}
        absent = self._absent({name for listed in names.values() for name in listed})
        missing = {entry: [name for name in listed if name in absent] for entry, listed in names.items()}
        self._found = {wording_of(entry): None for entry in entries}
        moments = moments_of(self._layout, entries)
        ages = {}  # how far back each entry's names are looked for
        for entry in filter(missing.get, entries):
            if (age := self._go_on_from_last(entry, missing[entry])) != 0:
                ages[entry] = age or self._timeline.age_at(moments[entry.id])
        removals = self._removals({entry: missing[entry] for entry in ages}, ages)
        for entry, age in ages.items():
            gone = (name for name in missing[entry] if name in removals and removals[name].age < age)
            if name := next((name for name in gone if self._counts(name, removals[name], moments[entry.id])), None):
                new = self._timeline.new_name(name, removals[name])
                commit = self._timeline.commit(removals[name].age)[:7]
                why = Outdated("renamed" if new else "removed", name.text, commit, new)
                self._found[wording_of(entry)] = name.kind, why
        return {wording: found[1] for wording, found in self._found.items() if found}

    def _absent(self, names: set[Name]) -> set[Name]:
        """Those that HEAD does not have."""
        files = {name.text for name in names if name.kind == FILE and self._paths.named(name.text)}
        texts = {name for name in names if name.kind != FILE and not (name.kind == WORD and name.text in files)}
        absent = {name for name in names if name.kind == FILE and name.text not in files}
        repository = self._repository
        if not (texts and all(map(repository.has_content, filter(None, repository.tree.values())))):
            return absent  # a file that a partial clone lacks could have any of them
        known = {Name(kind, text): holder for kind, text, holder in self._last.get("holders", ())}
        contents = {*repository.tree.values(), ""}
        self._holders = {name: known[name] for name in texts if known.get(name) in contents}
        unknown = texts - self._holders.keys()
        sought = unknown | {name for name, holder in self._holders.items() if not holder}
        changes = repository.changes(self._last["commit"], repository.head) if sought and self._last else []
        found = find_names(repository, sought, ((change.path, change.new) for change in changes))
        found |= find_names(repository, unknown - found.keys(), repository.tree.items())
        self._holders |= {name: found[name][1] if name in found else "" for name in sought}
        return absent | {name for name, holder in self._holders.items() if not holder}

    def _go_on_from_last(self, entry: Entry, missing: list[Name]) -> int | None:
        """Take over what the last comparison found. Returns how many commits it left to search, or None for all."""
        wording, stored = wording_of(entry), self._last.get("found", {})
        if wording not in stored or self._last_age is None:
            return None
        if not stored[wording]:
            return self._last_age
        kind, why = stored[wording][0], Outdated(*stored[wording][1])
        if Name(kind, why.name) not in missing or (
            kind == FILE and why.new and why.new not in self._paths.named(why.new)
        ):
            return None
        self._found[wording] = kind, why
        return 0

    def _removals(self, missing: dict[Entry, list[Name]], ages: dict[Entry, int]) -> dict[Name, Removal]:
        """One walk back through history, in which a name is dropped once its oldest entry is passed."""
        found: dict[Name, Removal] = {}
        reached = 0
        for age in sorted(set(ages.values())):
            sought = {name for entry in ages if ages[entry] >= age for name in missing[entry]} - found.keys()
            found |= self._timeline.removals(sought, age, reached)
            reached = age
        return found

    def _counts(self, name: Name, removal: Removal, moment: float) -> bool:
        """Whether the repository had the name when the entry was written, and has not just stopped tracking it."""
        if self._is_untracked(removal.path if name.kind == FILE else name.text):
            return False
        then = self._timeline.age_by_date(moment + DAY + _TIME_TO_LAND)
        if then is None:
            return False
        ages = (then, self._timeline.age_at(moment))
        return then <= removal.age + 1 or any(self._timeline.holders([name], age, removal.age) for age in ages)

    def _is_there_untracked(self, path: str) -> bool:
        """A folder that was deleted often stays behind for what is ignored in it."""
        return os.path.isfile(self._repository.root / path) or self._repository.is_ignored(path)

    @cached_property
    def _last_age(self) -> int | None:
        return self._timeline.age_of(self._last["commit"])

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._repository.tree)
