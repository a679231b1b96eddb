"""What earlier imports of a source brought, as the history has it, and which of that the source has since dropped."""

import os
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from memoir.book.changes import Cause
from memoir.book.model import TYPED, Entry
from memoir.store.draft import Draft
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.text.message import digest
from memoir.text.words import key_words
from memoir.transfer.formats.source import Source, label

SOURCE = "Source"  # the trailer of an import's commit that says which file or folder it read
_ALIKE = 0.6
_MOST_COMPARISONS = 10_000


class Earlier(NamedTuple):
    ids: set[str]  # added by imports of this very path
    namesakes: list[set[str]]  # added by each import of a file of this name whose path was not recorded
    retired: set[str]  # whatever a rewrite has retired or merged


def source_id(path: Path) -> str:
    """A hash, since the history is no place for the owner's folder names."""
    return digest(os.path.realpath(path))


def read_earlier(layout: Layout, path: Path) -> Earlier:
    git, earlier, trailer = Git.find(layout), Earlier(set(), [], set()), f"\n{SOURCE}: {source_id(path)}\n"
    patterns = ("--grep=^retired ", "--grep=^merged ", "--grep=^Import ")
    log = git.run("log", "-z", "--format=%B", *patterns) if git and git.head() else b""
    for message in log.decode(errors="replace").split("\0"):
        earlier.retired.update(re.findall(r"(?m)^(?:retired|merged) ([\w-]+):", message))
        added = set(re.findall(r"(?m)^added ([\w-]+):", message))
        if trailer in message:
            earlier.ids.update(added)
        elif message.startswith(f"Import {label(path.name)}: ") and f"\n{SOURCE}: " not in message:
            earlier.namesakes.append(added)
    return earlier


def drop_outdated(draft: Draft, source: Source, earlier: Earlier, kept: set[str], fresh: list[Entry]) -> list[Entry]:
    """Take out the entries that the source no longer has, and return them.

    One that a new line rewords is removed. Any other is only archived, since the owner may have trimmed the file
    because memoir has it now. What the owner has pinned, typed or said again stays.
    """
    if source.format == "memoir":  # a book's entries keep their ids, and another book may be behind this one
        return []
    # Many files are called MEMORY.md, so a namesake counts only if much of it is still here.
    ids = earlier.ids.union(*(added for added in earlier.namesakes if 2 * len(added & kept) >= len(added)))
    gone = [entry for id, entry in draft.entries.items() if id in ids and id not in kept]
    reworded = _reworded(gone, fresh)
    outdated = []
    for entry in gone:
        if entry.pin or entry.said or entry.src == TYPED:
            if entry.id in reworded:
                source.skip(entry.id, entry.text, "the source has changed it, but it is pinned or in your own words")
        elif entry.id in reworded:
            draft.remove(entry.id, Cause("removed"), merged_into=reworded[entry.id])
            outdated.append(entry._replace(archived=False))
        elif not entry.archived and source.is_whole:
            outdated.append(draft.put(entry._replace(archived=True)))
    return outdated


def _reworded(gone: list[Entry], fresh: list[Entry]) -> dict[str, str]:
    """For each old entry that has a successor among the new ones, that one's id."""
    if len(gone) * len(fresh) > _MOST_COMPARISONS:
        return {}
    words = {entry.id: key_words(entry.text) for entry in (*gone, *fresh)}
    successors = {}
    for old in gone:
        likeness = {new.id: _likeness(old.text, new.text) for new in fresh if words[old.id] & words[new.id]}
        if likeness and max(likeness.values()) >= _ALIKE:
            successors[old.id] = max(likeness, key=likeness.__getitem__)
    return successors


def _likeness(old: str, new: str) -> float:
    matcher = SequenceMatcher(None, old.casefold(), new.casefold(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
