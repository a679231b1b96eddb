"""Claude Code. Its settings hold the hooks, approvals and status line; `.claude.json` holds the server."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.errors import ModelError
from memoir.hosts.host import OTHER, Event, Header, Host, Record, Spoken, is_host_made, text_of

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Completion

_NOT_SPOKEN = ("isSidechain", "isMeta", "isCompactSummary", "toolUseResult", "isApiErrorMessage")
_VOICE_COMMAND = r"(?s)<command-name>/(?:work|child)</command-name>.{0,200}?<command-args>(.*?)(?:</command-args>|\Z)"
# SessionStart comes again after a compaction, so PostCompact is not needed.
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"), 10)
_PRINT_MODE = "sdk-cli"  # `claude -p`. The SDK's other entry points are mostly apps that a person types in.
_APPROVAL = "mcp__memoir"
_API_KEY = "ANTHROPIC_API_KEY"  # `claude --print` prefers it to a subscription, without asking
# Claude Code keeps the token of `claude setup-token` from its hooks, so the user gives it to memoir by another name.
_TOKEN, _TOKEN_FOR_MEMOIR = "CLAUDE_CODE_OAUTH_TOKEN", "MEMOIR_CLAUDE_TOKEN"
_TOKEN_REMEDY = f"Claude Code does not pass {_TOKEN} to its hooks, so set {_TOKEN_FOR_MEMOIR} to the same token"


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    environment_files = (".env", ".claude/settings.json", ".claude/settings.local.json")
    cues = (b'"user"', b'"assistant"', b"queued_command")
    has_model = True

    def read_event(self, fields: Record) -> Event:
        # Cursor runs these hooks too, but with payloads and transcripts of its own.
        if "cursor_version" in fields or "conversation_id" in fields:
            return Event("", OTHER, fields)
        event = super().read_event(fields)
        event.is_scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == _PRINT_MODE
        return event

    def working_folder(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()

    def history(self) -> Path:
        return _home() / "projects"

    def read_header(self, record: Record, path: str) -> Header | None:
        if "sessionId" in record and "cwd" in record and "uuid" in record:
            return Header(
                record["sessionId"],
                record["cwd"],
                version=record.get("version", ""),
                is_subagent=bool(record.get("isSidechain")),
                is_scripted=record.get("entrypoint") == _PRINT_MODE,
            )
        return None

    def read_spoken(self, record: Record) -> Spoken | None:
        queued = record.get("attachment") or {}
        if (queued.get("type"), queued.get("commandMode")) == ("queued_command", "prompt"):  # typed during a turn
            record = record | queued | {"type": "user", "message": {"content": queued["prompt"]}}
        if record.get("type") not in ("user", "assistant") or any(record.get(flag) for flag in _NOT_SPOKEN):
            return None
        if record.get("promptSource") == "system" or (record.get("origin") or {}).get("kind", "human") != "human":
            return None
        if record["message"].get("model") == "<synthetic>":  # the host's own words, in the model's place
            return None
        text = text_of(record["message"].get("content"))
        if record["type"] == "user" and is_host_made(text) and (command := re.search(_VOICE_COMMAND, text)):
            text = command[1]
        return Spoken(record["type"], text, record.get("timestamp"), record["uuid"])

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(_home() / "settings.json", self.name)

    def may_be_installed(self) -> bool:
        with suppress(OSError):
            return re.search(rb"hook\W+claude-code", (_home() / "settings.json").read_bytes()) is not None
        return False

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import set_hooks, set_server
        from memoir.hosts.setup.plan import member

        path = _home() / "settings.json"
        with changes.json(path) as settings:
            set_hooks(settings, self.name, _hook_call(command) if command else None, _TIMEOUTS, path)
            with member(settings, "permissions", dict, path) as rules, member(rules, "allow", list, path) as allowed:
                if command is None:
                    allowed[:] = [rule for rule in allowed if rule != _APPROVAL]
                elif _APPROVAL not in allowed:
                    allowed.append(_APPROVAL)
            _set_status_line(settings, command, changes)
        path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        with changes.json(path) as state, member(state, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, type="stdio")
        files = {_home() / "commands" / f"{name}.md": _command_file(name) for name in slash.DESCRIPTIONS}
        skills = [name for name in slash.DESCRIPTIONS if (_home() / "skills" / name / "SKILL.md").exists()]
        slash.set_commands(changes, files, command is not None, skills)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = _home() / "settings.json"
        if read_json(path).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []

    def has_plugin(self) -> bool:
        from memoir.hosts.setup.plan import read_json

        plugins = read_json(_home() / "settings.json").get("enabledPlugins")
        return isinstance(plugins, dict) and any(name.startswith("memoir@") and on for name, on in plugins.items())

    def own_memories(self) -> list[Path]:
        return sorted({path.parent for path in self.history().glob("*/memory/*.md")})

    def ask(self, run: Run) -> Completion:
        # --bare would also leave out the sign-in of a subscription.
        isolation = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
        run.environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"  # or `@path` in a conversation would send that file
        run.environment["CLAUDE_CODE_EFFORT_LEVEL"] = run.effort  # the user's own would outrank --effort
        if run.model.effort == "off":
            run.environment["MAX_THINKING_TOKENS"] = "0"
        # These would tie it to the session whose hook started the worker.
        run.withhold("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE")
        run.withhold("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT")
        _prefer_subscription(run)
        output = run.ask(
            *["--print", "--output-format=json", f"--model={run.choice or 'haiku'}", *isolation],
            *["--system-prompt-file", run.file("instructions.md", run.instructions), f"--effort={run.effort}"],
        )
        result = next((event for event in output.events if event.get("type") == "result"), {})
        if result.get("stop_reason") == "refusal":
            raise run.refusal()
        if "not logged in" in str(result.get("result")).lower() and result.get("is_error"):
            advice = f"not logged in. Run `claude auth login`; or, if you use a token: {_TOKEN_REMEDY}"
            raise ModelError(f"{run.model.name}: {advice}", "not-signed-in", model=run.model.name)
        if output.status or result.get("is_error") or "result" not in result:
            raise run.failure(output, result.get("result"))
        usage = result.get("usage", {})
        read = sum(count for key, count in usage.items() if key.endswith("input_tokens") and count)
        cut_off = result.get("stop_reason") == "max_tokens"
        return run.completion(result["result"], read, usage.get("output_tokens", 0), cut_off)

    def payer(self, run: Run) -> str:
        # A rewrite is started by a hook, and has only what that is given.
        lacks_token = run.environment.pop(_TOKEN, "") and not run.environment.get(_TOKEN_FOR_MEMOIR)
        _prefer_subscription(run)
        if run.environment.get(_API_KEY):
            payer = f"the API key in {_API_KEY}, by the token, as no subscription is signed in"
        else:
            payer = super().payer(run)
        return f"{payer} ({_TOKEN_REMEDY})" if lacks_token else payer


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _prefer_subscription(run: Run) -> None:
    """Withhold the API key if Claude Code is signed in to a subscription without it."""
    if token := run.environment.get(_TOKEN_FOR_MEMOIR):
        run.environment.setdefault(_TOKEN, token)
    if key := run.environment.pop(_API_KEY, ""):
        methods = [status.get("authMethod") for status in run.call("auth", "status").events]
        if "claude.ai" not in methods and not run.environment.get(_TOKEN):
            run.environment[_API_KEY] = key


def _hook_call(command: Command) -> Record:
    from memoir.hosts.setup.command import is_windows

    if not is_windows():
        return {"command": command.line("hook", ClaudeCode.name)}
    # With `args` no shell is started. There it could be Git Bash or PowerShell, which quote differently.
    program, *arguments = command.words("hook", ClaudeCode.name)
    return {"command": program, "args": arguments}


def _set_status_line(settings: Record, command: Command | None, changes: Plan) -> None:
    from memoir.hosts.setup.command import Command

    old = settings.get("statusLine")
    is_ours = isinstance(old, dict) and Command.of_line(old.get("command"), "pet", "status")
    if command is None:
        if is_ours:
            del settings["statusLine"]
    elif is_ours or (old is None and changes.with_companion):
        settings["statusLine"] = (old or {}) | {"type": "command", "command": command.line("pet", "status")}
    elif changes.with_companion:
        changes.notes.append(
            "Your status line stays. To show the companion in it, add the output of `memoir pet status`."
        )


def _command_file(name: str) -> str:
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK, VOICES_OFF

    head = [MARK, f"description: {DESCRIPTIONS[name]}", "disable-model-invocation: true"]
    return "\n".join(["---", *head, "---", VOICES_OFF if name == "pet" else "$ARGUMENTS", ""])


HOST = ClaudeCode()
