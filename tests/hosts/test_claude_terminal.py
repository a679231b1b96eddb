"""Claude Code as people use it: on a terminal."""

import os
import re
import subprocess
import threading
from contextlib import suppress

import pytest
from helpers import wait_until
from hosts.agent_server import Reply
from hosts.real_hosts import settle, waiting


class Terminal:
    def __init__(self, host):
        self._ours, theirs = pytest.importorskip("pty").openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        environment = host.env | {"TERM": "xterm", "COLUMNS": "160", "LINES": "50"}
        self.process = subprocess.Popen(
            [host.program], cwd=host.project, env=environment, start_new_session=True, **ends
        )
        os.close(theirs)
        self._shown = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._ours, 65536):
                self._shown += chunk
        os.close(self._ours)

    def shows(self, text):
        """Waits for the text. Spaces do not count, as the host draws them by moving the cursor."""

        def plain():
            return re.sub(r"\x1b\[[^A-Za-z]*[A-Za-z]|\s", "", self._shown.decode(errors="replace"))

        try:
            wait_until(lambda: text.replace(" ", "") in plain(), 60)
        except AssertionError:
            pytest.fail(f"{text!r} is not in {plain()[-1500:]!r}")

    def enter(self, line):
        self._shown = b""
        os.write(self._ours, f"\x1b[200~{line}\x1b[201~".encode())
        self.shows(line.split()[-1])
        os.write(self._ours, b"\r")


def test_work_the_status_line_and_words_typed_during_a_turn(start, home, memory, model):
    memory.settings.update({"pet": True, "autoDistill": False})
    memory.session("earlier").context("/pet name work Gaffer")
    memory.session("earlier").context("/pet name child Pebble")
    host, may_answer = start("claude-code"), threading.Event()
    steps = [Reply(tool="Read", arguments={"file_path": str(host.project / ".git/HEAD")})]

    def answer(request):
        if request.tools and steps:
            may_answer.wait(90)
            return steps.pop()
        return Reply("Twelve.")

    host.server.answer = answer
    terminal = Terminal(host)
    terminal.shows("Pebble · sleeping")
    terminal.enter("/work count the jars")
    wait_until(lambda: any(request.tools for request in host.server.requests))
    terminal.enter("I keep them in the cellar")
    wait_until(
        lambda: any(b"in the cellar" in path.read_bytes() for path in (home / host.transcripts).rglob("*.jsonl"))
    )
    may_answer.set()
    terminal.shows("Twelve.")
    wait_until(lambda: waiting(memory))
    terminal.enter("/pet name child Flint")
    terminal.shows("is now: Flint")
    terminal.enter("/exit")
    terminal.process.wait(60)
    settle(home)
    first = next(request for request in host.server.requests if request.tools).text
    assert "Gaffer" in first and "count the jars" in first
    assert [m.text for m in waiting(memory)] == ["count the jars", "I keep them in the cellar", "Twelve."]
