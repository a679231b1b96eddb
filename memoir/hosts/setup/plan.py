"""Changes to a host's files. All are worked out before any is made, so a file that cannot be read stops everything."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import Any, NamedTuple

from memoir.errors import Conflict, InvalidInput
from memoir.hosts.setup.comments import plain_json, with_data
from memoir.store.files import Staged, read_bytes, storage_errors
from memoir.text.encoding import BOM, decode
from memoir.text.secrets import mask


class Fault(NamedTuple):
    problem: str
    remedy: str


class OldBook(NamedTuple):
    """The book of an earlier memory plugin."""

    root: Path
    settings: dict[str, Any]  # what memoir's settings file must gain for the book to behave as it did
    left_out: list[str]  # why a setting could not be carried over
    is_adopted: bool


class Edit(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> str:
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "change"

    @property
    def diff(self) -> str:
        """Only the lines that change, and masked: the lines around them may hold the user's keys."""
        before, after = (decode(content or b"", str(self.path)).splitlines() for content in (self.before, self.after))
        return mask("\n".join(list(unified_diff(before, after, n=0, lineterm=""))[2:]))


@dataclass
class Plan:
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    with_companion: bool = False  # whether to add its commands and status line; those that are there stay anyway
    own_memory: bool | None = None  # whether the host's own memory is to be on; None leaves it as it is

    def write(self, path: Path, text: str) -> None:
        """Give the file this text, in its own line ending and with its BOM. With none it goes, unless it is a link."""
        with storage_errors():
            before = read_bytes(path)
        if text == read_text(path):
            return
        if text and before:
            if b"\r\n" in before:
                text = text.replace("\n", "\r\n")
            if before.startswith(BOM.encode()):
                text = BOM + text
        self.edits.append(Edit(path, before, text.encode() if text or path.is_symlink() else None))

    @contextmanager
    def json(self, path: Path, has_comments: bool = False) -> Iterator[dict[str, Any]]:
        """The file's object, to change in place. It is written in the file's own indentation, with its comments."""
        data = read_json(path, has_comments)
        yield data
        if data == read_json(path, has_comments):
            return
        old = read_text(path)
        found = re.search(r'(?m)^[ \t]+(?=")', old)
        step = found[0] if found else "  "
        if has_comments and (bare := plain_json(old)) != old:
            self.write(path, with_data(old if bare.strip() else f"{old}\n{{}}\n", data, step))
            return
        # Half an emoji, as a host leaves it when it shortens a prompt, can only be written as an escape.
        text = json.dumps(data, indent=step, ensure_ascii=False).encode(errors="backslashreplace").decode()
        if not old or old.endswith("\n"):
            text += "\n"
        self.write(path, text if data or path.is_symlink() else "")

    def apply(self) -> None:
        staged = []
        with storage_errors():
            try:
                for path, before, after in self.edits:
                    if read_bytes(path) != before:
                        raise Conflict(f"{path} changed meanwhile, so nothing was written; try again")
                    if after is not None:
                        staged.append(Staged(path, after, durable=True))
                        if before is None:  # hosts go on to keep keys in these files
                            staged[-1].temporary.chmod(0o600)
                for file in staged:
                    file.publish()
            finally:
                for file in staged:
                    file.discard()
            for edit in self.edits:
                if edit.after is None:
                    edit.path.unlink()
                    with suppress(OSError):
                        edit.path.parent.rmdir()  # only if nothing else is in it

    def to_dict(self) -> dict[str, Any]:
        return {"files": [str(edit.path) for edit in self.edits], "notes": list(self.notes)}


def read_text(path: Path) -> str:
    with storage_errors():
        return decode(read_bytes(path) or b"", str(path)).replace("\r\n", "\n")


def read_json(path: Path, has_comments: bool = False) -> dict[str, Any]:
    """`has_comments` is for a file in which its host allows them. Trailing commas then pass too."""
    text = plain_json(read_text(path)) if has_comments else read_text(path)
    try:
        data = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        is_comment = text.startswith(("//", "/*"), error.pos)
        cause = "a comment, which this file may not have; take it out" if is_comment else f"{error.msg}; mend the file"
        raise InvalidInput(f"{path}, line {error.lineno}: {cause}") from None
    if not isinstance(data, dict):
        raise InvalidInput(f"{path} must hold a JSON object; mend the file")
    return data


@contextmanager
def member(parent: dict[str, Any], key: str, kind: type[Any], path: Path) -> Iterator[Any]:
    """A list or an object inside another, to change in place. It is made if needed, and goes once it is emptied."""
    value = kind() if parent.get(key) is None else parent[key]
    if not isinstance(value, kind):
        raise InvalidInput(f"{path}: {key} must be {'a list' if kind is list else 'an object'}; mend the file")
    was_filled = bool(value)
    yield value
    if value and parent.get(key) is None:
        parent[key] = value
    elif was_filled and not value:
        del parent[key]
