"""Searching, reading and deleting the conversations that are kept."""

from typing import Any

from memoir.web.calls import Call, Endpoint


def search(call: Call) -> list[dict[str, Any]]:
    passages = call.memory.search(call.text("query"), limit=call.number("limit", 20), **_selection(call))
    return [
        passage.to_dict()
        | {
            "projectName": passage.project_name,
            "message": passage.message,
            "position": passage.position,
            "marks": passage.marks,
        }
        for passage in passages
    ]


def list_conversations(call: Call) -> list[dict[str, Any]]:
    found = call.memory.conversations(limit=call.limit(), offset=call.number("skip", 0), **_selection(call))
    return [
        one.to_dict() | {"projectName": one.project_name, "messages": one.messages, "opening": one.opening}
        for one in found
    ]


def read(call: Call) -> dict[str, Any]:
    return call.memory.conversation(call.part("id"), start=call.number("skip", 0), limit=call.limit()).to_dict()


def delete(call: Call) -> dict[str, Any]:
    call.memory.delete_conversation(call.part("id"))
    return {"ok": True}


def _selection(call: Call) -> dict[str, Any]:
    return {name: call.text(name) for name in ("project", "since", "until") if call.text(name)}


ENDPOINTS = [
    Endpoint("GET", "/search", search),
    Endpoint("GET", "/conversations", list_conversations),
    Endpoint("GET", "/conversations/overview", lambda call: call.memory.conversations_overview()),
    Endpoint("GET", "/conversations/{id}", read),
    Endpoint("DELETE", "/conversations/{id}", delete),
]
