"""A disposable SQLite index of book and archive, so that no call parses or scans a file that has not changed.

Every use starts by comparing it with the files. If it cannot be used, the same index is built in memory.
"""

import json
import os
import sqlite3
from array import array
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from memoir.book.model import Category, Entry, Link
from memoir.book.names import place_of
from memoir.store.files import read_bytes, storage_errors
from memoir.store.freshness import SealedDatabase, checksum_on_disk, stamp_of
from memoir.store.index_tables import FileInfo, key_range
from memoir.store.index_tables import label_term as label_term
from memoir.store.layout import ORDER, Layout, in_order, list_lines, list_pages, misnamed_pages
from memoir.text.message import digest

T = TypeVar("T")
Postings = tuple["array[int]", "array[float]"]

# Raise it whenever the tables, the parser or the terms change.
FILE_NAME = "index-6.sqlite"
_REFRESHES = 3  # a file that is saved without pause must not hold a reader for ever


def read_index(layout: Layout, use: Callable[["Index"], T]) -> T:
    """Call `use` with an index that is up to date. It may be called again, so it must change nothing."""
    with storage_errors():
        stamps = _stamps(layout)
        path = layout.state / FILE_NAME
        if not stamps and not os.path.exists(path):
            return _run(None, layout, stamps, use)  # reading a book that does not exist must create nothing
        for _ in range(2):  # the second time with a new file
            try:
                layout.prepare()
                return _run(path, layout, stamps, use)
            except (OSError, sqlite3.Error) as error:
                if "locked" in str(error):
                    break
                with suppress(OSError):
                    path.unlink()
        return _run(None, layout, stamps, use)


def _stamps(layout: Layout) -> dict[str, str]:
    return {path: stamp_of(stat) for path, stat in list_pages(layout.root).items()}


def _run(database: Path | None, layout: Layout, stamps: dict[str, str], use: Callable[["Index"], T]) -> T:
    with closing(SealedDatabase(database)) as db:
        for refreshes in range(_REFRESHES + 1):
            # The comparison and the use share a transaction, so no other process comes between them.
            is_made = db.begin_reading()
            rows = db.execute("SELECT path, stamp, checksum, about FROM files").fetchall() if is_made else []
            stale, settled = _compare(layout, stamps, rows)
            if refreshes == _REFRESHES or (is_made and not stale):
                break
            db.rollback()
            from memoir.store.indexer import reindex

            reindex(db, layout, stale)
            stamps = _stamps(layout)
        rows.sort()
        files = {row[0]: FileInfo._make(about) for row, about in zip(rows, _last_column(rows), strict=True)}
        result = use(Index(db, layout, files))
        db.rollback()
        if settled:
            # Only a saving for the next call, so not worth a wait or a failure.
            db.execute("PRAGMA busy_timeout = 0")
            with suppress(sqlite3.OperationalError), db.writing():
                db.executemany("UPDATE files SET stamp = ? WHERE path = ? AND checksum = ?", settled)
        return result


def _compare(layout: Layout, stamps: dict[str, str], rows: list[Any]) -> tuple[list[str], list[tuple[str, str, str]]]:
    """The files to index again, and new stamps for those whose content is the same."""
    stale, settled = list(stamps.keys() ^ {row[0] for row in rows}), []
    for path, stamp, checksum, _ in rows:
        if path not in stamps or (stamp and stamp == stamps[path]):
            continue
        if checksum != checksum_on_disk(layout.root / path):
            stale.append(path)
        elif stamps[path]:
            settled.append((stamps[path], path, checksum))
    return sorted(stale), settled


