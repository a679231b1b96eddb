"""The files and folders that a turn's shell lines name. No program's syntax is known, so any word may be one."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import iglob

from memoir.text.commands import commands_of

# Of one turn, so that the hook's time is bounded.
MOST_CHARS, MOST_WORDS, MOST_PATHS = 1_000_000, 20_000, 1000
_LONGEST_PATH = 1024
# What may be a path inside a word or a script: `--file=PATH`, `-v PATH:/src`, `open('PATH')`.
_PIECE = r"""(?:\b[A-Za-z]:(?=\\))?[^\s'"`=:,;|&<>(){}]+"""
_BEFORE_PATH = r"^(?:-[A-Za-z]|@)(?=[./~])"  # `-I../include`, `curl -d @../body.json`


def paths_named_in(commands: Iterable[tuple[str, str]]) -> set[str] | None:
    """`commands` has each line after the folder that it ran in. None if they are too much to look through."""
    words: set[tuple[str, str, bool]] = set()
    chars = 0
    for folder, line in commands:
        if (chars := chars + len(line)) > MOST_CHARS:
            return None
        words.update(_words_of(line, _expanded(folder, folder)))
        if len(words) > MOST_WORDS:
            return None
    paths: set[str] = set()
    for word in words:
        for path in _paths_for(*word):
            paths.add(path)
            if len(paths) > MOST_PATHS:
                return None
    return paths


def _words_of(line: str, start: str) -> Iterator[tuple[str, str, bool]]:
    """Each with a folder that it may be relative to, and whether it is a whole argument."""
    line = line.replace("${HOME}", "$HOME").replace("${PWD}", "$PWD")
    folder = start
    yield start, os.curdir, True
    for words in commands_of(line):
        for base in {start, folder}:  # a `cd` may have ended with its subshell
            for word in words:
                yield from ((base, whole, True) for whole in (word, word.partition("=")[2]))
        if words[0] in ("cd", "pushd"):
            target = _expanded(words[-1] if words[1:] else "~", folder)
            folder = os.path.normpath(os.path.join(folder, target))[:_LONGEST_PATH]
    # Also what is no argument of its own: assignments, scripts and here-documents. There it takes a slash.
    for piece in set(re.findall(_PIECE, line)):
        if "/" in piece or os.sep in piece:
            yield from ((base, piece, False) for base in {start, folder})


def _paths_for(folder: str, word: str, is_argument: bool) -> Iterator[str]:
    if not (word and len(word) <= _LONGEST_PATH and word.isprintable()):
        return
    word = _expanded(re.sub(_BEFORE_PATH, "", word), folder)
    path = os.path.normpath(os.path.join(folder, word))
    if "/" in word and (wild := re.match(r"[^*?]*[*?][^/]*", path)):
        yield from iglob(wild[0] + os.sep)  # the first wildcard only, which costs one folder's listing
    there = path
    while not os.path.exists(there) and there != os.path.dirname(there):
        there = os.path.dirname(there)
    # What is gone counts only if it is plainly a path, as `origin/client-fix` and `/api/client-list` are not.
    is_plain = is_argument and (word.startswith("../") or os.path.isabs(word)) and there != os.path.dirname(there)
    if is_plain and "\0" not in path:
        yield path
    yield there


def _expanded(word: str, folder: str) -> str:
    if not word.isprintable():
        return word
    return os.path.expanduser(re.sub(r"^\$HOME\b", "~", word)).replace("$PWD", folder, 1)
