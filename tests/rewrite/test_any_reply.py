"""What holds for any book and any reply whatever, from the files to the files."""

import tempfile
import time
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memoir import Memoir
from memoir.book.parser import parse
from memoir.rewrite.inbox import Backlog
from memoir.rewrite.reply import Unusable, read_reply
from memoir.rewrite.turn import Turn, edit_by_model, select
from memoir.store.layout import Layout
from memoir.store.planning import plan_writes
from memoir.store.transaction import preview
from memoir.text.message import Message, Project

FACTS = [
    "Plays cello.",
    "Lives in Tartu.",
    "Never uses tabs.",
    "Has 2 cats.",
    "Atlas runs on Go.",
    "喜欢喝茶。",
    "Likes tea.",
]
SAID = ["I moved to Graz.", "We dropped Atlas.", "I never use spaces.", "ok", "我改喝咖啡了。", "I sold the cello."]
PROSE = ["My own words, kept as they are.", "| a | b |", "> - a quotation", "### Small heading", "```\n- code\n```"]

bullets = st.tuples(
    st.sampled_from(FACTS),
    st.sampled_from(["", "conf=high", "conf=high | pin", "conf=med", "conf=low | pin", "conf=low"]),
)
blocks = st.lists(st.one_of(bullets, bullets, bullets, st.sampled_from([*PROSE, "## Atlas"])), max_size=6)
quotes = st.sampled_from(["", *SAID, "moved to Graz", "use spaces", "You like jazz", "I never said this"])
numbers = st.lists(st.integers(0, 9), min_size=1, max_size=3).map(lambda found: ",".join(map(str, found)))
texts = st.one_of(
    st.just(""), st.sampled_from([*FACTS, "Lives in Graz.", "Likes jazz.", "Uses spaces."]), st.text(max_size=20)
)
marks = st.sampled_from(["", "", "retired", "archive", "conf=high", "pin", "imp=1 | tags=a,b | to=1"])
lines = st.one_of(
    st.builds("- [{}] {} <!-- {} | said={} -->".format, st.one_of(numbers, st.just("new")), texts, marks, quotes),
    st.sampled_from(["- [1-9]", "# A", "# B", "# ../c", "# New <!-- was=A -->", "## Atlas", "## <!--", "```"]),
    st.text(max_size=30),
)


def write_book(root, pages):
    for name, page in zip("ab", pages, strict=True):
        parts = [f"# {name.upper()}"]
        for n, block in enumerate(page):
            comment = f"\n  <!-- memoir id={name}{n:07} | {block[1]} -->" * bool(block[1])
            parts.append(block if isinstance(block, str) else f"- {block[0]}{comment}")
        (root / f"{name}.md").write_text("\n\n".join(parts) + "\n")


def read_entries(files):
    pages = (parse(text, Path(path).stem, "/" in path) for path, text in files.items() if text and path.endswith(".md"))
    return [entry for page in pages for entry in page.entries.values()]


@settings(max_examples=250)
@given(
    st.tuples(blocks, blocks), st.lists(st.sampled_from(SAID), max_size=3), st.lists(lines, max_size=10), st.booleans()
)
def test_no_reply_gets_past_the_guards(pages, said, reply_lines, lists_the_rest):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_book(root, pages)
        files = {path.name: path.read_text() for path in root.glob("*.md")}
        draft = preview(Layout(root), Memoir(root).settings)
        draft.settings = {**draft.settings, "autoExtract": False, "distillMaxItems": 6}
        draft.load_archive()
        before = dict(draft.entries)
        talk = [("user", text) for text in said] + [("assistant", "You like jazz.")]
        chunk = Backlog("s", Project(), [Message(*one, time.time(), f"{n:016}") for n, one in enumerate(talk)])
        request = select(draft, Turn(chunk, []), [])
        try:
            reply = read_reply("\n".join(["<book>", "# A", *reply_lines, "- [1-12]" * lists_the_rest, "</book>"]))
            edit_by_model(draft, request, reply)
        except Unusable:
            assert draft.entries == before
            return
        written = files | {write.path: write.after for write in plan_writes(draft)}

    after = draft.entries
    assert sorted((e.text, e.pin, e.conf) for e in read_entries(written)) == sorted(
        (e.text, e.pin, e.conf) for e in after.values()
    )
    assert [e for e in after.values() if e.pin] == [e for e in before.values() if e.pin]
    for number, entry in enumerate(request.entries, 1):
        if entry.id not in after:
            cause = draft.causes[entry.id]
            assert any(line.mark == "retired" or len(line.numbers) > 1 for line in reply.lines), number
            assert cause.kind == "merged" or entry.conf != "high" or (cause.said in said and cause.said != "ok")
    assert all(entry.said in ["", *said] for entry in after.values())
    assert all(entry.said or entry.conf == "low" for id, entry in after.items() if id not in before)
    assert all("/" not in path.removeprefix("archive/") for path in written)
    for name, page in zip(sorted(files), pages, strict=True):
        prose = [block for block in page if block in PROSE]
        assert [written[name].count(block) for block in prose] == [prose.count(block) for block in prose]
