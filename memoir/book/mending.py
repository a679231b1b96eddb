"""Putting comments back under their entries after a hand edit, with the page as it was last seen as the guide.

People delete a line and leave its comment, type a bullet between the two, and run formatters. Read alone, such
a file would give one entry the id and the pin of another.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from memoir.book.comment import read_fields, with_flags, write_comment
from memoir.book.escaping import ESCAPED, WRAPPED, read_text, without_layout
from memoir.book.model import Entry
from memoir.book.parser import Item, Page, parse
from memoir.book.writer import bullet_lines, with_entries
from memoir.text.words import words

_ALIKE = 0.5  # the share of words by which a reworded entry is still known
_NEAR = 3  # bullets
# A bullet or a heading that has slid up behind a comment.
_JOINED = re.compile(r"(?m)^([ \t]*<!-- memoir (?:id|project)=(?:(?!-->).)*-->)[ \t]*(?=(?:[-+*]|\d+[.)]|##?) )")
_NO_PROJECT = re.compile(r"(?i)<!--\s*memoir\s+project\s*=\s*-->")


class _Comment(NamedTuple):
    body: str
    holder: int  # the number of the item that it stands in
    old: Entry | None  # the entry that it described when last seen


def mend(page: Page, seen: Page, known: Callable[[str], Entry | None]) -> str:
    """The page's text with each comment under its own entry, and without those whose entry is gone.

    `known` finds an entry of the book as last seen by its id, in whichever file.
    """
    if (parted := _JOINED.sub(rf"\1{page.newline}", page.text)) != page.text:
        page = parse(parted, page.category.name, page.archived)
    matching = _Matching(page, seen, known)
    lines = list(page.lines)
    for number, item in enumerate(matching.items):
        if (mended := matching.lines_for(number)) is not None:
            text = "".join(line + page.newline for line in mended)
            lines[item.start : item.end] = [text] + [""] * (item.end - item.start - 1)
    return page.bom + "".join(lines)


def with_keys_back(page: Page, seen: Page) -> Page:
    """The page with each project key that a heading had when last seen and has lost, and a warning for each.

    Without its key a project's page would be given in every repository. So that takes an empty `project=`.
    """
    now, titles = page.projects, {"", *(section.title for section in page.sections)}
    lost = {title: keys for title, keys in seen.projects.items() if title in titles and title not in now}
    if not lost or _NO_PROJECT.search(page.text) or not _is_same_file(page, seen):
        return page
    # A section needs no key if the page has it. The page's own has slipped into one if a heading was typed above it.
    lost = {title: keys for title, keys in lost.items() if keys != now.get("")}
    slipped = {title: "" for title, keys in now.items() if keys == lost.get("") and title not in seen.projects}
    mended = with_entries(page, page.entries, slipped | lost)
    for title, keys in lost.items():
        heading = f"the heading {title!r}" if title else "the title"
        mended.warnings.append(
            f"the comment `project={keys}` is no longer under {heading}, so the next write puts it back "
            "(to make those entries personal, empty it: `project=`)"
        )
    return mended


def _is_same_file(page: Page, seen: Page) -> bool:
    """And not a new one that the owner has saved under its name."""
    texts = {item.entry.text for item in seen.items}
    has_entry = not page.entries.keys().isdisjoint(seen.entries) or any(i.entry.text in texts for i in page.items)
    return has_entry or not seen.items or page.category.title == seen.category.title


class _Matching:
    """Decides which item each comment belongs to: by the same text first, then by a similar one, then by place."""

    def __init__(self, page: Page, seen: Page, known: Callable[[str], Entry | None]) -> None:
        self.items, self._seen = _in_order(page), _in_order(seen)
        self._comments: list[list[_Comment]] = []  # by item
        for number, item in enumerate(self.items):
            ids = [read_fields(body)[0].get("id") for body in item.comments]
            olds = [known(id) if id else None for id in ids]
            self._comments.append([_Comment(body, number, old) for body, old in zip(item.comments, olds, strict=True)])
        self._given: dict[int, _Comment] = {}  # the comment that each item gets
        self._was: dict[int, Item] = {}  # for an item that gets none, what it was when last seen
        self._settled: set[str] = set()  # the ids of the entries that have been found
        self._used: set[_Comment] = set()

        self._match_same_text()
        self._match_similar_text()
        for number, comments in enumerate(self._comments):
            # An entry that was reworded past recognition, a copy, or a comment that is new to the book.
            unused = (c for c in comments if c.old is None or (number not in self._was and self._is_spare(c)))
            if number not in self._given and self.items[number].entry.text and (comment := next(unused, None)):
                self._given[number] = comment

    def _is_spare(self, comment: _Comment) -> bool:
        """Whether it is unused, and its text has not been joined to a neighbour's."""
        old = without_layout(comment.old.text) if comment.old else ""
        above = self.items[max(0, comment.holder - _NEAR) : comment.holder]
        is_joined = any(old in (text := without_layout(item.entry.text)) and old != text for item in above)
        return comment not in self._used and not (
            is_joined and _likeness(self.items[comment.holder].entry.text, old) < _ALIKE
        )

    def _give(self, number: int, comment: _Comment) -> None:
        self._given[number] = comment
        self._used.add(comment)
        if comment.old:
            self._settled.add(comment.old.id)

    def _is_open(self, number: int) -> bool:
        return number not in self._given and number not in self._was and bool(self.items[number].entry.text)

    def _unsettled(self) -> list[tuple[_Comment, Entry]]:
        comments = (comment for comments in self._comments for comment in comments)
        return [(comment, comment.old) for comment in comments if comment.old and comment.old.id not in self._settled]

    def _match_same_text(self) -> None:
        for comment, old in self._unsettled():
            item = self.items[comment.holder]
            if self._is_open(comment.holder) and (item.entry.text == old.text or _flags_for(item, old) is not None):
                self._give(comment.holder, comment)
        by_text: dict[str, list[int]] = defaultdict(list)
        for number in reversed(list(filter(self._is_open, range(len(self.items))))):
            for text in _spellings(self.items[number]):
                by_text[text].append(number)

        def find(text: str) -> int | None:
            numbers = by_text.get(without_layout(text), [])
            while numbers and not self._is_open(numbers[-1]):
                numbers.pop()
            return numbers[-1] if numbers else None

        # A line that had no comment is matched first, or it would take that of a deleted twin.
        for was in (was for was in self._seen if not was.comments):
            if (found := find(was.entry.text)) is not None:
                self._was[found] = was
                self._settled.add(was.entry.id)
        for comment, old in self._unsettled():
            if old.id not in self._settled and (found := find(old.text)) is not None:
                self._give(found, comment)
        for was in (was for was in self._seen if was.comments and was.entry.id not in self._settled):
            if (found := find(was.entry.text)) is not None:
                self._was[found] = was  # the owner took its comment off
                self._settled.add(was.entry.id)

    def _match_similar_text(self) -> None:
        """A comment goes to the nearby item most like its old text, unless that is more like the line once above."""
        unsettled = self._unsettled()
        claimed = {old.id for _, old in unsettled}
        positions = {was.entry.id: position for position, was in enumerate(self._seen)}
        bids: list[tuple[float, int, int, _Comment | Item]] = []
        for comment, old in unsettled:
            for number in range(max(0, comment.holder - _NEAR), min(len(self.items), comment.holder + 2)):
                if number == comment.holder or not self._comments[number]:
                    likeness = _likeness(self.items[number].entry.text, old.text)
                    bids.append((-likeness, abs(number - comment.holder), number, comment))
            position = positions.get(old.id, 0)
            for was in self._seen[max(0, position - _NEAR) : position]:
                if was.entry.id not in claimed:
                    likeness = _likeness(self.items[comment.holder].entry.text, was.entry.text)
                    bids.append((-likeness, _NEAR + 1, comment.holder, was))
        for unlikeness, _, number, bidder in sorted(bids, key=lambda bid: bid[:3]):
            entry = bidder.entry if isinstance(bidder, Item) else bidder.old
            if -unlikeness < _ALIKE or not self._is_open(number) or entry is None or entry.id in self._settled:
                continue
            if isinstance(bidder, Item):
                self._was[number] = bidder
                self._settled.add(entry.id)
            else:
                self._give(number, bidder)

    def lines_for(self, number: int) -> list[str] | None:
        """What the item's lines should be, or None if they are right."""
        item, held = self.items[number], self._comments[number]
        comment, was = self._given.get(number), self._was.get(number)
        # A comment that the book has never seen is the owner's own, and is left where it is.
        kept = [item.indent + with_flags(c.body, None) for c in held if c.old is None and c is not comment]
        if comment is None:
            flags = _flags_for(item, was.entry) if was and was.written_id and not was.comments else None
            if was and flags is not None and read_text(item.text_lines) != was.entry.text:
                # A bare bullet's id follows its text, so it is written down before the new layout changes it.
                return [*item.own_lines, item.indent + write_comment(was.entry, flags), *kept]
            return None if len(kept) == len(held) else [*item.own_lines, *kept]
        flags = _flags_for(item, comment.old) if comment.old else None
        if (
            comment.old
            and flags is not None
            and comment.old.text.count("__") > read_text(item.text_lines, flags).count("__")
        ):
            lines, flags = bullet_lines(comment.old.text, item.marker)  # a formatter took `__init__` for bold
            return [*lines, item.indent + with_flags(comment.body, flags), *kept]
        if held and held[0] is comment and len(kept) == len(held) - 1 and flags in (None, item.flags):
            return None
        return [*item.own_lines, item.indent + with_flags(comment.body, flags), *kept]


