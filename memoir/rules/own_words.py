"""Which parts of a message are the user speaking for themselves, and which they ask to have remembered."""

import re
from typing import NamedTuple

from memoir.rules.language import any_of
from memoir.rules.languages import body, languages_of, match, plain, search
from memoir.text.message import CLIP_MARK
from memoir.text.off_record_request import off_the_record
from memoir.text.sentences import one_line, sentence_spans, without_pasted

MAX_TYPED_CHARS = 2000  # a longer message is taken for a paste, apart from its first line

Span = tuple[int, int]

_PLEASE = (
    r"(?:(?:please|now|also|and|ok|hey|hi|then|(?:can|could|would) you|help me(?: to)?|i (?:need|want) you to)\W+)*"
)
_PROSE = any_of(
    r"""bio biography e-?mail letter post tweet story poem essay speech toast profile cv r[eé]sum[eé] testimonial
    introduction advert\w* ad caption monologue dialogue song lyrics joke persona announcement invitation apology
    complaint article paragraph statement blurb (?:message|note|reply|review|intro)(?=_(?:to|from|as|for_(?:my|a)))"""
)
# Its verb says that text follows, or it asks for a kind of writing. "Write a test" asks for none.
_WRITING_REQUEST = (
    rf"{_PLEASE}(?:(?:proof-?read|spell-?check|ghost-?write|traduis|übersetze)\b"
    rf"|(?:translate|rephrase|reword|paraphrase)\b(?! the (?!following|text|{_PROSE})[^:]*$)"
    r"|(?:fix|check|correct|improve) (?:my|the) (?:grammar|spelling|english|wording)\b"
    r"|make (?:this|it) sound\b|(?:polish|rewrite|edit|shorten) (?:this|the following)(?: text)?\s*(?:[:.]|$)"
    r"|(?:write|draft|compose|polish|rewrite|edit) (?:me |up )?(?:an?|my|this|the|some|\w+'s) "
    rf"(?:(?!for |to |that )[\w'-]+ ){{0,3}}{_PROSE}s?"
    r"(?=\W*$|[,:]| (?:for|to|about|from|as|in|on|of|that|with|\w+ing)\b)"
    r"|(?:write|draft|compose)\b.* (?:in (?:the )?first person|in the voice of|on behalf of))"
    r"|(?:请|麻烦|你|帮我|帮忙|替我|给[^,。]{1,8}){0,3}(?:润色|校对|改写|翻译(?!文件|功能|接口)"
    r"|(?:写|起草|拟|改)[^,。]{0,12}(?:简介|介绍|邮件|信(?![息号])|文案|故事|诗|作文|文章|简历|台词|稿|帖子)(?=[\W]|$))"
    r"|.*(?:翻译成|润色一下|翻訳して)"
)
_POINTS_BACK = r"\b(?:this|that|it|above)\b|上面|这段|这句"

_JOKE = r"\b(?:(?:just|only) (?:kidding|joking)|jk)\b|开玩笑|冗談"
_SUPPOSED = (
    r"\b(?:hypothetical(?:ly)?|role-?play|pretend|in character|thought experiment)\b"
    r"|(?:^|[.!?] |\n|please |you )(?:imagine|suppose|let's say|act as)\b|假装|假设|扮演"
)
_SIGNED = r"(?m)^(?:(?:best|kind|warm) regards|regards|sincerely|yours \w+|sent from my \w+),?$"
_INTRODUCES = (
    r"[:：][ \t]*\n"
    r"|\b(?:wr[io]te|writes|says|(?<!have )said|reads|e?-?mail|message|text|review|bio|post|ticket|comment|letter"
    r"|following|this|sample|example)"
    r"(?: (?:from|by) [^:\n]{1,40})?:|(?:[说道]|邮件|消息|如下|内容|原文)[:：]"
    r"|(?m:^(?:from:|subject:|dear |-{3,}|(?:user|customer|human|assistant):))"
)
# A line that points at something or asks for help with it, and then a blank line.
_HANDS_OVER = (
    r"(?:\b(?:this(?! (?:repo|project|codebase))|these|here(?:'s| is| are)|below|following|attached|sent|got|received"
    r"|forwarded|summari[sz]e|sum up|reply|respond|read|review|check|look at|thoughts)\b"
    r"|这(?!个?(?:项目|仓库))|下面|以下|帮我|总结|看看|收到|发来)[^\n]*\n[ \t]*\n"
)
# A line that ends in a colon, yet introduces the user's own words: "Ground rules for this repo:".
_OWN_HEADING = (
    r"(?:(?:\w+ ){0,3}(?:about me|rules|conventions|preferences|things)(?: to \w+)?"
    r"(?: (?:for|in|about) \w+(?: \w+){0,2})?"
    r"|(?:in|for) this \w+|[^:]{0,8}(?:规则|约定|规范)):$"
)
_QUOTED = r'"[^"]{25,}"|“[^“”]{12,}”|「[^「」]{12,}」|«[^«»]{12,}»'


