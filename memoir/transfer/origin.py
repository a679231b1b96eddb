"""Which repository a file of another program is about, as far as its place on the disk tells."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memoir.store.project import find_project

_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "gemini.md", "qwen.md", "copilot-instructions.md")
_RULES = (".cursor", ".cursorrules", ".claude")  # a file or a folder, at any depth in the repository
_RECORDS_READ = 20


def repository_of(path: Path) -> Path | None:
    """A folder of the repository. None for what holds everywhere, such as the files in the home folder."""
    path = Path(os.path.abspath(path))
    folder = path if path.is_dir() else path.parent
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        return next(filter(_root_of, _claude_folders(folder.parent)), None)
    if root := _root_of(folder):
        inside = Path(os.path.realpath(folder), path.name).relative_to(root).parts
        if path.name.lower() in _INSTRUCTIONS or any(part in _RULES for part in inside):
            return folder
    return None


def _root_of(folder: Path) -> str:
    """Some people keep their whole home folder in git, and that is no project."""
    root = find_project(folder).root if folder.is_dir() else ""
    return "" if root == os.path.realpath(Path.home()) else root


def _claude_folders(home: Path) -> Iterator[Path]:
    """The working folders that Claude Code's `projects/NAME` may stand for.

    NAME is the path with a dash for each sign. Its transcripts have the path itself, until they are cleaned away.
    """
    for transcript in sorted(home.glob("*.jsonl")):
        with suppress(OSError, ValueError), open(transcript, "rb") as file:
            for record in map(json.loads, islice(file, _RECORDS_READ)):
                if isinstance(record, dict) and isinstance(record.get("cwd"), str) and os.path.isabs(record["cwd"]):
                    yield Path(record["cwd"])
                    break
    drive = re.match(r"([A-Za-z])--", home.name)
    yield from _spelled_as(home.name, Path(f"{drive[1]}:/" if drive else home.anchor))


def _spelled_as(name: str, folder: Path) -> Iterator[Path]:
    spelling = re.sub(r"[^a-zA-Z0-9]", "-", str(folder))
    if spelling == name:
        yield folder
    elif name.startswith(spelling if folder == folder.parent else f"{spelling}-"):
        with suppress(OSError):
            for child in sorted(folder.iterdir()):
                yield from _spelled_as(name, child)
