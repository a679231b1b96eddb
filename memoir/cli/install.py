"""`memoir install` and `memoir uninstall`."""

from __future__ import annotations

import re
import shlex
import shutil
import sys
import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memoir.api.memoir import Memoir
from memoir.cli.offers import Offer, offers_for, said_of_model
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


def _switch(name: str, help: str) -> Any:
    return typer.Option(f"--{name}/--no-{name}", help=help)


def install(
    host: Annotated[
        str, typer.Argument(help=f"{_NAMES}; else those that are found. {_OTHER} prints settings for any other client.")
    ] = "",
    dry_run: DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Take what would be offered, without asking.")] = False,
    adopt: Annotated[bool | None, _switch("adopt", "With dsh: take over the book of dsh-living-memoir.")] = None,
    keep: Annotated[bool | None, _switch("keep", "Keep conversations, so that they can be searched.")] = None,
    history: Annotated[bool | None, _switch("history", "Keep the host's earlier conversations too.")] = None,
    learn: Annotated[bool | None, _switch("learn", "Learn from failed commands and subagents' reports.")] = None,
    own_memory: Annotated[bool | None, _switch("own-memory", "Leave the host's own memory on.")] = None,
    as_json: Json = False,
) -> None:
    """Give agent hosts memoir's hooks and tools."""
    if adopt and host.lower() not in (adopters := [one.name for one in all_hosts() if one.predecessor]):
        raise typer.BadParameter(f"--adopt is for {' or '.join(adopters)}")
    if history and keep is False:
        raise typer.BadParameter("--history keeps conversations, which --no-keep forbids")
    memory = open_book()
    answers = {"keep": history or keep, "history": history, "learn": learn}
    answers["switch off"] = None if own_memory is None else not own_memory
    if host.lower() == _OTHER:
        print_json(memory.hosts.mcp_settings())
        if not dry_run:
            _switch_settings({name: answer for name, answer in answers.items() if answer is not None}, memory)
        tell("Add this to your client's MCP settings. Without hooks, only what the model notes is remembered.")
        return
    targets = [_host(host)] if host else _found_hosts(may_install=yes or dry_run or is_interactive())
    for target in targets:
        memory.hosts.install(target.name, dry_run=True)  # whatever can be refused is refused before any question
        if target.predecessor and adopt is not False:
            memory = _adopt(target, memory, adopt, dry_run)
    offers = {} if dry_run else offers_for(targets, memory, are_named=bool(host))
    chosen = _choose(offers, answers, memory, yes)
    targets = [target for target in targets if chosen.get(target.name, True)]
    # Passing over the offer for one host must not switch another's memory back on. Only the flag does that.
    own_memory = False if chosen.get("switch off") else own_memory or None
    plans = {one: memory.hosts.install(one.name, dry_run=dry_run, own_memory=own_memory) for one in targets}
    _show(plans, dry_run, as_json, as_list=not host)
    if not dry_run:
        _report(plans, memory)
        if chosen.get("model"):
            memory.settings.set("model", offers["model"].value)
        _carry_out(chosen, targets, memory)
        for problem, remedy in (fault for target in targets for fault in target.faults()):
            tell(f"Left to you: {printable(problem)}; {printable(remedy)}.")


