"""The shipped stories, and what each expects of the book at its end."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from memoir.errors import InvalidInput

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
