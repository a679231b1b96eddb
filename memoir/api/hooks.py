"""What memoir does at each event of an agent host: give memory, record the turn, wake the worker.

This is the part of the API that a hook calls. It runs ahead of every prompt, so what only recording or waking
needs is imported where it is used.
"""

import os
import time
from contextlib import suppress

from memoir.api.notices import Notices, overview
from memoir.api.session import Session
from memoir.errors import InvalidInput
from memoir.hosts.host import (
    AFTER_COMPACTION,
    AFTER_TOOL,
    BEFORE_COMPACTION,
    BEFORE_TOOL,
    END,
    OTHER,
    OVERVIEW_COMMANDS,
    PROMPT,
    START,
    SUBAGENT,
    TURN_END,
    Answer,
    Event,
    Host,
)
from memoir.inbox.ledger import Ledger
from memoir.recall.audience import Client
from memoir.recall.injection import wrap
from memoir.store.access import LOCAL, read_mark
from memoir.store.checkouts import Checkout
from memoir.store.layout import Layout, locate
from memoir.store.sessions import read_session, session_state
from memoir.store.settings import Settings
from memoir.store.state import FAULT, HOOK_RAN, INBOX
from memoir.store.view import View

_RECORDING = (TURN_END, BEFORE_COMPACTION, END)
# Under which source an event's fault is kept, so that only the success of its like clears it.
_SOURCES = {
    **dict.fromkeys(_RECORDING, "recording"),
    **dict.fromkeys((BEFORE_TOOL, AFTER_TOOL), "tool-hook"),
    START: "start-hook",
    PROMPT: "prompt-hook",
    SUBAGENT: "subagent-hook",
    AFTER_COMPACTION: "compaction-hook",
    OTHER: "hook",  # also where the input could not be read as any event
}


class HookedBook:
    """A book, as a hook sees it."""

    def __init__(self, directory: str | None) -> None:
        self._layout = Layout(locate(directory), is_hurried=True)

    def handle(self, host: Host, event: Event) -> Answer:
        if event.kind == OTHER:
            return Answer()
        settings = Settings(self._layout)
        try:
            is_enabled = settings["enabled"]
        except InvalidInput as error:
            if event.kind != START:
                raise
            self.log_fault(error, event)
            notices = Notices(self._layout, settings)
            return Answer(notice=notices.of_problems([str(error)], "Until it is mended, memoir does nothing"))
        if not (is_enabled or self._layout.state.exists()):
            return Answer()
        answer = _HookCall(self._layout, settings, host, event).handle()
        if event.kind == TURN_END or (event.kind == START and is_enabled):
            self._note_run(host)
        if is_enabled and event.kind not in _RECORDING:  # those may pass without recording anything
            _clear_fault(self._layout, event.kind)
        if is_enabled and event.kind == START:
            _clear_fault(self._layout, OTHER)
        return answer

    def log_fault(self, cause: object, event: Event | None) -> bool:
        """Keep the cause for `status`. Returns whether the disk took it."""
        from memoir.store.faults import log_fault

        return log_fault(self._layout, _SOURCES[event.kind if event else OTHER], cause)

    def _note_run(self, host: Host) -> None:
        """For `doctor`, which cannot tell from a host's settings whether it heeds them."""
        path = HOOK_RAN.path(self._layout, host.name)
        with suppress(OSError):  # there is no book yet
            path.parent.mkdir(exist_ok=True)
            path.touch()


