"""The real command, as a user runs it."""

import json
import os
import re
import subprocess
import sys

import pytest
from helpers import MEMOIR, contents, user
from outside import ROOT
from scripted import Status

FIELDS = "id text category section conf imp pin at src said tags archived project found until".split()
FIELDS += ["run", "error", "path", "stop", "branch"]
TALK = json.dumps([user("On Sundays the cello comes out.")])


def test_the_verbs_on_an_entry(cli):
    noted = cli(
        "note", "Likes green tea.", "--category", "drinks", "--imp", 4, "--tag", "a", "--tag", "b", "--json"
    ).data
    id = noted["id"]
    assert list(noted) == FIELDS and cli("list", "--json").data == cli("recall", "teas", "--json").data == [noted]
    assert "duplicate" in cli("note", "likes green tea").stderr
    assert "pinned" in cli("pin", id).stdout and "pinned" not in cli("unpin", id).stdout
    assert cli("move", id, "user", "--section", "Drinks", "--json").data["section"] == "Drinks"
    cli("archive", id)
    assert cli("list", "--json").data == [] and cli("list", "--archive", "--json").data[0]["archived"]
    cli("restore", id)
    assert cli("list").stdout == f"# User\n## Drinks\n{id}  Likes green tea.\n"
    assert "history still has it" in cli("forget", "green").stderr
    assert "-- Likes green tea." in cli("diff").stdout
    cli("undo")
    assert cli("log", "--json", "--limit", 2).data[1]["entries"][0]["kind"] == "forgotten"
    assert all(word in cli("why", id).stdout for word in ("added", "pinned", "moved", "archived", "forgotten"))


def test_the_book_is_chosen_by_flag_variable_default_or_home(cli, tmp_path, home, book):
    unset = {"MEMOIR_DIR": ""}
    assert cli("init", env=unset).stdout == f"{home / '.memoir'}\n"
    cli("--dir", "mine", "init", "--default")
    assert cli("status", "--json", env=unset).data["dir"] == str(tmp_path / "mine")
    assert cli("status", "--json").data["dir"] == str(book)
    assert cli("status", "--json", "--dir=other").data["dir"] == str(tmp_path / "other")


def test_ingest_shows_progress_changes_and_what_was_overruled(cli, memory, model):
    memory.note("Lives in Tartu.", pin=True)
    new = "- [new] Plays cello. <!-- said=the cello comes out -->"
    model.default = lambda prompt: prompt.keep(new, change={"Tartu": "<!-- retired -->"})
    assert "+- Plays cello." in cli("ingest", "-", "--dry-run", input=TALK).stdout and len(memory.list()) == 1
    done = cli("ingest", "-", "--show", input=TALK)
    assert "about 1 model call" in done.stderr and "240 tokens in" in done.stderr  # with the second look
    assert done.stdout.startswith("added") and "pin guard" in done.stdout and "# User" in done.stdout
    assert "Nothing new" in cli("ingest", "-", input=TALK).stderr and len(model.requests) == 2


def test_a_failed_rewrite_exits_1_and_status_tells(cli, model):
    model.default = Status(429, "slow down")
    assert "rate limit" in cli("ingest", "-", "--session", "s1", input=TALK, status=1).stderr.splitlines()[-1]
    status = cli("status").stdout
    assert "1 messages (31 characters) in s1" in status and "slow down" in status


def test_config_lists_sets_and_unsets(cli):
    cli("config", "set", "maxMemories", 3)
    assert cli("config", "--json").data["maxMemories"] == {"value": 3, "origin": "file"}
    cli("config", "unset", "maxMemories")
    assert cli("config", "get", "maxMemories").stdout == "5\n" and "default" in cli("config").stdout


def test_models_lists_what_the_server_ollama_and_the_keys_offer(cli, model):
    env = {"OLLAMA_API_BASE": model.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "made-up"}
    found = {row["model"]: row["via"] for row in cli("models", "--json", env=env).data}
    assert (found["openai/scripted"], found["ollama_chat/scripted:1b"]) == ("apiBase", "Ollama")
    assert found["anthropic/claude-haiku-4-5"] == "ANTHROPIC_API_KEY"


def test_edit_opens_the_editor_and_commits_what_it_saved(cli, memory):
    memory.note("Likes tea.")
    assert "no terminal" in cli("edit", env={"EDITOR": "", "VISUAL": ""}, status=1).stderr
    assert "reworded" in cli("edit", "user", env={"VISUAL": "sed -i s/tea/rum/"}).stdout
    assert memory.history.log()[0].who == "hand"


