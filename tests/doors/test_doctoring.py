import json
import os
import shutil
import time

import pytest
from helpers import contents, git, repository, texts, user
from scripted import ScriptedModel, Status

from memoir import Memoir, ModelError, Refused
from memoir.doctor import state
from memoir.inbox.queue import Inbox
from memoir.recall.hits import note_hits
from memoir.store import journal
from memoir.store.faults import log_fault
from memoir.store.layout import Layout
from memoir.text.message import Message, Project
from memoir.text.times import DAY


@pytest.fixture(autouse=True)
def no_real_hosts(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def page(book, memory):
    memory.note("Likes tea")
    return book / "user.md"


@pytest.fixture
def findings(book, memory):
    """Each finding that is left, as one text."""

    def run(**options):
        checks = memory.doctor(**options)
        return [f"{c.name}: {f.problem} => {f.remedy}{' [fix]' if f.fix else ''}" for c in checks for f in c.findings]

    return run


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def age_inbox(book, days):
    for path in Inbox(Layout(book)).files():
        path.rename(path.with_name(f"{int(path.name[:20]) - int(days * DAY * 1e9):020}{path.name[20:]}"))


def test_a_missing_and_a_healthy_book_pass_and_stay_as_they_are(book, memory, cli):
    assert "no book yet" in cli("doctor", "--fix").stdout and not book.exists()
    memory.note("Likes tea")
    (book / "user.md").write_text((book / "user.md").read_text() + "- Uses a password manager\n")
    before, head = contents(book), git(book, "rev-parse", "HEAD")
    report = cli("doctor", "--fix", "--json").data
    assert report["ok"] and [check["check"] for check in report["checks"] if check["fixed"]] == []
    assert (contents(book), git(book, "rev-parse", "HEAD")) == (before, head)


def test_the_command_shows_each_remedy_and_exits_1_until_nothing_is_left(book, page, cli):
    (book / "old.md").write_bytes("- Café\n".encode("latin-1"))
    (book / "self.md").write_text(page.read_text().replace("tea", "jazz"))
    before = contents(book)
    done = cli("doctor", status=1)
    assert done.stdout.count("problem: ") == done.stdout.count("remedy: ") == 2 and contents(book) == before
    assert "2 problems are left; `memoir doctor --fix` mends 1" in done.stderr
    [files] = [check for check in cli("doctor", "--fix", "--json", status=1).data["checks"] if check["findings"]]
    assert "is used at self.md line 5 and user.md line 5" in files["fixed"][0]
    assert files["findings"][0]["problem"].startswith("old.md, line 1: not UTF-8")
    (book / "old.md").unlink()
    cli("doctor")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("x.md", "- a\n".encode("utf-16"), "x.md, line 1: not UTF-8"),
        ("x.md", b"<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> theirs\n", "conflict markers"),
        ("x.md", b"- a\n  <!-- memoir id=12345678 | imp=9 -->\n", "x.md, line 1: imp=9"),
        ("x.md", b"".join(b"- fact %d <!-- memoir pin -->\n" % n for n in range(6)), "x has 6 pins"),
        (".order (conflicted copy 2026-01-02)", b"user\n", "conflict copy of .order"),
        (".notes.md.icloud", b"", "iCloud has taken notes.md"),
        (".settings.json", b"{broken", ".settings.json, line 1"),
        (".settings.json", b'{"enable": false, "ofAnotherProgram": 1}', "rename it to 'enabled'"),
        (".settings.json", b'{"apiKey": "sk-abcdefghij0123456789"}', "secret under 'apiKey'"),
        (".settings.json", b'{"semantic": true, "semanticModel": "/no/such/folder"}', "by words only"),
        ("access.json", b"[]", "access.json is corrupt"),
        (".memoir/inbox/00000000000000000001-a-b.json", b'{"sess', "is damaged"),
        (".memoir/review.json", b'{"items": [', "review.json is damaged"),
        (".memoir/sync.json", b"", "sync.json is damaged"),
        (".git/MERGE_HEAD", b"", "git merge is unfinished"),
    ],
)
def test_what_only_the_owner_can_mend_is_named_and_left_alone(book, page, findings, name, content, expected):
    (book / name).parent.mkdir(exist_ok=True)
    (book / name).write_bytes(content)
    [finding] = findings(fix=True)
    assert expected in finding and "abcdefghij" not in finding and (book / name).read_bytes() == content


def test_names_that_differ_only_in_case_and_a_broken_link(book, page, findings):
    (book / "User.md").write_text("- Keeps bees\n")
    if "bees" in page.read_text():
        pytest.skip("needs a file system that tells letter case apart")
    (book / "gone.md").symlink_to("nowhere")
    link, names = findings()
    assert "gone.md" in link and "User.md and user.md" in names


