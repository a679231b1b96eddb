"""Codex. `hooks.json` holds the hooks, which only the user can approve; `config.toml` holds the server."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput
from memoir.hosts.host import Event, Header, Host, Record, Spoken, text_of

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

    from memoir.hosts.setup.command import Command, Found
    from memoir.hosts.setup.plan import Fault, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Completion

_ROLES = {"UserMessage": "user", "AgentMessage": "assistant", "user_message": "user", "agent_message": "assistant"}
_EDITORS_CONTEXT, _TYPED_IN_THE_EDITOR = "# Context from my IDE setup", "## My request for Codex:"
_API_KEY = "CODEX_API_KEY"  # `codex exec` prefers it to a sign-in
# Any change to an installed entry costs the user's approval of it. Codex allows SessionEnd 3 seconds at most.
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact"), 10) | {"SessionEnd": 3}
_GRACE_KEY = "mcp_optional_startup_grace_ms"
_GRACE = f"{_GRACE_KEY} = 10000  # so that memoir's tools are there on the first turn\n"
# Codex gives a server only the variables that it is told to pass.
_SERVER = {"default_tools_approval_mode": "approve", "env_vars": ["MEMOIR_DIR", "MEMOIR_OFF"]}

_FEATURES_OFF = (
    "hooks shell_tool shell_snapshot apps plugins multi_agent goals view_image image_generation memories sleep_tool "
    "tool_suggest incremental_tools unbounded_connection_retries"
)
_HEADLESS_SETTINGS: dict[str, Any] = {f"features.{name}": False for name in _FEATURES_OFF.split()} | {
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "web_search": "disabled",
    "notify": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}
# A model's entry in the catalog brings tools that no setting takes away, and a dearer tier.
_BARE_MODEL: dict[str, Any] = {
    **dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version", "default_service_tier")),
    "model_messages": None,
    "shell_type": "disabled",
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class Codex(Host):
    name, title, program = "codex", "Codex", "codex"
    instruction_files = ("AGENTS.md", "AGENTS.override.md")
    counts_bytes = True
    cues = (b"UserMessage", b"AgentMessage", b"user_message", b"agent_message")
    sign_of_a_turn = rb'"role": ?"assistant"|"(?:task|turn)_(?:started|complete)"'
    has_model = True

    def is_scripted(self, event: Event) -> bool:
        from memoir.hosts.transcript import header_of

        return header_of(self, event.transcript).is_scripted

    def history(self) -> Path:
        return _home() / "sessions"

    def read_header(self, record: Record, path: str) -> Header | None:
        if record.get("type") != "session_meta":
            return None
        meta = record["payload"]
        return Header(
            meta["id"],
            meta.get("cwd", ""),
            version=meta.get("cli_version", ""),
            is_subagent=meta.get("thread_source") == "subagent" or "subagent" in (meta.get("source") or ""),
            is_scripted=meta.get("originator") == "codex_exec",
        )

    def read_spoken(self, record: Record) -> Spoken | None:
        if record.get("type") != "event_msg":
            return None
        event, moment = record["payload"], record.get("timestamp")
        if event["type"] == "item_completed" and (role := _ROLES.get(event["item"]["type"])):
            text, id = text_of(event["item"]["content"]), event["item"]["id"]
        elif (role := _ROLES.get(event["type"])) and event.get("kind") in (None, "plain"):
            text, id = event["message"], f"{moment} {event['message']}"  # older versions give no id
        else:
            return None
        if role == "user" and text.startswith(_EDITORS_CONTEXT):
            text = text.partition(_TYPED_IN_THE_EDITOR)[2] or text
        return Spoken(role, text, event.get("completed_at_ms") or moment, id)

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(_home() / "hooks.json", self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup.command import find_hooks, set_hooks

        call = {"command": command.shell_line("hook", self.name)} if command else None
        path = _home() / "hooks.json"
        with changes.json(path) as settings:
            before = list(find_hooks(settings, self.name))
            # Codex knows an approved hook by its place in the file.
            set_hooks(settings, self.name, call, _TIMEOUTS, path, keep_places=True)
            replaced = [found for found in before if found not in find_hooks(settings, self.name)]
        path = _home() / "config.toml"
        changes.write(path, _new_config(path, command, replaced))

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.command import find_hooks
        from memoir.hosts.setup.plan import Fault, read_json, read_text

        path = _home() / "config.toml"
        config = _parsed(read_text(path), path).unwrap()
        if config.get("features", {}).get("hooks") is False:
            return [Fault("Codex runs no hooks", f"remove features.hooks from {path}")]
        states = config.get("hooks", {}).get("state", {})
        approved = [key for key, state in states.items() if state.get("trusted_hash") and state.get("enabled", True)]
        hooks = find_hooks(read_json(_home() / "hooks.json"), self.name)
        if all(any(_is_key_of(found, key) for key in approved) for found in hooks):
            return []
        return [Fault("Codex skips memoir's hooks until you approve them", "start codex, type /hooks and trust them")]

    def ask(self, run: Run) -> Completion:
        provider, own_model = _custom_provider()
        if not provider:
            _prefer_subscription(run)
        # Another provider does not serve the models of Codex's catalog.
        model = _catalog_entry(run, run.choice or own_model) | _BARE_MODEL | {"base_instructions": run.instructions}
        settings = _HEADLESS_SETTINGS | {
            "model_catalog_json": run.file("models.json", json.dumps({"models": [model]})),
            "model_instructions_file": run.file("instructions.md", run.instructions),  # in place of the user's own
            "model_reasoning_effort": run.effort,
        }
        overrides = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
        # The user's servers cannot be switched off together, only by name.
        servers = (json.dumps(server["name"]) for server in run.call("mcp", "list", "--json").events)
        overrides.append("--config=mcp_servers={" + ",".join(f"{name}={{enabled=false}}" for name in servers) + "}")
        isolation = ["--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", *overrides]
        output = run.ask("exec", "--json", f"--model={model['slug']}", *isolation, "-")
        last = {item.get("type"): item for item in (event.get("item", event) for event in output.events)}
        if output.status or "agent_message" not in last:
            raise run.failure(output, last.get("turn.failed", {}).get("error", {}).get("message"))
        text, usage = last["agent_message"]["text"], last.get("turn.completed", {}).get("usage", {})
        return run.completion(text, usage.get("input_tokens", 0), usage.get("output_tokens", 0))

    def payer(self, run: Run) -> str:
        if provider := _custom_provider()[0]:
            return f"your account with {provider}, the provider in Codex's settings"
        _prefer_subscription(run)
        return f"the API key in {_API_KEY}, by the token" if run.environment.get(_API_KEY) else super().payer(run)


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _new_config(path: Path, command: Command | None, replaced: list[Found]) -> str:
    """The text of `config.toml` with memoir's server or without it, and without the approvals of `replaced` hooks."""
    from memoir.hosts.setup.command import set_server
    from memoir.hosts.setup.plan import member, read_text

    old = read_text(path)
    config = _parsed(old, path)
    with member(config, "mcp_servers", dict, path) as servers:
        set_server(servers, command, path, **_SERVER)
    # Codex no longer honours these approvals, and `faults` would take them for valid.
    with member(config, "hooks", dict, path) as hooks, member(hooks, "state", dict, path) as states:
        for key in [key for key in states if any(_is_key_of(found, key) for found in replaced)]:
            del states[key]
    text = config.as_string()
    if text != old and old.strip() and not old.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if command is None:
        text = text.replace(_GRACE, "")
    elif _GRACE_KEY not in config:
        # A top-level key must come before the first table, and a schema line must stay first.
        at = text.find("\n") + 1 if text.startswith("#:schema") else 0
        text = text[:at] + _GRACE + text[at:]
    _parsed(text, path)
    return text if text.strip() or text == old else ""


