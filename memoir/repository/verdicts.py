"""What a model has said of a project's entries, given the changed lines of its code. It holds for every checkout."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from memoir.book.model import Entry
from memoir.repository.git import Repository
from memoir.store.checkouts import Outdated, wording_of
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import LOOK
from memoir.text.message import Project, digest

_KEPT = 4  # for each entry, since branches differ


class Verdict(NamedTuple):
    evidence: str  # a digest of the lines that were shown
    commit: str
    is_contradicted: bool
    before: dict[str, str]  # for each file that they are from, the telling one first, the id of what it held before


class Verdicts:
    def __init__(self, layout: Layout, project: Project) -> None:
        self._path = LOOK.path(layout, digest(project.key))
        stored = read_state(self._path)
        self.day: str = stored.get("day", "")  # on which the model was last asked
        self._verdicts = {key: list(map(Verdict._make, rows)) for key, rows in stored.get("verdicts", {}).items()}

    def on(self, entry: Entry, evidence: str) -> Verdict | None:
        return next((one for one in self._verdicts.get(wording_of(entry), ()) if one.evidence == evidence), None)

    def add(self, entry: Entry, verdict: Verdict) -> None:
        others = [one for one in self._verdicts.get(wording_of(entry), ()) if one.commit != verdict.commit]
        self._verdicts[wording_of(entry)] = [verdict, *others][:_KEPT]

    def withdraw(self, entry: Entry, commit: str) -> None:
        """At this commit no changed line bears on it."""
        if any(verdict.is_contradicted for verdict in self._verdicts.get(wording_of(entry), ())):
            self.add(entry, Verdict("", commit, False, {}))

    def save(self, entries: Iterable[Entry]) -> None:
        """With the verdicts on these entries only."""
        kept = {key: self._verdicts[key] for key in map(wording_of, entries) if key in self._verdicts}
        write_state(self._path, {"day": self.day, "verdicts": kept})

    def standing(self, repository: Repository, entries: Iterable[Entry]) -> dict[str, Outdated]:
        """By wording, those whose latest verdict on this checkout's history is against them, and was not reverted."""
        is_in_history = cache(lambda commit: repository.is_ancestor(commit, repository.head))
        found = {}
        for key in map(wording_of, entries):
            verdicts = self._verdicts.get(key, [])
            if not any(verdict.is_contradicted for verdict in verdicts):
                continue
            latest = next((verdict for verdict in verdicts if is_in_history(verdict.commit)), None)
            if latest and latest.is_contradicted:
                changed = [path for path, id in latest.before.items() if repository.tree.get(path, "") != id]
                if changed:
                    found[key] = Outdated("changed", changed[0], latest.commit[:7])
        return found
