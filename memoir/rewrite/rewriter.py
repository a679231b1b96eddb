"""Taking waiting conversation through the model and into the book, chunk by chunk."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cache, partial
from typing import Any

from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError
from memoir.llm import Completion, Model, Rejected, TooLong
from memoir.models import model_of
from memoir.rewrite.bookmark import Bookmark, set_aside
from memoir.rewrite.capture import concerns_rules
from memoir.rewrite.inbox import MODEL, RULES, Backlog, Inbox
from memoir.rewrite.ledger import Ledger
from memoir.rewrite.matching import check_shrink, match_lines
from memoir.rewrite.reply import Reply, Unusable, read_reply
from memoir.rewrite.report import Report, RewriteFailed
from memoir.rewrite.request import Request, instructions, render
from memoir.rewrite.step import ArchiveSearch, Step, apply_step, build_request
from memoir.settings import Settings, require_enabled
from memoir.store.changelog import unified_diff
from memoir.store.draft import Draft
from memoir.store.faults import log_fault
from memoir.store.files import storage_errors
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.store.transaction import commit_hand_edits, finish_interrupted, preview, transaction
from memoir.text.message import Message, Project
from memoir.text.words import count_tokens, script_of

_RETRY = "Your last reply could not be used: {}. Reply with the whole book between its tags, every entry by its number."

Progress = Callable[[str], None]


def chunks(messages: list[Message], limit: int) -> Iterator[list[Message]]:
    """Runs of messages of about `limit` characters. An answer stays with its question where it fits."""
    chunk: list[Message] = []
    size = 0
    for message in messages:
        if chunk and size + len(message.text) > limit * (1.0 if message.role == "user" else 1.2):
            yield chunk
            chunk, size = [], 0
        chunk.append(message)
        size += len(message.text)
    if chunk:
        yield chunk


class Rewriter:
    """One run. No lock on the book is held while a model answers."""

    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        search: ArchiveSearch,
        *,
        api_key: str = "",
        progress: Progress | None = None,
        dry_run: bool = False,
        background: bool = False,
    ) -> None:
        self._layout, self._settings, self._search = layout, settings, search
        self._values = settings.to_dict()
        require_enabled(self._values)
        self._model = model_of(self._values, api_key) if self._values["model"] else None
        self._progress = progress or (lambda _: None)
        self._dry_run, self._background = dry_run, background
        self._inbox = Inbox(layout)
        self._scratch: Draft | None = None  # in a dry run, the book as it would be
        self._bookmark = cache(partial(Bookmark, layout))  # by session
        self.report = Report()

    @property
    def consumer(self) -> str:
        return MODEL if self._model else RULES

    def run(self, backlogs: list[Backlog]) -> Report:
        """Consume the backlogs, what was set aside last. Raises RewriteFailed at the first failure."""
        parts = [set_aside(self._layout, backlog) for backlog in backlogs]
        ordered = [usual for usual, _ in parts] + [aside for _, aside in parts if not self._background]
        limit = self._values["distillChunkChars"] if self._model else 10**9
        queue = [b._replace(messages=chunk) for b in ordered for chunk in chunks(b.messages, limit)]
        if not queue:
            return self.report
        finish_interrupted(self._layout)
        with storage_errors(), nullcontext() if self._dry_run else locked(self._layout, "rewrite", 3600):
            # In the background the worker decides anew after each call, so that the daily cap holds.
            for number, chunk in enumerate(queue[:1] if self._background else queue, 1):
                chunk = chunk._replace(messages=self._inbox.unconsumed(self.consumer, chunk.messages))
                if chunk.messages:
                    doing = f"Rewriting with {self._model.name}" if self._model else "Applying the rules"
                    self._progress(f"{doing}: part {number} of {len(queue)}, {len(chunk.messages)} messages")
                    self._take(chunk)
            if not self._dry_run:
                self._inbox.sweep(self.consumer)
        return self._finished()

    def capture(self, session: str | None = None) -> None:
        """Let the rules have what waits, ahead of any model."""
        for backlog in self._inbox.waiting(RULES, session):
            if any(map(concerns_rules, backlog.messages)):
                self._apply(Step(backlog))
            else:
                self._inbox.consume(message.key + RULES for message in backlog.messages)
        if not self._model:
            self._inbox.sweep(RULES)

    def tidy(self, translate: bool = False) -> Report:
        """A rewrite with no conversation: to translate the book, or if it is over its limits."""
        if translate and not (self._model and self._values["memoryLanguage"]):
            raise InvalidInput("translating needs the settings `model` and `memoryLanguage`")
        nothing = Backlog("", Project(), [])
        if self._model:
            request = build_request(self._draft(nothing), nothing, [], self._search, translate)
            if request.book and (translate or request.overgrown or request.crowded):
                self._progress(f"{'Translating' if translate else 'Tidying'} with {self._model.name}")
                self._take(nothing, translate)
        return self._finished()

    def accept(self, shown: Report) -> Report:
        """Write what a dry run showed, under the same guards and without asking the model again."""
        with storage_errors(), locked(self._layout, "rewrite", 3600):
            messages = [message for step in shown._steps for message in step.chunk.messages]
            if len(self._inbox.unconsumed(self.consumer, messages)) < len({m.key for m in messages}):
                raise Conflict("that conversation has been rewritten since the preview")
            for step in shown._steps:
                self._apply(step)
            self._inbox.sweep(self.consumer)
            if self._model and shown.calls:
                Ledger(self._layout, time.time()).record(self._model.name, _spend(shown), "", background=False)
        return self.report

    def _take(self, chunk: Backlog, translate: bool = False) -> None:
        if self._model is None:
            return self._apply(Step(chunk))
        spent, error = Report(), ""
        try:
            earlier = self._bookmark(chunk.session).earlier
            request = build_request(self._draft(chunk), chunk, earlier, self._search, translate)
            self._apply(Step(chunk, request, self._ask(self._model, request, spent)))
        except ModelError as failure:
            if isinstance(failure, TooLong) and len(chunk.messages) > 1:
                middle = len(chunk.messages) // 2
                self._take(chunk._replace(messages=chunk.messages[:middle]))
                return self._take(chunk._replace(messages=chunk.messages[middle:]))
            error = f"nothing was written: {failure}"
            is_texts_fault = isinstance(failure, Unusable | TooLong | Rejected) and chunk.messages
            if is_texts_fault and not self._dry_run and self._bookmark(chunk.session).strike(chunk.messages):
                error += "; its text is set aside until `memoir rewrite`"
        except MemoirError as failure:
            # The call was paid for although its reply cannot be written, so the cap and the back-off apply.
            if spent.calls:
                with suppress(OSError):
                    self._account(self._model, spent, f"nothing was written: {failure}")
            raise
        self._account(self._model, spent, error)
        if error:
            raise RewriteFailed(error, self._finished())
        return None

    def _account(self, model: Model, spent: Report, error: str) -> None:
        _add_spend(self.report, spent)
        if not self._dry_run:
            Ledger(self._layout, time.time()).record(model.name, _spend(spent), error, self._background)
            if error:
                log_fault(self._layout, "rewrite", error)

    def _ask(self, model: Model, request: Request, spent: Report) -> Reply:
        """One retry tells the model what was wrong."""
        prompt = render(request)
        messages = [{"role": "system", "content": instructions()}, {"role": "user", "content": prompt}]
        book_tokens = sum(count_tokens(entry.text) + 30 for entry in request.entries)
        # Room for a model that writes out every entry although it need not.
        budget = max(self._values["distillMaxTokens"], 2 * book_tokens)

        def attempt() -> Reply:
            completion = model.complete(messages, budget)
            _add_spend(spent, completion)
            reply = read_reply(completion.text)
            check_shrink(request, match_lines(request, reply))
            return reply

        try:
            return attempt()
        except Unusable as fault:
            self._progress(f"Asking again: {fault}")
            messages[-1] = {"role": "user", "content": f"{prompt}\n\n{_RETRY.format(fault)}"}
            return attempt()

    def _draft(self, chunk: Backlog) -> Draft:
        if not self._dry_run:
            commit_hand_edits(self._layout, self._settings)
            return preview(self._layout, self._settings, _language(chunk))
        self._scratch = self._scratch or preview(self._layout, self._settings, _language(chunk))
        return self._scratch

    def _apply(self, step: Step) -> None:
        chunk = step.chunk
        moved = self._bookmark(chunk.session).advance(chunk.messages) if step.reply and chunk.messages else {}
        self.report.messages += len(chunk.messages)
        if self._dry_run:
            apply_step(self._draft(chunk), step)
            self.report._steps.append(step)
            return
        who = self._model.name if step.reply and self._model else "rules"
        with transaction(self._layout, self._settings, who, _language(chunk)) as draft:
            apply_step(draft, step)
            draft.state |= moved
            if self._model and not moved:
                del draft.trailers["Consumed"]  # the model has yet to consume it
        self.report.changes += draft.changes()
        self.report.overruled += draft.overruled

    def _finished(self) -> Report:
        if self._scratch:
            self.report.diff = unified_diff(self._scratch.writes())
            self.report.changes, self.report.overruled = self._scratch.changes(), self._scratch.overruled
        return self.report


def _language(chunk: Backlog) -> str:
    """A book that begins with Chinese or Japanese talk gets its titles in that language."""
    text = " ".join(message.text[:200] for message in chunk.messages[:10] if message.role == "user")
    if script_of(text) != "CJK":
        return ""
    return "ja" if any("\u3040" <= character <= "\u30ff" for character in text) else "zh"


def _add_spend(total: Report, part: Report | Completion) -> None:
    total.calls += part.calls if isinstance(part, Report) else 1
    total.tokens_in += part.tokens_in
    total.tokens_out += part.tokens_out
    if part.cost is not None:
        total.cost = (total.cost or 0.0) + part.cost


def _spend(report: Report) -> dict[str, Any]:
    return {
        "calls": report.calls,
        "tokensIn": report.tokens_in,
        "tokensOut": report.tokens_out,
        "cost": report.cost,
    }
