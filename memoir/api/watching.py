"""Noticing that a book's files have changed.

File events only say when to look. What changed is decided by content, once the files hold still, so an editor's
temporary files, a save that changes nothing and a mere read all count for nothing.
"""

import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from memoir.book.names import ARCHIVE
from memoir.store.layout import ORDER, list_pages
from memoir.store.state import KINDS

_STILL_SECONDS = 0.12  # while vim saves, the file is first missing and then empty
_MAX_SETTLE_SECONDS = 2.0  # a file that never holds still must not hide the others
_RESCAN_SECONDS = 2.0  # network drives send no events
_STOP_CHECK_SECONDS = 0.2
_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

ALSO_SHOWN = (".settings.json", "shells.json", "avatars/*", *(f".memoir/{k.pattern}" for k in KINDS if k.shown))

_Stamps = dict[str, tuple[int, int, int, int]]  # by path: times of modification and change, size, inode


def settled_changes(root: Path, stop: threading.Event, also: Collection[str] = ()) -> Iterator[set[str]]:
    """Until `stop` is set, the paths from `root` whose content differs from the last time, after each save.

    It covers the pages of book and archive, `.order` and the files that the patterns in `also` match, from the
    moment of this call on. A file that appears or goes has changed. `root` need not exist yet.
    """
    return _follow(_Files(root, also), stop)


def _follow(files: "_Files", stop: threading.Event) -> Iterator[set[str]]:
    alarm = _Alarm()
    try:
        while not stop.is_set():
            # Before looking, so that nothing can happen unnoticed between the look and the watch.
            is_watched = alarm.watch(files.folders())
            alarm.rung.clear()
            if changed := files.changes(stop):
                yield changed
                continue
            deadline = time.monotonic() + (_RESCAN_SECONDS if is_watched else 0)
            while not (alarm.rung.wait(_STOP_CHECK_SECONDS) or stop.is_set() or time.monotonic() > deadline):
                pass
    finally:
        alarm.close()


class _Files:
    def __init__(self, root: Path, also: Collection[str]) -> None:
        self._root, self._named = root, (ORDER, *also)
        self._read_at = time.time_ns()
        self._stamps = self._scan()
        self._digests = {path: self._digest(path) for path in self._stamps}

    def folders(self) -> set[Path]:
        """Where a change would happen: a symlinked file changes in the folder of its target."""
        paths = [self._root / path for path in [*self._stamps, *self._named]]
        folders = {Path(os.path.realpath(path)).parent for path in paths} | {path.parent for path in paths}
        return {Path(os.path.realpath(folder)) for folder in folders | {self._root / ARCHIVE} if os.path.isdir(folder)}

    def changes(self, stop: threading.Event) -> set[str]:
        stamps = self._scan()
        # A file written just before it was read may have been written again within one tick of its clock.
        unsure = {path for path, stamp in stamps.items() if abs(stamp[0] - self._read_at) < _COARSEST_CLOCK_NS}
        if stamps == self._stamps and not unsure:
            return set()
        deadline = time.monotonic() + _MAX_SETTLE_SECONDS
        while not stop.wait(_STILL_SECONDS):
            read_at, earlier, stamps = time.time_ns(), stamps, self._scan()
            is_late = time.monotonic() > deadline
            if stamps != earlier and not is_late:
                continue
            suspects = {path for path in stamps if path in unsure or stamps[path] != self._stamps.get(path)}
            digests = {path: self._digest(path) if path in suspects else self._digests[path] for path in stamps}
            if is_late or self._scan() == stamps:
                before, self._digests, self._stamps, self._read_at = self._digests, digests, stamps, read_at
                return {path for path, _ in before.items() ^ digests.items()}
        return set()

    def _scan(self) -> _Stamps:
        found = {}
        with suppress(OSError):
            found = list_pages(self._root)
        for path in (path for pattern in self._named for path in self._root.glob(pattern)):
            with suppress(OSError):
                found[path.relative_to(self._root).as_posix()] = path.stat()
        return {path: (s.st_mtime_ns, s.st_ctime_ns, s.st_size, s.st_ino) for path, s in found.items()}

    def _digest(self, path: str) -> bytes:
        try:
            with open(self._root / path, "rb") as file:
                return file_digest(file, "blake2b").digest()
        except OSError:
            return b""


class _Alarm(events.FileSystemEventHandler):
    """Rings when something is written in one of the folders. None is watched in depth: `.git` would never be quiet."""

    def __init__(self) -> None:
        self.rung = threading.Event()
        self._watches: dict[tuple[Path, int], ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.rung.set()

    def watch(self, folders: set[Path]) -> bool:
        """Watch just these. Returns whether events can be expected: the system limits the number of watches."""
        try:
            # By inode too: a folder that was deleted and made again is another folder.
            wanted = {(folder, folder.stat().st_ino) for folder in folders}
            alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
            for key, watch in list(self._watches.items()):
                if key not in wanted or watch not in alive:
                    self._observer.unschedule(self._watches.pop(key))
            for key in wanted - self._watches.keys():
                self._watches[key] = self._observer.schedule(self, str(key[0]), event_filter=_WRITES)
        except OSError:
            return False
        return bool(wanted)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