def test_a_secret_is_named_by_its_place_and_no_fix_commits_it(book, page, findings):
    lines = ["- <private>Salary:", "  a lot</private>", "- My wifi password is plum-4417", "", "token=abcdef0123456789"]
    page.write_text(page.read_text() + "\n".join(lines) + "\n")
    (book / "self.md").write_text("\n".join(page.read_text().splitlines()[:6]).replace("tea", "jazz"))
    in_entry, in_prose, duplicate = findings(fix=True)
    assert "user.md, line 9" in in_entry and "memoir forget --purge" in in_entry and "plum" not in in_entry
    assert "user.md, line 11" in in_prose and "is used at" in duplicate
    assert "plum" not in git(book, "log", "-p")


@pytest.mark.parametrize("other", ["user.md", "self.md", "archive/user.md"])
def test_a_copied_id_is_replaced_and_the_original_keeps_its_own(book, memory, page, findings, other):
    [tea] = memory.list()
    (book / "archive").mkdir()
    with open(book / other, "a") as file:
        file.write(f"\n- Likes jazz\n  <!-- memoir id={tea.id} -->\n")
    assert "[fix]" in findings()[0] and findings(fix=True) == []
    assert memory.get(tea.id) == tea and len(memory.list() + memory.list(archive=True)) == 2
    assert git(book, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "name",
    [
        "user.sync-conflict-20260102-030405-ABCDEFG.md",
        "user (Sam's conflicted copy 2026-01-02).md",
        "user (1).md",
        "user 2.md",
        "user-DESKTOP-4F2K.md",
    ],
)
def test_a_conflict_copy_with_nothing_of_its_own_is_removed(book, memory, page, findings, name):
    shutil.copy(page, book / name)
    memory.note("Keeps bees")
    kept = page.read_bytes()
    [finding] = findings()
    assert f"{name} looks like a conflict copy of user.md" in finding and findings(fix=True) == []
    assert not (book / name).exists() and not (book / ".forgotten").exists() and page.read_bytes() == kept
    assert texts(memory.list()) == ["Likes tea", "Keeps bees"] and git(book, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "change", [("-->\n", "-->\n\n- Only here\n"), ("# User", "# User\n\nProse."), ("src=user", "src=user | pin")]
)
def test_a_conflict_copy_with_something_of_its_own_stays(book, page, findings, change):
    copy = book / "user (conflicted copy 2026-01-02).md"
    copy.write_text(page.read_text().replace(*change, 1))
    [finding] = findings(fix=True)
    assert "only the copy has: 1" in finding and copy.exists()


def test_a_category_with_a_similar_name_is_no_copy(book, page, findings):
    for name in ("user-research.md", "user 2.md", "Conflict (conflict resolution).md"):
        (book / name).write_text(f"- About {name}\n")
    for name in ("python", "python-tools"):
        (book / f"{name}.md").write_text(f"- Uses uv\n- About {name}\n")
    assert findings() == []


