"""Erasing an entry, or some text, from all that memoir keeps: book, history, conversations and state."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.model import Entries, Entry
from memoir.conversations.deleting import change_talk
from memoir.conversations.files import folder_of
from memoir.conversations.keeping import scrub_conversations
from memoir.errors import Conflict, InvalidInput, NotFound, Refused, StorageError
from memoir.history.rewrite_history import PURGED, rewrite_history
from memoir.history.traces import Past, Traces, longest_word, secrets_in
from memoir.store import journal, state
from memoir.store.blocks import refresh_blocks
from memoir.store.edits import look_up
from memoir.store.files import read_bytes, read_state, replace, storage_errors
from memoir.store.forgetting import Tombstone, note_purged, read_tombstones
from memoir.store.git import Git, remove_repository
from memoir.store.index import read_index
from memoir.store.layout import Layout, list_pages
from memoir.store.locks import locked
from memoir.store.masked import note_purged_text
from memoir.store.misplaced import misplaced_files
from memoir.store.pages import MAX_PAGE_BYTES
from memoir.store.settings import Settings, require_enabled
from memoir.store.transaction import transaction
from memoir.sync.remote import shown
from memoir.sync.run import remembered_remote
from memoir.sync.state import SyncState
from memoir.text.message import KEPT_CHARS, digest
from memoir.text.plain_data import fields_of
from memoir.text.repeats import is_token
from memoir.text.secrets import mask
from memoir.text.sentences import one_line, shorten
from memoir.text.words import count_cjk, fold

_SHORTEST_TEXT = 4
# JSON keys whose values name something, and so must stay as they are.
_IDENTIFIERS = frozenset("session project file kept id state kind conf src category code masked".split())


class PurgePlan(NamedTuple):
    """What is to be erased, for the owner to confirm."""

    entry: Entry  # without an id if no entry has the text
    words: list[str]  # every wording that the entry has had, its quotes, and each sentence of talk that will change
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
    """Unless `confirm` says no. If it is cut short, it is safe to repeat."""
    require_enabled(settings)
    _require_rewritable_history(layout)
    entries, text = _find(layout, id_or_text)
    plan = _plan(layout, entries, text)
    if confirm and not confirm(plan):
        raise Refused("nothing was purged")
    with storage_errors(), locked(layout, "sync"):
        # Looked up again, since the book may have changed while the owner read the plan.
        traces = _traces(layout, entries, text)
        _purge_book(layout, settings, traces, who)
        scrub_conversations(layout, traces.without_in_talk)
        with locked(layout):
            journal.recover(layout)
            if plan.remote:
                SyncState.read(layout)._replace(purged=True).write(layout)
            refresh_blocks(layout, settings, every=True)
            _purge_state(layout, traces)
            # The history goes last: until then, a purge that was cut short can find the words again.
            _purge_versions(layout, traces)
        shared = [file for file, ids in read_state(state.SHARED.path(layout)).items() if not traces.ids.isdisjoint(ids)]
        return Purged(plan.entry.id, _files_holding(layout, traces), plan.remote, shared)


def _require_rewritable_history(layout: Layout) -> None:
    if not Git.is_installed() and any(path.exists() for path in (layout.root / ".git", state.HISTORY.path(layout))):
        raise StorageError(Git.too_old() or "the history cannot be purged, because git is not installed")
    if (git := Git.find(layout)) and git.run("for-each-ref", "refs/stash"):
        raise Conflict("the book's repository has a stash, which a purge would drop; apply or drop it first")


# What is meant


def _find(layout: Layout, wanted: str) -> tuple[list[Entry], str]:
    """The entries, now or in the history, and the text that is to go beside them, if it is not their id or wording."""
    id, text = wanted.strip().removeprefix("#").lower(), one_line(wanted)
    try:
        found = look_up(layout, wanted, by_text=True)
    except InvalidInput:
        holders = [entry for entry in _live(layout).values() if fold(text) in fold(entry.text)]
        if holders and (is_token(text) or any(text in secrets_in(entry.text) for entry in holders)):
            return holders, text
        raise
    except NotFound:
        if not (earlier := _find_in_history(layout, id, text)):
            return [], _checked_text(layout, id, text)
        found = earlier
    is_whole = found.id.startswith(id) or fold(text).rstrip(".") == fold(one_line(found.text)).rstrip(".")
    return [found], "" if is_whole or _is_too_short(text) else text


def _find_in_history(layout: Layout, id: str, text: str) -> Entry | None:
    """The one entry, no longer in the book, that had this id or start of an id, or contained this text."""
    needle, past = fold(text), Past(Git.find(layout))
    cue = longest_word(needle)
    # A bare bullet's id is not in its file, only in commit messages.
    may_be_id = bool(re.fullmatch(r"[0-9a-f]{4,8}", id))
    versions = list(dict.fromkeys(past.entries(lambda page: may_be_id or cue in fold(page))))
    latest = {entry.id: entry for entry in reversed(versions)}
    found = (
        [e for e in versions if e.id == id]
        or [e for e in versions if fold(one_line(e.text)) == needle]
        or [e for e in versions if (may_be_id and e.id.startswith(id)) or needle in fold(one_line(e.text))]
    )
    if not found:
        return None
    live, first = _live(layout), latest[found[0].id]
    holder = next((entry.id for entry in found if entry.id in live), "")
    its_ids = {one.id for one in past.versions_of([first], live, _keys_of(layout, [first]))[0]}
    others = {entry.id: entry for entry in found if entry.id not in its_ids}
    if (holder or others) and is_token(text) and not may_be_id:
        return None  # only that word goes from them
    if holder:
        raise InvalidInput(f"that is an earlier wording of {holder}; to erase that entry in every wording, give its id")
    if others:
        listed = "; ".join(f"{e.id} {shorten(e.text, 50)!r}" for e in [found[0], *others.values()][:8])
        raise InvalidInput(
            f"{text!r} matches several entries of the history, so give an id: {listed}", "several-entries"
        )
    return first


def _checked_text(layout: Layout, id: str, text: str) -> str:
    """Text that no entry has."""
    if id in read_tombstones(layout):
        with storage_errors(), locked(layout):
            if git := Git.find(layout):
                git.drop_unreachable()  # which a purge that crashed may have left
        raise NotFound(f"nothing is left of {id} but its tombstone", "no-entry")
    if _is_too_short(text):
        raise NotFound(f"no entry has {text!r}, and it is too short to be erased everywhere", "no-entry")
    return text


def _is_too_short(text: str) -> bool:
    return len(text) + count_cjk(text) < _SHORTEST_TEXT


def _traces(layout: Layout, entries: list[Entry], text: str) -> Traces:
    keys = _keys_of(layout, entries)
    versions, quotes = Past(Git.find(layout)).versions_of(entries, _live(layout), keys) if entries else ([], [])
    return Traces(versions, quotes, keys, text)


def _plan(layout: Layout, entries: list[Entry], text: str) -> PurgePlan:
    """It goes through all that the purge would, and changes nothing."""
    traces, past, live = _traces(layout, entries, text), Past(Git.find(layout)), _live(layout)

    def look(said: str, project: str) -> str:
        traces.without_in_talk(said, project)
        return said

    def look_at_file(path: Path, old: Any) -> Any:
        _without_in_state(layout, traces, path, old)
        return old

    with storage_errors():
        scrub_conversations(layout, look)
        change_talk(layout, look_at_file)
        for entry in live.values():
            traces.without_in_entry(entry)
        messages = [traces.without_in_message(commit.message, live) != commit.message for commit in past.commits]
        if not (entries or traces.erased or any(messages) or _is_in_a_file(layout, traces, past)):
            raise NotFound(f"no entry has the id {shorten(mask(text), 80)!r}, and nothing holds that text", "no-entry")
    words = [*traces.wordings, *traces.quotes, *traces.literals, *traces.erased]
    entry = entries[0] if entries else Entry("", text, "")
    return PurgePlan(entry, [*filter(None, dict.fromkeys(words))], shown(remembered_remote(layout)))


def _is_in_a_file(layout: Layout, traces: Traces, past: Past) -> bool:
    changed = (traces.without_in_file(path, text, ()) != text for _, path, text in past.versions())
    return bool(_files_holding(layout, traces)) or any(changed)


def _live(layout: Layout) -> Entries:
    """The entries that the book and the archive have now."""
    return {entry.id: entry for entry in read_index(layout, lambda index: index.all_entries())}


def _keys_of(layout: Layout, entries: list[Entry]) -> list[str]:
    """All that their projects have had. None if one is personal."""
    projects = {entry.project for entry in entries}
    return (
        [] if "" in projects else read_index(layout, lambda i: [k for key in projects for k in i.keys_of_project(key)])
    )


# Erasing it


def _purge_book(layout: Layout, settings: Settings, traces: Traces, who: str) -> None:
    """And see to it that no conversation which is read later brings the words back."""
    trailers = {PURGED: traces.versions[0].id if traces.versions else "text"}
    with transaction(layout, settings, who) as draft:
        draft.subject, draft.trailers = "Purge", draft.trailers | trailers
        draft.load_archive()
        for version in reversed(traces.versions):
            if version.id in draft.entries:
                draft.forget(draft.entries[version.id])
            draft.tombstones[version.id] = Tombstone.of(version, draft.now)
        for entry in list(draft.entries.values()):
            if (erased := traces.without_in_entry(entry)) != entry:
                draft.put(erased)
    if traces.literals:
        with transaction(layout, settings, who) as draft:
            draft.subject, draft.trailers = "Purge", draft.trailers | trailers
            for path in draft.files.keys() - draft.problems.keys():
                if (erased_text := traces.without_literals(text := _text(layout.root / path))) != text:
                    draft.replace_file(path, erased_text)
    if traces.versions:
        texts = [*traces.wordings, *traces.quotes]
        note_purged(
            layout, (Tombstone.of(traces.versions[0]._replace(text=t, said="", found=""), time.time()) for t in texts)
        )
    for literal in traces.literals:
        note_purged_text(layout, literal)


def _purge_state(layout: Layout, traces: Traces) -> None:
    remove_repository(state.REMOTE.path(layout))
    for path in (path for kind in state.KINDS if kind.worth == state.CACHE for path in kind.paths(layout)):
        state.delete(path)
    change_talk(layout, partial(_without_in_state, layout, traces))


def _without_in_state(layout: Layout, traces: Traces, path: Path, old: Any) -> Any:
    if path == state.REVIEW.path(layout) and isinstance(old, dict):
        # Accepting an item that was only blanked would write a blank.
        kept = (item for item in old.get("items", ()) if not _is_about_it(item, traces))
        return old | {"items": [_without(item, traces, _project_in(item)) for item in kept]}
    if path.parent.name in ("handovers", "snapshots"):  # their names begin with the hash of the project's key
        is_reached = not traces.keys or path.name.startswith(tuple(map(digest, ["", *traces.keys])))
        new = _without(old, traces, "" if is_reached else "another")
        return new | {"tags": []} if isinstance(new, dict) and "tags" in new else new  # the last release's topic words
    session = read_state(path.with_name("state.json")) if path.parent.parent.name == "sessions" else old
    return _without(old, traces, _project_in(session))


def _project_in(stored: Any) -> str:
    """The key of the project of a waiting turn, a session or a review item."""
    match stored:
        case {"project": [str(key), *_]} | {"after": {"project": str(key)}} | {"before": {"project": str(key)}}:
            return key
    return ""


def _is_about_it(item: dict[str, Any], traces: Traces) -> bool:
    entries = filter(None, (item.get("before"), item.get("after"), *(item.get("merged") or ())))
    project = _project_in(item)
    return any(e["id"] in traces.ids or traces.without_in_talk(e["text"], project) != e["text"] for e in entries)


def _without(value: Any, traces: Traces, project: str) -> Any:
    if isinstance(value, dict):
        return {key: inner if key in _IDENTIFIERS else _without(inner, traces, project) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without(inner, traces, project) for inner in value]
    return traces.without_in_talk(value, project) if isinstance(value, str) and value not in KEPT_CHARS else value


def _purge_versions(layout: Layout, traces: Traces) -> None:
    """From the book as last seen, and from every commit."""
    readable = read_index(layout, lambda index: [path for path, info in index.files.items() if not info.problem])
    live_lines = {line.strip() for path in readable for line in _text(layout.root / path).split("\n")}
    for path in list_pages(layout.seen):
        text = _text(layout.seen / path)
        if (erased := traces.without_in_file(path, text, live_lines)) != text:
            replace(layout.seen / path, journal.encoded(erased) or b"")
    if (git := Git.find(layout)) and git.head():
        rewrite_history(git, traces, _live(layout), live_lines)
        git.note_head()


def _files_holding(layout: Layout, traces: Traces) -> list[str]:
    files = {*layout.root.iterdir(), *layout.root.glob("archive/*"), *misplaced_files(layout)}
    files |= {*folder_of(layout).rglob("*")}
    files |= {Path(name) for kind in (state.BLOCKS, state.SHARED) for name in read_state(kind.path(layout))}
    return [str(file) for file in sorted(files) if _holds(file, traces)]


def _holds(file: Path, traces: Traces) -> bool:
    with suppress(OSError):
        return file.is_file() and file.stat().st_size <= MAX_PAGE_BYTES and traces.occur_in(_text(file))
    return False


def _text(file: Path) -> str:
    return journal.decoded(read_bytes(file)) or ""
