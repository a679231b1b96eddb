"""Settings, and finding and testing a model."""

from typing import Any

from memoir.api.doors import SPECS, require_enabled
from memoir.web.calls import Call, Endpoint


def read(call: Call) -> dict[str, Any]:
    described = {}
    for row in call.memory.settings.describe():
        spec = SPECS[row["key"]]
        setting = {"value": row["value"], "origin": row["origin"]}
        if spec.choices:
            setting["choices"] = spec.choices
        elif spec.bounds != (0, 0):
            setting["range"] = spec.bounds
        described[row["key"]] = setting
    return described


def update(call: Call) -> dict[str, Any]:
    values = call.body()
    if values.get("enabled") is not True:
        require_enabled(call.memory.settings)
    call.memory.settings.update(values)
    if "pet" in values:
        call.memory.hosts.refresh()
    return read(call)


ENDPOINTS = [
    Endpoint("GET", "/settings", read),
    Endpoint("PATCH", "/settings", update, while_off=True),
    Endpoint("GET", "/models", lambda call: call.memory.models.list()),
    Endpoint("POST", "/models/test", lambda call: call.memory.models.test()),
]
