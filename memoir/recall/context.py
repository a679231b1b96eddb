"""What goes to the model with a message: at a session's start the book, and then the entries on the topic.

Each of the two is imported where it is used, since a hook seldom needs both.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memoir.book.model import REWRITE, Entry
from memoir.recall import injection
from memoir.recall.audience import ROOM, Audience
from memoir.recall.hits import recent_hits
from memoir.recall.injection import Block, version_of
from memoir.store.index import Index
from memoir.store.project import is_plain_folder
from memoir.store.sessions import Given, SessionState
from memoir.store.view import View
from memoir.text.message import Project, digest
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

    def choose(index: Index) -> tuple[list[Block], Given, list[str] | None]:
        view.may_hold_secrets = index.has_secrets
        given, blocks, rules = dict(state.given_to(agent)), [], None
        if is_start:
            # A host that takes no text at its start gets it with the first message, whose own entries need room too.
            most = min(room - min(4 * settings["budgetTokens"], room // 4) * bool(message), _start_room(agent))
            blocks.append(_at_start(index, settings, audience, "" if agent else session, most))
            given = {entry.id: version_of(entry, view, at_start=True) for entry in blocks[0].entries}
        has_changed = is_start or _stamp_of(index, view) != state.book
        stated = _users_words(index, settings, audience) if has_changed else []
        news = [] if is_start else [e for e in stated if _is_news(e, state, given)]
        if message:
            from memoir.recall.message import choose_for_message

            left = room - sum(audience.size_of(block.text) for block in blocks)
            blocks.append(choose_for_message(index, settings, audience, given, news, message, hits, left))
            given |= {entry.id: version_of(entry, view) for entry in blocks[-1].entries}
        if has_changed:
            untold = {entry.id for entry in news if entry.id not in given}
            rules = ["" if untold else _stamp_of(index, view), *(e.id for e in stated if e.id not in untold)]
        return blocks, given, rules

    blocks, given, rules = view.read(choose)
    state.hold(agent, given)
    if rules and not agent:
        state.book, *state.stated = rules
    text = "\n\n".join(block.text for block in blocks if block.text)
    entries = [entry for block in blocks for entry in block.entries]
    if any(entry.project for entry in entries) and view.awaits_comparison:
        text += f"\n{injection.UNCHECKED}"
    return Block(text, entries, [id for block in blocks for id in block.on_topic])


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
    page = audience.view.read(lambda index: _at_start(index, settings, audience, session, room, personal=False))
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
    index: Index, settings: Mapping[str, Any], audience: Audience, session: str, room: int, personal: bool = True
) -> Block:
    """With no `session` it is a subagent's, which has no use for the past."""
    from memoir.recall.start import choose_at_start, past_of

    advice = f"{injection.SEARCH}\n\n" if settings["keepConversations"] and session and personal else ""
    keys = index.keys_of_project(audience.project.key)
    past = past_of(keys, session, audience.view) if settings["snapshot"] and session else []
    block = choose_at_start(index, settings, audience, past, room - len(advice), personal)
    return block._replace(text=(advice + block.text).rstrip())


def _users_words(index: Index, settings: Mapping[str, Any], audience: Audience) -> list[Entry]:
    """What the user has stated, of the entries that a start could hold."""
    key = index.project_key(audience.project.key)
    book = index.seen_from([key]).entries() if settings["injectIndex"] else []
    return [e for e in book if e.project in ("", key) and e.conf == "high" and e.is_users and audience.needs(e)]


def _is_news(entry: Entry, state: SessionState, given: Given) -> bool:
    """Whether the user has stated it elsewhere since the session began, and no file of its own will bring it."""
    if entry.id in state.stated or entry.id in given or (entry.path and entry.src != REWRITE and not entry.pin):
        return False
    return not (entry.said and any(entry.said in one_line(message.text) for message in state.words))


def _stamp_of(index: Index, view: View) -> str:
    """Changes with any page of the book, so that an unchanged one need not be read for news."""
    return digest(view.project.key, *(info.checksum for path, info in index.files.items() if "/" not in path), size=4)
