"""Everything that an entry ever said, and how to take it out of a page, a commit message or a conversation."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from memoir.book.comment import unescape
from memoir.book.escaping import typed_form
from memoir.book.model import Entries, Entry, derive_id
from memoir.book.writer import with_entries
from memoir.errors import InvalidInput
from memoir.store.changelog import is_versioned_page
from memoir.store.forgetting import BETWEEN_QUOTES, Forgotten, Tombstone
from memoir.store.git import Git
from memoir.store.journal import decoded
from memoir.store.pages import page_of
from memoir.text.compare import fingerprint
from memoir.text.repeats import pattern_of, values_of
from memoir.text.secrets import secret_spans
from memoir.text.sentences import one_line, sentence_spans
from memoir.text.words import key_words

MARK = "[purged]"
_SHORTEST_CLIP = 12
_BOOKKEEPING = r"(?:By|Entries|Undoes|Consumed|Purged|Source|Took|Checkout): "
_BESIDE_THE_TEXT = ("run", "error", "path", "about", "tags", "extra")

_BATCH = 200  # versions of files held in memory at once


class Traces:
    """`versions` are all the states of an entry, newest first, under every id that it had.

    Their words and the `quotes` are erased only in the projects with these `keys`, and outside any; with no keys,
    everywhere. `text` is what the owner asked for, if not the entry itself. It goes letter for letter, and like a
    secret it goes everywhere.
    """

    def __init__(self, versions: Collection[Entry], quotes: Iterable[str], keys: Collection[str], text: str) -> None:
        self.versions = list({(entry.id, entry.text): entry for entry in versions}.values())
        self.ids, self.keys = {entry.id for entry in versions}, keys
        self.wordings = list(dict.fromkeys(entry.text for entry in versions))
        errors = (error for entry in versions for error in entry.error if len(error) >= _SHORTEST_CLIP)
        evidence = [*(passage for entry in versions for passage in (entry.said, entry.found)), *errors, *quotes]
        parts = (part.strip() for quote in evidence for part in quote.split(BETWEEN_QUOTES))
        self.quotes = [part for part in dict.fromkeys(parts) if part != MARK and key_words(part)]  # not "Yes."
        secrets = [secret for one in (*self.wordings, *self.quotes) for secret in secrets_in(one)]
        self.literals = list(dict.fromkeys(filter(None, [text, *secrets])))
        self.erased: dict[str, None] = {}  # each sentence of talk that has been changed so far, as it was
        self._facts = Forgotten(Tombstone.of(entry, 0.0) for entry in self.versions)
        self._texts = [one_line(text).strip("…") for text in (*self.wordings, *self.quotes)]
        self._whole, self._everywhere = pattern_of(self._texts), pattern_of(self.literals)
        self._within_reach = pattern_of([*self._texts, *self.literals])
        self._is_quote = cache(lambda text, project: self.without_in_talk(text, project) != text)

    def reaches(self, project: str) -> bool:
        return not (self.keys and project) or project in self.keys

    def occur_in(self, text: str) -> bool:
        return bool(self._within_reach.search(text))

    def without_in_entry(self, entry: Entry) -> Entry:
        """Another entry without a quote or a cue that has the words, as when one sentence supports several."""
        if self._is_quote(entry.said, entry.project):
            entry = entry._replace(said="")
        if self._is_quote(entry.found, entry.project):
            entry = entry._replace(found=MARK)  # its `found` is what makes it a finding, which agents trust less
        for name in _BESIDE_THE_TEXT:
            # A tag or a command may well be one word of the entry. It says nothing of the fact then.
            if any(map(self._everywhere.search, values := getattr(entry, name))) or any(map(self._states, values)):
                kept: Any = tuple(v for v in values if not (self._everywhere.search(v) or self._states(v)))
                entry = entry._replace(**{name: kept})
        return entry._replace(stop=False) if entry.stop and not (entry.run or entry.path) else entry

    def without_in_talk(self, text: str, project: str = "") -> str:
        """With a mark for the words, and for each sentence that restates the fact or is a cut-off part of it."""
        rest = text
        if self.versions and self.reaches(project):
            rest = self._whole.sub(MARK, text)
            for start, end in reversed(sentence_spans(rest)):
                clip = one_line(rest[start:end]).strip("…")
                is_clip = len(clip) >= _SHORTEST_CLIP and any(clip in whole for whole in self._texts)
                if is_clip or self._facts.restated(clip):
                    rest = rest[:start] + MARK + rest[end:]
        # Single words go last, since a sentence without them would no longer be seen to restate the fact.
        rest = self._pattern_for(project).sub(MARK, rest)
        if rest != text:
            sentences = (text[start:end] for start, end in sentence_spans(text))
            self.erased |= {one_line(sentence): None for sentence in sentences if sentence not in rest}
        return rest

    def without_in_file(self, path: str, text: str, live_lines: Collection[str]) -> str:
        """A past version of a file without the entry. A line that the book still has is the owner's, and stays."""
        with suppress(InvalidInput):
            if path.lower().endswith(".md") and self._may_be_in_page(text):
                page = page_of(path, text)
                entries = page.entries
                kept = {id: self.without_in_entry(entry) for id, entry in entries.items() if id not in self.ids}
                text = with_entries(page, kept).text if kept != entries else text
        # A file that names only other projects is theirs.
        keys = [key for keys in re.findall(r"<!--\s*memoir project=([^\s|]+)", text) for key in keys.split(",")]
        is_reached = not keys or any(map(self.reaches, keys))
        return _replaced(self._within_reach if is_reached else self._everywhere, text, live_lines)

    def without_literals(self, text: str) -> str:
        """A file of the book as it is now."""
        return _replaced(self._everywhere, text, ())

    def without_in_message(self, message: str, live: Entries) -> str:
        """A commit message without the entry's lines and words. `live` tells the project of another entry's line."""
        ids = "|".join(map(re.escape, self.ids)) or "(?!)"
        lines = re.sub(rf"(?m)^[a-z]+ (?:{ids}):.*\n(?:  said: .*\n)?", "", message).split("\n")
        project = ""
        for number, line in enumerate(lines):
            if quoted := re.match(r"(  (?:said|on): )(.*)", line):
                lines[number] = quoted[1] + self.without_in_talk(quoted[2], project)
            elif not re.match(_BOOKKEEPING, line):
                about = re.match(r"(?:[a-z]+ ([\w-]+):)?", line)
                start = about.end() if about else 0
                project = live[about[1]].project if about and about[1] in live else ""
                lines[number] = line[:start] + self._pattern_for(project).sub(MARK, line[start:])
        return "\n".join(lines)

    def _pattern_for(self, project: str) -> re.Pattern[str]:
        return self._within_reach if self.reaches(project) else self._everywhere

    def _states(self, text: str) -> bool:
        return any(one_line(wording).rstrip(".").casefold() in text.casefold() for wording in self.wordings)

    def _may_be_in_page(self, text: str) -> bool:
        """A quick test before parsing, since parsing every version of every file would take minutes."""
        if any(id in text for id in self.ids) or any(
            longest_word(one) in text for one in (*self.wordings, *self.literals)
        ):
            return True
        quotes = re.findall(r"(?m)(?:said|found)=(.*?)(?: \|| -->|$)", text)
        return any(self._is_quote(unescape(quote), "") for quote in quotes)


