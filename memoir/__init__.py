"""Long-term memory for AI agents that its owner can read and correct.

The names in `__all__` are the public API. Every module in the package is private.
"""

from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError, NotFound, Refused, StorageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoir.api import Memoir
    from memoir.book.model import Entry
    from memoir.recall.context import Context
    from memoir.rewrite.report import Report
    from memoir.session import Session
    from memoir.store.changelog import Change

__all__ = [
    "Change",
    "Conflict",
    "Context",
    "Entry",
    "InvalidInput",
    "Memoir",
    "MemoirError",
    "ModelError",
    "NotFound",
    "Refused",
    "Report",
    "Session",
    "StorageError",
]
_HOMES = {
    "Memoir": "api",
    "Entry": "book.model",
    "Context": "recall.context",
    "Session": "session",
    "Report": "rewrite.report",
    "Change": "store.changelog",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, because every hook process imports this package.
    if name not in _HOMES:
        raise AttributeError(f"module 'memoir' has no attribute {name!r}")
    return getattr(__import__(f"memoir.{_HOMES[name]}", fromlist=[name]), name)
