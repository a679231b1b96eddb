"""What the index's reader and writer agree on: its tables, its keys and its terms."""

import json
import zlib
from functools import lru_cache
from typing import NamedTuple

from memoir.book.model import AUTO_TAG, Entry
from memoir.text.message import digest
from memoir.text.sentences import encodable

# An entry's key is its file's number, followed by this many bits for its position in the file.
_POSITION_BITS = 24
SCHEMA = (
    "TABLE files(path TEXT PRIMARY KEY, stamp TEXT, checksum TEXT, about BLOB)",
    """TABLE entries(key INTEGER PRIMARY KEY, path TEXT, id TEXT, page_id TEXT, claim INTEGER,
    fingerprint TEXT, passage TEXT, folded TEXT, data BLOB)""",
    "INDEX by_id ON entries(id)",
    "INDEX by_page_id ON entries(page_id)",
    "INDEX by_fingerprint ON entries(fingerprint)",
    "INDEX renamed ON entries(path) WHERE id != page_id",
    # Stored in the order of its key, so that one term's rows are read from a page or two.
    """TABLE postings(term TEXT, file INTEGER, keys BLOB, weights BLOB, best REAL, PRIMARY KEY(term, file))
    WITHOUT ROWID""",
    "INDEX by_file ON postings(file)",
)


class FileInfo(NamedTuple):
    title: str = ""
    description: str = ""
    size: int = 0  # in entries
    projects: dict[str, str] = {}  # keys by section; "" is the whole file  # noqa: RUF012
    problem: str = ""  # why the file cannot be read
    warnings: list[str] = []  # noqa: RUF012
    checksum: str = ""  # of its content, as `cache.checksum_of` gives it
    has_secrets: bool = False  # in an entry, a comment or prose; memoir writes none, but the owner may have typed one
    # Its entries from top to bottom, in stretches of one project: the key, the section if it matters, and how many.
    stretches: list[tuple[str, str, int]] = []  # noqa: RUF012
    to_move: list[str] = []  # noqa: RUF012  # the projects that have entries in its sections, as format 1 kept them
    code: str = ""  # of the problem, as its error had it
    details: dict[str, str | int] = {}  # noqa: RUF012


def packed(value: object) -> bytes:
    """JSON behind its checksum. SQLite would not notice a changed letter, and an agent would be given it."""
    content = json.dumps(value, ensure_ascii=False).encode(errors="surrogatepass")
    return zlib.crc32(content).to_bytes(4) + content


def unpacked(stored: bytes) -> bytes:
    """The JSON. Raises ValueError if it is damaged."""
    if zlib.crc32(content := stored[4:]) != int.from_bytes(stored[:4]):
        raise ValueError("the index is damaged")
    return content


@lru_cache(maxsize=4096)
def file_number(path: str) -> int:
    """Derived from the path, so that ties fall the same way in every build of the index."""
    return int(digest(path, size=4), 16) | ("/" in path) << 32


def key_range(path: str) -> tuple[int, int]:
    """The first and the last key that an entry of this file can have."""
    first = file_number(path) << _POSITION_BITS
    return first, first + (1 << _POSITION_BITS) - 1


def is_archived(key: int) -> bool:
    return bool(key >> (_POSITION_BITS + 32))


def passage_of(entry: Entry) -> str:
    """The entry as a model that searches by meaning reads it."""
    tags = ", ".join(tag for tag in entry.tags if tag != AUTO_TAG)
    text = f"{entry.section}: {entry.text}" if entry.section else entry.text
    return f"{text} ({tags})" if tags else text


def hidden_texts(entry: Entry) -> list[str]:
    """What its comment holds in free text."""
    return [*filter(None, (entry.said, entry.found)), *entry.tags, *entry.run, *entry.error, *entry.path, *entry.extra]


def label_term(kind: str, label: str) -> str:
    """The term that lists the entries of one category, tag, day, end day or link target."""
    return f"={kind} {encodable(label).casefold()}"
