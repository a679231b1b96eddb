"""The agent that memory is chosen for: where it works, how much its host takes, and what it knows already."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from memoir.book.model import Entry
from memoir.errors import InvalidInput
from memoir.store.view import View
from memoir.text.encoding import decode
from memoir.text.words import fold

# Hosts cut a hook's output at 10,000 characters, and Codex at 10,000 bytes.
ROOM = 9500
_MAX_FILE_BYTES = 256 * 1024
_MARKUP = str.maketrans("", "", "*_`\\")
_ENDS = (". ", "! ", "? ", "。", "！", "？")


class Client(NamedTuple):
    """What is known of the program that holds a session."""

    instruction_files: tuple[str, ...] = ()  # those of a repository that it loads by itself
    counts_bytes: bool = True  # whether its limit on injected text is in bytes, not characters
    is_hook: bool = False  # a hook leaves slow work to the worker
    calls_remind: bool = False  # whether it is known to ask for reminders at each tool call
    # MCP does not tell a server which conversation it serves: the host's hooks record that, or nobody does.
    recorded_by: Literal["session", "hooks", "nobody"] = "session"


PROGRAM = Client()


class Audience:
    def __init__(self, view: View, client: Client, folder: str = "") -> None:
        self.view, self.project, self.now = view, view.project, view.now
        self.client, self._folder = client, folder

    def size_of(self, text: str) -> int:
        """As the host counts: in UTF-8 bytes, or in characters as JavaScript has them."""
        if text.isascii():
            return len(text)
        return (
            len(text.encode(errors="replace"))
            if self.client.counts_bytes
            else len(text.encode("utf-16-le", "replace")) // 2
        )

    @cached_property
    def subfolder(self) -> str:
        """The working folder, from the repository's root. Empty at the root."""
        if not (self._folder and self.project.root):
            return ""
        here = Path(os.path.realpath(self._folder))
        return "/".join(here.relative_to(self.project.root).parts) if here.is_relative_to(self.project.root) else ""

    def needs(self, entry: Entry) -> bool:
        """Not if the view keeps it back, or if the host's instruction files have each of its sentences."""
        if not self.view.volunteers(entry):
            return False
        return not (self._instructions and self._instructions.issuperset(_sentences(entry.text) or [entry.text]))

    @cached_property
    def _instructions(self) -> set[str]:
        """The sentences of the instruction files, from the repository's root down to the working folder."""
        if not (self.client.instruction_files and self.project.root):
            return set()
        root, here = Path(self.project.root), Path(os.path.realpath(self._folder or self.project.root))
        folders = {root, *(folder for folder in (here, *here.parents) if folder.is_relative_to(root))}
        texts = (
            text
            for folder in folders
            for name in self.client.instruction_files
            for text in _with_imports(folder / name)
        )
        return {sentence for text in texts for sentence in _sentences(text)}


def _with_imports(file: Path) -> Iterator[str]:
    """A CLAUDE.md or GEMINI.md often holds only the line `@AGENTS.md`, which has the host load that file."""
    text = _read(file)
    yield text
    if "@" in text and not file.name.startswith("AGENTS"):
        lines = {line.strip() for line in text.splitlines()}
        imported = sorted(line[1:] for line in lines if line.startswith("@") and line.endswith(".md"))
        yield from (_read(file.parent / name) for name in imported[:10])


def _read(file: Path) -> str:
    with suppress(OSError, ValueError, InvalidInput):  # at worst the agent is told what it knows
        if file.is_file() and file.stat().st_size <= _MAX_FILE_BYTES:
            return decode(file.read_bytes(), file.name)
    return ""


def _sentences(markdown: str) -> list[str]:
    """Without case, markup or line wrapping. Whole ones are compared, since "use mocks" is in "never use mocks"."""
    pieces = []
    for line in fold(markdown).splitlines():
        marker, _, rest = line.strip().partition(" ")
        if marker in ("-", "*", "+", ">") or (marker[:-1].isdigit() and marker[-1] in ".)"):
            pieces.append(f"\n{rest}")
        elif not marker or marker.startswith(("#", "```")):
            pieces.append("\n")
        else:
            pieces.append(line)
    text = " ".join([*pieces, ""]).translate(_MARKUP)
    for end in _ENDS:
        text = text.replace(end, "\n")
    return [" ".join(words) for sentence in text.split("\n") if (words := sentence.split())]
