"""The edits that a model's reply proposes."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memoir.book.model import AUTO_TAG, CAPTURED, REWRITE, Entry, Link, checked_tags, derive_id
from memoir.book.names import starters
from memoir.errors import InvalidInput
from memoir.rewrite.cues import proposed_cues
from memoir.rewrite.edit import Cues, Edit, Kind, Place, Scene
from memoir.rewrite.evidence import FINDERS, Quote, find_quotes, grounded
from memoir.rewrite.placement import place_for
from memoir.rewrite.reply import Line, Reply
from memoir.rewrite.request import Request
from memoir.rewrite.second_look import Claim
from memoir.text.compare import fingerprint
from memoir.text.secrets import mask
from memoir.text.sentences import one_line
from memoir.text.times import day_of, start_of
from memoir.text.words import key_words

_MAX_TAGS = 6
_MAX_ABOUT = 5
_USUAL_SECTIONS = ("What it is", "Running and checking", "Rules", "Decisions", "Traps", "Notes")
_COPIED = "(copied from the user's words; also yes if it never was a lasting fact, rule or request to remember one)"


class Match(NamedTuple):
    """A line of the reply, with the entries and the words that it refers to."""

    line: Line  # its text is empty if it only repeats the entry's
    sources: list[Entry]  # as the model saw them; none for a new entry
    quote: Quote | None  # of the user's
    passage: Quote | None  # of the assistant's, a subagent's or a command's
    cues: Cues  # those that code can bear out
    cue_faults: list[str]
    # For the second look. Cues and headings stand apart, so that a poor one does not cost the entry.
    claim: Claim | None = None
    cue_claim: Claim | None = None
    heading_claim: Claim | None = None


def match_lines(request: Request, reply: Reply) -> list[Match]:
    """Each entry is matched once: a second line with its number counts as new text."""
    numbered = dict(enumerate(request.entries, 1))
    by_text: dict[str, list[int]] = {}
    for number, entry in numbered.items():
        by_text.setdefault(fingerprint(mask(entry.text)), []).append(number)
    used: set[int] = set()
    known_headings = _known_headings(request)
    matches = []
    for line in reply.lines:
        line = _with_loose_number(line, numbered)
        same = by_text.get(fingerprint(line.text), []) if line.text else []
        numbers = [number for number in dict.fromkeys(line.numbers) if number in numbered]
        quote = find_quotes(line.said, request.messages, request.earlier)
        passage = find_quotes(line.found, request.messages, request.earlier, FINDERS)
        # Known text under a wrong number, or none, is that entry: weak models renumber.
        is_misnumbered = same and not set(same) & set(numbers) and len(numbers) < 2
        is_rewording = numbers and (quote or passage)
        if is_misnumbered and not is_rewording and not line.mark:
            numbers = [number for number in same if number not in used][:1] if not _is_declared_new(line) else []
        elif same and not numbers and line.mark:
            numbers = same[:1]
        sources = [numbered[number] for number in numbers if number not in used]
        used.update(numbers)
        if (len(sources) == 1 and _repeats(line.text, sources[0])) or (line.mark and sources):
            line = replace(line, text="")
        groups = [sources] if line.text and not line.mark else [[source] for source in sources]
        for group in groups:
            match = Match(line, group, quote, passage, *proposed_cues(line, group, request))
            if not any(source.pin for source in group):
                match = match._replace(claim=_claim(match, request), cue_claim=_cue_claim(match))
                match = match._replace(heading_claim=_heading_claim(match, known_headings, request))
            matches.append(match)
        if not groups and (line.mark or line.cues):
            matches.append(Match(line, [], None, None, Cues(), []))  # so that the owner is told of it
    return matches


def claims(matches: list[Match]) -> list[Claim]:
    """What the lines assert, for the second look."""
    made = (claim for match in matches for claim in (match.claim, match.cue_claim, match.heading_claim))
    return list(dict.fromkeys(filter(None, made)))


def _claim(match: Match, request: Request) -> Claim | None:
    line, sources = match.line, match.sources
    if line.mark == "archive":
        return None
    if line.mark:
        if sources[0].found and sources[0].id in request.outdated:
            return None  # the code is the evidence
        return Claim("", (f"{sources[0].text} {_COPIED}" if sources[0].src == CAPTURED else sources[0].text,))
    # What is archived is not taken as true, so bringing it back is like adding it.
    standing = [(source.text, request.outdated.get(source.id)) for source in sources if not source.archived]
    old = tuple(f"{text} (since then, {why})" if why else text for text, why in standing)
    text = line.text or sources[0].text
    if line.until is not None and line.until != (sources[0].until if sources else ""):
        return Claim(f"{text} ({f'until {line.until}' if line.until else 'with no end'})", old)
    if line.text or sources[0].archived:
        return Claim(text, old)
    is_confirmed = match.quote and line.conf == "high" != sources[0].conf
    return Claim(text) if is_confirmed else None


def _cue_claim(match: Match) -> Claim | None:
    cues, sources = match.cues, match.sources
    if match.line.mark:
        return None
    is_new_stop = cues.stop and not any(source.stop == cues.stop for source in sources)
    stopped = sources if is_new_stop else []
    listed = [f"run {cue}" for cue in (*(cue for source in stopped for cue in source.run), *cues.run)]
    listed += [f"file {cue}" for cue in (*(cue for source in stopped for cue in source.path), *cues.path)]
    listed += [f"error {cue}" for cue in cues.error]
    stops = listed and (cues.stop or any(source.stop for source in sources))
    return Claim(match.line.text or sources[0].text, (), "; ".join(listed) + "; stop" * bool(stops)) if listed else None


def _known_headings(request: Request) -> set[str]:
    titles = (category.title for category in (*request.categories, *starters("en")))
    known = (*_USUAL_SECTIONS, request.project.name, *titles, *(entry.section for entry in request.entries))
    return {one_line(mask(heading)).casefold() for heading in ("", *known)}


def _heading_claim(match: Match, known: set[str], request: Request) -> Claim | None:
    """Agents read an entry under its heading, so a new one, such as "Lifted rules", says something about it."""
    line = match.line
    title = "" if line.heading.this_project else line.heading.title
    new = [heading for heading in (title, line.section) if heading.casefold() not in known]
    if not new or line.mark or request.translate:
        return None
    text = line.text or match.sources[0].text
    return Claim(f"[{' / '.join(new)}] {text}", (text,))


def _repeats(text: str, entry: Entry) -> bool:
    """Whether it is the entry's text as that was shown, or the first line of a procedure without its steps."""
    shown = mask(entry.text)
    return one_line(text) in (one_line(shown), one_line(shown.partition("\n")[0]))


