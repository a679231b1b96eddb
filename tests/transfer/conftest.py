import pytest
from helpers import contents, git, repository

from memoir import Memoir


class Machine(Memoir):
    """A book that syncs with one remote, and whose files are easy to edit by hand."""

    def __init__(self, path, remote):
        super().__init__(path)
        self.remote = remote

    def sync(self, remote=None):
        return super().sync(str(self.remote if remote is None else remote))

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def write(self, name, text):
        self.path.mkdir(exist_ok=True)
        (self.path / name).write_bytes(text.encode())

    def reword(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def versioned(self):
        patterns = ("*.md", "archive/*.md", ".order", ".forgotten", ".gitignore")
        return {path: content for pattern in patterns for path, content in contents(self.path, pattern).items()}


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def laptop(book, remote):
    """The book that the command line opens."""
    return Machine(book, remote)


@pytest.fixture
def desktop(tmp_path, remote):
    return Machine(tmp_path / "desktop", remote)


@pytest.fixture
def converge(laptop, desktop):
    def run():
        for machine in (laptop, desktop, laptop):
            machine.sync()
        assert laptop.versioned() == desktop.versioned()

    return run


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "atlas", "https://example.org/team/atlas.git")
