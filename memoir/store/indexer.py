"""Writing the index, a file at a time. Apart from its reader because only this part needs the parser."""

import json
import sqlite3
from array import array
from collections import defaultdict
from functools import lru_cache
from os import stat_result

from memoir.book.model import WEIGHTS, Entry, derive_id
from memoir.book.parser import Page
from memoir.errors import InvalidInput
from memoir.store.index import FileInfo, checksum_of, file_number, key_range, label_term, stamp_of
from memoir.store.layout import Layout
from memoir.store.pages import Reader, read_content
from memoir.text.compare import fingerprint
from memoir.text.message import digest
from memoir.text.terms import Word, analyse, term_weights
from memoir.text.times import start_of

TAG_WEIGHT = 0.8
SECTION_WEIGHT = 0.6
CATEGORY_WEIGHT = 0.3


def reindex(db: sqlite3.Connection, layout: Layout, paths: list[str], pages: dict[str, stat_result]) -> None:
    reader = Reader(layout)
    for path in paths:
        page, info, checksum, edited = None, FileInfo(), "", set[str]()
        if path in pages:
            try:
                content = read_content(layout, path)
                checksum = checksum_of(content)
                page, edited = reader.read(path, content)
                if reader.is_edited(path, content):
                    edited |= page.entries.keys() - reader.seen_entries(path).keys()
                _, title, description = page.category
                info = FileInfo(title, description, len(page.items), page.projects, "", page.warnings)
            except InvalidInput as error:
                info = FileInfo(problem=str(error))
        rows, postings = _rows(path, page, edited) if page else ([], [])
        # One transaction a file: a hook that is cut short leaves its progress to the next.
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM files WHERE path = ?", (path,))
        db.execute("DELETE FROM entries WHERE key BETWEEN ? AND ?", key_range(path))
        db.execute("DELETE FROM postings WHERE file = ?", (file_number(path),))
        if path in pages:
            stamp = stamp_of(pages[path])
            db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (path, stamp, checksum, json.dumps(info)))
            db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", postings)
        _separate_ids(db, path)
        db.execute("COMMIT")


def _rows(path: str, page: Page, edited: set[str]) -> tuple[list[tuple[object, ...]], list[tuple[object, ...]]]:
    rows: list[tuple[object, ...]] = []
    postings: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("q"), array("f")))
    category = _cue(f"{page.category.name} {page.category.title}", once=True)
    for key, item in enumerate(page.items, key_range(path)[0]):
        entry = item.entry
        # Of two entries with one id, the lower claim keeps it: a written id first, then the older line.
        claim = 2 if item.comment is None else int(entry.id in edited)
        data = json.dumps(entry[1:], ensure_ascii=False)
        rows.append((key, path, entry.id, entry.id, claim, digest(fingerprint(entry.text)), data))
        cues = [(_cue(tag), TAG_WEIGHT) for tag in entry.tags if tag != "auto"]
        cues += [(_cue(entry.section), SECTION_WEIGHT), (category, CATEGORY_WEIGHT)]
        labels = [label_term("category", entry.category), *(label_term("tag", tag) for tag in entry.tags)]
        labels += [label_term("link", link.target) for link in entry.links]
        nudge = _nudge(entry)
        for term, weight in (term_weights(entry.text, cues) | dict.fromkeys(labels, 1.0)).items():
            keys, weights = postings[term]
            keys.append(key)
            weights.append(weight * nudge)
    number = file_number(path)
    return rows, [(term, number, keys.tobytes(), weights.tobytes()) for term, (keys, weights) in postings.items()]


@lru_cache(maxsize=4096)
def _cue(label: str, once: bool = False) -> list[Word]:
    found = analyse(label)
    return list({next(iter(word.terms)): word for word in found}.values()) if once else found


def _nudge(entry: Entry) -> float:
    """Among thousands of equal matches, lets the surer and newer ones reach the ranking's short list."""
    return 1 + 0.001 * (WEIGHTS[entry.conf] + (start_of(entry.at) or 0) / 1e10 + (not entry.archived))


def _separate_ids(db: sqlite3.Connection, path: str) -> None:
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
