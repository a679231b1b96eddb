"""From conversation to book, and what of that waits for review."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from memoir import Memoir, Report, RewriteFailed
from memoir.api.doors import require_enabled
from memoir.book.changes import tally
from memoir.cli.shared import (
    DryRun,
    Json,
    Project,
    is_interactive,
    open_book,
    print_book,
    print_changes,
    print_json,
    print_review,
    printable_lines,
    takes_text,
    tell,
    text_of,
    warn_of_problems,
)

_CALLS_UNASKED = 20

_ALL = "all"


def ingest(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE|FOLDER|-", help="A plain conversation, a host's transcripts, or a chat export."),
    ],
    session: Annotated[str, typer.Option(help="The session that it belongs to. Default: the file's own.")] = "",
    project: Project = None,
    since: Annotated[str, typer.Option(metavar="WHEN", help="Only from then on: a date, `yesterday` or `7d`.")] = "",
    keep: Annotated[bool, typer.Option("--keep", help="Keep conversations for `search`, now and from now on.")] = False,
    rewrite: Annotated[
        bool | None, typer.Option(help="Rewrite the book from it. Default: yes; a terminal asks before many calls.")
    ] = None,
    dry_run: DryRun = False,
    show: Annotated[bool, typer.Option("--show", help="Print the book afterwards.")] = False,
    as_json: Json = False,
) -> None:
    """Read what is new in a conversation, and rewrite the book now."""
    memory = open_book()
    if rewrite is False and not (keep or memory.settings["keepConversations"]):
        raise typer.BadParameter("--no-rewrite only keeps conversations, and those are not kept; add --keep")
    is_declined = False

    def confirm(calls: int) -> bool:
        nonlocal is_declined
        if rewrite is None and calls > _CALLS_UNASKED and is_interactive():
            is_declined = not typer.confirm(f"Make about {calls} model calls? (--since reads less)", err=True)
        return rewrite is not False and not is_declined

    with _failure_shown(as_json):
        report = memory.ingest(
            sys.stdin.buffer if file == "-" else file,
            session=session,
            dry_run=dry_run,
            progress=tell,
            project=project,
            since=since,
            keep=keep,
            confirm=confirm,
        )
    _print_report(report, as_json)
    if rewrite is False or is_declined:
        tell("The book was not rewritten. Running `memoir ingest` on it again does that.")
    else:
        _tell_outcome(memory, report, dry_run)
        if project and not report.messages:
            tell("--project does not move what was read before. `memoir move ID PAGE` moves an entry.")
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
    with _failure_shown(as_json):
        report = memory.rewrite(dry_run=dry_run, translate=translate, progress=tell)
    _print_report(report, as_json)
    _tell_outcome(memory, report, dry_run)


@takes_text
def context(
    message: Annotated[str, typer.Argument()] = "",
    session: Annotated[str, typer.Option(help="Leave out what this session was given, and mark the rest.")] = "",
    run: Annotated[str, typer.Option(metavar="COMMAND", help="Print what this command would bring instead.")] = "",
    error: Annotated[str, typer.Option(metavar="TEXT", help="Print what this output would bring instead.")] = "",
    path: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Print what this file would bring.")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print what an agent in this folder would be given."""
    memory = open_book()
    require_enabled(memory.settings)
    if message and (run or error or path):
        raise typer.BadParameter("give either a message or --run, --error and --path")
    given = memory.preview(
        text_of(message),
        project=project or os.getcwd(),
        session=session,
        command=run,
        output=error or None,
        paths=path or (),
    )
    warn_of_problems(memory)
    if as_json:
        print_json(given.to_dict())
    elif text := given.reply or given.stop or given.text:
        print(printable_lines(text))
    else:
        tell("An agent in this project would be given nothing.")


@contextmanager
def _failure_shown(as_json: bool) -> Iterator[None]:
    """If the rewrite fails, first print what it had written by then."""
    try:
        yield
    except RewriteFailed as failure:
        _print_report(failure.report, as_json)
        raise


def _tell_outcome(memory: Memoir, report: Report, dry_run: bool) -> None:
    warn_of_problems(memory)
    if not report.messages and not report.calls:
        tell("Nothing new to read for the book. `memoir log` shows what earlier conversation gave.")
        return
    cost = f", ${report.cost:.4f}" if report.cost else ""
    spend = f" ({report.tokens_in:,} tokens in, {report.tokens_out:,} out{cost})" if report.calls else ""
    outcome = "Dry run: nothing was written." if dry_run else f"The book is in {memory.path}"
    tell(f"{tally(report.changes).capitalize() or 'No change'}{spend}. {outcome}")
    if report.held and not dry_run:
        tell(f"{len(report.held)} held until you say yes: `memoir review`")
    if not memory.settings["model"]:
        tell("No model is set, so the rules copied plain statements only. For a full rewrite see `memoir models`.")


def _print_report(report: Report, as_json: bool) -> None:
    if as_json:
        print_json(report.to_dict())
        return
    print_changes(report.changes, report.overruled)
    print_review(report.held)
    for handover in report.handovers:
        print(f"handover  {printable_lines(handover['text'])}")
    if report.diff:
        print(f"\n{printable_lines(report.diff)}", end="")


@takes_text  # the parser has no option that takes several values, so `_verdicts` reads these
def review(
    words: Annotated[list[str] | None, typer.Argument(metavar="[--accept ID...] [--reject ID...]")] = None,
    as_json: Json = False,
) -> None:
    """Show what a model changed of your words, and the proposals that wait for your yes.

    An item that is done is in the book: --accept clears it, and --reject restores the entry. An item that is held
    is not: --accept writes it, and --reject drops it. The id `all` stands for every item that is left.
    """
    pending = open_book().review
    for verdict, ids in _verdicts(words or []):
        settle = pending.accept if verdict == "accept" else pending.reject
        tell(f"{verdict.capitalize()}ed {len(settle(*ids))}.")
        if _ALL in ids and (left := len(pending.list())):
            tell(f"{left} could not be {verdict}ed, because the entry has changed since.")
    items = pending.list()
    if as_json:
        print_json([item.to_dict() for item in items])
    elif items:
        print_review(items)
        tell("`memoir review --accept ID...` agrees, and `--reject ID...` does not. The id `all` stands for each.")
    else:
        tell("There is nothing to review.")


def _verdicts(words: list[str]) -> list[tuple[str, list[str]]]:
    """`accept` and `reject`, as far as they are given, with their ids. The one for `all` comes last."""
    verdicts: dict[str, list[str]] = {}
    ids = None
    for word in " ".join(words).replace("=", " ").split():
        if word in ("--accept", "--reject"):
            ids = verdicts.setdefault(word.removeprefix("--"), [])
        elif word.startswith("-") or ids is None:
            raise typer.BadParameter(f"expected --accept ID... or --reject ID..., not {word!r}")
        else:
            ids.append(word)
    if not all(verdicts.values()):
        raise typer.BadParameter("--accept and --reject need the ids that `memoir review` lists, or `all`")
    if both := set(verdicts.get("accept", ())) & set(verdicts.get("reject", ())):
        raise typer.BadParameter(f"{both.pop()} cannot be both accepted and rejected")
    return sorted(verdicts.items(), key=lambda verdict: _ALL in verdict[1])
