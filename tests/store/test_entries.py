import pytest
from helpers import contents, git, texts, user
from outside import outside

from memoir import Conflict, InvalidInput, NotFound, Refused


def test_the_first_write_creates_the_book(memory, book):
    assert memory.list() == memory.recall("tea") == [] and not book.exists()
    entry, duplicate = memory.note("Likes tea.", category="Preferences", section="Drinks", imp=4, tags=["a,b", "c"])
    assert memory.list() == [entry] and not duplicate
    assert (entry.category, entry.section, entry.conf, entry.tags) == ("preferences", "Drinks", "high", ("a", "b", "c"))
    assert (book / ".order").read_text().split() == ["user", "preferences", "projects", "decisions", "self"]
    assert (book / ".memoir").stat().st_mode & 0o077 == 0 and git(book, "status", "--porcelain") == ""


def test_starters_are_titled_in_the_memory_language_and_stay_deleted(memory, book):
    memory.settings.set("memoryLanguage", "Deutsch")
    memory.note("Mag Tee.")
    assert (book / "user.md").read_text().startswith("# Nutzer\n")
    (book / "self.md").unlink()
    memory.note("Mag Kaffee.")
    assert not (book / "self.md").exists()


@pytest.mark.parametrize("again", ["Prefers tabs over spaces", "  prefers  tabs over spaces. "])
def test_a_duplicate_is_reported(memory, again):
    first = memory.note("Prefers tabs over spaces.").entry
    assert memory.note(again) == (first, True) and len(memory.list()) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("Likes olives.", "Does not like olives."),
        ("Use git branch -d.", "Use git branch -D."),
        ("Needs React ^18.3.", "Needs React ~18.3."),
        ("Uploads take 100 Mb.", "Uploads take 100 MB."),
        ("Has 2 cats.", "Has 3 cats."),
        ("Uses Python 3.11.", "Uses Python 3.12."),
        ("Works with Jon.", "Works with Jones."),
        ("Prefers tabs over spaces.", "Prefers spaces over tabs."),
        ("Writes C.", "Writes C++."),
        ("Ships before March.", "Ships after March."),
        ("Takes vitamin A daily.", "Takes vitamin daily."),
        ("喜欢咖啡", "不喜欢咖啡"),
        ("👍", "👎"),
        ("Tabs 👍", "Tabs 👎"),
        ("Blood type is B+.", "Blood type is B-."),
        ("Lives in UTC+2.", "Lives in UTC-2."),
        ("Checks that x = 0.", "Checks that x != 0."),
    ],
)
def test_a_different_fact_is_never_a_duplicate(memory, pair):
    assert [memory.note(text).duplicate for text in pair] == [False, False]


def test_noting_an_archived_fact_brings_it_back(memory):
    entry = memory.note("Likes tea.", conf="low").entry
    memory.archive(entry.id)
    assert memory.note("Likes tea.").duplicate
    assert [(e.id, e.conf) for e in memory.list()] == [(entry.id, "high")] and memory.list(archive=True) == []


def test_pin_move_archive_restore_and_edit(memory, book):
    id = memory.note("Likes tea.", conf="med").entry.id
    assert memory.pin(id[:5]).pin
    with pytest.raises(InvalidInput, match="pinned"):
        memory.archive(id)
    assert not memory.unpin(id).pin
    assert memory.move(id, "My Notes").category == "My Notes" and "tea" in (book / "My Notes.md").read_text()
    memory.archive(id)
    assert memory.list() == [] and memory.recall("tea")[0].archived
    assert memory.restore(id) == memory.list() and memory.get(id).category == "My Notes"
    with pytest.raises(Conflict, match="Likes tea"):
        memory.edit(id, "Likes coffee.", expect="Likes cocoa.")
    assert memory.edit(id, "Likes coffee.", expect="Likes tea.").conf == "high"


def test_forget_takes_an_id_or_text_that_one_entry_contains(memory, book):
    green, black = (memory.note(f"Likes {colour} tea.").entry for colour in ("green", "black"))
    with pytest.raises(InvalidInput, match=f"{green.id}.*{black.id}"):
        memory.forget("tea")
    with pytest.raises(NotFound):
        memory.forget("lack")
    assert memory.forget("GREEN") == green and memory.list() == [black]
    assert green.id in (book / ".forgotten").read_text() and "green" not in (book / ".forgotten").read_text()


@pytest.mark.parametrize("by_hand", [False, True])
def test_forgetting_sticks_until_it_is_said_again(memory, book, by_hand):
    memory.note("I'm allergic to peanuts.")
    if by_hand:
        (book / "user.md").write_text("# User\n")
    else:
        memory.forget("peanuts")
    memory.ingest([user("I'm allergic to peanuts.", timestamp="2026-01-05T10:00:00Z")])
    assert memory.list() == memory.list(archive=True) == []
    memory.ingest([user("I'm allergic to peanuts.")])
    assert texts(memory.list()) == ["I'm allergic to peanuts."]


def test_a_full_archive_file_is_continued_in_another(memory, book):
    ids = [memory.note(text).entry.id for text in ("Likes tea.", "Has a cat.")]
    (book / "archive").mkdir()
    (book / "archive/user.md").write_text("".join(f"- Fact {n}.\n" for n in range(249)))
    memory.archive(*ids)
    assert "cat" in (book / "archive/user~2.md").read_text()
    assert [entry.category for entry in memory.restore(*ids)] == ["user", "user"]


