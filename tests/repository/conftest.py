import time

import pytest
from helpers import git, repository

from memoir.repository.comparison import compare
from memoir.store.checkouts import Checkout, entries_of
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.times import DAY, day_of


class Code:
    """A checkout whose commits lie in the past, and the book's page on it."""

    def __init__(self, folder, book, monkeypatch):
        self.folder, self.layout, self._monkeypatch = folder, Layout(book), monkeypatch

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def days_ago(self, days):
        """Sets the date of what git does from now on."""
        self._monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time() - days * DAY)} +0000")

    def write(self, files):
        """A file whose text is None is deleted."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)

    def commit(self, files, days_ago=0):
        """Returns the short id."""
        self.days_ago(days_ago)
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "--short=7", "HEAD")

    def write_page(self, *entries, days_ago=50):
        """An entry is a text, or a text and more of its comment. Their ids are 00000001 and so on."""
        lines = [f"# Atlas\n<!-- memoir project={self.project.key} -->\n"]
        for number, entry in enumerate(entries, 1):
            text, *more = [entry] if isinstance(entry, str) else entry
            keys = [
                f"id={number:08}",
                "conf=med",
                f"at={day_of(time.time() - days_ago * DAY)}",
                "found=So it is.",
                *more,
            ]
            lines.append(f"- {text}\n  <!-- memoir {' | '.join(keys)} -->")
        self.layout.root.mkdir(exist_ok=True)
        (self.layout.root / "atlas.md").write_text("\n".join(lines) + "\n")

    def at(self, folder):
        return Code(folder, self.layout.root, self._monkeypatch)

    @property
    def project(self):
        return identify(self.layout, self.folder)

    @property
    def entries(self):
        return entries_of(self.layout, self.project)

    @property
    def checkout(self):
        return Checkout(self.layout, self.project)

    def compared(self):
        compare(self.layout, self.project)
        return self.checkout

    def outdated(self):
        """The reasons, by the entry's text."""
        checkout = self.compared()
        return {entry.text: str(why) for entry in self.entries if (why := checkout.why_outdated(entry))}


@pytest.fixture
def code(tmp_path, book, monkeypatch):
    made = Code(tmp_path / "atlas", book, monkeypatch)
    made.days_ago(100)
    repository(made.folder, "https://example.invalid/team/atlas")
    made.git("branch", "-M", "main")
    return made
