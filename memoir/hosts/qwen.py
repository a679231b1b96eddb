"""Qwen Code. Its settings hold the hooks and the server."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import OTHER, PROMPT, START, Event, Header, Host, Record, Spoken, text_field, text_of

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

# Qwen Code reads 1000 and more as milliseconds, which is all that its older versions know.
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PostCompact", "SessionEnd"), 10_000)
_TYPED = (None, "mid_turn_user_message")  # the subtypes of a user's record that the user typed


class Qwen(Host):
    name, title, program = "qwen", "Qwen Code", "qwen"
    instruction_files = ("QWEN.md", "AGENTS.md")
    environment_files = (".env", ".qwen/.env", ".qwen/settings.json")
    cues = (b'"user"', b'"assistant"')

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        if event.kind == START:
            event.takes_context = False  # that text would go into the system prompt, which a resumed session loses
        elif event.kind == PROMPT:
            # `prompt` is what the model is about to get: with attached files, and nothing after a tool call.
            if not event.prompt:
                event.kind = OTHER
            event.prompt = text_field(fields, "submitted_prompt")
        return event

    def history(self) -> Path:
        return Path(os.environ.get("QWEN_RUNTIME_DIR") or _home()).expanduser() / "projects"

    def read_header(self, record: Record, path: str) -> Header | None:
        is_its_own = "provenance" in record or "systemPayload" in record or "parts" in record.get("message", ())
        if not (is_its_own and "sessionId" in record):
            return None
        is_subagent = bool(record.get("isSidechain") or record.get("agentId"))
        return Header(record["sessionId"], record["cwd"], version=record.get("version", ""), is_subagent=is_subagent)

    def read_spoken(self, record: Record) -> Spoken | None:
        role = record.get("type")
        if role == "assistant":
            text = text_of(record["message"]["parts"])
        elif role == "user" and record.get("subtype") in _TYPED and record.get("provenance") in (None, "real_user"):
            # The later parts are attached files and injected text.
            text = record.get("systemPayload", {}).get("displayText") or text_of(record["message"]["parts"][:1])
        else:
            return None
        return Spoken(role, text, record.get("timestamp"), record["uuid"])

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(_home() / "settings.json", self.name, has_comments=True)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import is_windows, set_hooks_and_server

        call = {"command": command.shell_line("hook", self.name, never_fails=True)} if command else None
        if call and is_windows():
            call["shell"] = "powershell"  # otherwise it is cmd, Git Bash or PowerShell, by the user's terminal
        set_hooks_and_server(changes, _home() / "settings.json", self.name, command, call, _TIMEOUTS)
        files = {_home() / "commands" / f"{name}.md": _command_file(name) for name in slash.DESCRIPTIONS}
        slash.set_commands(changes, files, command is not None)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = _home() / "settings.json"
        if read_json(path, has_comments=True).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser().absolute()


def _command_file(name: str) -> str:
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK

    return "\n".join(["---", MARK, f"description: {DESCRIPTIONS[name]}", "---", "/" + name + " {{args}}", ""])


HOST = Qwen()
