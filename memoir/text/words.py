"""Splitting text into words, in languages with and without spaces.

Patterns for other scripts are compiled on first use: the message hook cannot afford them at import.
"""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable

import Stemmer

from memoir.text.lexicon import ALSO_ENGLISH, IRREGULAR, NEGATIONS, STOP_CHARACTERS, STOP_WORDS

CJK = "\u3005-\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
# Where each of those ranges starts, and where the gap after it does.
_CJK_BOUNDS = [bound for first, last in zip(CJK[::3], CJK[2::3], strict=True) for bound in (ord(first), ord(last) + 1)]
THAI = "\u0e01-\u0e3a\u0e40-\u0e4e"
_SPACED_WORD = r"\d+(?:\.\d+)+|[^\W_]+(?:\+\+|#(?!\w))?"
_ANY_WORD = rf"[{CJK}]+|[{THAI}]+|\d+(?:\.\d+)+|[^\W_{CJK}{THAI}]+(?:\+\+|#(?!\w))?"
_ALGORITHMS = {"en": "english", "fr": "french", "de": "german"}
_SUBJECTS = {"user", "owner", "utilisateur", "nutzer", "benutzer"}


def fold(text: str) -> str:
    """Lower case, without accents or full-width forms."""
    if text.isascii():
        return text.lower()
    spread = unicodedata.normalize("NFKD", text.casefold()).replace("\u2019", "'")
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spread))


def is_cjk(word: str) -> bool:
    """Whether it begins with a Chinese, Japanese or Korean character."""
    return word >= "\u3005" and bisect(_CJK_BOUNDS, ord(word[0])) % 2 == 1


def is_thai(word: str) -> bool:
    return "\u0e01" <= word[:1] <= "\u0e4e"


def is_unspaced(run: str) -> bool:
    """Whether it is in a script that puts no spaces between words."""
    return not run.isascii() and (is_thai(run) or is_cjk(run))


def count_cjk(text: str) -> int:
    return 0 if text.isascii() else sum(count for character, count in Counter(text).items() if is_cjk(character))


def runs(text: str) -> list[str]:
    """Folded words, with each stretch of Chinese, Japanese or Thai as one item."""
    folded = fold(text)
    if "'" in folded:
        folded = re.sub(r"\b(?:can|won|shan)'t\b|n't\b", " not", folded)
        folded = re.sub(r"'(?:s|m|ll|ve|re|d)\b", "", folded)
    folded = folded.replace("cannot", "can not")
    # The pattern for all scripts takes a tenth of a hook's time to compile.
    has_unspaced = not folded.isascii() and any(map(is_unspaced, set(folded)))
    return re.findall(_ANY_WORD if has_unspaced else _SPACED_WORD, folded)


def words(text: str) -> list[str]:
    """Folded words. Each Chinese or Japanese character is one, and Thai is cut at its vowel and tone marks."""
    found: list[str] = []
    for run in runs(text):
        if is_cjk(run):
            found.extend(run)
        elif is_thai(run):
            found += re.findall(r"\w+", run)
        else:
            found.append(run)
    return found


def language_of(found: Iterable[str]) -> str | None:
    """English, French or German, by stop words; None when they give no hint."""
    present = set(found)
    votes = {
        language: len(present & stop_words if language == "en" else (present & stop_words) - ALSO_ENGLISH)
        for language, stop_words in STOP_WORDS.items()
    }
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] else None


def script_of(text: str) -> str:
    """The script that carries the text. Identifiers in Latin letters do not make Chinese talk English."""
    scripts = [unicodedata.name(word[0], "?").split()[0] for word in words(text) if word[0].isalpha()]
    others = ["CJK" if name in ("HIRAGANA", "KATAKANA") else name for name in scripts if name != "LATIN"]
    return Counter(others).most_common(1)[0][0] if len(others) * 3 > len(scripts) else "LATIN"


def stems(found: list[str], language: str = "en") -> list[str]:
    if language == "en":
        found = [IRREGULAR.get(word, word) for word in found]
    # A stemmer is not safe to share between threads, and costs next to nothing to make.
    stemmed: list[str] = Stemmer.Stemmer(_ALGORITHMS[language], 0).stemWords(found)
    return stemmed


def content_words(found: list[str], language: str | None) -> list[str]:
    stop_words = STOP_WORDS[language or "en"]
    return [w for w in found if w not in stop_words and w not in NEGATIONS and w not in STOP_CHARACTERS]


def key_sequence(text: str) -> list[str]:
    """The stems that carry the meaning, in order. "The user" opens many entries and carries none."""
    found = words(text.replace("用户", " ").replace("ユーザー", " "))
    return [stem for stem in stems(content_words(found, language_of(found))) if stem not in _SUBJECTS]


def key_words(text: str) -> frozenset[str]:
    return frozenset(key_sequence(text))


def count_tokens(text: str) -> int:
    """An estimate that needs no tokenizer: one a CJK character, else one per four bytes."""
    wide = count_cjk(text)
    other_bytes = len(text.encode(errors="replace")) - 3 * wide
    return wide + (other_bytes + 3) // 4
