"""`memoir doctor`."""

from typing import Annotated

import typer

from memoir.cli.shared import Json, open_book, print_json, printable, tell
from memoir.store.layout import Layout


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without loss or cost.")] = False,
    call_model: Annotated[bool, typer.Option("--call-model", help="Try the model, for a few tokens.")] = False,
    as_json: Json = False,
) -> None:
    """Check the book, its history, the model and the hosts, and say how to mend what is wrong."""
    from memoir.doctor import examine

    memory = open_book()
    checks = examine(Layout(memory.path), memory.settings, fix, call_model)
    left = [finding for check in checks for finding in check.findings]
    if as_json:
        print_json({"ok": not left, "checks": [check.to_dict() for check in checks]})
    for check in () if as_json else checks:
        lines = [*check.notes, *(f"fixed: {finding.problem}" for finding in check.fixed)]
        for finding in check.findings:
            lines += [f"problem: {finding.problem}", f"remedy: {finding.remedy}" + " (or --fix)" * bool(finding.fix)]
        heading = f"{check.name:<9}" + typer.style(*("FAIL", "red") if check.findings else ("ok  ", "green"))
        for number, line in enumerate(lines or [""]):
            typer.echo(f"{' ' * 13 if number else heading}  {printable(line)}".rstrip())
    if left:
        mendable = sum(bool(finding.fix) for finding in left)
        found = "1 problem is left" if len(left) == 1 else f"{len(left)} problems are left"
        tell(found + f"; `memoir doctor --fix` mends {mendable}" * bool(mendable) + ".")
        raise typer.Exit(1)
