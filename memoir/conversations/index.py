"""A disposable SQLite index of the conversations. Every use starts by comparing it with their files."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memoir.conversations import files
from memoir.conversations.deleting import drop_messages
from memoir.conversations.files import FOLDER, folder_of, id_of, is_conversation, read_file
from memoir.conversations.handovers import expire_handovers
from memoir.conversations.model import Conversation
from memoir.conversations.terms import split_message, terms_of
from memoir.errors import InvalidInput, StorageError
from memoir.store import state
from memoir.store.cache import Cache, checksum_on_disk, sqlite3, stamp_of, version_of, writing
from memoir.store.files import storage_errors
from memoir.store.layout import Layout
from memoir.text.message import Message
from memoir.text.off_record import on_the_record
from memoir.text.sentences import encodable
from memoir.text.times import DAY, day_of

T = TypeVar("T")

_VERSION = 3  # raise it whenever the tables, the passages or the terms change
_POSITION_BITS = 24  # a passage's key is its file's number, followed by its position in the file
_PATIENCE_SECONDS = 120
_LONGEST_MESSAGE = 200  # passages
_REMEMBERED = 200  # passages at the end of a conversation, which cover the messages that its session holds
_BATCH_SECONDS = 2.0  # a long first reading is committed in steps, so that an interruption loses little
_TABLES = (
    """CREATE TABLE files (number INTEGER PRIMARY KEY, path UNIQUE, stamp, checksum, problem DEFAULT '', stored,
    id, project, start, end, handover, project_name, messages DEFAULT 0, opening)""",
    "CREATE INDEX stamps ON files (path, stamp, checksum)",
    "CREATE INDEX timeline ON files (end, id, start, project) WHERE messages",
    "CREATE TABLE passages (key INTEGER PRIMARY KEY, message, role, time, text, off_record, terms)",
    """CREATE VIRTUAL TABLE words USING fts5
    (terms, content=passages, content_rowid=key, tokenize="ascii tokenchars '.+#:'")""",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row)",
)
_CONVERSATION = "id, project, start, end, handover, project_name, messages, opening"


class Row(NamedTuple):
    """A passage as it is indexed."""

    key: int
    message: int
    role: str
    time: float
    text: str
    off_record: bool  # the user asked that it be not remembered, so only the owner is shown it
    terms: str = ""

    @property
    def file(self) -> int:
        return self.key >> _POSITION_BITS

    @property
    def position(self) -> int:
        return self.key & ((1 << _POSITION_BITS) - 1)


class Scope(NamedTuple):
    """What part of the conversations to look at. None sets no limit."""

    projects: Collection[str] | None = None  # their keys
    since: float | None = None
    until: float | None = None
    file: int | None = None


class ConversationIndex:
    def __init__(self, db: sqlite3.Connection, passed_over: list[str]) -> None:
        self._db, self._passed_over = db, passed_over
        self._conversations: dict[int, Conversation] = {}

    def problems(self) -> list[str]:
        """A line for each file that could not be read."""
        damaged = self._db.execute("SELECT path, problem FROM files WHERE problem != '' ORDER BY path")
        return [f"{FOLDER}/{name} was not read: {problem}" for name, problem in damaged] + self._passed_over

    def projects(self, days: int = 0) -> list[dict[str, Any]]:
        """Each project that has conversations, the latest first. With `days`, those count that are no older."""
        query = """SELECT project, project_name, count(*), sum(messages), max(end) FROM files WHERE messages
            AND stored >= ? GROUP BY project ORDER BY 5 DESC"""
        fields = ("key", "name", "conversations", "messages", "end")
        return [dict(zip(fields, row, strict=True)) for row in self._db.execute(query, [_first_day(days)])]

    def expired(self, days: int) -> list[str]:
        """The files that were stored longer ago than that."""
        return [path for (path,) in self._db.execute("SELECT path FROM files WHERE stored < ?", [_first_day(days)])]

    def timeline(self, scope: Scope, limit: int | None, offset: int) -> list[Conversation]:
        condition, values = _files_in(scope)
        query = f"SELECT {_CONVERSATION} FROM files WHERE {condition} ORDER BY end DESC, id DESC LIMIT ? OFFSET ?"
        return list(map(Conversation._make, self._db.execute(query, [*values, -1 if limit is None else limit, offset])))

    def conversation(self, file: int) -> Conversation:
        if file not in self._conversations:
            row = self._db.execute(f"SELECT {_CONVERSATION} FROM files WHERE number = ?", [file]).fetchone()
            self._conversations[file] = Conversation._make(row)
        return self._conversations[file]

    def files_with_id(self, start: str, scope: Scope) -> dict[str, int]:
        """By id, the number of each file whose id begins so."""
        condition, values = _files_in(scope)
        query = f"SELECT id, number FROM files WHERE {condition} AND substr(id, 1, ?) = ?"
        return dict(self._db.execute(query, [*values, len(start), start]))

    def rows(self, keys: Iterable[int]) -> dict[int, Row]:
        query = "SELECT * FROM passages WHERE key IN (SELECT value FROM json_each(?))"
        return {row[0]: Row._make(row) for row in self._db.execute(query, [json.dumps(list(keys))])}

    def rows_of_file(self, file: int) -> list[Row]:
        return _rows_of_file(self._db, file)

    def rows_of_message(self, row: Row) -> list[Row]:
        """All passages of the message that this one is of."""
        query = """SELECT * FROM passages WHERE key BETWEEN ?1 - ?2 AND ?1 + ?2 AND key >> ?3 = ?1 >> ?3
            AND message = ?4 ORDER BY key"""
        return list(map(Row._make, self._db.execute(query, [row.key, _LONGEST_MESSAGE, _POSITION_BITS, row.message])))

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
        return self._with_phrases(phrases, scope, "bm25(words), rowid DESC", count)

    def having(self, phrase: str, scope: Scope, count: int) -> list[int]:
        """The keys of some passages that have this run of terms. It is quicker than finding the best."""
        return self._with_phrases([phrase], scope, "rowid DESC", count)

    def _with_phrases(self, phrases: Iterable[str], scope: Scope, order: str, count: int) -> list[int]:
        # In quotes, FTS5 takes nothing for its own syntax.
        expression = " OR ".join('"' + phrase.replace('"', '""') + '"' for phrase in phrases)
        condition, values = _passages_in(scope, "words.rowid")
        query = f"SELECT rowid FROM words WHERE words MATCH ? AND {condition} ORDER BY {order} LIMIT ?"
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
    condition = f"({key} >> {_POSITION_BITS}) IN (SELECT number FROM files WHERE {files})"
    if scope.since is not None or scope.until is not None:
        condition += f" AND (SELECT time FROM passages WHERE key = {key}) BETWEEN ? AND ?"
        values += [scope.since or 0, float("inf") if scope.until is None else scope.until]
    return condition, values


def _first_day(days: int) -> str:
    return day_of(max(DAY, time.time() - days * DAY)) if days else ""


def index_path(layout: Layout) -> Path:
    return state.TALK_INDEX.path(layout, f"{_VERSION}.sqlite")


def delete_index(layout: Layout) -> None:
    for path in state.TALK_INDEX.paths(layout):
        state.delete(path)


def read_conversations(layout: Layout, days: int, use: Callable[[ConversationIndex], T]) -> T:
    """Call `use` with an index that is up to date. It may be called again, so it must change nothing.

    With `days`, what was stored longer ago than that is deleted first.
    """
    folder, passed_over = folder_of(layout), list[str]()

    def scan() -> dict[str, os.stat_result]:
        found, passed_over[:] = _scan(folder)
        return found

    if days:
        with storage_errors():
            expire_handovers(layout, (days + 1) * DAY)
            for name in read_conversations(layout, 0, lambda index: index.expired(days)):
                (folder / name).unlink(missing_ok=True)
    cache = Cache(layout, index_path(layout), folder, scan, partial(_reindex, layout), patience=_PATIENCE_SECONDS)
    try:
        return cache.read(lambda db: use(ConversationIndex(db, passed_over)))
    except sqlite3.OperationalError as error:
        raise StorageError(f"searching conversations needs an SQLite with FTS5: {error}", "no-fts5") from None


def _scan(folder: Path) -> tuple[dict[str, os.stat_result], list[str]]:
    """The conversations' files, and a line for each thing in the folder that is passed over."""
    found, passed_over = {}, []
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if entry.is_dir() and not name.startswith("."):
                passed_over.append(f"{FOLDER}/{encodable(name)} was not read: it is a folder")
            elif not name.isascii() and encodable(name) != name:
                passed_over.append(f"{FOLDER}/{encodable(name)} was not read: its name is not text")
            elif is_conversation(name) and entry.is_file():
                with suppress(FileNotFoundError):
                    found[name] = entry.stat()
    return found, passed_over


