"""The book's past: what changed, why an entry is there, and taking a change back."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.book.changes import Cause, EntryChange, Overruled
from memoir.book.merge import WORDING, merge
from memoir.book.model import Entry
from memoir.book.names import place_of
from memoir.book.parser import Page
from memoir.book.writer import without_doubled_headings
from memoir.errors import Conflict, InvalidInput, NotFound, StorageError
from memoir.store import edits
from memoir.store.changelog import UPKEEP, Change, is_versioned_page, read_changes, unified_diff
from memoir.store.draft import Draft
from memoir.store.files import read_bytes, storage_errors
from memoir.store.git import Git
from memoir.store.hand_edits import absorb
from memoir.store.index import read_index
from memoir.store.journal import Write, decoded, encoded
from memoir.store.layout import ORDER, Layout, list_lines, list_pages
from memoir.store.pages import page_of
from memoir.store.planning import plan_writes
from memoir.store.settings import Settings
from memoir.store.transaction import finish_interrupted, transaction
from memoir.store.usage import last_given
from memoir.sync.weave import weave
from memoir.text.times import day_of, iso
from memoir.text.words import key_words

_OPENINGS = ("Start the book", "Open the book")
_BY_MODEL = ("Rewrite", "Translate")


class Provenance(NamedTuple):
    """Why an entry is there. `changes` are newest first, and hold this entry's part only."""

    entry: Entry
    exists: bool
    changes: list[Change]
    links: list[tuple[str, Entry]]  # each with its kind
    given: float | None = None  # when an agent was last given it, if lately

    @property
    def session(self) -> str:
        """The conversation that its present words came from, and not one that changed them in between."""
        text, *quotes = self.entry.text, self.entry.said, self.entry.found
        alike = (
            c
            for c in reversed(self.changes)
            if (e := c.entries[0].after) and e.text == text and [e.said, e.found] == quotes
        )
        return next((change.session for change in alike), "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "entry": self.entry.to_dict(),
            "exists": self.exists,
            "session": self.session,
            "lastGiven": self.given and iso(self.given),
            "changes": [change.to_dict() for change in self.changes],
            "links": [{"kind": kind, "entry": entry.to_dict()} for kind, entry in self.links],
        }


