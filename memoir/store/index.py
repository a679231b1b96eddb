"""The index of book and archive, so that no call parses or scans a file that has not changed."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from memoir.book.model import Category, Entry
from memoir.book.names import place_of
from memoir.book.projects import KnownProject, all_keys, keys_of, list_projects, name_in, named_in, newest_keys
from memoir.errors import InvalidInput
from memoir.store.cache import Cache, sqlite3, version_of
from memoir.store.index_tables import FileInfo, file_number, is_archived, key_range, label_term, unpacked
from memoir.store.layout import Layout, in_order, list_pages, misnamed_pages, read_order
from memoir.store.state import INDEX
from memoir.store.successions import successions
from memoir.text.message import digest

T = TypeVar("T")
Postings = tuple["array[int]", "array[float]", float]  # a term's entries, its weight in each, and the highest weight

_VERSION = "17"  # raise it whenever the tables, the parser, the terms or the shapes of secrets change
_MAX_KEPT_TERMS = 1000
_MOST_WAITED_FOR = 100_000  # bytes of pages that a hook indexes although it could do without them
_PAGE_KEY = rb"(?:(?!##|[-+*] )[^\n]*\n)*?<!-- memoir project="  # above every section and entry


def index_path(layout: Layout) -> Path:
    return INDEX.path(layout, _VERSION)


def read_index(layout: Layout, use: Callable[["Index"], T], needs: str | None = None) -> T:
    """Call `use` with an index that is up to date. It may be called again, so it must change nothing.

    `needs` is a project's key, or "" for none. It says that the personal pages and that project's will do, if the
    layout is a hook's and the rest would take long to index. That is then done aside, and `Index.is_whole` is false.
    """
    waiting: Collection[str] = ()

    def put_off(paths: Collection[str]) -> Collection[str]:
        nonlocal waiting
        waiting = _not_needed(layout, paths, needs or "")
        return waiting

    def reindex(db: sqlite3.Connection, paths: list[str]) -> None:
        from memoir.store.indexer import reindex

        reindex(db, layout, paths)

    def read(db: sqlite3.Connection) -> T:
        decoded = _Decoded.of(db)
        index = Index(db, layout, dict(decoded.files), decoded.postings)
        index.is_whole = all(path in index.files for path in waiting)
        return use(index)

    is_hurried = layout.is_hurried and needs is not None
    scan = partial(list_pages, layout.root)
    result = Cache(layout, index_path(layout), layout.root, scan, reindex, put_off if is_hurried else None).read(read)
    if waiting:
        from memoir.store.chores import start_chore

        start_chore(layout, "index")
    return result


def _not_needed(layout: Layout, paths: Collection[str], project: str) -> list[str]:
    """The archive and other projects' pages among these, unless they are few. It is told without the parser."""
    keys = [key.encode() for key in all_keys(project, newest_keys((), successions(layout))) if key]
    others, size = [], 0
    for path in paths:
        with suppress(OSError):
            content = (layout.root / path).read_bytes().lower()
            if "/" in path:  # it may be all that still says which key took the place of which
                is_needed = any(key in value for value in re.findall(rb"project=[^>,]*,[^>]*", content) for key in keys)
            else:
                is_needed = not re.match(_PAGE_KEY, content) or any(key in content for key in keys)
            if not is_needed:
                others.append(path)
                size += len(content)
    return others if size > _MOST_WAITED_FOR else []


class _Decoded:
    """What was read from one version of the index. A process that lives on need not read it again."""

    last: "_Decoded | None" = None

    def __init__(self, db: sqlite3.Connection, version: int) -> None:
        self.version = version
        rows = db.execute("SELECT path, about FROM files ORDER BY path").fetchall()
        self.files = {row[0]: FileInfo._make(about) for row, about in zip(rows, _last_column(rows), strict=True)}
        self.postings: dict[str, Postings] = {}

    @classmethod
    def of(cls, db: sqlite3.Connection) -> "_Decoded":
        decoded, version = cls.last, version_of(db)
        if decoded is None or decoded.version != version or len(decoded.postings) > _MAX_KEPT_TERMS:
            decoded = cls.last = cls(db, version)
        return decoded


