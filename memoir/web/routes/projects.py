"""The projects that the book knows, their handovers, and sharing their entries with a team."""

from pathlib import Path
from typing import Any

from memoir.text.times import iso
from memoir.web.calls import TEXT, TEXTS, Call, Endpoint


def handovers(call: Call) -> list[dict[str, Any]]:
    latest = call.memory.handovers(call.text("project") or None, call.number("limit", 1))
    return [handover | {"time": iso(handover["time"])} for handover in latest]


def share(call: Call) -> dict[str, Any]:
    fields = call.fields({"ids": TEXTS, "project": TEXT}, to=TEXT)
    if "to" in fields:
        fields["to"] = Path(fields["project"], fields["to"])  # and not from wherever the server was started
    return call.memory.share(*fields.pop("ids"), **fields).to_dict()


ENDPOINTS = [
    Endpoint("GET", "/projects", lambda call: [project.to_dict() for project in call.memory.projects()]),
    Endpoint("GET", "/handovers", handovers),
    Endpoint("POST", "/share", share),
]
