import time
from array import array

import pytest
from helpers import contents, git, texts
from hypothesis import given
from hypothesis import strategies as st

from memoir import InvalidInput, NotFound
from memoir.recall.hits import note_hits, recent_hits
from memoir.recall.ranking import Clue, best_keys, days_named
from memoir.recall.search import search
from memoir.store.layout import Layout
from memoir.text.times import DAY, day_of

FACTS = {
    "Is allergic to peanuts.": ["any allergies?", "peanut", "PEANUTS!", "alergic", "paenuts"],
    "Ran a marathon in Köln.": ["running", "koln", "KÖLN", "ｍａｒａｔｈｏｎ"],
    "Deploys with Kubernetes.": ["deployment", "kubernets", "kuberentes", "cubernetes"],
    "Writes C++ and Python 3.11.": ["c++", "3.11", "pyhton"],
    "Has a puppy called Rex.": ["Do I have puppies?"],
    "Will is my brother.": ["Will", "Who is Will?"],
    "Heads the IT department.": ["IT"],
    "Elle préfère les chevaux aux voitures.": ["cheval", "Quelle est la voiture préférée ?", "prefere"],
    "Il a deux journaux.": ["journal"],
    "Sie wohnt in alten Häusern an der Straße.": ["Haus", "Wo wohnen wir?", "strasse"],
    "我喜欢喝绿茶。": ["茶", "绿茶", "喝什么茶比较好"],
    "家里养了一只猫。": ["猫", "我的猫呢"],
    "毎朝コーヒーを飲みます。": ["コーヒー", "ｺｰﾋｰ", "朝", "何を飲みますか"],
    "すしが好きです。": ["すし"],
    "ฉันชอบดื่มกาแฟตอนเช้า": ["กาแฟ", "ฉันดื่มอะไร", "ตอนเช้าควรทำอะไร"],
    "ที่บ้านเลี้ยงแมวสองตัว": ["แมว", "แมวของฉันชื่ออะไร"],
    "ขับรถไปทำงานด้วยToyota": ["รถ", "รถของผม", "ทำงาน", "toyota"],
}


@pytest.mark.parametrize(("query", "fact"), [(query, fact) for fact, queries in FACTS.items() for query in queries])
def test_a_fact_is_found_as_people_ask(memory, write, query, fact):
    write(*FACTS)
    assert texts(memory.recall(query))[:1] == [fact]


@pytest.mark.parametrize(
    "query",
    [
        "zebra",
        "what is it",
        "Will you?",
        "???",
        "他的飞机",
        "天気です",
        "ภูมิภาคของฉัน",
        "puffy",
        '" OR * NEAR(',
        "\ud800",
        "%",
        "\0",
    ],
)
def test_a_query_that_matches_nothing_returns_nothing(memory, write, query):
    write(*FACTS)
    assert memory.recall(query) == []


def test_tags_section_and_category_are_searched_below_the_text(memory, write):
    write("Plays the cello.", path="travel.md")
    write("Packs light.", head="## Travel\n", path="a.md")
    write(("Is vegan.", "conf=high | tags=travel"), "Hates travel.", "Owns a kettle.", path="b.md")
    assert texts(memory.recall("travel")) == ["Hates travel.", "Is vegan.", "Packs light.", "Plays the cello."]


def test_the_word_itself_beats_another_form_and_is_not_taken_for_a_typo(memory, write):
    write("Is allergic.", "Has an allergy.", "Likes walking.", "Likes waking.")
    assert texts(memory.recall("allergy")) == ["Has an allergy.", "Is allergic."]
    assert texts(memory.recall("walking")) == ["Likes walking."]


def test_weight_breaks_ties_and_does_not_beat_relevance(memory, write):
    today, old = day_of(time.time()), day_of(time.time() - 400 * DAY)
    fields = {"red": f"conf=low | at={today}", "blue": f"conf=high | at={old}", "green": f"conf=high | at={today}"}
    write(*((f"Drinks {colour} tea.", comment) for colour, comment in fields.items()))
    assert texts(memory.recall("tea")) == ["Drinks green tea.", "Drinks blue tea.", "Drinks red tea."]
    assert texts(memory.recall("red tea"))[0] == "Drinks red tea."


def test_the_surest_of_many_equal_matches_comes_first(memory, write):
    write(*((f"Drinks tea {n}.", f"conf={'high' if n == 150 else 'low'}") for n in range(100, 300)))
    assert texts(memory.recall("tea", 1)) == ["Drinks tea 150."]


def test_a_hit_lifts_an_entry_and_leaves_git_clean(memory, book):
    for colour in ("red", "blue"):
        memory.note(f"Drinks {colour} tea.")
    before = contents(book)
    last = memory._layout.state / "hits"
    second = memory.recall("tea")[1]
    last.unlink()
    memory.recall(second.text.split()[1])
    assert memory.recall("tea")[0] == second
    assert contents(book) == before and git(book, "status", "--porcelain") == ""


def test_a_hit_fades_and_a_damaged_line_is_passed_over(book):
    layout, now = Layout(book), time.time()
    layout.prepare()
    (layout.state / "hits").write_bytes(b"\xff\x00 broken \n")
    note_hits(layout, ["old", "both"], now - 8 * DAY)
    note_hits(layout, ["both", "new"], now - DAY)
    assert [id for id in ("broken", "old", "both", "new", "ne") if id in recent_hits(layout, now)] == ["both", "new"]


