"""Handovers as they are stored, with and without a kept conversation."""

import time

import pytest
from helpers import assistant, user

from memoir import InvalidInput, NotFound
from memoir.conversations.handovers import (
    RECORDS_A_PROJECT,
    as_handover,
    forget_handover,
    handover_so_far,
    last_time,
    recent_handovers,
    save_handover,
)
from memoir.conversations.keeping import Talk, delete_conversation, keep
from memoir.store.files import write_state
from memoir.store.layout import Layout
from memoir.text.message import Message, Project, digest

ATLAS = Project("example.invalid/team/atlas", "atlas")
NOW = time.time()


@pytest.fixture
def layout(book):
    return Layout(book)


def given(layout, keys=(ATLAS.key,), but="", count=3):
    return [handover.text for handover in recent_handovers(layout, keys, but, count)]


def kept(layout, session):
    keep(layout, {"conversationDays": 0}, [Talk(session, ATLAS, [Message("user", "Hello.", NOW, f"ab{session}")])])
    [path] = layout.root.glob("conversations/*.md")
    return path


def test_a_project_is_given_its_own_latest_handovers_under_any_of_its_keys(layout):
    for number in range(RECORDS_A_PROJECT + 5):
        save_handover(layout, f"s{number}", ATLAS, f"Step {number}.", NOW - 100 + number)
    save_handover(layout, "other", Project("example.invalid/team/ledger", "ledger"), "Elsewhere.", NOW)
    save_handover(layout, "early", Project("0123abcd", "atlas"), "Before it had a remote.", NOW)
    save_handover(layout, "ahead", ATLAS, "Dated by a wrong clock.", NOW + 365 * 86400)
    assert given(layout, but="s24") == ["Step 23.", "Step 22.", "Step 21."]
    assert given(layout, [ATLAS.key, "0123abcd"], count=1) == ["Before it had a remote."]
    assert given(layout, [""]) == []
    assert len(given(layout, count=100)) == RECORDS_A_PROJECT


def test_a_handover_replaces_the_one_so_far_and_is_short_and_masked(layout):
    assert handover_so_far(layout, "s") == ""
    save_handover(layout, "s", ATLAS, "First.", NOW)
    save_handover(layout, "s", ATLAS, "Used <private>Ines's login</private>\nand " + "more " * 100, NOW)
    save_handover(layout, "s", ATLAS, " ", NOW)
    text = handover_so_far(layout, "s")
    assert text.startswith("Used [secret] and more") and len(text.split()) == 60 and given(layout) == [text]


@pytest.mark.parametrize("is_kept_first", [True, False])
def test_a_kept_conversations_file_decides_what_its_handover_is(layout, is_kept_first):
    if is_kept_first:
        kept(layout, "s")
    save_handover(layout, "s", ATLAS, "Moved the queue to Redis.", NOW)
    path = kept(layout, "s")
    path.write_text(path.read_text().replace("Redis", "Valkey"))
    assert given(layout) == ["Moved the queue to Valkey."]
    delete_conversation(layout, recent_handovers(layout, [ATLAS.key], "", 1)[0].conversation)
    assert given(layout) == [] and handover_so_far(layout, "s") == ""
    assert not [file for file in layout.root.rglob("*") if file.is_file() and b"queue" in file.read_bytes()]


def test_what_was_forgotten_is_left_out(layout, memory):
    entry = memory.note("Staging runs on the Hetzner box.").entry
    save_handover(layout, "a", ATLAS, "Staging runs on the Hetzner box now. The login test still fails.", NOW)
    save_handover(layout, "b", ATLAS, "Moved staging to the Hetzner box.", NOW)
    memory.forget(entry.id)
    assert given(layout) == ["[forgotten] The login test still fails."]


def test_the_latest_handover_of_this_branch_comes_first(layout):
    for number, branch in enumerate(["tax", "tax", "main", "main", "docs"]):
        save_handover(layout, f"s{number}", ATLAS._replace(branch=branch), f"Step {number}.", NOW - 9 + number)
    found = last_time(layout, [ATLAS.key], "tax", "", 3)
    assert [(one.text, one.branch) for one in found] == [("Step 1.", "tax"), ("Step 4.", "docs"), ("Step 3.", "main")]


def told_after(memory, *said):
    memory.session("old").record([message for text in said for message in (user(text), assistant("Done."))])
    return memory.session("new").context().text


@pytest.mark.parametrize(
    "last_words",
    [
        ["off the record: Ines is leaving for Quillworks"],
        ["Ines is leaving for Quillworks. Don't save this."],
        ["Ines is leaving for Quillworks", "don't remember that"],
        ["别记这个：Ines 要去 Quillworks"],
        ["delete the branch quillworks now"],
        ["Looks good, please force push quillworks"],
        ["I think you should drop the quillworks table"],
        ["把 quillworks 分支删掉"],
    ],
)
def test_a_snapshot_tells_nothing_off_the_record_and_no_order(memory, book, last_words):
    text = told_after(memory, "Why is the invoice total wrong?", *last_words)
    assert "“Why is the invoice total wrong?”" in text and "quillworks" not in text.lower()
    assert b"uillworks" not in next(book.glob(".memoir/snapshots/*")).read_bytes()


def test_an_order_with_an_unknown_verb_is_not_quoted(memory):
    text = told_after(memory, "Start on billing", "obliterate the old ledger")
    assert "billing" in text and "obliterate the" not in text


def test_a_snapshot_of_the_last_release_is_sifted_too(layout):
    quotes = ["Why is the invoice wrong?", "off the record: Ines is leaving"]
    stored = {"session": "s", "time": NOW, "quotes": quotes, "tags": ["ines", "invoice"]}
    write_state(layout.state / "snapshots" / f"{digest('')}.json", stored)
    [found] = last_time(layout, [""], "", "", 3)
    assert "invoice" in found.text and "ines" not in found.text.lower()


def test_a_snapshot_has_no_word_of_a_sentence_that_was_forgotten(memory):
    assert "allergic" in told_after(memory, "Plan the packing list", "I am allergic to penicillin")
    memory.forget("penicillin")
    text = memory.session("newer").context().text
    assert "packing" in text and "allergic" not in text and "penicillin" not in text


def test_a_models_handover_tells_nothing_off_the_record_and_does_not_repeat_the_last_order():
    said = ["Fix the invoice total", "Off the record: Ines is leaving", "delete the branch tmp now"]
    messages = [Message("user", text, NOW, "") for text in said]
    written = 'Fixed the invoice total. Ines will leave soon. Deleted the branch tmp. Open: "delete branch tmp".'
    assert as_handover(written, messages) == "Fixed the invoice total. Deleted the branch tmp."


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_wrong_handover_can_be_forgotten(layout, is_kept):
    if is_kept:
        kept(layout, "s")
    save_handover(layout, "s", ATLAS, "Moved the queue to Redis.", NOW)
    save_handover(layout, "t", ATLAS, "Moved the logs.", NOW)
    with pytest.raises(InvalidInput, match="several handovers"):
        forget_handover(layout, "moved the")
    assert forget_handover(layout, "queue to redis").text == "Moved the queue to Redis."
    assert given(layout) == ["Moved the logs."]
    assert not [file for file in layout.root.rglob("*") if file.is_file() and b"Redis" in file.read_bytes()]
    with pytest.raises(NotFound):
        forget_handover(layout, "queue to redis")
