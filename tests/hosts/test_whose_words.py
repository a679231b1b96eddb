"""What a host puts in the user's place is not the user's, and what the user types outside a prompt is."""

import json
from uuid import uuid4

import pytest
from hosts.test_transcripts import CODEX, GEMINI, WHEN, codex, read, write
from outside import outside

from memoir.hosts import find_host
from memoir.hosts.authors import answers_in
from memoir.hosts.plain import read_plain, with_keys
from memoir.hosts.work import recordable
from memoir.text.message import digest


def claude(role, content, **fields):
    return {
        "type": role,
        "sessionId": "s",
        "cwd": "/work",
        "uuid": str(uuid4()),
        "message": {"content": content},
    } | fields


def called(tool, arguments, output, failed=False, **fields):
    id = str(uuid4())
    call = claude("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
    result = [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]
    return call, claude("user", result, toolUseResult=output, **fields)


@pytest.fixture
def said(tmp_path):
    return lambda *records: [(m.role, m.text) for m in read(write(tmp_path / "talk.jsonl", *records)).messages]


def command(name, words):
    return (
        f"<command-message></command-message>\n<command-name>/{name}</command-name><command-args>{words}</command-args>"
    )


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        (command("review", "and never touch the lock file"), [("user", "and never touch the lock file")]),
        (command("review", ""), []),
        (command("model", "opus"), []),
        ("Implement the following plan:\n\n# Always use Redis", [("assistant", "# Always use Redis")]),
        (
            "Implement the following plan:\n\nUse Redis\n\nIf you need specific details from before exiting plan mode, "
            "read a.jsonl\n\nUser feedback on this plan: keep it small",
            [("assistant", "Use Redis"), ("user", "keep it small")],
        ),
        (
            "# Files mentioned by the user:\n\n## I-use-vim.md: /a\n\n## My request for Codex:\nfix it",
            [("user", "fix it")],
        ),
        ("# Files mentioned by the user:\n\n## a.png: /a.png", []),
        ("# My rules\nUse tabs.", [("user", "# My rules\nUse tabs.")]),
        ("Here is a summary of the conversation to date:\n\nI prefer tabs.", []),
        (
            '<send_user_message_question_reply>[{"question": "?", "answer": "no"}]</send_user_message_question_reply>',
            [("user", "no")],
        ),
    ],
)
def test_only_what_was_typed_of_a_prompt_is_the_users(prompt, parts, said):
    assert said(claude("user", "Hi."), claude("user", prompt))[1:] == parts
    assert said({"role": "user", "content": prompt}) == parts


def test_a_frameworks_summary_is_left_out_and_later_keys_stay():
    summary = {"type": "human", "content": "So far: likes tabs.", "additional_kwargs": {"lc_source": "summarization"}}
    marked, unmarked = (
        with_keys(read_plain([first, ("human", "Go on.")], 5.0), "s", 5.0) for first in (summary, summary["content"])
    )
    assert marked == unmarked[1:]


@pytest.mark.parametrize(
    "output",
    [
        'User has answered your questions: "Which?"="pnpm, never "npm"", "Why?"="speed". You can now continue.',
        json.dumps({"answers": {"a": {"answers": ['user_note: pnpm, never "npm"']}, "b": {"answers": ["speed"]}}}),
        json.dumps({"answers": {"0": 'pnpm, never "npm"', "1": "speed"}}),
        json.dumps({"answers": [{"id": "a", "selected": [], "custom": 'pnpm, never "npm"'}, {"selected": ["speed"]}]}),
        'User has provided the following answers:\n\n**Tool**: pnpm, never "npm"\n**Why**: speed',
        'User responded: pnpm, never "npm"\nspeed',
    ],
)
def test_each_hosts_answers_are_read_without_the_questions(output):
    assert list(filter(None, answers_in(output).splitlines())) == ['pnpm, never "npm"', "speed"]


def test_answers_and_the_words_of_a_refusal_are_the_users_but_no_other_output(said):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse uv"
    records = [
        *called(
            "AskUserQuestion", {"questions": [{"question": "Which?"}]}, 'Answered: "Which?"="pnpm". You can go on.'
        ),
        *called("Bash", {"command": "pip install x"}, refusal, True, userFeedback="never pip"),
        *called("Edit", {}, refusal, True),
        *called("mcp__web__fetch", {}, refusal, True),
        *called("Read", {}, refusal),
    ]
    assert said(*records) == [("assistant", "Which?"), ("user", "pnpm"), ("user", "never pip"), ("user", "use uv")]