class Index:
    """The book and its archive, as they are at this moment. Entries are found by their key, a number."""

    def __init__(
        self,
        db: sqlite3.Connection,
        layout: Layout,
        files: dict[str, FileInfo],
        postings: dict[str, Postings],
        whole: "Index | None" = None,
    ) -> None:
        """`postings` are those that were read already. `whole` is the index that this one shows some files of."""
        self._db, self._layout, self._postings, self._whole = db, layout, postings, whole
        self.files = files
        self.size = sum(info.size for info in self.files.values())
        self.hidden: set[int] = set()  # see `seen_from`
        self.is_whole = True  # see `read_index`; nothing that outlasts the call may be made from one that is not

    # Files

    def paths(self, archived: bool = False) -> list[str]:
        """In the book's order."""
        names = {path: place_of(path)[0] for path in self.files if ("/" in path) == archived}
        order = in_order(list(set(names.values())), read_order(self._layout)[0])
        ranks = {name: rank for rank, name in enumerate(order)}
        return sorted(names, key=lambda path: (ranks[names[path]], len(path), path))

    def count(self, archived: bool = False) -> int:
        """How many entries the book or the archive has, without the hidden ones."""
        total = sum(info.size for path, info in self.files.items() if ("/" in path) == archived)
        return total - sum(is_archived(key) == archived for key in self.hidden)

    def categories(self, archived: bool = False) -> list[Category]:
        return list({category.name: category for category in self._categories(archived).values()}.values())

    def unreadable(self) -> dict[str, InvalidInput]:
        """Why each file that cannot be read is so, by path."""
        files = ((path, info) for path, info in self.files.items() if info.problem)
        return {path: InvalidInput(info.problem, info.code, **info.details) for path, info in files}

    def problems(self) -> list[str]:
        """Each file that cannot be read, and each line that was read in part."""
        from memoir.store.misplaced import MOVE_BACK, misplaced_pages, why_not_read

        found = ([info.problem, *(f"{path}, {w}" for w in info.warnings)] for path, info in self.files.items())
        misplaced = [f"{why_not_read(place)}; {MOVE_BACK}" for place in misplaced_pages(self._layout).values()]
        misnamed = [f"{name}: the file's name is not UTF-8; rename it" for name in misnamed_pages(self._layout.root)]
        return list(filter(None, chain(*found, misnamed, misplaced, [read_order(self._layout)[1]])))

    @cached_property
    def has_secrets(self) -> bool:
        """If not, its entries need no masking, which would take a third of the start hook's time."""
        return any(info.has_secrets for info in self.files.values())

    # Projects

    def projects_named_in(self, text: str) -> list[KnownProject]:
        # Most messages hold no project's name, and those need no list of the projects.
        lowered = text.lower()
        names = {name_in(section or info.title).lower() for info in self.files.values() for section in info.projects}
        names.update(key.rpartition("/")[2] for key in self._newest_keys)
        return named_in(text, self.known_projects()) if any(name in lowered for name in names) else []

    def project_key(self, key: str) -> str:
        """The newest key of the project that has or had this one."""
        if self._whole:
            return self._whole.project_key(key)
        return self._newest_keys.get(key, key) if key else ""

    def keys_of_project(self, key: str) -> list[str]:
        """Every key that this project has had, the newest last."""
        return list(all_keys(key, self._newest_keys))

    def known_projects(self) -> list[KnownProject]:
        return self._known_projects

    @cached_property
    def _known_projects(self) -> list[KnownProject]:
        if not self._newest_keys:
            return []
        counts: Counter[str] = Counter()
        categories = self._categories(archived=False)
        for path in categories:
            for project, keys in self._stretches(path):
                counts[project] += len(keys)
        pages = [(category, self.files[path].projects) for path, category in categories.items()]
        return list_projects(pages, self._newest_keys, counts)

    def keys_in_projects(self, projects: Iterable[str] | None = None) -> set[int]:
        """The entries of these projects, or of any, in book and archive."""
        wanted = None if projects is None else set(map(self.project_key, projects))
        stretches = (stretch for path in self.files for stretch in self._stretches(path))
        if wanted is None:
            return {key for project, keys in stretches if project for key in keys}
        return {key for project, keys in stretches if project in wanted for key in keys}

    def seen_from(self, projects: Iterable[str]) -> "Index":
        """An index for searching the personal entries and these projects' alone.

        It has only the files that hold such entries, and `hidden` has the other entries of those files.
        """
        wanted = {"", *map(self.project_key, projects)}
        files, hidden = {}, set[int]()
        for path, info in self.files.items():
            if all(project and self.project_key(project) not in wanted for project, _, _ in info.stretches):
                continue  # most files are other projects' pages, and need no closer look
            others = [keys for project, keys in self._stretches(path) if project not in wanted]
            if sum(map(len, others)) < info.size:
                files[path] = info
                hidden.update(*others)
        view = Index(self._db, self._layout, files, {}, self)
        view.hidden = hidden
        return view

    # Entries

    def entries(self, archived: bool = False) -> list[Entry]:
        return [entry for path in self.paths(archived) for entry in self.entries_in(path)]

    def entries_in(self, path: str) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE key BETWEEN ? AND ? ORDER BY key"
        return self._entries(self._db.execute(query, key_range(path)).fetchall())

    def all_entries(self) -> list[Entry]:
        """The book, then the archive."""
        return [*self.entries(), *self.entries(archived=True)]

    def by_keys(self, keys: Iterable[int]) -> dict[int, Entry]:
        rows = self._among("key, id, data", "key", keys)
        return dict(zip(map(itemgetter(0), rows), self._entries(rows), strict=True))

    def by_ids(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {entry.id: entry for entry in self._entries(self._among("id, data", "id", ids))}

    def keys_of(self, ids: Iterable[str]) -> list[int]:
        return [key for (key,) in self._among("key", "id", ids)]

    def paths_of(self, ids: Iterable[str]) -> dict[str, str]:
        return dict(self._among("id, path", "id", ids))

    def with_fingerprint(self, fingerprint: str) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE fingerprint = ? ORDER BY key"
        return self._entries(self._db.execute(query, (digest(fingerprint),)).fetchall())

    def starting_with(self, prefix: str, limit: int) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        return self._entries(self._db.execute(query, (prefix, prefix + "\x7f", limit)).fetchall())

    def renamed(self) -> dict[tuple[str, str], str]:
        """The ids given to entries whose own is taken in another file, by path and that id."""
        rows = self._db.execute("SELECT path, page_id, id FROM entries WHERE id != page_id")
        return {(path, page_id): id for path, page_id, id in rows}

    # Searching

    def postings_of(self, terms: Collection[str]) -> dict[str, Postings]:
        """For each of these terms that some entry holds. The keys are in ascending order."""
        if unread := [term for term in terms if term not in self._postings]:
            query = "SELECT term, keys, weights, best FROM postings WHERE term IN (SELECT value FROM json_each(?))"
            if self._whole and len(self.files) < len(self._whole.files):
                query += f" AND +file IN ({','.join(str(file_number(path)) for path in self.files)})"
            rows = self._db.execute(f"{query} ORDER BY term, file", (json.dumps(unread),)).fetchall()
            for term, group in groupby(rows, itemgetter(0)):
                _, keys, weights, best = zip(*group, strict=True)
                self._postings[term] = array("q", b"".join(keys)), array("f", b"".join(weights)), max(best)
        return {term: self._postings[term] for term in terms if term in self._postings}

    def keys_labelled(self, kind: str, label: str) -> set[int]:
        """The entries of a category, or those with a tag or with a link to an id."""
        return {key for keys, _, _ in self.postings_of([label_term(kind, label)]).values() for key in keys}

    def linking_to(self, id: str) -> list[Entry]:
        return list(self.by_keys(self.keys_labelled("link", id)).values())

    def ended(self, day: str) -> list[Entry]:
        """The entries of the book whose `until` is before this day."""
        keys = self.keys_between(label_term("until", ""), label_term("until", day))
        return [entry for entry in self.by_keys(keys).values() if entry.has_ended(day)]

    def keys_containing(self, pieces: Sequence[str]) -> list[int]:
        """The entries whose text, section or tags hold each of these folded strings, those of the book first."""
        conditions = " AND ".join(["instr(folded, ?)"] * len(pieces))
        return [key for (key,) in self._db.execute(f"SELECT key FROM entries WHERE {conditions} ORDER BY key", pieces)]

    def keys_in(self, paths: Iterable[str]) -> set[int]:
        firsts = {key_range(path)[0]: self.files[path].size for path in paths}
        return {key for first, size in firsts.items() for key in range(first, first + size)}

    def keys_between(self, first: str, last: str) -> "array[int]":
        """The keys under these two terms and all that sort between them, in no order."""
        rows = self._db.execute("SELECT keys FROM postings WHERE term BETWEEN ? AND ?", (first, last))
        return array("q", b"".join(keys for (keys,) in rows))

    def passages(self) -> list[tuple[int, str, str]]:
        """Each entry's key and id, and the digest of its passage."""
        return self._db.execute("SELECT key, id, passage FROM entries ORDER BY key").fetchall()

    def terms_from(self, prefix: str, limit: int) -> list[str]:
        query = "SELECT DISTINCT term FROM postings WHERE term > ? AND term < ? ORDER BY term LIMIT ?"
        return [term for (term,) in self._db.execute(query, (prefix, prefix + "\U0010ffff", limit))]

    # Helpers

    @cached_property
    def _newest_keys(self) -> dict[str, str]:
        paths = sorted(self.files, key=lambda path: "/" in path)
        values = [value for path in paths for value in self.files[path].projects.values()]
        return newest_keys(values, successions(self._layout))

    def _project_at(self, category: str, section: str, project: str, archived: bool) -> str:
        """An entry's project, from the key that its own file gives it."""
        whole = self._whole or self
        if archived and section and not project and (page := whole.files.get(f"{category}.md")):
            project = "".join(keys_of(page.projects.get(section, ""))[-1:])
        return whole.project_key(project)

    def _stretches(self, path: str) -> Iterator[tuple[str, range]]:
        """The keys of a file's entries, in stretches of one project."""
        start = key_range(path)[0]
        for project, section, size in self.files[path].stretches:
            category = place_of(path)[0] if section else ""
            yield self._project_at(category, section, project, "/" in path), range(start, start + size)
            start += size

    def _categories(self, archived: bool) -> dict[str, Category]:
        """By path, in the book's order."""
        found = ((path, place_of(path)[0], self.files[path]) for path in self.paths(archived))
        return {path: Category(name, info.title or name, info.description) for path, name, info in found}

    def _entries(self, rows: list[Any]) -> list[Entry]:
        """From rows that end with the columns id and data."""
        entries = []
        for row, data in zip(rows, _last_column(rows), strict=True):
            entry = Entry.from_json([row[-2], *data])
            project = self._project_at(entry.category, entry.section, entry.project, entry.archived)
            entries.append(entry if project == entry.project else entry._replace(project=project))
        return entries

    def _among(self, columns: str, column: str, values: Iterable[Any]) -> list[Any]:
        query = f"SELECT {columns} FROM entries WHERE {column} IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, (json.dumps(list(values)),)).fetchall()


def _last_column(rows: list[Any]) -> Any:
    """The JSON in each row's last column. It is decoded as one array, which is quicker than row by row."""
    return json.loads(b"[%b]" % b",".join(unpacked(row[-1]) for row in rows))
