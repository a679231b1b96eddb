"""Category names as file names, safe on every system."""

import re
import unicodedata
from collections.abc import Iterable

from memoir.book.model import MAX_LABEL_CHARS, Category, checked_label
from memoir.errors import InvalidInput
from memoir.text.sentences import encodable

ARCHIVE = "archive"
_FORBIDDEN = r'[<>:"/\\|?*\x00-\x1f]'
_RESERVED = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"
_MAX_NAME_BYTES = 200


def is_page(file_name: str) -> bool:
    """Editors keep their locks and backups in hidden files. A name that is not text cannot be a category."""
    if not file_name.lower().endswith(".md") or file_name.startswith("."):
        return False
    return file_name.isascii() or encodable(file_name) == file_name


def place_of(path: str) -> tuple[str, bool]:
    """A file's category, and whether it is in the archive. `archive/user~2.md` continues `archive/user.md`."""
    folder, _, file_name = path.rpartition("/")
    return (re.sub(r"~\d+$", "", file_name[:-3]), True) if folder else (file_name[:-3], False)


def name_key(name: str) -> str:
    """Equal for names that some file system takes for the same file."""
    return unicodedata.normalize("NFC", name).casefold()


def find_category(wanted: str, categories: Iterable[Category]) -> Category | None:
    """By name, then by name or title in any letter case."""
    key = name_key(wanted.strip().removesuffix(".md"))
    matches = [c for c in categories if key in (name_key(c.name), name_key(c.title))]
    return min(matches, key=lambda c: (c.name != wanted, name_key(c.name) != key), default=None)


def checked_name(name: str) -> str:
    """A category name that the owner chose. One that cannot be a file name is refused rather than altered."""
    name = checked_label(name, "category").removesuffix(".md")
    if not name:
        raise InvalidInput("the category is empty")
    if re.search(rf"{_FORBIDDEN}|^\.|\.$|~\d+$", name) or re.fullmatch(_RESERVED, name):
        raise InvalidInput(
            f"{name!r} cannot be a category: it must be a plain file name, "
            'with none of < > : " / \\ | ? *, no dot at either end, and not a device name such as con'
        )
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InvalidInput(f"the category takes {len(name.encode())} bytes; the limit is {_MAX_NAME_BYTES}")
    return name


def name_for(title: str, taken: Iterable[str]) -> str:
    """A safe, unused name for a title that a model or an import chose."""
    stem = re.sub(r"\W+", "-", name_key(title)).strip("-")[: MAX_LABEL_CHARS // 2] or "notes"
    # Agents load these files as instructions, which a model's memory must never become.
    if re.fullmatch(f"{_RESERVED}|agents|claude|gemini", stem):
        stem += "-notes"
    used = {name_key(name) for name in taken}
    candidates = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(used) + 2))
    return next(name for name in candidates if name not in used)
