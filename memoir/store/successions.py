"""The changes of a project's key that this machine has seen, kept in state until a write puts them on the page."""

import os
from contextlib import suppress

from memoir.store.layout import Layout
from memoir.store.state import SUCCESSIONS


def successions(layout: Layout) -> dict[str, str]:
    """The key that took each old key's place, in the order of the changes. Only a key's first change counts."""
    found: dict[str, str] = {}
    with suppress(OSError):
        for line in os.fsdecode(SUCCESSIONS.path(layout).read_bytes()).split("\n"):
            old, _, new = line.partition(",")
            if old and new:
                found.setdefault(old, new)
    return found


def note_succession(layout: Layout, old: str, new: str) -> None:
    """One small append of the line `old,new`, which needs no lock."""
    with open(SUCCESSIONS.path(layout), "ab", buffering=0) as file:
        file.write(os.fsencode(f"{old},{new}\n"))
