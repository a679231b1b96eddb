"""`Memoir.models`: finding a model for the book, and trying it."""

import builtins
import time
from collections.abc import Callable, Mapping
from typing import Any

from memoir.errors import InvalidInput, ModelError
from memoir.inbox.ledger import Ledger
from memoir.llm.choice import model_of, reachable_models
from memoir.llm.model import Billing, Model
from memoir.store.layout import Layout
from memoir.store.settings import Settings, checked, known_key

_TEST = [{"role": "user", "content": "Reply with the one word: ready"}]
_TEST_TOKENS = 2000  # room for a model that reasons first


class Models:
    def __init__(self, settings: Settings, model: Callable[[], Model], layout: Layout) -> None:
        self._settings, self._model, self._layout = settings, model, layout

    def list(self) -> builtins.list[dict[str, str]]:
        """What the keys in the environment, `apiBase`, Ollama and installed hosts offer: each `model` and its `via`."""
        return reachable_models(self._settings["apiBase"])

    def test(self) -> dict[str, Any]:
        """Make one short call that holds nothing of the book. Returns the `model` and the `seconds` it took."""
        model, began = self._model(), time.monotonic()
        if not model.name:
            raise InvalidInput("no model is set", "no-model")
        if not model.complete(_TEST, _TEST_TOKENS).text.strip():
            raise ModelError(
                f"{model.name} answered with no text; try turning reasoning off", "no-text", model=model.name
            )
        Ledger(self._layout, time.time()).model_answered()
        return {"model": model.name, "seconds": round(time.monotonic() - began, 1)}

    def download(self, changes: Mapping[str, Any] | None = None) -> None:
        """Fetch the models for search by meaning, if the settings, with these `changes`, switch that on."""
        wanted = self._settings.to_dict()
        for key, value in (changes or {}).items():
            wanted[known_key(key)] = checked(known_key(key), value)
        if wanted["semantic"]:
            from memoir.recall.semantic import download

            download(wanted)

    def billing(self, model: str) -> Billing:
        """Who would pay for this model, and whether by the token."""
        return model_of(self._settings.to_dict() | {"model": model}).billing()

    def payer(self, model: str = "") -> str:
        """On whose account the book's model, or this one, is called. Empty where its name makes that plain."""
        if model:
            return model_of(self._settings.to_dict() | {"model": model}).payer()
        return self._model().payer() if self._settings["model"] else ""
