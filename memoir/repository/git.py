"""Git on the user's repository. It writes, locks and fetches nothing, and runs no hook, filter or monitor.

No text of an entry is ever passed to git: files are searched here, as git hands them over.
"""

import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from memoir.store.worktree import Worktree

MAX_FILE_BYTES = 2**20  # a larger file is generated, or data
_OPTIONS = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false")
# A partial clone would fetch what it lacks. Before 2.45, git knows only the second of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_TERMINAL_PROMPT": "0"}


class Change(NamedTuple):
    """Of one file. `old` and `new` name its contents, and are empty where it did not exist."""

    path: str
    old: str
    new: str
    moved_to: str = ""


class Repository:
    """The checkout at `root`. Where there is no repository, no commit or no git, everything is empty."""

    def __init__(self, root: str) -> None:
        self.root = Path(root)
        self._exists = bool(root) and os.path.exists(self.root / ".git")

    @cached_property
    def head(self) -> str:
        return self.text("rev-parse", "--quiet", "--verify", "HEAD^{commit}")

    @cached_property
    def branch(self) -> str:
        """Empty on a detached HEAD."""
        return self.text("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    @cached_property
    def tracked_files(self) -> list[str]:
        """From the root, with those that are only staged."""
        return self.fields("ls-files", "-z")

    @cached_property
    def tree(self) -> dict[str, str]:
        """The name of each committed file's content, by its path."""
        rows = (row.partition("\t") for row in self.fields("ls-tree", "-r", "-z", "HEAD"))
        return {path: about.rpartition(" ")[2] for about, _, path in rows}

    def holds(self, text: str) -> bool:
        """Whether the remote, a tracked file's path or a committed file has this text, in any case."""
        if not (self._exists and text):
            return False
        if any(text.lower() in name.lower() for name in (Worktree(self.root).remote, *self.tracked_files)):
            return True
        wanted = text.encode(errors="replace").lower()
        return any(wanted in content.lower() for _, content in self.contents(self.tree.values()))

    def contents(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each of these objects that is a text file of a sane size, with its content."""
        wanted = "".join(f"{name}\n" for name in dict.fromkeys(names) if name)
        if not wanted:
            return
        with self.output("cat-file", "--batch", "--buffer", input=wanted.encode()) as output:
            for header in output:
                name, kind, *rest = header.split()
                if not rest:
                    continue  # a submodule's commit
                size = int(rest[0])
                for start in range(0, size + 1, MAX_FILE_BYTES):
                    content = output.read(min(MAX_FILE_BYTES, size + 1 - start))
                if kind == b"blob" and size < MAX_FILE_BYTES and content.find(b"\0", 0, 8000) < 0:
                    yield name.decode(), content[:-1]

    def changes(self, old: str, new: str, *, renames: bool = False) -> list[Change]:
        """What differs between two commits."""
        fields = iter(self.fields("diff-tree", "-r", "-z", "-M" if renames else "--no-renames", old, new))
        found = []
        for about in fields:
            *_, before, after, status = about.split()
            before, after = (name if name.strip("0") else "" for name in (before, after))
            found.append(Change(next(fields), before, after, next(fields) if status[0] == "R" else ""))
        return found

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.text("merge-base", commit, of).startswith(commit)

    def text(self, *arguments: str, input: bytes = b"") -> str:
        with self.output(*arguments, input=input) as output:
            return os.fsdecode(output.read()).strip()

    def fields(self, *arguments: str, input: bytes = b"") -> list[str]:
        """For a command with `-z`."""
        with self.output(*arguments, input=input) as output:
            return os.fsdecode(output.read()).split("\0")[:-1]

    @contextmanager
    def output(self, *arguments: str, input: bytes = b"") -> Iterator[IO[bytes]]:
        """What the command prints, which need not be read to its end."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        with tempfile.TemporaryFile() as given:
            given.write(input)
            given.seek(0)
            process = (
                self._exists
                and shutil.which("git")
                and subprocess.Popen(
                    ["git", *_OPTIONS, *arguments],
                    cwd=self.root,
                    env=environment | _OFFLINE,
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            )
        if not (process and process.stdout):
            yield io.BytesIO()
            return
        with process:
            yield process.stdout
