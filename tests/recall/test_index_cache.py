"""The index may change how long a call takes, and nothing else."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import MEMOIR, texts, wait_until

from memoir import Memoir
from memoir.recall.search import search
from memoir.store.index import index_path, read_index
from memoir.store.layout import Layout

NOBODY = 65534


@pytest.fixture
def filled(write, book):
    write(*((f"Drinks tea number {n}.", f"id={n:08x} | to={n + 1:08x}") for n in range(20)), "我喜欢喝茶。")
    write(*(f"Owned kettle {n} for tea." for n in range(20)), ("A copy.", "id=00000001"), path="archive/notes.md")
    return index_path(Layout(book))


def answers(memory):
    found = (search(memory._layout, memory.settings, q, 50, typing=True) for q in ("tea 7", "茶", "ketle copy"))
    return [[(s.entry, s.score) for s in some] for some in found], memory.list(), memory.list(archive=True)


def modules_after(code):
    script = f"import sys\nfrom memoir import Memoir\n{code}\nprint(*sys.modules)"
    return subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def test_a_hand_edit_of_the_same_size_and_time_shows_at_once(memory, write):
    for path in ("notes.md", "archive/notes.md"):
        file = write("Room 100.", path=path)
        for room in range(101, 125):
            stat = file.stat()
            file.write_text(f"- Room {room}.\n")
            os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
            assert texts(memory.recall("room")) == [f"Room {room}."]
        file.unlink()
        assert memory.recall("room") == []


def test_a_settled_file_is_not_parsed_again_and_an_edit_to_it_still_shows(memory, write):
    file = write("Room 100.", path="archive/notes.md")
    assert "markdown_it" in modules_after("Memoir().recall('room')")
    time.sleep(2.1)
    for _ in range(2):
        assert "markdown_it" not in modules_after("assert Memoir().recall('room')")
    stat = file.stat()
    file.write_text("- Room 200.\n")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert texts(memory.recall("room")) == ["Room 200."]


def test_an_index_kept_up_through_edits_answers_like_a_new_one(memory, book, filled, write):
    answers(memory)
    write(("Drinks tea 7 times.", "id=00000007"), path="more.md")
    answers(memory)
    (book / "notes.md").rename(book / "renamed.md")
    memory.archive("00000003")
    kept_up = answers(memory)
    filled.unlink()
    assert answers(memory) == kept_up
    shutil.rmtree(book / ".memoir")
    assert answers(memory) == kept_up


def test_a_changed_letter_that_sqlite_does_not_notice_changes_no_answer(memory, filled):
    expected = answers(memory)
    content = filled.read_bytes()
    offsets = [0, 18, 44, *(content.index(word) for word in (b'"Drinks tea number 7', b'"Owned kettle 3'))]
    offsets[3:] = [offset + 3 for offset in offsets[3:]]
    for offset in offsets:
        with filled.open("r+b") as file:
            file.seek(offset)
            file.write(bytes([content[offset] ^ 1]))
        assert answers(memory) == expected


def test_a_lost_page_of_the_database_anywhere_changes_no_answer(memory, filled):
    expected = answers(memory)
    for offset in range(0, filled.stat().st_size, 4096):
        with filled.open("r+b") as file:
            file.seek(offset)
            file.write(bytes(4096))
        assert answers(memory) == expected


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b"junk" * 999, lambda b: b[:4096].ljust(len(b), b"\0")],
)
def test_a_wrecked_index_is_replaced(memory, filled, damage):
    expected, stat = answers(memory), filled.stat()
    filled.write_bytes(damage(filled.read_bytes()))
    assert answers(memory) == expected
    assert filled.stat().st_size == stat.st_size


def test_a_folder_in_the_place_of_the_index_changes_no_answer(memory, filled):
    expected = answers(memory)
    filled.unlink()
    filled.mkdir()
    assert answers(memory) == expected
    assert memory.note("Owns a cup.").entry in memory.recall("cup")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize("state", ["fresh", "stale", "corrupt", "absent", "closed"])
def test_a_read_only_index_changes_no_answer(state):
    # Outside pytest's folder, which another user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder)
        index = index_path(Layout(book))
        (book / "notes.md").write_text("- Room 200.\n" if state == "fresh" else "- Room 100.\n")
        Memoir(book).recall("room")
        (book / "notes.md").write_text("- Room 200.\n")
        if state == "corrupt":
            index.write_bytes(b"junk" * 999)
        if state == "absent":
            shutil.rmtree(index.parent)
        for path in [book, *book.rglob("*")]:
            path.chmod(0o444 if path.is_file() else 0 if (state, path) == ("closed", index.parent) else 0o555)
        modules_after(f"""
