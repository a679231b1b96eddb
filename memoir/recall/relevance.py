"""BM25 over the index, with other forms and misspellings of each word counting for less."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Set
from heapq import nlargest
from typing import NamedTuple

from memoir.store.index import Index
from memoir.text.terms import K1, Word, analyse
from memoir.text.words import stems

MAX_QUERY_CHARS = 4000
MAX_QUERY_WORDS = 48
RELATIVE = 0.5  # allergic for allergy
TYPO = 0.6
_TYPO_LETTERS = 5
_TYPO_QUERY_WORDS = 10


class Postings(NamedTuple):
    word: str
    rarity: float  # the inverse document frequency, times how much this form of the word counts
    keys: "array[int]"
    weights: "array[float]"

    def score(self, key: int) -> float:
        at = bisect_left(self.keys, key)
        return self.rarity * self.weights[at] if at < len(self.keys) and self.keys[at] == key else 0.0


Query = list[list[Postings]]  # for each word, its forms


def look_up(index: Index, text: str) -> Query:
    """The query's words that occur in the index, the rarest first."""
    half = MAX_QUERY_CHARS // 2
    text = text if len(text) <= MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"
    words = list({next(iter(word.terms)): word for word in analyse(text)}.values())
    query = []
    for word in words:
        forms = _forms(index, word.spelling, word.terms | _relatives(index, word))
        if not forms and len(words) <= _TYPO_QUERY_WORDS:
            forms = _forms(index, word.spelling, _corrections(index, word))
        query += [forms] * bool(forms)
    return sorted(query, key=_ceiling, reverse=True)[:MAX_QUERY_WORDS]


def best_keys(query: Query, count: int, allowed: Set[int] | None = None) -> dict[int, float]:
    """The most relevant entries. Once the words left cannot bring in a new one, they only add to the others."""
    scores: dict[int, float] = {}
    left = sum(map(_ceiling, query))
    for forms in query:
        floor = min(nlargest(count, scores.values())) if len(scores) >= count else 0.0
        if floor > left:
            scores = {key: s + max(f.score(key) for f in forms) for key, s in scores.items() if s + left >= floor}
        else:
            gains = _gains(forms)
            if allowed is not None:
                gains = {key: gain for key, gain in gains.items() if key in allowed}
            for key in gains.keys() & scores.keys():
                gains[key] += scores[key]
            scores |= gains
        left -= _ceiling(forms)
    return {key: scores[key] for key in nlargest(count, scores, key=scores.__getitem__)}


def word_scores(query: Query, key: int) -> dict[str, float]:
    scores = ((forms[0].word, max(form.score(key) for form in forms)) for forms in query)
    return {word: score for word, score in scores if score}


def _gains(forms: list[Postings]) -> dict[int, float]:
    """A word counts once, by its best form."""
    first, *others = forms
    gains = dict(zip(first.keys, map(first.rarity.__mul__, first.weights), strict=True))
    for form in others:
        for key, weight in zip(form.keys, form.weights, strict=True):
            gains[key] = max(gains.get(key, 0.0), form.rarity * weight)
    return gains


def _ceiling(forms: list[Postings]) -> float:
    return (K1 + 1) * 1.01 * max(form.rarity for form in forms)


def _forms(index: Index, word: str, terms: dict[str, float]) -> list[Postings]:
    found = [
        (share, keys, weights) for term, share in terms.items() for keys, weights in [index.postings(term)] if keys
    ]
    if not found:
        return []
    # A rare form of a common word is no better a clue than the word.
    most = max(len(keys) for _, keys, _ in found)
    rarity = math.log(1 + (index.size - most + 0.5) / (most + 0.5))
    return [Postings(word, share * rarity, keys, weights) for share, keys, weights in found]


def _relatives(index: Index, word: Word) -> dict[str, float]:
    stem = next(iter(word.terms))
    if len(stem) < 5 or not stem.isalpha():
        return {}
    longer = (term for term in index.terms_from(stem, 4) if len(term) <= len(stem) + 3)
    return dict.fromkeys([*longer, *[stem[:-1]] * (len(stem) > 5)], RELATIVE)


def _corrections(index: Index, word: Word) -> dict[str, float]:
    """Known terms that are one slip of the finger away."""
    typed = word.spelling
    if not (_TYPO_LETTERS <= len(typed) <= 30 and typed.isascii() and typed.isalpha()):
        return {}
    near = set()
    for at in range(1, len(typed) + 1):
        head, tail = typed[:at], typed[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + tail[skip:] for letter in "abcdefghijklmnopqrstuvwxyz" for skip in (0, 1)}
    return dict.fromkeys(index.known_terms(set(stems([w for w in near if len(w) >= _TYPO_LETTERS]))), TYPO)
