"""Cross-process locks. The system releases them when their holder dies."""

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
    # The file is never deleted: that would let two holders in.
    lock = FileLock(layout.state / f"{name}.lock")
    try:
        lock.acquire(timeout=patience, poll_interval=0.01)
    except Timeout:
        raise Busy(f"another memoir process has held the {name} lock for {patience:g} s") from None
    try:
        yield
    finally:
        lock.release()
