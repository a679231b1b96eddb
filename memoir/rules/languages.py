"""The languages that the rules read, and the form in which they see a sentence."""

import re
import unicodedata

import memoir.rules.english as english
from memoir.rules.chinese import CHINESE
from memoir.rules.language import NOTHING, Language
from memoir.rules.others import FRENCH, GERMAN, JAPANESE

ENGLISH = Language(
    sign="[a-z]",
    lead_in=english.LEAD_IN,
    rules=english.RULES,
    never=english.NEVER,
    in_hand=english.IN_HAND,
    asked=english.ASKED,
    instruction=english.INSTRUCTION,
    this_project=english.THIS_PROJECT,
    names_project=english.NAMES_PROJECT,
    here=english.HERE,
    every_project=english.EVERY_PROJECT,
    team=r"\b(?:we|our)\b",
    personal=r"\b(?:i|my|me|mine)\b(?![/.]\w)",
    of_the_user=english.OF_THE_USER,
    readings=english.READINGS,
    filler=english.FILLER,
    beside=english.BESIDE,
    joint=english.JOINT,
    speaker=english.SPEAKER,
    me="I ",
    correction=english.CORRECTION,
    take_back=english.TAKE_BACK,
)


def languages_of(text: str) -> list[Language]:
    """The languages that the text may be in. Japanese has Chinese characters too, so it is tried first."""
    latin = [language for language in (ENGLISH, FRENCH, GERMAN) if search(language.sign, text)]
    if text.isascii():
        return latin
    for language in (JAPANESE, CHINESE):
        if search(language.sign, text):
            return [language, *latin]
    return latin


def plain(text: str) -> str:
    """The text with straight apostrophes and half-width punctuation."""
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def body(text: str, language: Language, keeping: str = NOTHING) -> str:
    """The text as the patterns see it, without "oh, by the way". A lead-in that matches `keeping` stays."""
    return re.sub(rf"(?i)^(?:(?!{keeping})(?:{language.lead_in})[\s,:;.!—–-]*){{1,5}}", "", plain(text).strip())


def match(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text, re.IGNORECASE)


def search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)
