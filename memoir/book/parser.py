"""Reading a category file. markdown-it-py says what each line is; the lines themselves are kept as they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoir.book.comment import COMMENT, pairs, read_fields, unescape
from memoir.book.escaping import unescape_heading, unescape_line
from memoir.book.model import TYPED, Category, Entries, Entry, derive_id
from memoir.errors import InvalidInput

BOM = "\ufeff"
MAX_LIST_DEPTH = 40
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])(?:[ \t]{1,4}(?![ \t])|[ \t\xa0\u3000]?)")
# What a Mac's Option key or a Chinese input method puts after a hyphen looks like a space, and is meant as one.
_ODD_SPACE = re.compile(r"(?<![^\r\n])([-+]|\*(?!.*\*)|\d{1,9}[.)])[\xa0\u3000]")


@dataclass
class Item:
    """An entry and the lines that hold it."""

    entry: Entry
    start: int
    end: int
    marker: str  # from the start of the line to the text, such as "- " or " 1. "
    comment: int | None  # the line of the metadata; None for a bullet that the owner typed bare
    written_id: str = ""  # differs from the entry's if another entry has the same


@dataclass
class Section:
    title: str  # empty for the part under a "#" heading, or above every heading
    start: int
    body: int  # the first line after the heading and its comment
    project: str = ""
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

    @property
    def text(self) -> str:
        return self.bom + "".join(self.lines)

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
    def projects(self) -> dict[str, str]:
        """The project key of each section that has one."""
        return {section.title: section.project for section in self.sections if section.project}


def parse(text: str, name: str, archived: bool = False) -> Page:
    """Any text is a page, and `page.text` gives it back unchanged."""
    bom = BOM if text.startswith(BOM) else ""
    lines = _LINE.findall(text[len(bom) :])
    skipped = _front_matter(lines)
    page = Page(Category(name, name), archived, bom, lines, [Section("", 0, skipped, has_prose=skipped > 0)])
    tokens = _tokens("\n" * skipped + _ODD_SPACE.sub(r"\1 ", "".join(lines[skipped:])))
    covered = skipped
    for block in _blocks(tokens):
        start, end = block[0].map or (0, 0)
        if start < covered:
            continue
        # Link definitions leave no token.
        page.sections[-1].has_prose |= any(line.strip() for line in lines[covered:start])
        _read_block(page, block, start, end)
        covered = end
    page.sections[-1].has_prose |= any(line.strip() for line in lines[covered:])
    _separate_ids(page.items)
    return page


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


def _read_block(page: Page, block: list[Token], start: int, end: int) -> None:
    section, kind = page.sections[-1], block[0]
    if kind.type == "list_item_open":
        _read_item(page, block, start, end)
    elif kind.tag in ("h1", "h2") and not (kind.tag == "h1" and page.title_lines):
        title, project = _split_project(" ".join(block[1].content.split()))
        page.sections.append(Section(title if kind.tag == "h2" else "", start, end, project))
        if kind.tag == "h1":
            page.title_lines = range(start, end)
            page.category = page.category._replace(title=title or page.category.name)
    elif kind.tag == "h1":
        page.sections.append(Section("", start, end, has_prose=True))
    elif not (kind.type == "html_block" and _read_comment(page, start, end)):
        section.has_prose = True
        if kind.type == "paragraph_open" and page.lines[start].lstrip()[:1] in "•◦▪●・":
            page.warnings.append(f"line {start + 1}: only a line that starts with `- ` is read as an entry")
        if kind.type == "html_block" and any(_MARKER.match(line) for line in page.lines[start + 1 : end]):
            page.warnings.append(f"line {start + 1}: the bullets inside this HTML are not read as entries")


def _split_project(heading: str) -> tuple[str, str]:
    found = COMMENT.search(heading)
    project = _project_of(found[1]) if found else ""
    return unescape_heading(heading[: found.start()].strip() if found else heading), project


def _project_of(body: str) -> str:
    return next((unescape(value) for key, value, _ in pairs(body) if key == "project"), "")


def _read_comment(page: Page, start: int, end: int) -> bool:
    """Take a top-level comment as a project key, an entry's unindented metadata or the description."""
    section = page.sections[-1]
    text = "".join(page.lines[start:end]).strip()
    if found := COMMENT.match(text):
        if section.title and (project := _project_of(found[1])):
            section.project = project
            section.body = section.body if section.items or section.has_prose else end
            return True
        last = section.items[-1] if section.items else None
        if last is None or last.comment is not None or "".join(page.lines[last.end : start]).strip():
            return False
        last.entry = _entry(page, last.entry.text, found[1], start)
        last.end, last.comment = end, start
        return True
    under_title = page.title_lines and section.body == page.title_lines.stop
    if under_title and not (section.items or section.has_prose) and re.fullmatch(r"(?s)<!--.*-->", text):
        page.category = page.category._replace(description=unescape(" ".join(text[4:-3].split())))
        section.body = end
        return True
    return False


def _read_item(page: Page, block: list[Token], start: int, end: int) -> None:
    while end > start + 1 and not page.lines[end - 1].strip():
        end -= 1
    lines = [line.rstrip("\r\n") for line in page.lines[start:end]]
    found = _MARKER.match(lines[0])
    marker = found[0] if found else ""
    # A closed fence hides a comment; one left open has merely swallowed the entry's own.
    fences = (range(t.map[0], t.map[1] - 1) for t in block if t.type == "fence" and t.map)
    fenced = {line - start for fence in fences for line in fence}
    body, comment = None, None
    for offset, line in enumerate(lines):
        if "<!--" in line and offset not in fenced and (found := COMMENT.search(line)):
            body, comment = found[1], start + offset
            lines[offset] = line[: found.start()]
            break
    width = len(marker.expandtabs(4))
    rest = (_dedent(line, width) for line in lines[1:] if line.strip())
    text = "\n".join(unescape_line(line.rstrip()) for line in (lines[0][len(marker) :], *rest)).strip()
    if text:
        entry = _entry(page, text, body, start)
        page.sections[-1].items.append(Item(entry, start, end, marker, comment))
    else:
        page.sections[-1].has_prose = True


def _dedent(line: str, width: int) -> str:
    indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
    return " " * max(0, indent - width) + line.lstrip()


def _entry(page: Page, text: str, comment: str | None, line: int) -> Entry:
    fields, warnings = ({"conf": "high", "src": TYPED}, ()) if comment is None else read_fields(comment)
    page.warnings += [f"line {line + 1}: {warning}" for warning in warnings]
    place = {"category": page.category.name, "section": page.sections[-1].title, "archived": page.archived}
    return Entry(**{"id": fields.get("id") or derive_id(text), "text": text, **place, **fields})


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
