"""Moving a book between machines and programs, and erasing an entry from it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memoir.api.memoir import Memoir
from memoir.cli.shared import (
    DryRun,
    Json,
    Project,
    entry_line,
    is_interactive,
    open_book,
    print_changes,
    print_json,
    printable,
    printable_lines,
    tell,
    warn_of_problems,
)
from memoir.errors import Refused

if TYPE_CHECKING:
    from memoir import Imported, PurgePlan

_SHOWN_ENTRIES = 100


def import_(
    path: Annotated[Path, typer.Argument(help="Another memory's file, or a folder of Markdown files.")],
    category: Annotated[str, typer.Option(help="Put everything in this category.")] = "",
    conf: Annotated[str, typer.Option(help="high, med or low. Use high for a file that you wrote yourself.")] = "",
    project: Project = None,
    everywhere: Annotated[bool, typer.Option("--everywhere", help="Tie nothing to a repository.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Move in from another memory. Running it twice adds nothing twice."""
    if project and everywhere:
        raise typer.BadParameter("give --project or --everywhere, not both")
    memory = open_book()
    report = memory.import_(path, category=category, conf=conf, project=project, everywhere=everywhere, dry_run=dry_run)
    if as_json:
        print_json(report.to_dict())
    else:
        _print_import(report, dry_run)
    warn_of_problems(memory)
    if dry_run:
        tell(f"Would add {_counts(report)}. Nothing was changed.")
    elif (report.added or report.outdated) and memory.history.enabled:
        tell(f"Added {_counts(report)}. `memoir undo` takes it back.")
    else:
        tell(f"Added {_counts(report)}.")


def _print_import(report: Imported, dry_run: bool) -> None:
    shown = report.added if dry_run else report.added[:_SHOWN_ENTRIES]
    for entry in shown:
        typer.echo(f"{'add' if dry_run else 'added':<8} {entry_line(entry)}")
    if hidden := len(report.added) - len(shown):
        print(f"and {hidden} more")
    for entry in report.outdated:
        verbs = ("archive", "archived") if entry.archived else ("replace", "replaced")
        typer.echo(f"{verbs[0] if dry_run else verbs[1]:<8} {entry_line(entry)}")
    for where, text, reason in report.skipped:
        print(printable(f"skipped {where}: {reason}: {text}" if text else f"skipped {where}: {reason}"))


def _counts(report: Imported) -> str:
    counts = f"{len(report.added)} from {report.format or 'nothing'}"
    if archived := sum(entry.archived for entry in report.added):
        counts += f", {archived} of them to the archive"
    counts += f"; {len(report.skipped)} skipped"
    if report.known:
        counts += f", {report.known} of them as already there"
    if report.outdated:
        counts += f"; {len(report.outdated)} from an earlier import are no longer in it"
    return counts


def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A new file. Default: stdout.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="One Markdown file; the default for FILE.md.")] = False,
    block: Annotated[bool, typer.Option("--block", help="A marked block in FILE, such as AGENTS.md.")] = False,
    keep: Annotated[bool | None, typer.Option(help="Keep that block current from now on.", show_default=False)] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Write out the book and its archive, as JSON unless you ask for Markdown."""
    if [markdown, block, as_json].count(True) > 1 or (block and not file) or (keep is not None and not block):
        raise typer.BadParameter("give one of --json, --markdown or FILE --block; --keep goes with --block")
    memory = open_book()
    warn_of_problems(memory)
    if file is None:
        print(printable_lines(memory.export(markdown=markdown, project=project)), end="")
    elif block:
        kept = memory.export_block(file, keep=keep, project=project)
        tell(f"Wrote the block in {file}; " + ("memoir keeps it current." if kept else "--keep would keep it current."))
    else:
        memory.export(file, markdown=markdown or (file.suffix.lower() == ".md" and not as_json), project=project)
        tell(f"Wrote {file}.")


def share(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Entries of this repository's project.")],
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: its instructions file, or AGENTS.md.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add project entries to the repository's instructions file, for your team."""
    shared = open_book().share(*ids, to=to)
    if as_json:
        print_json(shared.to_dict())
    else:
        for word, entries in (("added", shared.added), ("present", shared.present)):
            for entry in entries:
                typer.echo(f"{word:<8} {entry_line(entry, with_place=False)}")
    for entry in shared.added:
        if entry.until:
            tell(f"{entry.id} ends after {entry.until}, but its line stays until you delete it.")
    file = printable(shared.file)
    tell(f"Wrote {file}. Read it over and commit it." if shared.added else f"{file} has that already.")


def sync(
    remote: Annotated[str, typer.Argument(metavar="[REMOTE]", help="A git URL or path. It is remembered.")] = "",
    as_json: Json = False,
) -> None:
    """Merge the book with its copies on other machines, through a git remote."""
    from memoir.book.changes import tally

    report = open_book().sync(remote, interactive=is_interactive())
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
    if report.settings:
        values = ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in report.settings.items())
        moved.append(f"Settings: {values}.")
    quiet = f"Changed: {', '.join(report.files)}." if report.files else "Nothing new."
    tell(printable(f"Synced with {report.remote}. {' '.join(moved) or quiet}"))
    if report.conflicts:
        tell("These were changed on two machines. Of each pair, `memoir forget` the text that you do not want:")
        tell("\n".join(f"  {entry_line(entry)}" for entry in report.conflicts))


def purge_entry(memory: Memoir, id_or_text: str, yes: bool, as_json: bool) -> None:
    """`forget --purge`, for an entry of the book or of its history, or for any text."""

    def confirm(plan: PurgePlan) -> bool:
        _describe_purge(plan)
        if yes:
            return True
        if not is_interactive():
            raise Refused("nothing was purged; add --yes to confirm")
        return typer.confirm("Purge it?", err=True)

    purged = memory.purge(id_or_text, confirm=confirm)
    if as_json:
        print_json(purged.to_dict())
    tell(f"Purged {purged.id}." if purged.id else "Purged.")
    for file in purged.shared:
        tell(f"`memoir share` wrote it to {printable(file)}; remove it there, and mind that repository's history.")
    for file in [file for file in purged.remaining if file not in purged.shared]:
        tell(f"{printable(file)} still has these words; memoir leaves it for you to edit.")


def _describe_purge(plan: PurgePlan) -> None:
    purging = f"Purging {plan.entry.id}".strip()
    tell(f"{purging} erases these words from the book, its history, conversations and state, for good:")
    for text in plan.words:
        tell(f"  {printable(text)}")
    tell(
        "It cannot reach remotes, other machines, backups, exports, your agent's own transcripts or a model's provider."
    )
    if plan.remote:
        tell(
            f"The next sync removes the entry from {printable(plan.remote)} and your other machines, but not from their"
            " histories. For that, purge on each machine too, then empty the remote and sync again."
        )
