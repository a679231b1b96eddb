"""The three-way merge of whole books, from files to files, and the cases in which both sides changed one entry."""

import time
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from memoir.book.escaping import typed_form
from memoir.book.merge import WORDING, merge
from memoir.book.model import CONFLICT_TAG, LIST_FIELDS, TYPED, WEIGHTS, Entries, Entry, derive_id, is_same
from memoir.book.names import name_key, place_of
from memoir.book.parser import Page
from memoir.book.projects import all_keys, newest_keys
from memoir.book.writer import new_page, without_doubled_headings
from memoir.store.clock import SLACK
from memoir.store.forgetting import Forgotten, Tombstone, parse_tombstones
from memoir.store.layout import FORGOTTEN, LISTS, ORDER
from memoir.store.pages import page_of
from memoir.sync.naming import aligned
from memoir.sync.remote import Files, differing, lines_of, parsed
from memoir.sync.weave import STARTERS, woven_page
from memoir.text.compare import fingerprint
from memoir.text.times import DAY, start_of

_RIVAL = "rival="
_MOST_COMPARISONS = 10_000

Moments = Mapping[str, float]


class Side(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    moments: Mapping[str, float]  # when an entry's text was said, where that is known to the second

    def moment_of(self, entry: Entry) -> float:
        """When the entry's text was said or put back: to the second if that is known, else the start of that day."""
        moment = self.moments.get(entry.id, 0.0)
        start = start_of(entry.at) or 0.0
        if max(moment - SLACK, start - 2 * DAY) > time.time():
            return 0.0  # by a wrong clock, and a later forgetting must still count
        # Two days of slack, since the date may be in the other machine's time zone.
        return moment if moment > start - 2 * DAY else start


class Reconciled(NamedTuple):
    entries: Entries
    tombstones: dict[str, Tombstone]
    origins: dict[str, str]  # the id that each conflict's second text had before it got its own


def reconcile(base: Side, ours: Side, theirs: Side, newest: Mapping[str, str]) -> Reconciled:
    """`newest` gives each project key's latest successor, since the two sides may know a project by different keys."""
    mine, other = _unforgotten(base, ours, theirs, newest), _unforgotten(base, theirs, ours, newest)
    entries, clashes = merge(base.entries, mine, other)
    origins: dict[str, str] = {}
    for id in clashes:
        old, one, two = base.entries.get(id), mine.get(id), other.get(id)
        if not old and one and two and _has_id_of_text(one) and not _is_one_project(one, two, newest):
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
    _join_twins(entries, new_here, new_there, newest)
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


def _is_one_project(one: Entry, two: Entry, newest: Mapping[str, str]) -> bool:
    return newest.get(one.project, one.project) == newest.get(two.project, two.project)


def _has_id_of_text(entry: Entry) -> bool:
    return entry.id == derive_id(entry.text) or entry.src.startswith("import:")


def _is_fresh(entry: Entry, old: Entry | None) -> bool:
    """Whether the entry is new, reworded or said again since `old`."""
    return old is None or (entry.text, entry.at) != (old.text, old.at)


def _unforgotten(base: Side, side: Side, other: Side, newest: Mapping[str, str]) -> Entries:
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
    renewed = (t.renewed(base.entries[id]) if id in base.entries else t for id, t in tombstones.items())
    facts = Forgotten(renewed, lambda key: all_keys(key, newest))
    for entry in (entry for id, entry in fresh.items() if id not in base.entries):
        for tombstone in facts.burying(entry):
            known = base.entries.get(tombstone.id)
            is_other_fact = (known and not _is_one_project(known, entry, newest)) or fingerprint(entry.text) in held()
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
    lists: dict[str, Any] = {
        field: tuple(dict.fromkeys(getattr(two, field) + getattr(one, field)))
        for field in ("tags", "links", *LIST_FIELDS)
    }
    # What one side knows to hold on every branch does so.
    best = best._replace(stop=one.stop or two.stop, branch=best.branch if one.branch and two.branch else "", **lists)
    if one.id == two.id and not (one.said and two.said):
        best = best._replace(said="")  # one side has purged the quote
    if one.id == two.id and one.found and two.found:
        best = best._replace(found=min(one.found, two.found, key=len))  # likewise, leaving a mark
    return best._replace(id=two.id, imp=max(one.imp, two.imp))


def _join_twins(entries: Entries, ours: list[Entry], theirs: list[Entry], newest: Mapping[str, str]) -> None:
    """Keep once each fact that both sides added under different ids, and point links at the one that stays."""
    known: dict[tuple[str, str], list[Entry]] = {}
    for entry in theirs if ours else ():
        known.setdefault((newest.get(entry.project, entry.project), fingerprint(entry.text)), []).append(entry)
    renamed = {}
    for entry in ours if known else ():
        alike = known.get((newest.get(entry.project, entry.project), fingerprint(entry.text)), [])
        # Of two texts of the owner's, neither gives way to one that is merely much the same.
        same = (
            one for one in alike if {one.conf, entry.conf} != {"high"} or typed_form(one.text) == typed_form(entry.text)
        )
        if twin := next(same, None):
            alike.remove(twin)
            entries[twin.id] = _joined(entries.pop(entry.id), entries[twin.id])
            renamed[entry.id] = twin.id
    for id, entry in entries.items():
        if not renamed.keys().isdisjoint([*(link.target for link in entry.links), *entry.replaces]):
            links = (link._replace(target=renamed.get(link.target, link.target)) for link in entry.links)
            entries[id] = entry._replace(
                links=tuple(links), replaces=tuple(renamed.get(one, one) for one in entry.replaces)
            )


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


def merge_books(base: Files, ours: Files, theirs: Files, our_moments: Moments, their_moments: Moments) -> Files:
    """Both sides' changes to `base`. The moments say when each side's texts were written, by entry id.

    If only one side has changed, the result is that side, byte for byte. That is what makes machines converge.
    """
    if theirs in (base, ours):
        return dict(ours)
    if ours == base:
        return dict(theirs)
    if not base:
        # Two books that began apart: a starter page that nobody has touched gives way to the other book's.
        ours = {path: text for path, text in ours.items() if text not in _starter_texts()}
        theirs = {path: text for path, text in theirs.items() if text not in _starter_texts() or path not in ours}
    base, ours, theirs = aligned(base, ours, theirs)
    paths = differing(base, ours) | differing(base, theirs)
    pages = [read_pages(files, paths) for files in (base, ours, theirs)]
    sides = [
        Side(entries_of(found), parse_tombstones(lines_of(files, FORGOTTEN)), moments)
        for found, files, moments in zip(pages, (base, ours, theirs), ({}, our_moments, their_moments), strict=True)
    ]
    keys = (value for found in pages for page in found.values() for value in page.projects.values())
    result = reconcile(sides[0], sides[1], sides[2], newest_keys(keys, {}))

    # An entry stays in the file that it was in, since one category's archive can span several files.
    homes = {(id, place_of(path)): path for found in pages for path, page in found.items() for id in page.entries}
    files_of = {place_of(path): path for found in pages for path in found}
    wanted: dict[str, Entries] = {path: {} for path in sorted(paths) if path not in LISTS}
    for id, entry in result.entries.items():
        place = (entry.category, entry.archived)
        wanted[homes.get((result.origins.get(id, id), place)) or files_of[place]][id] = entry

    merged = {path: text for path, text in ours.items() if path not in wanted}
    for path, entries in wanted.items():
        if (text := _page_text([found.get(path) for found in pages], entries)) is not None:
            merged[path] = text
    lists = {
        ORDER: _order(base, ours, theirs, merged),
        FORGOTTEN: [tombstone.to_line() for tombstone in result.tombstones.values()],
    }
    for path, lines in lists.items():
        merged.pop(path, None)
        if (text := _list_text(path, lines, ours, theirs)) is not None:
            merged[path] = text
    return merged


def read_pages(files: Files, paths: set[str]) -> dict[str, Page]:
    """Those of the paths that are pages, with ids that are distinct across them."""
    pages = {}
    taken: set[str] = set()
    for path in sorted(paths & files.keys() - set(LISTS), key=lambda path: ("/" in path, path)):
        page = parsed(path, files[path])
        if not taken.isdisjoint(page.entries):
            page = page_of(path, files[path])  # a copy to alter
        pages[path] = page
        for item in page.items:
            if item.entry.id in taken:
                item.entry = item.entry._replace(id=derive_id(item.entry.id, path))
            taken.add(item.entry.id)
    return pages


def entries_of(pages: Mapping[str, Page]) -> Entries:
    return {id: entry for page in pages.values() for id, entry in page.entries.items()}


def _page_text(versions: list[Page | None], wanted: Entries) -> str | None:
    """One file of the merged book; None if it is deleted. A file that only one side changed is taken as it is."""
    base, ours, theirs = versions
    old, mine, other = (page.text if page else None for page in versions)
    if old in (mine, other) or mine == other:
        changed = theirs if mine == old else ours
        entries = changed.entries if changed else {}
        if entries.keys() == wanted.keys() and all(is_same(entries[id], wanted[id]) for id in wanted):
            return changed.text if changed else None
    woven = woven_page(base, ours, theirs, wanted)
    if not (woven and ours and theirs):
        return woven.text if woven else None
    # Both sides may have begun the same section, at different places.
    allowed = Counter(part.title for part in ours.sections) | Counter(part.title for part in theirs.sections)
    return without_doubled_headings(woven, allowed).text


def _order(base: Files, ours: Files, theirs: Files, merged: Files) -> list[str]:
    """The merged categories, in the order of the side that changed it."""
    names = {name_key(path[:-3]) for path in merged}
    first, second = (ours, theirs) if theirs.get(ORDER) == base.get(ORDER) else (theirs, ours)
    order = dict.fromkeys(lines_of(first, ORDER) + lines_of(second, ORDER))
    return [name for name in order if name_key(name.removesuffix(".md")) in names]


def _list_text(path: str, lines: list[str], ours: Files, theirs: Files) -> str | None:
    """A file of these lines. If a side has just those, its bytes are taken, so that nothing changes needlessly."""
    for side in (theirs, ours):
        if lines_of(side, path) == lines:
            return side.get(path)
    return "".join(f"{line}\n" for line in lines)


@cache
def _starter_texts() -> set[str]:
    return {new_page(category).text for category in STARTERS}
