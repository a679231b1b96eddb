"""What memoir does at each event of an agent host: give memory, record the turn, wake the worker.

This is the part of the API that a hook calls. It runs ahead of every prompt, so it imports little.
"""

import os
import time
from typing import Any

from memoir.access import LOCAL, read_mark
from memoir.errors import NotFound
from memoir.hosts.host import BEFORE_COMPACTION, END, OTHER, PROMPT, START, TURN_END, Answer, Event, Host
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
_RECORDING = (TURN_END, BEFORE_COMPACTION, END)


class HookedBook:
    """A book, as a hook sees it."""

    def __init__(self, directory: str | None) -> None:
        self._layout = Layout(locate(directory))

    def handle(self, host: Host, event: Event) -> Answer:
        settings = Settings(self._layout)
        session = HostedSession(self._layout, settings, host, event)
        if not settings["enabled"]:
            if event.kind in _RECORDING and self._layout.state.exists():
                session.pass_over()
            return Answer()
        answer = session.handle()
        if event.kind == START:
            clear_fault(self._layout, "hook")
        return answer

    def log_fault(self, cause: str) -> bool:
        """Keep the cause for `status`. Returns whether the disk took it."""
        return log_fault(self._layout, "hook", cause)


class HostedSession(Session):
    """A host's session, for the length of one event."""

    def __init__(self, layout: Layout, settings: Settings, host: Host, event: Event) -> None:
        super().__init__(layout, settings, event.session, folder=event.folder, unmarked=LOCAL)
        self._host, self._event = host, event

    def handle(self) -> Answer:
        event = self._event
        if event.kind == OTHER:
            return Answer()
        is_kept = self._is_kept()
        if is_kept and (event.is_fresh or event.kind in (START, PROMPT)):
            self._prepare()
        if event.kind in _RECORDING:
            if is_kept:
                self._record_turn()
            elif read_session(self._layout, self.id):
                self.pass_over()
            return Answer()
        if is_kept:
            self._wake_if_needed()
        if not event.takes_context:
            return Answer()
        context = self.context(event.prompt)
        if context.reply is not None:
            return Answer(wrap(f"Tell the user this and nothing else: {context.reply}"), reply=context.reply)
        return Answer(context.text, self._daily_notice() if is_kept else "")

    def pass_over(self) -> None:
        """Keep what may not be recorded now from being read later, when memoir is back on or the owner is back."""
        if self._event.spoken is None and os.path.exists(self._event.transcript):
            with session_state(self._layout, self.id) as state:
                Inbox(self._layout).consume(message.key + WITHHELD for message in self._unread(state))

    def _prepare(self) -> None:
        """Note where the transcript stands before its next turn, and whether the model has lost its context."""
        transcript, is_fresh = self._event.transcript, self._event.is_fresh
        is_known = not transcript or transcript in read_session(self._layout, self.id).get("offsets", {})
        if is_known and not is_fresh:
            return
        with session_state(self._layout, self.id) as state:
            if is_fresh:
                state.pop("given", None)
            if not is_known:
                # What a marked session holds so far may be a stranger's.
                start = end_offset if read_mark(self._layout, self.id) else first_offset
                state.setdefault("offsets", {})[transcript] = start(transcript)

    def _record_turn(self) -> None:
        try:
            self._accept(self._new_messages, ended=self._event.kind == END)
        finally:
            self._wake_if_needed()

    def _new_messages(self, state: dict[str, Any]) -> list[Message]:
        event = self._event
        if event.spoken is not None:
            return to_messages(event.spoken, time.time())
        if os.path.exists(event.transcript):
            return Inbox(self._layout).unconsumed(WITHHELD, self._unread(state))
        # A session that ends before its first prompt has written no transcript.
        if event.kind == END and "prompt" not in state:
            return []
        raise NotFound(f"the turn was not recorded: {self._host.name} has no transcript {event.transcript}".rstrip())

    def _unread(self, state: dict[str, Any]) -> list[Message]:
        """The transcript's messages since the last reading, whose end is kept in the session's `state`."""
        transcript, offsets = self._event.transcript, state.setdefault("offsets", {})
        offset = offsets.get(transcript, first_offset(transcript))
        messages, offsets[transcript], was_compacted = read_new(self._host, transcript, offset, time.time())
        if was_compacted:
            state.pop("given", None)
        return messages

    def _wake_if_needed(self) -> None:
        if self._event.kind == PROMPT:
            # Ahead of a prompt, only for text that a failure or a limit held back.
            if 0 < Ledger(self._layout, time.time()).resume_at <= time.time():
                wake(self._layout)
        elif self._event.kind == START and self._settings["autoSync"]:
            wake(self._layout, sync=True)
        elif Inbox(self._layout).files():
            wake(self._layout)

    def _daily_notice(self) -> str:
        path, now = self._layout.state / "notice.json", time.time()
        if read_state(path).get("day") == day_of(now):
            return ""
        ledger = Ledger(self._layout, now)
        if not self._settings["model"]:
            notice = "no model is set, so only plain statements are remembered. Choose one: `memoir models`"
        elif ledger.error and ledger.failures >= _FAILURES_BEFORE_NOTICE:
            notice = f"{ledger.error['message'][:200]}. Nothing is lost; `memoir doctor` says what to do"
        else:
            return ""
        write_state(path, {"day": day_of(now)})
        return f"memoir: {notice}."
