"""What goes to the model with a message: the snapshot, the index of the book, and the entries on the topic."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memoir.book.model import Entry
from memoir.recall import injection
from memoir.recall.choose_at_start import choose_at_start
from memoir.recall.choose_for_message import choose_for_message
from memoir.recall.hits import recent_hits
from memoir.recall.injection import Block, Given
from memoir.recall.snapshot import read_snapshot
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.text.message import Project
from memoir.text.words import count_tokens


class Context(NamedTuple):
    """What to give the model with a message. Read it by attribute: later releases may add fields."""

    base: str = ""
    shell: str = ""
    memory: str = ""
    entries: tuple[Entry, ...] = ()
    reply: str | None = None  # set if the message was a command: show this, and call no model

    @property
    def text(self) -> str:
        """Base, shell and memory, in the tags by which `record` knows them again."""
        return injection.wrap(self.base, self.shell, self.memory)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    def to_dict(self) -> dict[str, Any]:
        entries = [entry.to_dict() for entry in self.entries]
        return {"text": self.text, "tokens": self.tokens, "entries": entries, "reply": self.reply}


class Recollection(NamedTuple):
    text: str
    entries: tuple[Entry, ...]
    on_topic: list[str]
    given: Given  # what the model's context holds afterwards


def recollect(
    layout: Layout,
    settings: Mapping[str, Any],
    project: Project,
    session: str,
    given: Given | None,
    message: str,
    now: float,
) -> Recollection:
    """The memory for one message. `given` is what the model already has, or None if its context has just begun."""
    hits = recent_hits(layout, now)

    def choose(index: Index) -> tuple[list[Block], Given]:
        held = dict(given or {})
        blocks = [choose_at_start(index, settings, project, held, now)] if given is None else []
        if message:
            blocks.append(choose_for_message(index, settings, project, held, now, message, hits))
        return blocks, held

    blocks, held = read_index(layout, choose)
    snapshot = read_snapshot(layout, project, session) if given is None and settings["snapshot"] else ""
    text = "\n\n".join(filter(None, [snapshot, *(block.text for block in blocks)]))
    entries = tuple(entry for block in blocks for entry in block.entries)
    return Recollection(text, entries, [id for block in blocks for id in block.on_topic], held)
