"""Playing stories as a host would: each session is recorded in its repository, then rewritten."""

import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memoir.api.memoir import Memoir
from memoir.api.session import Session
from memoir.conversations.handovers import handover_so_far
from memoir.errors import ModelError, StorageError
from memoir.eval.story import PERSONAL, Result, Story, judge, load_claims
from memoir.llm.choice import model_of
from memoir.rewrite.report import Report, RewriteFailed
from memoir.rewrite.request import Request
from memoir.rewrite.second_look import refused_claims
from memoir.store.layout import Layout
from memoir.store.settings import SPECS, Settings
from memoir.store.view import View
from memoir.text.message import Message
from memoir.text.times import day_of

# What it takes to reach the model. Every other setting is the default or the story's, so that scores can be compared.
_MODEL_SETTINGS = ("model", "apiBase", "distillMaxTokens", "distillReasoningEffort", "distillTimeoutMs")


class _Fixed(Settings):
    """Settings that no environment variable overrides, so that the rules can be played alone."""

    def __init__(self, layout: Layout, chosen: Mapping[str, Any], story: Story) -> None:
        super().__init__(layout)
        defaults = {key: spec.default for key, spec in SPECS.items()} | {"locale": "en"}
        self._values = defaults | story.settings | {key: chosen[key] for key in _MODEL_SETTINGS if key in chosen}

    def to_dict(self) -> dict[str, Any]:
        return dict(self._values)


def play(
    stories: Sequence[Story], settings: Mapping[str, Any], progress: Callable[[str], None] = lambda _: None
) -> Iterator[Result]:
    """A result for each story, each in a book of its own. Raises ModelError if the model never answers."""
    answered = False
    for story in stories:
        spent = Result()
        handovers = []
        with TemporaryDirectory(prefix="memoir-eval-", ignore_cleanup_errors=True) as scratch:
            layout = Layout(Path(scratch, "book"))
            fixed = _Fixed(layout, settings, story)
            for number, sitting in enumerate(story.sessions, 1):
                progress(f"{story.name}: session {number} of {len(story.sessions)}")
                folder = _repository(Path(scratch), sitting.repository) if sitting.repository else ""
                session = Session(layout, fixed, f"{story.name}-{number}", folder=folder)
                spent += _converse(session, sitting.messages)
                handovers.append(handover_so_far(layout, session.id))
                answered = answered or spent.calls > 0
                if spent.failures and not answered:
                    raise ModelError(spent.failures[0])  # a wrong key or address says nothing about the model
            pages = _pages(Memoir(layout.root))
        yield judge(story, pages, handovers) + spent


def play_second_look(settings: Mapping[str, Any]) -> Result:
    """How the model judges claims whose truth is known. Where it fails the controls, it has judged none rightly."""
    model, result, spent = model_of(settings, ""), Result(), Report()
    for talk, truths in load_claims():
        messages = [Message(role, text, time.time(), "") for message in talk for role, text in message.items()]
        claims = random.Random(0).sample(list(truths), len(truths))
        with TemporaryDirectory(prefix="memoir-eval-") as scratch:
            view = View(Layout(Path(scratch)), settings)
            try:
                refused = refused_claims(model, Request([], [], messages), claims, view, spent, lambda _: None)
            except ModelError as failure:
                result.failures.append(str(failure))
                refused = frozenset(claim for claim in claims if truths[claim])
        for claim, holds in truths.items():
            (result.misjudged if holds == (claim in refused) else result.judged).append(str(claim))
    return result + Result.spending(spent)


def _repository(scratch: Path, name: str) -> str:
    """The folder of a git repository with this name and a remote, made when it is first needed."""
    folder = scratch / "repositories" / name
    if not folder.exists():
        folder.mkdir(parents=True)
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for arguments in (["init"], ["remote", "add", "origin", f"https://example.invalid/stories/{name}.git"]):
            try:
                subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                raise StorageError(f"git is needed to make the story's repository, and failed: {error}") from None
    return str(folder)


def _pages(memory: Memoir) -> dict[str, list[str]]:
    """The texts of the book's entries, by the name of their repository or under PERSONAL.

    The stories are dated, so an entry that has reached its `until` since then still counts.
    """
    pages: dict[str, list[str]] = {}
    today = day_of(time.time())
    for entry in [*memory.list(), *(entry for entry in memory.list(archive=True) if entry.has_ended(today))]:
        repository = entry.project.rpartition("/")[2]
        pages.setdefault(repository or PERSONAL, []).append(entry.text)
    return pages


def _converse(session: Session, messages: list[dict[str, str]]) -> Result:
    session.record(messages)
    failures = []
    try:
        report = session.flush()
    except RewriteFailed as failure:
        report, failures = failure.report, [str(failure)]
    return Result(guards=[overruled.guard for overruled in report.overruled], failures=failures) + Result.spending(
        report
    )
