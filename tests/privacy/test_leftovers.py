"""What was excluded, forgotten, purged or deleted comes back by no side door."""

import json
import re

import pytest
from helpers import assistant, repository, texts, user
from transfer.looking import places

from memoir.store.exclusions import covers


@pytest.fixture
def alpha(tmp_path):
    return repository(tmp_path / "alpha", "https://example.invalid/team/alpha")


@pytest.fixture
def keeping(memory):
    memory.settings.set("keepConversations", True)
    return memory


@pytest.mark.parametrize("pattern", ["~/code/secret/*", "~/code/secret/**", "secret/*", "**/secret/**", "*/secret/*"])
def test_all_that_is_in_a_folder_is_the_folder_too(home, pattern):
    folders = [home / "code" / name for name in ("secret", "secret/src", "secretary")]
    assert [covers(pattern, str(folder)) for folder in folders] == [True, True, False]


def test_ingest_leaves_out_the_turn_that_enters_an_excluded_project(keeping, alpha, tmp_path):
    secret = repository(tmp_path / "secret", "https://example.invalid/team/secret")
    keeping.settings.set("excludeProjects", "secret")
    said = [(alpha, "Fix the parser."), (alpha, "Done."), (alpha, "Now the other one."), (secret, "Zorbex pays late.")]
    with (tmp_path / "talk.jsonl").open("w") as file:
        for at, (folder, text) in enumerate(said):
            role = ("user", "assistant")[at % 2]
            row = {"type": role, "cwd": str(folder), "sessionId": "x", "uuid": f"u{at}"}
            print(json.dumps(row | {"message": {"role": role, "content": text}}), file=file)
    keeping.ingest(tmp_path / "talk.jsonl")
    assert places(keeping.path, "Fix the parser") and not places(keeping.path, "Zorbex")


@pytest.mark.parametrize("name", ["Copy of user.md", "user (Konflikt).md", "user_conflict-20260101.md", "old.md"])
def test_a_copy_under_any_name_revives_nothing(memory, book, name):
    id = memory.note("Is allergic to penicillin.", category="user").entry.id
    stale = (book / "user.md").read_text()
    memory.forget(id)
    (book / name).write_text(stale)
    (book / "user notes.md").write_text("# User\n\n- Keeps bees.\n")
    memory.note("Owns a kayak.")
    assert sorted(texts(memory.list())) == ["Keeps bees.", "Owns a kayak."]
    assert id in (book / ".forgotten").read_text() and [name in problem for problem in memory.problems()] == [True]


def test_purged_text_goes_from_other_projects_too(keeping, alpha, tmp_path):
    keeping.note("The door word is sunflower.", project=alpha)
    beta = repository(tmp_path / "beta", "https://example.invalid/team/beta")
    keeping.session("b", project=beta).record([user("Hello."), assistant("You said sunflower earlier.")])
    assert keeping.purge("sunflower").remaining == places(keeping.path, "sunflower") == []


def test_a_password_is_purged_from_every_entry_that_has_it(memory):
    for text in ("Door one opens with kestrel77.", "The gate takes kestrel77 too.", "Keeps bees."):
        memory.note(text)
    memory.purge("kestrel77")
    assert texts(memory.list()) == ["Keeps bees."] and places(memory.path, "kestrel77") == []


def test_a_deleted_conversation_takes_its_unanswered_prompt(keeping):
    session = keeping.session("a")
    session.record([user("Tell me about the merger."), assistant("Fine.")])
    session.context("What about Zorbex?")
    keeping.session("b").context("What about Quuxco?")
    keeping.delete_conversation(keeping.conversations()[0].id)
    assert not places(keeping.path, "Zorbex") and places(keeping.path, "Quuxco")


def test_a_page_that_is_renamed_and_loses_its_key_stays_the_projects(memory, book, alpha):
    key = memory.note("Zorbex is the host.", project=alpha).entry.project
    page = (book / "alpha.md").rename(book / "work.md")
    page.write_text(re.sub(r"<!-- memoir project=.*\n", "", page.read_text()))
    assert [entry.project for entry in memory.list()] == [key]
    memory.note("Keeps bees.")
    assert key in page.read_text()


def test_doctor_names_a_heading_above_the_key(memory, book, alpha):
    memory.note("Zorbex is the host.", project=alpha)
    assert "second heading" not in str(memory.doctor())
    (book / "alpha.md").write_text("# Notes\n\n" + (book / "alpha.md").read_text())
    assert "alpha.md has a second heading" in str(memory.doctor())
