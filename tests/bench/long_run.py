"""1,000 turns against a misbehaving model: nothing is lost, and a late turn takes as long as an early one."""

import time
from statistics import mean

from processes import Sample, new_folder, ratio_row
from scripted import ScriptedModel
from soak import Soak

TURNS = 1000
FLAT = 1.1


def measure():
    server, turns = ScriptedModel(), []
    try:
        soak = Soak(new_folder(), server, room=60)
        for _ in range(TURNS):
            started = time.perf_counter()
            soak.turn()
            turns.append(1000 * (time.perf_counter() - started))
        soak.finish()
    finally:
        server.close()
    kept = f"{len(soak.stated)} statements kept through {soak.misdeeds.total()} bad replies"
    yield f"Soak of {TURNS:,} turns", kept, "", None
    # The book fills up during the first 200.
    yield ratio_row(
        "… a turn of the last 200 against turns 201-400", Sample(mean(turns[-200:])), Sample(mean(turns[200:400])), FLAT
    )
