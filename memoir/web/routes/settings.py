"""How memoir is set up and how it is doing: settings, the model and the companion."""

from hashlib import blake2b
from typing import Any

from starlette.responses import Response

from memoir.api.doors import SPECS, checked, known_key, require_enabled
from memoir.companion.avatars import MAX_UPLOAD_BYTES, Avatar
from memoir.errors import InvalidInput
from memoir.web.calls import TEXT, Call, Endpoint, described

_PICTURES = ("image/", "application/octet-stream")


# Settings


def read_settings(call: Call) -> dict[str, Any]:
    settings = {}
    for row in call.memory.settings.describe():
        spec = SPECS[row["key"]]
        setting = {"value": row["value"], "origin": row["origin"]}
        if spec.choices:
            setting["choices"] = spec.choices
        elif spec.bounds != (0, 0):
            setting["range"] = spec.bounds
        settings[row["key"]] = setting
    return settings


def check_settings(call: Call) -> dict[str, Any]:
    """What these values mean and would delete. Nothing is stored."""
    values = {known_key(key): checked(known_key(key), value) for key, value in call.body().items()}
    days = values.get("conversationDays")
    return {"values": values, "expiring": call.memory.conversations_overview(days=days)["expiring"] if days else 0}


def problems(call: Call) -> list[dict[str, Any]]:
    errors = list(call.memory.files.errors().values())
    try:
        call.memory.settings.to_dict()
    except InvalidInput as error:
        errors.append(error)
    return [described(error) for error in errors]


def update_settings(call: Call) -> dict[str, Any]:
    values = call.body()
    if values.get("enabled") is not True:
        require_enabled(call.memory.settings)
    call.memory.settings.update(values)
    if "pet" in values:
        call.memory.hosts.refresh()
    return read_settings(call)


# The companion


def list_shells(call: Call) -> list[dict[str, Any]]:
    shells = []
    for shell in call.memory.companion.shells():
        avatar = call.memory.companion.avatar(shell.id)
        face = {"url": f"/api/avatars/{shell.id}?v={_version(avatar)}", "origin": avatar.origin}
        shells.append(shell._asdict() | {"avatar": face})
    return shells


def change_shell(call: Call) -> list[dict[str, Any]]:
    call.fields(name=TEXT, style=TEXT)
    # The body itself, since here a null means the default.
    call.memory.companion.change(call.part("shell"), **call.body())
    return list_shells(call)


def presence(call: Call) -> dict[str, Any]:
    values = call.memory.settings.to_dict()
    now = call.memory.companion.presence()
    return {"on": values["pet"] and values["enabled"], **now._asdict()}


def show_avatar(call: Call) -> Response:
    avatar = call.memory.companion.avatar(call.part("shell"))
    headers = {"ETag": f'"{_version(avatar)}"'}
    known = {tag.strip().removeprefix("W/") for tag in call.request.headers.get("if-none-match", "").split(",")}
    if known & {headers["ETag"], "*"}:
        return Response(status_code=304, headers=headers)
    return Response(avatar.content, headers=headers, media_type=avatar.media_type)


def upload_avatar(call: Call) -> list[dict[str, Any]]:
    call.memory.companion.set_avatar(call.part("shell"), call.content)
    return list_shells(call)


def reset_avatar(call: Call) -> list[dict[str, Any]]:
    call.memory.companion.set_avatar(call.part("shell"), None)
    return list_shells(call)


def _version(avatar: Avatar) -> str:
    return blake2b(avatar.content, digest_size=8).hexdigest()


ENDPOINTS = [
    Endpoint("GET", "/status", lambda call: call.memory.status()),
    Endpoint("GET", "/problems", problems),
    Endpoint("GET", "/settings", read_settings),
    Endpoint("PATCH", "/settings", update_settings, while_off=True),
    Endpoint("POST", "/settings/check", check_settings),
    Endpoint("GET", "/models", lambda call: call.memory.models.list()),
    Endpoint("POST", "/models/test", lambda call: call.memory.models.test()),
    Endpoint("GET", "/shells", list_shells),
    Endpoint("PATCH", "/shells/{shell}", change_shell),
    Endpoint("GET", "/presence", presence),
    Endpoint("GET", "/avatars/{shell}", show_avatar),
    Endpoint("PUT", "/avatars/{shell}", upload_avatar, MAX_UPLOAD_BYTES, _PICTURES),
    Endpoint("DELETE", "/avatars/{shell}", reset_avatar),
]
