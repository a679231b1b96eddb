from soak import Soak


def test_a_model_that_misbehaves_one_time_in_five_loses_nothing(book, server):
    """`tests/bench/long_run.py` runs the same for 1,000 turns, and times them."""
    soak = Soak(book, server, room=20)
    for _ in range(150):
        soak.turn()
    soak.finish()
    assert len(soak.misdeeds) == 5 and soak.memory.list(archive=True)
