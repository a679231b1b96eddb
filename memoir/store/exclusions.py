"""The patterns of the setting `excludeProjects`: which may be stored, and which folders and remotes each covers."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from memoir.errors import InvalidInput
from memoir.store.worktree import Worktree, normalised_remote

_DEEPEST = 3  # how far below an excluded folder its repositories are looked for
_MOST_FOLDERS = 2000


def as_stored(pattern: str) -> str:
    """A pattern that was just typed. A folder that only the working folder gives a meaning becomes absolute."""
    folder = _expanded(pattern)
    if os.path.isabs(folder):
        return pattern
    if _is_relative(folder) or (os.path.isdir(folder) and not covers(pattern, folder)):
        return os.path.abspath(folder)
    return pattern


def checked_pattern(pattern: str) -> str:
    """Raises InvalidInput for one that could never cover what it is meant to."""
    expanded = _expanded(pattern)
    if os.path.isabs(expanded) and os.path.exists(expanded):
        return pattern
    if _is_relative(expanded):
        fault = "depends on the working folder; write the whole path"
    elif expanded.startswith("~") or "$" in expanded.rstrip("$"):
        fault = "names a user or a variable that is unknown; write the whole path"
    elif pattern.count("[") != pattern.count("]"):
        fault = "has a bracket that is not closed"
    elif pattern.startswith(("!", "^")) or pattern.endswith("$") or any(sign in pattern for sign in "{}|;"):
        fault = "is no shell pattern; only *, ? and […] are wildcards, and commas part the patterns"
    else:
        return pattern
    raise InvalidInput(f"excludeProjects: {pattern!r} {fault}", "bad-exclusion", pattern=pattern)


def covers(pattern: str, folder: str, keys: Sequence[str] = (), names: Sequence[str] = ()) -> bool:
    """Whether it covers the folder, or a project with these keys and names.

    A whole path covers all that is inside it. Any other pattern may match any stretch of a remote or of a path.
    """
    expanded, repository = _expanded(pattern), Worktree.around(folder) if folder else None
    roots = [repository.root, repository.main] if repository else []  # a worktree may lie anywhere
    folders = [Path(os.path.realpath(folder)), Path(os.path.abspath(folder))] if folder else []
    remotes = [key for key in [*keys, repository.remote if repository else ""] if "/" in key]
    wanted = normalised_remote(expanded)
    if wanted in (*keys, *remotes) and wanted:
        return True
    if os.path.isabs(expanded):
        places = {os.path.realpath(expanded).lower(), os.path.abspath(expanded).lower()}
        holders = {str(place).lower() for start in (*roots, *folders) for place in (start, *start.parents)}
        if any(_matches(holder, place) for holder in holders for place in places):
            return True
        # A repository's folder stands for all its clones.
        clone = Worktree(Path(expanded)) if os.path.exists(f"{expanded}/.git") else None
        return clone is not None and (clone.remote or clone.root_commit() or None) in (*keys, *remotes)
    if any(wanted.startswith(f"{remote}/") for remote in remotes):
        return True  # the address of one of the repository's web pages
    # `api` is a project's name, and is not meant for every repository's folder of that name.
    is_plain_name = "/" not in wanted and not _has_wildcard(pattern)
    paths = [
        *remotes,
        *map(str.lower, names),
        *map(_below_home, roots if roots and is_plain_name else [*roots, *folders]),
    ]
    return any(_matches(stretch, wanted) for path in paths for stretch in _stretches(path))


def is_inside_any(patterns: Sequence[str], path: str) -> bool:
    """For a file. `client-*` is meant for the folders that hold a project, and not for a `client-api.ts` in another."""
    return any(os.path.isabs(_expanded(pattern)) and covers(pattern, path) for pattern in patterns)


def repositories_in(pattern: str) -> Iterator[str]:
    """The repositories that lie in a folder which the pattern gives as a whole path."""
    from glob import glob

    place = _expanded(pattern)
    level = ([place] if os.path.isdir(place) else glob(place)) if os.path.isabs(place) else []
    for _ in range(_DEEPEST + 1):
        repositories = {folder for folder in level if os.path.exists(f"{folder}/.git")}
        yield from sorted(repositories)
        below = (inner for folder in level if folder not in repositories for inner in _subfolders(folder))
        level = list(islice(below, _MOST_FOLDERS))


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError):
        return [entry.path for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
    return []


def _expanded(pattern: str) -> str:
    place = os.path.expanduser(os.path.expandvars(pattern.strip().removeprefix("file://")))
    # All that is in a folder, at any depth, is what the folder itself stands for.
    return re.sub(r"^(?:\*\*/)+|(?:/\*\*?)+/?$", "", place.removesuffix("/.git")) or place


def _is_relative(place: str) -> bool:
    return not os.path.isabs(place) and not {".", ".."}.isdisjoint(place.replace("\\", "/").split("/"))


def _below_home(folder: Path) -> str:
    """`a*` is not meant for /home/ann."""
    home = Path(os.path.realpath(Path.home()))
    return "/".join(
        place.name for place in reversed([folder, *folder.parents]) if not home.is_relative_to(place)
    ).lower()


def _stretches(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end))


def _matches(name: str, pattern: str) -> bool:
    return bool(name) and (name == pattern or (_has_wildcard(pattern) and fnmatchcase(name, pattern)))


def _has_wildcard(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")
