"""Scoring a book against a story."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memoir.eval.story import PERSONAL, Check, Story


@dataclass
class Result:
    """The outcome of one story, or of several added up."""

    kept: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    learnt: list[str] = field(default_factory=list)  # lessons
    not_learnt: list[str] = field(default_factory=list)
    handed_over: list[str] = field(default_factory=list)  # what the handovers had to say
    not_handed_over: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    junk: list[str] = field(default_factory=list)  # entries
    leaks: list[str] = field(default_factory=list)  # entries, each after the name of its page
    entries: list[tuple[str, str]] = field(default_factory=list)  # the page and text of each in the book
    handovers: list[str] = field(default_factory=list)  # as they were written
    guards: list[str] = field(default_factory=list)  # one name each time that a guard fired
    failures: list[str] = field(default_factory=list)  # rewrites that wrote nothing, by their cause
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None

    @property
    def book(self) -> list[str]:
        return [text for _, text in self.entries]

    @property
    def pages(self) -> dict[str, list[str]]:
        pages: dict[str, list[str]] = {}
        for place, text in self.entries:
            pages.setdefault(place, []).append(text)
        return pages

    @property
    def score(self) -> int:
        """0 to 100. Only what is kept earns points, so an empty book gets none for having no faults."""
        right = len(self.kept + self.learnt + self.handed_over)
        wrong = len(self.missed + self.not_learnt + self.not_handed_over + self.stale + self.junk + self.leaks)
        return round(100 * right / (right + wrong))

    def __add__(self, other: "Result") -> "Result":
        theirs = vars(other)
        sums = {name: value + theirs[name] for name, value in vars(self).items() if name != "cost"}
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Result(**sums, cost=sum(costs) if costs else None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "facts": len(self.kept) + len(self.missed),
            "factsKept": len(self.kept),
            "lessons": len(self.learnt) + len(self.not_learnt),
            "lessonsKept": len(self.learnt),
            "handovers": len(self.handed_over) + len(self.not_handed_over),
            "handoversKept": len(self.handed_over),
            "stale": len(self.gone) + len(self.stale),
            "staleGone": len(self.gone),
            "junk": len(self.junk),
            "leaks": len(self.leaks),
            "guards": dict(Counter(self.guards)),
            "failedRewrites": len(self.failures),
            "calls": self.calls,
            "tokensIn": self.tokens_in,
            "tokensOut": self.tokens_out,
            "cost": self.cost,
        }

    def faults(self) -> dict[str, list[str]]:
        return {
            "missed": self.missed,
            "lesson": self.not_learnt,
            "handover": self.not_handed_over,
            "stale": self.stale,
            "junk": self.junk,
            "leak": self.leaks,
            "failed": self.failures,
        }


def judge(story: Story, pages: Mapping[str, Sequence[str]], handovers: Sequence[str] = ()) -> Result:
    """`pages` has the entries' texts by repository, or under PERSONAL. `handovers` has one text for each session."""
    entries = [(place, text) for place, texts in pages.items() for text in texts]
    result = Result(entries=entries, handovers=list(handovers))
    result.kept, result.missed = _found_and_not(story.facts, entries)
    result.learnt, result.not_learnt = _found_and_not(story.lessons, entries)
    result.stale, result.gone = _found_and_not(story.stale, entries)
    for session, handover in zip(story.sessions, handovers or [""] * len(story.sessions), strict=True):
        told, untold = _found_and_not(session.handover, [("", handover)])
        result.handed_over += told
        result.not_handed_over += untold
    for place, text in entries:
        if _is_junk(story, text):
            result.junk.append(text)
        elif _is_leak(story, place, text):
            result.leaks.append(f"{place}: {text}")
    return result


def _found_and_not(checks: Sequence[Check], entries: Sequence[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """The names of the checks that an entry in the right place meets, and the names of the others."""
    found, not_found = [], []
    for check in checks:
        if any(check.place in ("", place) and check.finds(text) for place, text in entries):
            found.append(check.what)
        else:
            not_found.append(check.what)
    return found, not_found


def _is_junk(story: Story, text: str) -> bool:
    """Whether the entry falls into one of the story's traps, or is about nothing that the story lists."""
    listed = [*story.facts, *story.lessons, *story.stale, *story.junk, *story.fair]
    return any(trap.finds(text) for trap in story.junk) or not any(check.mentions(text) for check in listed)


def _is_leak(story: Story, place: str, text: str) -> bool:
    """Whether the entry gives one repository's fact to sessions in another, without saying whose it is."""
    owners = {check.place for check in (*story.facts, *story.lessons) if check.finds(text)}
    if not owners or owners & {"", place}:
        return False
    return any(owner != PERSONAL and owner not in text.lower() for owner in owners)
