"""Packing the book's repository now and then, in a process of its own so that no write waits for it."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from memoir.errors import StorageError
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.store.locks import locked

# Git spreads loose objects evenly over 256 folders, so this many in one stand for about 2,000, or 600 changes.
_SAMPLE_FOLDER, _SAMPLE_LIMIT = "17", 8
_MAX_PACKS = 20
_PAUSE_SECONDS = 600


def pack_if_due(git: Git, layout: Layout) -> None:
    """Start the packing process if the repository needs it and none was started lately. Never raises."""
    marker = layout.state / "packed"
    with suppress(OSError):
        if len(os.listdir(git.directory / "objects" / _SAMPLE_FOLDER)) < _SAMPLE_LIMIT:
            return
        if marker.exists() and abs(time.time() - marker.stat().st_mtime) < _PAUSE_SECONDS:
            return
        marker.touch()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(layout.root)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=process.wait, daemon=True).start()


def pack(layout: Layout) -> None:
    """It drops no object and touches no branch, so it is safe beside a write."""
    if git := Git.find(layout):
        with suppress(StorageError, OSError), locked(layout, "pack", patience=0):
            is_scattered = len(list(git.directory.glob("objects/pack/*.pack"))) >= _MAX_PACKS
            git.run("repack", "-d", "-q", *(["-a", "--keep-unreachable"] if is_scattered else []))


if __name__ == "__main__":
    pack(Layout(Path(sys.argv[1])))
