"""Lines edited as people and formatters edit them: each comment stays with its own text."""

import re
import shutil
import subprocess
import sys
import textwrap

import pytest
from helpers import contents, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from memoir import InvalidInput
from memoir.book.mending import mend
from memoir.book.parser import parse
from memoir.store import planning
from memoir.store.layout import Layout
from memoir.store.transaction import transaction


def retype(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def assert_before_and_after_a_write(memory, check):
    check(memory.list())
    memory.note("Plays cello.", category="hobbies")
    memory.history.undo()
    check(memory.list())


def forgotten(book):
    return [line.split()[0] for line in contents(book, ".forgotten").get(".forgotten", b"").decode().splitlines()]


@pytest.mark.parametrize("first_is_typed", [False, True])
def test_a_comment_whose_text_was_deleted_goes_with_it(memory, book, first_is_typed):
    if first_is_typed:
        book.mkdir()
        (book / "user.md").write_text("- Likes tea.\n")
    else:
        memory.note("Likes tea.", conf="low")
    second = memory.note("Has a cat.", pin=True).entry
    first = memory.list()[0]
    retype(book / "user.md", "- Has a cat.\n", "")

    def check(entries):
        assert entries == [first]

    assert_before_and_after_a_write(memory, check)
    assert forgotten(book) == [second.id] and second.id not in (book / "user.md").read_text()
    assert parse((book / "user.md").read_text(), "user").entries == {first.id: first}


@pytest.mark.parametrize("text", ["Has a cat.", "Has a black cat."])
def test_a_bullet_typed_above_a_comment_does_not_take_it(memory, book, text):
    pinned = memory.note("Has a cat.", pin=True).entry
    retype(book / "user.md", "- Has a cat.\n", f"- {text}\n- Rides a bike.\n")

    def check(entries):
        assert [(e.text, e.id == pinned.id, e.pin) for e in entries] == [
            (text, True, True),
            ("Rides a bike.", False, False),
        ]

    assert_before_and_after_a_write(memory, check)


def test_a_wrapped_comment_is_the_same_entry_and_can_be_changed(memory, book):
    entry = memory.note("Has a cat.", pin=True).entry
    retype(book / "user.md", " | at=", " |\n  at=")
    assert memory.list() == [entry]
    assert memory.unpin(entry.id) == entry._replace(pin=False) == memory.get(entry.id)
    assert (book / "user.md").read_text().count("at=") == 1


PAGE = """\
# Notes

- Alpha owns amber ants.
  <!-- memoir id=0000000a | imp=3 | conf=low | src=agent -->
- Bravo bakes brown bread.
- Cello calms cold cats.
  <!-- memoir id=0000000c | imp=3 | conf=high | src=user | said=cello calms my cats | pin -->

## More

- Delta digs deep ditches.
  <!-- memoir id=0000000d | imp=3 | conf=med | src=rewrite -->
- [ ] Echo every evening.
- Fox finds fresh fish.
  <!-- memoir id=0000000f | imp=5 | conf=low | src=agent | pin -->
"""


def insert(lines, at, _):
    lines.insert(at, "- Newly typed line.")


def delete(lines, at, _):
    del lines[at]


def move(lines, at, to):
    lines.insert(to, lines.pop(at))


def join(lines, at, _):
    lines[at : at + 2] = [" ".join([lines[at], *map(str.strip, lines[at + 1 : at + 2])])]


def wrap(lines, at, width):
    lines[at] = textwrap.fill(
        lines[at], 16 + 2 * width, subsequent_indent="  " if width % 2 else "", break_on_hyphens=False
    )


def indent(lines, at, width):
    lines[at] = " " * (width % 5) + lines[at].lstrip()


EDITS = st.tuples(st.sampled_from([insert, delete, move, join, wrap, indent]), st.integers(2, 14), st.integers(0, 14))


@settings(max_examples=400)
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_no_entry_gains_anothers_comment_and_no_comment_becomes_text(edits):
    seen, lines = parse(PAGE, "notes"), PAGE.splitlines()
    for edit, at, other in edits:
        edit(lines, at % len(lines), other)
    typed = "\n".join(lines) + "\n"
    page = parse(mend(parse(typed, "notes"), seen, seen.entries.get), "notes")
    for entry in page.entries.values():
        assert not re.search(r"<!--|-->|\w=", entry.text), typed
        if old := seen.entries.get(entry.id):
            assert (entry.pin, entry.conf, entry.imp) == (old.pin, old.conf, old.imp), typed
            # A new line in the place of a deleted one cannot be told from a rewording.
            is_retyped = "Newly" in entry.text and old.text.split()[0] not in str(texts(page.entries.values()))
            assert old.text.split()[0] in entry.text or is_retyped, typed
        else:
            assert (entry.pin, entry.conf, entry.src) == (False, "high", "hand"), typed
    for old in seen.entries.values():
        if old.text in texts(page.entries.values()) and f"id={old.id}" in typed:
            assert page.entries[old.id].text == old.text, typed


AWKWARD = [
    "Tests are named *.test.ts and live beside the code that they test, never in a folder of their own.",
    "Every package has an __init__.py, also those under tests/ that hold nothing but fixtures.",
    "Lints *.ts and *.tsx under src/**/*, but not snake_case_names or _private ones, 2 * 3 times a day.",
    r"The share is \\server\logs, the profile is C:\Users\pat, and the pattern is ^\d+\.\d+$ for versions.",
    "Use `a_b * c_d` and `__main__` with **care** - see [the wiki] or <b>this</b> & that, step 1. then # 2.",
    "Deploys in steps:\n- build the image with the tag that the release script printed out\n- push it",
    "喜欢喝茶，不喝咖啡。 每天早上 7 点起床， 然后 跑步 半个 小时， 再 去 上班， 周末 去 爬山 或者 游泳。",
]
FORMATTERS = {
    "mdformat": [sys.executable, "-m", "mdformat", "--wrap", "60"],
    "prettier": ["prettier", "--write", "--prose-wrap", "always", "--print-width", "50"],
}


@pytest.mark.parametrize("formatter", FORMATTERS)
def test_a_formatter_changes_nothing_but_layout(memory, book, formatter):
    if formatter == "mdformat":
        pytest.importorskip("mdformat")
    elif not shutil.which("prettier"):
        pytest.skip("prettier is not on PATH; `.ci/hosts prettier` installs it")
    book.mkdir()
    (book / "user.md").write_text(
        "# User\n\n* A line that was typed by hand, about *.log files, and is long enough to be wrapped.\n"
        "* The release wrote __init__.py so.\n  <!-- memoir id=00000001 | conf=low -->\n"
    )
    for number, text in enumerate(AWKWARD):
        memory.note(text, conf=("low", "med")[number % 2], section="The *.ts and __init__ files")
    before = memory.list()

    def check(entries):
        assert entries == before

    for _ in range(2):
        found = contents(book)
        subprocess.run([*FORMATTERS[formatter], *found], cwd=book, check=True, capture_output=True)
        assert_before_and_after_a_write(memory, check)
    assert forgotten(book) == [] and list(parse((book / "user.md").read_text(), "user").entries.values()) == before


def test_a_star_that_a_formatter_escaped_is_a_star_and_a_path_stays_a_path():
    page = parse("- Runs \\*.test.ts\n- Clears C:\\logs\\*.txt\n- Greps `a\\*`\n", "notes")
    assert texts(page.entries.values()) == ["Runs *.test.ts", "Clears C:\\logs\\*.txt", "Greps `a\\*`"]


def test_a_file_moved_into_a_subfolder_is_named_and_nothing_is_forgotten(memory, book):
    entry = memory.note("Likes tea.", category="drinks").entry
    (book / "old").mkdir()
    (book / "drinks.md").rename(book / "old/drinks.md")
    for text, category in (("Has a cat.", "user"), ("Likes rum.", "drinks")):
        assert "old/drinks.md is not read" in memory.status()["problems"][0]
        memory.note(text, category=category)
    assert forgotten(book) == [] and "old/drinks.md is not read" in memory.status()["problems"][0]
    (book / "old/drinks.md").rename(book / "tea.md")
    assert memory.get(entry.id).text == entry.text and memory.status()["problems"] == []


def test_a_task_is_no_entry_unless_it_has_a_comment(memory, book):
    book.mkdir()
    (book / "user.md").write_text("- [ ] call the bank\n- [x] pay the rent\n- water the plants\n")
    noted = memory.note("[ ] is how Pat marks open points.").entry
    retype(book / "user.md", "- water", "- [ ] water")
    memory.note("Likes tea.")
    assert texts(memory.list()) == [noted.text, "Likes tea."] and forgotten(book) == []
    assert (
        (book / "user.md").read_text().startswith("- [ ] call the bank\n- [x] pay the rent\n- [ ] water the plants\n")
    )


NESTED = """\
# User

- Deploys like *this*:
    - build
        * with cache
    - push

  ```make
  all:
  \tcc -o a   a.c

  # done
  ```
  <!-- memoir id=00000001 | imp=3 | conf=high | src=hand -->
"""


@pytest.mark.parametrize(("old", "new"), [("Deploys", "Ships"), ("push", "upload"), ("a.c", "b.c"), ("done", "end")])
def test_editing_one_word_changes_only_that_word(memory, book, old, new):
    book.mkdir()
    (book / "user.md").write_text(NESTED)
    [entry] = memory.list()
    edited = memory.edit(entry.id, entry.text.replace(old, new))
    assert (book / "user.md").read_text() == NESTED.replace(old, new).replace("| src", f"| at={edited.at} | src")
    assert memory.move(entry.id, "notes").text == edited.text and "\n  ```make\n" in (book / "notes.md").read_text()


def test_a_long_typed_entry_can_be_edited_but_a_short_one_cannot_become_long(memory, book):
    book.mkdir()
    (book / "user.md").write_text(f"- Likes {'very ' * 100}green tea.\n- Has a cat.\n")
    long, short = memory.list()
    assert memory.edit(long.id, long.text.replace("green", "strong black")).text.endswith("black tea.")
    with pytest.raises(InvalidInput, match="the limit is 400"):
        memory.edit(short.id, long.text)


def test_a_write_parses_only_the_files_that_it_changes(memory, book):
    for category in ("user", "big"):
        memory.note(f"A fact about {category}.", category=category)
    with transaction(Layout(book), memory.settings, "test") as draft:
        [entry] = [entry for entry in draft.book.values() if entry.category == "user"]
        draft.put(entry._replace(pin=True))
        assert [write.path for write in planning.plan_writes(draft)] == list(draft.pages) == ["user.md"]


def test_cues_and_branch_outlast_a_rewording_by_hand_and_a_comment_that_slipped(memory, book):
    fields = "run=pip install | error=No module named a&#124;b | path=src/** | stop | branch=f@0a1b2c3 | replaces=ab"
    book.mkdir()
    page = book / "tools.md"
    page.write_text(f"- Use uv here.\n  <!-- memoir id=aaaa0001 | conf=high | {fields} | about=x.py -->\n")
    [before] = memory.list()
    memory.files.commit()
    page.write_text(page.read_text().replace("uv here.\n", "uv here, never pip.\n- Has a cat.\n"))
    memory.note("Plays cello.")
    after = memory.get("aaaa0001")
    assert after == before._replace(text="Use uv here, never pip.", src="hand", at=after.at) and after.stop
