"""The end of a turn: its messages go into the queue, and the session remembers the last of them."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

from memoir.conversations.handovers import save_snapshot
from memoir.errors import Conflict, NotFound
from memoir.hosts.host import END, TURN_END, Event, Host, Step
from memoir.hosts.transcript import (
    Heard,
    first_offset,
    header_of,
    not_understood,
    read_new,
    to_messages,
    without_rewound,
)
from memoir.hosts.work import recordable
from memoir.inbox.queue import Inbox
from memoir.inbox.routing import Router
from memoir.store.cursor import MODEL, WITHHELD
from memoir.store.layout import Layout
from memoir.store.masked import without_repeats
from memoir.store.project import project_of_session
from memoir.store.sessions import SessionState, session_state
from memoir.text.message import Message, Project
from memoir.text.off_record import with_marks

# Of a session that memoir meets late, so that resuming an old one does not set off a long rewrite.
EARLIER_TALK_CHARS = 100_000
_KNOWN_TURNS = 30


def record_turn(
    layout: Layout,
    settings: Mapping[str, Any],
    session: str,
    project: Project,
    read: Callable[[SessionState], Heard],
    *,
    ended: bool = False,
    scripted: bool = False,
) -> bool:
    """Says whether there was anything new. `read` finds the new messages, given the session's state."""
    with session_state(layout, session) as state:
        heard, places = read(state)
        heard = with_marks(without_repeats(layout, heard, state.masked), state.recent)
        messages = recordable(_without_commands(heard) if settings["pet"] else heard, settings["learnFromWork"])
        router = Router(layout, settings["excludeProjects"], project, state.worked_in)
        groups = router.by_project(messages, places)
        for own, theirs in groups:
            Inbox(layout).add(session, own, theirs, bool(settings["model"]), scripted)
            if len(groups) > 1 or (state.worked_in and router.worked_in != state.worked_in):
                state.recent = []  # they were about another repository
            state.remember(theirs)
            if settings["snapshot"]:
                save_snapshot(layout, own, session, state.recent)
        state.project, state.ended, state.worked_in = project, ended, router.worked_in
        if messages:
            state.prompt, state.first_call, state.this_turn = None, None, []
    if settings["pet"]:
        from memoir.companion.presence import note_turn

        note_turn(layout, session, None, time.time())
    return bool(groups)


class HostTurn:
    """What a host's session has said since the last of its hooks that looked."""

    def __init__(self, layout: Layout, host: Host, event: Event) -> None:
        self._layout, self._host, self._event = layout, host, event
        self._inbox = Inbox(layout)
        self.notice = ""  # a line for the user, if anything was left out

    def record(self, settings: Mapping[str, Any]) -> bool:
        """Says whether there was anything new."""
        layout, event = self._layout, self._event
        self._host.await_transcript(event)
        project = project_of_session(layout, event.session, event.folder)
        ended, scripted = event.kind == END, self._host.is_scripted(event)
        return record_turn(layout, settings, event.session, project, self._new, ended=ended, scripted=scripted)

    def pass_over(self) -> None:
        """Keep what may not be recorded now from being read later, when memoir is back on or the owner is back."""
        if self._event.steps is None and os.path.exists(self._event.transcript):
            self._host.await_transcript(self._event)
            with session_state(self._layout, self._event.session) as state:
                unread = to_messages(self._unread(state), time.time()).messages
                self._inbox.consume(message.key + WITHHELD for message in unread)

    def _new(self, state: SessionState) -> Heard:
        event, now = self._event, time.time()
        is_first = event.steps is None and event.transcript not in state.offsets
        steps, rewound_to = without_rewound(self._steps(state), state.turns, now)
        del state.turns[:-_KNOWN_TURNS]
        if rewound_to is not None:
            self._take_back(state, rewound_to)
        messages, places = to_messages(steps, now, event.folder)
        allowed = {message.key for message in self._inbox.unconsumed(WITHHELD, messages)}
        messages = recordable(messages, True, withheld=places.keys() - allowed)
        return Heard(self._latest(messages) if is_first else messages, places)

    def _steps(self, state: SessionState) -> list[Step]:
        event = self._event
        if event.steps is not None:
            return event.steps
        if os.path.exists(event.transcript):
            return self._unread(state, expects_turn=event.kind == TURN_END)
        if event.kind == END and not state.prompt:  # a session that ends before its first prompt has written none
            return []
        missing = f"the turn was not recorded: {self._host.name} has no transcript {event.transcript}"
        raise NotFound(missing.rstrip(), "no-transcript", host=self._host.name)

    def _unread(self, state: SessionState, expects_turn: bool = False) -> list[Step]:
        """The transcript's steps since the last reading, whose end is kept in the session's `state`."""
        host, transcript, offsets = self._host, self._event.transcript, state.offsets
        reading, offsets[transcript] = read_new(host, transcript, offsets.get(transcript, first_offset(transcript)))
        if reading.is_foreign and expects_turn and state.prompt:
            # The state is not saved, so a later memoir reads these turns.
            raise not_understood(host, header_of(host, transcript), transcript)
        if reading.was_compacted:
            state.hold("", None)
        return reading.steps

    def _latest(self, messages: list[Message]) -> list[Message]:
        sizes = accumulate(len(message.text) for message in reversed(messages))
        cut = sum(size > EARLIER_TALK_CHARS for size in sizes)
        if first_offset(self._event.transcript) or self._inbox.unconsumed(MODEL, messages[:cut]):
            self.notice = (
                "memoir met this session late, and recorded only its latest turns. "
                f"`memoir ingest {self._event.transcript}` reads the rest."
            )
        return messages[cut:]

    def _take_back(self, state: SessionState, since: float) -> None:
        """The turns that the user has rewound, as far as they still wait for the model."""
        state.recent = [message for message in state.recent if message.time < since]
        for backlog in self._inbox.waiting(MODEL, self._event.session):
            with suppress(Conflict):
                self._inbox.drop(message for message in backlog.messages if message.time >= since)


def _without_commands(messages: list[Message]) -> list[Message]:
    from memoir.companion.shells import Command, split_command

    kept = []
    for message in messages:
        command = split_command(message.text) if message.role == "user" else Command("", message.text)
        if command.name != "pet" and command.rest:
            kept.append(message._replace(text=command.rest))
    return kept
