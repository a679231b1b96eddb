import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from outside import outside

from memoir.book.escaping import typed_form
from memoir.book.merge import merge
from memoir.book.model import Category, Entry, Link, checked_text
from memoir.book.parser import parse
from memoir.book.writer import new_page, retitled, with_entries
from memoir.errors import InvalidInput

PROJECTS = """\
# Projects

<!-- What is being built -->

## Atlas
<!-- memoir project=example.org/team/atlas -->

- Atlas moves to Postgres.
  <!-- memoir id=8daa8849 | imp=5 | conf=high | at=2026-10-09 | src=user | colour=teal | pin -->
- Typed by hand.
"""


def spellings(text):
    return [text, text.replace("\n", "\r\n"), "\ufeff" + text, text.rstrip("\n")]


def public_texts():
    examples = json.loads(outside("data/commonmark.json").read_text())
    files = sorted(outside("data/memory-files").iterdir())
    return [e["markdown"] for e in examples] + [path.read_bytes().decode() for path in files]


def keeps_lines(before, after):
    rest = iter(after.removeprefix("\ufeff").splitlines())
    return all(line in rest for line in before.removeprefix("\ufeff").splitlines())


def texts(markdown):
    return [entry.text for entry in parse(markdown, "notes").entries.values()]


def test_reads_the_documented_format():
    page = parse(PROJECTS, "projects")
    first, typed = page.entries.values()
    assert page.category == Category("projects", "Projects", "What is being built")
    assert page.projects == {"Atlas": "example.org/team/atlas"}
    assert first == Entry(
        "8daa8849", "Atlas moves to Postgres.", "projects", "Atlas", "high", 5, True, "2026-10-09", "user",
        extra=("colour=teal",), project="example.org/team/atlas",
    )  # fmt: skip
    assert (typed.conf, typed.src, len(typed.id)) == ("high", "hand", 8)
    assert not page.has_prose


