"""Everything that an entry ever said, and how to take it out of a page, a commit message or a conversation."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from memoir.book.comment import unescape
from memoir.book.model import Entries, Entry, derive_id
from memoir.book.writer import with_entries
from memoir.errors import InvalidInput
from memoir.store.changelog import is_versioned_page
from memoir.store.forgetting import Tombstone
from memoir.store.git import Git
from memoir.store.journal import decoded
from memoir.store.pages import page_of
from memoir.text.compare import fingerprint
from memoir.text.sentences import one_line, sentence_spans
from memoir.text.words import key_words

MARK = "[purged]"
_SHORTEST_CLIP = 12
_BETWEEN_QUOTES = " … "  # where several support one entry
_BOOKKEEPING = r"(?:By|Entries|Undoes|Consumed|Purged|Source): "

_BATCH = 200  # versions of files held in memory at once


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


class Commit(NamedTuple):
    id: str
    message: str
    files: list[tuple[str, str, str]]  # the path, and its blob before and after


class Past:
    """The commits, newest first. Without a repository there are none."""

    def __init__(self, git: Git | None) -> None:
        self._git = git
        self._parsed: dict[str, Entries] = {}
        options = ("-z", "--all", "--reflog", "--raw", "--no-abbrev", "--no-renames", "--diff-merges=first-parent")
        output = git.run("log", *options, "--format=%x01%H%n%B") if git and git.head() else b""
        self.commits = []
        for record in (b"\0" + output).split(b"\0\x01")[1:]:
            head, *raw = record.split(b"\0")
            id, _, message = head.decode(errors="replace").partition("\n")
            pairs = ((about.decode().split(), path) for about, path in zip(raw[::2], raw[1::2], strict=False))
            self.commits.append(Commit(id, message, [(os.fsdecode(path), a[2], a[3]) for a, path in pairs]))

    def versions(self) -> Iterator[tuple[str, str, str]]:
        """The blob, path and text of every version of every file."""
        paths = {after: path for commit in self.commits for path, _, after in commit.files}
        blobs = list(paths)
        for start in range(0, len(blobs), _BATCH):
            contents = self._git.read_blobs(blobs[start : start + _BATCH]) if self._git else {}
            yield from ((blob, paths[blob], decoded(content) or "") for blob, content in contents.items())

    def entries(self, may_hold: Callable[[str], object]) -> Iterator[Entry]:
        """The entries of each past page for whose text `may_hold` is true. Parsing all would take minutes."""
        for blob, path, text in self.versions():
            if blob not in self._parsed and is_versioned_page(path) and may_hold(text):
                self._parse(blob, path, text)
            yield from self._parsed.get(blob, {}).values()

    def traces(self, entry: Entry, live: Entries) -> Traces:
        """Follows the entry back through rewordings, merges, and other ids that its text has had."""
        last = fingerprint(entry.text)
        twins = [other for other in live.values() if entry.id in live and fingerprint(other.text) == last]
        versions = dict.fromkeys([entry, *twins])
        count = 0
        while count < len(versions):  # until a round finds nothing new
            count = len(versions)
            ids, texts = {one.id for one in versions}, {one.text for one in versions}
            cues, prints = ids | set(map(longest_word, texts)), set(map(fingerprint, texts))
            for one in dict.fromkeys(self.entries(re.compile("|".join(map(re.escape, cues))).search)):
                if one.id in ids or (one.id not in live and fingerprint(one.text) in prints):
                    versions[one] = None
            versions |= dict.fromkeys(one for one in self._ancestors(ids) if one.id not in live)
        listed = "|".join(re.escape(one.id) for one in versions)
        causes = re.compile(rf"(?m)^[a-z]+ (?:{listed}):.*\n  said: (.*)")
        return Traces(versions, [said for commit in self.commits for said in causes.findall(commit.message)])

    def _ancestors(self, ids: set[str]) -> Iterator[Entry]:
        """The entries that these came from: those merged into them, and bullets with no comment that were reworded."""
        for commit in self.commits:
            if not any(ids & self._parsed.get(after, {}).keys() for _, _, after in commit.files):
                continue
            before, after = (self._side(commit, side) for side in (1, 2))
            merged = set(re.findall(r"(?m)^merged ([\w-]+):", commit.message))
            gone = [entry for id, entry in before.items() if id not in after]
            for new in (
                after[id] for id in ids & after.keys() if id not in before or before[id].text != after[id].text
            ):
                for old in gone:
                    if old.id in merged and 2 * len((had := key_words(old.text)) & key_words(new.text)) >= len(had):
                        yield old
                if new.id not in before:
                    bare = {e.text: e for e in gone if e.id == derive_id(e.text) and e.category == new.category}
                    yield from (bare[text] for text in get_close_matches(new.text, bare, n=1))

    def _side(self, commit: Commit, side: int) -> Entries:
        """The entries of the pages that a commit changed, as they were before it (1) or after it (2)."""
        paths = {file[side]: file[0] for file in commit.files if is_versioned_page(file[0])}
        if self._git and (unread := [blob for blob in paths if blob not in self._parsed and blob.strip("0")]):
            for blob, content in self._git.read_blobs(unread).items():
                self._parse(blob, paths[blob], decoded(content) or "")
        return {id: entry for blob in paths for id, entry in self._parsed.get(blob, {}).items()}

    def _parse(self, blob: str, path: str, text: str) -> None:
        self._parsed[blob] = {}
        with suppress(InvalidInput):
            self._parsed[blob] = page_of(path, text).entries
