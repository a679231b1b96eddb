"""The one way in which a book changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memoir.book.changes import EntryChange
from memoir.book.names import starters
from memoir.errors import InvalidInput, StorageError
from memoir.store import journal
from memoir.store.blocks import refresh_blocks
from memoir.store.changelog import UPKEEP, commit_message
from memoir.store.draft import Draft
from memoir.store.faults import log_fault
from memoir.store.files import read_bytes, storage_errors
from memoir.store.hand_edits import HandEdits, absorb, wait_for_editor
from memoir.store.index import read_index
from memoir.store.journal import Journal, Write
from memoir.store.layout import GITIGNORE, IGNORED, Layout
from memoir.store.locks import locked
from memoir.store.misplaced import remember_misplaced
from memoir.store.owners_git import CHECKED_OUT, drop_sync_base, follow_git, is_outer_checkout, require_branch
from memoir.store.planning import plan_writes
from memoir.store.settings import Settings, require_enabled
from memoir.text.message import Project


@contextmanager
def transaction(
    layout: Layout, settings: Settings, who: str, language: str = "", project: Project | None = None
) -> Iterator[Draft]:
    """Yield the book under its lock, and commit what the block did to it. An exception changes nothing.

    `language` titles the starter categories if this is the first write and `memoryLanguage` is not set. What `project`
    has in sections, as format 1 kept it, first moves to its page as a change of its own.
    """
    require_enabled(settings)
    with storage_errors(), locked(layout):
        draft, _ = _settle(layout, settings, project)
        is_new = _is_new(draft)
        if is_new:
            _start(draft, language)
        yield draft
        if is_new:
            # The starters get a commit of their own, so that undoing the first note leaves them.
            first = Draft(layout, draft.settings, draft.now)
            _start(first, language)
            first.subject = "Start the book"
            writes = {write.path: write for write in _commit(first, who)}
            _commit(draft, who, since=writes)
        else:
            _commit(draft, who)
        refresh_blocks(layout, settings)


def settled(layout: Layout, settings: Settings, language: str = "", project: Project | None = None) -> Draft:
    """Commit the owner's hand edits, and return the draft that a transaction would yield now.

    The lock is released on return, so the draft is only for reading: nothing done to it is written.
    """
    require_enabled(settings)
    with storage_errors(), locked(layout):
        draft, _ = _settle(layout, settings, project)
        refresh_blocks(layout, settings)
        if _is_new(draft):
            _start(draft, language)
        draft.read_book()  # now, while nobody else writes
        return draft


def commit_hand_edits(layout: Layout, settings: Settings) -> list[EntryChange]:
    """Commit what the owner has edited, and say what that was."""
    require_enabled(settings)
    with storage_errors(), locked(layout):
        changes = _settle(layout, settings)[1]
        refresh_blocks(layout, settings)
        return changes


def preview(layout: Layout, settings: Settings, language: str = "") -> Draft:
    """The draft that a transaction would yield, for changes that are only to be shown."""
    with storage_errors():
        draft = Draft(layout, settings.to_dict(), time.time())
        absorb(draft)
        if _is_new(draft):
            _start(draft, language)
        return draft


def finish_interrupted(layout: Layout) -> None:
    """Before reading: wait for a write that is under way, or finish one that crashed."""
    if layout.journal.exists():
        with storage_errors(), locked(layout):
            journal.recover(layout)


def _settle(layout: Layout, settings: Settings, project: Project | None = None) -> tuple[Draft, list[EntryChange]]:
    """Finish a crashed write, commit hand edits, and return the book with those edits. The caller holds the lock."""
    values = settings.to_dict()
    require_enabled(values)
    require_branch(layout)
    journal.recover(layout)
    follow_git(layout)
    wait_for_editor(layout)
    remember_misplaced(layout)
    draft = Draft(layout, values, time.time())
    edits = absorb(draft)
    if edits.accepted and not _is_new(draft):
        _commit_edits(draft, edits)
        draft = Draft(layout, values, time.time())
    if _keep_up(draft):
        draft = Draft(layout, values, time.time())
    if project and _move_to_page(draft, project):
        draft = Draft(layout, values, time.time())
    return draft, edits.changes


def _commit_edits(draft: Draft, edits: HandEdits) -> None:
    layout = draft.layout
    _ignore_private_files(draft)
    writes = list({write.path: write for write in [*edits.accepted, *plan_writes(draft)]}.values())
    subject = "Edit by hand" if layout.seen.exists() else "Open the book"
    trailers: dict[str, object] = {"By": "hand"}
    if any(is_outer_checkout(layout, draft.reader.edit_time(write.path)) for write in edits.accepted):
        trailers[CHECKED_OUT] = "yes"
        drop_sync_base(layout)
    message = commit_message(subject, edits.changes, [], trailers)
    journal.commit(layout, Journal(message, writes, state=draft.marks()))


def _keep_up(draft: Draft) -> bool:
    """Archive what is past its `until` and record projects' new keys, as a change of its own. Says if it tried."""
    if not (draft.join_keys() or draft.ended):
        return False
    for entry in draft.fetch(draft.ended).values():
        draft.put(entry._replace(archived=True))
    draft.subject = "Archive what has ended" if draft.ended else "Record a project's new key"
    draft.trailers[UPKEEP] = "yes"
    try:
        _commit(draft, "memoir")
    except (InvalidInput, StorageError) as error:  # one read-only file must not stop every write
        log_fault(draft.layout, "upkeep", error)
    return True


def _move_to_page(draft: Draft, project: Project) -> bool:
    """Says if it tried. Where the project's page cannot be read, the entries count where they are."""
    with suppress(InvalidInput):
        if not draft.adopt_sections(project):
            return False
        draft.subject = "Move a project to its page"
        _commit(draft, "memoir")
    return True


def _is_new(draft: Draft) -> bool:
    return not draft.files and not (draft.layout.seen / GITIGNORE).exists()


def _start(draft: Draft, language: str) -> None:
    for category in starters(draft.settings["memoryLanguage"] or language or draft.settings["locale"]):
        draft.ensure_category(category, own_title=True)
    _ignore_private_files(draft)


def _ignore_private_files(draft: Draft) -> None:
    content = read_bytes(draft.layout.root / GITIGNORE)
    missing = [pattern for pattern in IGNORED if pattern.encode() not in (content or b"").split()]
    # In the root of someone else's repository their list stays theirs.
    theirs = content is not None and (draft.layout.root / ".git").exists()
    if missing and not theirs:
        kept = journal.decoded(content) or ""
        if kept and not kept.endswith("\n"):
            kept += "\n"
        draft.replace_file(GITIGNORE, kept + "\n".join(missing) + "\n")


def _commit(draft: Draft, who: str, since: dict[str, Write] | None = None) -> list[Write]:
    """`since` holds writes that were committed after the draft was read, and that it includes."""
    writes = plan_writes(draft)
    for write in writes:
        if since and write.path in since:
            write.before = since[write.path].after
    writes = [write for write in writes if write.before != write.after]
    if writes or draft.consumed or draft.state or draft.overruled:
        trailers = {"By": who, **draft.trailers, "Entries": draft.size}
        if not writes:
            trailers[UPKEEP] = "yes"  # it only records what a guard refused, so there is nothing to undo
        message = commit_message(draft.subject, draft.changes(), draft.overruled, trailers)
        state = draft.state | draft.marks()
        journal.commit(draft.layout, Journal(message, writes, draft.consumed, state, is_news=bool(draft.overruled)))
        # Now, so that the next message hook finds the index fresh and need not load the parser.
        read_index(draft.layout, lambda _: None)
    return writes
