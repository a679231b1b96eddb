"""Cutting a message into passages, and a passage into the terms under which it is found."""

import re

from memoir.text.terms import pieces_of
from memoir.text.words import is_unspaced, runs, stems

MAX_PASSAGE_CHARS = 800
_SHORTEST_CUT = 300
# Where a long message is cut, the best first: between paragraphs, lines, sentences or words.
_BREAKS = (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s|[，、]")
_MIXED_CASE = r"(?<![A-Za-z\d])[A-Za-z][a-z\d]*+[A-Z][A-Za-z\d]*"  # a capital stands after its first letter
LONGEST_TERM = 64  # no one types more of a hash or of encoded data


def split_message(text: str) -> list[str]:
    """Pieces that give the text again when they are joined."""
    pieces, start = [], 0
    while len(text) - start > MAX_PASSAGE_CHARS:
        # Neither piece is left very short: a few words alone say little, and would rank too high.
        longest = min(MAX_PASSAGE_CHARS, len(text) - start - _SHORTEST_CUT // 2)
        end = _last_break(text, start + _SHORTEST_CUT, start + longest)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in re.compile(pattern).finditer(text, earliest, latest)]:
            return ends[-1]
    return latest


def terms_in_order(text: str) -> list[str]:
    """The stem of every word, stop words too, so that an error message can be looked up as a phrase.

    Scripts without spaces give their characters and pairs of characters.
    """
    found = runs(text)
    if text.isascii():
        return [stem[:LONGEST_TERM] for stem in stems(found)]
    terms: list[str] = []
    for run, stem in zip(found, stems(found), strict=True):
        terms += [piece.stem for piece in pieces_of(run)] if is_unspaced(run) else [stem[:LONGEST_TERM]]
    return terms


def inner_words(text: str) -> str:
    """The words inside names such as `getUserMedia`."""
    names = (word for word in re.findall(_MIXED_CASE, text) if len(word) <= LONGEST_TERM and not word.isupper())
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", " ".join(names)))


def terms_of(text: str) -> list[str]:
    return terms_in_order(f"{text} {inner_words(text)}")
