"""A git remote, reached through a disposable copy of it in `.memoir/sync.git`."""

import os
import re
import time
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memoir.book.names import checked_name, name_key, place_of
from memoir.book.parser import Page
from memoir.errors import InvalidInput, StorageError
from memoir.store.changelog import is_versioned_page
from memoir.store.git import AUTHOR, Git, remove_repository
from memoir.store.journal import decoded, encoded
from memoir.store.layout import GITIGNORE, IGNORED, LISTS, ORDER, Layout, list_lines
from memoir.store.pages import MAX_PAGE_BYTES, page_of
from memoir.store.state import REMOTE
from memoir.text.secrets import mask
from memoir.text.sentences import shorten

Files = dict[str, str]  # text by path

_MAIN = "refs/heads/main"
_FORMAT_2 = "refs/heads/memoir-format-2"  # where a release put the books that had project pages; they stay there
_FETCHED, _OUTGOING = "refs/heads/main", "refs/heads/outgoing"  # in the copy
_CREDENTIALS = r"(?<=://)[^/\s]*(?=@)"
_MAX_ADDRESS_CHARS = 2000
FIRST_FILES = {GITIGNORE: "".join(f"{pattern}\n" for pattern in IGNORED)}  # what a clone needs to be a book


class Tree(NamedTuple):
    files: Files
    problems: dict[str, str]  # why a file is not taken, by path


def read_tree(git: Git, commit: str) -> Tree:
    """The pages and lists in a commit, and none for an empty name. Other files are not read."""
    blobs, problems = {}, {}
    listing = git.run("ls-tree", "-r", "-l", "-z", "--full-tree", commit) if commit else b""
    for record in listing.split(b"\0")[:-1]:
        about, _, name = record.partition(b"\t")
        mode, _, id, size = about.decode().split()
        path = os.fsdecode(name)
        if path in LISTS or (is_versioned_page(path) and not path.startswith("/")):
            if problem := _problem(path, mode, size):
                problems[path] = f"{path}: {problem}"
            else:
                blobs[path] = id
    contents = git.read_blobs(blobs.values()) if blobs else {}
    return Tree({path: decoded(contents[id]) or "" for path, id in blobs.items()}, problems)


def differing(one: Files, two: Files) -> set[str]:
    return {path for path in one.keys() | two.keys() if one.get(path) != two.get(path)}


def changes_between(before: Files, after: Files) -> dict[str, str | None]:
    """The new text of each file that differs; None for one that is deleted."""
    return {path: after.get(path) for path in sorted(differing(before, after))}


def lines_of(files: Files, path: str) -> list[str]:
    """The lines of `.order` or `.forgotten`."""
    return list_lines(encoded(files.get(path)), path)


@cache
def parsed(path: str, text: str) -> Page:
    """A page that must not be altered. One sync looks at each version several times, and then clears this cache."""
    return page_of(path, text)


def flaw(path: str, text: str | None) -> str:
    """Why the text cannot be read as a page, if it cannot."""
    try:
        if path not in LISTS and text is not None:
            parsed(path, text)
    except InvalidInput as error:
        return str(error)
    return ""


def usable(base: Files, ours: Files, theirs: Files, left_out: Iterable[str]) -> tuple[Files, Files, Files]:
    """The three books without these paths, and the base without what could not be read then and was mended since."""
    keys = set(map(name_key, left_out))
    base, ours, theirs = ({p: text for p, text in f.items() if name_key(p) not in keys} for f in (base, ours, theirs))
    sound = {p: text for p, text in base.items() if text == ours.get(p) == theirs.get(p) or not flaw(p, text)}
    return sound, ours, theirs


def _problem(path: str, mode: str, size: str) -> str:
    if not mode.startswith("100"):
        return "it is a link, not a file"
    if int(size) > MAX_PAGE_BYTES:
        return f"it has {int(size):,} bytes; the limit is {MAX_PAGE_BYTES:,}"
    if re.search(r"[\\\x00-\x1f\ud800-\udfff]", path) or len(os.fsencode(path.rpartition("/")[2])) > 255:
        return "its name is not safe"
    try:
        if os.name == "nt" and path not in LISTS:
            checked_name(place_of(path)[0])
    except InvalidInput:
        return "its name is not allowed on Windows"
    return ""


def checked_address(remote: str) -> str:
    """The remote as it is remembered: a URL as it is, a path made absolute."""
    address = remote.strip()
    if len(address) > _MAX_ADDRESS_CHARS or not re.fullmatch(r"(?!-|ext::|fd::)[^\x00-\x1f]+", address):
        raise InvalidInput(f"{shorten(shown(address), 80)!r} is not the address of a git repository")
    is_url = re.match(r"[^/\\]{2,}:", address) and not os.path.exists(address)
    return address if is_url else os.path.abspath(os.path.expanduser(address))


def shown(text: str) -> str:
    """The text without the user name, password or token that an address may carry."""
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", re.sub(f"{_CREDENTIALS}@", "", text))


