"""Writing the index, a file at a time. It is apart from the reader because it needs the slow-loading parser."""

import sqlite3
from array import array
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from memoir.book.cues import named_files
from memoir.book.model import AUTO_TAG, TYPED, WEIGHTS, Entry, derive_id
from memoir.book.parser import Page
from memoir.errors import InvalidInput
from memoir.store.cache import checksum_of, checksum_on_disk, stamp_of, writing
from memoir.store.index_tables import (
    SCHEMA,
    FileInfo,
    file_number,
    hidden_texts,
    key_range,
    label_term,
    packed,
    passage_of,
)
from memoir.store.layout import Layout, list_pages
from memoir.store.pages import Reader, read_content
from memoir.text.compare import fingerprint
from memoir.text.message import digest
from memoir.text.secrets import holds_secret
from memoir.text.terms import Word, analyse, term_weights
from memoir.text.times import start_of
from memoir.text.words import fold

TAG_WEIGHT = 0.8
SECTION_WEIGHT = 0.6
CATEGORY_WEIGHT = 0.3
# Each commit waits for the disk and rewrites much of the indexes, so files are written in batches. A batch
# is small enough that a hook which is cut short leaves progress to the next.
_BATCH_ENTRIES = 4000
# A change indexes its whole file again, so a process that writes often remembers the entries that it has analysed.
_KEPT_ENTRIES = 1024

_Rows = list[tuple[object, ...]]


class _Indexed(NamedTuple):
    path: str
    file: _Rows  # empty if the file is gone
    entries: _Rows
    postings: _Rows


def reindex(db: sqlite3.Connection, layout: Layout, paths: list[str]) -> None:
    reader = Reader(layout)
    pages = {path: stamp_of(stat) for path, stat in list_pages(layout.root).items()}
    batch: list[_Indexed] = []
    for path in paths:
        batch.append(_read(layout, reader, path, pages[path]) if path in pages else _Indexed(path, [], [], []))
        if sum(len(indexed.entries) for indexed in batch) >= _BATCH_ENTRIES:
            _write(db, batch)
            batch = []
    _write(db, batch)


def _read(layout: Layout, reader: Reader, path: str, stamp: str) -> _Indexed:
    checksum = ""
    try:
        content = read_content(layout, path)
        checksum = checksum_of(content)
        page, edited = reader.read(path, content)
    except InvalidInput as error:
        checksum = checksum or checksum_on_disk(layout.root / path)
        info = FileInfo(problem=str(error), checksum=checksum, code=error.code, details=error.details)
        return _Indexed(path, [(path, stamp, checksum, packed(info))], [], [])
    with suppress(PermissionError):
        if reader.is_edited(path, content):
            edited |= page.entries.keys() - reader.seen_entries(path).keys()
    _, title, description = page.category
    has_secrets = any(_has_secret(item.entry) for item in page.items)
    has_secrets = has_secrets or any(holds_secret("\n".join(lines)) for _, lines in page.prose)
    info = FileInfo(title, description, len(page.items), page.projects, "", page.warnings, checksum, has_secrets)
    info = info._replace(stretches=_stretches(page), to_move=_to_move(page))
    return _Indexed(path, [(path, stamp, checksum, packed(info))], *_rows(path, page, edited))


def _to_move(page: Page) -> list[str]:
    """Pins and typed lines stay where the owner put them."""
    entries = [] if page.archived or "" in page.projects else [item.entry for item in page.items]
    return sorted({entry.project for entry in entries if entry.project and not entry.pin and entry.src != TYPED})


def _stretches(page: Page) -> list[tuple[str, str, int]]:
    """An archived entry with no project may get one from its section in the book, so its section is kept."""
    entries = (item.entry for item in page.items)
    places = ((e.project, e.section if e.archived and not e.project else "") for e in entries)
    return [(project, section, len(list(group))) for (project, section), group in groupby(places)]


