"""What the model is asked."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from importlib.resources import files

from memoir.book.model import CAPTURED, TYPED, Category, Entry
from memoir.text.message import Message, Project
from memoir.text.secrets import mask
from memoir.text.sentences import one_line
from memoir.text.times import day_of

_OUR_MARKUP = r"(?i)<(?=!--|\s*/?\s*(?:book|archive|earlier|conversation|user|assistant)\b)"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


@dataclass(frozen=True)
class Request:
    categories: list[Category]
    entries: list[Entry]  # the book, then the archived entries on offer; numbered from 1
    messages: list[Message]
    earlier: list[Message] = field(default_factory=list)  # the last exchange that was consumed
    project: Project = field(default_factory=Project)
    projects: dict[tuple[str, str], str] = field(default_factory=dict)  # keys, by category and section
    language: str = ""
    page_limit: int = 12
    book_limit: int = 40
    translate: bool = False

    @property
    def book(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.archived]

    @property
    def crowded(self) -> dict[str, int]:
        """The size of each category that is over its limit."""
        sizes = Counter(entry.category for entry in self.book)
        return {name: size for name, size in sizes.items() if size > self.page_limit}

    @property
    def overgrown(self) -> bool:
        return len(self.book) > self.book_limit


def instructions() -> str:
    """The same bytes for every book, so that a provider can cache them."""
    return files(__package__).joinpath("prompt.md").read_text(encoding="utf-8")


def render(request: Request) -> str:
    numbers = {entry.id: number for number, entry in enumerate(request.entries, 1)}
    archive = [_entry_line(entry, numbers) for entry in request.entries if entry.archived]
    about = [f"Date: {_date(request.messages[0])}"] if request.messages else []
    if request.project.name:
        about.append(f"Repository: {as_data(one_line(request.project.name))}")
    blocks = {
        "book": _book_lines(request, numbers),
        "archive": archive,
        "earlier": _message_lines(request.earlier, None),
        "conversation": [*about, *_message_lines(request.messages, request.messages[:1])] or ["(nothing new)"],
    }
    parts = ["\n".join([f"<{tag}>", *lines, f"</{tag}>"]) for tag, lines in blocks.items() if lines or tag == "book"]
    return "\n\n".join([*parts, "\n".join(_task(request))])


def shown_text(entry: Entry) -> str:
    """On one line, and without a secret that the owner may have typed."""
    return one_line(mask(entry.text))


def as_data(text: str) -> str:
    """Text that can neither close a block of the request nor open a comment."""
    return re.sub(_OUR_MARKUP, "&lt;", text)


def _book_lines(request: Request, numbers: dict[str, int]) -> list[str]:
    lines = []
    for category in request.categories:
        lines.append(f"# {as_data(mask(category.title))}")
        if purpose := category.description.partition(" · ")[0]:
            lines.append(f"<!-- {as_data(mask(purpose)).replace('-->', '--&gt;')} -->")
        entries = [entry for entry in request.book if entry.category == category.name]
        for section in sorted(dict.fromkeys(entry.section for entry in entries), key=bool):
            key = request.projects.get((category.name, section))
            mine = "this" if key == request.project.key else "another"
            flag = f" <!-- {mine} project -->" if key and request.project.key else ""
            if section:
                lines.append(f"## {as_data(mask(section))}{flag}")
            lines += [_entry_line(entry, numbers) for entry in entries if entry.section == section]
    return lines


def _entry_line(entry: Entry, numbers: dict[str, int]) -> str:
    tags = ", ".join(tag for tag in entry.tags if tag != "auto")
    links = ",".join(str(numbers[link.target]) for link in entry.links if link.target in numbers)
    values = {"conf": entry.conf, "imp": entry.imp, "at": entry.at, "tags": mask(tags), "to": links}
    marks = {"pin": entry.pin, "typed": entry.src == TYPED, "auto": entry.src == CAPTURED}
    flags = [f"{key}={value}" for key, value in values.items() if value] + [mark for mark, on in marks.items() if on]
    comment = as_data(" | ".join(flags)).replace("-->", "--&gt;")
    return f"- [{numbers[entry.id]}] {as_data(shown_text(entry))} <!-- {comment} -->"


def _message_lines(messages: list[Message], dated: list[Message] | None) -> list[str]:
    lines = []
    day = day_of(dated[0].time) if dated else None
    for message in messages:
        if day not in (None, day_of(message.time)):
            day = day_of(message.time)
            lines.append(f"Date: {_date(message)}")
        lines.append(f"<{message.role}>{as_data(message.text)}</{message.role}>")
    return lines


def _date(message: Message) -> str:
    return f"{_WEEKDAYS[time.localtime(message.time).tm_wday]} {day_of(message.time)}"


def _task(request: Request) -> list[str]:
    language = as_data(request.language)
    if request.translate:
        return [
            f"Translate every entry, its tags, and every section and category title into {language}. "
            "Keep names, numbers and identifiers as they are. Give no `said`. Add, merge and drop nothing."
        ]
    task = []
    if request.earlier:
        task.append("The earlier exchange is only there to explain the new one; it has been dealt with.")
    task.append(
        f"Write what comes from the conversation, with its tags and any new section or category title, in {language}, "
        "whatever language the conversation is in."
        if language
        else "Write what comes from the conversation, with its tags and any new title, "
        "in the language that the user writes in."
    )
    titles = {category.name: as_data(category.title) for category in request.categories}
    over = [
        f'"{titles[name]}" has {size} entries and room for {request.page_limit}'
        for name, size in request.crowded.items()
    ]
    if request.overgrown:
        over.append(f"the book has {len(request.book)} entries and room for {request.book_limit}")
    if over:
        task.append(
            f"Tidy: {'; '.join(over)}. Merge entries that overlap, split a crowded category by topic, "
            f"and archive what matters least. Shed no more than {max(1, len(request.book) // 3)} entries this time, "
            "merges included; the rest can wait."
        )
    return [*task, "Now return the whole book."]
