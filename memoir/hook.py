"""`memoir hook HOST [--dir DIR] [--plugin]`. It always exits 0: any other status can cost the user their prompt."""

import json
import sys
from contextlib import suppress

from memoir.api.hooks import HookedBook
from memoir.errors import MemoirError
from memoir.hosts import find_host
from memoir.hosts.environment import drop_project_variables
from memoir.hosts.host import Event, parse_payload


def run_hook(arguments: list[str], payload: bytes | None = None) -> None:
    """The `payload` is read from standard input, unless it is given."""
    directory, event = None, None
    if "--dir" in arguments[:-1]:
        at = arguments.index("--dir")
        directory, arguments = arguments[at + 1], arguments[:at] + arguments[at + 2 :]
    try:
        received = sys.stdin.buffer.read() if payload is None else payload
        host = find_host(" ".join(word for word in arguments if word != "--plugin"))
        if "--plugin" in arguments and host.may_be_installed() and host.installed():
            return  # the hook that `memoir install` wrote has this event too
        drop_project_variables([host])
        event = host.read_event(parse_payload(received))
        if output := host.write_answer(event, HookedBook(directory).handle(host, event)):
            sys.stdout.write(json.dumps(output))
            sys.stdout.flush()
    except Exception as error:
        _report(directory, event, error if isinstance(error, MemoirError) else f"{type(error).__name__}: {error}")


def _report(directory: str | None, event: Event | None, cause: object) -> None:
    """In the book's log, or else on standard error."""
    with suppress(MemoirError, OSError):
        if HookedBook(directory).log_fault(cause, event):
            return
    with suppress(OSError):
        print(f"memoir: {cause}", file=sys.stderr)
