import os
import subprocess
import sys

import pytest
from helpers import contents, git, texts

from memoir import InvalidInput
from memoir.store.layout import Layout
from memoir.store.transaction import transaction


def retype(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_an_entry_reworded_by_hand_is_high_at_once_and_is_committed_on_its_own(memory, book):
    id = memory.note("Likes tea.", conf="low").entry.id
    retype(book / "user.md", "tea", "rum")
    before = contents(book)
    assert (memory.get(id).text, memory.get(id).conf) == ("Likes rum.", "high")
    assert contents(book) == before and "+- Likes rum." in memory.history.diff()
    memory.note("Has a cat.")
    assert [(c.who, [e.kind for e in c.entries]) for c in memory.history.log(2)] == [
        ("python", ["added"]),
        ("hand", ["reworded"]),
    ]
    assert f"id={id} | imp=3 | conf=high" in (book / "user.md").read_text()


def test_an_entry_moved_to_another_file_by_hand_is_not_forgotten(memory, book):
    id = memory.note("Likes tea.", conf="low").entry.id
    (book / "drinks.md").write_text((book / "user.md").read_text().replace("tea", "rum"))
    (book / "user.md").unlink()
    memory.note("Has a cat.")
    assert (memory.get(id).category, memory.get(id).conf) == ("drinks", "high") and not (book / ".forgotten").exists()


@pytest.mark.parametrize("target", ["user.md", "about.md"])
def test_a_copied_line_gets_an_id_of_its_own_and_the_original_keeps_its(memory, book, target):
    original = memory.note("Likes tea.", conf="med").entry
    lines = "".join((book / "user.md").read_text().splitlines(keepends=True)[-2:])
    if target == "user.md":
        retype(book / target, lines, lines.replace("tea", "rum") + lines)
    else:
        (book / target).write_text(lines.replace("tea", "rum"))
    read = {entry.text: entry for entry in memory.list()}
    assert read["Likes tea."] == original and read["Likes rum."].id != original.id and read["Likes rum."].conf == "high"
    memory.forget(read["Likes rum."].id)
    assert memory.list() == [original]


def test_the_same_bare_bullet_in_two_files_is_two_entries(memory, book):
    book.mkdir()
    for name in "ab":
        (book / f"{name}.md").write_text("- Likes tea.\n")
    first, second = memory.list()
    assert memory.pin(second.id).category == "b"
    assert [(e.id, e.pin) for e in memory.list()] == [(first.id, False), (second.id, True)]


def test_a_save_by_an_editor_during_a_transaction_is_merged(memory, book):
    tea, cat = (memory.note(text).entry for text in ("Likes tea.", "Has a cat."))
    with transaction(Layout(book), memory.settings, "test") as draft:
        draft.put(tea._replace(text="Likes green tea."))
        draft.put(cat._replace(text="Has a black cat."))
        retype(book / "user.md", "- Has a cat.", "\nMy prose.\n\n- Typed meanwhile.\n- Has two cats.")
    assert texts(memory.list()) == ["Likes green tea.", "Typed meanwhile.", "Has two cats."]
    assert "My prose." in (book / "user.md").read_text()
    memory.note("Plays cello.")
    assert memory.history.log()[1].who == "hand" and git(book, "status", "--porcelain") == ""


def test_symlinks_and_modes_survive_and_the_content_is_versioned(memory, book, tmp_path):
    book.mkdir()
    target = tmp_path / "elsewhere.md"
    target.write_text("- Likes tea.\n")
    target.chmod(0o640)
    (book / "linked.md").symlink_to(target)
    for text in ("Has a cat.", "Plays cello."):
        memory.note(text, category="linked")
    assert (book / "linked.md").is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert git(book, "status", "--porcelain") == ""
    memory.history.undo()
    assert "cat" in target.read_text() and "cello" not in target.read_text()


def test_a_link_whose_target_is_away_is_no_deletion(memory, book, tmp_path):
    memory.note("Likes tea.")
    (book / "user.md").rename(tmp_path / "away.md")
    (book / "user.md").symlink_to(tmp_path / "target.md")
    memory.note("Is called Pip.", category="self")
    assert "user.md" in memory.status()["problems"][0] and not (book / ".forgotten").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# A\n- Café\n".encode("latin-1"), "line 2: not UTF-8"),
        ("- Tea\n".encode("utf-16"), "not UTF-8"),
        ("- Tea\n".encode("utf-16-le"), "not UTF-8"),
        (b"# A\n<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> other\n", "line 2: git conflict markers"),
        (None, "the limit is"),
    ],
)
def test_an_unreadable_file_is_named_and_left_alone(memory, book, content, cause):
    memory.note("Was readable.", category="bad")
    if content is None:
        os.truncate(book / "bad.md", 65 * 2**20)
    else:
        (book / "bad.md").write_bytes(content)
    before = (book / "bad.md").stat().st_mtime_ns
    memory.note("Likes tea.")
    with pytest.raises(InvalidInput, match=f"bad.md.*{cause}"):
        memory.note("Has a cat.", category="BAD")
    assert texts(memory.list()) == ["Likes tea."] and cause in memory.status()["problems"][0]
    assert (book / "bad.md").stat().st_mtime_ns == before and not (book / ".forgotten").exists()


def test_eight_processes_note_at_once(memory, book):
    script = (
        "import sys; from memoir import Memoir\nfor n in range(15): Memoir().note(f'Fact {n} of writer {sys.argv[1]}.')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, str(number)]) for number in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert len({entry.id for entry in memory.list()}) == 120
    assert git(book, "status", "--porcelain") == "" and git(book, "rev-list", "--count", "HEAD") == "121"


def test_a_killed_holder_releases_the_lock(memory, book):
    script = (
        "import time; from memoir import Memoir\nwith Memoir()._change('Hold'):\n print(flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        holder.kill()
    assert memory.note("Likes tea.").entry in memory.list()


def test_a_process_that_writes_without_pause_lets_others_in(memory, book):
    script = (
        "import time; from memoir import Memoir; from memoir.store.locks import locked\n"
        "for n in range(10**6):\n with locked(Memoir()._layout):\n  n or print(flush=True); time.sleep(0.5)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as busy:
        try:
            busy.stdout.readline()
            assert memory.note("Likes tea.").entry in memory.list()
        finally:
            busy.kill()
