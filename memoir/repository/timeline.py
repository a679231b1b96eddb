"""The commits that led to a checkout: which of them an entry was written at, and which removed a name."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from memoir.repository.git import Change, Repository, Step
from memoir.repository.names import FILE, Name, Paths, find_names, has_word, is_prose

_MOST_COMMITS = 100_000
_LONGEST_LINE = 300  # a longer one is minified
_STRIDES = 40  # a longer stretch of history is searched in so many, and not commit by commit


class Stride(NamedTuple):
    old: int  # the ages of the commits at its ends
    new: int
    path: str  # of a file that had the name


class Removal(NamedTuple):
    age: int  # of the commit
    path: str  # the file or folder that went, or the file that last had the name


class Timeline:
    """A commit's age is its distance from HEAD, by first parents."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._age_of_fork = cache(self._find_fork)
        self.changes = cache(self._changes)

    def commit(self, age: int) -> str:
        return self._commits[age][1]

    def age_of(self, commit: str) -> int | None:
        return self._ages.get(commit)

    def age_by_date(self, moment: float) -> int | None:
        """Of the newest commit before that moment. None if the clone has none so old."""
        return next((age for age, (time, _) in enumerate(self._commits) if time < int(moment)), None)

    def age_at(self, moment: float) -> int:
        """Of the commit that the checkout had then. What was pulled later is newer, whatever its date."""
        by_date = self.age_by_date(moment)
        steps = [step for step in self._reflog if step.time <= moment]
        # Times count whole seconds, so any of the steps in that very second may have come afterwards.
        earlier = [step for step in steps if step.time < int(moment)][:1] or steps[-1:]
        then = self._age_of_fork(earlier[0].commit) if earlier else 0
        return max(then, len(self._commits) - 1 if by_date is None else by_date)

    def last_touched(self, oldest: Mapping[Name, int]) -> dict[Name, Stride]:
        """For each name, the latest stride back to the given age in which a file that had it was changed.

        If HEAD lacks the name, that is where it went.
        """
        found: dict[Name, Stride] = {}
        longest = max(oldest.values(), default=0)
        for new, old in pairwise(sorted({*range(0, longest, longest // _STRIDES + 1), *oldest.values()})):
            if sought := {name for name, age in oldest.items() if age >= old} - found.keys():
                found |= {name: Stride(old, new, path) for name, path in self.holders(sought, old, new).items()}
        return found

    def removal(self, name: Name, stride: Stride) -> Removal:
        """Halves the stride in which a name went until it is one commit."""
        old, new, path = stride
        while old - new > 1:
            middle = (old + new) // 2
            if holder := self.holders([name], middle, new).get(name):
                old, path = middle, holder
            else:
                new = middle
        return Removal(new, self.holders([name], old, new).get(name, path))

    def holders(self, names: Collection[Name], old: int, new: int) -> dict[Name, str]:
        """Those of the names that the commit `old` had in a file that differs in `new`, each with its path.

        A word that only prose had was never a name of the code.
        """
        changes = [change for change in self.changes(old, new) if change.old]
        deleted = {change.path for change in changes if not change.new}
        paths = Paths(deleted)
        # Without a slash, `schema` may mean anything, and not the folder that happened to be called so.
        named = ((name, path) for name in names if name.kind == FILE for path in paths.named(name.text))
        files = {name: path for name, path in named if "/" in name.text or path in deleted}
        code = [(change.path, change.old) for change in changes if not is_prose(change.path)]
        return files | find_names(self._repository, names, code)

    def new_name(self, name: Name, removal: Removal) -> str:
        """What the name became in that commit, or for a file what it is called now. Empty if it just went."""
        if name.kind != FILE:
            changes = (change for change in self._moves(removal.age + 1, removal.age) if change.path == removal.path)
            return next((self._new_word(name, change, removal.age) for change in changes), "")
        path = self._moved(removal.path, removal.age + 1, removal.age)
        return path if not path or self._exists(path) else self._moved(path, removal.age, 0)

    def _moved(self, path: str, old: int, new: int) -> str:
        """A folder has moved to where most of its files have."""
        changes = [change for change in self._moves(old, new) if f"{change.path}/".startswith(f"{path}/")]
        moves = ((change.moved_to, change.path.removeprefix(path)) for change in changes if change.moved_to)
        places = Counter(place.removesuffix(rest) for place, rest in moves if place.endswith(rest))
        return next((place for place, count in places.most_common(1) if 2 * count > len(changes)), "")

    def _new_word(self, name: Name, change: Change, age: int) -> str:
        """A word that is new in this commit, and stands in a line that is otherwise unchanged."""
        lines = self._repository.lines([change.old, change.new])
        before, after = lines.get(change.old, []), lines.get(change.new, [])
        added = "\n".join(set(after) - set(before))
        for line in (line for line in before if len(line) < _LONGEST_LINE and line.count(name.text) < 3):
            if has_word(line.encode(), name.text.encode()) and re.search(r"\w", line.replace(name.text, "")):
                pattern = re.escape(line).replace(re.escape(name.text), r"([\w@./:-]+)")
                found = [match[1] for match in re.finditer(f"(?m)^{pattern}$", added) if match.lastindex]
                if len(found) == 1 and not self.holders([Name(name.kind, found[0])], age + 1, age):
                    return str(found[0])
        return ""

    def _exists(self, path: str) -> bool:
        return path in self._repository.tree or os.path.isdir(self._repository.root / path)

    def _changes(self, old: int, new: int) -> list[Change]:
        return self._repository.changes(self.commit(old), self.commit(new))

    def _moves(self, old: int, new: int) -> list[Change]:
        return self._repository.changes(self.commit(old), self.commit(new), renames=True)

    def _find_fork(self, commit: str) -> int:
        return self.age_of(commit) or self.age_of(self._repository.merge_base(commit, self._repository.head)) or 0

    @cached_property
    def _commits(self) -> list[tuple[int, str]]:
        options = ("--first-parent", "--timestamp", f"--max-count={_MOST_COMMITS}")
        rows = self._repository.text("rev-list", *options, self._repository.head, "--").splitlines()
        return [(int(time), commit) for time, commit in map(str.split, rows)]

    @cached_property
    def _ages(self) -> dict[str, int]:
        return {commit: age for age, (_, commit) in enumerate(self._commits)}

    @cached_property
    def _reflog(self) -> list[Step]:
        return self._repository.reflog("HEAD")
