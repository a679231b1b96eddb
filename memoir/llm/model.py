"""Calling a model through litellm. Importing litellm takes seconds, so that waits for the first call."""

import json
import logging
import os
import re
import threading
import time
from base64 import b64decode
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

from memoir.errors import ModelError
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.words import count_tokens

HOST_PREFIX = "host/"
KEY_FOR_MEMOIR = "MEMOIR_API_KEY"  # the model's key by a name that no host withholds from its hooks
DAY_TOKENS = (450_000, 30_000)  # in and out, for the rewrites of a working day

# Without these, importing litellm downloads price lists and reads the nearest `.env`. It has no other switch.
_IMPORT_SWITCHES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_PRICES = "model_prices_and_context_window_backup.json"
_IMPORTING = threading.Lock()
_OLLAMA_CONTEXT = 8192
_BAD_REQUEST = (400, 422)
# litellm knows the wording of some providers only.
_REFUSAL = (
    r"(?i)content[ _](?:\w+ )?(?:policy|filter)|content exists risk|inappropriate content|usage policy"
    r"|requires moderation|(?:input|prompt) was flagged|safeguards flagged"
)
_OVERFLOW = (
    r"(?i)prompt is too long|maximum (?:context|prompt|allowed input) length|context_length_exceeded"
    r"|(?:exceeds?|exceeded|longer than|out of room in) [\w' ]{0,30}context[ _](?:length|window|size)"
    r"|context window exceeded|exceeded model token limit|reduce the length of the messages"
)
_OUTPUT_BUDGET = r"max_(?:completion_|output_|new_)?tokens|in the (?:completion|output)"
# What switches reasoning off, at providers to which litellm does not pass that on.
_REASONING_OFF: dict[str, dict[str, Any]] = {
    "dashscope": {"enable_thinking": False},
    "hosted_vllm": {"chat_template_kwargs": {"enable_thinking": False}},
    "lm_studio": {"reasoning_effort": "none"},
    "volcengine": {"thinking": {"type": "disabled"}},
    "zai": {"thinking": {"type": "disabled"}},
}
_BAD_KEY = (
    r"(?i)api[ _-]?key (?:is |has |was |been )*(?:not valid|invalid|expired|revoked)"
    r"|(?:invalid|incorrect|expired|revoked)[ _-](?:x-)?api[ _-]?key|api_key_(?:invalid|expired)"
)
_BAD_MODEL = (
    r"(?i)not a valid model\b|(?:invalid|unknown) model(?: id| name)?(?:[:.'\"]| [`'\"]|$)|no such model"
    r"|model[ _]not[ _](?:found|exist)|model identifier is invalid"
    r"|\bmodel:? \S+ (?:does not exist|(?:is |was )?not found)"
)
_NO_CREDIT = r"(?i)insufficient[ _](?:quota|balance|credit)|credit balance|exceeded your current quota, please check"
_NO_SERVER = r"(?i)connection (?:error|refused)|cannot connect|name or service not known|nodename nor servname"
_GATEWAY = r"(?i)bad gateway|gateway time-?out|service (?:temporarily )?unavailable"
# A web page, or JSON in which litellm finds no reply. At some providers only its traceback tells that.
_NO_REPLY = (
    r"(?i)<!doctype html|<html|empty or invalid response|expecting value|unable to get json|response with no 'choices'"
    r"|invalid response object|converting to valid response|, in transform_response\b"
)
_TRACEBACK = "\nTraceback (most recent call last)"
# What went wrong, by the code of the error. Its details are `model` and, in the provider's words, `detail`.
CAUSES = {
    "key-rejected": "the key was rejected",
    "forbidden": "the key may not use this model",
    "payment": "the account has no credit left",
    "rate-limit": "rate limit or quota reached",
    "no-server": "cannot reach its server",
    "not-a-model": "what answers at its address is no model's API",
    "no-such-model": "no such model or address",
    "timeout": "no answer in time",
    "provider-down": "the provider has a fault",
    "context-too-long": "the request is too long for it",
    "text-refused": "its content filter turned the text down",
    "model": "the call failed",
}
_BY_STATUS = {401: "key-rejected", 402: "payment", 403: "forbidden", 404: "no-such-model", 405: "not-a-model"}
_BY_STATUS |= {408: "timeout", 413: "context-too-long", 429: "rate-limit", 501: "not-a-model"}


class TooLong(ModelError):
    """The request does not fit the model's context."""

    code = "context-too-long"


