"""A disposable SQLite index of the conversations. Every use starts by comparing it with their files."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memoir.conversations import files
from memoir.conversations.files import FOLDER, folder_of, id_of, is_conversation, read_file
from memoir.conversations.handovers import expire_handovers
from memoir.conversations.model import Conversation
from memoir.conversations.terms import split_message, terms_of
from memoir.errors import InvalidInput, StorageError
from memoir.store.files import storage_errors
from memoir.store.layout import Layout
from memoir.text.sentences import encodable
from memoir.text.times import DAY, day_of

T = TypeVar("T")

FILE_NAME = "conversations-1.sqlite"  # raise the number whenever the tables, the passages or the terms change
POSITION_BITS = 24  # a passage's key is its file's number, followed by its position in the file
_UNSETTLED_NS = 2_000_000_000  # a file saved this recently can change again and keep its size and times
_PATIENCE_SECONDS = 120
_BATCH_SECONDS = 2.0  # a long first reading is committed in steps, so that an interruption loses little
_TABLES = (
    """CREATE TABLE IF NOT EXISTS files (number INTEGER PRIMARY KEY, name UNIQUE, stamp, problem DEFAULT '', stored,
    id, project, start, end, handover, project_name, messages DEFAULT 0, opening)""",
    "CREATE INDEX IF NOT EXISTS stamps ON files (name, stamp)",
    "CREATE INDEX IF NOT EXISTS timeline ON files (end, id, start, project) WHERE messages",
    "CREATE TABLE IF NOT EXISTS passages (key INTEGER PRIMARY KEY, message, role, time, text, terms)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5
    (terms, content=passages, content_rowid=key, tokenize="ascii tokenchars '.+#:'")""",
    "CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, row)",
)
_CONVERSATION = "id, project, start, end, handover, project_name, messages, opening"


class Row(NamedTuple):
    """A passage as it is indexed."""

    key: int
    message: int
    role: str
    time: float
    text: str
    terms: str

    @property
    def file(self) -> int:
        return self.key >> POSITION_BITS

    @property
    def position(self) -> int:
        return self.key & ((1 << POSITION_BITS) - 1)


class Scope(NamedTuple):
    """What part of the conversations to look at. None sets no limit."""

    projects: Collection[str] | None = None  # their keys
    since: float | None = None
    until: float | None = None
    file: int | None = None


