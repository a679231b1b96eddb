"""Whether two texts say the same thing, judged by their words alone."""

import re
import unicodedata
from collections.abc import Set

from memoir.text.lexicon import NEGATIONS, NUMBER_WORDS
from memoir.text.words import fold, key_sequence, key_words, runs, words

_FILLER = frozenset("a an the i my user am is are do does really very 我 的 了 很 是".split())
_THIRD_PERSON = {
    f"{verb}s": verb
    for verb in "prefer like love hate dislike use live work want need play drink eat speak avoid".split()
} | {"has": "have"}
_SWITCHES = frozenset("off under down out above more".split())
_LIMITS = frozenset("before after unless except".split())
_HEDGES = frozenset("sometimes usually rarely occasionally may only optional optionally".split())
_CLAUSE_END = r"(?i)[;:(；，。\n]|\. |\b(?:and|but|because|so)\b"
_COMPARES = r"(?i)\b(?:over|than|instead of|before|after)\b|[比而]"
_GIVING_UP = (
    r"\b(?:avoid|stop|quit|drop|ditch|cancel|remov|g[ai]ve up|gone|left|hate|dislik|skip|switch|instead|anymore"
    r"|used to|wrong|mistake|outgr[eo]w)|[戒停改换弃]|讨厌|避免|取消"
)


def fingerprint(text: str) -> str:
    """Equal for two spellings of one statement. Order, negations, numbers, names and signs all count."""
    return " ".join([spelling_key(text), *_signs(text)])


def _signs(text: str) -> list[str]:
    """The marks that are no words, and on which a fact can turn: "B+" and "B-", "!=" and "=", a thumb up or down."""
    found = re.findall(r"\+|!(?==)|(?<=[A-Za-z0-9])-(?![\w-])|[^\w\x00-\x7f]", text.replace("\u2212", "-"))
    signs = [sign for sign in found if sign.isascii() or unicodedata.category(sign) in ("So", "Sm", "Sc")]
    # Case counts in `-d` and `-D`, and in "100 Mb" and "100 MB".
    return (
        signs + re.findall(r"(?<![\w-])-[A-Za-z]{1,3}\b|[\^~](?=\d)", text) + re.findall(r"\d ?[kKMGT]i?([bB])\b", text)
    )


def spelling_key(text: str) -> str:
    """The words of a statement, in one spelling. Ids of imported entries derive from it, so it must never change."""
    # A minus sign and the label in "plan A" would otherwise be lost.
    spelled = re.sub(r"(?<=[a-z] )A\b|(?<= )a\W*$", "alpha", re.sub(r"(?<!\w)-(?=\d)", "minus ", text))
    found = words(spelled.replace("用户", ""))
    kept = [_THIRD_PERSON.get(word, word) for word in found if word not in _FILLER]
    signs = re.findall(r"[<>=$%€£¥]", text)
    return " ".join(kept + signs) or text.strip()


def negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text)) or "ない" in text or "ません" in text


def turns_away(text: str) -> bool:
    """Whether it negates or gives up something, in whatever words."""
    return negated(text) or re.search(_GIVING_UP, fold(text)) is not None


def turns_around(old: str, new: str) -> bool:
    """Whether the new text may say the opposite of the old. It errs towards yes, and misses what only meaning shows."""
    had, has = _stances(old), _stances(new)
    is_flipped = any((word, not is_denied) in had for word, is_denied in has - had)
    is_switched = switches(old) - switches(new) or (switches(new) - switches(old) and key_words(new) <= key_words(old))
    is_swapped = any(a & d and b & c for a, b in _compared(old) for c, d in _compared(new))
    is_qualified = _LIMITS & (set(words(old)) ^ set(words(new))) or _HEDGES & (set(words(new)) - set(words(old)))
    return bool(is_flipped or is_switched or is_swapped or is_qualified or (negated(old) and not negated(new)))


