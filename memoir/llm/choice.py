"""The model that the settings name, and the models that the user could choose."""

import json
import os
import shutil
from collections.abc import Mapping
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from memoir.errors import ModelError
from memoir.llm.headless import HostModel, host_models
from memoir.llm.model import HOST_PREFIX, KEY_FOR_MEMOIR, Model, load_litellm, without_credentials

_OLLAMA = "http://127.0.0.1:11434"


def model_of(settings: Mapping[str, Any], api_key: str = "") -> Model:
    name = settings["model"]
    # A host's name without the prefix is a slip, which HostModel explains.
    is_slip = HOST_PREFIX + name in host_models() and not settings["apiBase"]
    kind = HostModel if name.startswith(HOST_PREFIX) or is_slip else Model
    effort, timeout = settings["distillReasoningEffort"], settings["distillTimeoutMs"] / 1000
    return kind(name, settings["apiBase"], api_key or os.environ.get(KEY_FOR_MEMOIR, ""), effort, timeout)


def reachable_models(api_base: str = "") -> list[dict[str, str]]:
    """Each as its `model` string and what it is reached through. Only `api_base` and Ollama are asked."""
    served = {"apiBase": _served(api_base)} if api_base else {}
    hosts = [model for model, host in host_models().items() if shutil.which(host.program)]
    sources = served | {"Ollama": _ollama(), "an installed host": hosts} | _by_key()
    return [{"model": model, "via": via} for via, models in sources.items() for model in models]


def _get(url: str, key: str = "") -> dict[str, list[dict[str, str]]]:
    is_local = "//127.0.0.1" in url or "//localhost" in url
    opener = build_opener(ProxyHandler({})) if is_local else build_opener()
    request = Request(url, headers={"Authorization": f"Bearer {key}"} if key else {})
    with opener.open(request, timeout=5) as response:
        found: dict[str, list[dict[str, str]]] = json.load(response)
        return found


def _served(api_base: str) -> list[str]:
    base = api_base.rstrip("/")
    url = f"{base}/models" if base.count("/") > 2 else f"{base}/v1/models"
    try:
        return [f"openai/{model['id']}" for model in _get(url, os.environ.get("OPENAI_API_KEY", ""))["data"]]
    except (OSError, ValueError, LookupError, TypeError) as error:
        code = "no-server" if isinstance(error, OSError) and not isinstance(error, HTTPError) else "not-a-model"
        url, detail = without_credentials(url), without_credentials(str(error))
        raise ModelError(f"{url} did not list its models: {detail}", code, model=url, detail=detail) from error


def _ollama() -> list[str]:
    base = os.environ.get("OLLAMA_API_BASE") or (_OLLAMA if shutil.which("ollama") else "")
    if not base:
        return []
    try:
        return [f"ollama_chat/{model['name']}" for model in _get(f"{base.rstrip('/')}/api/tags")["models"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []  # installed, but not running


def _by_key() -> dict[str, list[str]]:
    """The chat models of each provider whose key is set. The list is litellm's, so no provider is contacted."""
    keys = sorted(name for name, value in os.environ.items() if name.endswith("_API_KEY") and value)
    if not keys:
        return {}
    litellm = load_litellm()
    found = {}
    for key in keys:
        provider = key.removesuffix("_API_KEY").lower()
        names = (name for name in litellm.models_by_provider.get(provider, ()) if not name.startswith("ft:"))
        chat = (name for name in names if litellm.model_cost.get(name, {}).get("mode") == "chat")
        found[key] = sorted({f"{provider}/{name.removeprefix(provider + '/')}" for name in chat})
    return found
