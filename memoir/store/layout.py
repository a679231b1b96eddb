"""Which directory is the book, and where things are in it."""

import os
from pathlib import Path

from memoir.book.names import ARCHIVE, is_page
from memoir.errors import InvalidInput
from memoir.store.files import read_bytes, replace
from memoir.text.encoding import decode
from memoir.text.message import digest
from memoir.text.sentences import encodable

ORDER = ".order"
FORGOTTEN = ".forgotten"
GITIGNORE = ".gitignore"
LISTS = (ORDER, FORGOTTEN, GITIGNORE)  # the versioned files that are not pages
IGNORED = (".memoir/", ".settings.json", "*.memoir-tmp", "access.json", "shells.json*", "avatars/", "gen/")


def locate(directory: str | os.PathLike[str] | None = None) -> Path:
    """The directory given, else `MEMOIR_DIR`, else the user's default, else `~/.memoir`."""
    chosen = directory or os.environ.get("MEMOIR_DIR")
    if not chosen:
        return default_book()
    root = Path(os.path.abspath(os.path.expanduser(chosen)))
    if root.exists() and not root.is_dir():
        raise InvalidInput(f"{root} is a file, and a book is a directory")
    return root


def default_book() -> Path:
    """The book of a process that has neither `--dir` nor `MEMOIR_DIR`."""
    return locate(os.fsdecode(read_bytes(_pointer()) or b"").strip() or "~/.memoir")


def make_default(root: Path) -> None:
    replace(_pointer(), os.fsencode(root) + b"\n")


def _pointer() -> Path:
    # Not under XDG_CONFIG_HOME: hosts pass an MCP server little more than HOME.
    return Path.home() / ".config" / "memoir" / "default-book"


class Layout:
    def __init__(self, root: Path, is_hurried: bool = False) -> None:
        self.root = root
        self.is_hurried = is_hurried  # whether a prompt waits for this process; see `read_index`
        self.state = root / ".memoir"
        self.settings = root / ".settings.json"
        self.seen = self.state / "seen"  # the versioned files as memoir last wrote or accepted them
        self.journal = self.state / "journal.json"
        self.history_behind = self.state / "history-behind"  # exists while git lacks a change that was written

    def prepare(self) -> None:
        """Make the state directory, which only its owner may enter."""
        if not (self.state / GITIGNORE).exists():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.state.mkdir(mode=0o700, exist_ok=True)
            self.state.chmod(0o700)
            replace(self.state / GITIGNORE, b"*\n")

    def session(self, session_id: str) -> Path:
        return self.state / "sessions" / digest(session_id)


def list_pages(root: Path) -> dict[str, os.stat_result]:
    """The category files of book and archive, by their path from the root."""
    pages = {}
    for folder in ("", f"{ARCHIVE}/"):
        try:
            found = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in found:
            if not is_page(entry.name):
                continue
            try:
                if entry.is_file():
                    pages[folder + entry.name] = entry.stat()
                elif entry.is_symlink():
                    # Its target is away for now, which is no deletion: the file counts as unreadable.
                    pages[folder + entry.name] = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue  # an editor is saving it
    return pages


def misnamed_pages(root: Path) -> list[str]:
    """Markdown files that are passed over because their name is not text."""
    return [encodable(file.name) for file in sorted(root.glob("*.md")) if encodable(file.name) != file.name]


def list_lines(content: bytes | None, name: str = FORGOTTEN) -> list[str]:
    """The lines of a file such as `.forgotten`. Raises InvalidInput, with its name, if it is not UTF-8."""
    return [line.strip() for line in decode(content or b"", name).splitlines() if line.strip()]


def read_order(layout: Layout) -> tuple[list[str], str]:
    """The names in `.order`, and why there are none if it cannot be read. That is no reason to stop."""
    try:
        return list_lines(read_bytes(layout.root / ORDER), ORDER), ""
    except InvalidInput as error:
        return [], str(error)


def in_order(names: list[str], order: list[str]) -> list[str]:
    ranks = {name.removesuffix(".md").casefold(): rank for rank, name in reversed(list(enumerate(order)))}
    return sorted(names, key=lambda name: (ranks.get(name.casefold(), len(order)), name))
