"""A project's entries through export, import, the block, `share` and a purge."""

import json

import pytest
from helpers import assistant, contents, repository, texts, user
from transfer.looking import places

from memoir import InvalidInput, Memoir, Refused

KEY = "example.org/team/atlas"
PAGE = f"""\
# Atlas
<!-- memoir project=c0ffee,{KEY} -->

## Tests

- Tests need `make db` first.
  <!-- memoir id=aaaa0001 | conf=med | at=2025-10-09 | src=agent | found=They pass once make db has run. -->
- Deploys are frozen; see @ops/README and `npm i @acme/ui`.
  <!-- memoir id=aaaa0002 | conf=high | until=2999-01-01 | said=we are frozen -->
- Used MySQL.
  <!-- memoir id=aaaa0003 | conf=med -->
"""


@pytest.fixture
def full(laptop):
    laptop.note("Plays cello.")
    laptop.write("atlas.md", PAGE)
    laptop.write("other.md", "# Atlas\n<!-- memoir project=example.org/rival/atlas -->\n\n- Is the rival's.\n")
    laptop.write(
        "projects.md", "# Projects\n\n- Builds a shed.\n\n## Lark\n<!-- memoir project=1a2b -->\n\n- Sings.\n- Sang.\n"
    )
    laptop.archive("aaaa0003", laptop.recall("Sang")[0].id, laptop.recall("shed")[0].id)
    return laptop


def facts(memory):
    everything = memory.list() + memory.list(archive=True)
    return sorted((e.text, e.project, e.found, e.until, e.archived, e.conf) for e in everything)


@pytest.mark.parametrize("form", ["book.json", "book.md", "book"])
@pytest.mark.parametrize("is_empty", [True, False])
def test_an_entry_keeps_its_project_finding_and_end(full, tmp_path, form, is_empty):
    if form != "book":
        full.export(tmp_path / form, markdown=form == "book.md")
    copy, own = Memoir(tmp_path / "copy"), []
    if not is_empty:  # in the very places that the projects had in the other book
        copy.note("Owns an atlas.", category="atlas")
        copy.note("Saw a lark.", category="projects", section="Lark")
        own = facts(copy)
    copy.import_(tmp_path / form)
    assert facts(copy) == sorted(facts(full) + own)
    assert ("c0ffee", KEY) in [project.keys for project in copy.projects()]
    if is_empty and form == "book.json":
        assert copy.export() == full.export()


def test_one_project_is_exported_alone_and_escape_codes_do_not_reach_the_terminal(full, cli, atlas):
    exported = cli("export", "--project", ".", "--json", cwd=atlas).data
    assert [entry["id"] for entry in exported["entries"]] == ["aaaa0001", "aaaa0002", "aaaa0003"]
    assert [category["name"] for category in exported["categories"]] == ["atlas"]
    full.write("user.md", "- Likes \x1b[31mred\x9b0m.\n")
    assert "Likes \\x1b[31mred\\x9b0m." in cli("export", "--markdown").stdout
    assert "\x9b" not in full.export() and json.loads(full.export())["entries"][0]["text"] == "Likes \x1b[31mred\x9b0m."


def test_a_block_has_its_own_project_with_findings_and_ends_marked(full, atlas, tmp_path):
    full.write("self.md", "- Is away. <!-- memoir conf=high | until=2020-01-01 -->\n")
    for file, project in ((atlas / "AGENTS.md", None), (tmp_path / "A.md", None), (tmp_path / "B.md", atlas)):
        full.export_block(file, project=project, keep=True)
        text = file.read_text()
        assert "cello" in text and not any(word in text for word in ("rival", "Sings", "away", "They pass"))
    full.note("Keeps bees.")
    assert "make db" not in (tmp_path / "A.md").read_text()
    for text in ((atlas / "AGENTS.md").read_text(), (tmp_path / "B.md").read_text()):
        assert "first. (found by an agent on 2025-10-09)" in text and "(until 2999-01-01)" in text and "bees" in text


