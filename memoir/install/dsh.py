"""DeepSeek Harness: memoir's plugin and the server, as two rows of the patch file that every profile reads."""

import os
from importlib.resources import files
from pathlib import Path

from memoir.install import patches
from memoir.install.command import Command
from memoir.install.old_plugin import profiles_running
from memoir.install.plan import Fault, Plan

NAME, TITLE, PROGRAM = "dsh", "DeepSeek Harness", "dsh"
_HOOKS, _SERVER = "memoir-hooks", "memoir-mcp"


def home() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME") or "~/.dsh")))


def history() -> Path:
    return home() / "sessions"


def installed() -> Command | None:
    config = _row(_HOOKS).get("config")
    return Command.of_words(list(config.get("command", ())), "hook", NAME) if isinstance(config, dict) else None


def faults() -> list[Fault]:
    path = home() / patches.FILE
    found = [
        Fault(
            f"dsh-living-memoir is still on in the profile {profile}, and rewrites its book without memoir's guards",
            f"add the line `- {{id: {row}, disabled: true}}` to {path}, and restart {TITLE}",
        )
        for profile, row in profiles_running(home()).items()
    ]
    if any(row.get("id") == _HOOKS and row.get("disabled") == "true" for row in patches.read_rows(path)):
        found.append(Fault(f"memoir's plugin is switched off in {TITLE}", f"enable {_HOOKS} in {path}"))
    return found


def plan(command: Command | None) -> Plan:
    # A copy, so that the host still starts if memoir's environment is moved or deleted.
    changes, plugin, path = Plan(), home() / "memoir-hooks.mjs", home() / patches.FILE
    changes.write(plugin, (files(__package__) / "dsh_plugin.mjs").read_text(encoding="utf-8") if command else "")
    if command is None:
        changes.write(path, patches.with_rows(path, {_HOOKS, _SERVER}, []))
        return changes
    server = {"serverName": "memoir", "transport": "stdio", **command.server()}
    rows: list[patches.Row] = [
        {"id": _HOOKS, "name": plugin.as_posix(), "config": {"command": command.words("hook", NAME)}},
        {"id": _SERVER, "name": "@deepseek-ai/dsh-mcp-client", "config": server},
    ]
    if not all(_holds(_row(row["id"]), row) for row in rows):
        changes.write(path, patches.with_rows(path, {_HOOKS, _SERVER}, rows))
    return changes


def _row(id: str) -> patches.Row:
    return next((row for row in patches.read_rows(home() / patches.FILE) if row.get("id") == id and "name" in row), {})


def _holds(present: object, wanted: object) -> bool:
    """Keys that the user added do not count."""
    if isinstance(present, dict) and isinstance(wanted, dict):
        return all(_holds(present.get(key), value) for key, value in wanted.items())
    return present == wanted
