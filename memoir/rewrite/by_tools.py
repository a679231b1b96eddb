"""The edits that a model proposes with its tools. They pass the same guards as a rewrite's."""

from collections.abc import Sequence
from typing import NamedTuple

from memoir.book.changes import Cause
from memoir.book.model import Category, Entry, checked_label
from memoir.book.names import name_for, name_key, starters
from memoir.book.projects import KnownProject, named_in
from memoir.errors import Refused
from memoir.rewrite import guards
from memoir.rewrite.apply import apply
from memoir.rewrite.edit import AGENT, Edit, Kind, Overrule, Place, Scene
from memoir.rewrite.evidence import Quote, find_quote, has_substance
from memoir.rewrite.placement import is_tied_to_project
from memoir.rewrite.request import Request
from memoir.rules import ties_to_project
from memoir.store import edits
from memoir.store.draft import Draft
from memoir.text.message import Message, Project

Heard = Sequence[Sequence[Message]] | None  # the recent conversations; None where nothing is recorded
_PROJECT_CATEGORIES = ("projects", "project", "decisions")


class AgentNote(NamedTuple):
    entry: Entry
    duplicate: bool
    conf: str  # the most that the conversation gave it
    held: str = ""  # why it waits for the owner's review instead of being in the book


def note_by_agent(
    draft: Draft, entry: Entry, category: str, section: str, *, said: str, heard: Heard, project: Project
) -> AgentNote:
    """Add an entry from `edits.new_entry`, with no more confidence than the user's words give it.

    `category` is a name or title as the model gave it, and is created if need be.
    """
    quote = _quote(said, heard)
    moment = quote.message.time if quote else draft.now
    entry = entry._replace(id=draft.new_id(entry.text, moment), said=quote.sentence if quote else "")
    place = _place(draft, entry.text, category, checked_label(section, "section"), quote, project)
    # Where nothing is recorded, no quote could show that the user has said a forgotten fact again.
    edit = Edit(Kind.ADD, AGENT, after=entry, place=place, quote=quote, moment=None if heard is None else moment)
    scene = _scene(draft, heard, project)
    try:
        edit = guards.check(edit, scene)
    except Overrule as overrule:
        if overrule.reason != guards.FORGOTTEN:
            raise Refused(overrule.reason) from None
        raise Refused("the user had this forgotten; if they have said it again since, give that as `said`") from None
    entry = edit.entry
    if edit.held:
        key = scene.project_of(edit)
        if twin := draft.duplicate_of(entry.text, lambda other: other.project == key and not other.archived):
            return AgentNote(twin, True, entry.conf)
        apply(edit, scene)
        return AgentNote(entry, False, entry.conf, edit.held)
    name = draft.personal_category(place.category).name if place.category else ""
    stored, duplicate = edits.add(draft, entry, name, place.section, moment, place.project)
    draft.causes[stored.id] = Cause("", entry.said)
    return AgentNote(stored, duplicate, entry.conf)


def forget_by_agent(draft: Draft, entry: Entry, *, said: str, heard: Heard) -> str:
    """Returns "forgotten", "held" or, where nothing is recorded so that no quote can be checked, "archived"."""
    quote = _quote(said, heard)
    # Words that are no newer than the entry, such as those that it came from, do not withdraw it.
    if quote and (quote.message.time < draft.moment_of(entry) or quote.sentence == entry.said):
        quote = None
    if heard is None:
        edit = Edit(Kind.ARCHIVE, AGENT, (entry,), entry._replace(archived=True))
    else:
        edit = Edit(Kind.RETIRE, AGENT, (entry,), quote=quote, because=quote.sentence if quote else "")
    scene = _scene(draft, heard, Project())
    try:
        edit = guards.check(edit, scene)
    except Overrule as overrule:
        if overrule.guard == "pin":
            raise Refused(f"{overrule.reason}; only the user can remove it, with `memoir forget {entry.id}`") from None
        raise Refused("the user said this themselves; give their exact words that withdraw it as `said`") from None
    apply(edit, scene)
    if edit.held:
        return "held"
    return "archived" if heard is None else "forgotten"


def _place(draft: Draft, text: str, category: str, section: str, quote: Quote | None, project: Project) -> Place:
    """A note about the repository goes on its page, whatever category the model named."""
    found = draft.find_category(category) if category else None
    if found and draft.is_project_page(found.name):
        return Place(section=section, project=Project(draft.project_at(found.name, ""), found.title))
    if project.key:
        own_name = name_key(project.name)
        is_named = own_name in (name_key(category), name_key(section))
        is_filed = (found.name if found else name_key(category)) in _PROJECT_CATEGORIES and not section
        is_tied = ties_to_project(text) or bool(quote and is_tied_to_project(text, quote))
        is_mentioned = not section and named_in(text, [KnownProject(project.name, (project.key,), "", 0)])
        if is_named or is_filed or is_tied or is_mentioned:
            return Place(section="" if name_key(section) == own_name else section, project=project)
    for other in draft.known_projects() if section else ():
        if name_key(other.name) == name_key(section) and draft.is_project_page(other.category):
            return Place(project=Project(other.key, other.name))
    return Place(found or _new_category(draft, category), section)


def _new_category(draft: Draft, wanted: str) -> Category:
    """A model's name for a new category is made safe, where the owner's would be refused."""
    title = checked_label(wanted, "category") or edits.DEFAULT_CATEGORY
    name = name_for(title, ())
    known = starters(draft.settings["memoryLanguage"] or draft.settings["locale"])
    return next((starter for starter in known if starter.name == name), Category(name, title))


def _scene(draft: Draft, heard: Heard, project: Project) -> Scene:
    messages = [message for conversation in heard or () for message in conversation]
    return Scene(draft, Request([], [], messages, project=project, session=str(draft.trailers.get("Session", ""))))


def _quote(said: str, heard: Heard) -> Quote | None:
    quotes = (find_quote(said, messages) for messages in heard or ())
    return max((q for q in quotes if q and has_substance(q)), key=lambda q: q.message.time, default=None)
