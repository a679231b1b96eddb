"""Moving a book between machines and programs, and erasing an entry from it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from memoir.api import Memoir
from memoir.cli.shared import (
    DryRun,
    Json,
    entry_line,
    is_interactive,
    open_book,
    print_changes,
    print_json,
    printable,
    tell,
    warn_of_problems,
)
from memoir.errors import NotFound, Refused
from memoir.store.files import replace

_SHOWN_ENTRIES = 100


def import_(
    path: Annotated[Path, typer.Argument(help="A Markdown or JSON memory file, or a folder of Markdown files.")],
    category: Annotated[str, typer.Option(help="Put everything in this category.")] = "",
    conf: Annotated[str, typer.Option(help="high, med or low. Use high for a file that you wrote yourself.")] = "",
    everywhere: Annotated[bool, typer.Option("--everywhere", help="Do not tie a CLAUDE.md to its repository.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Move in from another memory. Running it twice adds nothing twice."""
    from memoir.transfer.importing import import_path

    memory = open_book()
    report = import_path(
        memory._layout,
        memory.settings,
        path,
        category=category,
        conf=conf,
        everywhere=everywhere,
        dry_run=dry_run,
        who="cli",
    )
    if as_json:
        print_json(report.to_dict())
    else:
        shown = report.added if dry_run else report.added[:_SHOWN_ENTRIES]
        for entry in shown:
            typer.echo(f"{'add' if dry_run else 'added':<8} {entry_line(entry)}")
        if hidden := len(report.added) - len(shown):
            print(f"and {hidden} more")
        for where, text, reason in report.skipped:
            print(printable(f"skipped {where}: {reason}" + f": {text}" * bool(text)))
    warn_of_problems(memory)
    archived = sum(entry.archived for entry in report.added)
    counts = f"{len(report.added)} from {report.format or 'nothing'}" + f", {archived} of them to the archive" * bool(
        archived
    )
    counts += f"; {len(report.skipped)} skipped" + f", {report.known} of them as already there" * bool(report.known)
    undo = " `memoir undo` takes it back." * (bool(report.added) and memory.history.enabled)
    tell(f"Would add {counts}. Nothing was changed." if dry_run else f"Added {counts}.{undo}")


def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A new file. Default: stdout.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="One Markdown file; the default for FILE.md.")] = False,
    block: Annotated[bool, typer.Option("--block", help="A marked block in FILE, such as AGENTS.md.")] = False,
    keep: Annotated[bool | None, typer.Option(help="Keep that block current from now on.", show_default=False)] = None,
    as_json: Json = False,
) -> None:
    """Write out the book and its archive, as JSON unless you ask for Markdown."""
    if markdown + block + as_json > 1 or (block and not file) or (keep is not None and not block):
        raise typer.BadParameter("give one of --json, --markdown or FILE --block; --keep goes with --block")
    memory = open_book()
    layout = memory._readable()
    warn_of_problems(memory)
    if block and file:
        from memoir.store.blocks import write_block

        kept = write_block(layout, memory.settings, file, keep)
        tell(f"Wrote the block in {file}; " + ("memoir keeps it current." if kept else "--keep would keep it current."))
        return tell("Whoever can read that file can read these memories: mind that before you commit it.")
    from memoir.transfer.exporting import export_json, export_markdown

    if markdown or (file and file.suffix.lower() == ".md" and not as_json):
        text = export_markdown(layout)
    else:
        text = json.dumps(export_json(layout), ensure_ascii=False, indent=2) + "\n"
    if not file:
        return print(text, end="")
    if file.exists():
        raise Refused(f"{file} exists; name a new file, or use --block to add the book to this one")
    replace(file, text.encode(errors="replace"))
    return tell(f"Wrote {file}.")


def sync(
    remote: Annotated[str, typer.Argument(metavar="[REMOTE]", help="A git URL or path. It is remembered.")] = "",
    as_json: Json = False,
) -> None:
    """Merge the book with its copies on other machines, through a git remote."""
    from memoir.book.changes import tally
    from memoir.sync.run import sync as run

    memory = open_book()
    report = run(memory._layout, memory.settings, remote, who="cli", interactive=is_interactive())
    if as_json:
        print_json(report.to_dict())
    else:
        print_changes(report.received)
    for problem in report.problems:
        tell(f"memoir: {printable(problem)}")
    moved = [
        f"{verb}: {tally(changes)}."
        for verb, changes in (("Received", report.received), ("Sent", report.sent))
        if changes
    ]
    quiet = f"Changed: {', '.join(report.files)}." if report.files else "Nothing new."
    tell(printable(f"Synced with {report.remote}. {' '.join(moved) or quiet}"))
    if report.conflicts:
        tell("These were changed on two machines. Of each pair, `memoir forget` the text that you do not want:")
        tell("\n".join(f"  {entry_line(entry)}" for entry in report.conflicts))


def purge_entry(memory: Memoir, id_or_text: str, yes: bool, as_json: bool) -> None:
    """`forget --purge`, for an entry of the book or of its history."""
    from memoir.history.purge import find_in_history, finish_interrupted_purge, plan_purge, purge
    from memoir.settings import require_enabled
    from memoir.store.edits import look_up

    require_enabled(memory.settings)
    layout = memory._readable()
    try:
        entry = look_up(layout, id_or_text, by_text=True)
    except NotFound:
        try:
            entry = find_in_history(layout, id_or_text)
        except NotFound:
            if finish_interrupted_purge(layout, id := id_or_text.strip().lower()):
                raise NotFound(f"nothing is left of {id} but its tombstone") from None
            raise
    plan = plan_purge(layout, entry)
    tell(f"Purging {entry.id} erases these words from the book, its history and all of memoir's state, for good:")
    tell("\n".join(f"  {printable(text)}" for text in dict.fromkeys([*plan.traces.wordings, *plan.traces.quotes])))
    tell(
        "It cannot reach remotes, other machines, backups, exports, your agent's own transcripts or a model's provider."
    )
    if plan.remote:
        tell(
            f"The next sync removes the entry from {printable(plan.remote)} and your other machines, but not from their"
            " histories. For that, purge on each machine too, then empty the remote and sync again."
        )
    if not yes and not is_interactive():
        raise Refused("nothing was purged; add --yes to confirm")
    if not yes and not typer.confirm("Purge it?", err=True):
        raise Refused("nothing was purged")
    remaining = purge(layout, memory.settings, plan, who="cli")
    if as_json:
        print_json({"id": entry.id, "remaining": remaining, "remote": plan.remote})
    tell(f"Purged {entry.id}.")
    for file in remaining:
        tell(f"{printable(file)} still has these words, outside that entry; memoir leaves it for you to edit.")
