"""`memoir review`."""

from typing import Annotated

import typer

from memoir.cli.shared import Json, open_book, print_json, print_review, takes_text, tell

_ALL = "all"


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
        if _ALL in ids:
            ids = [item.id for item in pending.list()]
        settle = pending.accept if verdict == "accept" else pending.reject
        tell(f"{verdict.capitalize()}ed {len(settle(*ids)) if ids else 0}.")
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
