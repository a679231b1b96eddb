"""Moving a book between machines and programs, and erasing an entry from it."""

from typing import Annotated

import typer

from memoir.cli.shared import Json, entry_line, is_interactive, open_book, print_changes, print_json, printable, tell


def sync(
    remote: Annotated[str, typer.Argument(metavar="[REMOTE]", help="A git URL or path. It is remembered.")] = "",
    as_json: Json = False,
) -> None:
    """Merge the book with its copies on other machines, through a git remote."""
    from memoir.book.changes import tally
    from memoir.transfer.sync import sync as run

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
