"""`Memoir.hosts`: putting memoir into an agent host's settings, taking it out again, and checking on it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.errors import MemoirError
from memoir.hosts import all_hosts, find_host
from memoir.hosts.host import Host
from memoir.hosts.setup.command import Command
from memoir.hosts.setup.plan import Fault, Plan
from memoir.store.layout import Layout, default_book
from memoir.store.settings import Settings
from memoir.store.state import HOOK_RAN
from memoir.text.plain_data import fields_of
from memoir.text.times import iso

_LONG_TURN = 2 * 3600  # seconds for which a host may write without calling a hook that leaves a mark


class HostState(NamedTuple):
    host: str
    present: bool  # its program is on the PATH
    installed: bool
    book: Path | None  # the book that its hooks use
    faults: list[Fault]
    last_ran: str = ""  # when one of its hooks last did, for this book

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Installer:
    def __init__(self, book: Path, settings: Settings) -> None:
        self._book, self._settings = book, settings

    def install(self, host: str, *, dry_run: bool = False, own_memory: bool | None = None) -> Plan:
        """Give the host this book. Returns the changes to its files; if one is refused, none is made.

        With `own_memory=False` the host's own memory is switched off, until that is True or memoir is uninstalled.
        """
        target, command = find_host(host), Command.for_book(self._book)
        plan = plan_for(target, command, self._settings["pet"], own_memory)
        if target.has_plugin():
            plan.notes.append("memoir's plugin is on as well. It now stands aside, so nothing runs twice.")
        return _carried_out(plan, dry_run)

    def uninstall(self, host: str, *, dry_run: bool = False) -> Plan:
        """Take memoir out of the host. The book stays."""
        target = find_host(host)
        plan = plan_for(target, None)
        if target.has_plugin():
            plan.notes.append(f"memoir's plugin is still on; take it out with {target.title}'s plugin manager.")
        return _carried_out(plan, dry_run)

    def is_installed(self, host: str) -> bool:
        """Whether `install` has given the host its hooks, for any book."""
        with suppress(MemoirError):
            return find_host(host).installed() is not None
        return False

    def refresh(self) -> list[str]:
        """Once the companion is on, give its commands to the hosts that use this book. Returns their titles."""
        changed = []
        for host in all_hosts() if self._settings["pet"] else ():
            with suppress(MemoirError):  # `doctor` names a host's file that cannot be read
                command = host.installed()
                if command and _book_of(command).resolve() == self._book.resolve():
                    command = Command.for_book(self._book)._replace(book=command.book)
                    plan = plan_for(host, command, with_companion=True)
                    if plan.edits != plan_for(host, command).edits:
                        plan.apply()
                        changed.append(host.title)
        return changed

    def inspect(self) -> list[HostState]:
        return inspect_hosts(self._book)

    def mcp_settings(self) -> dict[str, Any]:
        """What any other MCP client needs in its settings."""
        return {"mcpServers": {"memoir": Command.for_book(self._book).server(hooks=False)}}


def plan_for(host: Host, command: Command | None, with_companion: bool = False, own_memory: bool | None = None) -> Plan:
    """The changes that make the host call this command or, with None, take memoir out."""
    changes = Plan(with_companion=with_companion, own_memory=own_memory)
    host.plan(changes, command)
    if own_memory is not None and not host.own_memory_switch:
        changes.notes.append(
            f"memoir cannot switch a memory built into {host.title} on or off, so that stays as it is."
        )
    return changes


def inspect_hosts(root: Path) -> list[HostState]:
    """For each host, whether memoir is installed there, and what keeps it from serving the book at `root`."""
    return [_inspect(host, root) for host in all_hosts()]


def _carried_out(plan: Plan, dry_run: bool) -> Plan:
    if not dry_run:
        plan.apply()
    return plan


def _book_of(command: Command) -> Path:
    return Path(command.book) if command.book else default_book()


def _inspect(host: Host, root: Path) -> HostState:
    again, mark = f"run `memoir install {host.name}`", HOOK_RAN.path(Layout(root), host.name)
    book, faults, last_ran = None, [], mark.stat().st_mtime if mark.exists() else 0.0
    try:
        if command := host.installed():
            book = _book_of(command)
            faults += [Fault(problem, again) for problem in _problems_of(command, host)]
        elif host.has_plugin():
            book = default_book()
            if not shutil.which("memoir"):
                faults.append(Fault(f"memoir's plugin in {host.title} finds no `memoir` on the PATH", again))
        if book:
            if book.resolve() != root.resolve():
                faults.append(Fault(f"{host.title} uses another book, {book}", f"to use this one, {again}"))
            faults += host.faults()
            if not faults and Settings(Layout(root))["enabled"]:
                faults += _unheeded(host, last_ran)
    except MemoirError as error:
        faults.append(Fault(str(error), f"then {again}"))
    is_present = shutil.which(host.program) is not None
    return HostState(host.name, is_present, book is not None, book, faults, iso(last_ran) if last_ran else "")


def _problems_of(command: Command, host: Host) -> list[str]:
    ours = Command.for_book(_book_of(command))._replace(book=command.book)
    if gone := [
        path for path in command.quick or command.launcher[:1] if not (os.path.exists(path) or shutil.which(path))
    ]:
        return [f"{host.title} calls {gone[0]}, which is gone"]
    if not command.quick:
        return [f"{host.title} has no hooks for tool calls, so it gets no reminders"]
    # What another installation of memoir has written is for that one to judge.
    edits = plan_for(host, ours).edits if command.quick == ours.quick else []
    return [f"memoir's part of {edit.path} is missing or out of date" for edit in edits[:1]]


def _unheeded(host: Host, last_ran: float) -> list[Fault]:
    """Whether the host has been used since its hooks were written, and has not called them."""
    with suppress(OSError):
        used = host.last_used()
        if used > max(host.hooks_file().stat().st_mtime, last_ran and last_ran + _LONG_TURN):
            since = f"since {iso(last_ran)}" if last_ran else "yet"
            remedy = f"restart {host.title}; if that does not help, look in its log for why it skips them"
            return [Fault(f"{host.title} was used at {iso(used)}, but none of memoir's hooks has run {since}", remedy)]
    return []
