import pytest
from helpers import repository


@pytest.fixture
def repo(tmp_path):
    """Makes a repository with a remote from a name such as "atlas" or "b/api", once."""

    def make(name):
        path = name if "/" in name else f"team/{name}"
        folder = tmp_path / path
        return folder if folder.exists() else repository(folder, f"https://example.org/{path}.git")

    return make


@pytest.fixture
def talk(memory, model, repo):
    """One conversation in a repository, or with `where=None` outside any, and the model's reply to it."""
    count = iter(range(10**6))

    def hold(messages, reply, where="atlas", session=None):
        model.will(reply)
        conversation = memory.session(session or f"s{next(count)}", project=where and repo(where))
        conversation.record(messages)
        return conversation.flush()

    return hold
