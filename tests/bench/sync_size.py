"""What merging a large file costs when both machines have changed it."""

import subprocess
import tempfile
import time
from pathlib import Path

from memoir import Memoir

LINEAR = 2.5  # twice the size, with a quarter to spare; the square would be 4
SIZE = 484_000


def measure():
    small, large = merge_time(SIZE), merge_time(2 * SIZE)
    yield "`sync` merging a 484 KB file that both machines changed, CPU time", f"{small:.1f} s", "", None
    yield "The same at 968 KB", f"{large / small:.1f}× ({large:.1f} s)", f"≤ {LINEAR}×", large / small <= LINEAR


def line(number):
    """Entries with and without a comment, headings, and prose that repeats itself."""
    if number % 20 == 0:
        return f"\n## Shelf {number}\n\n"
    if number % 10 == 9:
        return "\nNothing to report.\n\n"
    comment = f"  <!-- memoir id={number:08x} | conf=med -->\n" if number % 3 else ""
    return f"- Fact {number} is about box {number * 7}.\n{comment}"


def merge_time(size):
    """This process's CPU time for the sync that merges. Each side has changed one line in fifty and added some."""
    lines, length = [], 0
    while length < size:
        lines.append(line(len(lines)))
        length += len(lines[-1])
    with tempfile.TemporaryDirectory() as folder:
        remote = str(Path(folder, "remote.git"))
        subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
        one, two = Memoir(Path(folder, "one")), Memoir(Path(folder, "two"))
        one.init()
        (one.path / "big.md").write_text("# Big\n\n" + "".join(lines))
        one.sync(remote)
        two.sync(remote)
        for book, offset in ((one, 1), (two, 26)):
            edited = [
                text.replace(".", f", says {offset}.", 1) if n % 50 == offset else text for n, text in enumerate(lines)
            ]
            added = [line(offset * 10**6 + n) for n in range(len(lines) // 50)]
            (book.path / "big.md").write_text("# Big\n\n" + "".join(edited + added))
            book.init()  # commits the edit, which is not what is measured
        one.sync()
        started = time.process_time()
        two.sync()
        seconds = time.process_time() - started
        merged = (two.path / "big.md").read_text()
        assert ", says 1." in merged and ", says 26." in merged
        return seconds
