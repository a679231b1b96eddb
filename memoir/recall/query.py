"""Looking up a query in the index. Other forms and misspellings of its words count for less."""

import math
import re
from array import array
from bisect import bisect_left
from contextlib import suppress
from itertools import repeat
from operator import mul

from memoir.store.index import Index, Postings
from memoir.store.index_tables import label_term
from memoir.text.lexicon import ASKS_WHEN, FRAMING, MONTHS, TIME_WORDS
from memoir.text.terms import Word, analyse
from memoir.text.words import fold, is_unspaced, runs, stems

MAX_QUERY_CHARS = 4000
MAX_QUERY_WORDS = 48
_PROMPT_END_CHARS = 16_000
_PRINTING = "".join(map(chr, range(33, 127)))
# What a match counts for, where one with the word itself counts 1.
FRAMING_SHARE = 0.5  # a word that only frames the question, such as "kind" or "say"
RELATIVE = 0.5  # allergic for allergy
TYPO = 0.6
DATE = 1.5
_ROOT_LETTERS = 5
_TYPO_LETTERS = 5
_TYPO_QUERY_WORDS = 10
TOLD_WITHIN_DAYS = 7  # people tell of an event in the days after it
_NUMERIC = r"(?P<year>\d{4})[-年](?P<month>\d\d?)(?:[-月](?P<day>\d\d?))?"
_SPELLED = r"\b(?:(?P<day>\d\d?)\w{0,2}\.? (?:of )?)?(?P<month>[a-z]{3,9})[.,]? (?:(?P<after>\d\d?)\w{0,2},? ?)?"


class Clue:
    """One word of a query, or its date, with the entries that have it in any form."""

    def __init__(self, word: str, is_faint: bool = False) -> None:
        self.word = word
        self.is_faint = is_faint  # it strengthens a match, but makes none
        self.forms: list[tuple[float, array[int], array[float]]] = []  # worth, ascending keys, and their weights
        self.ceiling = 0.0  # the most that it can give an entry

    def add(self, worth: float, keys: "array[int]", weights: "array[float]", best_weight: float) -> None:
        self.forms.append((worth, keys, weights))
        self.ceiling = max(self.ceiling, worth * best_weight)

    def score(self, key: int) -> float:
        """What this clue gives the entry with that key: the score of the best form that the entry has."""
        best = 0.0
        for worth, keys, weights in self.forms:
            at = bisect_left(keys, key)
            if at < len(keys) and keys[at] == key and worth * weights[at] > best:
                best = worth * weights[at]
        return best

    def scores(self) -> dict[int, float]:
        """`score` for every entry that has the clue, by key."""
        (worth, keys, weights), *others = sorted(self.forms, key=lambda form: -len(form[1]))
        best = dict(zip(keys, map(mul, weights, repeat(worth)), strict=True))
        for worth, keys, weights in others:
            for key, weight in zip(keys, weights, strict=True):
                if worth * weight > best.get(key, 0.0):
                    best[key] = worth * weight
        return best


def clipped(text: str, limit: int = MAX_QUERY_CHARS) -> str:
    """The two ends of a long text. People ask their question before or after what they paste."""
    return text if len(text) <= limit else f"{text[: limit // 2]} {text[-limit // 2 :]}"


def projects_in_view(index: Index, here: str, text: str) -> list[str]:
    """The key of the project that one is in, and those of the projects that the text names."""
    here, text = index.project_key(here), clipped(text)
    keys = [here]
    for project in index.projects_named_in(text):
        # The project's own name does not call up another project that shares it, unless its owner is named too.
        own_names = {here.rpartition("/")[2], *(p.name.lower() for p in index.known_projects() if p.key == here)}
        if project.name.lower() not in own_names or "/".join(project.key.split("/")[-2:]) in text.lower():
            keys.append(project.key)
    return keys


def prompt_ends(prompt: str) -> str:
    """The start and the end of a huge prompt, which is all that is kept of it, so that the rest need not be masked."""
    if len(prompt) <= 2 * _PROMPT_END_CHARS:
        return prompt
    # The words at the cuts go, since a part of a secret is not known as one.
    start = prompt[:_PROMPT_END_CHARS].rstrip(_PRINTING)
    end = prompt[-_PROMPT_END_CHARS:].lstrip(_PRINTING)
    before_end = prompt[: len(prompt) - len(end)].lower()
    may_be_private = "<private>" in before_end or "private key" in before_end[-_PROMPT_END_CHARS:]
    return start if may_be_private else f"{start}\n{end}"


