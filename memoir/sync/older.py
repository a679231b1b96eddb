"""Machines that still run a memoir from before project pages.

They would give a page to every repository, so a book with one moves to a branch of its own (see `remote`). They go on
pushing to the remote's default branch. What they send there is merged into ours, and all that we write back is that
an entry has been forgotten.
"""

import time

from memoir.book.names import name_key
from memoir.book.writer import with_entries
from memoir.store.forgetting import parse_tombstones
from memoir.store.index import read_index
from memoir.store.layout import FORGOTTEN, GITIGNORE, ORDER, Layout
from memoir.sync.books import merge_books, read_pages
from memoir.sync.commits import describe, read_moments
from memoir.sync.remote import Files, Remote, changes_between, flaw, lines_of, read_tree, shown, usable
from memoir.sync.state import SyncState
from memoir.text.times import DAY, day_of

_JOIN = "Take in what an older memoir sent"
_NEWS = 30 * DAY


def take_in_older(remote: Remote) -> list[str]:
    """Merge the older machines' new commits into the book's branch. Returns what could not be taken."""
    git, tip, older = remote.git, remote.tip, remote.older_tip
    if not older or not git.run("rev-list", "--max-count=1", older, f"^{tip}"):
        return []
    sent, book = read_tree(git, older), read_tree(git, tip)
    if ORDER not in sent.files:  # the owner has cleared that branch out, which must not empty the book
        return []
    common = remote.common_ancestor(tip, older)
    spellings = {name_key(path): path for path in book.files}
    old, theirs = (
        {spellings.get(name_key(path), path): text for path, text in files.items()}
        for files in (read_tree(git, common).files, sent.files)
    )
    problems = sent.problems | book.problems
    for path in changes_between(old, theirs):
        if why := flaw(path, theirs.get(path)) or flaw(path, book.files.get(path)):
            problems[path] = why
    problems |= {path: why for path in changes_between(old, book.files) if (why := flaw(path, book.files.get(path)))}
    old, theirs, ours = usable(old, theirs, book.files, left_out=[*problems, GITIGNORE])

    moments = read_moments(git, f"{tip}..{older}")
    # The book's branch is given last, so it prevails: an entry stays on its page though they have archived it.
    merged = merge_books(old, theirs, ours, moments, read_moments(git, f"{older}..{tip}"))
    _, message = describe(_JOIN, ours, merged, moments, git, f"{tip}..{older}")
    remote.push(remote.commit(tip, changes_between(ours, merged), message, merged=older))
    return [
        f"on the remote, {problem}; an older memoir's changes to it were not taken" for problem in problems.values()
    ]


def pass_on_forgetting(remote: Remote) -> None:
    """Take what has been forgotten out of the older machines' branch too, or their agents would go on using it."""
    git, tip, older = remote.git, remote.tip, remote.older_tip
    if not older or git.run("rev-list", "--max-count=1", older, f"^{tip}"):
        return
    names = [f"{commit}:{FORGOTTEN}" for commit in (tip, older)]
    lists = git.read_blobs(names)
    if lists.get(names[0]) == lists.get(names[1]):
        return
    before = read_tree(git, older).files
    after = _without_forgotten(before, read_tree(git, tip).files)
    if after != before:
        _, message = describe("Sync", before, after, {}, None)
        remote.push_older(remote.commit(older, changes_between(before, after), message))
        # Marked as merged, so that it never comes back to us as their news.
        remote.push(remote.commit(tip, {}, "Pass on what was forgotten\n\nBy: sync\n", merged=remote.older_tip))


def _without_forgotten(theirs: Files, ours: Files) -> Files:
    known = parse_tombstones(lines_of(theirs, FORGOTTEN))
    new = {id: one for id, one in parse_tombstones(lines_of(ours, FORGOTTEN)).items() if id not in known}
    if not new or ORDER not in theirs:
        return theirs
    files = dict(theirs)
    for path, page in read_pages(theirs, {path for path in theirs if not flaw(path, theirs[path])}).items():
        entries = page.entries
        if gone := entries.keys() & new.keys():
            files[path] = with_entries(page, {id: entries[id] for id in entries if id not in gone}).text
            known |= {id: new[id] for id in sorted(gone)}
    if files != theirs:
        files[FORGOTTEN] = "".join(f"{tombstone.to_line()}\n" for tombstone in known.values())
    return files


def last_heard(remote: Remote) -> float:
    """When something from an older machine was last taken in, by any machine; 0 if never."""
    found = remote.git.run("log", "--merges", "--max-count=1", "--format=%ct", f"--grep=^{_JOIN}", remote.tip)
    return float(found or 0)


def upgrade_notice(layout: Layout) -> str:
    """What `status` says of older machines: for a month after the book left them, or after one last sent something."""
    state, now = SyncState.read(layout), time.time()
    if not state.remote:
        return ""
    effect = "what it sends arrives here, but it gets nothing new"
    if now - state.older_heard < _NEWS:
        day = day_of(state.older_heard)
        return f"an older memoir synced with {shown(state.remote)} up to {day}; upgrade that machine: {effect}"
    if state.parted:
        is_news = now - state.parted < _NEWS
    else:
        is_news = read_index(layout, lambda index: any("" in info.projects for info in index.files.values()))
    if is_news:
        return f"this book has project pages, so upgrade any machine that syncs it with an older memoir: {effect}"
    return ""
