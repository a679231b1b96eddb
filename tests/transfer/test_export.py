"""Exports that come back, and the block in AGENTS.md."""

import json

import pytest
from helpers import repository, texts

from memoir import Memoir
from memoir.errors import InvalidInput
from memoir.store.blocks import refresh_blocks, write_block
from memoir.store.project import find_project
from memoir.transfer.importing import import_path


@pytest.fixture
def full(laptop):
    first = laptop.note("Uses a | b --> c <!-- d -->\n# and more", tags=["x y"], imp=5, pin=True).entry
    laptop.note("喜欢喝茶。", category="在做的事", section="茶", conf="low", related=[first.id])
    laptop.archive(laptop.note("Lived in Tartu.", conf="med").entry.id)
    laptop.write(
        "projects.md",
        "# Work\n\n## Atlas\n<!-- memoir project=example.invalid/atlas -->\n\n- Typed\n  - nested\n- typed nested\n"
        f"- {'Long. ' * 80}\n- Kept <!-- memoir id=0000aaaa | said=a &#124; b | colour=red -->\n",
    )
    laptop.categories.reorder(["projects"])
    return laptop


def everything(memory):
    return memory.list() + memory.list(archive=True)


def test_json_imports_back_equal(full, cli, tmp_path):
    cli("export", "book.json")
    copy = Memoir(tmp_path / "copy")
    copy.settings.set("bookEntryLimit", 2)
    cli("--dir", copy.path, "import", "book.json")
    assert everything(copy) == everything(full) and len(everything(copy)) == 7
    assert json.loads(copy.export()) == cli("export", "--json").data
    assert cli("import", "book.json", "--json").data["added"] == []
    assert "exists" in cli("export", "book.json", status=1).stderr


def test_markdown_and_the_books_own_folder_import_too(full, cli, tmp_path):
    (tmp_path / "book.md").write_text(cli("export", "--markdown").stdout)
    for source in (tmp_path / "book.md", full.path):
        copy = Memoir(tmp_path / f"from-{source.name}")
        import_path(copy._layout, copy.settings, source)
        assert sorted(e._replace(category="") for e in everything(copy)) == sorted(
            e._replace(category="") for e in everything(full)
        )
        assert copy.recall("Tartu")[0].category == "user"


@pytest.mark.parametrize("form", ["book.json", "book.md"])
def test_cues_branches_and_procedures_come_back(laptop, tmp_path, form):
    laptop.write(
        "work.md",
        "- Use uv. <!-- memoir id=aaaa0001 | conf=high | run=pip install | run=pip3 | path=*.py | stop=unasked -->\n"
        "- To release:\n  1. Tag it.\n     - Sign the tag.\n  2. Push.\n  <!-- memoir id=aaaa0002 | conf=med | found=ok"
        " | error=a &#124; b | branch=next@b042613 | replaces=aaaa0001 | about=Makefile -->\n",
    )
    laptop.export(tmp_path / form, markdown=form == "book.md")
    copy = Memoir(tmp_path / "copy")
    assert copy.import_(tmp_path / form).skipped == []
    assert [e._replace(category="work") for e in copy.list()] == laptop.list()
    assert (copy.list()[0].stop, copy.list()[1].about) == ("unasked", ("Makefile",))


def test_a_cue_that_note_would_refuse_is_listed_and_its_entry_is_kept(memory, tmp_path):
    entries = [
        {"text": "Broad", "conf": "high", "run": ["*", "git push", 7], "path": ["**"], "stop": True},
        {"text": "Keyed", "run": ["mysql --password=plum-4417-x"], "error": ["No such table"]},
        {"text": "Found", "conf": "high", "found": "I saw it", "run": ["make"], "stop": True},
        {"text": "Odd", "conf": "high", "run": ["make"], "stop": "always"},
        {"text": "Leaky", "about": ["my wifi password is plum-4417"]},
        {"text": "Spelled", "run": "make"},
    ]
    (tmp_path / "book.json").write_text(json.dumps({"memoir": 2, "entries": entries}))
    report = memory.import_(tmp_path / "book.json")
    assert [(e.text, *e.run, *e.error, *e.path, e.stop) for e in memory.list()] == [
        ("Broad", "git push", True),
        ("Keyed", "No such table", False),
        ("Found", "make", False),
        ("Odd", "make", False),
    ]
    assert len(report.skipped) == 8 and "plum" not in json.dumps(report.to_dict())