class Remote:
    """Fetching from one remote and pushing to it. The caller holds the sync lock."""

    def __init__(self, layout: Layout, address: str, interactive: bool) -> None:
        if Path(address).resolve() in (layout.root.resolve(), layout.root.resolve() / ".git"):
            raise InvalidInput(f"{address} is this book itself")
        self.name = shown(address)
        self._layout, self._address, self._interactive = layout, address, interactive
        self.tip = ""  # the book's newest commit; empty if the remote is
        self._branch = _MAIN
        self.git = Git(layout, REMOTE.path(layout))
        try:
            self.git.run("rev-list", "--max-count=1", "--all")
            self.git.clear_stale_locks()
        except StorageError:
            Git.create_bare(layout, self.git.directory)

    def fetch(self) -> None:
        listing = self._online("reach", "ls-remote", "--symref", "--", self._address, "HEAD", "refs/heads/*")
        heads = {name: id for id, name in re.findall(r"(?m)^([0-9a-f]{40})\t(refs/heads/.+)$", listing)}
        if not heads:
            self._branch, self.tip = self._first_branch(), ""
            return
        default = re.findall(r"(?m)^ref: (.+)\tHEAD$", listing)
        self._branch = next(name for name in [_FORMAT_2, *default, _MAIN, *sorted(heads)] if name in heads)
        if heads[self._branch] != self.git.head():
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow")
            self._online("fetch from", "fetch", *options, "--", self._address, f"+{self._branch}:{_FETCHED}")
        self.tip = self.git.head()  # someone may have pushed since the listing
        if not self._is_book(self.tip):
            self.discard()
            raise InvalidInput(f"{self.name} holds something other than a book; use a new, empty repository")

    def commit(self, parent: str, files: Mapping[str, str | None], message: str) -> str:
        """A commit, not yet pushed, that writes or deletes these files."""
        stamp = "{NAME} <{EMAIL}> {time} +0000".format(**AUTHOR, time=int(time.time()))
        stream = [f"commit {_OUTGOING}\ncommitter {stamp}\n".encode(), data(message.encode())]
        if parent:
            stream.append(f"from {parent}\n".encode())
        for path, text in files.items():
            name = '"{}"'.format("".join(f"\\{byte:03o}" for byte in os.fsencode(path)))
            content = encoded(text)
            if content is None:
                stream.append(f"D {name}\n".encode())
            else:
                stream += [f"M 644 inline {name}\n".encode(), data(content)]
        self.git.run("fast-import", "--quiet", "--force", input=b"".join(stream))
        return self.git.text("rev-parse", _OUTGOING)

    def push(self, commit: str) -> None:
        options = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules")
        self._online("push to", "push", *options, "--", self._address, f"{commit}:{self._branch}")
        self.git.run("update-ref", _FETCHED, commit)
        self.tip = commit

    def keep_only(self, commit: str) -> None:
        """Drop the remote's past from this machine. Later fetches start from this commit."""
        (self.git.directory / "shallow").write_bytes(f"{commit}\n".encode())
        self.git.run("update-ref", "-d", _OUTGOING)
        self.git.drop_unreachable()

    def discard(self) -> None:
        remove_repository(self.git.directory)

    def _is_book(self, tip: str) -> bool:
        """Whether memoir has written to the remote, or it holds a book that its owner committed with git alone."""
        if self.git.run("rev-list", "--max-count=1", "--fixed-strings", f"--author=<{AUTHOR['EMAIL']}>", tip):
            return True
        names = os.fsdecode(self.git.run("ls-tree", "-z", "--name-only", tip)).split("\0")
        pages = (f"{tip}:{name}" for name in names if name.endswith(".md") and name.isprintable())
        return ORDER in names and any(b"<!-- memoir " in page for page in self.git.read_blobs(pages).values())

    def _first_branch(self) -> str:
        """The default branch of an empty remote, which git tells only to a clone. The book goes there."""
        probe = self.git.directory / "probe.git"
        remove_repository(probe)
        try:
            self._online("reach", "clone", "--quiet", "--bare", "--template=", "--", self._address, str(probe))
            return Git(self._layout, probe).text("symbolic-ref", "HEAD")
        finally:
            remove_repository(probe)

    def _online(self, verb: str, *arguments: str) -> str:
        """Run git against the remote. Its errors lose the credentials that they may repeat."""
        try:
            return self.git.run_online(*arguments, interactive=self._interactive).decode(errors="replace")
        except StorageError as error:
            cause = shown(str(error))
            for credentials in re.findall(_CREDENTIALS, self._address):
                secret = credentials.rpartition(":")[2]
                if self._address.lower().startswith("http") and secret:
                    cause = cause.replace(secret, "…").replace(unquote(secret), "…")
            cause = shorten(mask(cause), 300).rstrip(".")
            raise StorageError(f"could not {verb} {self.name}: {cause}; nothing is lost, sync again later") from None


def data(content: bytes) -> bytes:
    """The content as a `data` command of `git fast-import`."""
    return b"data %d\n%b\n" % (len(content), content)
