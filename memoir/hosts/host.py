"""What memoir needs to know of a host. The defaults are Claude Code's hook protocol, which most hosts have copied.

Every hook loads this file and its own host's module. So these import what only installing or the headless model
needs inside the functions that use it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, OldBook, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Completion

Record = dict[str, Any]

# The kinds of event.
START, PROMPT, TURN_END, BEFORE_COMPACTION, AFTER_COMPACTION, END, OTHER = range(7)

# What hosts call these tools, in lower case.
SHELLS = ("bash", "shell", "powershell", "pwsh", "exec_command", "shell_command", "local_shell", "run_shell_command")
SUBAGENTS = ("agent", "task", "subagent", "invoke_agent")

# How hosts begin a "user" message that no user typed.
_HOST_MADE = (
    *("<task-notification", "<command-name", "<command-message", "<local-command-", "<bash-input", "<bash-std"),
    *("<environment_context", "<subagent_notification", "<hook_prompt", "<turn_aborted", "<user_instructions"),
    *("<state_snapshot", "<system_notification", "[Request interrupted", "Stop hook feedback:"),
    "This session is being continued from a previous",
)


class Spoken:
    """A message as a host wrote it down. Its `id` is the host's own, which a resumed or forked session keeps."""

    def __init__(self, role: str, text: str, time: Any, id: str) -> None:
        self.role, self.text, self.time, self.id = role, text, time, id


class Call:
    """An agent's call of a tool. Its `arguments` are an object, or the JSON of one."""

    def __init__(self, id: str, tool: str, arguments: object) -> None:
        self.id, self.tool, self.arguments = id, tool, arguments


class Result:
    """What the call with this `id` gave."""

    def __init__(self, id: str, output: str, failed: bool, time: object) -> None:
        self.id, self.output, self.failed, self.time = id, output, failed, time


Step = Spoken | Call | Result


class Header:
    """What a transcript says about itself."""

    def __init__(
        self, session: str, folder: str, *, version: str = "", is_subagent: bool = False, is_scripted: bool = False
    ) -> None:
        self.session, self.folder, self.version = session, folder, version
        self.is_subagent, self.is_scripted = is_subagent, is_scripted


class Event:
    """One call of a hook, in one form for all hosts."""

    def __init__(self, name: str, kind: int, fields: Record) -> None:
        self.name, self.kind = name, kind
        self.session = text_field(fields, "session_id")
        self.folder = text_field(fields, "cwd")
        self.transcript = text_field(fields, "transcript_path")
        self.prompt = text_field(fields, "prompt")
        # Whether the model's context has lost what was injected before.
        self.is_fresh = kind == AFTER_COMPACTION or (kind == START and fields.get("source") != "resume")
        self.is_scripted = False  # where the event itself tells
        self.takes_context = kind in (START, PROMPT)
        # The turn's messages, from a host that hands them over. Otherwise they are read from the transcript.
        self.spoken: list[Spoken] | None = None


class Answer:
    """`context` is for the model and `notice` for the user. `reply` answers the prompt in the model's place."""

    def __init__(self, context: str = "", notice: str = "", reply: str = "") -> None:
        self.context, self.notice, self.reply = context, notice, reply


