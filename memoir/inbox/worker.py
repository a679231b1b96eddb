"""The worker's job: keep the talk, compare with the code, apply the rules, wait for quiet, rewrite, and leave."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memoir.conversations.keeping import update_index
from memoir.errors import MemoirError, Refused
from memoir.inbox.code_check import compare_wanted, look_if_owed, tomorrow
from memoir.inbox.launch import CALLED, SYNC_WANTED, wake
from memoir.inbox.ledger import Ledger
from memoir.inbox.pipeline import Rewriter
from memoir.inbox.queue import Inbox
from memoir.llm.model import HOST_PREFIX
from memoir.repository.comparison import compare
from memoir.rewrite.bookmark import set_aside
from memoir.rewrite.report import RewriteFailed
from memoir.store import state
from memoir.store.cursor import MODEL
from memoir.store.faults import clear_fault, log_fault
from memoir.store.layout import Layout
from memoir.store.locks import Busy, locked
from memoir.store.owners_git import NotOnBranch, require_branch
from memoir.store.sessions import read_session
from memoir.store.settings import Settings
from memoir.text.message import Backlog, Project

_POLL_SECONDS = 0.2

LONGEST_WAIT = 5 * 60.0  # for a session that never goes quiet
ABANDONED = 60 * 60.0  # a session that has been silent this long has ended, whether or not its host said so
HOST_INTERVAL = 10 * 60.0  # a host's model shares the user's allowance


class Worker:
    def __init__(self, layout: Layout, model_arguments: Mapping[str, str] | None = None) -> None:
        """`model_arguments` are the `model`, `apiBase` and `apiKey` that a program gave its book."""
        self._layout, self._inbox, self._model_arguments = layout, Inbox(layout), model_arguments or {}
        self._settings = Settings(layout, {key: self._model_arguments.get(key) for key in ("model", "apiBase")})
        self._seen: set[tuple[Path, int]] = set()  # the signs of work when the worker last looked
        self._compared: dict[str, Project] = {}  # by root, the checkouts whose code a model may yet look at

    def run(self, ticket: int | None) -> None:
        try:
            with locked(self._layout, "worker", patience=1.0):
                with suppress(RewriteFailed):  # the ledger has it, and says when to try again
                    while self._work():
                        pass
                self._tidy_state()
            clear_fault(self._layout, "worker")
        except (Busy, Refused):
            return
        except NotOnBranch as error:
            log_fault(self._layout, "worker", error)  # the next hook starts another worker
        except Exception as error:
            log_fault(self._layout, "worker", f"{type(error).__name__}: {error}")
            return
        if ticket is not None:
            os.close(ticket)
        # A hook that came while we were leaving saw a worker, and started none.
        if self._layout.state.exists() and self._signs() - self._seen:
            wake(self._layout, model_arguments=self._model_arguments)

    def _signs(self) -> set[tuple[Path, int]]:
        """Changes whenever a turn is recorded or a hook calls for a worker."""
        signs = set()
        for path in [*self._inbox.files(), self._layout.state / CALLED]:
            with suppress(FileNotFoundError):
                signs.add((path, path.stat().st_mtime_ns))
        return signs

    def _work(self) -> bool:
        """Do the next thing, and say whether there may be another."""
        self._seen = self._signs()
        self._inbox.keep()
        run = Rewriter(self._layout, self._settings, api_key=self._model_arguments.get("apiKey", ""), background=True)
        require_branch(self._layout)  # before a call is paid for whose reply could not be written
        with self._sparing_the_rewrite():
            self._compared |= {project.root: project for project in compare_wanted(self._layout, self._settings)}
        if (self._layout.state / SYNC_WANTED).exists():
            (self._layout.state / SYNC_WANTED).unlink()
            self._sync()
        run.capture()
        values, now = self._settings.to_dict(), time.time()
        due = self._due(values, now)
        if not due:
            if run.report.changes and not values["model"]:
                self._sync()
            return self._look_at_code(values)
        moment, backlog = min(due, key=lambda pair: (max(pair[0], now), pair[1].messages[0].time))
        if moment <= now:
            run.run([backlog])
            compare(self._layout, backlog.project)
            self._sync()
        else:
            self._wait(moment - now)
        return self._layout.state.exists()

    def _due(self, values: Mapping[str, Any], now: float) -> list[tuple[float, Backlog]]:
        """Each backlog that the model may have, with the moment at which its session will have gone quiet.

        If there is none, the ledger is told when the first that a limit holds back will be worth a worker.
        """
        ledger = Ledger(self._layout, now)
        is_capped = ledger.today["background"] >= values["maxRewritesPerDay"]
        due, later = [], []
        for waiting in self._inbox.waiting(MODEL, kept_back=False) if values["model"] and values["autoDistill"] else ():
            backlog = set_aside(self._layout, waiting)[0]
            ended = read_session(self._layout, backlog.session).ended
            if is_worth_a_call(backlog, ended, values, now):
                allowed = max(
                    ledger.retry_at, tomorrow(now) if is_capped else 0.0, allowed_at(ended, ledger.attempted, values)
                )
                if allowed > now:
                    later.append(allowed)
                else:
                    due.append((quiet_at(backlog, values), backlog))
        if not due and (later or ledger.resume_at):
            ledger.hold_until(min(later, default=0.0))
        return due

    def _look_at_code(self, values: Mapping[str, Any]) -> bool:
        """Says whether there was a checkout to look at."""
        if not self._compared:
            return False
        with self._sparing_the_rewrite():
            look_if_owed(self._layout, values, self._compared.popitem()[1], self._model_arguments.get("apiKey", ""))
        return self._layout.state.exists()

    @contextmanager
    def _sparing_the_rewrite(self) -> Iterator[None]:
        """Whatever is odd about a repository, what was said must still reach the book."""
        try:
            yield
        except Exception as error:
            log_fault(self._layout, "code", error)

    def _wait(self, seconds: float) -> None:
        """Or until there is new work. It goes by a clock that nobody can set back."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and self._signs() == self._seen:
            time.sleep(_POLL_SECONDS)

    def _tidy_state(self) -> None:
        if self._layout.state.exists():
            self._inbox.trim(by_age=True)
            state.prune(self._layout, time.time())
            update_index(self._layout, self._settings.to_dict())

    def _sync(self) -> None:
        if self._settings["autoSync"]:
            from memoir.sync.run import sync

            try:
                sync(self._layout, self._settings)
                clear_fault(self._layout, "sync")
            except MemoirError as error:
                log_fault(self._layout, "sync", error)


def is_worth_a_call(backlog: Backlog, ended: bool, settings: Mapping[str, Any], now: float) -> bool:
    is_over = ended or now - backlog.last_recorded > ABANDONED
    has_stumbled = any(message.role == "tool" for message in backlog.messages)
    return bool(backlog.messages) and (is_over or has_stumbled or backlog.characters >= settings["distillMinChars"])


def quiet_at(backlog: Backlog, settings: Mapping[str, Any]) -> float:
    """Also for a session that has ended: a headless host ends it after every turn."""
    debounce: float = settings["distillDebounceMs"] / 1000
    return min(backlog.last_recorded + debounce, backlog.first_recorded + max(LONGEST_WAIT, debounce))


def allowed_at(ended: bool, last_attempt: float, settings: Mapping[str, Any]) -> float:
    return last_attempt + HOST_INTERVAL if settings["model"].startswith(HOST_PREFIX) and not ended else 0.0
