"""Which conversations a caller means, and listing and reading them. That goes on after keeping is switched off."""

import re
import time
import warnings
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any

from memoir.book.model import Entry
from memoir.conversations.files import file_names, first_id
from memoir.conversations.index import ConversationIndex, Row, Scope, read_conversations
from memoir.conversations.model import Conversation, Remark, Transcript
from memoir.conversations.terms import flat, terms_in_order
from memoir.errors import InvalidInput, NotFound, Refused
from memoir.store.forgetting import Forgotten, forgotten
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.project import is_plain_folder, resolve_project
from memoir.store.settings import Settings
from memoir.text.message import Project
from memoir.text.sentences import sentence_spans, shorten
from memoir.text.times import day_of, read_day, read_moment
from memoir.text.words import is_unspaced, runs

When = str | date | None
_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_NEVER = 32_503_680_000.0  # the year 3000

OPENING_CHARS = 200
_SHORTEST_ID = 4
_EXCHANGE = 3  # messages: the one that is quoted, with one before and one after
_QUOTING_PASSAGES = 200
_MOST_PARTS = 5
_PHRASE_TERMS = 4


def not_kept() -> Refused:
    return Refused(
        "conversations are not kept; to keep them from now on, run `memoir config set keepConversations true`, "
        "and `memoir ingest --keep FILE` for earlier ones",
        "not-kept",
    )


# Which conversations are meant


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
    keys = keys_named(layout, projects_in(index), project) if project else None
    scope = Scope(keys, read_when(since), read_when(until, is_end=True))
    if scope.since is not None and scope.until is not None and scope.since > scope.until:
        raise InvalidInput(f"the period begins ({since}) after it ends ({until})")
    return scope


def projects_in(index: ConversationIndex) -> list[Project]:
    return [Project(known["key"], known["name"]) for known in index.projects() if known["key"]]


def keys_named(layout: Layout, known: list[Project], project: str) -> list[str]:
    """For a folder, a key or a name. `known` has those with conversations, which need have no page in the book."""
    keys = [one.key for one in known if project.casefold() in (one.key.casefold(), one.name.casefold())]
    if not keys:
        try:
            return _keys_of(layout, resolve_project(layout, project).key)
        except NotFound as error:
            names = ", ".join(one.name for one in known) or "none"
            raise NotFound(f"{error}; with conversations: {names}", "no-project") from None
    first = _keys_of(layout, keys[0])
    if not set(keys) <= set(first):
        raise NotFound(f"several projects are called {project!r}, so give a folder or one of: {', '.join(keys)}")
    return first


def keys_at(layout: Layout, key: str) -> list[str]:
    """What is searched from this project. A folder that is no repository also has the talk from outside any."""
    return [*_keys_of(layout, key), *([""] if is_plain_folder(key) else [])]


def _keys_of(layout: Layout, key: str) -> list[str]:
    """With every other key that this project has had, as before it gained a remote."""
    return list(dict.fromkeys([key, *read_index(layout, lambda index: index.keys_of_project(key))])) if key else [""]


def file_with_id(index: ConversationIndex, id: str, scope: Scope) -> int:
    """The start of an id will do."""
    wanted = id.strip().lower()
    files = index.files_with_id(wanted, scope) if len(wanted) >= _SHORTEST_ID and wanted.isascii() else {}
    if not files:
        remedy = "`memoir conversations` lists them" if scope == Scope() else "for another project's, name that too"
        raise NotFound(f"there is no conversation {shorten(id, 80)!r}; {remedy}", "no-conversation")
    if wanted not in files and len(files) > 1:
        raise InvalidInput(f"several conversations begin with {wanted}: {', '.join(sorted(files)[:8])}")
    return files.get(wanted) or next(iter(files.values()))


# Listing and reading them, for their owner


def list_conversations(
    layout: Layout,
    settings: Settings,
    *,
    project: str = "",
    since: When = "",
    until: When = "",
    limit: int | None = None,
    offset: int = 0,
) -> list[Conversation]:
    """The one that ended last comes first. A file that cannot be read is named in a warning."""
    values = settings.to_dict()
    if not values["keepConversations"] and not file_names(layout):
        raise not_kept()
    _check_counts(limit=limit, offset=offset)

    def read(index: ConversationIndex) -> tuple[list[Conversation], list[str]]:
        return index.timeline(read_scope(layout, index, project, since, until), limit, offset), index.problems()

    found, problems = read_conversations(layout, values["conversationDays"], read)
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    gone = forgotten(layout)
    return [_screened(conversation, gone) for conversation in found]


