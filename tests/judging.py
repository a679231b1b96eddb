"""A reply judged against a draft that holds the entries given, for tests that need no server."""

import tempfile
from pathlib import Path

from memoir.book.model import Category, Entry
from memoir.rewrite.by_model import claims, match_lines
from memoir.rewrite.reply import read_reply
from memoir.rewrite.request import Request
from memoir.rewrite.turn import edit_by_model
from memoir.store.draft import Draft
from memoir.store.layout import Layout
from memoir.store.settings import SPECS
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


def judged(book, said, lines, request=None, now=None, settings=None, tombstones=(), refusing=(), **state):
    """The draft afterwards. `now` is the book when the reply arrives, and `state` sets other fields of the draft.

    The second look says no to the claims that hold one of the texts in `refusing`, and yes to the rest.
    """
    asked = Request([NOTES], book, messages(*said), **(request or {}))
    reply = read_reply("\n".join(["<book>", "# Notes", *lines, "</book>"]))
    with tempfile.TemporaryDirectory() as folder:
        values = {key: spec.default for key, spec in SPECS.items()} | (settings or {})
        draft = Draft(Layout(Path(folder)), values, NOW)
        draft.categories = {"notes": NOTES}
        draft.before = now or {entry.id: entry for entry in book}
        draft.entries = dict(draft.before)
        draft.tombstones = {tombstone.id: tombstone for tombstone in tombstones}
        vars(draft).update(state)
        made = claims(match_lines(asked, reply))
        edit_by_model(draft, asked, reply, {claim for claim in made if any(text in str(claim) for text in refusing)})
    return draft


def book_texts(draft):
    return [entry.text for entry in draft.book.values()]
