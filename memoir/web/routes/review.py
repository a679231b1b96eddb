"""The review list: what a model did to the owner's words, and what is held until the owner decides."""

from typing import Any

from memoir import InvalidInput
from memoir.web.calls import TEXTS, Call, Endpoint


def list_items(call: Call) -> list[dict[str, Any]]:
    return [item.to_dict() for item in call.memory.review.list()]


def decide(call: Call) -> list[dict[str, Any]]:
    fields = call.fields(accept=TEXTS, reject=TEXTS)
    accepted, rejected = fields.get("accept"), fields.get("reject")
    if bool(accepted) == bool(rejected):
        raise InvalidInput("give the ids of items in either accept or reject")
    if accepted:
        call.memory.review.accept(*accepted)
    if rejected:
        call.memory.review.reject(*rejected)
    return list_items(call)


ENDPOINTS = [Endpoint("GET", "/review", list_items), Endpoint("POST", "/review", decide)]
