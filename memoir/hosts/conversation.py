"""A conversation file of any kind that memoir reads, recognised by its content."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.hosts import all_hosts
from memoir.hosts.host import Header, Host, Step
from memoir.hosts.plain import plain_messages, read_steps, spoken_in, with_keys
from memoir.hosts.transcript import (
    HEADER_LINES,
    UNKNOWN_SHAPE,
    NewRecords,
    Whereabouts,
    not_understood,
    to_messages,
    without_rewound,
)
from memoir.text.encoding import decode
from memoir.text.message import Message

MAX_PLAIN_BYTES = 256 * 2**20
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_HALF_WRITTEN = object()
_SUFFIXES = (".jsonl", ".json", ".zstd", ".zip")


class ConversationFile(NamedTuple):
    session: str
    messages: list[Message]
    folder: str = ""
    unfinished: bool = False  # its last line is half written, and waits for the next reading
    host: str = ""  # empty for plain messages
    is_scripted: bool = False
    places: Mapping[str, Whereabouts] = {}  # of each message's turn, by the message's key


def conversation_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())


def read_conversation(file: IO[bytes], name: str, session: str, default_session: str, now: float) -> ConversationFile:
    """Errors call the file `name`. Its session is `session`, else the one that it names, else `default_session`."""
    start = file.readline(MAX_PLAIN_BYTES + 1)
    lines: Iterator[bytes] = chain([start], iter(lambda: file.readline(MAX_PLAIN_BYTES + 1), b""))
    if start.startswith(_ZSTANDARD):
        lines = _decompressed(start + file.read(), name)
    head = list(islice(lines, HEADER_LINES))
    if found := _host_of(head, name):
        return _transcript(*found, chain(head, lines), name, session, now)
    text, unfinished = _decoded(chain(head, lines), name), False
    said: list[Step] = []
    for line, value in _values(text, name):
        if value is _HALF_WRITTEN:
            unfinished = True
        elif not said and (found := _host_of_record(value, name)):  # a transcript that is one document of many lines
            return _transcript(*found, [text.encode()], name, session, now)
        else:
            said += _messages(value, name, line, now)
    session = session or default_session
    return ConversationFile(session, with_keys(spoken_in(said), session, now), unfinished=unfinished)


def _transcript(
    host: Host, header: Header, lines: Iterable[bytes], name: str, session: str, now: float
) -> ConversationFile:
    steps: list[Step] = []
    if not header.is_subagent:
        reading = NewRecords(host, lines, from_start=True)
        if reading.is_foreign:
            raise not_understood(host, header, name)
        steps, _ = without_rewound(reading.steps, [], now)
    messages, places = to_messages(steps, now, header.folder)
    session = session or header.session
    return ConversationFile(session, messages, header.folder, False, host.name, header.is_scripted, places)


def _host_of(head: list[bytes], name: str) -> tuple[Host, Header] | None:
    for line in head:
        with suppress(*UNKNOWN_SHAPE):
            if found := _host_of_record(json.loads(line), name):
                return found
    return None


def _host_of_record(record: Any, name: str) -> tuple[Host, Header] | None:
    if isinstance(record, dict) and "role" not in record:
        for host in reversed(all_hosts()):
            with suppress(*UNKNOWN_SHAPE):
                if header := host.read_header(record, name):
                    return host, header
    return None


def _messages(value: Any, name: str, line: int, now: float) -> Iterator[Step]:
    """Those of one JSON value: a message, a list of them, or an object with such a list."""
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        value = value["messages"]
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            for message in plain_messages([record]) if isinstance(record, dict | list) else [record]:
                yield from read_steps(message, now)
        except InvalidInput as error:
            place = f"message {number}" if isinstance(value, list) else f"line {line}"
            raise InvalidInput(f"{name}, {place}: {error}") from None


def _decompressed(content: bytes, name: str) -> Iterator[bytes]:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(content), read_across_frames=True)
    try:
        yield from io.BufferedReader(reader)
    except zstandard.ZstdError as error:
        raise InvalidInput(f"{name}: {error}") from None


def _decoded(lines: Iterable[bytes], name: str) -> str:
    content = bytearray()
    for line in lines:
        content += line
        if len(content) > MAX_PLAIN_BYTES:
            raise InvalidInput(f"{name} is over the limit of {MAX_PLAIN_BYTES:,} bytes; split it")
    # A line that is still being written may end in half a character.
    whole = re.sub(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z", b"", content[-3:])
    return decode(bytes(content[:-3] + whole), name)


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with the number of its line. If the text ends in the middle of one, that is `_HALF_WRITTEN`."""
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while found := re.compile(r"[^\s\ufeff]").search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            if found[0] == "{" and "\n" not in text[found.start() :]:
                yield line, _HALF_WRITTEN
                return
            kinds = "a JSON array or JSON Lines of messages, or a host's transcript"
            hint = " (`memoir import` reads Markdown)" if name.lower().endswith(".md") else ""
            raise InvalidInput(f"{name}, line {error.lineno}: not JSON ({error.msg}); expected {kinds}{hint}") from None
        except (RecursionError, ValueError):
            raise InvalidInput(f"{name}, line {line}: nested too deep, or a number too long") from None
        yield line, value
        line += text.count("\n", found.start(), position)
