"""What went wrong where nobody was watching: a log, and the last fault of each source until that works again."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memoir.errors import MemoirError
from memoir.store import state
from memoir.store.files import append, read_state, write_state
from memoir.store.layout import Layout
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.times import iso

Fault = dict[str, Any]  # time, source and message; and code and details, if the cause was a MemoirError


def log_fault(layout: Layout, source: str, cause: object) -> bool:
    """Never raises. Returns whether the disk took it."""
    fault: Fault = {"time": iso(time.time()), "source": source, "message": shorten(mask(str(cause)), 600)}
    if isinstance(cause, MemoirError):
        details = {name: mask(value) if isinstance(value, str) else value for name, value in cause.details.items()}
        fault |= {"code": cause.code, "details": details}
    with suppress(OSError):
        layout.prepare()
        append(state.LOG.path(layout), "{time} {source}: {message}\n".format(**fault), state.LOG.max_bytes)
        write_state(state.FAULT.path(layout, f"-{source}"), fault)
        return True
    return False


def faults(layout: Layout) -> dict[str, Fault]:
    """The last fault of each source, by source."""
    return {fault["source"]: fault for _, fault in sorted(_stored(layout), key=lambda pair: pair[1]["time"])}


def clear_fault(layout: Layout, source: str) -> None:
    """What failed has worked again. The log keeps the record."""
    for path, fault in _stored(layout):
        if fault["source"] == source:
            path.unlink(missing_ok=True)


def _stored(layout: Layout) -> list[tuple[Path, Fault]]:
    found = ((path, read_state(path)) for path in state.FAULT.paths(layout))
    return [
        (path, one) for path, one in found if all(isinstance(one.get(k), str) for k in ("time", "source", "message"))
    ]
