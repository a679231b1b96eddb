"""What one real host's session leaves for the next: its handover, and its words for `memoir_search`."""

from hosts.agent_server import Reply
from hosts.real_hosts import settle

SAID = "We dropped the zebra-queue library because it loses jobs on restart."
HANDOVER = "Replaced the job queue. The retry test is still failing."


def test_claude_code_starts_with_the_last_handover_and_finds_what_was_said_in_codex(start, home, memory, model):
    memory.settings.update({"keepConversations": True, "distillDebounceMs": 0, "distillMinChars": 0})
    memory.settings.set("autoExtract", False)
    codex, claude = start("codex"), start("claude-code")
    codex.say(SAID)
    settle(home)
    model.default = lambda prompt: f"{prompt.keep()}\n<handover>{HANDOVER}</handover>"
    claude.say("Swap the job queue.")
    settle(home)
    claude.say("Where were we?")
    assert HANDOVER in claude.heard and "memoir_search" in claude.heard and SAID not in claude.heard

    tool = claude.note_tool.replace("memoir_note", "memoir_search")
    steps = [
        Reply(tool="ToolSearch", arguments={"query": f"select:{tool}"}),
        Reply(tool=tool, arguments={"query": "why was that library dropped?"}),
    ]
    claude.server.answer = lambda request: steps.pop(0) if steps and request.tools else Reply()
    claude.say("Why did we drop that library?")
    assert SAID in claude.heard
    settle(home)
