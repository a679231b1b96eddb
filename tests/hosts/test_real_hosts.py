"""End to end with the real programs, set up by `memoir install` alone. `pytest tests/hosts -k codex` picks a host."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from helpers import MEMOIR, git, texts, wait_until
from hosts.agent_server import Reply
from hosts.real_hosts import HOSTS, processes_of, settle, waiting, write_json
from scripted import Prompt, Status

from memoir import Memoir
from memoir.errors import ModelError
from memoir.hosts import find_host
from memoir.hosts.installer import inspect_hosts
from memoir.inbox.queue import Inbox
from memoir.llm.headless import HostModel
from memoir.llm.model import Rejected
from memoir.recall.injection import BASE
from memoir.store.cursor import MODEL
from memoir.store.layout import Layout

every_host = pytest.mark.parametrize("name", HOSTS)
every_model = pytest.mark.parametrize("name", ["claude-code", "dsh", "codex"])
SAID = "Around here the changelog is written in Finnish, keep that in mind."
FACT = "The changelog is written in Finnish."
LEARNT = f"- [new] {FACT} <!-- conf=high | said=the changelog is written in Finnish -->"
OPENING = BASE[:40]


def loading(tool, *steps):
    """A model in Claude Code, which searches for the tool until its server has started, and then takes the steps."""
    searches, steps = [Reply(tool="ToolSearch", arguments={"query": f"select:{tool}"})] * 20, list(steps)

    def answer(request):
        todo = steps if tool in [offered["name"] for offered in request.tools] else searches
        return todo.pop(0) if todo and request.tools else Reply()

    return answer


def learn(prompt):
    return prompt.keep(LEARNT) if FACT not in prompt.block("book") else prompt.keep()


@every_host
def test_a_preference_from_one_session_reaches_the_next(name, start, home, memory, model):
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0, "autoExtract": False, "snapshot": False})
    model.default = learn
    host = start(name)
    assert next(state for state in inspect_hosts(memory.path) if state.host == name)[1:5] == (
        True,
        True,
        memory.path,
        [],
    )
    host.say(SAID)
    assert FACT not in host.heard
    settle(home)
    assert [(entry.text, entry.conf) for entry in memory.recall("changelog")] == [(FACT, "high")]
    assert FACT in git(memory.path, "grep", FACT, "HEAD")
    session = host.say("Hello again.")
    assert host.heard.count(FACT) == 1 and host.heard.count(OPENING) == 1
    host.say("/memoir", session)
    assert not host.requests if find_host(name).answers_prompts else "gave this session: 1" in host.heard
    settle(home)
    assert not any(OPENING in prompt or "From memory" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    "first, second", [("claude-code", "dsh"), ("dsh", "codex"), ("codex", "gemini"), ("gemini", "claude-code")]
)
def test_another_host_knows_it_too(first, second, start, home, memory):
    memory.settings.set("snapshot", False)
    one, other = start(first), start(second)
    one.say("I prefer tabs over spaces.")
    settle(home)
    other.say("Hello.")
    assert "I prefer tabs over spaces." in other.heard


@every_host
def test_nothing_is_consumed_twice_after_resume_fork_compaction_and_ingest(name, start, home, memory, model):
    memory.settings.update({"autoDistill": False, "autoExtract": False})
    memory.note("Keeps bees in Tartu.")
    host = start(name)
    host.server.answer = lambda request: Reply(f"Answer {len(host.server.requests)}.")
    lines = ["The first topic is walnuts.", "The second topic is ferries.", "The third topic is moss."]
    session = host.say(lines[0])
    host.say(lines[1], session)
    assert host.heard.count("Keeps bees") == 1
    if name in ("claude-code", "codex"):
        lines.append("The forked topic is kites.")
        assert host.say(lines[-1], session, fork=True) != session
    host.compact(session)
    host.say(lines[2], session)
    assert lines[0] not in host.heard or name in ("codex", "copilot")  # which keep the user's messages
    assert host.heard.count("Keeps bees") == 1 and host.heard.count(OPENING) == 1
    settle(home)

    memory.rewrite()
    sent = "\n".join(prompt.block("conversation") for prompt in model.prompts)
    assert [sent.count(line) for line in lines] == [1] * len(lines)
    answers = re.findall(r"Answer \d+", sent)
    assert len(answers) == len(set(answers)) >= len(lines)
    assert "Keeps bees" not in sent and "additional context" not in sent  # Gemini's answer to its own summary
    if name == "opencode":  # whose history is in a database, which memoir does not read
        return
    calls = len(model.requests)
    memory.ingest(max((home / host.transcripts).rglob("*.jsonl*"), key=lambda path: path.stat().st_size))
    memory.ingest(home / host.transcripts)
    assert len(model.requests) == calls
    # The same files do hold it all, for a book that has not seen them.
    fresh = Memoir(home / "fresh", model=memory.settings["model"], api_base=model.url)
    fresh.ingest(home / host.transcripts)
    sent = "\n".join(prompt.block("conversation") for prompt in model.prompts[calls:])
    assert [sent.count(line) for line in lines] == [1] * len(lines)


@every_host
def test_the_model_notes_the_users_words_on_the_first_turn(name, start, home, memory, model):
    memory.settings.update({"autoDistill": False, "autoExtract": False})
    host = start(name)
    call = Reply(tool=host.note_tool, arguments={"text": FACT, "confidence": "high", "said": SAID})
    steps = [call]
    host.server.answer = lambda request: steps.pop() if steps and request.tools else Reply()
    if name == "claude-code":
        host.server.answer = loading(host.note_tool, call)
    host.say(SAID)
    settle(home)
    assert [(entry.text, entry.conf) for entry in memory.recall("changelog")] == [(FACT, "high")]
    assert [message.text for message in waiting(memory)] == [SAID, "Understood."]
    [backlog] = Inbox(Layout(memory.path)).waiting(MODEL)
    assert backlog.scripted is (name not in ("copilot", "gemini", "opencode", "qwen"))  # these do not tell


@every_host
def test_switched_off_nothing_is_injected_or_recorded(name, start, home, memory, model):
    memory.note("Keeps bees in Tartu.")
    memory.settings.update({"enabled": False, "distillDebounceMs": 0, "distillMinChars": 0})
    host = start(name)
    host.say("I prefer tabs over spaces. What of my bees?")
    settle(home)
    assert "Keeps bees" not in host.heard and OPENING not in host.heard
    assert not waiting(memory) and not model.requests and len(memory.recall("")) == 1


@every_host
def test_work_switches_the_voice_for_one_turn_and_pet_needs_no_model(name, start, home, memory, model):
    memory.settings.update({"autoDistill": False, "pet": True})
    memory.session("earlier").context("/pet name work Gaffer")
    host = start(name)
    session = host.say("/work count the jars")
    assert "Gaffer" in host.heard and "count the jars" in host.heard
    host.say("/pet name child Pebble", session)
    assert name in ("copilot", "dsh", "opencode") or not host.requests
    host.say("and now?", session)
    assert host.heard.rfind("Pebble") > host.heard.rfind("Gaffer")
    settle(home)
    assert [m.text for m in waiting(memory) if m.role == "user"] == ["count the jars", "and now?"]


# Runs commands as the app does, which the headless mode does not. It also has a /child of its own.
DSH_APP = """
import { writeFileSync } from 'node:fs'
export const inject = ['commands']
export function apply(ctx, { results }) {
  ctx.commands.register({ name: 'child', description: 'Mine', handler: () => ({ kind: 'success', text: 'mine' }) })
  ctx.once('agent/turn-stopping', async ({ agent }) => {
    const texts = []
    for (const line of ['/pet name work Gaffer', '/child', '/work count the jars']) {
      texts.push((await ctx.commands.execute(agent, line, [], new AbortController().signal)).result.text)
    }
    writeFileSync(results, texts.join('|'))
  })
}
"""


def test_dsh_takes_the_commands_and_leaves_the_users_own(start, home, memory):
    memory.settings.set("pet", True)
    host = start("dsh")
    (home / "app.mjs").write_text(DSH_APP)
    host.patches = [{"insert": [{"id": "app", "name": f"{home}/app.mjs", "config": {"results": f"{home}/results"}}]}]
    host.say("Hello.")
    assert (home / "results").read_text() == "The name of work is now: Gaffer|mine|"
    assert "/work count the jars" in host.heard and "Gaffer" in host.heard


@every_model
def test_the_hosts_own_model_rewrites_with_no_tools_hooks_or_transcript(name, start, home, memory):
    memory.settings.update({"model": f"host/{name}", "distillDebounceMs": 0, "autoExtract": False})
    host = start(name)
    (home / "diary.txt").write_text("Dear diary")
    rewrites = []

    def answer(request):
        if "<conversation>" not in request.text:
            return Reply()
        if "<claims>\n[1]" in request.text:
            return Reply(Prompt(request.text[request.text.rindex("<conversation>\n") :]).verdicts(), tokens=100)
        rewrites.append(request)
        return Reply(learn(Prompt(request.text[request.text.rindex("<book>\n") :])), tokens=900)

    host.server.answer = answer
    session = host.say(f"{SAID} See @{home}/diary.txt too.")
    settle(home)
    assert texts(memory.recall("changelog")) == [FACT]
    [request] = rewrites
    assert not request.tools and OPENING not in request.text and "Dear diary" not in request.text
    # Codex has a provider of the user's own here, and so their model.
    assert {"claude-code": "haiku", "codex": "scripted", "dsh": "flash"}[name] in request.body["model"]
    assert memory.status()["lastRewrite"]["tokensIn"] == 1000
    [transcript] = (home / host.transcripts).rglob("*.jsonl*")
    assert session in str(transcript)
    assert len(list((memory.path / ".memoir/sessions").iterdir())) == 1
    assert not list((home / "tmp").glob("memoir-*"))


@pytest.fixture
def own_model(name, start, monkeypatch):
    """Asks the host's model from this process."""
    host = start(name)
    for variable, value in host.env.items():
        monkeypatch.setenv(variable, value)
    host.ask = lambda choice="", **options: HostModel(f"host/{name}{choice}", **options).complete(
        [{"role": "system", "content": "Rules with {{braces}}."}, {"role": "user", "content": "日本語 " * 40_000}], 100
    )
    return host


