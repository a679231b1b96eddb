"""Whatever was written against the manual of release 9331629 keeps working."""

import re

from release.released import HERE
from release.surface import NEEDS, surface

DROPPED = ["python Memoir.status() has sync", "python Synced.notice"]  # each has its line in the changelog


def test_every_command_flag_route_tool_setting_and_python_name_is_still_there(book):
    released, today = set((HERE / "surface.txt").read_text().splitlines()), set(surface(book))
    assert sorted(line for line in released - today if NEEDS not in line) == DROPPED

    # A class that is only named is one that memoir returns, and no program constructs.
    callables = {line.partition(" takes ")[0] for line in released if not re.fullmatch(r"python \w+", line)}
    newly_required = [line for line in today - released if NEEDS in line and line.partition(NEEDS)[0] in callables]
    assert newly_required == []
