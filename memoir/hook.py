"""`memoir hook HOST [--dir DIR]`. Whatever happens it exits 0: any other status can cost the user their prompt."""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any

from memoir.access import LOCAL, read_mark
from memoir.errors import NotFound
from memoir.hosts import payload
from memoir.hosts.payload import Event
from memoir.hosts.transcript import end_offset, first_offset, read_new, to_messages
from memoir.recall.injection import wrap
from memoir.rewrite.inbox import WITHHELD, Inbox
from memoir.rewrite.launch import wake
from memoir.rewrite.ledger import Ledger
from memoir.session import Session
from memoir.settings import Settings
from memoir.store.faults import clear_fault, log_fault
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout, locate
from memoir.store.sessions import read_session, session_state
from memoir.text.message import Message
from memoir.text.times import day_of

_FAILURES_BEFORE_NOTICE = 3
_RECORDING = (payload.TURN_END, payload.BEFORE_COMPACTION, payload.END)


def run_hook(arguments: list[str]) -> None:
    layout = None
    try:
        if "--dir" in arguments[:-1]:
            at = arguments.index("--dir")
            layout, arguments = Layout(locate(arguments[at + 1])), arguments[:at] + arguments[at + 2 :]
        layout = layout or Layout(locate())
        received = sys.stdin.buffer.read()
        settings = Settings(layout)
        event = payload.read_event(" ".join(arguments), received)
        if settings["enabled"]:
            sys.stdout.write(_handle(layout, settings, event))
            sys.stdout.flush()
            if event.kind == payload.START:
                clear_fault(layout, "hook")
        elif event.kind in _RECORDING and layout.state.exists():
            _pass_over(layout, event)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if not (layout and log_fault(layout, "hook", cause)):
            with suppress(OSError):
                print(f"memoir: {cause}", file=sys.stderr)


def _handle(layout: Layout, settings: Settings, event: Event) -> str:
    session = Session(layout, settings, event.session, folder=event.folder, unmarked=LOCAL)
    if event.kind == payload.OTHER:
        return ""
    is_kept = session._is_kept()
    if is_kept and (event.is_fresh or event.kind in (payload.START, payload.PROMPT)):
        _prepare(layout, event)
    if event.kind in _RECORDING:
        if is_kept:
            try:
                session._accept(partial(_new_messages, layout, event), ended=event.kind == payload.END)
            finally:
                _wake_if_needed(layout, settings, event)
        elif read_session(layout, event.session):
            _pass_over(layout, event)
        return ""
    if is_kept:
        _wake_if_needed(layout, settings, event)
    if not payload.takes_context(event):
        return ""
    context = session.context(event.prompt)
    if context.reply is not None:
        return payload.answer(event, wrap(f"Tell the user this and nothing else: {context.reply}"), reply=context.reply)
    return payload.answer(event, context.text, _daily_notice(layout, settings) if is_kept else "")


def _prepare(layout: Layout, event: Event) -> None:
    """Note where the transcript stands before its next turn, and whether the model has lost its context."""
    is_known = not event.transcript or event.transcript in read_session(layout, event.session).get("offsets", {})
    if event.is_fresh or not is_known:
        with session_state(layout, event.session) as state:
            if event.is_fresh:
                state.pop("given", None)
            if not is_known:
                # What a marked session holds so far may be a stranger's.
                start = end_offset if read_mark(layout, event.session) else first_offset
                state.setdefault("offsets", {})[event.transcript] = start(event.transcript)


def _pass_over(layout: Layout, event: Event) -> None:
    """Keep what may not be recorded now from being read later, when memoir is back on or the owner is back."""
    if event.spoken is None and os.path.exists(event.transcript):
        with session_state(layout, event.session) as state:
            Inbox(layout).consume(message.key + WITHHELD for message in _unread(event, state))


def _new_messages(layout: Layout, event: Event, state: dict[str, Any]) -> list[Message]:
    if event.spoken is not None:
        return to_messages(event.spoken, time.time())
    if not os.path.exists(event.transcript):
        # A session that ends before its first prompt has written no transcript.
        if event.kind == payload.END and "prompt" not in state:
            return []
        raise NotFound(f"the turn was not recorded: {event.host} has no transcript {event.transcript}".rstrip())
    return Inbox(layout).unconsumed(WITHHELD, _unread(event, state))


def _unread(event: Event, state: dict[str, Any]) -> list[Message]:
    offsets = state.setdefault("offsets", {})
    offset = offsets.get(event.transcript, first_offset(event.transcript))
    messages, offsets[event.transcript], compacted = read_new(event.host, event.transcript, offset, time.time())
    if compacted:
        state.pop("given", None)
    return messages


def _wake_if_needed(layout: Layout, settings: Settings, event: Event) -> None:
    if event.kind == payload.PROMPT:
        # Ahead of a prompt, only for text that a failure or a limit held back.
        if 0 < Ledger(layout, time.time()).resume_at <= time.time():
            wake(layout)
    elif event.kind == payload.START and settings["autoSync"]:
        wake(layout, sync=True)
    elif Inbox(layout).files():
        wake(layout)


def _daily_notice(layout: Layout, settings: Settings) -> str:
    path, now = layout.state / "notice.json", time.time()
    if read_state(path).get("day") == day_of(now):
        return ""
    ledger = Ledger(layout, now)
    if not settings["model"]:
        notice = "no model is set, so only plain statements are remembered. Choose one: `memoir models`"
    elif ledger.error and ledger.failures >= _FAILURES_BEFORE_NOTICE:
        notice = f"{ledger.error['message'][:200]}. Nothing is lost; `memoir doctor` says what to do"
    else:
        return ""
    write_state(path, {"day": day_of(now)})
    return f"memoir: {notice}."
