"""The data exports of ChatGPT and claude.ai: `conversations.json`, its numbered parts, or the zip that holds them.

Either is a JSON array of conversations, which is read one conversation at a time. A conversation is a tree, with a
branch for each edited question and each regenerated answer. Only the branch that the user kept is read.
"""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import ijson

from memoir.errors import InvalidInput
from memoir.hosts.conversation import ConversationFile
from memoir.text.message import MAX_MESSAGE_CHARS, Message, clean, digest
from memoir.text.times import read_moment

MAX_EXPORT_BYTES = 2**30  # for a zip, and for the conversations in it once unpacked
MAX_DEPTH = 200
HEAD_BYTES = 64 * 1024
_BLOCK_BYTES = 2**20  # a string is scanned again for each block that it spans
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ZIP = b"PK\x03\x04"
_MEMBER = r"(?:.*/)?conversations(?:-\d+)?\.json"
_CHATGPT_CITATION = "\ue200[^\ue200\ue201]{0,2000}\ue201|【[^【】\n]{0,40}†[^【】\n]{0,200}】"
_CLAUDE_PLACEHOLDER = r"```\s*This block is not supported on your current device yet\.\s*```"

Record = Mapping[str, Any]


def is_export(head: bytes) -> bool:
    """By the first bytes of a file."""
    if head.startswith(_ZIP):
        return True
    with suppress(ijson.JSONError, UnicodeDecodeError):
        for depth, event, value in _events(io.BytesIO(head.removeprefix(codecs.BOM_UTF8)), block_bytes=256):
            if (depth, event) == (2, "map_key") and value in ("mapping", "chat_messages"):
                return True
            if (depth, event) in ((1, "end_map"), (1, "start_map")):
                break
    return False


def read_export(file: IO[bytes], name: str, now: float) -> Iterator[ConversationFile]:
    """`name` is for messages."""
    _check_size(file.seek(0, io.SEEK_END), name, "; unpack it, and give its conversations.json or that in parts")
    file.seek(0)
    if file.read(len(_ZIP)) != _ZIP:
        yield from _conversations(file, name, now)
        return
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if re.fullmatch(_MEMBER, member.filename)]
            if not members:
                raise InvalidInput(f"{name} holds no conversations.json, so it is no export of ChatGPT or claude.ai")
            # zipfile reads no more of a member than the size that the archive states.
            _check_size(sum(member.file_size for member in members), f"{name}, unpacked,", "")
            for member in sorted(members, key=lambda member: member.filename):
                with archive.open(member) as content:
                    yield from _conversations(content, f"{name}, {member.filename}", now)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InvalidInput(f"{name} cannot be unpacked ({error}); download it again") from None


def _check_size(size: int, name: str, remedy: str) -> None:
    if size > MAX_EXPORT_BYTES:
        raise InvalidInput(f"{name} has {size:,} bytes; the limit for an export is {MAX_EXPORT_BYTES:,}{remedy}")


def _conversations(file: IO[bytes], name: str, now: float) -> Iterator[ConversationFile]:
    file.seek(0)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    number = 1
    try:
        for record in _records(file):
            yield _chatgpt(record, now) if "mapping" in record else _claude(record, now)
            number += 1
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"{name}, conversation {number}: not JSON ({cause}); download the export again") from None
    except (LookupError, TypeError, AttributeError):
        raise InvalidInput(f"{name}, conversation {number}: not as ChatGPT or claude.ai exports it") from None


def _records(file: IO[bytes]) -> Iterator[Any]:
    """The items of a JSON array, one at a time."""
    builder = ijson.ObjectBuilder()
    for depth, event, value in islice(_events(file, _BLOCK_BYTES), 1, None):
        if depth:
            builder.event(event, value)
        if depth == 1:
            yield builder.value
            builder = ijson.ObjectBuilder()


