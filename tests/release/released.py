"""The releases, for tests: their code out of git's history, and the files that they once wrote."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from helpers import MEMOIR

FORMAT_1, FORMAT_2 = "2d51f0d", "9331629"
HERE = Path(__file__).parent
# The address that the stored book syncs with. The `.gitconfig` beside it maps that to a folder.
REMOTE = "file:///memory.git"


def unpack_code(release, folder, *also):
    """Returns whether this checkout has the release in its history."""
    done = subprocess.run(["git", "archive", release, "memoir", *also], cwd=HERE.parent.parent, capture_output=True)
    if done.returncode == 0:
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            archive.extractall(folder, filter="data")
    return done.returncode == 0


class Release:
    """Runs the release's command line on one book."""

    def __init__(self, code, book):
        self.code, self.book = code, book

    def __call__(self, *arguments, cwd=None, input="", status=0):
        command = [sys.executable, "-P", "-m", "memoir", "--dir", str(self.book), *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        done = subprocess.run(command, cwd=cwd, env=environment, input=input, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout


def placeholders(root):
    """What stands in the stored files for the paths of the machine."""
    return {b"@ROOT@": os.fsencode(root), b"@MEMOIR@": os.fsencode(MEMOIR)}


def unpack_stored(release, root):
    """The book, its remote, a repository and the hosts' settings, as if the release had written them here."""
    with tarfile.open(HERE / release / "stored.tar.gz") as archive:
        archive.extractall(root, filter="data")
    for file in [file for file in root.rglob("*") if file.is_file()]:
        content = file.read_bytes()
        for placeholder, path in placeholders(root).items():
            if placeholder in content:
                content = content.replace(placeholder, path)
                file.write_bytes(content)
