"""`memoir install` and `memoir uninstall`."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memoir.api import Memoir
from memoir.cli.shared import DryRun, Json, chosen_directory, is_interactive, open_book, print_json, printable, tell
from memoir.errors import NotFound
from memoir.store.layout import list_pages, locate, make_default

if TYPE_CHECKING:
    from memoir.install import Host
    from memoir.install.plan import Plan

_NAMES = "claude-code, dsh, codex or gemini"
_OTHER = "mcp"


def install(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}; {_OTHER} prints the settings for any other client.")],
    dry_run: DryRun = False,
    adopt: Annotated[
        bool | None, typer.Option("--adopt/--no-adopt", help="With dsh: take over the book of dsh-living-memoir.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give an agent host memoir's hooks and tools."""
    from memoir.install.command import Command

    if adopt and host.lower() != "dsh":
        raise typer.BadParameter("--adopt is for dsh")
    memory = open_book()
    if host.lower() == _OTHER:
        print_json({"mcpServers": {"memoir": Command.for_book(memory.path).server(hooks=False)}})
        return tell("Add this to your client's MCP settings. Without hooks, only what the model notes is remembered.")
    target = _host(host)
    # Whatever can be refused is refused before anything changes.
    memory.settings.to_dict()
    plan = target.plan(Command.for_book(memory.path))
    if target.NAME == "dsh" and adopt is not False and (root := _adopt(memory, adopt, dry_run)):
        memory = Memoir(root, who="cli")
        # Unless --dir named it, the adopted book is the default one.
        plan = target.plan(Command.for_book(root)._replace(book=root.as_posix() if _is_named(root) else ""))
    _carry_out(target, plan, dry_run, as_json)
    if dry_run:
        return None
    done = f"Installed. Restart {target.TITLE} to" if plan.edits else f"Nothing to change: {target.TITLE} is set to"
    tell(f"{done} use the book at {printable(str(memory.path))}.")
    _tell_what_is_left(target, memory)
    return None


def uninstall(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}.")], dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take memoir out of an agent host. The book stays."""
    target = _host(host)
    plan = target.plan(None)
    _carry_out(target, plan, dry_run, as_json)
    if not dry_run:
        tell(f"Uninstalled from {target.TITLE}. The book stays." if plan.edits else f"memoir is not in {target.TITLE}.")


def _host(name: str) -> Host:
    from memoir.install import HOSTS

    if name.lower() not in HOSTS:
        raise typer.BadParameter(f"{name!r} is not {_NAMES}; for any other client, see `memoir install {_OTHER}`")
    return HOSTS[name.lower()]


def _carry_out(host: Host, plan: Plan, dry_run: bool, as_json: bool) -> None:
    if not dry_run:
        plan.apply()
    if as_json:
        changes = [{"path": str(edit.path), "action": edit.action, "diff": edit.diff} for edit in plan.edits]
        print_json({"host": host.NAME, "changes": changes})
    else:
        for edit in plan.edits:
            print(f"{edit.action} {printable(str(edit.path))}" + f"\n{edit.diff}" * dry_run)
    for note in plan.notes:
        tell(note)
    if dry_run:
        tell("A dry run: nothing was changed." if plan.edits else "Nothing to change.")


def _tell_what_is_left(host: Host, memory: Memoir) -> None:
    from memoir.hosts.headless import PROGRAMS
    from memoir.llm import HOST_PREFIX

    if not shutil.which(host.PROGRAM):
        tell(f"The program {host.PROGRAM} is not on this PATH; the settings are ready for it.")
    if not memory.settings["model"]:
        model = HOST_PREFIX + host.NAME
        offer = f"{host.TITLE}'s own model can rewrite the book with no API key, on your allowance."
        if host.NAME not in PROGRAMS:
            tell("No model is set, so only plain statements are remembered. Choose one: `memoir models`")
        elif not is_interactive():
            tell(f"No model is set. {offer} To use it: `memoir config set model {model}`")
        elif typer.confirm(f"{offer} Use it?", default=True, err=True):
            memory.settings.set("model", model)
    if host.history().is_dir():
        tell(f"To begin with what you have said so far: `memoir ingest {printable(str(host.history()))}`")
    for problem, remedy in host.faults():
        tell(f"Left to you: {printable(problem)}; {printable(remedy)}.")


def _is_named(root: Path) -> bool:
    return chosen_directory() is not None and locate(chosen_directory()) == root


def _adopt(current: Memoir, wanted: bool | None, dry_run: bool) -> Path | None:
    """The book of dsh-living-memoir, if the user wants it. It stays where it is, and becomes the default book."""
    from memoir.install import dsh
    from memoir.install.old_plugin import find_old_book

    old = find_old_book(dsh.home())
    if old is None and wanted:
        raise NotFound(f"there is no book of dsh-living-memoir in {dsh.home()}")
    if old is None or (not wanted and old.is_adopted):
        return None
    place = printable(str(old.root))
    offer = f"dsh-living-memoir has a book at {place}."
    if not wanted and (dry_run or not is_interactive()):
        tell(f"{offer} To make it your book, with its settings: `memoir install dsh --adopt`")
        return None
    if not wanted and not typer.confirm(f"{offer} Make it your book, with its settings?", default=True, err=True):
        return None
    if not dry_run:
        memory = Memoir(old.root, who="cli")
        memory.settings.update(old.settings)
        if memory.settings["enabled"]:
            with memory._change("Adopt the book of dsh-living-memoir"):
                pass
        if not _is_named(old.root):
            make_default(old.root)
    settings = "".join(f"\n  {key} = {printable(str(value))}" for key, value in old.settings.items())
    tell(f"{'Would adopt' if dry_run else 'Adopted'} the book at {place}.{settings}")
    for cause in old.left_out:
        tell(f"Not carried over: {printable(cause)}")
    if current.path != old.root and list_pages(current.path):
        tell(f"Your earlier book stays. To bring its entries in: `memoir import {printable(str(current.path))}`")
    if not dry_run and not _is_named(old.root) and locate() != old.root:
        tell("MEMOIR_DIR names another book, and outranks the default; unset it.")
    return old.root
