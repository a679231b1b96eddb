import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from helpers import texts
from outside import ROOT
from scripted import Status


def sent(request):
    return [(message["role"], message.get("content")) for message in request["messages"][1:]]


def test_a_chat_streams_uses_memory_and_tools_and_rewrites_at_the_end(memory, partner, server, spawn, cli):
    memory.note("Is allergic to peanuts")
    memory.settings.update({"pet": True, "autoExtract": False})
    cli("access", "add", "telegram", "42")  # from here on an unmarked session is a stranger's
    first_piece_seen = threading.Event()
    note = ("memoir_note", {"text": "Keeps bees", "said": "I keep bees"})
    partner.will(
        ["Hello ", lambda: first_piece_seen.wait(60), "\x1b]0;there."], [note, ("memoir_recall", {})], ["Noted."]
    )
    server.will(lambda prompt: prompt.keep("- [new] Lives in Graz <!-- conf=high | said=I live in Graz -->"))
    chat = spawn("chat")
    chat.stdin.write("I live in Graz.\n\n/pet name child Bo\nI keep bees.\n/exit\nnever sent\n")
    chat.stdin.close()
    assert chat.stdout.read(6) == "Hello " and len(partner.requests) == 1
    first_piece_seen.set()
    assert chat.stdout.read() == "]0;there.\nThe name of child is now: Bo\nNoted.\n"
    assert chat.wait(60) == 0 and "(memoir_note)" in chat.stderr.read()

    first, second, third = partner.requests
    assert "peanuts" in sent(first)[0][1] and len(first["tools"]) == 4
    assert sent(second)[0] == sent(first)[0] and "peanuts" not in sent(second)[2][1] and '"Bo"' in sent(second)[2][1]
    assert [role for role, _ in sent(third)[3:]] == ["assistant", "tool", "tool"]
    assert json.loads(sent(third)[4][1])["entry"]["conf"] == "high"
    [rewrite] = server.prompts
    assert "peanuts" not in rewrite.block("conversation") and "/pet" not in rewrite
    assert sorted(texts(memory.list())) == ["Is allergic to peanuts", "Keeps bees", "Lives in Graz"]


def test_a_small_model_with_no_tools_and_a_short_context_keeps_its_memory(memory, partner, server, cli):
    memory.note("Is allergic to peanuts")
    too_long = (400, "This model's maximum context length is 100 tokens")
    partner.will((400, "this model does not support tools"), ["One."], too_long, ["Two."])
    server.will(Status(500))
    done = cli("chat", input="\ufefffirst\r\nsecond\r\n", status=1)
    assert done.stdout == "One.\nTwo.\n" and "tools" not in partner.requests[1]
    assert sent(partner.requests[0])[0][1].endswith("\nfirst")
    [(_, only)] = sent(partner.requests[3])
    assert "peanuts" in only and only.endswith("second")
    assert "Nothing is lost" in done.stderr and memory.status()["waiting"][0]["messages"] == 4


def test_a_failed_answer_is_one_line_and_the_users_words_are_kept(memory, partner, cli):
    partner.will((401, "bad key"))
    done = cli("chat", input="I'm vegan.\nnever sent\n", status=1)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and "key was rejected" in done.stderr
    assert texts(memory.list()) == ["I'm vegan."] and len(partner.requests) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_in_a_terminal_the_chat_outlives_failures_and_ctrl_c(memory, partner, server, spawn):
    memory.note("Is allergic to peanuts")
    memory.settings.set("autoDistill", False)
    interrupted = threading.Event()
    endless_tools = [[("memoir_recall", {"query": "nothing"})]] * 8
    partner.will((500, "down"), [], *endless_tools, ["Once upon", lambda: interrupted.wait(60), " a time"], ["Back."])
    keyboard, terminal = os.openpty()
    chat = spawn("chat", stdin=terminal, stdout=terminal, stderr=terminal)

    def answer_to(keys, until):
        os.write(keyboard, keys.encode())
        screen = ""
        while not screen.endswith(until):
            screen += os.read(keyboard, 4096).decode()
        return screen

    os.close(terminal)
    assert "Ctrl-D" in answer_to("", "> ")
    assert "HTTP 500" in answer_to("one\n", "\n> ")
    assert "was empty" in answer_to("two\n", "\n> ")
    assert "8 times" in answer_to("three\n", "\n> ")
    answer_to("four\n", "Once upon")
    chat.send_signal(signal.SIGINT)
    answer_to("", "> ")
    interrupted.set()
    assert "Back." in answer_to("five\n", "\n> ")
    os.write(keyboard, b"\x04")
    assert chat.wait(60) == 0 and server.requests == []
    assert "peanuts" in sent(partner.requests[-1])[-1][1]
    os.close(keyboard)


def test_chat_says_why_it_cannot_start(cli):
    assert "needs a model" in cli("chat", status=1).stderr
    assert "only does rewrites" in cli("chat", "--model", "host/codex", status=1).stderr
    assert "switched off" in cli("chat", "--model", "openai/x", env={"MEMOIR_OFF": "1"}, status=1).stderr


def run_example(name, *arguments):
    env = os.environ | {"OPENAI_API_KEY": "made-up", "LITELLM_OFFLINE_MODE": "true"}
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_agent_reads_and_writes_the_book(memory, partner, server):
    memory.note("Is allergic to peanuts")
    partner.will([("memoir_note", {"text": "Keeps bees", "said": "we keep bees"})], ["Noted."], ["No peanuts."])
    assert run_example("agent.py", "Since May we keep bees", "What should I not eat?") == "Noted.\nNo peanuts.\n"
    assert "peanuts" in partner.requests[0]["messages"][0]["content"]
    assert [(entry.text, entry.conf) for entry in memory.recall("bees")] == [("Keeps bees", "high")]
    assert server.prompts[0].block("conversation").count("we keep bees") == 1


def test_the_example_bridge_remembers_its_owner_and_not_the_stranger(book, memory, cli):
    cli("access", "add", "telegram", "1001")
    _, to_stranger, to_owner = run_example("bridge.py", book).splitlines()[1::2]
    assert to_stranger == "I have 0 memory tools, and I know: nothing"
    assert to_owner == "I have 4 memory tools, and I know: I'm allergic to peanuts."
    assert not any(b"shellfish" in path.read_bytes() for path in book.rglob("*") if path.is_file())
