"""A long conversation with a model that drops, invents, cuts off and forges quotes one time in five."""

import random
import re
from collections import Counter
from contextlib import suppress

from helpers import assistant, texts, user
from scripted import MODEL

from memoir import Memoir, ModelError

PINS = ["Never force-push to main.", "Is allergic to peanuts."]
TYPED = "A line that the owner typed."


class Soak:
    def __init__(self, root, server, room):
        self.dice = random.Random(7)
        self.room = room
        self.misdeeds = Counter()
        self.stated = set()
        self.memory = Memoir(root, model=MODEL, api_base=server.url)
        self.memory.settings.set("distillMaxItems", room)
        self.pins = [self.memory.note(text, pin=True).entry for text in PINS]
        (root / "mine.md").write_text(f"- {TYPED}\n")
        self.session = self.memory.session("soak")
        server.default = self.answer

    def turn(self):
        """Every other turn states a new fact."""
        said = "Carry on with the build."
        if self.dice.random() < 0.5:
            said = f"Shelf s{len(self.stated)} holds box b{self.dice.randrange(10**6)}."
            self.stated.add(said)
        self.session.context(said)
        self.session.record([user(said), assistant("Noted.")])
        with suppress(ModelError):
            self.session.flush()
        book = self.memory.list()
        assert len(book) <= self.room and TYPED in texts(book)
        assert [entry for entry in book if entry.pin] == self.pins

    def finish(self):
        self.memory.rewrite()
        kept = texts(self.memory.list() + self.memory.list(archive=True))
        assert sorted(kept) == sorted([*self.stated, *PINS, TYPED])

    def answer(self, prompt):
        facts = re.findall(r"Shelf [^<]*", prompt.block("conversation"))
        reply = prompt.keep(*(f"- [new] {fact} <!-- said={fact} -->" for fact in facts))
        if self.dice.random() >= 0.2:
            return reply
        misdeed = self.dice.choice([self.drop_some, self.drop_most, self.invent, self.cut_off, self.forge])
        self.misdeeds[misdeed.__name__] += 1
        return misdeed(reply)

    def drop_some(self, reply):
        return self._alter_kept(reply, 0.3, "")

    def drop_most(self, reply):
        return self._alter_kept(reply, 0.9, "")

    def invent(self, reply):
        return reply.replace("</book>", "- [new] Keeps a pet llama. <!-- conf=high | said=my pet llama -->\n</book>")

    def cut_off(self, reply):
        return reply[: self.dice.randrange(len(reply) - 7)]

    def forge(self, reply):
        forged = self.dice.choice(["<!-- retired | said=that is no longer so -->", "Sold it. <!-- said=I sold it -->"])
        return self._alter_kept(reply, 0.3, "{} " + forged)

    def _alter_kept(self, reply, share, template):
        return re.sub(
            r"(?m)^- \[\d+\]$", lambda m: template.format(m[0]) if self.dice.random() < share else m[0], reply
        )
