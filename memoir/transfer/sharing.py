"""Handing a project's entries to the team, as plain bullets in the repository's instructions file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.escaping import typed_form
from memoir.book.model import Entry
from memoir.book.parser import Page, parse
from memoir.errors import InvalidInput, Refused, StorageError
from memoir.store import state
from memoir.store.blocks import BLOCK, as_instruction, with_blank_line
from memoir.store.edits import look_up
from memoir.store.files import read_bytes, read_state, replace, storage_errors, write_state
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.locks import locked
from memoir.store.project import identify, is_plain_folder
from memoir.store.settings import Settings, require_enabled
from memoir.store.view import View
from memoir.text.encoding import decode
from memoir.text.message import Project

_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "QWEN.md", ".github/copilot-instructions.md")
_HEADING = "Project notes"


class Shared(NamedTuple):
    file: str
    added: list[Entry]
    present: list[Entry]  # those that the file had already

    def to_dict(self) -> dict[str, Any]:
        added, present = ([entry.to_dict() for entry in entries] for entries in (self.added, self.present))
        return {"file": self.file, "added": added, "present": present}


def share(layout: Layout, settings: Settings, ids: Sequence[str], *, to: Path | None, folder: Path) -> Shared:
    """Add all of the entries or none, to the file `to` or else to that of the repository around `folder`."""
    require_enabled(settings)
    if not ids:
        raise InvalidInput("name the entries to share")
    entries = list(dict.fromkeys(look_up(layout, id) for id in ids))
    with storage_errors():
        project, file = _destination(layout, to, folder)
        key = read_index(layout, lambda index: index.project_key(project.key))
        view = View(layout, settings.to_dict(), project)
        if not view.admits(project):
            raise Refused(f"memoir is off in the project of {file} (see the setting excludeProjects)", "excluded")
        for entry in entries:
            if not entry.project:
                raise Refused(f"{entry.id} is personal, and only a project's entries are shared")
            if entry.project != key:
                raise Refused(f"{entry.id} belongs to {entry.project}, and {file} is in {key}")
            if not view.volunteers(entry) or view.foreign_branch(entry):
                raise Refused(f"{entry.id} is not shared: {view.caveat(entry) or 'it no longer holds'}")
        entries = [entry._replace(text=view.text_of(entry)) for entry in entries]
        with locked(layout, "share"):
            text = decode(read_bytes(file) or b"", str(file), keep_bom=True)
            added = _missing_from(text, entries)
            if added:
                written = _with_bullets(file, text, list(map(_as_bullet, added)))
                if file.exists() and not os.access(file, os.W_OK):
                    raise StorageError(f"{file} is read-only")
                _note_for_purge(layout, file, added)
                replace(file, written.encode())
    return Shared(str(file), added, [entry for entry in entries if entry not in added])


def _destination(layout: Layout, to: Path | None, folder: Path) -> tuple[Project, Path]:
    start = to.absolute().parent if to else folder.absolute()
    if not start.is_dir():
        raise InvalidInput(f"there is no folder {start}")
    project = identify(layout, start)
    if not project.root or is_plain_folder(project.key):
        raise InvalidInput(f"{start} is in no git repository; run `memoir share` in the project's folder")
    files = [Path(project.root, name) for name in _FILES]
    file = to.absolute() if to else next((file for file in files if os.path.lexists(file)), files[0])
    target = Path(os.path.realpath(file))
    # A cloned repository chooses where its links point.
    if not target.is_relative_to(project.root) or ".git" in target.relative_to(project.root).parts:
        raise InvalidInput(f"{file} leads to {target}, which is not a file of the repository")
    if target.parent in (layout.root.resolve(), layout.root.resolve() / "archive"):
        raise InvalidInput(f"{file} is in the book, which would take the bullets for new entries")
    return project, file


def _missing_from(text: str, entries: list[Entry]) -> list[Entry]:
    """memoir's own block does not count as having an entry, since it is overwritten."""
    present = {typed_form(entry.text) for entry in parse(BLOCK.sub("", text), "").entries.values()}
    missing = []
    for entry in entries:
        if (line := typed_form(_as_bullet(entry))) not in present:
            present.add(line)
            missing.append(entry)
    return missing


def _as_bullet(entry: Entry) -> str:
    """Its text on one line, but for the steps of a procedure, which stay nested."""
    lines = re.split(r"\n(?=[ \t]*(?:[-*+]|\d{1,3}[.)]) )", entry.text)
    return "\n".join(line.removesuffix(line.lstrip()) + as_instruction(line) for line in lines)


def _with_bullets(file: Path, text: str, lines: list[str]) -> str:
    """Under a heading of their own, since the file's last one, such as "Never", could change what they mean."""
    page = parse(text, "")
    last = next((part.items[-1] for part in page.sections if part.title == _HEADING and part.items), None)
    marker = next((item.marker for item in [last, *page.items] if item and item.marker in ("- ", "* ", "+ ")), "- ")
    bullets = "".join(marker + line.replace("\n", f"{page.newline}  ") + page.newline for line in lines)
    if last:
        above, below = "".join(page.lines[: last.end]), "".join(page.lines[last.end :])
        written = page.bom + above.rstrip("\r\n") + page.newline + bullets + below
    else:
        written = f"{with_blank_line(text, page.newline)}## {_HEADING}{page.newline * 2}{bullets}"
    if _bullets_in(parse(written, "")) != _bullets_in(page) + len(lines):
        raise InvalidInput(f"{file} would not show the new lines as bullets; is a code fence or comment left open?")
    return written


def _bullets_in(page: Page) -> int:
    return len(page.items) + sum(bool(item.marker) for item in page.others)


def _note_for_purge(layout: Layout, file: Path, entries: list[Entry]) -> None:
    register = read_state(state.SHARED.path(layout))
    register[str(file)] = sorted({*register.get(str(file), ()), *(entry.id for entry in entries)})
    write_state(state.SHARED.path(layout), register)
