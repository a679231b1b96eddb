"""Timing whole processes. Samples of the things compared are taken in turn, so that load hits them alike."""

import compileall
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

import Stemmer

import memoir

BY_CPU = False
ENVIRONMENT = {}
BARE = [sys.executable, "-c", "pass"]

# A process's peak memory starts at its parent's, so a small one stands between.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", status, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


class Sample(NamedTuple):
    ms: float
    mb: float = 0.0
    output: str = ""


def prepare(scratch):
    """Processes run a compiled copy of the package in an environment without test tools, with a home of their own."""
    tempfile.tempdir = str(scratch)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch / "venv"], check=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": scratch / "venv"}))
    package = shutil.copytree(Path(memoir.__file__).parent, site / "memoir")
    compileall.compile_dir(package, quiet=1)
    for library in Path(Stemmer.__file__).parent.iterdir():
        if library.suffix != ".pth" and not (site / library.name).exists():
            (site / library.name).symlink_to(library)
    BARE[0] = str(scratch / "venv" / "bin" / "python")
    ENVIRONMENT.update(PATH=os.environ["PATH"], HOME=str(new_folder()), LANG="C.UTF-8", PYTHONPATH=str(site))


def new_folder():
    return Path(tempfile.mkdtemp())


def timed(command, input="", env=None):
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        input=input,
        capture_output=True,
        text=True,
        env=ENVIRONMENT | (env or {}),
        cwd=ENVIRONMENT["HOME"],
    )
    status, wall, cpu, peak = done.stderr.split()[-4:]
    assert status == "0", f"{command} failed: {done.stderr}"
    megabytes = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Sample(1000 * float(cpu if BY_CPU else wall), megabytes, done.stdout)


def in_turn(rounds, cases, warm_up=1):
    """The median time and the highest memory of each case, a function from the round's number to a Sample."""
    samples = {name: [] for name in cases}
    for number in range(warm_up + rounds):
        for name, case in cases.items():
            samples[name].append(case(number))
    kept = {name: taken[warm_up:] for name, taken in samples.items()}
    return {name: Sample(median(s.ms for s in taken), max(s.mb for s in taken)) for name, taken in kept.items()}


def ratio_row(name, sample, base, limit):
    ratio = sample.ms / base.ms
    return name, f"{ratio:.2f}× ({sample.ms:.0f} ms against {base.ms:.0f})", f"≤ {limit}×", ratio <= limit
