"""Whose words these are. Hosts put much into a user's message that no user typed, and the user's words elsewhere."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memoir.hosts.host import Spoken, is_host_made
from memoir.text.message import MAX_MESSAGE_CHARS, Cleaned, clean

QUESTIONS = ("askuserquestion", "ask_user_question", "ask_user", "request_user_input", "question")  # as tools are named

_COMMAND = r"(?s)<command-name>/?([^<]*)</command-name>.{0,300}?<command-args>(.*?)(?:</command-args>|\Z)"
# What follows these commands is a setting or a name, and is not said to the agent.
_HOUSEKEEPING = (
    "pet memoir memoir:memoir add-dir cd config effort export mcp model permissions plugin rename resume theme".split()
)
_PLAN = (
    r"(?s)(?:Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan[^\n]*)\n(.*?)"
    r"(?:If you need specific details from before exiting plan mode.*?)?(?:User feedback on this plan: (.*))?"
)
# Codex's apps put open tabs, attached files and the like under headings before this one.
_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_ATTACHED = ("# Files mentioned by the user", "# Context from my IDE setup")
_LATE_ANSWERS = r"(?s)<send_user_message_question_reply>(.*?)</send_user_message_question_reply>"
_REFUSAL = (
    r"(?s)The user (?:doesn't want to proceed.*?the user said:|rejected permission.*?following feedback:)"
    r"(.*?)(?:\n\nNote: The user's next message.*)?"
)


def authored(spoken: Spoken) -> list[tuple[str, str]]:
    """The role and text of each part of a message, without those that a host or a framework wrote."""
    parts = _parts_of_prompt(spoken.text) if spoken.role == "user" else [(spoken.role, spoken.text)]
    kept = ((role, text.strip()) for role, text in parts if text.strip() and not spoken.is_summary)
    return [(role, _knowing_secrets(text, spoken.text)) for role, text in kept]


def _knowing_secrets(text: str, *sources: str) -> Cleaned:
    """The text, still knowing what was masked in the texts that it was made from."""
    made = Cleaned(text)
    made.secrets = tuple(secret for source in sources if isinstance(source, Cleaned) for secret in source.secrets)
    return made


def clean_up(spoken: Spoken) -> None:
    cleaned = clean(spoken.role, spoken.text[:MAX_MESSAGE_CHARS])
    spoken.text = _knowing_secrets(cleaned, cleaned, spoken.text)


def _parts_of_prompt(text: str) -> list[tuple[str, str]]:
    if is_host_made(text):
        command = re.search(_COMMAND, text) if text.startswith("<command-") else None
        return [("user", command[2])] if command and command[1] not in _HOUSEKEEPING else []
    if plan := re.fullmatch(_PLAN, text):
        return [("assistant", plan[1]), ("user", plan[2] or "")]
    if text.startswith(("# ", "<")) and re.search(_REQUEST, text):
        return [("user", re.split(_REQUEST, text)[-1])]
    if text.startswith(_ATTACHED):
        return []
    return [("user", re.sub(_LATE_ANSWERS, lambda found: answers_in(found[1]), text))]


def refusal_in(output: str) -> str:
    """What the user typed in turning a call down."""
    found = re.fullmatch(_REFUSAL, output)
    return found[1] if found else ""


def questions_in(arguments: Any) -> str:
    """What the agent asked with its question tool."""
    return "\n".join(_texts(arguments, ("questions", "question")))


def answers_in(output: str) -> str:
    """The user's part of a question tool's output, which every host words in its own way."""
    with suppress(ValueError, RecursionError):
        answers = _texts(json.loads(output), ("answers", "answer", "selected", "custom"))
        return "\n".join(answer.removeprefix("user_note: ") for answer in answers)
    if output.startswith("User has provided"):
        return "\n".join(re.split(r"(?m)^\*\*.*?\*\*: ", output)[1:])
    if single := re.match(r"(?s)User (?:selected|responded): (.*)", output):
        return single[1]
    return "\n".join(re.findall(r'(?s)"="(.*?)"(?=, "|\. You can| user notes|\.?\s*\Z)', output))


def _texts(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    """The strings under these keys. What `answers` holds may be keyed by anything."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, keys)
    elif isinstance(value, dict):
        for key in keys:
            inner = value.get(key)
            yield from _texts(list(inner.values()) if isinstance(inner, dict) else inner, keys)
