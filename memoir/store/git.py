"""The book's own git repository, shielded from the user's git configuration and environment."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memoir.errors import StorageError
from memoir.store.layout import Layout

AUTHOR = {"NAME": "memoir", "EMAIL": "memoir@localhost"}
_CONFIG = (
    "commit.gpgsign=false",
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "core.quotepath=false",
    f"core.attributesFile={os.devnull}",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
)
_STALE_LOCK_SECONDS = 3.0


class Git:
    """Its work tree is the book as last seen, so a commit holds exactly what its transaction wrote."""

    def __init__(self, layout: Layout, directory: Path) -> None:
        self._layout = layout
        self.directory = directory

    @staticmethod
    def is_installed() -> bool:
        return shutil.which("git") is not None

    @classmethod
    def find(cls, layout: Layout) -> "Git | None":
        """The book's history, if there is one and git is installed."""
        if not cls.is_installed():
            return None
        apart, inside = cls(layout, layout.state / "history.git"), cls(layout, layout.root / ".git")
        if (apart.directory / "HEAD").exists():
            return apart
        return inside if inside._is_own() else None

    @classmethod
    def create(cls, layout: Layout) -> "Git | None":
        """Start a history. In someone else's work tree it goes under `.memoir/`, out of their way."""
        if not cls.is_installed():
            return None
        root = layout.root.resolve()
        foreign = any((folder / ".git").exists() for folder in (root, *root.parents))
        git = cls(layout, layout.state / "history.git" if foreign else layout.root / ".git")
        # Made aside and moved in, so that a crash leaves no half of a repository.
        fresh = layout.state / "new.git"
        shutil.rmtree(fresh, ignore_errors=True)
        _run(
            ["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", str(fresh)],
            layout.root,
        )
        _run(["git", "config", "--file", str(fresh / "config"), "core.bare", "false"], layout.root)
        (fresh / "memoir").touch()
        fresh.rename(git.directory)
        return git

    def _is_own(self) -> bool:
        """Made by memoir, or a clone of a book: its first commit is memoir's."""
        if (self.directory / "memoir").exists():
            return True
        with suppress(StorageError, OSError):
            roots = self.run("log", "--max-parents=0", "--format=%ae") if self.directory.is_dir() else b""
            if set(roots.decode().split()) == {AUTHOR["EMAIL"]}:
                (self.directory / "memoir").touch()
                return True
        return False

    def run(self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        tree = self._layout.seen if self._layout.seen.is_dir() else self._layout.root
        options = [part for setting in _CONFIG for part in ("-c", setting)]
        command = ["git", *options, f"--git-dir={self.directory}", f"--work-tree={tree}", *arguments]
        return _run(command, tree, input, env)

    def head(self) -> str:
        """The newest commit, or nothing if there is none yet."""
        return self.run("rev-list", "--max-count=1", "--ignore-missing", "HEAD").decode().strip()

    def commit(self, paths: list[str], message: str) -> None:
        """Commit these files as they were last seen. If they have not changed, do nothing."""
        self._clear_stale_locks()
        # A symlinked category is stored by its content; git is told to overlook that it is a link.
        links = _listed(path for path in paths if (self._layout.root / path).is_symlink())
        if links:
            with suppress(StorageError):
                self.run("update-index", "--no-assume-unchanged", "-z", "--stdin", input=links)
        self.run("update-index", "--add", "--remove", "-z", "--stdin", input=_listed(paths))
        try:
            self.run("commit", "--quiet", "--cleanup=whitespace", "--file=-", input=message.encode())
        except StorageError:
            if self.run("diff", "--cached", "--name-only"):
                raise
        if links:
            self.run("update-index", "--assume-unchanged", "-z", "--stdin", input=links)

    def read_blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of each object that exists, by the name that it was asked for."""
        wanted = list(dict.fromkeys(names))
        output = self.run("cat-file", "--batch", input="".join(f"{name}\n" for name in wanted).encode())
        blobs, position = {}, 0
        for name in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            position = start
            if size.isdigit():
                blobs[name] = output[start : start + int(size)]
                position += int(size) + 1
        return blobs

    def _clear_stale_locks(self) -> None:
        """We hold the book's lock, so a git lock that outlasts a few seconds was left by a crash."""
        for lock in (*self.directory.glob("*.lock"), *self.directory.glob("refs/heads/*.lock")):
            deadline = time.time() + _STALE_LOCK_SECONDS
            with suppress(FileNotFoundError):
                while time.time() < min(deadline, lock.stat().st_mtime + _STALE_LOCK_SECONDS):
                    time.sleep(0.05)
                lock.unlink()


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _run(command: list[str], cwd: Path, input: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {f"GIT_{role}_{part}": v for role in ("AUTHOR", "COMMITTER") for part, v in AUTHOR.items()}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_LITERAL_PATHSPECS": "1"}
    done = subprocess.run(command, cwd=cwd, input=input, env=environment | dict(env or {}), capture_output=True)
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise StorageError(f"git failed: {said[0] if said else f'exit status {done.returncode}'}")
    return done.stdout
