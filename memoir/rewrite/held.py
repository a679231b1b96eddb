"""What the start hook tells of the review list. It loads little, and leaves a damaged list for `doctor` to name."""

from typing import Any

from memoir.book.model import Entry
from memoir.store.files import read_state
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.state import REVIEW
from memoir.text.secrets import mask
from memoir.text.sentences import shorten

HELD, DONE = "held", "done"
_QUOTED_CHARS = 60


def held_count(layout: Layout) -> int:
    """How many proposals wait for the owner's yes."""
    return len(_items(layout, HELD))


def news(layout: Layout, since: float) -> str:
    """One line on the user's statements that a model has retired or changed since then. Empty if there are none."""
    items = [item for item in _items(layout, DONE) if item.get("time", 0) > since and item.get("before")]
    if items:
        now = read_index(layout, lambda index: index.by_ids(item["before"]["id"] for item in items))
        items = [item for item in items if not _is_back(item["before"], now.get(item["before"]["id"]))]
    if not items:
        return ""
    old, new = (
        entry and shorten(mask(entry["text"]), _QUOTED_CHARS) for entry in map(items[-1].get, ("before", "after"))
    )
    change = f"changed “{old}” to “{new}”" if new and new != old else f"{'set an end to' if new else 'retired'} “{old}”"
    more = f", and changed {len(items) - 1} more of your statements" if items[1:] else ""
    return f"memoir {change}{more}. `memoir review` can take that back."


def _is_back(before: dict[str, Any], entry: Entry | None) -> bool:
    return entry is not None and (entry.text, entry.until, entry.archived) == (before["text"], before["until"], False)


def _items(layout: Layout, state: str) -> list[dict[str, Any]]:
    items = read_state(REVIEW.path(layout)).get("items")
    return (
        [item for item in items if isinstance(item, dict) and item.get("state") == state]
        if isinstance(items, list)
        else []
    )
