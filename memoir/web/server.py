"""The application, and the server that runs it on loopback."""

import errno
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from memoir.api.doors import page_token
from memoir.api.memoir import Memoir
from memoir.errors import Refused
from memoir.web.calls import failure, route
from memoir.web.gate import Gate
from memoir.web.live import Live
from memoir.web.locked import ASSETS
from memoir.web.routes import (
    categories,
    companion,
    conversations,
    entries,
    history,
    projects,
    review,
    rewriting,
    sessions,
    settings,
)

LOOPBACK = "127.0.0.1"
ENDPOINTS = [
    endpoint
    for topic in (
        entries,
        categories,
        projects,
        review,
        conversations,
        history,
        rewriting,
        settings,
        sessions,
        companion,
    )
    for endpoint in topic.ENDPOINTS
]

# Not from `mimetypes`: the Windows registry often says text/plain, and a browser then refuses the file.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


class PageServer(uvicorn.Server):
    """It listens from the moment it is made, so its address works as soon as it is known."""

    def __init__(self, memory: Memoir, port: int) -> None:
        token = page_token(memory.path)
        self._listener = _listen(port)
        self._live = Live(memory)
        self._gate = Gate(_application(memory, self._live), lambda: page_token(memory.path))
        self.origin = f"http://{LOOPBACK}:{self._listener.getsockname()[1]}"
        self.address = f"{self.origin}/?token={token}"
        config = uvicorn.Config(
            self._gate,
            log_config=None,
            log_level="critical",
            access_log=False,  # it would show the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)

    def single_use_address(self) -> str:
        """An address that works once, for a browser's command line: other users of the machine can read that."""
        return f"{self.origin}/?token={self._gate.new_ticket()}"

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._live.start()
        await super().startup([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._live.stop()  # first, or the server would wait for streams that never end
        await super().shutdown([self._listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use, perhaps by another `memoir serve`" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise Refused(f"port {port} {cause}; choose another with --port, or any free one with --port 0") from None
    # asyncio sets this only on sockets of its own; without it each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(memory: Memoir, live: Live) -> Starlette:
    files = (file for file in ASSETS.rglob("*") if file.suffix in _MEDIA_TYPES)
    routes: list[BaseRoute] = [
        _asset("/", ASSETS / "index.html"),
        *(_asset(f"/assets/{file.relative_to(ASSETS).as_posix()}", file) for file in files),
        Route("/api/events", live.stream),
        *(route(endpoint, memory) for endpoint in ENDPOINTS),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})


def _asset(path: str, file: Path) -> Route:
    """Serves a file from memory: the page asks for thirty small files, and a trip to a thread for each delays it."""
    content = file.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, serve)


def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return failure(error.status_code, f"{request.method} {request.url.path}: {error.detail.lower()}")
