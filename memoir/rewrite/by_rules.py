"""The edits that the rules propose: copying the user's plain statements, and correcting those copies."""

from collections.abc import Iterator
from typing import NamedTuple

from memoir.book.model import AUTO_TAG, CAPTURED, REWRITE, Entry
from memoir.book.names import name_key, starters
from memoir.errors import InvalidInput
from memoir.rewrite.bookmark import Bookmark
from memoir.rewrite.edit import Edit, Kind, Place, Scene
from memoir.rewrite.evidence import SPEAKERS
from memoir.rules import Statement, corrected, correction_in, cues, remainder, statements, takes_back
from memoir.store.checkouts import branch_name
from memoir.store.draft import Draft
from memoir.store.sessions import read_session
from memoir.text.compare import names, near_duplicate
from memoir.text.message import Backlog, Message, Project
from memoir.text.off_record_request import asks_not_to_save
from memoir.text.secrets import holds_secret
from memoir.text.words import key_words


class Stated(NamedTuple):
    """What the rules make of one message of the user's."""

    message: Message
    statements: list[Statement]
    correction: str  # "Quill Labs", from "actually it's Quill Labs"
    takes_back: bool  # "just kidding"


def read(messages: list[Message]) -> list[Stated]:
    """Run the rules. Most messages hold nothing for them, and are left out."""
    spoken = (message for message in messages if message.role == "user")
    readings = (Stated(m, list(statements(m.text)), correction_in(m.text), takes_back(m.text)) for m in spoken)
    return [reading for reading in readings if reading.statements or reading.correction or reading.takes_back]


def edits(readings: list[Stated], chunk: Backlog, scene: Scene) -> Iterator[Edit]:
    """Each edit is made when the one before has been applied, since a later sentence can overturn an earlier."""
    draft = scene.draft
    for reading in readings:
        if reading.correction or reading.takes_back:
            yield from _follow_up(draft, reading, _exchange_before(draft, chunk, reading.message))
        for statement in reading.statements:
            yield from _copy(scene, statement, reading.message)
    # The person and each project have that much room for copies of their own.
    for key in dict.fromkeys(("", scene.project)):
        copies = sorted((e for e in draft.book.values() if _is_copy(e) and e.project == key), key=draft.moment_of)
        for entry in copies[: max(0, len(copies) - draft.settings["autoExtractMax"])]:
            yield Edit(Kind.ARCHIVE, CAPTURED, (entry,), entry._replace(archived=True))


def is_blocked(reading: Stated, project: Project, draft: Draft) -> bool:
    """Whether one of its statements belongs in a file that cannot be read."""
    for place in (_home(draft, statement, project) for statement in reading.statements if draft.problems):
        if place.category and f"{name_key(place.category.name)}.md" in map(name_key, draft.problems):
            return True
        try:
            if place.project:
                draft.page_for(place.project)
        except InvalidInput:
            return True
    return False


def _is_copy(entry: Entry) -> bool:
    """The rules change only what they wrote themselves."""
    return AUTO_TAG in entry.tags and not entry.pin and entry.src in (CAPTURED, REWRITE)


def _copy(scene: Scene, statement: Statement, message: Message) -> Iterator[Edit]:
    draft, text = scene.draft, statement.text
    place = _home(draft, statement, scene.request.project)
    key = scene.project if place.project else ""
    book = [entry for entry in draft.book.values() if entry.project in ("", scene.project)]
    if holds_secret(text) or any(text in entry.said or near_duplicate(entry.text, text) for entry in book):
        return
    twin = draft.duplicate_of(text, lambda entry: entry.project == key)
    if twin and (not twin.archived or draft.moment_of(twin) >= message.time):
        return
    # What holds in one repository overturns nothing that holds elsewhere.
    rivals = [entry for entry in book if entry.project == key]
    # Old talk gives only what newer entries have not overturned. If that is nothing, it goes to the archive.
    outdated = False
    for newer in (entry for entry in rivals if draft.moment_of(entry) > message.time):
        rest = remainder(text, newer.text)
        outdated |= rest in ("", text)
        text = rest or text
    if twin:
        entry = twin._replace(archived=outdated)
        yield Edit(Kind.KEEP, CAPTURED, (twin,), entry, moment=message.time)
    else:
        entry = Entry(draft.new_id(text, message.key), text, "", conf="high", src=CAPTURED, said=text)
        entry = entry._replace(tags=(AUTO_TAG, *cues(text)), archived=outdated)
        yield Edit(Kind.ADD, CAPTURED, after=entry, place=place, moment=message.time)
    is_held = any(item.after and item.after.id == entry.id for item in scene.listed)
    if not outdated and (is_held or entry.id in draft.book):
        # What holds on one branch overturns nothing that holds on the others.
        branch = branch_name(draft.book.get(entry.id, entry).branch)
        for older in (rival for rival in rivals if _is_copy(rival) and draft.moment_of(rival) <= message.time):
            if branch in ("", branch_name(older.branch)):
                yield from _cut(older, text)
        _cut_held(scene, key, text, message.time)