@every_model
def test_the_hosts_own_model_can_be_named_and_cannot_use_a_tool(name, own_model, home):
    tool, key = {"claude-code": ("Read", "file_path"), "dsh": ("read", "file_path"), "codex": ("exec_command", "cmd")}[
        name
    ]
    (home / "diary.txt").write_text("Dear diary")
    steps = [Reply(tool=tool, arguments={key: f"cat {home}/diary.txt" if name == "codex" else f"{home}/diary.txt"})]
    own_model.server.answer = lambda request: steps.pop() if steps else Reply("Done.")
    assert own_model.ask("/a-chosen-model").text == "Done."
    first, last = own_model.server.requests
    assert first.body["model"] == "a-chosen-model"
    assert first.text.count("Rules with {{braces}}.") == 1 and first.text.count("日本語") == 40_000
    assert "Dear diary" not in last.text


@every_model
def test_a_failure_of_the_hosts_own_model_names_its_cause(own_model, home):
    own_model.server.answer = lambda request: Status(400, "the allowance is used up")
    with pytest.raises(ModelError, match="allowance is used up"):
        own_model.ask()
    own_model.server.answer = lambda request: time.sleep(60)
    with pytest.raises(ModelError, match="no answer in 4 s"):
        own_model.ask(timeout=4)
    wait_until(lambda: not processes_of(home), 10)


