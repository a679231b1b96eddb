"""Calling a model through litellm. Importing litellm takes seconds, so that waits for the first call."""

import logging
import os
import re
import threading
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.request import urlopen

from memoir.errors import ModelError
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.words import count_tokens

HOST_PREFIX = "host/"

# Without these, importing litellm downloads price lists and reads the nearest `.env`. It has no other switch.
_IMPORT_SWITCHES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_IMPORTING = threading.Lock()
_OLLAMA_CONTEXT = 8192
_BAD_REQUEST = (400, 422)
# litellm knows the wording of some providers only.
_FILTERED = r"(?i)content[ _](?:\w+ )?(?:policy|filter)|content exists risk|inappropriate content"
_CAUSES = {
    401: "the key was rejected",
    403: "the key may not use this model",
    404: "no such model or address",
    408: "no answer in time",
    429: "rate limit or quota reached",
}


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
    """A model as litellm names it. Every failure of a call is a ModelError with the cause."""

    name: str
    api_base: str = ""
    api_key: str = field(default="", repr=False)
    effort: str = "off"
    timeout: float = 180.0

    @property
    def address(self) -> str:
        """The user's own server that it is reached at. Empty for a provider's."""
        if not self.api_base and self.name.startswith("ollama"):
            return os.environ.get("OLLAMA_API_BASE", "http://localhost:11434")
        return self.api_base

    def check(self) -> None:
        """Raise ModelError if a call cannot work, as for lack of a key. Nothing is sent."""
        with translated_errors(self):
            call_arguments(self)

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        with translated_errors(self):
            arguments = call_arguments(self)
            arguments |= {"messages": messages, "max_tokens": _output_budget(arguments["model"], max_tokens)}
            if self.effort != "none":
                arguments["reasoning_effort"] = "none" if self.effort == "off" else self.effort
            if arguments["model"].startswith("ollama_chat/"):
                # Ollama's default context is small, and it silently drops the start of a longer prompt.
                needed = sum(count_tokens(message["content"]) for message in messages) * 3 // 2
                arguments["num_ctx"] = max(_OLLAMA_CONTEXT, 1 << needed.bit_length())
            response = _call(arguments)
        text = response.choices[0].message.content if response.choices else ""
        usage = getattr(response, "usage", None)
        tokens_in, tokens_out = getattr(usage, "prompt_tokens", 0), getattr(usage, "completion_tokens", 0)
        cost = getattr(response, "_hidden_params", {}).get("response_cost")  # where litellm's manual says to look
        return Completion(text or "", tokens_in or 0, tokens_out or 0, cost or None)


def stream(
    model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]], show: Callable[[str], None]
) -> dict[str, Any]:
    """Pass the reply's text to `show` as it arrives, and return the whole message with its `tool_calls`, if any."""
    with translated_errors(model):
        pieces = iter(_open_stream(model, messages, tools))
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


def generate(model: Model, prompt: str, size: str, max_bytes: int) -> bytes:
    """A picture. One that must be fetched is read to one byte past `max_bytes`, so that the caller can refuse it."""
    with translated_errors(model):
        pictures = load_litellm().image_generation(prompt=prompt, size=size, **call_arguments(model)).data
        if pictures and pictures[0].b64_json:
            return b64decode(pictures[0].b64_json)
        if pictures and (pictures[0].url or "").startswith(("https://", "http://")):
            with urlopen(pictures[0].url, timeout=model.timeout) as response:
                return bytes(response.read(max_bytes + 1))
    raise ModelError(f"{model.name} returned no picture")


@cache
def load_litellm() -> Any:
    """litellm, set to fetch nothing of its own accord. The process's environment is left as it was."""
    with _IMPORTING, _lent_variables(_IMPORT_SWITCHES):
        import litellm
        from litellm.anthropic_beta_headers_manager import has_beta_headers_config

        has_beta_headers_config("anthropic")  # loads the bundled list; a later first use would download it
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.ERROR)
    return litellm


@contextmanager
def _lent_variables(variables: dict[str, str]) -> Iterator[None]:
    """Set those of the variables that are not set, until the block ends."""
    lent = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(lent)
    try:
        yield
    finally:
        for name in lent:
            os.environ.pop(name, None)


