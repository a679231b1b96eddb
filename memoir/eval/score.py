"""Scoring a book against a story."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memoir.eval.story import Story


@dataclass
class Result:
    """The outcome of one story, or of several added up."""

    kept: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    junk: list[str] = field(default_factory=list)  # entries
    book: list[str] = field(default_factory=list)
    guards: list[str] = field(default_factory=list)  # one name each time that a guard fired
    failures: list[str] = field(default_factory=list)  # rewrites that wrote nothing, by their cause
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None

    @property
    def score(self) -> int:
        """0 to 100. Only facts earn points, so an empty book gets none for having nothing stale and no junk."""
        wrong = len(self.missed) + len(self.stale) + len(self.junk)
        return round(100 * len(self.kept) / (len(self.kept) + wrong))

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
            "stale": len(self.gone) + len(self.stale),
            "staleGone": len(self.gone),
            "junk": len(self.junk),
            "guards": dict(Counter(self.guards)),
            "failedRewrites": len(self.failures),
            "calls": self.calls,
            "tokensIn": self.tokens_in,
            "tokensOut": self.tokens_out,
            "cost": self.cost,
        }

    def faults(self) -> dict[str, list[str]]:
        return {"missed": self.missed, "stale": self.stale, "junk": self.junk, "failed": self.failures}


def judge(story: Story, book: Sequence[str]) -> Result:
    """An entry is junk if it falls into one of the story's traps, or is about nothing that the story lists."""
    result = Result(book=list(book))
    for fact in story.facts:
        if any(map(fact.finds, book)):
            result.kept.append(fact.what)
        else:
            result.missed.append(fact.what)
    for fact in story.stale:
        if any(map(fact.finds, book)):
            result.stale.append(fact.what)
        else:
            result.gone.append(fact.what)
    listed = [*story.facts, *story.stale, *story.junk, *story.fair]
    for text in book:
        if any(trap.finds(text) for trap in story.junk) or not any(check.mentions(text) for check in listed):
            result.junk.append(text)
    return result
