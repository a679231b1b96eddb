"""What a turn's tool calls come to: its stumbles, its subagents' reports, the user's answers, and where it worked.

A conversation is always read with them. `recordable` takes stumbles and reports out unless the owner has agreed.
"""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any

from memoir.hosts.authors import QUESTIONS, answers_in, questions_in, refusal_in
from memoir.hosts.host import OVERVIEW_COMMANDS, SHELLS, SUBAGENTS, Call, Result, Spoken, Step, command_of, paths_of
from memoir.text.message import Message
from memoir.text.stumbles import Outcome, write_stumbles

WORK_ROLES = ("tool", "report")

# How hosts give the exit status inside an output, what else they put there, and how they say that a call has no end.
_STATUS = r"(?m)^(?:Exit [Cc]ode:?|\[exit code:|(?:Process e|E)xited with code|<shellId.* exit code) (\d+)[\]>]?$"
_FRAME = (
    r"^(?:</?untrusted_context>|\[stderr\]|(?:Process Group PGID|Chunk ID|Wall time|Original token count): .*)$"
    r"|^Output: ?"
)
_UNFINISHED = (
    r"The user (?:doesn't want|rejected)|<tool_use_error>|PreToolUse:|Permission (?:to use|for this)|\[Request interr"
    r"|Command (?:running in|was moved to the) background|Async agent launched|started subagent|API Error"
    r"|(?:Agent|Background agent) (?:started|launched)"
)
_AROUND_REPORT = (
    r"(?s)\A(?:Subagent '.*?\nResult:\n|.*?<task_result>)|</?(?:untrusted_context|subagent\b[^>]*)>"
    r"|(?:\nagentId: \w+ \(|<usage>|</task_result>|\n\[System\] Tool input).*"
)
_FOLDER_FIELDS = ("workdir", "dir_path", "directory")  # in which a shell tool is told where to run
_FIRST_FOLDER = r"""\s*cd +(?:"([^"$]+)"|'([^']+)'|([^\s;&|$]+))"""


def with_work(steps: Iterable[Step], folder: str = "") -> Iterator[Spoken]:
    """The messages, and among them those that are derived from calls. `folder` is where the conversation began."""
    turn = _Turn(folder)
    calls: dict[str, Call] = {}
    for step in steps:
        if isinstance(step, Call):
            calls[step.id] = step
            turn.note_places(step)
        elif isinstance(step, Result):
            if step.id in calls:
                turn.add_result(calls.pop(step.id), step)
        elif isinstance(step, Spoken):
            if step.role == "user":
                yield from turn.finished()
                turn = _Turn(step.folder or folder)
            turn.add(step)
    yield from turn.finished()


def recordable(messages: Iterable[Message], learns_from_work: bool, withheld: Container[str] = ()) -> list[Message]:
    """Without the messages whose keys are `withheld`, and the rest of their turns, which may have no such mark."""
    kept: list[Message] = []
    turn_start, is_withheld = 0, False
    for message in messages:
        if message.role == "user":
            turn_start, is_withheld = len(kept), False
        if message.key in withheld:
            del kept[turn_start:]
            is_withheld = True
        elif not is_withheld and (learns_from_work or message.role not in WORK_ROLES):
            kept.append(message)
    return kept


class _Turn:
    def __init__(self, folder: str) -> None:
        self._spoken: list[Spoken] = []
        self._outcomes: list[Outcome] = []
        self._last_command: Result | None = None
        self._ends_in_reply = False
        self._folder, self._places = folder, {folder: None}
        self._commands: dict[tuple[str, str], None] = {}

    def add(self, spoken: Spoken) -> None:
        self._spoken.append(spoken)
        self._places[spoken.folder or self._folder] = None  # a reply may come from another folder than its question
        self._ends_in_reply = spoken.role == "assistant"

    def note_places(self, call: Call) -> None:
        arguments, folder = _parsed(call.arguments), call.folder or self._folder
        moved = None
        if call.tool.lower() in SHELLS:
            command, fields = command_of(arguments), arguments if isinstance(arguments, dict) else {}
            own = next((fields[key] for key in _FOLDER_FIELDS if isinstance(fields.get(key), str)), "")
            self._commands[os.path.join(folder, own), command] = None
            moved = re.match(_FIRST_FOLDER, command)
        for path in ["", *paths_of(arguments), *filter(None, moved.groups() if moved else ())]:
            self._places[os.path.normpath(os.path.join(folder, os.path.expanduser(path)))] = None

    def add_result(self, call: Call, result: Result) -> None:
        tool, self._ends_in_reply = call.tool.lower(), False
        # Another party's tool could word its output like the host.
        if result.failed and "__" not in tool and (words := refusal_in(result.output)):
            self._spoken.append(_derived("user", words, result))
        elif re.match(_UNFINISHED, result.output):
            return
        elif tool in SHELLS and (command := command_of(_parsed(call.arguments))):
            self._outcomes.append(_outcome(command, result))
            self._last_command = result
        elif tool in SUBAGENTS and not result.failed:
            text = re.sub(_AROUND_REPORT, "", result.output)
            whole = _parsed(text)
            report = whole.get("response") if isinstance(whole, dict) else None  # Gemini's form
            self._spoken.append(_derived("report", report if isinstance(report, str) else text, result))
        elif tool in QUESTIONS and not result.failed and (words := answers_in(result.output)):
            self._spoken.append(_derived("assistant", questions_in(_parsed(call.arguments)), result))
            self._spoken.append(_derived("user", words, result))

    def finished(self) -> list[Spoken]:
        if self._spoken and self._spoken[0].text.strip() in OVERVIEW_COMMANDS:
            return []  # the reply only repeats the book
        if self._last_command and (stumbles := write_stumbles(self._outcomes)):
            self._spoken.insert(len(self._spoken) - self._ends_in_reply, _derived("tool", stumbles, self._last_command))
        places, commands = (tuple(self._places), tuple(self._commands)) if self._folder else ((), ())
        for spoken in self._spoken:
            spoken.places, spoken.commands = places, commands
        return self._spoken


def _derived(role: str, text: str, result: Result) -> Spoken:
    spoken = Spoken(role, text, result.time, result.id)
    spoken.is_derived = True
    return spoken


def _parsed(arguments: Any) -> Any:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments


def _outcome(command: str, result: Result) -> Outcome:
    # A status in the middle of an output is that of something which the command only shows.
    edges = f"{result.output[:200]}\n{result.output[-400:]}"
    failed = result.failed or any(int(status) for status in re.findall(_STATUS, edges))
    return Outcome(command, failed, re.sub(f"{_STATUS}|{_FRAME}", "", result.output))