class Rejected(ModelError):
    """The provider's content filter, or the model itself, turned this text down."""

    code = "text-refused"


class RateLimited(ModelError):
    """`retry_after` is the number of seconds that the provider asked to wait, or 0 if it did not say."""

    code = "rate-limit"
    retry_after = 0.0


class Completion(NamedTuple):
    text: str
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = None
    cut_off: bool = False  # the model ran out of room before it had finished


class Billing(NamedTuple):
    payer: str = ""  # as the end of "paid by …"; empty where that is not known
    metered_model: str = ""  # if it is paid for by the token, the model whose price applies
    is_subscription: bool = False

    def __str__(self) -> str:
        price = f", by the token: {day_cost(self.metered_model)}" if self.metered_model else ""
        return f"paid by {self.payer}{price}" if self.payer else ""

    def to_dict(self) -> dict[str, Any]:
        return {"payer": self.payer, "meteredModel": self.metered_model, "isSubscription": self.is_subscription}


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
        with _translated_errors(self):
            _call_arguments(self)

    def key_variables(self) -> list[str]:
        """Those of the environment from which it takes its key."""
        if self.api_key:
            return []
        with _translated_errors(self):
            variable = f"{load_litellm().get_llm_provider(_routed_name(self))[1].upper()}_API_KEY"
        return [variable] if os.environ.get(variable) else []

    def billing(self) -> Billing:
        """Who pays for a call. At a server of the user's own that is not known."""
        return Billing() if self.address else Billing("your API key", self.name)

    def payer(self) -> str:
        """That as a phrase, where the model's name does not tell."""
        return ""

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        with _translated_errors(self):
            arguments = _call_arguments(self)
            name = arguments["model"]
            max_tokens = min(max_tokens, _listed(name).get("max_output_tokens") or max_tokens)
            arguments |= {"messages": messages, "max_tokens": max_tokens}
            if "claude" in name and _listed(name).get("supports_prompt_caching"):  # others cache without being asked
                arguments["cache_control_injection_points"] = [{"location": "message", "role": "system"}]
            if name.startswith("ollama_chat/"):
                arguments |= _ollama_context(messages, max_tokens)
            response = _call(arguments, _reasoning(name, self.effort))
        text, ending = "", ""
        if response.choices:
            choice = response.choices[0]
            text, ending = choice.message.content or "", choice.finish_reason
            if ending == "content_filter" or getattr(choice.message, "refusal", None):
                raise Rejected(f"{self.name}: it refused the text", model=self.name)
        usage = getattr(response, "usage", None)
        tokens_in, tokens_out = getattr(usage, "prompt_tokens", 0), getattr(usage, "completion_tokens", 0)
        cost = getattr(response, "_hidden_params", {}).get("response_cost")  # where litellm's manual says to look
        return Completion(text, tokens_in or 0, tokens_out or 0, cost or None, cut_off=ending == "length")


class FunctionModel(Model):
    """A program's own function from messages to the reply's text. It may be a coroutine function."""

    def __init__(self, function: Callable[[list[dict[str, str]]], Any]) -> None:
        super().__init__(f"function/{getattr(function, '__name__', type(function).__name__)}")
        self._function = function

    def check(self) -> None:
        pass

    def key_variables(self) -> list[str]:
        return []

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        try:
            reply = self._function([dict(message) for message in messages])
            if isinstance(reply, Awaitable):
                reply = _awaited(reply)
        except ModelError:
            raise
        except Exception as error:
            raise failure(self.name, f"{type(error).__name__}: {error}", _status(error)) from error
        if not isinstance(reply, str):
            wrong = f"{self.name} must return the reply's text, not {type(reply).__name__}"
            raise ModelError(wrong, "no-text", model=self.name)
        return Completion(reply)


def _awaited(reply: Awaitable[Any]) -> Any:
    """In a thread of its own, since the caller's may be running an event loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, asyncio.wait_for(reply, None)).result()


def day_cost(name: str) -> str:
    """What a working day's rewrites cost with this model, or with the newest one whose name begins so."""
    from importlib.util import find_spec

    known: dict[str, Any] = {}
    with suppress(OSError, ValueError, AttributeError):  # litellm's list is read as a file, to spare its import
        known = json.loads(Path(str(find_spec("litellm").origin)).with_name(_PRICES).read_bytes())  # type: ignore[union-attr]
    versions = [other for other in known if re.fullmatch(rf"{re.escape(name)}(?:-\d){{1,2}}", other)]
    listed = known.get(name) or known.get(name.partition("/")[2]) or known.get(max(versions, default=""), {})
    cost = DAY_TOKENS[0] * listed.get("input_cost_per_token", 0) + DAY_TOKENS[1] * listed.get(
        "output_cost_per_token", 0
    )
    return f"about ${cost:.2f} a working day" if cost else f"about {sum(DAY_TOKENS):,} tokens a working day"


