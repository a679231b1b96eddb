"""The book's own git repository, shielded from the user's git configuration and environment."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from memoir.errors import StorageError
from memoir.store.files import read_bytes, replace
from memoir.store.layout import GITIGNORE, Layout
from memoir.store.state import HEAD, HISTORY, NESTED, NEW_HISTORY

AUTHOR = {"NAME": "memoir", "EMAIL": "memoir@localhost"}
_CONFIG = (
    "commit.gpgsign=false",
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "core.quotepath=false",
    f"core.attributesFile={os.devnull}",
    "gc.autoDetach=false",
    "gc.auto=0",  # `chores` sees to that, and holds up no write
    "maintenance.auto=false",
)
LEAST_VERSION = (2, 32)  # the first that can be told to ignore the user's configuration
_STALE_LOCK_SECONDS = 3.0
NETWORK_SECONDS = 120.0
# The variables that say how to reach a remote. Others, such as GIT_DIR, would point git at another repository.
_NETWORK_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_HTTP", "GIT_PROXY", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_EXEC_PATH")
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}


class Git:
    """Runs git with `.memoir/seen` as its work tree, so that a commit holds exactly what its transaction wrote."""

    def __init__(self, layout: Layout, directory: Path) -> None:
        self._layout = layout
        self.directory = directory

    @staticmethod
    def is_installed() -> bool:
        """Whether there is a git that memoir can use."""
        return shutil.which("git") is not None and not Git.too_old()

    @staticmethod
    def too_old() -> str:
        """What to tell the owner if their git is too old, else nothing."""
        program = shutil.which("git")
        if program is None or (version := _version(program)) is None or version >= LEAST_VERSION:
            return ""
        found, least = (".".join(map(str, numbers)) for numbers in (version, LEAST_VERSION))
        return f"history is off, because git {found} is too old; memoir needs git {least} or newer"

    @classmethod
    def find(cls, layout: Layout) -> "Git | None":
        """The book's history, if there is one and git is installed."""
        if not cls.is_installed():
            return None
        apart, inside = cls(layout, HISTORY.path(layout)), cls(layout, layout.root / ".git")
        if (apart.directory / "HEAD").exists():
            return apart
        return inside if inside.is_own() else None

    @classmethod
    def create(cls, layout: Layout) -> "Git | None":
        """Start a history. In someone else's work tree it goes under `.memoir/`, out of their way."""
        if not cls.is_installed():
            return None
        root = layout.root.resolve()
        foreign = any((folder / ".git").exists() for folder in (root, *root.parents))
        git = cls(layout, HISTORY.path(layout) if foreign else layout.root / ".git")
        # Made aside and moved in, so that a crash leaves no half of a repository.
        fresh = cls.create_bare(layout, NEW_HISTORY.path(layout)).directory
        _run(["git", "config", "--file", str(fresh / "config"), "core.bare", "false"], layout.root)
        (fresh / "memoir").touch()
        fresh.rename(git.directory)
        return git

    @classmethod
    def create_bare(cls, layout: Layout, directory: Path) -> "Git":
        """An empty repository, in place of whatever was there."""
        remove_repository(directory)
        _run(["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", str(directory)], layout.root)
        return cls(layout, directory)

    def is_own(self) -> bool:
        """Whether memoir made this repository, or it is a clone of a book: one whose first commit is memoir's."""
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

    def text(self, *arguments: str) -> str:
        """What `run` prints. Only a commit message that someone else wrote can be other than UTF-8."""
        return self.run(*arguments).decode(errors="replace").strip()

    def run_online(self, *arguments: str, interactive: bool = False) -> bytes:
        """With the user's own configuration and credentials. Unless `interactive`, it never asks or hangs."""
        environment = {n: v for n, v in os.environ.items() if n[:4] != "GIT_" or n.startswith(_NETWORK_VARIABLES)}
        options = [part for setting in (*_CONFIG, "protocol.ext.allow=never") for part in ("-c", setting)]
        environment |= {"LC_ALL": "C"} | ({} if interactive else _NO_PROMPT)
        process = subprocess.Popen(
            ["git", *options, f"--git-dir={self.directory}", *arguments],
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not interactive,  # away from the terminal, where ssh would ask
        )
        try:
            output, errors = process.communicate(timeout=None if interactive else NETWORK_SECONDS)
        except BaseException as error:
            if sys.platform == "win32" or interactive:
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            if isinstance(error, subprocess.TimeoutExpired):
                raise StorageError(f"no answer in {NETWORK_SECONDS:g} s") from None
            raise
        if process.returncode:
            lines = (line.strip() for line in errors.decode(errors="replace").splitlines())
            said = [line for line in lines if line and not line.startswith(("hint:", "To ", "Warning:", "warning:"))]
            raise StorageError(said[0].removeprefix("fatal: ") if said else f"exit status {process.returncode}")
        return output

    def head(self) -> str:
        """The newest commit, or nothing if there is none yet."""
        return self.text("rev-list", "--max-count=1", "--ignore-missing", "HEAD")

    def has_moved(self) -> bool:
        """Whether something other than memoir has changed which commit is checked out."""
        return read_bytes(HEAD.path(self._layout)) != self._position()

    def note_head(self) -> None:
        replace(HEAD.path(self._layout), self._position())

    def _position(self) -> bytes:
        """The commit that is checked out. Where a file has it, no process is started."""
        branch = (read_bytes(self.directory / "HEAD") or b"").removeprefix(b"ref:").strip()
        with suppress(OSError):
            return (self.directory / os.fsdecode(branch)).read_bytes().strip()
        return self.head().encode()

    def commit(self, paths: list[str], message: str, allow_empty: bool = False) -> None:
        """Commit these files as they were last seen. If they have not changed, do nothing unless `allow_empty`."""
        self.clear_stale_locks()
        # A symlinked category is stored by its content; git is told to overlook that it is a link.
        links = _listed(path for path in paths if (self._layout.root / path).is_symlink())
        if links:
            with suppress(StorageError):
                self.run("update-index", "--no-assume-unchanged", "-z", "--stdin", input=links)
        self.run("update-index", "--add", "--remove", "-z", "--stdin", input=_listed(paths))
        try:
            empty = ["--allow-empty"] if allow_empty else []
            self.run("commit", "--quiet", "--cleanup=whitespace", *empty, "--file=-", input=message.encode())
        except StorageError:
            if self.run("diff", "--cached", "--name-only"):
                raise
        if links:
            self.run("update-index", "--assume-unchanged", "-z", "--stdin", input=links)
        self.note_head()
        self._fend_off_clean()

    def _fend_off_clean(self) -> None:
        """`git clean -x` around the book would delete this history, but it spares what looks like a repository."""
        marker, ignored = NESTED.path(self._layout), read_bytes(self._layout.root / GITIGNORE) or b""
        # Unless the folder is ignored, `git add` would then take it for a submodule.
        if self.directory == HISTORY.path(self._layout) and b".memoir/" in ignored.split() and not marker.exists():
            replace(marker, f"gitdir: {self.directory.name}\n".encode())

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

    def drop_unreachable(self) -> None:
        """Delete at once every object that no branch or tag needs, and the reflogs that would keep them."""
        from memoir.store.locks import locked

        with locked(self._layout, "pack"):  # or a pack that is being written could keep them
            self.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
            self.run("gc", "--quiet", "--force", "--prune=now")

    def clear_stale_locks(self) -> None:
        """We hold the book's lock, so a git lock that outlasts a few seconds was left by a crash."""
        for lock in (*self.directory.glob("*.lock"), *self.directory.glob("refs/heads/*.lock")):
            deadline = time.time() + _STALE_LOCK_SECONDS
            with suppress(FileNotFoundError):
                while time.time() < min(deadline, lock.stat().st_mtime + _STALE_LOCK_SECONDS):
                    time.sleep(0.05)
                lock.unlink()


def is_tracked(folder: Path, paths: list[str]) -> bool:
    """Whether the repository that the folder lies in, whoever's it is, tracks any of these files."""
    with suppress(StorageError, OSError):
        return bool(_run(["git", "-c", "core.fsmonitor=false", "ls-files", "--", *paths[:200]], folder))
    return False


@cache
def _version(program: str) -> tuple[int, int] | None:
    with suppress(OSError):
        if found := re.search(rb"(\d+)\.(\d+)", subprocess.run([program, "--version"], capture_output=True).stdout):
            return int(found[1]), int(found[2])
    return None


def remove_repository(directory: Path) -> None:
    if directory.exists():
        # Git's objects are read-only, and Windows will not delete such files.
        for file in directory.rglob("*") if os.name == "nt" else ():
            file.chmod(0o700)
        shutil.rmtree(directory)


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
