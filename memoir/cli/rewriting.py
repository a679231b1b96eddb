"""From conversation to book, and from book to prompt."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from memoir import Memoir, Report, RewriteFailed
from memoir.book.changes import tally
from memoir.cli.shared import (
    DryRun,
    Json,
    Project,
    open_book,
    print_book,
    print_changes,
    print_json,
    printable_lines,
    takes_text,
    tell,
    text_of,
    warn_of_problems,
)
from memoir.settings import require_enabled


def ingest(
    file: Annotated[
        str, typer.Argument(metavar="FILE|FOLDER|-", help="A plain conversation, or a host's transcripts.")
    ],
    session: Annotated[str, typer.Option(help="The session that it belongs to. Default: the file's own.")] = "",
    dry_run: DryRun = False,
    show: Annotated[bool, typer.Option("--show", help="Print the book afterwards.")] = False,
    as_json: Json = False,
) -> None:
    """Read what is new in a conversation, and rewrite the book now."""
    memory = open_book()
    source = sys.stdin.buffer if file == "-" else file
    _report(
        memory,
        lambda: memory.ingest(source, session=session, dry_run=dry_run, progress=tell),
        dry_run,
        as_json,
    )
    if show and not as_json:
        print()
        print_book(memory, memory.list())


def rewrite(
    dry_run: DryRun = False,
    translate: Annotated[bool, typer.Option("--translate", help="Put the whole book into memoryLanguage.")] = False,
    as_json: Json = False,
) -> None:
    """Rewrite the book now with all the text that waits."""
    memory = open_book()
    _report(memory, lambda: memory.rewrite(dry_run=dry_run, translate=translate, progress=tell), dry_run, as_json)


@takes_text
def context(
    message: Annotated[str, typer.Argument()] = "",
    session: Annotated[str, typer.Option(help="Leave out what this session was given, and mark the rest.")] = "",
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print what an agent in this folder would be given."""
    memory = open_book()
    require_enabled(memory.settings)
    given = memory.preview(text_of(message), project=project or os.getcwd(), session=session)
    warn_of_problems(memory)
    if as_json:
        print_json(given.to_dict())
    elif text := given.reply or given.text:
        print(printable_lines(text))


def _report(memory: Memoir, run: Callable[[], Report], dry_run: bool, as_json: bool) -> None:
    try:
        report = run()
    except RewriteFailed as failure:
        _print_report(failure.report, as_json)
        raise
    _print_report(report, as_json)
    warn_of_problems(memory)
    if not report.messages and not report.calls:
        tell("Nothing new to read. `memoir log` shows what earlier conversation gave.")
        return
    cost = f", ${report.cost:.4f}" if report.cost else ""
    spend = f" ({report.tokens_in:,} tokens in, {report.tokens_out:,} out{cost})" if report.calls else ""
    outcome = "Dry run: nothing was written." if dry_run else f"The book is in {memory.path}"
    tell(f"{tally(report.changes).capitalize() or 'No change'}{spend}. {outcome}")
    if not memory.settings["model"]:
        tell("No model is set, so the rules copied plain statements only. For a full rewrite see `memoir models`.")


def _print_report(report: Report, as_json: bool) -> None:
    if as_json:
        print_json(report.to_dict())
        return
    print_changes(report.changes, report.overruled)
    if report.diff:
        print(f"\n{printable_lines(report.diff)}", end="")