@pytest.mark.parametrize(
    "typed",
    [
        *spellings(PROJECTS),
        PROJECTS.replace("\n- ", "\n* "),
        PROJECTS.replace("\n- ", "\n1. "),
        PROJECTS.replace("\n- ", "\n-\xa0"),
        PROJECTS.replace("\n- ", "\n*\u3000"),
        PROJECTS.replace("\n", "\n\n"),
        PROJECTS.replace("\n", "  \n"),
        PROJECTS.replace("\n", "\r"),
        PROJECTS.replace("\n  <!--", "\n<!--"),
        PROJECTS.replace("\n  <!--", "\n\t<!--"),
        PROJECTS.replace("\n  <!--", " <!--"),
        PROJECTS.replace(" | conf", "\n  | conf"),
        PROJECTS.replace(" conf", "\nconf").replace(" -->\n-", "\n-->\n-"),
        PROJECTS.replace("<!-- memoir ", "<!--\n  memoir "),
        PROJECTS.replace("pin -->", "pin"),
        PROJECTS.replace("<!-- memoir ", "<!--\xa0memoir\xa0"),
        PROJECTS.replace("example.org/team/atlas", " old , Example.org/Team/Atlas"),
        PROJECTS.replace("conf=high", "Conf = HIGH").replace("memoir id", "Memoir ID"),
        PROJECTS.replace("| pin", "| pin=true"),
        PROJECTS.replace("2026-10-09", "9 Oct 2026"),
        PROJECTS.replace("2026-10-09", "2026/10/9"),
        PROJECTS.replace("2026-10-09", "09.10.2026"),
        "My notes\n\n" + PROJECTS,
        "---\nzip: 01234\ntags:\n- not an entry\n---\n" + PROJECTS,
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(typed):
    assert parse(typed, "projects").entries == parse(PROJECTS, "projects").entries


def test_an_ambiguous_date_is_named_and_kept():
    page = parse("- A\n  <!-- memoir id=00000001 | at=03/04/2026 -->\n", "notes")
    assert "line 1" in page.warnings[0] and "two ways" in page.warnings[0]
    pinned = with_entries(page, {"00000001": page.entries["00000001"]._replace(pin=True)})
    assert "at=03/04/2026" in pinned.text


def test_lines_that_only_look_like_entries_are_named():
    for markdown in ("# Notes\n\n• Likes tea.\n", "# Notes\n\n<div>\n- Likes tea.\n"):
        assert parse(markdown, "notes").warnings[0].startswith("line 3:")


def test_an_id_does_not_depend_on_how_an_accent_is_stored():
    assert parse("- caf\xe9\n", "notes").entries.keys() == parse("- cafe\u0301\n", "notes").entries.keys()


def test_only_top_level_items_are_entries():
    markdown = "```\n- fenced\n```\n> - quoted\n\n- outer\n  more\n  - nested\n-\n"
    assert texts(markdown) == ["outer\nmore\n- nested"]


def test_a_deep_list_does_not_hide_the_rest_and_a_deeper_one_is_refused():
    def nested(depth):
        return "".join("  " * level + "- x\n" for level in range(depth)) + "- last\n"

    assert texts(nested(30))[-1] == "last"
    with pytest.raises(InvalidInput, match="nested more than 40 deep"):
        parse(nested(60), "notes")


def test_a_copied_line_keeps_both_entries():
    line = "- {}\n  <!-- memoir id=00000001 -->\n"
    assert texts(line.format("A") + line.format("B") + "- C\n- C\n") == ["A", "B", "C", "C"]


@pytest.mark.parametrize("section", ["", "New"])
def test_public_markdown_round_trips_and_takes_a_new_entry(section):
    entry = Entry("0000abcd", "A new fact.", "notes", section, at="2026-01-01")
    for text in (spelling for original in public_texts() for spelling in spellings(original)):
        page = parse(text, "notes")
        assert page.text == text
        assert with_entries(page, page.entries).text == text
        written = with_entries(page, page.entries | {entry.id: entry})
        assert written.entries == page.entries | {entry.id: entry}, text
        assert keeps_lines(text, written.text), text


def test_every_public_entry_can_be_pinned_reworded_and_removed():
    for text in public_texts():
        page = parse(text, "notes")
        for id, entry in list(page.entries.items())[:6]:
            for changed in (entry._replace(pin=True), entry._replace(text="Other.")):
                assert with_entries(page, page.entries | {id: changed}).entries[id] == changed, text
            rest = {other: e for other, e in page.entries.items() if other != id}
            assert len(with_entries(page, rest).entries) == len(rest), text


def test_an_edit_touches_only_its_own_lines_in_the_style_of_the_file():
    before = "\ufeff* One  \r\n* Two\r\n\r\n| a | b |\r\n"
    page = parse(before, "notes")
    added = with_entries(page, page.entries | {"0000abcd": Entry("0000abcd", "Three", "notes")})
    new_lines = "* Three\r\n  <!-- memoir id=0000abcd | imp=3 | conf=med -->\r\n"
    assert added.text == before.replace("* Two\r\n", "* Two\r\n" + new_lines)
    assert with_entries(added, page.entries).text == before


MARKUP = st.lists(
    st.sampled_from(
        [
            *"\n\\|#>*_`~[]:=<-+ 1.)a中",
            "<!--",
            "-->",
            "<!-- memoir id=11111111 | pin -->",
            "```",
            "<div>",
            "&#10;",
            "__",
            "\n```\n",
        ]
    ),
    min_size=1,
    max_size=12,
).map("".join)


@given(MARKUP, MARKUP, MARKUP)
@example("a\n===", "x", "C #")
@example("[a]: b", "--> | pin", "<!-- memoir project=x -->")
def test_no_text_can_forge_structure(text, said, section):
    text, said, section = checked_text(text + "."), " ".join(said.split()), " ".join(section.split())
    entry = Entry(
        "0000abcd", text, "notes", section, said=said, found=said, tags=(said + "x",), links=(Link("b", said),)
    )
    page = parse(PROJECTS, "notes")
    written = with_entries(page, page.entries | {entry.id: entry})
    assert written.entries == page.entries | {entry.id: entry}
    assert written.projects == page.projects


def test_titles_stay_text():
    page = new_page(Category("notes", "C# <!-- x --> #", "ends --> early"))
    assert page.category == Category("notes", "C# <!-- x --> #", "ends --> early")
    assert retitled(parse("- A\n", "notes"), "Mine").text == "# Mine\n\n- A\n"


def test_merge_takes_both_sides_and_lets_theirs_win_a_clash():
    a, b, c, d = (Entry(id, id.upper(), "notes") for id in "abcd")
    base = {"a": a, "b": b, "c": c}
    ours = {"a": a._replace(text="A2"), "b": b._replace(text="ours"), "d": d}
    theirs = {"a": a._replace(pin=True), "b": b._replace(text="theirs"), "c": c}
    merged = merge(base, ours, theirs)
    assert merged.entries == {"a": a._replace(text="A2", pin=True), "b": theirs["b"], "d": d}
    assert merged.conflicts == ["b"]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Prefers  tea.", "prefers tea", True),
        ("用 uv 安装。", "用uv安装", True),
        ("Use git branch -d", "Use git branch -D", False),
        ("React ^18.3", "React ~18.3", False),
        ("At most 100 Mb", "At most 100 MB", False),
        ("Stage with git add .", "Stage with git add", False),
        ("Remove /tmp/x", "Remove / tmp/x", False),
    ],
)
def test_two_typed_texts_are_one_only_apart_from_spacing_first_letter_and_stop(one, other, is_same):
    assert (typed_form(one) == typed_form(other)) is is_same