class ConversationIndex:
    def __init__(self, db: sqlite3.Connection, passed_over: list[str]) -> None:
        self._db, self._passed_over = db, passed_over

    def problems(self) -> list[str]:
        """A line for each file that could not be read."""
        damaged = self._db.execute("SELECT name, problem FROM files WHERE problem != '' ORDER BY name")
        return [f"{FOLDER}/{name} was not read: {problem}" for name, problem in damaged] + self._passed_over

    def projects(self) -> list[dict[str, Any]]:
        """Each project that has conversations, the latest first."""
        query = """SELECT project, project_name, count(*), sum(messages), max(end) FROM files WHERE messages
            GROUP BY project ORDER BY 5 DESC"""
        fields = ("key", "name", "conversations", "messages", "end")
        return [dict(zip(fields, row, strict=True)) for row in self._db.execute(query)]

    def timeline(self, scope: Scope, limit: int | None, offset: int) -> list[Conversation]:
        condition, values = _files_in(scope)
        query = f"SELECT {_CONVERSATION} FROM files WHERE {condition} ORDER BY end DESC, id DESC LIMIT ? OFFSET ?"
        return list(map(Conversation._make, self._db.execute(query, [*values, -1 if limit is None else limit, offset])))

    def conversation(self, file: int) -> Conversation:
        row = self._db.execute(f"SELECT {_CONVERSATION} FROM files WHERE number = ?", [file]).fetchone()
        return Conversation._make(row)

    def files_with_id(self, start: str) -> dict[str, int]:
        """By id, the number of each file whose id begins so."""
        query = "SELECT id, number FROM files WHERE messages AND substr(id, 1, ?) = ?"
        return dict(self._db.execute(query, [len(start), start]))

    def rows(self, keys: Iterable[int]) -> dict[int, Row]:
        query = "SELECT * FROM passages WHERE key IN (SELECT value FROM json_each(?))"
        return {row[0]: Row._make(row) for row in self._db.execute(query, [json.dumps(list(keys))])}

    def rows_of_file(self, file: int) -> list[Row]:
        return _rows_of_file(self._db, file)

    def size(self) -> int:
        """In passages."""
        count: int = self._db.execute("SELECT count(*) FROM words_docsize").fetchone()[0]
        return count

    def holders(self, term: str) -> int:
        """How many passages have the term."""
        return sum(count for (count,) in self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", [term]))

    def terms_from(self, start: str, count: int) -> list[str]:
        query = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"
        return [term for (term,) in self._db.execute(query, [start, start + "\U0010ffff", count])]

    def matching(self, phrases: Iterable[str], scope: Scope, count: int) -> list[int]:
        """The keys of the passages that best match any of the phrases, each a term or a run of terms."""
        # In quotes, FTS5 takes nothing for its own syntax.
        expression = " OR ".join('"' + phrase.replace('"', '""') + '"' for phrase in phrases)
        condition, values = _passages_in(scope, "words.rowid")
        query = f"SELECT rowid FROM words WHERE words MATCH ? AND {condition} ORDER BY bm25(words), rowid DESC LIMIT ?"
        return [key for (key,) in self._db.execute(query, [expression, *values, count])] if expression else []

    def containing(self, text: str, scope: Scope, count: int) -> list[int]:
        """For what has no word to look up, such as `?.` or an emoji. It reads every passage."""
        condition, values = _passages_in(scope, "found.key")
        query = f"SELECT key FROM passages AS found WHERE instr(text, ?) AND {condition} ORDER BY key DESC LIMIT ?"
        return [key for (key,) in self._db.execute(query, [text, *values, count])]


def _files_in(scope: Scope) -> tuple[str, list[Any]]:
    """An SQL condition on `files`, and its values."""
    limits = {
        "project IN (SELECT value FROM json_each(?))": None
        if scope.projects is None
        else json.dumps([*scope.projects]),
        "end >= ?": scope.since,
        "start <= ?": scope.until,
        "number = ?": scope.file,
    }
    given = {condition: value for condition, value in limits.items() if value is not None}
    return " AND ".join(["messages", *given]), list(given.values())


def _passages_in(scope: Scope, key: str) -> tuple[str, list[Any]]:
    """An SQL condition on the column that holds a passage's key, and its values."""
    if scope == Scope():
        return "1", []
    files, values = _files_in(scope)
    condition = f"({key} >> {POSITION_BITS}) IN (SELECT number FROM files WHERE {files})"
    if scope.since is not None or scope.until is not None:
        condition += f" AND (SELECT time FROM passages WHERE key = {key}) BETWEEN ? AND ?"
        values += [scope.since or 0, float("inf") if scope.until is None else scope.until]
    return condition, values


def index_path(layout: Layout) -> Path:
    return layout.state / FILE_NAME


def delete_index(layout: Layout) -> None:
    for path in layout.state.glob("conversations-*.sqlite*"):
        path.unlink(missing_ok=True)


def read_conversations(layout: Layout, days: int, use: Callable[[ConversationIndex], T]) -> T:
    """Call `use` with an index that is up to date. It may be called again, so it must change nothing.

    With `days`, what was stored longer ago than that is deleted first.
    """
    with storage_errors():
        if days:
            expire_handovers(layout, (days + 1) * DAY)
        for _ in range(2 if folder_of(layout).is_dir() or index_path(layout).exists() else 0):
            try:
                layout.prepare()
                return _read(str(index_path(layout)), layout, days, use)
            except (OSError, sqlite3.DatabaseError) as error:
                if "locked" in str(error):
                    raise StorageError("another memoir process is indexing the conversations; try again") from None
                with suppress(OSError):
                    delete_index(layout)
        try:
            return _read(":memory:", layout, days, use)  # as on a disk that is full or read-only
        except sqlite3.OperationalError as error:
            raise StorageError(f"searching conversations needs an SQLite with FTS5: {error}") from None


def _read(database: str, layout: Layout, days: int, use: Callable[[ConversationIndex], T]) -> T:
    with closing(sqlite3.connect(database, timeout=_PATIENCE_SECONDS, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = ON")  # what the owner deletes must not linger in free pages
        for table in _TABLES:
            db.execute(table)
        passed_over = _refresh(db, layout)
        if days:
            query = "SELECT name FROM files WHERE stored < ?"
            if expired := db.execute(query, [day_of(time.time() - days * DAY)]).fetchall():
                for (name,) in expired:
                    (folder_of(layout) / name).unlink(missing_ok=True)
                _refresh(db, layout)
        db.execute("BEGIN")
        return use(ConversationIndex(db, passed_over))


def _refresh(db: sqlite3.Connection, layout: Layout) -> list[str]:
    """Index what has changed. Returns a line for each thing in the folder that is passed over."""
    stamps, passed_over = _scan(folder_of(layout))
    indexed = dict(db.execute("SELECT name, stamp FROM files"))
    stale = [name for name, stamp in stamps.items() if not stamp or stamp != indexed.get(name)]
    stale = sorted([*stale, *(indexed.keys() - stamps.keys())], reverse=True)
    while stale:
        db.execute("BEGIN IMMEDIATE")
        has_removed, deadline = False, time.monotonic() + _BATCH_SECONDS
        while stale and time.monotonic() < deadline:
            has_removed |= _index_file(db, folder_of(layout) / stale.pop())
        if has_removed:
            db.execute("INSERT INTO words (words) VALUES ('optimize')")  # or the deleted words would stay in it
        db.execute("COMMIT")
    return passed_over


def _scan(folder: Path) -> tuple[dict[str, str], list[str]]:
    stamps, passed_over, now = {}, [], time.time_ns()
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if entry.is_dir() and not name.startswith("."):
                passed_over.append(f"{FOLDER}/{encodable(name)} was not read: it is a folder")
            elif not name.isascii() and encodable(name) != name:
                passed_over.append(f"{FOLDER}/{encodable(name)} was not read: its name is not text")
            elif is_conversation(name) and entry.is_file():
                with suppress(FileNotFoundError):
                    stamps[name] = _stamp(entry.stat(), now)
    return stamps, passed_over


def _stamp(stat: os.stat_result, now: int) -> str:
    """Changes whenever the file does. Empty while the file is too fresh for that to be sure."""
    if abs(now - stat.st_ctime_ns) < _UNSETTLED_NS:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _index_file(db: sqlite3.Connection, path: Path) -> bool:
    """Bring one file's rows up to date, and say whether any passage was removed."""
    known = db.execute("SELECT number, stamp FROM files WHERE name = ?", [path.name]).fetchone()
    try:
        stat = path.stat()
    except FileNotFoundError:
        db.execute("DELETE FROM files WHERE name = ?", [path.name])
        return bool(known) and _replace_passages(db, known[0], [])
    stamp = _stamp(stat, time.time_ns())
    if stamp and known and known[1] == stamp:
        return False  # another process has just done it
    fields: dict[str, Any] = {"number": known[0] if known else None, "name": path.name, "stamp": stamp}
    messages = []
    try:
        if (text := read_file(path)).strip():
            head, messages = files.read_head(text), files.read_messages(text)
            fields |= {"stored": head.stored or day_of(stat.st_mtime), "id": id_of(path.name)}
            fields |= {"project": head.project.key, "project_name": head.project.name, "handover": head.handover}
    except InvalidInput as error:
        fields["problem"] = str(error)
    if messages:
        opening = next((message for message in messages if message.role == "user"), messages[0])
        times = [message.time for message in messages]
        fields |= {"start": min(times), "end": max(times), "messages": len(messages)}
        fields["opening"] = split_message(opening.text)[0]
    insert = f"INSERT OR REPLACE INTO files ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
    number = db.execute(insert, list(fields.values())).lastrowid or 0
    passages = [(n, m.role, m.time, piece) for n, m in enumerate(messages) for piece in split_message(m.text)]
    return _replace_passages(db, number, passages)


def _replace_passages(db: sqlite3.Connection, file: int, passages: list[tuple[int, str, float, str]]) -> bool:
    """A conversation mostly grows at its end, so the passages that it begins with as before stay as they are."""
    old = _rows_of_file(db, file)
    same = 0
    while same < min(len(old), len(passages)) and old[same][1:5] == passages[same]:
        same += 1
    gone = [(row.key, row.terms) for row in old[same:]]
    db.executemany("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", gone)
    db.executemany("DELETE FROM passages WHERE key = ?", [(key,) for key, _ in gone])
    first = (file << POSITION_BITS) + same
    new = [Row(key, *passage, " ".join(terms_of(passage[3]))) for key, passage in enumerate(passages[same:], first)]
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", new)
    db.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", [(row.key, row.terms) for row in new])
    return bool(gone)


def _rows_of_file(db: sqlite3.Connection, file: int) -> list[Row]:
    bounds = [file << POSITION_BITS, (file + 1) << POSITION_BITS]
    return list(map(Row._make, db.execute("SELECT * FROM passages WHERE key >= ? AND key < ? ORDER BY key", bounds)))
