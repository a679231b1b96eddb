"""Qwen Code. Its settings hold the hooks and the server."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import (
    OTHER,
    PROMPT,
    START,
    Call,
    Event,
    Header,
    Host,
    Record,
    Result,
    Rewind,
    Spoken,
    Step,
    text_field,
    text_of,
)

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

# The text of SubagentStart reaches no built-in agent, so a subagent gets its start with its first tool result.
_EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PostCompact", "SessionEnd"), "")
_EVENTS["PreToolUse"] = "^(run_shell_command|write_file|edit)$"
_EVENTS["PostToolUse"] = "^(run_shell_command|write_file|edit|read_file|grep_search|glob)$"
_EVENTS["PostToolUseFailure"] = "^run_shell_command$"
_ATTACHED = "--- Content from referenced files ---"
_TYPED = (None, "mid_turn_user_message")  # the subtypes of a user's record that the user typed


class Qwen(Host):
    name, title, program = "qwen", "Qwen Code", "qwen"
    instruction_files = ("QWEN.md", "AGENTS.md")
    own_memory_switch = ("memory", "enableManagedAutoMemory")
    environment_files = (".env", ".qwen/.env", ".qwen/settings.json")
    signs_of_a_step = (b'"user"', b'"assistant"', b'"rewind"')
    passes_text_before_call, escapes_brackets = False, True

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        if event.kind == START:
            event.takes_context = False  # that text would go into the system prompt, which a resumed session loses
        elif event.kind == PROMPT:
            # `prompt` is what the model is about to get: with attached files, and nothing after a tool call.
            if not event.prompt:
                event.kind = OTHER
            # What was typed is not given in Vim mode, for a prompt from the history, or in an editor.
            event.prompt = text_field(fields, "submitted_prompt") or event.prompt.partition(_ATTACHED)[0]
        return event

    def hooks_file(self) -> Path:
        return _home() / "settings.json"

    def history(self) -> Path:
        return Path(os.environ.get("QWEN_RUNTIME_DIR") or _home()).expanduser() / "projects"

    def read_header(self, record: Record, path: str) -> Header | None:
        is_its_own = "provenance" in record or "systemPayload" in record or "parts" in record.get("message", ())
        if not (is_its_own and "sessionId" in record):
            return None
        is_subagent = bool(record.get("isSidechain") or record.get("agentId"))
        return Header(record["sessionId"], record["cwd"], version=record.get("version", ""), is_subagent=is_subagent)

    def read_steps(self, record: Record) -> Iterator[Step]:
        kind, time, folder = record.get("type"), record.get("timestamp"), record.get("cwd", "")
        turn = record.get("parentUuid") or "first"  # a turn is known by the record before it
        if record.get("subtype") == "rewind":
            yield Rewind(turn)
        elif kind == "user" and record.get("subtype") in _TYPED and record.get("provenance") in (None, "real_user"):
            # The later parts are attached files and injected text.
            text = record.get("systemPayload", {}).get("displayText") or text_of(record["message"]["parts"][:1])
            yield Spoken("user", text, time, record["uuid"], folder, turn)
        elif kind == "assistant":
            yield Spoken(kind, text_of(record["message"]["parts"]), time, record["uuid"])
            calls = filter(None, (part.get("functionCall") for part in record["message"]["parts"]))
            yield from (Call(call["id"], call["name"], call.get("args"), folder) for call in calls)
        elif kind == "tool_result":
            result = record["toolCallResult"]
            shown, failed = result.get("resultDisplay"), result["status"] != "success"
            if isinstance(shown, dict) and shown.get("type") == "shell_result":
                yield Result(result["callId"], shown["output"], failed, time)
            elif not failed:
                output = record["message"]["parts"][0]["functionResponse"]["response"]["output"]
                yield Result(result["callId"], output, False, time)

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(self.hooks_file(), self.name, has_comments=True)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import is_windows, set_hooks_and_server

        # It reads 1000 and more as milliseconds, which is all that its older versions know.
        call = {"command": command.hook_line(self.name), "timeout": 10_000} if command else None
        if call and is_windows():
            call["shell"] = "powershell"  # otherwise it is cmd, Git Bash or PowerShell, by the user's terminal
        set_hooks_and_server(changes, self, command, call, _EVENTS)
        files = {_home() / "commands" / f"{name}.md": _command_file(name) for name in slash.DESCRIPTIONS}
        slash.set_commands(changes, files, command is not None)

    def has_own_memory(self) -> bool:
        from memoir.hosts.setup.command import is_own_memory_on

        return is_own_memory_on(self)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = self.hooks_file()
        if read_json(path, has_comments=True).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser().absolute()


def _command_file(name: str) -> str:
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK

    return "\n".join(["---", MARK, f"description: {DESCRIPTIONS[name]}", "---", "/" + name + " {{args}}", ""])


HOST = Qwen()
