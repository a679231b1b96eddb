import subprocess
import sys
import time
from pathlib import Path

import psutil

MEMOIR = str(Path(sys.executable).with_name("memoir"))


def texts(entries):
    return [entry.text for entry in entries]


def user(text, /, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def git(folder, *arguments):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, check=True)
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
    return {str(p.relative_to(folder)): p.read_bytes() for p in sorted(folder.glob(pattern)) if p.is_file()}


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
