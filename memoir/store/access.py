"""`access.json`: whose memory this is. Everyone else is a stranger."""

import builtins
import json
import re
from pathlib import Path
from typing import NamedTuple

from memoir.errors import InvalidInput, NotFound
from memoir.store.files import read_bytes, read_state, replace, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.store.state import IDENTITY, STRANGER_SPOKE
from memoir.text.message import digest

ANYONE = "*"
MAX_USER_CHARS = 64


class Identity(NamedTuple):
    channel: str
    user: str

    def to_dict(self) -> dict[str, str]:
        return {"channel": self.channel, "userId": self.user}


LOCAL = Identity("local", ANYONE)


def checked_identity(channel: object, user: object) -> Identity:
    if not isinstance(channel, str) or not re.fullmatch(r"[a-z][a-z0-9_-]{0,23}", channel):
        raise InvalidInput(f"a channel is a lower-case letter and up to 23 more of a-z 0-9 _ -, not {channel!r}")
    user = str(user) if type(user) is int else user
    if not isinstance(user, str) or not 1 <= len(user) <= MAX_USER_CHARS:
        found = f"{len(user)} characters" if isinstance(user, str) else repr(user)
        raise InvalidInput(f"a user id has 1 to {MAX_USER_CHARS} characters, not {found}")
    return Identity(channel, user)


def read_owners(layout: Layout) -> list[Identity]:
    """Raises InvalidInput if the file is corrupt."""
    path = layout.root / "access.json"
    try:
        if (content := read_bytes(path)) is None:
            return [LOCAL]
        stored = json.loads(content)
        if stored["version"] != 1:
            raise InvalidInput(f"version {stored['version']} is unknown")
        return [checked_identity(owner["channel"], owner["userId"]) for owner in stored["owners"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError, InvalidInput) as error:
        raise InvalidInput(f"{path} is corrupt ({error}), so only local users are owners; mend or delete it") from None


def is_owner(layout: Layout, identity: Identity | None) -> bool:
    """None is a program that did not say who is talking. It is trusted until a remote channel is named."""
    try:
        owners = read_owners(layout)
    except InvalidInput:
        # The file may have named a remote channel, so an unmarked session gets no benefit of the doubt.
        return identity is not None and identity.channel == LOCAL.channel
    if identity is None:
        return bool(owners) and all(owner.channel == LOCAL.channel for owner in owners)
    if identity == LOCAL:
        return any(owner.channel == LOCAL.channel for owner in owners)
    return identity in owners or Identity(identity.channel, ANYONE) in owners


def change_owners(layout: Layout, identity: Identity, add: bool) -> list[Identity]:
    from memoir.store.locks import locked

    with storage_errors(), locked(layout):
        owners = read_owners(layout)
        if not add and identity not in owners:
            raise NotFound(f"{identity.channel} {identity.user} is not listed as an owner")
        owners = [owner for owner in owners if owner != identity]
        if add:
            owners.append(identity)
        stored = {"version": 1, "owners": [owner.to_dict() for owner in owners]}
        replace(layout.root / "access.json", json.dumps(stored, indent=2).encode() + b"\n")
        return owners


def read_mark(layout: Layout, session: str) -> Identity | None:
    """Who a bridge said is in this session. A damaged mark makes it a stranger's."""
    path = _mark_path(layout, session)
    mark = read_state(path)
    return Identity(mark.get("channel", ""), mark.get("userId", "")) if mark or path.exists() else None


def write_mark(layout: Layout, session: str, identity: Identity) -> None:
    if read_mark(layout, session) != identity:
        with storage_errors():
            layout.prepare()
            write_state(_mark_path(layout, session), identity.to_dict(), durable=True)


def note_stranger(layout: Layout, session: str, spoke_last: bool) -> None:
    """Remember whether the latest message in an owner's group chat was a stranger's."""
    flag = STRANGER_SPOKE.path(layout, digest(session))
    with storage_errors():
        if spoke_last:
            layout.prepare()
            replace(flag, b"")
        elif flag.exists():
            flag.unlink(missing_ok=True)


def stranger_spoke_last(layout: Layout, session: str) -> bool:
    return (STRANGER_SPOKE.path(layout, digest(session))).exists()


def _mark_path(layout: Layout, session: str) -> Path:
    return IDENTITY.path(layout, digest(session))


class Owners:
    """Everyone who is not listed is a stranger: they get no memory, and nothing that they say is kept."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def list(self) -> builtins.list[Identity]:
        return read_owners(self._layout)

    def add(self, channel: str, user: str) -> None:
        """The user `*` stands for everyone on that channel."""
        change_owners(self._layout, checked_identity(channel, user), add=True)

    def remove(self, channel: str, user: str) -> None:
        change_owners(self._layout, checked_identity(channel, user), add=False)
