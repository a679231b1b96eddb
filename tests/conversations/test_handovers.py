"""Handovers as they are stored, with and without a kept conversation."""

import time

import pytest

from memoir.conversations.handovers import RECORDS_A_PROJECT, handover_so_far, recent_handovers, save_handover
from memoir.conversations.keeping import Talk, delete_conversation, keep
from memoir.store.layout import Layout
from memoir.text.message import Message, Project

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
