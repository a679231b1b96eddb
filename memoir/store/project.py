"""Which project a folder belongs to, how a project keeps its identity when its key changes, and which are excluded.

A project's key is its remote, else its root commit, else a name made for a repository that has no commit yet, or
for a folder that is no repository.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from memoir.book.projects import KnownProject
from memoir.errors import InvalidInput, NotFound
from memoir.store import state
from memoir.store.files import read_state, write_state
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.sessions import read_session
from memoir.store.settings import Settings
from memoir.store.successions import note_succession
from memoir.store.worktree import Worktree, normalised_remote
from memoir.text.message import Project, digest

_NO_COMMIT = "new-"
_NO_REPOSITORY = "folder-"
_UNKNOWN = "?"  # a root commit that git could not give in time, and is not asked for again
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/dev/shm")
_TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP", "LOCALAPPDATA")


class _Record(NamedTuple):
    """What a repository, or a folder that is none, was when it was last seen."""

    folder: str
    born: int  # tells it from another in the same place
    remote: str
    commit: str
    key: str
    keys: list[str]  # all that it has had


# Which project a folder is


def identify(layout: Layout, folder: str | os.PathLike[str]) -> Project:
    """It remembers the folder, and notes when its key has given way to a new one."""
    repository = Worktree.around(folder)
    if repository is None:
        return _identify_plain(layout, Path(os.path.realpath(folder)))
    seen = _record_of(layout, repository.main)
    is_unchanged = seen and (seen.born, seen.remote) == (repository.born, repository.remote)
    if seen and is_unchanged and (seen.commit or not repository.has_commits()):
        return _project(repository, seen.key)
    record, predecessors = _next_record(layout, repository, seen)
    return _noted(layout, _project(repository, record.key), record, predecessors)


def find_project(folder: str | os.PathLike[str]) -> Project:
    """The repository by what git says now, whatever a book knows of it."""
    repository = Worktree.around(folder)
    if repository is None:
        return Project()
    return _project(repository, repository.remote or repository.root_commit() or _NO_COMMIT + digest(repository.main))


def project_of_session(layout: Layout, session: str, folder: str) -> Project:
    """That of the folder or, if none is named, the one that the session was last in."""
    if folder and Worktree.around(folder):
        return identify(layout, folder)
    last = read_session(layout, session).project
    # Nothing marks the top of a folder that is no repository, so it is where the session began.
    has_gone_deeper = is_plain_folder(last.key) and Path(os.path.realpath(folder)).parent.is_relative_to(last.root)
    return identify(layout, folder) if folder and not has_gone_deeper else last


def as_checked_out(project: Project) -> Project:
    """With the branch and commit that its checkout has now, if that is still there."""
    if not (project.root and os.path.exists(f"{project.root}/.git")):
        return project
    repository = Worktree(Path(project.root))
    return project._replace(branch=repository.branch, position=repository.position)


def is_on_its_branch(project: Project) -> bool:
    """Whether the branch that a conversation took place on is known, and its checkout has not left it."""
    then, now = project.position, as_checked_out(project).position
    return bool(then) and then.rpartition("@")[0] == now.rpartition("@")[0]


def project_of_gone_folder(layout: Layout, folder: str) -> Project | None:
    """The project that a folder belonged to before it was deleted, if memoir knew it."""
    start = Path(os.path.realpath(folder))
    for place in (start, *start.parents):
        if (seen := _record_of(layout, place)) and (place == start or not is_plain_folder(seen.key)):
            return Project(seen.key, _name_of(seen.remote, place), str(place))
    return None


def is_plain_folder(key: str) -> bool:
    """Whether this is the key of a folder that is no repository."""
    return _bare(key).startswith(_NO_REPOSITORY) and "/" not in key


def _identify_plain(layout: Layout, folder: Path) -> Project:
    if not _can_be_project(layout, folder):
        return Project()
    born, seen = folder.stat().st_ino, _record_of(layout, folder)
    if seen and is_plain_folder(seen.key):
        key = seen.key  # also if the machine has another name by now
    else:
        machine = os.environ.get("COMPUTERNAME") if sys.platform == "win32" else os.uname().nodename
        key = _unretired(layout, _NO_REPOSITORY + digest(machine, folder))
    project, record = Project(key, folder.name, str(folder)), _Record(str(folder), born, "", "", key, [key])
    return project if record == seen else _noted(layout, project, record, [])


def _can_be_project(layout: Layout, folder: Path) -> bool:
    """The home, what holds it, the book and temporary folders are where one stands for want of a better place."""
    home = Path(os.path.realpath(Path.home()))
    others = filter(None, (layout.root, *_TEMPORARY, *map(os.environ.get, _TEMPORARY_VARIABLES)))
    holders = [place for place in map(Path, map(os.path.realpath, others)) if folder.is_relative_to(place)]
    if folder.is_relative_to(home):
        holders = [place for place in holders if not home.is_relative_to(place)]  # a sandbox's home is temporary
    return os.path.isdir(folder) and bool(folder.name) and not (holders or home.is_relative_to(folder))


def _project(repository: Worktree, key: str) -> Project:
    name = _name_of(repository.remote, repository.main)
    return Project(key, name, str(repository.root), repository.branch, repository.position)


def _name_of(remote: str, folder: Path) -> str:
    return remote.rpartition("/")[2] if remote else folder.name


# When a key changes


def _next_record(layout: Layout, repository: Worktree, seen: _Record | None) -> tuple[_Record, list[str]]:
    """What to remember of a repository that is new or has changed, and the keys that its key succeeds."""
    before = seen if seen and seen.born == repository.born else _record_before_move(layout, repository)
    commit = repository.root_commit()
    keys = before.keys if before and before.commit in ("", _UNKNOWN, commit) else []
    # A new repository in a used folder must not get the name that the last one began with.
    unborn = _NO_COMMIT + (digest(repository.main, repository.born) if seen else digest(repository.main))
    own = repository.remote or commit or next((key for key in keys if key.startswith(_NO_COMMIT)), unborn)
    key = next((key for key in keys if _bare(key) == own), "") or _unretired(layout, own)
    predecessors = [] if key in keys else keys[-1:] or _keys_of_plain_folders_in(layout, repository.main)
    if repository.remote and not commit and repository.has_commits():
        commit = _UNKNOWN
    keys = keys if key in keys else [*keys, key]
    return _Record(str(repository.main), repository.born, repository.remote, commit, key, keys), predecessors


def _record_before_move(layout: Layout, repository: Worktree) -> _Record | None:
    moved = (r for r in _records(layout) if r.born == repository.born and not os.path.exists(f"{r.folder}/.git"))
    return max(moved, key=lambda record: len(record.keys), default=None)


def _keys_of_plain_folders_in(layout: Layout, root: Path) -> list[str]:
    """Their pages go with them into the repository. A folder that was deleted and made again is another."""
    keys = []
    for record in _records(layout):
        with suppress(OSError):
            is_inside = is_plain_folder(record.key) and Path(record.folder).is_relative_to(root)
            if is_inside and os.stat(record.folder).st_ino == record.born:
                keys.append(record.key)
    return keys


def _unretired(layout: Layout, key: str) -> str:
    """The key for a folder that was never known under it: `2~key` if another folder has taken its page elsewhere.

    So the next clone of a template does not get the page of the last.
    """

    def first_free(index: Index) -> str:
        keys = (key if number == 1 else f"{number}~{key}" for number in count(1))
        return next(one for one in keys if index.project_key(one) == one)

    return read_index(layout, first_free, needs=key)


def _bare(key: str) -> str:
    number, _, rest = key.partition("~")
    return rest if rest and number.isdecimal() else key


def _noted(layout: Layout, project: Project, record: _Record, predecessors: list[str]) -> Project:
    if _may_note(layout, project, predecessors):
        with suppress(OSError):  # a read-only book can still be read
            layout.prepare()
            for key in predecessors:
                note_succession(layout, key, project.key)
            write_state(_record_path(layout, record.folder), record._asdict())
    return project


def _may_note(layout: Layout, project: Project, predecessors: list[str]) -> bool:
    """An excluded project must appear in no file, unless it has a page: then its folder is what keeps that back."""
    try:
        values = Settings(layout).to_dict()
    except InvalidInput:
        return False
    if values["enabled"] and is_excluded(layout, project, values["excludeProjects"]):
        return any({project.key, *predecessors} & set(known.keys) for known in _known(layout, project.key))
    return bool(values["enabled"])


def _records(layout: Layout) -> list[_Record]:
    return list(filter(None, map(_read_record, state.FOLDER.paths(layout))))


def _record_of(layout: Layout, folder: Path) -> _Record | None:
    return _read_record(_record_path(layout, str(folder)))


def _read_record(path: Path) -> _Record | None:
    """None if it is missing or damaged."""
    values = list(map(read_state(path).get, _Record._fields))
    return _Record._make(values) if list(map(type, values)) == [str, int, str, str, str, list] else None


def _record_path(layout: Layout, folder: str) -> Path:
    return state.FOLDER.path(layout, digest(folder))


# Which project someone means


def resolve_project(layout: Layout, wanted: str | os.PathLike[str]) -> Project:
    """The project that someone means by a folder, or by the name, page or key of a project that the book has."""
    spelling = os.fspath(wanted).strip()
    folder = os.path.expanduser(spelling)
    known = _known(layout)
    by_key = [p for p in known if normalised_remote(spelling) in p.keys]
    by_name = [p for p in known if spelling.casefold() in _names_of(p)]
    # A name wins over a folder of that name, so that the answer does not depend on where one stands.
    is_name = isinstance(wanted, str) and not os.path.isabs(folder)
    matches = (by_key or by_name) if is_name else [] if os.path.isdir(folder) else by_key
    if len(matches) == 1:
        return _with_checkout(layout, matches[0])
    if not matches and os.path.isdir(folder) and (project := identify(layout, folder)).key:
        return project
    candidates = ", ".join(f"{p.name} ({p.key})" for p in matches or known) or "none"
    if matches:
        raise InvalidInput(f"{spelling!r} could be several projects; give its folder or key: {candidates}")
    if os.path.isdir(folder):
        cause = f"{os.path.abspath(folder)} is in no git repository, and a home or temporary folder is no project"
    else:
        cause = f"there is no project {spelling!r}, and no repository at that path"
    raise NotFound(f"{cause}; the book has: {candidates}", "no-project")


def _with_checkout(layout: Layout, known: KnownProject) -> Project:
    """With the working folder's checkout if that is one of the project's, else with any that is still there."""
    folders = [record.folder for record in _records(layout) if record.key in known.keys]
    with suppress(OSError):  # the working folder may have been deleted
        if (here := Worktree.around(os.curdir)) and (str(here.main) in folders or here.remote in known.keys):
            folders.insert(0, os.curdir)
    found = (identify(layout, folder) for folder in folders if os.path.isdir(folder))
    return next((p._replace(key=known.key) for p in found if p.key in known.keys), Project(known.key, known.name))


def _known(layout: Layout, needs: str | None = None) -> list[KnownProject]:
    return read_index(layout, lambda index: index.known_projects(), needs)


def _names_of(project: KnownProject) -> set[str]:
    """Its title and page, and of each remote the repository's name, alone and with its owner."""
    ends = ("/".join(key.split("/")[-count:]) for key in project.keys for count in (1, 2))
    return {name.casefold() for name in (project.name, project.category, *ends)}


