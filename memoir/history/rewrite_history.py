"""Writing a book's history again without one entry. Authors, dates and all other changes stay."""

import io
import re
from collections.abc import Collection
from contextlib import suppress

from memoir.book.model import Entries
from memoir.errors import StorageError
from memoir.history.traces import Commit, Past, Traces
from memoir.store.changelog import is_versioned_page
from memoir.store.git import Git
from memoir.store.journal import decoded, encoded
from memoir.store.layout import FORGOTTEN
from memoir.sync.remote import data

PURGED = "Purged"  # the trailer of a commit in which nothing is left to undo
_SCRATCH = "refs/memoir-purge"
_LEFTOVERS = ("COMMIT_EDITMSG", "ORIG_HEAD", "FETCH_HEAD", "MERGE_MSG", "purge-marks")


def rewrite_history(git: Git, traces: Traces, live: Entries, live_lines: Collection[str]) -> None:
    """The caller holds the book's lock. The branches move in one step, once the new history is complete."""
    git.clear_stale_locks()
    # What was fetched from a remote is not ours to rewrite, and can be fetched again.
    fetched = git.run("for-each-ref", "--format=delete %(refname)", "refs/remotes", "refs/original", _SCRATCH)
    git.run("update-ref", "--no-deref", "--stdin", input=fetched)
    past = Past(git)
    blobs = {}
    for blob, path, text in past.versions():
        if path != FORGOTTEN and (erased := traces.without_in_file(path, text, live_lines)) != text:
            blobs[blob] = erased
    messages = {commit.id: _message(git, commit, traces, live, blobs) for commit in past.commits}
    new_ids = _replay(git, traces, blobs, messages)

    refs = [line.split() for line in git.run("for-each-ref", "--format=%(objectname) %(refname)").decode().splitlines()]
    moves = [f"update {name} {new_ids[id]}\n" for id, name in refs if id in new_ids and name != _SCRATCH]
    try:
        git.run("symbolic-ref", "HEAD")
    except StorageError:
        moves.append(f"update HEAD {new_ids[git.head()]}\n")
    git.run("update-ref", "--stdin", input="".join([*moves, f"delete {_SCRATCH}\n"]).encode())
    git.run("reset", "--quiet")
    for name in _LEFTOVERS:
        (git.directory / name).unlink(missing_ok=True)
    git.drop_unreachable()


def _message(git: Git, commit: Commit, traces: Traces, live: Entries, blobs: dict[str, str]) -> str:
    """The commit's new message. One that changed nothing but the purged entry now says just that."""
    message = traces.without_in_message(commit.message, live)
    pages = [(before, after) for path, before, after in commit.files if is_versioned_page(path)]
    names = [name for pair in pages for name in pair]
    is_named = traces.ids and re.search(rf"(?m)^[a-z]+ (?:{'|'.join(map(re.escape, traces.ids))}):", commit.message)
    if is_named and not re.search(r"(?m)^[a-z]+ [\w-]+:", message):
        unchanged = git.read_blobs(unread) if (unread := [n for n in names if n not in blobs and n.strip("0")]) else {}
        texts = {name: blobs.get(name, decoded(unchanged.get(name)) or "").split() for name in names}
        if all(texts[before] == texts[after] for before, after in pages):
            footer = "".join(re.findall(r"(?m)^[A-Z][a-z]+: .*\n", message.partition("\n")[2]))
            return f"A change to an entry that was purged\n\n{footer}{PURGED}: {traces.versions[0].id}\n"
    return message


def _replay(git: Git, traces: Traces, blobs: dict[str, str], messages: dict[str, str]) -> dict[str, str]:
    """Feed git's own export back to it, altered. Returns each commit's new id."""
    options = (
        "--no-data",
        "--show-original-ids",
        "--signed-tags=strip",
        "--reencode=yes",
        "--tag-of-filtered-object=drop",
    )
    stream = io.BytesIO(git.run("fast-export", *options, "--all", "HEAD"))
    marks_file = git.directory / "purge-marks"
    marks_file.write_bytes(b"")
    pending: list[bytes] = []
    marks: dict[str, str] = {}  # by the commit's old id

    def flush(commands: list[bytes]) -> dict[str, str]:
        files = (f"--import-marks={marks_file}", f"--export-marks={marks_file}")
        git.run("fast-import", "--quiet", "--force", *files, input=b"".join(commands))
        written = dict(line.split() for line in marks_file.read_text().splitlines())
        return {old: written[mark] for old, mark in marks.items() if mark in written}

    start, mark, id = 0, "", ""
    for line in iter(stream.readline, b""):
        word, _, rest = line.decode(errors="replace").strip().partition(" ")
        if word in ("commit", "reset"):
            start, line = len(pending), f"{word} {_SCRATCH}\n".encode()
        elif word == "tag":
            id = ""
        elif word == "mark":
            mark = rest
        elif word == "original-oid" and rest in messages:
            id, marks[rest] = rest, mark
        elif word == "data":
            message = decoded(stream.read(int(rest))) or ""
            message = messages[id] if id else traces.without_in_message(message, {})
            # `undo` knows what it has undone by the commit's id, and that changes too.
            if undone := re.search(r"(?m)^Undoes: ([0-9a-f]{8})$", message):
                renamed = {old[:8]: new[:8] for old, new in flush(pending[:start]).items()}
                del pending[:start]
                with suppress(KeyError):
                    message = message.replace(undone[1], renamed[undone[1]])
            line = data(encoded(message) or b"")[:-1]  # the export has its own line break after it
        elif word == "M" and (parts := line.split(b" ", 3))[2].decode() in blobs:
            line = b"M %b inline %b" % (parts[1], parts[3]) + data(encoded(blobs[parts[2].decode()]) or b"")
        pending.append(line)
    return flush(pending)
