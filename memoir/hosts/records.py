"""Which of each host's transcript records are the user's words or the assistant's reply."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from memoir.hosts.plain import text_of

Record = dict[str, Any]

# How hosts begin a "user" message that no user typed.
_HOST_MADE = (
    r"\s*(?:<(?:task-notification|command-(?:name|message)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|environment_context|subagent_notification|hook_prompt|turn_aborted|user_instructions|state_snapshot)\b"
    r"|\[Request interrupted|Stop hook feedback:|This session is being continued from a previous)"
)
_VOICE_COMMAND = r"(?s)<command-name>/(?:work|child)</command-name>.*?<command-args>(.*?)</command-args>"


class Spoken(NamedTuple):
    role: str
    text: str
    time: object  # as the host wrote it
    id: str  # the host's own, which a resumed or forked session keeps


class Header(NamedTuple):
    session: str
    folder: str = ""
    is_subagent: bool = False


class Format(NamedTuple):
    cues: tuple[bytes, ...]  # a line with none of these is not worth parsing
    header: Callable[[Record], Header | None]
    spoken: Callable[[Record], Spoken | None]
    # Whether a line replaces the history with the unbroken run of messages before it: a summary, and copies.
    is_compaction: Callable[[bytes], bool] = lambda line: False


def is_host_made(text: str) -> bool:
    return re.match(_HOST_MADE, text) is not None


def _claude_header(record: Record) -> Header | None:
    if "sessionId" in record and "cwd" in record and "uuid" in record:
        return Header(record["sessionId"], record["cwd"], bool(record.get("isSidechain")))
    return None


def _claude_spoken(record: Record) -> Spoken | None:
    not_spoken = ("isSidechain", "isMeta", "isCompactSummary", "toolUseResult", "isApiErrorMessage")
    queued = record.get("attachment") or {}
    if (queued.get("type"), queued.get("commandMode")) == ("queued_command", "prompt"):  # typed during a turn
        record = record | queued | {"type": "user", "message": {"content": queued["prompt"]}}
    if record.get("type") not in ("user", "assistant") or any(record.get(flag) for flag in not_spoken):
        return None
    if record.get("promptSource") == "system" or (record.get("origin") or {}).get("kind", "human") != "human":
        return None
    if record["message"].get("model") == "<synthetic>":  # the host's own words, in the model's place
        return None
    text = text_of(record["message"].get("content"))
    if record["type"] == "user" and is_host_made(text) and (command := re.search(_VOICE_COMMAND, text)):
        text = command[1]
    return Spoken(record["type"], text, record.get("timestamp"), record["uuid"])


def _codex_header(record: Record) -> Header | None:
    if record.get("type") != "session_meta":
        return None
    meta = record["payload"]
    return Header(meta["id"], meta.get("cwd", ""), meta.get("thread_source") == "subagent")


def _codex_spoken(record: Record) -> Spoken | None:
    payload = record.get("payload") or {}
    if record.get("type") != "event_msg" or payload.get("type") != "item_completed":
        return None
    item = payload["item"]
    role = {"UserMessage": "user", "AgentMessage": "assistant"}.get(item["type"])
    moment = payload.get("completed_at_ms") or record.get("timestamp")
    return Spoken(role, text_of(item["content"]), moment, item["id"]) if role else None


def _dsh_header(record: Record) -> Header | None:
    is_header = record.get("type") == "session" and "id" in record
    return Header(record["id"], record.get("cwd", ""), record.get("origin") == "subagent") if is_header else None


def _dsh_spoken(record: Record) -> Spoken | None:
    if record.get("type") == "assistant/message":
        message = record["data"]["message"]
    elif record.get("type") == "user/message" and record["data"]["source"]["kind"] == "user":
        message = record["data"]
    else:
        return None
    return Spoken(message["role"], text_of(message["content"]), record.get("time"), message["id"])


def _gemini_header(record: Record) -> Header | None:
    is_header = "sessionId" in record and "projectHash" in record
    return Header(record["sessionId"], "", record.get("kind", "main") != "main") if is_header else None


def _gemini_spoken(record: Record) -> Spoken | None:
    role = {"user": "user", "gemini": "assistant"}.get(record.get("type", ""))
    if role is None:
        return None
    # With `@file`, the content also holds the file; what is displayed is what was typed.
    content = record.get("displayContent") or record.get("content")
    return Spoken(role, text_of(content), record.get("timestamp"), record["id"])


def _gemini_compaction(line: bytes) -> bool:
    """Each message that was really said is followed by a `$set` line, so it is never part of the run."""
    return line.startswith(b'{"$patch"') and b'"removeIds":' in line


FORMATS = {
    "claude-code": Format((b'"user"', b'"assistant"', b"queued_command"), _claude_header, _claude_spoken),
    "codex": Format((b"UserMessage", b"AgentMessage"), _codex_header, _codex_spoken),
    "dsh": Format((b"/message",), _dsh_header, _dsh_spoken),
    "gemini": Format((b'"user"', b'"gemini"'), _gemini_header, _gemini_spoken, _gemini_compaction),
}
