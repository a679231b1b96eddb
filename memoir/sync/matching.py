"""Which lines two versions of a page have in common. difflib alone would take time with the square of their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

Pair = tuple[int, int]  # a position in each of the two sequences
_FEW_LINES = 100


def common_lines(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal lines, ascending in both.

    A long text is first cut at the lines that occur once in each version, as in a patience diff.
    """
    if max(len(one), len(two)) <= _FEW_LINES:
        return _by_difflib(one, two)
    counts = Counter(one), Counter(two)
    once = {line: at for at, line in enumerate(two) if counts[0][line] == counts[1][line] == 1}
    anchors = _in_order([(at, once[line]) for at, line in enumerate(one) if line in once])
    pairs = list(anchors)
    for left, right in between(anchors, len(one), len(two)):
        if left.start < left.stop and right.start < right.stop:
            pairs += [(left.start + i, right.start + j) for i, j in _in_stretch(one[left], two[right])]
    return sorted(pairs)


def between(pairs: list[Pair], first_length: int, second_length: int) -> Iterator[tuple[slice, slice]]:
    """The stretch of each sequence before each pair, and after the last."""
    for (i1, j1), (i2, j2) in pairwise([(-1, -1), *pairs, (first_length, second_length)]):
        yield slice(i1 + 1, i2), slice(j1 + 1, j2)


def _in_stretch(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    """Where no line is unique: equal ends are paired, and between them each line's nth occurrences."""
    if max(len(one), len(two)) <= _FEW_LINES:
        return _by_difflib(one, two)
    start = _equal_start(one, two)
    end = _equal_start(one[start:][::-1], two[start:][::-1])
    places: dict[Hashable, list[int]] = {}
    for at in reversed(range(start, len(two) - end)):
        places.setdefault(two[at], []).append(at)
    middle = [(at, places[one[at]].pop()) for at in range(start, len(one) - end) if places.get(one[at])]
    ends = [(len(one) - back, len(two) - back) for back in range(end, 0, -1)]
    return [*((at, at) for at in range(start)), *_in_order(middle), *ends]


def _equal_start(one: Sequence[Hashable], two: Sequence[Hashable]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, two, strict=False)) if a != b), min(len(one), len(two)))


def _by_difflib(one: Sequence[Hashable], two: Sequence[Hashable]) -> list[Pair]:
    blocks = SequenceMatcher(None, one, two, autojunk=False).get_matching_blocks()
    return [(i + step, j + step) for i, j, size in blocks for step in range(size)]


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """Of pairs whose first positions ascend, the most whose second positions do too."""
    ends: list[Pair] = []  # for each length, the pair that ends the best run of that length
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run, last = [], ends[-1] if ends else None
    while last:
        run.append(last)
        last = previous[last]
    return run[::-1]
