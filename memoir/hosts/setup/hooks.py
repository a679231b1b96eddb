"""memoir's entries in a table of hooks, which has one shape in most hosts."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memoir.hosts.setup.command import Command, set_server
from memoir.hosts.setup.plan import Plan, member, read_json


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
                if command := _called_by(handler, host):
                    yield Found(event, number, position, command)


def installed_command(path: Path, host: str, has_comments: bool = False) -> Command | None:
    return next((found.command for found in find_hooks(read_json(path, has_comments), host)), None)


def set_hooks(
    settings: dict[str, Any],
    host: str,
    call: Mapping[str, Any] | None,
    timeouts: Mapping[str, int],
    path: Path,
    keep_places: bool = False,
) -> None:
    """One entry with the fields of `call` for each event in `timeouts`; with no call, none.

    An entry that is there stays in its place.
    With `keep_places`, an emptied group stays if others follow it, so that their numbers do not change.
    """
    ours = list(find_hooks(settings, host))
    with member(settings, "hooks", dict, path) as table:
        for event in dict.fromkeys([*timeouts, *(found.event for found in ours)]):
            with member(table, event, list, path) as groups:
                present = [found for found in ours if found.event == event]
                if call and event in timeouts:
                    if present:
                        first = present.pop(0)
                        handler = groups[first.group]["hooks"][first.position]
                        handler.pop("args", None)
                        handler.update(call)
                    else:
                        groups.append({"hooks": [{"type": "command", **call, "timeout": timeouts[event]}]})
                for found in reversed(present):
                    handlers = groups[found.group]["hooks"]
                    del handlers[found.position]
                    if not handlers and not (keep_places and groups[found.group + 1 :]):
                        del groups[found.group]


def set_hooks_and_server(
    changes: Plan,
    path: Path,
    host: str,
    command: Command | None,
    call: Mapping[str, Any] | None,
    timeouts: Mapping[str, int],
) -> None:
    """For the one settings file, with comments, in which Gemini CLI and its fork Qwen Code keep both."""
    with changes.json(path, has_comments=True) as settings:
        set_hooks(settings, host, call, timeouts, path)
        with member(settings, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, trust=True)


def _called_by(handler: Mapping[str, Any], host: str) -> Command | None:
    if isinstance(handler.get("args"), list):
        return Command.of_words([handler.get("command"), *handler["args"]], "hook", host)
    return Command.of_line(handler.get("command"), "hook", host)


def _objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    return [(at, item) for at, item in enumerate(items if isinstance(items, list) else ()) if isinstance(item, dict)]
