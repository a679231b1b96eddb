"""Whether one text says the opposite of another, judged by where its negations stand."""

import re

from memoir.text.compare import shared, turns_away
from memoir.text.lexicon import NEGATIONS
from memoir.text.words import fold, key_words, words

_CLAUSE_END = r"(?i)[,;:(，；：。！？—]|[.!?](?:\s|$)|\b(?:and|but|so|because|unless|until|if|when)\b"
# Verbs that deny what follows them, as "not" does.
_TURNING = r"(?:avoid|stop|quit|dislik|hat|refus|forget|fail|ban|forbid|reject|dropp)(?:e|es|ed|s|ing|ped|ned)?|戒|厌"
_CHANGE = r"\b(?:now|again|anymore|started|these days|switch\w*|moved|changed|instead|actually|from now)\b|现在|改|又"


def opposes(old: str, new: str, overlap: float = 0.5) -> frozenset[str]:
    """The key words that the one text denies and the other affirms; none if they are about different things.

    At least the share `overlap` of the new text's key words must be in the old one.
    """
    (old_yes, old_no), (new_yes, new_no) = _stances(old), _stances(new)
    own = new_yes | new_no
    if not own or shared(own, old_yes | old_no) < overlap * len(own):
        return frozenset()
    if old_no and new_no:
        # The negation may only have moved, as in "Mocks are never used". Then it still covers some of the old words.
        plain = (yes for yes, no in map(_stances, _clauses(new)) if not no)
        return frozenset() if new_no & (old_yes | old_no) else frozenset().union(*plain) & (old_no - old_yes)
    return frozenset(((old_no - old_yes) & new_yes) | (old_yes & (new_no - new_yes)))


def has_words_for(passage: str, new: str, turned: frozenset[str]) -> bool:
    """Whether the passage takes the new text's side on the words that have turned, or speaks of a change."""
    has_changed = re.search(_CHANGE, fold(passage)) is not None
    if turned & _stances(new)[1]:
        return has_changed or turns_away(passage)
    return not opposes(passage, new) and (has_changed or shared(turned, _stances(passage)[0]) == len(turned))


def _stances(text: str) -> tuple[set[str], set[str]]:
    """The key words that the text affirms, and those that it denies. Two negations in a clause cancel."""
    sides: tuple[set[str], set[str]] = (set(), set())
    for clause in _clauses(text):
        spoken = words(clause)
        turns = [at for at, word in enumerate(spoken) if word in NEGATIONS or re.fullmatch(_TURNING, word)]
        first = turns[0] if len(turns) % 2 else len(spoken)
        rest = [(at, word) for at, word in enumerate(spoken) if at not in turns]
        sides[0].update(key_words(" ".join(word for at, word in rest if at < first)))
        sides[1].update(key_words(" ".join(word for at, word in rest if at > first)))
    return sides


def _clauses(text: str) -> list[str]:
    """With "rather than npm" and "mock-free" spelt as clauses that deny."""
    text = re.sub(r"(?i)\b(?:instead of|rather than|in place of)\b|(?<=\w) over\b(?= \w)", ", not", text)
    return re.split(_CLAUSE_END, re.sub(r"(?i)\b(\w+)[- ]free\b", r", no \1,", text))
