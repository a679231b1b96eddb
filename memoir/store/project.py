"""Which project a folder belongs to, and how a project keeps its identity when its key changes.

A project's key is its remote, else its root commit, else a name made for a repository that has no commit yet.
Git's files are read directly, since a process would slow each prompt.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from memoir.book.projects import KnownProject
from memoir.errors import InvalidInput, NotFound
from memoir.store.files import read_state, write_state
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.sessions import read_session
from memoir.store.settings import Settings
from memoir.store.successions import note_succession
from memoir.store.worktree import Worktree, normalised_remote
from memoir.text.message import Project, digest

_NO_COMMIT = "new-"
_UNKNOWN = "?"  # a root commit that git could not give in time, and is not asked for again
_FOLDERS = "folders"  # in state: for each repository, what it was when it was last seen
_RECORD: dict[str, type] = {"folder": str, "born": int, "remote": str, "commit": str, "key": str, "keys": list}


def find_project(folder: str | os.PathLike[str], known: Project | None = None) -> Project:
    """The project by what git says now. `known` spares looking up its root commit again."""
    repository = Worktree.around(folder)
    if repository is None:
        return Project()
    if repository.remote:
        return _project(repository, repository.remote)
    if known and known.root == str(repository.root):
        return known._replace(branch=repository.branch)
    return _project(repository, repository.root_commit() or _NO_COMMIT + digest(repository.main))


def identify(layout: Layout, folder: str | os.PathLike[str]) -> Project:
    """Like `find_project`, but it remembers the repository, and notes when its key has given way to a new one."""
    repository = Worktree.around(folder)
    if repository is None:
        return Project()
    seen = _read_record(_record_path(layout, repository.main))
    is_unchanged = seen.get("born") == repository.born and seen["remote"] == repository.remote
    if is_unchanged and (seen["commit"] or not repository.has_commits()):
        return _project(repository, seen["key"])
    record, predecessor = _next_record(layout, repository, seen)
    project = _project(repository, record["key"])
    if _may_note(layout, project):
        with suppress(OSError):  # a read-only book can still be read
            layout.prepare()
            if predecessor:
                note_succession(layout, predecessor, project.key)
            write_state(_record_path(layout, repository.main), record)
    return project


def project_of_session(layout: Layout, session: str, folder: str) -> Project:
    """That of the folder or, if none is named, the one that the session was last in."""
    return identify(layout, folder) if folder else read_session(layout, session).project


def is_excluded(layout: Layout, project: Project, patterns: Sequence[str], folder: str = "") -> bool:
    """Whether the setting `excludeProjects`, with these patterns, switches memoir off there."""
    return bool(patterns) and is_listed(project, folder or project.root, patterns)


def project_of_gone_folder(layout: Layout, folder: str) -> Project | None:
    """The project that a folder belonged to before it was deleted, if memoir knew it."""
    start = Path(os.path.realpath(folder))
    for place in (start, *start.parents):
        if seen := _read_record(_record_path(layout, place)):
            return Project(seen["key"], _name_of(seen["remote"], place), str(place))
    return None


def resolve_project(layout: Layout, wanted: str | os.PathLike[str]) -> Project:
    """The project that someone means by a folder, or by the name, page or key of a project that the book has."""
    spelling = os.fspath(wanted).strip()
    folder = os.path.expanduser(spelling)
    known = read_index(layout, lambda index: index.known_projects())
    by_key = [p for p in known if normalised_remote(spelling) in p.keys]
    by_name = [p for p in known if spelling.casefold() in _names_of(p)]
    # A name wins over a folder of that name, so that the answer does not depend on where one stands.
    matches = (by_key or by_name) if isinstance(wanted, str) and not os.path.isabs(folder) else by_key
    if len(matches) == 1:
        return _with_checkout(layout, matches[0])
    if not matches and os.path.isdir(folder) and (project := identify(layout, folder)).key:
        return project
    candidates = ", ".join(f"{p.name} ({p.key})" for p in matches or known) or "none"
    if matches:
        raise InvalidInput(f"{spelling!r} could be several projects; give its folder or key: {candidates}")
    if os.path.isdir(folder):
        raise NotFound(f"{os.path.abspath(folder)} is in no git repository; the book has: {candidates}", "no-project")
    raise NotFound(
        f"there is no project {spelling!r}, and no repository at that path; the book has: {candidates}", "no-project"
    )


def is_listed(project: Project, folder: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the project by remote or name, or a folder that holds it. Wildcards work in each."""
    places = [Path(os.path.realpath(folder)), Path(os.path.abspath(folder))] if folder else []
    if repository := folder and Worktree.around(folder):
        places.append(repository.main)  # a worktree may lie anywhere
    folders = {place for start in places for place in (start, *start.parents)}
    names = [project.key, project.name.lower(), "/".join(project.key.split("/")[-2:])] if project.key else []
    for pattern in patterns:
        if any(_matches(name, normalised_remote(pattern)) for name in names):
            return True
        place = os.path.expanduser(pattern)
        if os.path.isabs(place):
            if any(_matches(str(one), os.path.realpath(place)) for one in folders):
                return True
            if project.key and os.path.exists(f"{place}/.git") and find_project(place).key == project.key:
                return True
        # `client-*` and `clients/*` are meant for folders too, but `a*` is not meant for /home/ann.
        elif _has_wildcard(pattern) and any(f.match(pattern) and not Path.home().is_relative_to(f) for f in folders):
            return True
    return False