def uninstall(
    host: Annotated[str, typer.Argument(help=f"{_NAMES}.")], dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take memoir out of an agent host. The book stays."""
    target = _host(host)
    plan = open_book().hosts.uninstall(target.name, dry_run=dry_run)
    _show({target: plan}, dry_run, as_json)
    if not dry_run:
        tell(f"Uninstalled from {target.title}. The book stays." if plan.edits else f"memoir is not in {target.title}.")


def _host(name: str) -> Host:
    if name.lower() not in NAMES:
        raise typer.BadParameter(f"{name!r} is not {_NAMES}; for any other client, see `memoir install {_OTHER}`")
    return find_host(name.lower())


def _found_hosts(may_install: bool) -> list[Host]:
    found = [host for host in all_hosts() if shutil.which(host.program)]
    if not found:
        raise NotFound(f"no agent host is on the PATH; name one of {_NAMES}", "no-host")
    if not may_install:
        raise typer.BadParameter(f"found {', '.join(host.name for host in found)}; name one, or pass --yes for all")
    return found


def _choose(offers: dict[str, Offer], answers: dict[str, bool | None], memory: Memoir, yes: bool) -> dict[str, bool]:
    """What is to be on or off, given the flags' `answers`. What nobody has decided is left out."""
    given = {name: answer for name, answer in answers.items() if answer is not None}
    if not (yes or is_interactive()):
        for offer in (offer for name, offer in offers.items() if name not in given and offer.command):
            tell(f"You could also: {printable(offer.text)} `{printable(offer.command)}`")
        return given
    chosen = _consistent({name: offer.is_default for name, offer in offers.items()} | given)
    while offers:
        _show_offers(offers, chosen, memory)
        asking = "Enter does this. Numbers switch a line, and n cancels"
        typed = "" if yes else typer.prompt(asking, default="", show_default=False, err=True).strip().lower()
        if typed in ("", "y", "yes"):
            break
        if typed in ("n", "no", "q"):
            raise typer.Abort
        for number, name in enumerate(offers, 1):
            if str(number) in re.findall(r"\d+", typed):
                chosen = _consistent(chosen | {name: not chosen[name]}, name)
    return chosen


def _consistent(chosen: dict[str, bool], switched: str = "") -> dict[str, bool]:
    """Each of these needs the one before it. The line that was `switched` last has its way."""
    chain = [name for name in ("keep", "history", "rewrite") if name in chosen]
    if switched in chain and chosen[switched]:
        return chosen | dict.fromkeys(chain[: chain.index(switched)], True)
    return chosen | {name: all(chosen[other] for other in chain[: at + 1]) for at, name in enumerate(chain)}


def _show_offers(offers: dict[str, Offer], chosen: dict[str, bool], memory: Memoir) -> None:
    width = min(shutil.get_terminal_size().columns, 100) - 1
    tell(f"\nYour book is at {printable(str(memory.path))}.")
    if "model" not in offers:
        tell(textwrap.fill(printable(said_of_model(memory)), width))
    for number, (name, offer) in enumerate(offers.items(), 1):
        head = f"{number:2} [{'x' if chosen[name] else ' '}] "
        tell(textwrap.fill(printable(offer.text), width, initial_indent=head, subsequent_indent=" " * len(head)))


def _show(plans: dict[Host, Plan], dry_run: bool, as_json: bool, as_list: bool = False) -> None:
    if as_json:
        described = [
            {
                "host": host.name,
                "changes": [{"path": str(e.path), "action": e.action, "diff": e.diff} for e in plan.edits],
            }
            for host, plan in plans.items()
        ]
        print_json(described if as_list else described[0])
    for plan in plans.values():
        for edit in () if as_json else plan.edits:
            print(f"{edit.action} {printable(str(edit.path))}")
            if dry_run:
                print(edit.diff)
        for note in plan.notes:
            tell(note)
    if dry_run:
        tell("A dry run: nothing was changed." if any(plan.edits for plan in plans.values()) else "Nothing to change.")


def _report(plans: dict[Host, Plan], memory: Memoir) -> None:
    for host, plan in plans.items():
        done = f"Installed. Restart {host.title} to" if plan.edits else f"Nothing to change: {host.title} is set to"
        tell(f"{done} use the book at {printable(str(memory.path))}.")
        if not shutil.which(host.program):
            tell(f"The program {host.program} is not on this PATH; the settings are ready for it.")
        if host.withheld_variables:
            withheld = " and ".join(host.withheld_variables)
            tell(f"{host.title} withholds {withheld} from hooks. For a model that needs one, set MEMOIR_API_KEY to it.")


def _switch_settings(chosen: dict[str, bool], memory: Memoir) -> None:
    for name, setting in {"keep": "keepConversations", "learn": "learnFromWork"}.items():
        if name in chosen:  # a no is stored too, so that it is not offered as a yes next time
            memory.settings.set(setting, chosen[name])


def _carry_out(chosen: dict[str, bool], hosts: list[Host], memory: Memoir) -> None:
    _switch_settings(chosen, memory)
    if not memory.settings["model"]:
        tell("No model is set, so only plain statements are remembered. Choose one: `memoir models`")
    if not memory.settings["enabled"]:
        return
    for host in hosts:
        if chosen.get("history"):
            _keep_history(host, memory, rewrites=chosen.get("rewrite", False))
        if chosen.get("import"):
            _import_own_memory(host, memory)


def _keep_history(host: Host, memory: Memoir, rewrites: bool) -> None:
    folder = host.history()
    if folder is None or not folder.is_dir():
        tell(f"{host.title} has no earlier conversations that memoir can read.")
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
    ingest = f"memoir ingest {printable(shlex.quote(str(folder)))}"
    if not rewrites:
        cost = f"about {counted(read.calls, 'call')} to {printable(memory.settings['model'])}"
        tell(f"Rewriting the book from them takes {cost}: `{ingest}`, or for the last month, with `--since 30d`")
        return
    try:
        memory.ingest(folder, since="30d", progress=tell)
    except ModelError as error:  # the installation stands, and its last hints are still due
        tell(f"The rewrite stopped: {printable(str(error))}. `{ingest} --since 30d` goes on from there.")
    else:
        tell("Done. `memoir list` prints the book.")


def _import_own_memory(host: Host, memory: Memoir) -> None:
    folders, added = host.own_memories(), 0
    for folder in folders:
        try:
            added += len(memory.import_(folder).added)
        except MemoirError as error:
            tell(f"Skipped: {printable(str(error))}")
    if folders:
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
