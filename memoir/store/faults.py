"""The log of what went wrong where nobody was watching."""

import time
from contextlib import suppress

from memoir.store.files import append, read_state, write_state
from memoir.store.layout import Layout
from memoir.text.secrets import mask
from memoir.text.sentences import shorten
from memoir.text.times import iso

MAX_LOG_BYTES = 256 * 1024


def log_fault(layout: Layout, source: str, cause: object) -> bool:
    """Never raises. Returns whether the disk took it."""
    fault = {"time": iso(time.time()), "source": source, "message": shorten(mask(str(cause)), 600)}
    with suppress(OSError):
        layout.prepare()
        append(layout.state / "log", "{time} {source}: {message}\n".format(**fault), MAX_LOG_BYTES)
        write_state(layout.state / "fault.json", fault)
        return True
    return False


def last_fault(layout: Layout) -> dict[str, str] | None:
    return read_state(layout.state / "fault.json") or None


def clear_fault(layout: Layout, source: str) -> None:
    """What failed has worked again. The log keeps the record."""
    if (last_fault(layout) or {}).get("source") == source:
        (layout.state / "fault.json").unlink(missing_ok=True)
