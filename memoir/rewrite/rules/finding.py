"""Finding the statements in a message."""

import re
from itertools import islice
from typing import NamedTuple

from memoir.rewrite.rules.language import Language
from memoir.rewrite.rules.languages import body, languages_of, match, plain, search
from memoir.text.message import CLIP_MARK
from memoir.text.secrets import MASK
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import count_cjk

MIN_CHARS, MAX_CHARS = 6, 160
MIN_CJK_CHARS = 3  # 我吃素 is a whole statement
MAX_PER_MESSAGE = 2
MAX_TYPED_CHARS = 2000  # a longer message is taken for a paste, apart from its first line

_QUESTION_OR_CODE = (
    r"[?`{}<>=\\|]|://|www\.|\w\(|\w/\w+/|\w_\w|(?<!\S)--\w"
    r"|\b(?!(?:node|next|vue|nuxt|three|d3)\.js)\w+\.(?:py|[jt]sx?|go|rs|json|ya?ml|md|txt|toml|sh|com|org|net|io)\b"
)
# In a message that has one of these, the user is not speaking for themselves.
_NOT_MEANT = (
    r"\b(?:(?:just|only) (?:kidding|joking)|jk|hypothetical(?:ly)?|role-?play|pretend|in character"
    r"|thought experiment)\b"
    r"|(?:^|[.!?] |\n|please |you )(?:imagine|suppose|let's say|translate|proofread|rephrase|act as)\b"
    r"|开玩笑|翻译[一成这下:：]|润色|假装|假设|扮演|冗談|翻訳して|\b(?:traduis|übersetze)\b"
)
_INTRODUCES = (
    r"(?<!about me)(?<!remember)(?<!rules)(?<!preferences)(?<!things)(?<!记住)[:：][ \t]*\n"
    r"|\b(?:wr[io]te|writes|says|(?<!have )said|reads|e?-?mail|message|text|review|bio|post|ticket|comment|letter"
    r"|following|this|sample|example)"
    r"(?: (?:from|by) [^:\n]{1,40})?:|(?:[说道]|邮件|消息|如下|内容|原文)[:：]"
    r"|(?m:^(?:from:|subject:|dear |-{3,}|(?:user|customer|human|assistant):))"
)
# A line that points at something or asks for help with it, and then a blank line.
_HANDS_OVER = (
    r"(?:\b(?:this|these|here|below|following|attached|sent|got|received|forwarded|summari[sz]e|sum up|reply|respond"
    r"|read|review|check|look at|thoughts)\b|这|下面|以下|帮我|总结|看看|收到|发来)[^\n]*\n[ \t]*\n"
)
_SIGNED = r"(?m)^(?:(?:best|kind|warm) regards|regards|sincerely|yours \w+|sent from my \w+),?$"
_QUOTED = r'"[^"]{25,}"|“[^“”]{12,}”|「[^「」]{12,}」|«[^«»]{12,}»'


class Statement(NamedTuple):
    text: str
    category: str


def statements(message: str) -> list[Statement]:
    """The sentences of a user's message that are worth keeping, word for word."""
    text = _own_words(message)
    sentences = dict.fromkeys(one_line(text[start:end]) for start, end in sentence_spans(text))
    return list(islice(filter(None, map(_statement, sentences)), MAX_PER_MESSAGE))


def category_of(sentence: str, language: Language) -> str:
    """Where the sentence belongs; empty if no rule of the language wants it."""
    text = body(sentence, language)
    for rule in language.rules:
        if any(match(pattern, text) for pattern in rule.patterns):
            return rule.category if rule.standing or not search(language.in_hand, text) else ""
    asked = match(language.asked, plain(sentence)) and not search(language.in_hand, text)
    return "user" if asked else ""


def _statement(sentence: str) -> Statement | None:
    long_enough = len(sentence) >= MIN_CHARS or count_cjk(sentence) >= MIN_CJK_CHARS
    if not long_enough or len(sentence) > MAX_CHARS or MASK in sentence:
        return None
    for language in languages_of(sentence):
        text = body(sentence, language)
        if search(_QUESTION_OR_CODE, text) or search(language.never, text):
            continue
        if category := category_of(sentence, language):
            return Statement(sentence, category)
        # "Same job, but I work remotely now": what comes first may be an order or chatter, so it is left behind.
        later = search(rf", (?:and|but) (?={language.speaker})(.+)", sentence)
        if later and category_of(later[1], language) == "user":
            return Statement(later[1], "user")
    return None


def _own_words(message: str) -> str:
    """The message without what was pasted into it or is quoted in it."""
    if len(message) > MAX_TYPED_CHARS or CLIP_MARK in message:
        first, more, _ = message[:MAX_TYPED_CHARS].partition("\n")
        message = first if more else ""
    # A backtick stands for what is left out, so that the rest of its sentence is not kept without it.
    text = re.sub(rf"(?is)(?:{_INTRODUCES}).*", "`", without_pasted(message))
    if handed := search(_HANDS_OVER, text):
        text = text[: handed.end()]
    if search(_NOT_MEANT, text) or search(_SIGNED, text):
        return ""
    text = re.sub(r"(?m)^(?: {4}|\t).*", "", re.sub(_QUOTED, "`", text))
    return re.sub(r"(?m)^(?:[-*•]|\d\d?[.)]) ", "", text)