class _HookCall:
    """One event of a host's session."""

    def __init__(self, layout: Layout, settings: Settings, host: Host, event: Event) -> None:
        self._layout, self._settings, self._host, self._event = layout, settings, host, event
        reminds = event.kind in (BEFORE_TOOL, AFTER_TOOL) or host.runs_tool_hooks()
        client = Client(host.instruction_files, host.counts_bytes, is_hook=True, calls_remind=reminds)
        self._session = Session(layout, settings, event.session, folder=event.folder, unmarked=LOCAL, client=client)

    def handle(self) -> Answer:
        event = self._event
        if event.kind in (BEFORE_TOOL, AFTER_TOOL):
            return self._remind()
        if event.kind == SUBAGENT:
            return Answer(self._session.context(agent=event.agent).text)
        is_kept = self._session.is_remembered
        if is_kept and (event.is_fresh or event.kind in (START, PROMPT)):
            self._prepare()
        try:
            return self._record(is_kept) if event.kind in _RECORDING else self._give(is_kept)
        finally:
            if is_kept:
                self._wake_if_needed()

    def _remind(self) -> Answer:
        event, is_before = self._event, self._event.kind == BEFORE_TOOL
        stop_only = is_before and not self._host.passes_text_before_call
        start = ""
        # Some hosts tell of a subagent only by its calls.
        if event.agent and not stop_only and not read_session(self._layout, event.session).has_started(event.agent):
            start = self._session.context(agent=event.agent).text
        output = None if is_before else event.output
        found = self._session.remind(
            event.command, output, event.paths, editing=event.edits, agent=event.agent, stop_only=stop_only
        )
        if found.stop:
            return Answer(start, stop=found.stop)
        return Answer("\n\n".join(filter(None, [start, found.text])))

    def _give(self, is_kept: bool) -> Answer:
        event = self._event
        if not event.takes_context:
            return Answer()
        given = read_session(self._layout, event.session).given
        if is_kept and event.prompt.strip() in OVERVIEW_COMMANDS:
            return _reply(overview(self._layout, self._view(), list(given or ()), self._host.answers_prompts))
        context = self._session.context(event.prompt)
        if context.reply is not None:
            return _reply(context.reply)
        if not is_kept or event.is_scripted:  # nobody would see a notice
            return Answer(context.text)
        notices, opens = Notices(self._layout, self._settings), event.kind == START or given is None
        return Answer(context.text, notices.at_start(self._host, self._view()) if opens else notices.during_session())

    def _record(self, is_kept: bool) -> Answer:
        from memoir.inbox.recording import HostTurn

        turn = HostTurn(self._layout, self._host, self._event)
        if is_kept:
            if turn.record(self._settings.to_dict()):
                _clear_fault(self._layout, self._event.kind)
            return Answer(notice=turn.notice)
        if not self._settings["enabled"] or (self._layout.session(self._event.session) / "state.json").exists():
            turn.pass_over()
        return Answer()

    def _view(self) -> View:
        return View(self._layout, self._settings.to_dict(), read_session(self._layout, self._event.session).project)

    def _prepare(self) -> None:
        """Note whether the model has lost its context, and what of the transcript is not the owner's."""
        transcript, is_fresh = self._event.transcript, self._event.is_fresh
        # What a marked session holds so far may be a stranger's.
        is_marked = bool(transcript and read_mark(self._layout, self._session.id))
        if is_fresh or is_marked:
            with session_state(self._layout, self._session.id) as state:
                if is_fresh:
                    state.hold("", None)
                if is_marked:
                    state.offsets.setdefault(
                        transcript, os.path.getsize(transcript) if os.path.exists(transcript) else 0
                    )

    def _wake_if_needed(self) -> None:
        layout, kind, values = self._layout, self._event.kind, self._settings.to_dict()
        project = read_session(layout, self._event.session).project
        syncs = kind == START and values["autoSync"]
        if kind == PROMPT:  # only for text that a failure or a limit held back
            has_text = 0 < Ledger(layout, time.time()).resume_at <= time.time()
        else:
            has_text = bool(INBOX.paths(layout))
        if Checkout(layout, project).ask_worker_if_due(values) or has_text or syncs:
            from memoir.inbox.launch import wake

            wake(layout, sync=syncs)


def _clear_fault(layout: Layout, kind: int) -> None:
    """By the file's name, which costs one system call and no import."""
    with suppress(OSError):
        FAULT.path(layout, f"-{_SOURCES[kind]}").unlink()


def _reply(text: str) -> Answer:
    return Answer(wrap(f"Tell the user this and nothing else: {text}"), reply=text)
