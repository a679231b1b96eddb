"""Everything that a release stored opens whole. `record.py` tells how these files came about."""

import json
import subprocess

import pytest
from helpers import contents, git, repository, texts, user
from release.released import FORMAT_1, FORMAT_2, REMOTE

from memoir import Memoir


def as_released(today, released):
    """Today's answer, without the fields that have been added since."""
    if isinstance(released, dict) and isinstance(today, dict):
        return {key: as_released(today[key], inner) for key, inner in released.items()}
    if isinstance(released, list) and isinstance(today, list) and len(today) == len(released):
        return list(map(as_released, today, released))
    return today


def test_entries_history_and_settings_read_as_they_did_and_reading_changes_no_file(stored, answers):
    before = contents(stored.path, "**/*.md")
    today = {
        "book": [entry.to_dict() for entry in stored.list()],
        "archive": [entry.to_dict() for entry in stored.list(archive=True)],
        "log": [change.to_dict() for change in stored.history.log(100)],
        "settings": stored.settings.to_dict(),
    }
    today["review"] = [item.to_dict() for item in stored.review.list()]
    if stored.settings["keepConversations"]:
        today["conversations"] = [stored.conversation(one.id).to_dict() for one in stored.conversations()]
    assert as_released(today, answers) == answers
    assert stored.problems() == [] and stored.history.pending() == []
    assert texts(stored.recall("乌龙茶")) == ["喜欢喝乌龙茶。"]
    assert contents(stored.path, "**/*.md") == before


def test_the_history_goes_on_and_what_is_in_it_can_be_undone_and_restored(stored, answers, tmp_path):
    stored.note("Reads Pessoa.")
    assert "Reads Pessoa." in (tmp_path / "atlas/AGENTS.md").read_text()
    stored.history.undo()
    stored.history.undo(answers["log"][0]["id"])
    assert "Cycles to work." not in texts(stored.list())
    forgotten = next(one for change in answers["log"] for one in change["entries"] if one["kind"] == "forgotten")
    assert texts(stored.restore(forgotten["id"])) == [forgotten["before"]["text"]]


def test_a_tombstone_keeps_old_talk_out_and_consumed_talk_stays_consumed(stored):
    stored.ingest([user("By the way, I live in Porto.", timestamp="2020-01-03T10:00:00Z")], session="another")
    assert stored.recall("Porto") == []
    assert stored.ingest([user("I live in Porto.", timestamp="2020-01-02T10:00:00Z")], session="moving").messages == 0


def test_a_keyed_section_or_a_page_is_still_its_projects_alone(stored, tmp_path):
    assert "Atlas ships on Fridays." in stored.preview(project=tmp_path / "atlas").text
    git(tmp_path, "init", "-q", "other")
    assert "Fridays" not in stored.preview(project=tmp_path / "other").text


def test_waiting_text_reaches_the_model_once(stored, server):
    memory = Memoir(stored.path, model="openai/scripted", api_base=server.url)
    assert "The staging server is called heron." in texts(memory.waiting())
    memory.rewrite()
    assert any("called heron" in prompt for prompt in server.prompts) and memory.waiting() == []
    assert {"Atlas ships on Fridays.", "Ask Noor before changing the schema."} <= set(texts(memory.list()))
    assert "My own remarks on Atlas." in b"".join(contents(memory.path).values()).decode()


def test_sync_goes_on_with_the_remembered_remote_and_sends_only_what_is_new(stored, tmp_path):
    report = stored.sync()
    assert (report.remote, report.received) == (REMOTE, [])
    assert [(change.kind, change.entry.text) for change in report.sent] == [("added", "Cycles to work.")]
    second = Memoir(tmp_path / "second")
    second.sync(REMOTE)
    assert second.list() == stored.list() and second.list(archive=True) == stored.list(archive=True)


