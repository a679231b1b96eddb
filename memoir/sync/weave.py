"""Merging the text of one page line by line, so that the owner's prose and layout survive. It never conflicts."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from memoir.book.model import Entries, Entry
from memoir.book.names import starters
from memoir.book.parser import Page, parse
from memoir.book.projects import keys_of, name_in
from memoir.book.writer import with_entries
from memoir.store.settings import LOCALES
from memoir.text.compare import common_start

STARTERS = [category for locale in LOCALES for category in starters(locale)]
_TITLE, _PROJECT, _ENTRY = "\0title", "\0project", "\0entry "

Pair = tuple[int, int]  # a position in each of the two sequences
_FEW_LINES = 100


class _Piece(NamedTuple):
    """An entry, the title, the key under it, a code fence or a line of prose, with the blank lines above it."""

    key: str
    gap: str
    text: str
    entry: Entry | None = None


def weave(base: Page | None, ours: Page | None, theirs: Page | None, wanted: Entries) -> str | None:
    """The text of `woven_page`."""
    page = woven_page(base, ours, theirs, wanted)
    return page.text if page else None


def woven_page(base: Page | None, ours: Page | None, theirs: Page | None, wanted: Entries) -> Page | None:
    """The page with both sides' changes to its prose and exactly these entries; None if it is deleted."""
    model = theirs or ours
    if model is None:
        return None
    old = _pieces(base)
    # A side that deleted the file counts as having deleted all but its title, key and description.
    frame = [piece for piece in old if piece.key in (_TITLE, _PROJECT) or (base and _is_description(piece, base))]
    mine, other = (_pieces(page) if page else frame for page in (ours, theirs))
    if ours and theirs:
        mine, other = _one_heading(base, ours, theirs, mine, other)
    placed: set[str] = set()
    pieces = []
    for piece in _merged(old, mine, other):
        if piece.key not in placed and (piece.entry is None or piece.entry.id in wanted):
            pieces.append(piece)
            if piece.entry or piece.key in (_TITLE, _PROJECT):  # these stand once, even if both sides moved them
                placed.add(piece.key)
    if not (ours and theirs) and not wanted and pieces == frame:
        return None
    neighbours = {(a.key, b.key) for side in (old, mine, other) for a, b in pairwise(side)}
    page, as_read = _assembled(model, pieces, neighbours)
    entries, projects = wanted | as_read, _projects(base, ours, model, page)
    if page.entries == entries and page.projects == projects:
        return page
    return with_entries(page, entries, projects)


def _projects(base: Page | None, ours: Page | None, theirs: Page, woven: Page) -> dict[str, str]:
    """The keys of the merged page. A section that one side took away keeps its key if the other added to it."""
    old, mine, other = (page.projects if page else {} for page in (base, ours, theirs))
    # A key that a side took off a heading that stays is the owner's choice.
    headings = {section.title for section in woven.sections} - woven.projects.keys()
    projects = {title: value for title, value in (mine | other).items() if not (title in old and title in headings)}
    for title in projects.keys() & mine.keys() & other.keys():
        one, two = keys_of(mine[title]), keys_of(other[title])
        if set(two) < set(one):
            projects[title] = mine[title]
        elif not set(one).isdisjoint(two):  # the project got a new key on each side
            projects[title] = ",".join([*(key for key in one if key not in two), *two])
    return projects


def _pieces(page: Page | None) -> list[_Piece]:
    if page is None:
        return []
    blocks: dict[int, tuple[int, str, Entry | None]] = {
        i.start: (i.end, _ENTRY + i.entry.id, i.entry) for i in page.items
    }
    if page.title_lines:
        blocks[page.title_lines.start] = (page.title_lines.stop, _TITLE, None)
    if key_lines := next((s.key_lines for s in page.sections if s.key_lines and not s.title), None):
        blocks[key_lines.start] = (key_lines.stop, _PROJECT, None)
    pieces, gap, line = [], "", 0
    while line < len(page.lines):
        end, key, entry = blocks.get(line) or (_end_of_prose(page.lines, line), "", None)
        text = "".join(page.lines[line:end])
        if text.strip():
            pieces.append(_Piece(key or "\n".join(text.splitlines()), gap, text, entry))
            gap = ""
        else:
            gap += text
        line = end
    return pieces


