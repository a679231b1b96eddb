"""What the owner typed or noted is theirs, also where it meets something that memoir wrote."""

import re

from helpers import repository, texts, user


def test_a_line_reworded_and_dated_by_hand_is_high(memory, book):
    memory.note("Lives in Tartu.", conf="low")
    page = book / "user.md"
    page.write_text(re.sub(r"at=\S+", "at=2026-01-05", page.read_text().replace("Tartu", "Graz")))
    assert [(entry.conf, entry.src, entry.at) for entry in memory.list()] == [("high", "hand", "2026-01-05")]


def test_noting_what_the_rules_copied_takes_it_out_of_their_hands(memory):
    memory.session("s").record([user("I live in Graz.")])
    assert memory.note("I live in Graz.").duplicate
    memory.session("s").record([user("I live in Tartu.")])
    assert "I live in Graz." in texts(memory.list())


def test_the_rules_leave_a_note_alone_that_is_tagged_auto(memory):
    memory.note("I live in Graz.", tags=["auto"])
    memory.session("s").record([user("I live in Tartu.")])
    assert "I live in Graz." in texts(memory.list())


def test_one_sentence_may_stand_in_two_projects(memory, tmp_path):
    for name in ("atlas", "borealis", "atlas"):
        memory.note("Deploys on Fridays.", category="projects", section=name)
    for name in ("cairn", "delta"):
        memory.session(name, project=repository(tmp_path / name)).record([user("We use Postgres 16.")])
    assert [e.section or e.category for e in memory.list()] == ["atlas", "borealis", "cairn", "delta"]


def test_undo_brings_back_deleted_prose_after_later_changes(memory, book):
    memory.note("Plays cello.")
    page = book / "user.md"
    page.write_text(page.read_text() + "\nMy own paragraph.\n")
    memory.note("Owns a bike.")
    page.write_text(page.read_text().replace("My own paragraph.\n", ""))
    memory.note("Owns a cat.")
    memory.history.undo(memory.history.log()[1].id)
    assert "My own paragraph." in page.read_text() and len(memory.list()) == 3


def test_a_fact_kept_in_another_language_stays_forgotten(memory, model):
    model.will(lambda prompt: prompt.keep(change={"vegan": "是纯素食者。 <!-- said=I'm vegan -->"}))
    memory.ingest([user("I'm vegan.", timestamp="2025-01-02T10:00:00")])
    memory.forget("素食")
    memory.ingest([user("I'm vegan.", timestamp="2025-01-03T10:00:00")])
    assert memory.list() == []


def test_replace_all_makes_a_line_the_owners_although_it_changes_the_quote_too(memory, book):
    memory.session("s").record([user("I live in Graz.")])
    page = book / "user.md"
    assert page.read_text().count("Graz") == 2
    page.write_text(page.read_text().replace("Graz", "Porto"))
    memory.session("s").record([user("I live in Tartu.")])
    typed = next(entry for entry in memory.list() if "Porto" in entry.text)
    assert (typed.src, typed.said, "auto" in typed.tags) == ("hand", "", False)
