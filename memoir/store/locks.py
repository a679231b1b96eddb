"""Cross-process locks. The system releases them when their holder dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from memoir.errors import StorageError
from memoir.store.layout import Layout


class Busy(StorageError):
    """Another process holds the lock."""


@contextmanager
def locked(layout: Layout, name: str = "book", patience: float = 120.0) -> Iterator[None]:
    layout.prepare()
    # The files are never deleted: that would let two holders in.
    lock, queue = (FileLock(layout.state / f"{name}{part}.lock") for part in ("", "-next"))
    deadline = time.monotonic() + patience
    try:
        # Whoever waits holds the second lock, so a process that writes without pause cannot keep others out.
        with queue.acquire(timeout=patience, poll_interval=0.01):
            lock.acquire(timeout=max(0.0, deadline - time.monotonic()), poll_interval=0.005)
    except Timeout:
        raise Busy(f"another memoir process has held the {name} lock for {patience:g} s") from None
    try:
        yield
    finally:
        lock.release()