def _cut_held(scene: Scene, project: str, newer: str, moment: float) -> None:
    """As `_cut`, for the copies that wait for review. Accepting them all must not leave both statements."""
    for item in scene.held():
        copy = item.after
        if copy and not item.before and _is_copy(copy) and copy.project == project and copy.text != newer:
            rest = remainder(copy.text, newer) if (item.moment or 0.0) <= moment else None
            if rest is not None and rest != copy.text:
                scene.withdraw(item)
                if rest:
                    scene.review(item._replace(after=_cut_to(copy, rest)))


def _cut(entry: Entry, newer: str) -> Iterator[Edit]:
    """Take out of the entry what the newer sentence overturns. What is left keeps its date."""
    rest = remainder(entry.text, newer)
    if rest == "":
        yield Edit(Kind.RETIRE, CAPTURED, (entry,), because=newer)
    elif rest and rest != entry.text:
        yield Edit(Kind.REWORD, CAPTURED, (entry,), _cut_to(entry, rest), because=newer)


def _cut_to(entry: Entry, rest: str) -> Entry:
    stale = set(cues(entry.text)) - set(cues(rest))
    return entry._replace(text=rest, said=rest, tags=tuple(tag for tag in entry.tags if tag not in stale))


def _exchange_before(draft: Draft, chunk: Backlog, message: Message) -> list[Message]:
    """The user's previous message and the answers to it. They may have been consumed in an earlier turn."""
    recent = read_session(draft.layout, chunk.session).words
    for messages in (chunk.messages, recent, [*Bookmark(draft.layout, chunk.session).statement, *chunk.messages]):
        at = next((at for at, other in enumerate(messages) if other.key == message.key), 0)
        for start in reversed(range(at)):
            if messages[start].role == "user":
                return [other for other in messages[start:at] if other.role in SPEAKERS]
    return []


def _follow_up(draft: Draft, reading: Stated, exchange: list[Message]) -> Iterator[Edit]:
    """Apply "just kidding" or "actually it's Quill Labs" to the sentence with which the user last ended."""
    if not exchange:
        return
    message, (previous, *answers) = reading.message, exchange
    if asks_not_to_save(message.text):  # that means the whole message, and what a model has made of it
        for taken in [e for e in draft.book.values() if e.said and e.said in previous.text]:
            if draft.moment_of(taken) == previous.time:
                yield Edit(Kind.RETIRE, CAPTURED, (taken,), because=message.text)
    entry = next((e for e in draft.book.values() if _is_copy(e) and previous.text.endswith(e.text)), None)
    if entry is None or draft.moment_of(entry) != previous.time:
        return
    if reading.takes_back:
        yield Edit(Kind.RETIRE, CAPTURED, (entry,), because=message.text)
    # If the assistant asked or named something else, the user may be correcting that.
    elif all(names(a.text) <= key_words(entry.text) and not {"?", "？"} & set(a.text) for a in answers):
        text = corrected(entry.text, reading.correction)
        if text and not holds_secret(text):
            after = entry._replace(text=text, said=message.text)
            yield Edit(Kind.REWORD, CAPTURED, (entry,), after, moment=message.time, because=message.text)


def _home(draft: Draft, statement: Statement, project: Project) -> Place:
    """What is said about a project in its repository goes on that project's page."""
    if project.key and (statement.about_project or statement.category in ("projects", "decisions")):
        return Place(project=project)
    language = draft.settings["memoryLanguage"] or draft.settings["locale"]
    return Place(next(category for category in starters(language) if category.name == statement.category))
