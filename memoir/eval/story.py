"""The shipped stories, and what each expects of the book at its end."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from memoir.errors import InvalidInput


class Check(NamedTuple):
    """One thing to look for in the book, known by a pattern in any letter case."""

    what: str
    has: str
    unless: str = ""  # makes a mention harmless: "moved from Tromsø to Bergen"

    def mentions(self, text: str) -> bool:
        return re.search(self.has, text, re.IGNORECASE | re.ASCII) is not None

    def finds(self, text: str) -> bool:
        return self.mentions(text) and not (self.unless and re.search(self.unless, text, re.IGNORECASE | re.ASCII))


class Story(NamedTuple):
    name: str
    about: str
    sessions: list[list[dict[str, str]]]  # each a plain conversation
    facts: list[Check]  # must be in the book
    stale: list[Check]  # were true once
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
    sessions = [
        [
            {"role": role, "content": text, "timestamp": f"{session['date']}T12:{minute:02}:00Z"}
            for minute, message in enumerate(session["talk"])
            for role, text in message.items()
        ]
        for session in fields["sessions"]
    ]
    facts, stale, junk = ([Check(**check) for check in fields.get(kind, ())] for kind in ("facts", "stale", "junk"))
    return Story(name, fields["about"], sessions, facts, stale, junk, [Check(p, p) for p in fields.get("fair", ())])
