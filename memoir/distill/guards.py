"""The model proposes, this code decides. A pure function from a reply to the book that may be written."""

from contextlib import suppress

from memoir.book.changes import Cause, Overruled
from memoir.book.model import (
    AUTO_TAG,
    CAPTURED,
    TYPED,
    WEIGHTS,
    Entry,
    Link,
    checked_tags,
    checked_text,
    derive_id,
)
from memoir.distill.matching import Match, check_shrink, match_lines
from memoir.distill.placement import Placement
from memoir.distill.proposal import Present, Proposal
from memoir.distill.reply import Line, Reply
from memoir.distill.request import Request
from memoir.distill.room import over_limit
from memoir.errors import InvalidInput
from memoir.store.tombstones import is_forgotten
from memoir.text.compare import names, near_duplicate, negated, numbers, reverses, shared
from memoir.text.evidence import Conversation, asks_to_forget, grounded, has_substance, quoted_confidence
from memoir.text.quotes import Quote
from memoir.text.secrets import MASK, mask
from memoir.text.times import day_of
from memoir.text.words import key_words

REWRITE = "rewrite"
_MAX_CUES = 6
_LEAST_KEPT = 1 / 3  # of an entry's key words, when it is shortened or merged without a quote
_ECHO = 0.8  # of a guess's key words are in the book already


class _Overrule(Exception):
    """Raised with the guard's name and its reason."""


def judge(request: Request, reply: Reply, present: Present) -> Proposal:
    """Raises Unusable if nothing may be written."""
    matches = match_lines(request, reply)
    check_shrink(request, matches)
    return _Judge(request, present).run(reply, matches)


