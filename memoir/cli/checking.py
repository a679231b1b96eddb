"""Checking a book: once with `memoir doctor`, or after each save with `memoir watch`."""

import json
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING, Annotated

import typer

from memoir import Memoir, MemoirError
from memoir.api.doors import require_enabled
from memoir.cli.shared import Json, open_book, print_changes, print_json, printable, tell
from memoir.text.times import iso

if TYPE_CHECKING:
    from memoir import Check


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without loss or cost.")] = False,
    call_model: Annotated[bool, typer.Option("--call-model", help="Try the model, for a few tokens.")] = False,
    as_json: Json = False,
) -> None:
    """Check the book, its history, the model and the hosts, and say how to mend what is wrong."""
    checks = open_book().doctor(fix=fix, call_model=call_model)
    left = [finding for check in checks for finding in check.findings]
    if as_json:
        print_json({"ok": not left, "checks": [check.to_dict() for check in checks]})
    else:
        for check in checks:
            _print_check(check)
    if left:
        summary = "1 problem is left" if len(left) == 1 else f"{len(left)} problems are left"
        if mendable := [finding for finding in left if finding.fix]:
            summary += f"; `memoir doctor --fix` mends {len(mendable)}"
        tell(f"{summary}.")
        raise typer.Exit(1)


def _print_check(check: "Check") -> None:
    lines = [*check.notes, *(f"fixed: {finding.problem}" for finding in check.fixed)]
    for finding in check.findings:
        remedy = f"{finding.remedy} (or --fix)" if finding.fix else finding.remedy
        lines += [f"problem: {finding.problem}", f"remedy: {remedy}"]
    verdict = typer.style("FAIL", "red") if check.findings else typer.style("ok  ", "green")
    margin = f"{check.name:<9}{verdict}"
    for line in lines or [""]:
        typer.echo(f"{margin}  {printable(line)}".rstrip())
        margin = " " * 13


def watch(
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each save.")] = False,
) -> None:
    """Commit your edits to the book as you save them, until Ctrl-C."""
    memory = open_book()
    require_enabled(memory.settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    # The settings too, so that what was saved while memoir was off is committed when it is switched on.
    saves = memory.files.watch(stop, also=[".settings.json"])
    unreadable = _take_up(memory, as_json, {}, set())
    tell(f"Watching {printable(str(memory.path))}. Ctrl-C stops.")
    for saved in saves:
        unreadable = _take_up(memory, as_json, unreadable, saved)
    _take_up(memory, as_json, unreadable, set())  # a save that had not settled yet


def _take_up(memory: Memoir, as_json: bool, known: dict[str, str], saved: set[str]) -> dict[str, str]:
    """Commit and print the hand edits. Returns the unreadable files; those `known` from last time are not repeated."""
    try:
        unreadable = memory.files.unreadable()
        for path, problem in unreadable.items():
            if path in saved or known.get(path) != problem:
                tell(f"memoir: {printable(problem)}")
        for path in sorted(known.keys() - unreadable.keys()):
            if (memory.path / path).exists():
                tell(f"{printable(path)} can be read again.")
        edited = memory.files.edited()
        changes = memory.files.commit() if edited else []
    except (MemoirError, OSError) as error:
        tell(f"memoir: {printable(str(error))}")
        return known
    if edited and as_json:
        save = {"time": iso(time.time()), "files": edited, "entries": [change.to_dict() for change in changes]}
        print(json.dumps(save, ensure_ascii=False))
    elif edited:
        heading = f"{time.strftime('%H:%M:%S')}  {printable(', '.join(edited))}"
        print(heading if changes else f"{heading}: no entry changed")
        print_changes(changes, indent="  ")
    sys.stdout.flush()
    return unreadable
