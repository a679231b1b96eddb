"""What the comparison with the code costs in a repository of 100,000 files."""

import os
import random
import subprocess
import time

from helpers import git
from outside import ROOT
from processes import new_folder

from memoir.repository.comparison import compare
from memoir.store.checkouts import Checkout, entries_of
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.times import DAY, day_of

FILES, COMMITS, ENTRIES, FILE_BYTES = 100_000, 500, 120, 4000


def make_repository(folder, began):
    """Its files are stretches of memoir's source. Each commit changes 20, and every 25th drops one with a name."""
    source, chance = b"".join(path.read_bytes() for path in sorted(ROOT.glob("memoir/**/*.py"))), random.Random(1)
    git(folder, "init", "-q", "--initial-branch=main")
    with subprocess.Popen(["git", "fast-import", "--quiet", "--depth=0"], cwd=folder, stdin=subprocess.PIPE) as process:
        for commit in range(COMMITS + 1):
            moment = began + commit * ENTRIES * DAY / COMMITS
            process.stdin.write(b"commit refs/heads/main\ncommitter A <a@example.invalid> %d +0000\ndata 0\n" % moment)
            for number in chance.sample(range(FILES // 2), 20) if commit else range(FILES):
                start = chance.randrange(len(source) - FILE_BYTES)
                text = b"def handle_%d():\n%s" % (number, source[start : start + FILE_BYTES])
                process.stdin.write(b"M 644 inline %s\ndata %d\n%s\n" % (path_of(number).encode(), len(text), text))
            if commit % 25 == 0 and commit:
                process.stdin.write(b"D %s\n" % path_of(FILES - commit // 25 * 6 + 5).encode())


def path_of(number):
    return f"packages/p{number // 1000}/m{number // 50 % 20}/file_{number}.py"


def cpu_seconds(action):
    before = sum(os.times()[:4])
    action()
    return sum(os.times()[:4]) - before


def measure():
    folder, layout, began = new_folder(), Layout(new_folder()), time.time() - (ENTRIES + 1) * DAY
    make_repository(folder, began)
    project = identify(layout, folder)
    lines = [f"# Large\n<!-- memoir project={project.key} -->\n"]
    for age in range(ENTRIES):  # each from another day, with a name that no commit has
        number = FILES - 1 - age
        text = f"`handle_{number}` needs `NEVER_COMMITTED_{age}`; see `{path_of(age)}` and run `make check{age}`."
        lines.append(f"- {text}\n  <!-- memoir id={age:08} | at={day_of(began + age * DAY)} -->")
    (layout.root / "large.md").write_text("\n".join(lines) + "\n")

    first = cpu_seconds(lambda: compare(layout, project))
    checkout = Checkout(layout, project)
    assert sum(bool(checkout.why_outdated(entry)) for entry in entries_of(layout, project)) == COMMITS // 25
    unchanged = cpu_seconds(lambda: compare(layout, project))
    git(folder, "update-ref", "HEAD", git(folder, "commit-tree", "-p", "HEAD", "-m", "More", "HEAD^{tree}"))
    later = cpu_seconds(lambda: compare(layout, project))
    name = f"Comparing {ENTRIES} entries with {FILES:,} files of 4 kB and {COMMITS} commits"
    yield f"{name}, CPU time", f"{first:.1f} s", "≤ 10 s", first <= 10
    yield "The same after one more commit", f"{later:.1f} s", "", None
    yield "The same with an unchanged HEAD", f"{unchanged:.2f} s", "≤ 0.01 s", unchanged < 0.015
