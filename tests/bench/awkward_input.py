"""Whether any reader of text takes the square of the size for one piece repeated, such as a mark that never closes."""

import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from helpers import assistant, user
from scripted import with_second_look

from memoir import Memoir, MemoirError

SMALL, LARGE = 20_000, 80_000
LIMIT = 2  # linear is 1, and the square 4
NOISE_SECONDS = 0.1
PIECES = [
    *("[", '{"a":', "[a](", "> ", "*a ", "`a ``", "```\n", "<private>", " #a", "said=a "),
    *("1. a\n", "\n- a", " /a", "(cwd=", "[Task 1", "\ue200"),
    *("<!--", "<!-- memoir ", "<!-- memoir id=1 -->", "`a` <!-- memoir id=1 --> "),
    *("a", " ", "\n", "我", "a.", "key=", "I am ", "<command-name>/work</command-name>"),
]


def saved(memory, name, text):
    file = memory.path.with_name(name)
    file.write_text(text, encoding="utf-8")
    return file


def conversation_file(memory, text):
    memory.ingest(saved(memory, "talk", text))


def chat_export(memory, text):
    memory.ingest(saved(memory, "conversations.json", '[{"mapping": {}, "extra": ' + text))


def host_transcript(memory, text):
    record = {"type": "user", "uuid": "1", "sessionId": "s", "cwd": str(memory.path.parent), "message": user(text)}
    memory.ingest(saved(memory, "transcript.jsonl", json.dumps(record) + "\n"))


def imported_notes(memory, text):
    memory.import_(saved(memory, "notes.md", f"- [fact] Has {text} cats."))


def imported_steps(memory, text):
    memory.import_(saved(memory, "notes.md", f"---\npaths: {text}\n---\nTo ship:\n1. Go.\n2. Has {text} cats."))


def codex_memory(memory, text):
    memory.import_(saved(memory, "MEMORY.md", f"# Task Group: a\napplies_to: cwd=/{text}\n\n- Has {text} cats."))


def category_file(memory, text):
    memory.init()
    (memory.path / "user.md").write_text(f"- Has {text} cats.\n", encoding="utf-8")
    memory.forget(memory.note("Has a dog.").entry.id)
    memory.recall("cats")


def messages(memory, text):
    memory.ingest([user(f"Remember {text} cats."), assistant(f"So {text} cats.")], keep=True)
    memory.search(f"{text} cats")


def model_reply(memory, text):
    reply = f"<book>\n# User\n- [new] In {text} Graz. <!-- said=I live {text} -->\n</book><handover>{text}</handover>"
    Memoir(memory.path, model=with_second_look(lambda request: reply)).ingest([user("I live in Graz.")])


READERS = (
    conversation_file,
    chat_export,
    host_transcript,
    imported_notes,
    imported_steps,
    codex_memory,
    category_file,
    messages,
    model_reply,
)


def seconds(read, piece, size):
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        with suppress(MemoirError):
            read(Memoir(Path(folder, "book")), piece * (size // len(piece)))
        return time.process_time() - started


def growth(read, piece):
    small = max(seconds(read, piece, SMALL), NOISE_SECONDS)
    return seconds(read, piece, LARGE) / small * SMALL / LARGE


def measure():
    for read in READERS:
        with tempfile.TemporaryDirectory() as folder:
            # A refusal here would mean that the pieces never reach the reader.
            read(Memoir(Path(folder, "book")), json.dumps(user("Hello.")) + "}]" * (read is chat_export))
        ratio, piece = max((growth(read, piece), piece) for piece in PIECES)
        name = f"{read.__name__.replace('_', ' ').capitalize()}: CPU time per character, 80 kB against 20 kB"
        yield name, f"{ratio:.1f}× at worst, for {piece!r}", f"≤ {LIMIT}×", ratio <= LIMIT
