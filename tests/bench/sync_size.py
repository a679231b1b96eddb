"""What merging costs when both machines have changed much."""

import subprocess
import tempfile
import time
from pathlib import Path

from memoir import Memoir

LINEAR = 2.5  # twice the size, with a quarter to spare; the square would be 4
SIZE = 484_000
FORGOTTEN = 4000  # half of it would be a file small enough for the parser to cache, which is faster by a step


def measure():
    small, large = merge_time(SIZE), merge_time(2 * SIZE)
    yield "`sync` merging a 484 KB file that both machines changed, CPU time", f"{small:.1f} s", "", None
    yield "The same at 968 KB", f"{large / small:.1f}× ({large:.1f} s)", f"≤ {LINEAR}×", large / small <= LINEAR
    small, large = forgetting_time(FORGOTTEN), forgetting_time(2 * FORGOTTEN)
    name = f"{2 * FORGOTTEN:,} entries forgotten on one machine and as many added on the other, against half"
    yield name, f"{large / small:.1f}× ({large:.1f} s against {small:.1f})", f"≤ {LINEAR}×", large / small <= LINEAR


def line(number):
    """Entries with and without a comment, headings, and prose that repeats itself."""
    if number % 20 == 0:
        return f"\n## Shelf {number}\n\n"
    if number % 10 == 9:
        return "\nNothing to report.\n\n"
    comment = f"  <!-- memoir id={number:08x} | conf=med -->\n" if number % 3 else ""
    return f"- Fact {number} is about box {number * 7}.\n{comment}"


def merge_time(size):
    """Each side has changed one line in fifty and added some."""
    lines, length = [], 0
    while length < size:
        lines.append(line(len(lines)))
        length += len(lines[-1])

    def changed(offset):
        edited = [
            text.replace(".", f", says {offset}.", 1) if n % 50 == offset else text for n, text in enumerate(lines)
        ]
        return edited + [line(offset * 10**6 + n) for n in range(len(lines) // 50)]

    seconds, merged = timed_merge(lines, changed(1), changed(26))
    assert ", says 1." in merged and ", says 26." in merged
    return seconds


def forgetting_time(count):
    """Each new entry has to be checked against the tombstones."""
    fact = "- Fact {0} is about box {1}.\n  <!-- memoir id={0:08x} | conf=med -->\n"
    facts = [fact.format(n, n + 10**6) for n in range(2 * count)]
    seconds, merged = timed_merge(facts[:count], [], facts)
    assert merged.count("- Fact") == count
    return seconds


def timed_merge(base, first, second):
    """This process's CPU time for the sync that merges two machines' lines of one file, and the merged text."""
    with tempfile.TemporaryDirectory() as folder:
        remote = str(Path(folder, "remote.git"))
        subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
        one, two = Memoir(Path(folder, "one")), Memoir(Path(folder, "two"))
        one.init()
        (one.path / "big.md").write_text("# Big\n\n" + "".join(base))
        one.sync(remote)
        two.sync(remote)
        for book, lines in ((one, first), (two, second)):
            (book.path / "big.md").write_text("# Big\n\n" + "".join(lines))
            book.init()  # commits the edit, which is not what is measured
        one.sync()
        started = time.process_time()
        two.sync()
        return time.process_time() - started, (two.path / "big.md").read_text()
