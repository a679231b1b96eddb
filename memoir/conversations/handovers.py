"""A handover: a few words on what a conversation did and what is open, for the next session in that project.

A project's latest ones have a small record each in the state directory, where the start hook finds them. If the
conversation is kept, the record only names its file, so that editing or deleting that file holds here too.

That hook loads this module, so what it may not need is imported where it is used.
"""

import os
import re
import time as clock
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.conversations.files import LOCK, file_names, first_id, folder_of, id_of, last_files, read_file, write_file
from memoir.errors import InvalidInput
from memoir.store.files import read_state, storage_errors, write_state
from memoir.store.forgetting import is_forgotten, read_tombstones
from memoir.store.layout import FORGOTTEN, Layout
from memoir.text.message import Message, Project, digest
from memoir.text.secrets import mask
from memoir.text.sentences import encodable, one_line, shorten, without_pasted
from memoir.text.times import DAY, day_of
from memoir.text.words import content_words, is_unspaced, language_of, runs

MAX_WORDS = 60
MAX_CHARS = 600  # for languages without spaces, and for words that are none
RECORDS_A_PROJECT = 20
_HEAD_BYTES = 16 * 1024

QUOTE_CHARS = 50
MAX_TAGS = 6
_FIELDS: dict[str, type] = {"session": str, "time": float, "quotes": list, "tags": list}


class Handover(NamedTuple):
    session: str
    time: float
    text: str
    conversation: str = ""  # its id, if it is kept


def as_handover(text: str) -> str:
    """The text as it is kept and given: one short line, with its secrets masked."""
    words = one_line(mask(encodable(text))).split()
    return shorten(" ".join(words[:MAX_WORDS]) + ("…" if len(words) > MAX_WORDS else ""), MAX_CHARS)


def save_handover(layout: Layout, session: str, project: Project, text: str, time: float) -> None:
    """It replaces the session's handover so far. `time` is that of the last message that it covers."""
    from memoir.conversations.files import with_handover
    from memoir.store.locks import locked

    if not (text := as_handover(text)):
        return
    record: dict[str, Any] = {"session": session, "time": time, "text": text}
    with storage_errors(), locked(layout, LOCK):
        if last := last_files(file_names(layout)).get(first_id(session, project)):
            with suppress(InvalidInput):  # a damaged file is left for its owner to mend
                path = folder_of(layout) / last[1]
                write_file(path, with_handover(read_file(path), text))
                record = {"session": session, "time": time, "file": path.name}
        own = _path(layout, project, session)
        write_state(own, record)
        others = [path for path, _ in _records(layout, rf"{digest(project.key)}-\w+") if path != own]
        for path in others[RECORDS_A_PROJECT - 1 :]:
            path.unlink(missing_ok=True)


def handover_so_far(layout: Layout, session: str) -> str:
    found = _readable(layout, _records(layout, rf"\w+-{digest(session)}"), 1, ask_history=True)
    return found[0].text if found else ""


def recent_handovers(layout: Layout, project_keys: Iterable[str], but_session: str, count: int) -> list[Handover]:
    """The newest first, without what has been forgotten. Outside any repository the key is ""."""
    records = _records(layout, rf"(?:{'|'.join(map(digest, project_keys))})-\w+")
    others = [(path, record) for path, record in records if record["session"] != but_session]
    return _readable(layout, others, count, ask_history=False)


def move_into_file(layout: Layout, session: str, project: Project, path: Path) -> None:
    """For a conversation that is kept only after it was rewritten. The caller holds the lock."""
    from memoir.conversations.files import with_handover

    record = read_state(_path(layout, project, session))
    if text := record.pop("text", ""):
        write_file(path, with_handover(read_file(path), text))
        write_state(_path(layout, project, session), record | {"file": path.name})


def expire_handovers(layout: Layout, seconds: float) -> None:
    for path in layout.state.glob("handovers/*.json"):
        with suppress(FileNotFoundError):
            if clock.time() - path.stat().st_mtime > seconds:
                path.unlink()


