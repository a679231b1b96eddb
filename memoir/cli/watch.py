"""`memoir watch`."""

import json
import signal
import sys
import threading
import time
from typing import Annotated

import typer

from memoir.cli.shared import open_book, print_changes, printable, tell
from memoir.errors import MemoirError
from memoir.settings import Settings, require_enabled
from memoir.store.files import read_bytes
from memoir.store.index import read_index
from memoir.store.layout import ORDER, Layout, list_pages
from memoir.text.times import iso


def watch(
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each save.")] = False,
) -> None:
    """Commit your edits to the book as you save them, until Ctrl-C."""
    from memoir.watch import settled_changes

    memory = open_book()
    layout = Layout(memory.path)
    require_enabled(memory.settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    # The settings too, so that what was saved while memoir was off is committed when it is switched on.
    saves = settled_changes(layout.root, stop, also=[layout.settings.name])
    unreadable = _take_up(layout, memory.settings, as_json, {}, set())
    tell(f"Watching {printable(str(layout.root))}. Ctrl-C stops.")
    for saved in saves:
        unreadable = _take_up(layout, memory.settings, as_json, unreadable, saved)
    _take_up(layout, memory.settings, as_json, unreadable, set())  # a save that had not settled yet


def _take_up(
    layout: Layout, settings: Settings, as_json: bool, known: dict[str, str], saved: set[str]
) -> dict[str, str]:
    """Commit and print the hand edits. Returns why each unreadable file is; `known` is the last such result."""
    from memoir.store.transaction import commit_hand_edits

    try:
        unreadable = read_index(layout, lambda index: {p: i.problem for p, i in index.files.items() if i.problem})
        for path, problem in unreadable.items():
            if path in saved or known.get(path) != problem:
                tell(f"memoir: {printable(problem)}")
        for path in sorted(known.keys() - unreadable.keys()):
            if (layout.root / path).exists():
                tell(f"{printable(path)} can be read again.")
        paths = {*list_pages(layout.root), *list_pages(layout.seen), ORDER} - unreadable.keys()
        # What memoir wrote, here or in another process, is already in the book as last seen.
        edited = sorted(path for path in paths if read_bytes(layout.root / path) != read_bytes(layout.seen / path))
        changes = commit_hand_edits(layout, settings) if edited else []
    except (MemoirError, OSError) as error:
        tell(f"memoir: {printable(str(error))}")
        return known
    if edited and as_json:
        save = {"time": iso(time.time()), "files": edited, "entries": [change.to_dict() for change in changes]}
        print(json.dumps(save, ensure_ascii=False))
    elif edited:
        print(f"{time.strftime('%H:%M:%S')}  {printable(', '.join(edited))}" + ": no entry changed" * (not changes))
        print_changes(changes, indent="  ")
    sys.stdout.flush()
    return unreadable
