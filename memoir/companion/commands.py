"""`/work`, `/child` and `/pet`, which code handles and no model does."""

import re
from typing import NamedTuple

from memoir.companion.shells import CHILD, WORK, change_shell, read_shells
from memoir.errors import InvalidInput
from memoir.settings import Settings
from memoir.store.layout import Layout

USAGE = "/pet · /pet name SHELL NAME · /pet style child TEXT · /pet reset SHELL"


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