def read_conversation(
    layout: Layout, settings: Settings, id: str, *, around: int | None = None, start: int = 0, limit: int | None = None
) -> Transcript:
    """Up to `limit` messages, from the one numbered `start` on, or on both sides of the one numbered `around`."""
    _check_counts(around=around, start=start, limit=limit)
    if around is not None and limit is not None:
        start = max(0, around - limit // 2)
    gone = forgotten(layout)
    return read_conversations(
        layout,
        settings["conversationDays"],
        lambda index: _transcript(index, file_with_id(index, id, Scope()), gone, start, limit, around),
    )


def exchange_of(layout: Layout, settings: Settings, entry: Entry, session: str = "") -> Transcript | None:
    """The message that an entry quotes, between its neighbours. None if no kept conversation has it.

    With a session, its own conversation comes first, and that one's end stands in for a quote that is not found.
    """
    if not (entry.said or entry.found or session) or not file_names(layout):
        return None
    gone = forgotten(layout)

    def read(index: ConversationIndex) -> Transcript | None:
        ids = [first_id(session, Project(known["key"])) for known in index.projects()] if session else []
        own = {file for id in ids for file in index.files_with_id(id, Scope()).values()}
        if rows := next(passages_quoted_by(index, entry, Scope()), None):
            best = max(rows, key=lambda row: row.file in own)
            return _transcript(index, best.file, gone, max(0, best.message - 1), _EXCHANGE, best.message)
        if (last := max(own, key=lambda file: index.conversation(file).end, default=None)) is None:
            return None
        return _transcript(index, last, gone, max(0, index.conversation(last).messages - _EXCHANGE), _EXCHANGE, None)

    return read_conversations(layout, settings["conversationDays"], read)


def overview(layout: Layout, settings: Settings, days: int | None = None) -> dict[str, Any]:
    """Whether conversations are kept, how many there are of which projects, and which files cannot be read.

    It deletes nothing. With `days`, `expiring` says how many more would go if `conversationDays` were that.
    """
    values = settings.to_dict()
    _check_counts(days=days)

    def read(index: ConversationIndex) -> dict[str, Any]:
        projects = index.projects(values["conversationDays"])
        found = {name: sum(project[name] for project in projects) for name in ("conversations", "messages")}
        if days is not None:
            staying = sum(project["conversations"] for project in index.projects(days))
            found["expiring"] = max(0, found["conversations"] - staying)
        return {"keeping": values["keepConversations"], **found, "projects": projects, "problems": index.problems()}

    return read_conversations(layout, 0, read)


def _screened(conversation: Conversation, gone: Forgotten) -> Conversation:
    handover = gone.hide_in_handover(conversation.handover, conversation.end, conversation.project)
    opening = gone.hide(conversation.opening, conversation.start, "user", conversation.project)
    return conversation._replace(handover=handover, opening=shorten(opening, OPENING_CHARS))


def _transcript(
    index: ConversationIndex, file: int, gone: Forgotten, start: int, limit: int | None, focus: int | None
) -> Transcript:
    conversation, messages = index.conversation(file), []
    for number, group in groupby(index.rows_of_file(file), key=lambda row: row.message):
        if number >= start and (limit is None or number < start + limit):
            rows = list(group)
            text = gone.hide("".join(row.text for row in rows), rows[0].time, rows[0].role, conversation.project)
            messages.append(Remark(number, rows[0].role, rows[0].time, text))
    return Transcript(_screened(conversation, gone), messages, focus)


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and (isinstance(count, bool) or not isinstance(count, int) or not 0 <= count < 2**62):
            raise InvalidInput(f"{name} is a whole number from 0 on, not {count!r}")


# Where an entry came from


def passages_quoted_by(index: ConversationIndex, entry: Entry, scope: Scope) -> Iterator[list[Row]]:
    """For each part of its quotes that is found, the longest first, the passages that have it.

    The likeliest of those comes first: one on the entry's day and in its project, else the latest.
    """

    def likelihood(row: Row) -> tuple[bool, bool, float]:
        return day_of(row.time) == entry.at, index.conversation(row.file).project == entry.project, row.time

    for quote, is_users in ((entry.said, True), (entry.found, False)):
        for part in sorted(filter(str.strip, quote.split("…")), key=len, reverse=True)[:_MOST_PARTS]:
            # It may span two passages, or end in the middle of a word.
            sentence = max((part[start:end] for start, end in sentence_spans(part)), key=len)
            for text in dict.fromkeys([part.strip(), sentence, " ".join(sentence.split()[:8])]):
                if rows := [row for row in _quoting(index, text, scope) if (row.role == "user") == is_users]:
                    yield sorted(rows, key=likelihood, reverse=True)
                    break


def _quoting(index: ConversationIndex, quote: str, scope: Scope) -> list[Row]:
    # A few long words in a row single it out, and are much quicker to look up than all of them.
    terms = terms_in_order(quote)
    phrase = max((" ".join(terms[at : at + _PHRASE_TERMS]) for at in range(len(terms))), key=len, default="")
    keys = index.having(phrase, scope, _QUOTING_PASSAGES) if phrase else []
    # Without spaces a quote's terms do not stand in a row, so there it is looked for as text.
    if not keys and any(map(is_unspaced, runs(quote))):
        keys = index.containing(quote, scope, _QUOTING_PASSAGES)
    return [row for row in index.rows(keys).values() if flat(quote) in flat(row.text)]
