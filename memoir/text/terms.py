"""The terms under which an entry is indexed and a query is looked up."""

import re
from itertools import pairwise
from typing import NamedTuple

from memoir.text.lexicon import ENGLISH, FRENCH, GERMAN, STOP_CHARACTERS, THAI_STOP_WORDS
from memoir.text.words import content_words, is_thai, is_unspaced, language_of, runs, stems

# BM25. Entries are one sentence each, so their length is measured against a fixed one and counts for
# little; a fixed one also lets each file be indexed on its own.
K1 = 0.8
B = 0.4
USUAL_LENGTH = 10
FOREIGN_STEM = 0.7
STOP_CHARACTER = 0.2
_ONLY_ENGLISH = ENGLISH - FRENCH - GERMAN
# Names that would be dropped as stop words.
_NAMES = r"\b(?:IT|US|WHO|Will(?! (?:I|you|we|he|she|it|they|the|this|that|there|my)\b))\b"
_THAI_FOLLOWER = "[\u0e30-\u0e3a\u0e45\u0e47-\u0e4e]"  # the vowels and marks that come after their consonant
_THAI_PART = f"({'|'.join(THAI_STOP_WORDS)})(?!{_THAI_FOLLOWER})|([\u0e40-\u0e44]?.{_THAI_FOLLOWER}*)"


class Word(NamedTuple):
    spelling: str
    terms: dict[str, float]  # each way to match it, and how much that counts
    is_faint: bool = False  # it can strengthen a match, but is none by itself

    @property
    def stem(self) -> str:
        return next(iter(self.terms))


def analyse(text: str) -> list[Word]:
    """Words without stop words; Chinese, Japanese and Thai as characters and pairs.

    Every word gets its English stem. It gets a French and a German one unless the text is plainly
    in another language, which a query of two words seldom is.
    """
    found = runs(text)
    language = language_of(found)
    if language == "en" and _ONLY_ENGLISH.isdisjoint(found):
        language = None  # "in", "a" and "was" are no proof
    spaced = content_words([run for run in found if not is_unspaced(run)], language)
    if any(name in text for name in ("IT", "US", "WHO", "Will")) and not (text.isupper() and len(found) > 2):
        spaced += map(str.lower, re.findall(_NAMES, text))
    analysed = [Word(word, {stem: 1.0}) for word, stem in zip(spaced, stems(spaced), strict=True)]
    for other in ("fr", "de"):
        if language in (None, other):
            for word, stem in zip(analysed, stems(spaced, other), strict=True):
                if word.spelling.isalpha():
                    # The German stemmer leaves the -t of "wohnt".
                    if other == "de" and len(stem) > 4:
                        stem = stem.removesuffix("t")
                    word.terms[f"{other}:{stem}"] = 1.0 if language else FOREIGN_STEM
    return analysed + [piece for run in found if is_unspaced(run) for piece in pieces_of(run)]


def pieces_of(run: str) -> list[Word]:
    """A stretch of Chinese, Japanese or Thai as its characters and their pairs, since nothing marks its words."""
    if is_thai(run):
        return _thai_pieces(run)
    pieces = [*run, *map("".join, pairwise(run))]
    # One kana is a sound and not a word.
    return [_piece(p, STOP_CHARACTERS.issuperset(p) or (len(p) == 1 and "\u3040" <= p <= "\u30ff")) for p in pieces]


def _thai_pieces(run: str) -> list[Word]:
    """A Thai character here is a consonant with its vowels and tone. A bare consonant is no word."""
    pieces, last = [], ""
    for stop_word, cluster in re.findall(_THAI_PART, run):
        if stop_word:
            pieces.append(_piece(stop_word, is_faint=True))
        if len(cluster) > 1:
            pieces.append(_piece(cluster, is_faint=False))
        if last and cluster:
            pieces.append(_piece(last + cluster, is_faint=False))
        last = cluster
    return pieces


def _piece(spelling: str, is_faint: bool) -> Word:
    return Word(spelling, {spelling: STOP_CHARACTER if is_faint else 1.0}, is_faint)


def term_weights(text: str, cues: list[tuple[list[Word], float]]) -> dict[str, float]:
    """The saturated frequency of each term in a text, and in its tags, section and category."""
    body = analyse(text)
    counts: dict[str, float] = {}
    for found, weight in [(body, 1.0), *cues]:
        for word in found:
            for term in word.terms:
                counts[term] = counts.get(term, 0.0) + weight
    length = sum(0.3 if is_unspaced(word.spelling) else 1.0 for word in body)
    damping = K1 * (1 - B + B * length / USUAL_LENGTH)
    return {term: count * (K1 + 1) / (count + damping) for term, count in counts.items()}