def loses_part(old: str, new: str, least_kept: float) -> bool:
    """Whether the new text lacks a name, a number or a listed item of the old, or keeps too few of its key words."""
    own, kept, needed = key_words(old), key_words(new), names(old) | _listed(old)
    is_cut = shared(needed, kept) < len(needed) or shared(own, kept) < least_kept * len(own)
    return is_cut or not numbers(old) - {"one", "once"} <= numbers(new)  # those two are mostly no figures


def alters(old: str, new: str) -> bool:
    """Whether a rewording does more than add to a text, shorten it a little or put its words in another order."""
    from difflib import SequenceMatcher

    first, second = key_sequence(old), key_sequence(new)
    steps = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    swaps = ((set(first[a:b]), set(second[c:d])) for step, a, b, c, d in steps if step == "replace")
    has_new_value = any(not shared(out, set(second)) and not shared(put, set(first)) for out, put in swaps)
    return has_new_value or turns_around(old, new) or loses_part(old, new, least_kept=0.6)


def _stances(text: str) -> set[tuple[str, bool]]:
    """Each key word, and whether a negation stands before it in its clause."""
    found = set()
    for clause in re.split(_CLAUSE_END, text):
        spoken = words(clause)
        turn = next((at for at, word in enumerate(spoken) if word in NEGATIONS), len(spoken))
        for part, is_denied in ((spoken[:turn], False), (spoken[turn:], True)):
            found |= {(word, is_denied) for word in key_words(" ".join(part))}
    return found


def _compared(text: str) -> list[tuple[frozenset[str], frozenset[str]]]:
    """The two sides of each clause that ranks or orders things, as "tabs over spaces" does."""
    halves = (re.split(_COMPARES, clause, maxsplit=1) for clause in re.split(_CLAUSE_END, text))
    sides = ((key_words(pair[0]), key_words(pair[1])) for pair in halves if pair[1:])
    return [(left - right, right - left) for left, right in sides]


def switches(text: str) -> frozenset[str]:
    """Stop words on which a fact can turn: "telemetry off", "under 100"."""
    return _SWITCHES.intersection(words(text))


def _listed(text: str) -> frozenset[str]:
    """The last key word of each item, if the text enumerates."""
    joint = r"\b(?:and|or)\b|[、和或]"
    items = map(key_sequence, re.split(f"{joint}|,", text)) if re.search(joint, text) else ()
    return frozenset(item[-1] for item in items if item)


def numbers(text: str) -> set[str]:
    return {word for word in words(text) if word in NUMBER_WORDS or any(map(str.isdigit, word))}


def names(text: str) -> frozenset[str]:
    """Key words that look like names: capitalised inside a sentence, code, or Latin amid Chinese."""
    found = re.findall(r"(?<=[^.!?\s] )[A-ZÀ-Þ]\w*|\w+[A-Z]\w*|`[^`]+`|\w+(?:[./_@]\w+)+", text)
    if any(not run.isascii() for run in runs(text)):
        found += re.findall(r"[A-Za-z]\w*", text, re.ASCII)
    return key_words(" ".join(found))


def shared(wanted: Set[str], passage: Set[str]) -> int:
    """How many of the key words the passage holds, allowing for an ending that the stemmer left."""
    return sum(word in passage or _has_relative(word, passage) for word in wanted)


def _has_relative(word: str, passage: Set[str]) -> bool:
    if len(word) < 4 or not word.isalpha():
        return False
    return any(
        len(other) >= 4 and abs(len(other) - len(word)) <= 2 and (word.startswith(other) or other.startswith(word))
        for other in passage
    )


def near_duplicate(first: str, second: str) -> bool:
    """One text adds at most a word in five to the other, and none that changes the fact."""
    if fingerprint(first) == fingerprint(second):
        return True
    short, long = sorted((key_sequence(first), key_sequence(second)), key=len)
    rest = iter(long)
    return (
        len(short) >= max(2, 0.8 * len(long))
        and all(word in rest for word in short)
        and negated(first) == negated(second)
        and switches(first) == switches(second)
        and _signs(first) == _signs(second)
        and numbers(first) == numbers(second)
        and (names(first) | names(second)) <= set(short)
    )


def common_start(first: list[str], second: list[str]) -> int:
    """How many items the lists begin with alike."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