class History:
    def __init__(self, layout: Layout, settings: Settings, who: str) -> None:
        self._layout, self._settings, self._who = layout, settings, who

    @property
    def enabled(self) -> bool:
        """History is off where git is not installed."""
        return Git.is_installed()

    def log(self, limit: int = 20, skip: int = 0) -> list[Change]:
        """Newest first."""
        if limit < 1 or skip < 0:
            raise InvalidInput(f"the limit must be at least 1, not {limit}")
        return self._read(f"--max-count={limit}", f"--skip={skip}")

    def diff(self, change: str | None = None) -> str:
        """A unified diff of one change. By default, of hand edits that are not committed yet, else of the last."""
        if change is None and (pending := self._edited_files()):
            return unified_diff(pending)
        return unified_diff([write for one in ([self._get(change)] if change else self.log(1)) for write in one.writes])

    def pending(self) -> list[EntryChange]:
        """Hand edits that the next write will commit."""
        if not self._layout.seen.exists():
            return []
        with storage_errors():
            return absorb(Draft(self._layout, self._settings.to_dict(), time.time())).changes

    def why(self, id: str) -> Provenance:
        """The changes that an entry has been through. It may be one that no longer exists."""
        try:
            entry = edits.look_up(self._layout, id)
        except NotFound:
            if not (changes := self._of_entry(id.strip().removeprefix("#").lower())):
                raise
            return Provenance(changes[0].entries[0].entry, False, changes, [])
        targets = read_index(self._layout, lambda index: index.by_ids(link.target for link in entry.links))
        links = [(link.kind, targets[link.target]) for link in entry.links if link.target in targets]
        return Provenance(entry, True, self._of_entry(entry.id), links, last_given(self._layout, entry.id))

    def undo(self, change: str | None = None) -> Change:
        """Revert one change and keep the later ones, and return the change that did so.

        By default it is the last that has not been undone. Lines that the owner has typed since the
        last change in the log are not meant by that; a deletion of theirs is. Its `overruled` names what it left.
        """
        known = {one.id for one in self.headers(2)}
        with transaction(self._layout, self._settings, self._who) as draft:
            target = self._get(change) if change else self._last_standing(known)
            if target.subject.startswith(_OPENINGS):
                raise InvalidInput(f"{target.id} began the history, so there is no earlier book to go back to")
            revert(draft, target)
            draft.subject, draft.trailers["Undoes"] = f"Undo {target.id}", target.id
        return self._read("--max-count=1", f"--grep=^Undoes: {target.id}")[0]

    def growth(self) -> list[dict[str, Any]]:
        """The book's size against the conversation consumed, oldest first."""
        points, consumed = [], 0
        for change in reversed(self._read(files=False)):
            if change.trailers.get("Entries", "").isdecimal():
                consumed += int(change.trailers.get("Consumed", 0))
                points.append(
                    {
                        "time": iso(change.time),
                        "consumed": consumed,
                        "entries": int(change.trailers["Entries"]),
                    }
                )
        return points

    def restore(self, *ids: str, before: str = "") -> list[Entry]:
        """Bring entries back from the archive or the history, or as they were before a model reworded them.

        With `before`, the id of a change, each comes back as it was before that change, whoever made it. What has been
        changed since, such as a pin or a tag, stays. The other parts of a merge come back too, and are listed last.
        """
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = "Restore"
            restored = [self._restore(draft, id, before) for id in ids]
        in_order = [*(first for first, *_ in restored), *(entry for entries in restored for entry in entries)]
        return list({entry.id: entry for entry in in_order}.values())

    def headers(self, limit: int) -> list[Change]:
        """The newest changes as their commit messages describe them. Quick, since `entries` and `writes` stay empty."""
        return self._read(f"--max-count={limit}", files=False)

    def has_hand_edits(self) -> bool:
        """Whether a category file has been edited since memoir last committed it."""
        return bool(self._edited_files())

    def _restore(self, draft: Draft, id: str, change_id: str) -> list[Entry]:
        """The entry, and then the others of its merge."""
        found = self.why(id)
        if found.exists and found.entry.archived and not change_id:
            return [self._put_back(draft, found.entry, found.entry)]
        change = self._get(change_id or _displacing(found).id)
        own = next((one for one in change.entries if one.entry.id == found.entry.id), None)
        if not (own and own.before):
            raise InvalidInput(
                f"{change.id} did not change {found.entry.id}, or added it; `memoir why` lists its changes"
            )
        restored = []
        for one in [own, *_merged_with(own, change)]:
            current = draft.fetch([one.entry.id]).get(one.entry.id)
            # Another part that has been reworded, brought back or removed since stays as it is.
            is_as_left = (current and current.text) == (one.after and one.after.text)
            if one.before and (one is own or (is_as_left and one.entry.id not in draft.tombstones)):
                restored.append(self._put_back(draft, taken_back(one.before, one.after, current), current))
        return restored

    def _put_back(self, draft: Draft, version: Entry, current: Entry | None) -> Entry:
        if version.category not in draft.categories and self.enabled:
            self._bring_back_category(draft, version)
        if current and current.text == version.text:
            return draft.put_back(version)
        draft.causes[version.id] = Cause("restored")
        return draft.put_back(version, draft.now)  # or the talk that displaced it could do so again

    def _bring_back_category(self, draft: Draft, entry: Entry) -> None:
        """The entry's category as it was when its file was deleted: title, description and project."""
        for change in self._read("--max-count=1", "--diff-filter=D", paths=[path := f"{entry.category}.md"]):
            with suppress(InvalidInput):
                page = page_of(path, change.writes[0].before or "")
                key = draft.project_in(page.projects.get("", ""))
                has_new_page = key and any(draft.project_at(name, "") == key for name in draft.categories)
                if key == draft.project_key(entry.project) and not has_new_page:
                    revive_category(draft, page)

    def _read(self, *selection: str, files: bool = True, paths: Sequence[str] = ()) -> list[Change]:
        if not self.enabled:
            raise StorageError(Git.too_old() or "history is off, because git is not installed", "no-history")
        finish_interrupted(self._layout)
        with storage_errors():
            git = Git.find(self._layout)
            return read_changes(git, *selection, files=files, paths=paths) if git and git.head() else []

    def _get(self, change: str) -> Change:
        try:
            if re.fullmatch(r"[0-9a-fA-F]{4,40}|HEAD(?:~\d+)?", change) and (
                found := self._read("--max-count=1", change)
            ):
                return found[0]
        except StorageError:
            if not self.enabled:
                raise
        raise NotFound(f"there is no change {change!r}; `memoir log` lists them")

    def _of_entry(self, id: str) -> list[Change]:
        if not (self.enabled and re.fullmatch(r"[\w-]+", id, re.ASCII)):
            return []
        # memoir's commits name their entries. Those that the owner made with git have to be looked into.
        named = self._read(f"--grep=^[a-z]* {id}:") + self._read("--invert-grep", "--grep=^By: ", "--max-count=200")
        changes = (change._replace(entries=[e for e in change.entries if e.entry.id == id]) for change in named)
        found = [change for change in changes if change.entries]
        if any("By" not in change.trailers for change in found):
            # By their place in the history and not by their time, which a wrong clock may have set.
            places = {change.id: place for place, change in enumerate(self._read(files=False))}
            found.sort(key=lambda change: places[change.id])
        return found

    def _last_standing(self, known: set[str]) -> Change:
        """`known` are the newest changes from before this transaction committed the owner's hand edits."""
        changes = [change for change in self.headers(1000) if UPKEEP not in change.trailers]
        undone = set()
        if changes and changes[0].who == "hand" and changes[0].id not in known:
            hand_edit = self._get(changes[0].id)
            undone = {hand_edit.id for write in hand_edit.writes if _adds_lines(write)}
        for change in changes:
            if change.id not in undone and "Undoes" in change.trailers:
                undone.add(change.trailers["Undoes"])
            elif not (change.id in undone or "Purged" in change.trailers or change.subject.startswith(_OPENINGS)):
                return self._get(change.id)
        raise NotFound("there is no change left to undo")

    def _edited_files(self) -> list[Write]:
        roots = (self._layout.seen, self._layout.root)
        with storage_errors():
            paths = sorted({path for root in roots for path in list_pages(root)}) if roots[0].exists() else []
            writes = (Write(path, *(decoded(read_bytes(root / path)) for root in roots)) for path in paths)
            return [write for write in writes if write.before != write.after]


