"""Changes as commits: the message that a transaction writes, and reading the history back."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.book.changes import CategoryChange, Cause, EntryChange, Overruled, compare, compare_categories, tally
from memoir.book.model import Category, Entries
from memoir.book.names import ARCHIVE, is_page
from memoir.errors import InvalidInput
from memoir.store.git import Git
from memoir.store.journal import Write, decoded
from memoir.store.pages import page_of
from memoir.text.secrets import mask
from memoir.text.sentences import encodable, one_line, shorten
from memoir.text.times import iso

UPKEEP = "Upkeep"  # the trailer of a change that nobody asked for, and that a plain `undo` passes over
_LISTED_ENTRIES = 200
_NO_TEXT = ("forgotten", "removed")
_Version = tuple[dict[str, Category], Entries]  # of one file: its category, unless it is archived, and its entries


class Change(NamedTuple):
    """One commit. Read it by attribute: later releases may add fields."""

    id: str
    time: float
    who: str
    subject: str
    entries: list[EntryChange]
    overruled: list[Overruled]
    trailers: dict[str, str]
    writes: list[Write]
    categories: Sequence[CategoryChange] = ()

    @property
    def session(self) -> str:
        return self.trailers.get("Session", "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": iso(self.time),
            "who": self.who,
            "subject": self.subject,
            "session": self.session,
            "entries": [change.to_dict() for change in self.entries],
            "categories": [change.to_dict() for change in self.categories],
            "overruled": [overruled._asdict() for overruled in self.overruled],
            "files": [write.path for write in self.writes],
        }


def commit_message(
    subject: str, changes: list[EntryChange], overruled: list[Overruled], trailers: Mapping[str, object]
) -> str:
    """Users' text is put on one line, behind a word of ours, so that it cannot pass for a trailer."""
    body = []
    for number, change in enumerate(changes):
        is_quoted = number < _LISTED_ENTRIES and change.kind not in _NO_TEXT
        text = shorten(mask(change.entry.text), 400) if is_quoted else ""
        body.append(f"{change.kind} {change.entry.id}: {text}")
        if change.said:
            body.append(f"  said: {one_line(mask(change.said))}")
    for guard, text, reason in overruled:
        body += [f"overruled by {guard}: {one_line(mask(reason))}", f"  on: {shorten(mask(text), 120)}"]
    footer = [f"{key}: {shorten(mask(str(value)), 300)}" for key, value in trailers.items() if value != ""]
    summary = ": ".join(filter(None, (one_line(mask(subject)), tally(changes))))
    return "\n\n".join(filter(None, (summary, "\n".join(body), "\n".join(footer)))) + "\n"


def read_changes(git: Git, *selection: str, files: bool = True, paths: Sequence[str] = ()) -> list[Change]:
    """The commits that `git log` selects, newest first. Without `files`, only what their messages say."""
    detail = ("--raw", "--no-abbrev", "--no-renames", "--diff-merges=first-parent") if files else ()
    output = git.run("log", "-z", "--first-parent", "--format=%x01%H %at %an%n%B", *detail, *selection, "--", *paths)
    commits = [commit.split(b"\0") for commit in (b"\0" + output).split(b"\0\x01")[1:]]
    raws = [[(r.split()[2:4], os.fsdecode(p)) for r, p in zip(c[1::2], c[2::2], strict=False) if p] for c in commits]
    names = [name.decode() for raw in raws for pair, _ in raw for name in pair]
    blobs = git.read_blobs(names) if names else {}
    parsed: dict[tuple[str, str], _Version] = {}
    changes = []
    for commit, raw in zip(commits, raws, strict=True):
        writes = [Write(path, *(decoded(blobs.get(name.decode())) for name in pair)) for pair, path in raw]
        changes.append(_change(commit[0].decode(errors="replace"), writes, parsed))
    return changes


def unified_diff(writes: list[Write]) -> str:
    lines: list[str] = []
    for write in writes:
        before, after = ((text or "").splitlines() for text in (write.before, write.after))
        lines += difflib.unified_diff(before, after, f"a/{write.path}", f"b/{write.path}", n=2, lineterm="")
    return encodable("".join(f"{line}\n" for line in lines))


def is_versioned_page(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in ("", ARCHIVE) and is_page(name)


def _change(text: str, writes: list[Write], parsed: dict[tuple[str, str], _Version]) -> Change:
    header, subject, body = [*text.split("\n", 2), "", ""][:3]
    id, time, author = header.split(" ", 2)
    causes = {m[2]: Cause(m[1], m[3] or "") for m in re.finditer(r"(?m)^([a-z]+) ([\w-]+):.*(?:\n  said: (.*))?", body)}
    overruled = [Overruled(m[1], m[3], m[2]) for m in re.finditer(r"(?m)^overruled by (\w+): (.*)\n  on: ?(.*)", body)]
    trailers = dict(re.findall(r"(?m)^([A-Z][a-z]+): (.*)", body))
    old_categories, before = _side({write.path: write.before for write in writes}, parsed)
    new_categories, after = _side({write.path: write.after for write in writes}, parsed)
    entries, categories = compare(before, after, causes), compare_categories(old_categories, new_categories)
    who = trailers.get("By", author)
    return Change(id[:8], float(time), who, subject, entries, overruled, trailers, writes, categories)


def _side(texts: Mapping[str, str | None], parsed: dict[tuple[str, str], _Version]) -> _Version:
    """The categories and entries in these files. `parsed` keeps each version for the next commit."""
    categories: dict[str, Category] = {}
    entries: Entries = {}
    for path, text in texts.items():
        if text is None or not is_versioned_page(path):
            continue
        if (path, text) not in parsed:
            parsed[path, text] = {}, {}
            with suppress(InvalidInput):
                page = page_of(path, text)
                parsed[path, text] = {} if page.archived else {page.category.name: page.category}, page.entries
        categories |= parsed[path, text][0]
        entries |= parsed[path, text][1]
    return categories, entries
