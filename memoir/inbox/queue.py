"""Conversation that waits for a rewrite. Each recorded turn is a file of its own, so recording needs no lock.

Every hook loads this module, so what only the worker needs is imported where it is used.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoir.errors import Conflict, StorageError
from memoir.store import cursor
from memoir.store.cursor import MODEL, RULES
from memoir.store.faults import clear_fault, log_fault
from memoir.store.files import read_kept_state, read_state, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.store.project import is_excluded
from memoir.store.settings import Settings
from memoir.store.state import DROPPED, INBOX, KEPT_BACK
from memoir.text.message import Backlog, Message, Project, digest
from memoir.text.times import DAY, day_of

MAX_WAITING_BYTES = 32 * 2**20
MAX_WAITING_DAYS = 90
_KEEP_FOR_MODEL = 30 * DAY
_MESSAGES_A_SWEEP = 2000  # so that a large `ingest` is not in memory twice
_DROP_IS_NEWS = 14 * DAY


class _Turn(NamedTuple):
    path: Path
    session: str
    project: Project
    messages: list[Message]
    for_model: bool
    scripted: bool

    @property
    def recorded(self) -> float:
        return int(self.path.name[:20]) / 1e9


class Inbox:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folder = INBOX.path(layout, "").parent
        self._kept_back = KEPT_BACK.path(layout)
        self._drops = DROPPED.path(layout)

    def add(
        self, session: str, project: Project, messages: list[Message], for_model: bool = False, scripted: bool = False
    ) -> None:
        if messages:
            self._layout.prepare()
            name = f"{time.time_ns():020}-{digest(session)}-{os.urandom(3).hex()}.json"
            turn = {"session": session, "project": project, "messages": messages, "forModel": for_model}
            write_state(self._folder / name, turn | {"scripted": scripted}, durable=True)

    def files(self) -> list[Path]:
        """Oldest first."""
        with suppress(FileNotFoundError):
            return [self._folder / name for name in sorted(os.listdir(self._folder)) if name.endswith(".json")]
        return []

    def waiting(self, consumer: str, session: str | None = None, kept_back: bool = True) -> list[Backlog]:
        """The one with the oldest message first. Without `kept_back`, only what the worker may take.

        A session has one for each project and branch that it worked in, so that what it learnt stays there.
        """
        sessions: dict[tuple[str, str, str], list[_Turn]] = {}
        for turn in self._turns(session):
            sessions.setdefault((turn.session, turn.project.key, turn.project.branch), []).append(turn)
        left_out, now = set() if kept_back else self.kept_back(), time.time()
        backlogs = []
        for turns in sessions.values():
            fresh = self.unconsumed(consumer, (m for turn in turns for m in turn.messages if m.key not in left_out))
            keys = {message.key for message in fresh}
            scripted = any(message.key in keys for turn in turns if turn.scripted for message in turn.messages)
            # What a clock that ran ahead has dated in the future has waited long enough, and was said by now.
            recorded = [turn.recorded if turn.recorded <= now else 0.0 for turn in turns]
            said = [message if message.time <= now else message._replace(time=now) for message in fresh]
            if said:
                backlogs.append(
                    Backlog(turns[0].session, turns[-1].project, said, min(recorded), max(recorded), scripted)
                )
        return sorted(backlogs, key=lambda backlog: backlog.messages[0].time)

    def unconsumed(self, consumer: str, messages: Iterable[Message]) -> list[Message]:
        return cursor.unconsumed(self._layout, consumer, messages)

    def consume(self, marks: Iterable[str]) -> None:
        cursor.consume(self._layout, marks)

    def keep(self, session: str | None = None) -> None:
        """Copy what waits into `conversations/`, if those are kept, and hold both to their bounds."""
        self._keep(self._turns(session))
        self.trim()
        if (values := Settings(self._layout).to_dict())["conversationDays"]:
            from memoir.conversations.keeping import update_index

            update_index(self._layout, values)

    def sweep(self, consumer: str) -> None:
        """Delete the turns that this consumer, the last in line, is done with.

        A turn that was recorded for a model waits for it, even if this process has none.
        """
        done: list[_Turn] = []
        count = 0
        for turn in self._turns():
            waits_for_model = turn.for_model and time.time() - turn.recorded < _KEEP_FOR_MODEL
            if not self.unconsumed(MODEL if waits_for_model else consumer, turn.messages):
                done.append(turn)
                count += len(turn.messages)
            if count >= _MESSAGES_A_SWEEP:
                self._delete(done)
                done, count = [], 0
        self._delete(done)

    def keep_back(self, messages: Iterable[Message], seconds: float = 0) -> None:
        """Keep these from the worker for so long or, with 0, until the owner asks for a rewrite. A 0 stands."""
        keys, now = self._still_waiting(messages), time.time()
        waiting = {message.key for turn in self._turns() for message in turn.messages}
        ends = read_kept_state(self._kept_back)
        ends |= {key: now + seconds if seconds else 0 for key in keys if ends.get(key) != 0}
        with storage_errors():
            self._layout.prepare()
            write_state(self._kept_back, {key: until for key, until in ends.items() if key in waiting})

    def kept_back(self) -> set[str]:
        """The keys of the messages that the worker leaves alone."""
        now = time.time()
        return {key for key, until in read_kept_state(self._kept_back).items() if not until or now < until < now + DAY}

    def drop(self, messages: Iterable[Message]) -> None:
        """Let no rewrite have these, now or from a later `ingest`. A kept conversation keeps them."""
        self._pass_by(self._still_waiting(messages))

    def delete_conversation(self, id: str) -> None:
        """Delete a kept conversation, and with it what of it still waits for a rewrite."""
        from memoir.conversations.keeping import delete_conversation

        self._pass_by({message.key for message in delete_conversation(self._layout, id) if message.key})

    def trim(self, by_age: bool = False) -> None:
        """Drop the oldest turns that are beyond the bound, once the rules have had them, and leave word of it."""
        beyond = self._beyond_bound(time.time() - MAX_WAITING_DAYS * DAY if by_age else 0.0)
        if not beyond:
            return
        from memoir.store.locks import Busy, locked

        with suppress(Busy), locked(self._layout, "rewrite", patience=0):  # else a rewrite is taking them up
            turns = [turn for turn in map(_read_turn, beyond) if turn and not self.unconsumed(RULES, turn.messages)]
            lost = self.unconsumed(MODEL, (message for turn in turns for message in turn.messages))
            if lost and self._keep(turns):
                count = len(lost) + (read_state(self._drops).get("messages", 0) if self.dropped() else 0)
                until = day_of(max(message.time for message in lost))
                write_state(self._drops, {"time": time.time(), "messages": count, "until": until}, durable=True)
                log_fault(self._layout, "inbox", self.dropped())
            self._delete(turns)

    def dropped(self) -> str:
        """A sentence on the waiting text that has lately passed the bound, if any has."""
        last, now = read_state(self._drops), time.time()
        if now - last.get("time", 0.0) > _DROP_IS_NEWS:
            return ""
        if last["time"] > now:  # a clock that ran ahead did it, and the news must still grow old
            with suppress(OSError):
                write_state(self._drops, last | {"time": now})
        return (
            f"{last.get('messages', 0):,} messages up to {last.get('until')} no longer wait for the model, since at "
            f"most {MAX_WAITING_BYTES // 2**20} MiB wait, for {MAX_WAITING_DAYS} days; `memoir ingest` of their "
            "transcripts takes them up again"
        )

    def _turns(self, session: str | None = None) -> Iterator[_Turn]:
        mark = "" if session is None else digest(session)
        return filter(None, (_read_turn(path) for path in self.files() if mark in path.name))

    def _keep(self, turns: Iterable[_Turn]) -> bool:
        """Whether the turns may go. A failure is logged and holds up no rewrite: the turns wait for the next try."""
        values = Settings(self._layout).to_dict()
        if not (values["keepConversations"] and values["enabled"]):
            return True
        from memoir.conversations.keeping import Talk, keep

        talks: dict[tuple[str, Project], Talk] = {}
        for turn in turns:
            if not is_excluded(self._layout, turn.project, values["excludeProjects"]):
                project = turn.project._replace(position="")  # a commit begins no new conversation
                talk = talks.setdefault((turn.session, project), Talk(turn.session, project, []))
                talk.messages.extend(turn.messages)
        try:
            if keep(self._layout, values, talks.values()):
                clear_fault(self._layout, "conversations")
        except StorageError as error:
            log_fault(self._layout, "conversations", f"not kept yet: {error}")
            return False
        return True

    def _delete(self, turns: list[_Turn]) -> None:
        if turns and self._keep(turns):
            for turn in turns:
                turn.path.unlink(missing_ok=True)

    def _pass_by(self, keys: set[str]) -> None:
        with storage_errors():
            self._layout.prepare()
            self.consume(key + consumer for key in keys for consumer in (RULES, MODEL))
            self.sweep(MODEL)

    def _beyond_bound(self, oldest: float) -> list[Path]:
        beyond, size = [], 0
        for path in reversed(self.files()):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
                if size > MAX_WAITING_BYTES or path.name < f"{int(oldest * 1e9):020}":
                    beyond.append(path)
        return beyond[::-1]

    def _still_waiting(self, messages: Iterable[Message]) -> set[str]:
        """Their keys. Raises Conflict if a rewrite has taken any of them."""
        given = {message.key: message for message in messages}
        here = {message.key for turn in self._turns() for message in turn.messages}
        unread = here | {message.key for message in self.unconsumed(RULES, given.values())}
        if len(self.unconsumed(MODEL, given.values())) < len(given) or not given.keys() <= unread:
            raise Conflict("that conversation has been rewritten since the preview", "stale-preview")
        return set(given)


def _read_turn(path: Path) -> _Turn | None:
    """None if it is gone or damaged. `memoir doctor` reports a damaged one."""
    turn = read_state(path)
    with suppress(LookupError, TypeError):
        messages = list(map(Message._make, turn["messages"]))
        flags = bool(turn.get("forModel")), bool(turn.get("scripted"))
        return _Turn(path, turn["session"], Project(*turn["project"]), messages, *flags)
    return None