def _adds_lines(write: Write) -> bool:
    if not is_versioned_page(write.path):
        return False
    return not set((write.after or "").splitlines()) <= {"", *(write.before or "").splitlines()}


def _displacing(found: Provenance) -> Change:
    """The change that removed the entry, or in which a model gave it its present text."""
    for change in found.changes:
        kind, before, after, _ = change.entries[0]
        if before and not after and not found.exists:
            return change
        if before and after and before.text != after.text == found.entry.text and kind != "restored":
            if found.entry.pin or not (change.session or change.subject.startswith(_BY_MODEL)):
                break  # the owner's own wording
            return change
    raise InvalidInput(f"{found.entry.id} is in the book, and no model has reworded it since it was last set")


def _merged_with(own: EntryChange, change: Change) -> list[EntryChange]:
    """The other parts of its merge. A commit does not say which went into which, so their words must."""
    parts = [one for one in change.entries if one.kind == "merged"]
    survivors = [one for one in parts if one.after]

    def survivor_of(part: EntryChange) -> EntryChange | None:
        words = key_words(part.entry.text)
        near = (one for one in survivors if one.entry.project == part.entry.project or len(survivors) == 1)
        best = max(near, key=lambda one: (one.said == part.said, len(words & key_words(one.entry.text))), default=None)
        return part if part.after else best

    survivor = survivor_of(own) if own.kind == "merged" else None
    return [one for one in parts if survivor and one is not own and survivor_of(one) is survivor]