def secrets_in(text: str) -> list[str]:
    """Those that are worth looking for elsewhere. A plain word would be found in talk about anything."""
    values = (value for start, end in secret_spans(text) for value in values_of(text[start:end]))
    return [value for value in values if len(value) >= 6 and not value.isalpha()]


def _replaced(pattern: re.Pattern[str], text: str, kept_lines: Collection[str]) -> str:
    def erased(found: re.Match[str]) -> str:
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start())
        # In memoir's comment a plain word is a key or a value such as "high". Quotes and cues have been dealt with.
        is_format = "<!-- memoir" in text[start : found.end()] and re.fullmatch(r"[a-z]+|[\da-f-]+", found[0])
        return found[0] if is_format or text[start : end if end >= 0 else None].strip() in kept_lines else MARK

    return pattern.sub(erased, text)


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

    def versions_of(
        self, entries: Collection[Entry], live: Entries, keys: Collection[str]
    ) -> tuple[list[Entry], list[str]]:
        """The entries in all their versions, and the sentences that caused their changes.

        It follows them back through rewordings, merges, and other ids that their text has had under these keys.
        """

        def is_near(other: Entry) -> bool:
            return other.project in ("", *keys) if keys else not other.project

        last = {typed_form(entry.text) for entry in entries if entry.id in live}
        twins = [other for other in live.values() if is_near(other) and typed_form(other.text) in last]
        versions = dict.fromkeys([*entries, *twins])
        count = 0
        while count < len(versions):  # until a round finds nothing new
            count = len(versions)
            ids, texts = {one.id for one in versions}, {one.text for one in versions}
            cues, prints = ids | set(map(longest_word, texts)), set(map(fingerprint, texts))
            for one in dict.fromkeys(self.entries(re.compile("|".join(map(re.escape, cues))).search)):
                if one.id in ids or (one.id not in live and is_near(one) and fingerprint(one.text) in prints):
                    versions[one] = None
            versions |= dict.fromkeys(one for one in self._ancestors(ids) if one.id not in live)
        listed = "|".join(re.escape(one.id) for one in versions)
        causes = re.compile(rf"(?m)^[a-z]+ (?:{listed}):.*\n  said: (.*)")
        return list(versions), [said for commit in self.commits for said in causes.findall(commit.message)]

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
