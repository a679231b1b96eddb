"""`Memoir.review`: what a model changed of the user's words, and what waits for the owner's yes."""

import builtins
from collections.abc import Sequence

from memoir.book.changes import Cause
from memoir.book.merge import WORDING, merge
from memoir.book.model import Entry
from memoir.conversations.handovers import save_handover
from memoir.errors import Conflict, InvalidInput, NotFound
from memoir.rewrite.apply import placed
from memoir.rewrite.edit import Place
from memoir.rewrite.held import DONE, HELD
from memoir.rewrite.review_list import HANDOVER, ReviewItem, ReviewList
from memoir.store.draft import Draft
from memoir.store.edits import SHORTEST_PREFIX
from memoir.store.forgetting import read_tombstones
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.transaction import finish_interrupted, transaction
from memoir.text.message import Project
from memoir.text.sentences import shorten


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
            tombstone, entry = tombstones.get(item.before.id), now.get(item.before.id)
            is_back = (
                item.state == DONE
                and entry
                and (entry.text, entry.until, entry.archived) == (item.before.text, item.before.until, False)
            )
            return bool(is_back or (tombstone and tombstone.time > item.time + 0.001))

        return [item for item in items if not is_settled(item)]

    def accept(self, *ids: str) -> builtins.list[ReviewItem]:
        """Clear what was done, and write what was held. Raises Conflict if an entry has changed since."""
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = "Accept"
            review = ReviewList.of(draft)
            items = _chosen(review.items, ids)
            for item in items:
                if item.state == HELD and item.kind != HANDOVER:
                    _write(draft, item)
                review.remove(item)
            review.save(draft)
        for item in items:
            if item.kind == HANDOVER and item.after:
                save_handover(
                    self._layout, item.session, item.project or Project(), item.after.text, item.moment or 0.0
                )
        return items

    def reject(self, *ids: str) -> builtins.list[ReviewItem]:
        """Restore the entries of what was done, whole, and drop what was held."""
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = "Reject"
            review = ReviewList.of(draft)
            items = _chosen(review.items, ids)
            # Newest first, so that two rewordings of one entry are both taken back.
            for item in reversed(items):
                if item.state == DONE:
                    _take_back(draft, item)
                review.remove(item, declined=item.state == HELD)
            review.save(draft)
        return items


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
    if item.before:
        # Tags or a place that the owner has given it since stay.
        base = item.before._replace(**{field: getattr(now[after.id], field) for field in WORDING})
        after = merge({after.id: base}, {after.id: after}, {after.id: now[after.id]}).entries[after.id]
    elif draft.duplicate_of(after.text, lambda other: other.project == after.project and not other.archived):
        return
    elif draft.peek([after.id]):
        after = after._replace(id=draft.new_id(after.id))
    draft.put(after, item.moment)
    draft.causes[after.id] = Cause("merged" if item.merged else "", item.evidence)
    for other in item.merged:
        draft.remove(other.id, Cause("merged", item.evidence), merged_into=after.id)


def _take_back(draft: Draft, item: ReviewItem) -> None:
    versions = [entry for entry in (item.before, *item.merged) if entry]
    now = draft.fetch(entry.id for entry in versions)
    for version in versions:
        current = now.get(version.id)
        if current and current.text not in (version.text, item.after and item.after.text):
            raise Conflict(
                f"{version.id} has changed again since {item.id}; reject the later change first, or accept this one",
                "changed-again",
            )
        _put_back(draft, version, current)


def _put_back(draft: Draft, version: Entry, current: Entry | None) -> None:
    # Dated now, or the talk that displaced it could do so again.
    stored = draft.put_back(version._replace(pin=bool(current and current.pin)), draft.now)
    draft.causes[stored.id] = Cause("restored")
