"""A value that was masked or purged once is masked when it is repeated bare. Only a short hash of it is kept."""

import re
from collections.abc import Iterable, Iterator, Sequence

from memoir.store import state
from memoir.store.files import read_bytes, replace
from memoir.store.layout import Layout, list_lines
from memoir.text.message import Cleaned, Message, digest
from memoir.text.secrets import masked_at

MOST_A_SESSION = 200
_SHORTEST, _LONGEST = 3, 400
_PIECE = r"[A-Za-z0-9]+|[^\W_]"  # a word, or one character of another script
_PURGED = "text "  # what begins such a line among the tombstones of purged talk


def without_repeats(layout: Layout, messages: Sequence[Message], known: list[str] | None = None) -> list[Message]:
    """One conversation's messages, as `clean` made them, without the values that it masked in any of them.

    `known` has the traces of the values in the conversation so far, and gains these.
    """
    known = [] if known is None else known
    new = (_trace(value) for message in messages for value in _values_in(message))
    traces = [*filter(None, dict.fromkeys([*known, *new]))]
    known[:] = traces[-MOST_A_SESSION:]
    lines = list_lines(read_bytes(state.PURGED_TALK.path(layout))) if messages else []
    traces += [line.removeprefix(_PURGED) for line in lines if line.startswith(_PURGED)]
    by_anchor: dict[str, list[tuple[int, int, str]]] = {}
    for anchor, offset, length, hash in re.findall(r"(\w+):(\d+):(\d+):(\w+)", " ".join(traces)) if traces else ():
        by_anchor.setdefault(anchor, []).append((int(offset), int(length), hash))
    return [m._replace(text=_hidden(m.text, by_anchor)) for m in messages] if by_anchor else list(messages)


def note_purged_text(layout: Layout, text: str) -> None:
    if trace := _trace(text):
        path = state.PURGED_TALK.path(layout)
        replace(path, (read_bytes(path) or b"") + f"{_PURGED}{trace}\n".encode(), durable=True)


def _values_in(message: Message) -> Iterator[str]:
    """The forms in which what was masked may come again."""
    for secret in message.text.secrets if isinstance(message.text, Cleaned) else ():
        if secret[:9].lower() == "<private>":
            value = re.sub(r"(?i)</?private>", "", secret).strip()
            yield from (value.rstrip(".!?。"), *_telling_parts(value[: 10 * _LONGEST]))
        elif not (value := secret.strip("\"'`\\")).isalpha() or (message.role == "user" and len(value) > 5):
            # A plain word is too often a variable's name, unless the user gave it.
            from urllib.parse import unquote

            yield from (value, unquote(value), *re.findall(r"=([^\s;=]{8,})", value))


def _telling_parts(private: str) -> Iterable[str]:
    """Its numbers, addresses and names. Its other words turn up in talk about anything."""
    from memoir.text.words import key_words

    parts = (part.strip(".,;:!?\"'()[]").removesuffix("'s") for part in private.split())
    return (part for part in parts if re.search(r"\d|@|^[A-ZÀ-Þ]", part) and key_words(part))


def _trace(value: str) -> str:
    """Where to look for it, by its first word, and how to know it. Empty if it is too short or too long."""
    first = _SHORTEST - (not value.isascii()) <= len(value) <= _LONGEST and re.search(_PIECE, value)
    return f"{_anchor(first[0])}:{first.start()}:{len(value)}:{digest(value.lower(), size=3)}" if first else ""


def _anchor(piece: str) -> str:
    return digest(piece.lower(), size=2)[:3]  # too short to tell the word


def _hidden(text: str, by_anchor: dict[str, list[tuple[int, int, str]]]) -> str:
    spans = []
    for piece in re.finditer(_PIECE, text):
        for offset, length, hash in by_anchor.get(_anchor(piece[0]), ()):
            end = (start := piece.start() - offset) + length
            is_cut = (edge := text[end - 1 : end + 1]).isascii() and edge.isalnum() and len(edge) == 2
            if start >= 0 and not is_cut and digest(text[start:end].lower(), size=3) == hash:
                spans.append((start, end))
    return masked_at(text, spans)
