"""Lets a request in only if it has the book's token and does not come from another site."""

import re
import secrets
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoir.errors import MemoirError
from memoir.text.message import digest
from memoir.text.times import DAY
from memoir.web.calls import failure
from memoir.web.pages import locked_page

_COOKIE_LIFE = int(30 * DAY)
# Any port, so that a forwarded one works. Checking the name stops DNS rebinding.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Gate:
    def __init__(self, app: ASGIApp, read_token: Callable[[], str]) -> None:
        """The token is read for each request, so that deleting its file revokes it at once."""
        self._app, self._read_token = app, read_token
        self._ticket = ""

    def new_ticket(self) -> str:
        """A secret that opens the page in place of the token, but only once."""
        self._ticket = secrets.token_urlsafe(32)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            answer = self._intercept(Request(scope)) or self._app
        except MemoirError as error:
            answer = failure(500, str(error))
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """The answer to a request that does not go on to the application."""
        host = request.headers.get("host", "")
        if not _HOST.fullmatch(host):
            return failure(403, "the Host header must be 127.0.0.1 or localhost")
        is_page = request.method == "GET" and request.scope["path"] == "/"
        # A link may lead to the page. Nothing else is for other sites, and another port is another site.
        is_foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_page
        if is_foreign or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return failure(403, "requests from another origin are refused")
        token = self._read_token()
        cookie = f"memoir-{digest(token, size=4)}"  # named for the book, since all ports share their cookies
        offered = request.query_params.get("token", "") if is_page else ""
        if _same(offered, self._ticket):
            self._ticket, offered = "", token
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        has_token = _same(offered, token) or (scheme.lower() == "bearer" and _same(bearer.strip(), token))
        # Every port of this host is sent the cookie, so alone it opens only the page's own files. The API also wants
        # the key, which the page keeps where no other port can read it. Neither gives the token away.
        pass_, key = digest("cookie", token, size=32), digest("key", token, size=32)
        has_key = _same(request.query_params.get("key", ""), key)
        has_pass = _same(request.cookies.get(cookie, ""), pass_)
        if not (has_token or (has_pass and (has_key or not request.scope["path"].startswith("/api")))):
            return _refusal(request, is_page)
        if not is_page or not request.query_params or (has_key and len(request.query_params) == 1):
            return None
        welcome = RedirectResponse(f"/?key={key}" if has_token or has_key else "/", 303)
        welcome.set_cookie(cookie, pass_, _COOKIE_LIFE, httponly=True, samesite="strict")
        return welcome


def _refusal(request: Request, is_page: bool) -> Response:
    if is_page and "text/html" in request.headers.get("accept", ""):
        refusal = locked_page(request)
    else:
        refusal = failure(401, "open the address that `memoir serve` printed, or send its token as a bearer")
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


def _same(given: str, secret: str) -> bool:
    return bool(secret) and secrets.compare_digest(given.encode(errors="replace"), secret.encode())
