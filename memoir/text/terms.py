"""The terms under which an entry is indexed and a query is looked up."""

from typing import NamedTuple

from memoir.text.lexicon import STOP_CHARACTERS
from memoir.text.words import content_words, is_cjk, language_of, runs, stems

# BM25. Entries are one sentence each, so their length is measured against a fixed one and counts for
# little; a fixed one also lets each file be indexed on its own.
K1 = 1.2
B = 0.4
USUAL_LENGTH = 10
FOREIGN_STEM = 0.7
STOP_CHARACTER = 0.2


class Word(NamedTuple):
    spelling: str
    terms: dict[str, float]  # each way to match it, and how much that counts


def analyse(text: str) -> list[Word]:
    """Words without stop words; Chinese and Japanese as characters and pairs.

    Every word gets its English stem. It gets a French and a German one unless the text is plainly
    in another language, which a query of two words seldom is.
    """
    found = runs(text)
    language = language_of(found)
    spaced = content_words([run for run in found if not is_cjk(run)], language)
    analysed = [Word(word, {stem: 1.0}) for word, stem in zip(spaced, stems(spaced), strict=True)]
    for other in ("fr", "de"):
        if language in (None, other):
            for word, stem in zip(analysed, stems(spaced, other), strict=True):
                if word.spelling.isalpha():
                    word.terms[f"{other}:{stem}"] = 1.0 if language else FOREIGN_STEM
    for run in filter(is_cjk, found):
        analysed += [Word(c, {c: STOP_CHARACTER if c in STOP_CHARACTERS else 1.0}) for c in run]
        analysed += [Word(run[n : n + 2], {run[n : n + 2]: 1.0}) for n in range(len(run) - 1)]
    return analysed


def term_weights(text: str, cues: list[tuple[list[Word], float]]) -> dict[str, float]:
    """The saturated frequency of each term in a text, and in its tags, section and category."""
    body = analyse(text)
    counts: dict[str, float] = {}
    for found, weight in [(body, 1.0), *cues]:
        for word in found:
            for term in word.terms:
                counts[term] = counts.get(term, 0.0) + weight
    length = sum(0.3 if is_cjk(word.spelling) else 1.0 for word in body)
    damping = K1 * (1 - B + B * length / USUAL_LENGTH)
    return {term: count * (K1 + 1) / (count + damping) for term, count in counts.items()}
