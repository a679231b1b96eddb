"""The accounts of one run of the rewrite: what its model calls cost, and what follows when one fails."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from memoir.errors import MemoirError, ModelError
from memoir.inbox.ledger import Ledger
from memoir.llm.model import RateLimited, Rejected, TooLong
from memoir.rewrite.bookmark import Bookmark
from memoir.rewrite.reply import Unusable
from memoir.rewrite.report import Report, RewriteFailed
from memoir.store.faults import log_fault
from memoir.store.layout import Layout
from memoir.store.state import REFUSED
from memoir.store.usage import SPENT, note_usage
from memoir.text.message import Backlog

_MOST_REFUSALS = 4


@dataclass
class Accounts:
    """Everything is added to `report`. Unless it is a dry run, it also goes into the ledger and the bookmarks."""

    layout: Layout
    model_name: str
    report: Report
    bookmark: Callable[[str], Bookmark]  # by session
    dry_run: bool
    background: bool
    refusal: ModelError | None = None  # why a message was last set aside
    _refused_in_a_row: int = 0

    @contextmanager
    def calls_for(self, chunk: Backlog) -> Iterator[Report]:
        """Yields a report for the block's model calls, and records them however the block ends.

        A model's failure becomes RewriteFailed, unless a part of the chunk might fare better.
        """
        spent = Report()
        try:
            yield spent
        except ModelError as failure:
            if isinstance(failure, TooLong | Rejected) and chunk.messages:
                self._count(spent)
                raise
            outcome = ""
            is_texts_fault = isinstance(failure, Unusable) and chunk.messages
            if is_texts_fault and not self.dry_run and self.bookmark(chunk.session).strike(chunk.messages):
                outcome = "; its text is set aside until `memoir rewrite`"
            error = _reworded(failure, f"nothing was written: {failure}{outcome}")
            self._add(spent, error, failure.retry_after if isinstance(failure, RateLimited) else 0.0)
            raise RewriteFailed(error, self.report) from None
        except MemoirError as failure:
            # The call was paid for although its reply cannot be written, so the cap and the back-off apply.
            if spent.calls:
                with suppress(OSError):
                    self._add(spent, _reworded(failure, f"nothing was written: {failure}"))
            raise
        self._add(spent)
        self._refused_in_a_row = 0

    def set_aside(self, chunk: Backlog, failure: ModelError) -> None:
        """Go on without this one message. If one after another is refused, the fault is more likely in the book."""
        self.refusal = _reworded(failure, f"one message is set aside until `memoir rewrite`: {failure}")
        self._refused_in_a_row += 1
        if not self.dry_run:
            self.bookmark(chunk.session).put_aside(chunk.messages)
            if isinstance(failure, Rejected):
                REFUSED.path(self.layout).touch()
        self._add(Report(), self.refusal)
        if self._refused_in_a_row >= _MOST_REFUSALS:
            raise RewriteFailed(self.refusal, self.report)

    def write_to_ledger(self, spent: Report, error: ModelError | None = None, pause: float = 0.0) -> None:
        spend = {"calls": spent.calls, "tokensIn": spent.tokens_in, "tokensOut": spent.tokens_out, "cost": spent.cost}
        if self.model_name:
            Ledger(self.layout, time.time()).record(self.model_name, spend, error, self.background, pause)
        if error:
            log_fault(self.layout, "rewrite", error)

    def _count(self, spent: Report) -> None:
        self.report.add_spend(spent.calls, spent.tokens_in, spent.tokens_out, spent.cost)
        note_usage(self.layout, SPENT, spent.tokens_in + spent.tokens_out)

    def _add(self, spent: Report, error: ModelError | None = None, pause: float = 0.0) -> None:
        self._count(spent)
        if not self.dry_run:
            self.write_to_ledger(spent, error, pause)
        elif spent.calls and not error:
            Ledger(self.layout, time.time()).model_answered()


def _reworded(failure: MemoirError, message: str) -> ModelError:
    return ModelError(message, failure.code, **failure.details)
