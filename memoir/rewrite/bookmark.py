"""Where the model stands in one session: the last exchange that it read, and the text that it keeps failing on."""

from collections.abc import Container
from typing import Any

from memoir.rewrite.evidence import SPEAKERS
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.text.message import Backlog, Message
from memoir.text.off_record import endings

STRIKES = 3  # runs with an unusable reply, after which a chunk is set aside
_EARLIER_CHARS = 2000
_STATEMENT_MESSAGES = 12


class Bookmark:
    def __init__(self, layout: Layout, session: str) -> None:
        self._path = layout.session(session) / "cursor.json"
        self._name = self._path.relative_to(layout.state).as_posix()
        self._state: dict[str, Any] = {"earlier": [], "statement": [], "strikes": 0, "aside": []} | read_state(
            self._path
        )

    @property
    def earlier(self) -> list[Message]:
        return [Message._make(message) for message in self._state["earlier"]]

    @property
    def statement(self) -> list[Message]:
        """The last exchange, if the rules took a statement from it: the next message may correct that."""
        return [Message._make(message) for message in self._state["statement"]]

    @property
    def aside(self) -> set[str]:
        return set(self._state["aside"])

    def advance(self, messages: list[Message], by_model: bool, stated: Container[str]) -> dict[str, dict[str, Any]]:
        """Move past the messages, of which those with the keys `stated` held statements.

        Returns the state file, if it has changed, to write in the transaction that consumes them.
        """
        spoken = [message for message in messages if message.role in SPEAKERS]
        clipped = endings([*self.earlier, *spoken], _EARLIER_CHARS)[len(self.earlier) :]
        state = dict(self._state)
        if by_model:
            done = {message.key for message in messages}
            state |= {"earlier": clipped[-2:], "strikes": 0, "aside": [k for k in state["aside"] if k not in done]}
        if users := [at for at, message in enumerate(spoken) if message.role == "user"]:
            state["statement"] = clipped[users[-1] :][:_STATEMENT_MESSAGES] if spoken[users[-1]].key in stated else []
        changed, self._state = state != self._state, state
        return {self._name: state} if changed else {}

    def strike(self, messages: list[Message]) -> bool:
        """Count a failure on these messages, and say whether that has set them aside."""
        self._state["strikes"] += 1
        if self._state["strikes"] >= STRIKES:
            self.put_aside(messages)
            return True
        write_state(self._path, self._state)
        return False

    def put_aside(self, messages: list[Message]) -> None:
        self._state |= {"strikes": 0, "aside": sorted({*self._state["aside"], *(m.key for m in messages)})}
        write_state(self._path, self._state)


def set_aside(layout: Layout, backlog: Backlog) -> tuple[Backlog, Backlog]:
    """The backlog as what takes its turn, and what has been set aside."""
    keys = Bookmark(layout, backlog.session).aside
    usual, aside = ([m for m in backlog.messages if (m.key in keys) is wanted] for wanted in (False, True))
    return backlog._replace(messages=usual), backlog._replace(messages=aside)
