"""What the MCP server needs of a book. `memoir` does not export it."""

import os
from contextlib import suppress
from pathlib import Path

from memoir.api.session import Session
from memoir.errors import MemoirError
from memoir.recall import injection
from memoir.recall.audience import Client
from memoir.store.access import Identity
from memoir.store.layout import Layout
from memoir.store.settings import Settings


class McpClient:
    """With `hooks` the client's host records the conversation, and is given the book by those."""

    def __init__(self, book: Path, identity: Identity, hooks: bool) -> None:
        layout, client = Layout(book), Client(recorded_by="hooks" if hooks else "nobody")
        self._settings, self._hooks = Settings(layout), hooks
        self.session = Session(layout, self._settings, "mcp", folder=os.getcwd(), identity=identity, client=client)

    def instructions(self) -> str:
        """What the client is told when it connects. Without hooks, this is how it gets the book."""
        if not self.session.is_remembered:
            return ""
        if self._hooks:
            return " ".join([injection.MCP_WITH_HOOKS, *([injection.SEARCH] * self._settings["keepConversations"])])
        return self.session.context(fresh=True, peek=True).text.replace(injection.USE, injection.MCP_WITHOUT_HOOKS, 1)

    def searches_by_meaning(self) -> bool:
        with suppress(MemoirError):  # the settings are broken, and a call will say so
            return bool(self._settings["semantic"])
        return False