import os, encodings.utf_8_sig, memoir.store.indexer
from memoir.recall.search import search
memory = Memoir({folder!r})
memoir.book.parser.parse("- Loads the parser while its files can be read.", "x")
if os.getuid() == 0:
    os.setgid({NOBODY}), os.setuid({NOBODY})
assert not os.access({folder!r}, os.W_OK) and not os.access({str(index)!r}, os.W_OK)
assert [entry.text for entry in memory.recall("room")] == ["Room 200."]""")


def test_readers_and_a_writer_at_once_see_every_entry_and_keep_one_index(memory, filled, write):
    def edit():
        for number in range(25):
            write(f"Room {number}.", path="rooms.md")
            assert texts(memory.recall("room")) == [f"Room {number}."]

    memory.list()
    with filled.open("rb") as first, ThreadPoolExecutor() as pool:
        editing = pool.submit(edit)
        counts = list(pool.map(lambda _: len(memory.recall("kettle", 50)), range(60)))
        editing.result()
        assert counts == [20] * 60 and os.path.sameopenfile(first.fileno(), os.open(filled, os.O_RDONLY))


def test_a_build_that_is_killed_leaves_nothing_wrong(memory, book, write):
    for part in range(3):
        write(*(f"Room {part}x{n}." for n in range(4000 if part == 0 else 600)), path=f"archive/notes~{part + 2}.md")
    with subprocess.Popen([MEMOIR, "recall", "room"], stdout=subprocess.DEVNULL) as building:
        wait_until(lambda: any(path.stat().st_size for path in book.glob(".memoir/index-*.sqlite")))
        building.send_signal(signal.SIGKILL)
    assert len(memory.list(archive=True)) == 5200 and texts(memory.recall("2x599", 1)) == ["Room 2x599."]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_named_and_the_rest_works(cli, write):
    write("Drinks tea.")
    write("Drinks red tea.", path=os.fsdecode(b"th\xe9.md"))
    done = cli("recall", "tea", "--json")
    assert len(done.data) == 1 and "name is not UTF-8" in done.stderr
    cli("note", "Owns a kettle.", "--category", "kitchen")


def test_a_hook_indexes_only_what_it_needs_and_the_rest_follows(book, write):
    write("Drinks tea.")
    for name in ("atlas", "borealis"):
        (book / f"{name}.md").write_text(f"# {name}\n<!-- memoir project=example.org/{name} -->\n\n- Uses {name}.\n")
    write(*(f"Room {n} {'is very large ' * 70}" for n in range(120)), path="archive/notes.md")

    def seen():
        hooked = Layout(book, is_hurried=True)
        return read_index(hooked, lambda index: (sorted(index.files), index.is_whole), needs="example.org/atlas")

    assert seen() == (["atlas.md", "notes.md"], False)
    wait_until(lambda: seen() == (["archive/notes.md", "atlas.md", "borealis.md", "notes.md"], True))


def test_reading_a_book_that_does_not_exist_creates_nothing(memory, book):
    assert memory.recall("tea") == memory.list() == [] and not book.exists()


def test_the_message_hook_loads_nothing_heavy(memory):
    memory.note("Drinks tea.")
    memory.settings.set("semantic", True)
    event = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Is there tea?"})
    command = [sys.executable, "-X", "importtime", MEMOIR, "hook", "claude-code"]
    done = subprocess.run(command, input=event, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Drinks tea." in done.stdout and "_sqlite3" in loaded
    assert not loaded & {"numpy", "markdown_it", "filelock", "typer", "dataclasses", "subprocess", "hashlib", "logging"}
