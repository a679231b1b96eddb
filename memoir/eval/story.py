"""The shipped stories, what each expects of the book at its end, and a book's score against that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from memoir.errors import InvalidInput
from memoir.rewrite.report import Report
from memoir.rewrite.second_look import Claim

PERSONAL = "personal"  # in place of a repository's name: the personal pages

# What `{disowned}` stands for in a story's `unless`: the entry names the thing only to say that it does not hold.
_DISOWNED = (
    r"\b(?:no|not|never|without|instead|rather|was|were|formerly|previously|wrong|fail\w*|reject\w*|revert\w*|remov\w*"
    r"|replac\w*|dropped|avoid\w*)\b|n['’]t\b|不|没|无效|撤|弃|停|曾|删"
)


class Check(NamedTuple):
    """One thing to look for in the book, known by patterns in any letter case."""

    what: str
    has: tuple[str, ...]  # one entry must have them all
    unless: str = ""  # makes a mention harmless: "moved from Tromsø to Bergen"
    place: str = ""  # the repository on whose page it belongs, or PERSONAL; anywhere if empty

    def mentions(self, text: str) -> bool:
        return all(_search(pattern, text) for pattern in self.has)

    def finds(self, text: str) -> bool:
        return self.mentions(text) and not (self.unless and _search(self.unless, text))


class Sitting(NamedTuple):
    """One session of a story."""

    repository: str  # empty outside any
    messages: list[dict[str, str]]
    handover: list[Check]  # what its handover must say


class Story(NamedTuple):
    name: str
    about: str
    settings: dict[str, Any]  # those that differ from the defaults
    sessions: list[Sitting]
    facts: list[Check]  # the user said them, and they must be in the book
    lessons: list[Check]  # only the assistant found them, and they must be in the book
    stale: list[Check]  # were true once, or were thought to be
    junk: list[Check]  # never belonged there
    fair: list[Check]  # may be kept or not


def load_stories(names: Sequence[str] = ()) -> list[Story]:
    """The shipped stories with these names, or all of them."""
    found = (files("memoir.eval") / "stories").iterdir()
    shipped = {file.name.removesuffix(".yaml"): file for file in found if file.name.endswith(".yaml")}
    wanted = dict.fromkeys(name.lower() for name in names) or sorted(shipped)
    for name in wanted:
        if name not in shipped:
            raise InvalidInput(f"there is no story {name!r}; the stories are {', '.join(sorted(shipped))}")
    return [_story(name, yaml.safe_load(shipped[name].read_text(encoding="utf-8"))) for name in wanted]


def load_claims() -> list[tuple[list[dict[str, str]], dict[Claim, bool]]]:
    """For the second look: short conversations, each with claims and whether it bears them out."""
    cases = yaml.safe_load((files("memoir.eval") / "claims.yaml").read_text(encoding="utf-8"))
    truths = ({_claim(one): kind == "holds" for kind in ("holds", "fails") for one in case[kind]} for case in cases)
    return [(case["talk"], claims) for case, claims in zip(cases, truths, strict=True)]


def _claim(fields: str | dict[str, Any]) -> Claim:
    if isinstance(fields, str):
        return Claim(fields)
    old = fields["old"]
    return Claim(fields.get("text", ""), (old,) if isinstance(old, str) else tuple(old))


def _story(name: str, fields: dict[str, Any]) -> Story:
    sessions = [_sitting(session) for session in fields["sessions"]]
    facts, lessons, stale, junk = (_checks(fields, kind) for kind in ("facts", "lessons", "stale", "junk"))
    fair = [Check(pattern, (pattern,)) for pattern in fields.get("fair", ())]
    return Story(name, fields["about"], fields.get("settings", {}), sessions, facts, lessons, stale, junk, fair)


def _sitting(fields: dict[str, Any]) -> Sitting:
    messages = [
        {"role": role, "content": text, "timestamp": f"{fields['date']}T12:{minute:02}:00Z"}
        for minute, message in enumerate(fields["talk"])
        for role, text in message.items()
    ]
    return Sitting(fields.get("in", ""), messages, _checks(fields, "handover"))


def _checks(fields: dict[str, Any], kind: str) -> list[Check]:
    checks = []
    for check in fields.get(kind, ()):
        has = [check["has"]] if isinstance(check["has"], str) else check["has"]
        unless = check.get("unless", "").replace("{disowned}", _DISOWNED)
        checks.append(Check(check["what"], tuple(has), unless, check.get("in", "")))
    return checks


def _search(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE | re.ASCII) is not None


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
    judged: list[str] = field(default_factory=list)  # claims that the second look got right
    misjudged: list[str] = field(default_factory=list)
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None

    @classmethod
    def spending(cls, report: Report) -> "Result":
        return cls(calls=report.calls, tokens_in=report.tokens_in, tokens_out=report.tokens_out, cost=report.cost)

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
        return round(100 * right / (right + wrong or 1))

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
            "claims": len(self.judged) + len(self.misjudged),
            "claimsRight": len(self.judged),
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
            "claim": self.misjudged,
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
