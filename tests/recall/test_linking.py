import time

import pytest
from helpers import assistant, texts, user

from memoir import InvalidInput, NotFound
from memoir.recall.search import search
from memoir.text.times import DAY, day_of


def ago(days):
    return day_of(time.time() - days * DAY)


def test_a_link_leads_one_hop_and_one_way(memory):
    kettle = memory.note("Owns a kettle.", related=[memory.note("Descales monthly.").entry.id]).entry
    tea = memory.link(memory.note("Drinks tea.").entry.id, kettle.id, kind="needs: hot, water")
    assert texts(memory.recall("tea")) == ["Drinks tea.", "Owns a kettle."]
    assert texts(memory.recall("kettle")) == ["Owns a kettle.", "Descales monthly."]
    assert memory.get(tea.id).links[0].kind == "needs: hot, water"


def test_a_self_link_and_a_missing_end_are_refused(memory, cli):
    tea = memory.note("Drinks tea.").entry
    with pytest.raises(InvalidInput, match="itself"):
        memory.link(tea.id, tea.id)
    with pytest.raises(NotFound, match="deadbeef"):
        memory.note("Owns a kettle.", related=["deadbeef"])
    assert "deadbeef" in cli("link", "deadbeef", tea.id, status=1).stderr
    assert memory.list() == [tea]


@pytest.mark.parametrize(("days", "share"), [(0, 0.35), (30, 0.175), (60, 0.0875), (135, 0)])
def test_a_link_halves_in_30_days(memory, write, days, share):
    write(("Drinks tea.", f"id=aa | to=bb::1:{ago(days)}"), ("Owns a kettle.", "id=bb"))
    tea, *linked = search(memory._layout, memory.settings, "tea", 5)
    assert [scored.links["aa"] / tea.relevance for scored in linked] == (
        [pytest.approx(share, rel=0.03)] if share else []
    )


def test_faded_and_dangling_links_are_ignored_and_pruned_at_the_next_write(memory, write):
    links = f"bb::1:{ago(200)}, gone, aa, cc"
    file = write(("Drinks tea.", f"id=aa | to={links}"), ("Owns a kettle.", "id=bb"), ("Owns a cup.", "id=cc"))
    assert texts(memory.recall("tea")) == ["Drinks tea.", "Owns a cup."]
    assert links in file.read_text()
    memory.pin("aa")
    assert [link.target for link in memory.get("aa").links] == ["cc"]


def test_a_link_to_a_bare_bullet_outlasts_rewording_by_hand_and_archiving(memory, write):
    file = write("Drinks tea.", "Owns a kettle.")
    tea, kettle = memory.list()
    memory.link(tea.id, kettle.id)
    file.write_text(file.read_text().replace("a kettle", "a samovar"))
    memory.archive(kettle.id)
    assert texts(memory.recall("tea")) == ["Drinks tea.", "Owns a samovar."]


def test_a_filter_holds_for_linked_entries_too(memory, write):
    write(("Drinks tea.", "id=aa | to=bb, cc"), ("Owns a cup.", "id=cc"))
    write(("Owns a kettle.", "id=bb"), path="other.md")
    assert texts(memory.recall("tea", category="notes")) == ["Drinks tea.", "Owns a cup."]


def test_links_follow_a_merge(memory, model):
    memory.note("Owns a kettle.", conf="med")
    steel = memory.note("The kettle is steel.", conf="med").entry
    memory.note("Drinks tea.", related=[steel.id])

    def merge(prompt):
        first, second = prompt.number("Owns a kettle"), prompt.number("is steel")
        reply = prompt.keep(change={"is steel": None})
        return reply.replace(f"- [{first}]\n", f"- [{first},{second}] Owns a steel kettle.\n")

    model.will(merge)
    memory.ingest([user("Is that kettle of steel any good?"), assistant("It is.")])
    assert texts(memory.recall("tea")) == ["Drinks tea.", "Owns a steel kettle."]


def test_the_rewrite_gives_cues_and_links_that_work_with_no_model(memory, model):
    memory.settings.set("autoExtract", False)
    memory.note("Carries an EpiPen.")
    fields = "conf=high | said=I am vegan | tags=eat, restaurant, dinner"
    model.will(lambda prompt: prompt.keep(f"- [new] Is vegan. <!-- {fields} | to={prompt.number('EpiPen')} -->"))
    memory.ingest([user("I am vegan, by the way."), assistant("Noted.")])
    memory.settings.update({"injectIndex": False})
    assert texts(memory.session("s").context("Where shall we eat?").entries) == ["Is vegan.", "Carries an EpiPen."]
    assert len(model.requests) == 1
