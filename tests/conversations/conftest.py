import pytest
from helpers import repository


@pytest.fixture
def memory(memory):
    """A book that keeps conversations."""
    memory.settings.set("keepConversations", True)
    return memory


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "atlas", "git@example.invalid:team/atlas.git")


@pytest.fixture
def ledger(tmp_path):
    return repository(tmp_path / "ledger", "git@example.invalid:team/ledger.git")


@pytest.fixture
def say(memory):
    """Records one turn after another, the user's words first."""

    def record(*texts, session="s", project=None, at=None):
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": text, "timestamp": at} for n, text in enumerate(texts)
        ]
        memory.session(session, project=project).record(messages)

    return record


@pytest.fixture
def kept(memory):
    """Returns the text of every kept message, oldest conversation first."""
    return lambda: [m.text for c in reversed(memory.conversations()) for m in memory.conversation(c.id).messages]


@pytest.fixture
def holding(book):
    """Returns the files in the book's directory that hold a text, in any letter case."""

    def files(text):
        paths = (path for path in book.rglob("*") if path.is_file())
        return [str(p.relative_to(book)) for p in paths if text.lower().encode() in p.read_bytes().lower()]

    return files
