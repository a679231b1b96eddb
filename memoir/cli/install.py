"""`memoir install` and `memoir uninstall`."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING, Annotated

import typer

from memoir.api import Memoir
from memoir.cli.shared import DryRun, Json, chosen_directory, is_interactive, open_book, print_json, printable, tell
from memoir.errors import NotFound
from memoir.hosts import NAMES, all_hosts, find_host
from memoir.hosts.host import Host

if TYPE_CHECKING:
    from memoir.hosts.setup.plan import Plan

_NAMES = f"{', '.join(NAMES[:-1])} or {NAMES[-1]}"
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
    from memoir.installer import Installer

    if adopt and host.lower() not in (adopters := [one.name for one in all_hosts() if one.predecessor]):
        raise typer.BadParameter(f"--adopt is for {' or '.join(adopters)}")
    memory = open_book()
    if host.lower() == _OTHER:
        print_json(Installer(memory).mcp_settings())
        tell("Add this to your client's MCP settings. Without hooks, only what the model notes is remembered.")
        return
    target = _host(host)
    if target.predecessor and adopt is not False:
        Installer(memory).install(target.name, dry_run=True)  # whatever can be refused is refused before the adoption
        memory = _adopt(target, memory, adopt, dry_run)
    plan = Installer(memory).install(target.name, dry_run=dry_run)
    _show(target, plan, dry_run, as_json)
    if dry_run:
        return
    done = f"Installed. Restart {target.title} to" if plan.edits else f"Nothing to change: {target.title} is set to"
    tell(f"{done} use the book at {printable(str(memory.path))}.")
    _tell_what_is_left(target, memory)


def uninstall(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}.")], dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take memoir out of an agent host. The book stays."""
    from memoir.installer import Installer

    target = _host(host)
    plan = Installer(open_book()).uninstall(target.name, dry_run=dry_run)
    _show(target, plan, dry_run, as_json)
    if not dry_run:
        tell(f"Uninstalled from {target.title}. The book stays." if plan.edits else f"memoir is not in {target.title}.")


def _host(name: str) -> Host:
    if name.lower() not in NAMES:
        raise typer.BadParameter(f"{name!r} is not {_NAMES}; for any other client, see `memoir install {_OTHER}`")
    return find_host(name.lower())


def _show(host: Host, plan: Plan, dry_run: bool, as_json: bool) -> None:
    if as_json:
        changes = [{"path": str(edit.path), "action": edit.action, "diff": edit.diff} for edit in plan.edits]
        print_json({"host": host.name, "changes": changes})
    else:
        for edit in plan.edits:
            print(f"{edit.action} {printable(str(edit.path))}")
            if dry_run:
                print(edit.diff)
    for note in plan.notes:
        tell(note)
    if dry_run:
        tell("A dry run: nothing was changed." if plan.edits else "Nothing to change.")


def _tell_what_is_left(host: Host, memory: Memoir) -> None:
    if not shutil.which(host.program):
        tell(f"The program {host.program} is not on this PATH; the settings are ready for it.")
    if not memory.settings["model"]:
        _offer_model(host, memory)
    if host.history().is_dir():
        tell(f"To begin with what you have said so far: `memoir ingest {printable(str(host.history()))}`")
    for problem, remedy in host.faults():
        tell(f"Left to you: {printable(problem)}; {printable(remedy)}.")


def _offer_model(host: Host, memory: Memoir) -> None:
    from memoir.llm import HOST_PREFIX

    model = HOST_PREFIX + host.name
    offer = f"{host.title}'s own model can rewrite the book with no API key, on your allowance."
    if not host.has_model:
        tell("No model is set, so only plain statements are remembered. Choose one: `memoir models`")
    elif not is_interactive():
        tell(f"No model is set. {offer} To use it: `memoir config set model {model}`")
    elif typer.confirm(f"{offer} Use it?", default=True, err=True):
        memory.settings.set("model", model)


def _adopt(host: Host, current: Memoir, wanted: bool | None, dry_run: bool) -> Memoir:
    """The book to install: that of the host's earlier plugin, if the user wants it. It stays where it is."""
    old = host.old_book()
    if old is None and wanted:
        raise NotFound(f"there is no book of {host.predecessor} in {host.history().parent}")
    if old is None or (not wanted and old.is_adopted):
        return current
    place = printable(str(old.root))
    offer = f"{host.predecessor} has a book at {place}."
    if not wanted and (dry_run or not is_interactive()):
        tell(f"{offer} To make it your book, with its settings: `memoir install {host.name} --adopt`")
        return current
    if not wanted and not typer.confirm(f"{offer} Make it your book, with its settings?", default=True, err=True):
        return current
    adopted = Memoir(old.root, who="cli")
    # Unless --dir names it, it becomes the default book.
    becomes_default = not dry_run and not (chosen_directory() is not None and current.path == old.root)
    if not dry_run:
        adopted.settings.update(old.settings)
        if adopted.settings["enabled"]:
            adopted.init()
    if becomes_default:
        adopted.make_default()
    settings = "".join(f"\n  {key} = {printable(str(value))}" for key, value in old.settings.items())
    tell(f"{'Would adopt' if dry_run else 'Adopted'} the book at {place}.{settings}")
    for cause in old.left_out:
        tell(f"Not carried over: {printable(cause)}")
    if current.path != old.root and current.files.pages():
        tell(f"Your earlier book stays. To bring its entries in: `memoir import {printable(str(current.path))}`")
    if becomes_default and Memoir().path != old.root:
        tell("MEMOIR_DIR names another book, and outranks the default; unset it.")
    return current if dry_run else adopted
