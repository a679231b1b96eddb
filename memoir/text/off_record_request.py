"""A user's request not to have something remembered, and how far it reaches.

It covers the rest of its message. It may also point back, or ahead, to another message of the user's.
"""

import re
from typing import NamedTuple

from memoir.text.sentences import sentence_spans, without_pasted

# "Don't save this", as against "don't save this file".
_DO_NOT_SAVE = (
    r"\b(?:(?:don['’]?t|do not|no need to|never) (?:save|store|remember|record|memori[sz]e|note|keep|log)"
    r" (?:any of )?(?:this|that|what follows|the following|the next (?:bit|part)|what i(?:['’]m about to| just)? \w+)"
    r"(?= *(?:[^\w\s]|\n|$)| (?:but|please|anywhere|though|one|part|bit|down|(?:to|in) (?:your |my )?memo))"
    r"|off[ -]the[ -]record|(?:just|strictly) between (?:us|you and me)"
    r"|keep (?:this|that|it) (?:out of (?:your |the )?memo\w+|between us))"
    r"|(?:不要|别|不用|不必|请勿|无需)(?:记住|记录|记下来?|记|保存|存)(?:这[个条些句段件]?[话事]?|下面的?[话内容]*)?(?=[\W了]|$)"
    r"|(?:不要|别)把[这那][^，。]{0,4}(?:记|存)(?:下来|住|[进到]记忆)|オフレコ"
)
# "Don't store that, compute it" is about code.
_BACK = r"(?i)^(?!.*(?:store|log|keep) that\W*$).*(?:\b(?:that|was|just said)\b|刚才)"
_LASTING = r"(?i)\b(?:from (?:now|here)|until|rest of)\b"
_AHEAD = r"(?i)\b(?:next|follow(?:s|ing)|about to)\b|下面|接下来"
ENDS_IT = r"(?i)\bon[ -]the[ -]record\b"
# With no key word but these, a sentence is only the request.
_OF_A_REQUEST = """oh oops ok okay sorry please actually wait btw way thanks hey well keep stay go let say said tell
    share mention anyone anybody nobody private personal confidential secret matter next following bit part thing
    message moment minute second last rest conversation chat session everything 这个 刚才 接下来 请"""

# These begin a stored message that is covered by a request in another.
MARK, LASTING_MARK = "[off the record] ", "[still off the record] "


class Request(NamedTuple):
    start: int | None = None  # of what it covers in its own message
    covers_last: bool = False
    covers_next: bool = False
    is_lasting: bool = False  # until the user goes back on the record


def off_the_record(message: str) -> int | None:
    """Where the part of a user's message begins that is not to be remembered. It runs to the end."""
    return request_in(message).start


def asks_not_to_save(message: str) -> bool:
    """Whether the message is like "don't save that", and so means the one before."""
    return request_in(message).covers_last


def as_private_as(whole: str, clipped: str) -> str:
    """A message without its middle. If that has lost or moved its request, all of it is marked."""
    if (start := off_the_record(whole)) is None:
        return clipped
    is_in_place = off_the_record(clipped) in (start, start - (len(whole) - len(clipped)))
    return clipped if is_in_place else MARK + clipped


def request_in(message: str) -> Request:
    if message.startswith((MARK, LASTING_MARK)):
        return Request(0, False, is_lasting := message.startswith(LASTING_MARK), is_lasting)
    if not re.search(_DO_NOT_SAVE, message, re.IGNORECASE):
        return Request()
    for start, end in sentence_spans(without_pasted(message)):
        if refusal := re.search(_DO_NOT_SAVE, message[start:end], re.IGNORECASE):
            return _reach(message, start + refusal.start(), start + refusal.end(), (start, end))
    return Request()


def _reach(message: str, start: int, end: int, sentence: tuple[int, int]) -> Request:
    """Of the request that stands between `start` and `end`. In doubt it covers the whole message."""
    lead, rest = message[sentence[0] : start], message[end : sentence[1]]
    clause = re.split(r"[,;，]", lead)[-1] + message[start:end] + re.split(r"[,;:，：]", rest)[0]
    is_bare = _says_nothing(lead + " " + re.sub(r"(?i)\buntil\b[^.:,]*", "", message[end:]))
    is_lasting = is_bare and bool(re.search(_LASTING, lead + rest))
    if is_lasting or re.search(_AHEAD, clause) or re.match(r"\s*[:：]", rest):
        return Request(sentence[0] if _says_nothing(lead) else 0, False, is_bare, is_lasting)
    # "Off the record, …" has no word that could point back.
    is_opening = bool(re.match(r"(?i)\W*(?:off|just|strictly)\b", clause))
    if is_opening and _says_nothing(lead) and not _says_nothing(rest):
        return Request(sentence[0])
    is_first = _says_nothing(message[:start])
    covers_last = is_first and (is_bare or bool(re.search(_BACK, clause)))
    return Request(0, covers_last, is_first and is_bare and is_opening)


def _says_nothing(text: str) -> bool:
    from memoir.text.words import key_words

    return key_words(text) <= key_words(_OF_A_REQUEST)
