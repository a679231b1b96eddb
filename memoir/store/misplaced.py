"""Category files that the owner has moved into a subfolder. They are not read there, and not forgotten either."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memoir.book.names import ARCHIVE, is_page
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout, list_pages
from memoir.store.state import MISPLACED

MOVE_BACK = f"move it back, or into {ARCHIVE}/"
_NOT_SEARCHED = ("conversations", "node_modules")
_MAX_FOLDERS = 2000  # a book may lie in the root of a large repository


def why_not_read(place: str) -> str:
    return f"{place} is not read, because it is in a subfolder"


def misplaced_files(layout: Layout) -> list[Path]:
    return [layout.root / place for place in misplaced_pages(layout).values()]


def remember_misplaced(layout: Layout) -> None:
    """So that such a file is still named after a new one has taken its old place. The caller holds the lock."""
    if (places := misplaced_pages(layout)) != read_state(MISPLACED.path(layout)):
        write_state(MISPLACED.path(layout), places)


def misplaced_pages(layout: Layout) -> dict[str, str]:
    """Where each such file is, by the path that it had."""
    remembered = read_state(MISPLACED.path(layout))
    places = {path: place for path, place in remembered.items() if os.path.exists(layout.root / place)}
    with suppress(OSError):
        gone = list_pages(layout.seen).keys() - list_pages(layout.root).keys() - places.keys()
        for file in _in_subfolders(layout.root) if gone else ():
            for path in gone:
                if _is_copy(file, layout.seen / path):
                    places.setdefault(path, file.relative_to(layout.root).as_posix())
    return places


def _in_subfolders(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in islice(os.walk(root), _MAX_FOLDERS):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _NOT_SEARCHED)
        if Path(folder) not in (root, root / ARCHIVE):
            yield from (Path(folder, name) for name in sorted(names) if is_page(name))


def _is_copy(file: Path, seen: Path) -> bool:
    """With the same content, or with the same name and an entry in common."""
    with suppress(OSError):
        if file.name == seen.name or file.stat().st_size == seen.stat().st_size:
            found, known = file.read_bytes(), seen.read_bytes()
            shared = set(found.splitlines()) & set(known.splitlines())
            return found == known or (file.name == seen.name and any(line.lstrip()[:1] not in b"#" for line in shared))
    return False
