"""What rewrites have cost, and how the last one ended."""

from typing import Any

from memoir.errors import MemoirError
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.state import LEDGER
from memoir.text.times import DAY, day_of, iso

FIRST_BACKOFF_SECONDS = 60
MAX_BACKOFF_SECONDS = 3600
_CLOCK_SLACK = 600
_NO_SPEND = {"rewrites": 0, "background": 0, "calls": 0, "tokensIn": 0, "tokensOut": 0, "cost": 0.0}


class Ledger:
    def __init__(self, layout: Layout, now: float) -> None:
        self._path = LEDGER.path(layout)
        self._now = now
        stored = read_state(self._path)
        today = stored.get("today") or {}
        self.today: dict[str, Any] = _NO_SPEND | (today if today.get("day") == day_of(now) else {"day": day_of(now)})
        self.last: dict[str, Any] | None = stored.get("last")  # the last rewrite that succeeded
        self.error: dict[str, Any] | None = stored.get("error")
        self.failures: int = stored.get("failures", 0)
        self.attempted: float = stored.get("attempted", 0.0)
        self.resume_at: float = stored.get("resumeAt", 0.0)  # when text that was held back is worth a worker
        self._asked_pause: float = stored.get("askedPause", 0.0)  # in seconds, by the provider
        # A clock that ran ahead wrote these, and they must not stall the rewrite now that it is right.
        if self.attempted > now + _CLOCK_SLACK:
            self.attempted = 0.0
        if self.resume_at > now + 2 * DAY:
            self.resume_at = 1.0

    @property
    def retry_at(self) -> float:
        """The first failure is retried at the next turn; after that the pause doubles. A provider may ask for more."""
        pause = FIRST_BACKOFF_SECONDS << min(self.failures - 2, 10) if self.failures > 1 else 0
        return self.attempted + max(min(pause, MAX_BACKOFF_SECONDS), self._asked_pause)

    def record(
        self, model: str, spend: dict[str, Any], error: MemoirError | None, background: bool, pause: float = 0.0
    ) -> None:
        """`pause` is how many seconds the provider asked us to wait."""
        self._asked_pause = min(pause, DAY)
        for key, amount in (spend | {"rewrites": 1, "background": int(background)}).items():
            self.today[key] += amount or 0
        self.attempted = self._now
        self.failures = self.failures + 1 if error else 0
        self.error = None
        if error:
            cause = {"message": str(error), "code": error.code, "details": error.details}
            self.error = {"time": iso(self._now), "source": "rewrite", "model": model, **cause}
        self.last = self.last if error else {"time": iso(self._now), "model": model, **spend}
        self.hold_until(self.retry_at if error else 0.0)

    def model_answered(self) -> None:
        """A call outside a rewrite has worked, so the last failure no longer stands, nor does the pause after it."""
        if self.error:
            self.error, self.failures, self._asked_pause = None, 0, 0.0
            self.hold_until(self._now)

    def hold_until(self, moment: float) -> None:
        self.resume_at = moment
        state = {"today": self.today, "last": self.last, "error": self.error, "failures": self.failures}
        write_state(
            self._path, state | {"attempted": self.attempted, "resumeAt": moment, "askedPause": self._asked_pause}
        )
