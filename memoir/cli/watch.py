"""`memoir watch`."""

import json
import signal
import sys
import threading
import time
from typing import Annotated

import typer

from memoir import Memoir, MemoirError
from memoir.cli.shared import open_book, print_changes, printable, tell
from memoir.settings import require_enabled
from memoir.text.times import iso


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
