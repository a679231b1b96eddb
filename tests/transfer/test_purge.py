"""After a purge the words are in no file of the book's directory and in no git object."""

import json
import subprocess
import sys

import pytest
from helpers import MEMOIR, assistant, git, repository, texts, user
from transfer.looking import places

from memoir import Memoir
from memoir.book.changes import Cause
from memoir.errors import NotFound, Refused
from memoir.store.faults import log_fault
from memoir.store.git import Git


def erase(memory, id):
    return memory.purge(id).remaining


def test_every_wording_and_quote_goes_from_everywhere(laptop, cli):
    said = "I take Zorvatin every morning and I live in Graz."
    laptop.note("Plays cello.")
    id = laptop.note("Takes Zorvatin every morning.").entry.id
    with laptop._change("Rewrite") as draft:
        draft.put(draft.fetch([id])[id]._replace(said=said))
        draft.put(draft.entries[id]._replace(id="0000aaaa", text="Lives in Graz.", said=said))
        draft.causes["0000aaaa"] = Cause("added", said)
    laptop.edit(id, "Takes Quellomab at night.")
    laptop.archive(id)
    git(laptop.path, "tag", "-a", "-m", "Takes Quellomab at night.", "before")
    git(laptop.path, "branch", "old", "HEAD~2")
    git(laptop.path, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(laptop.path, "commit", "--allow-empty", "-qm", "Zorvatin, in a commit that was then dropped")
    git(laptop.path, "reset", "-q", "--soft", "HEAD~1")
    laptop.settings.update({"autoExtract": False, "model": "openai/unused"})
    session = laptop.session("one")
    session.context("what about quellomab at night?")
    session.record([user(f"{said} The build is green."), assistant("So you take zorvatin, every morning."), user("ok")])
    log_fault(laptop._layout, "rewrite", "the reply began: - [2] Takes Quellomab at night.")
    (laptop.path / ".memoir" / "vectors-1.npz").write_bytes(b"\0Quellomab")
    assert len(places(laptop.path, "zorvatin")) > 3

    done = cli("forget", "--purge", "--yes", "quellomab", "--json")
    assert done.data == {"id": id, "remaining": [], "remote": ""}
    assert places(laptop.path, "zorvatin") == places(laptop.path, "quellomab") == []
    assert places(laptop.path / ".memoir" / "inbox", "The build is green.")
    assert texts(laptop.list()) == ["Plays cello.", "Lives in Graz."] and id in laptop.read(".forgotten")
    assert git(laptop.path, "status", "--porcelain") == git(laptop.path, "fsck", "--no-progress") == ""
    assert git(laptop.path, "for-each-ref", "--format=%(refname:short)").split() == ["main", "old", "before"]
    with pytest.raises(NotFound):
        laptop.restore(id)
    assert "but its tombstone" in cli("forget", "--purge", "--yes", id, status=1).stderr


def test_it_needs_a_yes_and_says_what_it_cannot_reach(laptop, cli):
    laptop.note("Takes Zorvatin.")
    error = cli("forget", "--purge", "Zorvatin", status=1, input="y\n").stderr
    assert all(word in error for word in ("Takes Zorvatin.", "remotes", "transcripts", "--yes"))
    assert texts(laptop.list()) == ["Takes Zorvatin."]


def test_the_rest_of_the_history_and_undo_keep_working(laptop):
    cello = laptop.note("Plays cello.").entry.id
    id = laptop.note("Takes Zorvatin.").entry.id
    laptop.note("Has a dog.")
    laptop.note("Has a cat.")
    laptop.history.undo()
    laptop.forget(id)
    before = [(change.time, change.who) for change in laptop.history.log()]
    erase(laptop, id)
    assert [(change.time, change.who) for change in laptop.history.log()][-len(before) :] == before
    assert [change.entries[0].kind for change in laptop.history.why(cello).changes] == ["added"]
    assert [laptop.history.undo().entries[0].entry.text for _ in range(2)] == ["Has a dog.", "Plays cello."]
    assert places(laptop.path, "zorvatin") == []


def test_an_entry_that_is_gone_is_found_by_id_or_text(laptop, cli):
    first, second = (laptop.note(text).entry.id for text in ("Takes Zorvatin.", "Takes Quellomab."))
    laptop.forget(first)
    again = laptop.note("Takes Zorvatin").entry.id
    with laptop._change("Rewrite") as draft:
        draft.remove(again, Cause("retired"))
        draft.remove(second, Cause("retired", "I came off that, says Dr Vexley."))
    assert "several" in cli("forget", "--purge", "--yes", "takes", status=1).stderr
    cli("forget", "--purge", "--yes", first[:5])
    assert places(laptop.path, "zorvatin") == [] and places(laptop.path, "quellomab")
    cli("forget", "--purge", "--yes", "QUELLOMAB")
    assert places(laptop.path, "quellomab") == places(laptop.path, "Vexley") == []
    assert second in laptop.read(".forgotten")


def test_a_bare_bullet_is_followed_through_rewording_and_a_merge(laptop):
    laptop.write("user.md", "# Me\r\n\r\n* Takes Zorvatin every morning\r\n* Plays cello\r\n")
    dose = laptop.note("The dose is 40 Blorgs.").entry.id
    laptop.reword("user.md", "Zorvatin", "Quellomab")
    [entry] = laptop.recall("Quellomab")
    with laptop._change("Rewrite") as draft:
        draft.put(entry._replace(text="Takes Quellomab every morning, a dose of 40 Blorgs."))
        draft.remove(dose, Cause("merged"), entry.id)
    erase(laptop, entry.id)
    assert [places(laptop.path, word) for word in ("zorvatin", "quellomab", "blorgs")] == [[], [], []]
    assert laptop.read("user.md") == "# Me\r\n\r\n* Plays cello\r\n"


def test_the_owners_prose_is_named_and_not_changed(laptop):
    laptop.write("user.md", "# Me\n\nTo do: ask who else takes Zorvatin.\n")
    id = laptop.note("Takes Zorvatin.").entry.id
    assert erase(laptop, id) == [str(laptop.path / "user.md")]
    assert laptop.read("user.md") == "# Me\n\nTo do: ask who else takes Zorvatin.\n"
    assert git(laptop.path, "status", "--porcelain") == ""


def test_a_later_sync_spreads_the_removal_and_brings_nothing_back(laptop, desktop, remote, converge, cli, tmp_path):
    id = laptop.note("Takes Zorvatin.").entry.id
    converge()
    desktop.edit(id, "Takes Zorvatin daily.")
    desktop.note("Has a cat.")
    desktop.sync()
    assert "The next sync removes" in cli("forget", "--purge", "--yes", id).stderr
    assert places(laptop.path, "zorvatin") == []
    converge()
    desktop.note("Has a dog.")
    converge()
    converge()
    assert texts(laptop.list()) == ["Has a cat.", "Has a dog."]
    assert places(laptop.path, "zorvatin") == [] and places(remote, "zorvatin")

    erase(desktop, id)
    git(tmp_path, "init", "-q", "--bare", "fresh.git")
    laptop.remote = desktop.remote = tmp_path / "fresh.git"
    converge()
    assert [places(folder, "zorvatin") for folder in (laptop.path, desktop.path, laptop.remote)] == [[], [], []]


def test_a_purge_that_was_cut_short_is_finished_by_running_it_again(laptop, monkeypatch):
    id = laptop.note("Takes Zorvatin.").entry.id
    monkeypatch.setattr(Git, "drop_unreachable", lambda _: sys.exit())
    with pytest.raises(SystemExit):
        erase(laptop, id)
    assert places(laptop.path, "zorvatin")
    subprocess.run([MEMOIR, "forget", "--purge", "--yes", id], capture_output=True)
    assert places(laptop.path, "zorvatin") == []


def test_inside_another_repository_in_chinese_and_with_a_block(tmp_path, cli):
    project = repository(tmp_path / "project")
    memory = Memoir(project / "notes")
    id = memory.note("每天早上吃降压药。").entry.id
    cli("--dir", memory.path, "export", project / "AGENTS.md", "--block")
    memory.session("one").record([user("好的。我每天早上吃降压药，别忘了"), user("继续")])
    erase(memory, id)
    assert places(project, "降压药") == places(project, json.dumps("降压药").strip('"')) == []
    assert git(project, "rev-list", "--count", "--all") == "1"


def keeping(memory):
    memory.settings.update({"autoExtract": False, "keepConversations": True})
    return memory


def test_only_sentences_that_restate_it_go_and_the_plan_lists_each(laptop, tmp_path):
    atlas, lark = (repository(tmp_path / name, f"https://example.invalid/team/{name}") for name in ("atlas", "lark"))
    entry = keeping(laptop).note("Uses the staging database.", project=atlas).entry
    twin = laptop.note("Uses the staging database.", project=lark).entry
    restating = ["Atlas uses the staging database for now.", "The staging database is what we use."]
    unrelated = ["We use a database for each tenant.", "Staging uses nginx.", "The staging database is slow."]
    laptop.session("a", project=atlas).record([user(" ".join(restating + unrelated)), assistant("Fine.")])
    laptop.session("b", project=lark).record([user("Our importer uses the staging database."), assistant("Fine.")])

    plans = []
    with pytest.raises(Refused):
        laptop.purge(entry.id, confirm=lambda plan: bool(plans.append(plan)))
    assert plans[0].words == [entry.text, *restating] and places(laptop.path, "what we use")
    laptop.purge(entry.id)
    assert not places(laptop.path, "what we use") and not places(laptop.path, "Atlas uses")
    assert all(places(laptop.path / "conversations", text) for text in unrelated)
    for folder in ("conversations", ".memoir/sessions"):
        assert places(laptop.path / folder, "Our importer uses the staging database.")
    assert laptop.list() == [twin] and laptop.history.why(twin.id).changes[0].entries[0].after.text == twin.text


@pytest.mark.parametrize(
    "page",
    [
        "- Plays cello.\n",
        "- Plays cello.\n  <!-- memoir id=0000aaaa | said=cello, madeup4417x | run=login madeup4417x | stop -->\n",
        "The door has madeup4417x on it.\n\n- Plays cello.\n",
        "- Plays cello.\n- The wifi password is madeup4417x\n- The NAS password is madeup4417x\n",
    ],
)
def test_text_goes_everywhere_whether_an_entry_has_it_or_not(laptop, page):
    laptop.write("user.md", f"# Me\n\n{page}")
    keeping(laptop).note("Has a dog.")
    session = laptop.session("one")
    session.record([user("Log in for me."), assistant("I ran `tool -kmadeup4417x`. It worked.")])
    assert laptop.purge("madeup4417x").remaining == []
    session.record([user("Again."), assistant("I used madeup4417x again.")])
    assert places(laptop.path, "madeup4417x") == [] and places(laptop.path, "It worked.")
    assert texts(laptop.list()) == ["Plays cello.", "Has a dog."] and git(laptop.path, "status", "--porcelain") == ""
    with pytest.raises(NotFound, match="nothing holds that text"):
        laptop.purge("madeup4417x")


def test_an_entrys_secret_and_its_cues_go_with_it(laptop):
    laptop.write(
        "user.md",
        "# Me\n\n- The wifi password is madeup4417x\n  <!-- memoir id=0000aaaa | error=Quillworks is locked -->\n",
    )
    keeping(laptop).session("one").record([user("Help."), assistant("Try madeup4417x. It said: Quillworks is locked")])
    laptop.purge("0000aaaa")
    assert places(laptop.path, "madeup4417x") == places(laptop.path, "Quillworks") == []


def test_the_word_that_finds_an_entry_does_not_leave_half_a_restatement(laptop):
    keeping(laptop).note("I am allergic to penicillin.")
    laptop.session("one").record(
        [user("Hello."), assistant("Noted, you're allergic to penicillin. Penicillin is old.")]
    )
    laptop.purge("penicillin")
    assert places(laptop.path, "allergic") == places(laptop.path, "penicillin") == [] != places(laptop.path, "is old.")
