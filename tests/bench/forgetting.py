"""What a search of conversations pays for everything that has been forgotten."""

import json
import resource
import shutil
import subprocess
import time
from statistics import median

from conversations import dialogue
from helpers import MEMOIR
from outside import outside
from processes import new_folder

from memoir import Memoir
from memoir.store.forgetting import read_tombstones
from memoir.store.layout import Layout
from memoir.text.message import digest
from memoir.text.words import key_words

MANY = 500
FLAT = 1.5
QUESTIONS = 30


def measure():
    original, questions = dialogue("26")
    queries = [query for query, _ in questions[:QUESTIONS]]
    none, one, many = (having_forgotten(original, count) for count in (0, 1, MANY))
    older = as_of_the_last_release(having_forgotten(original, MANY))
    books = (none, one, many, older)
    first = [cpu_time(book, queries[0]) for book in books]
    times = [median(cpu_time(book, query) for query in queries) for book in books]
    yield (
        "A search with one tombstone, against none; CPU",
        f"{times[1] / times[0]:.1f}× ({times[1] * 1000:.0f} ms)",
        "",
        None,
    )
    for at, name in ((2, f"With {MANY} tombstones, against one"), (3, "The same, written by the last release")):
        ratio = times[at] / times[1]
        yield name, f"{ratio:.1f}× ({times[at] * 1000:.0f} ms)", f"≤ {FLAT}×", ratio <= FLAT
        yield (
            "… the first search after forgetting them, with git",
            f"{first[at]:.2f} s against {first[1]:.2f}",
            "",
            None,
        )
    commands = [[MEMOIR, "--dir", str(book.path), "search", queries[1]] for book in (none, many)]
    rounds = [[process_time_of(command) for command in commands] for _ in range(7)]
    without, with_many = map(median, zip(*rounds, strict=True))
    name, ratio = f"`memoir search` in a new process with {MANY}, against none", with_many / without
    yield name, f"{ratio:.1f}× ({with_many * 1000:.0f} ms)", f"≤ {FLAT}×", ratio <= FLAT


def facts():
    """About the people of other dialogues, so that the same passages are found."""
    files = (outside(f"data/locomo/conv-{number}.json") for number in ("41", "42", "43"))
    return [one["text"] for file in files for one in json.loads(file.read_text(encoding="utf-8"))["memories"]]


def having_forgotten(original, count):
    memory = Memoir(shutil.copytree(original.path, new_folder() / "book"))
    memory.search("index it")
    lines = "".join(f"- {text}\n  <!-- memoir id={n:08x} | said={text} -->\n" for n, text in enumerate(facts()[:count]))
    for page in (lines, ""):
        (memory.path / "people.md").write_text(f"# People\n\n{page}", encoding="utf-8")
        memory.init()  # commits the edit
    assert len(read_tombstones(Layout(memory.path))) == count
    return memory


def as_of_the_last_release(memory):
    """Each with a salt of its own."""
    texts = facts()
    lines = (
        " ".join([id, f"{one.time:.3f}", *(digest(id, word, size=3) for word in key_words(texts[int(id, 16)]))])
        for id, one in read_tombstones(Layout(memory.path)).items()
    )
    (memory.path / ".forgotten").write_text("\n".join(lines) + "\n")
    return memory


def spent():
    """With the processes that have been waited for."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_time(memory, query):
    started = spent()
    memory.search(query)
    return spent() - started


def process_time_of(command):
    started = spent()
    subprocess.run(command, capture_output=True, check=True)
    return spent() - started
