"""A disposable SQLite index of a folder's files: it is compared with them at every use, and rebuilt if it is damaged.

The book and the conversations each have one, with tables of their own. Both have a table `files`, whose columns
`path`, `stamp` and `checksum` say which version of each file was indexed.
"""

import os
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memoir.store.files import storage_errors
from memoir.store.layout import Layout

if TYPE_CHECKING:
    import sqlite3
else:
    import _sqlite3 as sqlite3  # the package around it adds only adapters for dates, at a twentieth of a hook's time

__all__ = [
    "Cache",
    "checksum_of",
    "checksum_on_disk",
    "delete_database",
    "sqlite3",
    "stamp_of",
    "version_of",
    "writing",
]

T = TypeVar("T")

# A file saved this recently can change again and keep its size and times, so its content is compared.
_UNSETTLED_NS = 2_000_000_000
_IN_MEMORY = ":memory:"
_REFRESHES = 3  # a file that is saved without pause must not hold a reader for ever
# SQLite has no checksums, so damage can also show as a row that makes no sense to its reader.
_SIGNS_OF_DAMAGE = (OSError, sqlite3.Error, ValueError, LookupError, TypeError)


class Cache(NamedTuple):
    layout: Layout
    database: Path
    folder: Path
    scan: Callable[[], dict[str, os.stat_result]]  # the files to index, by their path from `folder`
    # Brings the rows of these paths up to date, in one `writing` or several. The first call creates the tables.
    reindex: Callable[[sqlite3.Connection, list[str]], None]
    # Of the paths that are not indexed yet, those that this reader can do without.
    put_off: Callable[[Collection[str]], Collection[str]] | None = None
    patience: float = 20.0  # seconds to wait for another process's write

    def read(self, use: Callable[[sqlite3.Connection], T]) -> T:
        """Call `use` with the index up to date. It may be called again, so it must change nothing.

        Where the file cannot be had, as on a disk that is full or read-only, the same index is built in memory.
        """
        with storage_errors():
            # Reading what does not exist must create nothing.
            for _ in range(2 if os.path.exists(self.database) or self.scan() else 0):
                try:
                    self._prepare()
                    return self._read(str(self.database), use)
                except _SIGNS_OF_DAMAGE as error:
                    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                        break
                    delete_database(self.database)
            return self._read(_IN_MEMORY, use)

    def _prepare(self) -> None:
        """The index of another release goes, or it would keep words that are deleted from now on."""
        if not os.path.exists(self.database):
            self.layout.prepare()
            for other in self.database.parent.glob(f"{self.database.name.partition('-')[0]}-*.sqlite"):
                if other != self.database:
                    delete_database(other)

    def _read(self, database: str, use: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.Connection(database, timeout=self.patience, isolation_level=None)) as db:
            for refreshes in range(_REFRESHES + 1):
                stamps = {path: stamp_of(stat) for path, stat in self.scan().items()}
                # The comparison and the use share a transaction, so no other process comes between them.
                db.execute("BEGIN")
                is_built = version_of(db) != 0
                indexed = db.execute("SELECT path, stamp, checksum FROM files").fetchall() if is_built else []
                stale, settled = self._compare(stamps, indexed)
                if self.put_off and stale and database != _IN_MEMORY:
                    stale.difference_update(self.put_off(stamps.keys() - {path for path, _, _ in indexed}))
                if refreshes == _REFRESHES or (is_built and not stale):
                    break
                db.rollback()
                self.reindex(db, sorted(stale))
            result = use(db)
            db.rollback()
            if settled:
                # Only a saving for the next call, so not worth a wait or a failure.
                db.execute("PRAGMA busy_timeout = 0")
                with suppress(sqlite3.OperationalError), writing(db):
                    db.executemany("UPDATE files SET stamp = ? WHERE path = ? AND checksum = ?", settled)
            return result

    def _compare(
        self, stamps: dict[str, str], indexed: list[tuple[str, str, str]]
    ) -> tuple[set[str], list[tuple[str, str, str]]]:
        """The files to index again, and new stamps for those whose content is the same."""
        stale, settled = stamps.keys() ^ {path for path, _, _ in indexed}, []
        for path, stamp, checksum in indexed:
            if path not in stamps or (stamp and stamp == stamps[path]):
                continue
            if checksum != checksum_on_disk(self.folder / path):
                stale.add(path)
            elif stamps[path]:
                settled.append((stamps[path], path, checksum))
        return stale, settled


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """One transaction. After an exception the connection is only fit to be closed."""
    db.execute("PRAGMA secure_delete = ON")  # what the owner deletes must not linger in free pages
    db.execute("BEGIN IMMEDIATE")
    yield
    db.execute(f"PRAGMA user_version = {int.from_bytes(os.urandom(4)) >> 1 | 1}")
    db.execute("COMMIT")


def version_of(db: sqlite3.Connection) -> int:
    """A number that each write changes, or 0 if nothing was written yet."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def delete_database(database: Path) -> None:
    """With its journal, which SQLite would otherwise play back into the next file of that name."""
    for path in (f"{database}-journal", database):
        with suppress(OSError):
            os.unlink(path)


def stamp_of(stat: os.stat_result) -> str:
    """Empty while the file is too fresh for its times to be trusted. Take it before reading the file."""
    if abs(time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns)) < _UNSETTLED_NS:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def checksum_of(content: bytes) -> str:
    return f"{len(content)} {zlib.crc32(content)}"


def checksum_on_disk(path: Path) -> str:
    with suppress(OSError), open(path, "rb") as file:
        crc = 0
        while block := file.read(1 << 18):
            crc = zlib.crc32(block, crc)
        return f"{file.tell()} {crc}"
    return ""
