"""The tool hook's quick path: it ends early only where the full hook would have said nothing."""

import json
import subprocess
import sys
import time

import pytest
from helpers import repository
from outside import ROOT


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "atlas", "https://example.invalid/team/atlas")


@pytest.fixture
def hook(atlas):
    """Returns what the hook printed, and whether it took the quick path."""

    def run(event, command=None, payload=None, **fields):
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}} if command else {}
        payload = (
            payload or json.dumps({"session_id": "s", "cwd": str(atlas), "hook_event_name": event, **fields}).encode()
        )
        time.sleep(0.06)  # files that were saved just now are not trusted to be unchanged
        line = [sys.executable, "-IS", "-X", "importtime", ROOT / "memoir/quick_hook.py", "claude-code"]
        done = subprocess.run(line, input=payload, capture_output=True, check=True)
        loaded = {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}
        return done.stdout.decode(), not loaded & {"re", "json", "pathlib", "memoir.hook"}

    return run


def test_a_call_that_meets_no_new_cue_loads_nothing_heavy_and_any_change_counts_at_once(memory, book, atlas, hook):
    memory.settings.set("injectIndex", False)
    memory.note("Pushes need the VPN.", project=atlas, run="git push")
    hook("SessionStart", source="startup")
    assert hook("PreToolUse", "ls") == ("", False) and hook("PreToolUse", "make") == ("", True)
    assert "VPN" in hook("PreToolUse", "git push")[0] and hook("PreToolUse", "git push") == ("", True)
    with (book / "user.md").open("a") as page:
        page.write("- Make is slow.\n  <!-- memoir id=aa11 | run=make | error=no rule -->\n")
    assert "slow" in hook("PreToolUse", "make")[0]
    assert "slow" in hook("PostToolUse", "ls", tool_response={"stdout": "\x1b[1mno\x1b[0m rule"})[0]
    memory.settings.set("reminders", False)
    assert [hook("PostToolUse", "ls", tool_response={"stdout": "no rule"}) for _ in "12"] == [("", False), ("", True)]


def test_awkward_calls_break_nothing(memory, hook):
    memory.note("Never pip.", run="pip", stop=True)
    hook("SessionStart", source="startup")
    hook("PreToolUse", "ls")
    for command in ['echo "pip', "cat <<E\npip\n" + "x" * 1_000_000, "(" * 100_000, "cat \0 \ud800"]:
        assert hook("PostToolUse", command, tool_response={"stdout": "\0\ufffd\x1b[" * 100_000})[0] == ""
    assert hook("", payload=b'{"tool_input": \xff')[0] == hook("", payload=b'{"tool_input":' + b"[" * 100_000)[0] == ""
    assert "deny" in hook("PreToolUse", "pip install 'x")[0]
