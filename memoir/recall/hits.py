"""Which entries were recalled lately. Kept in state, so that a recall never changes a versioned file."""

from collections.abc import Container, Iterable
from contextlib import suppress

from memoir.store.files import append
from memoir.store.layout import Layout
from memoir.text.times import DAY

RECENT = 7 * DAY
MAX_HITS_BYTES = 16 * 1024


def note_hits(layout: Layout, ids: Iterable[str], now: float) -> None:
    if listed := " ".join(ids):
        with suppress(OSError):  # a read-only book can still be searched
            append(layout.state / "hits", f"{now:.0f} {listed} \n", MAX_HITS_BYTES)


def recent_hits(layout: Layout, now: float) -> Container[str]:
    with suppress(OSError):
        return _Hits((layout.state / "hits").read_bytes(), now - RECENT)
    return ()


class _Hits:
    """The ids recalled since a moment. It searches the log for each id, which is quicker than parsing every line."""

    def __init__(self, lines: bytes, since: float) -> None:
        self._lines, self._since = lines, since

    def __contains__(self, id: object) -> bool:
        at = self._lines.rfind(f" {id} ".encode())
        if at < 0:
            return False
        time = self._lines[self._lines.rfind(b"\n", 0, at) + 1 : at].partition(b" ")[0]
        return time.isdigit() and float(time) >= self._since