def _events(file: IO[bytes], block_bytes: int) -> Iterator[tuple[int, str, Any]]:
    """Each JSON event, with the depth after it.

    ijson's `parse` and `items` spell out the path to every value, which takes the square of the depth in memory.
    """
    depth = 0
    for event, value in ijson.basic_parse(file, buf_size=block_bytes, use_float=True):
        depth += _DEPTH_CHANGE.get(event, 0)
        if depth > MAX_DEPTH:
            raise ijson.JSONError(f"nested more than {MAX_DEPTH} deep")
        yield depth, event, value


def _chatgpt(record: Record, now: float) -> ConversationFile:
    nodes = record["mapping"] or {}
    leaf = record.get("current_node")
    if leaf not in nodes:
        leaf = max(
            reversed(nodes), key=lambda id: (nodes[id].get("message") or {}).get("create_time") or 0, default=None
        )
    said = []
    for id in _branch({id: node.get("parent") for id, node in nodes.items()}, leaf):
        if (message := nodes[id].get("message")) and (text := _chatgpt_text(message)):
            said.append((message["author"]["role"], text, message.get("create_time"), id))
    session = (
        record.get("conversation_id") or record.get("id") or digest(record.get("create_time"), record.get("title"))
    )
    return _conversation(f"chatgpt-{session}", said, record.get("create_time"), now)


def _chatgpt_text(message: Record) -> str:
    """Empty for what the user never saw as a message: tool calls, reasoning, custom instructions."""
    content = message.get("content") or {}
    is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    is_for_tool = (message.get("recipient") or "all") != "all"
    if is_hidden or is_for_tool or content.get("content_type", "text") not in ("text", "multimodal_text"):
        return ""
    # A part is text, or an object: a picture, or what was spoken in voice mode.
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
    return re.sub(_CHATGPT_CITATION, "", "\n".join(part for part in parts if isinstance(part, str)))


def _claude(record: Record, now: float) -> ConversationFile:
    messages = {message.get("uuid", number): message for number, message in enumerate(record["chat_messages"] or ())}
    ids = list(messages)
    parents = {id: message.get("parent_message_uuid") for id, message in messages.items()}
    if any(parents.values()):  # older exports are a plain list
        leaf = record.get("current_leaf_message_uuid")
        if leaf not in messages:
            leaf = max(reversed(ids), key=lambda id: messages[id].get("created_at") or "")
        ids = _branch(parents, leaf)
    roles = {"human": "user", "user": "user", "assistant": "assistant"}
    said = [
        (roles.get(messages[id]["sender"]), _claude_text(messages[id]), messages[id].get("created_at"), id)
        for id in ids
    ]
    return _conversation(f"claude-ai-{record['uuid']}", said, record.get("created_at"), now)


def _claude_text(message: Record) -> str:
    """The blocks tell text from reasoning and tool use. `text` runs them together, and older exports have only that."""
    if blocks := message.get("content"):
        return "\n\n".join(block.get("text") or "" for block in blocks if block.get("type") == "text")
    return re.sub(_CLAUDE_PLACEHOLDER, "", message.get("text") or "")


def _branch(parents: dict[Any, Any], leaf: Any) -> list[Any]:
    """The ids from the root to the leaf."""
    branch = []
    while leaf in parents:
        branch.append(leaf)
        leaf = parents.pop(leaf)  # so that a loop in a damaged export ends
    return branch[::-1]


def _conversation(session: str, said: list[tuple[Any, str, Any, Any]], started: Any, now: float) -> ConversationFile:
    """Each of `said` is a role, a text, a time and an id. A message with no time takes that of the one before."""
    messages, moment = [], _moment(started, now, now)
    for role, raw, time, id in said:
        if role in ("user", "assistant") and (text := clean(role, raw[:MAX_MESSAGE_CHARS])):
            moment = _moment(time, moment, now)
            messages.append(Message(role, text, moment, digest(session, id)))
    return ConversationFile(session, messages)


def _moment(written: Any, otherwise: float, now: float) -> float:
    with suppress(InvalidInput):
        return read_moment(written, now)
    return otherwise