class OwnSentence(NamedTuple):
    text: str
    asked: bool  # the user asks to have it remembered
    heading: str  # the line of the user's under which it stands in a list, if any


def off_limits(message_text: str) -> list[Span]:
    """The spans of a user's message from which nothing may be taken, by the rules or by a model.

    They hold what the user asks not to have saved, and text that they ask to have written or proofread.
    """
    private = off_the_record(message_text)
    for start, end in sentence_spans(without_pasted(message_text[:private])):
        sentence = message_text[start:end]
        if match(_WRITING_REQUEST, plain(sentence[:300])):
            points_back = (
                not message_text[end:].strip() and ":" not in plain(sentence) and search(_POINTS_BACK, sentence)
            )
            return [(0 if points_back else start, len(message_text))]
    return [] if private is None else [(private, len(message_text))]


def asks_for_writing(sentence: str) -> bool:
    """Whether the sentence asks to have anything written, be it prose or code."""
    return bool(match(rf"{_PLEASE}(?:write|draft|compose)\b|(?:请|帮我|替我)*(?:写|起草)", sentence))


def after_request(sentence: str) -> str | None:
    """What follows "Remember that" or 记住 in a sentence that begins so. None for any other sentence."""
    for language in languages_of(sentence):
        text = body(sentence, language, keeping=language.asked)
        request = match(language.asked, text)
        # "Remember that bug?" is a question, and "Can you remember that I…?" a request.
        if request and (not search(r"\?\W*$|吗\W*$", text) or match("can|could", text)):
            return text[request.end() :]
    return None


def own_sentences(message: str) -> list[OwnSentence]:
    """The message's sentences, without what was pasted or quoted, is not meant, or is off limits."""
    text = _typed_part(message)
    for start, _ in off_limits(message):
        text = text[:start]
    text = re.sub(r"(?m)^(?: {4}|\t).*", "", without_pasted(text))
    text = re.sub(r"(?m)^ ?(?:[-*•]|\d\d?[.)]) ", "", text)
    quotes = [quote.span() for quote in re.finditer(_QUOTED, text)]
    spans = [span for span in sentence_spans(text) if not any(start < span[0] < end for start, end in quotes)]
    asked = _asked_spans(text, spans)
    headings = [(start, end) for start, end in spans if match(_OWN_HEADING, plain(text[start:end]))]
    # A request may hold any words, so the signs of a paste are looked for in the rest.
    rest = _blanked(text, [*asked, *headings])
    if search(_JOKE, text) or search(_SUPPOSED, rest) or search(_SIGNED, rest):
        return []
    own_end = _start_of_paste(rest)
    found = []
    for start, end in spans:
        is_asked = (start, end) in asked
        has_quote = any(start < quote_end and quote_start < end for quote_start, quote_end in quotes)
        if end <= own_end and (start, end) not in headings and (is_asked or not has_quote):
            above = [text[a:b] for a, b in (*headings, *asked) if b < start and text[b - 1] in ":："]
            found.append(OwnSentence(one_line(text[start:end]), is_asked, "".join(above[-1:])))
    return found


def _typed_part(message: str) -> str:
    if len(message) <= MAX_TYPED_CHARS and CLIP_MARK not in message:
        return message
    first_line, more, _ = message[:MAX_TYPED_CHARS].partition("\n")
    if more:
        return first_line
    first = next((first_line[start:end] for start, end in sentence_spans(first_line)), "")
    return first if after_request(first) else ""


def _asked_spans(text: str, spans: list[Span]) -> list[Span]:
    """The requests to remember, and the sentences that a bare "Remember this" points at."""
    asked = []
    for at, (start, end) in enumerate(spans):
        request = after_request(text[start:end])
        if request is None:
            continue
        asked.append((start, end))
        if request:
            continue
        later = spans[at + 1 :]
        if later and text[end - 1] in ":：":
            list_end = text.find("\n\n", later[0][0])
            asked += [span for span in later if list_end < 0 or span[0] < list_end]
        elif later and (at == 0 or not search(r"\b(?:that|it)\b|了", text[start:end])):
            asked.append(later[0])
        elif at:
            asked.append(spans[at - 1])
    return asked


def _blanked(text: str, spans: list[Span]) -> str:
    for start, end in spans:
        text = text[:start] + "_" * (end - start - 1) + "." + text[end:]
    return text


def _start_of_paste(text: str) -> int:
    """Where someone else's words begin, after a line such as "here is the mail:". The text's end if nowhere."""
    starts = [len(text)]
    if introduction := search(_INTRODUCES, text):
        starts.append(introduction.start())
    if handing_over := search(_HANDS_OVER, text):
        starts.append(handing_over.end())
    return min(starts)
