"""What the rules need to know about a language.

Patterns ignore case, and see a sentence with plain apostrophes and half-width punctuation.
They stay text until they are used, so that a message pays only for its own language.
"""

from typing import NamedTuple

CAPITAL = r"(?=(?-i:[A-ZÀ-Þ]))"
NOTHING = r"(?!)"

# What a claim is about. The user has one of each in SINGLE, so a newer value replaces an older.
NAME, NICKNAME, HOME, EMPLOYER, ZONE = "name", "nickname", "home", "employer", "zone"
AGE, FAVOURITE, GEAR, DIET, ASSISTANT = "age", "favourite", "gear", "diet", "assistant"
SINGLE = (NAME, NICKNAME, HOME, EMPLOYER, ZONE, AGE, FAVOURITE, GEAR, DIET, ASSISTANT)
LIKES, USES, EATS = "likes", "uses", "eats"


def any_of(words: str) -> str:
    """A pattern for any one of the words. An underscore stands for a space."""
    return f"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})"


class Rule(NamedTuple):
    """A sentence that begins with one of the patterns is kept."""

    category: str
    patterns: tuple[str, ...]
    standing: bool = False  # it says "always" itself, so it may speak of "the last commit" or "your answers"
    order: bool = False  # it tells the assistant what to do
    needs_tie: bool = False  # it counts only with "in this repo"
    sign: str = ""  # found in every sentence that its patterns match. Other sentences are spared compiling them.


class Reading(NamedTuple):
    """What a clause claims, for telling whether a later one overturns it.

    Its groups: `it`, the thing; `left`, a thing given up or liked less; `scope`, where the claim holds.
    """

    about: str
    pattern: str
    holds: bool = True  # False for "I don't like", "I no longer live in"
    switch: bool = False  # "I switched to", "I moved to": it says that something else was left
    cue: str = ""  # the word by which people will ask for it, if the sentence lacks it


class Language(NamedTuple):
    sign: str  # found in any sentence that is worth trying
    lead_in: str  # a word that may come before a statement: "by the way"
    rules: tuple[Rule, ...]
    never: str  # found in a sentence that is about the moment, not meant, or not sure
    in_hand: str = NOTHING  # found in one about the work in hand, unless its rule is `standing`
    asked: str = NOTHING  # "remember that": what follows is kept whatever it says
    instruction: str = NOTHING  # begins any order to the assistant, standing or not
    this_project: str = NOTHING  # "in this repo"
    names_project: str = NOTHING  # "this repo", wherever it stands
    here: str = NOTHING  # means the repository in an order or a convention
    every_project: str = NOTHING  # "in all my repos"
    team: str = NOTHING  # "we", "our"
    personal: str = NOTHING  # "I", "my"
    readings: tuple[Reading, ...] = ()
    filler: str = NOTHING  # adds no fact to a claim: "now", "last Friday"
    beside: str = NOTHING  # found in a clause that overturns nothing: "also", "years ago"
    joint: str = NOTHING  # where a clause may end and another begin
    speaker: str = NOTHING  # begins a clause that stands by itself
    me: str = ""  # the subject that a later clause leaves out
    correction: str = NOTHING  # a whole message that puts `it` in place of what was just said
    take_back: str = NOTHING  # a whole message that withdraws what was just said
