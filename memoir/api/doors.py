"""What memoir's own doors need beyond the public API. `memoir` does not export it."""

import re
import secrets
from pathlib import Path

from memoir.store.access import LOCAL, Identity, checked_identity
from memoir.store.faults import log_fault
from memoir.store.files import read_bytes, replace, storage_errors
from memoir.store.layout import Layout
from memoir.store.settings import LOCALES, SPECS, checked, known_key, require_enabled
from memoir.store.state import TOKEN

__all__ = [
    "LOCAL",
    "LOCALES",
    "SPECS",
    "Identity",
    "checked",
    "checked_identity",
    "known_key",
    "page_token",
    "report_fault",
    "require_enabled",
]


def page_token(book: Path) -> str:
    """The secret that opens the page and the HTTP API.

    It outlasts the server, so that programs keep working. Deleting its file revokes it.
    """
    from memoir.store.locks import locked

    layout = Layout(book)
    path = TOKEN.path(layout)
    with storage_errors():
        if not (token := _stored_token(path)):
            with locked(layout, "token"):
                token = _stored_token(path) or secrets.token_urlsafe(32)
                path.touch(mode=0o600)
                replace(path, token.encode() + b"\n")
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)
    return token


def _stored_token(path: Path) -> str:
    token = (read_bytes(path) or b"").decode("ascii", "replace").strip()
    return token if re.fullmatch(r"[\w-]{32,}", token, re.ASCII) else ""


def report_fault(book: Path, source: str, cause: object) -> None:
    """Log a failure that nobody was watching, for `memoir status` and `memoir doctor` to show. Never raises."""
    log_fault(Layout(book), source, cause)
