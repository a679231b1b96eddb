"""1,000 turns against a misbehaving model: nothing is lost, and a late turn takes as long as an early one."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parent.parent)

from scripted import ScriptedModel
from soak import Soak

TURNS = 1000


def main():
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), ScriptedModel(), room=60)
        seconds = []
        for _ in range(TURNS):
            start = time.perf_counter()
            soak.turn()
            seconds.append(time.perf_counter() - start)
        soak.finish()
    means = [statistics.mean(seconds[start : start + 200]) * 1000 for start in range(0, TURNS, 200)]
    print(f"{len(soak.stated)} statements kept through {soak.misdeeds.total()} bad replies: {dict(soak.misdeeds)}")
    print("mean ms a turn, by 200 turns:", ", ".join(f"{mean:.0f}" for mean in means))
    # The book fills up during the first 200.
    print(f"last against second: {means[-1] / means[1]:.2f}")


if __name__ == "__main__":
    main()
