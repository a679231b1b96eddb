"""What a reader found: candidate entries, and what it left out and why."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from memoir.book.model import MAX_LABEL_CHARS, MAX_TAGS, Category, Entry, checked_tags, checked_text
from memoir.errors import InvalidInput
from memoir.text.secrets import holds_secret, mask
from memoir.text.sentences import encodable, shorten
from memoir.text.times import day_of, read_moment


class Skipped(NamedTuple):
    where: str
    text: str
    reason: str


class Found(NamedTuple):
    """Only what comes from a book has an id. An empty category leaves the choice to the import."""

    entry: Entry
    where: str


@dataclass
class Source:
    now: float
    format: str = ""
    found: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    categories: dict[str, Category] = field(default_factory=dict)  # those of a book
    projects: dict[tuple[str, str], str] = field(default_factory=dict)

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
    ) -> None:
        """Take another program's memory, or list why not."""
        with self.skipping(where, text):
            if not isinstance(text, str):
                raise InvalidInput("it has no text")
            at = day_of(read_moment(when, self.now)) if when else ""
            names = [part for tag in tags if isinstance(tag, str) for part in tag.replace("，", ",").split(",")]
            kept = checked_tags([label(name) for name in names[:MAX_TAGS] if not holds_secret(name)])
            entry = Entry("", checked_text(text), category, label(section), conf, at=at, tags=kept)
            self.found.append(Found(entry._replace(src=f"import:{self.format}"), where))

    def skip(self, where: str, text: object, reason: str) -> None:
        shown = encodable(mask(text[:20_000])) if isinstance(text, str) else ""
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
    return shorten(encodable(mask(text)), MAX_LABEL_CHARS)
