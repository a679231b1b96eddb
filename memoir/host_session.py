"""A session of an agent host, as its hooks see it. `memoir` does not export it."""

from collections.abc import Callable
from typing import Any

from memoir.access import LOCAL
from memoir.session import Session
from memoir.settings import Settings
from memoir.store.layout import Layout
from memoir.text.message import Message


class HostSession(Session):
    """The local user is talking, unless a bridge has marked the session as someone else's."""

    def __init__(self, layout: Layout, settings: Settings, id: str, folder: str) -> None:
        super().__init__(layout, settings, id, folder=folder, unmarked=LOCAL)

    def is_kept(self) -> bool:
        """Whether what is said in this session is the owner's, and may be remembered."""
        return self.role == "owner" and not self._is_excluded(self._settings.to_dict())

    def accept(self, read: Callable[[dict[str, Any]], list[Message]], ended: bool = False) -> bool:
        """Put the messages that `read` finds, given the session's state, into the inbox."""
        return self._accept(read, ended)
