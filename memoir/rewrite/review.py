"""`Memoir.review`: what a model changed of the user's words, and what waits for the owner's yes."""

import builtins
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from memoir.book.changes import Cause
from memoir.book.merge import WORDING, merge
from memoir.book.model import Entry
from memoir.conversations.handovers import save_handover
from memoir.errors import Conflict, InvalidInput, NotFound
from memoir.history.log import History, taken_back
from memoir.rewrite.apply import placed
from memoir.rewrite.edit import Place
from memoir.store.draft import Draft
from memoir.store.edits import SHORTEST_PREFIX
from memoir.store.forgetting import forgotten, purged, read_tombstones
from memoir.store.git import Git
from memoir.store.held import DONE, HELD, reads_as
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.review_list import HANDOVER, ReviewItem, ReviewList
from memoir.store.settings import Settings
from memoir.store.transaction import finish_interrupted, transaction
from memoir.text.message import Project
from memoir.text.sentences import shorten

ALL = "all"  # in place of an id


class Review:
    def __init__(self, layout: Layout, settings: Settings, who: str) -> None:
        self._layout, self._settings, self._who = layout, settings, who

    def list(self) -> builtins.list[ReviewItem]:
        """Oldest first. What the owner has dealt with in another way, as by `restore` or `forget`, is left out."""
        finish_interrupted(self._layout)
        items = ReviewList(self._layout).items
        if not items:
            return []
        now = read_index(self._layout, lambda index: index.by_ids(item.before.id for item in items if item.before))
        tombstones = read_tombstones(self._layout)

        def is_settled(item: ReviewItem) -> bool:
            if item.before is None:
                return False
            if (tombstone := tombstones.get(item.before.id)) and tombstone.time > item.time + 0.001:
                return True
            return item.state == DONE and self._has_been_back(item, item.before, now.get(item.before.id))

        return [item for item in items if not is_settled(item)]

    def accept(self, *ids: str) -> builtins.list[ReviewItem]:
        """Clear what was done, and write what was held. The id `all` stands for each item that can be accepted.

        Raises Conflict if a named item's entry has changed since, once the others are settled.
        """
        return self._settle("Accept", ids)

    def reject(self, *ids: str) -> builtins.list[ReviewItem]:
        """Restore the entries of what was done, and drop what was held. `all` and Conflict are as in `accept`."""
        return self._settle("Reject", ids)

    def reopen(self, *items: ReviewItem) -> None:
        """Undo `reject`, given what that returned: what was done is done again, and each item is listed as before."""
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = "Reopen"
            review, gone = ReviewList.of(draft), [forgotten(self._layout), purged(self._layout)]
            for item in (item for item in items if all(item.id != listed.id for listed in review.items)):
                entries = [entry for entry in (item.before, item.after, *item.merged) if entry]
                if any(one.restated(entry.text, entry.project, since=item.time) for one in gone for entry in entries):
                    raise Conflict(f"what {item.id} is about has been forgotten since", "stale-proposal")
                if item.state == DONE:
                    _write(draft, item)
                review.put_back(item._replace(time=draft.now) if item.state == DONE else item)
            review.save(draft)

    def _settle(self, verdict: str, ids: Sequence[str]) -> builtins.list[ReviewItem]:
        is_accepted, settled, blocked = verdict == "Accept", [], []
        still_open = {item.id for item in self.list()}
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = verdict
            review = ReviewList.of(draft)
            named = _chosen(review.items, [id for id in ids if id != ALL])
            chosen = [item for item in review.items if item in named or (ALL in ids and item.id in still_open)]
            # The newest is taken back first, so that two rewordings of one entry both go.
            for item in chosen if is_accepted else reversed(chosen):
                try:
                    if is_accepted and item.state == HELD and item.kind != HANDOVER:
                        _write(draft, item)
                    elif not is_accepted and item.state == DONE:
                        _take_back(draft, item)
                except Conflict as conflict:
                    blocked += [conflict] if item in named else []
                    continue
                review.remove(item, declined=not is_accepted and item.state == HELD)
                settled.append(item)
            review.save(draft)
        for item in settled:
            if is_accepted and item.kind == HANDOVER and item.after:
                save_handover(
                    self._layout, item.session, item.project or Project(), item.after.text, item.moment or 0.0
                )
        if blocked:
            raise blocked[0]
        return [item for item in chosen if item in settled]

    def _has_been_back(self, item: ReviewItem, before: Entry, current: Entry | None) -> bool:
        """Whether the entry has been, at any time since, as it was before the item's change."""
        if reads_as(current, before):
            return True
        if reads_as(current, item.after) or not Git.is_installed():
            return False
        with suppress(NotFound):
            changes = History(self._layout, self._settings, self._who).why(before.id).changes
            seen = [change.entries[0] for change in reversed(changes) if change.time >= int(item.time)]
            # The history has whole seconds, so what came before the item's own change is dropped by its place.
            own_and_later = dropwhile(lambda one: not reads_as(one.before, before), seen)
            return any(reads_as(one.after, before) for one in own_and_later)
        return False


