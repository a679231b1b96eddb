"""Gemini CLI. Its settings hold the hooks and the server."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import (
    AFTER_TOOL,
    BEFORE_COMPACTION,
    BEFORE_TOOL,
    END,
    OTHER,
    PROMPT,
    START,
    SUBAGENT,
    TURN_END,
    Answer,
    Call,
    Event,
    Header,
    Host,
    Record,
    Result,
    Rewind,
    Spoken,
    Step,
    text_of,
)

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, Plan

_EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "AfterAgent": TURN_END,
    "PreCompress": BEFORE_COMPACTION,
    "SessionEnd": END,
    "BeforeTool": BEFORE_TOOL,
    "AfterTool": AFTER_TOOL,
}
_DELEGATES = "invoke_agent"
_MATCHERS = {
    "PreCompress": "manual",
    "BeforeTool": f"^(run_shell_command|write_file|replace|{_DELEGATES})$",
    "AfterTool": "^(run_shell_command|write_file|replace|read_file)$",
}


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    instruction_files = ("GEMINI.md",)
    environment_files = (".env", ".gemini/.env")
    events = _EVENTS
    passes_text_before_call, escapes_brackets = False, True
    signs_of_a_step = (b'"user"', b'"gemini"', b"$rewindTo")
    sign_of_a_turn = rb'"(?:role|type)": ?"(?:assistant|model|gemini)'

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        if event.kind == START:
            # On resume, Gemini deletes a user message that text from its session start was put into.
            event.takes_context = False
        elif event.kind == BEFORE_COMPACTION:
            # It announces a compression before every request, and never the end of one.
            event.is_fresh = fields.get("trigger") == "manual"
            event.kind = event.kind if event.is_fresh else OTHER
        elif event.kind == BEFORE_TOOL and fields.get("tool_name") == _DELEGATES:  # the only sign of a subagent
            event.kind, event.agent = SUBAGENT, os.urandom(8).hex()
        return event

    def write_answer(self, event: Event, answer: Answer) -> Record:
        if answer.reply or answer.stop:
            return {"decision": "deny", "reason": answer.reply or answer.stop}
        if event.kind == SUBAGENT and answer.context and isinstance(event.arguments, dict):
            task = event.arguments | {"prompt": f"{answer.context}\n\n{event.arguments['prompt']}"}
            return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": task}}
        return super().write_answer(event, answer)

    def hooks_file(self) -> Path:
        return _home() / "settings.json"

    def history(self) -> Path:
        return _home() / "tmp"

    def read_header(self, record: Record, path: str) -> Header | None:
        if "sessionId" in record and "projectHash" in record:
            return Header(
                record["sessionId"],
                _project_folder(record["projectHash"], path),
                is_subagent=record.get("kind", "main") != "main",
            )
        return None

    def read_steps(self, record: Record) -> Iterator[Step]:
        if "$rewindTo" in record:
            yield Rewind(record["$rewindTo"])
        elif role := {"user": "user", "gemini": "assistant"}.get(record.get("type", "")):
            # With `@file` or a command, the content is what that expands to; what is displayed is what was typed.
            text, id = text_of(record.get("displayContent") or record.get("content")), record["id"]
            yield Spoken(role, text, record.get("timestamp"), id, turn=id if role == "user" else "")
            for call in record.get("toolCalls", ()):
                yield Call(call["id"], call["name"], call.get("args"))
                if call["status"] == "success":  # even if the command failed
                    output = call["result"][0]["functionResponse"]["response"]["output"].partition("<hook_context>")[0]
                    yield Result(call["id"], output, False, call.get("timestamp"))

    def read_bundle(self, record: Record) -> list[Record]:
        # Older versions wrote a conversation as one document, or set all its messages at once.
        return list(record.get("$set", record).get("messages", ()))

    def is_compaction(self, line: bytes) -> bool:
        # A message that was really said is followed by a `$set` line, so it is never directly above this one.
        return line.startswith(b'{"$patch"') and b'"removeIds":' in line

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import installed_command

        return installed_command(self.hooks_file(), self.name, has_comments=True)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup import slash
        from memoir.hosts.setup.command import set_hooks_and_server

        call = {"command": command.hook_line(self.name), "timeout": 10_000} if command else None  # milliseconds
        set_hooks_and_server(changes, self, command, call, dict.fromkeys(_EVENTS, "") | _MATCHERS)
        files = {_home() / "commands" / f"{name}.toml": _command_file(name) for name in slash.DESCRIPTIONS}
        slash.set_commands(changes, files, command is not None)

    def faults(self) -> list[Fault]:
        from memoir.hosts.setup.plan import Fault, read_json

        path = self.hooks_file()
        switches = read_json(path, has_comments=True).get("hooksConfig")
        if isinstance(switches, dict) and switches.get("enabled") is False:
            return [Fault(f"{self.title} runs no hooks", f"remove hooksConfig.enabled from {path}")]
        return []


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _project_folder(project_hash: str, transcript: str) -> str:
    """A transcript has only the hash of its folder. The folders that Gemini has noted are tried against that."""
    from hashlib import sha256

    known: list[str] = []
    for place in [*Path(transcript).absolute().parents[:5], _home()]:
        with suppress(OSError, ValueError):
            known.append((place / ".project_root").read_text(encoding="utf-8").strip())
        with suppress(OSError, ValueError, LookupError):
            known += json.loads((place / "projects.json").read_bytes())["projects"]
    # On Windows it notes them in lower case, and hashes them as they are spelt on the disk.
    spellings = (spelling for folder in known for spelling in (folder, os.path.realpath(folder)))
    return next((folder for folder in spellings if sha256(folder.encode()).hexdigest() == project_hash), "")


def _command_file(name: str) -> str:
    from memoir.hosts.setup.slash import DESCRIPTIONS, MARK

    # The hook sees only what the command expands to, so that begins with the command again.
    prompt = "/" + name + " {{args}}"
    return f"{MARK}\ndescription = {json.dumps(DESCRIPTIONS[name])}\nprompt = {json.dumps(prompt)}\n"


HOST = Gemini()
