"""How a host calls memoir: the command, its entries in a table of hooks, and how they are known again."""

import os
import platform
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Self

from memoir.errors import Conflict
from memoir.hosts.setup.plan import Plan, member, read_json
from memoir.store.layout import default_book

_AS_MODULE = ["-P", "-m", "memoir"]
_NEVER_FAILS = "; exit 0"
_QUOTE, _TWICE = "['‘’‚‛]", r"\g<0>\g<0>"  # each of these ends a string in PowerShell, unless it is doubled


class Command(NamedTuple):
    launcher: list[str]
    book: str = ""  # empty for the default book, so that a host follows a change of default

    @classmethod
    def for_book(cls, root: Path) -> Self:
        """This memoir, by its absolute path: a host may not start from a shell that has memoir on its PATH."""
        script = Path(sysconfig.get_path("scripts"), "memoir.exe" if os.name == "nt" else "memoir")
        launcher = [script.as_posix()] if script.is_file() else [Path(sys.executable).as_posix(), *_AS_MODULE]
        return cls(launcher, "" if root == default_book() else root.as_posix())

    @classmethod
    def of_words(cls, words: list[Any], *subcommand: str) -> Self | None:
        """The command, if these words run this subcommand of memoir."""
        as_module = words[1:4] == _AS_MODULE
        if not as_module and not (words and PureWindowsPath(str(words[0])).stem.lower() == "memoir"):
            return None
        launcher, rest = (words[:4], words[4:]) if as_module else (words[:1], words[1:])
        if rest[: len(subcommand)] != list(subcommand):
            return None
        return cls(launcher, rest[rest.index("--dir") + 1] if "--dir" in rest[:-1] else "")

    @classmethod
    def of_line(cls, line: object, *subcommand: str) -> Self | None:
        """The command, if this shell line runs it and does nothing else. A line with a pipe is the user's own."""
        text = str(line).removesuffix(_NEVER_FAILS)
        with suppress(ValueError):
            words = _powershell_words(text) if text.startswith("& ") else shlex.split(text)
            command = cls.of_words(words, *subcommand)
            return command if command and command.words(*subcommand) == words else None
        return None

    def words(self, *subcommand: str) -> list[str]:
        book = ["--dir", self.book] if self.book else []
        return [*self.launcher, *subcommand, *book]

    def line(self, *subcommand: str) -> str:
        return shlex.join(self.words(*subcommand))

    def shell_line(self, *subcommand: str, never_fails: bool = False) -> str:
        """For a host that runs it with PowerShell on Windows, where a quoted path is mere text unless `&` calls it.

        With `never_fails` it succeeds even if memoir has gone, for a host that takes a failure as a veto.
        """
        line = self.line(*subcommand)
        if is_windows():
            line = " ".join(["&", *(f"'{re.sub(_QUOTE, _TWICE, word)}'" for word in self.words(*subcommand))])
        return line + _NEVER_FAILS if never_fails else line

    def server(self, hooks: bool = True) -> dict[str, Any]:
        """The MCP server, in the form that every client's settings share."""
        program, *arguments = self.words("mcp", "--hooks") if hooks else self.words("mcp")
        return {"command": program, "args": arguments}


def is_windows() -> bool:
    return platform.system() == "Windows"


def _powershell_words(line: str) -> list[str]:
    words = re.findall(rf"'((?:{_QUOTE}{{2}}|[^'])*)'|(\S+)", line.removeprefix("& "))
    return [bare or re.sub(rf"({_QUOTE})\1", r"\1", quoted) for quoted, bare in words]


def set_server(servers: dict[str, Any], command: Command | None, path: Path, **extras: Any) -> None:
    """Add, update or, with no command, remove the server `memoir`. Keys that the user added to it stay."""
    old = servers.get("memoir")
    is_ours = isinstance(old, dict) and Command.of_words([old.get("command"), *(old.get("args") or ())], "mcp")
    if command is None:
        if is_ours:
            del servers["memoir"]
    elif old is None:
        servers["memoir"] = command.server() | extras
    elif is_ours:
        old.update({key: value for key, value in command.server().items() if old.get(key) != value})
    else:
        raise Conflict(f"{path} has another MCP server named memoir; rename or remove it first")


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
