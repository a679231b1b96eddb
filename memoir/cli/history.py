"""Looking into the book's past, and taking a change back."""

import time
from typing import Annotated

import typer

from memoir import Change
from memoir.cli.conversations import print_transcript
from memoir.cli.shared import Json, entry_line, open_book, print_changes, print_json, printable, printable_lines, tell

ChangeId = Annotated[str | None, typer.Argument(metavar="[CHANGE]", help="An id from `memoir log`.")]
_SHOWN_ENTRIES = 30


def log(limit: int = 20, as_json: Json = False) -> None:
    """List the changes to the book, newest first."""
    history = open_book().history
    changes = history.log(limit)
    if history.has_hand_edits():
        tell("There are hand edits that the next write will commit; `memoir diff` shows them.")
    if as_json:
        print_json([change.to_dict() for change in changes])
        return
    for change in changes:
        _print_change(change)
    if not changes:
        tell("There are no changes yet.")


def diff(change: ChangeId = None, as_json: Json = False) -> None:
    """Show one change as a diff. Default: hand edits not yet committed, else the last change."""
    text = open_book().history.diff(change)
    if as_json:
        print_json({"diff": text})
    else:
        print(printable_lines(text), end="")


def undo(change: ChangeId = None, as_json: Json = False) -> None:
    """Revert one change, and keep those that came after it. Default: the last."""
    done = open_book().history.undo(change)
    if as_json:
        print_json(done.to_dict())
    else:
        print_changes(done.entries)
    for left in done.overruled:
        tell(printable(f"Not undone: {left.reason}. {left.text}".strip()))
    files = ", ".join(write.path for write in done.writes)
    tell(f"Undid {done.trailers['Undoes']} in {printable(files)}. `memoir undo {done.id}` takes that back.")


def why(id: str, as_json: Json = False) -> None:
    """Show the words that an entry rests on, the exchange around them, and every change to it."""
    memory = open_book()
    found = memory.history.why(id)
    entry, exchange = found.entry, memory.exchange(found.entry)
    if as_json:
        print_json(found.to_dict() | {"exchange": exchange and exchange.to_dict()})
        return
    typer.echo(entry_line(entry) if found.exists else f"{entry_line(entry)}  (no longer in the book)")
    facts = {
        "said": entry.said and f"“{entry.said}”",
        "found": entry.found and f"“{entry.found}”",
        "project": entry.project,
        "until": entry.until,
        "session": found.session,
        "date": entry.at,
        "given": f"last on {_local(found.given)}" if found.given else found.exists and "not in the last 90 days",
        "conf": entry.conf,
        "source": entry.src,
        "tags": ", ".join(entry.tags),
    }
    links = [(kind or "links to", f"{target.id} {target.text}") for kind, target in found.links]
    for name, value in [*facts.items(), *links]:
        if value:
            print(f"{printable(name):>8}  {printable(str(value))}")
    if exchange:
        print_transcript(exchange)
    print()
    for change in found.changes:
        _print_change(change._replace(overruled=[]))


def _print_change(change: Change) -> None:
    who = ", ".join(filter(None, (change.who, change.session and f"session {change.session}")))
    typer.secho(f"{change.id}  {_local(change.time)}  {printable(change.subject)}  ({printable(who)})", bold=True)
    # What was lost or changed is never cut short; a long list of additions is.
    added = [one for one in change.entries if one.before is None]
    hidden = {one.entry.id for one in added[_SHOWN_ENTRIES:]}
    print_changes([one for one in change.entries if one.entry.id not in hidden], change.overruled, indent="  ")
    if hidden:
        print(f"  and {len(hidden)} more added")


def _local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