def test_a_date_in_the_query_favours_what_was_written_then(memory, write):
    write(("Went to Oslo.", "at=2023-05-09"), ("Went to Rome.", "at=2024-02-01"), ("Plays chess.", "at=2023-05-09"))
    assert texts(memory.recall("Where did I go in May 2023?")) == ["Went to Oslo.", "Went to Rome."]
    assert texts(memory.recall("Where did I go on 2024-01-30?")) == ["Went to Rome.", "Went to Oslo."]


@pytest.mark.parametrize(
    "text", ["on 8 May, 2023", "May 8th, 2023", "the 8th of May 2023", "8. Mai 2023", "2023-05-08", "2023年5月8日"]
)
def test_a_day_is_read_however_it_is_spelled(text):
    assert days_named(f"What happened {text}?") == ("2023-05-08", "2023-05-15")


@pytest.mark.parametrize("text", ["port 2023", "31 February 2023", "2023-13-01", "20 9999-12-31", "in May"])
def test_what_is_no_date_names_no_day(text):
    assert days_named(text) is None


def test_when_favours_an_entry_that_gives_a_time(memory, write):
    write("Moved to Graz gladly.", "Moved to Graz with the cat last spring.")
    assert texts(memory.recall("When did I move to Graz?"))[0].endswith("last spring.")
    assert texts(memory.recall("Why did I move to Graz?"))[0].endswith("gladly.")


def test_the_archive_is_searched_and_ranks_just_below_the_book(memory, write):
    write("Drinks red tea.", path="archive/notes.md")
    write("Drinks blue tea.")
    assert [(e.text, e.archived) for e in memory.recall("tea")] == [
        ("Drinks blue tea.", False),
        ("Drinks red tea.", True),
    ]


def test_filters_apply_before_the_limit(memory, write):
    write(*(f"Tea {n}." for n in range(60)))
    write(
        ("Takes milk and sugar in strong tea.", "tags=Morning, kitchen"),
        "Dislikes iced tea.",
        head="# Food\n",
        path="f.md",
    )
    assert len(memory.recall("tea", 50)) == 50
    assert len(memory.recall("tea", category="food")) == len(memory.recall(category="F")) == 2
    assert len(memory.recall("tea", tags=["morning", "kitchen"])) == len(memory.recall(tags=["morning"])) == 1
    assert memory.recall("tea", tags=["morning", "\ud800"]) == []
    with pytest.raises(NotFound, match="the book has: f, notes"):
        memory.recall("tea", category="drinks")
    with pytest.raises(InvalidInput, match="at least 1"):
        memory.recall("tea", 0)


def test_no_query_gives_pins_and_then_the_most_important(memory, write):
    write(("Minor.", "imp=1"), ("Major.", "imp=5"), ("Pinned.", "imp=1 | pin"))
    assert texts(memory.recall()) == ["Pinned.", "Major.", "Minor."]


def test_a_question_after_a_huge_paste_is_answered(memory, write):
    write(*FACTS)
    paste = " ".join(f"line{n}" for n in range(200_000))
    assert texts(memory.recall(f"{paste} what about peanuts?")) == ["Is allergic to peanuts."]


LISTS = st.dictionaries(st.integers(0, 60), st.integers(1, 8), min_size=1)


@given(st.lists(st.lists(st.tuples(st.integers(1, 9), LISTS), min_size=1, max_size=2), max_size=5), st.integers(1, 6))
def test_pruning_gives_what_scoring_every_entry_gives(words, count):
    clues = [Clue("word", is_faint=number == 3) for number in range(len(words[:4]))]
    for clue, forms in zip(clues, words, strict=False):
        for worth, weights in forms:
            keys = array("q", sorted(weights))
            clue.add(float(worth), keys, array("f", map(weights.get, keys)), max(weights.values()))
    matched = [key for key in range(61) if key % 7 and any(c.score(key) and not c.is_faint for c in clues)]
    every = sorted((-sum(clue.score(key) for clue in clues), key) for key in matched)
    assert best_keys(clues, count, without=set(range(0, 61, 7))) == {key: -score for score, key in every[:count]}


def test_explain_adds_up(cli, write):
    write(("Drinks green tea.", "id=aa | conf=high | to=bb"), ("Owns a kettle.", "id=bb | conf=med"))
    tea, kettle = (entry["explain"] for entry in cli("recall", "green", "tea", "--explain", "--json").data)
    assert tea["parts"].keys() == {"green", "tea"} and (tea["weight"], kettle["weight"]) == (1, 0.5)
    assert tea["score"] == pytest.approx(sum(tea["parts"].values()) * 1.05)
    assert kettle["links"] == {"aa": pytest.approx(0.35 * tea["relevance"])}
    assert "link from aa" in cli("recall", "tea", "--explain").stdout
    nothing = cli("recall", "zebra")
    assert (nothing.stdout, nothing.stderr) == ("", "Nothing matches.\n")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("will", ["Will is my brother.", "I will move."]),
        ("gres", ["Uses Postgres.", "Used Postgres 9."]),
        ("B+", ["Blood type is B+."]),
        ("大象", ["喜欢大象。"]),
        ("moving", ["I will move."]),
        ("%", []),
    ],
)
def test_a_search_box_finds_parts_of_words_and_then_matches(memory, write, typed, found):
    write("Will is my brother.", "I will move.", "Uses Postgres.", "Blood type is B+.", "喜欢大象。", "住在大城市。")
    write("Used Postgres 9.", path="archive/notes.md")
    assert (
        texts(scored.entry for scored in search(Layout(memory.path), memory.settings, typed, 9, typing=True)) == found
    )
