"""Finding the words that a model cites in what the user or the assistant really wrote."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoir.rewrite.rules import off_limits
from memoir.text.message import Message
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import CJK, fold

MAX_SAID_CHARS = 200
MAX_QUOTES = 4  # for one entry
JOINT = " … "  # between several quotes in one `said` or `found`
_LEAD_CHARS = 60


class Quote(NamedTuple):
    words: str  # as the model gave them
    sentence: str  # the sentence around them, so that a clipped "never" shows
    message: Message
    previous: Message | None
    parts: tuple["Quote", ...] = ()  # if it is several quotes taken together


def find_quotes(
    cited: Iterable[str], messages: Sequence[Message], earlier: Sequence[Message] = (), role: str = "user"
) -> Quote | None:
    """Those of the cited passages that occur, taken together. It is dated by the latest of them."""
    found = [quote for words in list(cited)[: 2 * MAX_QUOTES] if (quote := find_quote(words, messages, earlier, role))]
    parts = sorted(found[:MAX_QUOTES], key=lambda quote: messages.index(quote.message))
    if len(parts) < 2:
        return parts[0] if parts else None
    last = parts[-1]
    text = "\n\n".join(dict.fromkeys(quotable(quote.message) for quote in parts))
    sentences = JOINT.join(dict.fromkeys(quote.sentence for quote in parts))
    words = JOINT.join(quote.words for quote in parts)
    return Quote(words, sentences, last.message._replace(text=text), last.previous, tuple(parts))


def find_quote(
    cited: str, messages: Sequence[Message], earlier: Sequence[Message] = (), role: str = "user"
) -> Quote | None:
    """The latest message of that role that has these words in this order, whatever the case and punctuation."""
    # Where the model left something out, its longest piece is the quote.
    cited = max(re.split(r"\.{3,}|…", cited), key=len)
    wanted = " ".join(word for word, _, _ in _tokens(cited))
    if not wanted:
        return None
    for number in reversed(range(len(messages))):
        message = messages[number]
        if message.role != role:
            continue
        tokens, spaced = _searchable(message)
        if (at := spaced.find(f" {wanted} ")) >= 0:
            first = spaced.count(" ", 0, at)
            sentence = _around(quotable(message), tokens[first][1], tokens[first + wanted.count(" ")][2])
            previous = messages[number - 1] if number else earlier[-1] if earlier else None
            return Quote(cited, sentence, message, previous)
    return None


@lru_cache(maxsize=512)
def quotable(message: Message) -> str:
    """The message's text, with what the user pasted or asked not to have saved blanked out."""
    if message.role != "user":
        return message.text
    return without_pasted(without_off_limits(message.text))


def without_off_limits(text: str) -> str:
    """A user's message with what may not be remembered blanked out. Positions stay as they were."""
    for start, end in off_limits(text):
        text = text[:start] + "\n" * (end - start) + text[end:]
    return text


@lru_cache(maxsize=512)
def _searchable(message: Message) -> tuple[list[tuple[str, int, int]], str]:
    tokens = _tokens(quotable(message))
    return tokens, f" {' '.join(word for word, _, _ in tokens)} "


def _tokens(text: str) -> list[tuple[str, int, int]]:
    found = re.finditer(rf"[{CJK}]|[^\W_{CJK}]+", text)
    return [(fold(match[0]).replace(" ", ""), *match.span()) for match in found]


def _around(text: str, start: int, end: int) -> str:
    """The sentences that hold this stretch. If they are too long, a part of them that begins and ends at a word."""
    spans = [(first, last) for first, last in sentence_spans(text) if first < end and last > start]
    first, last = spans[0][0], spans[-1][1]
    if last - first <= MAX_SAID_CHARS:
        return one_line(text[first:last])
    begin = max(first, min(start - _LEAD_CHARS, last - MAX_SAID_CHARS))
    stop = begin + MAX_SAID_CHARS
    part = text[begin:stop]
    word = rf"[^\s{CJK}]"
    if stop < last and re.match(word, text[stop]):
        part = re.sub(rf"{word}+\Z", "", part) or part
    if begin > first and re.match(word, text[begin - 1]):
        part = re.sub(rf"\A{word}+", "", part).strip() or part
    return one_line(part)
