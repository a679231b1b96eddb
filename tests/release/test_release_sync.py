"""One machine has project pages, and another still runs the real release 2d51f0d."""

import pytest
from helpers import contents, git, repository, texts
from release.released import Release

from memoir import Memoir
from memoir.text.message import Project

KEY = "example.org/team/atlas"
SECTION = f"""\
# Projects

## Atlas
<!-- memoir project={KEY} -->

- Ships on Fridays.
  <!-- memoir id=aaaa0001 | conf=med | src=rewrite -->
- Runs on Postgres.
  <!-- memoir id=aaaa0002 | conf=med | src=rewrite -->
- Has a mobile app.
  <!-- memoir id=aaaa0003 | conf=med | src=rewrite -->
- Is hosted in Vexley.
  <!-- memoir id=aaaa0004 | conf=med | src=rewrite -->
"""


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return str(tmp_path / "remote.git")


@pytest.fixture
def old(release_code, tmp_path):
    return Release(release_code, tmp_path / "old")


def placed(memory):
    return {entry.text: (entry.category, entry.project) for entry in memory.list()}


def test_it_never_sees_a_page_and_what_it_sends_arrives_until_it_is_upgraded(old, memory, remote):
    old.book.mkdir()
    (old.book / "projects.md").write_text(SECTION)
    (old.book / ".order").write_text("projects\n")
    old("sync", remote)
    memory.sync(remote)
    assert memory.sync().notice == ""
    with memory._change("Move") as draft:
        draft.adopt_sections(Project(KEY, "atlas"))
    memory.note("Tests need make db.", project="atlas")
    assert "upgrade" in memory.sync().notice

    assert old("sync", "--json")["received"] == []
    assert (old.book / "projects.md").read_text() == SECTION and not (old.book / "atlas.md").exists()
    page = (memory.path / "atlas.md").read_text()
    assert memory.sync().files == [] and (memory.path / "atlas.md").read_text() == page

    changed = SECTION.replace("on Fridays", "on Mondays") + "- Has two maintainers.\n"
    (old.book / "projects.md").write_text(changed)
    old("archive", "aaaa0002")
    old("forget", "aaaa0003")
    old("note", "Plays cello.")
    old("sync")
    memory.forget("Vexley")
    report = memory.sync()
    assert sorted(change.kind for change in report.received) == ["added", "added", "forgotten", "reworded"]
    assert "older memoir synced" in report.notice and report.notice in memory.status().values()
    expected = dict.fromkeys(["Ships on Mondays.", "Runs on Postgres.", "Tests need make db."], ("atlas", KEY))
    expected |= {"Has two maintainers.": ("projects", KEY), "Plays cello.": ("user", "")}
    assert placed(memory) == expected and memory.list(archive=True) == []

    assert [(one["kind"], one["id"]) for one in old("sync", "--json")["received"]] == [("forgotten", "aaaa0004")]
    memory.restore("aaaa0004")
    memory.sync()
    old("note", "Keeps bees.")
    upgraded = Memoir(old.book)
    upgraded.sync()
    memory.sync()
    assert placed(memory) == expected | {"Keeps bees.": ("user", ""), "Is hosted in Vexley.": ("atlas", KEY)}
    assert contents(upgraded.path, "**/[!.]*.md") == contents(memory.path, "**/[!.]*.md")


@pytest.mark.parametrize("branch", ["", "trunk"])
def test_it_finds_no_page_on_a_remote_that_had_no_default_branch(old, memory, remote, tmp_path, branch):
    if branch:  # pushed with git alone, under a name that the remote does not expect
        memory.note("Plays cello.")
        git(memory.path, "push", "-q", remote, f"HEAD:refs/heads/{branch}")
    memory.note("Tests need make db.", project=repository(tmp_path / "atlas", f"https://{KEY}"))
    memory.sync(remote)
    old("note", "Keeps bees.", "--category", "atlas")
    old("sync", remote)
    assert b"make db" not in b"".join(contents(old.book, "**/*.md").values())

    memory.sync()
    assert placed(memory)["Keeps bees."] == ("atlas", "") and placed(memory)["Tests need make db."][1] == KEY


def test_it_refuses_an_export_with_a_page_and_ignores_the_settings_that_travel(old, memory, remote, tmp_path):
    memory.settings.set("bookEntryLimit", 200)
    memory.note("Plays cello.")
    memory.sync(remote)
    assert old("sync", remote, "--json")["problems"] == []
    assert texts(Memoir(old.book).list()) == ["Plays cello."]

    memory.note("Tests need make db.", project=repository(tmp_path / "atlas"))
    memory.export(tmp_path / "book.json")
    old("import", tmp_path / "book.json", status=1)
