"""`install` and `uninstall` on the hosts' files. test_real_hosts.py shows that the hosts accept the result."""

import json
import os
import platform
import re
import select
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from helpers import MEMOIR, contents, git, repository, texts
from hypothesis import given
from hypothesis import strategies as st
from outside import ROOT

import memoir
from memoir import Memoir
from memoir.hosts import NAMES, find_host
from memoir.hosts.claude_code import EVENTS
from memoir.hosts.installer import inspect_hosts, plan_for
from memoir.hosts.setup.command import Command
from memoir.hosts.setup.comments import plain_json, with_data
from memoir.text.times import iso

pytestmark = pytest.mark.usefixtures("book")
every_host = pytest.mark.parametrize("host", NAMES)
QUICK = (sys.executable, str(Path(memoir.__file__).with_name("quick_hook.py")))
OURS = Command([MEMOIR], "", QUICK)
OWN_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "memoir hook codex | tee log"}]}]}}
OWN_SERVERS = {"mcpServers": {"weather": {"command": "weather", "env": {"KEY": "kept-out-of-sight"}}}}
SETTINGS = OWN_HOOKS | {"permissions": {"allow": ["Bash(ls)"]}, "theme": "暗い"}
CONFIG = """\
#:schema ./schema.json
model = "mine"   # for now

[mcp_servers.weather]
command = 'weather'

[features]
apps = false
"""
PATCHES = """\
# Mine
- id: tools
  config:
    mode: !!js process.env.MODE   # keep
"""
COMMENTED = """\
// Mine
{
  "url": "http://example.invalid/*", /* no comment in there */
  "hooks": {
    "Stop": [
      {"hooks": [{"type": "command", "command": "date"}]} // first
    ]
  },
  "theme": "dark" // for now
}
"""
OWN_FILES = {
    ".claude/settings.json": json.dumps(SETTINGS, indent=4, ensure_ascii=False) + "\n",
    ".claude.json": json.dumps(OWN_SERVERS | {"history": "cut \ud83d"}, indent=2),
    ".gemini/settings.json": json.dumps(OWN_HOOKS | OWN_SERVERS, indent="\t") + "\n",
    ".qwen/settings.json": COMMENTED,
    ".copilot/mcp-config.json": "// Mine\n" + json.dumps(OWN_SERVERS, indent=2) + "\n",
    ".codex/hooks.json": json.dumps(OWN_HOOKS, indent=2) + "\n",
    ".codex/config.toml": CONFIG,
    ".dsh/cordis.patch.yml": PATCHES,
}


def put(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def everything(home):
    return contents(home, "**/*")


def change(host, command):
    plan = plan_for(find_host(host), command, with_companion=True)
    plan.apply()
    return plan


def state(host, home):
    return next(one for one in inspect_hosts(home / ".memoir") if one.host == host)


def problems(host, home):
    return " ".join(f"{problem}; {remedy}" for problem, remedy in state(host, home).faults)


@every_host
@pytest.mark.parametrize("saved", ["absent", "plain", "by Notepad"])
def test_install_is_idempotent_and_uninstall_gives_back_every_byte(host, saved, home):
    notepad = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in OWN_FILES.items()}
    put(home, {"absent": {}, "plain": OWN_FILES, "by Notepad": notepad}[saved])
    before = everything(home)
    assert not state(host, home).installed and not change(host, None).edits
    assert change(host, OURS).edits
    assert state(host, home).installed
    assert not change(host, OURS).edits
    moved = ("/a b/python", "/a b/quick_hook.py")
    change(host, Command(["/a b/python", "-P", "-m", "memoir"], "/it's my/书", moved))
    assert find_host(host).installed() == ([], "/it's my/书", moved)
    assert not any(MEMOIR.encode() in content for content in everything(home).values())
    change(host, None)
    assert everything(home) == before


@pytest.mark.parametrize(
    "text",
    ["# Mine\n[]\n", '[{"id": "a", "disabled": true}]\n', "---\n  - id: a\n    disabled: true\n  # the end\n...\n"],
)
def test_any_shape_of_patch_list_takes_the_rows(text, home):
    put(home, {".dsh/cordis.patch.yml": text})
    change("dsh", OURS)
    assert state("dsh", home)[2:5] == (True, home / ".memoir", [])
    change("dsh", None)
    assert everything(home) == {".dsh/cordis.patch.yml": text.encode()}


