"""Each turn goes to the project that it worked in."""

import json
import time

import pytest
from helpers import assistant, contents, repository, texts, user, wait_until, workers

from memoir.hosts.transcript import Whereabouts
from memoir.inbox.named_paths import MOST_WORDS
from memoir.inbox.routing import Router
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.message import Message
from memoir.text.times import iso


@pytest.fixture
def above(home):
    for name in ("atlas", "lark", "client-1"):
        repository(home / "code" / name)
    return home / "code"


def record(folder, id, message):
    """A line of Claude Code's transcript."""
    place = {"sessionId": "s", "uuid": f"u{id}", "parentUuid": None, "cwd": str(folder), "version": "2.1.0"}
    return json.dumps({"type": message["role"], **place, "timestamp": iso(time.time()), "message": message}) + "\n"


def names_by_turn(book, folder, turns):
    """`turns` has, for each, its working folder and what it touched."""
    router = Router(Layout(book), ["client-*", "~/private"], identify(Layout(book), folder))
    places = {str(n): Whereabouts(tuple(str(folder / place) for place in turn)) for n, turn in enumerate(turns)}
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
    (tmp_path / "s.jsonl").write_text("".join(record(above / name, name, user(text)) for name, text in said.items()))
    memory.ingest(tmp_path / "s.jsonl")
    stored = b"".join(contents(book, "**/*").values())
    assert b"linter" in stored and b"merger" not in stored


def name_after(book, folder, line, patterns=("client-*", "~/private", "~/my notes")):
    """The project of a turn that ran this shell line."""
    router = Router(Layout(book), patterns, identify(Layout(book), folder))
    project = router.project_of(Whereabouts((str(folder),), ((str(folder), line),)))
    return project and project.name


@pytest.mark.parametrize(
    "line",
    [
        "cat ../client-1/README",
        "git -C ~/code/client-1 log",
        "cat {above}/client-1/README",
        'cat "$HOME/code/client-1/README"',
        'cat "${HOME}"/code/client-1/README',
        "cat $PWD/../client-1/README",
        "git --git-dir=../client-1/.git log",
        "cc -I../client-1/include a.c",
        "cat ~/my\\ notes/a.txt",
        "tool --from='../../my notes'",
        "ls; cd .. && ls client-1",
        "D=../client-1; cat $D/README",
        "wc -l <../client-1/README",
        "echo $(cat ../client-1/README)",
        "bash -c 'cat ../client-1/README'",
        "docker run -v ~/code/client-1:/src image",
        "python - <<EOF\nprint(open('../client-1/README').read())\nEOF",
        "cat ../*/README",
        "cat link/README",
        "rm -r ~/private/gone",
    ],
)
def test_a_command_that_names_a_path_in_an_excluded_project_keeps_its_turn_out(book, above, line):
    (above / "atlas" / "link").symlink_to(above / "client-1")
    assert name_after(book, above / "atlas", line.replace("{above}", str(above))) is None


@pytest.mark.parametrize(
    "line",
    [
        "cat ../lark/README",
        "git commit -m 'Port the fix from client-1'",
        "grep client-1 src/client-api.ts",
        "git log origin/client-fix",
        "curl http://localhost/api/client-list /api/client-list",
        "ls .. ~",
        "cd ~\0x; cat '/tmp/\0 ~nobody-at-all/x \ud800 " + "a/" * 5000,
    ],
    ids=lambda line: ascii(line[:30]),
)
def test_any_other_word_of_a_command_leaves_the_turn_where_it_is(book, above, line):
    assert name_after(book, above / "atlas", line) == "atlas"


def test_above_the_repositories_a_named_path_files_nothing_but_can_exclude(book, above):
    lines = ("cat lark/README", "echo client-9", "ls client-1")
    assert [name_after(book, above, line) for line in lines] == ["code", "code", None]


def test_many_named_repositories_are_checked_too(book, above):
    for number in range(12):
        repository(above / f"lib{number}")
    assert [name_after(book, above / "atlas", line) for line in ("ls ../lib*", "ls ../*")] == ["atlas", None]


def test_a_turn_with_too_many_paths_to_check_is_left_out_only_if_something_is_excluded(book, above):
    line = "ls " + " ".join(f"a/{number}" for number in range(MOST_WORDS))
    assert (name_after(book, above / "atlas", line), name_after(book, above / "atlas", line, ())) == (None, "atlas")


@pytest.mark.parametrize("call", [{"command": "cat ../client-1/README"}, {"command": "ls", "workdir": "../client-1"}])
def test_nothing_is_stored_of_a_turn_whose_command_reads_an_excluded_project(above, memory, book, tmp_path, call):
    memory.settings.update({"excludeProjects": ["client-1"], "keepConversations": True})
    ran = assistant([{"type": "tool_use", "id": "1", "name": "Bash", "input": call}])
    said = [user("Run the linter."), user("Look next door."), ran, assistant([{"type": "text", "text": "A merger."}])]
    (tmp_path / "s.jsonl").write_text("".join(record(above / "atlas", *one) for one in enumerate(said)))
    memory.ingest(tmp_path / "s.jsonl")
    stored = b"".join(contents(book, "**/*").values())
    assert b"linter" in stored and b"merger" not in stored and b"next door" not in stored


def test_ingest_of_a_plain_file_inside_a_repository_says_that_it_goes_on_no_page(above, cli):
    (above / "atlas" / "talk.json").write_text(json.dumps([user("Hello there.")]))
    assert "nothing will go on the page of atlas" in cli("ingest", "talk.json", cwd=above / "atlas").stderr
    assert "nothing will go" not in cli("ingest", "talk.json", "--project", ".", cwd=above / "atlas").stderr


def test_a_hooked_session_above_its_repositories_gets_a_page_and_adds_to_it(above, memory, cli, tmp_path, book):
    memory.note("Atlas ships on Fridays.", project=above / "atlas")
    transcript, file = tmp_path / "s.jsonl", {"file_path": str(above / "atlas" / "a.py")}

    def hook(event, **fields):
        place = {"session_id": "s", "cwd": str(above), "transcript_path": str(transcript)}
        return cli("hook", "claude-code", input=json.dumps({"hook_event_name": event, **place, **fields})).stdout

    assert "Fridays" not in hook("SessionStart", source="startup")
    assert "Fridays" in hook("PostToolUse", tool_name="Read", tool_input=file, tool_response={})
    call = {"type": "tool_use", "id": "1", "name": "Read", "input": file}
    said = [user("Never retry on 4xx."), assistant([call]), assistant([{"type": "text", "text": "Noted."}])]
    transcript.write_text("".join(record(above, number, message) for number, message in enumerate(said)))
    hook("Stop")
    wait_until(lambda: "Never retry on 4xx." in texts(memory.list(project=above / "atlas")) and not workers(book))