def _reindex(layout: Layout, db: sqlite3.Connection, names: list[str]) -> None:
    """What was deleted from the files is also taken out of what running sessions remember of their last turns."""
    waiting = names[::-1]
    while waiting or not version_of(db):
        deleted: list[Row] = []
        with writing(db):
            if not version_of(db):
                _start(layout, db)
            deadline = time.monotonic() + _BATCH_SECONDS
            while waiting and time.monotonic() < deadline:
                deleted += _index_file(db, folder_of(layout) / waiting.pop())[-_REMEMBERED:]
            if deleted:
                db.execute("INSERT INTO words (words) VALUES ('optimize')")  # or the deleted words would stay in it
        if deleted:
            with suppress(OSError):
                drop_messages(layout, [Message(row.role, row.text, row.time, "") for row in deleted])


def _start(layout: Layout, db: sqlite3.Connection) -> None:
    """Create the tables. The index of another version goes, or what is deleted from now on would stay in it."""
    for table in _TABLES:
        db.execute(table)
    for path in state.TALK_INDEX.paths(layout):
        if not path.name.startswith(index_path(layout).name):
            with suppress(OSError):
                path.unlink()


def _index_file(db: sqlite3.Connection, path: Path) -> list[Row]:
    """Bring one file's rows up to date. Returns the passages that it no longer has."""
    number, known = db.execute("SELECT max(number), checksum FROM files WHERE path = ?", [path.name]).fetchone()
    try:
        stat = path.stat()
    except FileNotFoundError:
        db.execute("DELETE FROM files WHERE path = ?", [path.name])
        return _replace_passages(db, number, []) if number else []
    fields = {"number": number, "path": path.name, "stamp": stamp_of(stat), "checksum": checksum_on_disk(path)}
    if fields["checksum"] == known:
        return []  # another process has just done it
    messages = []
    try:
        if (text := read_file(path)).strip():
            head, messages = files.read_head(text), files.read_messages(text)
            fields |= {"stored": head.stored or day_of(stat.st_mtime), "id": id_of(path.name)}
            fields |= {"project": head.project.key, "project_name": head.project.name, "handover": head.handover}
    except InvalidInput as error:
        fields["problem"] = str(error)
    passages = list(_passages_of(messages))
    if messages:
        times = [message.time for message in messages]
        fields |= {"start": min(times), "end": max(times), "messages": len(messages), "opening": _opening(passages)}
    insert = f"INSERT OR REPLACE INTO files ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
    return _replace_passages(db, db.execute(insert, list(fields.values())).lastrowid or 0, passages)