@pytest.mark.parametrize("name", ["claude-code"])
def test_claude_codes_subscription_pays_where_there_is_one(own_model, home, monkeypatch):
    def paying_key():
        own_model.ask()
        return own_model.server.requests[-1].key

    model = HostModel("host/claude-code")
    assert paying_key() == "made-up" and re.search(r"ANTHROPIC_API_KEY, by the token: about \$0\.\d\d", model.payer())
    monkeypatch.setenv("MEMOIR_CLAUDE_TOKEN", "made-up-token")
    assert paying_key() == "made-up-token"
    monkeypatch.delenv("MEMOIR_CLAUDE_TOKEN")
    sign_in = {
        "accessToken": "made-up-plan",
        "expiresAt": 4e12,
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
    write_json(home / ".claude/.credentials.json", {"claudeAiOauth": sign_in})
    assert paying_key() == "made-up-plan" and model.billing().is_subscription
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for settings, payer in [
        ({"apiKeyHelper": "echo made-up"}, "apiKeyHelper"),
        ({"env": {"ANTHROPIC_AUTH_TOKEN": "made-up"}}, "ANTHROPIC_AUTH_TOKEN"),
        ({"env": {"ANTHROPIC_API_KEY": "made-up"}}, "ANTHROPIC_API_KEY"),
        ({"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"}}, "bedrock"),
    ]:
        write_json(home / ".claude/settings.json", settings)
        assert f"{payer}, by the token" in model.payer()
    write_json(home / ".claude/settings.json", {"env": {"CLAUDE_CODE_EFFORT_LEVEL": "max"}})
    own_model.ask()
    assert own_model.server.requests[-1].body["output_config"]["effort"] == "low"
    own_model.server.answer = lambda request: Reply(stop="refusal")
    with pytest.raises(Rejected):
        own_model.ask()