def test_share_adds_plain_bullets_once_to_the_file_that_the_repository_has(full, cli, atlas):
    file = atlas / "CLAUDE.md"
    file.write_bytes(b"\xef\xbb\xbf## Never\r\n\r\n* Push to main")
    (atlas / "src").mkdir()
    assert cli("share", "aaaa0001", "--json", cwd=atlas / "src").data["file"] == str(file)
    full.export_block(file)
    shared = full.share("aaaa0001", "aaaa0002", project=atlas)
    assert [entry.id for entry in (*shared.present, *shared.added)] == ["aaaa0001", "aaaa0002"]
    assert file.read_bytes().startswith(
        b"\xef\xbb\xbf## Never\r\n\r\n* Push to main\r\n\r\n## Project notes\r\n\r\n* Tests need `make db` first.\r\n"
        b"* Deploys are frozen; see \\@ops/README and `npm i @acme/ui`.\r\n\r\n<!-- memoir:start -->"
    )
    assert full.share("aaaa0002", project=atlas).added == [] and not (atlas / "AGENTS.md").exists()


def test_share_keeps_a_procedures_steps_and_gives_nothing_that_an_agent_would_not_get(full, atlas):
    steps = full.note("To ship:\n1. Tag.\n   - Sign.\n2. Push.", project=atlas).entry
    full.share(steps.id, project=atlas)
    assert (atlas / "AGENTS.md").read_text().endswith("- To ship:\n  1. Tag.\n     - Sign.\n  2. Push.\n")
    assert full.share(steps.id, project=atlas).added == []
    full.edit("aaaa0002", until="2020-01-01")
    with pytest.raises(Refused, match="no longer holds"):
        full.share("aaaa0002", project=atlas)
    full.settings.set("excludeProjects", ["team/atlas"])
    with pytest.raises(Refused, match="excludeProjects"):
        full.share("aaaa0001", project=atlas)


def test_share_changes_nothing_unless_all_is_well(full, atlas, tmp_path):
    (atlas / "latin.md").write_bytes(b"caf\xe9\n")
    (atlas / "open.md").write_text("```\ncode\n")
    (atlas / "link.md").symlink_to(tmp_path / "outside.md")
    before = contents(tmp_path, "**/*.md")
    for ids, where, error, cause in [
        (["aaaa0001", full.recall("cello")[0].id], {"project": atlas}, Refused, "is personal"),
        (["aaaa0001"], {"project": repository(tmp_path / "lark")}, Refused, "belongs to"),
        (["aaaa0001"], {"project": tmp_path}, InvalidInput, "no git repository"),
        (["aaaa0001"], {"to": atlas / "latin.md"}, InvalidInput, "not UTF-8"),
        (["aaaa0001"], {"to": atlas / "open.md"}, InvalidInput, "left open"),
        (["aaaa0001"], {"to": atlas / "link.md"}, InvalidInput, "not a file of the repository"),
    ]:
        with pytest.raises(error, match=cause):
            full.share(*ids, **where)
    assert contents(tmp_path, "**/*.md") == before


def test_a_purge_reaches_conversations_handovers_findings_and_review_and_names_what_was_shared(laptop, model, atlas):
    laptop.settings.update({"keepConversations": True, "autoExtract": False})
    answer = "The staging host is Vexley, and it needs the VPN. The build is green."
    found = "found=The staging host is Vexley, and it needs the VPN."
    lines = (
        f"- [new] The staging host is Vexley. <!-- {found} -->",
        f"- [new] Staging needs the VPN. <!-- {found} -->",
    )
    handover = "<handover>Learnt that the staging host is Vexley. Tests are open.</handover>"
    model.will(lambda prompt: prompt.keep(*lines, under="# atlas <!-- this project -->") + handover)
    talk = [user("Where is staging?", timestamp="2025-01-01T10:00Z"), assistant(answer, timestamp="2025-01-01T10:01Z")]
    laptop.ingest(talk, session="one", project=atlas)
    host, vpn = laptop.list()
    laptop.share(host.id, project=atlas)
    laptop.sync()
    laptop.settings.set("approve", True)
    said = "The staging host Vexley is in Oslo."
    model.will(
        lambda prompt: prompt.keep(f"- [new] {said} <!-- said={said} -->", under="# atlas <!-- this project -->")
    )
    laptop.ingest([user(said)], session="two", project=atlas)
    assert (
        len(laptop.review.list()) == 1 and laptop.search("Vexley") and "Vexley" in laptop.conversations()[-1].handover
    )

    purged = laptop.purge(host.id)
    assert purged.shared == purged.remaining == [str(atlas / "AGENTS.md")]
    laptop.sync()
    assert places(laptop.path, "vexley") == []
    assert laptop.list() == [vpn._replace(found="[purged]")] and laptop.review.list() == []
    assert "The build is green." in texts(laptop.search("build"))[0]
    laptop.ingest(talk, session="a copy", project=atlas)
    assert places(laptop.path / "conversations", "vexley") == []
