"""Starting the worker, unless one is running."""

import os
import sys

from memoir.store.layout import Layout

CALLED = "worker-called"
SYNC_WANTED = "sync-wanted"


def wake(layout: Layout, sync: bool = False) -> None:
    """Returns at once. The worker outlives its caller and holds none of its pipes."""
    layout.prepare()
    if sync:
        (layout.state / SYNC_WANTED).touch()
    (layout.state / CALLED).touch()
    if sys.platform == "win32":
        import subprocess

        # Here a second worker does start, and leaves when it finds the lock taken.
        _spawn(layout, [], creationflags=subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP)
        return
    import fcntl

    # The worker inherits this lock, so there is no moment in which a second one could be started.
    ticket = os.open(layout.state / "ticket.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(ticket, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    else:
        _spawn(layout, [str(ticket)], start_new_session=True, pass_fds=[ticket])
    finally:
        os.close(ticket)


def _spawn(layout: Layout, arguments: list[str], **detaching: object) -> None:
    import subprocess
    import warnings

    command = [sys.executable, "-P", "-m", "memoir.worker", str(layout.root), *arguments]
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        subprocess.Popen(command, cwd=layout.root, **silent, **detaching)  # type: ignore[call-overload]
