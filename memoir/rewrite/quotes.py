"""Finding what a model says the user said in what the user did say."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memoir.text.message import Message
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import CJK, fold

MAX_SAID_CHARS = 200
_LEAD_CHARS = 60


class Quote(NamedTuple):
    words: str  # as the model gave them
    sentence: str  # the user's sentence around them, so that a clipped "never" shows
    message: Message
    previous: Message | None


def find_quote(said: str, messages: Sequence[Message], earlier: Sequence[Message] = ()) -> Quote | None:
    """The latest user message that has these words in this order, whatever the case and punctuation."""
    # Where the model left something out, its longest piece is the quote.
    said = max(re.split(r"\.{3,}|…", said), key=len)
    wanted = " ".join(word for word, _, _ in _tokens(said))
    if not wanted:
        return None
    for number in reversed(range(len(messages))):
        message = messages[number]
        if message.role != "user" or wanted.partition(" ")[0] not in fold(message.text):
            continue
        tokens = _tokens(without_pasted(message.text))
        spaced = f" {' '.join(word for word, _, _ in tokens)} "
        if (at := spaced.find(f" {wanted} ")) >= 0:
            first = spaced.count(" ", 0, at)
            sentence = _around(message.text, tokens[first][1], tokens[first + wanted.count(" ")][2])
            previous = messages[number - 1] if number else earlier[-1] if earlier else None
            return Quote(said, sentence, message, previous)
    return None


def _tokens(text: str) -> list[tuple[str, int, int]]:
    found = re.finditer(rf"[{CJK}]|[^\W_{CJK}]+", text)
    return [(fold(match[0]).replace(" ", ""), *match.span()) for match in found]


def _around(text: str, start: int, end: int) -> str:
    spans = [(first, last) for first, last in sentence_spans(text) if first < end and last > start]
    first, last = spans[0][0], spans[-1][1]
    if last - first > MAX_SAID_CHARS:
        first = max(first, min(start - _LEAD_CHARS, last - MAX_SAID_CHARS))
        last = first + MAX_SAID_CHARS
    return one_line(text[first:last])
