"""Transcripts of older versions of the hosts, and records that the real hosts' tests do not bring about."""

import hashlib
import json
import time

import pytest
from helpers import texts

from memoir import InvalidInput
from memoir.hosts import find_host
from memoir.hosts.conversation import read_conversation
from memoir.hosts.transcript import read_new

WHEN = "2026-03-02T10:00:00.000Z"


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read(path):
    with path.open("rb") as file:
        return read_conversation(file, str(path), "", "", time.time())


def codex(record, **payload):
    return {"timestamp": WHEN, "type": record, "payload": payload}


CODEX = codex("session_meta", id="s", cwd="/work", cli_version="0.140.0", originator="codex_exec", source="exec")
GEMINI = {"sessionId": "s", "projectHash": hashlib.sha256(b"/work/atlas").hexdigest(), "startTime": WHEN}
GEMINIS_TALK = [
    {"id": str(number), "timestamp": WHEN, "type": kind, "content": text}
    for number, (kind, text) in enumerate([("user", "one"), ("gemini", "two"), ("info", "no"), ("user", "three")])
]


def test_an_older_codex_transcript_is_read(tmp_path):
    from_an_editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nthree\n"
    path = write(
        tmp_path / "rollout.jsonl",
        CODEX,
        codex("event_msg", type="user_message", message="no", kind="user_instructions"),
        codex("response_item", type="message", role="user", content=[{"type": "input_text", "text": "one"}]),
        codex("event_msg", type="user_message", message="one", images=[]),
        codex("event_msg", type="agent_message", message="two"),
        codex("event_msg", type="user_message", message=from_an_editor),
    )
    found = read(path)
    assert texts(found.messages) == ["one", "two", "three"] and found.messages == read(path).messages
    assert (found.host, found.folder, found.is_scripted) == ("codex", "/work", True)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GEMINI | {"messages": GEMINIS_TALK}, indent=2),
        json.dumps(GEMINI | {"messages": GEMINIS_TALK}),
        "\n".join(map(json.dumps, [GEMINI, {"$set": {"messages": GEMINIS_TALK[:3]}}, GEMINIS_TALK[3]])),
    ],
    ids=["document", "one line", "set at once"],
)
def test_an_older_gemini_transcript_is_read(text, tmp_path):
    (tmp_path / "session.json").write_text(text)
    assert texts(read(tmp_path / "session.json").messages) == ["one", "two", "three"]


def test_a_hook_reads_the_last_turn_of_a_transcript_that_is_written_anew(tmp_path):
    talk = [*GEMINIS_TALK, GEMINIS_TALK[1] | {"id": "4", "content": "four"}]
    (tmp_path / "session.json").write_text(json.dumps(GEMINI | {"messages": talk}, indent=2))
    reading, _ = read_new(find_host("gemini"), str(tmp_path / "session.json"), 40)
    assert texts(reading.steps) == ["three", "four"]


def test_the_folder_of_a_gemini_conversation_is_found_by_its_hash(tmp_path):
    path = write(tmp_path / "gemini/tmp/atlas/chats/session.jsonl", GEMINI, *GEMINIS_TALK)
    (tmp_path / "gemini/tmp/atlas/.project_root").write_text("/work/another")
    assert read(path).folder == ""
    write(tmp_path / "gemini/projects.json", {"projects": {"/work/another": "another", "/work/atlas": "atlas"}})
    assert read(path).folder == "/work/atlas"


def test_turns_of_an_unknown_shape_are_an_error_and_no_turns_are_none(tmp_path):
    assert read(write(tmp_path / "rollout.jsonl", CODEX)).messages == []
    turn = codex("event_msg", type="task_started"), codex("event_msg", type="utterance", words="one")
    with pytest.raises(InvalidInput, match=r"rollout\.jsonl has turns.*Codex 0\.140\.0"):
        read(write(tmp_path / "rollout.jsonl", CODEX, *turn))


def test_only_the_user_and_the_main_agent_speak_in_copilot(tmp_path):
    def event(kind, text, fields=None, **data):
        return {"type": kind, "id": text, "timestamp": WHEN, "data": {"content": text, **data}, **(fields or {})}

    path = write(
        tmp_path / "events.jsonl",
        event("session.start", "", sessionId="s", context={"cwd": "/work"}),
        event("user.message", "one", transformedContent="one, and a file"),
        event("user.message", "a skill", source="skill-pdf"),
        event("user.message", "go on", isAutopilotContinuation=True),
        event("user.message", "a task", {"agentId": "a"}),
        event("assistant.message", "a result", parentToolCallId="c"),
        event("assistant.message", "two"),
    )
    assert texts(read(path).messages) == ["one", "two"]


def test_qwen_is_not_taken_for_claude_code_and_gives_only_what_was_typed(tmp_path):
    def record(kind, *parts, **fields):
        message = {"parts": [{"text": text} for text in parts]}
        return {"uuid": parts[0], "sessionId": "s", "cwd": "/work", "type": kind, "message": message, **fields}

    path = write(
        tmp_path / "s.jsonl",
        record("user", "one", "--- Content from referenced files ---"),
        record("user", "a timer", subtype="cron"),
        record("user", "a prefix, two", subtype="mid_turn_user_message", systemPayload={"displayText": "two"}),
        record("assistant", "three"),
    )
    assert (read(path).host, texts(read(path).messages)) == ("qwen", ["one", "two", "three"])
