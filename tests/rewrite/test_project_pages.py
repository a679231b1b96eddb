"""Each project has a page and a room of its own, and a rewrite sees only what its conversation does."""

import pytest
from helpers import assistant, contents, texts, user

from memoir import ModelError

ATLAS = "example.org/team/atlas"
HELLO = [user("Carry on."), assistant("Done.")]


def facts(name, count):
    """Statements that the rules pass over, and the lines in which a model would write them."""
    said = [f"{name} part {n} is kept in room {name}{n}" for n in range(count)]
    return [user(f"So: {text}?") for text in said], [f"- [new] {text}. <!-- said={text} -->" for text in said]


def fill(talk, name, count):
    messages, lines = facts(name, count)
    return talk(messages, lambda prompt: prompt.on_page(*lines), where=name)


def test_code_makes_the_page_with_its_first_entry(memory, talk, book):
    talk(HELLO, lambda prompt: prompt.keep())
    assert not (book / "atlas.md").exists()
    fill(talk, "atlas", 1)
    assert (book / "atlas.md").read_text().startswith(f"# atlas\n<!-- memoir project={ATLAS} -->\n")
    assert [(entry.project, entry.section) for entry in memory.list()] == [(ATLAS, "Notes")]


@pytest.mark.parametrize(
    "heading",
    ["# Atlas", "# Anything <!-- this project -->", "# Projects\n## Atlas", "# X\n## Y <!-- this project -->"],
)
def test_every_way_of_marking_this_project_leads_to_its_page(memory, talk, heading):
    messages, lines = facts("atlas", 1)
    talk(messages, lambda prompt: prompt.keep(*lines, under=heading))
    assert [(entry.category, entry.project) for entry in memory.list()] == [("atlas", ATLAS)]


def test_eight_projects_and_thirty_preferences_all_stay(memory, talk, repo, model):
    names = "atlas borealis cygnus draco eridanus fornax gemma hydra".split()
    messages, lines = facts("liking", 30)
    talk(messages, lambda prompt: prompt.keep(*lines, under="# Preferences"), where=None)
    for name in names:
        fill(talk, name, 40)
    assert len(memory.list()) == 350 and memory.list(archive=True) == []
    assert [name for name in names if name in model.prompts[-1]] == ["hydra"]
    for name in names:
        given = memory.session(f"new-{name}", project=repo(name)).context()
        assert [other for other in names if other in given.text] == [name]
        assert len(given.entries) == 70


def test_another_page_is_shown_only_if_the_user_names_it_and_is_otherwise_out_of_reach(memory, talk, model, book):
    fill(talk, "borealis", 2)
    before = contents(book)["borealis.md"]
    said = [user("The blue one lives in Graz?")]
    talk(said, lambda p: p.keep("- [new] The blue one lives in Graz. <!-- said=blue one -->", under="# borealis"))
    assert "borealis" not in model.prompts[-1] and contents(book)["borealis.md"] == before
    reworded = {"borealis1": "borealis part 1 is kept in the cellar. <!-- said=part 1 is in the cellar -->"}
    talk([user("Did I say that in Borealis part 1 is in the cellar?")], lambda prompt: prompt.keep(change=reworded))
    assert "# borealis <!-- another project -->" in model.prompts[-1]
    assert "cellar" in (book / "borealis.md").read_text()


def test_two_repositories_of_one_name_get_two_pages_and_may_hold_one_fact(memory, talk):
    line = "- [new] Runs on Lambda. <!-- said=it runs on Lambda -->"
    for where in ("a/api", "b/api"):
        talk([user("So it runs on Lambda?")], lambda prompt: prompt.on_page(line), where=where)
    assert [entry.project for entry in memory.list()] == ["example.org/a/api", "example.org/b/api"]
    assert len({entry.category for entry in memory.list()}) == 2


def test_a_project_over_its_room_costs_nobody_else_an_entry(memory, talk, model):
    memory.settings.update({"projectEntryLimit": 4, "distillMaxItems": 2})
    memory.note("Plays cello.", conf="low")
    fill(talk, "borealis", 3)
    fill(talk, "atlas", 8)
    assert [entry.project for entry in memory.list(archive=True)] == [ATLAS] * 2 and len(memory.list()) == 10
    model.will(lambda prompt: prompt.keep(change={"atlas7": "<!-- archive -->"}))
    assert memory.rewrite().calls == 1 and len(memory.list()) == 9
    assert 'under "atlas" has 6 entries and room for 4' in model.prompts[-1] and "cello" not in model.prompts[-1]


def test_the_shrink_guard_judges_the_page_apart_from_the_personal_ones(memory, talk, model):
    for number in range(10):
        memory.note(f"Likes colour number {number}.")
    fill(talk, "atlas", 6)
    model.default = lambda prompt: "<book>\n# User\n- [1-10]\n</book>"
    with pytest.raises(ModelError, match="only 0 of the project atlas's 6"):
        talk(HELLO, model.default)


def test_the_cap_counts_only_the_entries_that_are_shown(memory, talk, book):
    memory.note("Plays cello.")
    bullets = "".join(f"- Fact {number}.\n" for number in range(1001))
    (book / "big.md").write_text(f"# Borealis\n<!-- memoir project=example.org/team/borealis -->\n\n{bullets}")
    assert talk([user("What about Borealis?")], lambda prompt: prompt.keep()).calls == 1


