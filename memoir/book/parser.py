"""Reading a category file. markdown-it-py says what each line is; the lines themselves are kept as they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoir.book.comment import COMMENT, project_in, read_fields, split_comments, unescape, unwrap_comments
from memoir.book.escaping import read_text, unescape_heading
from memoir.book.model import TYPED, Category, Entries, Entry, derive_id
from memoir.errors import InvalidInput
from memoir.text.encoding import BOM

__all__ = ["TASK", "Item", "Page", "Section", "parse"]

MAX_LIST_DEPTH = 40
TASK = re.compile(r"\\?\[[ xX]\\?\](?:\s|$)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])(?:[ \t]{1,4}(?![ \t])|[ \t\xa0\u3000]?)")
# What a Mac's Option key or a Chinese input method puts after a hyphen looks like a space, and is meant as one.
_ODD_SPACE = re.compile(r"(?<![^\r\n])([-+]|\*(?!.*\*)|\d{1,9}[.)])[\xa0\u3000]")
_UNREAD = Entry("", "", "")


@dataclass
class Item:
    """An entry and the lines that hold it."""

    entry: Entry
    start: int
    end: int
    marker: str  # from the start of the line to the text, such as "- " or " 1. "
    comment: int | None  # the line of the metadata; None for a bullet that the owner typed bare
    own_lines: list[str]  # its lines without memoir's comments and without line endings
    comments: list[str]  # the body of each memoir comment in its lines; the first is the entry's
    flags: tuple[str, ...] = ()  # how its lines are read; see `escaping`
    written_id: str = ""  # differs from the entry's if another entry has the same

    @property
    def text_lines(self) -> list[str]:
        """Those of its own lines that are not blank, without the bullet and the bullet's indentation."""
        if not self.own_lines:
            return []
        width = len(self.marker.expandtabs(4))
        lines = [self.own_lines[0][len(self.marker) :], *(_dedent(line, width) for line in self.own_lines[1:])]
        return [line.rstrip() for line in lines if line.strip()]

    @property
    def indent(self) -> str:
        return indent_under(self.marker)


@dataclass
class Section:
    title: str  # empty for the part under a "#" heading, or above every heading
    start: int
    body: int  # the first line after the heading and its comments
    project: str = ""  # the value of its `project=`: one key or several, newest last
    key_lines: range | None = None  # where that stands, unless it is in the heading
    has_prose: bool = False
    items: list[Item] = field(default_factory=list)


@dataclass
class Page:
    category: Category
    archived: bool
    bom: str
    lines: list[str]
    sections: list[Section]
    title_lines: range | None = None
    warnings: list[str] = field(default_factory=list)
    # Lines that are no entries but can end up with an entry's comment: tasks, empty bullets, a comment on its own.
    others: list[Item] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.bom + "".join(self.lines)

    @property
    def newline(self) -> str:
        first = self.lines[0] if self.lines else ""
        return first[len(first.rstrip("\r\n")) :] or "\n"

    @property
    def items(self) -> list[Item]:
        return [item for section in self.sections for item in section.items]

    @property
    def entries(self) -> Entries:
        return {item.entry.id: item.entry for item in self.items}

    @property
    def has_prose(self) -> bool:
        return any(section.has_prose for section in self.sections)

    @property
    def prose(self) -> list[tuple[int, list[str]]]:
        """Each run of lines that are neither blank nor an entry's, headings too, with the number of its first."""
        in_entries = {number for item in self.items for number in range(item.start, item.end)}
        runs = groupby(enumerate(self.lines), lambda pair: pair[0] not in in_entries and bool(pair[1].strip()))
        numbered = (list(run) for is_prose, run in runs if is_prose)
        return [(run[0][0], [line.rstrip("\r\n") for _, line in run]) for run in numbered]

    @property
    def projects(self) -> dict[str, str]:
        """The value of each `project=`, by section. The one under the title has the section ""."""
        return {section.title: section.project for section in self.sections if section.project}


def indent_under(marker: str) -> str:
    """What puts a line inside the item that has this bullet."""
    return " " * max(len(marker.expandtabs(4)), len(marker.rstrip()) + 1)


