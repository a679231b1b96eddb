"""Which repository a folder belongs to. Git's files are read directly, since a process would slow each prompt."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memoir.text.message import Project, digest


def find_project(folder: str | os.PathLike[str], known: Project | None = None) -> Project:
    """A repository's subfolders and worktrees are one project. `known` spares looking up its root commit again."""
    start = Path(os.path.realpath(folder))
    root = next((place for place in (start, *start.parents) if os.path.exists(place / ".git")), None)
    if root is None:
        return Project()
    common = _common_directory(root / ".git")
    if remote := _remote(common):
        return Project(remote, remote.rpartition("/")[2], str(root))
    if known and known.root == str(root):
        return known
    main = common.parent if common.name == ".git" else root
    return Project(_root_commit(root) or f"new-{digest(main)}", main.name, str(root))


def normalised_remote(url: str) -> str:
    """`host/owner/name`, the same for the SSH and the HTTPS address, and without credentials."""
    address = re.sub(r"^[a-z+]+://(?:[^/]*@)?([^/:]*)(?::\d+)?|^[^/@]*@", r"\1", url.strip().strip('"').lower())
    return address.replace(":", "/").replace("\\", "/").rstrip("/").removesuffix(".git").rstrip("/")


def is_listed(project: Project, folder: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the project by remote or name, or a folder that holds it."""
    for pattern in patterns:
        if project.key and normalised_remote(pattern) in (project.key, project.name.lower()):
            return True
        place = os.path.expanduser(pattern)
        if folder and os.path.isabs(place):
            inside = Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(place))
            if inside or (project.key and os.path.exists(f"{place}/.git") and find_project(place).key == project.key):
                return True
    return False


def _common_directory(dot_git: Path) -> Path:
    with suppress(OSError):
        dot_git = dot_git.parent / os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip()
        dot_git /= os.fsdecode((dot_git / "commondir").read_bytes()).strip()
    return Path(os.path.realpath(dot_git))


def _remote(git_directory: Path) -> str:
    with suppress(OSError):
        config = (git_directory / "config").read_text(encoding="utf-8", errors="replace")
        remotes = dict(re.findall(r'\[remote "([^"]+)"\][^\[]*?\n\s*url\s*=\s*(.+)', config))
        return normalised_remote(remotes.get("origin") or next(iter(remotes.values()), ""))
    return ""


def _root_commit(root: Path) -> str:
    import subprocess

    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["git", "rev-list", "--first-parent", "--max-parents=0", "HEAD"]
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=2)
        return done.stdout.strip() if done.returncode == 0 else ""
    return ""
