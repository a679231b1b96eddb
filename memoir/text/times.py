"""Moments are seconds since the epoch; an entry's `at` is the local day of one.

`datetime` is imported where it is used, since the message hook does without it.
"""

import re
import time
from typing import TYPE_CHECKING

from memoir.errors import InvalidInput

if TYPE_CHECKING:
    from datetime import datetime

DAY = 86400.0
_LATEST = 32_503_680_000  # the year 3000; a larger number counts milliseconds


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def start_of(day: str) -> float | None:
    """The first moment of an ISO day, or None if it is none."""
    try:
        year, month, number = int(day[:4]), int(day[5:7]), int(day[8:10])
        start = time.mktime((year, month, number, 0, 0, 0, 0, 0, -1))
        # mktime would take 31 February for a day in March.
        return start if day[4] == "-" and time.localtime(start + DAY / 2)[:3] == (year, month, number) else None
    except (ValueError, OverflowError, OSError):
        return None


def iso(moment: float) -> str:
    from datetime import datetime

    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def read_day(spelling: str) -> str:
    """A day however it is spelled, in ISO form."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", spelling):
        return spelling
    return _parse(spelling).date().isoformat()


def read_moment(value: object, now: float) -> float:
    """A timestamp as people and programs write it. A bare day counts as its end, and no moment as future."""
    from datetime import date

    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        raise InvalidInput(f"{value!r} is not a time; write it like 2026-10-09T14:30:00Z")
    spelling = str(value).strip()
    if re.fullmatch(r"\d{9,13}(\.\d+)?", spelling):
        number = float(spelling)
        return min(number / 1000 if number > _LATEST else number, now)
    parsed = _parse(spelling)
    if not re.search(r"\d:\d|T\d|[ap]m", spelling, re.IGNORECASE):
        parsed = parsed.replace(hour=23, minute=59, second=59)
    return min(parsed.timestamp(), now)


def _parse(spelling: str) -> "datetime":
    from datetime import datetime

    try:
        parsed = datetime.fromisoformat(spelling)
    except ValueError:
        parsed = _parse_loosely(spelling)
    if parsed.year <= 1970:
        raise InvalidInput(f"the date {spelling!r} is before 1971")
    return parsed


def _parse_loosely(spelling: str) -> "datetime":
    from datetime import datetime

    from dateutil import parser

    text = re.sub("[年月]", "-", spelling).replace("日", " ")
    # Day-first never applies after a leading year, and always with dots.
    orders = (False, False) if re.match(r"\d{4}", text) else (bool(re.match(r"\d+\.\d+\.", text)), True)
    defaults = (datetime(2001, 1, 1), datetime(2002, 2, 2))
    try:
        first, second = (parser.parse(text, default=d, dayfirst=o) for d, o in zip(defaults, orders, strict=True))
    except (ValueError, OverflowError):
        raise InvalidInput(f"{spelling!r} is not a date; write it like 2026-10-09") from None
    if first.year != second.year:
        raise InvalidInput(f"the date {spelling!r} names no year; write it like 2026-10-09")
    if first != second:
        raise InvalidInput(f"the date {spelling!r} can be read in two ways; write it like 2026-10-09")
    return first
