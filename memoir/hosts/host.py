"""What memoir needs to know of a host. The defaults are Claude Code's hook protocol, which most hosts have copied.

Every hook loads this file and its own host's module. So these import what only installing or the headless model
needs inside the functions that use it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, OldBook, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Billing, Completion

Record = dict[str, Any]

# The kinds of event.
START, PROMPT, TURN_END, BEFORE_COMPACTION, AFTER_COMPACTION, END, BEFORE_TOOL, AFTER_TOOL, SUBAGENT, OTHER = range(10)

# What hosts call these tools, in lower case.
SHELLS = ("bash", "shell", "powershell", "pwsh", "exec_command", "shell_command", "local_shell", "run_shell_command")
SUBAGENTS = ("agent", "task", "subagent", "invoke_agent")
_READERS = ("read", "read_file", "view")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")

OVERVIEW_COMMANDS = ("/memoir", "/memoir:memoir")  # the second is the plugin's
QUICK_HOOK = "quick_hook.py"

# How hosts begin a "user" message that no user typed.
_HOST_MADE = (
    *("<task-notification", "<command-name", "<command-message", "<local-command-", "<bash-input", "<bash-std"),
    *("<environment_context", "<subagent_notification", "<hook_prompt", "<turn_aborted", "<user_instructions"),
    *("<state_snapshot", "<system_notification", "[Request interrupted", "Stop hook feedback:"),
    *("This session is being continued from a previous", "Here is a summary of the conversation to date:"),
    *("Generate a file named AGENTS.md that serves as", "Base directory for this skill:", "<skill>"),
)


class Spoken:
    """A message as a host wrote it down. Its `id` is the host's own, which a resumed or forked session keeps."""

    is_derived = False  # from a call's result
    is_summary = False  # a framework wrote it in the user's place
    places: tuple[str, ...] = ()  # its turn's folder, and then those and the files that the turn's calls worked in
    commands: tuple[tuple[str, str], ...] = ()  # its turn's shell lines, each after the folder that it ran in

    def __init__(self, role: str, text: str, time: Any, id: str, folder: str = "", turn: str = "") -> None:
        """`turn` is how the host would name, in a rewind, the turn that this message begins."""
        self.role, self.text, self.time, self.id, self.folder, self.turn = role, text, time, id, folder, turn


class Call:
    """An agent's call of a tool. Its `arguments` are an object, or the JSON of one."""

    def __init__(self, id: str, tool: str, arguments: object, folder: str = "") -> None:
        self.id, self.tool, self.arguments, self.folder = id, tool, arguments, folder


class Result:
    """What the call with this `id` gave."""

    def __init__(self, id: str, output: str, failed: bool, time: object) -> None:
        self.id, self.output, self.failed, self.time = id, output, failed, time


class Rewind:
    """The user has taken back all from the turn with this name on or, if it has none, the last `count` turns."""

    def __init__(self, turn: str = "", count: int = 0) -> None:
        self.turn, self.count = turn, count


Step = Spoken | Call | Result | Rewind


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
        # The turn, from a host that hands it over. Otherwise it is read from the transcript.
        self.steps: list[Step] | None = None
        self.agent = text_field(fields, "agent_id")  # of a subagent
        # Of a tool call
        self.arguments, tool = fields.get("tool_input"), text_field(fields, "tool_name").lower()
        self.command = command_of(self.arguments) if tool in SHELLS else ""
        self.paths, self.edits = paths_of(self.arguments), tool not in _READERS
        self.output = _output_in(fields) if self.command else ""


class Answer:
    """`context` is for the model and `notice` for the user. `reply` answers the prompt in the model's place.

    `stop` is the reason for which a tool call is refused.
    """

    def __init__(self, context: str = "", notice: str = "", reply: str = "", stop: str = "") -> None:
        self.context, self.notice, self.reply, self.stop = context, notice, reply, stop