def _dedent(line: str, width: int) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    if indent.startswith(" " * width):
        return line[width:]  # a tab after it may be a Makefile's
    return " " * max(0, len(indent.expandtabs(4)) - width) + line.lstrip()


def parse(text: str, name: str, archived: bool = False) -> Page:
    """Any text is a page, and `page.text` gives it back unchanged."""
    bom = BOM if text.startswith(BOM) else ""
    return _Parser(Page(Category(name, name), archived, bom, _LINE.findall(text[len(bom) :]), [])).read()


class _Parser:
    def __init__(self, page: Page) -> None:
        self.page = page
        # Each comment is read as one line, however it was wrapped. `ends` says where a wrapped one really ends.
        self.lines, self.ends = unwrap_comments(page.lines)

    def read(self) -> Page:
        page, lines = self.page, self.lines
        covered = _front_matter(lines)
        page.sections.append(Section("", 0, covered, has_prose=covered > 0))
        for block in _blocks(_tokens("\n" * covered + _ODD_SPACE.sub(r"\1 ", "".join(lines[covered:])))):
            start, end = block[0].map or (0, 0)
            if start < covered:
                continue
            # Link definitions leave no token.
            page.sections[-1].has_prose |= any(line.strip() for line in lines[covered:start])
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            covered = self.ends.get(end - 1, end)
            self._read_block(block, start, covered)
        page.sections[-1].has_prose |= any(line.strip() for line in lines[covered:])
        page_keys = page.projects.get("", "")
        for section in page.sections:
            self._read_entries(section, project=(section.project or page_keys).rpartition(",")[2])
        _separate_ids(page.items)
        return page

    def _read_block(self, block: list[Token], start: int, end: int) -> None:
        page, section, kind = self.page, self.page.sections[-1], block[0]
        if kind.type == "list_item_open":
            # A closed fence hides a comment; one left open has merely swallowed the entry's own.
            fenced = {n for t in block if t.type == "fence" and t.map for n in range(t.map[0], t.map[1] - 1)}
            marker = _MARKER.match(self.lines[start])
            section.items.append(self._item(start, end, marker[0] if marker else "", fenced))
        elif kind.tag == "h1" and page.title_lines:
            page.sections.append(Section("", start, end, has_prose=True))
        elif kind.tag in ("h1", "h2"):
            heading, comments = split_comments(" ".join(block[1].content.split()))
            title = unescape_heading(heading.strip())
            page.sections.append(Section(title if kind.tag == "h2" else "", start, end, project_in("|".join(comments))))
            if comments and not page.sections[-1].project:
                page.others.append(self._item(start, end, "", set()))
            if kind.tag == "h1":
                page.title_lines = range(start, end)
                page.category = page.category._replace(title=title or page.category.name)
        elif not (kind.type == "html_block" and self._read_comment(start, end)):
            self._read_prose(kind.type, start, end)

    def _read_prose(self, kind: str, start: int, end: int) -> None:
        page = self.page
        page.sections[-1].has_prose = True
        if kind == "paragraph_open" and self.lines[start].lstrip()[:1] in "•◦▪●・":
            page.warnings.append(f"line {start + 1}: only a line that starts with `- ` is read as an entry")
        if kind == "html_block" and any(_MARKER.match(line) for line in self.lines[start + 1 : end]):
            page.warnings.append(f"line {start + 1}: the bullets inside this HTML are not read as entries")
        if kind != "fence" and (item := self._item(start, end, "", set())).comments:
            page.others.append(item)

    def _read_comment(self, start: int, end: int) -> bool:
        """Take a top-level comment as a project key, an entry's unindented metadata or the description."""
        page, section = self.page, self.page.sections[-1]
        text = "".join(self.lines[start:end]).strip()
        is_under_heading = not (section.items or section.has_prose)
        if found := COMMENT.match(text):
            if project := project_in(found[1]):
                section.project, section.key_lines = project, range(start, end)
                section.body = end if is_under_heading else section.body
                return True
            last = section.items[-1] if section.items else None
            if last is None or last.comments or "".join(self.lines[last.end : start]).strip():
                return False
            last.end, last.comment, last.comments = end, start, [found[1]]
            return True
        is_under_title = page.title_lines and section.start == page.title_lines.start and not section.title
        is_comment = re.fullmatch(r"(?s)<!--.*-->", text) and not split_comments(text)[1]
        if is_under_title and is_under_heading and is_comment and not page.category.description:
            page.category = page.category._replace(description=unescape(" ".join(text[4:-3].split())))
            section.body = end
            return True
        return False

    def _item(self, start: int, end: int, marker: str, fenced: set[int]) -> Item:
        """The lines, with memoir's comments taken out of them."""
        item = Item(_UNREAD, start, end, marker, None, [], [])
        number = start
        while number < end:
            if number in fenced:
                item.own_lines.append(self.page.lines[number].rstrip("\r\n"))
                number += 1
                continue
            line, comments = split_comments(self.lines[number].rstrip("\r\n"))
            if comments and item.comment is None:
                item.comment = number
            item.comments += comments
            if not comments:
                item.own_lines.append(line)
            elif line.strip():
                item.own_lines.append(line.rstrip())
            number = self.ends.get(number, number + 1)
        while item.own_lines and not item.own_lines[-1].strip():
            item.own_lines.pop()
        return item

    def _read_entries(self, section: Section, project: str) -> None:
        """Give each bullet its entry, and set aside those that are none: empty ones, and the owner's tasks."""
        page, bullets, section.items = self.page, section.items, []
        place = {"category": page.category.name, "section": section.title, "archived": page.archived}
        for item in bullets:
            fields, warnings = read_fields(item.comments[0]) if item.comments else ({"conf": "high", "src": TYPED}, ())
            known = {**place, **fields, "project": project}
            item.flags = known.pop("flags", ())
            text = read_text(item.text_lines, item.flags)
            item.entry = Entry(**{"id": fields.get("id") or derive_id(text), "text": text, **known})
            if text and (item.comments or not TASK.match(text)):
                section.items.append(item)
                page.warnings += [f"line {item.start + 1}: {warning}" for warning in warnings]
            else:
                section.has_prose = True
                page.others.append(item)


