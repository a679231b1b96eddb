"""The edits that a model's reply proposes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memoir.book.model import AUTO_TAG, REWRITE, Entry, Link, checked_tags, derive_id
from memoir.errors import InvalidInput
from memoir.rewrite.edit import Edit, Kind, Scene
from memoir.rewrite.evidence import Quote, find_quotes, grounded
from memoir.rewrite.placement import place_for
from memoir.rewrite.reply import Line, Reply
from memoir.rewrite.request import Request, shown_text
from memoir.text.compare import fingerprint
from memoir.text.times import day_of, start_of
from memoir.text.words import key_words

_MAX_CUES = 6


class Match(NamedTuple):
    """A line of the reply, with the entries and the words that it refers to."""

    line: Line  # its text is empty if it only repeats the entry's
    sources: list[Entry]  # as the model saw them; none for a new entry
    quote: Quote | None  # of the user's
    passage: Quote | None  # of the assistant's


def match_lines(request: Request, reply: Reply) -> list[Match]:
    """Each entry is matched once: a second line with its number counts as new text."""
    numbered = dict(enumerate(request.entries, 1))
    by_text: dict[str, list[int]] = {}
    for number, entry in numbered.items():
        by_text.setdefault(fingerprint(shown_text(entry)), []).append(number)
    used: set[int] = set()
    matches = []
    for line in reply.lines:
        line = _with_loose_number(line, numbered)
        same = by_text.get(fingerprint(line.text), []) if line.text else []
        numbers = [number for number in dict.fromkeys(line.numbers) if number in numbered]
        quote = find_quotes(line.said, request.messages, request.earlier)
        passage = find_quotes(line.found, request.messages, request.earlier, "assistant")
        # Known text under a wrong number, or none, is that entry: weak models renumber.
        is_misnumbered = same and not set(same) & set(numbers) and len(numbers) < 2
        is_rewording = numbers and (quote or passage)
        if is_misnumbered and not is_rewording and not line.mark:
            numbers = [number for number in same if number not in used][:1] if not _is_declared_new(line) else []
        elif same and not numbers and line.mark:
            numbers = same[:1]
        sources = [numbered[number] for number in numbers if number not in used]
        used.update(numbers)
        if (len(sources) == 1 and line.text == shown_text(sources[0])) or (line.mark and sources):
            line = replace(line, text="")
        if line.text and not line.mark:
            matches.append(Match(line, sources, quote, passage))
        else:
            matches += [Match(line, [source], quote, passage) for source in sources]
    return matches


def _is_declared_new(line: Line) -> bool:
    return line.bracketed and not line.numbers


def _with_loose_number(line: Line, numbered: dict[int, Entry]) -> Line:
    """Reads "4: text" and "4 text" as "[4] text", if the text is like entry 4's."""
    found = None if line.bracketed else re.fullmatch(r"\(?(\d{1,6})([.:)]?) (.+)", line.text)
    entry = numbered.get(int(found[1])) if found else None
    if found and entry and line.text != shown_text(entry):
        is_like = found[2] or grounded(key_words(entry.text), key_words(found[3]))
        return replace(line, numbers=[int(found[1])], text=found[3]) if is_like else line
    return line


def edits(matches: list[Match], scene: Scene) -> Iterator[Edit]:
    """One edit a line, each made when the one before has been applied."""
    successors = {source.id: match.sources[0].id for match in matches for source in match.sources}
    # New entries go last, so that they are compared with the book as it will be.
    for line, listed, quote, passage in sorted(matches, key=lambda match: not match.sources):
        # An earlier line may have taken the place of an entry that the rules copied.
        sources = tuple(source for source in listed if scene.current(source.id) or source.id not in scene.at_start)
        if not sources and not line.text:
            continue
        kind = _kind(line, sources)
        if scene.request.translate:
            if len(sources) != 1 or line.mark:
                scene.report("account", line.text or sources[0].text, "a translation adds, merges and drops nothing")
                continue
            kind = Kind.TRANSLATE
        edit = Edit(kind, REWRITE, sources, quote=quote, passage=passage, claims_finding=bool(line.found))
        if kind is Kind.RETIRE:
            yield replace(edit, because=quote.sentence if quote else "")
        elif kind is Kind.ARCHIVE:
            yield replace(edit, after=(scene.current(sources[0].id) or sources[0])._replace(archived=True))
        else:
            entry = _worded(kind, line, sources, scene)
            after = _linked(_tagged(entry, line, sources), line, successors, scene)
            after = after._replace(imp=line.imp or after.imp, archived=False)
            if line.until == "" or (line.until and start_of(line.until)):
                after = after._replace(until=line.until)
            yield replace(edit, after=after, place=place_for(entry, line, quote, scene), asked_conf=line.conf)


def _kind(line: Line, sources: tuple[Entry, ...]) -> Kind:
    if not sources:
        return Kind.ADD
    if line.mark:
        return Kind.RETIRE if line.mark == "retired" else Kind.ARCHIVE
    return Kind.REWORD if line.text else Kind.KEEP


def _worded(kind: Kind, line: Line, sources: tuple[Entry, ...], scene: Scene) -> Entry:
    """The entry with the line's text. A merge keeps the tags, the links and the highest importance of its parts."""
    if kind is Kind.ADD:
        seed = derive_id(line.text, *(message.key for message in scene.request.messages[:1]))
        return Entry(scene.draft.new_id(seed), line.text, "", src=REWRITE)
    # An earlier merge may have redirected their links.
    links = tuple(link for source in sources for link in (scene.current(source.id) or source).links)
    entry = sources[0]._replace(text=line.text or sources[0].text, links=links)
    if kind is not Kind.REWORD:
        return entry
    return entry._replace(
        at=max(source.at for source in sources),
        until=max(source.until for source in sources) if all(source.until for source in sources) else "",
        imp=max(source.imp for source in sources),
        tags=tuple(dict.fromkeys(tag for source in sources for tag in source.tags if tag != AUTO_TAG)),
    )


def _tagged(entry: Entry, line: Line, sources: tuple[Entry, ...]) -> Entry:
    """A model may give tags to an entry, but those that it has stay while its text does."""
    if sources and sources[0].text == entry.text and set(entry.tags) - {AUTO_TAG}:
        return entry
    with suppress(InvalidInput):
        if cues := checked_tags([tag for tag in line.tags if tag != AUTO_TAG][:_MAX_CUES]):
            return entry._replace(tags=(AUTO_TAG, *cues) if AUTO_TAG in entry.tags else cues)
    return entry


def _linked(entry: Entry, line: Line, successors: dict[str, str], scene: Scene) -> Entry:
    shown = scene.request.entries
    targets = [shown[number - 1].id for number in line.links if 0 < number <= len(shown)]
    targets = [id if scene.current(id) else successors.get(id, id) for id in targets]
    fresh = [id for id in targets if id != entry.id and all(link.target != id for link in entry.links)]
    return entry._replace(links=(*entry.links, *(Link(id, at=day_of(scene.draft.now)) for id in fresh)))
