"""Calling a model through litellm. Importing litellm takes seconds, so that waits for the first call."""

import logging
import os
import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.request import urlopen

from memoir.errors import ModelError
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.words import count_tokens

HOST_PREFIX = "host/"


class TooLong(ModelError):
    """The request does not fit the model's context."""


class Rejected(ModelError):
    """The provider's content filter turned this text down."""


class Completion(NamedTuple):
    text: str
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class Model:
    name: str
    api_base: str = ""
    api_key: str = field(default="", repr=False)
    effort: str = "off"
    timeout: float = 180.0

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        """Raises ModelError with the cause."""
        return _complete(self, messages, max_tokens)


@cache
def load_litellm() -> Any:
    # Without these, importing litellm downloads price lists and reads the nearest `.env`.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.ERROR)
    return litellm


_OLLAMA_CONTEXT = 8192
# litellm knows the wording of some providers only.
_FILTERED = r"(?i)content[ _](?:\w+ )?(?:policy|filter)|content exists risk|inappropriate content"
_CAUSES = {
    401: "the key was rejected",
    403: "the key may not use this model",
    404: "no such model or address",
    408: "no answer in time",
    429: "rate limit or quota reached",
}


def _complete(model: Model, messages: list[dict[str, str]], max_tokens: int) -> Completion:
    with translated_errors(model):
        arguments = call_arguments(model)
        arguments["messages"] = messages
        with suppress(Exception):  # litellm knows the limits of some models only
            max_tokens = min(
                max_tokens, load_litellm().model_cost[_listed_name(arguments["model"])]["max_output_tokens"]
            )
        arguments["max_tokens"] = max_tokens
        if model.effort != "none":
            arguments["reasoning_effort"] = model.effort.replace("off", "none")
        if arguments["model"].startswith("ollama_chat/"):
            # Ollama's default context is small, and it silently drops the start of a longer prompt.
            needed = sum(count_tokens(message["content"]) for message in messages) * 3 // 2
            arguments["num_ctx"] = max(_OLLAMA_CONTEXT, 1 << needed.bit_length())
        response = _call(arguments)
    text = response.choices[0].message.content if response.choices else ""
    usage = getattr(response, "usage", None)
    tokens = (getattr(usage, "prompt_tokens", 0) or 0, getattr(usage, "completion_tokens", 0) or 0)
    return Completion(text or "", *tokens, response._hidden_params.get("response_cost") or None)


def _call(arguments: dict[str, Any]) -> Any:
    """Once more without the output budget or the reasoning parameter, where a provider rejects it."""
    try:
        return load_litellm().completion(**arguments)
    except Exception as error:
        is_budget = re.search(r"max_(?:completion_|output_|new_)?tokens|in the completion", str(error))
        suspect = "max_tokens" if is_budget else "reasoning_effort"
        too_long = isinstance(error, load_litellm().exceptions.ContextWindowExceededError) and not is_budget
        if getattr(error, "status_code", 0) not in (400, 422) or suspect not in arguments or too_long:
            raise
    return _call({name: value for name, value in arguments.items() if name != suspect})


def call_arguments(model: Model) -> dict[str, Any]:
    """What every litellm call for this model is given."""
    name = model.name
    if name.startswith("ollama/"):
        name = name.replace("ollama/", "ollama_chat/", 1)  # the other route mangles a chat into one prompt
    try:
        provider = load_litellm().get_llm_provider(name)[1]
    except load_litellm().exceptions.BadRequestError:
        if not model.api_base:
            example = HOST_PREFIX + name if name in ("claude-code", "codex", "dsh") else f"openai/{name}"
            raise ModelError(f"{name} names no provider; write it like {example}, or see `memoir models`") from None
        name, provider = f"openai/{name}", "openai"
    arguments: dict[str, Any] = {
        "model": name,
        "timeout": model.timeout,
        "max_retries": 0,
        "drop_params": True,
    }
    if model.api_base:
        arguments["api_base"] = model.api_base
        if provider.startswith("ollama"):
            os.environ["OLLAMA_API_BASE"] = model.api_base  # or its probe for model info goes to localhost
    missing = load_litellm().validate_environment(name)["missing_keys"]
    if model.api_key:
        arguments["api_key"] = model.api_key
    elif keys := [key for key in missing if key.endswith("_API_KEY")]:
        if not model.api_base:
            raise ModelError(f"{model.name} needs a key: set {' or '.join(keys)}")
        arguments["api_key"] = "none"  # a local server needs none, but the client insists
    return arguments


def _listed_name(name: str) -> str:
    return name if name in load_litellm().model_cost else name.partition("/")[2]


@contextmanager
def translated_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # litellm's errors share no base, and some are bare exceptions
        detail = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception)(?::| -) )+", "", str(error))
        detail = shorten(mask(detail.replace(model.api_key, "[key]") if model.api_key else detail), 240)
        if isinstance(error, load_litellm().exceptions.ContextWindowExceededError):
            raise TooLong(f"{model.name}: the request is too long for it ({detail})") from error
        if isinstance(error, load_litellm().exceptions.ContentPolicyViolationError) or re.search(_FILTERED, str(error)):
            raise Rejected(f"{model.name}: its content filter turned the text down ({detail})") from error
        status = getattr(error, "status_code", 0)
        if "connection error" in detail.lower() or "refused" in detail.lower():
            raise ModelError(f"{model.name}: cannot reach {model.api_base or 'its server'} ({detail})") from error
        cause = _CAUSES.get(status, "the call failed")
        code = "timeout" if status == 408 else f"HTTP {status}" if status else type(error).__name__
        raise ModelError(f"{model.name}: {cause} ({code}: {detail})") from error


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
        whole: Any = load_litellm().stream_chunk_builder(chunks)
        message: dict[str, Any] = whole.choices[0].message.model_dump(exclude_none=True) if whole else {}
    if not (message.get("content") or message.get("tool_calls")):
        raise ModelError(f"{model.name}: the reply was empty")
    return {"content": None} | message


def _open(model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> Any:
    arguments = call_arguments(model) | {"messages": messages, "stream": True}
    try:
        return load_litellm().completion(**arguments, tools=tools or None)
    except Exception as error:
        # Many local models take no tools. Memory reaches them all the same.
        if tools and getattr(error, "status_code", 0) in (400, 422) and "tool" in str(error).lower():
            return load_litellm().completion(**arguments)
        raise


def generate(model: Model, prompt: str, size: str, max_bytes: int) -> bytes:
    with translated_errors(model):
        pictures = load_litellm().image_generation(prompt=prompt, size=size, **call_arguments(model)).data
        if pictures and pictures[0].b64_json:
            return b64decode(pictures[0].b64_json)
        if pictures and (pictures[0].url or "").startswith(("https://", "http://")):
            with urlopen(pictures[0].url, timeout=model.timeout) as response:
                return bytes(response.read(max_bytes + 1))
    raise ModelError(f"{model.name} returned no picture")