@pytest.mark.parametrize(
    ("release", "other_release"), [(FORMAT_1, FORMAT_1), (FORMAT_2, FORMAT_1), (FORMAT_2, FORMAT_2)]
)
def test_a_machine_that_syncs_with_the_release_and_is_then_upgraded_loses_nothing(stored, other_machine):
    other_machine("sync", REMOTE)
    other_machine("note", "Keeps bees.")
    other_machine("sync")
    other_machine("note", "Grows kale.")
    upgraded = Memoir(other_machine.book)
    stored.note("Reads Pessoa.")
    for machine in (stored, upgraded, stored):
        assert machine.sync().conflicts == []
    assert contents(upgraded.path) == contents(stored.path)
    assert {"Keeps bees.", "Grows kale.", "Reads Pessoa.", "Cycles to work."} <= set(texts(stored.list()))


@pytest.mark.parametrize(("release", "branch"), [(FORMAT_1, "master"), (FORMAT_2, "memoir-format-2")])
def test_a_remote_stays_on_its_branch(stored, tmp_path, branch):
    def tips():
        return set(git(tmp_path / "memory.git", "branch", "--format=%(objectname) %(refname:short)").splitlines())

    before = tips()
    stored.note("Tests need make db.", project=tmp_path / "atlas")
    stored.sync()
    assert [line.split()[1] for line in tips() - before] == [branch]


@pytest.mark.parametrize("release", [FORMAT_2])
def test_review_items_conversations_and_handovers_can_still_be_used(stored, tmp_path):
    items = {item.state: item.id for item in stored.review.list()}
    stored.review.accept(items["held"])
    stored.review.reject(items["done"])
    assert {"Plays the cello.", "Prefers npm."} <= set(texts(stored.list())) and stored.review.list() == []
    assert "pnpm" in stored.search("switched from npm")[0].text
    assert "The rollback is open." in stored.handovers(tmp_path / "atlas")[0]["text"]


def test_doctor_finds_nothing_wrong_with_the_book(stored):
    book_checks = [check for check in stored.doctor(fix=True) if check.name not in ("hosts", "inbox")]
    assert [finding.problem for check in book_checks for finding in check.findings] == []


def test_owners_stay_owners(stored):
    roles = [stored.session(id, channel="telegram", user=id).role for id in ("42", "43")]
    assert roles == ["owner", "stranger"]


@pytest.mark.parametrize(
    ("file", "event"),
    [
        (".claude/settings.json", "UserPromptSubmit"),
        (".codex/hooks.json", "UserPromptSubmit"),
        (".gemini/settings.json", "BeforeAgent"),
    ],
)
def test_an_installed_hook_still_answers(stored, home, tmp_path, file, event):
    line = json.loads((home / file).read_text())["hooks"][event][0]["hooks"][0]["command"]
    payload = {"session_id": "new", "hook_event_name": event, "prompt": "Any peanuts?", "cwd": str(tmp_path)}
    done = subprocess.run(line, shell=True, input=json.dumps(payload), capture_output=True, text=True, check=True)
    assert "Is allergic to peanuts." in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_installing_again_doubles_nothing_and_uninstalling_leaves_nothing(stored, home, cli):
    cli("install", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert [len(group["hooks"]) for group in hooks["UserPromptSubmit"]] == [1]
    for host in ("claude-code", "codex", "gemini", "dsh"):
        cli("uninstall", host)
    left = [path for path, content in contents(home, "**/*").items() if b"memoir" in content]
    # Claude Code makes a backup of its own when it is asked who pays.
    assert [path for path in left if not path.startswith((".memoir", ".claude/backups/"))] == []


@pytest.mark.parametrize("other_release", [FORMAT_2])
def test_a_new_remote_is_followed_to_the_branch_that_the_last_release_moves_it_to(memory, other_machine, tmp_path):
    git(tmp_path, "init", "-q", "--bare", remote := str(tmp_path / "new.git"))
    atlas = repository(tmp_path / "atlas", "https://example.org/team/atlas")
    memory.note("Ships on Fridays.", project=atlas)
    memory.sync(remote)
    other_machine("sync", remote)
    other_machine("note", "Tests need make db.", "--project", atlas)
    other_machine("sync")
    memory.forget("Fridays")
    memory.sync()
    other_machine("sync")
    assert (
        texts(memory.list()) == [entry["text"] for entry in other_machine("list", "--json")] == ["Tests need make db."]
    )
