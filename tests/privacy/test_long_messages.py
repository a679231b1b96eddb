"""Cutting a long message short never parts what is off the record from the request."""

import pytest
from helpers import assistant, user

from memoir.rewrite.bookmark import Bookmark
from memoir.store.layout import Layout
from memoir.store.sessions import read_session
from memoir.text.message import Message, clean
from memoir.text.off_record import on_the_record

FILLER = "It was a long week. " * 250
CODE = "```\n" + "total += 1\n" * 450 + "```\n"
SECRET = "I work at Zorbex."
MESSAGES = {
    "opening": f"Off the record: {FILLER}{SECRET}",
    "after code": f"{CODE}Off the record: {SECRET}",
    "closing": f"{CODE}{SECRET} Don't save that.",
    "middle": f"{FILLER}Off the record: {FILLER}{SECRET}",
    "closing in the middle": f"{SECRET} {FILLER}Don't save that. {FILLER}",
    "after cut code": f"{FILLER}\n{CODE}Off the record: {SECRET}",
}
long_messages = pytest.mark.parametrize("text", MESSAGES.values(), ids=MESSAGES)


def passed_on(messages):
    return " ".join(message.text for message in on_the_record(messages))


@long_messages
def test_in_the_state_of_a_session(book, memory, text):
    memory.session("one").record([user(text), assistant("Zorbex, I see.")])
    recent = read_session(Layout(book), "one").recent
    assert len(recent) == 2 and "Zorbex" not in passed_on(recent)
    assert "zorbex" not in memory.session("two").context("hi").text.lower()


@long_messages
@pytest.mark.parametrize("replies", [1, 2])
def test_in_the_bookmark_of_the_rewrite(book, text, replies):
    talk = [Message("user", clean("user", text), 0, "u")]
    talk += [Message("assistant", "Zorbex, I see.", 0, f"a{number}") for number in range(replies)]
    bookmark = Bookmark(Layout(book), "one")
    bookmark.advance(talk, True, {"u"})
    assert "Zorbex" not in passed_on(bookmark.earlier) + passed_on(bookmark.statement)


@pytest.mark.parametrize("text", [f"Off the record: {FILLER * 2}{SECRET}", f"{FILLER * 2}Off the record: {SECRET}"])
def test_what_comes_before_the_request_stays(text):
    kept = passed_on([Message("user", clean("user", f"Use tabs. {text}"), 0, "")])
    assert kept.startswith("Use tabs.") and "Zorbex" not in kept
