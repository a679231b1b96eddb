"""The histories of agent frameworks, turned into plain messages. None of the frameworks is imported."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}
_LANGCHAIN_TYPES = (*_LANGCHAIN_ROLES, "system", "tool", "function", "remove")
# Items of the Responses API, and so of the OpenAI Agents SDK, that are no message: `function_call`, `reasoning`...
_MACHINERY = {"call", "output", "mcp", "program", "reasoning", "compaction", "reference", "reminder", "update"}


def plain_messages(history: Iterable[Any]) -> Iterator[Any]:
    """Each message as `{"role", "content"}`, without tool calls and reasoning.

    What no framework claims is passed on as it is, to be read or refused as a plain message.
    """
    for item in history:
        kind = str(_field(item, "type") or "").lower().removesuffix("messagechunk")
        if _field(item, "role"):
            yield item
        elif isinstance(item, tuple) and len(item) == 2:  # LangChain's short form
            yield {"role": item[0], "content": item[1]}
        elif _field(item, "kind") in ("request", "response"):
            yield from _from_pydantic_ai(item)
        elif kind in _LANGCHAIN_TYPES:
            yield from _from_langchain(item, kind)
        elif not _MACHINERY.intersection(kind.split("_")):
            yield item


def _field(item: Any, name: str) -> Any:
    """A history comes as objects or, from storage, as their JSON."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _from_langchain(message: Any, kind: str) -> Iterator[dict[str, Any]]:
    if kind in _LANGCHAIN_ROLES:
        stored = _field(message, "data") or message  # `messages_to_dict` wraps each one
        sender = {name: value for name in ("channel", "user", "userId") if (value := _field(stored, name))}
        yield {"role": _LANGCHAIN_ROLES[kind], "content": _field(stored, "content"), **sender}


def _from_pydantic_ai(message: Any) -> Iterator[dict[str, Any]]:
    parts = _field(message, "parts") or ()
    for part in parts:
        if _field(part, "part_kind") == "user-prompt":
            yield _dated("user", _typed_text(_field(part, "content")), _field(part, "timestamp"))
    if answer := [_field(part, "content") for part in parts if _field(part, "part_kind") == "text"]:
        yield _dated("assistant", answer, _field(message, "timestamp"))


def _typed_text(content: Any) -> list[str]:
    """A prompt's text, without its pictures and documents."""
    pieces = [content] if isinstance(content, str) else content or ()
    texts = (_field(piece, "content") if _field(piece, "kind") == "text-content" else piece for piece in pieces)
    return [text for text in texts if isinstance(text, str)]


def _dated(role: str, content: list[str], moment: datetime | str | None) -> dict[str, Any]:
    return {
        "role": role,
        "content": content,
        "timestamp": moment.timestamp() if isinstance(moment, datetime) else moment,
    }