def test_what_the_user_adds_after_install_stays(home):
    for host in NAMES:
        change(host, OURS)
    patches, hooks, config = home / ".dsh/cordis.patch.yml", home / ".codex/hooks.json", home / ".codex/config.toml"
    patches.write_text(patches.read_text() + PATCHES)
    table = json.loads(hooks.read_text())
    table["hooks"]["Stop"] += OWN_HOOKS["hooks"]["Stop"]
    hooks.write_text(json.dumps(table))
    config.write_text(config.read_text() + 'env = {MINE = "1"}\n\n[tui]\nanimations = false\n')
    change("codex", Command(["/moved/memoir"]))
    assert tomllib.loads(config.read_text())["mcp_servers"]["memoir"]["env"] == {"MINE": "1"}
    for host in NAMES:
        change(host, None)
    assert patches.read_text() == PATCHES
    assert tomllib.loads(config.read_text()) == {"tui": {"animations": False}}
    # Codex knows the user's approved hook as the second one.
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [{"hooks": []}, *OWN_HOOKS["hooks"]["Stop"]]}}


def test_the_users_own_commands_and_status_line_stay(home, cli):
    line = {"statusLine": {"type": "command", "command": "memoir pet status; date"}}
    put(home, {".claude/commands/work.md": "Mine", ".claude/skills/pet/SKILL.md": "Mine"})
    put(home, {".claude/settings.json": json.dumps(line, indent=2)})
    Memoir().settings.update({"pet": True, "model": "ollama/m"})  # else a real host would be asked who pays
    before = everything(home)
    told = cli("install", "claude-code").stderr
    assert "/work command of your own" in told and "/pet command of your own" in told and "status line stays" in told
    assert contents(home / ".claude/commands").keys() == {"child.md", "memoir.md", "work.md"}
    assert json.loads((home / ".claude/settings.json").read_text())["statusLine"] == line["statusLine"]
    cli("uninstall", "claude-code")
    assert everything(home) == before


def test_links_and_modes_survive(home):
    put(home, {"dotfiles/settings.json": "{}\n"})
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(home / "dotfiles/settings.json")
    (home / "dotfiles/settings.json").chmod(0o640)
    change("gemini", OURS)
    assert "BeforeAgent" in (home / "dotfiles/settings.json").read_text()
    change("gemini", None)
    assert (home / ".gemini/settings.json").is_symlink() and (home / ".gemini/settings.json").read_text() == "{}\n"
    assert (home / "dotfiles/settings.json").stat().st_mode & 0o777 == 0o640


def test_a_dry_run_shows_the_change_and_makes_none(home, cli):
    put(home, OWN_FILES)
    before = everything(home)
    shown = cli("install", "claude-code", "--dry-run").stdout
    assert f"change {home}/.claude.json" in shown and "quick_hook.py claude-code; exit 0" in shown
    assert "kept-out-of-sight" not in shown
    assert cli("install", "dsh", "--dry-run", "--json").data["changes"][0]["action"] == "create"
    assert everything(home) == before


