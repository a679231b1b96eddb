"""What memory has cost and what it has done: a small log for each day, with ids and counts and no text."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from memoir.store.files import append
from memoir.store.layout import Layout
from memoir.store.state import STRIKES, USAGE
from memoir.text.times import DAY, day_of

# The kinds of line, as `status` names their sums.
SPENT, INJECTED, ANSWERED, STOPPED = KINDS = ("tokensSpent", "tokensInjected", "answered", "stopped")
SHOWN_DAYS = 30
MAX_DAY_BYTES = 1024 * 1024


def note_usage(layout: Layout, kind: str, amount: int, ids: Iterable[str] = ()) -> None:
    """`ids` are the entries that an agent was given. It needs no lock, and never raises."""
    now, listed = time.time(), " ".join(ids)
    with suppress(OSError):
        if amount:
            (log := USAGE.path(layout, day_of(now))).parent.mkdir(exist_ok=True)
            append(log, f"{now:.0f} {kind} {amount} {listed}\n", MAX_DAY_BYTES)
        if kind == ANSWERED:
            append(STRIKES.path(layout), f"{listed}\n", STRIKES.max_bytes)


def strikes(layout: Layout) -> list[str]:
    """An entry's id for each time that it has lately answered a failure."""
    with suppress(OSError, ValueError):
        return STRIKES.path(layout).read_text(encoding="utf-8").split()
    return []


def usage(layout: Layout) -> dict[str, Any]:
    """The sums of the last 30 days, and under `days` those of each, oldest first."""
    noon = time.mktime((*time.localtime()[:3], 12, 0, 0, 0, 0, -1))
    days = {day_of(noon - back * DAY): dict.fromkeys(KINDS, 0) for back in reversed(range(SHOWN_DAYS))}
    for day, sums in days.items():
        for _, kind, amount, _ in _lines(layout, day):
            sums[kind] += amount
    totals = {kind: sum(sums[kind] for sums in days.values()) for kind in KINDS}
    return totals | {"days": [{"day": day, **sums} for day, sums in days.items()]}


def last_given(layout: Layout, id: str) -> float | None:
    """When an agent was last given this entry, as far as the logs reach."""
    with suppress(OSError):
        for day in reversed([log.name for log in USAGE.paths(layout)]):
            if moments := [moment for moment, _, _, ids in _lines(layout, day) if id in ids]:
                return max(moments)
    return None


def _lines(layout: Layout, day: str) -> Iterator[tuple[float, str, int, list[str]]]:
    with suppress(OSError, ValueError):
        for line in USAGE.path(layout, day).read_text(encoding="utf-8").splitlines():
            match line.split():
                case [moment, kind, amount, *ids] if moment.isdigit() and amount.isdigit() and kind in KINDS:
                    yield float(moment), kind, int(amount), ids
