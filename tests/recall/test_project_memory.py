"""What an agent in a repository is given and finds, once the book has a page for each project."""

import time

import pytest
from helpers import assistant, repository, texts, user

from memoir.conversations.handovers import save_handover
from memoir.recall.audience import Audience, Client
from memoir.recall.context import recollect
from memoir.recall.injection import BASE, wrap
from memoir.recall.ranking import prompt_ends
from memoir.recall.search import list_entries, search, search_archive
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.store.sessions import SessionState
from memoir.store.view import View
from memoir.text.message import Project, clean
from memoir.text.times import DAY, day_of

ATLAS, BOREAS = "example.invalid/team/atlas", "example.invalid/team/boreas"


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "atlas", f"https://{ATLAS}")


@pytest.fixture
def page(write):
    def write_page(name, *entries, folder="", section="Traps"):
        head = f"# {name.title()}\n<!-- memoir project=example.invalid/team/{name} -->\n\n## {section}\n\n"
        return write(*entries, head=head, path=f"{folder}{name}.md")

    return write_page


@pytest.fixture
def start(memory, atlas):
    """What a host in Atlas is given, for hosts that differ."""

    def given(message="", folder="", beside="", **host):
        layout, values = Layout(memory.path), memory.settings.to_dict()
        audience = Audience(View(layout, values, identify(layout, atlas)), Client(**host), folder)
        return recollect(audience, values, "s", SessionState({}), message, beside=beside)

    return given


def test_a_session_starts_with_its_whole_page_and_the_preferences_and_nothing_else(memory, atlas, page, write):
    finding = "conf=med | at=2026-10-09 | found=It does."
    for name in ("atlas", "boreas", "cirrus"):
        page(
            name, *((f"In {name}, step {n} of the build needs its cache to be warm first.", finding) for n in range(40))
        )
    write(*(f"Wants rule {n} to be followed in every commit message." for n in range(30)), path="preferences.md")
    context = memory.preview(project=atlas)
    assert len(context.entries) == 70 and "boreas" not in context.text.lower() and "Not shown" not in context.text
    assert "## Traps\n- [agent found] In atlas, step" in context.text
    assert len(memory.preview().entries) == 30


@pytest.mark.parametrize(("personal", "ours"), [("x" * 300, "y"), ("x", "y" * 300), ("绿茶" * 60, "y" * 90)])
@pytest.mark.parametrize("most", [10, 100])
def test_neither_the_person_nor_the_project_crowds_the_other_out(memory, atlas, page, write, personal, ours, most):
    write(*((f"Likes {n} {personal}", "imp=5") for n in range(120)))
    page("atlas", *((f"Fact {n} {ours}", f"imp={5 if n == 119 else 1}") for n in range(120)))
    memory.settings.set("maxInjectEntries", most)
    context = memory.preview(project=atlas)
    assert len(context.text.encode()) <= 7500 and len(context.entries) <= most
    for project in ("", ATLAS):
        given = [entry for entry in context.entries if entry.project == project]
        size = sum(len(line.encode()) for line in context.text.splitlines() if any(e.id in line for e in given))
        assert len(given) >= 0.4 * most or size >= 2800
    shown = [entry for entry in context.entries if entry.project]
    assert shown[0].text.startswith("Fact 119") and f"Traps ({120 - len(shown)})" in context.text


def test_a_host_that_counts_characters_gets_more_chinese(page, start):
    page("atlas", *(f"第{n}条：{'部署之前要先备份数据库' * 8}" for n in range(90)))
    by_bytes, by_characters = start(), start(counts_bytes=False)
    assert 6800 < len(wrap(BASE, by_bytes.text).encode()) <= 7500 and 6800 < len(wrap(BASE, by_characters.text)) <= 7500
    assert len(wrap(BASE, "x" * 3000, start("部署", beside="x" * 3000).text).encode()) <= 9500


def test_another_project_comes_only_by_its_name_and_says_whose_it_is(memory, atlas, page):
    page("boreas", "Deploys need the VPN.", section="Deploying")
    page("boreas", "Deploys went by hand.", folder="archive/", section="Deploying")
    for folder in (atlas, None):
        assert memory.preview("Deploying needs the VPN, I think", project=folder).entries == ()
        assert "] Boreas: Deploys need the VPN." in memory.preview("How does boreas deploy?", project=folder).text


