"""Which messages have been consumed, and by whom.

The cursor is a set of message keys. That way a message is consumed once, however many resumed, forked or
ingested copies of its conversation hold it.
"""

from collections.abc import Iterable

from memoir.store.files import append, read_bytes
from memoir.store.layout import Layout
from memoir.store.state import CONSUMED
from memoir.text.message import Message

# The rules and the model each consume a message once, so a model that is set later still gets it.
RULES = "r"
MODEL = "m"
WITHHELD = "x"  # said while memoir was off or by a stranger, so a copy of the transcript must not bring it in


def unconsumed(layout: Layout, consumer: str, messages: Iterable[Message]) -> list[Message]:
    unique = {message.key: message for message in messages}
    shards = {name: read_bytes(CONSUMED.path(layout, name)) or b"" for name in {key[:2] for key in unique}}
    return [message for key, message in unique.items() if f"{key}{consumer}\n".encode() not in shards[key[:2]]]


def consume(layout: Layout, marks: Iterable[str]) -> None:
    """Move the cursor past messages, each given as its key followed by its consumer. Safe to repeat."""
    shards: dict[str, str] = {}
    for mark in marks:
        shards[mark[:2]] = f"{shards.get(mark[:2], '')}{mark}\n"
    for name, lines in shards.items():
        CONSUMED.path(layout, name).parent.mkdir(exist_ok=True)
        append(CONSUMED.path(layout, name), lines, CONSUMED.max_bytes)
