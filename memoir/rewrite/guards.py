"""The model proposes, this code decides. A pure function from a reply to the book that may be written."""

from contextlib import suppress

from memoir.book.changes import Cause
from memoir.book.merge import merge
from memoir.book.model import (
    AUTO_TAG,
    CAPTURED,
    REWRITE,
    TYPED,
    Entry,
    Link,
    checked_tags,
    checked_text,
    derive_id,
)
from memoir.errors import InvalidInput
from memoir.rewrite.evidence import asks_to_forget, grounded, quoted_confidence
from memoir.rewrite.matching import Match, check_shrink, match_lines
from memoir.rewrite.placement import Placement
from memoir.rewrite.proposal import Overrule, Present, Proposal
from memoir.rewrite.quotes import Quote
from memoir.rewrite.reply import Line, Reply
from memoir.rewrite.request import Request
from memoir.rewrite.room import over_limit
from memoir.rewrite.support import Scales, is_protected
from memoir.text.compare import near_duplicate, numbers, shared
from memoir.text.secrets import MASK
from memoir.text.times import day_of
from memoir.text.words import key_words

_MAX_CUES = 6
_ECHO = 0.8  # of a guess's key words are in the book already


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
        self.scales = Scales(request, present, self.proposal)

    def run(self, reply: Reply, matches: list[Match]) -> Proposal:
        # New entries go last, so that they are compared with the book as it will be.
        for match in sorted(matches, key=lambda match: not match.sources):
            try:
                self._take(match)
            except Overrule as overrule:
                guard, reason = overrule.args
                self.proposal.note(guard, match.line.text or match.sources[0].text, reason)
        listed = {source.id for match in matches for source in match.sources}
        for entry in self.request.book:
            if entry.id not in listed and entry.id in self.entries:
                self.proposal.note("account", entry.text, "the reply left it out, so it was put back")
        for entry in over_limit(self.entries.values(), self.present.max_items):
            self.entries[entry.id] = entry._replace(archived=True)
            self.proposal.note("room", entry.text, f"archived: the book is over {self.present.max_items} entries")
        self.placement.finish(reply)
        return self.proposal

    def _take(self, match: Match) -> None:
        line, sources, quote = match
        changes_it = bool(line.text or line.mark)
        if line.text and quote and len(sources) == 1 and self._was_only_filed(sources[0]):
            # The user's new words and the owner's move or tag do not collide, so both hold.
            [seen], now = sources, self.present.entries[sources[0].id]
            self._change(line, sources, quote)
            self.entries |= merge({seen.id: seen}, {seen.id: self.entries[seen.id]}, {seen.id: now}).entries
            return
        for source in sources:
            if self.present.entries.get(source.id) != source:
                if changes_it:
                    raise Overrule("owner", "the entry was edited while the model answered, and that edit stands")
                return
            if source.pin:
                if changes_it:
                    raise Overrule("pin", "the entry is pinned")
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

    def _was_only_filed(self, seen: Entry) -> bool:
        """Whether the entry was moved, tagged, rated or linked while the model answered, and nothing else."""
        now = self.present.entries.get(seen.id, seen)
        filing = {field: getattr(now, field) for field in ("category", "section", "imp", "tags", "links")}
        return now != seen and now == seen._replace(**filing) and not now.pin and seen.id in self.entries

    def _add(self, line: Line, quote: Quote | None) -> None:
        text = _checked(line.text)
        conf, moment, said = self.scales.weigh_new(text, line, quote)
        if not said and self._is_echo(text):
            raise Overrule("owner", "it only repeats what the book holds")
        captured = self._captured_from(said, text)
        # Two projects may both use Postgres.
        near = (e for e in self.entries.values() if not self.placement.is_of_another_project(e, line))
        twins = (e for e in near if e not in captured and near_duplicate(e.text, text))
        if twin := next(twins, None):
            if twin.archived and said:
                return self._put(twin, line)
            raise Overrule("owner", f"it duplicates {twin.id}")
        id = captured[0].id if captured else derive_id(text, self.request.messages[0].key)
        self._absorb(captured[1:], id, said)
        self._put(Entry(id, text, "", conf=conf, src=REWRITE, said=said), line, moment)
        return None

    def _change(self, line: Line, sources: list[Entry], quote: Quote | None) -> None:
        text = _checked(line.text)
        conf, moment, said = self.scales.weigh_change(text, sources, line, quote)
        src = TYPED if conf == "high" and any(source.src == TYPED for source in sources) else REWRITE
        entry = sources[0]._replace(
            text=text,
            conf=conf,
            said=said if moment else sources[0].said,
            src=src,
            at=max(source.at for source in sources),
            imp=max(source.imp for source in sources),
            tags=tuple(dict.fromkeys(tag for source in sources for tag in source.tags if tag != AUTO_TAG)),
            links=tuple(link for source in sources for link in source.links),
        )
        captured = [e for e in self._captured_from(said, text) if all(e.id != s.id for s in sources)]
        self._absorb([*sources[1:], *captured], entry.id, said)
        self.proposal.causes[entry.id] = Cause("merged" if sources[1:] else "reworded", said)
        self._put(entry, line, moment)

    def _retire(self, entry: Entry, quote: Quote | None) -> None:
        self.scales.check_retirement(entry, quote)
        del self.entries[entry.id]
        self.proposal.causes[entry.id] = Cause("retired", quote.sentence if quote else "")
        if quote and asks_to_forget(quote.sentence):
            self.proposal.forgotten[entry.id] = quote.message.time

    def _archive(self, entry: Entry) -> None:
        if entry.src == TYPED:
            raise Overrule("room", "the owner typed this line")
        if is_protected(entry) and not (self.request.overgrown or entry.category in self.request.crowded):
            raise Overrule("conf", "the user's own statement is archived only when the book is over its limits")
        self.entries[entry.id] = entry._replace(archived=True)

    def _translate(self, line: Line, sources: list[Entry]) -> None:
        if len(sources) != 1 or line.mark:
            raise Overrule("account", "a translation adds, merges and drops nothing")
        entry, text = sources[0], _checked(line.text) if line.text else sources[0].text
        if not {number for number in numbers(entry.text) if number[0].isdigit()} <= numbers(text):
            raise Overrule("conf", "the translation loses a number")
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
            self.entries[entry.id] = self.entries[entry.id]._replace(at=day_of(moment))
            self.proposal.moments[entry.id] = moment
            self.proposal.causes.setdefault(entry.id, Cause("", entry.said))


def _checked(text: str) -> str:
    if MASK in text:
        raise Overrule("owner", "it is about a secret")
    try:
        return checked_text(text)
    except InvalidInput as error:
        raise Overrule("owner", str(error)) from None
