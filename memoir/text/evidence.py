"""How much confidence a conversation gives to a statement. It compares words, not meanings."""

import re
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import pairwise

from memoir.text.compare import shared
from memoir.text.message import Message
from memoir.text.quotes import Quote
from memoir.text.sentences import without_pasted
from memoir.text.words import fold, key_words, script_of

# On LoCoMo this share fails 1-6% of true facts and passes 8-10% of foreign ones; one word passes 84%.
GROUNDED = 0.4
_ASSENT = (
    r"^\W*(?:ok\w*\W+)?(?:yes|yeah|yep|yup|sure|exactly|correct|right|agreed|absolutely|definitely|deal|oui|ja|genau)\b"
    r"|\b(?:do (?:that|it|so)|from now on|going forward|go with|go for|sounds (?:good|right)|good idea|please do"
    r"|let's|that's (?:right|it|correct)|make (?:that|it) the|the (?:first|second|third|former|latter)"
    r"|always do|keep doing|remember (?:that|this|it)\W*$|d'accord|desormais|ab jetzt|einverstanden)"
    r"|^(?:好的?[，,]\s*)?(?:对|是的|可以|行|没错|同意|嗯对)|就这[样么]|以后|今后|就[用按照]|はい|それで|今後"
)
_RELATIVE_TIME = (
    r"\b(?:yesterday|today|tomorrow|ago"
    r"|(?:last|next|this|in \w+) (?:week|month|year|\w*day|spring|summer|autumn|winter)"
    r"|\w+day|hier|demain|dernier|prochain|gestern|morgen|letzte|nachste)|[昨今明前后去][天年日]|[上下这本]个?[周月星]|[先来][週月年]"
)


def grounded(wanted: Set[str], passage: Set[str]) -> bool:
    return shared(wanted, passage) >= GROUNDED * len(wanted)


def assents(sentence: str) -> bool:
    """Whether the user takes up what was proposed. A bare "ok" or "thanks" does not."""
    return re.search(_ASSENT, fold(sentence)) is not None


def asks_to_forget(sentence: str) -> bool:
    return (
        re.search(r"(?<!n't )(?<!not )\bforget\b|\boublie|\bvergiss|(?<![别要])忘[掉了记れ]", fold(sentence))
        is not None
    )


def has_substance(quote: Quote) -> bool:
    return bool(key_words(quote.words)) or assents(quote.sentence)


def quoted_confidence(text: str, wanted: Set[str], quote: Quote) -> str | None:
    """The most that a quote allows for a text, of which the key words `wanted` are tested."""
    if not has_substance(quote):
        return None
    own = key_words(without_pasted(quote.message.text))
    if re.search(_RELATIVE_TIME, fold(quote.message.text)):
        # The model is asked to turn "last Friday" into a date, which the user then cannot have said.
        dates = key_words(" ".join(re.findall(r"(?:since )?\d{4}-\d\d(?:-\d\d)?", text)))
        wanted = wanted - dates or key_words(text) - dates or wanted
    proposal = quote.previous.text if quote.previous else ""
    both = own | key_words(proposal)
    if grounded(wanted, own):
        return "high"
    if grounded(wanted, both):
        # The words are mostly those of the message before. They become the user's if the user
        # said that one too, agreed to it, or answered its question.
        same_speaker = quote.previous is not None and quote.previous.role == "user"
        answered = re.search("[?？]", proposal[-300:]) and shared(wanted, own)
        return "high" if same_speaker or answered or assents(quote.sentence) else "low"
    if script_of(text) != script_of(quote.message.text):
        return "high"
    return "med" if key_words(quote.words) else None


class Conversation:
    """Messages as passages of key words, for statements that come without a quote."""

    def __init__(self, messages: Sequence[Message], earlier: Sequence[Message] = ()) -> None:
        self._messages = [*earlier[-1:], *messages] if messages else []

    @cached_property
    def _words(self) -> list[frozenset[str]]:
        return [key_words(message.text) for message in self._messages]

    def grounding(self, wanted: Set[str]) -> Message | None:
        """The first of the two consecutive messages that ground the key words best, if any do."""
        passages = [first | second for first, second in pairwise(self._words)] or self._words
        scores = [shared(wanted, passage) for passage in passages]
        if not wanted or not scores or max(scores) < GROUNDED * len(wanted):
            return None
        number = scores.index(max(scores))
        starts_here = shared(wanted, self._words[number]) or len(self._words) == 1
        return self._messages[number if starts_here else number + 1]

    def is_assistants(self, wanted: Set[str]) -> bool:
        """Whether the key words come from the assistant and from no message of the user's."""
        roles = {m.role for m, words in zip(self._messages, self._words, strict=True) if grounded(wanted, words)}
        return roles == {"assistant"}
