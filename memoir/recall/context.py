"""What goes to the model with a message: at a session's start the book, and then the entries on the topic.

Each of the two is imported where it is used, since a hook seldom needs both.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memoir.book.model import Entry
from memoir.recall import injection
from memoir.recall.audience import ROOM, Audience
from memoir.recall.hits import recent_hits
from memoir.recall.injection import Block, version_of
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.store.sessions import Given
from memoir.text.message import Project
from memoir.text.words import count_tokens

_WRAPPING = 30  # the tags around it all, and the blank lines between its parts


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
    *,
    folder: str = "",
    instruction_files: Sequence[str] = (),
    counts_bytes: bool = True,
    beside: str = "",
) -> Recollection:
    """The memory for one message. `given` is what the model already has, or None if its context has just begun.

    `instruction_files` and `counts_bytes` describe the host, and `beside` is other text that goes out with this.
    """
    audience = Audience(project, now, folder, instruction_files, counts_bytes)
    room = ROOM - audience.size_of(beside) - _WRAPPING
    held = dict(given or {})
    blocks = []
    if given is None:
        room -= len(injection.BASE)
        # A host that takes no text at its start gets it with the first message, whose own entries need room too.
        reserved = min(4 * settings["budgetTokens"], room // 4) if message else 0
        blocks.append(_at_start(layout, settings, audience, session, room - reserved))
        room -= audience.size_of(blocks[0].text)
        held = {entry.id: version_of(entry) for entry in blocks[0].entries}
    if message:
        from memoir.recall.message import choose_for_message

        hits = recent_hits(layout, now)

        def choose(index: Index) -> tuple[Block, Given]:
            kept = dict(held)
            return choose_for_message(index, settings, audience, kept, message, hits, room), kept

        block, held = read_index(layout, choose)
        blocks.append(block)
        held |= {entry.id: version_of(entry) for entry in block.entries}
    text = "\n\n".join(block.text for block in blocks if block.text)
    entries = tuple(entry for block in blocks for entry in block.entries)
    return Recollection(text, entries, [id for block in blocks for id in block.on_topic], held)


def _at_start(layout: Layout, settings: Mapping[str, Any], audience: Audience, session: str, room: int) -> Block:
    from memoir.recall.start import choose_at_start, last_time

    advice = f"{injection.SEARCH}\n\n" if settings["keepConversations"] else ""

    def choose(index: Index) -> Block:
        past = ""
        if settings["snapshot"]:
            past = last_time(layout, index.keys_of_project(audience.project.key), session, audience, room // 3)
        return choose_at_start(index, settings, audience, past, room - len(advice))

    block = read_index(layout, choose)
    return block._replace(text=(advice + block.text).rstrip())
