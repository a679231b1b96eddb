"""Calls through litellm. Importing this module takes seconds, so only code that calls a model does."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from memoir.errors import ModelError
from memoir.llm.host import PROGRAMS
from memoir.llm.model import HOST_PREFIX, Completion, Model, Rejected, TooLong
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.words import count_tokens

# Without these, importing litellm downloads price lists and reads the nearest `.env`.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm as litellm  # other modules take it from here, set up
import openai

litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.ERROR)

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


def complete(model: Model, messages: list[dict[str, str]], max_tokens: int) -> Completion:
    with translated_errors(model):
        arguments = call_arguments(model)
        arguments["messages"] = messages
        with suppress(Exception):  # litellm knows the limits of some models only
            max_tokens = min(max_tokens, litellm.model_cost[_listed_name(arguments["model"])]["max_output_tokens"])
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
        return litellm.completion(**arguments)
    except openai.OpenAIError as error:
        is_budget = re.search(r"max_(?:completion_|output_|new_)?tokens|in the completion", str(error))
        suspect = "max_tokens" if is_budget else "reasoning_effort"
        too_long = isinstance(error, litellm.exceptions.ContextWindowExceededError) and not is_budget
        if getattr(error, "status_code", 0) not in (400, 422) or suspect not in arguments or too_long:
            raise
    return _call({name: value for name, value in arguments.items() if name != suspect})


def call_arguments(model: Model) -> dict[str, Any]:
    """What every litellm call for this model is given."""
    name = model.name
    if name.startswith("ollama/"):
        name = name.replace("ollama/", "ollama_chat/", 1)  # the other route mangles a chat into one prompt
    try:
        provider = litellm.get_llm_provider(name)[1]
    except litellm.exceptions.BadRequestError:
        if not model.api_base:
            example = HOST_PREFIX + name if name in PROGRAMS else f"openai/{name}"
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
    missing = litellm.validate_environment(name)["missing_keys"]
    if model.api_key:
        arguments["api_key"] = model.api_key
    elif keys := [key for key in missing if key.endswith("_API_KEY")]:
        if not model.api_base:
            raise ModelError(f"{model.name} needs a key: set {' or '.join(keys)}")
        arguments["api_key"] = "none"  # a local server needs none, but the client insists
    return arguments


def _listed_name(name: str) -> str:
    return name if name in litellm.model_cost else name.partition("/")[2]


@contextmanager
def translated_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # litellm's errors share no base, and some are bare exceptions
        detail = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception)(?::| -) )+", "", str(error))
        detail = shorten(mask(detail.replace(model.api_key, "[key]") if model.api_key else detail), 240)
        if isinstance(error, litellm.exceptions.ContextWindowExceededError):
            raise TooLong(f"{model.name}: the request is too long for it ({detail})") from error
        if isinstance(error, litellm.exceptions.ContentPolicyViolationError) or re.search(_FILTERED, str(error)):
            raise Rejected(f"{model.name}: its content filter turned the text down ({detail})") from error
        status = getattr(error, "status_code", 0)
        if "connection error" in detail.lower() or "refused" in detail.lower():
            raise ModelError(f"{model.name}: cannot reach {model.api_base or 'its server'} ({detail})") from error
        cause = _CAUSES.get(status, "the call failed")
        code = "timeout" if status == 408 else f"HTTP {status}" if status else type(error).__name__
        raise ModelError(f"{model.name}: {cause} ({code}: {detail})") from error
