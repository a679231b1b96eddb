"""GitHub Copilot CLI. memoir's hooks have a file of their own, and `mcp-config.json` holds the server."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import (
    BEFORE_COMPACTION,
    START,
    TURN_END,
    Answer,
    Call,
    Event,
    Header,
    Host,
    Record,
    Result,
    Spoken,
    Step,
)

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

# Under these names, and not its own camelCase ones, it sends payloads in Claude Code's form.
_EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd", "SubagentStart"), "")
_EVENTS |= {"PreToolUse": "Bash|Read|Edit|Write", "PostToolUse": "Bash"}
_LONGEST_WAIT = 1.0  # seconds
_ROLES = {"user.message": "user", "assistant.message": "assistant"}
_HOOKS_TEXT = '\n\nTool "bash" succeeded. Additional guidance'
_STILL_RUNNING = r"(?m)^<command (?:with|started).*>$"
_NOT_SPOKEN = ("parentToolCallId", "isAutopilotContinuation")


class Copilot(Host):
    name, title, program = "copilot", "GitHub Copilot CLI", "copilot"
    instruction_files = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    signs_of_a_step = (b'"user.message"', b'"assistant.message"', b'"tool.execution_', b'"permission.completed"')
    answers_prompts = False
    withheld_variables = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")

    def read_event(self, fields: Record) -> Event:
        if "agentName" in fields:  # this payload alone keeps Copilot's own form
            fields = {"hook_event_name": "SubagentStart", "session_id": fields.get("sessionId"), **fields}
        # In a subagent, the session's id is the subagent's own.
        event = super().read_event(fields | {"session_id": fields.get("parent_agent_id") or fields.get("session_id")})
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
        stop = {"permissionDecision": "deny", "permissionDecisionReason": answer.stop} if answer.stop else {}
        return ({"additionalContext": context} if context else {}) | stop

    def hooks_file(self) -> Path:
        return _home() / "hooks/memoir.json"

    def await_transcript(self, event: Event) -> None:
        # It writes its events in batches, and the one with the last reply a moment after it has called the hook.
        deadline = time.monotonic() + _LONGEST_WAIT
        while event.kind == TURN_END and not _has_ended(event.transcript) and time.monotonic() < deadline:
            time.sleep(0.02)

    def history(self) -> Path:
        return _home() / "session-state"

    def read_header(self, record: Record, path: str) -> Header | None:
        if record.get("type") != "session.start":
            return None
        data = record["data"]
        return Header(data["sessionId"], data.get("context", {}).get("cwd", ""), version=data.get("copilotVersion", ""))

    def read_steps(self, record: Record) -> Iterator[Step]:
        kind, data, time = record["type"], record["data"], record.get("timestamp")
        # A message with another `source` is a skill's text, or comes from another agent.
        if record.get("agentId") or data.get("source", "user") != "user" or any(map(data.get, _NOT_SPOKEN)):
            return
        if kind in _ROLES:
            yield Spoken(_ROLES[kind], data["content"], time, record["id"])
        elif kind == "tool.execution_start":
            yield Call(data["toolCallId"], data["toolName"], data.get("arguments"))
        elif kind == "tool.execution_complete" and data["success"]:
            output = data["result"]["content"].partition(_HOOKS_TEXT)[0]
            if not re.search(_STILL_RUNNING, output[-400:]):
                yield Result(data["toolCallId"], output, bool(data.get("shellExecution", {}).get("exitCode")), time)
        elif kind == "permission.completed" and data["result"].get("feedback"):
            yield Spoken("user", data["result"]["feedback"], time, record["id"])

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command
        from memoir.hosts.setup.plan import read_json

        match read_json(self.hooks_file()):
            case {"hooks": {"Stop": [{"bash": line} | {"powershell": line}, *_]}}:
                return Command.of_line(line, "hook", self.name)
            case {"hooks": {"Stop": [{"exec": program, "args": [*arguments]}, *_]}}:
                return Command.of_words([program, *arguments], "hook", self.name)
        return None

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.errors import Conflict
        from memoir.hosts.setup.command import is_windows, set_server
        from memoir.hosts.setup.plan import member, read_text

        path = self.hooks_file()
        if read_text(path).strip() and not self.installed():
            if command:
                raise Conflict(f"{path} holds hooks of your own; rename it first")
        elif command:
            # Through a shell, since Copilot denies a tool call if its hook cannot be started.
            shell = "powershell" if is_windows() else "bash"
            call = {"type": "command", shell: command.hook_line(self.name), "timeoutSec": 10}
            table = {event: [call | ({"matcher": tools} if tools else {})] for event, tools in _EVENTS.items()}
            hooks = {"version": 1, "hooks": table}
            changes.write(path, json.dumps(hooks, indent=2, ensure_ascii=False) + "\n")
        else:
            changes.write(path, "")
        path = _home() / "mcp-config.json"
        with changes.json(path, has_comments=True) as settings, member(settings, "mcpServers", dict, path) as servers:
            set_server(servers, command, path, type="local", tools=["*"])

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = _home() / "settings.json"
        if read_json(path, has_comments=True).get("disableAllHooks"):
            return [Fault(f"{self.title} runs no hooks", f"remove disableAllHooks from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _has_ended(transcript: str) -> bool:
    """Whether the last event that is part of a turn says that the model has finished."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - 65536))
            kinds = re.findall(rb'(?m)^\{"type":"((?:user|assistant|tool)\.\w+)"(.*"toolRequests":\[\{)?', file.read())
    except OSError:
        return False
    said = [(kind, calls) for kind, calls in kinds if kind != b"assistant.turn_end"]
    return said[-1:] == [(b"assistant.message", b"")]


HOST = Copilot()
