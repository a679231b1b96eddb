"""Creating, renaming, ordering and deleting categories."""

from typing import Any

from starlette.responses import Response

from memoir.web.calls import TEXT, TEXTS, Call, Endpoint, reply


def list_categories(call: Call) -> list[dict[str, Any]]:
    return call.memory.categories.list()


def create(call: Call) -> Response:
    name = call.memory.categories.create(**call.fields({"title": TEXT}, description=TEXT))
    return reply(next(category for category in list_categories(call) if category["name"] == name), 201)


def reorder(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.reorder(call.fields({"order": TEXTS})["order"])
    return list_categories(call)


def rename(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.rename(call.part("name"), **call.fields({"title": TEXT}))
    return list_categories(call)


def delete(call: Call) -> list[dict[str, Any]]:
    call.memory.categories.delete(call.part("name"))
    return list_categories(call)


ENDPOINTS = [
    Endpoint("GET", "/categories", list_categories),
    Endpoint("POST", "/categories", create),
    Endpoint("PATCH", "/categories", reorder),
    Endpoint("PATCH", "/categories/{name}", rename),
    Endpoint("DELETE", "/categories/{name}", delete),
]
