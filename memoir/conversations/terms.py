"""A message's passages, the terms under which each is found, and those that a query asks for."""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from memoir.text.lexicon import FRAMING
from memoir.text.sentences import sentence_spans
from memoir.text.terms import analyse, pieces_of
from memoir.text.words import fold, is_unspaced, runs, stems

if TYPE_CHECKING:
    from memoir.conversations.index import ConversationIndex

PASSAGE_CHARS = 300  # short passages leave room in an answer for more places
MAX_PASSAGE_CHARS = 800  # up to this a sentence stays whole
_SHORTEST_CUT = 110
_MIXED_CASE = r"(?<![A-Za-z\d])[A-Za-z][a-z\d]*+[A-Z][A-Za-z\d]*"  # a capital stands after its first letter
LONGEST_TERM = 64  # no one types more of a hash or of encoded data

MAX_TERMS = 32
FAINT = 0.2  # a character that is mostly grammar
FRAMING_SHARE = 0.5  # words with which a question is put, such as "mention"
INNER_WORD = 0.3  # "media" in `getUserMedia`
COMPLETION = 0.7  # `70f2781` for `70f27`
_COMPLETIONS = 6
_SHORTEST_COMPLETED = 3
_MAX_LITERALS = 8
_CODE = r"^-+\w|\w[^\w\s'’-]+\w|_|\(\)"  # an option, a path, a dotted name, a call


def split_message(text: str) -> list[str]:
    """Pieces that give the text again when they are joined."""
    pieces, start = [], 0
    spans = sentence_spans(text) if len(text) > PASSAGE_CHARS else []
    # Where each later sentence starts, with how good a place that is to cut: a new paragraph or line is better.
    breaks = {begin: min(2, text.count("\n", end, begin)) for (_, end), (begin, _) in pairwise(spans)}
    places = list(breaks)
    while len(text) - start > PASSAGE_CHARS:
        # Neither piece is left very short: a few words alone say little, and would rank too high.
        latest = min(start + MAX_PASSAGE_CHARS, len(text) - _SHORTEST_CUT // 2)
        possible = places[bisect_left(places, start + _SHORTEST_CUT) : bisect_right(places, latest)]
        if possible:
            near = (place for place in reversed(possible) if place <= start + PASSAGE_CHARS)
            end = max(near, key=breaks.__getitem__, default=possible[0])
        elif len(text) - start > MAX_PASSAGE_CHARS:
            gaps = re.compile(r"\s|[，、]").finditer(text, start + _SHORTEST_CUT, latest)
            end = max((gap.end() for gap in gaps), default=latest)
        else:
            break
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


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


class Literal(NamedTuple):
    """A part of the query to be found as it stands, apart from letter case and spacing."""

    text: str
    terms: list[str]
    worth: float

    def is_in(self, flat_text: str) -> bool:
        if self.text not in flat_text:
            return False
        before = "(?<![a-z0-9_-])" if self.text[0].isascii() and re.match(r"[\w-]", self.text) else ""
        after = "(?![a-z0-9_])" if self.text[-1].isascii() and self.text[-1].isalnum() else ""
        return re.search(before + re.escape(self.text) + after, flat_text) is not None


class Query(NamedTuple):
    text: str
    weights: dict[str, float]  # of the terms that some passage has, the strongest first
    holders: dict[str, int]  # how many passages have each
    literals: list[Literal]
    unsaid: dict[str, float]  # the weights of terms that no passage has, though an entry may


def flat(text: str) -> str:
    return " ".join(fold(text).split())


def read_query(index: "ConversationIndex", text: str) -> Query:
    shares = _shares(text)
    holders = {term: index.holders(term) for term in shares}
    unheld = [term for term in shares if not holders[term]][:MAX_TERMS]
    for term in unheld:
        for longer in index.terms_from(term, _COMPLETIONS) if len(term) >= _SHORTEST_COMPLETED else ():
            shares.setdefault(longer, COMPLETION * shares[term])
            holders[longer] = index.holders(longer)
    size = index.size()
    weights = {term: share * _rarity(holders[term], size) for term, share in shares.items() if holders[term]}
    weights = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:MAX_TERMS])
    unsaid = {term: shares[term] * _rarity(1, size) for term in unheld}
    return Query(text, weights, holders, _literals(text, weights), unsaid)


def _shares(text: str) -> dict[str, float]:
    """How much each term counts, whatever its rarity. Stop words count only in a query that has nothing else."""
    shares = {word.stem: INNER_WORD for word in analyse(inner_words(text))}
    for word in analyse(text):
        term = word.stem[:LONGEST_TERM]
        shares[term] = FAINT if word.is_faint else FRAMING_SHARE if term in FRAMING else 1.0
    return shares or dict.fromkeys(terms_in_order(text), 1.0)


def _rarity(holders: int, size: int) -> float:
    return math.log(1 + (size - holders + 0.5) / (holders + 0.5))


def _literals(text: str, weights: dict[str, float]) -> list[Literal]:
    """The whole query, what it has in quotes, and each word of it that looks like code."""
    whole = flat(text)
    quoted = re.findall(r'["`“]([^"`“”]+)["`”]', whole)
    words = (word.strip("\"'`“”,;?").rstrip(".:") for word in whole.split())
    parts = [whole, *map(str.strip, quoted), *(word for word in words if re.search(_CODE, word))]
    literals = []
    for part in list(dict.fromkeys(filter(None, parts)))[:_MAX_LITERALS]:
        terms = terms_in_order(part)
        # One plain word is found by its stem, and its exact spelling says little more.
        if len(terms) != 1 or not part.isalnum():
            literals.append(Literal(part, terms, max(1.0, sum(weights.get(term, 0.0) for term in set(terms)))))
    return literals
