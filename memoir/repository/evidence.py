"""Choosing, of all the lines that have changed since an entry was written, the few that bear on it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from memoir.book.model import Entry
from memoir.repository.git import Change, Repository
from memoir.repository.names import FILE, Paths, is_chronicle, is_instructions, is_prose, names_in
from memoir.repository.timeline import Timeline
from memoir.text.sentences import encodable
from memoir.text.words import content_words, stems, words

_MOST_FILES = 400  # that are compared line by line, of one stretch of history
_LONGEST_FILE = 5000  # lines; difflib is slow on a longer one, which is most likely generated
_CONTEXT = 2
_PIECE_LINES = 8  # of each side; a longer change is cut up, so that its telling part can be chosen
_LINE_CHARS = 200
_PIECES = 4  # for one entry
_INSTRUCTION_PIECES = 12
_SHARED_TERMS = 4  # so many of an entry's terms make other lines than its own worth showing
_IDENTIFIER = re.compile(r"\w+(?:-\w+)*", re.ASCII)
_TEST = re.compile(r"(?i)(?:^|[/._-])(?:tests?|specs?|fixtures?)[/._-]")
_SECRET_FILE = re.compile(r"(?i)(?:^|/)(?:\.env(?!.*(?:example|sample))[^/]*|id_[a-z0-9]+|[^/]*\.(?:pem|key))$")


class Piece(NamedTuple):
    """A stretch of one file's changes. Each line begins with `-`, `+` or a space, as in a diff."""

    change: Change
    lines: tuple[str, ...]

    @property
    def heading(self) -> str:
        path, old, new, moved_to = self.change
        return f"@@ {path}" + (
            f" (moved to {moved_to})" if moved_to else " (deleted)" * (not new) + " (new)" * (not old)
        )

    @property
    def size(self) -> int:
        return len(self.heading) + sum(min(len(line), _LINE_CHARS) + 1 for line in self.lines)


class _Terms(NamedTuple):
    """Of a piece."""

    went: set[str]  # in its removed lines
    came: set[str]
    around: set[str]  # in its unchanged lines and its path


def changed_lines(
    repository: Repository, moments: Mapping[Entry, float], may_show: Callable[[str], bool]
) -> dict[Entry, list[Piece]]:
    """For each entry, given when it was written, the changes that bear on it, the likeliest first. None is masked."""
    timeline = Timeline(repository)
    waiting = {entry: age for entry, moment in moments.items() if (age := timeline.age_at(moment))}
    found: dict[Entry, list[Piece]] = {entry: [] for entry in moments}
    cut: dict[Change, dict[Piece, _Terms]] = {}
    while oldest := max(waiting.values(), default=0):
        changes = repository.changes(timeline.commit(oldest), repository.head, renames=True)
        # Where that is costly, younger entries share the stretch. What changed before them will agree with them.
        youngest = oldest // 2 + 1 if len(changes) > _MOST_FILES else oldest
        paths = Paths(change.path for change in changes)
        own = {entry: _own_files(entry, paths) for entry, age in waiting.items() if age >= youngest}
        changes = [change for change in _likeliest(changes, own) if _is_showable(change, may_show)]
        uncut = [change for change in changes if change not in cut]
        lines = repository.lines(id for change in uncut for id in (change.old, change.new))
        cut |= {change: {piece: _terms_of_piece(piece) for piece in _pieces(change, lines)} for change in uncut}
        chooser = _Chooser({piece: terms for change in changes for piece, terms in cut[change].items()})
        for entry, files in own.items():
            found[entry] = chooser.for_entry(entry, files)
            del waiting[entry]
    return found


def as_text(repository: Repository, pieces: Iterable[Piece], masked: Callable[[str], str]) -> str:
    """Each file is masked as a whole, since a few of its lines may not show that they are part of a secret."""
    pieces = list(pieces)
    files = repository.lines(id for piece in pieces for id in (piece.change.old, piece.change.new))
    plain = {id: set(masked("\n".join(lines)).splitlines()) for id, lines in files.items()}

    def shown(change: Change, line: str) -> str:
        sign, text = line[0], line[1:]
        if text not in plain[change.old if sign == "-" else change.new]:
            text = masked(text) if masked(text) != text else "…"
        return sign + text[:_LINE_CHARS]

    return "\n".join(
        line
        for piece in pieces
        for line in (masked(encodable(piece.heading)), *(shown(piece.change, one) for one in piece.lines))
    )


