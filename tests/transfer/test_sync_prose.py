"""The merge of the owner's own text, which needs no git."""

from hypothesis import given
from hypothesis import strategies as st

from memoir.book.parser import parse
from memoir.sync.books import merge_books

BASE = "# Garden\n\nMy notes.\nKept by hand.\n\n## Beds\n\n- Beans\n- Peas\n"


def merged(base, ours, theirs):
    sides = ({"garden.md": text} if text is not None else {"other.md": "x\n"} for text in (base, ours, theirs))
    return merge_books(*sides, {}, {}).get("garden.md")


def test_edits_to_neighbouring_lines_both_hold():
    ours = BASE.replace("My notes.", "Our notes.").replace("# Garden", "# Allotment")
    theirs = BASE.replace("Kept by hand.\n", "") + "- Kale\n"
    assert merged(BASE, ours, theirs) == "# Allotment\n\nOur notes.\n\n## Beds\n\n- Beans\n- Peas\n- Kale\n"


def test_a_line_or_title_changed_twice_is_there_twice():
    ours = BASE.replace("My notes.", "Our notes.").replace("# Garden", "# Allotment")
    theirs = BASE.replace("My notes.", "Old notes.").replace("# Garden", "# Plot")
    text = merged(BASE, ours, theirs)
    assert text.startswith("# Plot\n") and all(word in text for word in ("Allotment", "Our notes.", "Old notes."))


def test_new_sections_keep_their_own_prose_and_entries():
    ours = BASE + "- Kale\n\n## Shed\n\nLocked.\n\n- Spade\n"
    theirs = BASE + "\n## Pond\n\nDeep.\n\n- Frogs\n"
    assert (
        merged(BASE, ours, theirs) == BASE + "- Kale\n\n## Pond\n\nDeep.\n\n- Frogs\n\n## Shed\n\nLocked.\n\n- Spade\n"
    )


def test_a_deleted_file_keeps_only_what_the_other_side_added():
    assert merged(BASE, None, BASE + "- Kale\n") == "# Garden\n\n## Beds\n\n- Kale\n"
    assert merged(BASE, None, BASE.replace("- Peas\n", "")) is None


def test_line_endings_and_the_byte_order_mark_survive():
    base = "\ufeff" + BASE.replace("\n", "\r\n")
    assert merged(base, base + "- Kale\r\n", base + "- Leeks\r\n") == base + "- Leeks\r\n- Kale\r\n"


BLOCKS = [
    "- fact {}\n",
    "\n* fact {}\n  <!-- memoir conf=med -->\n",
    "\nprose {}\n",
    "\n## section {}\n",
    "\n```\n- code {}\n```\n",
    "\n> quote {}\n\n",
    "\ntext\n\n    indented {}\n\n",
    "\n| cell {} |\n|---|\n\n",
]
blocks = st.lists(st.sampled_from(BLOCKS), max_size=6)
edits = st.tuples(st.sets(st.integers(0, 5), max_size=2), st.dictionaries(st.integers(0, 6), blocks, max_size=2))


@given(blocks, edits, edits)
def test_no_line_that_either_side_added_or_both_kept_is_lost(start, our_edits, their_edits):
    base = [block.format(f"<b{n}>") for n, block in enumerate(start)]

    def edited(name, deleted, added):
        text = "# Title\n\n"
        for at, block in enumerate([*base, ""]):
            text += "".join(new.format(f"<{name}{at}x{n}>") for n, new in enumerate(added.get(at, ())))
            text += block * (at not in deleted)
        return text

    old, ours, theirs = "# Title\n\n" + "".join(base), edited("o", *our_edits), edited("t", *their_edits)
    text = merged(old, ours, theirs)
    for lines in (ours.splitlines(), theirs.splitlines()):
        for line in lines:
            if "<" in line and "memoir" not in line and (line not in old or (line in ours and line in theirs)):
                assert line.strip("-* ") in text
    facts = [{entry.text for entry in parse(side, "garden").entries.values()} for side in (old, ours, theirs, text)]
    assert facts[3] == (facts[1] & facts[2]) | ((facts[1] | facts[2]) - facts[0])
