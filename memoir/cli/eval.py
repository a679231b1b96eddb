"""`memoir eval`: is this model good enough for my memory?"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from memoir.api.doors import require_enabled
from memoir.api.memoir import Memoir
from memoir.cli.shared import Json, chosen_directory, print_json, printable, tell

if TYPE_CHECKING:
    from memoir.eval.story import Result

_ROW = "{:<12}{:>6}{:>8}{:>9}{:>11}{:>12}{:>6}{:>7}{:>8}{:>8}"
_SHARES = (("factsKept", "facts"), ("lessonsKept", "lessons"), ("handoversKept", "handovers"), ("staleGone", "stale"))


def eval_(
    model: Annotated[str | None, typer.Option(help="The model to score. Default: the book's.")] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Score the rules alone, with no model.")] = False,
    story: Annotated[list[str] | None, typer.Option(help="Play this story only. May be repeated.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Also print what was missed, stale, junk or leaked.")] = False,
    as_json: Json = False,
) -> None:
    """Score a model on shipped stories, in a scratch book."""
    from memoir.eval.play import play, play_second_look
    from memoir.eval.story import Result, load_stories

    if model is not None and (rules or not model.strip()):
        raise typer.BadParameter("give either a model's name or --rules", param_hint="--model")
    stories = load_stories(story or ())
    settings = Memoir(chosen_directory(), model=model).settings.to_dict() | ({"model": ""} if rules else {})
    require_enabled(settings)
    name = settings["model"]
    playing = f"Playing {len(stories)} {'story' if len(stories) == 1 else 'stories'} in a scratch book"
    if name:
        rewrites = sum(len(one.sessions) for one in stories)
        tell(f"{playing} with {name}: {rewrites} rewrites of two model calls each, and more if a reply is unusable.")
        played = list(play(stories, settings, tell))
    else:
        hint = "" if rules else " To score a model, add --model."
        tell(f"{playing} with the rules alone: no model calls.{hint}")
        played = list(play(stories, {}))
    results = {one.name: result for one, result in zip(stories, played, strict=True)}
    # It stands beside the score, in which a second look that lets too much or too little through shows by itself.
    looked = play_second_look(settings) if name and not story else Result()
    total = sum(played, looked)
    # The rules run beside any model, so their score is what a model gets for doing nothing.
    baseline = sum(play(stories, {}), Result()) if name else total
    if as_json:
        details = [_details(key, result) for key, result in results.items()]
        print_json({"model": name or None, **total.to_dict(), "rulesScore": baseline.score, "stories": details})
        return
    _print_table(results | {"all": total} | ({"rules alone": baseline} if name else {}))
    if name:
        cost = "cost unknown" if total.cost is None else f"${total.cost:.4f}"
        if claims := len(looked.judged + looked.misjudged):
            print(f"\nThe second look judged {len(looked.judged)} of {claims} claims rightly.")
        print(f"\n{total.calls} calls, {total.tokens_in:,} tokens in, {total.tokens_out:,} out, {cost}")
    if show:
        _print_faults(results | {"second look": looked})


def _details(name: str, result: Result) -> dict[str, Any]:
    written = {"book": result.book, "pages": result.pages, "handoversWritten": result.handovers}
    return {"name": name, **result.to_dict(), "faults": result.faults(), **written}


def _print_table(rows: dict[str, Result]) -> None:
    print(
        _ROW.format(
            "story", "score", "facts", "lessons", "handovers", "stale gone", "junk", "leaks", "guards", "failed"
        )
    )
    for name, result in rows.items():
        counts = result.to_dict()
        shares = [f"{counts[part]}/{counts[whole]}" if counts[whole] else "-" for part, whole in _SHARES]
        faults = map(len, (result.junk, result.leaks, result.guards, result.failures))
        print(_ROW.format(name, result.score, *shares, *faults))


def _print_faults(results: dict[str, Result]) -> None:
    for name, result in results.items():
        if faults := [f"  {kind:<9}{printable(text)}" for kind, texts in result.faults().items() for text in texts]:
            print("", name, *faults, sep="\n")
