"""What merging a large file costs when both machines have changed it."""

import subprocess
import tempfile
import time
from pathlib import Path

from memoir import Memoir

LINEAR = 5  # four times the size, with a quarter to spare
SIZE = 484_000
SHAPES = {
    "entries": lambda n: f"- Fact {n} is about shelf {n * 7}.\n  <!-- memoir id={n:08x} | conf=med -->\n",
    "typed bullets": lambda n: f"- Fact {n} is about shelf {n * 7}.\n",
    "prose with repeated lines": lambda n: f"Day {n // 4}\n\n" if n % 4 == 0 else "Nothing to report.\n\n",
    "sections": lambda n: f"\n## Shelf {n}\n\n- Fact {n} is about it.\n",
}


def measure():
    for shape, line in SHAPES.items():
        small, large = (merge_time(line, size) for size in (SIZE // 4, SIZE))
        value = f"{large / small:.1f}× ({large:.1f} s against {small:.1f})"
        yield f"`sync` merging 484 KB of {shape} against 121 KB", value, f"≤ {LINEAR}×", large / small <= LINEAR


def merge_time(line, size):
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
