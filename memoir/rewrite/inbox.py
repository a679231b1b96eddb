"""Conversation that waits for a rewrite. Each recorded turn is a file of its own, so recording needs no lock."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoir.store import cursor
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.text.message import Message, Project, digest
from memoir.text.times import DAY

# The rules and the model each consume a message once, so a model that is set later still gets it.
RULES = "r"
MODEL = "m"
WITHHELD = "x"  # said while memoir was off or by a stranger, so a copy of the transcript must not bring it in
_KEEP_FOR_MODEL = 30 * DAY


class Backlog(NamedTuple):
    """What one session has waiting."""

    session: str
    project: Project
    messages: list[Message]
    first_recorded: float = 0.0
    last_recorded: float = 0.0

    @property
    def characters(self) -> int:
        return sum(len(message.text) for message in self.messages)


class Inbox:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._turns = layout.state / "inbox"

    def add(self, session: str, project: Project, messages: list[Message], for_model: bool = False) -> None:
        if messages:
            self._layout.prepare()
            name = f"{time.time_ns():020}-{digest(session)}-{os.urandom(3).hex()}.json"
            turn = {"session": session, "project": project, "messages": messages, "forModel": for_model}
            write_state(self._turns / name, turn, durable=True)

    def files(self) -> list[Path]:
        """Oldest first."""
        with suppress(FileNotFoundError):
            return [self._turns / name for name in sorted(os.listdir(self._turns)) if name.endswith(".json")]
        return []

    def waiting(self, consumer: str, session: str | None = None) -> list[Backlog]:
        """By session, the one with the oldest message first."""
        backlogs: dict[str, Backlog] = {}
        for path in self.files():
            if (session is None or digest(session) in path.name) and (turn := read_state(path)):
                recorded = _recorded(path)
                old = backlogs.get(turn["session"]) or Backlog(turn["session"], Project(), [], recorded)
                old.messages.extend(map(Message._make, turn["messages"]))
                backlogs[old.session] = old._replace(project=Project(*turn["project"]), last_recorded=recorded)
        fresh = (b._replace(messages=self.unconsumed(consumer, b.messages)) for b in backlogs.values())
        return sorted((b for b in fresh if b.messages), key=lambda backlog: backlog.messages[0].time)

    def unconsumed(self, consumer: str, messages: Iterable[Message]) -> list[Message]:
        return cursor.unconsumed(self._layout, consumer, messages)

    def consume(self, marks: Iterable[str]) -> None:
        cursor.consume(self._layout, marks)

    def sweep(self, consumer: str) -> None:
        """Delete the turns that this consumer, the last in line, is done with.

        A turn that was recorded for a model waits for it, even if this process has none.
        """
        for path in self.files():
            turn = read_state(path)
            last = MODEL if turn.get("forModel") and time.time() - _recorded(path) < _KEEP_FOR_MODEL else consumer
            if turn and not self.unconsumed(last, map(Message._make, turn["messages"])):
                path.unlink(missing_ok=True)


def _recorded(turn: Path) -> float:
    return int(turn.name[:20]) / 1e9