def _in_order(page: Page) -> list[Item]:
    return sorted([*page.items, *page.others], key=lambda item: item.start)


def _spellings(item: Item) -> set[str]:
    return {without_layout(read_text(item.text_lines, flags)) for flags in ((), (WRAPPED, ESCAPED))}


def _flags_for(item: Item, old: Entry) -> tuple[str, ...] | None:
    """How to read the item so that it says what the entry said, if it differs in layout only."""
    if item.entry.text == old.text:
        return item.flags
    choices = (item.flags, (), (WRAPPED,), (ESCAPED,), (WRAPPED, ESCAPED))
    readings = {flags: read_text(item.text_lines, flags) for flags in choices}
    exact = (flags for flags, text in readings.items() if text == old.text)
    loose = [flags for flags, text in readings.items() if without_layout(text) == without_layout(old.text)]
    as_many_lines = (flags for flags in loose if readings[flags].count("\n") == old.text.count("\n"))
    return next(chain(exact, as_many_lines, loose), None)


def _likeness(text: str, old: str) -> float:
    """From 0 to 1. A text that another was joined to, or indented under, still starts as it did."""
    if old and without_layout(text).startswith(without_layout(old)):
        return 1.0
    new_words, old_words = set(words(text)), set(words(old))
    return min(0.99, 2 * len(new_words & old_words) / (len(new_words) + len(old_words) or 1))
