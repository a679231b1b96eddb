"""What goes to the model with a message: at a session's start the book, and then the entries on the topic.

Each of the two is imported where it is used, since a hook seldom needs both.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memoir.book.model import CAPTURED, REWRITE, Entry
from memoir.recall import injection
from memoir.recall.audience import ROOM, Audience
from memoir.recall.hits import recent_hits
from memoir.recall.injection import Block, Changes, version_of
from memoir.store.index import Index
from memoir.store.project import is_plain_folder
from memoir.store.sessions import Given, SessionState
from memoir.store.view import View
from memoir.text.commands import is_within
from memoir.text.message import Project
from memoir.text.sentences import one_line
from memoir.text.words import count_tokens

START_CHARS = 7500  # a longer start costs every session more than it helps
SUBAGENT_START_CHARS = 4000
_WRAPPING = 30  # the tags around it all, and the blank lines between its parts


class Context(NamedTuple):
    """What to give the model with a message. Read it by attribute: later releases may add fields."""

    base: str = ""
    shell: str = ""
    memory: str = ""
    entries: tuple[Entry, ...] = ()
    reply: str | None = None  # set if the message was a command: show this, and call no model
    stop: str = ""  # set if a tool call is to be held back: give this to the model as the call's result

    @property
    def text(self) -> str:
        """Base, shell and memory, in the tags by which `record` knows them again."""
        return injection.wrap(self.base, self.shell, self.memory)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    def to_dict(self) -> dict[str, Any]:
        entries = [entry.to_dict() for entry in self.entries]
        return {"text": self.text, "tokens": self.tokens, "entries": entries, "reply": self.reply, "stop": self.stop}


class _Chosen(NamedTuple):
    blocks: list[Block]
    given: Given
    stamp: str
    stated: list[str]


def recollect(
    audience: Audience,
    settings: Mapping[str, Any],
    session: str,
    state: SessionState,
    message: str,
    *,
    agent: str = "",
    beside: str = "",
) -> Block:
    """The memory for one message, after the start if the agent has had none. What it gives is marked in `state`.

    `beside` is other text that goes out with this.
    """
    view, is_start = audience.view, not state.has_started(agent)
    room = ROOM - audience.size_of(beside) - _WRAPPING - len(injection.BASE) * is_start
    hits = recent_hits(view.layout, view.now) if message else ()

    def choose(index: Index) -> _Chosen:
        view.may_hold_secrets = index.has_secrets
        stamp, given = view.stamp(index), dict(state.given_to(agent))
        has_changed = is_start or stamp != state.book
        own = index.seen_from([view.project.key]) if has_changed else index
        book = _book_for(own, settings, audience) if has_changed else []
        stated = [entry for entry in book if entry.conf == "high" and entry.is_users]
        blocks, changes = [], Changes([], [], [])
        if is_start:
            # A host that takes no text at its start gets it with the first message, whose own entries need room too.
            most = min(room - min(4 * settings["budgetTokens"], room // 4) * bool(message), _start_room(agent))
            blocks.append(_at_start(own, book, settings, audience, "" if agent else session, most))
            given = {entry.id: version_of(entry, view, at_start=True) for entry in blocks[0].entries}
        elif has_changed:
            changes = _changes(index, view, given, [entry for entry in stated if _is_news(entry, state, given)])
        if message:
            from memoir.recall.message import choose_for_message

            left = room - sum(audience.size_of(block.text) for block in blocks)
            blocks.append(choose_for_message(index, settings, audience, given, changes, message, hits, left))
            given |= {entry.id: version_of(entry, view) for entry in blocks[-1].entries}
        if not has_changed:
            return _Chosen(blocks, given, stamp, state.stated)
        # What found no room is looked for again at the next message.
        untold = (
            _changes(index, view, given, [e for e in changes.news if e.id not in given]) if any(changes) else changes
        )
        return _Chosen(blocks, given, "" if any(untold) else stamp, [e.id for e in stated if e not in untold.news])

    chosen = view.read(choose)
    state.hold(agent, chosen.given)
    if not agent:
        state.book, state.stated = chosen.stamp, chosen.stated
    text = "\n\n".join(block.text for block in chosen.blocks if block.text)
    entries = [entry for block in chosen.blocks for entry in block.entries]
    if (message or any(entry.project for entry in entries)) and chosen.given and view.awaits_comparison:
        text = f"{text}\n{injection.UNCHECKED}".lstrip()
    return Block(text, entries, [id for block in chosen.blocks for id in block.on_topic])


def with_page_on_entering(
    reminder: Block, audience: Audience, settings: Mapping[str, Any], session: str, state: SessionState
) -> Block:
    """A session that began above several repositories gets each one's page when it first works there."""
    if not (state.roams and is_repository(audience.project)):
        return reminder
    has_page = state.entered.pop(audience.project.root, False)
    state.entered[audience.project.root] = True  # the latest is last
    if has_page:
        return reminder
    room = min(_start_room(""), ROOM - _WRAPPING - audience.size_of(reminder.text))

    def choose(index: Index) -> Block:
        own = index.seen_from([audience.project.key])
        book = [entry for entry in _book_for(own, settings, audience) if entry.project]
        return _at_start(own, book, settings, audience, session, room)

    page = audience.view.read(choose)
    state.give(
        "", {e.id: version_of(e, audience.view, at_start=True) for e in page.entries if e not in reminder.entries}
    )
    text = "\n\n".join(filter(None, [page.text, reminder.text]))
    return Block(text, list(dict.fromkeys(page.entries + reminder.entries)), [])


