"""What the message of a pushed commit tells other machines: when each text was written, and why entries went."""

import re
from collections.abc import Mapping

from memoir.book.changes import Cause, EntryChange, compare
from memoir.book.model import Entries
from memoir.store.changelog import commit_message
from memoir.store.forgetting import parse_tombstones
from memoir.store.git import Git
from memoir.store.layout import FORGOTTEN
from memoir.sync.books import entries_of, read_pages
from memoir.sync.remote import Files, differing, lines_of
from memoir.sync.state import messages

_MOMENTS = "Moments"
_REWORDING, _REMOVING = ("reworded", "merged"), ("retired", "merged", "removed")


def describe(
    subject: str, before: Files, after: Files, moments: Mapping[str, float], git: Git | None, *selection: str
) -> tuple[list[EntryChange], str]:
    """What changes between two books, and a message for that. `selection` picks the commits of `git` that did it."""
    paths = differing(before, after)
    old, new = (entries_of(read_pages(files, paths)) for files in (before, after))
    changes = compare(old, new, find_causes(old, new, after, git, *selection))
    stamps = " ".join(f"{c.entry.id}={moments[c.entry.id]:.3f}" for c in changes if c.after and c.entry.id in moments)
    return changes, f"{commit_message(subject, changes, [], {'By': 'sync'})}{_MOMENTS}: {stamps}\n"


def find_causes(before: Entries, after: Entries, book: Files, git: Git | None, *selection: str) -> dict[str, Cause]:
    """Why entries went or were reworded, as the book's tombstones and the selected commits have it."""
    ids = {id for id, entry in before.items() if id not in after or after[id].text != entry.text}
    causes = {}
    if git and ids and selection and all(selection):
        log = git.text("log", "--topo-order", "--reverse", "--format=%B", *selection, "--")
        for kind, id, said in re.findall(r"(?m)^([a-z]+) ([\w-]+):.*(?:\n  said: (.*))?", log):
            if id in ids and kind in (_REWORDING if id in after else _REMOVING):
                causes[id] = Cause(kind, said)
    tombstones = parse_tombstones(lines_of(book, FORGOTTEN))
    return causes | {id: Cause("forgotten") for id in ids & tombstones.keys()}


def read_moments(git: Git, commits: str) -> dict[str, float]:
    """When each text was written, by entry id, as the messages of these commits say."""
    stamps = " ".join(re.findall(rf"(?m)^{_MOMENTS}: (.*)", messages(git, commits)))
    return {id: float(at) for id, at in re.findall(r"([\w-]+)=(\d{1,10}\.\d+)", stamps)}
