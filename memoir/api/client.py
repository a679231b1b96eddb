"""The session of an MCP client. `memoir` does not export it."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memoir.api.session import Session
from memoir.errors import MemoirError
from memoir.recall import injection
from memoir.store.access import Identity
from memoir.store.layout import Layout
from memoir.store.sessions import active_conversations
from memoir.store.settings import Settings

_WITH_HOOKS = "memoir is the user's long-term memory. memoir_recall searches it for what you have not been told."
_WITHOUT_HOOKS = (
    "This conversation is not recorded: only what you save with memoir_note is remembered. Save each lasting fact, "
    "preference or decision when the user states it. memoir_recall searches for more; memoir_forget is for when "
    "they ask you to forget."
)


class ClientSession(Session):
    """MCP does not tell a server which conversation it serves, so this one keeps no words of its own.

    With `hooks` the client's host records the conversation, and a quote is looked for in every recent one.
    """

    def __init__(self, book: Path, identity: Identity, hooks: bool) -> None:
        layout = Layout(book)
        super().__init__(layout, Settings(layout), "mcp", folder=os.getcwd(), identity=identity)
        self._hooks = hooks

    def instructions(self) -> str:
        """What the client is told when it connects. Without hooks, this is how it gets the book."""
        given = self.context(fresh=True, peek=True).text if self.role == "owner" else ""
        if given and self._hooks:
            return f"{_WITH_HOOKS} {injection.SEARCH}" if self._settings["keepConversations"] else _WITH_HOOKS
        return given.replace(injection.USE, _WITHOUT_HOOKS, 1)

    def run_tool(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        checks_a_quote = self._hooks and name in ("memoir_note", "memoir_forget")
        heard = active_conversations(self._layout, time.time()) if checks_a_quote else []
        return self._call(name, arguments, heard, recorded=self._hooks)

    def searches_by_meaning(self) -> bool:
        try:
            return bool(self._settings["semantic"])
        except MemoirError:
            return False  # the settings are broken, and a call will say so
