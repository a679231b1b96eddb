"""Times in a query: the days that it names, and whether it asks for one."""

import re
from contextlib import suppress
from datetime import date, timedelta

from memoir.text.lexicon import ASKS_WHEN, MONTHS, TIME_WORDS
from memoir.text.words import fold, runs

TOLD_WITHIN = timedelta(days=7)  # people tell of an event in the days after it
_NUMERIC = r"(?P<year>\d{4})[-年](?P<month>\d\d?)(?:[-月](?P<day>\d\d?))?"
_SPELLED = r"\b(?:(?P<day>\d\d?)\w{0,2}\.? (?:of )?)?(?P<month>[a-z]{3,9})[.,]? (?:(?P<after>\d\d?)\w{0,2},? ?)?"


def days_named(text: str) -> tuple[str, str] | None:
    """The first and last day on which something of the day or month that the text names may have been written."""
    if "20" not in text and "19" not in text:
        return None
    for pattern in (_NUMERIC, _SPELLED + r"(?P<year>\d{4})\b"):
        for found in re.finditer(pattern, fold(text)):
            day = found["day"] or found.groupdict().get("after")
            with suppress(ValueError, OverflowError):
                first = date(int(found["year"]), MONTHS.get(found["month"]) or int(found["month"]), int(day or 1))
                last = first if day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
                return first.isoformat(), (last + TOLD_WITHIN).isoformat()
    return None


def asks_when(text: str) -> bool:
    return text[:100].lstrip().lower().startswith(ASKS_WHEN)


def tells_when(text: str) -> bool:
    return any(word in TIME_WORDS or (len(word) == 4 and word.isdigit()) for word in runs(text))
