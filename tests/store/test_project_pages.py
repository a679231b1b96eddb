"""An entry keeps its project, wherever it goes."""

import pytest
from helpers import contents, git, texts

from memoir import InvalidInput
from memoir.book.projects import KnownProject, named_in, newest_keys
from memoir.store import edits
from memoir.store.layout import Layout
from memoir.store.transaction import transaction
from memoir.text.message import Project

ATLAS, A_API, B_API = (Project(f"example.org/{path}", path.split("/")[1]) for path in ("team/atlas", "a/api", "b/api"))
RELEASED = """\
# Projects

## atlas
<!-- memoir project=example.org/team/atlas -->

- Uses Postgres.
  <!-- memoir id=00000001 | conf=med -->

## atlas / Tests
<!-- memoir project=example.org/team/atlas -->

- Tests need Docker.
  <!-- memoir id=00000002 | conf=med -->
- Tests run nightly.
  <!-- memoir id=00000003 | conf=high | pin -->
- Typed by hand.
"""


@pytest.fixture
def change(memory, book):
    return lambda: transaction(Layout(book), memory.settings, "test")


@pytest.fixture
def note(change):
    def add(text, project=None, section="", **fields):
        with change() as draft:
            entry = edits.new_entry(text, "med", 3, (), "agent")._replace(**fields)
            return edits.add(draft, entry, "", section, draft.now, project)[0]

    return add


def places(entries):
    return {entry.text: (entry.category, entry.section, entry.project) for entry in entries}


def test_a_page_is_made_with_its_first_entry(memory, book, change, note):
    with change() as draft:
        draft.page_for(ATLAS)
    assert not (book / "atlas.md").exists()
    entry = note("Needs Postgres.", ATLAS, "Running it", found="They pass | once it runs.", until="2999-01-31")
    assert (
        (book / "atlas.md").read_text().startswith(f"# atlas\n<!-- memoir project={ATLAS.key} -->\n\n## Running it\n")
    )
    assert memory.list() == [entry] and entry.to_dict()["project"] == ATLAS.key
    assert [change.to_dict() for change in memory.history.log()[0].categories] == [
        {"kind": "added", "name": "atlas", "before": None, "after": "atlas"}
    ]


def test_duplicates_are_judged_within_a_project_or_among_the_personal_pages(note):
    ids = [note("Uses Postgres.", *place).id for place in [(A_API,), (B_API,), (), (A_API, "Stack"), ()]]
    assert len(set(ids)) == 3 and ids[3:] == [ids[0], ids[2]]


def test_namesakes_have_a_page_and_an_archive_file_each(memory, book, note):
    first = note("Serves JSON.", A_API)
    memory.categories.delete("api")
    second = note("Serves XML.", B_API)
    memory.archive(second.id)
    assert sorted(contents(book / "archive")) == ["api-b.md", "api.md"]
    assert {entry.project for entry in memory.list(archive=True)} == {A_API.key, B_API.key}
    assert memory.restore(first.id, second.id) == [first, second]


def test_a_starter_is_never_a_projects_page(memory, book, note):
    memory.note("Likes tea.")
    (book / "self.md").unlink()
    for name in ("user", "self"):
        assert note("Is written in Go.", Project(f"example.org/acme/{name}", name)).category == f"{name}-acme"
    (book / "user.md").write_text("# user\n<!-- memoir project=example.org/other/user -->\n")
    assert memory.note("Has a cat.").entry.project == ""


def test_two_pages_with_one_key_both_count(memory, book, change, note):
    note("Needs Postgres.", ATLAS)
    (book / "more.md").write_text(f"# More <!-- memoir project=old,{ATLAS.key} -->\n\n- Needs Redis.\n")
    (book / "older.md").write_text("<!-- memoir project=old -->\n\n- Needs Docker.\n")
    memory.categories.rename("more", "Yet more")
    with change() as draft:
        assert {entry.project for entry in draft.book.values()} == {ATLAS.key}
        assert draft.known_projects() == [KnownProject("atlas", ("old", ATLAS.key), "atlas", 3)]
    assert f"project=old,{ATLAS.key} -->" in (book / "older.md").read_text()


@pytest.mark.parametrize("way", ["delete and restore", "delete and undo", "remove the file", "forget and delete"])
def test_a_deleted_page_comes_back_with_its_title_key_and_pins(memory, book, note, way):
    note("Needs Postgres.", ATLAS, "Running it")
    memory.categories.rename("atlas", "The Atlas")
    entry = memory.pin(memory.list()[0].id)
    if way == "remove the file":
        (book / "atlas.md").unlink()
    else:
        if way == "forget and delete":
            memory.forget(entry.id)
        memory.categories.delete("atlas")
    if way == "delete and undo":
        memory.history.undo()
    else:
        memory.restore(entry.id)
    assert memory.list() == [entry] and (book / "atlas.md").read_text().startswith("# The Atlas\n<!-- memoir project=")


def test_a_personal_category_that_took_a_pages_name_stays_personal(memory, note):
    entry = note("Needs Postgres.", ATLAS)
    memory.categories.delete("atlas")
    deletion = memory.history.log()[0].id
    mine = memory.note("Owns a road atlas.", category="atlas").entry
    memory.archive(memory.note("Lost a star atlas.", category="atlas").entry.id)
    memory.history.undo(deletion)
    assert {e.text: e.project for e in [*memory.list(), *memory.list(archive=True)]} == {
        entry.text: ATLAS.key,
        mine.text: "",
        "Lost a star atlas.": "",
    }


