"""Notes, hand edits, forgets, good and bad rewrites, undo and sync in any order, against what must be true."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from helpers import git, texts, user
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from scripted import MODEL, Prompt, ScriptedModel

from memoir import Memoir, ModelError
from memoir.store.layout import Layout
from memoir.sync.run import sync

sides = st.sampled_from([0, 1])
picks = st.integers(0, 99)
BAD_REPLIES = [
    lambda prompt: "<book>\n# User\n</book>",
    lambda prompt: prompt.keep()[:-4],
    lambda prompt: re.sub(r"(- \[\d+\])", r"\1 <!-- retired | said=never said -->", prompt.keep()),
    lambda prompt: re.sub(r"(- \[\d+\])", r"\1 Is a llama. <!-- conf=high | said=llama -->", prompt.keep()),
    lambda prompt: prompt.keep("- [new] Is a llama. <!-- conf=high -->"),
]


class TwoMachines(RuleBasedStateMachine):
    """The model: each machine, and the remote, is a set of texts, and a sync is a three-way merge of sets."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.server = ScriptedModel()
        git(self.folder, "init", "-q", "--bare", "remote.git")
        self.books = [Memoir(self.folder / name, model=MODEL, api_base=self.server.url) for name in "ab"]
        self.facts, self.bases, self.remote = [set(), set()], [set(), set()], set()
        self.prose = [set(), set()]
        self.origins, self.reworded, self.forgotten = {}, [set(), set()], [set(), set()]
        self.count = 0
        for side in (0, 1):
            self.note(side, "user")

    def teardown(self):
        self.server.close()
        shutil.rmtree(self.folder)

    def fresh(self):
        self.count += 1
        return f"Keeps k{self.count} in b{self.count}."

    def pick(self, side, number, unless):
        """Forgetting on one machine what the other rewords has its own test: sets cannot tell that outcome."""
        entries = [e for e in self.books[side].list() if self.origins.get(e.text, e.text) not in unless]
        return entries[number % len(entries)] if entries else None

    def rewrite(self, side, said, reply):
        self.server.default = reply
        with suppress(ModelError):
            self.books[side].ingest([user(said)], session=self.fresh())

    @rule(side=sides, category=st.sampled_from(["user", "things"]))
    def note(self, side, category):
        self.facts[side].add(self.books[side].note(self.fresh(), category=category).entry.text)

    @rule(side=sides)
    def type_a_bullet_and_a_paragraph(self, side):
        text, paragraph = self.fresh(), f"Paragraph {self.count}."
        with (self.books[side].path / "user.md").open("a") as file:
            file.write(f"\n{paragraph}\n\n- {text}\n")
        self.facts[side].add(text)
        self.prose[side].add(paragraph)

    @rule(side=sides, number=picks)
    def delete_by_hand(self, side, number):
        if entry := self.pick(side, number, unless=self.reworded[1 - side]):
            self.forgotten[side].add(self.origins.get(entry.text, entry.text))
            page = self.books[side].path / f"{entry.category}.md"
            page.write_text(re.sub(rf"- {re.escape(entry.text)}\n(  <!--.*\n)?", "", page.read_text()))
            self.facts[side].remove(entry.text)

    @rule(side=sides, number=picks, regret=st.booleans())
    def forget(self, side, number, regret):
        if entry := self.pick(side, number, unless=self.reworded[1 - side]):
            self.forgotten[side].add(self.origins.get(entry.text, entry.text))
            self.books[side].forget(entry.id)
            if regret:
                self.books[side].history.undo()
            else:
                self.facts[side].remove(entry.text)

    @rule(side=sides, regret=st.booleans())
    def learn(self, side, regret):
        text = self.fresh()
        self.rewrite(side, text, lambda prompt: prompt.keep(f"- [new] {text} <!-- said={text} -->"))
        if regret:
            self.books[side].history.undo()
        else:
            self.facts[side].add(text)

    @rule(side=sides, number=picks)
    def reword(self, side, number):
        """If both machines reword one entry, both new texts must stay, which is what sets do too."""
        if entry := self.pick(side, number, unless=self.forgotten[1 - side]):
            text = self.fresh()
            self.rewrite(side, text, lambda prompt: prompt.keep(change={entry.text: f"{text} <!-- said={text} -->"}))
            self.facts[side] ^= {entry.text, text}
            self.origins[text] = self.origins.get(entry.text, entry.text)
            self.reworded[side].add(self.origins[text])

    @rule(side=sides, reply=st.sampled_from(BAD_REPLIES))
    def get_a_bad_reply(self, side, reply):
        self.rewrite(side, "Carry on.", reply)
        self.server.default = Prompt.keep

    @rule(side=sides)
    def sync(self, side):
        book = self.books[side]
        sync(Layout(book.path), book.settings, str(self.folder / "remote.git"))
        mine, base = self.facts[side], self.bases[side]
        self.remote = (mine & self.remote) | (mine - base) | (self.remote - base)
        self.facts[side], self.bases[side] = set(self.remote), set(self.remote)

    @precondition(lambda self: self.count > 4)
    @rule()
    def converge(self):
        for side in (0, 1, 0):
            self.sync(side)
        first, second = ({path.name: path.read_text() for path in book.path.glob("*.md")} for book in self.books)
        assert first == second and all(paragraph in first["user.md"] for paragraph in self.prose[0] | self.prose[1])

    @invariant()
    def each_book_holds_what_it_must(self):
        for book, facts, prose in zip(self.books, self.facts, self.prose, strict=True):
            assert sorted(texts(book.list())) == sorted(facts)
            assert all(paragraph in (book.path / "user.md").read_text() for paragraph in prose)


TestTwoMachines = TwoMachines.TestCase
TestTwoMachines.settings = settings(max_examples=12, stateful_step_count=20)
