"""Whether the work of some commits is in another commit, be it merged, squashed or rebased."""

from collections import defaultdict
from statistics import fmean

from memoir.repository.git import Change, Repository

# A squash or a rebase keeps no commit, and review changes some lines. So the lines decide, and not all are needed.
_MERGED_SHARE = 0.65
MOST_FILES = 200

_Edits = dict[str, set[str]]  # by path: each line that came or went, and each content that the file got


def is_in(repository: Repository, start: str, commit: str, target: str) -> bool:
    """Whether `target` has what was done from `start` to `commit`. `start` is empty if it is not known."""
    base = repository.merge_base(commit, target)
    if base in ("", commit):
        return base == commit
    changes = repository.changes(base, commit)
    own = _since(repository, start, changes, target)
    theirs = _edits(repository, repository.changes_of(own, base, target)) if own else {}
    if not theirs or fmean(_shares(own, theirs)) < _MERGED_SHARE:
        return False
    # With no start, all that was found may be of a branch that this one is stacked on.
    last = {} if start else _since(repository, f"{commit}^", changes, target)
    return not last or any(_shares(last, theirs))


def _since(repository: Repository, start: str, changes: list[Change], target: str) -> _Edits:
    """The edits of these changes, without those that `start` already had."""
    base = start and repository.merge_base(start, target)
    before = {change.path: change for change in repository.changes(base, start)} if base else {}
    changes = [one for one in changes if one.path not in before or before[one.path].new != one.new][:MOST_FILES]
    earlier = _edits(repository, [before[one.path] for one in changes if one.path in before])
    return {path: edits - earlier.get(path, set()) for path, edits in _edits(repository, changes).items()}


def _shares(own: _Edits, theirs: _Edits) -> list[float]:
    """For each file, how much of what was done to it they have done too."""
    shares = []
    for path, edits in own.items():
        # Any change of a line removes the same old line, so what came tells more than what went.
        telling = next(filter(None, ({edit for edit in edits if edit[0] == sign} for sign in "+-=")))
        shares.append(len(telling & theirs.get(path, set())) / len(telling))
    return shares


def _edits(repository: Repository, changes: list[Change]) -> _Edits:
    lines = repository.lines(id for change in changes for id in (change.old, change.new))
    edits: _Edits = defaultdict(set)
    for path, old, new, _ in changes:
        before, after = ({line.strip() for line in lines.get(id, ())} - {""} for id in (old, new))
        edits[path] |= {*(f"+{line}" for line in after - before), *(f"-{line}" for line in before - after), f"={new}"}
    return edits
