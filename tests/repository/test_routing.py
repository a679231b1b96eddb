"""Each turn goes to the project that it worked in."""

import json

import pytest
from helpers import contents, repository, user

from memoir.inbox.routing import Router
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.message import Message


@pytest.fixture
def above(home):
    for name in ("atlas", "lark", "client-1"):
        repository(home / "code" / name)
    return home / "code"


def names_by_turn(book, folder, turns):
    """`turns` has, for each, its working folder and what it touched."""
    router = Router(Layout(book), ["client-*", "~/private"], identify(Layout(book), folder))
    places = {str(n): [str(folder / place) for place in turn] for n, turn in enumerate(turns)}
    groups = router.by_project([Message("user", "", 0, key) for key in places], places)
    names = {message.key: project.name for project, messages in groups for message in messages}
    return [names.get(key) for key in places]


def test_a_session_above_several_repositories_follows_its_work(book, above):
    turns = [
        ["."],
        [".", "atlas/a.py"],
        ["."],
        [".", "lark/a.py", "atlas/b.py"],
        [".", "client-1/a.py"],
        ["."],
        ["lark"],
    ]
    assert names_by_turn(book, above, turns) == ["code", "atlas", "atlas", "code", None, None, "lark"]


def test_a_session_in_a_repository_loses_only_the_turns_that_touch_an_excluded_one(book, above, home):
    turns = [[".", "src/client-api.ts", "../lark/a.py"], ["../client-1"], [".", home / "private/a.txt"], ["."]]
    assert names_by_turn(book, above / "atlas", turns) == ["atlas", None, None, "atlas"]


def test_a_transcript_that_moves_into_an_excluded_project_gives_nothing_of_it(above, memory, book, tmp_path):
    memory.settings.update({"excludeProjects": ["client-*"], "keepConversations": True})
    said = {"atlas": "Always run the linter here.", "client-1": "Never mention the merger here."}
    records = [
        {
            "type": "user",
            "sessionId": "s",
            "uuid": name,
            "parentUuid": None,
            "cwd": str(above / name),
            "version": "2.1.0",
        }
        | {"timestamp": "2026-01-01T10:00:00Z", "message": user(text)}
        for name, text in said.items()
    ]
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    memory.ingest(tmp_path / "s.jsonl")
    stored = b"".join(contents(book, "**/*").values())
    assert b"linter" in stored and b"merger" not in stored


def test_ingest_of_a_plain_file_inside_a_repository_says_that_it_goes_on_no_page(above, cli):
    (above / "atlas" / "talk.json").write_text(json.dumps([user("Hello there.")]))
    assert "nothing will go on the page of atlas" in cli("ingest", "talk.json", cwd=above / "atlas").stderr
    assert "nothing will go" not in cli("ingest", "talk.json", "--project", ".", cwd=above / "atlas").stderr
