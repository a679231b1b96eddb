"""The data exports of ChatGPT and claude.ai: `conversations.json`, its numbered parts, or the zip that holds them.

Either is a JSON array of conversations, which is read one conversation at a time; browser extensions save one alone.
A conversation is a tree, with a branch for each edited question and each regenerated answer. Only the branch that the
user kept is read.
"""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import IO, Any

import ijson

from memoir.errors import InvalidInput
from memoir.hosts.conversation import ConversationFile
from memoir.text.encoding import BOM
from memoir.text.message import MAX_MESSAGE_CHARS, Message, clean, digest
from memoir.text.sentences import shorten
from memoir.text.times import read_moment

MAX_EXPORT_BYTES = 2**30  # for a zip, and for the conversations in it once unpacked
MAX_DEPTH = 200
HEAD_BYTES = 64 * 1024
_BLOCK_BYTES = 2**20  # a string is scanned again for each block that it spans
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ZIP = b"PK\x03\x04"
_MEMBER = r"(?i)(?:.*/)?conversations(?:-\d+)?\.json"
_INNER_ZIP = r"(?i)(?:.*/)?conversations[^/]*\.zip"  # OpenAI's Privacy Portal wraps the export in another zip
_WHICH_FILE = "conversations.json, or the zip whose name begins with “conversations”"
# ChatGPT marks up its answers with private-use characters: a kind and its fields. Older citations stand in brackets.
_CHATGPT_SPAN = "\ue200([^\ue200\ue201]*)\ue201|【[^【】\n]{0,40}†[^【】\n]{0,200}】|[\ue203\ue204\ue206]"
_CHATGPT_FIELD_END = "\ue202"
_CLAUDE_PLACEHOLDER = r"```\s*This block is not supported on your current device yet\.\s*```"

Record = Mapping[str, Any]


def is_export(head: bytes) -> bool:
    """By the first bytes of a file: a zip, or JSON whose first object has a field that only an export has."""
    if head.startswith(_ZIP):
        return True
    with suppress(ijson.JSONError, UnicodeDecodeError):
        for depth, event, value in _events(io.BytesIO(head), block_bytes=256):
            if (depth, event) == (1, "map_key") and value in ("mapping", "chat_messages", "data_files"):
                return True
            if not depth or (depth, value) == (1, "role"):
                break
    return False


def read_export(file: IO[bytes], name: str, now: float) -> Iterator[ConversationFile]:
    """`name` is for messages."""
    _check_size(file.seek(0, io.SEEK_END), name, f"; unpack it, and give {_WHICH_FILE}")
    file.seek(0)
    if file.read(len(_ZIP)) != _ZIP:
        yield from _conversations(file, name, now)
        return
    try:
        with ExitStack() as opened:
            archives = [opened.enter_context(zipfile.ZipFile(file))]
            for outer, member in _members(archives, _INNER_ZIP, name):
                archives.append(opened.enter_context(zipfile.ZipFile(opened.enter_context(outer.open(member)))))
            if not (members := _members(archives, _MEMBER, name)):
                raise InvalidInput(f"{name} holds no conversations.json; of several files, give {_WHICH_FILE}")
            for archive, member in members:
                with archive.open(member) as content:
                    yield from _conversations(content, f"{name}, {member.filename}", now)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InvalidInput(f"{name} cannot be unpacked ({error}); download it again") from None


def _members(archives: list[zipfile.ZipFile], pattern: str, name: str) -> list[tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
    """In the order in which they are stored, since going back in a zip inside a zip means unpacking it again."""
    found = [(one, member) for one in archives for member in one.infolist() if re.fullmatch(pattern, member.filename)]
    # zipfile reads no more of a member than the size that the archive states.
    _check_size(sum(member.file_size for _, member in found), f"{name}, unpacked,", "")
    return sorted(found, key=lambda pair: pair[1].header_offset)


def _check_size(size: int, name: str, remedy: str) -> None:
    if size > MAX_EXPORT_BYTES:
        raise InvalidInput(f"{name} has {size:,} bytes; the limit for an export is {MAX_EXPORT_BYTES:,}{remedy}")


def _conversations(file: IO[bytes], name: str, now: float) -> Iterator[ConversationFile]:
    number = 1
    try:
        for record in _records(file):
            if "data_files" in record:
                raise _only_a_manifest(record, name)
            yield _chatgpt(record, now) if "mapping" in record else _claude(record, now)
            number += 1
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"{name}, conversation {number}: not JSON ({cause}); download the export again") from None
    except (LookupError, TypeError, AttributeError):
        raise InvalidInput(f"{name}, conversation {number}: not as ChatGPT or claude.ai exports it") from None


def _only_a_manifest(record: Record, name: str) -> InvalidInput:
    """claude.ai sends a list of links. They give access to the whole account's data, so they are not repeated."""
    names = [file.get("filename") for file in record["data_files"] if file.get("category") == "conversations"]
    wanted = shorten(" and ".join(filter(None, names)), 200) or "the zip of conversations"
    message = f"{name} only lists an export of claude.ai; download {wanted} by its `export_url` there, and give that"
    return InvalidInput(message, "export-manifest", file=name)


def _records(file: IO[bytes]) -> Iterator[Any]:
    """The conversations, one at a time."""
    builder = ijson.ObjectBuilder()
    for depth, event, value in _events(file, _BLOCK_BYTES):
        builder.event(event, value)
        if not depth:
            yield builder.value
            builder = ijson.ObjectBuilder()


def _events(file: IO[bytes], block_bytes: int) -> Iterator[tuple[int, str, Any]]:
    """Each JSON event with the depth after it, as if no list stood around the conversations.

    ijson's `parse` and `items` spell out the path to every value, which takes the square of the depth in memory.
    """
    file.seek(0)
    if file.read(len(BOM.encode())) != BOM.encode():  # ijson reads bytes, since the whole may not fit into memory
        file.seek(0)
    depth = 0
    for event, value in ijson.basic_parse(file, buf_size=block_bytes, use_float=True, multiple_values=True):
        if depth or event not in ("start_array", "end_array"):
            depth += _DEPTH_CHANGE.get(event, 0)
            yield depth, event, value
        if depth > MAX_DEPTH:
            raise ijson.JSONError(f"nested more than {MAX_DEPTH} deep")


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
    return re.sub(_CHATGPT_SPAN, _as_shown, "\n".join(part for part in parts if isinstance(part, str)))


def _as_shown(span: re.Match[str]) -> str:
    """The words that stood in the sentence: a name, a link or a formula. Citations and pictures have none."""
    fields: list[str] = (span[1] or "").split(_CHATGPT_FIELD_END)
    kind, label, address = [*fields, "", ""][:3]
    if kind.endswith("entity"):  # as in `["city", "Lisbon", "capital of Portugal"]`
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(label)[1])
        return label
    if kind.startswith(("url", "link", "video")):
        return f"[{label}]({address})" if "://" in address else label
    if kind == "genui" and (formula := re.search(r'"content":\s*("(?>(?:[^"\\]|\\.)*)")', label)):
        with suppress(ValueError):
            return str(json.loads(formula[1]))
    return ""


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
