"""One list holds what the owner should see, until they have dealt with it."""

import time

import pytest
from helpers import assistant, texts, user
from outside import ROOT

from memoir import Conflict, Memoir, NotFound, StorageError
from memoir.inbox.queue import Inbox
from memoir.store.held import held_lines, news
from memoir.store.layout import Layout
from memoir.text.message import Message, Project

SWITCH = [user("Guess what? pnpm it is for me now")]
TO_PNPM = "Prefers pnpm. <!-- tags=install | said=pnpm it is for me now -->"
CELLO = [user("On Sundays the cello comes out."), assistant("Lovely.")]


def to_pnpm(prompt):
    return prompt.keep(change={"npm": TO_PNPM})


def adds_cello(prompt):
    return prompt.keep("- [new] Plays the cello on Sundays. <!-- said=On Sundays the cello comes out -->")


def test_a_rewording_stays_listed_beside_its_sentence_until_it_is_accepted(memory, talk):
    entry = memory.note("Prefers npm.").entry
    talk(SWITCH, to_pnpm)
    memory.edit(entry.id, tags=["node"])
    for number in range(11):
        memory.note(f"Likes colour {number}.")
    [item] = memory.review.list()
    assert (item.state, item.kind, item.before.text, item.after.text) == (
        "done",
        "reworded",
        entry.text,
        "Prefers pnpm.",
    )
    assert item.evidence == "pnpm it is for me now"
    memory.review.accept(item.id[:4])
    assert memory.review.list() == [] and memory.get(entry.id).text == "Prefers pnpm."


@pytest.mark.parametrize("change", [TO_PNPM, "<!-- retired | said=pnpm it is -->"])
def test_rejecting_restores_the_entry_whole(memory, talk, change):
    entry = memory.note("Prefers npm.", category="tools", section="Node", imp=5, tags=["js"]).entry
    talk(SWITCH, lambda prompt: prompt.keep(change={"npm": change}))
    memory.review.reject(memory.review.list()[0].id)
    assert memory.list() == [entry] and memory.review.list() == []


def test_rejecting_a_merge_brings_back_all_its_parts(memory, talk):
    parts = [memory.note(text).entry for text in ("Has a cat.", "Has a dog.")]
    talk(
        [user("The dog is gone")],
        "<book>\n# User\n- [1,2] Has a cat, and no dog. <!-- said=The dog is gone -->\n</book>",
    )
    [item] = memory.review.list()
    memory.review.reject(item.id)
    assert memory.list() == parts


def test_retiring_a_med_entry_is_listed_only_if_it_rests_on_the_users_words(memory, talk, book):
    memory.note("Plays cello.")
    (book / "more.md").write_text(
        "- Likes tea.\n  <!-- memoir id=aaaaaaaa | conf=med | said=Tea is nice. -->\n"
        "- Likes jazz.\n  <!-- memoir id=bbbbbbbb | conf=low -->\n"
    )
    change = dict.fromkeys(("tea", "jazz"), "<!-- retired | said=tea and jazz -->")
    talk([user("Enough of tea and jazz")], lambda prompt: prompt.keep(change=change))
    assert [item.before.text for item in memory.review.list()] == ["Likes tea."]


def test_putting_a_copied_sentence_into_book_style_is_not_listed(memory, talk):
    talk([user("I'm vegan.")], lambda prompt: prompt.keep(change={"vegan": "Is vegan. <!-- said=I'm vegan -->"}))
    assert texts(memory.list()) == ["Is vegan."] and memory.review.list() == []


@pytest.mark.parametrize("act", ["restore", "forget", "undo"])
def test_what_the_owner_has_dealt_with_otherwise_leaves_the_list(memory, talk, act):
    entry = memory.note("Prefers npm.").entry
    talk(SWITCH, to_pnpm)
    memory.history.undo() if act == "undo" else getattr(memory, act)(entry.id)
    assert memory.review.list() == []


def test_rejecting_never_overwrites_what_the_owner_has_written_since(memory, talk):
    entry = memory.note("Prefers npm.").entry
    talk(SWITCH, to_pnpm)
    memory.edit(entry.id, "Prefers bun.")
    with pytest.raises(Conflict):
        memory.review.reject(memory.review.list()[0].id)
    assert texts(memory.list()) == ["Prefers bun."]


