"""Counting the proposals that wait for the owner. The start hook calls this, so it loads little."""

from memoir.store.files import read_state
from memoir.store.layout import Layout

REVIEW_FILE = "review.json"
HELD, DONE = "held", "done"


def held_count(layout: Layout) -> int:
    items = read_state(layout.state / REVIEW_FILE).get("items")
    return sum(isinstance(item, dict) and item.get("state") == HELD for item in items) if isinstance(items, list) else 0
