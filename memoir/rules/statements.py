"""Finding the statements in a message, and telling what kind each is."""

import re
from typing import NamedTuple

from memoir.book.model import MAX_ENTRY_CHARS
from memoir.rules.language import Language, Rule
from memoir.rules.languages import body, languages_of, match, plain, search
from memoir.rules.own_words import OwnSentence, after_request, asks_for_writing, own_sentences
from memoir.text.secrets import MASK
from memoir.text.words import count_cjk

MIN_CHARS, MAX_CHARS = 6, 160
MIN_CJK_CHARS = 3  # 我吃素 is a whole statement
MAX_PER_MESSAGE = 2  # besides those that the user asks to have remembered

_PROJECT_CATEGORIES = ("projects", "decisions")
_QUESTION_OR_CODE = r"[?`{}<>=\\|]|://|www\.|\w\(\w|\w@\w+\.\w|\w\.(?:com|org|net|io)\b"
# An order or a convention may name a file or a flag. In a sentence about the user, that is a sign of work in hand.
_NAMES_CODE = (
    r"`|\w\(|\w/\w+/|(?<!\S)--\w|(?<!snake)(?<=\w)_\w"
    r"|\b(?!(?:node|next|vue|nuxt|three|d3)\.js)\w+\.(?:py|[jt]sx?|go|rs|json|ya?ml|md|txt|toml|sh)\b"
)


class Statement(NamedTuple):
    text: str
    category: str
    about_project: bool = False  # it holds in the repository where it was said, and nowhere else
    is_order: bool = False  # a standing order to the assistant, as against a fact


def statements(message: str) -> list[Statement]:
    """The sentences of a user's message that are worth keeping, word for word."""
    found: dict[str, Statement] = {}
    unasked = 0
    writing = False
    for sentence in own_sentences(message):
        statement = _asked_statement(sentence) if sentence.asked else _statement(sentence)
        writing = writing or asks_for_writing(sentence.text)
        if statement is None or MASK in statement.text or statement.text in found:
            continue
        if not sentence.asked:
            # After "write something for my client", the "I" of "I'm a dentist" may be anyone's.
            if unasked == MAX_PER_MESSAGE or (writing and statement.category == "user"):
                continue
            unasked += 1
        found[statement.text] = statement
    return list(found.values())


def is_order(sentence: str) -> bool:
    """Whether the sentence tells the assistant how to answer or work, with or without "always"."""
    text = _without_request(sentence[:MAX_ENTRY_CHARS])
    for language in languages_of(text):
        rule = _rule_for(text, language)
        if (rule and rule.order) or match(language.instruction, _shape(text, language)):
            return True
    return False


def ties_to_project(sentence: str) -> bool:
    """Whether the sentence says that it holds in this repository: "in this repo", "here", "we use…"."""
    text = _without_request(sentence[:MAX_ENTRY_CHARS])
    for language in languages_of(text):
        if search(language.every_project, plain(text)):
            return False
        if search(language.this_project, plain(text)) or search(language.names_project, plain(text)):
            return True
        rule = _rule_for(text, language)
        if rule and rule.category in _PROJECT_CATEGORIES and search(language.team, text):
            return True
        if search(language.here, text) and (is_order(text) or search(language.team, text)):
            return True
    return False


def is_personal(sentence: str) -> bool:
    """Whether the sentence is about the user, or meant for all their work. Any other stays where it was said."""
    text = _without_request(sentence[:MAX_ENTRY_CHARS])
    return any(
        search(language.every_project, plain(text))
        or search(language.of_the_user, body(text, language))
        or category_of(text, language) in ("user", "self")
        for language in languages_of(text)
    )


def category_of(sentence: str, language: Language) -> str:
    """Where the sentence belongs; empty if no rule of the language wants it."""
    rule = _rule_for(sentence, language)
    return rule.category if rule else ""


def _statement(sentence: OwnSentence) -> Statement | None:
    text = sentence.text
    long_enough = len(text) >= MIN_CHARS or count_cjk(text) >= MIN_CJK_CHARS
    if not long_enough or len(text) > MAX_CHARS:
        return None
    for language in languages_of(text):
        shape = _shape(text, language)
        if search(_QUESTION_OR_CODE, shape) or search(language.never, shape):
            continue
        rule = _rule_for(text, language, ties_to_project(sentence.heading))
        names_the_work = search(_NAMES_CODE, text) or search(language.here, text)
        if rule and (rule.standing or rule.category in _PROJECT_CATEGORIES or not names_the_work):
            return _placed(sentence, rule.category, rule.order)
        # "Same job, but I work remotely now": what comes first may be an order or chatter, so it is left behind.
        later = search(rf", (?:and|but) (?={language.speaker})(.+)", text)
        if later and not names_the_work and category_of(later[1], language) == "user":
            return Statement(later[1], "user")
    return None


def _asked_statement(sentence: OwnSentence) -> Statement | None:
    """What the user asks to have remembered is kept whatever it says. The rules only choose its place."""
    text = _without_request(sentence.text)
    if not text or len(sentence.text) > MAX_ENTRY_CHARS:
        return None
    languages = languages_of(text)
    order = is_order(text)
    if rule := next(filter(None, (_rule_for(text, language) for language in languages)), None):
        category = rule.category
    elif any(search(language.personal, text) for language in languages):
        category = "preferences" if order else "user"
    else:
        category = "projects"  # so that "staging is behind the VPN" does not follow the user to other repositories
    return _placed(sentence, category, order)


def _placed(sentence: OwnSentence, category: str, order: bool) -> Statement:
    """The statement, moved to the project if the user ties it there, and out of it if they say "in every repo"."""
    text = sentence.text
    languages = languages_of(text)
    if any(search(language.every_project, text) for language in languages):
        return Statement(text, "preferences" if category in _PROJECT_CATEGORIES else category, False, order)
    if ties_to_project(text) or ties_to_project(sentence.heading):
        return Statement(text, category if category in _PROJECT_CATEGORIES else "projects", True, order)
    return Statement(text, category, not is_personal(text), order)


def _rule_for(sentence: str, language: Language, under_tied_heading: bool = False) -> Rule | None:
    """The first rule that wants the sentence. None if that rule finds it to be about the work in hand."""
    shape = _shape(sentence, language)
    tied = under_tied_heading or search(language.this_project, plain(sentence))
    for rule in language.rules:
        if (rule.needs_tie and not tied) or not search(rule.sign, shape):
            continue
        if any(match(pattern, shape) for pattern in rule.patterns):
            return rule if rule.standing or not search(language.in_hand, shape) else None
    return None


def _shape(sentence: str, language: Language) -> str:
    """The sentence as the rules see it: inline code is one name, and "in this repo" and "here" are taken out."""
    text = re.sub(r"`[^`]+`", "Code", plain(sentence))
    text = re.sub(rf"(?i) ?(?:{language.this_project}|{language.here})", "", text)
    return body(text.lstrip(" ,:"), language)


def _without_request(sentence: str) -> str:
    rest = after_request(sentence)
    return sentence if rest is None else re.sub(r"(?i)^(?:that|to) ", "", rest)