def _with_checkout(layout: Layout, known: KnownProject) -> Project:
    """With the working folder's checkout if that is one of the project's, else with the one that was met last."""
    records = sorted(layout.state.glob(f"{_FOLDERS}/*.json"), key=lambda path: -path.stat().st_mtime)
    folders = [record["folder"] for record in map(_read_record, records) if record.get("key") in known.keys]
    for folder in [os.curdir, *folders]:
        if (found := find_project(folder)).key in known.keys:
            return found._replace(key=known.key)
    return Project(known.key, known.name)


def _project(repository: Worktree, key: str) -> Project:
    return Project(key, _name_of(repository.remote, repository.main), str(repository.root), repository.branch)


def _next_record(layout: Layout, repository: Worktree, seen: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """What to remember of a repository that is new or has changed, and the key that its key succeeds, if any."""
    is_same = seen.get("born") == repository.born
    before = seen if is_same else _record_before_move(layout, repository)
    commit = repository.root_commit()
    # A new repository in a used folder must not get the name that the last one began with.
    unborn = _NO_COMMIT + (digest(repository.main, repository.born) if seen else digest(repository.main))
    keys: list[str] = before["keys"] if before and before["commit"] in ("", _UNKNOWN, commit) else []
    key = repository.remote or commit or next((k for k in keys if k.startswith(_NO_COMMIT)), unborn)
    predecessor = keys[-1] if keys and key not in keys else ""
    if repository.remote and not commit and repository.has_commits():
        commit = _UNKNOWN
    record = {"folder": str(repository.main), "born": repository.born, "remote": repository.remote, "commit": commit}
    return record | {"key": key, "keys": keys if key in keys else [*keys, key]}, predecessor


def _record_before_move(layout: Layout, repository: Worktree) -> dict[str, Any]:
    records = map(_read_record, layout.state.glob(f"{_FOLDERS}/*.json"))
    moved = (r for r in records if r.get("born") == repository.born and not os.path.exists(f"{r['folder']}/.git"))
    return max(moved, key=lambda record: len(record["keys"]), default={})


def _read_record(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    record = read_state(path)
    return record if all(isinstance(record.get(name), kind) for name, kind in _RECORD.items()) else {}


def _record_path(layout: Layout, main: Path) -> Path:
    return layout.state / _FOLDERS / f"{digest(main)}.json"


def _may_note(layout: Layout, project: Project) -> bool:
    """An excluded project must appear in no file."""
    try:
        values = Settings(layout).to_dict()
    except InvalidInput:
        return False
    return bool(values["enabled"]) and not is_listed(project, project.root, values["excludeProjects"])


def _name_of(remote: str, folder: Path) -> str:
    return remote.rpartition("/")[2] if remote else folder.name


def _names_of(project: KnownProject) -> set[str]:
    """Its title and page, and of each remote the repository's name, alone and with its owner."""
    ends = ("/".join(key.split("/")[-count:]) for key in project.keys for count in (1, 2))
    return {name.casefold() for name in (project.name, project.category, *ends)}


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or (_has_wildcard(pattern) and fnmatch(name, pattern))


def _has_wildcard(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")