class Host:
    name: str  # as in `memoir install NAME`
    title: str
    program: str
    instruction_files: tuple[str, ...] = ()  # what it loads from a repository itself, so that memoir need not give it
    counts_bytes = False  # whether its limit on a hook's text is in bytes, not characters
    environment_files: tuple[str, ...] = (".env",)  # a project's files whose variables may reach hooks and servers

    # Its hooks

    events: Mapping[str, int] = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "Stop": TURN_END,
        "PreCompact": BEFORE_COMPACTION,
        "PostCompact": AFTER_COMPACTION,
        "SessionEnd": END,
        "SubagentStart": OTHER,
        "SubagentStop": OTHER,
    }

    def read_event(self, fields: Record) -> Event:
        """The event that a hook's payload describes."""
        if not text_field(fields, "session_id"):
            raise InvalidInput("the hook's input has no session_id")
        name = text_field(fields, "hook_event_name")
        if name not in self.events:
            raise InvalidInput(f"unknown hook event {name!r}")
        event = Event(name, self.events[name], fields)
        if fields.get("agent_id") or (event.kind == PROMPT and is_host_made(event.prompt)):
            event.kind = OTHER
        return event

    def is_scripted(self, event: Event) -> bool:
        """Whether a program started this run, so that its orders are not the user's standing rules."""
        return event.is_scripted

    def working_folder(self) -> str:
        """Where the host that started this process was started."""
        return os.getcwd()

    def write_answer(self, event: Event, answer: Answer) -> Record:
        """What the hook prints, as JSON. If it is empty, nothing is printed."""
        output: Record = {}
        if answer.reply:
            output |= {"decision": "block", "reason": answer.reply}
        elif answer.context:
            output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
        if answer.notice:
            output["systemMessage"] = answer.notice
        return output

    # Its transcript

    cues: tuple[bytes, ...] = ()  # a line with none of these holds no message, and is not parsed
    sign_of_a_turn = rb'"(?:role|type)": ?"(?:assistant|model)'  # by which a turn is known that cannot be read

    def history(self) -> Path | None:
        """The folder of its transcripts, if memoir can read them."""
        return None

    def read_header(self, record: Record, path: str) -> Header | None:
        """None unless the record shows the transcript at `path` to be this host's."""
        return None

    def read_spoken(self, record: Record) -> Spoken | None:
        """None unless the record holds the user's words or the assistant's reply."""
        return None

    def read_work(self, record: Record) -> Iterable[Step]:
        """The record's calls, their results, and reports of subagents. A call that was not run has no result."""
        return ()

    def read_bundle(self, record: Record) -> list[Record]:
        """The records inside one that holds a whole history."""
        return []

    def is_compaction(self, line: bytes) -> bool:
        """Whether the line says that the messages directly above it are a summary and copies, and were not said."""
        return False

    # Its installer

    predecessor = ""  # an earlier memory plugin of this host, whose book memoir can take over

    def installed(self) -> Command | None:
        """What its hooks call."""
        raise NotImplementedError

    def may_be_installed(self) -> bool:
        """False if a quick look shows that `installed` would find nothing. A plugin's hook asks before each prompt."""
        return True

    def plan(self, changes: Plan, command: Command | None) -> None:
        """Add the changes that install this command or, with None, take memoir out."""
        raise NotImplementedError

    def faults(self) -> list[Fault]:
        """What, in the host's own settings, keeps memoir from working."""
        return []

    def has_plugin(self) -> bool:
        """Whether memoir has been added through the host's own plugin manager."""
        return False

    def own_memories(self) -> list[Path]:
        """The folders in which the host keeps a memory of its own that `import` can read."""
        return []

    def old_book(self) -> OldBook | None:
        """The book of its `predecessor`, if there is one."""
        return None

    # Its headless model

    has_model = False

    def ask(self, run: Run) -> Completion:
        """One answer from its model, with no tools, project, hooks or transcript."""
        raise NotImplementedError

    def payer(self, run: Run) -> str:
        """Who pays for `ask`, as the end of "paid by …"."""
        return f"the account that {self.title} uses"


class PluginHost(Host):
    """A host whose hook is called by a plugin of memoir's, which hands the turn's messages over."""

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        event.is_scripted = bool(fields.get("scripted"))
        event.spoken = [
            Spoken(m["role"], m["text"], m.get("time"), m.get("id") or f"{event.session} {m['seq']}")
            for m in fields.get("messages", ())
        ]
        return event

    def write_answer(self, event: Event, answer: Answer) -> Record:
        # A plugin cannot always hold a message back from the model, so a reply also goes into the context.
        return super().write_answer(event, answer) | super().write_answer(event, Answer(answer.context))


def parse_payload(payload: bytes) -> Record:
    try:
        fields = json.loads(payload)
    except ValueError as error:
        cause = f"not JSON: {error}" if payload.strip() else "empty"
        raise InvalidInput(f"the hook's input is {cause}") from None
    return fields if isinstance(fields, dict) else {}


def text_field(fields: Record, key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def text_of(content: Any) -> str:
    """The text of a string or a list of blocks. Images, thinking and tool calls have none."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = ({"text": block} if isinstance(block, str) else block for block in content)
    spoken = (b for b in blocks if isinstance(b, dict) and str(b.get("type", "text")).lower().endswith("text"))
    return "\n".join(b["text"] for b in spoken if isinstance(b.get("text"), str) and not b.get("thought"))


def command_of(arguments: object) -> str:
    """The shell line among a call's arguments."""
    command = arguments.get("command", arguments.get("cmd")) if isinstance(arguments, dict) else arguments
    if isinstance(command, list):  # a program and its arguments, mostly a shell and its script
        is_script = len(command) > 2 and command[-2] in ("-c", "-lc", "-Command")
        return " ".join(map(str, command[-1:] if is_script else command))
    return command if isinstance(command, str) else ""


def is_host_made(text: str) -> bool:
    return text.lstrip().startswith(_HOST_MADE)
