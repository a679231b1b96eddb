"""`shells.json`: the two voices. A shell decides how things are said, never whether a tool runs."""

import json
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.store.files import read_bytes, replace, storage_errors
from memoir.store.layout import Layout
from memoir.store.settings import Settings, require_enabled
from memoir.text.plain_data import fields_of
from memoir.text.sentences import encodable, one_line

CHILD, WORK = "child", "work"
LIMITS = {"name": 16, "style": 200}

BASE = """\
You speak through a shell, described next. A shell decides only how things are said: \
your tools, your care and your honesty are the same in every shell, and code and commands stay exact.
You cannot change a shell, and have no tool for it. The user does, with /work, /child and /pet.
Never reproach the user for being away, and never speak unasked. Drawing costs money: draw only when asked to."""

_DEFAULTS = {
    "en": (
        "Little Whale",
        "Foreman",
        "A small, clingy pet. Short, soft sentences; warm and a little playful.",
    ),
    "fr": (
        "Baleineau",
        "Contremaître",
        "Un petit animal câlin. Des phrases courtes et douces, un brin joueuses.",
    ),
    "de": (
        "Walchen",
        "Vorarbeiter",
        "Ein kleines, anhängliches Haustier. Kurze, sanfte Sätze, warm und verspielt.",
    ),
    "ja": (
        "くじらちゃん",
        "親方",
        "甘えん坊の小さなペット。短くやわらかい文で、あたたかく少しおちゃめに話す。",
    ),
    "zh": ("小鲸", "工头", "一只黏人的小宠物。句子短短的、软软的，温暖又有点调皮。"),
}

USAGE = "/pet · /pet name SHELL NAME · /pet style child TEXT · /pet reset SHELL"


class Shell(NamedTuple):
    id: str
    name: str
    style: str  # empty for `work`, which is the host's plain voice

    @property
    def prompt(self) -> str:
        """Name and style are quoted, so that they stay a description."""
        name, style = (json.dumps(text, ensure_ascii=False) for text in (self.name, self.style))
        manner = f"Your manner of speaking: {style}" if self.style else "Speak in your usual plain voice."
        return f"Shell for this turn: {self.id}. Your name is {name}. {manner}"

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


def read_shells(layout: Layout, locale: str) -> dict[str, Shell]:
    child_name, work_name, style = _DEFAULTS[locale]
    stored = _stored(layout)
    child = Shell(CHILD, stored[CHILD].get("name", child_name), stored[CHILD].get("style", style))
    return {CHILD: child, WORK: Shell(WORK, stored[WORK].get("name", work_name), "")}


def change_shell(layout: Layout, settings: Settings, shell: str, **values: str | None) -> Shell:
    """Set a shell's `name` or `style`; None goes back to the default."""
    from memoir.store.locks import locked

    require_enabled(settings)
    shell = checked_shell(shell)
    if shell == WORK and values.get("style") is not None:
        raise InvalidInput("work is the host's plain voice, so its style cannot be changed")
    values = {field: None if value is None else _checked(field, value) for field, value in values.items()}
    with storage_errors(), locked(layout):
        stored = _stored(layout)
        stored[shell] = {field: value for field, value in (stored[shell] | values).items() if value is not None}
        replace(
            layout.root / "shells.json",
            json.dumps({"version": 1, **stored}, indent=2, ensure_ascii=False).encode(),
        )
    return read_shells(layout, settings["locale"])[shell]


def checked_shell(shell: str) -> str:
    if shell.lower() not in (CHILD, WORK):
        raise InvalidInput(f"the shells are child and work, not {shell!r}")
    return shell.lower()


def _checked(field: str, value: str) -> str:
    value = one_line(encodable(value))
    if not 1 <= len(value) <= LIMITS[field]:
        raise InvalidInput(
            f"the {field} has {len(value)} characters; it takes 1 to {LIMITS[field]}",
            "label-too-long",
            size=len(value),
            limit=LIMITS[field],
        )
    return value


def _stored(layout: Layout) -> dict[str, dict[str, Any]]:
    path = layout.root / "shells.json"
    try:
        stored = json.loads(read_bytes(path) or b"{}")
        fields = {CHILD: ("name", "style"), WORK: ("name",)}
        return {
            shell: {field: _checked(field, value) for field, value in stored.get(shell, {}).items() if field in known}
            for shell, known in fields.items()
        }
    except (OSError, ValueError, AttributeError, RecursionError, InvalidInput):
        with suppress(OSError):
            path.rename(path.with_name(f"shells.json.{time.time_ns() // 10**6}.bak"))
        return {CHILD: {}, WORK: {}}


class Command(NamedTuple):
    name: str  # "work", "child", "pet", or empty for an ordinary message
    rest: str

    @property
    def shell(self) -> str:
        return WORK if self.name == WORK else CHILD


def split_command(message: str) -> Command:
    found = re.match(r"\s*/(work|child|pet)(?:\s+|$|(?=[^ -~]))", message)
    return Command(found[1], message[found.end() :]) if found else Command("", message)


def run_pet(layout: Layout, settings: Settings, arguments: str) -> str:
    """Do what follows `/pet`, and return the answer for the user."""
    try:
        match arguments.split(None, 2):
            case []:
                shells = read_shells(layout, settings["locale"]).values()
                lines = [f"{s.id}: {s.name} ({s.style})" if s.style else f"{s.id}: {s.name}" for s in shells]
                return "\n".join([*lines, USAGE])
            case ["name" | "style" as field, shell, value]:
                changed = change_shell(layout, settings, shell, **{field: value})
                return f"The {field} of {changed.id} is now: {getattr(changed, field)}"
            case ["reset", shell]:
                changed = change_shell(layout, settings, shell, name=None, style=None)
                return f"{changed.id} is back to its default, {changed.name}."
    except InvalidInput as error:
        return f"Nothing changed: {error}."
    return f"Usage: {USAGE}"
