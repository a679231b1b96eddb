"""memoir's entries in a table of hooks, which has one shape in Claude Code, Codex and Gemini CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memoir.hosts.setup.command import Command
from memoir.hosts.setup.plan import member, read_json


class Found(NamedTuple):
    event: str
    group: int
    position: int
    command: Command


def find_hooks(settings: Mapping[str, Any], host: str) -> Iterator[Found]:
    table = settings.get("hooks")
    for event, groups in table.items() if isinstance(table, dict) else ():
        for number, group in _objects(groups):
            for position, handler in _objects(group.get("hooks")):
                if command := Command.of_line(handler.get("command"), "hook", host):
                    yield Found(event, number, position, command)


def installed_command(path: Path, host: str) -> Command | None:
    return next((found.command for found in find_hooks(read_json(path), host)), None)


def set_hooks(
    settings: dict[str, Any],
    host: str,
    command: Command | None,
    timeouts: Mapping[str, int],
    path: Path,
    keep_places: bool = False,
) -> None:
    """One entry for each event in `timeouts`, or with no command none. An entry that is there stays in its place.

    With `keep_places`, an emptied group stays if others follow it, so that their numbers do not change.
    """
    ours = list(find_hooks(settings, host))
    with member(settings, "hooks", dict, path) as table:
        for event in dict.fromkeys([*timeouts, *(found.event for found in ours)]):
            with member(table, event, list, path) as groups:
                present = [found for found in ours if found.event == event]
                if command and event in timeouts:
                    line = command.line("hook", host)
                    if present:
                        first = present.pop(0)
                        groups[first.group]["hooks"][first.position]["command"] = line
                    else:
                        groups.append({"hooks": [{"type": "command", "command": line, "timeout": timeouts[event]}]})
                for found in reversed(present):
                    handlers = groups[found.group]["hooks"]
                    del handlers[found.position]
                    if not handlers and not (keep_places and groups[found.group + 1 :]):
                        del groups[found.group]


def _objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    return [(at, item) for at, item in enumerate(items if isinstance(items, list) else ()) if isinstance(item, dict)]
