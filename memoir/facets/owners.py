"""`Memoir.owners`: whose memory this is."""

import builtins

from memoir.access import Identity, change_owners, checked_identity, read_owners
from memoir.store.layout import Layout


class Owners:
    """Everyone who is not listed is a stranger: they get no memory, and nothing that they say is kept."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def list(self) -> builtins.list[Identity]:
        return read_owners(self._layout)

    def add(self, channel: str, user: str) -> None:
        """The user `*` stands for everyone on that channel."""
        change_owners(self._layout, checked_identity(channel, user), add=True)

    def remove(self, channel: str, user: str) -> None:
        change_owners(self._layout, checked_identity(channel, user), add=False)
