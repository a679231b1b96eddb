"""The conf and time guards: what the user's words allow a text to be."""

import re
from functools import cached_property
from typing import NamedTuple

from memoir.book.model import CAPTURED, TYPED, WEIGHTS, Entry
from memoir.rewrite.evidence import Conversation, assents, grounded, has_substance, invents, quoted_confidence
from memoir.rewrite.proposal import Overrule, Present, Proposal
from memoir.rewrite.quotes import Quote
from memoir.rewrite.reply import Line
from memoir.rewrite.request import Request
from memoir.store.tombstones import is_forgotten
from memoir.text.compare import listed, names, negated, numbers, reverses, shared, stances, switches, turns_away
from memoir.text.words import key_words, script_of

_LEAST_KEPT = 1 / 3  # of an entry's key words, when it is shortened or merged without a quote


class Support(NamedTuple):
    conf: str
    moment: float | None = None  # when it was said; None if the text says nothing new
    said: str = ""


def is_protected(entry: Entry) -> bool:
    return entry.conf == "high" and entry.src != CAPTURED


class Scales:
    """Each method raises Overrule if the conversation does not allow the change."""

    def __init__(self, request: Request, present: Present, proposal: Proposal) -> None:
        self._request, self._present, self._proposal = request, present, proposal
        self._conversation = Conversation(request.messages, request.earlier)

    def weigh_new(self, text: str, line: Line, quote: Quote | None, wanted: frozenset[str] = frozenset()) -> Support:
        """`wanted` are the key words to test, if not all."""
        wanted = wanted or key_words(text)
        most = quoted_confidence(text, wanted, quote) if quote and wanted else None
        if quote and most:
            most = "low" if most == "med" and self._conversation.is_assistants(wanted) else most
            most = "med" if most == "high" and invents(text, self._known) else most
            moment, said = quote.message.time, quote.sentence
        elif message := self._conversation.grounding(wanted):
            most, moment, said = "low", message.time, ""
        else:
            raise Overrule("conf", "nothing in the conversation supports it")
        is_bare_assent = assents(said) and len(key_words(said)) < 2
        if is_forgotten(self._present.tombstones, moment if said else 0.0, text, "" if is_bare_assent else said):
            raise Overrule("owner", "the owner had this forgotten")
        if line.conf and WEIGHTS[line.conf] > WEIGHTS[most]:
            self._proposal.note("conf", text, f"written as {most}: the user's words do not support {line.conf}")
        return Support(_lowest(most, line.conf or most), moment, said)

    def weigh_change(self, text: str, sources: list[Entry], line: Line, quote: Quote | None) -> Support:
        old_words = frozenset().union(*(key_words(source.text) for source in sources))
        gained = frozenset(word for word in key_words(text) if not shared({word}, old_words))
        quote = quote if quote and has_substance(quote) else None
        fault, had = _loss(text, sources, gained), _lowest(*(source.conf for source in sources))
        if fault is None and (quote is None or self._is_older(quote.message.time, sources)):
            return Support(had)
        protected = any(map(is_protected, sources))
        if protected and quote is None:
            raise Overrule("conf", f"it {fault}, and no words of the user's support that")
        if protected and quote and (lack := _lack(text, sources, gained, quote)):
            raise Overrule("conf", lack)
        # Putting a copied sentence into book style is as good as adding the fact.
        is_new = all(source.src == CAPTURED for source in sources)
        support = self.weigh_new(text, line, quote, frozenset() if is_new else gained)
        if fault and protected and support.conf == "low":
            raise Overrule("conf", "the quoted words do not support the new text")
        if self._is_older(support.moment or 0.0, sources):
            raise Overrule("time", "the entry is newer than the words that would change it")
        return support if fault or WEIGHTS[support.conf] > WEIGHTS[had] else support._replace(conf=had)

    def check_retirement(self, entry: Entry, quote: Quote | None) -> None:
        if is_protected(entry) and not (quote and has_substance(quote)):
            raise Overrule("conf", "the user's own statement is retired only on their words")
        # What the rules copied may be retired as junk by whoever reads as far as its own sentence.
        heard = [quote.message] if quote and entry.src != CAPTURED else self._request.messages
        if self._is_older(max((message.time for message in heard), default=self._present.now), [entry]):
            raise Overrule("time", "the entry is newer than the words that would retire it")

    @cached_property
    def _known(self) -> str:
        """Everything that the model was shown."""
        request = self._request
        book = (f"{entry.section} {entry.text}" for entry in request.entries)
        return "\n".join([*(m.text for m in [*request.earlier, *request.messages]), request.project.name, *book])

    def _is_older(self, moment: float, entries: list[Entry]) -> bool:
        return any(moment < self._present.moments.get(entry.id, 0.0) for entry in entries)


def _lowest(*confs: str) -> str:
    return min(confs, key=WEIGHTS.__getitem__)


def _lack(text: str, sources: list[Entry], gained: frozenset[str], quote: Quote) -> str | None:
    """Why even this quote cannot turn the user's own statements into the text, if it cannot."""
    passage = f"{quote.previous.text if quote.previous else ''}\n{quote.message.text}"
    old = "\n".join(source.text for source in sources)
    is_comparable = script_of(text) == script_of(quote.message.text)
    if is_comparable and not shared(key_words(f"{text}\n{old}"), key_words(passage)):
        return "the quoted words are about something else"
    if negated(text) and not (gained or negated(old) or turns_away(passage)):
        return "it adds a negation that the user's words do not have"
    accounted = key_words(f"{text}\n{quote.message.text}")
    if not all(grounded(key_words(item), accounted) for item in re.findall(r"\n\s*(?:[-*+]|\d+[.)]) (.+)", old)):
        return "it drops the bullets under the entry"
    return None


def _loss(text: str, sources: list[Entry], gained: frozenset[str]) -> str | None:
    """Why the text is more than a shortening or a merge of its sources, if it is."""
    words = key_words(text)
    if gained:
        return "adds words"
    if len(sources) > 1 and len({source.conf == "high" for source in sources}) > 1:
        return "mixes the user's statement with a distilled one"
    if negated(text) != any(negated(source.text) for source in sources):
        return "changes a negation"
    had = set().union(*(stances(source.text) for source in sources))
    if any((word, not is_denied) in had for word, is_denied in stances(text) - had):
        return "moves a negation"
    if switches(text) != switches("\n".join(source.text for source in sources)):
        return "turns the statement around"
    for source in sources:
        own = key_words(source.text)
        if not numbers(source.text) <= numbers(text) or shared(named := names(source.text), words) < len(named):
            return "loses a name or a number"
        if shared(own, words) < _LEAST_KEPT * len(own) or "\n" in source.text:
            return "drops most of an entry"
        needed = own if source.src == TYPED else listed(source.text)
        if shared(needed, words) < len(needed):
            return "drops a part of an entry"
        if reverses(source.text, text):
            return "turns a comparison around"
    return None
