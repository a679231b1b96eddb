"""The guards as a pure function, for tests that need no disk and no server."""

from memoir.book.model import Category, Entry
from memoir.rewrite.guards import judge
from memoir.rewrite.proposal import Present
from memoir.rewrite.reply import read_reply
from memoir.rewrite.request import Request
from memoir.text.message import Message

NOW = 1_790_000_000.0
NOTES = Category("notes", "Notes")


def entries(*specs):
    """Each a text, or a text and a dict of further fields. They are `high` unless it says otherwise."""
    pairs = (spec if isinstance(spec, tuple) else (spec, {}) for spec in specs)
    return [
        Entry(f"{n:08x}", text, "notes", conf="high")._replace(**fields) for n, (text, fields) in enumerate(pairs, 1)
    ]


def messages(*said):
    """User and assistant in turn, or as (role, text)."""
    pairs = (one if isinstance(one, tuple) else (("user", "assistant")[n % 2], one) for n, one in enumerate(said))
    return [Message(role, text, NOW + n, f"{n:016x}") for n, (role, text) in enumerate(pairs)]


def judged(book, said, lines, request=None, **present):
    asked = Request([NOTES], book, messages(*said), **(request or {}))
    reply = read_reply("\n".join(["<book>", "# Notes", *lines, "</book>"]))
    defaults = {"entries": {entry.id: entry for entry in book}, "categories": [NOTES], "now": NOW}
    return judge(asked, reply, Present(**defaults | present))


def book_texts(proposal):
    return [entry.text for entry in proposal.entries.values() if not entry.archived]