def _is_declared_new(line: Line) -> bool:
    return line.bracketed and not line.numbers


def _with_loose_number(line: Line, numbered: dict[int, Entry]) -> Line:
    """Reads "4: text" and "4 text" as "[4] text", if the text is like entry 4's."""
    found = None if line.bracketed else re.fullmatch(r"\(?(\d{1,6})([.:)]?) (.+)", line.text)
    entry = numbered.get(int(found[1])) if found else None
    if found and entry and not _repeats(line.text, entry):
        is_like = found[2] or grounded(key_words(entry.text), key_words(found[3]))
        return replace(line, numbers=[int(found[1])], text=found[3]) if is_like else line
    return line


def edits(matches: list[Match], refused: Container[Claim | None], scene: Scene) -> Iterator[Edit]:
    """One edit a line, each made when the one before has been applied. `refused` is the second look's answer."""
    successors = {source.id: match.sources[0].id for match in matches for source in match.sources}
    # New entries go last, so that they are compared with the book as it will be.
    for match in sorted(matches, key=lambda match: not match.sources):
        line, quote = match.line, match.quote
        # An earlier line may have taken the place of an entry that the rules copied.
        sources = tuple(s for s in match.sources if scene.current(s.id) or s.id not in scene.at_start)
        if not sources and (line.mark or not line.text):
            if not match.sources:
                scene.report(
                    "account", line.text or str(line.numbers), "it names no entry, or one that is listed twice"
                )
            continue
        kind = _kind(line, sources)
        if scene.request.translate:
            if len(sources) != 1 or line.mark:
                scene.report("account", line.text or sources[0].text, "a translation adds, merges and drops nothing")
                continue
            kind = Kind.TRANSLATE
        edit = Edit(kind, REWRITE, sources, quote=quote, passage=match.passage, claims_finding=bool(line.found))
        edit = replace(edit, on_branch=line.branch, doubted=match.claim in refused)
        if kind is Kind.RETIRE:
            yield replace(edit, because=quote.sentence if quote else "")
        elif kind is Kind.ARCHIVE:
            yield replace(edit, after=(scene.current(sources[0].id) or sources[0])._replace(archived=True))
        else:
            entry = _worded(kind, line, sources, scene)
            after = _linked(_tagged(entry, line, sources), line, successors, scene)
            after = after._replace(imp=line.imp or after.imp, archived=False, about=_about(line, sources, scene))
            if line.until == "" or (line.until and start_of(line.until)):
                after = after._replace(until=line.until)
            edit = replace(edit, cues=_confirmed_cues(match, refused, after.text, scene), asked_conf=line.conf)
            yield replace(edit, after=after, place=_confirmed_place(match, entry, refused, scene))


