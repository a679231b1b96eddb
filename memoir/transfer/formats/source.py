"""What a reader found: candidate entries, and what it left out and why."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memoir.book.cues import checked_cues
from memoir.book.model import MAX_ENTRY_CHARS, MAX_LABEL_CHARS, MAX_TAGS, Category, Entry, checked_tags, checked_text
from memoir.errors import InvalidInput
from memoir.text.plain_data import fields_of
from memoir.text.secrets import holds_secret, mask
from memoir.text.sentences import encodable, sentence_spans, shorten
from memoir.text.times import day_of, read_moment

PERSONAL = ("user", "preferences")  # what a reader puts here is about the user, whichever repository it was noted in
FEEDBACK = "feedback"  # a preference that was stated in one project, and may be meant for that alone
# A terminal's colours and other codes, whole, then any control character that is left.
_ESCAPE_CODES = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b[ -/]*+[0-~]"
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"


class Skipped(NamedTuple):
    where: str
    text: str
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Found(NamedTuple):
    """Only what comes from a book has an id. An empty category leaves the choice to the import."""

    entry: Entry
    where: str
    continues: bool = False  # it is the rest of a memory that was too long for one entry
    folders: tuple[str, ...] | None = None  # if it holds only in one project: where its source says that is


@dataclass
class Source:
    now: float
    format: str = ""
    found: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    categories: dict[str, Category] = field(default_factory=dict)  # those of a book
    projects: dict[tuple[str, str], str] = field(default_factory=dict)  # a book's keys, by category and section
    is_whole: bool = True  # false if a file of it could not be read

    def add(
        self,
        where: str,
        text: object,
        *,
        category: str = "",
        section: str = "",
        conf: str = "med",
        tags: Iterable[object] = (),
        when: object = None,
        until: str = "",
        archived: bool = False,
        path: tuple[str, ...] = (),
        continues: bool = False,
        folders: tuple[str, ...] | None = None,
    ) -> bool:
        """Take another program's memory, or list why not. Returns whether it was taken."""
        with self.skipping(where, text):
            if not isinstance(text, str):
                raise InvalidInput("it has no text")
            at = day_of(read_moment(when, self.now)) if when else ""
            names = [part for tag in tags if isinstance(tag, str) for part in tag.replace("，", ",").split(",")]
            kept = checked_tags([label(name) for name in names[:MAX_TAGS] if not holds_secret(name)])
            entry = Entry("", checked_text(without_codes(text)), category, label(section), conf, at=at, tags=kept)
            entry = entry._replace(src=f"import:{self.format}", until=until, archived=archived, path=path)
            self.found.append(Found(checked_cues(entry), where, continues, folders))
            return True
        return False

    def add_in_parts(self, where: str, text: str, subject: str = "", continues: bool = False, **fields: Any) -> bool:
        """Like `add`, but a long text is cut between sentences. Each later part is led by `subject`, or the start."""
        if len(text) > MAX_ENTRY_CHARS and holds_secret(text):  # a cut could part a secret from what gives it away
            self.skip(where, text, "the text holds a secret or <private> text, which memoir does not store")
            return False
        lead = f"{shorten(subject or text, MAX_LABEL_CHARS).rstrip('.')}: "
        is_taken, fits = False, len(text) <= MAX_ENTRY_CHARS and not continues
        for number, part in enumerate([text] if fits else _parts(text, MAX_ENTRY_CHARS - len(lead))):
            is_later = continues or number > 0
            is_taken |= self.add(where, lead + part if is_later else part, continues=is_later, **fields)
        return is_taken

    def skip(self, where: str, text: object, reason: str) -> None:
        shown = encodable(mask(without_codes(text[:20_000]))) if isinstance(text, str) else ""
        self.skipped.append(Skipped(where, shorten(shown, 100), shorten(mask(reason), 300)))

    @contextmanager
    def skipping(self, where: str, text: object) -> Iterator[None]:
        """One bad record does not stop the rest."""
        try:
            yield
        except InvalidInput as error:
            self.skip(where, text, str(error))


def label(text: str) -> str:
    """Another program's heading or tag, made to fit."""
    return shorten(encodable(mask(without_codes(text))), MAX_LABEL_CHARS)


def without_codes(text: str) -> str:
    """The text without what was meant for a terminal, as when a tool's coloured output was pasted into a note."""
    return re.sub(_CONTROLS, " ", re.sub(_ESCAPE_CODES, "", text))


def private_lines(text: str) -> set[int]:
    """The numbers, from 0, of the lines that `<private>` tags touch."""
    lines: set[int] = set()
    line = position = 0
    for span in re.finditer(r"(?is)(?<!`)<private>.*?(?:</private>|\Z)", text):
        line, position = line + text.count("\n", position, span.start()), span.start()
        lines.update(range(line, line + span[0].count("\n") + 1))
    return lines


def _parts(text: str, limit: int) -> list[str]:
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if spans and end - spans[-1][0] <= limit:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    return [text[start:end] for start, end in spans]
