"""A book after a year of heavy use: what `doctor` costs, and the first hook after its index was deleted."""

import fcntl
import re
import subprocess
import time
from functools import cache

import processes
from books import add_projects, sentences, write_book
from helpers import MEMOIR, git
from hook_times import Host, hooked_book
from processes import in_turn, timed

from memoir import Memoir
from memoir.conversations.keeping import Talk, keep
from memoir.store import state
from memoir.store.git import AUTHOR
from memoir.store.index import index_path
from memoir.store.layout import Layout
from memoir.sync.remote import data
from memoir.text.message import Message, Project, digest

PROJECTS, ARCHIVED, COMMITS, CONVERSATIONS, MESSAGES = 50, 10_000, 5000, 5000, 10
ROUNDS = 5


@cache
def year():
    root = hooked_book(root=add_projects(write_book(59, ARCHIVED), PROJECTS, 80))
    add_commits(root)
    memory = Memoir(root)
    memory.settings.set("keepConversations", True)
    keep(Layout(root), memory.settings.to_dict(), talks())
    time.sleep(2.1)  # until the files are old enough for their times to be trusted
    assert memory.conversations_overview()["conversations"] == CONVERSATIONS
    return root


def add_commits(root):
    """Each puts another entry at the end of a project's page, and the last ones leave the pages as they are."""
    pages, stream = sorted(root.glob("service*.md")), []
    for number, text in enumerate(sentences(COMMITS, seed=4)):
        page = pages[number % len(pages)]
        added = f"- {text}\n".encode() if number < COMMITS - len(pages) else b""
        stream += ["commit refs/heads/main\ncommitter {NAME} <{EMAIL}> now\n".format(**AUTHOR).encode()]
        stream += [
            data(f"Rewrite\n\nadded {number:08x}: {text}\n".encode()),
            b"from refs/heads/main^0\n" * (not number),
        ]
        stream += [f"M 644 inline {page.name}\n".encode(), data(page.read_bytes() + added)]
    subprocess.run(["git", "fast-import", "--quiet", "--date-format=now"], cwd=root, input=b"".join(stream), check=True)
    git(root, "repack", "-adfq")


def talks():
    said = sentences(CONVERSATIONS * MESSAGES, seed=5)
    for number in range(CONVERSATIONS):
        start, name = time.time() - (CONVERSATIONS - number) * 6000, f"service{number % PROJECTS}"
        texts = enumerate(said[number * MESSAGES : (number + 1) * MESSAGES])
        messages = [Message(("user", "assistant")[at % 2], text, start + at, digest(text)) for at, text in texts]
        yield Talk(f"s{number}", Project(f"example.invalid/team/{name}", name), messages)


def doctor():
    def run(_):
        sample = timed([MEMOIR, "--dir", year(), "doctor"])
        assert f"{CONVERSATIONS:,} conversations" in sample.output
        return sample

    by_cpu, processes.BY_CPU = processes.BY_CPU, True
    seconds = in_turn(ROUNDS, {"doctor": run})["doctor"].ms / 1000
    processes.BY_CPU = by_cpu
    name = f"`doctor`: {PROJECTS} projects, {ARCHIVED:,} archived, {COMMITS:,} commits, {CONVERSATIONS:,} conversations"
    yield name, f"{seconds:.1f} s of CPU", "≤ 3 s", seconds <= 3


def given(sample):
    return re.findall(r"#[0-9a-f]{8}", sample.output)


def first_hook():
    layout, host = Layout(year()), Host(year())
    usual = given(host.start(0))

    def delete_index():
        index_path(layout).unlink()
        state.INDEXED.path(layout).unlink(missing_ok=True)

    def start(number):
        delete_index()
        sample = host.start(number)
        assert given(sample) == usual
        time.sleep(1)  # for the process that the hook has started to take its lock
        with open(state.LOCK.path(layout, "index"), "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        return sample

    def rebuild(_):
        delete_index()
        return timed([MEMOIR, "--dir", layout.root, "recall", "zebra"])

    got = in_turn(3, {"start": start, "rebuild": rebuild}, warm_up=0)
    yield processes.ratio_row(
        "The first hook there after the index was deleted, against its rebuild", *got.values(), 0.15
    )


def measure():
    yield from doctor()
    yield from first_hook()
