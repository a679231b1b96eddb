"""Cheap checks of whether a page has changed since it was indexed, and the index since memoir wrote it."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3
else:
    import _sqlite3 as sqlite3  # the package around it adds only adapters for dates, at a twentieth of a hook's time

__all__ = ["SealedDatabase", "checksum_of", "checksum_on_disk", "sqlite3", "stamp_of"]

# A file saved this recently can change again and keep its size and times, so its content is compared.
_UNSETTLED_NS = 2_000_000_000
# SQLite has no checksums. So each of our writes ends by setting the index's time to this moment, and
# any other time means that something else has written to the file, wherever and however little.
_SEAL = 1_600_000_000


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


class SealedDatabase(sqlite3.Connection):
    """A database that raises DatabaseError if anything but this class has written to its file."""

    def __init__(self, path: Path | None) -> None:
        """With no path it lives in memory."""
        super().__init__(path or ":memory:", timeout=20, isolation_level=None)
        self._path = path

    def begin_reading(self) -> int:
        """Start a transaction. Returns a number that each write changes, or 0 if nothing was written yet."""
        self.execute("BEGIN")
        (version,) = self.execute("PRAGMA user_version").fetchone()
        self._check_seal()
        return int(version)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. After an exception the connection is only fit to be closed."""
        self.execute("BEGIN EXCLUSIVE")
        self._check_seal()
        # The lock outlasts the commit, so that no reader finds the file unsealed.
        self.execute("PRAGMA locking_mode = EXCLUSIVE")
        yield
        self.execute(f"PRAGMA user_version = {int.from_bytes(os.urandom(4)) >> 1 | 1}")
        self.execute("COMMIT")
        self._seal()
        self.execute("PRAGMA locking_mode = NORMAL")
        self.execute("PRAGMA schema_version").fetchone()  # SQLite lets go at its next read

    def close(self) -> None:
        has_written = self.total_changes > 0
        super().close()
        if has_written and os.name == "nt":
            with suppress(OSError):
                self._seal()  # Windows may set the time of a write only now

    def _seal(self) -> None:
        if self._path:
            os.utime(self._path, (time.time(), _SEAL))

    def _check_seal(self) -> None:
        if self._path and (stat := self._path.stat()).st_size and stat.st_mtime != _SEAL:
            raise sqlite3.DatabaseError("something else has written to the index")