def _passages_of(messages: list[Message]) -> Iterator[Row]:
    """Without keys and terms."""
    for number, (message, kept) in enumerate(zip(messages, on_the_record(messages), strict=True)):
        for part, is_off in ((kept.text, False), (message.text[len(kept.text) :], True)):
            for piece in split_message(part) if part else ():
                yield Row(0, number, message.role, message.time, piece, is_off)


def _opening(passages: list[Row]) -> str:
    """The start of the user's first message."""
    on_record = [row for row in passages if not row.off_record]
    first = next((row.message for row in on_record if row.role == "user"), 0)
    return "".join([row.text for row in on_record if row.message == first][:2])


def _replace_passages(db: sqlite3.Connection, file: int, passages: list[Row]) -> list[Row]:
    """A conversation mostly grows at its end, so the passages that it begins with as before stay as they are."""
    old = _rows_of_file(db, file)
    same = 0
    while same < min(len(old), len(passages)) and old[same]._replace(key=0, terms="") == passages[same]:
        same += 1
    gone = [(row.key, row.terms) for row in old[same:]]
    db.executemany("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", gone)
    db.executemany("DELETE FROM passages WHERE key = ?", [(key,) for key, _ in gone])
    keyed = enumerate(passages[same:], (file << _POSITION_BITS) + same)
    new = [row._replace(key=key, terms=" ".join(terms_of(row.text))) for key, row in keyed]
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)", new)
    db.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", [(row.key, row.terms) for row in new])
    staying = {row.text for row in new}
    return [row for row in old[same:] if row.text not in staying]


def _rows_of_file(db: sqlite3.Connection, file: int) -> list[Row]:
    bounds = [file << _POSITION_BITS, (file + 1) << _POSITION_BITS]
    return list(map(Row._make, db.execute("SELECT * FROM passages WHERE key >= ? AND key < ? ORDER BY key", bounds)))
