"""The folder `conversations/`: how its files are named, read and written."""

import os
import re
from contextlib import suppress
from pathlib import Path

from memoir.errors import InvalidInput
from memoir.store.files import replace
from memoir.store.layout import GITIGNORE, Layout
from memoir.text.message import Project, digest
from memoir.text.times import day_of

FOLDER = "conversations"
LOCK = "conversations"  # held by whoever changes a file there
MAX_FILE_BYTES = 256 * 2**20


def folder_of(layout: Layout) -> Path:
    return layout.root / FOLDER


def file_names(layout: Layout) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return list(filter(is_conversation, os.listdir(folder_of(layout))))
    return []


def is_conversation(name: str) -> bool:
    """Editors keep their locks and backups in hidden files."""
    return name[-3:].lower() == ".md" and not name.startswith(".")


def first_id(session: str, project: Project) -> str:
    """The id of a session's conversation in one project. A file that continues it has "-2", "-3" and so on added."""
    return digest(session, project.key, size=6)


def id_of(name: str) -> str:
    """A file that the owner has given another name gets an id from that name."""
    found = re.search(r"-([0-9a-f]{12}(?:-\d{1,9})?)\.md$", name)
    return found[1] if found else digest(name, size=6)


def name_for(id: str, project: Project, start: float) -> str:
    label = re.sub(r"\W+", "-", project.name.lower()).strip("-")[:40]
    return "-".join(filter(None, [day_of(start), label, id])) + ".md"


def last_files(names: list[str]) -> dict[str, tuple[int, str]]:
    """By a conversation's first id, the number and the name of the last of its files."""
    found: dict[str, tuple[int, str]] = {}
    for name in names:
        id, _, number = id_of(name).partition("-")
        found[id] = max(found.get(id, (0, "")), (int(number or 1), name))
    return found


def read_file(path: Path) -> str:
    """Raises InvalidInput with the reason why the file cannot be read. One that is gone is empty."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise InvalidInput("it is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise InvalidInput(error.strerror or str(error)) from None


def write_file(path: Path, text: str) -> None:
    replace(path, text.encode(errors="replace"), durable=True)
    path.chmod(0o600)


def prepare_folder(layout: Layout) -> None:
    """Only its owner may enter it, and no git repository around it sees it."""
    folder = folder_of(layout)
    folder.mkdir(mode=0o700, exist_ok=True)
    ignore = folder / GITIGNORE
    if not ignore.exists() or not ignore.stat().st_size:
        folder.chmod(0o700)
        ignore.write_bytes(b"*\n")