@pytest.mark.parametrize(
    "host, name, text, cause",
    [
        ("claude-code", ".claude.json", '{\n"a": 1,,}', "line 2"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}', "hooks must be an object"),
        ("claude-code", ".claude.json", '{"mcpServers": {"memoir": {"url": "x"}}}', "another MCP server named memoir"),
        ("claude-code", ".claude/settings.json", "{\n  // mine\n}", "line 2: a comment"),
        ("copilot", ".copilot/mcp-config.json", "{,}", "line 1"),
        ("copilot", ".copilot/hooks/memoir.json", '{"version": 1}', "hooks of your own"),
        ("opencode", ".config/opencode/plugins/memoir.js", "// mine", "a plugin of your own"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", "model = \n", "line 1"),
        ("dsh", ".dsh/cordis.patch.yml", "id: x\n", "a list of patches"),
        ("dsh", ".dsh/cordis.patch.yml", "- a\n- [b\n", "not YAML"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_stops_everything(host, name, text, cause, home, cli):
    put(home, {name: text})
    before = everything(home)
    [message] = cli("install", host, status=1).stderr.splitlines()
    assert cause in message and name in message
    assert everything(home) == before


def test_only_a_book_that_is_not_the_default_is_named(home, cli, tmp_path):
    variables = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude"), "MEMOIR_DIR": str(tmp_path / "other")}
    cli("install", "claude-code", env=variables)
    server = json.loads((tmp_path / "claude/.claude.json").read_text())["mcpServers"]["memoir"]
    assert [server["command"], *server["args"]] == [MEMOIR, "mcp", "--hooks", "--dir", str(tmp_path / "other")]
    assert json.loads(cli("install", "mcp").stdout) == {"mcpServers": {"memoir": {"command": MEMOIR, "args": ["mcp"]}}}
    assert "memoir install mcp" in cli("install", "cursor", status=2).stderr
    assert not everything(home)


def test_faults_come_with_their_remedy(home):
    change("gemini", Command(["/gone/memoir"]))
    assert "/gone/memoir, which is gone; run `memoir install gemini`" in problems("gemini", home)
    change("dsh", OURS._replace(book="/elsewhere"))
    assert "another book, /elsewhere" in problems("dsh", home)
    (home / ".dsh/memoir-hooks.mjs").write_text("// from an earlier release")
    assert "out of date" in problems("dsh", home)
    put(home, {".claude/settings.json": '{"disableAllHooks": true}'})
    change("claude-code", OURS)
    assert "remove disableAllHooks" in problems("claude-code", home)
    put(home, {".codex/hooks.json": "{"})
    assert "hooks.json, line 1" in problems("codex", home)


def test_codex_approval_is_left_to_the_user_and_lapses_with_a_change(home, cli):
    assert "type /hooks" in cli("install", "codex").stderr
    config = home / ".codex/config.toml"
    assert "trusted" not in config.read_text()
    events = ("session_start", "user_prompt_submit", "stop", "pre_compact", "session_end")
    events += ("subagent_start", "pre_tool_use", "post_tool_use")
    approvals = (f'[hooks.state."{home}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "x"\n' for event in events)
    config.write_text(config.read_text() + "".join(approvals))
    assert not change("codex", OURS).edits and not problems("codex", home)
    change("codex", OURS._replace(book="/elsewhere"))
    assert "type /hooks" in problems("codex", home)


def at_a_terminal(*arguments, typed, status=0):
    """Returns what the terminal showed."""
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, typed.encode())
    done = subprocess.run([MEMOIR, *arguments], stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL, timeout=90)
    assert done.returncode == status
    shown = b""
    while select.select([ours], [], [], 0)[0]:
        shown += os.read(ours, 65536)
    os.close(theirs)
    os.close(ours)
    return shown.decode()


def test_the_hosts_model_is_offered_and_never_assumed(home, cli):
    assert "memoir config set model host/codex" in cli("install", "codex").stderr
    at_a_terminal("install", "codex", typed="\n")  # no subscription is signed in
    assert Memoir().settings["model"] == ""
    assert "1 [x] Let Codex's own model" in at_a_terminal("install", "codex", typed="1\n\n")
    assert Memoir().settings["model"] == "host/codex"


def test_with_no_host_named_those_that_are_found_are_offered_and_no_changes_nothing(home, cli, tmp_path, monkeypatch):
    for program in ("gemini", "qwen"):
        put(tmp_path, {f"bin/{program}": ""})
        (tmp_path / "bin" / program).chmod(0o755)
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "found gemini, qwen" in cli("install", status=2).stderr
    at_a_terminal("install", typed="n\n", status=1)
    assert not everything(home)
    assert "nothing leaves this machine" in at_a_terminal("install", typed="1\n\n")
    assert [one.host for one in inspect_hosts(home / ".memoir") if one.installed] == ["qwen"]
    assert [one["host"] for one in cli("install", "--yes", "--json").data] == ["gemini", "qwen"]


@pytest.mark.parametrize(
    "host, settings",
    [
        *(("claude-code", one) for one in ({}, {"autoMemoryEnabled": True}, {"autoMemoryEnabled": False})),
        *(("qwen", {"memory": {"enableManagedAutoMemory": is_on}}) for is_on in (True, False)),
        *(("qwen", one) for one in ({}, {"memory": {"other": 1}})),
    ],
)
def test_the_hosts_own_memory_is_switched_off_on_request_and_put_back(host, settings, home, memory):
    path = find_host(host).hooks_file()
    put(home, {path: json.dumps({"theme": "dark"} | settings, indent=2)})
    before = contents(path.parent, "**/*")
    assert find_host(host).has_own_memory() == ("False" not in str(settings))
    for own_memory in (False, None):
        memory.hosts.install(host, own_memory=own_memory)
        assert not find_host(host).has_own_memory()
    memory.hosts.uninstall(host)
    assert contents(path.parent, "**/*") == before


def test_own_memory_flags_say_where_they_do_nothing_and_a_passed_offer_changes_nothing(cli, tmp_path):
    assert "cannot switch a memory built into Gemini" in cli("install", "gemini", "--no-own-memory").stderr
    cli("install", "qwen", "--no-own-memory")
    for program in ("claude", "qwen"):
        put(tmp_path, {f"bin/{program}": ""})
        (tmp_path / "bin" / program).chmod(0o755)
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    shown = cli("install", "--yes", env={"PATH": str(tmp_path / "bin"), "MEMOIR_MODEL": "openai/m"}).stderr
    assert "Switch off the memory built into Claude Code" in shown
    assert not find_host("qwen").has_own_memory()


@every_host
def test_hooks_of_the_last_release_are_named_and_install_replaces_them(host, home, memory):
    change(host, Command([MEMOIR]))
    assert "no hooks for tool calls" in problems(host, home) and find_host(host).lacks_tool_hooks()
    memory.hosts.install(host)
    assert "tool calls" not in problems(host, home) and not find_host(host).lacks_tool_hooks()
    assert find_host(host).runs_tool_hooks() is (host != "codex")  # where the user has yet to approve them
    assert not re.search(r"memoir\W+hook\W", find_host(host).hooks_file().read_text())


def test_doctor_says_when_a_hook_last_ran_and_warns_if_the_host_is_used_without(home, memory, cli):
    memory.note("Keeps bees.")
    memory.hosts.install("qwen")
    os.utime(home / ".qwen/settings.json", (1, 1))
    assert not problems("qwen", home)
    put(home, {".qwen/projects/a/chats/1.jsonl": "{}"})
    assert "none of memoir's hooks has run yet" in problems("qwen", home)
    cli("hook", "qwen", input='{"session_id": "s", "hook_event_name": "SessionStart"}')
    assert not problems("qwen", home) and "qwen: installed; a hook last ran at 20" in str(memory.doctor())
    os.utime(memory.path / ".memoir/hook-ran/qwen", (2, 2))
    assert "has run since 19" in problems("qwen", home)


def test_doctor_knows_which_key_copilot_withholds(memory, monkeypatch):
    memory.hosts.install("copilot")
    memory.settings.set("model", "anthropic/claude-haiku-5-5")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert "withholds ANTHROPIC_API_KEY" in str(memory.doctor())
    monkeypatch.setenv("MEMOIR_API_KEY", "made-up")
    assert "withholds" not in str(memory.doctor())


def test_the_plugin_has_the_events_that_install_writes_in_lines_that_any_shell_takes():
    table = json.loads((ROOT / "plugins/claude-code/hooks/hooks.json").read_text())["hooks"]
    assert {event: group.get("matcher", "") for event, [group] in table.items()} == EVENTS
    assert not re.search(r"\|\||&&", str(table))


def test_without_a_shell_a_missing_script_is_no_veto(tmp_path):
    for script, status in [(QUICK[1], 0), (str(tmp_path / "quick_hook.py"), 1)]:
        command = Command([], "", (sys.executable, script))
        call = command.hook_without_shell("claude-code")
        words = [call["command"], *call["args"]]
        done = subprocess.run(
            words, input=b'{"session_id": "s", "hook_event_name": "SessionStart"}', capture_output=True
        )
        assert (done.returncode, b"additionalContext" in done.stdout) == (status, not status)
        assert Command.of_words(words, "hook", "claude-code") == command


OLD_PAGE = "# 关于用户\n\n- 喜欢简短的回答\n  <!-- memoir id=a1b2c3d4 | imp=4 | at=2026-10-07 | src=auto -->\n"
OLD_PROFILE = '{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "dsh-living-memoir"]}}}'


def test_a_book_of_the_old_plugin_is_adopted_with_its_settings(home, cli):
    config = (
        "memoryDir: ~/notes, maxInjectEntries: 7, distillReasoningEffort: off, pageEntryLimit: 9, bookEntryLimit: x"
    )
    stored = {"locale": "zh", "pageEntryLimit": 20, "distillProvider": "mine", "distillModel": "qwen3-8b"}
    put(home, {"notes/user.md": OLD_PAGE, "notes/.settings.json": json.dumps(stored)})
    put(home, {".dsh/profiles/web/package.json": OLD_PROFILE})
    put(home, {".dsh/profiles/web/cordis.patch.yml": f"- id: memoir\n  config: {{{config}}}\n"})
    before = everything(home)
    assert "Would adopt" in cli("install", "dsh", "--adopt", "--dry-run").stderr and everything(home) == before
    assert "memoir install dsh --adopt" in cli("install", "dsh").stderr and Memoir().path == home / ".memoir"

    told = cli("install", "dsh", "--adopt").stderr
    assert "Not carried over: bookEntryLimit" in told and "still on in the profile web" in told
    memory = Memoir()
    assert memory.path == home / "notes" and texts(memory.recall("")) == ["喜欢简短的回答"]
    keys = ("maxInjectEntries", "distillReasoningEffort", "pageEntryLimit", "locale", "model")
    assert [memory.settings[key] for key in keys] == [7, "off", 20, "zh", "host/dsh/mine/qwen3-8b"]
    assert contents(memory.path) == {"user.md": OLD_PAGE.encode()}
    assert git(memory.path, "show", "HEAD:user.md") == OLD_PAGE.strip()

    patches = home / ".dsh/cordis.patch.yml"
    patches.write_text(patches.read_text() + told.split("add the line `")[1].partition("`")[0] + "\n")
    assert next(one for one in inspect_hosts(memory.path) if one.host == "dsh").faults == []


def test_adoption_is_offered_at_a_terminal_and_needs_a_book(home, cli):
    assert "no book of dsh-living-memoir" in cli("install", "dsh", "--adopt", status=1).stderr
    assert not everything(home)
    put(home, {".dsh/memoir/user.md": OLD_PAGE})
    at_a_terminal("install", "dsh", "--no-keep", typed="y\n\n")
    assert Memoir().path == home / ".dsh/memoir" and Memoir().settings["model"] == "host/dsh"


def test_conversations_are_kept_only_if_the_owner_says_so(cli):
    assert "keepConversations true" in cli("install", "gemini").stderr
    at_a_terminal("install", "gemini", typed="1, 2\n\n")
    assert not Memoir().settings["keepConversations"] and not Memoir().settings["learnFromWork"]
    at_a_terminal("install", "gemini", typed="\n")
    cli("install", "gemini", "--yes")
    assert not Memoir().settings["keepConversations"] and not Memoir().settings["learnFromWork"]
    for key in ("keepConversations", "learnFromWork"):
        cli("config", "unset", key)
    at_a_terminal("install", "gemini", typed="\n")
    assert Memoir().settings["keepConversations"] and Memoir().settings["learnFromWork"]
    for flag, is_kept in [("--no-keep", False), ("--keep", True)]:
        cli("install", "gemini", flag)
        assert Memoir().settings["keepConversations"] is is_kept


def test_a_first_day_begins_with_the_hosts_history_and_memory(home, tmp_path, memory, model):
    for name in ("atlas", "boreas"):
        project = repository(tmp_path / name, f"https://example.invalid/team/{name}.git")
        folder = ".claude/projects/" + re.sub(r"\W|_", "-", str(project))
        said = {"type": "user", "sessionId": name, "cwd": str(project), "uuid": name, "timestamp": iso(time.time())}
        put(home, {f"{folder}/1.jsonl": json.dumps(said | {"message": {"content": f"Why is {name} so slow?"}}) + "\n"})
    put(home, {f"{folder}/memory/tests.md": "---\nname: tests\ntype: project\n---\nThe tests need Postgres.\n"})
    shown = at_a_terminal("install", "claude-code", typed="\n")
    assert "100%" in shown and "about 2 calls" in shown and not model.requests
    found = {passage.text: passage.project for passage in memory.search("slow")}
    assert found == {f"Why is {name} so slow?": f"example.invalid/team/{name}" for name in ("atlas", "boreas")}
    assert [(e.text, e.project) for e in memory.list()] == [("The tests need Postgres.", "example.invalid/team/boreas")]
    at_a_terminal("install", "claude-code", typed="4\n\n")
    assert len(model.requests) == 2


def test_the_companions_commands_come_with_the_companion(home, memory):
    for host in NAMES:
        memory.hosts.install(host)
    assert (
        len(list(home.glob(".*/commands/*"))) == 3 and "statusLine" not in (home / ".claude/settings.json").read_text()
    )
    memory.settings.set("pet", True)
    assert memory.hosts.refresh() == ["Claude Code", "DeepSeek Harness", "Gemini CLI", "Qwen Code"]
    assert len(list(home.glob(".*/commands/*"))) == 12 and "statusLine" in (home / ".claude/settings.json").read_text()
    memory.settings.set("pet", False)
    assert not any(memory.hosts.install(host).edits for host in NAMES)


@pytest.mark.parametrize("host", ["gemini", "qwen"])
def test_settings_keep_their_comments(host, home):
    path = home / f".{host}/settings.json"
    for text in (COMMENTED, '{"mcpServers": { // none yet\n}}', "// nothing yet\n"):
        put(home, {path: text})
        change(host, OURS)
        assert state(host, home).installed and not problems(host, home)
        change(host, None)
        assert all(comment in path.read_text() for comment in re.findall("// .*", text))
        assert "memoir" not in path.read_text()


def test_trailing_commas_are_read_and_kept(home):
    path, text = home / ".copilot/mcp-config.json", '{\n  "mcpServers": {\n    "a": {"args": [",]",],},\n  },\n}\n'
    put(home, {path: text})
    change("copilot", OURS)
    servers = json.loads(plain_json(path.read_text()))["mcpServers"]
    assert servers.keys() == {"a", "memoir"} and servers["a"] == {"args": [",]"]}
    change("copilot", None)
    assert path.read_text() == text


KEYS = st.sampled_from(["a", "b", "//", '"/*'])
VALUES = st.recursive(KEYS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6)


@pytest.mark.parametrize("comma", ["", ","])
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES), st.sampled_from([" // note\n", " /* note */"]))
def test_any_change_to_commented_json_gives_the_data_and_keeps_the_comments_around_it(comma, old, new, comment):
    text = json.dumps(old | {"kept": [1]}, indent=1)
    text = re.sub(r"\n(?= *[]}])", f"{comma}\n", text).replace("\n", comment)
    changed = with_data(text, new | {"kept": [1]}, " ")
    assert json.loads(plain_json(changed)) == new | {"kept": [1]}
    assert changed.count("note") == text.count("note")


@pytest.mark.parametrize(
    "host, name, event, handler",
    [
        (
            "claude-code",
            "settings.json",
            "Stop",
            {"command": "C:/O'Hara’s Tools/memoir.exe", "args": ["hook", "claude-code"]},
        ),
        ("codex", "hooks.json", "Stop", {"command": "& 'C:/O''Hara’’s Tools/memoir.exe' 'hook' 'codex'; exit 0"}),
        (
            "gemini",
            "settings.json",
            "AfterAgent",
            {"command": "& 'C:/O''Hara’’s Tools/memoir.exe' 'hook' 'gemini'; exit 0"},
        ),
        ("qwen", "settings.json", "Stop", {"shell": "powershell"}),
    ],
)
def test_on_windows_each_host_gets_a_call_that_it_can_run(host, name, event, handler, home, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    command = Command(["C:/O'Hara’s Tools/memoir.exe"])
    change(host, command)
    [path] = home.glob(f".*/{name}")
    [written] = json.loads(path.read_bytes())["hooks"][event][0]["hooks"]
    assert {key: written[key] for key in handler} == handler
    assert find_host(host).installed() == command and not change(host, command).edits
    change(host, None)
    assert not everything(home)
