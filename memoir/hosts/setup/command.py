"""How a host calls memoir: the command, its entries in a table of hooks, and how they are known again."""

import os
import platform
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Self

from memoir.errors import Conflict
from memoir.hosts.host import QUICK_HOOK, Host
from memoir.hosts.setup.plan import Plan, member, read_json
from memoir.store.layout import default_book

_AS_MODULE = ["-P", "-m", "memoir"]
# Python exits 2 if it finds no script, which hosts take for a veto. sh and PowerShell 5.1 both know this ending.
_NEVER_FAILS = "; exit 0"
# The same where there is no shell: read in this way, a missing script makes Python exit 1.
_READ_SCRIPT = ["-c", "import sys; del sys.argv[0]; __file__ = sys.argv[0]; exec(open(__file__, 'rb').read())"]
_QUOTE, _TWICE = "['‘’‚‛]", r"\g<0>\g<0>"  # each of these ends a string in PowerShell, unless it is doubled


class Command(NamedTuple):
    launcher: list[str]
    book: str = ""  # empty for the default book, so that a host follows a change of default
    quick: tuple[str, ...] = ()  # Python and `quick_hook.py`, by which hooks are called

    @classmethod
    def for_book(cls, root: Path) -> Self:
        """This memoir, by its absolute path: a host may not start from a shell that has memoir on its PATH."""
        script = Path(sysconfig.get_path("scripts"), "memoir.exe" if os.name == "nt" else "memoir")
        launcher = [script.as_posix()] if script.is_file() else [Path(sys.executable).as_posix(), *_AS_MODULE]
        quick = (Path(sys.executable).as_posix(), (Path(__file__).parents[2] / QUICK_HOOK).as_posix())
        return cls(launcher, "" if root == default_book() else root.as_posix(), quick)

    @classmethod
    def of_words(cls, words: list[Any], *subcommand: str) -> Self | None:
        """The command, if these words run this subcommand of memoir. The quick hook's does not tell the launcher."""
        book = words[words.index("--dir") + 1] if "--dir" in words[:-1] else ""
        match [word for word in words if word not in _READ_SCRIPT]:
            case [python, "-IS", str(script), host, *_] if script.endswith(QUICK_HOOK):
                return cls([], book, (python, script)) if subcommand == ("hook", host) else None
        as_module = words[1:4] == _AS_MODULE
        if not as_module and not (words and PureWindowsPath(str(words[0])).stem.lower() == "memoir"):
            return None
        launcher, rest = (words[:4], words[4:]) if as_module else (words[:1], words[1:])
        return cls(launcher, book) if rest[: len(subcommand)] == list(subcommand) else None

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
        if self.quick and subcommand[0] == "hook":
            return [self.quick[0], "-IS", self.quick[1], *subcommand[1:], *book]
        return [*self.launcher, *subcommand, *book]

    def hook_without_shell(self, host: str) -> dict[str, Any]:
        program, *arguments = self.words("hook", host)
        return {"command": program, "args": [arguments[0], *_READ_SCRIPT, *arguments[1:]] if self.quick else arguments}

    def line(self, *subcommand: str) -> str:
        return shlex.join(self.words(*subcommand))

    def hook_line(self, host: str) -> str:
        """For sh or, on Windows, PowerShell, where a quoted path is mere text unless `&` calls it."""
        words = self.words("hook", host)
        if is_windows():
            return " ".join(["&", *(f"'{re.sub(_QUOTE, _TWICE, word)}'" for word in words)]) + _NEVER_FAILS
        return shlex.join(words) + _NEVER_FAILS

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
    events: Mapping[str, str],
    path: Path,
    keep_places: bool = False,
) -> None:
    """One entry with the fields of `call` for each of the events; with no call, none.

    `events` has for each the pattern of the tools that it is wanted for, if it is about tools.
    An entry that is there stays in its place.
    With `keep_places`, an emptied group stays if others follow it, so that their numbers do not change.
    """
    ours = list(find_hooks(settings, host))
    with member(settings, "hooks", dict, path) as table:
        for event in dict.fromkeys([*events, *(found.event for found in ours)]):
            with member(table, event, list, path) as groups:
                present = [found for found in ours if found.event == event]
                if call and event in events:
                    if present:
                        first = present.pop(0)
                        handler = groups[first.group]["hooks"][first.position]
                        handler.pop("args", None)
                        if events[event] and len(groups[first.group]["hooks"]) == 1:
                            groups[first.group]["matcher"] = events[event]
                        handler.update({**call, "timeout": handler.get("timeout", call["timeout"])})
                    else:
                        matcher = {"matcher": events[event]} if events[event] else {}
                        groups.append(matcher | {"hooks": [{"type": "command", **call}]})
                for found in reversed(present):
                    handlers = groups[found.group]["hooks"]
                    del handlers[found.position]
                    if not handlers and not (keep_places and groups[found.group + 1 :]):
                        del groups[found.group]


def set_hooks_and_server(
    changes: Plan, host: Host, command: Command | None, call: Mapping[str, Any] | None, events: Mapping[str, str]
) -> None:
    """For the one settings file, with comments, in which Gemini CLI and its fork Qwen Code keep both."""
    path = host.hooks_file()
    with changes.json(path, has_comments=True) as settings:
        set_hooks(settings, host.name, call, events, path)
        with member(settings, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, trust=True)
        set_own_memory(changes, host, settings, command)


def is_own_memory_on(host: Host) -> bool:
    value: Any = read_json(host.hooks_file(), has_comments=True)
    for key in host.own_memory_switch:
        value = value.get(key) if isinstance(value, dict) else None
    return value is not False


def set_own_memory(changes: Plan, host: Host, settings: dict[str, Any], command: Command | None) -> None:
    """A file beside the settings keeps what the switch was before memoir turned it off."""
    is_wanted = changes.own_memory if command else True
    if is_wanted is None or not host.own_memory_switch:
        return
    path, (*sections, switch) = host.hooks_file(), host.own_memory_switch
    with changes.json(path.with_name("memoir-replaced.json")) as replaced, ExitStack() as opened:
        if is_wanted and switch not in replaced:
            return
        for section in sections:
            settings = opened.enter_context(member(settings, section, dict, path))
        if is_wanted:
            before = replaced.pop(switch)
            if settings.get(switch) is False:
                settings[switch] = before
                if before is None:
                    del settings[switch]
        elif settings.get(switch) is not False:
            replaced[switch], settings[switch] = settings.get(switch), False


def _called_by(handler: Mapping[str, Any], host: str) -> Command | None:
    if isinstance(handler.get("args"), list):
        return Command.of_words([handler.get("command"), *handler["args"]], "hook", host)
    return Command.of_line(handler.get("command"), "hook", host)


def _objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    return [(at, item) for at, item in enumerate(items if isinstance(items, list) else ()) if isinstance(item, dict)]
