"""What memoir remembers about a session between calls: its project, recent words, and what it was given."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from memoir.store.files import in_turn, read_state, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.store.state import prune
from memoir.text.message import Message, Project
from memoir.text.times import DAY

RECENT_MESSAGES = 12
RECENT_CHARS = {"user": 4000, "assistant": 600}
_ACTIVE = DAY / 4

Given = dict[str, str]  # what a model's context holds: the version of each entry that it was given, by id


class SessionState:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.project = Project(*stored.get("project", ()))
        self.given: Given | None = stored.get("given")  # None while the model's context has had nothing
        self.recent = [Message._make(message) for message in stored.get("recent", ())]
        # Of the turn that is under way: the user's message, and when the agent first called one of memoir's tools.
        self.prompt = Message._make(stored["prompt"]) if stored.get("prompt") else None
        self.first_call: float | None = stored.get("firstCall")
        self.ended: bool = stored.get("ended", False)
        self.offsets: dict[str, int] = stored.get("offsets", {})  # how far each of its transcripts has been read
        # Of the messages that a program has passed: how many are too old to be known, and a digest of each of the rest.
        self.passed: tuple[int, list[str]] = stored.get("passed", (0, []))

    def to_dict(self) -> dict[str, Any]:
        fields = {"firstCall" if name == "first_call" else name: value for name, value in vars(self).items()}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def words(self) -> list[Message]:
        """The recent messages, with the one that is being answered."""
        return [*self.recent, self.prompt] if self.prompt else self.recent

    def remember(self, messages: list[Message]) -> None:
        known = {m.key: m for m in [*self.recent, *messages] if m.role in RECENT_CHARS}
        latest = list(known.values())[-RECENT_MESSAGES:]
        users = [m for m in known.values() if m.role == "user" and m not in latest][-2:]
        self.recent = [m._replace(text=m.text[-RECENT_CHARS[m.role] :]) for m in [*users, *latest]]


def read_session(layout: Layout, session: str) -> SessionState:
    return SessionState(read_state(layout.session(session) / "state.json"))


@contextmanager
def session_state(layout: Layout, session: str, save: bool = True) -> Iterator[SessionState]:
    """The state, to be changed. Some hosts run one session's hooks at the same time, so those take turns."""
    if not save:
        yield read_session(layout, session)
        return
    with storage_errors():
        layout.prepare()
        with in_turn(layout.session(session) / "lock"):
            state = read_session(layout, session)
            yield state
            write_state(layout.session(session) / "state.json", state.to_dict())


def active_conversations(layout: Layout, now: float) -> list[list[Message]]:
    """The recent words of each session of the last hours, for a caller that cannot know which is its own."""
    active = (name for name, age in _ages(layout, now) if age < _ACTIVE)
    return [SessionState(read_state(layout.state / "sessions" / name / "state.json")).words for name in active]


prune_sessions = prune


def _ages(layout: Layout, now: float) -> list[tuple[str, float]]:
    with suppress(FileNotFoundError):
        return [(entry.name, now - entry.stat().st_mtime) for entry in os.scandir(layout.state / "sessions")]
    return []