def test_what_the_host_loads_anyway_is_not_given_twice(atlas, page, start):
    facts = ["Run `make db` before the tests. It takes a minute.", "Use mocks.", "Deploy on Fridays.", "先备份。"]
    page("atlas", *facts)
    (atlas / "CLAUDE.md").write_text("@AGENTS.md\n")
    rules = "# Rules\n* Run **make db** before\n  the tests. It takes a minute\n- Never use mocks.\n1. 先备份"
    (atlas / "AGENTS.md").write_text(rules, encoding="utf-8-sig", newline="\r\n")
    (atlas / "web").mkdir()
    (atlas / "web" / "CLAUDE.md").write_text("Deploy on Fridays.")
    assert texts(start("make db", instruction_files=["CLAUDE.md"]).entries) == facts[1:3]
    assert texts(start(instruction_files=["CLAUDE.md"], folder=str(atlas / "web")).entries) == facts[1:2]
    assert texts(start(instruction_files=["GEMINI.md"]).entries) == facts


def test_an_entry_that_has_ended_reaches_no_agent(memory, write, book):
    today, yesterday = day_of(time.time()), day_of(time.time() - DAY)
    file = write(("Is in Oslo.", f"id=aa | until={today}"), ("Is in Rome.", f"id=bb | pin | until={yesterday}"))
    session = memory.session("s")
    assert texts(session.context("Rome or Oslo?").entries) == ["Is in Oslo."]
    assert (
        search(Layout(book), memory.settings, "Rome", 5, view=View(Layout(book), memory.settings))
        == []
        != memory.recall("Rome")
    )
    file.write_text(file.read_text().replace(today, yesterday))
    assert "#aa no longer holds" in session.context("go on").text


def test_the_last_three_handovers_take_the_place_of_the_snapshot(memory, book, atlas):
    layout, now = Layout(book), time.time()
    memory.session("s3", project=atlas).record([user("Start on billing"), assistant("Yes."), user("And invoices")])
    for number in range(4):
        save_handover(layout, f"s{number}", identify(layout, atlas), f"Did step {number}.", now - (3 - number) * DAY)
    text = memory.preview(project=atlas).text
    assert f"- {day_of(now)}: Did step 3.\n- {day_of(now - DAY)}: Did step 2." in text and "Did step 1." in text
    assert "step 0" not in text and "invoices" not in text and "Did step" not in memory.preview().text
    memory.settings.set("snapshot", False)
    assert "Did step" not in memory.preview(project=atlas).text


def test_agents_are_told_of_the_search_only_if_conversations_are_kept(memory):
    assert "memoir_search" not in memory.preview().text
    memory.settings.set("keepConversations", True)
    assert "memoir_search" in memory.preview().text


def test_searches_can_keep_to_a_project(memory, book, page, write):
    page("atlas", "Atlas tests fast.")
    page("atlas", "Atlas tests were slow.", folder="archive/")
    write("Likes tests.", "Boreas tests fail.", path="projects.md")
    released = "- Hated tests.\n\n## Boreas\n\n- Boreas tests passed.\n"
    (book / "archive" / "projects.md").write_text(released)
    (book / "projects.md").write_text(f"- Likes tests.\n\n## Boreas\n<!-- memoir project={BOREAS} -->\n\n- It tests.\n")
    layout = Layout(book)

    boreas = View(layout, memory.settings, Project(BOREAS))

    def found(query="tests", **options):
        return sorted(scored.entry.text for scored in search(layout, memory.settings, query, 9, **options))

    assert found(project=ATLAS) == found("", project=ATLAS) == ["Atlas tests fast.", "Atlas tests were slow."]
    assert found(project=BOREAS) == ["Boreas tests passed.", "It tests."]
    assert found(view=boreas) == ["Boreas tests passed.", "Hated tests.", "It tests.", "Likes tests."]
    assert len(found("atlas tests", view=boreas)) == len(found(category="projects")) == len(found()) == 6
    assert texts(list_entries(layout, project=BOREAS)) == ["It tests."]
    assert sorted(texts(search_archive(layout, "tests", 9, [ATLAS]))) == ["Atlas tests were slow.", "Hated tests."]


def test_a_huge_prompt_is_cut_without_baring_a_secret():
    filler = "word " * 100_000
    assert clean("user", prompt_ends(f"Look: {filler} why?")) == clean("user", f"Look: {filler} why?")
    assert "plum" not in clean("user", prompt_ends(f"{filler}<PRIVATE>{filler} plum</private>"))
