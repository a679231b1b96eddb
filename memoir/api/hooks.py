"""What memoir does at each event of an agent host: give memory, record the turn, wake the worker.

This is the part of the API that a hook calls. It runs ahead of every prompt, so what only recording or waking
needs is imported where it is used.
"""

import os
import time
from collections.abc import Callable

from memoir.api.session import Session
from memoir.errors import InvalidInput, NotFound
from memoir.hosts.host import BEFORE_COMPACTION, END, OTHER, PROMPT, START, TURN_END, Answer, Event, Host
from memoir.inbox.ledger import Ledger
from memoir.recall.audience import Client
from memoir.recall.injection import wrap
from memoir.store.access import LOCAL, read_mark
from memoir.store.files import read_state, write_state
from memoir.store.index import read_index
from memoir.store.layout import Layout, locate
from memoir.store.project import project_of_session
from memoir.store.sessions import SessionState, read_session, session_state
from memoir.store.settings import Settings
from memoir.text.message import Message
from memoir.text.sentences import one_line
from memoir.text.times import day_of

_FAILURES_BEFORE_NOTICE = 3
_TOLD = "notice.json"
_RECORDING = (TURN_END, BEFORE_COMPACTION, END)


class HookedBook:
    """A book, as a hook sees it."""

    def __init__(self, directory: str | None) -> None:
        self._layout = Layout(locate(directory))

    def handle(self, host: Host, event: Event) -> Answer:
        if event.kind == OTHER:
            return Answer()
        settings = Settings(self._layout)
        call = _HookCall(self._layout, settings, host, event)
        try:
            is_enabled = settings["enabled"]
        except InvalidInput as error:
            if event.kind != START:
                raise
            self.log_fault(str(error))
            return Answer(notice=_news(self._layout, [str(error)], "Until it is mended, memoir does nothing"))
        if not is_enabled:
            if event.kind in _RECORDING and self._layout.state.exists():
                call.pass_over()
            return Answer()
        answer = call.handle()
        if event.kind == START:
            from memoir.store.faults import clear_fault

            clear_fault(self._layout, "hook")
        return answer

    def log_fault(self, cause: str) -> bool:
        """Keep the cause for `status`. Returns whether the disk took it."""
        from memoir.store.faults import log_fault

        return log_fault(self._layout, "hook", cause)


