"""The model that the user chose."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memoir.errors import ModelError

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

    @classmethod
    def of(cls, settings: Mapping[str, Any], api_key: str = "") -> "Model":
        effort, timeout = settings["distillReasoningEffort"], settings["distillTimeoutMs"] / 1000
        return cls(settings["model"], settings["apiBase"], api_key, effort, timeout)

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        """Raises ModelError with the cause."""
        if self.name.startswith(HOST_PREFIX):
            from memoir.llm import host

            return host.complete(self, messages)
        from memoir.llm import provider

        return provider.complete(self, messages, max_tokens)