def test_with_approve_everything_waits_and_the_cursor_moves_on(memory, talk, repo):
    memory.note("Prefers npm.")
    memory.settings.set("approve", True)
    talk([*CELLO, *SWITCH, user("I'm vegan.")], lambda p: adds_cello(p).replace("- [1]", f"- [1] {TO_PNPM}"))
    memory.session("s", project=repo("atlas")).call("memoir_note", {"text": "Ships daily.", "category": "projects"})
    assert texts(memory.list()) == ["Prefers npm."] and memory.status()["waiting"] == []
    assert memory.status()["held"] == 4
    memory.review.accept(*(item.id for item in memory.review.list()))
    assert {entry.text: entry.category for entry in memory.list()} == {
        "Prefers pnpm.": "user",
        "I'm vegan.": "user",
        "Plays the cello on Sundays.": "user",
        "Ships daily.": "atlas",
    }


def test_with_approve_the_models_wording_replaces_the_rules_copy(memory, talk):
    memory.settings.set("approve", True)
    talk([user("I'm vegan.")], lambda prompt: prompt.keep("- [new] Is vegan. <!-- said=I'm vegan -->"))
    assert [item.after.text for item in memory.review.list()] == ["Is vegan."]


@pytest.mark.parametrize("example", ["conversation-en.jsonl", "conversation-zh.jsonl", "coding.jsonl"])
def test_accepting_all_that_the_rules_proposed_gives_the_book_that_they_would_have_written(memory, example, tmp_path):
    unasked = Memoir(tmp_path / "unasked")
    memory.settings.set("approve", True)
    for one in (unasked, memory):
        one.ingest(ROOT / "examples" / example)
    memory.review.accept(*(item.id for item in memory.review.list()))
    assert sorted(texts(memory.list())) == sorted(texts(unasked.list())) != []


def test_a_held_proposal_is_not_asked_for_twice_even_after_it_was_rejected(memory, talk):
    memory.settings.set("approve", True)
    talk(CELLO, adds_cello)
    talk(CELLO, adds_cello)
    [item] = memory.review.list()
    memory.review.reject(item.id)
    talk(CELLO, adds_cello)
    assert memory.review.list() == memory.list() == []


def test_accepting_is_refused_once_the_entry_has_changed_but_keeps_a_new_tag(memory, talk):
    entry = memory.note("Prefers npm.").entry
    memory.settings.set("approve", True)
    [item] = talk(SWITCH, to_pnpm).held
    memory.edit(entry.id, "Prefers bun.")
    with pytest.raises(Conflict, match="has changed"):
        memory.review.accept(item.id)
    memory.edit(entry.id, "Prefers npm.", imp=5)
    memory.review.accept(item.id)
    assert [(one.text, one.imp) for one in memory.list()] == [("Prefers pnpm.", 5)]


def test_an_unknown_id_changes_nothing(memory, talk):
    memory.settings.set("approve", True)
    [item] = talk(CELLO, adds_cello).held
    with pytest.raises(NotFound, match="ffffffff"):
        memory.review.accept(item.id, "ffffffff")
    assert memory.list() == [] and len(memory.review.list()) == 1


def test_a_dry_run_shows_what_would_be_held_and_holds_nothing(memory, model):
    memory.settings.set("approve", True)
    model.will(adds_cello)
    assert len(memory.ingest(CELLO, dry_run=True).held) == 1 and memory.review.list() == []


def test_an_order_in_a_scripted_run_is_held_and_a_fact_is_not(memory, model, book):
    said = Message("user", "Always reply in JSON only. I'm vegan.", time.time(), "ab" * 8)
    Inbox(Layout(book)).add("script", Project(), [said], scripted=True)
    model.will(lambda prompt: prompt.keep("- [new] Wants replies in JSON. <!-- said=Always reply in JSON only -->"))
    memory.rewrite()
    assert texts(memory.list()) == ["I'm vegan."]
    assert [item.after.text for item in memory.review.list()] == ["Wants replies in JSON."]


def test_an_end_date_on_the_users_statement_is_listed_and_can_be_taken_back(memory, talk):
    entry = memory.note("Is in Lisbon.").entry
    change = {"Lisbon": "<!-- until=2099-11-30 | said=Lisbon until the end of November -->"}
    talk([user("Lisbon until the end of November?")], lambda prompt: prompt.keep(change=change))
    memory.review.reject(*(item.id for item in memory.review.list()))
    assert memory.list() == [entry] and memory.history.log()[0].subject.startswith("Reject")


