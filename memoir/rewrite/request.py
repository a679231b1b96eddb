"""What the model is asked: the book as this conversation sees it, the conversation, and the task."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from importlib.resources import files

from memoir.book.model import AUTO_TAG, CAPTURED, TYPED, Category, Entry
from memoir.text.message import Message, Project
from memoir.text.secrets import mask
from memoir.text.sentences import one_line
from memoir.text.times import day_of

_OUR_MARKUP = r"(?i)<(?=!--|\s*/?\s*(?:book|archive|earlier|conversation|user|assistant|handover)\b)"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


@dataclass(frozen=True)
class Request:
    categories: list[Category]  # the personal ones, and the pages of the projects that are shown
    entries: list[Entry]  # of those, then the archived entries on offer; numbered from 1
    messages: list[Message]
    earlier: list[Message] = field(default_factory=list)  # the last exchange that was consumed
    project: Project = field(default_factory=Project)  # with its newest key
    pages: dict[str, str] = field(default_factory=dict)  # the project of each category that is a page, by name
    language: str = ""
    page_limit: int = 12
    book_limit: int = 40
    project_limit: int = 80
    translate: bool = False
    handover: str | None = None  # the one so far; None if none is wanted
    # These are not sent.
    session: str = ""
    scripted: bool = False
    given: tuple[str, ...] = ()  # what memoir told that session, beyond the entries that are shown

    @property
    def book(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.archived]

    @property
    def crowded(self) -> dict[str, int]:
        """The size of each personal category that is over its limit."""
        sizes = Counter(entry.category for entry in self.book if not entry.project)
        return {name: size for name, size in sizes.items() if size > self.page_limit}

    @property
    def overgrown(self) -> dict[str, int]:
        """The size of each project that is over its limit, by key. The personal pages have the key ""."""
        sizes = Counter(entry.project for entry in self.book)
        return {key: size for key, size in sizes.items() if size > self.limit_of(key)}

    def limit_of(self, project: str) -> int:
        return self.project_limit if project else self.book_limit


def instructions() -> str:
    """The same bytes for every book, so that a provider can cache them."""
    return files(__package__).joinpath("prompt.md").read_text(encoding="utf-8")


def render(request: Request) -> str:
    numbers = {entry.id: number for number, entry in enumerate(request.entries, 1)}
    about = [f"Date: {_date(request.messages[0])}"] if request.messages else []
    if request.project.name:
        about.append(f"Repository: {as_data(one_line(request.project.name))}")
    blocks = {
        "book": _book_lines(request, numbers),
        "archive": [_entry_line(entry, numbers, request) for entry in request.entries if entry.archived],
        "handover": [as_data(request.handover)] if request.handover else [],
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
    lines, book = [], request.book
    for category in request.categories:
        page = request.pages.get(category.name, "")
        lines.append(f"# {as_data(mask(category.title))}{_project_mark(page, request)}")
        if purpose := category.description.partition(" · ")[0]:
            lines.append(f"<!-- {as_data(mask(purpose)).replace('-->', '--&gt;')} -->")
        entries = [entry for entry in book if entry.category == category.name]
        for section in sorted(dict.fromkeys(entry.section for entry in entries), key=bool):
            under = [entry for entry in entries if entry.section == section]
            if section:
                own = under[0].project if under[0].project != page else ""
                lines.append(f"## {as_data(mask(section))}{_project_mark(own, request)}")
            lines += [_entry_line(entry, numbers, request) for entry in under]
    return lines


def _project_mark(key: str, request: Request) -> str:
    if not key:
        return ""
    return " <!-- this project -->" if key == request.project.key else " <!-- another project -->"


def _entry_line(entry: Entry, numbers: dict[str, int], request: Request) -> str:
    tags = ", ".join(tag for tag in entry.tags if tag != AUTO_TAG)
    links = ",".join(str(numbers[link.target]) for link in entry.links if link.target in numbers)
    values = {
        "conf": entry.conf,
        "imp": entry.imp,
        "at": entry.at,
        "until": entry.until,
        "tags": mask(tags),
        "to": links,
    }
    marks = {
        "pin": entry.pin,
        "typed": entry.src == TYPED,
        "auto": entry.src == CAPTURED,
        "finding": bool(entry.found),
        "this project": entry.archived and bool(entry.project) and entry.project == request.project.key,
    }
    flags = [f"{key}={value}" for key, value in values.items() if value] + [mark for mark, on in marks.items() if on]
    comment = as_data(" | ".join(flags)).replace("-->", "--&gt;")
    return f"- [{numbers[entry.id]}] {as_data(shown_text(entry))} <!-- {comment} -->"


def _message_lines(messages: list[Message], dated: list[Message] | None) -> list[str]:
    """With a line for each new day after that of `dated`, if that is given."""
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
    if request.messages and not request.project.key:
        task.append("This conversation is outside any repository, so there are no findings.")
    if language:
        task.append(
            f"Write what comes from the conversation, with its tags and any new section or category title, "
            f"in {language}, whatever language the conversation is in."
        )
    else:
        task.append(
            "Write what comes from the conversation, with its tags and any new title, "
            "in the language that the user writes in."
        )
    ending = (
        "Now return the whole book." if request.handover is None else "Now return the whole book, then the handover."
    )
    return [*task, *_tidying(request), ending]


def _tidying(request: Request) -> list[str]:
    titles = {category.name: as_data(mask(category.title)) for category in request.categories}
    task = [
        f'Tidy: "{titles[name]}" has {size} entries and room for {request.page_limit}. '
        "Merge those that overlap, or split it into categories by topic."
        for name, size in request.crowded.items()
    ]
    for key, size in request.overgrown.items():
        limit = request.limit_of(key)
        title = next((titles[entry.category] for entry in request.book if entry.project == key), "")
        what = f'the project under "{title}" has' if key else "the personal pages have"
        # A tenth more than the surplus, so that the next entry does not call for tidying again.
        most = max(1, min(size - limit + limit // 10, size // 3))
        task.append(
            f"Tidy: {what} {size} entries and room for {limit}. Merge those that overlap, and archive what matters "
            f"least. Shed no more than {most} entries of those this time, merges included, and still add what is new."
        )
    return task
