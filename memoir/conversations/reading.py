"""Listing conversations and reading them, for their owner. This goes on working after keeping is switched off."""

import warnings
from itertools import groupby
from typing import Any

from memoir.book.model import Entry
from memoir.conversations.files import file_names
from memoir.conversations.index import ConversationIndex, Scope, read_conversations
from memoir.conversations.model import Conversation, Remark, Transcript
from memoir.conversations.scope import When, not_kept, read_scope
from memoir.conversations.terms import flat, terms_in_order
from memoir.errors import InvalidInput, NotFound
from memoir.store.forgetting import Screen, forgotten
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.text.sentences import sentence_spans, shorten
from memoir.text.times import day_of

OPENING_CHARS = 200
_SHORTEST_ID = 4
_EXCHANGE = 3  # messages: the one that is quoted, with one before and one after
_QUOTING_PASSAGES = 200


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
    screen = forgotten(layout)
    return [screened(conversation, screen) for conversation in found]


def read_conversation(
    layout: Layout, settings: Settings, id: str, *, around: int | None = None, start: int = 0, limit: int | None = None
) -> Transcript:
    """Up to `limit` messages, from the one numbered `start` on, or on both sides of the one numbered `around`."""
    _check_counts(around=around, start=start, limit=limit)
    if around is not None and limit is not None:
        start = max(0, around - limit // 2)
    screen = forgotten(layout)
    return read_conversations(
        layout,
        settings["conversationDays"],
        lambda index: _transcript(index, file_with_id(index, id), screen, start, limit, around),
    )


def exchange_of(layout: Layout, settings: Settings, entry: Entry) -> Transcript | None:
    """The message that an entry quotes, between its neighbours. None if no kept conversation has it."""
    quotes = [(role, quote) for role, quote in (("user", entry.said), ("assistant", entry.found)) if quote]
    if not quotes or not file_names(layout):
        return None
    screen = forgotten(layout)

    def read(index: ConversationIndex) -> Transcript | None:
        for role, quote in quotes:
            # A quote may join several sentences, or be cut short. And a passage may end in the middle of it.
            sentences = [quote[start:end] for start, end in sentence_spans(quote)]
            parts = sorted((part for sentence in sentences for part in sentence.split("…")), key=len, reverse=True)
            for part in [quote, *parts[:3], *(" ".join(part.split()[:8]) for part in parts[:1])]:
                if place := _place_of(index, part, role, entry):
                    return _transcript(index, place[0], screen, max(0, place[1] - 1), _EXCHANGE, place[1])
        return None

    return read_conversations(layout, settings["conversationDays"], read)


def overview(layout: Layout, settings: Settings) -> dict[str, Any]:
    """Whether conversations are kept, how many there are of which projects, and which files cannot be read."""
    values = settings.to_dict()
    projects, problems = read_conversations(
        layout, values["conversationDays"], lambda index: (index.projects(), index.problems())
    )
    totals = {name: sum(project[name] for project in projects) for name in ("conversations", "messages")}
    return {"keeping": values["keepConversations"], **totals, "projects": projects, "problems": problems}


def file_with_id(index: ConversationIndex, id: str) -> int:
    """The start of an id will do."""
    wanted = id.strip().lower()
    files = index.files_with_id(wanted) if len(wanted) >= _SHORTEST_ID and wanted.isascii() else {}
    if not files:
        raise NotFound(f"there is no conversation {shorten(id, 80)!r}; `memoir conversations` lists them")
    if wanted not in files and len(files) > 1:
        raise InvalidInput(f"several conversations begin with {wanted}: {', '.join(sorted(files)[:8])}")
    return files.get(wanted) or next(iter(files.values()))


def screened(conversation: Conversation, screen: Screen) -> Conversation:
    handover = screen.hide_in_handover(conversation.handover, conversation.end)
    # Only whole sentences can be screened, and only the first few are shown.
    end = next((end for _, end in sentence_spans(conversation.opening) if end > OPENING_CHARS), None)
    opening = shorten(screen.hide(conversation.opening[:end], conversation.start, "user"), OPENING_CHARS)
    return conversation._replace(handover=handover, opening=opening)


def _transcript(
    index: ConversationIndex, file: int, screen: Screen, start: int, limit: int | None, focus: int | None
) -> Transcript:
    messages = []
    for number, group in groupby(index.rows_of_file(file), key=lambda row: row.message):
        if number >= start and (limit is None or number < start + limit):
            rows = list(group)
            text = screen.hide("".join(row.text for row in rows), rows[0].time, rows[0].role)
            messages.append(Remark(number, rows[0].role, rows[0].time, text))
    return Transcript(screened(index.conversation(file), screen), messages, focus)


def _place_of(index: ConversationIndex, quote: str, role: str, entry: Entry) -> tuple[int, int] | None:
    """The file and the message. Of several, one on the entry's day and in its project is taken, else the latest."""
    phrase, wanted = " ".join(terms_in_order(quote)), flat(quote)
    # Without spaces a quote's terms do not stand in a row, so there it is looked for as text.
    keys = index.matching([phrase], Scope(), _QUOTING_PASSAGES) if phrase else []
    if not keys and not quote.isascii():
        keys = index.containing(quote.strip(), Scope(), _QUOTING_PASSAGES)
    rows = [row for row in index.rows(keys).values() if row.role == role and wanted in flat(row.text)]
    best = max(
        rows,
        key=lambda row: (day_of(row.time) == entry.at, index.conversation(row.file).project == entry.project, row.time),
        default=None,
    )
    return (best.file, best.message) if best else None


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and (isinstance(count, bool) or not isinstance(count, int) or not 0 <= count < 2**62):
            raise InvalidInput(f"{name} is a whole number from 0 on, not {count!r}")
