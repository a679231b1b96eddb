"""A value that was masked or purged once is masked when it is repeated bare. Only a short hash of it is kept."""

import re
from collections.abc import Iterator, Sequence

from memoir.store import state
from memoir.store.files import read_bytes, replace
from memoir.store.layout import Layout, list_lines
from memoir.text.message import Cleaned, Message, digest
from memoir.text.repeats import is_private, is_token, parts_of, pattern_of, values_of
from memoir.text.secrets import MASK

MOST_A_SESSION = 200
_SHORTEST, _LONGEST = 3, 400
_PIECE = r"[A-Za-z0-9]+|[^\W_]"  # a word, or one character of another script
_TOKEN = "any"  # in the place of an anchor: it may begin anywhere in a word
_ECHO = "~"  # before the trace of a plain word, which the user is free to say again in the open
_SHORT_REMARK = 200  # characters of private text, up to which each of its key words gives it away
_PURGED = "text "  # what begins such a line among the tombstones of purged talk

Traces = dict[str, list[tuple[int, int, str]]]  # by anchor: its offset in a value, and that value's length and hash


def without_repeats(layout: Layout, messages: Sequence[Message], known: list[str] | None = None) -> list[Message]:
    """One conversation's messages, as `clean` made them, without the values that it masked in any of them.

    `known` has the traces of the values in the conversation so far, and gains these.
    """
    known = [] if known is None else known
    new = (trace for message in messages for trace in _traces_of(message))
    traces = [*filter(None, dict.fromkeys([*known, *new]))]
    known[:] = traces[-MOST_A_SESSION:]
    lines = list_lines(read_bytes(state.PURGED_TALK.path(layout))) if messages else []
    traces += [line.removeprefix(_PURGED) for line in lines if line.startswith(_PURGED)]
    if not traces:
        return list(messages)
    everyones, others = _by_anchor([one for one in traces if not one.startswith(_ECHO)]), _by_anchor(traces)
    return [m._replace(text=_hidden(m.text, everyones if m.role == "user" else others)) for m in messages]


def note_purged_text(layout: Layout, text: str) -> None:
    if trace := _trace(text):
        path = state.PURGED_TALK.path(layout)
        replace(path, (read_bytes(path) or b"") + f"{_PURGED}{trace}\n".encode(), durable=True)


def _traces_of(message: Message) -> Iterator[str]:
    """Of the forms in which what was masked may come again."""
    for secret in message.text.secrets if isinstance(message.text, Cleaned) else ():
        values = values_of(secret)
        if is_private(secret):
            yield from (_trace(values[0]), *_traces_of_words(values[0][: 10 * _LONGEST]))
        else:
            # A plain word is too often a variable's name, unless the user gave it.
            yield from (_trace(one) for one in values if not one.isalpha() or (message.role == "user" and len(one) > 5))


def _traces_of_words(private: str) -> Iterator[str]:
    """Its numbers, addresses and names. The other words of a long text turn up in talk about anything."""
    from memoir.text.words import key_words

    words = [word.strip(".,;:!?\"'`*()[]").removesuffix("'s") for word in private.split()]
    for word in filter(key_words, [*words, *(part for name in words for part in parts_of(name))]):
        if re.search(r"\d|@|^[A-ZÀ-Þ]", word):
            yield _trace(word)
        elif len(private) <= _SHORT_REMARK and (trace := _trace(word)):
            yield _ECHO + trace


def _trace(value: str) -> str:
    """Where to look for it, by its first word, and how to know it. Empty if it is too short or too long."""
    value = " ".join(value.split()).rstrip(".!?。！？")
    first = _SHORTEST - (not value.isascii()) <= len(value) <= _LONGEST and re.search(_PIECE, value)
    if not first:
        return ""
    place = f"{_TOKEN}:0" if is_token(value) else f"{_anchor(first[0])}:{first.start()}"
    return f"{place}:{len(value)}:{digest(value.lower(), size=4)}"


def _by_anchor(traces: list[str]) -> Traces:
    found: Traces = {}
    for anchor, offset, length, hash in re.findall(r"(\w+):(\d+):(\d+):(\w+)", " ".join(traces)):
        found.setdefault(anchor, []).append((int(offset), int(length), hash))
    return found


def _anchor(piece: str) -> str:
    return digest(piece.lower(), size=2)[:3]  # too short to tell the word


def _hidden(text: str, traces: Traces) -> str:
    values = set(_values_in(" ".join(text.split()), traces))
    return pattern_of(values).sub(MASK, text) if values else text


def _values_in(line: str, traces: Traces) -> Iterator[str]:
    """The stretches whose hashes are known."""
    for piece in re.finditer(_PIECE, line):
        for offset, length, hash in traces.get(_anchor(piece[0]), ()):
            start = max(0, piece.start() - offset)
            if digest((value := line[start : start + length]).lower(), size=4) == hash:
                yield value
    hashes = {hash for _, _, hash in traces.get(_TOKEN, ())}
    lengths = {length for _, length, _ in traces.get(_TOKEN, ())}
    for word in filter(is_token, set(line.split()) if hashes else ()):
        stretches = (word[start : start + length] for length in lengths for start in range(len(word) - length + 1))
        yield from (value for value in stretches if digest(value.lower(), size=4) in hashes)
