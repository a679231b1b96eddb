"""Whatever was written against release 2d51f0d keeps working."""

from release.released import HERE
from release.surface import NEEDS, surface


def test_every_command_flag_route_tool_setting_and_python_name_is_still_there(book):
    released, today = set((HERE / "surface.txt").read_text().splitlines()), set(surface(book))
    assert sorted(line for line in released - today if NEEDS not in line) == []

    newly_required = [line for line in today - released if NEEDS in line and line.partition(NEEDS)[0] in released]
    assert newly_required == []
