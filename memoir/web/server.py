"""The application, and the server that runs it on loopback."""

import errno
import socket

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memoir.api.doors import page_token
from memoir.api.memoir import Memoir
from memoir.errors import Refused
from memoir.web.calls import failure, route
from memoir.web.gate import Gate
from memoir.web.live import Live
from memoir.web.pages import asset_routes
from memoir.web.routes import ENDPOINTS

LOOPBACK = "127.0.0.1"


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
    routes = [*asset_routes(), Route("/api/events", live.stream), *(route(one, memory) for one in ENDPOINTS)]
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})


def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return failure(error.status_code, f"{request.method} {request.url.path}: {error.detail.lower()}")
