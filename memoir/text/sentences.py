"""Sentences, and the part of a message that its sender wrote rather than pasted."""

import re

# The look-behind and the possessive repeats keep a long run of dots or tildes from being tried at every length.
_END = r"(?<![.!?])[.!?]++[\"')\]”’]*+(?=\s|$)|[。！？；]+[”」』）]*|\n"
_ABBREVIATION = r"(?i)\b(?:e\.g|i\.e|vs|etc|mr|mrs|ms|dr|st|approx|z\.b)\.$"
# A quotation, or a fence. People close one with a backtick too few.
_PASTED = r"(?ms)^[ \t]*(`{3,}+|~{3,}+)[^\n`]*\n.*?(?:^[ \t]*\1|^[ \t]*``[ \t\r]*$|\Z)|^[ \t]*>[^\n]*"


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it."""
    spans = []
    start = 0
    ends = [
        m.end() for m in re.finditer(_END, text) if not re.search(_ABBREVIATION, text[max(0, m.end() - 9) : m.end()])
    ]
    for end in [*ends, len(text)]:
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans


def without_pasted(text: str) -> str:
    """The text with code fences and block quotes blanked out. Positions stay as they were."""
    return re.sub(_PASTED, lambda match: "\n" * len(match[0]), text)


def one_line(text: str) -> str:
    """Single-spaced, with no control character to upset a terminal or a commit message."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, which ends in "…" if it was cut."""
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """The text with "?" for half a surrogate pair, which JSON can carry and a UTF-8 file cannot."""
    return text.encode(errors="replace").decode()


def counted(number: int, noun: str) -> str:
    """As in "1 message" and "1,200 messages"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
