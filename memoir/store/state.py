"""The one table of state: every kind of file under `.memoir/`. Purge, pruning, `doctor` and the manual go by it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoir.store.files import TEMPORARY, read_state
from memoir.store.layout import Layout
from memoir.text.times import DAY

# What deleting a file of a kind costs.
CACHE = "cache"  # nothing: it is made again from the book
SPARE = "spare"  # a convenience, such as a count or a reminder that is not repeated
KEEP = "keep"  # something that cannot be had again, so `doctor` names a damaged one

KIB = 1024


class Kind(NamedTuple):
    pattern: str  # from `.memoir/`, with at most one `*` in a name; a final `/` takes in a whole folder
    worth: str
    holds: str
    bound: str = ""  # in words, where the two numbers do not say it
    talk: bool = False  # whether it can hold words of a conversation
    max_bytes: int = 0  # of one file, which then keeps its newer half
    days: int = 0  # after its last use; the files of one session go together
    shown: bool = False  # whether the page has to follow its changes

    def path(self, layout: Layout, *names: str) -> Path:
        """One file of this kind, given what stands for each `*`."""
        return layout.state / (self.pattern.replace("*", "%s") % names)

    def paths(self, layout: Layout) -> list[Path]:
        """The files of this kind that exist. A kind that is a whole folder gives that folder."""
        return _matching(layout, self.pattern)


_ONE = "one small file"

# What was said
INBOX = Kind("inbox/*.json", KEEP, "turns that wait for a rewrite, clipped", "32 MiB in all; 90 days", talk=True)
SESSION = Kind(
    "sessions/*/state.json", SPARE, "a session's last 14 messages, and what it was given", talk=True, days=30
)
BOOKMARK = Kind("sessions/*/cursor.json", SPARE, "the last exchange that was rewritten", talk=True, days=30)
SNAPSHOT = Kind("snapshots/*.json", SPARE, "your last sentences in a project", talk=True, days=30)
HANDOVER = Kind("handovers/*.json", KEEP, "a project's latest handovers", "20 a project", talk=True)
REVIEW = Kind("review.json", KEEP, "the list of `memoir review`", "1,000 that are done", talk=True, shown=True)
JOURNAL = Kind("journal.json", KEEP, "a write that is under way", "gone when it ends", talk=True)

# What went wrong. An error can quote a reply.
LOG = Kind("log", SPARE, "faults of hooks, the worker and servers, masked", talk=True, max_bytes=256 * KIB)
FAULT = Kind("fault*.json", SPARE, "the last fault of each source", "one a source", talk=True, shown=True)
LEDGER = Kind("rewrites.json", SPARE, "today's spend, and how the last rewrite ended", _ONE, talk=True, shown=True)
TOLD = Kind("notice.json", SPARE, "the problems that you were told of", _ONE, talk=True)
DROPPED = Kind("dropped.json", SPARE, "how much waiting text passed its bound", _ONE)
HISTORY_LOST = Kind("history-lost.json", SPARE, "when the history was found missing", _ONE)

# What has been read, and what must not come back
CONSUMED = Kind("consumed/*", KEEP, "a hash of each message that has been read, in 256 files", max_bytes=256 * KIB)
FIRST_READ = Kind("first-read/*.json", KEEP, "when each undated message was first read", "5,000 a conversation")
KEPT_BACK = Kind("kept-back.json", KEEP, "hashes of the messages that you kept back", "those that wait", shown=True)
PURGED_TALK = Kind("purged-talk", KEEP, "hashes of what was purged", "a line each")
FORGOTTEN_QUOTES = Kind("forgotten-quotes.json", SPARE, "hashes of forgotten entries' quotes", "a line each")

# Who speaks, and where
IDENTITY = Kind("identities/*.json", KEEP, "who speaks in a bridged session; a stranger's mark never expires", days=30)
STRANGER_SPOKE = Kind("sessions/*/stranger-spoke", KEEP, "that a stranger spoke last", days=30)
FOLDER = Kind("folders/*.json", KEEP, "the repositories and folders that memoir has seen", "one each")
SUCCESSIONS = Kind("successions", KEEP, "how projects' keys have changed", "a line each")
PRESENCE = Kind("presence.json", SPARE, "which sessions are in a turn", _ONE, shown=True)
HOOK_RAN = Kind("hook-ran/*", SPARE, "when each host's hook last ran", "one a host and event")
TOKEN = Kind("token", SPARE, "the page's token", _ONE, shown=True)

# What was given
HITS = Kind("hits", SPARE, "the ids that were recalled lately", max_bytes=16 * KIB)
STRIKES = Kind("strikes", SPARE, "the ids of the traps that struck lately", max_bytes=16 * KIB)
USAGE = Kind("usage/*", SPARE, "a day's reminders and stops, by id", days=90)
BLOCKS = Kind("blocks.json", KEEP, "the files in which `export` keeps a block", "a line each")
BLOCK_PROJECTS = Kind("block-projects.json", KEEP, "the project of each such block", "a line each")
SHARED = Kind("shared.json", KEEP, "the files that `share` wrote to", "a line each")

# The book's past
SEEN = Kind("seen/", KEEP, "the book as memoir last saw it, to tell hand edits", "one copy of the book")
HISTORY = Kind("history.git/", KEEP, "the history, if the book lies in another repository", "one commit a change")
NESTED = Kind(".git", SPARE, "a pointer to `history.git`, which keeps `git clean` away", _ONE)
HEAD = Kind("head", SPARE, "the commit that memoir last saw", _ONE)
MARKS = Kind("marks.json", SPARE, "the second of each entry's date, and the titles that memoir chose", "one an entry")
MISPLACED = Kind("misplaced.json", SPARE, "the categories that you moved into a subfolder", "a line each")
CLOCK = Kind("clock.json", SPARE, "what stands in for dates in the future", "one a wrong day")
SYNC = Kind("sync.json", KEEP, "the remote, and what was last exchanged with it", _ONE)

# Caches
INDEX = Kind("index-*.sqlite", CACHE, "the search index of the book", "grows with the book", talk=True)
TALK_INDEX = Kind("conversations-*.sqlite", CACHE, "the search index of conversations", "grows with them", talk=True)
INDEX_JOURNAL = Kind("*.sqlite-journal", CACHE, "a write to an index", "gone when it ends", talk=True)
VECTORS = Kind("vectors-*.npz", CACHE, "vectors for search by meaning", "grows with both")
CUES = Kind("cues/*", CACHE, "the entries that have cues, for the tool hook", talk=True, days=30)
CHECKOUT = Kind("checkouts/*", CACHE, "how a checkout's code compares with its entries", days=90, shown=True)
LOOK = Kind("looks/*.json", CACHE, "a model's verdicts on changed code, and when branches were last seen", days=90)
REMOTE = Kind("sync.git/", CACHE, "the remote's history, as last fetched", "the size of that history", talk=True)

# Empty files, and files that live for a moment
LOCK = Kind("*.lock", KEEP, "locks, without which two writers could get in", "empty")
SESSION_LOCK = Kind("sessions/*/lock", KEEP, "a session's lock", days=30)
GITIGNORE = Kind(".gitignore", SPARE, "a rule that keeps all this out of git", _ONE)
HISTORY_BEHIND = Kind("history-behind", KEEP, "that git lacks a change that was written", "empty")
WORKER_CALLED = Kind("worker-called", SPARE, "that the worker has work", "empty")
SYNC_WANTED = Kind("sync-wanted", SPARE, "that a sync is due", "empty")
REFUSED = Kind("refused", SPARE, "that the provider refused a waiting message", "empty")
PACKED = Kind("packed", SPARE, "when packing git's objects was last begun", "empty")
INDEXED = Kind("indexed", SPARE, "when indexing the whole book was last begun", "empty")
NEW_HISTORY = Kind("new.git/", SPARE, "a history that is being started", "gone a moment later")

KINDS = [value for value in list(globals().values()) if isinstance(value, Kind)]


def kind_of(name: str) -> Kind | None:
    """The kind of the file with this path from `.memoir/`."""
    parts = name.split("/")
    for kind in KINDS:
        shapes = kind.pattern.rstrip("/").split("/")
        is_deep_enough = len(parts) > len(shapes) if kind.pattern.endswith("/") else len(parts) == len(shapes)
        if is_deep_enough and all(map(_fits, shapes, parts)):
            return kind
    return None


def _matching(layout: Layout, pattern: str) -> list[Path]:
    """Like `glob`, whose regular expressions every hook would have to compile."""
    found = [layout.state]
    for shape in pattern.rstrip("/").split("/"):
        folders, found = found, []
        for folder in folders:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                found += [folder / name for name in sorted(os.listdir(folder)) if _fits(shape, name)]
    return found


def _fits(shape: str, name: str) -> bool:
    start, star, end = shape.partition("*")
    return name.startswith(start) and name[len(start) :].endswith(end) if star else name == shape


def state_files(layout: Layout) -> Iterator[tuple[Path, Kind | None]]:
    """Every file with its kind. A write that is under way or was cut short has none, and ends in TEMPORARY."""
    for folder, _, names in os.walk(layout.state):
        inside = Path(folder).relative_to(layout.state).as_posix() + "/"
        for name in sorted(names):
            is_temporary = name.endswith(TEMPORARY)
            yield Path(folder, name), None if is_temporary else kind_of(inside.removeprefix("./") + name)


def undeclared(layout: Layout) -> list[Path]:
    """The files that are of no kind in the table."""
    return [path for path, kind in state_files(layout) if not kind and not path.name.endswith(TEMPORARY)]


def expired(layout: Layout, now: float) -> list[Path]:
    """The files, and the folders of sessions, that have outlived their days."""
    days = {"/".join(kind.pattern.split("/")[:2]): kind.days for kind in KINDS if kind.days}
    found = []
    for pattern, limit in days.items():
        for path in _matching(layout, pattern):
            with suppress(FileNotFoundError):
                if now - path.stat().st_mtime > limit * DAY and not (pattern == IDENTITY.pattern and _is_bridged(path)):
                    found.append(path)
    return found


def _is_bridged(identity: Path) -> bool:
    """A session without a mark counts as the owner's, so only a mark that says as much may go."""
    return bool(read_state(identity).get("channel") != "local")


def prune(layout: Layout, now: float) -> None:
    for path in expired(layout, now):
        delete(path)


def delete(path: Path) -> None:
    """A file or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
