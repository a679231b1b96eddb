"""A disposable SQLite index of book and archive, so that no call parses or scans a file that has not changed.

Every use starts by comparing it with the files. If it cannot be used, the same index is built in memory.
"""

import json
import sqlite3
import time
import zlib
from array import array
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from os import stat_result
from typing import Any, NamedTuple, TypeVar

from memoir.book.model import Category, Entry, Link
from memoir.book.names import place_of
from memoir.store.files import read_bytes, storage_errors
from memoir.store.layout import ORDER, Layout, in_order, list_lines, list_pages
from memoir.text.message import digest

T = TypeVar("T")

# Raise it whenever the tables, the parser or the terms change.
FILE_NAME = "index-1.sqlite"
POSITION_BITS = 24
# A file saved this recently can change again and keep its size and times, so its content is compared.
_UNSETTLED_NS = 2_000_000_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files(path TEXT PRIMARY KEY, stamp TEXT, checksum TEXT, about TEXT);
CREATE TABLE IF NOT EXISTS entries(
    key INTEGER PRIMARY KEY, path TEXT, id TEXT, page_id TEXT, claim INTEGER, fingerprint TEXT, data TEXT);
CREATE INDEX IF NOT EXISTS by_id ON entries(id);
CREATE INDEX IF NOT EXISTS by_page_id ON entries(page_id);
CREATE INDEX IF NOT EXISTS by_fingerprint ON entries(fingerprint);
CREATE INDEX IF NOT EXISTS renamed ON entries(path) WHERE id != page_id;
CREATE TABLE IF NOT EXISTS postings(term TEXT, file INTEGER, keys BLOB, weights BLOB);
CREATE INDEX IF NOT EXISTS by_term ON postings(term, file);
CREATE INDEX IF NOT EXISTS by_file ON postings(file);
"""


class FileInfo(NamedTuple):
    title: str = ""
    description: str = ""
    size: int = 0  # in entries
    projects: dict[str, str] = {}  # noqa: RUF012
    problem: str = ""  # why the file cannot be read
    warnings: list[str] = []  # noqa: RUF012


def read_index(layout: Layout, use: Callable[["Index"], T]) -> T:
    """Call `use` with an index that is up to date. It may be called again, so it must change nothing."""
    with storage_errors():
        pages = list_pages(layout.root)
        path = layout.state / FILE_NAME
        for _ in range(2 if pages or path.exists() else 0):
            try:
                layout.prepare()
                return _run(str(path), layout, pages, use)
            except (OSError, sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError) as error:
                if "locked" in str(error):
                    break
                with suppress(OSError):
                    path.unlink()
        return _run(":memory:", layout, pages, use)


def _run(database: str, layout: Layout, pages: dict[str, stat_result], use: Callable[["Index"], T]) -> T:
    with closing(sqlite3.connect(database, timeout=20, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'by_file'").fetchone():
            db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        _refresh(db, layout, pages)
        db.execute("BEGIN")
        return use(Index(db, layout))


def _refresh(db: sqlite3.Connection, layout: Layout, pages: dict[str, stat_result]) -> None:
    known = {path: (stamp, checksum) for path, stamp, checksum in db.execute("SELECT path, stamp, checksum FROM files")}
    stale = sorted(known.keys() - pages.keys())
    for path, stat in pages.items():
        stamp, checksum = known.get(path, (None, None))
        if stamp == (current := stamp_of(stat)) and current:
            continue
        if checksum and checksum == _checksum_on_disk(layout, path, stat):
            if current:
                with suppress(sqlite3.OperationalError):
                    db.execute(
                        "UPDATE files SET stamp = ? WHERE path = ? AND checksum = ?",
                        (current, path, checksum),
                    )
        else:
            stale.append(path)
    if stale:
        from memoir.store.indexer import reindex

        reindex(db, layout, stale, pages)


def stamp_of(stat: stat_result) -> str:
    """Empty while the file is too fresh for its times to be trusted."""
    if abs(time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns)) < _UNSETTLED_NS:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def checksum_of(content: bytes) -> str:
    return f"{len(content)} {zlib.crc32(content)}"


def _checksum_on_disk(layout: Layout, path: str, stat: stat_result) -> str:
    with suppress(OSError), open(layout.root / path, "rb") as file:
        crc = 0
        while block := file.read(1 << 18):
            crc = zlib.crc32(block, crc)
        return f"{stat.st_size} {crc}"
    return ""


def file_number(path: str) -> int:
    """Derived from the path, so that ties fall the same way in every build of the index."""
    return int(digest(path, size=4), 16) | ("/" in path) << 32


def key_range(path: str) -> tuple[int, int]:
    first = file_number(path) << POSITION_BITS
    return first, first + (1 << POSITION_BITS) - 1


def is_archived(key: int) -> bool:
    return key >> POSITION_BITS + 32 > 0


class Index:
    def __init__(self, db: sqlite3.Connection, layout: Layout) -> None:
        self._db = db
        self._layout = layout
        rows = db.execute("SELECT path, about FROM files ORDER BY path")
        self.files = {path: FileInfo(*json.loads(about)) for path, about in rows}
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
        return [problem for problems in found for problem in problems if problem]

    def project_of(self, entry: Entry) -> str:
        """The key of the project whose section the entry is in."""
        paths = (f"archive/{entry.category}.md",) * entry.archived + (f"{entry.category}.md",)
        keys = (self.files[path].projects.get(entry.section) for path in paths if path in self.files)
        return next(filter(None, keys), "")

    def entries(self, archived: bool = False) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE key BETWEEN ? AND ? ORDER BY key"
        return [_entry(*row) for path in self.paths(archived) for row in self._db.execute(query, key_range(path))]

    def by_keys(self, keys: Iterable[int]) -> dict[int, Entry]:
        return {key: _entry(id, data) for key, id, data in self._among("key, id, data", "key", keys)}

    def by_ids(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {id: _entry(id, data) for id, data in self._among("id, data", "id", ids)}

    def paths_of(self, ids: Iterable[str]) -> dict[str, str]:
        return dict(self._among("id, path", "id", ids))

    def with_fingerprint(self, fingerprint: str) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE fingerprint = ? ORDER BY key"
        return [_entry(*row) for row in self._db.execute(query, (digest(fingerprint),))]

    def starting_with(self, prefix: str, limit: int) -> list[Entry]:
        query = "SELECT id, data FROM entries WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        return [_entry(*row) for row in self._db.execute(query, (prefix, prefix + "\x7f", limit))]

    def renamed(self) -> dict[tuple[str, str], str]:
        """The ids given to entries whose own is taken in another file, by path and that id."""
        rows = self._db.execute("SELECT path, page_id, id FROM entries WHERE id != page_id")
        return {(path, page_id): id for path, page_id, id in rows}

    def postings(self, term: str) -> tuple["array[int]", "array[float]"]:
        """The keys of the entries that hold the term, ascending, and its weight in each."""
        keys, weights = array("q"), array("f")
        for row in self._db.execute("SELECT keys, weights FROM postings WHERE term = ? ORDER BY file", (term,)):
            keys.frombytes(row[0])
            weights.frombytes(row[1])
        return keys, weights

    def known_terms(self, terms: Iterable[str]) -> list[str]:
        return sorted({term for (term,) in self._among("term", "term", terms, "postings")})

    def terms_from(self, prefix: str, limit: int) -> list[str]:
        query = "SELECT DISTINCT term FROM postings WHERE term > ? AND term < ? ORDER BY term LIMIT ?"
        return [term for (term,) in self._db.execute(query, (prefix, prefix + "\U0010ffff", limit))]

    def _among(self, columns: str, column: str, values: Iterable[Any], table: str = "entries") -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, (json.dumps(list(values)),)).fetchall()


def _entry(id: str, data: str) -> Entry:
    *plain, tags, archived, links, extra = json.loads(data)
    return Entry._make((id, *plain, tuple(tags), archived, tuple(map(Link._make, links)), tuple(extra)))


def label_term(kind: str, label: str) -> str:
    """The term under which all entries of a category, with a tag, or with a link to an id are listed."""
    return f"={kind} {label.casefold()}"
