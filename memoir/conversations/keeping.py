"""Writing conversations to their files, each message once, and taking them out again.

A message is written together with its key, and the key then goes into the cursor. After a crash between the two,
the key in the file stops a second copy. After the owner has deleted the message, the cursor does.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.conversations import files
from memoir.conversations.files import (
    LOCK,
    file_names,
    first_id,
    folder_of,
    id_of,
    last_files,
    name_for,
    prepare_folder,
    read_file,
    write_file,
)
from memoir.conversations.handovers import move_into_file
from memoir.conversations.index import index_path, read_conversations
from memoir.errors import InvalidInput, NotFound
from memoir.store import cursor
from memoir.store.files import TEMPORARY, storage_errors
from memoir.store.forgetting import purged
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.text.message import Message, Project
from memoir.text.times import day_of

KEPT = "k"  # the cursor's mark
FULL_FILE_CHARS = 2_000_000  # a session that never ends goes on in a new file, so that a turn's cost has a bound


class Talk(NamedTuple):
    session: str
    project: Project
    messages: list[Message]


def keep(layout: Layout, values: Mapping[str, Any], talks: Iterable[Talk]) -> int:
    """Write the messages that have never been kept, and say how many those were."""
    talks = list(talks)
    said = [message for talk in talks for message in talk.messages]
    if not cursor.unconsumed(layout, KEPT, said):
        return 0
    with storage_errors(), locked(layout, LOCK):
        prepare_folder(layout)
        _remove_leftovers(layout)
        latest, screen = last_files(file_names(layout)), purged(layout)
        new = {message.key: message for message in cursor.unconsumed(layout, KEPT, said)}
        count = len(new)
        for talk in talks:
            # A forked session repeats messages, and those stay with the first that had them.
            unkept = (new.pop(message.key) for message in talk.messages if message.key in new)
            for messages in _filefuls(
                m._replace(text=screen.hide(m.text, m.time, m.role, talk.project.key)) for m in unkept
            ):
                _write(layout, talk._replace(messages=messages), latest, by_day=values["conversationDays"] > 0)
                cursor.consume(layout, (message.key + KEPT for message in messages))
    return count


def _filefuls(messages: Iterable[Message]) -> Iterator[list[Message]]:
    run: list[Message] = []
    size = 0
    for message in messages:
        run.append(message)
        size += len(message.text)
        if size >= FULL_FILE_CHARS:
            yield run
            run, size = [], 0
    if run:
        yield run


def _write(layout: Layout, talk: Talk, latest: dict[str, tuple[int, str]], by_day: bool) -> None:
    """With `by_day` each day's messages get a file of their own, so that each can expire on its day."""
    id, today = first_id(talk.session, talk.project), day_of(time.time())
    number, name = latest.get(id, (0, ""))
    text, can_continue = "", False
    if name:
        with suppress(InvalidInput):  # a damaged file is left for its owner to mend
            text = read_file(folder_of(layout) / name)
            files.read_messages(text)
            can_continue = len(text) < FULL_FILE_CHARS and not (by_day and files.read_head(text).stored != today)
    written = files.keys_in(text)
    messages = [message for message in talk.messages if message.key not in written]
    if not messages:
        return
    if not can_continue:
        name = name_for(f"{id}-{number + 1}" if number else id, talk.project, messages[0].time)
        text = files.new_document(talk.project, messages[0].time)
        latest[id] = (number + 1, name)
    path = folder_of(layout) / name
    write_file(path, files.with_messages(text, messages, today))
    move_into_file(layout, talk.session, talk.project, path)


def update_index(layout: Layout, values: Mapping[str, Any]) -> None:
    """Index what is new, so that no search has to wait for that, and delete what has expired."""
    if values["conversationDays"] or folder_of(layout).is_dir() or index_path(layout).exists():
        read_conversations(layout, values["conversationDays"], lambda _: None)


def delete_conversation(layout: Layout, id: str) -> list[Message]:
    """Delete its file, and its words wherever else they are. The id must be whole. Returns the messages that it had."""
    from memoir.conversations.deleting import drop_conversation

    paths = [folder_of(layout) / name for name in file_names(layout) if id_of(name) == id]
    if not paths:
        raise NotFound(f"there is no conversation {id!r}; `memoir conversations` lists them", "no-conversation")
    messages, project = [], Project()
    with storage_errors():
        for text in (text for path in paths for text in _if_readable(path)):
            messages += files.read_messages(text)
            project = files.read_head(text).project
        # The file goes last, so that a deletion which was cut short can be repeated.
        with locked(layout):
            drop_conversation(layout, id, project, messages)
        with locked(layout, LOCK):
            _remove_leftovers(layout)
            for path in paths:
                path.unlink(missing_ok=True)
    if index_path(layout).exists():
        read_conversations(layout, 0, lambda _: None)
    return messages


def _if_readable(path: Path) -> Iterator[str]:
    with suppress(InvalidInput):
        files.read_messages(text := read_file(path))
        yield text


def scrub_conversations(layout: Layout, scrub: Callable[[str, str], str]) -> None:
    """For a purge: put each message and handover through `scrub`, with the key of its project."""
    with storage_errors(), locked(layout, LOCK):
        _remove_leftovers(layout)
        for path in sorted(folder_of(layout).rglob("*")):
            for text in _if_readable(path):
                if (rest := files.scrubbed(text, scrub)) != text:
                    write_file(path, rest)


def _remove_leftovers(layout: Layout) -> None:
    """A write that was killed leaves a hidden copy of its conversation. The caller holds the lock."""
    for path in folder_of(layout).glob(f".*{TEMPORARY}"):
        path.unlink(missing_ok=True)