@cache
def _markdown() -> MarkdownIt:
    # Past maxNesting the parser silently swallows the rest of the file; a list level takes two.
    return MarkdownIt("commonmark", {"maxNesting": 2 * MAX_LIST_DEPTH + 10}).disable("inline")


def _front_matter(lines: list[str]) -> int:
    """How many lines the front matter takes, with any blank lines above it."""
    first = next((n for n, line in enumerate(lines) if line.strip()), len(lines))
    opening = [line.strip() for line in lines[first : first + 2]]
    if len(opening) < 2 or opening[0] not in ("---", "+++"):
        return 0
    for end in range(first + 1, len(lines)):
        if lines[end].rstrip() in (opening[0], "..."):
            has_keys = any(re.match(r"""[\w"'][^:=]*[:=]""", line) for line in lines[first:end])
            return end + 1 if has_keys else 0
    return 0


def _blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokens of each top-level block, a list giving one block an item."""
    block: list[Token] = []
    depth = 0
    for token in tokens:
        if token.level > 2 * MAX_LIST_DEPTH + 2:
            line = (token.map or block[0].map or [0])[0] + 1
            raise InvalidInput(f"line {line} is nested more than {MAX_LIST_DEPTH} deep")
        if token.level == 0 and "_list_" in token.type:
            continue
        block.append(token)
        depth += token.nesting
        if depth == 0:
            yield block
            block = []


def _separate_ids(items: list[Item]) -> None:
    """A copied line shares its original's id. The first with a comment keeps it; the others derive one."""
    taken = {item.entry.id for item in items}
    copies: dict[str, int] = {}
    for item in sorted(items, key=lambda item: item.comment is None):
        id = item.written_id = item.entry.id
        if id not in copies:
            copies[id] = 0
            continue
        while item.entry.id in taken:
            copies[id] += 1
            item.entry = item.entry._replace(id=derive_id(id, copies[id]))
        taken.add(item.entry.id)


def _tokens(text: str) -> list[Token]:
    """A file that has been written is parsed again for the index and the next change, so small ones are kept."""
    return _cached_tokens(text) if len(text) < 2**18 else _markdown().parse(text)


@lru_cache(maxsize=8)
def _cached_tokens(text: str) -> list[Token]:
    return _markdown().parse(text)
