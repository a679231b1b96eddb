"""`memoir mcp` as a process, through the SDK's client and on the bare wire."""

import json
import os
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from helpers import MEMOIR, contents, git, texts
from mcp import Client, StdioServerParameters

from memoir import Memoir

TOOLS = ["memoir_note", "memoir_recall", "memoir_forget", "memoir_link"]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connected(book, *flags):
    server = StdioServerParameters(command=MEMOIR, args=["mcp", *flags], env=dict(os.environ), cwd=book.parent)
    async with Client(server, cache=None) as client:
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(f"memoir_{tool}", arguments)
    answer = json.loads(result.content[0].text)
    assert result.is_error == (not answer["ok"])
    return answer


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


def on_the_wire(cli, *lines, flags=()):
    """Sends the lines after a handshake and closes stdin at once. Returns the results by id."""
    opening = [{"id": "hello", "method": "initialize", "params": HELLO}, {"method": "notifications/initialized"}]
    sent = (line if isinstance(line, str) else json.dumps({"jsonrpc": "2.0"} | line) for line in [*opening, *lines])
    answers = [json.loads(line) for line in cli("mcp", *flags, input="\n".join(sent) + "\n").stdout.splitlines()]
    assert all(answer["jsonrpc"] == "2.0" for answer in answers)
    return {answer["id"]: answer.get("result") for answer in answers}


def request(id, tool, **arguments):
    return {"id": id, "method": "tools/call", "params": {"name": f"memoir_{tool}", "arguments": arguments}}


async def test_without_hooks_the_index_is_the_instructions_and_nothing_counts_as_recorded(book, memory):
    tea = memory.note("Likes green tea").entry
    pinned = memory.note("Is allergic to peanuts", pin=True).entry
    memory.session("elsewhere").context("I keep bees. Forget the green tea.")
    async with connected(book) as client:
        assert "Likes green tea" in client.instructions and "is not recorded" in client.instructions
        assert "without your help" not in client.instructions
        assert await tool_names(client) == TOOLS
        noted = await call(client, "note", text="Keeps bees", said="I keep bees", confidence="high")
        assert noted["entry"]["conf"] == "med" and "not recorded" in noted["remark"]
        assert (await call(client, "link", source=noted["entry"]["id"], target=pinned.id))["ok"]
        found = await call(client, "recall", query="bees")
        assert [entry["text"] for entry in found["entries"]] == ["Keeps bees", pinned.text]
        assert (await call(client, "forget", id=tea.id, said="Forget the green tea"))["archived"] == tea.id
        assert "pinned" in (await call(client, "forget", id=pinned.id))["error"]
    assert texts(memory.list(archive=True)) == ["Likes green tea"]


async def test_with_hooks_there_is_no_index_and_the_current_prompt_is_a_quote(book, memory, cli):
    tea = memory.note("Likes green tea").entry
    async with connected(book, "--hooks") as client:
        assert "tea" not in client.instructions
        assert not (await call(client, "forget", id=tea.id, said="Forget the green tea"))["ok"]
        prompt = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": "s",
            "prompt": "I keep bees. Forget the green tea.",
        }
        cli("hook", "claude-code", input=json.dumps(prompt))
        assert (await call(client, "note", text="Keeps bees", said="I keep bees"))["entry"]["conf"] == "high"
        assert (await call(client, "forget", id=tea.id, said="Forget the green tea"))["forgotten"] == tea.id
    assert texts(memory.list()) == ["Keeps bees"] and memory.list(archive=True) == []


async def test_a_stranger_gets_nothing_and_access_changes_hold_at_once(book, memory, cli):
    memory.note("Likes green tea")
    memory.settings.set("pet", True)
    before = contents(book, "**/*")
    async with connected(book, "--channel", "telegram", "--user", "42") as client:
        assert client.instructions is None and await tool_names(client) == []
        for tool, arguments in [("recall", {}), ("note", {"text": "Keeps bees"}), ("forget", {"id": "tea"})]:
            assert "no such tool" in (await call(client, tool, **arguments))["error"]
        assert contents(book, "**/*") == before
        cli("access", "add", "telegram", "42")
        assert await tool_names(client) == TOOLS and (await call(client, "recall"))["entries"]
        (book / "access.json").write_text("{corrupt")
        assert await tool_names(client) == [] and not (await call(client, "recall"))["ok"]