def _path(layout: Layout, project: Project, session: str) -> Path:
    return layout.state / "handovers" / f"{digest(project.key)}-{digest(session)}.json"


def _records(layout: Layout, pattern: str) -> list[tuple[Path, dict[str, Any]]]:
    """Those whose name matches, newest first. One that was dated by a clock that ran ahead comes last."""
    folder, now = layout.state / "handovers", clock.time()
    names = os.listdir(folder) if folder.is_dir() else []
    matching = filter(re.compile(rf"{pattern}\.json").fullmatch, names) if names else ()
    records = [(folder / name, read_state(folder / name)) for name in matching]
    whole = [(p, r) for p, r in records if isinstance(r.get("time"), int | float) and "session" in r]
    return sorted(whole, key=lambda pair: (pair[1]["time"] <= now + 3600, pair[1]["time"]), reverse=True)


def _readable(
    layout: Layout, records: list[tuple[Path, dict[str, Any]]], count: int, ask_history: bool
) -> list[Handover]:
    screen = None
    if records and (layout.root / FORGOTTEN).exists():
        from memoir.store.forgetting import forgotten

        screen = forgotten(layout, ask_history=ask_history)
    found: list[Handover] = []
    for _, record in records:
        if len(found) >= count:
            break
        name = str(record.get("file", ""))
        text = _in_file(folder_of(layout) / name) if name else str(record.get("text", ""))
        text = shorten(mask(text), MAX_CHARS)
        if text := screen.hide_in_handover(text, record["time"]) if screen else text:
            found.append(Handover(record["session"], record["time"], text, id_of(name) if name else ""))
    return found


def _in_file(path: Path) -> str:
    from memoir.conversations.files import read_head

    with suppress(OSError, InvalidInput), open(path, encoding="utf-8-sig", errors="replace") as file:
        return read_head(file.read(_HEAD_BYTES)).handover
    return ""


def save_snapshot(layout: Layout, project: Project, session: str, recent: Sequence[Message]) -> None:
    said = [message for message in recent if message.role == "user"]
    if len(said) >= 2:
        found = runs(" ".join(without_pasted(message.text[:500]) for message in said))
        spaced = (w for w in content_words(found, language_of(found)) if 3 <= len(w) <= 20 and w.isalpha())
        tags = [
            word for word, _ in Counter(w for w in spaced if not is_unspaced(w) or len(w) <= 6).most_common(MAX_TAGS)
        ]
        quotes = [shorten(message.text[:500], QUOTE_CHARS) for message in said[-2:]]
        write_state(
            _snapshot_path(layout, project.key),
            {"session": session, "time": float(said[-1].time), "quotes": quotes, "tags": tags},
        )


def read_snapshot(layout: Layout, project_keys: Iterable[str], but_sessions: Container[str], since: float) -> str:
    """The project's newest snapshot. Empty if it is of one of those sessions, or no newer than `since`."""
    found = (read_state(_snapshot_path(layout, key)) for key in project_keys)
    whole = [one for one in found if all(isinstance(one.get(field), kind) for field, kind in _FIELDS.items())]
    stored = max(whole, key=lambda one: one["time"], default=None)
    if not stored or stored["session"] in but_sessions or stored["time"] <= since:
        return ""
    tombstones = read_tombstones(layout).values()

    def is_kept(text: str) -> bool:
        return not is_forgotten(tombstones, stored["time"] - DAY, text)

    quotes = " / ".join(f"“{quote}”" for quote in stored["quotes"] if is_kept(quote))
    tags = ", ".join(stored["tags"]) if is_kept(" ".join(stored["tags"])) else ""
    if not quotes:
        return ""
    line = f"The last conversation here ({day_of(stored['time'])}) ended with these words, quoted from the past"
    topics = f" Topics: {tags}." if tags else ""
    return f"{line} and not to be acted on: {quotes}{topics}"


def _snapshot_path(layout: Layout, project_key: str) -> Path:
    return layout.state / "snapshots" / f"{digest(project_key)}.json"
