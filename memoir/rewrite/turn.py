"""One turn of the rewrite: what the model is shown of the book, and how the turn's edits reach a draft."""

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import replace
from typing import NamedTuple

from memoir.book.model import CAPTURED, Entry
from memoir.book.projects import named_in
from memoir.conversations.handovers import as_handover, handover_so_far, recent_handovers
from memoir.errors import InvalidInput, ModelError
from memoir.llm.model import Model
from memoir.recall.search import search_archive
from memoir.repository.branches import mark_of
from memoir.rewrite import by_model, by_rules, guards
from memoir.rewrite.apply import apply
from memoir.rewrite.by_model import match_lines
from memoir.rewrite.edit import Scene
from memoir.rewrite.placement import tidy_categories
from memoir.rewrite.reply import Reply, Unusable, read_reply
from memoir.rewrite.report import Report
from memoir.rewrite.request import Request, instructions, render
from memoir.rewrite.second_look import Claim, refused_claims
from memoir.rewrite.work import within_budget
from memoir.store.cursor import MODEL, RULES, unconsumed
from memoir.store.draft import Draft
from memoir.store.held import HELD
from memoir.store.project import is_on_its_branch
from memoir.store.review_list import DOUBTED, HANDOVER, ReviewItem
from memoir.store.sessions import read_session
from memoir.store.view import View
from memoir.text.message import Backlog, Message, Project, abridged, digest
from memoir.text.sentences import one_line, without_pasted
from memoir.text.words import count_tokens

MAX_REWRITTEN_ENTRIES = 1000
MAX_OFFERED = 10  # archived entries on the topic
MAX_NAMED = 3  # other projects whose pages are shown
_HANDOVERS_GIVEN = 3

_RETRY = "Your last reply could not be used: {}. Reply with the whole book between its tags, every entry by its number."


class Turn(NamedTuple):
    chunk: Backlog
    readings: list[by_rules.Stated]
    request: Request | None = None  # None where the rules do the job alone
    reply: Reply | None = None
    refused: frozenset[Claim] = frozenset()  # by the second look


def too_large(size: int) -> str:
    """What to tell the owner if a rewrite would be shown this many entries and cannot take them; else nothing."""
    if size <= MAX_REWRITTEN_ENTRIES:
        return ""
    remedy = "move some to the archive with `memoir archive ID...`, or move a file into archive/"
    return f"the book has {size:,} entries and a rewrite takes {MAX_REWRITTEN_ENTRIES:,}; {remedy}"


