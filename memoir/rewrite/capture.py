"""Putting what the rules find into the book."""

from memoir.book.changes import Cause
from memoir.book.model import AUTO_TAG, CAPTURED, REWRITE, Entry
from memoir.book.starters import starters
from memoir.errors import InvalidInput
from memoir.rewrite.inbox import RULES, Backlog, Inbox
from memoir.rewrite.rules import Statement, corrected, correction_in, cues, remainder, statements, takes_back
from memoir.store.draft import Draft
from memoir.store.sessions import read_session, recent_messages
from memoir.store.tombstones import is_forgotten
from memoir.text.compare import names, near_duplicate
from memoir.text.message import Message, Project
from memoir.text.secrets import holds_secret
from memoir.text.words import key_words


def concerns_rules(message: Message) -> bool:
    """Whether `capture` could do anything with the message. Most turns then need no transaction."""
    text = message.text
    return message.role == "user" and bool(statements(text) or correction_in(text) or takes_back(text))


def capture(draft: Draft, backlog: Backlog) -> None:
    """Add the user's lasting statements to the draft, from the messages that the rules have not had."""
    done = set(draft.consumed)
    messages = [m for m in Inbox(draft.layout).unconsumed(RULES, backlog.messages) if m.key + RULES not in done]
    draft.consumed += [message.key + RULES for message in messages]
    if not draft.settings["autoExtract"]:
        return
    for message in messages:
        if message.role != "user":
            continue
        if correction_in(message.text) or takes_back(message.text):
            _follow_up(draft, message, _exchange_before(draft, backlog, message))
        for statement in statements(message.text):
            _add(draft, statement, message, backlog.project)
    captured = sorted((entry for entry in draft.book.values() if _is_copy(entry)), key=draft.moment_of)
    for entry in captured[: max(0, len(captured) - draft.settings["autoExtractMax"])]:
        draft.put(entry._replace(archived=True))


def _is_copy(entry: Entry) -> bool:
    """The rules change only what they wrote themselves."""
    return AUTO_TAG in entry.tags and not entry.pin and entry.src in (CAPTURED, REWRITE)


def _add(draft: Draft, statement: Statement, message: Message, project: Project) -> None:
    text = statement.text
    if holds_secret(text) or is_forgotten(draft.tombstones.values(), message.time, text, text):
        return
    # Two projects may use one database, or two, and both statements stay true.
    elsewhere = {place for place, key in draft.projects.items() if project.key not in ("", key)}
    book = [entry for entry in draft.book.values() if (entry.category, entry.section) not in elsewhere]
    if any(text in entry.said or near_duplicate(entry.text, text) for entry in book):
        return
    twin = draft.duplicate_of(text, lambda entry: (entry.category, entry.section) not in elsewhere)
    if twin and (not twin.archived or draft.moment_of(twin) >= message.time):
        return
    try:
        place = _home(draft, statement, project)
    except InvalidInput:
        return  # its file cannot be read, and `status` says so
    rivals = [e for e in book if (e.category, e.section) == place or (e.category, e.section) not in draft.projects]
    outdated = False
    for newer in (entry for entry in rivals if draft.moment_of(entry) > message.time):
        rest = remainder(text, newer.text)
        outdated |= rest in ("", text)
        text = rest or text
    if not outdated:
        for older in (entry for entry in rivals if _is_copy(entry) and draft.moment_of(entry) <= message.time):
            _cut(draft, older, text)
    if twin:
        draft.put(twin._replace(archived=outdated), message.time)
    else:
        entry = Entry(draft.new_id(text, message.key), text, *place, "high", src=CAPTURED, said=text)
        draft.put(entry._replace(tags=(AUTO_TAG, *cues(text)), archived=outdated), message.time)


def _cut(draft: Draft, entry: Entry, newer: str) -> None:
    """Take out of the entry what the newer sentence overturns. What is left keeps its date."""
    rest = remainder(entry.text, newer)
    if rest == "":
        draft.remove(entry.id, Cause("retired", newer))
    elif rest and rest != entry.text:
        stale = set(cues(entry.text)) - set(cues(rest))
        draft.put(entry._replace(text=rest, said=rest, tags=tuple(tag for tag in entry.tags if tag not in stale)))
        draft.causes[entry.id] = Cause("", newer)


def _exchange_before(draft: Draft, backlog: Backlog, message: Message) -> list[Message]:
    """The user's previous message and the answers to it. They may have been consumed in an earlier turn."""
    for messages in (backlog.messages, recent_messages(read_session(draft.layout, backlog.session))):
        at = next((at for at, other in enumerate(messages) if other.key == message.key), 0)
        for start in reversed(range(at)):
            if messages[start].role == "user":
                return messages[start:at]
    return []


def _follow_up(draft: Draft, message: Message, exchange: list[Message]) -> None:
    """Apply "just kidding" or "actually it's Quill Labs" to the sentence with which the user last ended."""
    if not exchange:
        return
    previous, *answers = exchange
    entry = next((e for e in draft.book.values() if _is_copy(e) and previous.text.endswith(e.text)), None)
    if entry is None or draft.moment_of(entry) != previous.time:
        return
    if takes_back(message.text):
        draft.remove(entry.id, Cause("retired", message.text))
    # If the assistant asked or named something else, the user may be correcting that.
    elif all(names(a.text) <= key_words(entry.text) and not {"?", "？"} & set(a.text) for a in answers):
        text = corrected(entry.text, correction_in(message.text))
        if text and not holds_secret(text):
            draft.put(entry._replace(text=text, said=message.text), message.time)
            draft.causes[entry.id] = Cause("", message.text)


def _home(draft: Draft, statement: Statement, project: Project) -> tuple[str, str]:
    """What is said about a project in its repository goes to that project's section."""
    name = statement.category
    in_project = name in ("projects", "decisions") and project.key
    if in_project:
        name = "projects"
        for place, key in draft.projects.items():
            if key == project.key and place[0] in draft.categories:
                return place
    language = draft.settings["memoryLanguage"] or draft.settings["locale"]
    name = draft.ensure_category(next(c for c in starters(language) if c.name == name), own_title=True).name
    if not in_project:
        return name, ""
    section = project.name if (name, project.name) not in draft.projects else project.distinct_name
    draft.projects[name, section] = project.key
    return name, section
