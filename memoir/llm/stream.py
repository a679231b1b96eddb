"""A chat reply through litellm, piece by piece. Importing this module takes seconds."""

from collections.abc import Callable
from typing import Any

import openai

from memoir.errors import ModelError
from memoir.llm.model import Model
from memoir.llm.provider import call_arguments, litellm, translated_errors


def stream(
    model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]], show: Callable[[str], None]
) -> dict[str, Any]:
    """Pass the reply's text to `show` as it arrives, and return the whole message with its `tool_calls`, if any."""
    with translated_errors(model):
        pieces = iter(_open(model, messages, tools))
    chunks = []
    while True:
        # `show` stays outside, so that a closed pipe is not blamed on the model.
        with translated_errors(model):
            chunk = next(pieces, None)
        if chunk is None:
            break
        chunks.append(chunk)
        if chunk.choices and (text := chunk.choices[0].delta.content):
            show(text)
    with translated_errors(model):
        whole: Any = litellm.stream_chunk_builder(chunks)
        message: dict[str, Any] = whole.choices[0].message.model_dump(exclude_none=True) if whole else {}
    if not (message.get("content") or message.get("tool_calls")):
        raise ModelError(f"{model.name}: the reply was empty")
    return {"content": None} | message


def _open(model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> Any:
    arguments = call_arguments(model) | {"messages": messages, "stream": True}
    try:
        return litellm.completion(**arguments, tools=tools or None)
    except openai.OpenAIError as error:
        # Many local models take no tools. Memory reaches them all the same.
        if tools and getattr(error, "status_code", 0) in (400, 422) and "tool" in str(error).lower():
            return litellm.completion(**arguments)
        raise
