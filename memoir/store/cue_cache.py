"""The cues that hold in a folder, in one small file, and which of them a tool call meets.

Tool hooks run some fifty times a session, and most find nothing. `quick_hook.py` settles that with this module
alone, so it imports only what costs next to nothing: the C halves of `json` and `hashlib`, and no `re` or `pathlib`.
"""

import os
import time
from _blake2 import blake2b
from _json import make_scanner

from memoir.text.commands import WRITES, commands_of, matches_command, matches_path, plain_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NAMED = "named"  # the kind of cue that a file in backticks is
Cue = tuple[str, str, str, bool]  # its entry's id, its kind, its text, and whether it stops a call
_READERS = ("cat", "sed", "head", "tail", "nl", "less", "bat", "grep", "rg")  # Codex reads files with nothing else
_WRITERS = (WRITES, "rm", "mv", "tee", "truncate")
_MAX_PATHS = 100


class ToolUse:
    """One use of a tool. `output` is None before it has run."""

    def __init__(
        self, folder: str, command: str, output: str | None, paths: list[str], edits: bool, home: str, roams: bool
    ) -> None:
        """The call belongs to the repository of its files, else to that of `folder`, else to the session's `home`.

        If the session `roams` above several repositories, what its command turns to counts as well.
        """
        self.commands, self.output = commands_of(command), output and plain_output(output)
        here = os.path.realpath(folder or ".")
        moved = next((os.path.join(here, words[1]) for words in self.commands if words[0] == "cd" and words[1:]), here)
        named = _files(here, paths)
        read = [file for file in _files(moved, self._arguments(_reads)) if os.path.isfile(file)]
        written = _files(moved, self._arguments(_writes))
        places = [*named, here, *([*read, *written, os.path.realpath(moved)] if roams else [])]
        self.root = next(filter(None, map(root_of, places)), "") or (here if roams else home) or here
        self.folder = here if (root_of(here) or here) == self.root else self.root
        self.edited = [path for file in named * edits + written if (path := _from_root(file, self.root))]
        self.paths = [path for file in named + read + written if (path := _from_root(file, self.root))]

    def _arguments(self, is_wanted: "Callable[[list[str]], bool]") -> list[str]:
        return [word for words in self.commands if is_wanted(words) for word in words[1:] if word[:1] != "-"]

    def meets(self, kind: str, cue: str) -> bool:
        if kind == "run":
            return matches_command(cue, self.commands)
        if kind == "error":
            return cue in (self.output or "")
        if kind == NAMED:
            return any(path == cue or path.endswith(f"/{cue}") for path in self.paths)
        return any(matches_path(cue, path) for path in self.paths)

    def is_stopped_by(self, kind: str, cue: str) -> bool:
        """Of a cue that it meets: reading a file does no harm, and after the call it is too late."""
        if self.output is not None:
            return False
        return kind == "run" or (kind == "path" and any(matches_path(cue, path) for path in self.edited))


def _reads(words: list[str]) -> bool:
    return words[0] in _READERS


def _writes(words: list[str]) -> bool:
    return words[0] in _WRITERS or (words[0] == "sed" and any(word.startswith(("-i", "--in-place")) for word in words))


def _files(folder: str, paths: list[str]) -> list[str]:
    return [os.path.realpath(os.path.join(folder, path)) for path in paths[:_MAX_PATHS] if path.isprintable()]


def root_of(place: str) -> str:
    """The top of the git work tree that holds this place, or nothing."""
    while not os.path.exists(os.path.join(place, ".git")):
        if (above := os.path.dirname(place)) == place:
            return ""
        place = above
    return place


def cache_path(book: str, folder: str) -> str:
    return os.path.join(book, ".memoir", "cues", _digest(folder))


def read_cues(book: str, call: ToolUse) -> list[Cue] | None:
    """None if there is no cache for the call's folder, or if anything that it came from has changed."""
    stored = _read_json(cache_path(book, call.folder))
    return stored["cues"] if stored.get("stamp") and stored["stamp"] == stamp_of(book, call) else None


def stamp_of(book: str, call: ToolUse) -> str:
    """Changes with the pages, the settings and the repository. Empty while one is too fresh for its times to tell."""
    files = [os.path.join(book, ".settings.json"), os.path.join(call.root, ".git", "config")]
    for folder in (book, os.path.join(book, "archive")):
        if os.path.isdir(folder):
            files += sorted([entry.path for entry in os.scandir(folder) if entry.name.lower().endswith(".md")])
    now, stamps = time.time_ns(), [call.root]
    for file in files:
        try:
            stat = os.stat(file)
        except OSError:
            continue
        tick = 50_000_000 if stat.st_mtime_ns % 1_000_000_000 else 2_000_000_000  # some file systems count seconds
        if abs(now - max(stat.st_mtime_ns, stat.st_ctime_ns)) < tick:
            return ""
        stamps.append(f"{file} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}")
    return _digest("\n".join(stamps))


def is_idle(
    book: str, session: str, agent: str, folder: str, command: str, output: str | None, paths: list[str]
) -> bool:
    """Whether memoir surely has nothing to say to this call. In doubt it may have."""
    state = _read_json(os.path.join(book, ".memoir", "sessions", _digest(session), "state.json"))
    home = state["project"][2] if state.get("project") else ""
    call = ToolUse(folder, command, output, paths, True, home, state.get("roams", False))
    if state.get("roams") and root_of(call.folder) and not state.get("entered", {}).get(call.root):
        return False
    is_new_agent = agent and agent not in state.get("agents", {})  # some hosts tell of one only by its calls
    if is_new_agent or (cues := read_cues(book, call)) is None:
        return False
    given = (state.get("agents", {}).get(agent) if agent else state.get("given")) or {}
    is_due = (
        stops or kind == "error" or given.get(id, "…").endswith("…")
        for id, kind, cue, stops in cues
        if call.meets(kind, cue)
    )
    return not any(is_due)


def parse_json(content: bytes) -> "dict[str, Any]":
    """Empty if it is no JSON object."""
    try:
        scan = make_scanner(_Decoding)  # type: ignore[arg-type]
        found = scan(content.decode().strip(), 0)[0]
    except Exception:  # without its Python half, the scanner cannot even name its own error
        return {}
    return found if isinstance(found, dict) else {}


class _Decoding:
    strict, object_hook, object_pairs_hook, parse_float, parse_int, parse_constant = (
        False,
        None,
        None,
        float,
        int,
        float,
    )


def _read_json(path: str) -> "dict[str, Any]":
    try:
        with open(path, "rb") as file:
            return parse_json(file.read())
    except OSError:
        return {}


def _from_root(file: str, root: str) -> str:
    """Empty for a file outside it."""
    top = os.path.join(root, "")
    return file[len(top) :].replace(os.sep, "/") if file.startswith(top) else ""


def _digest(text: str) -> str:
    """As `text.message.digest`, which would load `re`."""
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
