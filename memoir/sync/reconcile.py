"""Two machines' entries as one: the merge by id, and what it leaves open when both sides are the owner's."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from memoir.book.merge import merge
from memoir.book.model import CONFLICT_TAG, TYPED, WEIGHTS, Entries, Entry, derive_id
from memoir.store.forgotten import buried
from memoir.store.tombstones import Tombstone
from memoir.text.compare import fingerprint, negated
from memoir.text.times import DAY, day_of, start_of

_RIVAL = "rival="
_WORDING = ("text", "conf", "at", "src", "said")
_MOST_COMPARISONS = 10_000


class Side(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    moments: Mapping[str, float]  # when an entry's text was said, where that is known to the second

    def moment_of(self, entry: Entry) -> float:
        moment = self.moments.get(entry.id, 0.0)
        start = start_of(entry.at) or 0.0
        # The day was written in the other machine's time zone.
        return moment if not entry.at or day_of(moment) == entry.at or abs(moment - start) < 2 * DAY else start


class Reconciled(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    origins: dict[str, str]  # for our text of a conflict, the id that it had


def reconcile(base: Side, ours: Side, theirs: Side) -> Reconciled:
    mine, other = _unforgotten(base, ours, theirs), _unforgotten(base, theirs, ours)
    entries, clashes = merge(base.entries, mine, other)
    origins = {}
    for id in clashes:
        old, one, two = base.entries.get(id), mine.get(id), other.get(id)
        if not (one and two):
            # One side retired it. New words or a new pin outlast that; a move does not.
            left = one or two
            entries.pop(id, None)
            if left and old and (_is_fresh(left, old) or left.pin > old.pin):
                entries[id] = left
        elif one.text == two.text:
            entries[id] = entries[id] if old else _joined(one, two)
        elif old and old.text in (one.text, two.text):
            reworded = one if old.text == two.text else two
            entries[id] = entries[id]._replace(**{field: getattr(reworded, field) for field in _WORDING})
        else:
            copy = derive_id(id, one.text)
            entries[id], entries[copy] = _marked(entries[id], copy), _marked(one._replace(id=copy), id)
            origins[copy] = id
    for id, entry in list(entries.items()):
        old, one, two = base.entries.get(id), mine.get(id), other.get(id)
        # Pinned here, reworded there: a pin is kept word for word, so the owner has to choose.
        pinned = next((e for e in (one, two) if e and old and e.pin > old.pin and e.text != entry.text), None)
        if pinned and one and two and id not in origins.values() and not (one.pin and two.pin):
            copy = derive_id(id, entry.text)
            entries[id], entries[copy] = _marked(pinned, copy), _marked(entry._replace(id=copy, pin=False), id)
            origins[copy] = id
    new = [
        [e for id, e in a.items() if id not in base.entries and id not in b] for a, b in ((mine, other), (other, mine))
    ]
    _join_twins(entries, *new)
    _mark_reworded_bullets(entries, [e for id, e in base.entries.items() if id not in mine and id not in other], *new)
    tombstones = _tombstones(base.tombstones, ours.tombstones, theirs.tombstones)
    return Reconciled(entries, {id: t for id, t in tombstones.items() if id not in entries}, origins)


def rival_of(entry: Entry) -> str:
    """The id of the other text of a conflict."""
    return next((part.removeprefix(_RIVAL) for part in entry.extra if part.startswith(_RIVAL)), "")


def unmarked(entry: Entry) -> Entry:
    extra = tuple(part for part in entry.extra if not part.startswith(_RIVAL))
    return entry._replace(tags=tuple(tag for tag in entry.tags if tag != CONFLICT_TAG), extra=extra)


def _marked(entry: Entry, rival: str) -> Entry:
    entry = unmarked(entry)
    return entry._replace(tags=(*entry.tags, CONFLICT_TAG), extra=(*entry.extra, _RIVAL + rival))


def _is_fresh(entry: Entry, old: Entry | None) -> bool:
    return old is None or (entry.text, entry.at) != (old.text, old.at)


def _unforgotten(base: Side, side: Side, other: Side) -> Entries:
    """This side's entries, without those that the other has forgotten since they were said."""
    tombstones = {id: t for id, t in other.tombstones.items() if base.tombstones.get(id) != t}
    if not tombstones:
        return side.entries
    fresh = {id: e for id, e in side.entries.items() if _is_fresh(e, base.entries.get(id))}
    gone = {
        id
        for id in tombstones.keys() & side.entries.keys() - other.entries.keys()
        if id not in fresh or side.moment_of(fresh[id]) <= tombstones[id].time
    }
    held = {fingerprint(entry.text) for entry in other.entries.values()} if fresh else set()
    for entry, tombstone in buried((e for id, e in fresh.items() if id not in base.entries), tombstones.values()):
        known = base.entries.get(tombstone.id)
        is_other_fact = (known and negated(known.text) != negated(entry.text)) or fingerprint(entry.text) in held
        if side.moment_of(entry) <= tombstone.time and not is_other_fact and tombstone.id not in side.tombstones:
            gone.add(entry.id)
    return {id: entry for id, entry in side.entries.items() if id not in gone}


def _tombstones(*sides: dict[str, Tombstone]) -> dict[str, Tombstone]:
    """One that a side has lifted, by restoring its entry, stays lifted."""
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
    return best._replace(id=two.id, imp=max(one.imp, two.imp), tags=tags, links=links)


def _join_twins(entries: Entries, ours: list[Entry], theirs: list[Entry]) -> None:
    known = {fingerprint(entry.text): entry.id for entry in theirs} if ours else {}
    renamed = {}
    for entry in ours if known else ():
        if twin := known.pop(fingerprint(entry.text), None):
            entries[twin] = _joined(entries.pop(entry.id), entries[twin])
            renamed[entry.id] = twin
    for id, entry in entries.items():
        if any(link.target in renamed for link in entry.links):
            links = (link._replace(target=renamed.get(link.target, link.target)) for link in entry.links)
            entries[id] = entry._replace(links=tuple(links))


def _mark_reworded_bullets(entries: Entries, gone: list[Entry], ours: list[Entry], theirs: list[Entry]) -> None:
    """A bare bullet's id follows its text, so two rewordings of one look like two new entries."""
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
