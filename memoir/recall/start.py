"""Which entries an agent is given when it starts, and again after a compaction: those with no moment of their own."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from memoir.book.model import Entry
from memoir.conversations.handovers import last_time
from memoir.recall.audience import Audience
from memoir.recall.hits import weight_of
from memoir.recall.injection import HEADER, Block, as_text, line_for
from memoir.store.index import Index
from memoir.store.usage import strikes
from memoir.store.view import View
from memoir.text.times import day_of

HANDOVERS = 3  # the very last conversation is often about a trifle, so spare room goes to those before it
_PAST = "What the last conversations here did. This is the past, and not to be acted on:"
_PREFERENCES = "preferences"  # the starter category of standing rules
_IMPORTANT = 4
_ORDERS = ("never ", "always ", "do not ", "don't ", "use ", "avoid ", "prefer", "want", "不要", "必须", "禁止")
# Words in a section's title, in the order in which a newcomer needs such sections. The empty row is for any other.
_SECTIONS = (
    "what overview run test check build deploy releas set install command 概 运行 测试 部署 构建",
    "trap gotcha pitfall convention rule 陷阱 坑 约定",
    "decision 决定 决策",
    "",
    "layout structure architecture 结构 架构",  # a look at the code shows these
)
_TOPICS_ROOM = 300
_SHORTEST_LINE = 60  # with less room than this, it is not worth going through a long book for a line that fits
_MAX_HEADING_CHARS = 80


def choose_at_start(
    index: Index, book: list[Entry], settings: Mapping[str, Any], audience: Audience, past: Sequence[str], room: int
) -> Block:
    """Pins, the personal pages, the `past`, this project's page, and the topics of what `book` has besides."""
    struck = Counter(strikes(audience.view.layout))
    book = sorted(book, key=lambda entry: _priority(entry, audience, struck[entry.id]))

    title = f"This project, {as_text(audience.project.name, _MAX_HEADING_CHARS, audience.view)}:"
    told = [_PAST, past[0]] if past else []
    page = _Page(audience, room - audience.size_of("\n\n".join([HEADER, *told, title])) - _TOPICS_ROOM)
    page.fill(book, settings["maxInjectEntries"])
    told += [line for line in past[1:] if page.takes(line)]

    given = [entry for entry in book if entry.id in page.lines]
    first = [entry for entry in given if not _is_listed_by_topic(entry)]
    by_topic: dict[str, list[Entry]] = {"": []}
    for entry in filter(_is_listed_by_topic, given):
        by_topic.setdefault(page.heading_of(entry), []).append(entry)
    ours = [entry for entries in by_topic.values() for entry in entries]
    rows = [row for heading, under in by_topic.items() for row in (heading, *(page.lines[e.id] for e in under)) if row]
    left_out = [entry for entry in book if entry.id not in page.lines]
    parts = [
        "\n".join(page.lines[entry.id] for entry in first),
        "\n".join(told),
        "\n".join([title, *rows]) if ours else "",
        _topics_left(index, left_out, audience) if settings["injectIndex"] else "",
    ]
    text = "\n\n".join(filter(None, parts))
    return Block(f"{HEADER}\n{text}" if text else "", first + ours, [])


def past_of(project_keys: Sequence[str], session: str, view: View) -> list[str]:
    """A line on each of the last conversations in the project, this branch's first."""
    lines = []
    for handover in last_time(view.layout, project_keys, view.project.branch, session, HANDOVERS):
        is_elsewhere = handover.branch not in ("", view.project.branch)
        branch = f" (branch {as_text(handover.branch, _MAX_HEADING_CHARS, view)})" if is_elsewhere else ""
        lines.append(f"- {day_of(handover.time)}{branch}: {as_text(handover.text, 600, view)}")
    return lines


