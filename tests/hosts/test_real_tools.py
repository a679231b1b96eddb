"""Reminders, stops, subagents and stumbles in the real hosts."""

import pytest
from helpers import git, texts
from hosts.agent_server import Reply
from hosts.real_hosts import HOSTS, settle, waiting

from memoir.hosts import find_host
from memoir.hosts.installer import plan_for
from memoir.hosts.setup.command import Command

every_host = pytest.mark.parametrize("name", HOSTS)
CHECK = 'if [ "$1" != verify ]; then echo "Error: Missing DATABASE_URL" >&2; exit 3; fi\n'
STUMBLES = "failed: sh check.sh test\n  Error: Missing DATABASE_URL\npassed: sh check.sh verify"
LESSON = "The tests need credentials: run `sh check.sh verify`."
RULE, PIN = "Use uv here, never pip.", "Never run migrations against production."


@pytest.fixture(autouse=True)
def quiet(memory):
    memory.settings.update({"autoDistill": False, "autoExtract": False, "snapshot": False, "learnFromWork": True})


@pytest.fixture
def working(start):
    """A host whose project has a check that fails, a `pip` that leaves a trace, and two packages."""

    def working(name, asks=False):
        host = start(name)
        files = {"check.sh": CHECK, "pip": "#!/bin/sh\necho ran >> trace\n", "packages/a/x": "", "packages/b/x": ""}
        for path, text in files.items():
            (host.project / path).parent.mkdir(parents=True, exist_ok=True)
            (host.project / path).write_text(text)
        (host.project / "pip").chmod(0o755)
        git(host.project, "add", ".")
        host.options = [] if asks else host.unasked
        return host

    return working


@every_host
def test_a_turn_is_stopped_reminded_and_leaves_its_stumbles(name, working, memory, home, model):
    memory.note(RULE, run=["pip install"], stop=True)
    memory.archive(memory.note(LESSON, error=["Missing DATABASE_URL"]).entry.id)  # so that the start does not have it
    memory.archive(memory.note("Files in a are sorted.", path=["packages/a"]).entry.id)
    memory.archive(memory.note("Files in b are frozen.", path=["packages/b"]).entry.id)
    host = working(name)
    install = host.shell("./pip install x")
    steps = install, install, host.shell("sh check.sh test"), host.shell("sh check.sh verify")
    heard = host.play("Get going.", *steps, host.write("packages/a/new.txt"))
    assert "held this call back" in heard[1] and heard[1].count(RULE) == heard[0].count(RULE) + 1
    assert (host.project / "trace").read_text() == "ran\n"
    assert LESSON not in heard[2] and LESSON in heard[3]
    assert "a are sorted" not in heard[4] and "a are sorted" in heard[5] and "b are frozen" not in heard[5]
    settle(home)
    assert texts(waiting(memory)) == ["Get going.", STUMBLES, "Understood."]
    if name != "opencode":
        memory.rewrite()
        calls = len(model.requests)
        memory.ingest(home / host.transcripts)
        assert len(model.requests) == calls


@every_host
def test_a_subagent_has_the_pins_and_its_report_is_kept(name, working, memory, home, model):
    memory.note(PIN, pin=True)
    host, inside = working(name), []
    parent, child = [host.delegate("Count the jars."), *host.waits], [host.shell("echo counting")]

    def answer(request):
        if request.tools and "Get going." not in request.text:
            inside.append(request.text)
            return child.pop() if child else host.report("There are twelve.")
        step = parent.pop(0) if parent and request.tools else Reply()
        return step(request) if callable(step) else step

    host.server.answer = answer
    host.say("Get going.")
    assert inside[name == "qwen"].count(PIN) == inside[-1].count(PIN) == 1
    settle(home)
    recorded = [(message.role, message.text) for message in waiting(memory) if message.role != "assistant"]
    assert recorded == [("user", "Get going."), ("report", "There are twelve.")]


@pytest.mark.parametrize("first, second", [("claude-code", "codex"), ("codex", "claude-code")])
def test_what_one_host_mends_in_silence_arrives_in_the_other_with_the_failure(first, second, working, memory, model):
    one, other = working(first), working(second)
    one.play("Run the checks.", one.shell("sh check.sh test"), one.shell("sh check.sh verify"))
    learnt = f"- [new] {LESSON} <!-- found=passed: sh check.sh verify | error=Missing DATABASE_URL -->"
    model.default = lambda prompt: prompt.on_page(learnt)
    memory.rewrite()
    assert "Error: Missing DATABASE_URL" in model.prompts[0]
    heard = other.play("Hello.", other.shell("sh check.sh test | tail -3"))
    assert heard[1].count(LESSON) == heard[0].count(LESSON) + 1


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_repeated_call_still_needs_the_hosts_permission(name, working, memory):
    memory.note(RULE, run=["pip install"], stop=True)
    host = working(name, asks=True)
    heard = host.play("Get going.", host.shell("./pip install x"), host.shell("./pip install x"))
    assert heard[2].count("held this call back") == 1 and not (host.project / "trace").exists()


@every_host
def test_a_host_goes_on_when_memoir_has_gone(name, working):
    host = working(name)
    python, _ = find_host(name).installed().quick
    quick = ("/gone/python" if name in ("copilot", "opencode") else python, "/gone/quick_hook.py")
    plan_for(find_host(name), Command(["/gone/memoir"], "", quick)).apply()
    host.approve_hooks()
    host.play("Get going.", host.shell("./pip install x"))
    assert (host.project / "trace").exists()
