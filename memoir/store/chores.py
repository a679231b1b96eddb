"""Work that nobody should wait for, each piece in a process of its own: packing the history, and a whole index."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from memoir.store.layout import Layout
from memoir.store.state import INDEXED, PACKED

# For each chore, the file that says when it was last begun, and for how many seconds that will do.
_PAUSES = {"pack": (PACKED, 600), "index": (INDEXED, 10)}
# Git spreads loose objects evenly over 256 folders, so this many in one stand for about 2,000, or 600 changes.
_SAMPLE_FOLDER, _SAMPLE_LIMIT = "17", 8


def pack_if_due(layout: Layout, repository: Path) -> None:
    with suppress(OSError):
        if len(os.listdir(repository / "objects" / _SAMPLE_FOLDER)) >= _SAMPLE_LIMIT:
            start_chore(layout, "pack")


def start_chore(layout: Layout, name: str) -> None:
    """Unless it was begun lately. Never raises."""
    kind, pause = _PAUSES[name]
    marker = kind.path(layout)
    with suppress(OSError):
        if marker.exists() and abs(time.time() - marker.stat().st_mtime) < pause:
            return
        marker.touch()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "memoir.store", name, str(layout.root)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=process.wait, daemon=True).start()
