"""No ordinary git command, and no wrong clock, harms the book."""

import os
import subprocess
import time
from unittest import mock

import pytest
from helpers import contents, git, repository, texts, user, wait_until

from memoir import Memoir, StorageError
from memoir.book.changes import Overruled
from memoir.store.layout import Layout
from memoir.store.owners_git import history_warnings
from memoir.store.transaction import transaction
from memoir.text.times import DAY


def note_all(memory, *facts):
    return [memory.note(fact).entry for fact in facts]


@pytest.mark.parametrize("state", ["checkout", "merge", "rebase"])
def test_writes_are_refused_while_git_is_between_things(memory, book, state):
    note_all(memory, "Likes tea.", "Has a cat.")
    if state == "checkout":
        git(book, "checkout", "-q", "HEAD~1")
    else:
        git(book, "switch", "-qc", "other", "HEAD~1")
        memory.note("Has a dog.")
        git(book, "switch", "-q", "main")
        with pytest.raises(subprocess.CalledProcessError):
            git(book, state, "other")
    before = contents(book)
    remedy = "git switch -" if state == "checkout" else f"git {state} --abort"
    with pytest.raises(StorageError, match=remedy):
        memory.note("Plays cello.", category="self")
    assert contents(book) == before and remedy in history_warnings(Layout(book))[0]
    git(book, *remedy.split()[1:])
    memory.note("Plays cello.")
    assert texts(memory.list()) == ["Likes tea.", "Has a cat.", "Plays cello."] and not (book / ".forgotten").exists()


def test_a_checkout_in_the_repository_around_a_book_counts_only_if_it_tracks_the_book(tmp_path):
    outer = repository(tmp_path / "outer")
    memory = Memoir(outer / "notes")
    git(outer, "checkout", "-q", "--detach")
    memory.note("Likes tea.")
    git(outer, "add", "notes")
    with pytest.raises(StorageError, match="not on a branch"):
        memory.note("Has a cat.")


def test_a_reset_of_the_repository_around_a_book_forgets_nothing_but_a_deletion_after_it_does(tmp_path):
    outer = repository(tmp_path / "outer")
    memory, page = Memoir(outer / "notes"), outer / "notes/user.md"
    for fact in ("Likes tea.", "Has a cat."):
        memory.note(fact)
        git(outer, "add", "notes")
        git(outer, "commit", "-qm", fact)
    git(outer, "reset", "-q", "--hard", "HEAD~1")
    memory.note("Plays cello.", category="self")
    assert texts(memory.list()) == ["Likes tea.", "Plays cello."] and not (outer / "notes/.forgotten").exists()
    page.write_text("# User\n")
    memory.note("Has a dog.")
    assert len((outer / "notes/.forgotten").read_text().splitlines()) == 1


def test_after_a_reset_undo_walks_back(memory, book):
    note_all(memory, "Likes tea.", "Has a cat.", "Plays cello.")
    git(book, "reset", "-q", "--hard", "HEAD~1")
    for left in (["Likes tea."], []):
        memory.history.undo()
        assert texts(memory.list()) == left
    assert not (book / ".forgotten").exists() and git(book, "status", "--porcelain") == ""


def test_a_reset_brings_back_a_guess_as_a_guess_and_a_later_deletion_still_counts(memory, book):
    cat, guess = memory.note("Has a cat.").entry, memory.note("Likes tea.", conf="low").entry
    memory.edit(guess.id, "Likes rum.")
    git(book, "reset", "-q", "--hard", "HEAD~1")
    (book / "user.md").write_text((book / "user.md").read_text().replace("- Has a cat.\n", ""))
    git(book, "commit", "-qam", "No cat")
    memory.note("Plays cello.", category="self")
    assert memory.get(guess.id) == guess and (book / ".forgotten").read_text().split()[0] == cat.id


def test_the_history_outlasts_a_git_clean_around_the_book_and_its_loss_is_reported(tmp_path):
    outer = repository(tmp_path / "outer")
    memory, layout = Memoir(outer / "notes"), Layout(outer / "notes")
    memory.note("Likes tea.")
    git(outer, "add", "notes")
    git(outer, "clean", "-qfdx")
    assert history_warnings(layout) == [] and len(memory.history.log()) == 2 and ".memoir" not in git(outer, "status")
    git(outer, "clean", "-qffdx")
    assert "git clean" in history_warnings(layout)[0]
    memory.note("Has a cat.")
    assert "git clean" in history_warnings(layout)[0] and len(memory.list()) == 2


def test_a_hand_edit_after_the_state_was_cleaned_away_is_still_known(memory, book):
    id = memory.note("Likes tea.", conf="low").entry.id
    git(book, "clean", "-qfdx")
    (book / "user.md").write_text((book / "user.md").read_text().replace("tea", "rum"))
    memory.note("Has a cat.")
    assert memory.get(id).conf == "high" and history_warnings(Layout(book)) == []


@pytest.mark.parametrize("years", [1, -1])
def test_one_run_with_a_wrong_clock_does_no_lasting_harm(memory, book, years):
    old_talk = [user("I'm allergic to peanuts.", timestamp=time.time() - DAY)]
    memory.note("I'm allergic to peanuts.")
    if years < 0:
        memory.forget("peanuts")
    with mock.patch("time.time", return_value=time.time() + years * 365 * DAY):
        if years > 0:
            memory.forget("peanuts")
        memory.ingest([user("I live in Graz.")])
    memory.ingest(old_talk)
    assert texts(memory.list()) == ["I live in Graz."]
    memory.ingest([user("I'm allergic to peanuts."), user("I live in Porto.")], session="later")
    assert texts(memory.list()) == ["I'm allergic to peanuts.", "I live in Porto."]


def test_the_repository_is_packed_in_the_background(memory, book):
    memory.note("Likes tea.")
    commits = "".join(
        f"commit refs/heads/many\ncommitter A <a@example.invalid> {n} +0000\ndata 0\n\n" for n in range(3000)
    )
    command = ["git", "-c", "fastimport.unpackLimit=9999", "fast-import", "--quiet"]
    subprocess.run(command, cwd=book, input=commits.encode(), check=True)
    assert int(git(book, "count-objects").split()[0]) > 3000
    memory.note("Has a cat.")
    wait_until(lambda: int(git(book, "count-objects").split()[0]) < 10)
    assert len(memory.history.log()) == 3


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for git is a shell script")
def test_a_git_that_is_too_old_is_named_and_the_book_works_without_history(memory, book, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.25.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert memory.list() == [] and memory.note("Likes tea.").entry in memory.list()
    with pytest.raises(StorageError, match=r"git 2\.25 is too old.*2\.32"):
        memory.history.log()


def test_what_a_guard_refused_is_in_the_log_although_no_file_changed_and_undo_passes_over_it(memory):
    memory.note("Plays cello.")
    with transaction(Layout(memory.path), memory.settings, "rewrite") as draft:
        draft.subject = "Rewrite"
        draft.overruled.append(Overruled("quote", "Is a llama.", "nobody said that"))
    assert [one.text for one in memory.history.log()[0].overruled] == ["Is a llama."]
    memory.history.undo()
    assert memory.list() == []
