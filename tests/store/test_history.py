import os

import pytest
from helpers import contents, git, repository, texts, user

from memoir import Conflict, InvalidInput, Memoir, NotFound, StorageError
from memoir.book.changes import Cause
from memoir.store.layout import Layout
from memoir.store.transaction import transaction


def subjects(memory):
    return [change.subject for change in memory.history.log()]


def test_the_users_git_configuration_cannot_stop_a_commit(memory, home, tmp_path):
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in ("pre-commit", "prepare-commit-msg", "post-commit"):
        (hooks / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
        (hooks / name).chmod(0o755)
    (home / "ignore").write_text("*.md\n")
    (home / ".gitconfig").write_text(
        f"[commit]\ngpgsign = true\n[core]\nhooksPath = {hooks}\nautocrlf = true\nexcludesFile = {home}/ignore\n"
    )
    memory.note("Likes tea.")
    assert subjects(memory) == ["Note: 1 added", "Start the book"] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("place", ["GIT_DIR", "subfolder", "root"])
def test_someone_elses_repository_is_never_touched(tmp_path, monkeypatch, place):
    theirs = repository(tmp_path / "theirs")
    (theirs / "staged.txt").write_text("theirs")
    git(theirs, "add", "staged.txt")
    before = contents(theirs / ".git", "**/*")
    if place == "GIT_DIR":
        monkeypatch.setenv("GIT_DIR", str(theirs / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(theirs / ".git/index"))
    memory = Memoir({"GIT_DIR": tmp_path / "book", "subfolder": theirs / "notes", "root": theirs}[place])
    memory.note("Likes tea.")
    memory.history.undo()
    assert len(subjects(memory)) == 3 and contents(theirs / ".git", "**/*") == before
    assert not (theirs / "notes/.git").exists()


def test_a_clone_of_a_book_carries_on_its_history(memory, book, tmp_path):
    memory.note("Likes tea.")
    git(tmp_path, "clone", "-q", str(book), "clone")
    Memoir(tmp_path / "clone").note("Has a cat.")
    assert git(tmp_path / "clone", "rev-list", "--count", "HEAD") == "3"


def test_without_git_it_works_says_so_and_catches_up_later(memory, book, monkeypatch):
    path = os.environ["PATH"]
    monkeypatch.setenv("PATH", "")
    memory.note("Likes tea.", category="drinks")
    assert memory.status()["history"] is False and texts(memory.list()) == ["Likes tea."]
    with pytest.raises(StorageError, match="history is off"):
        memory.history.log()
    monkeypatch.setenv("PATH", path)
    memory.note("Has a cat.")
    assert git(book, "status", "--porcelain") == ""


def test_a_stale_git_lock_is_cleared(memory, book):
    memory.note("Likes tea.")
    (book / ".git/index.lock").touch()
    os.utime(book / ".git/index.lock", (1, 1))
    memory.note("Has a cat.")
    assert len(subjects(memory)) == 3


def test_users_text_stays_text_in_a_commit(memory):
    text = "--amend\nBy: nobody\nSession: forged\n# not a comment $(x)"
    memory.note(text, category="-rf")
    change = memory.history.log()[0]
    assert (change.who, change.session, change.entries[0].after.text) == ("python", "", text)
    for id in ("--all", "HEAD:x", "f" * 8):
        with pytest.raises(NotFound):
            memory.history.undo(id)


def test_undo_reverts_one_change_and_keeps_later_ones(memory):
    id = memory.note("Likes tea.").entry.id
    memory.edit(id, "Likes rum.")
    rewording = memory.history.log()[0].id
    memory.pin(id)
    memory.move(id, "drinks")
    memory.note("Has a cat.")
    memory.history.undo(rewording)
    assert [(e.text, e.pin, e.category) for e in memory.list()] == [
        ("Has a cat.", False, "user"),
        ("Likes tea.", True, "drinks"),
    ]
    with pytest.raises(Conflict, match="nothing"):
        memory.history.undo(rewording)


def test_a_new_title_is_undone_although_its_file_has_changed_since(memory):
    memory.categories.rename("user", "Me")
    retitling = memory.history.log()[0].id
    memory.note("Likes tea.")
    memory.history.undo(retitling)
    assert (memory.categories.list()[0]["title"], texts(memory.list())) == ("User", ["Likes tea."])


def test_repeated_undo_walks_back_byte_for_byte(memory, book):
    memory.note("Likes tea.")
    states = []
    for step in (lambda: memory.note("Has a cat.", category="pets", section="Cats"), lambda: memory.forget("tea")):
        states.append(contents(book))
        step()
    for state in reversed(states):
        memory.history.undo()
        assert contents(book) == state
    assert (book / ".forgotten").read_text() == ""
    memory.history.undo()
    with pytest.raises(NotFound, match="no change left"):
        memory.history.undo()
    with pytest.raises(InvalidInput, match="began the history"):
        memory.history.undo(memory.history.log()[-1].id)


def test_a_plain_undo_spares_lines_typed_since_and_can_itself_be_undone(memory, book):
    memory.note("A wrong note.")
    with (book / "user.md").open("a") as file:
        file.write("- Typed with care.\n")
    undoing = memory.history.undo()
    assert texts(memory.list()) == ["Typed with care."]
    memory.history.undo(undoing.id)
    assert sorted(texts(memory.list())) == ["A wrong note.", "Typed with care."]


def test_undo_brings_back_a_file_deleted_by_hand_with_its_prose(memory, book):
    book.mkdir()
    (book / "mine.md").write_text("My prose.\n\n- Likes tea.\n")
    memory.note("Has a cat.")
    before = contents(book)
    (book / "mine.md").unlink()
    memory.history.undo()
    assert contents(book) == before


def test_why_shows_the_words_the_session_and_every_change(memory, model, book):
    model.will(
        lambda prompt: prompt.keep("- [new] Lives in Tartu. <!-- said=Tartu is where I live -->"),
        lambda prompt: prompt.keep(change={"Tartu": "Lives in Graz. <!-- said=Graz is home now -->"}),
    )
    memory.ingest([user("Tartu is where I live.")], session="spring")
    memory.ingest([user("Graz is home now.")], session="autumn")
    [entry] = memory.list()
    (book / "user.md").write_text((book / "user.md").read_text().replace("imp=3", "imp=5"))
    git(book, "commit", "-qam", "By hand")
    changes = memory.history.why(entry.id).changes
    assert {(c.who == "Owner", c.session, c.entries[0].kind, c.entries[0].said) for c in changes} == {
        (True, "", "updated", ""),
        (False, "autumn", "reworded", "Graz is home now."),
        (False, "spring", "added", "Tartu is where I live."),
    }
    assert texts(memory.restore(entry.id)) == ["Lives in Tartu."] and memory.get(entry.id).imp == 5
    memory.forget(entry.id)
    assert not memory.history.why(entry.id).exists
    assert [point["consumed"] for point in memory.history.growth()][:3] == [0, 22, 39]


def test_any_earlier_version_comes_back_whole(memory):
    first = memory.note("Likes tea.", conf="low", tags=["drinks"], imp=2).entry
    memory.edit(first.id, "Likes rum.", tags=["spirits"], imp=5)
    rewording = memory.history.log()[0].id
    memory.edit(first.id, "Likes gin.")
    memory.move(first.id, "bar")
    memory.forget(first.id)
    assert memory.history.restore(first.id, before=rewording) == [first] == memory.list()
    with pytest.raises(InvalidInput, match="added it"):
        memory.history.restore(first.id, before=memory.history.why(first.id).changes[-1].id)


def test_restoring_again_goes_one_rewording_further_back(memory, book):
    versions = [memory.note("Lives in Tartu.", conf="med", tags=["estonia"]).entry]
    for town, country in (("Graz", "austria"), ("Porto", "portugal")):
        with transaction(Layout(book), memory.settings, "model") as draft:
            draft.subject = "Rewrite"
            versions.append(draft.put(versions[0]._replace(text=f"Lives in {town}.", tags=(country,))))
    assert [memory.restore(versions[0].id)[0] for _ in range(2)] == versions[1::-1]


def test_a_deleted_categorys_title_and_description_come_back_with_its_pinned_entry(memory):
    name = memory.categories.create("Food & drink", "What Pat eats")
    entry = memory.note("Likes tea.", category=name, pin=True).entry
    memory.categories.rename(name, "Kitchen")
    before = memory.categories.list()
    memory.categories.delete(name)
    assert [tuple(change.categories[0]) for change in memory.history.log(2)] == [
        ("removed", name, "Kitchen", None),
        ("renamed", name, "Food & drink", "Kitchen"),
    ]
    assert memory.restore(entry.id) == [entry] and memory.categories.list() == before


def test_an_undo_doubles_no_heading(memory, book):
    book.mkdir()
    (book / "user.md").write_text("# User\n\nMy prose.\n")
    tea = memory.note("Likes tea.", section="Drinks").entry
    memory.note("Has a cat.", section="Pets")
    memory.forget(tea.id)
    forgetting = memory.history.log()[0].id
    memory.note("Likes rum.", section="Drinks")
    memory.history.undo(forgetting)
    assert (book / "user.md").read_text().count("## Drinks") == 1 and "My prose." in (book / "user.md").read_text()
    assert sorted((e.section, e.text) for e in memory.list())[:2] == [
        ("Drinks", "Likes rum."),
        ("Drinks", "Likes tea."),
    ]


def rewritten(memory, session, *entries, merged=()):
    """As a model's rewrite commits them. `merged` has pairs of the id that stays and the one that goes."""
    with transaction(Layout(memory.path), memory.settings, "rewrite") as draft:
        draft.subject, draft.trailers["Session"] = "Rewrite", session
        for entry in entries:
            draft.put(entry)
        for stays, goes in merged:
            draft.causes[stays] = Cause("merged")
            draft.remove(goes, Cause("merged"), stays)


@pytest.mark.parametrize("part", [0, 1])
def test_restore_brings_back_both_parts_of_a_merge_with_their_dates_and_the_owners_later_changes(memory, part):
    said = ("Plays cello.", "Plays viola.", "Has a cat.", "Has a dog.")
    cello, viola, cat, dog = (memory.note(text).entry._replace(at="2025-03-04") for text in said)
    rewritten(memory, "first", cello, viola, cat, dog)
    joined = cello._replace(text="Plays cello and viola.", at="2026-01-02"), cat._replace(text="Has a cat and a dog.")
    rewritten(memory, "second", *joined, merged=[(cello.id, viola.id), (cat.id, dog.id)])
    memory.edit(cello.id, tags=["music"], conf="med")
    restored = memory.restore([cello, viola][part].id)
    assert restored[0].id == [cello, viola][part].id
    assert set(restored) == {cello._replace(tags=("music",), conf="med"), viola}
    assert sorted(texts(memory.list())) == ["Has a cat and a dog.", "Plays cello.", "Plays viola."]


def test_why_of_a_restored_entry_names_the_conversation_that_it_came_from(memory):
    entry = memory.note("Lives in Graz.").entry._replace(text="Lives in Tartu.", said="I live in Tartu")
    rewritten(memory, "first", entry)
    rewritten(memory, "second", entry._replace(text="Lives in Linz.", said="I moved to Linz"))
    assert memory.history.why(entry.id).session == "second"
    memory.restore(entry.id)
    assert memory.history.why(entry.id).to_dict()["session"] == "first"


def test_undo_names_what_it_left(memory, cli):
    cello, cat = (memory.note(text).entry for text in ("Plays cello.", "Has a cat."))
    rewritten(memory, "s", cello._replace(text="Plays viola."), cat._replace(text="Has a dog."))
    change = memory.history.log()[0].id
    memory.edit(cello.id, "Plays bass.")
    assert f"Not undone: {cello.id} has changed since, and is left so. Plays bass." in cli("undo", change).stderr
    assert texts(memory.list()) == ["Plays bass.", "Has a cat."]


def test_an_entry_whose_projects_file_was_just_deleted_comes_back_on_that_page(memory, book, tmp_path):
    atlas = repository(tmp_path / "atlas", "https://example.invalid/team/atlas")
    entry = memory.note("Tests need Docker.", project=atlas).entry
    (book / f"{entry.category}.md").unlink()
    assert memory.restore(entry.id) == [entry] == memory.list(project=atlas)