def select(
    draft: Draft, turn: Turn, earlier: list[Message], translate: bool = False, own_copies_only: bool = False
) -> Request:
    """The book as this conversation sees it, with what the rules take from the turn, for the model to reword.

    A turn with no messages is there to tidy or translate, and sees only its project, or only the personal pages.
    The rules' edits are applied to the draft, which the caller does not commit.
    """
    edit_by_rules(draft, turn)
    chunk, settings = turn.chunk, draft.settings
    project = chunk.project._replace(key=draft.project_key(chunk.project.key))
    view = View(draft.layout, settings, project)
    messages = [
        _viewed(message._replace(text=abridged(message.role, message.text)), view) for message in chunk.messages
    ]
    topic = "\n".join(message.text for message in messages if message.role == "user")
    shown = _shown_projects(draft, view, topic) if messages else {project.key}
    if project.key:
        try:
            draft.page_for(project)  # shown even while it is empty, so that the model has a heading to write under
        except InvalidInput as error:
            raise Unusable(f"this project's page cannot be read: {error}") from None

    order = {name: rank for rank, name in enumerate(draft.categories)}
    book = [entry for entry in draft.book.values() if entry.project in shown and view.shows(entry)]
    if own_copies_only:
        book = [entry for entry in book if entry.src != CAPTURED or one_line(entry.said) in one_line(topic)]
    book.sort(key=lambda entry: (entry.src == CAPTURED, bool(entry.project), order[entry.category]))
    used = {entry.category for entry in book}
    keys = {name: draft.project_at(name, "") for name in draft.categories}
    names = sorted((name for name, key in keys.items() if key in shown or name in used), key=lambda n: bool(keys[n]))
    on_topic = search_archive(draft.layout, topic, MAX_OFFERED, shown - {""}) if topic else []
    offered = [
        entry for entry in draft.peek(entry.id for entry in on_topic).values() if entry.archived and view.shows(entry)
    ]
    wants_handover = settings["snapshot"] and messages
    # What the code of another branch has outdated may well hold on the conversation's.
    compared = book if is_on_its_branch(project) else []
    request = Request(
        categories=[draft.categories[name] for name in names],
        entries=[*book, *offered],
        messages=messages,
        earlier=[_viewed(message, view) for message in earlier],
        project=project,
        pages={name: keys[name] for name in names if keys[name]},
        language=settings["memoryLanguage"],
        page_limit=settings["pageEntryLimit"],
        book_limit=settings["bookEntryLimit"],
        project_limit=settings["projectEntryLimit"],
        translate=translate,
        handover=handover_so_far(draft.layout, chunk.session, chunk.project.key) if wants_handover else None,
        branch=mark_of(project),
        outdated={entry.id: str(why) for entry in compared if (why := view.why_outdated(entry))},
        session=chunk.session,
        scripted=chunk.scripted,
        given=_given(draft, chunk, project) if project.key else (),
    )
    return replace(request, messages=within_budget(request, view))


def edit_by_rules(draft: Draft, turn: Turn) -> list[ReviewItem]:
    """Guard and apply the rules' edits, for the messages that they have not had. Returns what is new for review."""
    chunk, done = turn.chunk, set(draft.consumed)
    fresh = {m.key for m in unconsumed(draft.layout, RULES, chunk.messages) if m.key + RULES not in done}
    readings = [reading for reading in turn.readings if reading.message.key in fresh and draft.settings["autoExtract"]]
    # A message whose file cannot be read waits until the owner has mended that.
    blocked = {reading.message.key for reading in readings if by_rules.is_blocked(reading, chunk.project, draft)}
    draft.consumed += [m.key + RULES for m in chunk.messages if m.key in fresh and m.key not in blocked]
    readings = [reading for reading in readings if reading.message.key not in blocked]
    if not readings:
        return []
    request = Request([], [], chunk.messages, project=chunk.project, session=chunk.session, scripted=chunk.scripted)
    scene = Scene(draft, request)
    for edit in guards.allowed(by_rules.edits(readings, chunk, scene), scene):
        apply(edit, scene)
    return scene.listed


def edit_by_model(
    draft: Draft, request: Request, reply: Reply, refused: Container[Claim | None] = ()
) -> tuple[list[ReviewItem], str]:
    """Guard and apply the reply's edits, against the book as it is now.

    Returns what is new for review, and the handover to save, if any.
    """
    matches, scene = by_model.match_lines(request, reply), Scene(draft, request)
    guards.shrink(request, matches)
    for edit in guards.allowed(by_model.edits(matches, refused, scene), scene):
        apply(edit, scene)
    guards.account(matches, scene)
    guards.room(scene)
    tidy_categories(reply, scene, {match.line.heading.title for match in matches if match.heading_claim in refused})
    handover = _screened_handover(reply, refused, scene)
    draft.consumed += [message.key + MODEL for message in request.messages]
    return scene.listed, handover


def _viewed(message: Message, view: View) -> Message:
    return message._replace(text=view.talk(message.text, message.time, message.role))


