"""Where the model stands in one session: the last exchange that it read, and the text that it keeps failing on."""

from typing import Any

from memoir.rewrite.inbox import Backlog
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.text.message import Message

STRIKES = 3  # runs with an unusable reply, after which a chunk is set aside
_EARLIER_CHARS = 2000


class Bookmark:
    def __init__(self, layout: Layout, session: str) -> None:
        self._path = layout.session(session) / "cursor.json"
        self._name = self._path.relative_to(layout.state).as_posix()
        self._state: dict[str, Any] = {"earlier": [], "strikes": 0, "aside": []} | read_state(self._path)

    @property
    def earlier(self) -> list[Message]:
        return [Message._make(message) for message in self._state["earlier"]]

    @property
    def aside(self) -> set[str]:
        return set(self._state["aside"])

    def advance(self, messages: list[Message]) -> dict[str, dict[str, Any]]:
        """Move past the messages. Returns the state file to write, in the transaction that consumes them."""
        done = {message.key for message in messages}
        last = [message._replace(text=message.text[-_EARLIER_CHARS:]) for message in messages[-2:]]
        self._state = {"earlier": last, "strikes": 0, "aside": [k for k in self._state["aside"] if k not in done]}
        return {self._name: self._state}

    def strike(self, messages: list[Message]) -> bool:
        """Count a failure on these messages, and say whether that has set them aside."""
        self._state["strikes"] += 1
        is_out: bool = self._state["strikes"] >= STRIKES
        if is_out:
            self._state |= {"strikes": 0, "aside": sorted({*self._state["aside"], *(m.key for m in messages)})}
        write_state(self._path, self._state)
        return is_out


def set_aside(layout: Layout, backlog: Backlog) -> tuple[Backlog, Backlog]:
    """The backlog as what takes its turn, and what has been set aside."""
    keys = Bookmark(layout, backlog.session).aside
    usual, aside = ([m for m in backlog.messages if (m.key in keys) is wanted] for wanted in (False, True))
    return backlog._replace(messages=usual), backlog._replace(messages=aside)