def _chosen(items: list[ReviewItem], ids: Sequence[str]) -> list[ReviewItem]:
    """By their own id or its start, else by their entry's. In the list's order."""
    chosen = set()
    for given in ids:
        id = given.strip().removeprefix("#").lower()
        found = [item for item in items if len(id) >= SHORTEST_PREFIX and item.id.startswith(id)]
        found = found or [item for item in items if id in [e.id for e in (item.before, item.after) if e]]
        if not found:
            raise NotFound(
                f"nothing under review has the id {shorten(given, 80)!r}; `memoir review` lists the ids", "settled"
            )
        if found[1:]:
            raise InvalidInput(f"{given!r} matches several items, so give one of: {', '.join(i.id for i in found)}")
        chosen.add(found[0].id)
    return [item for item in items if item.id in chosen]


def _write(draft: Draft, item: ReviewItem) -> None:
    seen = [entry for entry in (item.before, *item.merged) if entry]
    now = draft.fetch(entry.id for entry in seen)
    for entry in seen:
        if entry.id not in now or (now[entry.id].text, now[entry.id].pin) != (entry.text, entry.pin):
            raise Conflict(
                f"the entry of {item.id} has changed since it was proposed; reject it to clear it", "stale-proposal"
            )
    if item.after is None:
        if item.kind == "forgotten":
            draft.forget(now[seen[0].id])
        else:
            draft.remove(seen[0].id, Cause("retired", item.evidence))
        return
    after = item.after
    if item.category or item.project:
        after = placed(draft, after, Place(item.category, after.section, item.project))
    if item.before and after.id in now:
        # Tags or a place that the owner has given it since stay.
        base = next(entry for entry in seen if entry.id == after.id)
        base = base._replace(**{field: getattr(now[after.id], field) for field in WORDING})
        after = merge({after.id: base}, {after.id: after}, {after.id: now[after.id]}).entries[after.id]
    elif draft.duplicate_of(after.text, lambda other: other.project == after.project and not other.archived):
        return
    elif draft.peek([after.id]):
        after = after._replace(id=draft.new_id(after.id))
    draft.put(after, item.moment)
    draft.causes[after.id] = Cause("merged" if item.merged else "", item.evidence)
    for other in (entry for entry in seen if entry.id != after.id):
        draft.remove(other.id, Cause("merged", item.evidence), merged_into=after.id)


def _take_back(draft: Draft, item: ReviewItem) -> None:
    """Bring back the entry, and the other parts of a merge. What the owner has changed of it since stays."""
    versions = [entry for entry in (item.before, *item.merged) if entry]
    now = draft.fetch(entry.id for entry in versions)
    after = item.after if item.after and item.after.id in now else None
    if after and now[after.id].text not in (after.text, *(version.text for version in versions)):
        remedy = "reject the later change first, or accept this one"
        raise Conflict(f"{after.id} has changed again since {item.id}; {remedy}", "changed-again")
    for version in versions:
        is_successor = after is not None and version.id == after.id
        current = now.get(version.id)
        # A part that has come back by itself, or been forgotten, is the owner's business.
        is_dealt_with = (current and not current.archived) or (item.merged and version.id in draft.tombstones)
        if is_successor or not is_dealt_with:
            draft.put_back(taken_back(version, after, current) if is_successor else version, draft.now)
            draft.causes[version.id] = Cause("restored")