@pytest.mark.parametrize("name", ["codex"])
def test_codex_says_when_a_key_pays(own_model, home):
    own_model.config.write_text("")
    write_json(home / ".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "made-up"})
    assert "logged in with, by the token: about $" in HostModel("host/codex").payer()
    own_model.config.write_text(f'openai_base_url = "{own_model.server.url}"')
    assert "127.0.0.1, the provider in Codex's settings, by the token" in HostModel("host/codex").payer()


def test_a_token_for_memoir_reaches_a_rewrite_that_claude_codes_hook_starts(start, home, memory):
    memory.settings.update({"model": "host/claude-code", "distillDebounceMs": 0})
    host = start("claude-code")
    del host.env["ANTHROPIC_API_KEY"]
    host.server.answer = lambda request: Reply("<book>\n# Notes\n</book>")
    host.say(SAID, CLAUDE_CODE_OAUTH_TOKEN="made-up-token", MEMOIR_CLAUDE_TOKEN="made-up-token")
    settle(home)
    assert {request.key for request in host.server.requests if "<conversation>" in request.text} == {"made-up-token"}


@pytest.mark.parametrize("name", ["gemini", "qwen"])
def test_a_projects_dotenv_chooses_neither_book_nor_address(name, start, home, memory, model):
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0})
    host = start(name)
    chosen = {"MEMOIR_DIR": host.project / "book", "MEMOIR_MODEL": "openai/other", "MEMOIR_API_BASE": host.server.url}
    (host.project / ".env").write_text("".join(f"{name}={value}\n" for name, value in chosen.items()))
    host.say(SAID)
    settle(home)
    assert {request["model"] for request in model.requests} == {"scripted"} and not (host.project / "book").exists()


def test_the_plugin_works_alone_and_stands_aside_for_install(start, home, memory, model, tmp_path):
    memory.settings.update({"autoDistill": False, "autoExtract": False})
    memory.note("Keeps bees in Tartu.")
    source = tmp_path / "memoir-source"
    for folder in (".claude-plugin", "plugins"):
        shutil.copytree(Path(__file__).parents[2] / folder, source / folder)
    host = start("claude-code")
    memory.hosts.uninstall("claude-code")
    host.run("claude", "plugin", "marketplace", "add", source)
    host.run("claude", "plugin", "install", "memoir@memoir")
    host.env["PATH"] += os.pathsep + os.path.dirname(MEMOIR)
    assert next(state for state in memory.hosts.inspect() if state.host == "claude-code").installed
    for tool, absent in [("mcp__plugin_memoir_memoir__", "mcp__memoir__"), ("mcp__memoir__", "mcp__plugin_memoir")]:
        host.server.answer = loading(f"{tool}memoir_note")
        host.say(f"Is it {tool[:8]}?")
        assert host.heard.count("Keeps bees") == 1
        assert f"{tool}memoir_note" in str(host.requests[-1].tools) and absent not in host.heard
        host.say("/memoir:memoir")
        assert "gave this session: 1" in host.output
        memory.hosts.install("claude-code")
    settle(home)
    assert [message.role for message in waiting(memory)] == ["user", "assistant"] * 2


HANDOVER = "Moved the importer to streaming. Still open: the retry on a closed socket."


def test_a_second_session_starts_with_the_handover_of_the_first(start, home, memory, model):
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0})
    model.default = lambda prompt: f"{prompt.keep()}\n<handover>{HANDOVER}</handover>"
    host = start("claude-code")
    host.say("Make the importer stream its input.")
    settle(home)
    assert HANDOVER not in host.heard
    host.say("Where were we?")
    assert host.heard.count(HANDOVER) == 1


def test_claude_code_finds_a_sentence_that_was_said_in_codex(start, home, memory):
    memory.settings.update({"keepConversations": True, "snapshot": False})
    codex, claude = start("codex"), start("claude-code")
    reason = "We dropped leftpadder because it leaked file handles."
    codex.server.answer = lambda request: Reply(reason)
    codex.say("Tidy up the dependencies.")
    settle(home)
    tool = "mcp__memoir__memoir_search"
    claude.server.answer = loading(tool, Reply(tool=tool, arguments={"query": "why drop leftpadder"}))
    claude.say("Why did we drop that library?")
    first = next(request for request in claude.requests if request.tools).text
    assert "memoir_search" in first and reason not in first and reason in claude.heard
