"""What a browser is served: the page's files or, with no valid token, a page that says what to run."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from memoir.api.doors import LOCALES

ASSETS = Path(__file__).with_name("assets")
_LINKED = "linked"

# Not from `mimetypes`: the Windows registry often says text/plain, and a browser then refuses the file.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}

# A browser leaves the strict cookie out when a link on another site leads here. It sends it when this page asks again.
_ASK_AGAIN = f'location.replace("/?{_LINKED}&" + location.search.slice(1) + location.hash)'
_LOCKED = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>memoir</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<script>{script}</script>
<main class="locked"><h1>{title}</h1><p>{remedy}</p><code>memoir serve</code></main>
"""


def asset_routes() -> list[Route]:
    files = (file for file in ASSETS.rglob("*") if file.suffix in _MEDIA_TYPES)
    assets = (_asset(f"/assets/{file.relative_to(ASSETS).as_posix()}", file) for file in files)
    return [_asset("/", ASSETS / "index.html"), *assets]


def _asset(path: str, file: Path) -> Route:
    """Serves a file from memory: the page asks for thirty small files, and a trip to a thread for each delays it."""
    content = file.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, serve)


def locked_page(request: Request) -> Response:
    """It is whole in itself, because the assets need the token too. It tells nothing of the book or its settings."""
    wanted = (tag.strip()[:2].lower() for tag in request.headers.get("accept-language", "").split(","))
    language = next((code for code in wanted if code in LOCALES), "en")
    words = json.loads((ASSETS / "locales" / f"{language}.json").read_bytes())
    style = (ASSETS / "css" / "base.css").read_text("utf-8")
    is_linked = request.headers.get("sec-fetch-site") == "cross-site" and _LINKED not in request.query_params
    script = _ASK_AGAIN if is_linked else ""
    page = _LOCKED.format(
        language=language, style=style, script=script, title=escape(words["locked"]), remedy=escape(words["locked.how"])
    )
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return HTMLResponse(page, 401, {"Content-Security-Policy": policy, "Cache-Control": "no-store"})


def _hash(source: str) -> str:
    """How a content security policy names one inline script or style."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
