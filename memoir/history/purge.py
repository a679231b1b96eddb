"""Erasing an entry from everything that memoir keeps: book, history, conversations, review items, logs and caches."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.model import Entries, Entry
from memoir.conversations import keeping
from memoir.errors import Conflict, InvalidInput, NotFound, Refused, StorageError
from memoir.history.rewrite_history import PURGED, rewrite_history
from memoir.history.traces import Past, Traces, longest_word
from memoir.store import journal
from memoir.store.blocks import CHOSEN, REGISTER, SHARED, refresh_blocks
from memoir.store.edits import look_up
from memoir.store.files import TEMPORARY, read_bytes, read_state, replace, storage_errors, write_state
from memoir.store.forgetting import Tombstone, read_tombstones
from memoir.store.git import Git, remove_repository
from memoir.store.index import read_index
from memoir.store.layout import Layout, list_pages
from memoir.store.locks import locked
from memoir.store.misplaced import misplaced_files
from memoir.store.pages import MAX_PAGE_BYTES
from memoir.store.settings import Settings, require_enabled
from memoir.store.transaction import transaction
from memoir.sync.remote import CACHE, shown
from memoir.sync.run import remembered_remote
from memoir.sync.state import STATE, SyncState
from memoir.text.message import KEPT_CHARS
from memoir.text.plain_data import fields_of
from memoir.text.sentences import one_line, shorten
from memoir.text.words import fold

# State files that hold no conversation. Replacing a word in one of them would only break it.
_NO_TALK = {STATE, REGISTER, CHOSEN, SHARED, "seen", "consumed", "identities", "marks.json", "token", "hits", "head"}
_NO_TALK |= {
    "folders",
    "successions",
    "misplaced.json",
    "purged-talk",
    "forgotten-quotes.json",
    "first-read",
    ".gitignore",
}
_CACHES = ("index-", "vectors", "conversations-")
_REVIEW = "review.json"
_IDENTIFIERS = (
    "session",
    "project",
    "file",
    "id",
    "state",
    "kind",
)  # JSON keys whose values name something, and so must stay as they are


class PurgePlan(NamedTuple):
    """What is to be erased, for the owner to confirm."""

    entry: Entry
    words: list[str]  # every wording that the entry has had, and the quotes that it rested on
    remote: str  # the sync remote, whose history a purge cannot reach

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Purged(NamedTuple):
    id: str
    remaining: list[str]  # files that still have the words, as the owner's prose or in another entry
    remote: str
    shared: list[str]  # files that `share` wrote the entry to

    def to_dict(self) -> dict[str, Any]:
        """`shared` is left out if there is no such file."""
        return {key: value for key, value in self._asdict().items() if key != "shared" or value}


def purge_entry(
    layout: Layout,
    settings: Settings,
    id_or_text: str,
    *,
    confirm: Callable[[PurgePlan], bool] | None = None,
    who: str = "python",
) -> Purged:
    """Erase an entry of the book or of its history, unless `confirm` says no."""
    require_enabled(settings)
    plan = plan_purge(layout, _find(layout, id_or_text))
    if confirm and not confirm(plan):
        raise Refused("nothing was purged")
    return purge(layout, settings, plan, who)


def _find(layout: Layout, id_or_text: str) -> Entry:
    with suppress(NotFound):
        return look_up(layout, id_or_text, by_text=True)
    try:
        return _find_in_history(layout, id_or_text)
    except NotFound:
        id = id_or_text.strip().lower()
        if _finish_interrupted_purge(layout, id):
            raise NotFound(f"nothing is left of {id} but its tombstone") from None
        raise


def _find_in_history(layout: Layout, wanted: str) -> Entry:
    """The one entry, no longer in the book, that had this id or start of an id, or contained this text."""
    id, needle = wanted.strip().removeprefix("#").lower(), fold(one_line(wanted))
    cue = longest_word(needle)
    past = Past(Git.find(layout))
    # A bare bullet's id is not in its file, only in commit messages.
    may_be_id = bool(re.fullmatch(r"[0-9a-f]{4,8}", id))
    versions = list(dict.fromkeys(past.entries(lambda text: may_be_id or cue in fold(text))))
    latest = {entry.id: entry for entry in reversed(versions)}
    found = (
        [e for e in versions if e.id == id]
        or [e for e in versions if fold(one_line(e.text)) == needle]
        or [e for e in versions if (may_be_id and e.id.startswith(id)) or needle in fold(one_line(e.text))]
    )
    if not found:
        raise NotFound(f"no entry, now or in the history, has the id or text {shorten(wanted, 80)!r}")
    live = _live(layout)
    if holder := next((entry.id for entry in found if entry.id in live), ""):
        raise InvalidInput(f"that is an earlier wording of {holder}; to erase that entry in every wording, give its id")
    first = past.traces(latest[found[0].id], live)
    if others := {entry.id: entry for entry in found if entry.id not in first.ids}:
        listed = "; ".join(f"{e.id} {shorten(e.text, 50)!r}" for e in [found[0], *others.values()][:8])
        raise InvalidInput(f"{wanted!r} matches several entries of the history, so give an id: {listed}")
    return latest[found[0].id]


def _finish_interrupted_purge(layout: Layout, id: str) -> bool:
    """Whether the id has a tombstone. If so, drop the git objects that a purge which crashed may have left."""
    if id not in read_tombstones(layout):
        return False
    with storage_errors(), locked(layout):
        if git := Git.find(layout):
            git.drop_unreachable()
    return True


def plan_purge(layout: Layout, entry: Entry) -> PurgePlan:
    git = Git.find(layout)
    if not Git.is_installed() and any(path.exists() for path in (layout.root / ".git", layout.state / "history.git")):
        raise StorageError("the history cannot be purged, because git is not installed")
    if git and git.run("for-each-ref", "refs/stash"):
        raise Conflict("the book's repository has a stash, which a purge would drop; apply or drop it first")
    traces = Past(git).traces(entry, _live(layout))
    words = list(dict.fromkeys([*traces.wordings, *traces.quotes]))
    return PurgePlan(entry, words, shown(remembered_remote(layout)))


def purge(layout: Layout, settings: Settings, plan: PurgePlan, who: str = "python") -> Purged:
    """Carry the plan out. If that is cut short, it is safe to repeat."""
    with storage_errors(), locked(layout, "sync"):
        # Looked up again, since the book may have changed while the owner read the plan.
        traces = Past(Git.find(layout)).traces(plan.entry, _live(layout))
        with transaction(layout, settings, who) as draft:
            draft.subject = "Purge"
            draft.load_archive()
            for version in reversed(traces.versions):
                if version.id in draft.entries:
                    draft.forget(draft.entries[version.id])
                draft.tombstones[version.id] = Tombstone.of(version, draft.now)
            for entry in list(draft.entries.values()):
                if (erased := traces.without_in_evidence(entry)) != entry:
                    draft.put(erased)
            draft.trailers[PURGED] = plan.entry.id
        unread = keeping.erase(layout, traces.without_in_talk, [*traces.wordings, *traces.quotes])
        with locked(layout):
            journal.recover(layout)
            remove_repository(layout.state / CACHE)
            if plan.remote:
                SyncState.read(layout)._replace(purged=True).write(layout)
            refresh_blocks(layout, settings, every=True)
            _purge_review(layout, traces)
            _purge_state(layout, traces)
            # The history goes last: until then, a purge that was cut short can find the words again.
            _purge_versions(layout, traces)
        shared = read_state(layout.state / SHARED)
        files = {*layout.root.iterdir(), *layout.root.glob("archive/*"), *misplaced_files(layout)}
        files |= set(map(Path, [*read_state(layout.state / REGISTER), *shared, *unread]))
        remaining = [str(file) for file in sorted(files) if _holds(file, traces)]
        written = [file for file, ids in shared.items() if not traces.ids.isdisjoint(ids)]
    return Purged(plan.entry.id, remaining, plan.remote, written)


def _live(layout: Layout) -> Entries:
    """The entries that the book and the archive have now."""
    return {entry.id: entry for entry in read_index(layout, lambda index: index.all_entries())}


def _text(file: Path) -> str:
    return journal.decoded(read_bytes(file)) or ""


def _holds(file: Path, traces: Traces) -> bool:
    with suppress(OSError):
        return file.is_file() and file.stat().st_size <= MAX_PAGE_BYTES and traces.occur_in(_text(file))
    return False


def _purge_versions(layout: Layout, traces: Traces) -> None:
    """Erase the entry from the book as last seen, and from every commit."""
    readable = read_index(layout, lambda index: [path for path, info in index.files.items() if not info.problem])
    live_lines = {line.strip() for path in readable for line in _text(layout.root / path).split("\n")}
    for path in list_pages(layout.seen):
        text = _text(layout.seen / path)
        if (erased := traces.without_in_file(path, text, live_lines)) != text:
            replace(layout.seen / path, journal.encoded(erased) or b"")
    if (git := Git.find(layout)) and git.head():
        rewrite_history(git, traces, live_lines)
        git.note_head()


def _purge_review(layout: Layout, traces: Traces) -> None:
    """Drop the review items that are about the entry. Accepting one that was only blanked would write a blank."""
    review = read_state(layout.state / _REVIEW)

    def is_about_it(item: dict[str, Any]) -> bool:
        entries = [entry for entry in (item.get("before"), item.get("after"), *(item.get("merged") or ())) if entry]
        return any(
            entry["id"] in traces.ids or traces.without_in_talk(entry["text"]) != entry["text"] for entry in entries
        )

    kept = [item for item in review.get("items", ()) if not is_about_it(item)]
    if kept != review.get("items", []):
        write_state(layout.state / _REVIEW, review | {"items": kept})


def _purge_state(layout: Layout, traces: Traces) -> None:
    """Delete the caches under `.memoir/`, and take the words out of every other file there."""
    for top in list(layout.state.iterdir()):
        if top.name.endswith((".git", ".lock")) or top.name in _NO_TALK:
            continue
        if top.name.startswith(_CACHES):
            if top.is_dir():
                shutil.rmtree(top)
            else:
                top.unlink(missing_ok=True)
        else:
            for file in [file for file in [top, *top.rglob("*")] if file.is_file() and not file.is_symlink()]:
                _purge_file(file, traces)


def _purge_file(file: Path, traces: Traces) -> None:
    text, state = _text(file), read_state(file)
    is_about_it = file.parent.name == "snapshots" and any(map(traces.touch, state.get("tags", ())))
    if is_about_it or (file.name.endswith(TEMPORARY) and traces.without_in_talk(text) != text):
        file.unlink(missing_ok=True)
    elif state and (erased := _purged(state, traces)) != state:
        replace(file, json.dumps(erased).encode())
    elif not state and "\0" not in text and (lines := traces.without_in_talk(text)) != text:
        replace(file, journal.encoded(lines) or b"")


def _purged(value: Any, traces: Traces) -> Any:
    if isinstance(value, dict):
        return {key: inner if key in _IDENTIFIERS else _purged(inner, traces) for key, inner in value.items()}
    if isinstance(value, list):
        return [_purged(inner, traces) for inner in value]
    return traces.without_in_talk(value) if isinstance(value, str) and value not in KEPT_CHARS else value
