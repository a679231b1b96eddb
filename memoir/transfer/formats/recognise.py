"""From a path to a `Source`. The content says which format a file has; its name does not."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from memoir.book.names import ARCHIVE, place_of
from memoir.book.parser import BOM
from memoir.errors import InvalidInput
from memoir.store.blocks import BLOCK
from memoir.store.layout import ORDER, list_pages
from memoir.store.pages import MAX_PAGE_BYTES, utf8_text
from memoir.transfer.formats.markdown import read_markdown
from memoir.transfer.formats.own import is_own_markdown, read_own_markdown
from memoir.transfer.formats.records import json_in, read_json
from memoir.transfer.formats.source import Source

MAX_FILES = 10_000


def read_source(path: Path, now: float) -> Source:
    """A file, or the Markdown files under a folder. In a folder, a file that cannot be read is listed."""
    source = Source(now)
    if not path.is_dir():
        _read_file(source, path, path.name)
        return source
    is_book = (path / ORDER).is_file() and (path / ".memoir").is_dir()
    names = list(list_pages(path)) if is_book else _markdown_files(path)
    if not names:
        raise InvalidInput(f"{path} holds no Markdown file; name the file to import")
    beside = set(names)
    for name in names:
        with source.skipping(name, ""):
            _read_file(source, path / name, name, beside, is_book)
    return source


def _markdown_files(root: Path) -> list[str]:
    names: list[str] = []
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        pages = (name for name in sorted(files) if name.lower().endswith((".md", ".markdown")) and name[0] != ".")
        names += [Path(folder, name).relative_to(root).as_posix() for name in pages if Path(folder, name).is_file()]
        if len(names) > MAX_FILES:
            raise InvalidInput(f"{root} holds more than {MAX_FILES:,} Markdown files, which is the limit")
    return names


def _read_file(source: Source, path: Path, name: str, beside: Collection[str] = (), is_page: bool = False) -> None:
    try:
        with open(path, "rb") as file:
            content, modified = file.read(MAX_PAGE_BYTES + 1), os.fstat(file.fileno()).st_mtime
        if len(content) > MAX_PAGE_BYTES:
            raise InvalidInput(f"{name} has more than {MAX_PAGE_BYTES:,} bytes, which is the limit")
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    text = utf8_text(name, content).removeprefix(BOM)
    if not text.strip():
        raise InvalidInput(f"{name} is empty")
    if not beside and (document := json_in(text)):
        read_json(source, name, document)
        return
    text = re.sub(r"\r\n?", "\n", text)
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        source.skip(f"{name}, line {line}", "", "the block that `memoir export` wrote")
    text = BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
    if is_page or is_own_markdown(text):
        stem, archived = place_of(f"{ARCHIVE}/{path.stem}.md" if path.parent.name == ARCHIVE else f"{path.stem}.md")
        read_own_markdown(source, name, text, stem, archived)
    else:
        # Unpacked archives can carry no date at all.
        read_markdown(source, name, text, modified if modified > 1e9 else source.now, beside)