def _priority(entry: Entry, audience: Audience, answers: int) -> tuple[object, ...]:
    """Among entries of one kind: what is important, traps that keep striking, and what no cue will bring."""
    struck = answers + len(entry.error[1:])  # each further cue is a time that it struck in other words
    is_standing = entry.category == _PREFERENCES or entry.imp >= _IMPORTANT or struck > 1
    has_cue = audience.client.calls_remind and bool(entry.run or entry.error or entry.path)
    section = _rank_of(entry.section) if entry.project else 0
    # A step of the set-up is needed before anything fails, and its lack shows in more ways than its cues know.
    is_how_to_run = bool(entry.project) and section == 0
    has_moment = has_cue and struck < 2 and not entry.is_users and not is_how_to_run
    is_in_the_code = section == len(_SECTIONS) - 1
    weight = weight_of(entry, audience.now, ())
    # The file that a finding is about brings it, though only for some of the work on which it bears.
    has_file = audience.client.calls_remind and section > 0 and bool(entry.about)
    return not entry.pin, has_moment, is_in_the_code, not is_standing, -struck, -entry.imp, has_file, section, -weight


@lru_cache(maxsize=64)
def _rank_of(section: str) -> int:
    title = section.lower()
    named = (rank for rank, words in enumerate(_SECTIONS) if any(word in title for word in words.split()))
    return next(named, _SECTIONS.index(""))


class _Page:
    """The lines that fit into the room, by id."""

    def __init__(self, audience: Audience, room: int) -> None:
        self._audience, self._room, self._left = audience, room, room
        self._headings = {"": "", audience.project.name: ""}  # by section, for those that have a line
        self.lines: dict[str, str] = {}

    def fill(self, book: list[Entry], most: int) -> None:
        """Pins go first, then the user's rules, so that no number of findings crowds those out. Guesses never."""
        sure = [entry for entry in book if not entry.pin and entry.conf != "low"]
        rules = {entry.id for entry in sure if _is_rule(entry) and not self._audience.view.caveat(entry)}
        for entry in [entry for entry in book if entry.pin]:
            if len(self.lines) < most:
                self._take(entry)
        self._share([entry for entry in sure if entry.id in rules], most)
        self._share([entry for entry in sure if entry.id not in rules], most)

    def takes(self, text: str) -> int:
        """The room that it took, which is 0 if it does not fit."""
        size = self._audience.size_of(text) + 1
        if size > self._left:
            return 0
        self._left -= size
        return size

    def heading_of(self, entry: Entry) -> str:
        if (known := self._headings.get(entry.section)) is not None:
            return known
        if entry.section.casefold() == self._audience.project.name.casefold():
            return ""
        return f"## {as_text(entry.section, _MAX_HEADING_CHARS, self._audience.view)}"

    def _share(self, entries: list[Entry], most: int) -> None:
        """Of the project and the person, whichever has had less so far gets its next entry."""
        waiting = [deque(e for e in entries if e.project), deque(e for e in entries if not e.project)]
        had = [0.0, 0.0]
        while any(waiting) and len(self.lines) < most and self._left >= _SHORTEST_LINE:
            side = min((side for side in (0, 1) if waiting[side]), key=had.__getitem__)
            if size := self._take(waiting[side].popleft()):
                had[side] += max(size, self._room / most)  # a short line still takes one of the `most` places

    def _take(self, entry: Entry) -> int:
        is_by_topic = _is_listed_by_topic(entry)
        line = line_for(entry, self._audience.view, "" if is_by_topic else entry.section, at_start=True)
        heading = self.heading_of(entry) if is_by_topic and entry.section not in self._headings else ""
        if size := self.takes(f"{heading}\n{line}" if heading else line):
            self.lines[entry.id] = line
            if heading:
                self._headings[entry.section] = heading
        return size


def _is_rule(entry: Entry) -> bool:
    """The user's own word on how to work, as against a plain fact about them."""
    is_standing = entry.category == _PREFERENCES or entry.imp >= _IMPORTANT or entry.text.lower().startswith(_ORDERS)
    return entry.is_users and bool(is_standing or entry.project or entry.run or entry.path)


def _is_listed_by_topic(entry: Entry) -> bool:
    return bool(entry.project) and not entry.pin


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
        listed = f"{line} {as_text(topic, 40, audience.view)} ({count}),"
        if audience.size_of(listed) > _TOPICS_ROOM - 40:
            return f"{line} other topics ({sum(count for _, count in topics[at:])})."
        line = listed
    return f"{line[:-1]}."
