"""Starting the worker, unless one is running."""

import json
import os
import sys
from collections.abc import Mapping

from memoir.store.layout import Layout

CALLED = "worker-called"
SYNC_WANTED = "sync-wanted"


def wake(layout: Layout, sync: bool = False, model_arguments: Mapping[str, str] | None = None) -> None:
    """Returns at once. The worker outlives its caller and holds none of its pipes.

    `model_arguments` are a book's own `model`, `apiBase` and `apiKey`. They go through the worker's standard
    input, since other users can read a process's arguments and a host that it starts would inherit its variables.
    """
    layout.prepare()
    if sync:
        (layout.state / SYNC_WANTED).touch()
    (layout.state / CALLED).touch()
    if sys.platform == "win32":
        import subprocess

        # Here a second worker does start, and leaves when it finds the lock taken.
        _spawn(
            layout, [], model_arguments, creationflags=subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        )
        return
    import fcntl

    # The worker inherits this lock, so there is no moment in which a second one could be started.
    ticket = os.open(layout.state / "ticket.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(ticket, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    else:
        _spawn(layout, [str(ticket)], model_arguments, start_new_session=True, pass_fds=[ticket])
    finally:
        os.close(ticket)


def _spawn(
    layout: Layout, arguments: list[str], model_arguments: Mapping[str, str] | None, **detaching: object
) -> None:
    import subprocess
    import warnings

    command = [sys.executable, "-P", "-m", "memoir.worker", str(layout.root), *arguments]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        worker = subprocess.Popen(command, cwd=layout.root, **streams, **detaching)  # type: ignore[call-overload]
        with worker.stdin as pipe:
            pipe.write(json.dumps(dict(model_arguments or {})).encode())
        del worker  # here, where the warning that it is still running is ignored
