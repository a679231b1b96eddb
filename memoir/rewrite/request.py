"""What the model is asked: the book as this conversation sees it, the conversation, and the task."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files

from memoir.book.cues import KINDS
from memoir.book.model import AUTO_TAG, CAPTURED, TYPED, Category, Entry, has_layout
from memoir.repository.git import Repository
from memoir.store.checkouts import branch_name
from memoir.store.view import View
from memoir.text.message import Message, Project
from memoir.text.off_record import on_the_record
from memoir.text.sentences import one_line
from memoir.text.times import day_of

_OUR_MARKUP = (
    r"(?i)<(?=!--|\s*/?\s*(?:book|archive|earlier|conversation|user|assistant|handover|tool|report|claims|code)\b)"
)
LEFT_OUT = "[off the record]"
_USUAL_IMPORTANCE = 3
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
    branch: str = ""  # `name@commit`, unless the conversation took place on the trunk
    outdated: dict[str, str] = field(default_factory=dict)  # why the code no longer fits an entry, by id
    # These are not sent.
    session: str = ""
    scripted: bool = False
    given: tuple[str, ...] = ()  # what memoir told that session, beyond the entries that are shown

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.project.root)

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


def render(request: Request, view: View) -> str:
    numbers = {entry.id: number for number, entry in enumerate(request.entries, 1)}
    entries = request.entries
    blocks = [_block("book", _book_lines(request, [entry for entry in entries if not entry.archived], numbers, view))]
    if archived := [_entry_line(entry, numbers, request, view) for entry in entries if entry.archived]:
        blocks.append(_block("archive", archived))
    return "\n\n".join([*blocks, *conversation_blocks(request, view), "\n".join(_task(request, view))])


def conversation_blocks(request: Request, view: View) -> list[str]:
    """The conversation, after the handover and the exchange that came before it."""
    about = [f"Date: {_date(request.messages[0])}"] if request.messages else []
    for label, name in (("Repository", request.project.name), ("Branch", branch_name(request.branch))):
        about += [f"{label}: {as_data(one_line(view.masked(name)))}"] if name else []
    earlier, messages = shown_messages(request)
    blocks = {
        "handover": [as_data(request.handover)] if request.handover else [],
        "earlier": _message_lines(earlier, None),
        "conversation": [*about, *_message_lines(messages, messages[:1])] or ["(nothing new)"],
    }
    return [_block(tag, lines) for tag, lines in blocks.items() if lines]


def as_data(text: str) -> str:
    """Text that can neither close a block of the request nor open a comment."""
    return re.sub(_OUR_MARKUP, "&lt;", text)


def as_comment(flags: Iterable[str]) -> str:
    return f"<!-- {as_data(' | '.join(flags)).replace('-->', '--&gt;')} -->"


def _block(tag: str, lines: list[str]) -> str:
    return "\n".join([f"<{tag}>", *lines, f"</{tag}>"])


def _book_lines(request: Request, book: list[Entry], numbers: dict[str, int], view: View) -> list[str]:
    lines = []
    for category in request.categories:
        page = request.pages.get(category.name, "")
        lines.append(f"# {as_data(view.masked(category.title))}{_project_mark(page, request)}")
        if purpose := category.description.partition(" · ")[0]:
            lines.append(as_comment([view.masked(purpose)]))
        entries = [entry for entry in book if entry.category == category.name]
        for section in sorted(dict.fromkeys(entry.section for entry in entries), key=bool):
            under = [entry for entry in entries if entry.section == section]
            if section:
                own = under[0].project if under[0].project != page else ""
                lines.append(f"## {as_data(view.masked(section))}{_project_mark(own, request)}")
            lines += [_entry_line(entry, numbers, request, view) for entry in under]
    return lines


def _project_mark(key: str, request: Request) -> str:
    if not key:
        return ""
    return " <!-- this project -->" if key == request.project.key else " <!-- another project -->"


def _entry_line(entry: Entry, numbers: dict[str, int], request: Request, view: View) -> str:
    """With no more than the model needs, since every turn pays for the whole book."""
    values = {
        "conf": "" if entry.found else entry.conf,
        "imp": "" if entry.imp == _USUAL_IMPORTANCE else entry.imp,
        "at": entry.at,
        "until": entry.until,
        "to": ",".join(str(numbers[link.target]) for link in entry.links if link.target in numbers),
    }
    marks = {
        "stop=unasked" if entry.stop == "unasked" else "stop": entry.stop,
        "pin": entry.pin,
        "typed": entry.src == TYPED,
        "auto": entry.src == CAPTURED,
        "finding": entry.found,
        "untagged": set(entry.tags) <= {AUTO_TAG},
        "this project": entry.archived and entry.project and entry.project == request.project.key,
        f"from branch {branch_name(entry.branch)}": entry.branch,
        f"outdated: {request.outdated.get(entry.id)}": entry.id in request.outdated,
    }
    flags = [f"{key}={value}" for key, value in values.items() if value]
    flags += [view.masked(f"{kind}={cue}") for kind in KINDS for cue in getattr(entry, kind)]
    flags += [view.masked(mark) for mark, is_on in marks.items() if is_on]
    text = as_data(view.masked(entry.text))
    first, *steps = text.split("\n") if has_layout(text) else [one_line(text)]
    return "\n  ".join([f"- [{numbers[entry.id]}] {first} {as_comment(flags)}", *steps])


def shown_messages(request: Request) -> tuple[list[Message], list[Message]]:
    """The earlier messages and the new ones, with a mark for what is left out."""
    said = [*request.earlier, *request.messages]
    pairs = zip(said, on_the_record(said), strict=True)
    shown = [kept if kept == whole else kept._replace(text=kept.text + LEFT_OUT) for whole, kept in pairs]
    return shown[: len(request.earlier)], shown[len(request.earlier) :]


def _message_lines(messages: list[Message], dated: list[Message] | None) -> list[str]:
    """With a line for each new day after that of `dated`, if that is given."""
    lines = []
    day = day_of(dated[0].time) if dated else None
    for message in (message for message in messages if message.text):
        if day not in (None, day_of(message.time)):
            day = day_of(message.time)
            lines.append(f"Date: {_date(message)}")
        lines.append(f"<{message.role}>{as_data(message.text)}</{message.role}>")
    return lines


def _date(message: Message) -> str:
    return f"{_WEEKDAYS[time.localtime(message.time).tm_wday]} {day_of(message.time)}"


def _task(request: Request, view: View) -> list[str]:
    language = as_data(request.language)
    if request.translate:
        return [
            f"Translate every entry, its tags, and every section and category title into {language}. "
            "Keep names, numbers and identifiers as they are. Give no `said`. Add, merge and drop nothing."
        ]
    task = []
    if request.earlier:
        task.append("The earlier exchange is only there to explain the new one; it has been dealt with.")
    if any(entry.archived for entry in request.entries):
        task.append("An archived entry that you list needs evidence, like a new one.")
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
    return [*task, *_tidying(request, view), ending]


def _tidying(request: Request, view: View) -> list[str]:
    titles = {category.name: as_data(view.masked(category.title)) for category in request.categories}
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
