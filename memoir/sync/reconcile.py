"""Merging two machines' entries. `book.merge` does it by id; this settles the cases in which both changed one entry."""

import time
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from memoir.book.merge import WORDING, merge
from memoir.book.model import CONFLICT_TAG, TYPED, WEIGHTS, Entries, Entry, derive_id
from memoir.store.clock import SLACK
from memoir.store.forgotten import buried
from memoir.store.tombstones import Tombstone
from memoir.text.compare import fingerprint, negated
from memoir.text.times import DAY, day_of, start_of

_RIVAL = "rival="
_MOST_COMPARISONS = 10_000
_ProjectOf = Callable[[Entry], str]


class Side(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    moments: Mapping[str, float]  # when an entry's text was said, where that is known to the second

    def moment_of(self, entry: Entry) -> float:
        """When the entry's text was said: to the second if that fits its date, else the start of that day."""
        moment = self.moments.get(entry.id, 0.0)
        start = start_of(entry.at) or 0.0
        if max(moment - SLACK, start - 2 * DAY) > time.time():
            return 0.0  # by a wrong clock, and a later forgetting must still count
        # Two days of slack, since the date may be in the other machine's time zone.
        return moment if not entry.at or day_of(moment) == entry.at or abs(moment - start) < 2 * DAY else start


class Reconciled(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    origins: dict[str, str]  # the id that each conflict's second text had before it got its own


def reconcile(base: Side, ours: Side, theirs: Side, newest: Mapping[str, str]) -> Reconciled:
    """`newest` gives each project key's latest successor, since the two sides may know a project by different keys."""

    def project_of(entry: Entry) -> str:
        return newest.get(entry.project, entry.project)

    mine, other = _unforgotten(base, ours, theirs, project_of), _unforgotten(base, theirs, ours, project_of)
    entries, clashes = merge(base.entries, mine, other)
    origins: dict[str, str] = {}
    for id in clashes:
        old, one, two = base.entries.get(id), mine.get(id), other.get(id)
        if not old and one and two and _has_id_of_text(one) and project_of(one) != project_of(two):
            # One line that was typed or imported for two projects has one id, but is two entries.
            copy = derive_id(id, one.category)
            entries[copy], origins[copy] = one._replace(id=copy), id
        else:
            _settle_clash(entries, origins, id, old, one, two)
    for id in list(entries):
        old, one, two = base.entries.get(id), mine.get(id), other.get(id)
        if old and one and two and id not in origins.values():
            _keep_pinned_wording(entries, origins, old, one, two)
    new_here = [entry for id, entry in mine.items() if id not in base.entries and id not in other]
    new_there = [entry for id, entry in other.items() if id not in base.entries and id not in mine]
    gone = [entry for id, entry in base.entries.items() if id not in mine and id not in other]
    _join_twins(entries, new_here, new_there, project_of)
    _mark_reworded_bullets(entries, gone, new_here, new_there)
    tombstones = _tombstones(base.tombstones, ours.tombstones, theirs.tombstones)
    return Reconciled(entries, {id: t for id, t in tombstones.items() if id not in entries}, origins)


def _settle_clash(
    entries: Entries, origins: dict[str, str], id: str, old: Entry | None, ours: Entry | None, theirs: Entry | None
) -> None:
    """Decide on an entry that both sides changed."""
    if not (ours and theirs):
        # One side retired it. New words or a new pin outlast that; a move does not.
        left = ours or theirs
        entries.pop(id, None)
        if left and old and (_is_fresh(left, old) or left.pin > old.pin):
            entries[id] = left
    elif ours.text == theirs.text:
        if not old:
            entries[id] = _joined(ours, theirs)
    elif old and old.text in (ours.text, theirs.text):
        reworded = ours if old.text == theirs.text else theirs
        entries[id] = entries[id]._replace(**{field: getattr(reworded, field) for field in WORDING})
    else:
        _keep_both(entries, origins, entries[id], ours)


def _keep_pinned_wording(entries: Entries, origins: dict[str, str], old: Entry, ours: Entry, theirs: Entry) -> None:
    """Pinned on one side and reworded on the other: a pin is kept word for word, so the owner has to choose."""
    merged = entries[old.id]
    if old.pin or ours.pin == theirs.pin:
        return
    pinned = ours if ours.pin else theirs
    if pinned.text != merged.text:
        _keep_both(entries, origins, pinned, merged._replace(pin=False))


def _keep_both(entries: Entries, origins: dict[str, str], first: Entry, second: Entry) -> None:
    """Two texts of one entry, each marked as the other's rival. The first keeps the id."""
    copy = derive_id(first.id, second.text)
    entries[first.id], entries[copy] = _marked(first, copy), _marked(second._replace(id=copy), first.id)
    origins[copy] = first.id


def rival_of(entry: Entry) -> str:
    """The id of the other text of a conflict."""
    return next((part.removeprefix(_RIVAL) for part in entry.extra if part.startswith(_RIVAL)), "")


def unmarked(entry: Entry) -> Entry:
    extra = tuple(part for part in entry.extra if not part.startswith(_RIVAL))
    return entry._replace(tags=tuple(tag for tag in entry.tags if tag != CONFLICT_TAG), extra=extra)


def _marked(entry: Entry, rival: str) -> Entry:
    entry = unmarked(entry)
    return entry._replace(tags=(*entry.tags, CONFLICT_TAG), extra=(*entry.extra, _RIVAL + rival))


def _has_id_of_text(entry: Entry) -> bool:
    return entry.id == derive_id(entry.text) or entry.src.startswith("import:")


def _is_fresh(entry: Entry, old: Entry | None) -> bool:
    """Whether the entry is new, reworded or said again since `old`."""
    return old is None or (entry.text, entry.at) != (old.text, old.at)


def _unforgotten(base: Side, side: Side, other: Side, project_of: _ProjectOf) -> Entries:
    """This side's entries, without those that the other has forgotten since they were said."""
    tombstones = {id: t for id, t in other.tombstones.items() if base.tombstones.get(id) != t}
    if not tombstones:
        return side.entries
    # A time in the future comes from a wrong clock, and must not outdo everything that was said here.
    horizon = time.time() + SLACK
    tombstones = {id: t if t.time <= horizon else t._replace(time=-1.0) for id, t in tombstones.items()}
    fresh = {id: e for id, e in side.entries.items() if _is_fresh(e, base.entries.get(id))}
    gone = {
        id
        for id in tombstones.keys() & side.entries.keys() - other.entries.keys()
        if id not in fresh or side.moment_of(fresh[id]) <= tombstones[id].time
    }
    held = cache(lambda: {fingerprint(entry.text) for entry in other.entries.values()})
    added = (entry for id, entry in fresh.items() if id not in base.entries)
    for entry, tombstone in buried(added, tombstones.values(), base.entries):
        known = base.entries.get(tombstone.id)
        differs = known and (negated(known.text) != negated(entry.text) or project_of(known) != project_of(entry))
        is_other_fact = differs or fingerprint(entry.text) in held()
        if side.moment_of(entry) <= tombstone.time and not is_other_fact and tombstone.id not in side.tombstones:
            gone.add(entry.id)
    return {id: entry for id, entry in side.entries.items() if id not in gone}


def _tombstones(*sides: dict[str, Tombstone]) -> dict[str, Tombstone]:
    """Both sides' tombstones, but for those that one side has removed by restoring the entry."""
    base, ours, theirs = sides
    merged = {}
    for id in theirs | ours:
        found = [side[id] for side in (theirs, ours) if id in side]
        if len(found) == 2 or found[0] != base.get(id):
            merged[id] = max(found, key=lambda tombstone: tombstone.time)
    return merged


def _joined(one: Entry, two: Entry) -> Entry:
    """One fact that both sides learnt, in the words and place of the better copy, under their id."""
    best = max(two, one, key=lambda e: (e.pin, WEIGHTS[e.conf], not e.archived, e.src == TYPED))
    tags, links = (tuple(dict.fromkeys(getattr(two, f) + getattr(one, f))) for f in ("tags", "links"))
    if one.id == two.id and not (one.said and two.said):
        best = best._replace(said="")  # one side has purged the quote
    if one.id == two.id and one.found and two.found:
        best = best._replace(found=min(one.found, two.found, key=len))  # likewise, leaving a mark
    return best._replace(id=two.id, imp=max(one.imp, two.imp), tags=tags, links=links)


def _join_twins(entries: Entries, ours: list[Entry], theirs: list[Entry], project_of: _ProjectOf) -> None:
    """Keep once each fact that both sides added under different ids, and point links at the one that stays."""
    known = {(project_of(entry), fingerprint(entry.text)): entry.id for entry in theirs} if ours else {}
    renamed = {}
    for entry in ours if known else ():
        if twin := known.pop((project_of(entry), fingerprint(entry.text)), None):
            entries[twin] = _joined(entries.pop(entry.id), entries[twin])
            renamed[entry.id] = twin
    for id, entry in entries.items():
        if any(link.target in renamed for link in entry.links):
            links = (link._replace(target=renamed.get(link.target, link.target)) for link in entry.links)
            entries[id] = entry._replace(links=tuple(links))


def _mark_reworded_bullets(entries: Entries, gone: list[Entry], ours: list[Entry], theirs: list[Entry]) -> None:
    """Mark a conflict where both sides reworded a bullet that has no comment.

    Such a bullet's id is made from its text, so its two rewordings look like two unrelated new entries.
    """
    bare = [entry for entry in gone if entry.id == derive_id(entry.text)]
    if len(bare) * (len(ours) + len(theirs)) > _MOST_COMPARISONS:
        return
    for old in bare:
        pair = []
        for side in (ours, theirs):
            near = {e.text: e.id for e in side if e.id in entries and e.category == old.category and e.src == TYPED}
            pair += [near[text] for text in get_close_matches(old.text, near, n=1)]
        if len(pair) == 2:
            for id, rival in (pair, pair[::-1]):
                entries[id] = _marked(entries[id], rival)
