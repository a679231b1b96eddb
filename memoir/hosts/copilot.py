"""GitHub Copilot CLI. memoir's hooks have a file of their own, and `mcp-config.json` holds the server."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import BEFORE_COMPACTION, START, Answer, Event, Header, Host, Record, Spoken

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

# Under these names, and not its own camelCase ones, it sends payloads in Claude Code's form.
_HOOKS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
_ROLES = {"user.message": "user", "assistant.message": "assistant"}
_NOT_SPOKEN = ("parentToolCallId", "isAutopilotContinuation")


class Copilot(Host):
    name, title, program = "copilot", "GitHub Copilot CLI", "copilot"
    instruction_files = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    cues = (b'"user.message"', b'"assistant.message"')

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        # Only some of its events name the transcript.
        event.transcript = str(self.history() / event.session / "events.jsonl")
        if event.kind == START:
            event.takes_context = False  # that text is not kept for a resumed session
        elif event.kind == BEFORE_COMPACTION:
            event.is_fresh = True  # nothing follows a compaction
        return event

    def write_answer(self, event: Event, answer: Answer) -> Record:
        # A hook can neither answer a prompt nor speak to the user, so the model is asked to.
        notice = f"<memoir>\nPass this on to the user, in one line: {answer.notice}\n</memoir>" if answer.notice else ""
        context = "\n\n".join(filter(None, [answer.context, notice]))
        return {"additionalContext": context} if context else {}

    def history(self) -> Path:
        return _home() / "session-state"

    def read_header(self, record: Record, path: str) -> Header | None:
        if record.get("type") != "session.start":
            return None
        data = record["data"]
        return Header(data["sessionId"], data.get("context", {}).get("cwd", ""), version=data.get("copilotVersion", ""))

    def read_spoken(self, record: Record) -> Spoken | None:
        role, data = _ROLES.get(record["type"]), record["data"]
        # A message with another `source` is a skill's text, or comes from another agent.
        if not role or record.get("agentId") or data.get("source", "user") != "user" or any(map(data.get, _NOT_SPOKEN)):
            return None
        return Spoken(role, data["content"], record.get("timestamp"), record["id"])

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command
        from memoir.hosts.setup.plan import read_json

        match read_json(_home() / "hooks/memoir.json"):
            case {"hooks": {"Stop": [{"exec": program, "args": [*arguments]}, *_]}}:
                return Command.of_words([program, *arguments], "hook", self.name)
        return None

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.errors import Conflict
        from memoir.hosts.setup.command import set_server
        from memoir.hosts.setup.plan import member, read_text

        path = _home() / "hooks/memoir.json"
        if read_text(path).strip() and not self.installed():
            if command:
                raise Conflict(f"{path} holds hooks of your own; rename it first")
        elif command:
            program, *arguments = command.words("hook", self.name)
            call = {"type": "command", "exec": program, "args": arguments, "timeoutSec": 10}
            hooks = {"version": 1, "hooks": {event: [call] for event in _HOOKS}}
            changes.write(path, json.dumps(hooks, indent=2, ensure_ascii=False) + "\n")
        else:
            changes.write(path, "")
        path = _home() / "mcp-config.json"
        with changes.json(path) as settings, member(settings, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, type="local", tools=["*"])

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = _home() / "settings.json"
        if read_json(path, has_comments=True).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


HOST = Copilot()