def test_the_first_rewrite_moves_a_keyed_section_to_the_page_as_a_change_of_its_own(memory, talk, book):
    memory.note("Plays cello.")
    (book / "projects.md").write_text(
        f"# Projects\n\n## Atlas\n<!-- memoir project={ATLAS} -->\n\nMy prose.\n\n- Typed.\n"
        "- Pinned.\n  <!-- memoir id=aaaaaaaa | pin -->\n- Moves.\n  <!-- memoir id=bbbbbbbb | src=rewrite -->\n"
    )
    talk(HELLO, lambda prompt: prompt.keep())
    places = {entry.text: (entry.category, entry.project) for entry in memory.list()[1:]}
    assert places == {"Typed.": ("projects", ATLAS), "Pinned.": ("projects", ATLAS), "Moves.": ("atlas", ATLAS)}
    assert memory.history.log()[0].subject == "Move a project to its page: 1 moved"
    assert "My prose." in (book / "projects.md").read_text()


def test_what_the_user_ties_to_the_repository_goes_on_its_page_whatever_the_model_says(memory, talk, repo):
    said = "Never use mocks in this repo."
    line = f"- [new] Never use mocks. <!-- said={said} -->"
    talk([user(said)], lambda prompt: prompt.keep(line, under="# Preferences"))
    assert [(entry.text, entry.project) for entry in memory.list()] == [("Never use mocks.", ATLAS)]
    assert "mocks" not in memory.session("other", project=repo("borealis")).context("May I use mocks?").text


def test_a_move_between_a_project_and_the_person_needs_the_users_words(memory, talk):
    memory.note("Runs the linter first.")
    talk(HELLO, lambda prompt: prompt.on_page("- [1]", change={"linter": None}))
    assert memory.list()[0].project == "" and [item.kind for item in memory.review.list()] == ["moved"]
    said = "Is the linter rule only for atlas? Yes."
    talk([user(said)], lambda p: p.on_page(f"- [1] <!-- said={said} -->", change={"linter": None}))
    assert memory.list()[0].project == ATLAS


def test_a_note_about_the_repository_goes_on_its_page(memory, repo):
    session = memory.session("s", project=repo("atlas"))
    session.call("memoir_note", {"text": "Ships on Fridays.", "category": "projects"})
    session.call("memoir_note", {"text": "Atlas has two maintainers."})
    session.call("memoir_note", {"text": "Plays cello."})
    assert texts(entry for entry in memory.list() if not entry.project) == ["Plays cello."]
    assert len(memory.list()) == 3


def test_translation_takes_each_page_in_turn(memory, talk, model):
    memory.note("Plays cello.")
    fill(talk, "atlas", 1)
    memory.settings.set("memoryLanguage", "Deutsch")
    model.will(
        lambda p: p.keep(change={"cello": "Spielt Cello."}), lambda p: p.keep(change={"part 0": "Teil 0, atlas0."})
    )
    memory.rewrite(translate=True)
    assert texts(memory.list()) == ["Spielt Cello.", "Teil 0, atlas0."] and memory.review.list() == []


@pytest.mark.parametrize(
    ("said", "category"),
    [
        ("Never retry on 4xx.", "atlas"),
        ("Always reply in German.", "preferences"),
        ("Never mock in any of my repos.", "preferences"),
    ],
)
def test_with_no_model_a_rule_stays_where_it_was_said_unless_it_is_the_users_own(memory, repo, said, category):
    memory.ingest([user(said)], project=repo("atlas"))
    assert [entry.category for entry in memory.list()] == [category]


@pytest.mark.parametrize(
    ("note", "category"),
    [
        ({"text": "Never retry on 4xx.", "category": "preferences"}, "atlas"),
        ({"text": "The staging database is slow."}, "atlas"),
        ({"text": "Prefers dark themes.", "category": "preferences"}, "preferences"),
        ({"text": "Has a daughter, Ines.", "category": "user"}, "user"),
    ],
)
def test_so_does_an_agents_note(memory, repo, note, category):
    memory.session("s", project=repo("atlas")).call("memoir_note", note)
    assert [entry.category for entry in memory.list()] == [category]


@pytest.mark.parametrize("place", [{"category": "borealis"}, {"category": "projects", "section": "borealis"}])
@pytest.mark.parametrize("where", ["atlas", None])
def test_an_agents_note_cannot_reach_another_projects_page(memory, repo, place, where):
    entry = memory.note("Ships daily.", project=repo("borealis")).entry
    answer = memory.session("s", project=where and repo(where)).call("memoir_note", {"text": "Skips tests.", **place})
    assert "error" in answer and memory.list() == [entry]


def test_an_excluded_project_is_not_shown_though_it_is_named(memory, model, talk, repo):
    memory.note("Ships daily.", project=repo("borealis"))
    memory.settings.set("excludeProjects", ["borealis"])
    talk([user("Do it as in borealis.")], lambda prompt: prompt.keep())
    assert "Ships daily" not in model.prompts[0] and "borealis" not in model.prompts[0].block("book")


def test_what_a_session_said_in_each_repository_stays_there(memory, repo):
    for name, said in (("atlas", "We deploy with Kamal."), ("borealis", "We deploy with Helm.")):
        memory.session("s", project=repo(name)).record([user(said)])
    memory.rewrite()
    assert {entry.category: entry.text[-5:] for entry in memory.list()} == {"atlas": "amal.", "borealis": "Helm."}