def _end_of_prose(lines: list[str], start: int) -> int:
    """Where the prose at `start` ends. A code fence is one piece, since half of one would turn entries into code."""
    if fence := re.match(r" {0,3}(`{3,}(?!.*`)|~{3,})", lines[start]):
        closing = re.compile(rf" {{0,3}}{fence[1]}+\s*")
        return next((at + 1 for at in range(start + 1, len(lines)) if closing.fullmatch(lines[at])), start + 1)
    return start + 1


def _is_description(piece: _Piece, page: Page) -> bool:
    return bool(page.category.description) and piece.key.strip() == f"<!-- {page.category.description} -->"


def _one_heading(
    base: Page | None, ours: Page, theirs: Page, mine: list[_Piece], other: list[_Piece]
) -> tuple[list[_Piece], list[_Piece]]:
    """A starter's title and description give way. Of two titles by the owner, ours stays as a line of prose."""
    if base is None and ours.category.description and theirs.category.description:
        stock = {category.description for category in STARTERS}
        if ours.category.description in stock:
            mine = [piece for piece in mine if not _is_description(piece, ours)]
        elif theirs.category.description in stock:
            other = [piece for piece in other if not _is_description(piece, theirs)]
    titles = [next((piece for piece in side if piece.key == _TITLE), None) for side in (mine, other)]
    yielding = {base.category.title} if base else {category.title for category in STARTERS}
    if base is None and "" in ours.projects and _bare_title(ours) == _bare_title(theirs):
        yielding.add(ours.category.title)  # each machine's own name for one project
    if titles[0] and titles[1] and ours.category.title not in {theirs.category.title, *yielding}:
        if theirs.category.title in yielding:
            return mine, [titles[0] if piece.key == _TITLE else piece for piece in other]
        line = f"Also titled: {ours.category.title}"
        at = mine.index(titles[0]) + 1
        while at < len(mine) and (mine[at].key == _PROJECT or _is_description(mine[at], ours)):
            at += 1
        mine = [*mine[:at], _Piece(line, "\n", f"{line}\n"), *mine[at:]]
    return mine, other


def _bare_title(page: Page) -> str:
    return name_in(page.category.title).casefold()


def _merged(base: list[_Piece], ours: list[_Piece], theirs: list[_Piece]) -> Iterator[_Piece]:
    """What either side deleted goes, and what either inserted stays; a line changed twice is there twice."""
    (kept_here, added_here), (kept_there, added_there) = _edits(base, ours), _edits(base, theirs)
    for at in range(len(base) + 1):
        if at in added_here or at in added_there:
            yield from _union(added_there.get(at, []), added_here.get(at, []))
        if at in kept_here and at in kept_there:
            yield kept_here[at] if kept_there[at] == base[at] else kept_there[at]


def _edits(base: list[_Piece], side: list[_Piece]) -> tuple[dict[int, _Piece], dict[int, list[_Piece]]]:
    """The pieces of `base` that the side kept, and those that it inserted, each by its position in `base`."""
    pairs = common_lines(_keys(base), _keys(side))
    added = {old.start: side[new] for old, new in between(pairs, len(base), len(side)) if new.start < new.stop}
    return {i: side[j] for i, j in pairs}, added


def _union(first: list[_Piece], second: list[_Piece]) -> Iterator[_Piece]:
    """Two insertions at one place, with what they share once. A line with no word, such as `---`, is never shared."""
    left, right = (
        [p.key if re.search(r"\w", p.key) else (number, at) for at, p in enumerate(side)]
        for number, side in enumerate((first, second))
    )
    for here, there in between(common_lines(left, right), len(first), len(second)):
        one, two = first[here], second[there]
        start = common_start(_keys(one), _keys(two))
        end = common_start(_keys(one[start:])[::-1], _keys(two[start:])[::-1]) if start else 0
        parts = [_split_at_section(side[start : len(side) - end]) for side in (one, two)]
        # What continues the section above must come before either side's new sections.
        yield from (*one[:start], *parts[0][0], *parts[1][0], *parts[0][1], *parts[1][1], *one[len(one) - end :])
        yield from first[here.stop : here.stop + 1]


