"""Summing a query's clues for the best entries, without visiting every entry that has a common word."""

from collections.abc import Sequence, Set

from memoir.recall.query import Clue

_PROBE_COST = 6  # looking one entry up in a list, against reading one item of it


def best_keys(
    clues: Sequence[Clue], count: int, only: Set[int] | None = None, without: Set[int] = frozenset()
) -> dict[int, float]:
    """The most relevant entries. Once the clues left cannot bring in a new one, they only add to the others."""
    scores: dict[int, float] = {}
    floor = 0.0  # `count` entries are known to reach it
    for at, clue in enumerate(clues):
        needed = floor - sum(later.ceiling for later in clues[at:]) - 1e-9
        if needed > 0:
            scores = {key: score for key, score in scores.items() if score >= needed}
        may_add = needed <= 0 and not clue.is_faint
        if not may_add and len(scores) * _PROBE_COST < max(len(keys) for _, keys, _ in clue.forms):
            scores = {key: score + clue.score(key) for key, score in scores.items()}
        else:
            gains = clue.scores()
            for key in gains.keys() & scores.keys():
                scores[key] += gains.pop(key)
            if may_add:
                gains = _among(gains, only, without) if only is not None or without else gains
                smaller, scores = sorted((gains, scores), key=len)
                scores |= smaller
        if len(scores) >= count:
            floor = sorted(scores.values())[-count]
    best = sorted((-score, key) for key, score in scores.items() if score >= floor)[:count]
    return {key: -score for score, key in best}


def _among(gains: dict[int, float], only: Set[int] | None, without: Set[int]) -> dict[int, float]:
    return {key: gain for key, gain in gains.items() if (only is None or key in only) and key not in without}
