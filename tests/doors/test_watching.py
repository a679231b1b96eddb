import json
import os
import queue
import shutil
import signal
import subprocess
import threading
import time

import pytest
from helpers import git, texts

from memoir.api import watching
from memoir.api.watching import settled_changes

VIM = shutil.which("vim")
needs_vim = pytest.mark.skipif(not VIM, reason="needs vim")


def in_background(items):
    """Returns a function that waits for the next item."""
    found = queue.Queue()
    threading.Thread(target=lambda: [found.put(item) for item in items], daemon=True).start()
    return lambda: found.get(timeout=30)


def save_by_rename(path, text):
    """As VS Code does."""
    temporary = path.with_name(f"{path.name}.vsctmp")
    temporary.write_text(text)
    os.replace(temporary, path)


def save_with_vim(path, command):
    options = ["-u", "NONE", "-i", "NONE", "-N", "-es", "-c", "set swapfile writebackup backupskip= backupcopy=no"]
    subprocess.run([VIM, *options, "-c", command, "-c", "wq", path], check=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def follow(book, monkeypatch):
    # So that only file events, and not the rescan, can make these tests pass.
    monkeypatch.setattr(watching, "_RESCAN_SECONDS", 3600)
    stop = threading.Event()

    def start(**options):
        next_change = in_background(settled_changes(book, stop, **options))
        time.sleep(0.4)
        return next_change

    yield start
    stop.set()


@pytest.fixture
def page(book, memory):
    memory.note("Likes tea")
    return book / "user.md"


def test_each_way_of_saving_is_one_change(book, page, follow):
    next_change = follow()
    page.write_text("- in place\n")
    assert next_change() == {"user.md"}
    save_by_rename(book / "在做的事.md", "- renamed\n")
    assert next_change() == {"在做的事.md"}
    page.rename(book / "My Notes.md")
    assert next_change() == {"user.md", "My Notes.md"}
    (book / ".order").write_text("self\n")
    assert next_change() == {".order"}


def test_reading_touching_and_other_files_are_no_change(book, page, follow):
    next_change = follow(also=["shells.json", "avatars/child.png"])
    save_by_rename(page, page.read_text())
    os.utime(book / "self.md")
    for name in (".user.md.swp", "user.md~", "4913", "access.json", ".memoir/log"):
        (book / name).write_text("noise")
    time.sleep(0.5)
    (book / "shells.json").write_text("{}")
    assert next_change() == {"shells.json"}
    (book / "avatars").mkdir()
    (book / "avatars/child.png").write_bytes(b"picture")
    assert next_change() == {"avatars/child.png"}


def test_a_book_and_an_archive_made_later_or_made_again_are_followed(book, follow):
    next_change = follow()
    for _ in range(2):
        (book / "archive").mkdir(parents=True)
        for text in ("- one\n", "- two\n"):
            (book / "archive/user.md").write_text(text)
            assert next_change() == {"archive/user.md"}
            time.sleep(0.3)
        shutil.rmtree(book)
        assert next_change() == {"archive/user.md"}


def test_a_symlinked_category_changes_where_its_target_is(book, page, follow, tmp_path):
    target = tmp_path / "dotfiles" / "mine.txt"
    target.parent.mkdir()
    target.write_text("- one\n")
    next_change = follow()
    (book / "linked.md").symlink_to(target)
    assert next_change() == {"linked.md"}
    for text in ("- two\n", "- three\n"):
        time.sleep(0.3)
        save_by_rename(target, text)
        assert next_change() == {"linked.md"}


def test_a_save_before_the_first_look_counts_and_stop_ends_it(book, page):
    stop, threads = threading.Event(), set(threading.enumerate())
    changes = settled_changes(book, stop)
    page.write_text("- early\n")
    assert next(changes) == {"user.md"}
    stop.set()
    assert list(changes) == [] and set(threading.enumerate()) <= threads


@pytest.fixture
def watcher(page, spawn):
    def start(*flags):
        process = spawn("watch", *flags)
        process.next_line, process.next_message = in_background(process.stdout), in_background(process.stderr)
        assert "Watching" in process.next_message()
        return process

    return start


@needs_vim
def test_a_vim_save_is_one_commit_and_forgets_nothing(book, memory, page, watcher):
    process = watcher()
    commits = len(memory.history.log())
    save_with_vim(page, "%s/Likes tea/Likes coffee/")
    assert process.next_line().endswith("user.md\n")
    assert process.next_line().split()[::3] == ["reworded", "coffee"] and "Likes tea" in process.next_line()
    assert len(memory.history.log()) == commits + 1 and not (book / ".forgotten").exists()
    assert git(book, "status", "--porcelain") == ""


def test_it_reports_the_owners_saves_and_not_memoirs_writes(book, memory, page, watcher):
    page.write_text(page.read_text() + "- Typed before the start\n")
    process = watcher("--json")

    def next_save():
        save = json.loads(process.next_line())
        return save["files"], [(one["kind"], (one["after"] or one["before"])["text"]) for one in save["entries"]]

    assert next_save() == (["user.md"], [("added", "Typed before the start")])
    memory.note("Keeps bees", category="self")
    time.sleep(0.6)
    save_by_rename(page, page.read_text().replace("- Typed before the start\n", ""))
    assert next_save() == (["user.md"], [("forgotten", "Typed before the start")])
    save_by_rename(page, page.read_text() + "\nSome prose.\n")
    assert next_save() == (["user.md"], [])
    page.write_text(page.read_text() + "\n- Saved at the last moment\n")
    process.send_signal(signal.SIGINT)
    assert next_save() == (["user.md"], [("added", "Saved at the last moment")]) and process.wait(30) == 0
    assert [change.who for change in memory.history.log(5)] == ["hand", "hand", "hand", "python", "hand"]
    assert git(book, "status", "--porcelain") == ""


def test_an_unreadable_file_is_reported_and_left_alone(book, memory, page, watcher):
    process = watcher()
    good = page.read_bytes()
    page.write_bytes(good + "- Café\n".encode("latin-1"))
    assert "user.md, line 7: not UTF-8" in process.next_message()
    assert page.read_bytes().endswith(b"Caf\xe9\n")
    page.write_bytes(good + "- Café\n".encode())
    assert "can be read again" in process.next_message()
    assert "user.md" in process.next_line() and "added" in process.next_line()
    assert texts(memory.list()) == ["Likes tea", "Café"]


def test_edits_made_while_switched_off_wait_for_the_switch(book, memory, page, watcher, cli):
    process = watcher()
    memory.settings.set("enabled", False)
    page.write_text(page.read_text() + "- Keeps bees\n")
    assert "switched off" in process.next_message() and git(book, "status", "--porcelain")
    assert "switched off" in cli("watch", status=1).stderr
    memory.settings.set("enabled", True)
    assert "user.md" in process.next_line() and "Keeps bees" in process.next_line()
    (book / ".settings.json").write_text("{broken")
    process.terminate()
    assert process.wait(30) == 0
