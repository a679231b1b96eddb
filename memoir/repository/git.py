"""Git on the user's repository. It writes, locks and fetches nothing, and runs no hook, filter or monitor.

No text of an entry is ever an argument: files are searched and compared here, as git hands them over.
"""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from memoir.store.worktree import Worktree

MAX_FILE_BYTES = 2**20  # a larger file is generated, or data
_BUFFER = 2**16
_OPTIONS = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# A partial clone would fetch what it lacks. Before 2.45, git knows only the second of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Change(NamedTuple):
    """Of one file. `old` and `new` are the ids of its contents, and are empty where it did not exist."""

    path: str
    old: str
    new: str
    moved_to: str = ""


class Step(NamedTuple):
    """A line of a reflog."""

    commit: str
    time: int
    action: str


class Repository:
    """The checkout at `root`. Where there is no repository, no commit or no git, everything is empty."""

    def __init__(self, root: str) -> None:
        self.root = Path(root)
        self._exists = bool(root and os.path.exists(self.root / ".git") and shutil.which("git"))

    @cached_property
    def head(self) -> str:
        return self.commit("HEAD")

    @cached_property
    def branch(self) -> str:
        """Empty on a detached HEAD."""
        return self.text("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def commit(self, name: str) -> str:
        """The whole id, if this clone has such a commit."""
        return self.text("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def worktrees(self) -> list["Repository"]:
        """All of this clone that are still there."""
        rows = self.text("worktree", "list", "--porcelain").splitlines()
        found = (Repository(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree "))
        return [one for one in found if one.head]

    # Files

    @cached_property
    def tracked_files(self) -> list[str]:
        """From the root, with those that are only staged."""
        return self._fields("ls-files", "-z")

    @cached_property
    def untracked_files(self) -> list[str]:
        """Without those that are ignored."""
        return self._fields("ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def tree(self) -> dict[str, str]:
        """The id of each committed file's content, by its path. A submodule has none."""
        rows = (row.partition("\t") for row in (self._fields("ls-tree", "-r", "-z", self.head) if self.head else ()))
        return {path: about[12:] if about[7:11] == "blob" else "" for about, _, path in rows}

    def holds(self, text: str) -> bool:
        """Whether the remote, a tracked file's path or a committed file has this text as a whole, in any case."""
        if not (self._exists and text):
            return False
        wanted = text.encode(errors="replace").lower()
        whole = re.compile(rb"(?<![\w-])%b(?![\w-]|\.\w)" % re.escape(wanted))
        names = "\n".join([Worktree(self.root).remote, *self.tracked_files]).encode(errors="replace")
        texts = map(bytes.lower, chain([names], (content for _, content in self.contents(self.tree.values()))))
        return any(wanted in one and whole.search(one) for one in texts)  # `in` is far quicker

    def has_content(self, id: str) -> bool:
        """A partial clone lacks some."""
        return self._local_objects is None or id in self._local_objects

    def contents(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each of these that is a text of a sane size, with its id."""
        wanted = "".join(f"{id}\n" for id in dict.fromkeys(ids) if id and self.has_content(id))
        if not wanted:
            return
        with self._output("cat-file", "--batch", "--buffer", input=wanted.encode()) as output:
            for header in output:
                id, *about = header.split()
                size = int(about[1]) if about[1:] else -1
                for start in range(0, size + 1, MAX_FILE_BYTES):
                    content = output.read(min(MAX_FILE_BYTES, size + 1 - start))
                if 0 <= size < MAX_FILE_BYTES and content.find(b"\0", 0, 8000) < 0:
                    yield id.decode(), content

    def lines(self, ids: Iterable[str]) -> dict[str, list[str]]:
        """By id. They are only compared and quoted, so a byte that is no UTF-8 does no harm."""
        return {id: content.decode(errors="replace").splitlines() for id, content in self.contents(ids)}

    @cached_property
    def uncommitted(self) -> dict[str, str]:
        """The tracked files that were changed since HEAD last moved, each with its `id_on_disk`.

        `git status` could run a filter. And what a commit has left out is seldom part of the work.
        """
        since = max((step.time for step in self.reflog("HEAD")), default=0)
        paths = {*self._fields("ls-files", "-z", "--deleted"), *(self.tree.keys() - self.tracked_files)}
        for path in self.tracked_files:
            with suppress(OSError):
                if os.lstat(f"{self.root}/{path}").st_mtime >= since:
                    paths.add(path)
        ids = ((path, self.id_on_disk(path)) for path in sorted(paths))
        return {path: id for path, id in ids if id is not None and id != self.tree.get(path, "")}

    def id_on_disk(self, path: str) -> str | None:
        """The id that git would give the file's content. Empty if it is gone, and None if it is no small plain file."""
        file = self.root / path
        with suppress(OSError):
            if not os.path.lexists(file):
                return ""
            if file.is_file() and not file.is_symlink() and file.stat().st_size < MAX_FILE_BYTES:
                content, kind = file.read_bytes(), "sha1" if len(self.head) == 40 else "sha256"
                forms = (content, content.replace(b"\r\n", b"\n"))  # git may have changed the line ends
                ids = [hashlib.new(kind, b"blob %d\0%b" % (len(form), form)).hexdigest() for form in forms]
                return ids[0] if ids[0] == self.tree.get(path) else ids[1]
        return None

    def is_ignored(self, path: str) -> bool:
        spellings = os.fsencode(f"./{path}\0./{path}/\0")
        return bool(self._fields("check-ignore", "--no-index", "-z", "--stdin", input=spellings))

    # History

    def changes(self, old: str, new: str, *, renames: bool = False) -> list[Change]:
        """What differs between two commits."""
        similar = "-M" if self._local_objects is None else "-M100%"
        return _changes(self._fields("diff-tree", "-r", "-z", similar if renames else "--no-renames", old, new))

    def changes_of(self, paths: Iterable[str], old: str, new: str) -> list[Change]:
        """Each change that the commits from `old` to `new` made to these files."""
        literal = [f":(literal){path}" for path in paths]
        commits = self.text("rev-list", "--max-count=2000", f"{old}..{new}", "--", *literal)
        options = ("-r", "-z", "-m", "--no-renames", "--no-commit-id", "--stdin")
        return _changes(self._fields("diff-tree", *options, "--", *literal, input=f"{commits}\n".encode()))

    def merge_base(self, one: str, other: str) -> str:
        return self.text("merge-base", one, other)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.merge_base(commit, of) == commit

    def reflog(self, reference: str) -> list[Step]:
        """Newest first."""
        rows = self._fields("log", "-g", "-z", "-n", "20000", "--date=unix", "--format=%H %gd %gs", reference, "--")
        fields = (row.split(" ", 2) for row in rows)
        return [Step(commit, int(when.rpartition("{")[2][:-1]), action) for commit, when, action in fields]

    # Running git

    def text(self, *arguments: str) -> str:
        with self._output(*arguments) as output:
            return os.fsdecode(output.read()).strip()

    def _fields(self, *arguments: str, input: bytes = b"") -> list[str]:
        with self._output(*arguments, input=input) as output:
            return os.fsdecode(output.read()).split("\0")[:-1]

    @cached_property
    def _local_objects(self) -> set[str] | None:
        """None unless it is a partial clone."""
        if not self.text("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
            return None
        return set(self.text("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)").split())

    @contextmanager
    def _output(self, *arguments: str, input: bytes = b"") -> Iterator[IO[bytes]]:
        """What the command prints, which need not be read to its end."""
        if not self._exists:
            yield io.BytesIO()
            return
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _OFFLINE
        with tempfile.TemporaryFile() as given:  # a pipe would need a thread to feed it
            given.write(input)
            given.seek(0)
            with subprocess.Popen(
                ["git", *_OPTIONS, *arguments],
                bufsize=_BUFFER,
                cwd=self.root,
                env=environment,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as process:
                assert process.stdout is not None
                yield process.stdout


def _changes(raw: list[str]) -> list[Change]:
    fields, found = iter(raw), []
    for about in fields:
        *_, before, after, status = about.split()
        before, after = (id if id.strip("0") else "" for id in (before, after))
        found.append(Change(next(fields), before, after, next(fields) if status[0] == "R" else ""))
    return found