def test_an_entry_changed_on_two_machines_is_reported_until_it_is_settled(memory, page, findings, cli, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    other, [tea] = Memoir(tmp_path / "other"), memory.list()
    for side in (memory, other):
        cli("--dir", side.path, "sync", tmp_path / "remote.git")
    for side, text in ((other, "Likes black tea"), (memory, "Likes green tea")):
        side.edit(tea.id, text)
        cli("--dir", side.path, "sync")
    [finding] = findings(fix=True)
    assert tea.id in finding and "two machines" in finding
    memory.forget("black")
    assert findings() == []


def test_with_the_switch_off_the_book_is_not_mended(book, memory, page, findings):
    shutil.copy(page, book / "user (1).md")
    memory.settings.set("enabled", False)
    [finding] = findings(fix=True)
    assert "switched off" in finding and (book / "user (1).md").exists()


def test_a_damaged_history_is_reported_and_a_lost_one_started_again(book, memory, page, findings):
    blob = git(book, "rev-parse", "HEAD:user.md")
    (book / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "history is damaged" in findings(fix=True)[0]
    shutil.rmtree(book / ".git")
    assert "history is gone" in findings()[0] and findings(fix=True) == []
    assert "Likes tea" in git(book, "show", "HEAD:user.md") and git(book, "status", "--porcelain") == ""


def test_changes_made_without_git_and_a_stale_lock_are_caught_up(book, memory, page, findings, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        memory.note("Keeps bees")
        assert "git is not installed" in findings()[0]
    (book / ".git/index.lock").touch()
    age(book / ".git/index.lock", 1)
    lock, behind = findings()
    assert "index.lock" in lock and "not in the history" in behind and findings(fix=True) == []
    assert "Keeps bees" in git(book, "show", "HEAD:user.md")


def test_private_files_in_git_are_reported(book, memory, page, findings):
    memory.settings.set("pet", True)
    git(book, "add", "-f", ".settings.json")
    assert ".settings.json is private" in findings()[0]


def test_an_interrupted_write_is_finished(book, memory, page, findings, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(journal, "_finish", lambda *_: 1 / 0)
        memory.note("Keeps bees")
    assert "interrupted" in findings()[0] and "bees" not in page.read_text()
    assert findings(fix=True) == [] and "bees" in page.read_text()


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_state_is_brought_back_within_its_bounds(book, memory, page, findings):
    folder = book / ".memoir"
    memory.session("old").record([user("one thing"), user("another thing")])
    old = [*folder.glob("sessions/*"), *folder.glob("snapshots/*"), folder / "index-0.sqlite", folder / ".a.memoir-tmp"]
    for path in old:
        path.touch()
        age(path, 61)
    memory.session("recent").context("hello")
    (folder / "inbox/00000000000000000001-a-b.json").touch()
    (folder / ".being-written.memoir-tmp").touch()
    for name in ("log", "hits", "consumed/ab"):
        (folder / name).write_text("1 line\n" * 50_000 + "2 newest\n")
    folder.chmod(0o755)
    assert [finding[-5:] for finding in findings()] == ["[fix]"] * 7 and findings(fix=True) == []
    assert len(old) == 4 and not any(path.exists() for path in old) and folder.stat().st_mode & 0o777 == 0o700
    assert len(list(folder.glob("sessions/*"))) == 1 and (folder / ".being-written.memoir-tmp").exists()
    assert (folder / "log").read_text().endswith("2 newest\n")


def test_the_log_hits_and_cursor_keep_their_bounds_by_themselves(book, memory, page, findings):
    layout = Layout(book)
    for number in range(600):
        log_fault(layout, "rewrite", "x " * 300)
        note_hits(layout, ["0123abcd"] * 5, time.time())
        Inbox(layout).consume(f"ab{number:010}{part:04}m" for part in range(40))
    assert all((layout.state / name).stat().st_size > 8000 for name in ("log", "hits", "consumed/ab"))
    assert findings() == []


def test_a_hooks_fault_is_reported_for_a_day(book, page, findings, cli):
    cli("hook", "claude-code", input="not json")
    assert "hook failed at" in findings()[0]
    path = book / ".memoir/fault-hook.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"time": "2026-01-01T00:00:00Z"}))
    assert findings() == []


def test_one_check_that_breaks_does_not_hide_the_others(book, page, findings, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: 1 / 0)
    (book / "x.md").write_bytes(b"\xff")
    assert [finding.partition(":")[0] for finding in findings()] == ["state", "files"]


def test_text_that_a_killed_worker_left_for_the_rules_is_taken_up(book, memory, page, findings):
    Inbox(Layout(book)).add("s", Project(), [Message("user", "I'm vegan.", time.time(), "abcd")])
    assert findings() == []
    age_inbox(book, 1)
    assert "have waited since" in findings()[0] and findings(fix=True) == []
    assert "I'm vegan." in texts(memory.list())


def test_a_stuck_inbox_is_reported_and_no_money_is_spent_unasked(book, memory, model, findings, monkeypatch):
    memory.session("long").record([user("some talk " * 50)])
    memory.session("short").record([user("hello there")])
    assert findings() == []
    age_inbox(book, 1)
    [finding] = findings(fix=True)
    assert "of long have waited" in finding and "memoir rewrite" in finding and model.requests == []
    monkeypatch.setattr(state, "MAX_WAITING_BYTES", 100)
    assert "of conversation waits" in findings()[0]


def test_failing_rewrites_and_text_set_aside_are_reported_until_one_works(memory, model, findings):
    session = memory.session("s")
    session.record([user("hello there")])
    model.will(Status(401), *["nonsense"] * 6)
    for expected in ("set a valid key", "2 in a row", "3 in a row", "4 in a row"):
        with pytest.raises(ModelError):
            session.flush()
        assert expected in findings()[0]
    assert "were set aside" in findings()[1]
    memory.rewrite()
    assert findings() == []


def test_the_model_is_called_once_on_request_and_with_nothing_of_the_book(page, model, findings):
    model.will("ok", Status(404))
    assert findings(call_model=True, fix=True) == [] and len(model.requests) == 1 and "tea" not in str(model.requests)
    assert "no such model" in findings(call_model=True)[0]


def test_a_missing_key_program_or_server_is_found_without_a_call(memory, findings, monkeypatch, tmp_path):
    stopped = ScriptedModel()
    stopped.close()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name, address, expected in [
        ("anthropic/claude-haiku-4-5", "", "ANTHROPIC_API_KEY"),
        ("nonesuch", "", "names no provider"),
        ("host/codex", "", "not on the PATH"),
        ("host/nonesuch", "", "there is no model"),
        ("openai/local", stopped.url, "start the server"),
    ]:
        memory.settings.update({"model": name, "apiBase": address})
        [finding] = findings()
        assert expected in finding


def test_an_installed_host_is_checked(book, page, home, cli, findings):
    cli("install", "claude-code")
    assert "claude-code: installed" in cli("doctor").stdout
    (home / ".claude.json").write_text("{}")
    [finding] = findings(fix=True)
    assert finding.startswith("hosts: ") and "memoir install claude-code" in finding


def test_a_moved_file_a_detached_head_and_a_damaged_conversation_are_named(book, memory, findings):
    memory.note("Likes tea.", category="drinks")
    memory.ingest([user("Hello there")], keep=True)
    assert findings() == []
    [kept] = book.glob("conversations/*.md")
    kept.write_bytes(b"\xff\xfe\x00")
    git(book, "checkout", "-q", "--detach")
    (book / "old").mkdir()
    (book / "drinks.md").rename(book / "old" / "drinks.md")
    moved, detached, damaged = findings()
    assert "old/drinks.md is not read" in moved and "git switch" in detached and kept.name in damaged


def test_work_that_the_switch_cut_short_is_no_error(book, memory, findings):
    memory.note("Likes tea.")
    log_fault(Layout(book), "worker", Refused("memoir is switched off", "switched-off"))
    assert findings() == [] and memory.status()["lastError"] is None


def test_the_page_of_a_project_with_a_similar_name_is_no_copy(memory, findings, tmp_path):
    for name in ("atlas", "atlas-web"):
        memory.note("Uses Postgres.", project=repository(tmp_path / name))
    assert findings() == []


@pytest.mark.parametrize("key", ["said", "found", "run"])
def test_a_secret_in_a_hidden_comment_is_found(page, findings, key):
    page.write_text(page.read_text().replace("src=user", f"src=user | {key}=login DB_PASSWORD=plum-4417&#124;x"))
    found = findings()  # a cue with a pipe is also named as unusable
    assert len(found) == (2 if key == "run" else 1) and "plum" not in str(found)
    assert any("user.md, line 6: the entry's hidden comment" in finding for finding in found)


@pytest.mark.parametrize("name", ["user (conflicted copy 2026-01-02).md", "user 2.md", "user-LAPTOP.md"])
@pytest.mark.parametrize("copied_first", [False, True])
def test_a_conflict_copy_brings_no_forgotten_entry_back(book, memory, page, findings, name, copied_first):
    stale = page.read_bytes()
    if copied_first:
        (book / name).write_bytes(stale)
    memory.forget("Likes tea")
    (book / name).write_bytes(stale)
    memory.note("Keeps bees")
    assert texts(memory.list()) == ["Keeps bees"] and (book / ".forgotten").read_text()
    assert [name in problem for problem in memory.problems()] == [True] and name[:-3] not in (
        book / ".order"
    ).read_text()
    assert findings(fix=True) == [] and not (book / name).exists()


def test_nor_does_the_other_machines_version_in_the_place_of_the_page(book, memory, page, findings):
    stale = page.read_text()
    memory.forget("Likes tea")
    memory.note("Keeps bees")
    page.rename(copy := book / "user (conflicted copy 2026-01-02).md")
    page.write_text(f"{stale}- Has a cat\n")
    memory.note("Plays cello")
    assert texts(memory.list()) == ["Has a cat", "Plays cello"]
    assert len((book / ".forgotten").read_text().splitlines()) == 1  # the bees are in the copy, and not forgotten
    assert "only the copy has: 1" in findings(fix=True)[0] and copy.exists()


def test_a_failing_sync_and_a_failed_hook_are_both_reported(book, memory, page, findings):
    for source in ("sync", "hook"):
        log_fault(Layout(book), source, "broke")
    assert sorted(finding.split()[1] for finding in findings()) == ["hook", "sync"]
    assert sorted(error["source"] for error in memory.status()["errors"]) == ["hook", "sync"]


@pytest.mark.skipif(os.name != "posix", reason="needs a shell script")
def test_an_old_git_is_called_too_old(page, findings, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.20.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    [finding] = findings()
    assert "git 2.20 is too old" in finding and "upgrade git" in finding


def test_without_fix_nothing_changes_but_caches(book, memory, page, findings, monkeypatch):
    memory.settings.update({"keepConversations": True, "conversationDays": 7})
    memory.ingest([user("Hello there")], keep=True)
    memory.session("s").record([user("one thing"), user("another thing")])
    page.write_text(page.read_text() + "- Typed by hand\n")
    later = time.time() + 100 * DAY
    monkeypatch.setattr(time, "time", lambda: later)

    def stored():
        return {path: content for path, content in contents(book, "**/*").items() if ".sqlite" not in path}

    before = stored()
    assert findings() and stored() == before and any(path.startswith("conversations/2") for path in before)
