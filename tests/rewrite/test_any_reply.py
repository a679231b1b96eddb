"""What holds for any book and any reply whatever, from the files to the files."""

import tempfile
import time
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memoir import Memoir
from memoir.book.parser import parse
from memoir.rewrite.reply import Unusable, read_reply
from memoir.rewrite.turn import Turn, edit_by_model, select
from memoir.store.layout import Layout
from memoir.store.planning import plan_writes
from memoir.store.transaction import preview
from memoir.text.message import Backlog, Message, Project
from memoir.text.words import key_words

HERE = Project("example.org/t/here", "here")
PAGES = {"a": "", "b": "", "here": HERE.key, "far": "example.org/t/far"}
FACTS = ["Plays cello.", "Lives in Tartu.", "Never uses tabs.", "Has 2 cats.", "Runs on Go.", "喜欢喝茶。"]
NEWS = ["Lives in Graz.", "Likes jazz.", "Uses spaces.", "Uses tabs.", "Runs on Rust.", "Owns a llama."]
SAID = ["I moved to Graz.", "We dropped Go.", "I never use spaces.", "ok", "我改喝咖啡了。", "I sold the cello."]
TOLD = ["You like jazz.", "It runs on Rust now."]
PROSE = ["My own words, kept as they are.", "| a | b |", "> - a quotation", "### Small heading", "```\n- code\n```"]
KINDS = ["", "conf=high", "conf=high | pin", "conf=med", "conf=med | said=So I said.", "conf=low | pin", "conf=low"]
FINDING = "conf=med | found=So it seems."


def blocks(kinds):
    bullets = st.tuples(st.sampled_from(FACTS), st.sampled_from(kinds))
    return st.lists(st.one_of(bullets, bullets, bullets, st.sampled_from([*PROSE, "## Atlas"])), min_size=2, max_size=4)


pages = st.tuples(blocks(KINDS), blocks(KINDS), *[blocks([*KINDS, FINDING, FINDING])] * 2)
quotes = st.sampled_from(["", *SAID, "moved to Graz", "use spaces", "You like jazz", "I never said this"])
passages = st.sampled_from([*TOLD, "I moved to Graz", "It never said this"])
evidence = st.one_of(st.just(""), quotes.map("said={}".format), passages.map("found={}".format))
numbers = st.lists(st.integers(0, 7), min_size=1, max_size=2).map(lambda found: ",".join(map(str, found)))
texts = st.one_of(st.sampled_from(NEWS), st.just(""), st.sampled_from([*FACTS, *NEWS]), st.text(max_size=20))
marks = st.sampled_from(["", "", "", "retired", "archive", "conf=high", "pin", "imp=1 | tags=a,b | to=1"])
entry_lines = st.builds(
    "- [{}] {} <!-- {} | {} | {} -->".format, st.one_of(numbers, st.just("new")), texts, marks, evidence, evidence
)
headings = ["# A", "# B", "# HERE", "# FAR", "# X <!-- this project -->", "# ../c", "# New <!-- was=A -->", "## Atlas"]
lines = st.one_of(
    entry_lines, entry_lines, st.sampled_from([*headings, "- [1-9]", "## <!--", "```"]), st.text(max_size=30)
)


def write_book(root, pages):
    for number, ((name, key), page) in enumerate(zip(PAGES.items(), pages, strict=True)):
        parts = [f"# {name.upper()}" + (f"\n<!-- memoir project={key} -->" if key else "")]
        for n, block in enumerate(page):
            if isinstance(block, str):
                parts.append(block)
            else:
                parts.append(
                    f"- {block[0]}" + (f"\n  <!-- memoir id={number}{n:07} | {block[1]} -->" if block[1] else "")
                )
        (root / f"{name}.md").write_text("\n\n".join(parts) + "\n")


def read_entries(files):
    pages = (parse(text, Path(path).stem, "/" in path) for path, text in files.items() if text and path.endswith(".md"))
    return [entry for page in pages for entry in page.entries.values()]


def rewritten(pages, said, reply_lines, lists_the_rest, project):
    """The files and the draft before and after, or None if the reply was refused."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_book(root, pages)
        files = {path.name: path.read_text() for path in root.glob("*.md")}
        draft = preview(Layout(root), Memoir(root).settings)
        draft.settings = {**draft.settings, "autoExtract": False, "distillMaxItems": 5, "projectEntryLimit": 2}
        draft.load_archive()
        before = dict(draft.entries)
        talk = [("user", text) for text in said] + [("assistant", text) for text in TOLD]
        chunk = Backlog("s", project, [Message(*one, time.time(), f"{n:016}") for n, one in enumerate(talk)])
        request = select(draft, Turn(chunk, []), [])
        rest = ["- [1-16]"] if lists_the_rest else []
        try:
            reply = read_reply("\n".join(["<book>", "# A", *reply_lines, *rest, "</book>"]))
            edit_by_model(draft, request, reply)
        except Unusable:
            assert draft.entries == before
            return None
        return files, files | {write.path: write.after for write in plan_writes(draft)}, before, draft, reply


@settings(max_examples=120)
@given(
    pages,
    st.lists(st.sampled_from(SAID), max_size=3),
    st.lists(lines, min_size=6, max_size=12),
    st.sampled_from([True, True, True, False]),
    st.sampled_from([HERE, HERE, Project()]),
)
def test_no_reply_gets_past_the_guards(pages, said, reply_lines, lists_the_rest, project):
    if not (outcome := rewritten(pages, said, reply_lines, lists_the_rest, project)):
        return
    files, written, before, draft, reply = outcome
    after = draft.entries

    def facts(entries):
        return sorted((e.text, e.pin, e.conf, e.project, e.found) for e in entries)

    assert facts(read_entries(written)) == facts(after.values())
    assert [e for e in after.values() if e.pin] == [e for e in before.values() if e.pin]
    assert all("/" not in path.removeprefix("archive/") for path in written)
    for name, page in zip(PAGES, pages, strict=True):
        prose = [block for block in page if block in PROSE]
        assert [written[f"{name}.md"].count(block) for block in prose] == [prose.count(block) for block in prose]
        if PAGES[name] not in ("", project.key):
            assert written[f"{name}.md"] == files[f"{name}.md"], "it was not shown"

    for id, old in before.items():
        new, cause = after.get(id), draft.causes.get(id)
        has_words = bool(cause) and set(cause.said.split(" … ")) <= set(said) and cause.said != "ok"
        if new is None:
            assert any(line.mark == "retired" or len(line.numbers) > 1 for line in reply.lines)
            assert cause.kind == "merged" or old.conf != "high" or has_words
        elif old.conf == "high" or old.said:
            assert not new.found, "a finding has displaced the user's words"
            is_shortened = key_words(new.text) <= key_words(" ".join(FACTS)) and "Uses tabs" not in new.text
            assert new.text == old.text or has_words or is_shortened
        assert new is None or new.project == old.project or any(line.said for line in reply.lines)

    for id, new in after.items():
        assert set(new.said.split(" … ")) <= {"", "So I said.", *said}
        assert set(new.found.split(" … ")) <= {"", "So it seems.", *TOLD}
        assert id in before or new.said or new.found or new.conf == "low"
        if new.found:
            assert new.conf != "high" and new.project == (before[id].project if id in before else HERE.key)