def test_a_section_keeps_its_key_when_its_last_entry_leaves(memory, book):
    book.mkdir()
    (book / "projects.md").write_text(RELEASED)
    assert memory.move("00000001", "user").project == ""
    assert memory.move("00000001", "projects", section="Atlas").project == ATLAS.key
    memory.archive("00000001")
    assert memory.get("00000001").project == ATLAS.key
    assert places(memory.restore("00000001")) == {"Uses Postgres.": ("projects", "atlas", ATLAS.key)}


def test_keyed_sections_move_to_the_page_but_for_pins_and_typed_lines(memory, book, change):
    book.mkdir()
    (book / "projects.md").write_text(RELEASED)
    before = memory.list()
    for moves in (True, False):
        with change() as draft:
            assert draft.adopt_sections(ATLAS) is moves
    assert places(memory.list()) == {
        "Uses Postgres.": ("atlas", "", ATLAS.key),
        "Tests need Docker.": ("atlas", "Tests", ATLAS.key),
        "Tests run nightly.": ("projects", "atlas / Tests", ATLAS.key),
        "Typed by hand.": ("projects", "atlas / Tests", ATLAS.key),
    }
    assert "## atlas\n" not in (book / "projects.md").read_text()
    memory.note("Is late.", category="projects")
    memory.history.undo(memory.history.log()[1].id)
    assert set(before) < set(memory.list())


def test_an_unreadable_page_is_not_replaced_by_a_second(book, note):
    note("Needs Postgres.", ATLAS)
    (book / "atlas.md").write_bytes("- Café\n".encode("latin-1"))
    with pytest.raises(InvalidInput, match=r"atlas\.md.*not UTF-8"):
        note("Needs Redis.", ATLAS)


def test_a_finding_reworded_by_hand_is_the_owners_line(memory, book, note):
    id = note("Needs Postgres.", ATLAS, found="It needs Postgres.").id
    (book / "atlas.md").write_text((book / "atlas.md").read_text().replace("- Needs Postgres", "- Needs MySQL"))
    memory.note("Likes tea.")
    entry = memory.get(id)
    assert (entry.conf, entry.src, entry.found) == ("high", "hand", "") and "found=" not in (
        book / "atlas.md"
    ).read_text()


def test_the_next_write_archives_what_has_ended_and_undo_passes_over_that(memory, book, note):
    memory.note("Likes tea.")
    trip = note("Is in Lisbon.", until="2020-01-31")
    memory.note("Has a cat.")
    assert memory.list(archive=True) == [trip._replace(archived=True)]
    assert memory.restore(trip.id)[0].until == ""
    for _ in range(3):
        memory.history.undo()
    assert "Has a cat." not in texts(memory.list()) and git(book, "status", "--porcelain") == ""


def test_only_a_pages_newest_key_has_a_successor():
    assert newest_keys(["root,a"], {"root": "b", "a": "c"}) == {"root": "c", "a": "c", "b": "b", "c": "c"}
    assert newest_keys(["b,a", "a,b"], {"a": "b"}) == {"a": "a", "b": "a"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("How does Atlas deploy?", [ATLAS]),
        ("atlas怎么部署", [ATLAS]),
        ("Open atlas-web and the atlases.", []),
        ("The API call fails.", []),
        ("What does the api repo use?", [A_API, B_API]),
        ("As in b/api, please.", [B_API]),
    ],
)
def test_a_text_names_a_project_by_its_whole_name(text, named):
    known = [KnownProject(project.name, (project.key,), "", 0) for project in (ATLAS, A_API, B_API)]
    assert [project.key for project in named_in(text, known)] == [project.key for project in named]


COMMENT = "<!-- memoir project=example.org/team/atlas -->\n"
KEYED = f"# atlas\n{COMMENT}\n- Uses Postgres.\n\n## Tests\n\n- Tests need Docker.\n"
SLIPS = {
    "heading above the key": KEYED.replace(COMMENT, f"## Notes\n{COMMENT}"),
    "title made a section": f"#{KEYED}",
    "key deleted": KEYED.replace(COMMENT, ""),
    "key misspelt": KEYED.replace("project=", "projekt="),
    "key moved to the end": KEYED.replace(COMMENT, "") + f"\n{COMMENT}",
    "title and key deleted": KEYED.replace(f"# atlas\n{COMMENT}", ""),
    "key deleted, saved on Windows": "\ufeff" + KEYED.replace(COMMENT, "").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("edited", SLIPS.values(), ids=SLIPS)
def test_a_page_stays_its_projects_when_its_key_slips(memory, book, edited):
    memory.note("Plays cello.")
    (book / "atlas.md").write_text(KEYED)
    memory.files.commit()
    (book / "atlas.md").write_bytes(edited.encode())

    def projects():
        return [entry.project for entry in memory.list() if entry.category == "atlas"]

    assert projects() == ["example.org/team/atlas"] * 2
    assert ["atlas.md" in problem and "project=" in problem for problem in memory.problems()] == [True]
    memory.note("Owns a bike.")
    assert (book / "atlas.md").read_text().count(COMMENT) == 1 and memory.problems() == []
    assert projects() == ["example.org/team/atlas"] * 2


@pytest.mark.parametrize("edited", [KEYED.replace("example.org/team/atlas", ""), "# Maps\n\n- Collects atlases.\n"])
def test_an_emptied_key_or_another_file_of_that_name_is_personal(memory, book, edited):
    memory.note("Plays cello.")
    (book / "atlas.md").write_text(KEYED)
    memory.files.commit()
    (book / "atlas.md").write_text(edited)
    memory.note("Owns a bike.")
    assert {entry.project for entry in memory.list()} == {""} and (book / "atlas.md").read_text() == edited