def look_up(index: Index, text: str) -> list[Clue]:
    """A clue for each word of the text that some entry has: the strongest first, the faint ones last."""
    text = clipped(text)
    words = list({word.stem: word for word in analyse(text)}.values())
    has_strong = not all(word.is_faint for word in words)
    clues = []
    forms = [_relatives(index, word.stem) | word.terms for word in words]
    postings = index.postings_of(set().union(*forms))
    for word, terms in zip(words, forms, strict=True):
        clue = Clue(word.spelling, word.is_faint and has_strong)
        found = {term: postings[term] for term in terms if term in postings}
        _fill(clue, index, found, terms, FRAMING_SHARE if word.stem in FRAMING else 1.0)
        if not clue.forms and len(words) <= _TYPO_QUERY_WORDS:
            found = index.postings_of(_corrections(word))
            _fill(clue, index, found, dict.fromkeys(found, 1.0), TYPO)
        if clue.forms:
            clues.append(clue)
    clues = sorted(clues, key=lambda clue: (clue.is_faint, -clue.ceiling))[:MAX_QUERY_WORDS]
    if (days := days_named(text)) and (keys := index.keys_between(*(label_term("day", day) for day in days))):
        clues.append(Clue("(written then)", is_faint=True))
        clues[-1].add(DATE * _rarity(index, len(keys)), array("q", sorted(keys)), array("f", [1.0]) * len(keys), 1.0)
    return clues


def _fill(clue: Clue, index: Index, found: dict[str, Postings], terms: dict[str, float], share: float) -> None:
    """Add each term that was found to the clue, weighted by how rare it is."""
    # A rare form of a common word counts as common too, or it would outrank the word itself.
    own = max((len(keys) for term, (keys, _, _) in found.items() if terms[term] > RELATIVE), default=0)
    for term, (keys, weights, best_weight) in found.items():
        clue.add(share * terms[term] * _rarity(index, max(own, len(keys))), keys, weights, best_weight)


def _rarity(index: Index, holders: int) -> float:
    """BM25's inverse document frequency of a term that so many entries hold."""
    return math.log(1 + (index.size - holders + 0.5) / (holders + 0.5))


def _relatives(index: Index, stem: str) -> dict[str, float]:
    """Terms that differ from the stem only by an ending that the stemmer left."""
    if len(stem) < _ROOT_LETTERS or not stem.isalpha():
        return {}
    root = stem[:_ROOT_LETTERS]
    related = {}
    for term in [root, *index.terms_from(root, 64)]:
        shorter, longer = sorted((len(term), len(stem)))
        needed = max(shorter - 1, longer - 4)
        if needed <= shorter and term[:needed] == stem[:needed]:
            related[term] = RELATIVE
    return related


def _corrections(word: Word) -> list[str]:
    """The stems of the spellings that are one typing error away.

    Fewer kinds of error are tried on a short word, since they would mostly give other real words.
    """
    typed = word.spelling
    if not (_TYPO_LETTERS <= len(typed) <= 30 and typed.isalpha()) or is_unspaced(typed):
        return []
    letters = set("abcdefghijklmnopqrstuvwxyz" if typed.isascii() else typed)
    near = set()
    for at in range(0 if len(typed) > _TYPO_LETTERS + 1 else 1, len(typed) + 1):
        head, tail = typed[:at], typed[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        ends = (tail, tail[1:]) if len(typed) > _TYPO_LETTERS else (tail,)
        near |= {head + letter + end for letter in letters for end in ends}
    return stems([spelling for spelling in near if len(spelling) >= _TYPO_LETTERS])


def days_named(text: str) -> tuple[str, str] | None:
    """If the text names a day or a month: the first and last day on which an entry about it was likely written."""
    if not re.search(r"(?:19|20)\d\d", text):
        return None
    from datetime import date, timedelta

    for pattern in (_NUMERIC, _SPELLED + r"(?P<year>\d{4})\b"):
        for found in re.finditer(pattern, fold(text)):
            day = found["day"] or found.groupdict().get("after")
            with suppress(ValueError, OverflowError):
                first = date(int(found["year"]), MONTHS.get(found["month"]) or int(found["month"]), int(day or 1))
                last = first if day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
                return first.isoformat(), (last + timedelta(days=TOLD_WITHIN_DAYS)).isoformat()
    return None


def asks_when(text: str) -> bool:
    return text[:100].lstrip().lower().startswith(ASKS_WHEN)


def tells_when(text: str) -> bool:
    return any(word in TIME_WORDS or (len(word) == 4 and word.isdigit()) for word in runs(text))
