"""Which entries an agent is given with a tool call, and whether the call is stopped."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.cues import KINDS, can_stop, named_files
from memoir.book.model import Entry
from memoir.recall.audience import Audience
from memoir.recall.injection import Block, Lines, stop_reason, version_of
from memoir.store import cue_cache
from memoir.store.cue_cache import NAMED, Cue, ToolUse
from memoir.store.files import read_bytes, write_state
from memoir.store.index import Index
from memoir.store.layout import Layout
from memoir.store.sessions import SessionState
from memoir.store.worktree import Worktree
from memoir.text.words import fold

MOST_A_CALL = 3
_URGENCY = ("error", "run", "path", NAMED)


class Reminder(NamedTuple):
    block: Block
    stops: bool = False
    answers: tuple[str, ...] = ()  # the ids of the entries that came for an error


class _Met(NamedTuple):
    entry: Entry
    kind: str
    cue: str


def choose_for_call(
    audience: Audience, settings: Mapping[str, Any], call: ToolUse, state: SessionState, agent: str, stop_only: bool
) -> Reminder:
    """Marks in `state` what it gives. An entry comes once to each agent; for an error, or to stop, once a turn."""
    view = audience.view
    met = [one for one in _met_by(call, audience) if view.volunteers(one.entry)]
    given = state.given_to(agent)

    def is_new_this_turn(purpose: str, entry: Entry) -> bool:
        return f"{purpose} {agent} {entry.id}" not in state.this_turn

    stopping = [
        one.entry
        for one in met
        if _stops(one, call, state) and not view.foreign_branch(one.entry) and is_new_this_turn("stop", one.entry)
    ]
    if stopping := list(dict.fromkeys(stopping)):
        state.this_turn += [f"stop {agent} {entry.id}" for entry in stopping]
        shown = stopping[:MOST_A_CALL]
        state.give(agent, {entry.id: version_of(entry, view) for entry in shown})
        return Reminder(Block(stop_reason(shown, view), shown, []), stops=True)

    lines, answers = Lines(audience, settings["budgetTokens"]), []
    for entry, kind, _ in () if stop_only else met:
        is_unknown = given.get(entry.id) != version_of(entry, view) and audience.needs(entry)
        is_due = is_new_this_turn("error", entry) if kind == "error" else is_unknown
        if is_due and entry not in lines.entries and len(lines.entries) < MOST_A_CALL and lines.add_entry(entry):
            answers += [entry.id] * (kind == "error")
    state.this_turn += [f"error {agent} {id}" for id in answers]
    state.give(agent, {entry.id: version_of(entry, view) for entry in lines.entries})
    return Reminder(Block(lines.text, lines.entries, []), answers=tuple(answers))


def remember_no_cues(layout: Layout, call: ToolUse) -> None:
    """Where memoir is off, so that the quick path can tell."""
    _save(layout, call, cue_cache.stamp_of(str(layout.root), call), [])


def _cues_for(call: ToolUse, audience: Audience) -> list[Cue]:
    """Those of the personal entries and of the project's, archives included. They are saved for the quick path."""
    view, book = audience.view, str(audience.view.layout.root)
    if not audience.client.is_hook:
        return view.read(lambda index: _cues_of(index, view.project.key))
    if (cues := cue_cache.read_cues(book, call)) is None:
        stamp = cue_cache.stamp_of(book, call)  # before reading, so that a change meanwhile makes it stale
        cues, is_whole = view.read(lambda index: (_cues_of(index, view.project.key), index.is_whole))
        _save(view.layout, call, stamp if is_whole else "", cues)
    return cues


def _save(layout: Layout, call: ToolUse, stamp: str, cues: list[Cue]) -> None:
    if stamp and layout.state.exists():
        with suppress(OSError):
            write_state(Path(cue_cache.cache_path(str(layout.root), call.folder)), {"stamp": stamp, "cues": cues})


def _cues_of(whole: Index, project: str) -> list[Cue]:
    index = whole.seen_from([project])
    cues: list[Cue] = []
    for entry in index.by_keys(index.keys_labelled("has", "cue") - index.hidden).values():
        stops = bool(entry.stop) and can_stop(entry)
        cues += [(entry.id, kind, cue, stops and kind != "error") for kind in KINDS for cue in getattr(entry, kind)]
        cues += [(entry.id, NAMED, name, False) for name in named_files(entry)]
    return cues


def _met_by(call: ToolUse, audience: Audience) -> list[_Met]:
    matching = [(id, kind, cue) for id, kind, cue, _ in _cues_for(call, audience) if call.meets(kind, cue)]
    matching = [(id, kind, cue) for id, kind, cue in matching if kind != NAMED or _is_tracked(cue, call)]
    entries = audience.view.read(lambda index: index.by_ids(id for id, _, _ in matching)) if matching else {}
    met = [_Met(entries[id], kind, cue) for id, kind, cue in matching if id in entries]
    return sorted(met, key=_precedence)


def _precedence(met: _Met) -> tuple[int, ...]:
    """An error before a command before a file; then the user's words, the narrower cue, and what is important."""
    return _URGENCY.index(met.kind), met.entry.archived, not can_stop(met.entry), -len(met.cue), -met.entry.imp


def _stops(met: _Met, call: ToolUse, state: SessionState) -> bool:
    entry, kind, cue = met
    if not (entry.stop and can_stop(entry) and call.is_stopped_by(kind, cue)):
        return False
    if entry.stop != "unasked":
        return True
    latest = next((message.text for message in reversed(state.words) if message.role == "user"), "")
    word = fold([part for part in re.split(r"[\s/*]+", cue) if part][-1].lstrip("-"))
    return re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", fold(latest)) is None


def has_cue(entry: Entry, root: str) -> bool:
    return bool(entry.run or entry.error or entry.path) or any(_depth_of(name, root) for name in named_files(entry))


def _is_tracked(name: str, call: ToolUse) -> bool:
    """Whether the file of the call that has this name is the one tracked file which the name can mean."""
    return _depth_of(name, call.root) == ("root" if name in call.paths else "below")


def _depth_of(name: str, root: str) -> str:
    """Where git tracks it: "root" for this very path, "below" if just one path ends in it, and otherwise nothing.

    The index is searched as it is, since a process would be slow. Its rare version 4 shortens names, and may hide one.
    """
    if not (root and (worktree := Worktree.around(root))):
        return ""
    index, ending = read_bytes(worktree.index) or b"", os.fsencode(name) + b"\0"
    anywhere, below = index.count(ending), index.count(b"/" + ending)
    if anywhere > below and os.path.isfile(os.path.join(root, name)):
        return "root"
    return "below" if below == 1 else ""
