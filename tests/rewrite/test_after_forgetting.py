"""What an agent may find after something like it was forgotten."""

import pytest
from helpers import assistant, texts, user

SEED, TESTS = "The seed script is idempotent.", "Tests run with `make test`."


@pytest.mark.parametrize(
    ("forgotten", "where", "found", "is_added"),
    [
        (SEED, "atlas", SEED, False),
        (SEED, "lark", SEED, True),
        (SEED, "atlas", "The seed script is not idempotent.", True),
        (TESTS, "atlas", "Tests run with `cargo test`.", True),
    ],
)
def test_only_the_same_fact_in_the_same_project_is_refused(memory, talk, repo, forgotten, where, found, is_added):
    memory.forget(memory.note(forgotten, project=repo(where)).entry.id)
    said = [user("What did you learn?"), assistant(f"I checked it twice. {found}")]
    talk(said, lambda prompt: prompt.on_page(f"- [new] {found} <!-- found={found} -->"))
    assert texts(memory.list()) == [found] * is_added