def _write(db: sqlite3.Connection, batch: list[_Indexed]) -> None:
    db.execute("PRAGMA cache_size = -32000")
    with writing(db):
        if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            for statement in SCHEMA:
                db.execute(f"CREATE {statement}")
        for path, file, entries, postings in batch:
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            db.execute("DELETE FROM entries WHERE key BETWEEN ? AND ?", key_range(path))
            db.execute("DELETE FROM postings WHERE file = ?", (file_number(path),))
            db.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", file)
            db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", entries)
            db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?, ?)", postings)
            _separate_ids(db, path)


def _rows(path: str, page: Page, edited: set[str]) -> tuple[_Rows, _Rows]:
    rows: _Rows = []
    postings: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("q"), array("f")))
    category = f"{page.category.name} {page.category.title}"
    for key, item in enumerate(page.items, key_range(path)[0]):
        entry = item.entry
        # Of two entries with one id, the lower claim keeps it: a written id first, then the older line.
        claim = 2 if item.comment is None else int(entry.id in edited)
        columns, terms = _analysed(entry, category)
        rows.append((key, path, entry.id, entry.id, claim, *columns))
        for term, weight in terms.items():
            keys, weights = postings[term]
            keys.append(key)
            weights.append(weight)
    number = file_number(path)
    return rows, [
        (term, number, keys.tobytes(), weights.tobytes(), max(weights))
        for term, (keys, weights) in sorted(postings.items())
    ]


@lru_cache(maxsize=_KEPT_ENTRIES)
def _analysed(entry: Entry, category: str) -> tuple[tuple[object, ...], dict[str, float]]:
    """The columns of its row that follow from its content, and the weight of each of its terms."""
    passage = passage_of(entry)
    columns = digest(fingerprint(entry.text)), digest(passage), fold(passage), packed(entry[1:])
    cues = [(_cue(tag), TAG_WEIGHT) for tag in entry.tags if tag != AUTO_TAG]
    cues += [(_cue(entry.section), SECTION_WEIGHT), (_cue(category, once=True), CATEGORY_WEIGHT)]
    labels = [label_term("category", entry.category), *(label_term("tag", tag) for tag in entry.tags)]
    labels += [label_term("link", link.target) for link in entry.links]
    if entry.at:
        labels.append(label_term("day", entry.at))
    if entry.until and not entry.archived:
        labels.append(label_term("until", entry.until))
    if entry.run or entry.error or entry.path or named_files(entry):
        labels.append(label_term("has", "cue"))
    nudge, weights = _nudge(entry), term_weights(entry.text, cues) | dict.fromkeys(labels, 1.0)
    return columns, {term: weight * nudge for term, weight in weights.items()}


@lru_cache(maxsize=_KEPT_ENTRIES)
def _has_secret(entry: Entry) -> bool:
    return any(map(holds_secret, [f"{entry.section}: {entry.text}", *hidden_texts(entry)]))


@lru_cache(maxsize=4096)
def _cue(label: str, once: bool = False) -> list[Word]:
    found = analyse(label)
    return list({word.stem: word for word in found}.values()) if once else found


def _nudge(entry: Entry) -> float:
    """A factor just above 1, so that of many equal matches the surer and newer ones are those that get ranked."""
    return 1 + 0.001 * (WEIGHTS[entry.conf] + (start_of(entry.at) or 0) / 1e10 + (not entry.archived))


def _separate_ids(db: sqlite3.Connection, path: str) -> None:
    """Where entries of two files have one id, give a new id to all but the one with the best claim to it."""
    clashing = db.execute(
        """SELECT page_id FROM entries WHERE id != page_id
        UNION SELECT mine.page_id FROM entries mine JOIN entries other
        ON other.page_id = mine.page_id AND other.key != mine.key WHERE mine.key BETWEEN ? AND ?""",
        key_range(path),
    ).fetchall()
    for (page_id,) in clashing:
        query = "SELECT key, path FROM entries WHERE page_id = ? ORDER BY claim, instr(path, '/') > 0, path"
        for rank, (key, home) in enumerate(db.execute(query, (page_id,)).fetchall()):
            db.execute(
                "UPDATE entries SET id = ? WHERE key = ?",
                (derive_id(page_id, home) if rank else page_id, key),
            )
