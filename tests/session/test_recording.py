"""However a program passes its messages, each is taken once."""

import pytest
from helpers import assistant, texts, user
from hosts.real_hosts import waiting


def turns(first, last, answer="Answer"):
    return [message for n in range(first, last) for message in (user(f"Question {n}"), assistant(f"{answer} {n}"))]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([turns(0, 2), turns(0, 2), turns(0, 3)], turns(0, 3)),
        ([turns(0, 3), turns(0, 2), turns(0, 4)], turns(0, 4)),
        ([turns(0, 1), turns(0, 2), turns(1, 3), turns(2, 4)], turns(0, 4)),
        ([turns(0, 1)[:1], turns(0, 1)], turns(0, 1)),
        ([turns(0, 2), turns(0, 1) + turns(1, 3, "Other")], turns(0, 2) + turns(1, 3, "Other")[1:]),
        ([turns(0, 150), turns(0, 151), turns(148, 152), turns(0, 153)], turns(0, 153)),
        ([turns(0, 2), turns(2, 4)], turns(0, 4)),
        ([turns(0, 1), turns(0, 1)], turns(0, 1) * 2),
    ],
    ids=["retried", "shorter", "window", "grown", "regenerated", "long", "batches", "said again"],
)
def test_each_message_is_recorded_once(memory, model, calls, expected):
    for messages in calls:
        memory.session("s").record(messages)
    assert texts(waiting(memory)) == [message["content"] for message in expected]


def test_what_was_said_while_off_does_not_come_with_a_later_history(memory, model):
    for last, enabled in enumerate((True, False, True), 1):
        memory.settings.set("enabled", enabled)
        memory.session("s").record(turns(0, last))
    assert texts(waiting(memory)) == ["Question 0", "Answer 0", "Question 2", "Answer 2"]


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (user("Why does it print <think> first? Odd."), "Why does it print <think> first? Odd."),
        (user("What is <memoir> for? <system-reminder>x</system-reminder>"), "What is <memoir> for?"),
        (user("Hello <memoir>\ncut off"), "Hello"),
        (user("Hello\n<system-reminder>cut off"), "Hello"),
        (assistant("<think>Hm.</think>Four."), "Four."),
    ],
)
def test_a_tag_that_is_talked_about_hides_nothing(memory, model, message, kept):
    memory.session("s").record([message])
    assert texts(waiting(memory)) == [kept]