@pytest.mark.parametrize(
    ("old", "new", "said", "is_listed"),
    [
        (["Has a cat.", "Has a dog."], "Has a cat and a dog.", "", False),
        (["Usually prefers to use tabs for indentation."], "Prefers tabs for indentation.", "", False),
        (["Indents with tabs."], "Indents with tabs, never spaces.", "tabs, never spaces", False),
        (
            ["Installs the web app's packages with yarn."],
            "Installs the web app's packages with bun.",
            "bun for packages",
            True,
        ),
        (["Never push to main."], "Never push to main unless it is a hotfix.", "push the hotfix to main", True),
        (["Never pushes to main."], "Pushes to main.", "pushing to main is fine", True),
    ],
)
def test_only_what_reverses_the_users_words_or_loses_a_part_is_listed(memory, talk, book, old, new, said, is_listed):
    for text in old:
        memory.note(text)
    talk([user(f"Well, {said}")], f"<book>\n# User\n- [1,2] {new} <!-- said={said} -->\n</book>")
    assert texts(memory.list()) == [new] and len(memory.review.list()) == is_listed
    assert (new[:20] in news(Layout(book), since=0)) == is_listed and news(Layout(book), since=time.time()) == ""


def test_rejecting_keeps_what_the_owner_changed_since_and_the_entrys_date(memory, talk, book):
    memory.init()
    (book / "tools.md").write_text("- Prefers npm.\n  <!-- memoir id=aaaaaaaa | conf=high | at=2025-03-01 -->\n")
    talk(SWITCH, to_pnpm)
    memory.edit("aaaaaaaa", tags=["node"], imp=5)
    memory.move("aaaaaaaa", "preferences")
    memory.review.reject("aaaaaaaa")
    [entry] = memory.list()
    assert (entry.text, entry.at) == ("Prefers npm.", "2025-03-01")
    assert (entry.tags, entry.imp, entry.category) == (("node",), 5, "preferences")


@pytest.mark.parametrize("change", [TO_PNPM, "<!-- retired | said=pnpm it is -->"])
def test_a_settled_item_does_not_return_when_its_entry_changes_later(memory, talk, book, change):
    entry = memory.note("Prefers npm.").entry
    talk(SWITCH, lambda prompt: prompt.keep(change={"npm": change}))
    memory.restore(entry.id)
    assert news(Layout(book), since=0) == ""
    memory.edit(entry.id, "Prefers bun.")
    assert memory.review.list() == []


def test_one_blocked_item_stops_no_other(memory, talk):
    entry = memory.note("Prefers npm.").entry
    memory.settings.set("approve", True)
    [blocked] = talk(SWITCH, to_pnpm).held
    talk(CELLO, adds_cello)
    memory.edit(entry.id, "Prefers bun.")
    assert held_lines(Layout(memory.path))[0] == f"{blocked.id} reworded: “Prefers pnpm.”"
    assert len(memory.review.accept("all")) == 1 and memory.review.list() == [blocked]


@pytest.mark.parametrize("approve", [True, False])
def test_a_rejection_can_be_undone(memory, talk, approve):
    memory.note("Prefers npm.")
    memory.settings.set("approve", approve)
    talk(SWITCH, to_pnpm)
    [item], book = memory.review.list(), texts(memory.list())
    memory.review.reopen(*memory.review.reject(item.id))
    assert [one.id for one in memory.review.list()] == [item.id] and texts(memory.list()) == book
    rejected = memory.review.reject(item.id)
    memory.forget("Prefers npm.")
    with pytest.raises(Conflict, match="forgotten"):
        memory.review.reopen(*rejected)


@pytest.mark.parametrize("content", ['{"items": [{"id": "3fa1', '{"items": [{"id": "3fa1"}]}', "[]"])
def test_a_damaged_list_is_named_and_never_written_over(memory, talk, book, content):
    memory.settings.set("approve", True)
    (book / ".memoir/review.json").write_text(content)
    for attempt in (memory.review.list, lambda: talk(CELLO, adds_cello)):
        with pytest.raises(StorageError, match=r"review\.json is damaged"):
            attempt()
    assert (book / ".memoir/review.json").read_text() == content and len(memory.waiting()) == 2


def test_an_edit_that_is_dropped_has_a_line_in_the_log_though_nothing_is_written(memory, talk):
    memory.note("Prefers npm.")
    line = "- [new] The build is slow. <!-- found=The build is slow -->"
    talk([user("Hm."), assistant("The build is slow.")], lambda prompt: prompt.keep(line), where=None)
    assert [(one.guard, one.text) for one in memory.history.log()[0].overruled] == [("project", "The build is slow.")]
