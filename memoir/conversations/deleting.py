"""Taking words out of the state directory: out of every kind of file that the table of state says can hold talk."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from memoir.conversations.files import first_id, id_of
from memoir.store import state
from memoir.store.files import TEMPORARY, in_turn, read_bytes, read_state, replace
from memoir.store.journal import decoded, encoded
from memoir.store.layout import Layout
from memoir.text.message import Message, Project
from memoir.text.sentences import one_line, sentence_spans

Change = Callable[[Path, Any], Any]  # gives a file's new JSON object or text, or None to delete it

_KNOWN_BY = 60  # characters at the end of a message. State keeps the ends of long ones
_SHORTEST_QUOTE = 20


def change_talk(layout: Layout, change: Change) -> None:
    """Caches are left to the caller. A write that was cut short may hold anything, so it is looked at too."""
    for path, kind in list(state.state_files(layout)):
        if (kind and kind.talk and kind.worth != state.CACHE) or (not kind and not path.is_symlink()):
            with in_turn(path.with_name("lock")) if kind is state.SESSION else nullcontext():
                _change_file(path, change)


def _change_file(path: Path, change: Change) -> None:
    old = read_state(path) or decoded(read_bytes(path)) or ""
    if not old or (new := change(path, old)) == old:
        return
    if new is None or path.name.endswith(TEMPORARY) or "\0" in old:  # the last is an earlier release's cache
        path.unlink(missing_ok=True)
    else:
        replace(path, (encoded(new) or b"") if isinstance(new, str) else json.dumps(new).encode(), durable=True)


def drop_conversation(layout: Layout, id: str, project: Project, messages: Collection[Message]) -> None:
    """Its messages, its handover, what of it is held for review, and any error that quotes it."""
    records = [*map(read_state, state.HANDOVER.paths(layout))]
    sessions = {record.get("session") for record in records if id_of(str(record.get("file"))) == id}
    quotes, is_one = set(_sentences(messages)), _copy_test(messages)

    def is_its(fields: dict[str, Any]) -> bool:
        session = fields.get("session")
        return isinstance(session, str) and (session in sessions or id.startswith(first_id(session, project)))

    def change(path: Path, old: Any) -> Any:
        if isinstance(old, str):
            return "".join(line for line in old.splitlines(True) if not any(quote in line for quote in quotes))
        if path == state.REVIEW.path(layout):
            return old | {"items": [i for i in old.get("items", ()) if not (i.get("state") == "held" and is_its(i))]}
        if path.parent == layout.state:  # the last faults
            return None if any(quote in json.dumps(old, ensure_ascii=False) for quote in quotes) else old
        if is_its(old) and ("text" in old or "quotes" in old or id_of(str(old.get("file"))) == id):
            return None  # its handover or snapshot
        if any(map(is_one, old.get("recent", ()))):  # its session, where a last prompt may wait for an answer
            return {name: value for name, value in old.items() if name != "prompt"}
        return old

    change_talk(layout, change)
    drop_messages(layout, messages)


def drop_messages(layout: Layout, messages: Collection[Message]) -> None:
    """Every copy of them, such as a session's last exchange. They are known by their words, and need no keys."""
    is_one, keys = _copy_test(messages), any(message.key for message in messages)

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: without(inner) for name, inner in value.items() if not is_one(inner)}
        return [without(inner) for inner in value if not is_one(inner)] if isinstance(value, list) else value

    # Without keys there is no telling which of the waiting messages they are, and those must not be lost.
    change_talk(layout, lambda _, old: old if not keys and "messages" in old else without(old))


def _copy_test(messages: Collection[Message]) -> Callable[[Any], bool]:
    """For a value in a state file: whether it is one of the messages."""
    ends = {(message.role, one_line(message.text)[-_KNOWN_BY:]) for message in messages}
    keys, seconds = {message.key for message in messages if message.key}, {int(message.time) for message in messages}

    def is_one(value: Any) -> bool:
        match value:
            case [str(role), str(text), int(time) | float(time), str(key)]:
                is_alike = (role, one_line(text)[-_KNOWN_BY:]) in ends
                return key in keys or (is_alike and (not key or (not keys and int(time) in seconds)))
        return False

    return is_one


def _sentences(messages: Collection[Message]) -> Iterator[str]:
    for message in messages:
        spans = (span for span in sentence_spans(message.text) if span[1] - span[0] >= _SHORTEST_QUOTE)
        yield from (message.text[start:end] for start, end in spans)
