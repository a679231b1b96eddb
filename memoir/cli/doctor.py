"""`memoir doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from memoir.cli.shared import Json, open_book, print_json, printable, tell

if TYPE_CHECKING:
    from memoir import Check


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended without loss or cost.")] = False,
    call_model: Annotated[bool, typer.Option("--call-model", help="Try the model, for a few tokens.")] = False,
    as_json: Json = False,
) -> None:
    """Check the book, its history, the model and the hosts, and say how to mend what is wrong."""
    checks = open_book().doctor(fix=fix, call_model=call_model)
    left = [finding for check in checks for finding in check.findings]
    if as_json:
        print_json({"ok": not left, "checks": [check.to_dict() for check in checks]})
    else:
        for check in checks:
            _print_check(check)
    if left:
        summary = "1 problem is left" if len(left) == 1 else f"{len(left)} problems are left"
        if mendable := [finding for finding in left if finding.fix]:
            summary += f"; `memoir doctor --fix` mends {len(mendable)}"
        tell(f"{summary}.")
        raise typer.Exit(1)


def _print_check(check: "Check") -> None:
    lines = [*check.notes, *(f"fixed: {finding.problem}" for finding in check.fixed)]
    for finding in check.findings:
        remedy = f"{finding.remedy} (or --fix)" if finding.fix else finding.remedy
        lines += [f"problem: {finding.problem}", f"remedy: {remedy}"]
    verdict = typer.style("FAIL", "red") if check.findings else typer.style("ok  ", "green")
    margin = f"{check.name:<9}{verdict}"
    for line in lines or [""]:
        typer.echo(f"{margin}  {printable(line)}".rstrip())
        margin = " " * 13
