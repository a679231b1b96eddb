"""What a run of rewrites did."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from memoir.book.changes import CategoryChange, EntryChange, Overruled
from memoir.errors import ModelError
from memoir.store.review_list import ReviewItem

if TYPE_CHECKING:
    from memoir.rewrite.turn import Turn


@dataclass
class Report:
    changes: list[EntryChange] = field(default_factory=list)
    overruled: list[Overruled] = field(default_factory=list)
    messages: int = 0  # consumed
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None  # in US dollars, where the model's price is known
    diff: str = ""  # of the files, for a dry run
    categories: list[CategoryChange] = field(default_factory=list)
    held: list[ReviewItem] = field(default_factory=list)  # proposals that wait for the owner's yes
    handovers: list[dict[str, str]] = field(default_factory=list)  # each with session, project, projectName and text
    turns: list["Turn"] = field(default_factory=list, repr=False)  # what a dry run would write; not public

    def add_spend(self, calls: int, tokens_in: int, tokens_out: int, cost: float | None) -> None:
        self.calls += calls
        self.tokens_in += tokens_in
        self.tokens_out += tokens_out
        if cost is not None:
            self.cost = (self.cost or 0.0) + cost

    def to_dict(self) -> dict[str, Any]:
        return {
            "changes": [change.to_dict() for change in self.changes],
            "overruled": [overruled._asdict() for overruled in self.overruled],
            "messages": self.messages,
            "calls": self.calls,
            "tokensIn": self.tokens_in,
            "tokensOut": self.tokens_out,
            "cost": self.cost,
            "diff": self.diff,
            "categories": [change.to_dict() for change in self.categories],
            "held": [item.to_dict() for item in self.held],
            "handovers": self.handovers,
        }


class RewriteFailed(ModelError):
    """`report` has what was written before the failure. The code and the details are those of its cause."""

    def __init__(self, cause: ModelError, report: Report) -> None:
        super().__init__(str(cause), cause.code, **cause.details)
        self.report = report
