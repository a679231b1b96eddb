"""Claude Code. Its settings hold the hooks, approvals and status line; `.claude.json` holds the server."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.errors import ModelError
from memoir.hosts.host import (
    OTHER,
    QUICK_HOOK,
    Event,
    Header,
    Host,
    Record,
    Rewind,
    Spoken,
    Step,
    file_has,
    is_host_made,
    text_of,
    work_in_blocks,
)

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Billing, Completion

_NOT_SPOKEN = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")
_REPORT = r"(?s)<task-notification>.*?<summary>Agent .*?<result>(.*)</result>"
# SessionStart comes again after a compaction, so PostCompact is not needed.
EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd", "SubagentStart"), "")
EVENTS["PreToolUse"] = "Bash|PowerShell|Read|Edit|Write|MultiEdit|NotebookEdit"
EVENTS["PostToolUse"] = EVENTS["PostToolUseFailure"] = "Bash|PowerShell"
_PRINT_MODE = "sdk-cli"  # `claude -p`. The SDK's other entry points are mostly apps that a person types in.
_APPROVAL = "mcp__memoir"
_API_KEY = "ANTHROPIC_API_KEY"  # `claude --print` prefers it to a subscription, without asking
_BEARER = "ANTHROPIC_AUTH_TOKEN"
# Claude Code keeps the token of `claude setup-token` from its hooks, so the user gives it to memoir by another name.
_TOKEN, _TOKEN_FOR_MEMOIR = "CLAUDE_CODE_OAUTH_TOKEN", "MEMOIR_CLAUDE_TOKEN"
_TOKEN_REMEDY = f"Claude Code does not pass {_TOKEN} to its hooks, so set {_TOKEN_FOR_MEMOIR} to the same token"


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    own_memory_switch = ("autoMemoryEnabled",)
    environment_files = (".env", ".claude/settings.json", ".claude/settings.local.json")
    signs_of_a_step = (b'"user"', b'"assistant"', b"queued_command")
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

    def hooks_file(self) -> Path:
        return _home() / "settings.json"

    def runs_tool_hooks(self) -> bool:
        plugin = os.environ.get("CLAUDE_PLUGIN_ROOT")
        return file_has(
            Path(plugin, "hooks/hooks.json") if plugin else self.hooks_file(),
            "PreToolUse",
            "" if plugin else QUICK_HOOK,
        )

    def lacks_tool_hooks(self) -> bool:
        return super().lacks_tool_hooks() and self.may_be_installed() and self.installed() is not None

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

    def read_steps(self, record: Record) -> Iterator[Step]:
        queued = record.get("attachment") or {}
        if queued.get("type") == "queued_command":  # it came during a turn, and begins none
            record = record | queued | {"type": "user", "message": {"content": queued["prompt"]}, "parentUuid": ""}
        role, time, folder = record.get("type"), record.get("timestamp"), record.get("cwd", "")
        if role not in ("user", "assistant") or any(map(record.get, _NOT_SPOKEN)):
            return
        content = record["message"].get("content")
        text = text_of(content)
        if report := re.match(_REPORT, text):
            yield Spoken("report", report[1], time, record["uuid"])
        elif record.get("userFeedback"):  # typed in turning a call down
            yield Spoken("user", text_of(record["userFeedback"]), time, record["uuid"], folder)
            return
        elif text and _is_own_speech(record):
            # A prompt that follows the same record as an earlier one takes that one's place.
            turn = (record.get("parentUuid") or "") if role == "user" and not is_host_made(text) else ""
            yield from [Rewind(turn)] if turn else ()
            yield Spoken(role, text, time, record["uuid"], folder, turn)
        if not record.get("toolDenialKind"):
            yield from work_in_blocks(content, time, folder)

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(self.hooks_file(), self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import set_hooks, set_own_memory, set_server
        from memoir.hosts.setup.plan import member

        path = self.hooks_file()
        with changes.json(path) as settings:
            set_hooks(settings, self.name, _hook_call(command) if command else None, EVENTS, path)
            with member(settings, "permissions", dict, path) as rules, member(rules, "allow", list, path) as allowed:
                if command is None:
                    allowed[:] = [rule for rule in allowed if rule != _APPROVAL]
                elif _APPROVAL not in allowed:
                    allowed.append(_APPROVAL)
            _set_status_line(settings, command, changes)
            set_own_memory(changes, self, settings, command)
        path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        with changes.json(path) as state, member(state, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, type="stdio")
        files = {_home() / "commands" / f"{name}.md": _command_file(name) for name in slash.DESCRIPTIONS}
        skills = [name for name in slash.DESCRIPTIONS if (_home() / "skills" / name / "SKILL.md").exists()]
        slash.set_commands(changes, files, command is not None, skills)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = self.hooks_file()
        if read_json(path).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []

    def has_plugin(self) -> bool:
        from memoir.hosts.setup.plan import read_json

        plugins = read_json(self.hooks_file()).get("enabledPlugins")
        return isinstance(plugins, dict) and any(name.startswith("memoir@") and on for name, on in plugins.items())

    def has_own_memory(self) -> bool:
        from memoir.hosts.setup.command import is_own_memory_on

        return is_own_memory_on(self)

    def own_memories(self) -> list[Path]:
        return sorted({path.parent for path in self.history().glob("*/memory/*.md")})

    def ask(self, run: Run) -> Completion:
        # --bare would also leave out the sign-in of a subscription.
        isolation = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
        run.environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"  # or `@path` in a conversation would send that file
        # The user's own, in their shell or their settings, would outrank --effort.
        run.environment["CLAUDE_CODE_EFFORT_LEVEL"] = run.effort
        effort = json.dumps({"env": {"CLAUDE_CODE_EFFORT_LEVEL": run.effort}})
        if run.model.effort == "off":
            run.environment["MAX_THINKING_TOKENS"] = "0"
        # These would tie it to the session whose hook started the worker.
        run.withhold("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE")
        run.withhold("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT")
        _prefer_subscription(run)
        output = run.ask(
            *["--print", "--output-format=json", f"--model={run.choice or 'haiku'}", *isolation],
            *["--system-prompt-file", run.file("instructions.md", run.instructions), f"--effort={run.effort}"],
            *["--settings", run.file("settings.json", effort)],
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

    def billing(self, run: Run) -> Billing:
        from memoir.hosts.setup.plan import read_json

        # A rewrite is started by a hook, and has only what that is given.
        lacks_token = run.environment.pop(_TOKEN, "") and not run.environment.get(_TOKEN_FOR_MEMOIR)
        _prefer_subscription(run)
        status = next(iter(run.call("auth", "status").events), {})
        method, variables = status.get("authMethod"), run.environment | read_json(self.hooks_file()).get("env", {})
        if method == "third_party":
            payer = f"your account with {status.get('apiProvider')}"
        elif variables.get(_BEARER):  # which it reports like a subscription's token
            payer = f"the token in {_BEARER}"
        elif method in ("claude.ai", "oauth_token"):
            return run.billing("your Claude subscription, from its allowance", is_subscription=True)
        elif source := status.get("apiKeySource"):
            payer = "your Console account" if "login" in source else f"the API key from {source}"
        else:
            return run.billing(f"nobody yet: {_TOKEN_REMEDY if lacks_token else 'Claude Code is not logged in'}")
        return run.billing(payer, _model_behind(run.choice or "haiku", variables))


def _model_behind(choice: str, variables: Record) -> str:
    """The user can point each alias at any model. `[1m]` only asks for a longer context."""
    alias = choice.removesuffix("[1m]")
    if model := variables.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL"):
        return str(model).removesuffix("[1m]")
    return alias if "claude" in alias else f"claude-{alias}"


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _is_own_speech(record: Record) -> bool:
    """Whether the record's text is the user's or the model's, and not the host's in their place."""
    is_users = record.get("promptSource") != "system" and record.get("commandMode", "prompt") == "prompt"
    is_human = (record.get("origin") or {}).get("kind", "human") == "human" and "toolUseResult" not in record
    return is_users and is_human and record["message"].get("model") != "<synthetic>"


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

    # With `args` no shell is started. On Windows it could be Git Bash or PowerShell, which quote differently.
    call = (
        command.hook_without_shell(ClaudeCode.name) if is_windows() else {"command": command.hook_line(ClaudeCode.name)}
    )
    return call | {"timeout": 10}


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
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK, UNANSWERED

    head = [MARK, f"description: {DESCRIPTIONS[name]}", "disable-model-invocation: true"]
    return "\n".join(["---", *head, "---", UNANSWERED.get(name, "$ARGUMENTS"), ""])


HOST = ClaudeCode()