class _Chooser:
    """Ranks the pieces of one stretch of history. A term counts by how rare it is among them."""

    def __init__(self, pieces: dict[Piece, _Terms]) -> None:
        self._pieces = list(pieces.items())
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, terms in enumerate(pieces.values()):
            for term in terms.went | terms.came | terms.around:
                self._holders[term].append(number)

    def for_entry(self, entry: Entry, own: set[str]) -> list[Piece]:
        wanted = _terms(entry.text)
        names = {word.lower() for name in names_in(entry.text) for word in _IDENTIFIER.findall(name.text)[-1:]}
        scores: dict[int, float] = defaultdict(float)
        for term in wanted:
            rarity = math.log(1 + len(self._pieces) / (len(self._holders[term]) or 1))
            for number in self._holders[term]:
                went, came, _ = self._pieces[number][1]
                # The entry describes the old code, so a term that has left the lines tells the most.
                scores[number] += rarity * (
                    (1.5 if term in came else 2.0) if term in went else 1.0 if term in came else 0.8
                )
        ranked = []
        for number, score in scores.items():
            piece, (went, came, around) = self._pieces[number]
            path, changed = piece.change.path, went | came
            is_own = any(f"{path}/".startswith(f"{place}/") for place in own)
            if is_own or names & changed or len(wanted & changed) >= min(_SHARED_TERMS, len(wanted)):
                weight = 2.0 if path in own else 0.6 if is_prose(path) or _TEST.search(path) else 1.0
                weight *= 1.0 if piece.change.new else 0.6  # what a deleted file had may well live on elsewhere
                ranked.append((weight * score / (30 + len(changed | around)) ** 0.3, number))
        best = [self._pieces[number][0] for _, number in sorted(ranked, reverse=True)[:_PIECES]]
        # "Use pnpm" shares no word with "We use npm here", so every change to the instructions is shown.
        instructions = [piece for piece, _ in self._pieces if is_instructions(piece.change.path) and piece.change.new]
        return list(dict.fromkeys([*best, *instructions[:_INSTRUCTION_PIECES]]))


def _own_files(entry: Entry, changed: Paths) -> set[str]:
    """The files and folders that it names or is about."""
    names = [*entry.about, *(name.text for name in names_in(entry.text) if name.kind == FILE)]
    return {path for name in names for path in changed.named(name)}


def _likeliest(changes: list[Change], own: Mapping[Entry, set[str]]) -> list[Change]:
    """As many as can be read, by their paths alone."""
    if len(changes) <= _MOST_FILES:
        return changes
    paths = {path for files in own.values() for path in files}
    wanted = {word for entry in own for word in words(entry.text)}

    def promise(change: Change) -> tuple[bool, int]:
        return change.path in paths or is_instructions(change.path), len(wanted.intersection(words(change.path)))

    return sorted(changes, key=promise, reverse=True)[:_MOST_FILES]


def _is_showable(change: Change, may_show: Callable[[str], bool]) -> bool:
    paths = filter(None, (change.path, change.moved_to))
    return all(may_show(path) and not (is_chronicle(path) or _SECRET_FILE.search(path)) for path in paths)


def _pieces(change: Change, contents: Mapping[str, list[str]]) -> Iterator[Piece]:
    old, new = contents.get(change.old, []), contents.get(change.new, [])
    if change.moved_to and old == new:
        yield Piece(change, ())
    if max(len(old), len(new)) > _LONGEST_FILE or any(id and id not in contents for id in (change.old, change.new)):
        return
    for old_start, old_end, new_start, new_end in _stretches(old, new):
        went, came = old[old_start:old_end], new[new_start:new_end]
        if " ".join(went).split() == " ".join(came).split():
            continue
        before, after = new[max(new_start - _CONTEXT, 0) : new_start], new[new_end : new_end + _CONTEXT]
        count = math.ceil(max(len(went), len(came)) / _PIECE_LINES)
        for number in range(count):
            parts = (side[len(side) * number // count : len(side) * (number + 1) // count] for side in (went, came))
            sides = zip(
                " -+ ", (before if number == 0 else [], *parts, after if number == count - 1 else []), strict=True
            )
            yield Piece(change, tuple(sign + line for sign, lines in sides for line in lines if line.strip()))


def _stretches(old: list[str], new: list[str]) -> list[list[int]]:
    """Where they differ. A blank line or a brace that both happen to have does not part a change in two."""
    found: list[list[int]] = []
    for kind, *bounds in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        if found and not re.search(r"\w", "".join(old[found[-1][1] : bounds[0]])):
            found[-1][1::2] = bounds[1::2]
        else:
            found.append(list(bounds))
    return found


def _terms_of_piece(piece: Piece) -> _Terms:
    went, came, around = (
        _terms("\n".join(line[:_LINE_CHARS] for line in piece.lines if line[0] == sign)) for sign in "-+ "
    )
    return _Terms(went, came, around | _terms(piece.change.path))


def _terms(text: str) -> set[str]:
    """Identifiers as a whole, and the stems of their parts, so that "retry limit" finds `maxRetries`."""
    parts = content_words(words(re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", text)), None)
    compounds = (word.lower() for word in _IDENTIFIER.findall(text))
    return {*stems(parts), *content_words(list(compounds), None)}