# Which are excluded


def is_excluded(layout: Layout, project: Project, patterns: Sequence[str], folder: str = "") -> bool:
    """Whether the setting `excludeProjects`, with these patterns, switches memoir off there.

    With a folder or a root, that checkout decides. A project that is given by its key alone is excluded if any of
    its keys, names or checkouts is.
    """
    if not patterns:
        return False
    from memoir.store.exclusions import covers

    keys, names, folders = [project.key], [project.name], [folder or project.root]
    if project.key and not any(folders):
        keys = read_index(layout, lambda index: index.keys_of_project(project.key), needs=project.key)
        names += [known.name for known in _known(layout, project.key) if known.key in keys]
        folders += [record.folder for record in _records(layout) if record.key in keys]
        folders += [root for root in _repositories_in(patterns) if find_project(root).key in keys]
    return any(covers(pattern, place, list(map(_bare, keys)), names) for pattern in patterns for place in folders)


def covered_by(layout: Layout, pattern: str) -> list[str]:
    """What a pattern covers of all that this machine knows: folders, and projects that have no folder here."""
    from memoir.store.exclusions import covers

    records = _records(layout)
    places = {*(record.folder for record in records), *_repositories_in([pattern]), find_project(os.curdir).root}
    folders = sorted(place for place in places if os.path.isdir(place) and covers(pattern, place))
    shown = {record.key for record in records if record.folder in folders} | {find_project(f).key for f in folders}
    others = [known for known in _known(layout) if shown.isdisjoint(known.keys)]
    return folders + [known.name for known in others if is_excluded(layout, Project(known.key), [pattern])]


def _repositories_in(patterns: Iterable[str]) -> list[str]:
    from memoir.store.exclusions import repositories_in

    return [os.path.realpath(root) for pattern in patterns for root in repositories_in(pattern)]
