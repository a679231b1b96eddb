"""Which entries were recalled lately. Kept in state, so that a recall never changes a versioned file."""

from collections.abc import Iterable
from contextlib import suppress

from memoir.store.files import append
from memoir.store.layout import Layout
from memoir.text.times import DAY

RECENT = 7 * DAY
MAX_HITS_BYTES = 16 * 1024


def note_hits(layout: Layout, ids: Iterable[str], now: float) -> None:
    if listed := " ".join(ids):
        with suppress(OSError):  # a read-only book can still be searched
            append(layout.state / "hits", f"{now:.0f} {listed}\n", MAX_HITS_BYTES)


def recent_hits(layout: Layout, now: float) -> set[str]:
    with suppress(OSError):
        lines = (layout.state / "hits").read_bytes().decode(errors="replace").splitlines()
        # Lines start with their time, so those that are recent sort after this one.
        return set(" ".join(filter(f"{now - RECENT:.0f}".__le__, lines)).split())
    return set()