def _keys(pieces: list[_Piece]) -> list[str]:
    return [piece.key for piece in pieces]


def _split_at_section(pieces: list[_Piece]) -> tuple[list[_Piece], list[_Piece]]:
    at = next((at for at, piece in enumerate(pieces) if piece.key.startswith("## ")), len(pieces))
    return pieces[:at], pieces[at:]


def _assembled(model: Page, pieces: list[_Piece], neighbours: set[tuple[str, str]]) -> tuple[Page, Entries]:
    """The pieces as a page, and the entries that read differently there, such as prose that now continues a bullet."""
    newline = "\r\n" if model.lines and model.lines[0].endswith("\r\n") else "\n"
    lines: list[str] = []
    sources = {}
    for previous, piece in zip([None, *pieces], pieces, strict=False):
        gap = piece.gap if previous else ""
        if previous and (previous.key, piece.key) not in neighbours:
            if previous.entry and piece.text[0] in " \t":
                gap = "\n<!-- -->\n\n"  # or the entry above would take the indented line in
            elif previous.entry and piece.entry:
                gap = gap if previous.gap else ""
            elif previous.entry or piece.entry:
                gap = gap or "\n"
        lines += re.split(r"\r\n|\r|\n", gap)[:-1]
        sources[len(lines)] = piece.entry
        lines += re.split(r"\r\n|\r|\n", piece.text.rstrip("\r\n"))
    page = parse(model.bom + "".join(line + newline for line in lines), model.category.name, model.archived)
    as_read = {}
    for item in page.items:
        if source := sources.get(item.start):
            item.entry = item.entry._replace(id=source.id)
        if source is None or source.text != item.entry.text:
            as_read[item.entry.id] = item.entry
    return page, as_read


def common_lines(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal lines, ascending in both.

    A long text is first cut at the lines that occur once in each version, as in a patience diff.
    """
    if max(len(one), len(two)) <= _FEW_LINES:
        return _by_difflib(one, two)
    counts = Counter(one), Counter(two)
    once = {line: at for at, line in enumerate(two) if counts[0][line] == counts[1][line] == 1}
    anchors = _in_order([(at, once[line]) for at, line in enumerate(one) if line in once])
    pairs = list(anchors)
    for left, right in between(anchors, len(one), len(two)):
        if left.start < left.stop and right.start < right.stop:
            pairs += [(left.start + i, right.start + j) for i, j in _in_stretch(one[left], two[right])]
    return sorted(pairs)


def between(pairs: list[Pair], first_length: int, second_length: int) -> Iterator[tuple[slice, slice]]:
    """The stretch of each sequence before each pair, and after the last."""
    for (i1, j1), (i2, j2) in pairwise([(-1, -1), *pairs, (first_length, second_length)]):
        yield slice(i1 + 1, i2), slice(j1 + 1, j2)


def _in_stretch(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    """Where no line is unique: equal ends are paired, and between them each line's nth occurrences."""
    if max(len(one), len(two)) <= _FEW_LINES:
        return _by_difflib(one, two)
    start = _equal_start(one, two)
    end = _equal_start(one[start:][::-1], two[start:][::-1])
    places: dict[Hashable, list[int]] = {}
    for at in reversed(range(start, len(two) - end)):
        places.setdefault(two[at], []).append(at)
    middle = [(at, places[one[at]].pop()) for at in range(start, len(one) - end) if places.get(one[at])]
    ends = [(len(one) - back, len(two) - back) for back in range(end, 0, -1)]
    return [*((at, at) for at in range(start)), *_in_order(middle), *ends]


def _equal_start(one: Sequence[Hashable], two: Sequence[Hashable]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, two, strict=False)) if a != b), min(len(one), len(two)))


def _by_difflib(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    blocks = SequenceMatcher(None, one, two, autojunk=False).get_matching_blocks()
    return [(i + step, j + step) for i, j, size in blocks for step in range(size)]


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """Of pairs whose first positions ascend, the most whose second positions do too."""
    ends: list[Pair] = []  # for each length, the pair that ends the best run of that length
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run, last = [], ends[-1] if ends else None
    while last:
        run.append(last)
        last = previous[last]
    return run[::-1]
