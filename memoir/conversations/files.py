"""A conversation's file in `conversations/`: its name, and its title, project, handover and messages as text.

Every line that was said stands behind a "> ", so nothing in a message can pass for the heading of another.
A change touches only its own part of the text, which leaves the owner's edits as they are.
"""

import heapq
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoir.book.comment import escape, pairs, unescape
from memoir.errors import InvalidInput
from memoir.store.files import replace
from memoir.store.layout import GITIGNORE, Layout
from memoir.text.encoding import decode
from memoir.text.message import Message, Project, digest
from memoir.text.sentences import one_line
from memoir.text.times import day_of, iso, read_day, read_moment

_COMMENT = r"(?im)^ {0,3}<!--\s*memoir conversation\b([^<]*?)-->[ \t]*$"
_HANDOVER = r"(?im)^#{1,6}[ \t]+handover[ \t]*$\n*((?:^(?!#)[^\n]*\S[^\n]*\n?)*)"
# "Tool" and "Report" may also head the owner's own notes, so those two count only with a time.
_ROLE = r"user|assistant|(?:tool|report)(?=[ \t,]+\d{4}-)"
_HEADING = rf"(?im)^#{{1,6}}[ \t]+({_ROLE})\b[ \t,]*([^\n<]*)(?:<!--[ \t]*(\w+))?[^\n]*"
_HEAD_BYTES = 16 * 1024
_LAST_MOMENT = 32_503_680_000.0  # the year 3000

FOLDER = "conversations"
LOCK = "conversations"  # held by whoever changes a file there
MAX_FILE_BYTES = 256 * 2**20


class Head(NamedTuple):
    project: Project
    stored: str  # the last day on which messages were added; empty if that cannot be read
    handover: str


def new_document(project: Project, start: float) -> str:
    title = ", ".join(filter(None, [day_of(start), one_line(project.name).replace("<", "&lt;")]))
    branch = f"branch={escape(project.branch, '<')} | " if project.branch else ""
    fields = f"project={escape(project.key, '<')} | name={escape(project.name, '<')} | {branch}stored="
    return f"# {title}\n<!-- memoir conversation | {fields} -->\n"


def read_head(text: str) -> Head:
    comment = _comment(text)
    fields = {key: unescape(value) for key, value, _ in pairs(comment[1])}
    stored = ""
    with suppress(InvalidInput):
        stored = read_day(fields["stored"]) if fields.get("stored") else ""
    handover = re.search(_HANDOVER, text[comment.end() : _end_of_head(text)])
    project = Project(fields.get("project", ""), fields.get("name", ""), branch=fields.get("branch", ""))
    return Head(project, stored, one_line(_unquoted(handover[1])) if handover else "")


def read_messages(text: str) -> list[Message]:
    """Those that still have text. One whose time cannot be read takes that of the one before."""
    messages = (message._replace(text=_unquoted(block.partition("\n")[2])) for message, block in _blocks(text))
    return [message for message in messages if message.text]


def keys_in(text: str) -> set[str]:
    return {heading[3] for heading in re.finditer(_HEADING, text)}


def with_messages(text: str, messages: list[Message], today: str) -> str:
    """Messages go in by their time, since `ingest` may bring the start of a conversation after its end."""
    comment = _comment(text)
    fields = [part for key, _, part in pairs(comment[1]) if key != "stored"]
    dated = f"<!-- memoir conversation | {' | '.join([*fields, f'stored={today}'])} -->"
    head = text[: comment.start()] + dated + text[comment.end() : _end_of_head(text)]
    new = [(m, f"## {m.role}, {iso(m.time)} <!-- {m.key} -->\n\n{_quoted(m.text)}") for m in messages]
    merged = heapq.merge(_blocks(text), new, key=lambda pair: pair[0].time)
    return _joined([head, *(block for _, block in merged)])


def with_handover(text: str, handover: str) -> str:
    start, end = _comment(text).end(), _end_of_head(text)
    notes = re.sub(_HANDOVER, "", text[start:end], count=1)
    return _joined([text[:start], notes, handover and f"## Handover\n\n{_quoted(handover)}", text[end:]])


def scrubbed(text: str, scrub: Callable[[str, str], str]) -> str:
    """With `scrub` applied to the handover and to each message. It is also given the key of the project."""
    project, _, handover = read_head(text)
    if (rest := scrub(handover, project.key)) != handover:
        text = with_handover(text, rest)
    blocks, has_changed = [], False
    for _, block in _blocks(text):
        heading, _, body = block.partition("\n")
        said = _unquoted(body)
        rest = scrub(said, project.key)
        has_changed |= rest != said
        blocks.append(block if rest == said else f"{heading}\n\n{_quoted(rest)}")
    return _joined([text[: _end_of_head(text)], *blocks]) if has_changed else text


