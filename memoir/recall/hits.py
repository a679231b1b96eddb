"""Which entries were recalled lately, and the weight that this, its age and its confidence give an entry.

Hits are kept in state, so that a recall never changes a versioned file.
"""

from collections.abc import Container, Iterable
from contextlib import suppress

from memoir.book.model import WEIGHTS, Entry
from memoir.store.files import append
from memoir.store.layout import Layout
from memoir.store.state import HITS
from memoir.text.times import DAY, start_of

HALF_LIFE = 60 * DAY
RECENT = 7 * DAY


def weight_of(entry: Entry, now: float, hits: Container[str]) -> float:
    """Higher for an entry that is surer, newer, or was recalled lately."""
    age = max(0.0, now - (start_of(entry.at) or now))
    freshness: float = 0.5 + 0.5 * 0.5 ** (age / HALF_LIFE)
    return WEIGHTS[entry.conf] * freshness * (1.25 if entry.id in hits else 1.0)


def note_hits(layout: Layout, ids: Iterable[str], now: float) -> None:
    if listed := " ".join(ids):
        with suppress(OSError):  # a read-only book can still be searched
            append(HITS.path(layout), f"{now:.0f} {listed} \n", HITS.max_bytes)


def recent_hits(layout: Layout, now: float) -> Container[str]:
    with suppress(OSError):
        return _Hits(HITS.path(layout).read_bytes(), now - RECENT)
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