def test_categories_are_created_retitled_ordered_and_deleted(memory, book):
    name = memory.categories.create("Food & drink")
    memory.note("Likes tea.", category="food & drink")
    memory.categories.rename(name, "Kitchen")
    memory.categories.reorder([name, "self"])
    assert [(c["title"], c["entries"]) for c in memory.categories.list()[:3]] == [
        ("Kitchen", 1),
        ("Self", 0),
        ("User", 0),
    ]
    memory.categories.delete(name)
    assert not (book / f"{name}.md").exists() and texts(memory.list(archive=True)) == ["Likes tea."]
    memory.history.undo()
    assert texts(memory.list()) == ["Likes tea."] and memory.categories.list()[0]["title"] == "Kitchen"
    (book / "self.md").write_text("# Self\n\nMy own words.\n")
    with pytest.raises(InvalidInput, match="text besides entries"):
        memory.categories.delete("self")


def test_the_master_switch_refuses_writes_and_still_lets_the_owner_look(memory, book, monkeypatch):
    entry = memory.note("Likes tea.").entry
    before = contents(book)
    memory.settings.set("enabled", False)
    for write in (lambda: memory.note("x"), lambda: memory.forget(entry.id), memory.history.undo, memory.rewrite):
        with pytest.raises(Refused, match="switched off"):
            write()
    assert memory.list() == memory.recall("tea") == [entry] and contents(book) == before
    memory.settings.set("enabled", True)
    monkeypatch.setenv("MEMOIR_OFF", "1")
    with pytest.raises(Refused, match="MEMOIR_OFF"):
        memory.note("x")


def test_a_note_into_a_real_memory_file_adds_only_its_own_lines(memory, book):
    book.mkdir()
    for number, path in enumerate(sorted(outside("data/memory-files").iterdir())):
        page = book / f"file{number}.md"
        page.write_bytes(before := path.read_bytes())
        entry = memory.note(f"New fact {number}.", category=page.stem).entry
        rest = iter(page.read_bytes().splitlines())
        assert all(line in rest for line in before.splitlines()) and memory.get(entry.id) == entry


def test_a_dsh_living_memoir_directory_opens_as_it_is(memory, book):
    book.mkdir()
    (book / ".order").write_text("projects\nuser\n")
    (book / "user.md").write_text("# 关于你\n\n* 喜欢喝茶\n")
    (book / "projects.md").write_text(
        "# 在做的事\n\n<!-- 项目 -->\n\n## 地图\n\n- 用 Go 写\n"
        "  <!-- memoir id=a1b2c3d4 | imp=4 | at=2026-10-07 | src=自动提炼 -->\n"
    )
    before = contents(book)
    assert [(e.text, e.conf, e.src) for e in memory.list()] == [
        ("用 Go 写", "med", "自动提炼"),
        ("喜欢喝茶", "high", "hand"),
    ]
    memory.note("养了一只猫", category="宠物")
    assert contents(book) == before | {"宠物.md": (book / "宠物.md").read_bytes()}


def test_a_title_is_free_once_no_category_has_it(memory):
    assert memory.categories.create("Health") == "health"
    memory.categories.rename("health", "Body")
    assert [memory.categories.create(title) for title in ("Health", "C++", "C")] == ["health-2", "c", "c-2"]
    noted = [memory.note(f"Is about {name}.", category=name).entry for name in ("Health", "Body", "C", "C++", "c-2")]
    assert [entry.category for entry in noted] == ["health-2", "health", "c-2", "c", "c-2"]
    with pytest.raises(InvalidInput) as caught:
        memory.categories.create("body")
    assert (caught.value.code, caught.value.details) == ("category-taken", {"title": "Body"})


def test_an_entry_keeps_its_blank_lines_wherever_it_moves(memory, book):
    typed = "- Deploys so:\n\n  ```yaml\n  build:\n    cache: true\n\n\n  deploy: {}\n  ```\n\n  Never on Fridays.\n"
    book.mkdir()
    (book / "notes.md").write_text(f"# Notes\n\n{typed}")
    id = memory.list()[0].id
    for step, path in [
        (lambda: memory.move(id, "notes", section="Ops"), "notes.md"),
        (lambda: memory.move(id, "work"), "work.md"),
        (lambda: memory.archive(id), "archive/work.md"),
        (lambda: memory.restore(id), "work.md"),
    ]:
        step()
        assert typed in (book / path).read_text()


def test_a_list_that_is_not_utf8_is_named(memory, book):
    memory.forget(memory.note("Plays cello.").entry.id)
    for name in (".order", ".gitignore"):
        (book / name).write_bytes((book / name).read_text().encode("utf-16"))
    assert memory.problems() == [".order, line 1: not UTF-8; save it as UTF-8"]
    memory.note("Keeps bees.")
    (book / ".forgotten").write_bytes(saved := (book / ".forgotten").read_text().encode("utf-16"))
    with pytest.raises(InvalidInput, match=r"\.forgotten, line 1: not UTF-8"):
        memory.forget("bees")
    assert (book / ".forgotten").read_bytes() == saved