def test_an_edited_export_cannot_leave_the_book_or_forge_metadata(memory, tmp_path):
    entries = [
        {"text": "Up", "category": "../up"},
        {"text": "Orders", "category": "CLAUDE"},
        {"text": "Pinned", "extra": ["x | pin"]},
        {"text": "Closed", "id": "a -->"},
        {"text": "Keyed", "said": "my wifi password is plum-4417"},
        {"text": "Odd", "imp": "high"},
    ]
    (tmp_path / "book.json").write_text(json.dumps({"memoir": 1, "entries": entries}))
    report = import_path(memory._layout, memory.settings, tmp_path / "book.json")
    places = [("Up", "up"), ("Orders", "claude-notes"), ("Keyed", "imported")]
    assert [(e.text, e.category) for e in memory.list()] == places
    assert len(report.skipped) == 4 and "plum" not in memory.export()


def test_the_block_leaves_the_rest_of_the_file_and_is_not_imported_again(laptop, cli, tmp_path):
    file = tmp_path / "AGENTS.md"
    file.write_bytes(b"\xef\xbb\xbf# Rules\r\n\r\n- Be brief.")
    cello = laptop.note("Plays cello. <!-- memoir:end --> @notes.txt").entry
    laptop.note("May like jazz.", conf="low")
    cli("export", file, "--block", "--keep")
    file.write_bytes(file.read_bytes() + b"\r\n- Be kind.\r\n")
    assert b"cello" in file.read_bytes() and b"jazz" not in file.read_bytes() and b" @" not in file.read_bytes()

    laptop.forget(cello.id)
    laptop.note("Has a dog.", conf="med")
    content = file.read_bytes()
    assert content.startswith(b"\xef\xbb\xbf# Rules\r\n\r\n- Be brief.\r\n\r\n<!-- memoir:start -->\r\n")
    assert content.endswith(b"- Has a dog. (distilled)\r\n\r\n<!-- memoir:end -->\r\n\r\n- Be kind.\r\n")
    assert b"cello" not in content
    assert texts(import_path(laptop._layout, laptop.settings, file).added) == ["Be brief.", "Be kind."]

    file.write_text("Mine again.\n")
    refresh_blocks(laptop._layout, laptop.settings)
    assert file.read_text() == "Mine again.\n"


def test_a_block_is_refreshed_only_on_request_and_holds_only_its_own_project(laptop, tmp_path):
    project = repository(tmp_path / "atlas", "https://example.invalid/atlas.git")
    key = find_project(project).key
    sections = (
        f"## {name}\n<!-- memoir project={k} -->\n\n- {name} ships.\n" for name, k in (("Atlas", key), ("Lark", "x"))
    )
    laptop.write("projects.md", "\n".join(sections))
    assert not write_block(laptop._layout, laptop.settings, project / "AGENTS.md")
    laptop.note("Has a dog.")
    refresh_blocks(laptop._layout, laptop.settings)
    text = (project / "AGENTS.md").read_text()
    assert "Atlas ships." in text and "Lark" not in text and "dog" not in text


def test_a_block_is_not_written_into_the_book_or_over_a_damaged_one(laptop, tmp_path):
    laptop.note("Has a dog.")
    damaged = tmp_path / "AGENTS.md"
    damaged.write_text("<!-- memoir:start -->\nMy own words.\n")
    for file in (damaged, laptop.path / "AGENTS.md"):
        with pytest.raises(InvalidInput):
            write_block(laptop._layout, laptop.settings, file)
    assert damaged.read_text() == "<!-- memoir:start -->\nMy own words.\n"
