"""A sentence as clauses, and what each of them claims."""

import re
from functools import lru_cache
from typing import NamedTuple

from memoir.rewrite.rules.finding import category_of
from memoir.rewrite.rules.language import SINGLE, Language, Reading
from memoir.rewrite.rules.languages import body, languages_of, match, search
from memoir.text.compare import negated
from memoir.text.words import key_words, words

# How a model or the owner writes an entry: "Lives in Graz.", 住在成都。
_BOOK_STYLE = (
    r"(?i)^(?:(?:the )?user )?(live|work|use|prefer|like|love|hate|dislike)s\b|^(?:用户)?(?=住在|喜欢|讨厌|在.+工作)"
)


class Claim(NamedTuple):
    """What one clause says, such as that the user lives in Graz or has stopped using npm."""

    reading: Reading
    value: str  # as it was written
    thing: frozenset[str]  # the key words of the value
    left: frozenset[str]  # those of what was given up for it: "from npm"
    scope: frozenset[str]  # those of where it holds: "at work"
    ours: bool  # a team's, which says nothing about the user's own
    current: bool  # not an addition, nor a tale of years ago
    alone: bool  # its clause says nothing else


class Clause(NamedTuple):
    joint: str  # what ties it to the clause before
    text: str
    subject: str  # what it needs in front to stand alone
    claim: Claim | None


@lru_cache(maxsize=1024)
def clauses(sentence: str) -> tuple[Clause, ...]:
    """The sentence split into clauses, with nothing left out. Empty if no clause makes a claim."""
    for language in languages_of(sentence):
        found = tuple(Clause(*part, _claim(part[2] + part[1], language)) for part in _parts(sentence, language))
        if any(clause.claim for clause in found):
            return found
    return ()


def claims(sentence: str) -> list[Claim]:
    return [clause.claim for clause in clauses(sentence) if clause.claim]


def _parts(sentence: str, language: Language) -> list[tuple[str, str, str]]:
    """Each clause as (joint, text, subject). A clause must be a statement by itself: "salt and pepper" is one."""
    first, *rest = re.split(f"({language.joint})", sentence, flags=re.IGNORECASE)
    parts = [("", first, "")]
    for joint, text in zip(rest[::2], rest[1::2], strict=True):
        last_joint, last, subject = parts[-1]
        mine = language.me + text
        if not body(last, language):
            parts[-1] = (last_joint, last + joint + text, subject)
        elif match(language.speaker, text):
            parts.append((joint, text, ""))
        elif _shares_subject(subject + last, joint, language) and (
            category_of(mine, language) or _claim(mine, language)
        ):
            parts.append((joint, text, language.me))
        else:
            parts[-1] = (last_joint, last + joint + text, subject)
    return parts


def _shares_subject(clause: str, joint: str, language: Language) -> bool:
    """Whether "I" is also the subject after the joint. It is not in "I like cats that hunt and play"."""
    carries_over = " " in joint and (negated(clause) or not {"that", "who", "which"}.isdisjoint(words(clause)))
    return bool(language.me) and not carries_over and bool(match(language.me.strip(), body(clause, language)))


def _claim(clause: str, language: Language) -> Claim | None:
    text = re.sub(_BOOK_STYLE, lambda found: language.me + (found[1] or ""), body(clause, language))
    for reading in language.readings:
        if found := match(reading.pattern, text):
            groups = found.groupdict("")
            thing, left, scope = (_things(groups.get(name, "")) for name in ("it", "left", "scope"))
            rest = re.sub(language.filler, "", text[found.end() :], flags=re.IGNORECASE)
            # "We moved to Graz" is the user's move too.
            ours = reading.about not in SINGLE and bool(match(r"we\b|我们", text))
            return Claim(
                reading,
                groups["it"].strip(),
                thing,
                left,
                scope,
                ours,
                not search(language.beside, text),
                not words(rest),
            )
    return None


def _things(text: str) -> frozenset[str]:
    return key_words(re.sub(r"(?i)\bvs code\b", "vscode", text))
