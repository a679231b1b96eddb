"""The end of a turn: its messages go into the queue, and the session remembers the last of them."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from memoir.conversations.handovers import save_snapshot
from memoir.hosts.work import recordable
from memoir.inbox.queue import Inbox
from memoir.store.layout import Layout
from memoir.store.sessions import SessionState, session_state
from memoir.text.message import Message, Project


def record_turn(
    layout: Layout,
    settings: Mapping[str, Any],
    session: str,
    project: Project,
    read: Callable[[SessionState], list[Message]],
    *,
    ended: bool = False,
    scripted: bool = False,
) -> bool:
    """Says whether there was anything new. `read` finds the new messages, given the session's state."""
    with session_state(layout, session) as state:
        messages = recordable(read(state), settings["learnFromWork"])
        messages = _without_commands(messages) if settings["pet"] else messages
        Inbox(layout).add(session, project, messages, bool(settings["model"]), scripted)
        state.remember(messages)
        state.project, state.ended = project, ended
        if messages:
            state.prompt = state.first_call = None
            if settings["snapshot"]:
                save_snapshot(layout, project, session, state.recent)
    if settings["pet"]:
        from memoir.companion.presence import note_turn

        note_turn(layout, session, None, time.time())
    return bool(messages)


def _without_commands(messages: list[Message]) -> list[Message]:
    from memoir.companion.shells import Command, split_command

    kept = []
    for message in messages:
        command = split_command(message.text) if message.role == "user" else Command("", message.text)
        if command.name != "pet" and command.rest:
            kept.append(message._replace(text=command.rest))
    return kept
