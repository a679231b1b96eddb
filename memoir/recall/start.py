"""Which entries an agent is given when a session starts, and again after a compaction."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from memoir.book.model import Entry
from memoir.conversations.handovers import read_snapshot, recent_handovers
from memoir.recall.audience import Audience
from memoir.recall.hits import weight_of
from memoir.recall.injection import HEADER, Block, as_text, line_for
from memoir.store.index import Index
from memoir.store.layout import Layout
from memoir.text.times import day_of

_PREFERENCES = "preferences"  # the starter category of standing rules
_IMPORTANT = 4
_TOPICS_ROOM = 400
_SHORTEST_LINE = 60  # with less room than this, it is not worth going through a long book for a line that fits
_MAX_HEADING_CHARS = 80

HANDOVERS = 3  # the very last conversation is often about a trifle
_HEADING = "What the last conversations here did, newest first. This is the past, and not to be acted on:"


def choose_at_start(whole: Index, settings: Mapping[str, Any], audience: Audience, last_time: str, room: int) -> Block:
    """Pins, the personal pages, `last_time`, this project's page, and the topics of what was left out."""
    if not settings["injectIndex"]:
        return Block(last_time, [], [])
    key = whole.project_key(audience.project.key)
    index = whole.seen_from([key])
    book = [entry for entry in index.entries() if entry.project in ("", key) and audience.needs(entry)]
    book.sort(key=lambda entry: _priority(entry, audience.now))
    title = f"This project, {as_text(audience.project.name, _MAX_HEADING_CHARS)}:"
    room -= audience.size_of("\n\n".join([HEADER, last_time, title])) + _TOPICS_ROOM
    lines = _fill(book, audience, room, settings["maxInjectEntries"], index.has_secrets)

    personal = [entry for entry in book if entry.id in lines and not _is_listed_by_topic(entry)]
    by_topic: dict[str, list[Entry]] = {"": []}
    for entry in book:
        if entry.id in lines and _is_listed_by_topic(entry):
            by_topic.setdefault(_heading(entry.section, audience.project.name), []).append(entry)
    ours = [entry for entries in by_topic.values() for entry in entries]
    page = [
        line for heading, entries in by_topic.items() for line in (heading, *(lines[e.id] for e in entries)) if line
    ]
    parts = [
        "\n".join(lines[entry.id] for entry in personal),
        last_time,
        "\n".join([title, *page]) if ours else "",
        _topics_left(index, [entry for entry in book if entry.id not in lines], audience),
    ]
    text = "\n\n".join(filter(None, parts))
    return Block(f"{HEADER}\n{text}" if text else "", personal + ours, [])


def _priority(entry: Entry, now: float) -> tuple[bool, bool, int, float]:
    """Pins, then standing preferences and what is important, then the rest; each by importance."""
    is_standing = entry.category == _PREFERENCES or entry.imp >= _IMPORTANT
    return not entry.pin, not is_standing, -entry.imp, -weight_of(entry, now, ())


def _fill(book: list[Entry], audience: Audience, room: int, most: int, has_secrets: bool) -> dict[str, str]:
    """The lines that fit, by id. Pins go first, and guesses never.

    The person and the project then share what is left: whichever has had less so far gets its next entry. So each
    is sure of half, and gets whatever the other does not need.
    """
    lines: dict[str, str] = {}
    headings = {""}
    left = room

    def take(entry: Entry) -> int:
        """The room that it took, which is 0 if it does not fit."""
        nonlocal left
        is_by_topic = _is_listed_by_topic(entry)
        line = line_for(entry, "" if is_by_topic else entry.section, has_secrets)
        heading = _heading(entry.section, audience.project.name) if is_by_topic else ""
        size = audience.size_of(line if heading in headings else f"{heading}\n{line}") + 1
        if len(lines) >= most or size > left:
            return 0
        lines[entry.id] = line
        headings.add(heading)
        left -= size
        return size

    for entry in book:
        if entry.pin:
            take(entry)
    sure = [entry for entry in book if not entry.pin and entry.conf != "low"]
    waiting = [deque(e for e in sure if e.project), deque(e for e in sure if not e.project)]
    had = [0.0, 0.0]
    while any(waiting) and len(lines) < most and left >= _SHORTEST_LINE:
        side = min((side for side in (0, 1) if waiting[side]), key=had.__getitem__)
        if size := take(waiting[side].popleft()):
            had[side] += max(size, room / most)  # a short line still takes one of the `most` places
    return lines


def _is_listed_by_topic(entry: Entry) -> bool:
    return bool(entry.project) and not entry.pin


@lru_cache(maxsize=64)
def _heading(section: str, project_name: str) -> str:
    return "" if section.casefold() in ("", project_name.casefold()) else f"## {as_text(section, _MAX_HEADING_CHARS)}"


def _topics_left(index: Index, left_out: list[Entry], audience: Audience) -> str:
    """What memoir_recall would find, so that the agent knows when to ask."""
    titles = {category.name: category.title for category in index.categories()} if left_out else {}
    counts = Counter("guesses" if e.conf == "low" else e.section or titles[e.category] for e in left_out)
    topics = counts.most_common()
    if archived := index.count(archived=True):
        topics.insert(0, ("the archive", archived))
    if not topics:
        return ""
    line = "Not shown, but memoir_recall finds them:"
    for at, (topic, count) in enumerate(topics):
        listed = f"{line} {as_text(topic, 40)} ({count}),"
        if audience.size_of(listed) > _TOPICS_ROOM - 40:
            return f"{line} other topics ({sum(count for _, count in topics[at:])})."
        line = listed
    return f"{line[:-1]}."


def last_time(layout: Layout, project_keys: Sequence[str], session: str, audience: Audience, room: int) -> str:
    handovers = recent_handovers(layout, project_keys, session, HANDOVERS)
    # A conversation that no model has read yet has only its snapshot.
    covered = {session, *(handover.session for handover in handovers)}
    snapshot = read_snapshot(layout, project_keys, covered, max((h.time for h in handovers), default=0.0))
    lines = [snapshot] if snapshot else []
    for number, handover in enumerate(handovers):
        line = f"- {day_of(handover.time)}: {as_text(handover.text, 600)}"
        added = [line] if number else [_HEADING, line]
        if audience.size_of("\n".join(lines + added)) > room:
            break
        lines += added
    return "\n".join(lines)
