"""The second version of a page that a service such as Dropbox leaves beside it. It is no category, and is not read.

It is a version from before some change, so reading it would bring back what has been forgotten or reworded since.
"""

import re
from contextlib import suppress

from memoir.book.model import derive_id
from memoir.errors import InvalidInput
from memoir.store.files import read_bytes
from memoir.store.layout import FORGOTTEN, Layout, list_lines, list_pages
from memoir.text.encoding import decode

CONFLICT_COPY = "conflict-copy"  # the code of its error

# Syncthing; Dropbox and Nextcloud; ownCloud and Synology.
_MARKED = r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()]*conflict(?:ed copy| \d)[^()]*\)|[_-]conflict-\d{8}-\d{6}"


def unmarked(name: str) -> str:
    """A file's name without what says that it is a conflict copy."""
    return re.sub(_MARKED, "", name)


def require_original(layout: Layout, path: str) -> None:
    """Raises InvalidInput if the page is a conflict copy."""
    if original := _original_of(layout, path):
        message = f"{path} looks like a conflict copy of {original}, so it is not read; see `memoir doctor`"
        raise InvalidInput(message, CONFLICT_COPY, file=path, original=original)


def has_copy(layout: Layout, path: str) -> bool:
    others = (other for other in list_pages(layout.root) if other != path)
    return any(unmarked(other) == path or _is_copy(layout, other, path) for other in others)


def forgotten_ids(layout: Layout) -> set[str]:
    """Those that have a tombstone, in `.forgotten` or in a conflict copy of that."""
    files = (file for file in layout.root.glob(f"*{FORGOTTEN}*") if unmarked(file.name).strip() == FORGOTTEN)
    return {line.split()[0] for file in files for line in list_lines(read_bytes(file), file.name)}


def _original_of(layout: Layout, path: str) -> str:
    if (original := unmarked(path)) != path:
        return original
    return next((other for other in sorted(list_pages(layout.root), key=len) if _is_copy(layout, path, other)), "")


def _is_copy(layout: Layout, path: str, original: str) -> bool:
    """The content says whether two pages are versions of one. The copy is the newcomer, or is named after the other."""
    (folder, _, name), (its_folder, _, its_name) = path.rpartition("/"), original.rpartition("/")
    if folder != its_folder or name == its_name or name[:-3] in its_name:
        return False
    with suppress(OSError, InvalidInput):
        if its_name[:-3] in name or ((layout.seen / original).exists() and not (layout.seen / path).exists()):
            return _is_version(layout, *(decode((layout.root / one).read_bytes(), one) for one in (original, path)))
    return False


def _is_version(layout: Layout, original: str, copy: str) -> bool:
    """With the same title and project, and with an id or most of the bullets that the original has or has forgotten."""
    heads = [re.findall(r"(?m)^(?:# .*\S|<!-- memoir project=.*>)", text)[:2] for text in (original, copy)]
    if heads[0] != heads[1]:
        return False
    had, has = (set(re.findall(r"<!-- memoir id=([\w-]+)", text)) for text in (original, copy))
    had |= forgotten_ids(layout)
    old, new = (set(re.findall(r"(?m)^[-+*] (.*\S)", text)) for text in (original, copy))
    return not has.isdisjoint(had) or 2 * sum(text in old or derive_id(text) in had for text in new) > len(new)
