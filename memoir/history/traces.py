"""Everything that an entry ever said, and how to take it out of a page, a commit message or a conversation."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from memoir.book.comment import unescape
from memoir.book.model import Entry
from memoir.book.writer import with_entries
from memoir.errors import InvalidInput
from memoir.store.pages import page_of
from memoir.store.tombstones import Tombstone
from memoir.text.sentences import one_line, sentence_spans
from memoir.text.words import key_words

MARK = "[purged]"
_SHORTEST_CLIP = 12
_BETWEEN_QUOTES = " … "  # where several support one entry
_BOOKKEEPING = r"(?:By|Entries|Undoes|Consumed|Purged|Source): "


class Traces:
    def __init__(self, versions: Collection[Entry], quotes: Collection[str]) -> None:
        """`versions` are all the states of the entry, newest first, under every id that it had."""
        self.versions = list({(entry.id, entry.text): entry for entry in versions}.values())
        self.ids = {entry.id for entry in versions}
        self.wordings = list(dict.fromkeys(entry.text for entry in versions))
        evidence = [*(entry.said for entry in versions), *(entry.found for entry in versions), *quotes]
        parts = (part.strip() for quote in evidence for part in quote.split(_BETWEEN_QUOTES))
        self.quotes = [part for part in dict.fromkeys(parts) if part not in ("", MARK)]
        self._facts = [Tombstone.of(entry, 0.0) for entry in self.versions]
        self._texts = [one_line(text).strip("…") for text in (*self.wordings, *self.quotes)]
        self._key_words = {word for text in self._texts for word in key_words(text) or [text.casefold()]}
        self._judged: dict[str, bool] = {}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """The texts in any letter case and spacing, without their closing stop, and never as part of a word."""
        shapes = []
        for text in sorted(filter(None, self._texts), key=len, reverse=True):
            core = text.rstrip(".!?。！？") or text
            shape = r"\s+".join(map(re.escape, core.split()))
            if re.match(r"[A-Za-z0-9]", core[0]):
                shape = f"(?<![a-z0-9]){shape}"
            if re.match(r"[A-Za-z0-9]", core[-1]):
                shape = f"{shape}(?![a-z0-9])"
            shapes.append(shape)
        return re.compile("|".join(shapes) or "(?!)", re.IGNORECASE)

    def occur_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def touch(self, word: str) -> bool:
        """Whether this one word is a key word of the texts."""
        return any(not key_words(word).isdisjoint(key_words(text)) for text in self._texts)

    def without_in_evidence(self, entry: Entry) -> Entry:
        """Another entry without its quote if that has the words, as when one sentence supports several entries."""
        if self._is_quote(entry.said):
            entry = entry._replace(said="")
        # Its `found` is what makes it a finding, which agents trust less, so a mark stays.
        return entry._replace(found=MARK) if self._is_quote(entry.found) else entry

    def without_in_talk(self, text: str) -> str:
        """The text with a mark for each sentence that states the fact, in any words, or is a cut-off part of it."""
        text = self._pattern.sub(MARK, text)
        for start, end in reversed(sentence_spans(text)):
            sentence = text[start:end]
            clip = one_line(sentence).strip("…")
            is_clip = len(clip) >= _SHORTEST_CLIP and any(clip in whole for whole in self._texts)
            if is_clip or self._states_it(sentence):
                text = text[:start] + MARK + text[end:]
        return text

    def without_in_file(self, path: str, text: str, live_lines: Collection[str]) -> str:
        """A past version of a file without the entry. A line that the book still has is the owner's, and stays."""
        with suppress(InvalidInput):
            if path.lower().endswith(".md") and self._may_be_in_page(text):
                page = page_of(path, text)
                entries = page.entries
                kept = {id: self.without_in_evidence(entry) for id, entry in entries.items() if id not in self.ids}
                text = with_entries(page, kept).text if kept != entries else text

        def erased(found: re.Match[str]) -> str:
            start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start())
            return found[0] if text[start : end if end >= 0 else None].strip() in live_lines else MARK

        return self._pattern.sub(erased, text)

    def without_in_message(self, message: str) -> str:
        """A commit message without the entry's lines and words."""
        ids = "|".join(map(re.escape, self.ids)) or "(?!)"
        lines = re.sub(rf"(?m)^[a-z]+ (?:{ids}):.*\n(?:  said: .*\n)?", "", message).split("\n")
        for number, line in enumerate(lines):
            if quoted := re.match(r"(  (?:said|on): )(.*)", line):
                lines[number] = quoted[1] + self.without_in_talk(quoted[2])
            elif not re.match(_BOOKKEEPING, line):
                lines[number] = self._pattern.sub(MARK, line)
        return "\n".join(lines)

    def _may_be_in_page(self, text: str) -> bool:
        """A quick test before parsing, since parsing every version of every file would take minutes."""
        if any(id in text for id in self.ids) or any(longest_word(wording) in text for wording in self.wordings):
            return True
        quotes = re.findall(r"(?m)(?:said|found)=(.*?)(?: \|| -->|$)", text)
        return any(self._is_quote(unescape(quote)) for quote in quotes)

    def _states_it(self, sentence: str) -> bool:
        # Years of conversation go through here, and few sentences share a word with the entry.
        may_state_it = not self._key_words.isdisjoint(key_words(sentence) or [sentence.casefold()])
        return may_state_it and any(fact.covers(sentence) for fact in self._facts)

    def _is_quote(self, said: str) -> bool:
        if said not in self._judged:
            self._judged[said] = self.without_in_talk(said) != said
        return self._judged[said]


def longest_word(text: str) -> str:
    """A part of the text that a page holds as it is, however the text is escaped or wrapped there."""
    return max(re.findall(r"\w+", text), key=len, default="")
