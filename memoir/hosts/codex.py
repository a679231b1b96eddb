"""Codex. `hooks.json` holds the hooks, which only the user can approve; `config.toml` holds the server."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput, MemoirError
from memoir.hosts.host import Call, Event, Header, Host, Record, Result, Rewind, Spoken, Step, file_has, text_of

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

    from memoir.hosts.setup.command import Command, Found
    from memoir.hosts.setup.plan import Fault, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Billing, Completion

_ROLES = {"UserMessage": "user", "AgentMessage": "assistant", "user_message": "user", "agent_message": "assistant"}
_API_KEY = "CODEX_API_KEY"  # `codex exec` prefers it to a sign-in
# Any change to an installed entry costs the user's approval of it.
_EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SubagentStart"), "")
_EVENTS |= {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash", "SessionEnd": ""}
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
    signs_of_a_step = (
        *(b"_message", b"item_completed", b"function_call", b"thread_rolled_back"),
        *(b"<subagent_notification", b"FINAL_ANSWER"),
    )
    sign_of_a_turn = rb'"role": ?"assistant"|"(?:task|turn)_(?:started|complete)"'
    has_model = True

    def is_scripted(self, event: Event) -> bool:
        from memoir.hosts.transcript import header_of

        return header_of(self, event.transcript).is_scripted

    def hooks_file(self) -> Path:
        return _home() / "hooks.json"

    def runs_tool_hooks(self) -> bool:
        return super().runs_tool_hooks() and file_has(_home() / "config.toml", "hooks.json:pre_tool_use:")  # approved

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

    def read_steps(self, record: Record) -> Iterator[Step]:
        event, time = record["payload"], record.get("timestamp")
        if record.get("type") == "response_item":
            yield from _exchanged_with_model(event, time)
        elif record.get("type") != "event_msg":
            return
        elif event["type"] == "item_completed":
            yield from _completed(event["item"], event.get("completed_at_ms") or time)
        elif event["type"] == "thread_rolled_back":
            yield Rewind(count=event["num_turns"])
        elif (role := _ROLES.get(event["type"])) and event.get("kind") in (None, "plain"):
            yield _spoken(role, event["message"], time, f"{time} {event['message']}")  # older versions give no id

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(_home() / "hooks.json", self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup.command import find_hooks, set_hooks

        call = {"command": command.hook_line(self.name), "timeout": 10} if command else None
        path = _home() / "hooks.json"
        with changes.json(path) as settings:
            before = list(find_hooks(settings, self.name))
            # Codex knows an approved hook by its place in the file.
            set_hooks(settings, self.name, call, _EVENTS, path, keep_places=True)
            for found in (found for found in find_hooks(settings, self.name) if found.event == "SessionEnd"):
                settings["hooks"][found.event][found.group]["hooks"][found.position]["timeout"] = 3  # its limit there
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

    def billing(self, run: Run) -> Billing:
        provider, own_model = _custom_provider()
        if provider:
            payer = f"your account with {provider}, the provider in Codex's settings"
        else:
            _prefer_subscription(run)
            status = run.call("login", "status").errors
            if run.environment.get(_API_KEY):
                payer = f"the API key in {_API_KEY}"
            elif "API key" in status:
                payer = "the API key that Codex is logged in with"
            elif "ChatGPT" in status:
                return run.billing("your ChatGPT subscription, from its allowance", is_subscription=True)
            else:
                return run.billing("nobody yet: Codex is not logged in")
        return run.billing(payer, _catalog_entry(run, run.choice or own_model)["slug"])


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _spoken(role: str, text: str, time: object, id: str) -> Spoken:
    return Spoken(role, text, time, id, turn="prompt" if role == "user" else "")  # a rewind only counts them


def _completed(item: Record, time: object) -> Iterator[Step]:
    if role := _ROLES.get(item["type"]):
        yield _spoken(role, text_of(item["content"]), time, item["id"])
    elif item["type"] == "CommandExecution" and "exit_code" in item:
        from urllib.parse import unquote

        yield Call(item["id"], "shell", item, unquote(item.get("cwd", "").removeprefix("file://")))
        yield Result(item["id"], item.get("aggregated_output") or "", item["exit_code"] != 0, time)
    elif item["type"] == "FileChange":
        yield from (Call(item["id"], "apply_patch", {"path": path}) for path in item["changes"])
    elif item["type"] == "CollabAgentToolCall":
        yield from _reports(item["agents_states"].values(), time)


def _exchanged_with_model(item: Record, time: object) -> Iterator[Step]:
    """These repeat the messages. Only they have the user's answers, reports and, in older versions, commands."""
    text = text_of(item.get("content") or item.get("output"))
    if item["type"] == "function_call":
        yield Call(item["call_id"], item["name"], item["arguments"])
    elif item["type"] == "function_call_output":
        if text.startswith('{"output"'):
            ran = json.loads(text)
            yield Result(item["call_id"], ran["output"], ran["metadata"]["exit_code"] != 0, time)
        elif re.search(r'(?m)^(?:Exit code:|Process exited with)|\A\{"answers"', text[:200]):
            yield Result(item["call_id"], text, False, time)
    elif text.startswith("<subagent_notification>"):
        yield from _reports([json.loads(text[text.index("{") : text.rindex("}") + 1])["status"]], time)
    elif text.startswith("Message Type: FINAL_ANSWER"):
        yield from _reports([{"completed": text.partition("Payload:")[2].strip()}], time)


def _reports(states: Iterable[object], time: object) -> Iterator[Spoken]:
    """Codex may tell of one twice, so its text is its id."""
    finished = (state.get("completed") for state in states if isinstance(state, dict))
    return (Spoken("report", text, time, text) for text in finished if text)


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
    """The name of the provider that the user has set in OpenAI's place, and the model that they use there."""
    import tomllib

    from memoir.hosts.setup.plan import read_text

    try:
        config = tomllib.loads(read_text(_home() / "config.toml"))
    except (MemoirError, ValueError):
        return "", ""  # if the file is broken, Codex will say how
    config |= config.get("profiles", {}).get(config.get("profile"), {})
    provider = config.get("model_provider", "openai")
    if provider == "openai":
        address = config.get("openai_base_url")
        provider = _host_name(str(address)) if address else ""
    return (provider, config.get("model", "")) if provider else ("", "")


def _host_name(address: str) -> str:
    """Any other part of an address may hold a password or a key."""
    from urllib.parse import urlsplit

    try:
        return urlsplit(address).hostname or "openai_base_url"
    except ValueError:
        return "openai_base_url"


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
