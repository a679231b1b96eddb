"""A handover: a few words on what a conversation did and what is open, for the next session in that project.

A project's latest ones have a small record each in the state directory, where the start hook finds them. If the
conversation is kept, the record only names its file, so that editing or deleting that file holds here too.
Until a model has read a conversation, its handover is a snapshot, which is made from the user's last sentences.

The start hook loads this module, so what it may not need is imported where it is used.
"""

import time as clock
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memoir.errors import InvalidInput, NotFound
from memoir.store import state
from memoir.store.files import read_state, storage_errors, write_state
from memoir.store.layout import FORGOTTEN, Layout
from memoir.text.message import Message, Project, digest
from memoir.text.secrets import mask
from memoir.text.sentences import encodable, one_line, shorten

MAX_WORDS = 60
MAX_CHARS = 600  # for languages without spaces, and for words that are none
RECORDS_A_PROJECT = 20


class Handover(NamedTuple):
    session: str
    time: float
    text: str
    conversation: str = ""  # its id, if it is kept
    branch: str = ""


class _Record(NamedTuple):
    path: Path
    session: str
    time: float
    fields: dict[str, Any]  # `branch`, and one of `text`, `file` and a snapshot's `quotes`


# Reading


def last_time(layout: Layout, keys: Sequence[str], branch: str, but_session: str, count: int) -> list[Handover]:
    """What a new session is told: the latest handover of its branch, and then the others, newest first.

    `keys` are all that the project has had, the newest last. Outside any repository that is [""].
    """
    records = _of_project(layout, keys)
    sessions, latest = {record.session for record in records}, records[0].time if records else 0.0
    snapshots = _newest_first(state.SNAPSHOT.path(layout, digest(key)) for key in keys)
    records[:0] = [one for one in snapshots[:1] if one.session not in sessions and one.time > latest]
    records = [record for record in records if record.session != but_session]
    here = next((record for record in records if branch and record.fields.get("branch") == branch), None)
    records.sort(key=lambda record: record is not here)
    return list(islice(_readable(layout, records, keys[-1]), count))


def recent_handovers(layout: Layout, keys: Sequence[str], but_session: str, count: int) -> list[Handover]:
    """Those that a model wrote, newest first."""
    others = [record for record in _of_project(layout, keys) if record.session != but_session]
    return list(islice(_readable(layout, others, keys[-1]), count))


def handover_so_far(layout: Layout, session: str, project_key: str = "") -> str:
    pattern = state.HANDOVER.path(layout, f"{digest(project_key) if project_key else '*'}-{digest(session)}")
    records = _newest_first(pattern.parent.glob(pattern.name))
    return next((one.text for one in _readable(layout, records, project_key, ask_history=True)), "")


def _of_project(layout: Layout, keys: Iterable[str]) -> list[_Record]:
    folder, starts = state.HANDOVER.path(layout, "").parent, tuple(f"{digest(key)}-" for key in keys)
    paths = folder.iterdir() if folder.is_dir() else ()
    return _newest_first(path for path in paths if path.name.startswith(starts))


def _newest_first(paths: Iterable[Path]) -> list[_Record]:
    """One that was dated by a clock that ran ahead comes last, and a damaged one is left out."""
    records, now = [], clock.time()
    for path in paths:
        match fields := read_state(path):
            case {"session": str(session), "time": int(time) | float(time)}:
                records.append(_Record(path, session, time, fields))
    return sorted(records, key=lambda record: (record.time <= now + 3600, record.time), reverse=True)


def _readable(layout: Layout, records: list[_Record], project: str, ask_history: bool = False) -> Iterator[Handover]:
    """Without secrets, and without what has been forgotten."""
    gone = None
    if records and (layout.root / FORGOTTEN).exists():
        from memoir.store.forgetting import forgotten

        gone = forgotten(layout, ask_history=ask_history)
    for record in records:
        text, conversation = _written(layout, record)
        text = mask(text)
        if gone:
            text = gone.hide_in_handover(text, record.time, project)
        if "quotes" in record.fields:
            from memoir.conversations.last_words import summary_of

            text = summary_of([line for line in text.split("\n") if not (gone and gone.mark in line)])
        if text:
            branch = str(record.fields.get("branch", ""))
            yield Handover(record.session, record.time, shorten(text, MAX_CHARS), conversation, branch)


def _written(layout: Layout, record: _Record) -> tuple[str, str]:
    """Its text, in which a snapshot has a sentence a line, and the id of the conversation that holds it."""
    if name := str(record.fields.get("file") or record.fields.get("kept") or ""):
        from memoir.conversations import files

        path = files.folder_of(layout) / name
        if "file" in record.fields or not path.exists():
            return files.handover_in(path), files.id_of(name)
    match record.fields:
        case {"quotes": list(quotes), "tags": _}:  # of the last release, which did not sift them
            from memoir.conversations.last_words import sentences_to_pass_on

            return "\n".join(sentences_to_pass_on([Message("user", str(quote), 0.0, "") for quote in quotes])), ""
        case {"quotes": list(quotes)}:
            return "\n".join(map(str, quotes)), ""
    return str(record.fields.get("text", "")), ""