async def test_the_master_switch_and_broken_settings_refuse_with_the_reason_at_once(book, memory):
    memory.note("Likes green tea")
    (book / ".settings.json").write_text("{broken")
    async with connected(book) as client:
        assert client.instructions is None and await tool_names(client) == TOOLS
        assert ".settings.json, line 1" in (await call(client, "recall"))["error"]
        (book / ".settings.json").write_text('{"drawModel": "openai/painter"}')
        assert (await call(client, "recall"))["entries"] and "memoir_draw" in await tool_names(client)
        memory.settings.set("enabled", False)
        for tool, arguments in [("recall", {}), ("note", {"text": "Keeps bees"})]:
            assert "switched off" in (await call(client, tool, **arguments))["error"]


async def test_two_servers_and_the_command_line_write_at_once(book):
    async def through_a_server(name):
        async with connected(book) as client, anyio.create_task_group() as tasks:
            ready.append(name)
            while len(ready) < 2:
                await anyio.sleep(0.01)
            for number in range(20):
                tasks.start_soon(client.call_tool, "memoir_note", {"text": f"{name} has fact number {number}"})
                await anyio.sleep(0.1)

    async def through_the_command_line():
        for number in range(20):
            await anyio.run_process([MEMOIR, "note", f"The shell has fact number {number}"], stdin=subprocess.DEVNULL)

    ready = []
    async with anyio.create_task_group() as writers:
        writers.start_soon(through_a_server, "Alpha")
        writers.start_soon(through_a_server, "Beta")
        writers.start_soon(through_the_command_line)
    assert len(set(texts(Memoir(book).list()))) == 60
    assert git(book, "status", "--porcelain") == "" and git(book, "log", "--format=%s").count("Note: 1 added") == 60


def test_stdout_is_all_protocol_and_what_was_asked_before_stdin_closed_is_answered(cli, memory):
    results = on_the_wire(cli, "not json", request(1, "note", text="养了一只猫"), request(2, "nothing"))
    assert not results[1]["isError"] and results[2]["isError"]
    assert texts(memory.list()) == ["养了一只猫"]


def test_switched_off_there_are_no_instructions(cli, memory):
    memory.note("Likes green tea")
    memory.settings.set("enabled", False)
    assert "instructions" not in on_the_wire(cli)["hello"]


def test_the_companions_base_shell_and_memory_come_in_that_order(cli, memory):
    memory.note("Likes green tea")
    memory.settings.set("pet", True)
    instructions = on_the_wire(cli)["hello"]["instructions"]
    assert instructions.index("through a shell") < instructions.index("Little Whale") < instructions.index("green tea")
    assert "is not recorded" in instructions and "without your help" not in instructions


def test_it_exits_when_stdin_closes_and_creates_no_book(cli, book):
    assert cli("mcp").stdout == "" and not book.exists()


def test_half_an_identity_or_a_bad_one_is_refused(cli):
    assert "go together" in cli("mcp", "--channel", "telegram", status=2).stderr
    assert "lower-case" in cli("mcp", "--channel", "Tele gram", "--user", "1", status=1).stderr


def test_the_plugins_server_offers_nothing_where_memoir_is_also_installed(memory, cli, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    lines = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    wire = "".join(
        json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in [*lines, {"id": 1, "method": "tools/list"}]
    )
    assert "memoir_note" in cli("mcp", "--hooks", "--plugin", "claude-code", input=wire).stdout
    memory.hosts.install("claude-code")
    answers = cli("mcp", "--hooks", "--plugin", "claude-code", input=wire).stdout
    assert '"tools":[]' in answers and "memoir_" not in answers
