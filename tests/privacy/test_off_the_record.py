"""What is said off the record reaches no other session, whichever way the request points."""

import pytest
from helpers import assistant, texts, user

from memoir.text.message import Message
from memoir.text.off_record import on_the_record
from memoir.text.off_record_request import asks_not_to_save

SECRET = "I work at Zorbex."
TALKS = [
    [f"{SECRET} This is off the record, so do not tell anyone."],
    [f"{SECRET} Don't save that, it is a private matter."],
    [f"Off the record, {SECRET}"],
    [SECRET, "Oh, that was off the record."],
    [SECRET, "Sorry, don't save that, my boss reads these. Go on."],
    ["Off the record for the next bit.", SECRET],
    ["What follows is off the record:", SECRET],
    ["From now on we are off the record.", "Guess what.", SECRET, "Back on the record."],
    ["Off the record until I say otherwise.", "Guess what.", SECRET, "Back on the record."],
]


def conversation(said):
    turns = [("Why is the invoice wrong?", "Rounding.")]
    turns += [(text, "Zorbex, I see." if SECRET in text else "Ok.") for text in said]
    return [*turns, ("Where is the ledger?", "In books/. Good luck at Zorbex!")]


@pytest.mark.parametrize("said", TALKS)
def test_the_words_and_their_echo_are_cut_and_the_rest_stays(said):
    roles = ("user", "assistant")
    messages = [
        Message(role, text, 0, "") for turn in conversation(said) for role, text in zip(roles, turn, strict=True)
    ]
    kept = " ".join(message.text for message in on_the_record(messages))
    assert "Zorbex" not in kept
    assert all(text in kept for text in ("invoice wrong?", "Rounding.", "the ledger?", "In books/."))


@pytest.mark.parametrize(
    "text", ["Don't store that, compute it.", "Don't save this, I am ill.", "Off the record: I am ill."]
)
def test_a_request_about_something_else_leaves_the_message_before_it(text):
    assert not asks_not_to_save(text)


@pytest.mark.parametrize("said", TALKS)
def test_the_next_session_gets_none_of_it(memory, said):
    memory.settings.set("keepConversations", True)
    session = memory.session("one")
    for question, answer in conversation(said):
        session.record([user(question), assistant(answer)])
    session.flush()
    later = memory.session("two")
    told = later.context("hi").text + later.call("memoir_search", {"query": "Zorbex"})
    assert "ledger" in told and "zorbex" not in told.lower() and texts(memory.list()) == []
