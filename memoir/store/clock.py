"""Making sense of times that lie in the future, because a clock was wrong when they were written."""

from contextlib import suppress

from memoir.errors import StorageError
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import CLOCK
from memoir.text.times import day_of

SLACK = 600.0  # seconds by which honest clocks differ


class Clock:
    """Taking such a time for "now" would keep it ahead of everything that is said, for as long as it was wrong.

    So it becomes the time of the last change that is not in the future, and that choice is remembered.
    """

    def __init__(self, layout: Layout, now: float) -> None:
        self._layout, self._now = layout, now
        self._chosen: dict[str, float] | None = None  # by the day of the wrong time

    def corrected(self, moment: float) -> float:
        if moment <= self._now + SLACK:
            return moment
        path, day = CLOCK.path(self._layout), day_of(min(moment, 2.0**35))
        if self._chosen is None:
            self._chosen = read_state(path)
        if day not in self._chosen:
            self._chosen[day] = self._last_sound_time()
            with suppress(OSError):
                write_state(path, self._chosen)
        return self._chosen[day]

    def _last_sound_time(self) -> float:
        from memoir.store.git import Git

        with suppress(StorageError):
            if git := Git.find(self._layout):
                times = map(float, git.run("log", "--max-count=1000", "--format=%ct").split())
                return max((time for time in times if time <= self._now), default=self._now)
        return self._now
