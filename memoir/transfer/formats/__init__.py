"""Readers of memory files. Each turns text into a `Source`, and knows nothing of the book.

This module chooses the reader. The content says which format a file has; its name does not.
"""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO

from memoir.book.names import ARCHIVE, place_of
from memoir.errors import InvalidInput
from memoir.store.blocks import BLOCK
from memoir.store.layout import ORDER, list_pages
from memoir.store.pages import MAX_PAGE_BYTES
from memoir.text.encoding import decode
from memoir.transfer.formats.agents import beside_codexs_memory, is_codex, is_hermes, read_codex, read_hermes
from memoir.transfer.formats.markdown import read_markdown
from memoir.transfer.formats.own import is_own_markdown, read_own_markdown
from memoir.transfer.formats.records import json_in, read_json
from memoir.transfer.formats.source import Source, without_codes

MAX_FILES = 10_000
_MARKDOWN = (".md", ".markdown", ".mdc")
_JSON = (".json", ".jsonl")
_CONVERSATIONS = r"(?i)(?:.*/)?conversations(?:(?:-\d+)?\.json|[^/]*\.zip)"  # in an export of ChatGPT or claude.ai
_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"  # how such files begin


def read_source(path: Path, now: float) -> Source:
    """A file, or the Markdown files under a folder. In a folder, a file that cannot be read is listed."""
    source = Source(now)
    if not path.is_dir():
        _read_file(source, path, path.name)
        return source
    is_book = (path / ORDER).is_file() and (path / ".memoir").is_dir()
    names = list(list_pages(path)) if is_book else _markdown_files(source, path)
    if not names:
        raise InvalidInput(f"{path} holds no Markdown file; name the file to import")
    beside = set(names)
    for name in names:
        try:
            _read_file(source, path / name, name, beside, is_book)
        except InvalidInput as error:
            source.skip(name, "", str(error))
            source.is_whole = False
    return source


def _markdown_files(source: Source, root: Path) -> list[str]:
    names: list[str] = []
    for folder, folders, files in os.walk(root):
        present = {name for name in (*folders, *files) if not name.startswith(".") and name != "node_modules"}
        for name in sorted(beside_codexs_memory(present)):
            source.skip(Path(folder, name).relative_to(root).as_posix(), "", "it is not Codex's distilled memory")
            present.remove(name)
        folders[:] = sorted(present.intersection(folders))
        pages = (name for name in sorted(present.intersection(files)) if name.lower().endswith(_MARKDOWN))
        names += [Path(folder, name).relative_to(root).as_posix() for name in pages if Path(folder, name).is_file()]
        if len(names) > MAX_FILES:
            raise InvalidInput(f"{root} holds more than {MAX_FILES:,} Markdown files, which is the limit")
    return names


def _read_file(source: Source, path: Path, name: str, beside: Collection[str] = (), is_page: bool = False) -> None:
    try:
        with open(path, "rb") as file:
            if _is_zip_of_conversations(file):
                raise InvalidInput(f"{name} holds conversations; `memoir ingest` reads those")
            content, modified = file.read(MAX_PAGE_BYTES + 1), os.fstat(file.fileno()).st_mtime
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    if len(content) <= MAX_PAGE_BYTES and content.startswith((_ZIP, _GZIP)):
        content = _unpacked(name, content)
    if len(content) > MAX_PAGE_BYTES:
        hint = "; if it holds conversations, `memoir ingest` reads those" if name.lower().endswith(_JSON) else ""
        raise InvalidInput(f"{name} has more than {MAX_PAGE_BYTES:,} bytes, which is the limit{hint}")
    text = decode(content, name)
    if not text.strip():
        raise InvalidInput(f"{name} is empty")
    if not beside and (document := json_in(text)):
        read_json(source, name, document)
        return
    text = without_codes(re.sub(r"\r\n?", "\n", text))
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        source.skip(f"{name}, line {line}", "", "the block that `memoir export` wrote")
    text = BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
    if is_page or is_own_markdown(text):
        stem, archived = place_of(f"{ARCHIVE}/{path.stem}.md" if path.parent.name == ARCHIVE else f"{path.stem}.md")
        read_own_markdown(source, name, text, stem, archived)
        return
    modified = modified if modified > 1e9 else source.now  # files from an archive can carry no date at all
    if is_hermes(text):
        read_hermes(source, name, text, modified)
    elif is_codex(text):
        read_codex(source, name, text, modified)
    else:
        read_markdown(source, name, text, modified, beside)


def _is_zip_of_conversations(file: IO[bytes]) -> bool:
    """By its list of files alone, since such a zip is often larger than an import may be."""
    if not file.seekable():
        return False
    names = []
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    file.seek(0)
    return any(re.fullmatch(_CONVERSATIONS, name) for name in names)


def _unpacked(name: str, content: bytes) -> bytes:
    """OpenMemory's export is a zip that holds `memories.json`, and the same again as gzipped JSON Lines."""
    try:
        if content.startswith(_GZIP):
            with gzip.open(io.BytesIO(content)) as packed:
                return packed.read(MAX_PAGE_BYTES + 1)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {member.rpartition("/")[2]: member for member in archive.namelist()}
            if "memories.json" not in members:
                raise InvalidInput(f"{name} is a zip, but not an export of OpenMemory; unpack it and import its files")
            with archive.open(members["memories.json"]) as member:
                return member.read(MAX_PAGE_BYTES + 1)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"{name} cannot be unpacked: {error}") from None
