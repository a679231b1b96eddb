"""What each hook costs its host, as a whole process."""

import fcntl
import json
import shlex
from datetime import UTC, datetime
from functools import partial

from books import add_projects, in_use, questions, write_book
from helpers import repository
from processes import BARE, in_turn, new_folder, ratio_row, timed

from memoir import Memoir

ROUNDS = 15
QUESTIONS = 40


def installed_commands(book):
    """By event, the shell command that `memoir install claude-code` writes."""
    home = new_folder()
    timed([BARE[0], "-m", "memoir", "--dir", book, "install", "claude-code"], env={"HOME": str(home)})
    hooks = json.loads((home / ".claude" / "settings.json").read_bytes())["hooks"]
    return {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}


def bare(_):
    """Through a shell too, as a host starts every hook."""
    return timed(["/bin/sh", "-c", f"{shlex.join(BARE)}; exit 0"])


class Host:
    """One Claude Code session in a repository, as its hooks see it."""

    def __init__(self, book, transcript_bytes=0):
        self.book = book
        self.folder = repository(new_folder() / "atlas", "git@example.invalid:team/atlas.git")
        self.transcript = self.folder.parent / "transcript.jsonl"
        self.session, self.records = self.folder.parent.name, 0
        self.answered = 0  # the messages that brought entries
        self.commands = installed_commands(book)
        self.transcript.touch()
        self.hook("SessionStart", source="startup")
        with self.transcript.open("a") as file:
            while file.tell() < transcript_bytes:
                file.write(self._record("user", [{"type": "tool_result", "content": "ok " * 1500}], toolUseResult="ok"))
        self.turn("Stop", 0)

    def start(self, _):
        sample = self.hook("SessionStart", source="clear")
        assert "From memory" in sample.output
        return sample

    def message(self, number):
        """Mid-session, with a question that the context has no answer to yet."""
        self.hook("SessionStart", source="clear")
        sample = self.hook("UserPromptSubmit", prompt=questions(QUESTIONS)[number])
        self.answered += "From memory" in sample.output
        return sample

    def huge_message(self, number):
        return self.hook(
            "UserPromptSubmit", prompt=f"{'A line of a long log.' * 950_000} {questions(QUESTIONS)[number]}"
        )

    def turn(self, event, number):
        question = f"Could you look at ticket {self.records}? {questions(QUESTIONS)[number]}"
        with self.transcript.open("a") as file:
            file.write(self._record("user", question) + self._record("assistant", "Here is what I found. " * 40))
        sample = self.hook(event)
        assert any(question in path.read_text() for path in self.book.glob(".memoir/sessions/*/state.json"))
        return sample

    def hook(self, event, **fields):
        place = {"session_id": self.session, "cwd": str(self.folder), "transcript_path": str(self.transcript)}
        payload = json.dumps({"hook_event_name": event, **place, **fields})
        sample = timed(["/bin/sh", "-c", self.commands[event]], payload)
        # The worker that a hook starts holds this lock. Each sample pays for a start, and none for its work.
        with open(self.book / ".memoir" / "ticket.lock", "a") as ticket:
            fcntl.flock(ticket, fcntl.LOCK_EX)
        return sample

    def _record(self, role, content, **fields):
        self.records += 1
        place = {"sessionId": self.session, "cwd": str(self.folder), "uuid": f"{self.session}-{self.records}"}
        message = {"message": {"role": role, "content": content}, "timestamp": datetime.now(UTC).isoformat()}
        return json.dumps({"type": role, **place, **message, **fields}) + "\n"


def hooked_book(archived=0, root=None):
    book = in_use(root or write_book(59, archived))
    Memoir(book).settings.set("distillDebounceMs", 0)
    return book


def measure():
    book = hooked_book()
    host, short, long = Host(book), Host(book, 50_000), Host(book, 50_000_000)
    hooks = {
        "Session-start hook": host.start,
        "Message hook": host.message,
        "Turn-end hook": partial(short.turn, "Stop"),
        "Hook before a compaction": partial(host.turn, "PreCompact"),
        "Session-end hook": partial(host.turn, "SessionEnd"),
    }
    others = {"bare": bare, "long": partial(long.turn, "Stop")}
    large = Host(hooked_book(root=add_projects(write_book(59, 10_000), 50)))
    others |= {"large message": large.message, "large start": large.start, "huge": host.huge_message}
    got = in_turn(ROUNDS, hooks | others)
    assert large.answered > ROUNDS / 2
    yield hook_row("Message hook, 10,000 archived and 50 projects", got["large message"], got["bare"], 2.75, 18)
    yield hook_row("Session-start hook, the same", got["large start"], got["bare"], 2.75, 40)
    yield ratio_row("Message hook, a prompt of 20 MB against a short one", got["huge"], got["Message hook"], 5)
    for name in hooks:
        yield hook_row(f"{name}, 60 entries", got[name], got["bare"], 10, 40)
    yield ratio_row("Turn-end hook, 50 MB of transcript against 50 KB", got["long"], got["Turn-end hook"], 1.1)


def around_tools():
    book = add_projects(write_book(59, 10_000), 50)
    cues = ["run=deploy{} --now", "error=Missing SETTING_{} in", "path=packages/p{}/**"]
    for page in [book / "atlas.md", *book.glob("service*.md")]:
        first, *entries = page.read_text().split("src=agent")
        page.write_text(first + "".join(f"{cues[n % 3].format(n)}{rest}" for n, rest in enumerate(entries)))
    host = Host(hooked_book(root=book))

    def call(output, is_answered, _):
        line = {"command": "cd packages && make test 2>&1 | tail -40"}
        fields = {"tool_name": "Bash", "tool_input": line, "tool_response": {"stdout": output}}
        if is_answered:
            host.hook("UserPromptSubmit", prompt="again")
        sample = host.hook("PostToolUse", **fields)
        assert bool(sample.output) == is_answered
        return sample

    quiet, known, huge = "ok 1 - a test passed\n" * 100, "Missing SETTING_4 in .env", "A line of a log.\n" * 3_000_000
    cases = {"quiet": partial(call, quiet, False), "known": partial(call, known, True), "bare": bare}
    got = in_turn(3 * ROUNDS, cases) | in_turn(3, {"huge": partial(call, huge, False)})
    yield ratio_row("Tool hook when nothing matches, 2,000 cues in 50 projects", got["quiet"], got["bare"], 1.5)
    yield ratio_row("Tool hook when an entry is given", got["known"], got["bare"], 4)
    yield "Tool hook on 50 MB of output", f"{got['huge'].ms:.0f} ms, {got['huge'].mb:.0f} MB", "", None


def hook_row(name, sample, bare, times, megabytes):
    _, value, _, met = ratio_row(name, sample, bare, times)
    target = f"≤ {times}× `python -c pass`, ≤ {megabytes} MB"
    return name, f"{value}, {sample.mb:.0f} MB", target, met and sample.mb <= megabytes