def without_credentials(text: str) -> str:
    """Each address in the text loses its user, password and query, where a key need not look like one."""
    return re.sub(r"""(?i)(https?://)(?:[^\s/?#]*@)?([^\s?'")]*)(?:\?[^\s'")]*)?""", r"\1\2", text)


def no_provider(name: str, prefix: str) -> ModelError:
    message = f"{name} names no provider; write it like {prefix}{name}, or see `memoir models`"
    return ModelError(message, "no-provider", model=name)


def failure(model: str, said: str, status: int = 0, pause: float = 0.0) -> ModelError:
    """The error for what a provider, a host or a function has said. `pause` is how long it asks to be left alone."""
    code = _code_of(said, status)
    detail = shorten(mask(without_credentials(said.partition(_TRACEBACK)[0] or said)), 240)
    kind = {"context-too-long": TooLong, "text-refused": Rejected}.get(code, ModelError)
    if kind is ModelError and (pause or code == "rate-limit"):  # an overloaded provider may also say when to come back
        kind = RateLimited
    answered = f"HTTP {status}: " if status and code not in ("no-server", "timeout") else ""
    error = kind(f"{model}: {CAUSES[code]} ({answered}{detail})", code, model=model, detail=detail)
    if isinstance(error, RateLimited):
        error.retry_after = pause
    return error


def stream(
    model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]], show: Callable[[str], None]
) -> dict[str, Any]:
    """Pass the reply's text to `show` as it arrives, and return the whole message with its `tool_calls`, if any."""
    with _translated_errors(model):
        pieces = iter(_open_stream(model, messages, tools))
    chunks = []
    while True:
        # `show` stays outside, so that a closed pipe is not blamed on the model.
        with _translated_errors(model):
            chunk = next(pieces, None)
        if chunk is None:
            break
        chunks.append(chunk)
        if chunk.choices and (text := chunk.choices[0].delta.content):
            show(text)
    with _translated_errors(model):
        whole: Any = load_litellm().stream_chunk_builder(chunks)
        message: dict[str, Any] = whole.choices[0].message.model_dump(exclude_none=True) if whole else {}
    if not (message.get("content") or message.get("tool_calls")):
        raise ModelError(f"{model.name}: the reply was empty", "no-text", model=model.name)
    return {"content": None} | message


def generate(model: Model, prompt: str, size: str, max_bytes: int) -> bytes:
    """A picture. One that must be fetched is read to one byte past `max_bytes`, so that the caller can refuse it."""
    with _translated_errors(model):
        pictures = load_litellm().image_generation(prompt=prompt, size=size, **_call_arguments(model)).data
        if pictures and pictures[0].b64_json:
            return b64decode(pictures[0].b64_json)
        if pictures and (pictures[0].url or "").startswith(("https://", "http://")):
            with urlopen(pictures[0].url, timeout=model.timeout) as response:
                return bytes(response.read(max_bytes + 1))
    raise ModelError(f"{model.name} returned no picture", "no-picture", model=model.name)


@cache
def load_litellm() -> Any:
    """litellm, set to fetch nothing of its own accord. The switches for that are set only while it is imported."""
    with _IMPORTING, _lent_variables(_IMPORT_SWITCHES):
        import litellm
        from litellm.anthropic_beta_headers_manager import reload_beta_headers_config

        reload_beta_headers_config()  # loads the bundled list; a later first use would download it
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


def _call_arguments(model: Model) -> dict[str, Any]:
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
        variable = " or ".join(missing)
        raise ModelError(f"{model.name} needs a key: set {variable}", "no-key", model=model.name, variable=variable)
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
        raise no_provider(name, "openai/") from None
    return name


def _listed(name: str) -> dict[str, Any]:
    """What litellm's list says about the model. It has only some."""
    known = load_litellm().model_cost
    return known.get(name) or known.get(name.partition("/")[2]) or {}


