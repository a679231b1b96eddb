"""Books of any size in real language: LoCoMo's sentences, cut in two and joined at random."""

import json
import random
import time
from datetime import date, timedelta
from functools import cache

from outside import outside
from processes import new_folder

from memoir import Memoir
from memoir.store.planning import ARCHIVE_FILE_ENTRIES

CATEGORIES = ("user", "preferences", "projects", "decisions", "self")
TOPICS = ("What it is", "Running it", "Conventions", "Decisions", "Traps")


@cache
def conversations():
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(outside("data/locomo").glob("conv-*.json"))}


def questions(count):
    return random.Random(1).sample([q["query"] for c in conversations().values() for q in c["queries"]], count)


def sentences(count, seed=2):
    pool = [memory["text"].split() for c in conversations().values() for memory in c["memories"]]
    chance, made = random.Random(seed), {}
    while len(made) < count:
        first, second = chance.sample(pool, 2)
        made[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(made)


def write_book(size, archived=0):
    """The files alone, laid out as memoir would write them."""
    root, files = new_folder(), {}
    (root / "archive").mkdir()
    for number, text in enumerate(sentences(size + archived)):
        category = CATEGORIES[number % len(CATEGORIES)]
        part = (number - size) // (len(CATEGORIES) * ARCHIVE_FILE_ENTRIES) + 1
        path = category if number < size else f"archive/{category}"
        if part > 1:
            path += f"~{part}"
        day = date(2023, 1, 1) + timedelta(days=number % 1000)
        comment = f"<!-- memoir id={number:08x} | imp={number % 4 + 1} | conf=high | at={day} | src=user -->"
        files.setdefault(path, [f"# {category.title()}\n"]).append(f"- {text}\n  {comment}")
    for path, lines in files.items():
        (root / f"{path}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return root


def add_projects(root, count, size=40):
    """A page for each of so many repositories. The first is Atlas, in which the hooks run."""
    texts = sentences(count * size, seed=3)
    for number in range(count):
        name = f"service{number}" if number else "atlas"
        lines = [f"# {name.title()}\n<!-- memoir project=example.invalid/team/{name} -->"]
        for at in range(size):
            if at % (size // len(TOPICS)) == 0:
                lines.append(f"\n## {TOPICS[at * len(TOPICS) // size]}\n")
            fields = f"id=f{number:03x}{at:04x} | imp={at % 4 + 1} | conf=med | at=2026-01-01 | src=agent"
            text = texts[number * size + at]
            lines.append(f"- {text}\n  <!-- memoir {fields} | found={text} -->")
        (root / f"{name}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return root


def in_use(root):
    """Committed and indexed, and last saved some time ago, as a book is that has been used."""
    memory = Memoir(root)
    memory.note("Keeps a book of memories.")
    time.sleep(2.1)
    memory.list()
    return root
