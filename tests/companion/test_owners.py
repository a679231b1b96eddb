import json

import pytest
from helpers import assistant, texts, user

from memoir import InvalidInput, Memoir


def test_owners_are_edited_on_the_command_line_and_changes_hold_at_once(memory, cli, book):
    unmarked, ada = memory.session("one"), memory.session("two", channel="chat", user="17")
    assert (unmarked.role, ada.role) == ("owner", "stranger")
    cli("access", "add", "chat", "17")
    assert (unmarked.role, ada.role, Memoir(book).session("two").role) == ("stranger", "owner", "owner")
    owners = [{"channel": "local", "userId": "*"}, {"channel": "chat", "userId": "17"}]
    assert json.loads((book / "access.json").read_text()) == {"version": 1, "owners": owners}
    assert cli("access", "--json").data == owners
    other = memory.session("three", channel="chat", user="18")
    assert other.role == "stranger"
    cli("access", "add", "chat", "*")
    assert other.role == "owner"
    cli("access", "remove", "chat", "*")
    cli("access", "remove", "chat", "*", status=1)
    assert other.role == "stranger"


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 2, "owners": []}', '{"version": 1, "owners": [{}]}'])
def test_a_corrupt_list_means_local_only_and_is_not_overwritten(memory, cli, book, content):
    remote, local = (memory.session(channel, channel=channel, user="17") for channel in ("chat", "local"))
    (book / "access.json").write_text(content)
    assert (remote.role, local.role, memory.session("unmarked").role) == ("stranger", "owner", "stranger")
    assert "corrupt" in cli("access", "add", "chat", "17", status=1).stderr
    assert (book / "access.json").read_text() == content


@pytest.mark.parametrize(
    ("channel", "id"),
    [("Chat", "1"), ("c" * 25, "1"), ("chat\n", "1"), ("chat", ""), ("chat", "u" * 65), ("chat", None), (None, "1")],
)
def test_a_malformed_identity_is_refused(memory, channel, id):
    with pytest.raises(InvalidInput):
        memory.session("s", channel=channel, user=id)


def test_a_group_chat_takes_the_sender_with_each_message(memory, model, cli):
    cli("access", "add", "chat", "owner")
    memory.note("Likes tea.")
    group = memory.session("group", channel="chat", user="owner")
    assert group.context("tea?", user="guest").text == "" and group.tools() == []
    group.record([user("I'm allergic to nuts.")])
    assert "Likes tea." in group.context("tea?", user="owner").text and group.tools()
    group.record([user("I'm left-handed.", user="guest"), assistant("To the guest."), user("I'm vegan.", user="owner")])
    group.flush()
    assert texts(memory.list()) == ["Likes tea.", "I'm vegan."] and "guest" not in model.prompts[0]


def test_marking_a_session_anew_does_not_make_an_owner_of_a_stranger_who_is_still_in_it(memory, cli):
    cli("access", "add", "chat", "owner")
    guest = memory.session("group", channel="chat", user="guest")
    memory.session("group", channel="chat", user="owner")
    assert guest.role == "stranger"


def test_that_a_stranger_spoke_last_holds_for_every_object_of_the_session_until_it_is_marked_anew(memory, book):
    memory.owners.add("chat", "owner")
    memory.session("group", channel="chat", user="owner").context("Hello", user="guest")
    assert Memoir(book).session("group").tools() == []
    assert memory.session("group", channel="chat", user="owner").tools()
