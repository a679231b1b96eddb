"""The edits that a model proposes with its tools. They pass the same guards as a rewrite's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memoir.book.changes import Cause
from memoir.book.cues import KINDS
from memoir.book.merge import WORDING
from memoir.book.model import Category, Entry, checked_label
from memoir.book.names import name_for, name_key, starters
from memoir.book.projects import KnownProject, named_in
from memoir.errors import InvalidInput, Refused
from memoir.rewrite import guards
from memoir.rewrite.apply import apply
from memoir.rewrite.cues import own_fault
from memoir.rewrite.edit import AGENT, Cues, Edit, Kind, Overrule, Place, Scene
from memoir.rewrite.evidence import Quote, find_quote, has_substance
from memoir.rewrite.placement import is_tied_to_project
from memoir.rewrite.request import Request
from memoir.rules import is_order, is_personal, ties_to_project
from memoir.store import edits
from memoir.store.draft import Draft
from memoir.text.message import Message, Project

Heard = Sequence[Sequence[Message]] | None  # the recent conversations; None where nothing is recorded
_PROJECT_CATEGORIES = ("projects", "project", "decisions")
_PERSONAL_CATEGORIES = ("user", "self")


class AgentNote(NamedTuple):
    entry: Entry
    duplicate: bool
    conf: str  # the most that the conversation gave it
    held: str = ""  # why it waits for the owner's review instead of being in the book


def note_by_agent(
    draft: Draft,
    entry: Entry,
    category: str,
    section: str,
    *,
    said: str,
    heard: Heard,
    project: Project,
    replaces: Entry | None = None,
) -> AgentNote:
    """Add an entry from `edits.new_entry`, with no more confidence than the user's words give it.

    `category` is a name or title as the model gave it, and is created if need be. With `replaces`, the note is the new
    wording of that entry, and keeps its id and its place.
    """
    quote = _quote(said, heard, draft.moment_of(replaces) if replaces else 0.0)
    moment = quote.message.time if quote else draft.now
    entry = entry._replace(id=draft.new_id(entry.text, moment), said=quote.sentence if quote else "", stop=False)
    cues = Cues(entry.run, entry.error, entry.path)
    # Where nothing is recorded, no quote could show that the user has said a forgotten fact again.
    edit = Edit(Kind.ADD, AGENT, after=entry, quote=quote, moment=None if heard is None else moment, cues=cues)
    if replaces:
        after = replaces._replace(**{field: getattr(entry, field) for field in WORDING})
        after = after._replace(tags=entry.tags or after.tags, until=entry.until or after.until, archived=False)
        edit = replace(edit, kind=Kind.REWORD, sources=(replaces,), after=after, moment=moment, because=entry.said)
    else:
        section = checked_label(section, "section")
        edit = replace(edit, place=_place(draft, entry.text, category, section, quote, project))
    scene = _scene(draft, heard, project)
    for kind in KINDS:
        for cue in getattr(entry, kind):
            if fault := own_fault(kind, cue, scene.request):
                raise InvalidInput(f"the {kind} cue {cue!r} {fault}", "bad-cue", kind=kind, cue=cue[:60])
    try:
        edit = guards.judged(edit, scene)
    except Overrule as overrule:
        if overrule.reason != guards.FORGOTTEN:
            raise Refused(overrule.reason) from None
        raise Refused("the user had this forgotten; if they have said it again since, give that as `said`") from None
    entry, place = edit.entry, edit.place
    if place is None:
        apply(edit, scene)
        return AgentNote(draft.entries.get(entry.id, entry), False, entry.conf, edit.held)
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
    quote = _quote(said, heard, draft.moment_of(entry))
    if quote and quote.sentence == entry.said:
        quote = None
    if heard is None:
        edit = Edit(Kind.ARCHIVE, AGENT, (entry,), entry._replace(archived=True))
    else:
        edit = Edit(Kind.RETIRE, AGENT, (entry,), quote=quote, because=quote.sentence if quote else "")
    scene = _scene(draft, heard, Project())
    try:
        edit = guards.judged(edit, scene)
    except Overrule as overrule:
        if overrule.guard == "pin":
            raise Refused(f"{overrule.reason}; only the user can remove it, with `memoir forget {entry.id}`") from None
        raise Refused("the user said this themselves; give their exact words that withdraw it as `said`") from None
    apply(edit, scene)
    if edit.held:
        return "held"
    return "archived" if heard is None else "forgotten"


def _place(draft: Draft, text: str, category: str, section: str, quote: Quote | None, project: Project) -> Place:
    """In a repository a note goes on its page, unless it is about the user or meant for all their work."""
    found = draft.find_category(category) if category else None
    if found and draft.is_project_page(found.name):
        return Place(section=section, project=Project(draft.project_at(found.name, ""), found.title))
    own_name, name = name_key(project.name), found.name if found else name_key(category)
    for other in draft.known_projects() if section and name_key(section) != own_name else ():
        if name_key(other.name) == name_key(section) and other.key != draft.project_key(project.key):
            return Place(project=Project(other.key, other.name))  # for the project guard to refuse
    if project.key:
        is_named = own_name in (name_key(category), name_key(section)) or (name in _PROJECT_CATEGORIES and not section)
        is_tied = ties_to_project(text) or bool(quote and is_tied_to_project(text, quote))
        is_mentioned = not section and named_in(text, [KnownProject(project.name, (project.key,), "", 0)])
        is_theirs = is_personal(text) or bool(quote and is_personal(quote.sentence))
        if (
            is_named
            or is_tied
            or is_mentioned
            or not (is_theirs or (name in _PERSONAL_CATEGORIES and not is_order(text)))
        ):
            return Place(section="" if name_key(section) == own_name else section, project=project)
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


def _quote(said: str, heard: Heard, since: float) -> Quote | None:
    """Words that are older than an entry, from `since`, neither correct nor withdraw it."""
    quotes = (find_quote(said, messages) for messages in heard or ())
    usable = (quote for quote in quotes if quote and has_substance(quote) and quote.message.time >= since)
    return max(usable, key=lambda quote: quote.message.time, default=None)
