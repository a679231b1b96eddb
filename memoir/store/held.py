"""What the start hook tells of the review list. It loads little, and never fails over a damaged list."""

from contextlib import suppress
from typing import Any

from memoir.book.model import Entry
from memoir.errors import StorageError
from memoir.store.files import damaged, read_kept_state, read_state
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.state import REVIEW
from memoir.text.secrets import mask
from memoir.text.sentences import shorten

HELD, DONE = "held", "done"
_QUOTED_CHARS = 80
_ITEM_KEYS = {"id", "state", "kind", "before", "after", "evidence", "merged", "project", "category"}


def damage(layout: Layout) -> str:
    """Why the list cannot be read, which stops rewrites. Empty if it can."""
    path = REVIEW.path(layout)
    try:
        for item in read_kept_state(path).get("items", ()):
            if not _ITEM_KEYS.issubset(item):
                raise damaged(path)
            for entry in filter(None, [item["before"], item["after"], *item["merged"]]):
                Entry(**entry)
    except StorageError as error:
        return str(error)
    except TypeError:
        return str(damaged(path))
    return ""


def held_count(layout: Layout) -> int:
    """How many proposals wait for the owner's yes."""
    return len(_items(layout, HELD))


def held_lines(layout: Layout) -> list[str]:
    """One for each proposal that waits. They may hold planted text, so they are for the user and never for a model."""
    with suppress(LookupError, TypeError):
        held = _items(layout, HELD)
        return [f"{item['id']} {item['kind']}: {_quoted(item['after'] or item['before'])}" for item in held]
    return []


def news(layout: Layout, since: float) -> str:
    """One line on the user's statements that a model has retired or changed since then. Empty if there are none."""
    with suppress(LookupError, TypeError):
        items = [item for item in _items(layout, DONE) if item["time"] > since]
        now = read_index(layout, lambda index: index.by_ids(item["before"]["id"] for item in items)) if items else {}
        if standing := [item for item in items if not reads_as(Entry(**item["before"]), now.get(item["before"]["id"]))]:
            more = f", and changed {len(standing) - 1} more of your statements" if standing[1:] else ""
            return f"memoir {_described(standing[-1])}{more}. `memoir review` can take that back."
    return ""


def _described(item: dict[str, Any]) -> str:
    old = _quoted(item["before"])
    if not item["after"] or item["kind"] == "archived":
        return f"retired {old}"
    return f"set an end to {old}" if item["kind"] == "updated" else f"changed {old} to {_quoted(item['after'])}"


def _quoted(entry: dict[str, Any]) -> str:
    return f"“{shorten(mask(entry['text']), _QUOTED_CHARS)}”"


def reads_as(entry: Entry | None, other: Entry | None) -> bool:
    """Whether an agent would be told the same by both."""
    if entry is None or other is None:
        return entry is other
    return (entry.text, entry.until, entry.archived) == (other.text, other.until, other.archived)


def _items(layout: Layout, state: str) -> list[dict[str, Any]]:
    items = read_state(REVIEW.path(layout)).get("items")
    return (
        [item for item in items if isinstance(item, dict) and item.get("state") == state]
        if isinstance(items, list)
        else []
    )