class Host:
    name: str  # as in `memoir install NAME`
    title: str
    program: str
    instruction_files: tuple[str, ...] = ()  # what it loads from a repository itself, so that memoir need not give it
    own_memory_switch: tuple[str, ...] = ()  # the keys that lead to it in the settings; unset, it is on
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
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "PostToolUseFailure": AFTER_TOOL,
        "SubagentStart": SUBAGENT,
        "SubagentStop": OTHER,
    }
    passes_text_before_call = True  # else what is due then is given afterwards
    answers_prompts = True  # whether a hook can reply in the model's place
    escapes_brackets = False  # whether it turns those of a hook's text into HTML entities
    withheld_variables: tuple[str, ...] = ()  # those that it keeps from its hooks

    def read_event(self, fields: Record) -> Event:
        """The event that a hook's payload describes."""
        if not text_field(fields, "session_id"):
            raise InvalidInput("the hook's input has no session_id")
        name = text_field(fields, "hook_event_name")
        if name not in self.events:
            raise InvalidInput(f"unknown hook event {name!r}")
        event = Event(name, self.events[name], fields)
        if event.agent and event.kind not in (BEFORE_TOOL, AFTER_TOOL, SUBAGENT):
            event.kind = OTHER  # a subagent's talk is not the user's
        if (event.kind == PROMPT and is_host_made(event.prompt)) or (event.kind == SUBAGENT and not event.agent):
            event.kind = OTHER
        return event

    def hooks_file(self) -> Path:
        """Where `install` names the hook's command."""
        raise NotImplementedError

    def runs_tool_hooks(self) -> bool:
        """Known from a quick look, since every hook asks."""
        return file_has(self.hooks_file(), QUICK_HOOK)

    def lacks_tool_hooks(self) -> bool:
        """Whether its hooks were installed by a memoir that had none for tools."""
        return file_has(self.hooks_file(), "memoir") and not file_has(self.hooks_file(), QUICK_HOOK)

    def is_scripted(self, event: Event) -> bool:
        """Whether a program started this run, so that its orders are not the user's standing rules."""
        return event.is_scripted

    def working_folder(self) -> str:
        """Where the host that started this process was started."""
        return os.getcwd()

    def write_answer(self, event: Event, answer: Answer) -> Record:
        """What the hook prints, as JSON. If it is empty, nothing is printed."""
        output: Record = {}
        context = _without_tags(answer.context) if self.escapes_brackets else answer.context
        specific = {"additionalContext": context} if context else {}
        if answer.stop:  # never `allow`, which would skip the host's own question
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": answer.stop}
        if answer.reply:
            output |= {"decision": "block", "reason": answer.reply}
        elif specific:
            output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
        if answer.notice:
            output["systemMessage"] = answer.notice
        return output

    # Its transcript

    signs_of_a_step: tuple[bytes, ...] = ()  # a line with none of these is not parsed
    sign_of_a_turn = rb'"(?:role|type)": ?"(?:assistant|model)'  # by which a turn is known that cannot be read

    def history(self) -> Path | None:
        """The folder of its transcripts, if memoir can read them."""
        return None

    def last_used(self) -> float:
        """When it last wrote a conversation down, or 0."""
        history = self.history()
        return max((path.stat().st_mtime for path in history.rglob("*.jsonl*")), default=0.0) if history else 0.0

    def await_transcript(self, event: Event) -> None:
        """Return once the turn that has ended is in it."""

    def read_header(self, record: Record, path: str) -> Header | None:
        """None unless the record shows the transcript at `path` to be this host's."""
        return None

    def read_steps(self, record: Record) -> Iterable[Step]:
        """What the record tells of the conversation. A call that was never run has no result."""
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
        """False if a quick look shows that `installed` would find nothing. A plugin's hook asks at each event."""
        return file_has(self.hooks_file(), QUICK_HOOK) or file_has(self.hooks_file(), "hook", self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        """Add the changes that install this command or, with None, take memoir out."""
        raise NotImplementedError

    def faults(self) -> list[Fault]:
        """What, in the host's own settings, keeps memoir from working."""
        return []

    def has_plugin(self) -> bool:
        """Whether memoir has been added through the host's own plugin manager."""
        return False

    def has_own_memory(self) -> bool:
        """Whether it keeps a memory of its own, which `plan` can switch off."""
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

    def billing(self, run: Run) -> Billing:
        """Who pays for `ask`."""
        raise NotImplementedError


class PluginHost(Host):
    """A host whose hook is called by a plugin of memoir's, which hands the turn's records over."""

    answers_prompts = passes_text_before_call = False

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        event.is_scripted = bool(fields.get("scripted"))
        event.steps = [step for record in fields.get("records", ()) for step in self.read_steps(record)]
        # A plugin that an earlier memoir installed sends these.
        for said in fields.get("messages", ()):
            id = said.get("id") or f"{event.session} {said['seq']}"
            event.steps.append(Spoken(said["role"], said["text"], said.get("time"), id))
        return event

    def write_answer(self, event: Event, answer: Answer) -> Record:
        # A plugin cannot always hold a message back from the model, so a reply also goes into the context.
        return super().write_answer(event, Answer(answer.context)) | super().write_answer(event, answer)


def parse_payload(payload: bytes) -> Record:
    try:
        fields = json.loads(payload)
    except ValueError as error:
        cause = f"not JSON: {error}" if payload.strip() else "empty"
        raise InvalidInput(f"the hook's input is {cause}") from None
    return fields if isinstance(fields, dict) else {}


def file_has(path: Path, *texts: str) -> bool:
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return all(text.encode() in content for text in texts)


def _output_in(fields: Record) -> str:
    """That of a shell command, wherever the host puts it."""
    response = fields.get("tool_response", fields.get("tool_result"))
    if isinstance(response, dict):
        response = [response.get(key) for key in ("stdout", "stderr", "llmContent", "text_result_for_llm")]
    return text_of(response) + text_field(fields, "error")


def _without_tags(text: str) -> str:
    """For a host that would show memoir's tags as entities, and adds its own."""
    bare = text.replace("<memoir>\n", "").replace("\n</memoir>", "")
    return f"{bare}\nIn these lines, &lt; and &gt; stand for angle brackets." if "<" in bare or ">" in bare else bare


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


def work_in_blocks(content: Any, time: object, folder: str = "") -> Iterator[Step]:
    """The calls and results among a message's content, in Anthropic's form."""
    for block in content if isinstance(content, list) else ():
        kind = block.get("type") if isinstance(block, dict) else ""
        if kind == "tool_use":
            yield Call(str(block.get("id")), str(block.get("name")), block.get("input"), folder)
        elif kind == "tool_result":
            yield Result(
                str(block.get("tool_use_id")), text_of(block.get("content")), bool(block.get("is_error")), time
            )


def command_of(arguments: object) -> str:
    """The shell line among a call's arguments."""
    command = arguments.get("command", arguments.get("cmd")) if isinstance(arguments, dict) else arguments
    if isinstance(command, list):  # a program and its arguments, mostly a shell and its script
        is_script = len(command) > 2 and command[-2] in ("-c", "-lc", "-Command")
        return " ".join(map(str, command[-1:] if is_script else command))
    return command if isinstance(command, str) else ""


def paths_of(arguments: object) -> list[str]:
    """The files that a call's arguments name, in a field of their own or in a patch."""
    fields = arguments if isinstance(arguments, dict) else {}
    paths = [text_field(fields, key) for key in ("file_path", "filePath", "notebook_path", "path")]
    for patch in (text_field(fields, "patchText"), text_field(fields, "input"), command_of(arguments)):
        if "*** Begin Patch" in patch:
            paths += [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCHED)]
    return list(filter(None, paths))


def is_host_made(text: str) -> bool:
    return text.lstrip().startswith(_HOST_MADE)