class _Judge:
    def __init__(self, request: Request, present: Present) -> None:
        self.request, self.present = request, present
        categories = {category.name: category for category in present.categories}
        self.proposal = Proposal(dict(present.entries), categories, dict(present.projects))
        self.entries = self.proposal.entries
        self.placement = Placement(request, present, self.proposal)
        self.conversation = Conversation(request.messages, request.earlier)

    def run(self, reply: Reply, matches: list[Match]) -> Proposal:
        # New entries go last, so that they are compared with the book as it will be.
        for match in sorted(matches, key=lambda match: not match.sources):
            try:
                self._take(match)
            except _Overrule as overrule:
                guard, reason = overrule.args
                self._note(guard, match.line.text or match.sources[0].text, reason)
        listed = {source.id for match in matches for source in match.sources}
        for entry in self.request.book:
            if entry.id not in listed and entry.id in self.entries:
                self._note("account", entry.text, "the reply left it out, so it was put back")
        for entry in over_limit(self.entries.values(), self.present.max_items):
            self.entries[entry.id] = entry._replace(archived=True)
            self._note("room", entry.text, f"archived: the book is over {self.present.max_items} entries")
        self.placement.finish(reply)
        return self.proposal

    def _note(self, guard: str, text: str, reason: str) -> None:
        self.proposal.overruled.append(Overruled(guard, mask(text)[:400], reason))

    def _take(self, match: Match) -> None:
        line, sources, quote = match
        changes_it = bool(line.text or line.mark)
        for source in sources:
            if self.present.entries.get(source.id) != source:
                if changes_it:
                    raise _Overrule("owner", "the entry was edited while the model answered, and that edit stands")
                return
            if source.pin:
                if changes_it:
                    raise _Overrule("pin", "the entry is pinned")
                return
        # An earlier line may have taken the place of an entry that the rules copied.
        sources = [source for source in sources if source.id in self.entries]
        if not sources and not line.text:
            return
        if self.request.translate:
            self._translate(line, sources)
        elif not sources:
            self._add(line, quote)
        elif line.mark == "retired":
            self._retire(sources[0], quote)
        elif line.mark == "archive":
            self._archive(sources[0])
        elif line.text:
            self._change(line, sources, quote)
        else:
            self._put(self._confirmed(sources[0], line, quote), line)

    def _add(self, line: Line, quote: Quote | None) -> None:
        text = _checked(line.text)
        conf, moment, said = self._evidence(text, key_words(text), line, quote)
        if not said and self._is_echo(text):
            raise _Overrule("owner", "it only repeats what the book holds")
        captured = self._captured_from(said, text)
        twins = (e for e in self.entries.values() if e not in captured and near_duplicate(e.text, text))
        if twin := next(twins, None):
            if twin.archived and said:
                return self._put(twin, line)
            raise _Overrule("owner", f"it duplicates {twin.id}")
        id = captured[0].id if captured else derive_id(text, self.request.messages[0].key)
        self._absorb(captured[1:], id, said)
        self._put(Entry(id, text, "", conf=conf, at=day_of(moment), src=REWRITE, said=said), line, moment)
        return None

    def _change(self, line: Line, sources: list[Entry], quote: Quote | None) -> None:
        text = _checked(line.text)
        old_words = frozenset().union(*(key_words(source.text) for source in sources))
        gained = frozenset(word for word in key_words(text) if not shared({word}, old_words))
        quote = quote if quote and has_substance(quote) else None
        first, moment = sources[0], None
        fault = _loss(text, sources, gained)
        if fault is None and (quote is None or self._is_older(quote.message.time, sources)):
            conf, said = min((source.conf for source in sources), key=WEIGHTS.__getitem__), first.said
            quote = None
        else:
            protected = any(map(_is_protected, sources))
            if protected and quote is None:
                raise _Overrule("conf", f"it {fault}, and no words of the user's support that")
            # Putting a copied sentence into book style is as good as adding the fact.
            is_new = all(source.src == CAPTURED for source in sources)
            conf, moment, said = self._evidence(text, key_words(text) if is_new or not gained else gained, line, quote)
            if fault is None:
                conf = max(
                    conf,
                    min((source.conf for source in sources), key=WEIGHTS.__getitem__),
                    key=WEIGHTS.__getitem__,
                )
            elif protected and conf == "low":
                raise _Overrule("conf", "the quoted words do not support the new text")
            if self._is_older(moment, sources):
                raise _Overrule("time", "the entry is newer than the words that would change it")
        src = TYPED if any(source.src == TYPED for source in sources) else REWRITE
        entry = first._replace(
            text=text,
            conf=conf,
            said=said,
            src=src,
            at=day_of(moment) if moment else max(source.at for source in sources),
            imp=max(source.imp for source in sources),
            tags=tuple(dict.fromkeys(tag for source in sources for tag in source.tags if tag != AUTO_TAG)),
            links=tuple(link for source in sources for link in source.links),
        )
        cause = said if quote else ""
        captured = [e for e in self._captured_from(cause, text) if all(e.id != s.id for s in sources)]
        self._absorb([*sources[1:], *captured], entry.id, cause)
        self.proposal.causes[entry.id] = Cause("merged" if sources[1:] else "reworded", cause)
        self._put(entry, line, moment)

    def _retire(self, entry: Entry, quote: Quote | None) -> None:
        if _is_protected(entry) and not (quote and has_substance(quote)):
            raise _Overrule("conf", "the user's own statement is retired only on their words")
        latest = quote.message.time if quote else max((m.time for m in self.request.messages), default=self.present.now)
        if entry.src != CAPTURED and self._is_older(latest, [entry]):
            raise _Overrule("time", "the entry is newer than the words that would retire it")
        del self.entries[entry.id]
        self.proposal.causes[entry.id] = Cause("retired", quote.sentence if quote else "")
        if quote and asks_to_forget(quote.sentence):
            self.proposal.forgotten[entry.id] = quote.message.time

    def _archive(self, entry: Entry) -> None:
        if entry.src == TYPED:
            raise _Overrule("room", "the owner typed this line")
        if _is_protected(entry) and not (self.request.overgrown or entry.category in self.request.crowded):
            raise _Overrule("conf", "the user's own statement is archived only when the book is over its limits")
        self.entries[entry.id] = entry._replace(archived=True)

    def _translate(self, line: Line, sources: list[Entry]) -> None:
        if len(sources) != 1 or line.mark:
            raise _Overrule("account", "a translation adds, merges and drops nothing")
        entry, text = sources[0], _checked(line.text) if line.text else sources[0].text
        if not {number for number in numbers(entry.text) if number[0].isdigit()} <= numbers(text):
            raise _Overrule("conf", "the translation loses a number")
        self._put(entry._replace(text=text), line)

    def _confirmed(self, entry: Entry, line: Line, quote: Quote | None) -> Entry:
        """A kept entry. The user's words can raise its confidence; a model alone cannot."""
        if entry.src == CAPTURED:
            return entry._replace(src=REWRITE)
        if quote and line.conf == "high" != entry.conf:
            earned = quoted_confidence(entry.text, key_words(entry.text), quote)
            if earned == "high":
                return entry._replace(conf="high", said=quote.sentence)
        return entry

    def _evidence(self, text: str, wanted: frozenset[str], line: Line, quote: Quote | None) -> tuple[str, float, str]:
        """The confidence that the text gets, when it was said, and the sentence that it rests on."""
        most = quoted_confidence(text, wanted, quote) if quote and wanted else None
        if quote and most:
            most = "low" if most == "med" and self.conversation.is_assistants(wanted) else most
            moment, said = quote.message.time, quote.sentence
        elif message := self.conversation.grounding(wanted):
            most, moment, said = "low", message.time, ""
        else:
            raise _Overrule("conf", "nothing in the conversation supports it")
        if is_forgotten(self.present.tombstones, moment if said else 0.0, text, said):
            raise _Overrule("owner", "the owner had this forgotten")
        if line.conf and WEIGHTS[line.conf] > WEIGHTS[most]:
            self._note("conf", text, f"written as {most}, not {line.conf}: the user's words do not support more")
        return min(most, line.conf or most, key=WEIGHTS.__getitem__), moment, said

    def _is_older(self, moment: float, entries: list[Entry]) -> bool:
        return any(moment < self.present.moments.get(entry.id, 0.0) for entry in entries)

    def _is_echo(self, text: str) -> bool:
        """Injected memory that the assistant repeats must not come back as a new entry."""
        wanted = key_words(text)
        known = frozenset().union(*(key_words(entry.text) for entry in self.present.entries.values()))
        return shared(wanted, known) >= _ECHO * len(wanted)

    def _captured_from(self, said: str, text: str) -> list[Entry]:
        """What the rules copied from the sentence that this text now puts better."""
        copies = (e for e in self.present.entries.values() if e.src == CAPTURED and not (e.pin or e.archived))
        return [
            self.entries[copy.id]
            for copy in copies
            if (copy.said or copy.text) in said
            and copy.id in self.entries
            and self.entries[copy.id].text == copy.text
            and grounded(key_words(copy.text), key_words(text))
        ]

    def _absorb(self, entries: list[Entry], into: str, said: str) -> None:
        for entry in entries:
            self.entries.pop(entry.id, None)
            self.proposal.causes[entry.id] = Cause("merged", said)
            self.proposal.merged_into[entry.id] = into

    def _put(self, entry: Entry, line: Line, moment: float | None = None) -> None:
        if not self.placement.is_under(entry, line):
            entry = self.placement.place(entry, line)
        elif line.this_project:
            self.placement.place(entry, line)
        with suppress(InvalidInput):
            cues = checked_tags([tag for tag in line.tags if tag != AUTO_TAG][:_MAX_CUES])
            # A model may give cues to an entry, but those that it has stay while its text does.
            old = self.present.entries.get(entry.id)
            keeps = old is not None and old.text == entry.text and set(entry.tags) - {AUTO_TAG}
            if cues and not keeps:
                entry = entry._replace(tags=(AUTO_TAG,) * (AUTO_TAG in entry.tags) + cues)
        offered = self.request.entries
        targets = [offered[number - 1].id for number in line.links if 0 < number <= len(offered)]
        fresh = [id for id in targets if id != entry.id and all(link.target != id for link in entry.links)]
        links = (*entry.links, *(Link(id, at=day_of(self.present.now)) for id in fresh))
        self.entries[entry.id] = entry._replace(imp=line.imp or entry.imp, links=links)
        if moment is not None:
            self.proposal.moments[entry.id] = moment
            self.proposal.causes.setdefault(entry.id, Cause("", entry.said))


def _is_protected(entry: Entry) -> bool:
    return entry.conf == "high" and entry.src != CAPTURED


def _checked(text: str) -> str:
    if MASK in text:
        raise _Overrule("owner", "it is about a secret")
    try:
        return checked_text(text)
    except InvalidInput as error:
        raise _Overrule("owner", str(error)) from None


def _loss(text: str, sources: list[Entry], gained: frozenset[str]) -> str | None:
    """Why the text is more than a shortening or a merge of its sources, if it is."""
    words = key_words(text)
    if gained:
        return "adds words"
    if len(sources) > 1 and len({source.conf == "high" for source in sources}) > 1:
        return "mixes the user's statement with a distilled one"
    if negated(text) != any(negated(source.text) for source in sources):
        return "changes a negation"
    for source in sources:
        own = key_words(source.text)
        if not numbers(source.text) <= numbers(text) or shared(named := names(source.text), words) < len(named):
            return "loses a name or a number"
        if shared(own, words) < _LEAST_KEPT * len(own) or "\n" in source.text:
            return "drops most of an entry"
        if reverses(source.text, text):
            return "turns a comparison around"
    return None
