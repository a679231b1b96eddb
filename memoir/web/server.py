"""The application, and the server that runs it on loopback."""

import errno
import mimetypes
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from memoir.api import Memoir
from memoir.errors import Refused
from memoir.store.layout import Layout
from memoir.web.calls import failure, route
from memoir.web.gate import Gate, book_token
from memoir.web.live import Live
from memoir.web.routes import categories, companion, entries, history, rewriting, sessions, settings

LOOPBACK = "127.0.0.1"
ASSETS = Path(__file__).with_name("assets")
ENDPOINTS = [
    endpoint
    for topic in (entries, categories, history, rewriting, settings, sessions, companion)
    for endpoint in topic.ENDPOINTS
]

# The Windows registry often calls these text/plain, and a browser then refuses them.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


class PageServer(uvicorn.Server):
    """It listens from the moment it is made, so its address works as soon as it is known."""

    def __init__(self, memory: Memoir, port: int) -> None:
        layout = Layout(memory.path)
        token = book_token(layout)
        self._listener = _listen(port)
        self._live = Live(layout)
        self._gate = Gate(_application(memory, self._live), token)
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
        """For a browser's command line, which other users of the machine can read."""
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
    routes: list[BaseRoute] = [
        Route("/", lambda _: FileResponse(ASSETS / "index.html")),
        Mount("/assets", StaticFiles(directory=ASSETS)),
        Route("/api/events", live.stream),
        *(route(endpoint, memory) for endpoint in ENDPOINTS),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})


def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return failure(error.status_code, f"{request.method} {request.url.path}: {error.detail.lower()}")
