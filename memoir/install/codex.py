"""Codex: hooks in `hooks.json`, the server in `config.toml`. Only the user approves a hook."""

import os
import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memoir.errors import InvalidInput
from memoir.install.command import Command, set_server
from memoir.install.hooks import Found, find_hooks, installed_command, set_hooks
from memoir.install.plan import Fault, Plan, member, read_json, read_text

NAME, TITLE, PROGRAM = "codex", "Codex", "codex"
# Any change to an installed entry costs the user's approval of it. Codex allows SessionEnd 3 seconds at most.
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact"), 10) | {"SessionEnd": 3}
_GRACE_KEY = "mcp_optional_startup_grace_ms"
_GRACE = f"{_GRACE_KEY} = 10000  # so that memoir's tools are there on the first turn\n"
# Codex gives a server only the variables that it is told to pass.
_SERVER = {"default_tools_approval_mode": "approve", "env_vars": ["MEMOIR_DIR", "MEMOIR_OFF"]}


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def history() -> Path:
    return home() / "sessions"


def installed() -> Command | None:
    return installed_command(read_json(home() / "hooks.json"), NAME)


def faults() -> list[Fault]:
    path = home() / "config.toml"
    config = _parsed(read_text(path), path).unwrap()
    if config.get("features", {}).get("hooks") is False:
        return [Fault(f"{TITLE} runs no hooks", f"remove features.hooks from {path}")]
    states = config.get("hooks", {}).get("state", {})
    approved = [key for key, state in states.items() if state.get("trusted_hash") and state.get("enabled", True)]
    hooks = find_hooks(read_json(home() / "hooks.json"), NAME)
    if all(any(_is_key_of(found, key) for key in approved) for found in hooks):
        return []
    return [Fault(f"{TITLE} skips memoir's hooks until you approve them", "start codex, type /hooks and trust them")]


def plan(command: Command | None) -> Plan:
    changes, path = Plan(), home() / "hooks.json"
    with changes.json(path) as settings:
        before = list(find_hooks(settings, NAME))
        # Codex knows an approved hook by its place in the file.
        set_hooks(settings, NAME, command, _TIMEOUTS, path, keep_places=True)
        replaced = [found for found in before if found not in find_hooks(settings, NAME)]
    path = home() / "config.toml"
    old = read_text(path)
    config = _parsed(old, path)
    with member(config, "mcp_servers", dict, path) as servers:
        set_server(servers, command, path, **_SERVER)
    _drop_approvals(config, replaced, path)
    text = tomlkit.dumps(config)
    if text != old and old.strip() and not old.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if command is None:
        text = text.replace(_GRACE, "")
    elif _GRACE_KEY not in config:
        # A top-level key must come before the first table, and a schema line must stay first.
        schema = re.match(r"#:schema.*\n|", text)
        text = text[: schema.end()] + _GRACE + text[schema.end() :] if schema else text
    _parsed(text, path)
    changes.write(path, text if text.strip() or text == old else "")
    return changes


def _drop_approvals(config: dict[str, Any], replaced: list[Found], path: Path) -> None:
    """Codex no longer honours them, and `faults` would take them for valid."""
    with member(config, "hooks", dict, path) as hooks, member(hooks, "state", dict, path) as states:
        for key in [key for key in states if any(_is_key_of(found, key) for found in replaced)]:
            del states[key]


def _is_key_of(found: Found, key: str) -> bool:
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", found.event).lower()
    file = key.removesuffix(f":{event}:{found.group}:{found.position}")
    return os.path.realpath(file) == os.path.realpath(home() / "hooks.json")


def _parsed(text: str, path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InvalidInput(f"{path}: {error}; mend the file") from None
