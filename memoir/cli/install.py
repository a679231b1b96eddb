"""`memoir install` and `memoir uninstall`."""

from __future__ import annotations

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memoir.api.memoir import Memoir
from memoir.cli.shared import DryRun, Json, chosen_directory, is_interactive, open_book, print_json, printable, tell
from memoir.errors import MemoirError, ModelError, NotFound
from memoir.hosts import NAMES, all_hosts, find_host
from memoir.hosts.host import Host
from memoir.text.sentences import counted

if TYPE_CHECKING:
    from memoir.hosts.setup.plan import Plan

_NAMES = f"{', '.join(NAMES[:-1])} or {NAMES[-1]}"
_OTHER = "mcp"
_SHOWN_SKIPPED = 5


def install(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}; {_OTHER} prints the settings for any other client.")],
    dry_run: DryRun = False,
    adopt: Annotated[
        bool | None, typer.Option("--adopt/--no-adopt", help="With dsh: take over the book of dsh-living-memoir.")
    ] = None,
    keep: Annotated[
        bool | None, typer.Option("--keep/--no-keep", help="Keep conversations, so that they can be searched.")
    ] = None,
    history: Annotated[
        bool | None, typer.Option("--history/--no-history", help="Keep the host's earlier conversations too.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give an agent host memoir's hooks and tools."""
    if adopt and host.lower() not in (adopters := [one.name for one in all_hosts() if one.predecessor]):
        raise typer.BadParameter(f"--adopt is for {' or '.join(adopters)}")
    if history and keep is False:
        raise typer.BadParameter("--history keeps conversations, which --no-keep forbids")
    memory = open_book()
    if host.lower() == _OTHER:
        print_json(memory.hosts.mcp_settings())
        if keep is not None and not dry_run:
            memory.settings.set("keepConversations", keep)
        tell("Add this to your client's MCP settings. Without hooks, only what the model notes is remembered.")
        return
    target = _host(host)
    if target.predecessor and adopt is not False:
        memory.hosts.install(target.name, dry_run=True)  # whatever can be refused is refused before the adoption
        memory = _adopt(target, memory, adopt, dry_run)
    plan = memory.hosts.install(target.name, dry_run=dry_run)
    _show(target, plan, dry_run, as_json)
    if dry_run:
        return
    done = f"Installed. Restart {target.title} to" if plan.edits else f"Nothing to change: {target.title} is set to"
    tell(f"{done} use the book at {printable(str(memory.path))}.")
    if not shutil.which(target.program):
        tell(f"The program {target.program} is not on this PATH; the settings are ready for it.")
    if not memory.settings["model"]:
        _offer_model(target, memory)
    _offer_to_keep(memory, True if history else keep)
    if memory.settings["enabled"]:
        if history is not False:
            _offer_history(target, memory, is_wanted=bool(history))
        _offer_own_memory(target, memory)
    for problem, remedy in target.faults():
        tell(f"Left to you: {printable(problem)}; {printable(remedy)}.")


def uninstall(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}.")], dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take memoir out of an agent host. The book stays."""
    target = _host(host)
    plan = open_book().hosts.uninstall(target.name, dry_run=dry_run)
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


def _agrees(question: str, default: bool = True) -> bool:
    return typer.confirm(question, default=default, err=True)


def _offer_model(host: Host, memory: Memoir) -> None:
    from memoir.llm.model import HOST_PREFIX

    if not host.has_model:
        tell("No model is set, so only plain statements are remembered. Choose one: `memoir models`")
        return
    model = HOST_PREFIX + host.name
    payer = printable(memory.models.payer(model)) or "paid by the account that it uses"
    offer = f"{host.title}'s own model can rewrite the book, {payer}."
    if not is_interactive():
        tell(f"No model is set. {offer} To use it: `memoir config set model {model}`")
    elif _agrees(f"{offer} Use it?"):
        memory.settings.set("model", model)


def _offer_to_keep(memory: Memoir, wanted: bool | None) -> None:
    if wanted is None and not memory.settings["keepConversations"]:
        offer = "memoir can keep your conversations on this machine, so that you and your agents can search them."
        if not is_interactive():
            tell(f"{offer} To have that: `memoir config set keepConversations true`")
        elif _agrees(f"{offer} Keep them?"):
            wanted = True
    if wanted is not None:
        memory.settings.set("keepConversations", wanted)


def _offer_history(host: Host, memory: Memoir, is_wanted: bool) -> None:
    """Keeping the earlier conversations costs nothing. Rewriting the book from them is a second question."""
    folder = host.history()
    if folder is None or not folder.is_dir():
        if is_wanted:
            tell(f"{host.title} has no earlier conversations that memoir can read.")
        return
    ingest = f"memoir ingest {printable(shlex.quote(str(folder)))}"
    if not is_wanted and not (memory.settings["keepConversations"] and is_interactive()):
        tell(f"To search what you have said so far, with no model call: `memoir install {host.name} --history`")
        tell(f"To rewrite the book from it: `{ingest}`")
        return
    if not is_wanted and not _agrees(f"Keep your earlier conversations in {host.title} too? No model is called."):
        return
    with typer.progressbar(length=100, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        read = memory.read_history([folder], progress=lambda done, of: bar.update(100 * done // max(of, 1) - bar.pos))
    for line in read.skipped[:_SHOWN_SKIPPED]:
        tell(printable(line))
    if more := read.skipped[_SHOWN_SKIPPED:]:
        tell(f"{len(more):,} more files were skipped.")
    kept = f"{counted(read.conversations, 'conversation')} with {counted(read.messages, 'message')}"
    tell(f"Kept {kept}. Try `memoir search WORDS`.")
    if not (read.calls and memory.settings["model"]):
        return
    calls = f"{counted(read.calls, 'call')} to {printable(memory.settings['model'])}"
    cost = f"Rewriting the book from them takes about {calls}."
    if not is_interactive():
        tell(f"{cost} To do that: `{ingest}`, or for the last month only, with `--since 30d`")
    elif _agrees(f"{cost} Do that now?", default=False):
        _rewrite_from(folder, memory, ingest)
    else:
        tell(f"To do it later for the last month only: `{ingest} --since 30d`")


def _rewrite_from(folder: Path, memory: Memoir, command: str) -> None:
    try:
        memory.ingest(folder, progress=tell)
    except ModelError as error:  # the installation stands, and its last hints are still due
        tell(f"The rewrite stopped: {printable(str(error))}. `{command}` goes on from there.")
    else:
        tell("Done. `memoir list` prints the book.")


def _offer_own_memory(host: Host, memory: Memoir) -> None:
    folders = host.own_memories()
    if not folders:
        return
    offer = f"{host.title} has a memory of its own in {len(folders)} of your projects."
    if not is_interactive():
        tell(f"{offer} To bring one in: `memoir import {printable(shlex.quote(str(folders[0])))}`")
    elif _agrees(f"{offer} Import it? Its files stay as they are."):
        added = 0
        for folder in folders:
            try:
                added += len(memory.import_(folder).added)
            except MemoirError as error:
                tell(f"Skipped: {printable(str(error))}")
        tell(f"Entries added: {added:,}. `memoir log` lists the imports, and `memoir undo` takes one back.")


def _adopt(host: Host, current: Memoir, wanted: bool | None, dry_run: bool) -> Memoir:
    """The book to install: that of the host's earlier plugin, if the user wants it. It stays where it is."""
    old = host.old_book()
    if old is None and wanted:
        raise NotFound(f"there is no book of {host.predecessor} in {host.title}")
    if old is None or (not wanted and old.is_adopted):
        return current
    place = printable(str(old.root))
    offer = f"{host.predecessor} has a book at {place}."
    if not wanted and (dry_run or not is_interactive()):
        tell(f"{offer} To make it your book, with its settings: `memoir install {host.name} --adopt`")
        return current
    if not wanted and not _agrees(f"{offer} Make it your book, with its settings?"):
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