class Index:
    def __init__(self, db: sqlite3.Connection, layout: Layout, files: dict[str, FileInfo]) -> None:
        self._db = db
        self._layout = layout
        self.files = files
        self.size = sum(info.size for info in self.files.values())

    def paths(self, archived: bool = False) -> list[str]:
        """In the book's order."""
        paths = [path for path in self.files if place_of(path)[1] == archived]
        names = in_order([place_of(path)[0] for path in paths], list_lines(read_bytes(self._layout.root / ORDER)))
        return sorted(paths, key=lambda path: (names.index(place_of(path)[0]), len(path), path))

    def categories(self, archived: bool = False) -> list[Category]:
        infos = {place_of(path)[0]: self.files[path] for path in self.paths(archived)}
        return [Category(name, info.title or name, info.description) for name, info in infos.items()]

    def problems(self) -> list[str]:
        """Each file that cannot be read, and each line that was read in part."""
        found = ([info.problem, *(f"{path}, {w}" for w in info.warnings)] for path, info in self.files.items())
        misnamed = [f"{name}: the file's name is not UTF-8; rename it" for name in misnamed_pages(self._layout.root)]
        return [problem for problems in found for problem in problems if problem] + misnamed

    def project_of(self, entry: Entry) -> str:
        """The key of the project whose section the entry is in."""
        paths = [f"{entry.category}.md"]
        if entry.archived:
            paths.insert(0, f"archive/{entry.category}.md")
        keys = (self.files[path].projects.get(entry.section) for path in paths if path in self.files)
        return next(filter(None, keys), "")

    def entries(self, archived: bool = False) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE key BETWEEN ? AND ? ORDER BY key"
        files = (self._db.execute(query, key_range(path)).fetchall() for path in self.paths(archived))
        return [entry for rows in files for entry in _entries(rows)]

    def all_entries(self) -> list[Entry]:
        """The book, then the archive."""
        return [*self.entries(), *self.entries(archived=True)]

    def by_keys(self, keys: Iterable[int]) -> dict[int, Entry]:
        rows = self._among("key, id, data", "key", keys)
        return dict(zip(map(itemgetter(0), rows), _entries(rows), strict=True))

    def by_ids(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {entry.id: entry for entry in _entries(self._among("id, data", "id", ids))}

    def keys_of(self, ids: Iterable[str]) -> list[int]:
        return [key for (key,) in self._among("key", "id", ids)]

    def paths_of(self, ids: Iterable[str]) -> dict[str, str]:
        return dict(self._among("id, path", "id", ids))

    def with_fingerprint(self, fingerprint: str) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE fingerprint = ? ORDER BY key"
        return _entries(self._db.execute(query, (digest(fingerprint),)).fetchall())

    def starting_with(self, prefix: str, limit: int) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        return _entries(self._db.execute(query, (prefix, prefix + "\x7f", limit)).fetchall())

    def renamed(self) -> dict[tuple[str, str], str]:
        """The ids given to entries whose own is taken in another file, by path and that id."""
        rows = self._db.execute("SELECT path, page_id, id FROM entries WHERE id != page_id")
        return {(path, page_id): id for path, page_id, id in rows}

    def postings(self, term: str) -> Postings:
        """The keys of the entries that hold the term, ascending, and its weight in each."""
        return self.postings_of([term]).get(term) or (array("q"), array("f"))

    def postings_of(self, terms: Iterable[str]) -> dict[str, Postings]:
        """The postings of each of these terms that some entry holds."""
        query = "SELECT term, keys, weights FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(f"{query} ORDER BY term, file", (json.dumps(list(terms)),)).fetchall()
        found = {}
        for term, group in groupby(rows, itemgetter(0)):
            _, keys, weights = zip(*group, strict=True)
            found[term] = array("q", b"".join(keys)), array("f", b"".join(weights))
        return found

    def keys_labelled(self, kind: str, label: str) -> set[int]:
        """The entries of a category or a section, or those with a tag or with a link to an id."""
        return set(self.postings(label_term(kind, label))[0])

    def linking_to(self, id: str) -> list[Entry]:
        return list(self.by_keys(self.keys_labelled("link", id)).values())

    def ended(self, day: str) -> list[Entry]:
        """The entries of the book whose `until` is before this day."""
        return [entry for entry in self.entries() if entry.has_ended(day)]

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

    def _among(self, columns: str, column: str, values: Iterable[Any]) -> list[Any]:
        query = f"SELECT {columns} FROM entries WHERE {column} IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, (json.dumps(list(values)),)).fetchall()


def _last_column(rows: list[Any]) -> Any:
    """The JSON in each row's last column. It is decoded as one array, which is quicker than row by row."""
    return json.loads(f"[{','.join(map(itemgetter(-1), rows))}]")


def _entries(rows: list[Any]) -> list[Entry]:
    """From rows that end with the columns id and data."""
    return [
        Entry._make((row[-2], *plain, tuple(tags), archived, tuple(map(Link._make, links)), tuple(extra), *tail))
        for row, data in zip(rows, _last_column(rows), strict=True)
        for (*plain, tags, archived, links, extra), tail in [(data[:-3], data[-3:])]
    ]
