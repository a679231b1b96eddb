"""The versioned files of a book at one commit. A remote's paths and contents are not trusted."""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from memoir.book.names import checked_name, name_key, place_of
from memoir.book.parser import Page
from memoir.errors import InvalidInput
from memoir.store.changelog import is_versioned_page
from memoir.store.git import Git
from memoir.store.journal import decoded, encoded
from memoir.store.layout import LISTS, list_lines
from memoir.store.pages import MAX_PAGE_BYTES, page_of

Files = dict[str, str]  # text by path


class Tree(NamedTuple):
    files: Files
    problems: dict[str, str]  # why a file is not taken, by path


def read_tree(git: Git, commit: str) -> Tree:
    """The pages and lists in a commit, and none for an empty name. Other files are not read."""
    blobs, problems = {}, {}
    listing = git.run("ls-tree", "-r", "-l", "-z", "--full-tree", commit) if commit else b""
    for record in listing.split(b"\0")[:-1]:
        about, _, name = record.partition(b"\t")
        mode, _, id, size = about.decode().split()
        path = os.fsdecode(name)
        if path in LISTS or (is_versioned_page(path) and not path.startswith("/")):
            if problem := _problem(path, mode, size):
                problems[path] = f"{path}: {problem}"
            else:
                blobs[path] = id
    contents = git.read_blobs(blobs.values()) if blobs else {}
    return Tree({path: decoded(contents[id]) or "" for path, id in blobs.items()}, problems)


def differing(one: Files, two: Files) -> set[str]:
    return {path for path in one.keys() | two.keys() if one.get(path) != two.get(path)}


def changes_between(before: Files, after: Files) -> dict[str, str | None]:
    """The new text of each file that differs; None for one that is deleted."""
    return {path: after.get(path) for path in sorted(differing(before, after))}


def lines_of(files: Files, path: str) -> list[str]:
    """The lines of `.order` or `.forgotten`."""
    return list_lines(encoded(files.get(path)))


@cache
def parsed(path: str, text: str) -> Page:
    """A page that must not be altered. One sync looks at each version several times, and then clears this cache."""
    return page_of(path, text)


def flaw(path: str, text: str | None) -> str:
    """Why the text cannot be read as a page, if it cannot."""
    try:
        if path not in LISTS and text is not None:
            parsed(path, text)
    except InvalidInput as error:
        return str(error)
    return ""


def usable(base: Files, ours: Files, theirs: Files, left_out: Iterable[str]) -> tuple[Files, Files, Files]:
    """The three books without these paths, and the base without what could not be read then and was mended since."""
    keys = set(map(name_key, left_out))
    base, ours, theirs = ({p: text for p, text in f.items() if name_key(p) not in keys} for f in (base, ours, theirs))
    sound = {p: text for p, text in base.items() if text == ours.get(p) == theirs.get(p) or not flaw(p, text)}
    return sound, ours, theirs


def _problem(path: str, mode: str, size: str) -> str:
    if not mode.startswith("100"):
        return "it is a link, not a file"
    if int(size) > MAX_PAGE_BYTES:
        return f"it has {int(size):,} bytes; the limit is {MAX_PAGE_BYTES:,}"
    if re.search(r"[\\\x00-\x1f\ud800-\udfff]", path) or len(os.fsencode(path.rpartition("/")[2])) > 255:
        return "its name is not safe"
    try:
        if os.name == "nt" and path not in LISTS:
            checked_name(place_of(path)[0])
    except InvalidInput:
        return "its name is not allowed on Windows"
    return ""