def _is_key_of(found: Found, key: str) -> bool:
    """Whether Codex keeps the approval of this hook under this key."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", found.event).lower()
    file = key.removesuffix(f":{event}:{found.group}:{found.position}")
    return os.path.realpath(file) == os.path.realpath(_home() / "hooks.json")


def _parsed(text: str, path: Path) -> TOMLDocument:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InvalidInput(f"{path}: {error}; mend the file") from None


def _custom_provider() -> tuple[str, str]:
    """The provider that the user has set in OpenAI's place, and the model that they use there."""
    import tomllib

    try:
        config = tomllib.loads((_home() / "config.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return "", ""  # if the file is broken, Codex will say how
    config |= config.get("profiles", {}).get(config.get("profile"), {})
    provider = config.get("model_provider", "openai")
    if provider == "openai":
        provider = config.get("openai_base_url", "")
    return (provider, config.get("model", "")) if provider else ("", "")


def _prefer_subscription(run: Run) -> None:
    """Withhold the API key if Codex is signed in with ChatGPT."""
    key = run.environment.pop(_API_KEY, "")
    if key and "ChatGPT" not in run.call("login", "status").errors:
        run.environment[_API_KEY] = key


def _catalog_entry(run: Run, choice: str) -> Record:
    """Of the chosen model, else of a small one. Names change with each generation, but their endings do not."""
    output = run.call("debug", "models")
    models: list[Record] = [model for catalog in output.events for model in catalog.get("models", ())]
    if not models:
        raise run.failure(output)
    cheap = next((model for model in models if model["slug"].endswith(("-luna", "-mini"))), models[0])
    name = choice or cheap["slug"]
    return next((model for model in models if model["slug"] == name), cheap | {"slug": name})


HOST = Codex()
