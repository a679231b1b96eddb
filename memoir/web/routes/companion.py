"""The shells, their faces and their presence."""

from hashlib import blake2b
from typing import Any

from starlette.responses import Response

from memoir.companion.avatars import MAX_UPLOAD_BYTES, Avatar
from memoir.web.calls import TEXT, Call, Endpoint

_PICTURES = ("image/", "application/octet-stream")


def list_shells(call: Call) -> list[dict[str, Any]]:
    described = []
    for shell in call.memory.companion.shells():
        avatar = call.memory.companion.avatar(shell.id)
        face = {"url": f"/api/avatars/{shell.id}?v={_version(avatar)}", "origin": avatar.origin}
        described.append(shell._asdict() | {"avatar": face})
    return described


def change(call: Call) -> list[dict[str, Any]]:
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
    Endpoint("GET", "/shells", list_shells),
    Endpoint("PATCH", "/shells/{shell}", change),
    Endpoint("GET", "/presence", presence),
    Endpoint("GET", "/avatars/{shell}", show_avatar),
    Endpoint("PUT", "/avatars/{shell}", upload_avatar, MAX_UPLOAD_BYTES, _PICTURES),
    Endpoint("DELETE", "/avatars/{shell}", reset_avatar),
]
