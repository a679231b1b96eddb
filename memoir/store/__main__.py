"""The process that `chores` starts: `python -m memoir.store CHORE BOOK`."""

import sys
from contextlib import suppress
from pathlib import Path

from memoir.errors import StorageError
from memoir.store.git import Git
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.locks import locked

_MAX_PACKS = 20


def pack(layout: Layout) -> None:
    """It drops no object and touches no branch, so it is safe beside a write."""
    if git := Git.find(layout):
        is_scattered = len(list(git.directory.glob("objects/pack/*.pack"))) >= _MAX_PACKS
        git.run("repack", "-d", "-q", *(["-a", "--keep-unreachable"] if is_scattered else []))


def index(layout: Layout) -> None:
    read_index(layout, lambda _: None)


if __name__ == "__main__":
    chore, book = sys.argv[1], Layout(Path(sys.argv[2]))
    with suppress(StorageError, OSError), locked(book, chore, patience=0):
        {"pack": pack, "index": index}[chore](book)
