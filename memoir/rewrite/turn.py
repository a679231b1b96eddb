"""One turn of the rewrite: what the model is shown of the book, and how the turn's edits reach a draft."""

from typing import NamedTuple

from memoir.book.model import CAPTURED
from memoir.errors import ModelError
from memoir.recall.search import search_archive
from memoir.rewrite import by_model, by_rules, guards
from memoir.rewrite.apply import apply
from memoir.rewrite.edit import Scene
from memoir.rewrite.inbox import MODEL, RULES, Backlog
from memoir.rewrite.placement import tidy_categories
from memoir.rewrite.reply import Reply
from memoir.rewrite.request import Request
from memoir.store.cursor import unconsumed
from memoir.store.draft import Draft
from memoir.text.message import Message

MAX_REWRITTEN_ENTRIES = 1000
MAX_OFFERED = 10  # archived entries on the topic


class Turn(NamedTuple):
    chunk: Backlog
    readings: list[by_rules.Reading]
    request: Request | None = None  # None where the rules do the job alone
    reply: Reply | None = None


def too_large(size: int) -> str:
    """What to tell the owner if a book of this size cannot be rewritten; else nothing."""
    if size <= MAX_REWRITTEN_ENTRIES:
        return ""
    remedy = "move some to the archive with `memoir archive ID...`, or move a file into archive/"
    return f"the book has {size:,} entries and a rewrite takes {MAX_REWRITTEN_ENTRIES:,}; {remedy}"


def select(draft: Draft, turn: Turn, earlier: list[Message], translate: bool = False) -> Request:
    """The model sees what the rules take from the turn, so that it can reword or retire that."""
    if problem := too_large(len(draft.book)):
        raise ModelError(problem)
    edit_by_rules(draft, turn)
    order = {name: rank for rank, name in enumerate(draft.categories)}
    book = sorted(draft.book.values(), key=lambda entry: (entry.src == CAPTURED, order[entry.category]))
    topic = "\n".join(message.text for message in turn.chunk.messages if message.role == "user")
    on_topic = search_archive(draft.layout, topic, MAX_OFFERED) if topic else []
    offered = [entry for entry in draft.peek(entry.id for entry in on_topic).values() if entry.archived]
    return Request(
        list(draft.categories.values()),
        [*book, *offered],
        turn.chunk.messages,
        earlier,
        turn.chunk.project,
        dict(draft.projects),
        draft.settings["memoryLanguage"],
        draft.settings["pageEntryLimit"],
        draft.settings["bookEntryLimit"],
        translate,
    )


def edit_by_rules(draft: Draft, turn: Turn) -> None:
    """Guard and apply the rules' edits, for the messages that they have not had."""
    done = set(draft.consumed)
    fresh = [m for m in unconsumed(draft.layout, RULES, turn.chunk.messages) if m.key + RULES not in done]
    draft.consumed += [message.key + RULES for message in fresh]
    if draft.settings["autoExtract"]:
        keys = {message.key for message in fresh}
        readings = [reading for reading in turn.readings if reading.message.key in keys]
        scene = Scene(draft, Request([], [], fresh, project=turn.chunk.project))
        for edit in guards.allowed(by_rules.edits(readings, turn.chunk, draft), scene):
            apply(edit, scene)


def edit_by_model(draft: Draft, request: Request, reply: Reply) -> None:
    """Guard and apply the reply's edits, against the book as it is now. Raises Unusable if none may be."""
    matches, scene = by_model.match_lines(request, reply), Scene(draft, request)
    guards.shrink(request, matches)
    for edit in guards.allowed(by_model.edits(matches, scene), scene):
        apply(edit, scene)
    guards.account(matches, scene)
    guards.room(scene)
    tidy_categories(reply, scene)
    draft.consumed += [message.key + MODEL for message in request.messages]
