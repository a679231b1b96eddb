"""Claude Code: hooks, the tools' approval and the status line in its settings; the server in `.claude.json`."""

import os
from pathlib import Path
from typing import Any

from memoir.install.command import Command, set_server
from memoir.install.hooks import installed_command, set_hooks
from memoir.install.plan import Fault, Plan, member, read_json
from memoir.install.slash import DESCRIPTIONS, MARK, VOICES_OFF, set_commands

NAME, TITLE, PROGRAM = "claude-code", "Claude Code", "claude"
# SessionStart comes again after a compaction, so PostCompact is not needed.
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"), 10)
_APPROVAL = "mcp__memoir"


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def history() -> Path:
    return home() / "projects"


def installed() -> Command | None:
    return installed_command(read_json(home() / "settings.json"), NAME)


def faults() -> list[Fault]:
    path = home() / "settings.json"
    off = Fault(f"{TITLE} runs no hooks", f"remove disableAllHooks from {path}")
    return [off] if read_json(path).get("disableAllHooks") else []


def plan(command: Command | None) -> Plan:
    changes, path = Plan(), home() / "settings.json"
    with changes.json(path) as settings:
        set_hooks(settings, NAME, command, _TIMEOUTS, path)
        with member(settings, "permissions", dict, path) as rules, member(rules, "allow", list, path) as allowed:
            if command is None:
                allowed[:] = [rule for rule in allowed if rule != _APPROVAL]
            elif _APPROVAL not in allowed:
                allowed.append(_APPROVAL)
        _set_status_line(settings, command, changes)
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    with changes.json(path) as state, member(state, "mcpServers", dict, path) as servers:
        set_server(servers, command, path, type="stdio")
    files = {home() / "commands" / f"{name}.md": _command_file(name) for name in DESCRIPTIONS}
    skills = [name for name in DESCRIPTIONS if (home() / "skills" / name / "SKILL.md").exists()]
    set_commands(changes, files, command is not None, skills)
    return changes


def _set_status_line(settings: dict[str, Any], command: Command | None, changes: Plan) -> None:
    old = settings.get("statusLine")
    is_ours = isinstance(old, dict) and Command.of_line(old.get("command"), "pet", "status")
    if command is None:
        if is_ours:
            del settings["statusLine"]
    elif is_ours or old is None:
        settings["statusLine"] = (old or {}) | {"type": "command", "command": command.line("pet", "status")}
    else:
        changes.notes.append(
            "Your status line stays. To show the companion in it, add the output of `memoir pet status`."
        )


def _command_file(name: str) -> str:
    head = [MARK, f"description: {DESCRIPTIONS[name]}", "disable-model-invocation: true"]
    return "\n".join(["---", *head, "---", VOICES_OFF if name == "pet" else "$ARGUMENTS", ""])
