"""Reading and writing single files safely."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memoir.errors import StorageError

TEMPORARY = ".memoir-tmp"


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise StorageError(f"{place}{error.strerror or error}") from error


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def read_state(path: Path) -> dict[str, Any]:
    """One of memoir's own JSON files. A missing or damaged one is empty."""
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def read_kept_state(path: Path) -> dict[str, Any]:
    """One whose content cannot be had again. A missing one is empty, and a damaged one is never taken for empty."""
    with storage_errors():
        content = read_bytes(path)
    try:
        state = {} if content is None else json.loads(content)
    except (ValueError, RecursionError):
        state = None
    if not isinstance(state, dict):
        raise damaged(path)
    return state


def damaged(path: Path) -> StorageError:
    return StorageError(f"{path} is damaged; mend it, or delete it to do without", "damaged-state", file=str(path))


def write_state(path: Path, state: dict[str, Any], durable: bool = False) -> None:
    replace(path, json.dumps(state).encode(), durable)


class Staged:
    """New content, written beside its file and one rename away from replacing it."""

    def __init__(self, path: Path, content: bytes, durable: bool) -> None:
        # Through a symlink, the link stays and its target is replaced.
        self.target = Path(os.path.realpath(path))
        self.temporary = self.target.with_name(f".{os.urandom(6).hex()}{TEMPORARY}")
        self.target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(self.temporary, "xb") as file:
                with suppress(FileNotFoundError):
                    os.chmod(self.temporary, self.target.stat().st_mode)
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            self.discard()
            error.filename = str(path)
            raise

    def publish(self) -> None:
        # Windows refuses to replace a file for the moment that a reader or a virus scanner has it open.
        for pause in (0.02, 0.1, 0.5, 1.0) if os.name == "nt" else ():
            with suppress(PermissionError):
                os.replace(self.temporary, self.target)
                return
            time.sleep(pause)
        os.replace(self.temporary, self.target)

    def discard(self) -> None:
        with suppress(OSError):
            self.temporary.unlink()


def replace(path: Path, content: bytes, durable: bool = False) -> None:
    Staged(path, content, durable).publish()


@contextmanager
def in_turn(lock: Path) -> Iterator[None]:
    """Keep other processes and threads out of a short step. It is for hooks, which filelock's import would slow."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with open(lock, "ab") as file:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def append(path: Path, lines: str, limit: int) -> None:
    """Add lines without a lock. A file that passes `limit` bytes keeps its newer half."""
    with open(path, "ab", buffering=0) as file:
        file.write(lines.encode(errors="replace"))
        size = file.tell()
    if size > limit:
        replace(path, path.read_bytes()[-limit // 2 :].partition(b"\n")[2])
