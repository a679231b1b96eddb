"""Measures memoir against its targets, and prints the table that docs/figures.md holds.

    python tests/bench/run.py [PART ...] [--cpu]

Exits 1 if a target is missed. The peers are installed into $XDG_CACHE_HOME/memoir-bench (else ~/.cache).
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))

import processes

# Each part's module, and its function that returns rows of name, value, target and whether it is met.
PARTS = {
    "retrieval": ("retrieval", "by_words"),
    "semantic": ("retrieval", "by_meaning"),
    "hooks": ("hook_times", "measure"),
    "tool-hooks": ("hook_times", "around_tools"),
    "sessions": ("real_sessions", "measure"),
    "year": ("heavy_year", "measure"),
    "forgetting": ("forgetting", "measure"),
    "code": ("true_to_code", "measure"),
    "large-repository": ("large_repository", "measure"),
    "peers": ("against_peers", "measure"),
    "size": ("archive_size", "measure"),
    "untouched": ("untouched_files", "measure"),
    "projects": ("many_projects", "measure"),
    "search": ("conversations", "quality"),
    "search-semantic": ("conversations", "by_meaning"),
    "search-speed": ("conversations", "speed"),
    "day": ("working_day", "measure"),
    "merge": ("sync_size", "measure"),
    "reply": ("reply_tokens", "measure"),
    "rules": ("rules", "measure"),
    "awkward": ("awkward_input", "measure"),
    "page": ("page", "measure"),
    "soak": ("long_run", "measure"),
}
VERDICTS = {True: "yes", False: "**no**", None: ""}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--cpu", action="store_true", help="time whole processes by CPU use, for a busy machine")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    processes.BY_CPU = options.cpu
    for name in [name for name in os.environ if name.startswith("MEMOIR_") and name != "MEMOIR_SHARED"]:
        del os.environ[name]

    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"{machine}, Python {platform.python_version()}; medians of {'CPU' if options.cpu else 'wall'} time.\n")
    print("| Figure | Measured | Target | Met |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory(prefix="memoir-bench-") as scratch:
        processes.prepare(Path(scratch))
        for part in options.parts or PARTS:
            started = time.monotonic()
            for name, value, target, met in rows_of(part):
                print(f"| {name} | {value} | {target} | {VERDICTS[met]} |", flush=True)
                missed |= met is not None and not met
            print(f"({part} took {time.monotonic() - started:.0f} s)", file=sys.stderr)
    sys.exit(missed)


def rows_of(part):
    import pytest

    module, function = PARTS[part]
    try:
        return list(getattr(import_module(module), function)())
    except pytest.skip.Exception as reason:
        return [(part, f"not measured: {reason}", "", None)]


if __name__ == "__main__":
    main()
