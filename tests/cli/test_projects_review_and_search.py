"""Projects, review, conversations and editing, as a user types them."""

import json

import pytest
from helpers import assistant, contents, repository, texts, user

from memoir import InvalidInput, NotFound


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "atlas", "git@example.org:team/atlas.git")


def test_a_project_is_named_by_its_folder_or_its_name(cli, memory, atlas):
    memory.note("Ships parcels as a hobby.")
    noted = cli("note", "Ships on Fridays.", "--project", ".", "--until", "2099-11-30", "--json", cwd=atlas).data
    assert (noted["category"], noted["project"], noted["until"]) == ("atlas", "example.org/team/atlas", "2099-11-30")
    assert cli("list", "--project", "Atlas", "--json", cwd="/").data == [noted]
    assert cli("recall", "ships", "--project", atlas, "--json").data == [noted]
    known = {"name": "atlas", "keys": [noted["project"]], "category": "atlas", "entries": 1}
    assert cli("projects", "--json").data == [known]
    assert "the book has: atlas" in cli("list", "--project", "atlantis", status=1).stderr
    assert "it is empty" in cli("note", "Uses Redis.", "--project", "", status=2).stderr


def test_a_project_with_conversations_and_no_page_is_named(cli, memory, atlas):
    memory.ingest([{"role": "user", "content": "why is the export slow?"}], project=atlas, keep=True)
    assert "With conversations, but no page: atlas" in cli("projects").stderr
    assert "with conversations: atlas" in cli("search", "export", "--project", "atlsa", status=1).stderr


def test_a_conversation_that_was_read_without_its_project_is_moved_in_its_file(cli, memory, book, atlas, tmp_path):
    (tmp_path / "talk.jsonl").write_text('{"role": "user", "content": "why is the export slow?"}\n')
    cli("ingest", "talk.jsonl", "--keep")
    assert "does not move what was read before" in cli("ingest", "talk.jsonl", "--project", atlas).stderr
    [file] = book.glob("conversations/**/*.md")
    file.write_text(file.read_text().replace("project= | name=", "project=example.org/team/atlas | name=atlas"))
    assert len(memory.search("export", project=atlas)) == 1


def test_the_working_directory_plays_no_part_unless_it_is_named(memory, atlas, tmp_path, monkeypatch):
    memory.note("Ships on Fridays.", project=atlas)
    monkeypatch.chdir(atlas)
    assert memory.note("Likes tea.").entry.project == ""
    assert texts(memory.preview().entries) == texts(memory.preview(project=tmp_path).entries) == ["Likes tea."]
    for project in (".", atlas, "atlas", "example.org/team/atlas"):
        assert "Ships on Fridays." in memory.preview(project=project).text
    assert [row["project"] for row in memory.categories.list() if row["project"]] == ["example.org/team/atlas"]


def test_a_bad_project_or_date_names_what_is_wanted_and_changes_nothing(memory, book, tmp_path):
    for owner in ("north", "south"):
        memory.note("Uses Postgres.", project=repository(tmp_path / owner, f"https://example.org/{owner}/api"))
    before = contents(book)
    with pytest.raises(InvalidInput, match=r"north/api.*south/api"):
        memory.note("Uses Redis.", project="api")
    with pytest.raises(NotFound, match="in no git repository"):
        memory.note("Uses Redis.", project=tmp_path)
    with pytest.raises(InvalidInput, match="no category"):
        memory.note("Uses Redis.", project="north/api", category="user")
    with pytest.raises(InvalidInput, match=r"\d{4}-\d\d-\d\d"):
        memory.note("Is away.", until="soon")
    with pytest.raises(NotFound, match="north/api"):
        memory.preview(project="west/api")
    assert contents(book) == before


def test_an_agent_recalls_its_own_project_and_nothing_that_has_ended(memory, book, atlas, tmp_path):
    memory.note("Deploys on Fridays.", project=atlas)
    memory.note("Deploys with Helm.", project=repository(tmp_path / "borealis"))
    ended = "- Deploys are frozen.\n  <!-- memoir id=12345678 | until=2020-01-01 -->\n"
    book.joinpath("atlas.md").write_text(book.joinpath("atlas.md").read_text() + ended)

    def found(query):
        result = json.loads(memory.session("s", project=atlas).call("memoir_recall", {"query": query}))
        return sorted(entry["text"] for entry in result["entries"])

    assert found("deploys") == ["Deploys on Fridays."]
    assert found("how borealis deploys") == ["Deploys on Fridays.", "Deploys with Helm."]


