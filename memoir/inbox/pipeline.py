"""The rewrite: waiting conversation goes through the rules and the model into the book, a turn at a time.

`Rewriter._take_turn` is one turn, top to bottom. No lock on the book is held while a model answers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial

from memoir.conversations.handovers import save_handover
from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError
from memoir.inbox.accounts import Accounts
from memoir.inbox.queue import Inbox
from memoir.llm.choice import model_of
from memoir.llm.model import Model, Rejected, TooLong
from memoir.repository.comparison import compare
from memoir.rewrite import by_rules
from memoir.rewrite.bookmark import Bookmark, set_aside
from memoir.rewrite.report import Report, RewriteFailed
from memoir.rewrite.request import Request
from memoir.rewrite.turn import (
    Turn,
    ask,
    edit_by_model,
    edit_by_rules,
    select,
    too_large,
)
from memoir.store.changelog import unified_diff
from memoir.store.cursor import MODEL, RULES
from memoir.store.draft import Draft
from memoir.store.files import storage_errors
from memoir.store.held import HELD
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.store.planning import plan_writes
from memoir.store.settings import Settings, require_enabled
from memoir.store.state import REFUSED
from memoir.store.transaction import finish_interrupted, preview, settled, transaction
from memoir.store.view import View
from memoir.text.message import Backlog, Message, Project, abridged
from memoir.text.words import script_of

Progress = Callable[[str], None]
_RULES_CHUNK_CHARS = 500_000  # so that a long history is not all in memory at once
_AT_ONCE = 1e-6  # as the time for which text is kept back; 0 would be for good
_LOCK_SECONDS = 3600  # another rewrite may have many model calls to make


class Rewriter:
    """One run of the rewrite, over any number of turns. `report` adds up what it has done."""

    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        *,
        api_key: str = "",
        model: Model | None = None,
        progress: Progress | None = None,
        dry_run: bool = False,
        background: bool = False,
    ) -> None:
        """Without `model` it is the one that the settings name; if they name none, the rules work alone."""
        self._layout, self._settings, self._values = layout, settings, settings.to_dict()
        require_enabled(self._values)
        self._model = model or (model_of(self._values, api_key) if self._values["model"] else None)
        self._progress = progress or (lambda _: None)
        self._dry_run, self._background = dry_run, background
        self._inbox = Inbox(layout)
        self._scratch: Draft | None = None  # in a dry run, the book as it would be
        self._bookmark = cache(partial(Bookmark, layout))  # by session
        # While a message is set aside, the rules' copy of it would get every other request refused too.
        self._own_copies_only = REFUSED.path(layout).exists()
        self.report = Report()
        model_name = self._model.name if self._model else ""
        self._accounts = Accounts(layout, model_name, self.report, self._bookmark, dry_run, background)

    @property
    def consumer(self) -> str:
        """Who has to have read a message before it stops waiting."""
        return MODEL if self._model else RULES

    def preview(self, seconds: float) -> Report:
        """A dry run of all that waits, which is kept from the worker for so long, so that only one call is paid."""
        with storage_errors(), locked(self._layout, "rewrite", _LOCK_SECONDS):
            waiting = self._inbox.waiting(self.consumer)
            messages = [message for backlog in waiting for message in backlog.messages]
            self._inbox.keep_back(messages, seconds)
        try:
            report = self.run(waiting) if waiting else self.tidy()
        except MemoirError:
            self._inbox.keep_back(messages, _AT_ONCE)
            raise
        self._inbox.keep_back(messages, seconds)  # the time to read it begins now
        return report

    def run(self, backlogs: list[Backlog]) -> Report:
        """Consume the backlogs, what was set aside last. Raises RewriteFailed at the first failure."""
        queue = self._queue(backlogs)
        if not queue:
            return self.report
        finish_interrupted(self._layout)
        doing = f"Rewriting with {self._model.name}" if self._model else "Applying the rules"
        lock = nullcontext() if self._dry_run else locked(self._layout, "rewrite", _LOCK_SECONDS)
        with storage_errors(), lock, self._reporting():
            # In the background the worker decides anew after each call, so that the daily cap holds.
            for number, chunk in enumerate(queue[:1] if self._background else queue, 1):
                # While the worker waited for the lock, a preview may have taken its text.
                kept_back = self._inbox.kept_back() if self._background else set()
                if messages := [
                    m for m in self._inbox.unconsumed(self.consumer, chunk.messages) if m.key not in kept_back
                ]:
                    self._progress(f"{doing}: part {number} of {len(queue)}, {len(messages)} messages")
                    self._take_or_halve(chunk._replace(messages=messages))
            if not self._dry_run:
                self._inbox.sweep(self.consumer)
                if not self._inbox.files():
                    REFUSED.path(self._layout).unlink(missing_ok=True)
        if self._accounts.refusal and not self._background:
            raise RewriteFailed(self._accounts.refusal, self.report)
        return self.report

    def capture(self, session: str | None = None) -> None:
        """Let the rules have what waits, ahead of any model."""
        for backlog in self._inbox.waiting(RULES, session, kept_back=False):
            turn = self._turn_of(backlog)
            if turn.readings:
                self._take_turn(turn, None)
            else:
                self._inbox.consume(message.key + RULES for message in backlog.messages)
        if not self._model:
            self._inbox.sweep(RULES)

    def tidy(self, translate: bool = False) -> Report:
        """Rewrite the personal pages and each project with no conversation: to translate, or if over a limit."""
        if translate and not (self._model and self._values["memoryLanguage"]):
            raise InvalidInput("translating needs the settings `model` and `memoryLanguage`")
        if self._model is None:
            return self.report
        known = read_index(self._layout, lambda index: index.known_projects())
        due = [one for one in known if translate or one.entries > self._values["projectEntryLimit"]]
        view = View(self._layout, self._values)
        with self._reporting():
            for project in [
                Project(),
                *(Project(one.key, one.name) for one in due if view.admits(Project(one.key, one.name))),
            ]:
                self._tidy(project, self._model, translate)
        return self.report

    def accept(self, shown: Report) -> Report:
        """Write what a dry run showed, under the same guards and without asking the model again."""
        with storage_errors(), locked(self._layout, "rewrite", _LOCK_SECONDS):
            messages = [message for turn in shown.turns for message in turn.chunk.messages]
            if len(self._inbox.unconsumed(self.consumer, messages)) < len({message.key for message in messages}):
                raise Conflict("that conversation has been rewritten since the preview", "stale-preview")
            for turn in shown.turns:
                self._take_turn(turn, None)
            self._inbox.sweep(self.consumer)
            if shown.calls:
                self._accounts.write_to_ledger(shown)
        return self.report

    def _take_turn(self, turn: Turn, spent: Report | None) -> None:
        """Select, ask, turn the answers into edits, guard them, commit. The model is asked only if there is `spent`."""
        if self._model and spent is not None:
            self._compare_with_code(turn)
            earlier = self._bookmark(turn.chunk.session).earlier
            request = turn.request or select(self._book(turn), turn, earlier, own_copies_only=self._own_copies_only)
            view = View(self._layout, self._values, request.project)
            turn = ask(self._model, turn, request, view, self._values["distillMaxTokens"], spent, self._progress)
        with self._committing(turn) as draft:
            listed, handover = edit_by_rules(draft, turn), ""
            if turn.request and turn.reply:
                by_model, handover = edit_by_model(draft, turn.request, turn.reply, turn.refused)
                listed += by_model
        if any(change.after and change.after.branch for change in draft.changes()):
            self._compare_with_code(turn)
        self.report.held += [item for item in listed if item.state == HELD]
        if handover and turn.request:
            self._hand_over(turn.request, handover)

    def _compare_with_code(self, turn: Turn) -> None:
        """So that the model, and then the next session, know what is outdated. It is free if nothing has changed."""
        if turn.chunk.project.root and not self._dry_run:
            compare(self._layout, turn.chunk.project)

    def _hand_over(self, request: Request, text: str) -> None:
        session, project = request.session, request.project
        if not self._dry_run:
            save_handover(self._layout, session, project, text, request.messages[-1].time)
        others = [one for one in self.report.handovers if (one["session"], one["project"]) != (session, project.key)]
        self.report.handovers = [
            *others,
            {"session": session, "project": project.key, "projectName": project.name, "text": text},
        ]

    def _tidy(self, project: Project, model: Model, translate: bool) -> None:
        turn = Turn(Backlog("", project, []), [])
        request = select(self._book(turn), turn, [], translate)
        if request.book and (translate or request.overgrown or request.crowded):
            doing = "Translating" if translate else "Tidying"
            self._progress(f"{doing} {project.name or 'the personal pages'} with {model.name}")
            with self._accounts.calls_for(turn.chunk) as spent:
                if problem := too_large(len(request.book)):
                    raise ModelError(problem, "book-too-large")
                self._take_turn(turn._replace(request=request), spent)

    def _queue(self, backlogs: list[Backlog]) -> list[Backlog]:
        """The backlogs in chunks of the size that one call takes."""
        parts = [set_aside(self._layout, backlog) for backlog in backlogs]
        ordered = [usual for usual, _ in parts]
        if not self._background:
            ordered += [aside for _, aside in parts]
        limit = self._values["distillChunkChars"] if self._model else _RULES_CHUNK_CHARS
        return [backlog._replace(messages=chunk) for backlog in ordered for chunk in chunks(backlog.messages, limit)]

    def _turn_of(self, chunk: Backlog) -> Turn:
        return Turn(chunk, by_rules.read(self._inbox.unconsumed(RULES, chunk.messages)))

    def _take_or_halve(self, chunk: Backlog) -> None:
        """What the provider refuses or finds too long goes in halves, until the one message at fault is found."""
        if self._model is None:
            self._take_turn(self._turn_of(chunk), None)
            return
        try:
            with self._accounts.calls_for(chunk) as spent:
                self._take_turn(self._turn_of(chunk), spent)
        except (TooLong, Rejected) as failure:
            if isinstance(failure, Rejected) and not self._own_copies_only:
                self._own_copies_only = True
                self._take_or_halve(chunk)
            elif middle := len(chunk.messages) // 2:
                self._take_or_halve(chunk._replace(messages=chunk.messages[:middle]))
                self._take_or_halve(chunk._replace(messages=chunk.messages[middle:]))
            else:
                self._accounts.set_aside(chunk, failure)

    def _book(self, turn: Turn) -> Draft:
        """The book as it is now, to be read and not written."""
        if not self._dry_run:
            return settled(self._layout, self._settings, _language(turn.chunk), project=turn.chunk.project)
        self._scratch = self._scratch or preview(self._layout, self._settings, _language(turn.chunk))
        with suppress(InvalidInput):  # its page cannot be read; the entries count where they are
            self._scratch.adopt_sections(turn.chunk.project)
        return self._scratch

    @contextmanager
    def _committing(self, turn: Turn) -> Iterator[Draft]:
        """Yields the book, and commits the block's changes together with the cursor. A dry run only keeps them."""
        chunk = turn.chunk
        self.report.messages += len(chunk.messages)
        stated = {reading.message.key for reading in turn.readings if reading.statements}
        bookmark = self._bookmark(chunk.session)
        if self._dry_run:
            yield self._book(turn)
            bookmark.advance(chunk.messages, bool(turn.reply), stated)
            self.report.turns.append(turn)
            return
        who = self._model.name if turn.reply and self._model else "rules"
        with transaction(self._layout, self._settings, who, _language(chunk), project=chunk.project) as draft:
            yield draft
            draft.subject = _subject(turn)
            if chunk.messages:
                draft.state |= bookmark.advance(chunk.messages, bool(turn.reply), stated)
            draft.trailers["Session"] = chunk.session
            if chunk.messages and (turn.reply or not self._model):
                draft.trailers["Consumed"] = chunk.characters
        self.report.changes += draft.changes()
        self.report.overruled += draft.overruled
        self.report.categories += draft.category_changes()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """However the block ends, a dry run's report then has what would have been written."""
        try:
            yield
        finally:
            if self._scratch:
                self.report.diff = unified_diff(plan_writes(self._scratch))
                self.report.changes, self.report.overruled = self._scratch.changes(), self._scratch.overruled
                self.report.categories = self._scratch.category_changes()


def chunks(messages: list[Message], limit: int) -> Iterator[list[Message]]:
    """Runs of messages of about `limit` characters. An answer stays with its question where it fits."""
    chunk: list[Message] = []
    size = 0
    for message in messages:
        length = len(abridged(message.role, message.text))
        if chunk and size + length > limit * (1.0 if message.role == "user" else 1.2):
            yield chunk
            chunk, size = [], 0
        chunk.append(message)
        size += length
    if chunk:
        yield chunk


def _subject(turn: Turn) -> str:
    if turn.request is None:
        return "Capture"
    return "Translate" if turn.request.translate else "Rewrite"


def _language(chunk: Backlog) -> str:
    """A book that begins with Chinese or Japanese talk gets its titles in that language."""
    text = " ".join(message.text[:200] for message in chunk.messages[:10] if message.role == "user")
    if script_of(text) != "CJK":
        return ""
    return "ja" if any("\u3040" <= character <= "\u30ff" for character in text) else "zh"
