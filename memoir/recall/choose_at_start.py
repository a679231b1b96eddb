"""Which entries an agent is given when a session starts, and again after a compaction."""

from collections.abc import Mapping
from typing import Any

from memoir.book.model import Entry
from memoir.recall.injection import HEADER, Block, Given, line_for, version_of
from memoir.recall.ranking import weight_of
from memoir.store.index import Index
from memoir.text.message import Project

# Hosts cut a hook's output at 10,000 bytes, and the rest of the start text needs room too.
MAX_INDEX_BYTES = 4000


def choose_at_start(index: Index, settings: Mapping[str, Any], project: Project, given: Given, now: float) -> Block:
    """The index of the book: pins, this project's section, then by importance."""
    if not settings["injectIndex"]:
        return Block("", [], [])
    chosen: list[Entry] = []
    lines, size = [], 0
    for entry in by_priority(index, project, now):
        line = line_for(entry)
        if len(chosen) < settings["maxInjectEntries"] and size + len(line.encode()) < MAX_INDEX_BYTES:
            chosen.append(entry)
            lines.append(line)
            size += len(line.encode()) + 1
    given |= {entry.id: version_of(entry) for entry in chosen}
    if index.size > len(chosen):
        lines.append(f"({index.size - len(chosen)} more not shown; memoir_recall finds them.)")
    return Block("\n".join([HEADER, *lines]) if index.size else "", chosen, [])


def by_priority(index: Index, project: Project, now: float) -> list[Entry]:
    """The book without guesses and other projects' sections."""
    keyed = [(entry, index.project_of(entry)) for entry in index.entries() if entry.conf != "low" or entry.pin]
    usable = [(entry, bool(key)) for entry, key in keyed if key in ("", project.key)]
    usable.sort(key=lambda pair: (not pair[0].pin, not pair[1], -pair[0].imp, -weight_of(pair[0], now, frozenset())))
    return [entry for entry, _ in usable]
