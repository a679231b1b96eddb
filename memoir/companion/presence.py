"""Whether the companion is running, idle or asleep, worked out from when turns began and ended."""

from typing import Any, NamedTuple

from memoir.companion.shells import CHILD, WORK, read_shells
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import PRESENCE
from memoir.text.message import digest
from memoir.text.plain_data import fields_of

SLEEP_AFTER = 15 * 60
LONGEST_TURN = 10 * 60  # a turn with no end by then is taken to have crashed
_FACES = {
    CHILD: {"running": "(๑•̀ᴗ•́)", "idle": "(・ᴗ・)", "sleeping": "(－ω－)zz"},
    WORK: {"running": "[•_•]>", "idle": "[•_•]", "sleeping": "[-_-]zz"},
}


class Presence(NamedTuple):
    shell: str
    name: str
    state: str  # "running", "idle" or "sleeping"
    face: str

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


def note_turn(layout: Layout, session: str, shell: str | None, now: float) -> None:
    """A turn begins in this shell, or with None it ends."""
    path = PRESENCE.path(layout)
    turns = _running(read_state(path).get("turns", {}), now)
    turns.pop(digest(session), None)
    write_state(path, {"active": now, "turns": turns | ({digest(session): [now, shell]} if shell else {})})


def read_presence(layout: Layout, locale: str, now: float) -> Presence:
    stored = read_state(PRESENCE.path(layout))
    turns = sorted(_running(stored.get("turns", {}), now).values())
    shell = turns[-1][1] if turns else CHILD
    state = "running" if turns else "idle" if now - stored.get("active", 0) < SLEEP_AFTER else "sleeping"
    return Presence(shell, read_shells(layout, locale)[shell].name, state, _FACES[shell][state])


def _running(turns: dict[str, tuple[float, str]], now: float) -> dict[str, tuple[float, str]]:
    return {session: turn for session, turn in turns.items() if now - turn[0] < LONGEST_TURN}