def _confirmed_cues(match: Match, refused: Container[Claim | None], text: str, scene: Scene) -> Cues:
    for fault in match.cue_faults:
        scene.report("cue", text, fault)
    if (claim := match.cue_claim) and claim in refused:
        scene.report("check", text, f"on a second look, the model found that it does not bear on: {claim.cues}")
        return Cues()
    return match.cues


def _confirmed_place(match: Match, entry: Entry, refused: Container[Claim | None], scene: Scene) -> Place | None:
    """Without a heading that the second look refused, an entry stays where it is, and a new one goes on top."""
    place = place_for(entry, match.line, match.quote, scene)
    if match.heading_claim not in refused:
        return place
    scene.report("check", entry.text, "on a second look, the model found that its new heading does not suit it")
    if match.sources or place is None:
        return None
    is_new = place.category and place.category.name not in scene.draft.categories
    return place._replace(
        category=starters(scene.draft.settings["locale"])[0] if is_new else place.category, section=""
    )


def _about(line: Line, sources: tuple[Entry, ...], scene: Scene) -> tuple[str, ...]:
    """The tracked files that the line names, in full or by an ending that only one has; else those that it had."""
    named = []
    for name in (name.removeprefix("./") for name in line.about[: 2 * _MAX_ABOUT]):
        files = [file for file in scene.request.repository.tracked_files if f"/{file}".endswith(f"/{name}")]
        named += [name] if name in files else files if len(files) == 1 else []
    return tuple(dict.fromkeys(named[:_MAX_ABOUT] or (file for source in sources for file in source.about)))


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
        replaces=tuple(dict.fromkeys(id for source in sources for id in source.replaces)),
        imp=max(source.imp for source in sources),
        tags=tuple(dict.fromkeys(tag for source in sources for tag in source.tags if tag != AUTO_TAG)),
    )


def _tagged(entry: Entry, line: Line, sources: tuple[Entry, ...]) -> Entry:
    """A model may give tags to an entry, but those that it has stay while its text does."""
    if sources and sources[0].text == entry.text and set(entry.tags) - {AUTO_TAG}:
        return entry
    with suppress(InvalidInput):
        if tags := checked_tags([tag for tag in line.tags if tag != AUTO_TAG][:_MAX_TAGS]):
            return entry._replace(tags=(AUTO_TAG, *tags) if AUTO_TAG in entry.tags else tags)
    return entry


def _linked(entry: Entry, line: Line, successors: dict[str, str], scene: Scene) -> Entry:
    shown = scene.request.entries
    targets = [shown[number - 1].id for number in line.links if 0 < number <= len(shown)]
    targets = [id if scene.current(id) else successors.get(id, id) for id in targets]
    fresh = [id for id in targets if id != entry.id and all(link.target != id for link in entry.links)]
    return entry._replace(links=(*entry.links, *(Link(id, at=day_of(scene.draft.now)) for id in fresh)))
