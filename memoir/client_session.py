"""The session of an MCP client. `memoir` does not export it."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memoir.access import Identity
from memoir.session import Session
from memoir.settings import Settings
from memoir.store.layout import Layout
from memoir.store.sessions import active_conversations


class ClientSession(Session):
    """MCP does not tell a server which conversation it serves, so this one keeps no words of its own.

    With `hooks` the client's host records the conversation, and a quote is looked for in every recent one.
    """

    def __init__(self, book: Path, identity: Identity, hooks: bool) -> None:
        layout = Layout(book)
        super().__init__(layout, Settings(layout), "mcp", folder=os.getcwd(), identity=identity)
        self.hooks = hooks

    def run_tool(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        heard = active_conversations(self._layout, time.time()) if self.hooks else []
        return self._call(name, arguments, heard, recorded=self.hooks)
