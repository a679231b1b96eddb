"""What a sentence claims, and what a newer one does to an older one. In doubt both stay, each with its date."""

import re
from functools import lru_cache
from typing import NamedTuple

from memoir.rules.language import (
    COUNTRIES,
    EMPLOYER,
    GEAR,
    HOME,
    KINDS,
    LIKES,
    NAME,
    NICKNAME,
    SINGLE,
    USES,
    Language,
    Sense,
)
from memoir.rules.languages import body, languages_of, match, plain, search
from memoir.rules.statements import category_of
from memoir.text.compare import negated
from memoir.text.off_record_request import asks_not_to_save
from memoir.text.words import key_words, words

# How a model or the owner writes an entry: "Lives in Graz.", 住在成都。
_BOOK_STYLE = (
    r"(?i)^(?:(?:the )?user )?(live|work|use|prefer|like|love|hate|dislike)s\b|^(?:用户)?(?=住在|喜欢|讨厌|在.+工作)"
)

MAX_FOLLOW_UP_CHARS = 80
# "For all my projects" and "to manage dependencies" do not narrow where a tool is used.
_ANYWHERE = (
    "everything projects repos code coding development manage manager packages dependencies editor shell 管理依赖 包"
    " 项目 开发 写代码"
)


class Claim(NamedTuple):
    """What one clause says, such as that the user lives in Graz or has stopped using npm."""

    reading: Sense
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


def remainder(old: str, new: str) -> str | None:
    """What still holds of the old sentence: its other clauses, or nothing. None if the new one overturns none.

    A clause that is overturned but also says something else ("I live in Bristol with two cats") is not cut.
    """
    later, parts = claims(new), clauses(old)
    overturned = [bool(part.claim and any(_overturns(claim, part.claim) for claim in later)) for part in parts]
    if not any(overturned):
        return None
    kept = [
        part for part, gone in zip(parts, overturned, strict=True) if not (gone and part.claim and part.claim.alone)
    ]
    if not kept:
        return ""
    first, *rest = kept
    text = first.subject + first.text + "".join(part.joint + part.text for part in rest)
    return text if kept[-1] is parts[-1] else text + old[len(old.rstrip(".!。！")) :]


def rivals(sentence: str) -> list[str]:
    """The tools that people give up for those that the sentence names."""
    named = set(re.findall(r"[a-z]+", sentence.lower()))
    return [tool for kind in KINDS if kind & named for tool in sorted(kind - named)]


def cues(sentence: str) -> tuple[str, ...]:
    """Words to tag the entry with, so that "I moved to Graz" is found by "where do I live?"."""
    return tuple(dict.fromkeys(claim.reading.cue for claim in claims(sentence) if claim.reading.cue))


def correction_in(message: str) -> str:
    """The name in a message like "Actually it's Quill Labs"."""
    text = plain(message.strip()) if len(message) <= MAX_FOLLOW_UP_CHARS else ""
    found = (re.fullmatch(language.correction, text, re.IGNORECASE) for language in languages_of(text))
    return next((one["it"] for one in found if one), "")


def takes_back(message: str) -> bool:
    """Whether the message is no more than "just kidding" or "don't save that"."""
    text = plain(message.strip()) if len(message) <= MAX_FOLLOW_UP_CHARS else ""
    if asks_not_to_save(text):
        return True
    return any(re.fullmatch(language.take_back, text, re.IGNORECASE) for language in languages_of(text))


def corrected(sentence: str, name: str) -> str:
    """The sentence with this name in place of its own; empty unless it states one name, home or employer."""
    parts = clauses(sentence)
    claim = parts[0].claim if len(parts) == 1 else None
    if not (claim and claim.alone and claim.reading.holds and claim.reading.about in (NAME, NICKNAME, HOME, EMPLOYER)):
        return ""
    before, found, after = sentence.rpartition(claim.value)
    text = before + name + after
    return text if found and [new.reading for new in claims(text)] == [claim.reading] else ""


def _overturns(new: Claim, old: Claim) -> bool:
    """Whether the old claim cannot be true any more."""
    about = new.reading.about
    if new.ours != old.ours or not (new.current and new.thing and old.thing):
        return False
    if about == USES and old.reading.about in (USES, LIKES, GEAR) and _gives_up(new, old):
        return True
    if about != old.reading.about or new.scope != old.scope:
        return False
    if about in SINGLE and new.reading.holds and old.reading.holds:
        return about != HOME or new.reading.switch or _is_country(new) == _is_country(old)
    if new.thing == old.thing:
        # "I hate olives unless they are green" is no plain reversal.
        return new.reading.holds != old.reading.holds and (new.alone or about in SINGLE)
    if new.reading.switch and old.reading.switch and _same_kind(new, old):
        return True  # "I prefer tabs", then "I prefer spaces"
    return new.left == old.thing and old.left in (new.thing, set())


def _is_country(claim: Claim) -> bool:
    return bool(match(f"{COUNTRIES}$", claim.value))


def _same_kind(new: Claim, old: Claim) -> bool:
    """Whether the claims name two tools of one kind, or two versions of one tool."""
    tool, old_tool = ({word for word in claim.thing if not word[0].isdigit()} for claim in (new, old))
    if new.thing == old.thing or not (tool and old_tool):
        return False
    return tool == old_tool or any(tool | old_tool <= key_words(" ".join(kind)) for kind in KINDS)


def _gives_up(new: Claim, old: Claim) -> bool:
    """Whether the user has left the tool that the old claim is about."""
    anywhere = key_words(_ANYWHERE)
    scope, old_scope = new.scope - anywhere, old.scope - anywhere
    if not old.reading.holds:
        return False
    if new.reading.switch and not new.left and scope == old_scope and _same_kind(new, old):
        return True
    left = new.left if new.reading.holds else new.thing
    # One can stop using a tool and still like it.
    return left == old.thing and scope in (old_scope, set()) and (old.reading.about == USES or new.reading.switch)
