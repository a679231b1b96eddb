"""`Memoir.companion`: the two voices, their faces and their drawings.

A status bar runs this module often, so Pillow and litellm are imported only where they are used.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.companion.presence import Presence, read_presence
from memoir.companion.shells import Shell, change_shell, read_shells
from memoir.store.layout import Layout
from memoir.store.settings import Settings

if TYPE_CHECKING:
    from memoir.companion.avatars import Avatar


class Companion:
    def __init__(self, layout: Layout, settings: Settings, api_key: str) -> None:
        self._layout, self._settings, self._api_key = layout, settings, api_key

    def shells(self) -> list[Shell]:
        return list(read_shells(self._layout, self._settings["locale"]).values())

    def change(self, shell: str, **values: str | None) -> Shell:
        """Set a shell's `name` or `style`. None goes back to the default."""
        return change_shell(self._layout, self._settings, shell, **values)

    def presence(self) -> Presence:
        """Which shell is speaking, and whether it is running, idle or asleep."""
        return read_presence(self._layout, self._settings["locale"], time.time())

    def avatar(self, shell: str) -> Avatar:
        from memoir.companion.avatars import read_avatar

        return read_avatar(self._layout, shell)

    def set_avatar(self, shell: str, picture: bytes | None) -> None:
        """`shell` may also be `shared`. None removes the picture."""
        from memoir.companion.avatars import set_avatar

        set_avatar(self._layout, self._settings, shell, picture)

    def draw(self, prompt: str, *, avatar: str = "") -> Path:
        """Draw a picture with `drawModel`, which costs money. `avatar` names a shell that gets it as its face."""
        from memoir.companion.drawing import draw

        return draw(self._layout, self._settings, prompt, avatar, self._api_key)
