"""What may be a cue, and which entries may stop a call. `text/commands.py` matches cues."""

import re
from collections.abc import Iterable

from memoir.book.model import Entry, Stop
from memoir.errors import InvalidInput
from memoir.text.commands import matches_command, matches_path, plain_output
from memoir.text.secrets import holds_secret
from memoir.text.sentences import encodable, shorten

KINDS = ("run", "error", "path")
MAX_CUE_CHARS = 200
MAX_CUES = 12  # of each kind
_SHORTEST_ERROR = 3

Cues = str | Iterable[str]


def fault_of(kind: str, cue: str) -> str:
    """Why this cannot be a cue of that kind, as the end of a sentence about it. Empty if it can."""
    if not cue.strip():
        return "is empty"
    if len(cue) > MAX_CUE_CHARS:
        return f"has {len(cue):,} characters; the limit is {MAX_CUE_CHARS}"
    if len(cue.splitlines()) > 1:
        return "has more than one line"
    if kind == "run" and not cue.split()[0].strip("*\"'"):
        return "would match every command; begin it with a program's name"
    if kind == "run" and not matches_command(cue, cue):
        return "can never match; give the words of one command, with no pipe, `&&` or `VAR=`"
    if kind == "error" and (len(cue.strip()) < _SHORTEST_ERROR or not any(map(str.isalnum, cue))):
        return "would match almost any output"
    if kind == "path" and (re.match(r"~/|[A-Za-z]:[\\/]", cue) or ".." in cue.split("/")):
        return "leads out of the repository; write it from the repository's root"
    if kind == "path" and (not cue.strip("*./\\") or matches_path(cue, "\0/\0.\0")):
        return "would match every file"
    return ""


def checked_cues(entry: Entry) -> Entry:
    """The entry with its cues in their stored form. Raises InvalidInput with the reason why one cannot be a cue."""
    entry = entry._replace(run=_checked("run", entry.run), error=_checked("error", entry.error))
    entry = entry._replace(path=_checked("path", entry.path), stop=_checked_stop(entry.stop))
    if entry.stop and not (entry.run or entry.path):
        raise InvalidInput("stop needs a run or path cue, which says what to stop", "stop-needs-cue")
    if entry.stop and not can_stop(entry):
        raise InvalidInput("only an entry of high confidence that is no finding can stop a call", "cannot-stop")
    return entry


def with_cues(
    entry: Entry, run: Cues | None = None, error: Cues | None = None, path: Cues | None = None, stop: Stop | None = None
) -> Entry:
    """The entry with those that are given in place of its own. Without the last cue that it needs, `stop` goes too."""
    if (run, error, path, stop) == (None,) * 4:
        return entry
    entry = entry._replace(run=_listed(run, entry.run), error=_listed(error, entry.error))
    entry = entry._replace(path=_listed(path, entry.path))
    kept = entry.stop if (entry.run or entry.path) and can_stop(entry) else False
    return checked_cues(entry._replace(stop=kept if stop is None else stop))


def can_stop(entry: Entry) -> bool:
    return entry.conf == "high" and not entry.found


def named_files(entry: Entry) -> list[str]:
    """The files that it is about, and what it has in backticks that may be one. Each tracked one is a cue too."""
    spans = (span.removeprefix("./") for span in entry.text.split("`")[1::2])
    return [*entry.about, *(span for span in spans if span and len(span) <= MAX_CUE_CHARS and " " not in span)]


def _listed(given: Cues | None, own: tuple[str, ...]) -> tuple[str, ...]:
    if given is None:
        return own
    return (given,) if isinstance(given, str) else tuple(given)


def _checked(kind: str, cues: Iterable[str]) -> tuple[str, ...]:
    if not all(isinstance(cue, str) for cue in cues):
        raise InvalidInput(f"a {kind} cue is a text")
    stored = tuple(dict.fromkeys(plain_output(encodable(cue)).strip() for cue in cues))
    if len(stored) > MAX_CUES:
        raise InvalidInput(f"{len(stored)} {kind} cues were given; the limit is {MAX_CUES}", "too-many-cues")
    for cue in stored:
        if holds_secret(cue):
            raise InvalidInput(f"the {kind} cue holds a secret, which memoir does not store", "secret")
        if fault := fault_of(kind, cue):
            raise InvalidInput(f"the {kind} cue {shorten(cue, 60)!r} {fault}", "bad-cue", kind=kind, cue=cue[:60])
    return stored


def _checked_stop(stop: object) -> Stop:
    if not isinstance(stop, bool) and stop != "unasked":
        raise InvalidInput(f"stop is true, false or unasked, not {stop!r}")
    return stop if isinstance(stop, bool) else "unasked"
