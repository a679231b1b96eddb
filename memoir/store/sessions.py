"""What memoir remembers about a session between calls: its project, recent words, and what it was given."""

import os
from _thread import allocate_lock  # importing `threading` would cost every hook 2%
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from memoir.store.files import read_state, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.text.message import Message
from memoir.text.times import DAY

RECENT_MESSAGES = 12
RECENT_CHARS = {"user": 4000, "assistant": 600}
KEEP_SESSIONS = 30 * DAY
_ACTIVE = DAY / 4
_LOCKS = [allocate_lock() for _ in range(64)]


def read_session(layout: Layout, session: str) -> dict[str, Any]:
    return read_state(layout.session(session) / "state.json")


@contextmanager
def session_state(layout: Layout, session: str, save: bool = True) -> Iterator[dict[str, Any]]:
    """A host calls one session's hooks in turn, so only threads need to be kept apart."""
    with storage_errors(), _LOCKS[hash((layout.root, session)) % len(_LOCKS)]:
        state = read_session(layout, session)
        yield state
        if save:
            layout.prepare()
            write_state(layout.session(session) / "state.json", state)


def recent_messages(state: dict[str, Any], with_prompt: bool = True) -> list[Message]:
    prompt = [state["prompt"]] if with_prompt and state.get("prompt") else []
    return [Message._make(message) for message in [*state.get("recent", ()), *prompt]]


def remember(state: dict[str, Any], messages: list[Message]) -> None:
    known = {m.key: m for m in [*recent_messages(state, with_prompt=False), *messages]}
    latest = list(known.values())[-RECENT_MESSAGES:]
    users = [m for m in known.values() if m.role == "user" and m not in latest][-2:]
    state["recent"] = [m._replace(text=m.text[-RECENT_CHARS[m.role] :]) for m in [*users, *latest]]


def active_conversations(layout: Layout, now: float) -> list[list[Message]]:
    """The recent words of each session of the last hours, for a caller that cannot know which is its own."""
    states = (
        read_state(layout.state / "sessions" / name / "state.json") for name, age in _ages(layout, now) if age < _ACTIVE
    )
    return [recent_messages(state) for state in states]


def prune_sessions(layout: Layout, now: float) -> None:
    """With their snapshots. A bridge's mark stays, unless it is `local`: losing that only makes a stranger."""
    import shutil

    for path in [*layout.state.glob("snapshots/*.json"), *layout.state.glob("identities/*.json")]:
        with suppress(FileNotFoundError):
            if now - path.stat().st_mtime > KEEP_SESSIONS and read_state(path).get("channel", "local") == "local":
                path.unlink()
    for name, age in _ages(layout, now):
        if age > KEEP_SESSIONS:
            shutil.rmtree(layout.state / "sessions" / name, ignore_errors=True)


def _ages(layout: Layout, now: float) -> list[tuple[str, float]]:
    with suppress(FileNotFoundError):
        return [(entry.name, now - entry.stat().st_mtime) for entry in os.scandir(layout.state / "sessions")]
    return []
