"""The settings that shape the book, such as its limits. They travel, or each machine would reshape it its own way."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from memoir.errors import InvalidInput
from memoir.store.git import Git
from memoir.store.settings import BOOK_SHAPING, SPECS, Settings, checked

SHAPING_FILE = ".shaping.json"  # on the remote only

Values = dict[str, Any]  # those that have been set; a missing one has its default


class Shaping(NamedTuple):
    theirs: Values
    merged: Values
    changed: Values  # the value that now holds for each setting that changes, here or there
    text: str | None  # the file to send, if the remote's is out of date


def merge_settings(settings: Settings, base: Values, remote: Git, tip: str) -> Shaping:
    """Merge the remote's settings into the book's. `base` is what the remote had when this machine last looked."""
    ours = {one["key"]: one["value"] for one in settings.describe() if one["origin"] == "file"}
    written = _read(remote, tip)
    if written is None:  # a new or emptied remote has unset nothing
        base, written = {}, {}
    theirs: Values = {}
    for key in BOOK_SHAPING:
        if written.get(key) is not None:
            try:
                theirs[key] = checked(key, written[key])
            except InvalidInput:
                base = base | {key: None}  # a value that cannot be read unsets nothing either
    choices = {key: _chosen(key, base.get(key), ours.get(key), theirs.get(key)) for key in BOOK_SHAPING}
    if incoming := {key: value for key, value in choices.items() if value != ours.get(key)}:
        settings.update(incoming)
    outgoing = {key: value for key, value in choices.items() if value != theirs.get(key)}
    # Keys that a later version may have added stay.
    document = {key: value for key, value in (written | outgoing).items() if value is not None}
    return Shaping(
        theirs,
        merged={key: value for key, value in choices.items() if value is not None},
        changed={key: settings[key] for key in incoming | outgoing},
        text=json.dumps(document, indent=2, sort_keys=True) + "\n" if outgoing else None,
    )


def _chosen(key: str, base: Any, ours: Any, theirs: Any) -> Any:
    """The side that changed it. If both did, the higher limit, since that archives nothing."""
    if theirs == base:
        return ours
    if ours != base and isinstance(default := SPECS[key].default, int):
        return max(theirs, ours, key=lambda limit: limit or default)
    return theirs


def _read(remote: Git, tip: str) -> Values | None:
    name = f"{tip}:{SHAPING_FILE}"
    with suppress(KeyError, ValueError, RecursionError):
        if tip and isinstance(document := json.loads(remote.read_blobs([name])[name]), dict):
            return document
    return None
