"""Settings, and finding and testing a model."""

import time
from typing import Any

from memoir.errors import InvalidInput, ModelError
from memoir.models import model_of, reachable_models
from memoir.settings import SPECS, require_enabled
from memoir.web.calls import Call, Endpoint

_TEST = [{"role": "user", "content": "Reply with the one word: ready"}]
_TEST_TOKENS = 2000  # room for a model that reasons first


def read(call: Call) -> dict[str, Any]:
    described = {}
    for row in call.memory.settings.describe():
        spec = SPECS[row["key"]]
        allowed = {"choices": spec.choices} if spec.choices else {"range": spec.bounds} if spec.bounds[1] else {}
        described[row["key"]] = {"value": row["value"], "origin": row["origin"], **allowed}
    return described


def update(call: Call) -> dict[str, Any]:
    values = call.body()
    if values.get("enabled") is not True:
        require_enabled(call.memory.settings)
    call.memory.settings.update(values)
    return read(call)


def test_model(call: Call) -> dict[str, Any]:
    """One short call that holds nothing of the book."""
    model, began = model_of(call.memory.settings.to_dict()), time.monotonic()
    if not model.name:
        raise InvalidInput("no model is set")
    if not model.complete(_TEST, _TEST_TOKENS).text.strip():
        raise ModelError(f"{model.name} answered with no text; try turning reasoning off")
    return {"model": model.name, "seconds": round(time.monotonic() - began, 1)}


ENDPOINTS = [
    Endpoint("GET", "/settings", read),
    Endpoint("PATCH", "/settings", update, while_off=True),
    Endpoint("GET", "/models", lambda call: reachable_models(call.memory.settings["apiBase"])),
    Endpoint("POST", "/models/test", test_model),
]