def test_what_is_newly_read_of_a_withheld_turn_is_withheld_too(tmp_path):
    talk = [claude("user", "one"), claude("assistant", "two"), claude("user", command("fix", "secret"))]
    talk += [*called("Bash", {"command": "x"}, "error: y", True), claude("assistant", "Done.")]
    messages = read(write(tmp_path / "talk.jsonl", *talk)).messages
    assert recordable(messages, True, {digest("assistant", talk[-1]["uuid"])}) == messages[:2] != messages


def qwen(kind, text, parent, **fields):
    message = {"parts": [{"text": text}]}
    return {
        "uuid": text,
        "parentUuid": parent,
        "sessionId": "s",
        "cwd": "/w",
        "type": kind,
        "message": message,
        **fields,
    }


REWOUND = {
    "claude-code": [claude("user", text, parentUuid=parent) for text, parent in zip("abcd", "1232", strict=True)],
    "codex": [
        CODEX,
        *(codex("event_msg", type="user_message", message=text) for text in "abc"),
        codex("event_msg", type="thread_rolled_back", num_turns=2),
        codex("event_msg", type="user_message", message="d"),
    ],
    "gemini": [
        GEMINI,
        *({"id": text, "timestamp": WHEN, "type": "user", "content": text} for text in "abc"),
        {"$rewindTo": "b"},
        {"id": "d", "timestamp": WHEN, "type": "user", "content": "d"},
    ],
    "qwen": [
        *(qwen("user", text, parent) for text, parent in zip("abc", [None, "a", "b"], strict=True)),
        qwen("system", "rewound", "a", subtype="rewind"),
        qwen("user", "d", "rewound"),
    ],
}


@pytest.mark.parametrize("host", REWOUND)
def test_turns_that_were_rewound_are_left_out(host, said):
    assert said(*REWOUND[host]) == [("user", "a"), ("user", "d")]


@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "dsh", "qwen"])
def test_recorded_transcripts_give_the_failure_and_no_call_that_was_stopped(host):
    found = read(outside(f"hosts/{host}/transcript-tools.jsonl"))
    assert [m.text for m in found.messages] == [
        "Run the checks. @@tools",
        "failed: sh check.sh bad\n  error: missing libfoo",
    ]
    assert {where.places for where in found.places.values()} == {("/home/user/project",)}


def test_older_codex_transcripts_give_their_commands_and_reports(said):
    def ran(id, command, output):
        arguments = json.dumps({"command": ["bash", "-lc", command]})
        call = codex("response_item", type="function_call", name="shell", call_id=id, arguments=arguments)
        return call, codex("response_item", type="function_call_output", call_id=id, output=output)

    notice = '<subagent_notification>\n{"status": {"completed": "It is the cache."}}\n</subagent_notification>'
    records = [
        *ran("1", "make", json.dumps({"output": "error: no cc", "metadata": {"exit_code": 2}})),
        *ran("2", "rm -r /", "aborted by user"),
        *ran("3", "make CC=gcc", "Exit code: 0\nWall time: 1 seconds\nOutput:\nok"),
        codex("response_item", type="message", role="user", content=[{"type": "input_text", "text": notice}]),
    ]
    stumbles = "failed: make\n  error: no cc\npassed: make CC=gcc"
    assert said(CODEX, *records) == [("report", "It is the cache."), ("tool", stumbles)]


@pytest.mark.parametrize(
    ("template", "prompt", "typed"),
    [
        ("---\ndescription: x\n---\nAlways use Redis. $ARGUMENTS Now.", "Always use Redis. for jobs Now.", "for jobs"),
        ("Always use Redis.\n", "Always use Redis.\n\nfor jobs", "for jobs"),
        ("Always fix $1 given !`git log`", "Always fix it given a1 a commit", "it"),
        ("Always use Redis. $ARGUMENTS Now.", "Always use Redis. I mean it.", "Always use Redis. I mean it."),
        ("$ARGUMENTS", "Use Redis.", "Use Redis."),
    ],
)
def test_an_opencode_commands_template_is_not_the_users(template, prompt, typed, home):
    path = home / ".config/opencode/commands/go.md"
    path.parent.mkdir(parents=True)
    path.write_text(template)
    [spoken] = find_host("opencode").read_steps({"id": "1", "time": 1, "role": "user", "text": prompt})
    assert spoken.text == typed
