"""Which entries a reply's lines mean, and the shrink guard, which needs no more than that."""

import re
from dataclasses import replace
from typing import NamedTuple

from memoir.book.model import CAPTURED, Entry
from memoir.rewrite.evidence import grounded
from memoir.rewrite.quotes import Quote, find_quote
from memoir.rewrite.reply import Line, Reply, Unusable
from memoir.rewrite.request import Request, shown_text
from memoir.text.compare import fingerprint, names, shared
from memoir.text.words import key_words

SMALLEST_GUARDED_BOOK = 6


class Match(NamedTuple):
    line: Line  # its text is empty if it only repeats the entry's
    sources: list[Entry]  # as the model saw them; none for a new entry
    quote: Quote | None


def match_lines(request: Request, reply: Reply) -> list[Match]:
    """Each entry is matched once: a second line with its number counts as new text."""
    numbered = dict(enumerate(request.entries, 1))
    by_text: dict[str, list[int]] = {}
    for number, entry in numbered.items():
        by_text.setdefault(fingerprint(shown_text(entry)), []).append(number)
    used: set[int] = set()
    matches = []
    for line in reply.lines:
        line = _with_loose_number(line, numbered)
        same = by_text.get(fingerprint(line.text), []) if line.text else []
        numbers = [number for number in dict.fromkeys(line.numbers) if number in numbered]
        quote = find_quote(line.said, request.messages, request.earlier) if line.said else None
        # Known text under a wrong number, or none, is that entry: weak models renumber.
        if same and not set(same) & set(numbers) and len(numbers) < 2 and not (numbers and quote) and line.mark == "":
            numbers = [number for number in same if number not in used][:1] if not _is_declared_new(line) else []
        elif same and not numbers and line.mark:
            numbers = same[:1]
        sources = [numbered[number] for number in numbers if number not in used]
        used.update(numbers)
        if (len(sources) == 1 and line.text == shown_text(sources[0])) or (line.mark and sources):
            line = replace(line, text="")
        if line.text and not line.mark:
            matches.append(Match(line, sources, quote))
        else:
            matches += [Match(line, [source], quote) for source in sources]
    return matches


def _is_declared_new(line: Line) -> bool:
    return line.bracketed and not line.numbers


def _with_loose_number(line: Line, numbered: dict[int, Entry]) -> Line:
    """Reads "4: text" and "4 text" as "[4] text", if the text is like entry 4's."""
    found = None if line.bracketed else re.fullmatch(r"\(?(\d{1,6})([.:)]?) (.+)", line.text)
    entry = numbered.get(int(found[1])) if found else None
    if found and entry and line.text != shown_text(entry):
        is_like = found[2] or grounded(key_words(entry.text), key_words(found[3]))
        return replace(line, numbers=[int(found[1])], text=found[3]) if is_like else line
    return line


def check_shrink(request: Request, matches: list[Match]) -> None:
    """Refuse a reply in which less than half of the book remains.

    An entry that is retired on words about it remains accounted for, so that a cancelled project can go.
    """
    book = {entry.id for entry in request.book if entry.src != CAPTURED}
    spoken_of = key_words(" ".join(m.text for m in [*request.earlier, *request.messages] if m.role == "user"))
    remaining = {
        source.id for match in matches for source in match.sources if _remains(source, match, spoken_of)
    } & book
    if len(book) >= SMALLEST_GUARDED_BOOK and 2 * len(remaining) < len(book):
        raise Unusable(f"the reply keeps only {len(remaining)} of the book's {len(book)} entries")


def _remains(source: Entry, match: Match, spoken_of: frozenset[str]) -> bool:
    if match.line.mark == "archive":
        return False
    if match.line.mark or len(match.sources) > 1:
        about = key_words(f"{match.line.text} {match.quote.sentence if match.quote else ''}")
        # "That one is cancelled" names nothing, but the talk around it does.
        subject = key_words(source.section) | names(f"x {source.text}") if match.quote else frozenset()
        return shared(key_words(source.text), about) + shared(subject, about | spoken_of) > 0
    return True
