"""Putting what the rules find into the book."""

from memoir.book.changes import Cause
from memoir.book.model import AUTO_TAG, CAPTURED, TYPED, Entry
from memoir.book.starters import starters
from memoir.distill.rules import Statement, statements, supersedes
from memoir.errors import InvalidInput
from memoir.store.draft import Draft
from memoir.store.inbox import RULES, Backlog, Inbox
from memoir.store.tombstones import is_forgotten
from memoir.text.compare import near_duplicate
from memoir.text.message import Message, Project
from memoir.text.secrets import holds_secret


def capture(draft: Draft, backlog: Backlog) -> None:
    """Add the user's lasting statements to the draft, from the messages that the rules have not had."""
    done = set(draft.consumed)
    messages = [m for m in Inbox(draft.layout).unconsumed(RULES, backlog.messages) if m.key + RULES not in done]
    draft.consumed += [message.key + RULES for message in messages]
    if not draft.settings["autoExtract"]:
        return
    for message in messages:
        for statement in statements(message.text) if message.role == "user" else ():
            _add(draft, statement, message, backlog.project)
    captured = sorted((entry for entry in draft.book.values() if _is_copy(entry)), key=draft.moment_of)
    for entry in captured[: max(0, len(captured) - draft.settings["autoExtractMax"])]:
        draft.put(entry._replace(archived=True))


def _is_copy(entry: Entry) -> bool:
    return AUTO_TAG in entry.tags and not entry.pin and entry.src != TYPED


def _add(draft: Draft, statement: Statement, message: Message, project: Project) -> None:
    text, book = statement.text, draft.book.values()
    if holds_secret(text) or is_forgotten(draft.tombstones.values(), message.time, text):
        return
    if any(text in entry.said or near_duplicate(entry.text, text) for entry in book) or draft.duplicate_of(text):
        return
    rivals = [entry for entry in book if supersedes(statement, entry.text) or supersedes(statement, entry.said)]
    outdated = any(draft.moment_of(entry) > message.time for entry in rivals)
    if not outdated and (replaced := [entry for entry in rivals if _is_copy(entry)]):
        draft.put(replaced[0]._replace(text=text, said=text, src=CAPTURED, tags=(AUTO_TAG,)), message.time)
        draft.causes[replaced[0].id] = Cause("", text)
        for entry in replaced[1:]:
            draft.remove(entry.id, Cause("retired", text))
        return
    try:
        category, section = _home(draft, statement, project)
    except InvalidInput:
        return  # its file cannot be read, and `status` says so
    entry = Entry(draft.new_id(text, message.key), text, category, section, "high", src=CAPTURED, said=text)
    draft.put(entry._replace(tags=(AUTO_TAG,), archived=outdated), message.time)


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
