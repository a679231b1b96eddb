"""The edits that a model proposes with its tools. They pass the same guards as a rewrite's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memoir.book.changes import Cause
from memoir.book.model import Entry
from memoir.errors import Refused
from memoir.rewrite import guards
from memoir.rewrite.edit import AGENT, Edit, Kind, Overrule, Scene
from memoir.rewrite.evidence import has_substance
from memoir.rewrite.quotes import Quote, find_quote
from memoir.rewrite.request import Request
from memoir.store import edits
from memoir.store.draft import Draft
from memoir.text.message import Message, Project

Heard = Sequence[Sequence[Message]] | None  # the recent conversations; None where nothing is recorded


class AgentNote(NamedTuple):
    entry: Entry
    duplicate: bool
    conf: str  # the most that the conversation gave it


def note_by_agent(
    draft: Draft, entry: Entry, category: str, section: str, *, said: str, heard: Heard, project: Project
) -> AgentNote:
    """Add an entry from `edits.new_entry`, with no more confidence than the user's words give it."""
    quote = _quote(said, heard)
    entry = entry._replace(said=quote.sentence if quote else "")
    moment = quote.message.time if quote else draft.now
    # Where nothing is recorded, no quote could show that the user has said a forgotten fact again.
    edit = Edit(Kind.ADD, AGENT, after=entry, quote=quote, moment=None if heard is None else moment)
    try:
        entry = guards.check(edit, _scene(draft, heard, project)).entry
    except Overrule as overrule:
        if overrule.reason != guards.FORGOTTEN:
            raise Refused(overrule.reason) from None
        raise Refused("the user had this forgotten; if they have said it again since, give that as `said`") from None
    stored, duplicate = edits.add(draft, entry, category, section, moment)
    if stored.section and stored.section.casefold() == project.name.casefold():
        draft.projects.setdefault((stored.category, stored.section), project.key)
    draft.causes[stored.id] = Cause("", entry.said)
    return AgentNote(stored, duplicate, entry.conf)


def forget_by_agent(draft: Draft, entry: Entry, *, said: str, heard: Heard) -> bool:
    """Returns whether it is forgotten. Where nothing is recorded, so that no quote can be checked, it is archived."""
    quote = _quote(said, heard)
    # Words that are no newer than the entry, such as those that it came from, do not withdraw it.
    if quote and (quote.message.time < draft.moment_of(entry) or quote.sentence == entry.said):
        quote = None
    edit, scene = Edit(Kind.RETIRE, AGENT, (entry,), quote=quote), _scene(draft, heard, Project())
    try:
        if heard is None:
            draft.put(guards.pin(replace(edit, after=entry._replace(archived=True)), scene).entry)
            return False
        guards.check(edit, scene)
    except Overrule as overrule:
        if overrule.guard == "pin":
            raise Refused(f"{overrule.reason}; only the user can remove it, with `memoir forget {entry.id}`") from None
        raise Refused("the user said this themselves; give their exact words that withdraw it as `said`") from None
    draft.forget(entry)
    draft.causes[entry.id] = Cause("forgotten", quote.sentence if quote else "")
    return True


def _scene(draft: Draft, heard: Heard, project: Project) -> Scene:
    return Scene(draft, Request([], [], [message for messages in heard or () for message in messages], project=project))


def _quote(said: str, heard: Heard) -> Quote | None:
    quotes = (find_quote(said, messages) for messages in heard or ())
    return max((q for q in quotes if q and has_substance(q)), key=lambda q: q.message.time, default=None)
