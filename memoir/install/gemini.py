"""Gemini CLI: hooks and the server in its settings."""

import json
import os
from pathlib import Path

from memoir.install.command import Command, set_server
from memoir.install.hooks import installed_command, set_hooks
from memoir.install.plan import Fault, Plan, member, read_json
from memoir.install.slash import DESCRIPTIONS, MARK, set_commands

NAME, TITLE, PROGRAM = "gemini", "Gemini CLI", "gemini"
_TIMEOUTS = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"), 10_000)


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def history() -> Path:
    return home() / "tmp"


def installed() -> Command | None:
    return installed_command(read_json(home() / "settings.json"), NAME)


def faults() -> list[Fault]:
    path = home() / "settings.json"
    switches = read_json(path).get("hooksConfig")
    is_off = isinstance(switches, dict) and switches.get("enabled") is False
    return [Fault(f"{TITLE} runs no hooks", f"remove hooksConfig.enabled from {path}")] if is_off else []


def plan(command: Command | None) -> Plan:
    changes, path = Plan(), home() / "settings.json"
    with changes.json(path) as settings:
        set_hooks(settings, NAME, command, _TIMEOUTS, path)
        with member(settings, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, trust=True)
    files = {home() / "commands" / f"{name}.toml": _command_file(name) for name in DESCRIPTIONS}
    set_commands(changes, files, command is not None)
    return changes


def _command_file(name: str) -> str:
    """The hook sees only what the command expands to, so that begins with the command again."""
    prompt = "/" + name + " {{args}}"
    return f"{MARK}\ndescription = {json.dumps(DESCRIPTIONS[name])}\nprompt = {json.dumps(prompt)}\n"
