"""What holds for all of the source, and no linter checks."""

import re

from outside import ROOT


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches those wrongly. An atomic group does the same job."""
    lines = (line for path in ROOT.glob("memoir/**/*.py") for line in path.read_text(encoding="utf-8").splitlines())
    assert [line for line in lines if re.search(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+", line)] == []