def _comment(text: str) -> re.Match[str]:
    if comment := re.search(_COMMENT, text):
        return comment
    raise InvalidInput("it lacks the line `<!-- memoir conversation | project=… -->`, which says who may see it")


def _end_of_head(text: str) -> int:
    first = re.compile(_HEADING).search(text, _comment(text).end())
    return first.start() if first else len(text)


def _blocks(text: str) -> list[tuple[Message, str]]:
    """Each message without its text, and the part of the file that it takes up."""
    headings = list(re.compile(_HEADING).finditer(text, _comment(text).end()))
    times = [_moment(heading[2].strip()) for heading in headings]
    ends = [*(heading.start() for heading in headings), len(text)][1:]
    moment = next(filter(None, times), 0.0)
    if headings and not moment:
        raise InvalidInput("no message in it has a time that can be read; write it like 2026-10-09T14:30:00Z")
    blocks = []
    for heading, time, end in zip(headings, times, ends, strict=True):
        moment = time or moment
        blocks.append((Message(heading[1].lower(), "", moment, heading[3] or ""), text[heading.start() : end]))
    return blocks


def _moment(spelling: str) -> float | None:
    from datetime import datetime  # not at the top, since the start hook reads only handovers

    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(spelling).timestamp()
        return moment if 0 < moment < _LAST_MOMENT else None
    with suppress(InvalidInput, ValueError, OverflowError, OSError):
        return read_moment(spelling, _LAST_MOMENT)
    return None


def _quoted(text: str) -> str:
    # Whatever some editor takes for a line break becomes one here, and nothing is left that a terminal would obey.
    lines = (re.sub(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", "\ufffd", line) for line in text.splitlines())
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def _unquoted(body: str) -> str:
    return re.sub(r"(?m)^ {0,3}> ?", "", body).strip()


def _joined(parts: list[str]) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def folder_of(layout: Layout) -> Path:
    return layout.root / FOLDER


def file_names(layout: Layout) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return list(filter(is_conversation, os.listdir(folder_of(layout))))
    return []


def is_conversation(name: str) -> bool:
    """Editors keep their locks and backups in hidden files."""
    return name[-3:].lower() == ".md" and not name.startswith(".")


def first_id(session: str, project: Project) -> str:
    """The id of a session's conversation in one project. A file that continues it has "-2", "-3" and so on added."""
    return digest(session, project.key, size=6)


def id_of(name: str) -> str:
    """A file that the owner has given another name gets an id from that name."""
    found = re.search(r"-([0-9a-f]{12}(?:-\d{1,9})?)\.md$", name)
    return found[1] if found else digest(name, size=6)


def name_for(id: str, project: Project, start: float) -> str:
    label = re.sub(r"\W+", "-", project.name.lower()).strip("-")[:40]
    return "-".join(filter(None, [day_of(start), label, id])) + ".md"


def last_files(names: list[str]) -> dict[str, tuple[int, str]]:
    """By a conversation's first id, the number and the name of the last of its files."""
    found: dict[str, tuple[int, str]] = {}
    for name in names:
        id, _, number = id_of(name).partition("-")
        found[id] = max(found.get(id, (0, "")), (int(number or 1), name))
    return found


def read_file(path: Path) -> str:
    """Raises InvalidInput with the reason why the file cannot be read. One that is gone is empty."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
        return _text_of(path.read_bytes())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise InvalidInput(error.strerror or str(error)) from None


def handover_in(path: Path) -> str:
    """Read from the file's first lines alone. Empty if it has none, or cannot be read."""
    with suppress(OSError, InvalidInput), open(path, "rb") as file:
        return read_head(_text_of(b"".join(file.readlines(_HEAD_BYTES)))).handover
    return ""


def _text_of(content: bytes) -> str:
    return decode(content, "the file").replace("\r\n", "\n").replace("\r", "\n")


def write_file(path: Path, text: str) -> None:
    replace(path, text.encode(errors="replace"), durable=True)
    path.chmod(0o600)


def prepare_folder(layout: Layout) -> None:
    """Only its owner may enter it, and no git repository around it sees it."""
    folder = folder_of(layout)
    folder.mkdir(mode=0o700, exist_ok=True)
    ignore = folder / GITIGNORE
    if not ignore.exists() or not ignore.stat().st_size:
        folder.chmod(0o700)
        ignore.write_bytes(b"*\n")
