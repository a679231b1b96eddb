import os
import subprocess
import sysconfig
import time
from pathlib import Path

import psutil

MEMOIR = str(Path(sysconfig.get_path("scripts"), "memoir.exe" if os.name == "nt" else "memoir"))


def home_variables(folder):
    """The environment variables that make this folder the user's home, on Linux, macOS and Windows."""
    return {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "APPDATA": str(folder / "AppData" / "Roaming"),
        "LOCALAPPDATA": str(folder / "AppData" / "Local"),
    }


def texts(entries):
    return [entry.text for entry in entries]


def user(text, /, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def git(folder, *arguments):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def contents(folder, pattern="*.md"):
    """The bytes of each matching file, by its path from the folder."""
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in sorted(folder.glob(pattern)) if p.is_file()}


def workers(book):
    """The living workers of this book."""
    commands = ((process, process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    return [process for process, command in commands if "memoir.worker" in command and str(book) in command]


def wait_until(condition, seconds=90):
    """A generous limit on waiting for another process; it is no speed target."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result
