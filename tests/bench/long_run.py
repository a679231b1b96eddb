"""1,000 turns against a misbehaving model: nothing is lost, and a late turn takes as long as an early one."""

import time
from contextlib import closing
from statistics import mean

from processes import Sample, new_folder, ratio_row
from scripted import ScriptedModel
from soak import Soak

TURNS, TIMED = 1000, 200
FILLING = 200  # the turns in which the book fills up
FLAT = 1.1


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure():
    """A second, younger book takes its turns between the last ones, so that load hits both alike."""
    with closing(ScriptedModel()) as one, closing(ScriptedModel()) as other:
        old, young = Soak(new_folder(), one, room=60), Soak(new_folder(), other, room=60)
        for soak, turns in ((old, TURNS - TIMED), (young, FILLING)):
            for _ in range(turns):
                soak.turn()
        times = [(seconds_of(old.turn), seconds_of(young.turn)) for _ in range(TIMED)]
        old.finish()
    kept = f"{len(old.stated)} statements kept through {old.misdeeds.total()} bad replies"
    yield f"Soak of {TURNS:,} turns", kept, "", None
    late, early = (Sample(1000 * mean(column)) for column in zip(*times, strict=True))
    yield ratio_row("… a turn of the last 200 against turns 201-400", late, early, FLAT)
