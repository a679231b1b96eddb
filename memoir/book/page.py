"""A category file once it has been read: its lines as they are, and what each of them is."""

from dataclasses import dataclass, field

from memoir.book.model import Category, Entries, Entry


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