def test_a_sixth_pin_in_a_category_gets_a_warning(cli, memory):
    for n in range(5):
        memory.note(f"Rule {n}.", pin=True)
    assert "6 pins" in cli("note", "Rule 5.", "--pin").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["note", "  "], "empty"),
        (["note", "x" * 401], "401 characters"),
        (["note", "x", "--category", "../x"], "cannot be a category"),
        (["note", "x", "--category", "con"], "cannot be a category"),
        (["note", "x", "--imp", "9"], "1 to 5"),
        (["note", "x", "--conf", "sure"], "high, med or low"),
        (["note", "my wifi password is plum-4417"], "secret"),
        (["pin", "ffffffff"], "no entry"),
        (["forget", "Likes"], "Likes rum"),
        (["recall", "tea", "--category", "nope"], "the book has: user"),
        (["recall", "tea", "--limit", "0"], "at least 1"),
        (["undo", "abcd1234"], "no change"),
        (["ingest", "missing.jsonl"], "missing.jsonl: No such file"),
        (["ingest", "prose.txt"], "prose.txt, line 1: not JSON"),
        (["ingest", "other.jsonl"], "other.jsonl, line 3: not a message"),
        (["config", "set", "budgetTokens", "-5"], "120 to 2000"),
        (["--dir", "prose.txt", "list"], "is a file"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_one_line_that_names_the_cause_and_changes_nothing(
    cli, memory, book, tmp_path, arguments, cause
):
    for text in ("Likes tea.", "Likes rum."):
        memory.note(text)
    (tmp_path / "prose.txt").write_text("Me: hello\nYou: hi\n")
    (tmp_path / "other.jsonl").write_text(json.dumps(user("I'm vegan.")) + '\n\n{"from": "me"}\n')
    before = contents(book, "*")
    done = cli(*arguments, status=1)
    [line] = done.stderr.splitlines()
    assert cause in line and done.stdout == "" and contents(book, "*") == before


def test_wrong_usage_exits_2_and_help_lists_every_command(cli):
    cli("note", status=2)
    cli("frobnicate", status=2)
    listed = set(re.findall(r"(?m)^  (\w+)  ", cli("--help").stdout.partition("Every day:\n")[2]))
    assert listed >= {"note", "ingest", "hook", "import", "serve", "pet", "doctor", "eval"}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_shell_can_complete_commands(cli, shell):
    words = {"COMP_WORDS": "memoir rew", "COMP_CWORD": "1", "_TYPER_COMPLETE_ARGS": "memoir rew"}
    env = words | {"_MEMOIR_COMPLETE": f"complete_{shell}", "_TYPER_COMPLETE_FISH_ACTION": "get-args"}
    assert "rewrite" in cli(env=env).stdout


def test_a_read_only_directory_can_be_read_and_says_why_it_cannot_be_written(memory, book):
    memory.note("Likes tea.")
    subprocess.run(["chmod", "-R", "a-w", book], check=True)
    # Root may write anywhere until it gives up the capability.
    limited = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    read, written = (
        subprocess.run([*limited, MEMOIR, *arguments], capture_output=True, text=True)
        for arguments in (["recall", "tea"], ["note", "Has a cat."])
    )
    subprocess.run(["chmod", "-R", "u+w", book], check=True)
    assert "Likes tea." in read.stdout and written.returncode == 1
    assert written.stderr.count("\n") == 1 and "Permission denied" in written.stderr and str(book) in written.stderr


def test_only_a_rewrite_loads_litellm_and_it_contacts_only_the_model(model):
    script = f"""
import sys
import re
from memoir.__main__ import main
contacts = set()
sys.addaudithook(lambda event, a: event in ("socket.connect", "socket.getaddrinfo") and contacts.add(
    tuple(a[1] if event == "socket.connect" else a)[:2]))
def run(*arguments):
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as end:
        assert not end.code, end.code
for command in (["note", "Likes tea."], ["recall", "tea"], ["list"], ["status"]):
    run(*command)
assert "litellm" not in sys.modules and not contacts
run("ingest", {str(ROOT / "examples/conversation-en.jsonl")!r})
print(contacts)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    port = model.url.split(":")[2].removesuffix("/v1")
    assert done.stdout.splitlines()[-1] == f"{{('127.0.0.1', {port})}}", done.stderr


def test_slips_of_a_new_user_get_a_pointer(cli, memory):
    assert "There is no book in" in cli("list").stderr
    assert cli("note", "Keeps", "two", "bees", "--json").data["text"] == "Keeps two bees"
    assert "--category" in cli("note", "Likes tea.", "preferences", status=2).stderr
    assert "Created the category prefs, beside user" in cli("note", "Likes tea.", "--category", "prefs").stderr
    assert not cli("note", "Likes rain.", "--category", "prefs").stderr
    assert "memoir recall" in cli("find", "tea", status=2).stderr
    assert "starts with `- `" in cli("edit", "user", env={"EDITOR": "sed -i '$a Just prose.'"}).stderr


def test_a_merge_and_a_retirement_are_told_apart_from_what_remains(cli, memory, model):
    for text in ("Plays the cello.", "Plays the viola.", "Lives in Tartu."):
        memory.note(text)
    reply = (
        "<book>\n# User\n- [1,2] Plays the cello and the viola.\n- [3] <!-- retired | said=I left Tartu -->\n</book>"
    )
    model.will(reply)
    lines = cli("ingest", "-", input=json.dumps([user("Since I left Tartu all is well.")])).stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == ["absorbed", "because", "merged", "retired", "was"]