def test_edit_changes_what_is_given_of_one_entry(cli, memory):
    id = memory.note("Likes tea.", tags=["drinks"], imp=4).entry.id
    changed = cli("edit", id, "--text", "-5 degrees is fine.", "--conf", "med", "--until", "2099-01-01", "--json").data
    wanted = {"id": id, "text": "-5 degrees is fine.", "conf": "med", "until": "2099-01-01", "imp": 4}
    assert changed | wanted == changed and changed["tags"] == ["drinks"]
    cleared = cli("edit", id, "--tag", "", "--until", "", "--imp", 1, "--json").data
    assert cleared == changed | {"tags": [], "until": "", "imp": 1}
    assert "id of the entry" in cli("edit", "--imp", 2, status=2).stderr


def test_a_text_may_begin_with_a_dash_but_a_mistyped_option_is_no_text(cli, memory):
    cli("note", "--pin", "-5 degrees is too cold")
    assert "no option --categroy" in cli("note", "Likes", "tea", "--categroy", "drinks", status=2).stderr
    assert texts(memory.list()) == ["-5 degrees is too cold"]


def test_escape_codes_in_a_file_do_not_reach_the_terminal(cli, memory, book):
    memory.note("Likes tea.")
    book.joinpath("odd.md").write_text("- Title \x1b]0;owned\x07 and \x9b2J\n", encoding="utf-8")
    printed = cli("diff").stdout + cli("list", "--json").stdout
    assert r"\x1b]0;owned\x07" in printed and not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_an_archived_entry_shows_its_date(cli, memory):
    [entry] = memory.archive(memory.note("Likes tea.").entry.id)
    assert cli("recall", "tea").stdout == f"{entry.id}  Likes tea.  (archive/user, from {entry.at})\n"


def test_status_stays_short_however_many_sessions_wait(cli, memory):
    memory.settings.update({"model": "openai/never-called", "autoExtract": False})
    for number in range(25):
        memory.session(f"s{number}").record([user("Hello there")])
    printed = cli("status").stdout
    assert printed.count("waiting") == 11 and "and 15 more" in printed and "keepConversations true" in printed
    assert len(memory.status()["waiting"]) == 25


def test_review_accepts_and_rejects_several_at_once(cli, memory):
    memory.settings.set("approve", True)
    session = memory.session("s")
    for fact in ("Keeps bees", "Plays cello", "Lives in Porto", "Owns a canoe"):
        assert json.loads(session.call("memoir_note", {"text": fact}))["held"]
    assert memory.list() == [] and memory.status()["held"] == 4
    ids = [item.id for item in memory.review.list()]
    assert "Plays cello" in cli("review").stdout
    assert "cannot be both" in cli("review", "--accept", ids[0], "--reject", ids[0], status=2).stderr
    assert cli("review", "--accept", "all", "--reject", ids[1], ids[3], "--json").data == []
    assert texts(memory.list()) == ["Keeps bees", "Lives in Porto"]


def test_a_kept_conversation_is_found_by_the_owner_and_by_an_agent_there(cli, memory, atlas):
    talk = json.dumps([user("Hello. I'm vegan."), assistant("The flaky test is test_upload.")])
    session = memory.session("agent", project=atlas)
    assert "memoir_search" not in str(session.tools()) and "keepConversations" in session.call("memoir_search", {})
    cli("ingest", "-", "--keep", "--no-rewrite", "--project", atlas, input=talk)
    assert memory.list() == [] and "memoir_search" in str(session.tools())
    assert "The flaky test" in session.call("memoir_search", {"query": "test_upload"})
    memory.ingest(json.loads(talk), session="stdin", project=atlas)
    assert "The flaky test is test_upload." in cli("why", memory.list()[0].id).stdout


def test_a_huge_prompt_is_read_at_its_ends(memory):
    memory.note("Is allergic to peanuts.")
    session = memory.session("s")
    session.context()
    memory.note("Plays the cello.")
    assert "cello" in session.context("log line\n" * 2_500_000 + "Where is my cello?").text
