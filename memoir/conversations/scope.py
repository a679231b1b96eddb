"""From what a caller says, a project and a period, to the part of the conversations that is meant."""

import os
import re
import time
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from memoir.conversations.index import ConversationIndex, Scope
from memoir.errors import InvalidInput, NotFound, Refused
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.project import resolve_project
from memoir.text.times import read_day, read_moment

When = str | date | None
SWITCH_ON = "conversations are not kept; to keep them from now on, run `memoir config set keepConversations true`"
_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_NEVER = 32_503_680_000.0  # the year 3000


def not_kept() -> Refused:
    return Refused(f"{SWITCH_ON}, and `memoir ingest --keep FILE` for earlier ones")


def read_when(when: When, is_end: bool = False) -> float | None:
    """A date, a time, `today`, `yesterday`, or a span back from now such as `7d`. A day counts whole."""
    spelling = str(when or "").strip()
    if not spelling:
        return None
    if span := re.fullmatch(r"(?i)(\d{1,4}) ?([hdw])", spelling):
        return time.time() - (int(span[1]) * _SPANS[span[2].lower()]).total_seconds()
    try:
        if spelling.lower() in _DAYS_AGO:
            day = date.today() - timedelta(days=_DAYS_AGO[spelling.lower()])
        elif re.search(r"(?i)\d:\d|T\d|[ap]m|^\d{9}", spelling):
            return read_moment(spelling, _NEVER)
        else:
            day = date.fromisoformat(read_day(spelling))
        return datetime.combine(day, datetime.max.time() if is_end else datetime.min.time()).timestamp()
    except (InvalidInput, ValueError, OverflowError, OSError):
        raise InvalidInput(f"{spelling[:80]!r} is not a time; write a date like 2026-10-09, yesterday or 7d") from None


def read_scope(layout: Layout, index: ConversationIndex, project: str, since: When, until: When) -> Scope:
    scope = Scope(keys_named(layout, index, project) if project else None, read_when(since), read_when(until, True))
    if scope.since is not None and scope.until is not None and scope.since > scope.until:
        raise InvalidInput(f"the period begins ({since}) after it ends ({until})")
    return scope


def keys_named(layout: Layout, index: ConversationIndex, project: str) -> list[str]:
    """For a folder, a key or a name. A project that has no page in the book may still have conversations."""
    wanted = os.fspath(project).casefold()
    keys = [known["key"] for known in index.projects() if wanted in (known["key"].casefold(), known["name"].casefold())]
    if not keys:
        try:
            return keys_of(layout, [resolve_project(layout, os.fspath(project)).key])
        except NotFound as error:
            names = ", ".join(known["name"] for known in index.projects() if known["key"]) or "none"
            raise NotFound(f"{error}; with conversations: {names}") from None
    first = keys_of(layout, keys[:1])
    if not set(keys) <= set(first):
        raise NotFound(f"several projects are called {project!r}, so give a folder or one of: {', '.join(keys)}")
    return first


def keys_of(layout: Layout, keys: Iterable[str]) -> list[str]:
    """With every other key that these projects have had, as before they gained a remote."""
    given = list(keys)
    if not any(given):
        return given
    others = read_index(layout, lambda index: [other for key in given for other in index.keys_of_project(key)])
    return list(dict.fromkeys([*given, *others]))
