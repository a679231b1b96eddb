"""Every commit that a book's repository has, on any branch, and the entries that were ever in them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from memoir.book.model import Entries, Entry, derive_id
from memoir.errors import InvalidInput
from memoir.history.traces import Traces, longest_word
from memoir.store.changelog import is_versioned_page
from memoir.store.git import Git
from memoir.store.journal import decoded
from memoir.store.pages import page_of
from memoir.text.compare import fingerprint
from memoir.text.words import key_words

_BATCH = 200  # versions of files held in memory at once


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
