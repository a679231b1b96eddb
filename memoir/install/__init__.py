"""Putting memoir into an agent host's settings, taking it out again, and checking on it."""

import shutil
from pathlib import Path
from typing import NamedTuple, Protocol

from memoir.errors import MemoirError
from memoir.install import claude_code, codex, dsh, gemini
from memoir.install.command import Command
from memoir.install.plan import Fault, Plan
from memoir.store.layout import default_book


class Host(Protocol):
    """What each host's module has."""

    NAME: str
    TITLE: str
    PROGRAM: str

    def history(self) -> Path:
        """The folder of its transcripts."""

    def installed(self) -> Command | None:
        """What its hooks call."""

    def faults(self) -> list[Fault]:
        """What, in the host's own settings, keeps memoir from working."""

    def plan(self, command: Command | None) -> Plan:
        """The changes that install this command, or with None take memoir out."""


HOSTS: dict[str, Host] = {"claude-code": claude_code, "dsh": dsh, "codex": codex, "gemini": gemini}


class HostState(NamedTuple):
    host: str
    present: bool  # its program is on the PATH
    installed: bool
    book: Path | None  # the book that its hooks use
    faults: list[Fault]


def inspect_hosts(root: Path) -> list[HostState]:
    """For each host, whether memoir is installed there, and what keeps it from serving the book at `root`."""
    return [_inspect(host, root) for host in HOSTS.values()]


def _inspect(host: Host, root: Path) -> HostState:
    present, again = shutil.which(host.PROGRAM) is not None, f"run `memoir install {host.NAME}`"
    book, faults = None, []
    try:
        if command := host.installed():
            book = Path(command.book) if command.book else default_book()
            if not shutil.which(command.launcher[0]):
                faults.append(Fault(f"{host.TITLE} calls {command.launcher[0]}, which is gone", again))
            elif edits := host.plan(command).edits:
                faults.append(Fault(f"memoir's part of {edits[0].path} is missing or out of date", again))
            if book.resolve() != root.resolve():
                faults.append(Fault(f"{host.TITLE} uses another book, {book}", f"to use this one, {again}"))
            faults += host.faults()
    except MemoirError as error:
        faults.append(Fault(str(error), f"then {again}"))
    return HostState(host.NAME, present, book is not None, book, faults)