def taken_back(before: Entry, after: Entry | None, current: Entry | None) -> Entry:
    """The entry in its words and date from before a change, and with all else that has been changed since."""
    if not current:
        return before
    merged = merge({before.id: after or before}, {before.id: before}, {before.id: current}).entries[before.id]
    is_reassessed = after and current.text == after.text and current.conf != after.conf
    wording = {field: getattr(before, field) for field in WORDING if not (field == "conf" and is_reassessed)}
    return merged._replace(**wording)


def revert(draft: Draft, change: Change) -> None:
    """Take the change back in the draft. Where a later change touched the same thing, the later one stays."""
    pages = [write for write in change.writes if is_versioned_page(write.path)]
    before, after = ({e.id: e for c in change.entries if (e := getattr(c, side))} for side in ("before", "after"))
    current = draft.fetch([*before, *after])
    for id, entry in current.items():
        if id in after and id not in before and entry.has_ended(day_of(draft.now)):
            after[id] = after[id]._replace(archived=entry.archived)  # nobody asked for that, so it is not in the way
    merged = merge(after, before, current)
    for id in merged.conflicts:
        text, fate = (current[id].text, "changed") if id in current else ("", "been removed")
        draft.overruled.append(Overruled("owner", text, f"{id} has {fate} since, and is left so"))
    for id in current.keys() - merged.entries.keys():
        draft.remove(id, Cause("removed"))
    for write in pages:
        if write.before is not None and not place_of(write.path)[1]:
            _revert_headings(draft, page_of(write.path, write.before), _page(write.path, write.after))
    for id, entry in merged.entries.items():
        if entry != current.get(id):
            draft.put(entry)

    # Where no later change is in the way, the files go back byte for byte, prose and all.
    untouched = all(decoded(read_bytes(draft.layout.root / write.path)) == write.after for write in pages)
    if untouched and not merged.conflicts:
        for write in change.writes:
            is_order = write.path == ORDER and list_lines(read_bytes(draft.layout.root / ORDER)) == list_lines(
                encoded(write.after)
            )
            if write in pages or is_order:
                draft.replace_file(write.path, write.before)
    else:
        for write in pages:
            _revert_prose(draft, write)
    if not plan_writes(draft):
        named = f" ({', '.join(merged.conflicts)})" if merged.conflicts else ""
        raise Conflict(f"nothing of {change.id} can be undone: later changes stand in the way{named}", "later-changes")


def revive_category(draft: Draft, page: Page) -> None:
    """Bring a deleted category back, with its title, description and project, unless its name is in use."""
    if draft.ensure_category(page.category) is page.category and "" in page.projects:
        draft.projects[page.category.name, ""] = page.projects[""]


def _revert_headings(draft: Draft, before: Page, after: Page | None) -> None:
    name = before.category.name
    if after is None:
        revive_category(draft, before)
    elif draft.categories.get(name) == after.category:
        draft.categories[name] = draft.categories[name]._replace(title=before.category.title)
    for section, keys in before.projects.items():
        if section and not (after and section in after.projects):
            draft.projects.setdefault((name, section), keys)


def _revert_prose(draft: Draft, write: Write) -> None:
    """Take back what the change did to the owner's prose, merged line by line with later edits to the file."""
    with suppress(InvalidInput):
        after, before = _page(write.path, write.after), _page(write.path, write.before)
        if any(page and page.has_prose for page in (after, before)):
            planned = {one.path: one.after for one in plan_writes(draft)}
            now = _page(write.path, planned[write.path]) if write.path in planned else draft.load(write.path)
            if now and (woven := weave(after, before, now, now.entries)):
                # A heading that the change removed may have come back since, at another place.
                allowed = _headings(now) | _headings(before)
                draft.replace_file(write.path, without_doubled_headings(page_of(write.path, woven), allowed).text)


def _headings(page: Page | None) -> Counter[str]:
    return Counter(section.title for section in page.sections) if page else Counter()


def _page(path: str, text: str | None) -> Page | None:
    return None if text is None else page_of(path, text)