def _ollama_context(messages: list[dict[str, str]], max_tokens: int) -> dict[str, Any]:
    """Ollama's default context is small, and unless told otherwise it silently drops what does not fit."""
    prompt = sum(count_tokens(message["content"]) for message in messages)
    needed = prompt * 5 // 4 + min(max_tokens, prompt)
    # A power of two, because each new size makes Ollama load the model again.
    size = max(_OLLAMA_CONTEXT, 1 << needed.bit_length())
    return {"num_ctx": size, "extra_body": {"truncate": False, "shift": False}}


def _reasoning(name: str, effort: str) -> dict[str, Any]:
    """The arguments for this effort. A model that cannot stop reasoning is asked for as little as it takes."""
    if effort == "none":
        return {}
    if effort != "off":
        return {"reasoning_effort": effort}
    listed = _listed(name)
    if listed.get("supports_none_reasoning_effort") is False or "gpt-oss" in name:
        return {"reasoning_effort": "minimal" if listed.get("supports_minimal_reasoning_effort") else "low"}
    if switch := _REASONING_OFF.get(name.partition("/")[0]):
        return {"extra_body": dict(switch)}
    return {"reasoning_effort": "none"}


def _call(arguments: dict[str, Any], reasoning: dict[str, Any]) -> Any:
    """Call the model. If the provider rejects the output budget or the reasoning arguments, try again with less."""
    try:
        return load_litellm().completion(**arguments, **reasoning)
    except Exception as error:
        if _status(error) not in _BAD_REQUEST:
            raise
        if "max_tokens" in arguments and re.search(_OUTPUT_BUDGET, str(error)):
            arguments = {name: value for name, value in arguments.items() if name != "max_tokens"}
        elif not reasoning or _code_of(str(error), _status(error)) != "model":
            raise
        elif reasoning.get("reasoning_effort") == "none" and re.search(r"\blow\b|cannot be disabled", str(error)):
            reasoning = {"reasoning_effort": "low"}
        else:
            reasoning = {}
    return _call(arguments, reasoning)


def _open_stream(model: Model, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> Any:
    arguments = _call_arguments(model) | {"messages": messages, "stream": True}
    try:
        return load_litellm().completion(**arguments, tools=tools or None)
    except Exception as error:
        # Many local models take no tools. Memory reaches them all the same.
        if tools and _status(error) in _BAD_REQUEST and "tool" in str(error).lower():
            return load_litellm().completion(**arguments)
        raise


@contextmanager
def _translated_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # litellm's errors share no base, and some are bare exceptions
        raise _translated(model, error) from error


def _translated(model: Model, error: Exception) -> ModelError:
    exceptions, status = load_litellm().exceptions, _status(error)
    said = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception)(?::| -) )+", "", str(error))
    if model.api_key:
        said = said.replace(model.api_key, "[key]")
    if isinstance(error, exceptions.ContextWindowExceededError) and not re.search(_OVERFLOW, said):
        said = f"context window exceeded: {said}"
    elif isinstance(error, exceptions.ContentPolicyViolationError) and not re.search(_REFUSAL, said):
        said = f"content policy: {said}"
    elif re.search(_NO_SERVER, said) and model.address:
        said = f"{without_credentials(model.address)}: {said}"
    return failure(model.name, said, status, _retry_after(error))


def _code_of(said: str, status: int) -> str:
    """Providers give one fault under many statuses, so their words come first."""
    by_words = {"payment": _NO_CREDIT}
    if status != 429:
        by_words |= {"context-too-long": _OVERFLOW, "text-refused": _REFUSAL, "key-rejected": _BAD_KEY}
    if status in _BAD_REQUEST:
        by_words |= {"no-such-model": _BAD_MODEL}
    if status in (0, 404, 422, 500):  # litellm reports what goes wrong on this side as 500
        by_words |= {"provider-down": _GATEWAY, "not-a-model": _NO_REPLY, "no-server": _NO_SERVER}
    by_status = _BY_STATUS.get(status, "provider-down" if status >= 500 else "model")
    return next((code for code, words in by_words.items() if re.search(words, said)), by_status)


def _retry_after(error: Exception) -> float:
    """The header is a number of seconds or a date."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = str(headers.get("retry-after", "")).strip()
    if re.fullmatch(r"\d{1,9}(?:\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else 0.0


def _status(error: Exception) -> int:
    status = getattr(error, "status_code", 0)
    return status if isinstance(status, int) else 0
