"""Hermes Agent's `MEMORY.md` and `USER.md`: plain entries, parted by a line with a `§`."""

import re

from memoir.transfer.formats.source import Source, private_lines

_PARTING = r"(?m)^[ \t]*§[ \t]*$"


def is_hermes(text: str) -> bool:
    return "§" in text and re.search(_PARTING, text) is not None


def read_hermes(source: Source, name: str, text: str, modified: float) -> None:
    source.format = "hermes"
    category = "user" if name.lower().rpartition("/")[2] == "user.md" else ""
    private, line = private_lines(text), 0
    for part in re.split(_PARTING, text):
        first = line + part[: len(part) - len(part.lstrip())].count("\n")
        line += part.count("\n")
        where = f"{name}, line {first + 1}"
        if not part.strip():
            continue
        if private.isdisjoint(range(first, line + 1)):
            source.add_in_parts(where, part.strip(), category=category, when=int(modified))
        else:
            source.skip(where, "", "it is marked <private>")
