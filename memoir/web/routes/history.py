"""The book's past."""

from typing import Any

from memoir.web.calls import Call, Endpoint


def log(call: Call) -> list[dict[str, Any]]:
    return [change.to_dict() for change in call.memory.history.log(call.number("limit", 20), call.number("skip", 0))]


def undo(call: Call) -> list[dict[str, Any]]:
    return [change.to_dict() for change in call.memory.history.undo(call.part("change")).entries]


def why(call: Call) -> dict[str, Any]:
    provenance = call.memory.history.why(call.part("id"))
    exchange = call.memory.exchange(provenance.entry)
    return provenance.to_dict() | {"exchange": exchange.to_dict() if exchange else None}


ENDPOINTS = [
    Endpoint("GET", "/history", log),
    Endpoint("GET", "/history/pending", lambda call: [change.to_dict() for change in call.memory.history.pending()]),
    Endpoint("GET", "/history/growth", lambda call: call.memory.history.growth()),
    Endpoint("POST", "/history/{change}/undo", undo),
    Endpoint("GET", "/entries/{id}/why", why),
]
