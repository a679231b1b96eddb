"""Gemini CLI. Its settings hold the hooks and the server."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import (
    BEFORE_COMPACTION,
    END,
    PROMPT,
    START,
    TURN_END,
    Answer,
    Event,
    Header,
    Host,
    Record,
    Spoken,
)
from memoir.hosts.plain import text_of

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

_EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "AfterAgent": TURN_END,
    "PreCompress": BEFORE_COMPACTION,
    "SessionEnd": END,
}
_TIMEOUTS = dict.fromkeys(_EVENTS, 10_000)  # milliseconds


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    events = _EVENTS
    cues = (b'"user"', b'"gemini"')

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        if event.kind == START:
            # On resume, Gemini deletes a user message that text from its session start was put into.
            event.takes_context = False
        elif event.kind == BEFORE_COMPACTION:
            # It announces a compression before every request, and never the end of one.
            event.is_fresh = fields.get("trigger") == "manual"
        return event

    def write_answer(self, event: Event, answer: Answer) -> Record:
        output = super().write_answer(event, answer)
        if answer.reply:
            output["decision"] = "deny"
        return output

    def history(self) -> Path:
        return _home() / "tmp"

    def read_header(self, record: Record) -> Header | None:
        if "sessionId" in record and "projectHash" in record:
            return Header(record["sessionId"], "", is_subagent=record.get("kind", "main") != "main")
        return None

    def read_spoken(self, record: Record) -> Spoken | None:
        role = {"user": "user", "gemini": "assistant"}.get(record.get("type", ""))
        if role is None:
            return None
        # With `@file`, the content also holds the file; what is displayed is what was typed.
        content = record.get("displayContent") or record.get("content")
        return Spoken(role, text_of(content), record.get("timestamp"), record["id"])

    def is_compaction(self, line: bytes) -> bool:
        # A message that was really said is followed by a `$set` line, so it is never directly above this one.
        return line.startswith(b'{"$patch"') and b'"removeIds":' in line

    def installed(self) -> Command | None:
        from memoir.hosts.setup.hooks import installed_command

        return installed_command(_home() / "settings.json", self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import set_server
        from memoir.hosts.setup.hooks import set_hooks
        from memoir.hosts.setup.plan import member

        path = _home() / "settings.json"
        with changes.json(path) as settings:
            set_hooks(settings, self.name, command, _TIMEOUTS, path)
            with member(settings, "mcpServers", dict, path) as servers:
                set_server(servers, command, path, trust=True)
        files = {_home() / "commands" / f"{name}.toml": _command_file(name) for name in slash.DESCRIPTIONS}
        slash.set_commands(changes, files, command is not None)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = _home() / "settings.json"
        switches = read_json(path).get("hooksConfig")
        if isinstance(switches, dict) and switches.get("enabled") is False:
            return [Fault(f"{self.title} runs no hooks", f"remove hooksConfig.enabled from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _command_file(name: str) -> str:
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK

    # The hook sees only what the command expands to, so that begins with the command again.
    prompt = "/" + name + " {{args}}"
    return f"{MARK}\ndescription = {json.dumps(DESCRIPTIONS[name])}\nprompt = {json.dumps(prompt)}\n"


HOST = Gemini()