class _HookCall:
    """One event of a host's session."""

    def __init__(self, layout: Layout, settings: Settings, host: Host, event: Event) -> None:
        self._layout, self._settings, self._host, self._event = layout, settings, host, event
        client = Client(host.instruction_files, host.counts_bytes)
        self._session = Session(layout, settings, event.session, folder=event.folder, unmarked=LOCAL, client=client)

    def handle(self) -> Answer:
        event = self._event
        is_kept = self._session.is_remembered
        if is_kept and (event.is_fresh or event.kind in (START, PROMPT)):
            self._prepare()
        if event.kind in _RECORDING:
            if is_kept:
                self._record_turn()
            elif (self._layout.session(event.session) / "state.json").exists():
                self.pass_over()
            return Answer()
        if is_kept:
            self._wake_if_needed()
        if not event.takes_context:
            return Answer()
        opens = event.kind == START or read_session(self._layout, event.session).given is None
        context = self._session.context(event.prompt)
        if context.reply is not None:
            return Answer(wrap(f"Tell the user this and nothing else: {context.reply}"), reply=context.reply)
        return Answer(context.text, self._notices(opens) if is_kept else "")

    def pass_over(self) -> None:
        """Keep what may not be recorded now from being read later, when memoir is back on or the owner is back."""
        from memoir.inbox.queue import Inbox
        from memoir.store.cursor import WITHHELD

        if self._event.spoken is None and os.path.exists(self._event.transcript):
            with session_state(self._layout, self._session.id) as state:
                Inbox(self._layout).consume(message.key + WITHHELD for message in self._unread(state))

    def _prepare(self) -> None:
        """Note where the transcript stands before its next turn, and whether the model has lost its context."""
        transcript, is_fresh = self._event.transcript, self._event.is_fresh
        is_known = not transcript or transcript in read_session(self._layout, self._session.id).offsets
        if is_known and not is_fresh:
            return
        with session_state(self._layout, self._session.id) as state:
            if is_fresh:
                state.given = None
            if not is_known:
                from memoir.hosts.transcript import end_offset, first_offset

                # What a marked session holds so far may be a stranger's.
                start = end_offset if read_mark(self._layout, self._session.id) else first_offset
                state.offsets[transcript] = start(transcript)

    def _record_turn(self) -> None:
        from memoir.inbox.recording import record_turn

        event, values = self._event, self._settings.to_dict()
        try:
            project = project_of_session(self._layout, event.session, event.folder)
            ended, scripted = event.kind == END, self._host.is_scripted(event)
            record_turn(
                self._layout, values, event.session, project, self._new_messages, ended=ended, scripted=scripted
            )
        finally:
            self._wake_if_needed()

    def _new_messages(self, state: SessionState) -> list[Message]:
        from memoir.hosts.transcript import to_messages
        from memoir.inbox.queue import Inbox
        from memoir.store.cursor import WITHHELD

        event = self._event
        if event.spoken is not None:
            return to_messages(event.spoken, time.time())
        if os.path.exists(event.transcript):
            return Inbox(self._layout).unconsumed(WITHHELD, self._unread(state, expects_turn=event.kind == TURN_END))
        # A session that ends before its first prompt has written no transcript.
        if event.kind == END and not state.prompt:
            return []
        raise NotFound(f"the turn was not recorded: {self._host.name} has no transcript {event.transcript}".rstrip())

    def _unread(self, state: SessionState, expects_turn: bool = False) -> list[Message]:
        """The transcript's messages since the last reading, whose end is kept in the session's `state`."""
        from memoir.hosts.transcript import first_offset, header_of, not_understood, read_new, to_messages

        host, transcript, offsets = self._host, self._event.transcript, state.offsets
        reading, offsets[transcript] = read_new(host, transcript, offsets.get(transcript, first_offset(transcript)))
        if reading.is_foreign and expects_turn and state.prompt:
            # The state is not saved, so a later memoir reads these turns.
            raise not_understood(host, header_of(host, transcript), transcript)
        if reading.was_compacted:
            state.given = None
        return to_messages(reading.spoken, time.time())

    def _wake_if_needed(self) -> None:
        kind = self._event.kind
        # Ahead of a prompt, only for text that a failure or a limit held back.
        if kind == PROMPT and not 0 < Ledger(self._layout, time.time()).resume_at <= time.time():
            return
        from memoir.inbox.launch import wake
        from memoir.inbox.queue import Inbox

        if kind == START and self._settings["autoSync"]:
            wake(self._layout, sync=True)
        elif kind == PROMPT or Inbox(self._layout).files():
            wake(self._layout)

    def _notices(self, opens: bool) -> str:
        """The lines for the user that are due. Only a failing rewrite is worth one in the middle of a session."""
        layout = self._layout
        if self._event.is_scripted:
            return ""  # nobody would see them
        lines = [_once_a_day(layout, "day", self._rewrite_trouble)]
        if opens:
            lines += [_once_a_day(layout, "held", self._held), _once_a_day(layout, "dropped", self._dropped)]
            unreadable = read_index(layout, lambda index: [file.problem for file in index.files.values()])
            lines.append(_news(layout, list(filter(None, unreadable)), "Until then, agents lack what it holds"))
        return "\n".join(filter(None, lines))

    def _rewrite_trouble(self) -> str:
        if not self._settings["model"]:
            return "no model is set, so only plain statements are remembered. Choose one: `memoir models`"
        ledger = Ledger(self._layout, time.time())
        if ledger.error and ledger.failures >= _FAILURES_BEFORE_NOTICE:
            return f"{ledger.error['message'][:200]}. Nothing is lost; `memoir doctor` says what to do"
        return ""

    def _held(self) -> str:
        from memoir.rewrite.held import held_count

        count = held_count(self._layout)
        if not count:
            return ""
        proposals = "1 proposal waits" if count == 1 else f"{count} proposals wait"
        return f"{proposals} for your yes or no: `memoir review`"

    def _dropped(self) -> str:
        from memoir.inbox.queue import Inbox

        return Inbox(self._layout).dropped()


def _once_a_day(layout: Layout, topic: str, find: Callable[[], str]) -> str:
    """The line for what `find` has to say, unless the user has had one on this topic today."""
    path, today = layout.state / _TOLD, day_of(time.time())
    told = read_state(path)
    if told.get(topic) == today or not (notice := find()):
        return ""
    write_state(path, told | {topic: today})
    return f"memoir: {notice}."


def _news(layout: Layout, problems: list[str], consequence: str) -> str:
    """The line for those of the problems that the user has not been told of. One that comes back is news again."""
    path = layout.state / _TOLD
    told = read_state(path)
    if problems == told.get("problems", []):
        return ""
    write_state(path, told | {"problems": problems})
    new = [problem for problem in problems if problem not in told.get("problems", [])]
    if not new:
        return ""
    others = f" `memoir doctor` names {len(new) - 1} more." if new[1:] else ""
    return f"memoir: {one_line(new[0])[:300]}. {consequence}.{others}"