def is_repository(project: Project) -> bool:
    return bool(project.key) and not is_plain_folder(project.key)


def _start_room(agent: str) -> int:
    return (SUBAGENT_START_CHARS if agent else START_CHARS) - _WRAPPING - len(injection.BASE)


def _at_start(
    index: Index, book: list[Entry], settings: Mapping[str, Any], audience: Audience, session: str, room: int
) -> Block:
    """With no `session` it is a subagent's, which has no use for the past."""
    from memoir.recall.start import choose_at_start, past_of

    advice = f"{injection.SEARCH}\n\n" if settings["keepConversations"] and session else ""
    keys = index.keys_of_project(audience.project.key)
    past = past_of(keys, session, audience.view) if settings["snapshot"] and session else []
    block = choose_at_start(index, book, settings, audience, past, room - len(advice))
    return block._replace(text=(advice + block.text).rstrip())


def _book_for(index: Index, settings: Mapping[str, Any], audience: Audience) -> list[Entry]:
    """The entries that a start could hold."""
    wanted = ("", index.project_key(audience.project.key))
    book = index.entries() if settings["injectIndex"] else []
    needed = (entry for entry in book if entry.project in wanted and audience.needs(entry))
    return [entry for entry in needed if not _waits_for_its_file(entry, settings, audience)]


def _waits_for_its_file(entry: Entry, settings: Mapping[str, Any], audience: Audience) -> bool:
    """Only where its cue is sure to bring it. No model's cue takes a pin or the user's own words out of the start."""
    if not (entry.path and audience.client.calls_remind and settings["reminders"]):
        return False
    if entry.pin or (entry.is_users and entry.src in (REWRITE, CAPTURED, "agent")):
        return False
    return not any(is_within(glob, audience.subfolder) for glob in entry.path)


def _changes(index: Index, view: View, given: Given, news: list[Entry]) -> Changes:
    current = index.by_ids(given)
    # An entry is not called gone while its file may merely be unreadable.
    is_all_read = index.is_whole and not any(info.problem for info in index.files.values())
    gone = [id for id in given if (not view.volunteers(current[id]) if id in current else is_all_read)]
    changed = [e for id, e in current.items() if given[id].rstrip("…") != version_of(e, view) and id not in gone]
    return Changes([(id, view.caveat(current[id]) if id in current else "") for id in gone], changed, news)


def _is_news(entry: Entry, state: SessionState, given: Given) -> bool:
    """Whether the user has stated it elsewhere since the session began."""
    if entry.id in state.stated or entry.id in given:
        return False
    return not (entry.said and any(entry.said in one_line(message.text) for message in state.words))
