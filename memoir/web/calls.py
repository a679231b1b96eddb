"""Runs a plain function as a route: checks the request's size and fields, and turns errors into HTTP statuses."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from memoir.api.doors import report_fault, require_enabled
from memoir.api.memoir import Memoir
from memoir.companion.avatars import TooLarge
from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError, NotFound, Refused
from memoir.text.sentences import shorten

JSON = ("application/json",)
MAX_BODY_BYTES = 64 * 1024
_STATUSES = {TooLarge: 413, InvalidInput: 400, Refused: 403, NotFound: 404, Conflict: 409, ModelError: 502}


class Kind(NamedTuple):
    """What a field may hold."""

    name: str
    holds: Callable[[Any], bool]


TEXT = Kind("a text", lambda value: isinstance(value, str))
NUMBER = Kind("a whole number", lambda value: type(value) is int)
FLAG = Kind("true or false", lambda value: isinstance(value, bool))
TEXTS = Kind("a list of texts", lambda value: isinstance(value, list) and all(map(TEXT.holds, value)))


@dataclass(frozen=True)
class Call:
    """One request, with the book that it is for."""

    memory: Memoir
    request: Request
    content: bytes

    def part(self, name: str) -> str:
        """What stands for `{name}` in the route's path."""
        return str(self.request.path_params[name])

    def text(self, name: str) -> str:
        """A field of the query string. `number` and `flag` read it too."""
        return self.request.query_params.get(name, "")

    def number(self, name: str, default: int) -> int:
        if not re.fullmatch(r"[0-9]{0,9}", self.text(name)):
            raise InvalidInput(f"{name} must be a whole number, not {shorten(self.text(name), 40)!r}")
        return int(self.text(name) or default)

    def limit(self) -> int | None:
        """The query's `limit`, for a list that is whole without one."""
        return self.number("limit", 0) if self.text("limit") else None

    def flag(self, name: str) -> bool:
        if self.text(name) not in ("", "true", "false"):
            raise InvalidInput(f"{name} must be true or false, not {shorten(self.text(name), 40)!r}")
        return self.text(name) == "true"

    def body(self) -> dict[str, Any]:
        try:
            body = json.loads(self.content or b"{}")
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"the body is not JSON: {error}") from None
        if not isinstance(body, dict):
            raise InvalidInput("the body must be a JSON object")
        return body

    def fields(self, required: Mapping[str, Kind] | None = None, /, **optional: Kind) -> dict[str, Any]:
        """The fields of the JSON body, each checked against its kind. A null counts as left out."""
        body, kinds = self.body(), {**(required or {}), **optional}
        for name, value in body.items():
            if name not in kinds:
                raise InvalidInput(f"there is no field {shorten(name, 40)!r}; expected {', '.join(kinds) or 'none'}")
            if value is not None and not kinds[name].holds(value):
                raise InvalidInput(f"{name} must be {kinds[name].name}")
        if missing := [name for name in required or () if body.get(name) is None]:
            raise InvalidInput(f"the field {missing[0]} is missing")
        return {name: value for name, value in body.items() if value is not None}


class Endpoint(NamedTuple):
    method: str
    path: str  # below /api
    handler: Callable[[Call], Any]  # returns a Response, or what becomes its JSON
    limit: int = MAX_BODY_BYTES
    accepts: tuple[str, ...] = JSON  # media types; one that ends in a slash is a family
    while_off: bool = False  # works with the master switch off, as every GET does


def reply(data: Any, status: int = 200) -> Response:
    # A lone surrogate, as in a file name that is not UTF-8, becomes its JSON escape.
    content = json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(content, status, {"Cache-Control": "no-store"}, "application/json")


def described(error: MemoirError) -> dict[str, Any]:
    return {"error": str(error), "code": error.code, "details": error.details}


def failure(status: int, cause: str, code: str = "request") -> Response:
    """For what goes wrong before or beside a route's own work."""
    return reply(described(MemoirError(cause, code)), status)


def route(endpoint: Endpoint, memory: Memoir) -> Route:
    async def respond(request: Request) -> Response:
        try:
            content = await _read(request, endpoint.limit)
        except ClientDisconnect:
            return failure(400, "the body ended early")
        if content is None:
            return failure(413, f"the body is over the limit of {endpoint.limit:,} bytes", "large-body")
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_accepted = {media_type, media_type.partition("/")[0] + "/"} & set(endpoint.accepts)
        if (content or media_type) and endpoint.method != "GET" and not is_accepted:
            wanted = " or ".join(f"{kind}*" if kind.endswith("/") else kind for kind in endpoint.accepts)
            return failure(415, f"the Content-Type must be {wanted}")
        return await run_in_threadpool(_run, endpoint, Call(memory, request, content))

    return Route(f"/api{endpoint.path}", respond, methods=[endpoint.method])


async def _read(request: Request, limit: int) -> bytes | None:
    """The request's body, or None as soon as it is known to be over the limit."""
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            return None
    return bytes(content)


def _run(endpoint: Endpoint, call: Call) -> Response:
    try:
        if endpoint.method != "GET" and not endpoint.while_off:
            require_enabled(call.memory.settings)
        result = endpoint.handler(call)
        return result if isinstance(result, Response) else reply(result)
    except MemoirError as error:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        return reply(described(error), status)
    except Exception as error:
        cause = f"unexpected {type(error).__name__} in {endpoint.method} /api{endpoint.path}: {error}"
        report_fault(call.memory.path, "page", cause)
        return failure(500, cause, "unexpected")
