"""`memoir mcp` with a client in another language, by other people."""

import json
import shutil
import subprocess

import pytest
from helpers import MEMOIR, texts

INSPECTOR = shutil.which("mcp-inspector")


@pytest.mark.skipif(not INSPECTOR, reason="needs mcp-inspector on PATH: npm install -g @modelcontextprotocol/inspector")
def test_the_inspector_lists_the_tools_notes_and_recalls(book, memory):
    def inspect(*arguments):
        command = [INSPECTOR, "--cli", MEMOIR, "mcp", "-e", f"MEMOIR_DIR={book}", "--method", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    tools = {tool["name"]: tool for tool in inspect("tools/list")["tools"]}
    assert list(tools) == ["memoir_note", "memoir_recall", "memoir_forget", "memoir_link"]
    assert tools["memoir_recall"]["annotations"]["readOnlyHint"]
    inspect("tools/call", "--tool-name", "memoir_note", "--tool-arg", "text=Keeps bees", "--tool-arg", "importance=4")
    found = inspect("tools/call", "--tool-name", "memoir_recall", "--tool-arg", "query=bee")
    assert json.loads(found["content"][0]["text"])["entries"][0]["text"] == "Keeps bees"
    assert texts(memory.list()) == ["Keeps bees"] and memory.list()[0].imp == 4