# Writing


def as_handover(text: str, messages: Sequence[Message] = ()) -> str:
    """A model's text as it is kept: one short line, without secrets or what these messages withhold."""
    from memoir.conversations.last_words import without_withheld

    words = one_line(mask(encodable(text))).split()
    line = shorten(" ".join(words[:MAX_WORDS]) + ("…" if len(words) > MAX_WORDS else ""), MAX_CHARS)
    return without_withheld(line, messages) if messages else line


def save_handover(layout: Layout, session: str, project: Project, text: str, time: float) -> None:
    """It replaces the session's handover so far. `time` is that of the last message that it covers."""
    from memoir.conversations import files
    from memoir.store.locks import locked

    if not (text := as_handover(text)):
        return
    own = _path(layout, project, session)
    with storage_errors(), locked(layout, files.LOCK):
        place = {"text": text}
        if last := files.last_files(files.file_names(layout)).get(files.first_id(session, project)):
            with suppress(InvalidInput):  # a damaged file is left for its owner to mend
                place = _put_in_file(files.folder_of(layout) / last[1], text)
        write_state(own, {"session": session, "time": time, "branch": project.branch, **place})
        others = [record.path for record in _of_project(layout, [project.key]) if record.path != own]
        for path in others[RECORDS_A_PROJECT - 1 :]:
            path.unlink(missing_ok=True)


def save_snapshot(layout: Layout, project: Project, session: str, recent: Sequence[Message]) -> None:
    """It replaces the project's last one. A conversation of one message is not worth that."""
    from memoir.conversations.last_words import sentences_to_pass_on

    if len(said := [message for message in recent if message.role == "user"]) >= 2:
        fields = {"time": said[-1].time, "branch": project.branch, "quotes": sentences_to_pass_on(said)}
        write_state(state.SNAPSHOT.path(layout, digest(project.key)), {"session": session, **fields})


def move_into_file(layout: Layout, session: str, project: Project, path: Path) -> None:
    """From now on the conversation's handover stands and falls with this file. The caller holds the lock."""
    record = read_state(_path(layout, project, session))
    if text := record.pop("text", ""):
        write_state(_path(layout, project, session), record | _put_in_file(path, text))
    snapshot = state.SNAPSHOT.path(layout, digest(project.key))
    if (record := read_state(snapshot)).get("session") == session and record.get("kept") != path.name:
        write_state(snapshot, record | {"kept": path.name})


def _put_in_file(path: Path, text: str) -> dict[str, str]:
    from memoir.conversations import files

    files.write_file(path, files.with_handover(files.read_file(path), text))
    return {"file": path.name}


def _path(layout: Layout, project: Project, session: str) -> Path:
    return state.HANDOVER.path(layout, f"{digest(project.key)}-{digest(session)}")


# Removing


def forget_handover(layout: Layout, wanted: str) -> Handover:
    """Remove the one handover that contains this text, or is that of the conversation with this id."""
    from memoir.conversations import files
    from memoir.store.locks import locked

    def is_wanted(one: Handover) -> bool:
        return wanted.strip() == one.conversation != "" or one_line(wanted).casefold() in one.text.casefold()

    with storage_errors():
        found = {path: one for path, one in _all_handovers(layout) if wanted.strip() and is_wanted(one)}
        if not found:
            raise NotFound(f"no entry or handover has the id or text {shorten(mask(wanted), 80)!r}", "no-entry")
        if len({one.text for one in found.values()}) > 1:
            listed = "; ".join(repr(shorten(one.text, 80)) for one in islice(found.values(), 8))
            raise InvalidInput(f"several handovers have that text, so give more of it: {listed}", "several-entries")
        with locked(layout, files.LOCK):
            for path, one in found.items():
                if one.conversation:
                    _put_in_file(path, "")
                else:
                    path.unlink(missing_ok=True)
    return next(iter(found.values()))


def _all_handovers(layout: Layout) -> Iterator[tuple[Path, Handover]]:
    """Each with the file that holds it. A kept conversation has its own long after the record has gone."""
    from memoir.conversations import files

    records = _newest_first([*state.HANDOVER.paths(layout), *state.SNAPSHOT.paths(layout)])
    for record in records:
        if "file" not in record.fields:
            yield from ((record.path, one) for one in _readable(layout, [record], ""))
    for name in files.file_names(layout):
        if text := files.handover_in(path := files.folder_of(layout) / name):
            yield path, Handover("", path.stat().st_mtime, mask(text), files.id_of(name))


def expire_handovers(layout: Layout, seconds: float) -> None:
    for path in state.HANDOVER.paths(layout):
        with suppress(FileNotFoundError):
            if clock.time() - path.stat().st_mtime > seconds:
                path.unlink()
