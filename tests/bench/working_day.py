"""The tokens of a working day: real coding conversations, with one rewrite after each turn."""

import json

from books import add_projects, write_book
from helpers import repository
from outside import outside
from processes import new_folder
from scripted import Prompt

from memoir import Memoir
from memoir.llm.model import load_litellm

FIRST_RELEASE = 384_700  # the tokens of this day at 9331629, which had no second look
HANDOVER = " ".join(["word"] * 59)


def turns():
    """Each is a message of the user's with all that answered it."""
    for file in sorted(outside("data/coding").glob("*/*.jsonl")):
        messages = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
        starts = sorted({0, *(at for at, message in enumerate(messages) if message["role"] == "user")})
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
            yield file.stem, messages[start:end]


def measure():
    calls = []

    def tokens(text):
        return len(load_litellm().encode(model="gpt-4o", text=text))

    def keep(messages):
        prompt = Prompt(messages[-1]["content"])
        # A new handover is a claim, so every turn pays for a second look.
        reply = prompt.verdicts() if prompt.claims else prompt.keep(handover=f"{len(calls)} {HANDOVER}")
        calls.append([*(tokens(message["content"]) for message in messages), tokens(reply)])
        return reply

    memory = Memoir(add_projects(write_book(30), 1), model=keep)
    folder = repository(new_folder() / "atlas", "https://example.invalid/team/atlas")
    for session, messages in turns():
        memory.ingest(messages, session=session, project=folder)
    fixed, request, reply = map(sum, zip(*calls, strict=True))
    value = f"{fixed + request:,} in, of which {fixed:,} are the unchanging prompt; {reply:,} out"
    what = f"Tokens for {sum(1 for _ in turns())} turns in {len(calls)} calls"
    yield f"{what}, with 30 personal entries and 40 on the page", value, "", None
    ratio = (fixed + request + reply) / FIRST_RELEASE
    yield "Tokens of that day, against the last release", round(ratio, 2), "≤ 1.3", ratio <= 1.3