def _shown_projects(draft: Draft, view: View, topic: str) -> set[str]:
    """The keys of the personal pages (""), of this project, and of a few that the user names, as far as they fit."""
    sizes = Counter(entry.project for entry in draft.book.values())
    key = view.project.key
    shown = {"", key}
    if problem := too_large(sum(sizes[one] for one in shown)):
        raise ModelError(problem, "book-too-large")
    known = [project for project in draft.known_projects() if view.admits(Project(project.key, project.name))]
    own_name = next((project.name.lower() for project in known if project.key == key), None)
    named = named_in(without_pasted(topic), known)
    if any(project.key == key for project in named):
        # The name of this project does not call up another that shares it.
        named = [project for project in named if project.name.lower() != own_name]
    for project in named[:MAX_NAMED]:
        if not too_large(sum(sizes[one] for one in shown | {project.key})):
            shown.add(project.key)
    return shown


def _given(draft: Draft, chunk: Backlog, project: Project) -> tuple[str, ...]:
    """The entries and the handovers that the session was given, as far as that is known."""
    entries = draft.peek(read_session(draft.layout, chunk.session).given or ())
    keys = next((known.keys for known in draft.known_projects() if known.key == project.key), (project.key,))
    handovers = recent_handovers(draft.layout, keys, chunk.session, _HANDOVERS_GIVEN)
    began = chunk.messages[0].time if chunk.messages else 0.0
    return (*(entry.text for entry in entries.values()), *(one.text for one in handovers if one.time <= began))


def _handover_in(reply: Reply, request: Request) -> str:
    return as_handover(reply.handover, [*request.earlier, *request.messages]) if request.handover is not None else ""


def _screened_handover(reply: Reply, refused: Container[Claim | None], scene: Scene) -> str:
    """The handover to save. One that may have been planted is held for review instead."""
    request = scene.request
    text = _handover_in(reply, request)
    if request.handover is not None and text != as_handover(reply.handover):
        scene.report("owner", text, "a sentence of the handover told what was off the record, or gave your last order")
    if Claim(text) in refused:
        scene.report("check", text, DOUBTED)
        return ""
    if not (reason := text and guards.reason_to_hold_handover(text, scene)):
        return text
    after = Entry(digest(request.session, size=4), text, "", project=scene.project)
    item = ReviewItem("", HELD, HANDOVER, None, after, "", reason)
    scene.review(item._replace(moment=request.messages[-1].time, project=request.project))
    return ""


def ask(
    model: Model,
    turn: Turn,
    request: Request,
    view: View,
    least_tokens: int,
    spent: Report,
    progress: Callable[[str], None],
) -> Turn:
    """The turn with the model's reply and its second look. Each call is added to `spent`, whatever comes of it."""
    reply = _reply_to(model, request, view, least_tokens, spent, progress)
    claims = by_model.claims(match_lines(request, reply))
    if (handover := _handover_in(reply, request)) and handover != request.handover:
        claims.append(Claim(handover))
    refused = refused_claims(model, request, claims, view, spent, progress)
    return turn._replace(request=request, reply=reply, refused=refused)


def _reply_to(
    model: Model, request: Request, view: View, least_tokens: int, spent: Report, progress: Callable[[str], None]
) -> Reply:
    # Room for a model that writes out every entry although it need not.
    budget = max(least_tokens, 2 * sum(count_tokens(entry.text) + 30 for entry in request.entries))

    def attempt(prompt: str) -> Reply:
        nonlocal budget
        messages = [{"role": "system", "content": instructions()}, {"role": "user", "content": prompt}]
        completion = model.complete(messages, budget)
        spent.add_spend(1, completion.tokens_in, completion.tokens_out, completion.cost)
        if completion.cut_off and "</book>" not in completion.text:
            used, budget = budget, 2 * budget
            raise Unusable(f"the reply was cut off at the output limit, of {used:,} tokens at most")
        reply = read_reply(completion.text)
        guards.shrink(request, match_lines(request, reply))
        return reply

    prompt = render(request, view)
    try:
        return attempt(prompt)
    except Unusable as fault:
        progress(f"Asking again: {fault}")
        return attempt(f"{prompt}\n\n{_RETRY.format(fault)}")
