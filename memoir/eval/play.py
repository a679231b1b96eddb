"""Playing stories as a host would: each session is recorded, then rewritten."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memoir.api import Memoir
from memoir.errors import ModelError
from memoir.eval.score import Result, judge
from memoir.eval.story import Story
from memoir.rewrite.report import RewriteFailed
from memoir.session import Session
from memoir.settings import SPECS, Settings
from memoir.store.layout import Layout

# What it takes to reach the model. Every other setting is the default, so that scores can be compared.
_MODEL_SETTINGS = ("model", "apiBase", "distillMaxTokens", "distillReasoningEffort", "distillTimeoutMs")


class _Fixed(Settings):
    """Settings that no environment variable overrides, so that the rules can be played alone."""

    def __init__(self, layout: Layout, chosen: Mapping[str, Any]) -> None:
        super().__init__(layout)
        defaults = {key: spec.default for key, spec in SPECS.items()} | {"locale": "en"}
        self._values = defaults | {key: chosen[key] for key in _MODEL_SETTINGS if key in chosen}

    def to_dict(self) -> dict[str, Any]:
        return dict(self._values)


def play(
    stories: Sequence[Story], settings: Mapping[str, Any], progress: Callable[[str], None] = lambda _: None
) -> Iterator[Result]:
    """A result for each story, each in a book of its own. Raises ModelError if the model never answers."""
    answered = False
    for story in stories:
        spent = Result()
        with TemporaryDirectory(prefix="memoir-eval-", ignore_cleanup_errors=True) as folder:
            layout = Layout(Path(folder))
            for number, messages in enumerate(story.sessions, 1):
                progress(f"{story.name}: session {number} of {len(story.sessions)}")
                spent += _converse(Session(layout, _Fixed(layout, settings), f"{story.name}-{number}"), messages)
                answered = answered or spent.calls > 0
                if spent.failures and not answered:
                    raise ModelError(spent.failures[0])  # a wrong key or address says nothing about the model
            book = [entry.text for entry in Memoir(folder).list()]
        yield judge(story, book) + spent


def _converse(session: Session, messages: list[dict[str, str]]) -> Result:
    session.record(messages)
    failures = []
    try:
        report = session.flush()
    except RewriteFailed as failure:
        report, failures = failure.report, [str(failure)]
    return Result(
        guards=[overruled.guard for overruled in report.overruled],
        failures=failures,
        calls=report.calls,
        tokens_in=report.tokens_in,
        tokens_out=report.tokens_out,
        cost=report.cost,
    )
