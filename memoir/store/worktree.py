"""What git's own files say of a folder. They are read directly, since a process would slow each prompt."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

_BRANCHES = "refs/heads/"


class Worktree:
    """A checked-out git repository. Its subfolders and its other worktrees are all one project."""

    def __init__(self, root: Path) -> None:
        self.root = root
        link = _read(root / ".git").removeprefix("gitdir:").strip()
        self._own = Path(os.path.realpath(root / (link or ".git")))
        self._common = Path(os.path.realpath(self._own / _read(self._own / "commondir"))) if link else self._own
        self.main = self._common.parent if self._common.name == ".git" else root

    @classmethod
    def around(cls, folder: str | os.PathLike[str]) -> "Worktree | None":
        start = Path(os.path.realpath(folder))
        return next((cls(place) for place in (start, *start.parents) if os.path.exists(place / ".git")), None)

    @cached_property
    def remote(self) -> str:
        """The remote `origin`, else the first. It is read without a regular expression, which a hook must compile."""
        urls: dict[str, str] = {}
        section = ""
        for line in _read(self._common / "config").splitlines():
            name, _, value = map(str.strip, line.partition("="))
            if name.startswith("["):
                section = name.partition("]")[0]
            elif name == "url" and section.startswith('[remote "'):
                urls.setdefault(section, value)
        return normalised_remote(urls.get('[remote "origin"') or next(iter(urls.values()), ""))

    @cached_property
    def branch(self) -> str:
        """Empty on a detached HEAD, and where the branches are in a reftable, which only git can read."""
        name = _read(self._own / "HEAD").partition(_BRANCHES)[2]
        return "" if name == ".invalid" else name

    @property
    def position(self) -> str:
        """Changes whenever another commit or branch is checked out. Empty before the first commit."""
        if branch := self.branch:
            commit = self.tip_of(branch)
            return commit and f"{branch}@{commit}"
        return _read(self._own / "reftable" / "tables.list") or _read(self._own / "HEAD")

    @property
    def index(self) -> Path:
        """Git's list of tracked files."""
        return self._own / "index"

    @property
    def ignore_list(self) -> Path:
        """What this clone ignores besides `.gitignore`."""
        return self._common / "info" / "exclude"

    @property
    def switched(self) -> float:
        """When this branch was checked out."""
        with suppress(OSError):
            return (self._own / "HEAD").stat().st_mtime
        return 0.0

    @property
    def born(self) -> int:
        """Tells this repository from another in the same folder, and stays the same when the folder is moved."""
        with suppress(OSError):
            return (self._common / "description").stat().st_mtime_ns  # written by `git init` and `git clone` alone
        with suppress(OSError):
            return self._common.stat().st_ino
        return 0

    def tip_of(self, branch: str) -> str:
        """Its newest commit. Empty if there is no such branch."""
        if loose := _read(self._common / _BRANCHES / branch):
            return loose
        before, found, _ = self._packed.partition(f" {_BRANCHES}{branch}\n")
        return before.rpartition("\n")[2] if found else ""

    def has_commits(self) -> bool:
        """False only if there is plainly no branch yet."""
        return any(any(self._common.glob(pattern)) for pattern in ("refs/heads/*", "packed-refs", "reftable"))

    def root_commit(self) -> str:
        import subprocess

        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        with suppress(OSError, subprocess.TimeoutExpired):
            command = ["git", "rev-list", "--first-parent", "--max-parents=0", "HEAD"]
            done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=2)
            return done.stdout.strip() if done.returncode == 0 else ""
        return ""

    @cached_property
    def _packed(self) -> str:
        return _read(self._common / "packed-refs") + "\n"


def normalised_remote(url: str) -> str:
    """`host/owner/name`, the same for the SSH and the HTTPS address, and without credentials."""
    address = url.strip().strip('"').lower()
    scheme, is_url, rest = address.partition("://")
    if is_url and scheme.replace("+", "").isalpha():
        authority, slash, path = rest.partition("/")
        host, _, port = authority.rpartition("@")[2].partition(":")
        address = (host if port.isdigit() or not port else f"{host}:{port}") + slash + path
    elif "@" in address.partition("/")[0]:
        address = address.partition("@")[2]
    address = address.replace(":", "/").replace("\\", "/").replace(",", "%2c")  # commas part a page's keys
    return address.rstrip("/").removesuffix(".git").rstrip("/")


def _read(path: Path) -> str:
    """Git writes names as the file system has them, in no particular encoding."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return os.fsdecode(file.read()).strip()
    return ""
