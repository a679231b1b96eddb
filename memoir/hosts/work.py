"""What is kept of an agent's work: each turn's stumbles, and the final reports of its subagents.

A conversation is always read with them. `recordable` takes them out again unless the owner has agreed.
"""

import json
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from memoir.hosts.host import SHELLS, SUBAGENTS, Call, Result, Spoken, Step, command_of
from memoir.text.message import Message
from memoir.text.stumbles import Outcome, write_stumbles

WORK_ROLES = ("tool", "report")

# How hosts give the exit status inside an output, what else they put there, and how they say that a call has no end.
_STATUS = r"(?m)^(?:Exit [Cc]ode:?|\[exit code:|Process exited with code|<shellId.* exit code) (\d+)[\]>]?$"
_FRAME = (
    r"^(?:</?untrusted_context>|\[stderr\]|(?:Process Group PGID|Chunk ID|Wall time|Original token count): .*)$"
    r"|^Output: ?"
)
_UNFINISHED = (
    r"The user doesn't want|<tool_use_error>|PreToolUse:|Permission (?:to use|for this)|\[Request interrupted"
    r"|Command (?:running in background|blocked by)|Async agent launched|started subagent|API Error"
)
_REPORT_TRAILER = r"\nagentId: \w+ \(|<usage>"


def with_work(steps: Iterable[Step]) -> Iterator[Spoken]:
    """The messages, with what each turn's calls come to before its last reply."""
    turn: list[Spoken | tuple[Call, Result]] = []
    calls: dict[str, Call] = {}
    for step in steps:
        if isinstance(step, Call):
            calls[step.id] = step
        elif isinstance(step, Result):
            if step.id in calls and not re.match(_UNFINISHED, step.output):
                turn.append((calls.pop(step.id), step))
        elif step.role == "user":
            yield from _folded(turn)
            turn = [step]
        else:
            turn.append(step)
    yield from _folded(turn)


def recordable(messages: Iterable[Message], learns_from_work: bool, withheld: Container[str] = ()) -> list[Message]:
    """Without the messages whose keys are `withheld`, nor the work that followed those."""
    kept, is_withheld = [], False
    for message in messages:
        is_work = message.role in WORK_ROLES
        is_withheld = message.key in withheld or (is_work and is_withheld)
        if not is_withheld and (learns_from_work or not is_work):
            kept.append(message)
    return kept


def _folded(turn: list[Spoken | tuple[Call, Result]]) -> list[Spoken]:
    spoken: list[Spoken] = []
    commands: list[tuple[Result, Outcome]] = []
    for step in turn:
        if isinstance(step, Spoken):
            spoken.append(step)
            continue
        call, result = step
        if call.tool.lower() in SHELLS:
            commands.append((result, _outcome(call, result)))
        elif call.tool.lower() in SUBAGENTS and not result.failed:
            spoken.append(Spoken("report", re.split(_REPORT_TRAILER, result.output)[0], result.time, result.id))
    if stumbles := write_stumbles(outcome for _, outcome in commands if outcome.command):
        last = commands[-1][0]
        ends_in_reply = spoken and spoken[-1] is turn[-1] and spoken[-1].role == "assistant"
        spoken.insert(len(spoken) - bool(ends_in_reply), Spoken("tool", stumbles, last.time, last.id))
    return spoken


def _outcome(call: Call, result: Result) -> Outcome:
    arguments = call.arguments
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    # A status in the middle of an output is that of something which the command only shows.
    edges = f"{result.output[:200]}\n{result.output[-400:]}"
    failed = result.failed or any(int(status) for status in re.findall(_STATUS, edges))
    return Outcome(command_of(arguments), failed, re.sub(f"{_STATUS}|{_FRAME}", "", result.output))