def call_arguments(model: Model) -> dict[str, Any]:
    """What every litellm call for this model is given."""
    litellm, name = load_litellm(), _routed_name(model)
    arguments: dict[str, Any] = {"model": name, "timeout": model.timeout, "max_retries": 0, "drop_params": True}
    if model.api_base:
        arguments["api_base"] = model.api_base
    if name.startswith("ollama_chat/") and name not in litellm.model_cost:
        # About a model that it does not know litellm asks Ollama, at localhost whatever `api_base` says.
        free = {"input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.model_cost[name] = {"litellm_provider": "ollama_chat", "mode": "chat", **free}
    missing = [key for key in litellm.validate_environment(name)["missing_keys"] if key.endswith("_API_KEY")]
    if model.api_key:
        arguments["api_key"] = model.api_key
    elif missing and model.api_base:
        arguments["api_key"] = "none"  # a local server needs none, but the client insists
    elif missing:
        raise ModelError(f"{model.name} needs a key: set {' or '.join(missing)}")
    return arguments


def _routed_name(model: Model) -> str:
    """The name under which litellm takes the right route to the model."""
    litellm, name = load_litellm(), model.name
    if name.startswith("ollama/"):
        return name.replace("ollama/", "ollama_chat/", 1)  # the other route mangles a chat into one prompt
    try:
        litellm.get_llm_provider(name)
    except litellm.exceptions.BadRequestError:
        if model.api_base:
            return f"openai/{name}"
        raise ModelError(f"{name} names no provider; write it like openai/{name}, or see `memoir models`") from None
    return name


def _output_budget(name: str, wanted: int) -> int:
    """No more than the model can write, where litellm knows that."""
    known = load_litellm().model_cost
    limit = (known.get(name) or known.get(name.partition("/")[2]) or {}).get("max_output_tokens")
    return min(wanted, limit) if isinstance(limit, int) else wanted


def _call(arguments: dict[str, Any]) -> Any:
    """Call the model. If the provider rejects the output budget or the reasoning parameter, try again without it."""
    litellm = load_litellm()
    try:
        return litellm.completion(**arguments)
    except Exception as error:
        is_budget = re.search(r"max_(?:completion_|output_|new_)?tokens|in the completion", str(error))
        suspect = "max_tokens" if is_budget else "reasoning_effort"
        is_too_long = isinstance(error, litellm.exceptions.ContextWindowExceededError) and not is_budget
        if _status(error) not in _BAD_REQUEST or suspect not in arguments or is_too_long:
            raise
    return _call({name: value for name, value in arguments.items() if name != suspect})


def _open_stream(model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> Any:
    arguments = call_arguments(model) | {"messages": messages, "stream": True}
    try:
        return load_litellm().completion(**arguments, tools=tools or None)
    except Exception as error:
        # Many local models take no tools. Memory reaches them all the same.
        if tools and _status(error) in _BAD_REQUEST and "tool" in str(error).lower():
            return load_litellm().completion(**arguments)
        raise


@contextmanager
def translated_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # litellm's errors share no base, and some are bare exceptions
        raise _translated(model, error) from error


def _translated(model: Model, error: Exception) -> ModelError:
    exceptions, status = load_litellm().exceptions, _status(error)
    detail = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception)(?::| -) )+", "", str(error))
    if model.api_key:
        detail = detail.replace(model.api_key, "[key]")
    detail = shorten(mask(detail), 240)
    if isinstance(error, exceptions.ContextWindowExceededError):
        return TooLong(f"{model.name}: the request is too long for it ({detail})")
    if isinstance(error, exceptions.ContentPolicyViolationError) or re.search(_FILTERED, str(error)):
        return Rejected(f"{model.name}: its content filter turned the text down ({detail})")
    if "connection error" in detail.lower() or "refused" in detail.lower():
        return ModelError(f"{model.name}: cannot reach {model.api_base or 'its server'} ({detail})")
    code = {0: type(error).__name__, 408: "timeout"}.get(status, f"HTTP {status}")
    return ModelError(f"{model.name}: {_CAUSES.get(status, 'the call failed')} ({code}: {detail})")


def _status(error: Exception) -> int:
    return getattr(error, "status_code", 0) or 0
