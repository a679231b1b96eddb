"""`memoir hook HOST [--dir DIR]`. Whatever happens it exits 0: any other status can cost the user their prompt."""

import json
import sys
from contextlib import suppress

from memoir.hosted import HookedBook
from memoir.hosts import find_host
from memoir.hosts.host import parse_payload


def run_hook(arguments: list[str]) -> None:
    book = None
    try:
        directory = None
        if "--dir" in arguments[:-1]:
            at = arguments.index("--dir")
            directory, arguments = arguments[at + 1], arguments[:at] + arguments[at + 2 :]
        book = HookedBook(directory)
        received = sys.stdin.buffer.read()
        host = find_host(" ".join(arguments))
        event = host.read_event(parse_payload(received))
        if output := host.write_answer(event, book.handle(host, event)):
            sys.stdout.write(json.dumps(output))
            sys.stdout.flush()
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if not (book and book.log_fault(cause)):
            with suppress(OSError):
                print(f"memoir: {cause}", file=sys.stderr)
