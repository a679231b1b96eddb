"""The book as a whole: creating it, its settings, its model and its state."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memoir.api.doors import known_key
from memoir.cli.shared import Json, open_book, print_json, printable, tell
from memoir.errors import StorageError
from memoir.text.sentences import counted, shorten

if TYPE_CHECKING:
    from memoir import ReviewItem

config = typer.Typer(rich_markup_mode=None)
_SHOWN_ROWS = 10


def init(
    default: Annotated[bool, typer.Option("--default", help="Use this book wherever none is named.")] = False,
) -> None:
    """Create the book, or start the history of a directory that has one."""
    memory = open_book()
    memory.init()
    if default:
        memory.make_default()
    print(memory.path)
    if memory.history.enabled:
        tell("The book is ready.")
    else:
        tell("The book is ready. History is off, because git is not installed.")


@config.callback(invoke_without_command=True)
def show_config(context: typer.Context, as_json: Json = False) -> None:
    """List the settings with their origin, or change one."""
    if context.invoked_subcommand is not None:
        return
    rows = open_book().settings.describe()
    if as_json:
        print_json({row["key"]: {"value": row["value"], "origin": row["origin"]} for row in rows})
        return
    for row in rows:
        print(f"{row['key']:<23} {_spelled(row['value']) or '-':<12} {row['origin']:<8} {row['about']}")
    _tell_who_pays()
    _tell_what_is_excluded()


@config.command("get")
def get_config(key: str, as_json: Json = False) -> None:
    """Print one setting."""
    value = open_book().settings[known_key(key)]
    print(json.dumps(value, ensure_ascii=False) if as_json else _spelled(value))
    if known_key(key) == "model" and not as_json:
        _tell_who_pays()
    if known_key(key) == "excludeProjects" and not as_json:
        _tell_what_is_excluded()


@config.command("set", context_settings={"ignore_unknown_options": True})
def set_config(key: str, value: str) -> None:
    """Change one setting."""
    _change(key, value)


@config.command("unset")
def unset_config(key: str) -> None:
    """Put one setting back to its default."""
    _change(key, None)


def _change(key: str, value: str | None) -> None:
    memory, key = open_book(), known_key(key)
    if key.startswith("semantic") and value is not None:
        memory.models.download({key: value})
    memory.settings.set(key, value)
    now = next(row for row in memory.settings.describe() if row["key"] == key)
    overridden = f", because {now['origin']} overrides the file" if now["origin"].startswith("MEMOIR_") else ""
    tell(f"{key} is {_spelled(now['value']) or 'empty'}{overridden}.")
    if key == "model":
        _tell_who_pays()
    if key == "excludeProjects":
        _tell_what_is_excluded()


def _tell_what_is_excluded() -> None:
    for pattern, covered in open_book().exclusions().items():
        tell(printable(f"{pattern} covers {', '.join(covered) or 'nothing that memoir knows of so far'}."))


def _tell_who_pays() -> None:
    if payer := open_book().models.payer():
        tell(printable(payer))


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value)


def models(as_json: Json = False) -> None:
    """List the models that your keys, apiBase, Ollama or installed hosts offer."""
    found = open_book().models.list()
    if as_json:
        print_json(found)
    elif found:
        for model in found:
            print(f"{printable(model['model']):<50} {model['via']}")
        tell("Choose one with `memoir config set model MODEL`.")
    else:
        tell("None found. Set a key such as ANTHROPIC_API_KEY, start Ollama, or `memoir config set apiBase URL`.")


def status(as_json: Json = False) -> None:
    """Show what waits, what the last rewrite cost, and what went wrong."""
    memory = open_book()
    state = memory.status()
    if as_json:
        print_json(state)
        return
    try:
        done = [item for item in memory.review.list() if item.state == "done"]
    except StorageError:  # it is among the problems
        done = []
    for name, value in _status_rows(state, done):
        print(f"{name:<13}{printable(value)}")
    if done:
        tell("`memoir review` accepts these changes to your words, or takes them back.")


def _status_rows(state: dict[str, Any], done: list["ReviewItem"]) -> Iterator[tuple[str, str]]:
    last, today = state["lastRewrite"], state["today"]
    yield "book", f"{state['dir']}: {state['entries']} entries, {state['archived']} archived"
    yield "switch", "on" if state["enabled"] else "off: nothing is injected, recorded or rewritten"
    yield "model", state["model"] or "none: the rules alone (see `memoir models`)"
    if state["payer"]:
        yield "paid by", state["payer"].removeprefix("paid by ")
    yield "history", "on" if state["history"] else "off, because git is not installed"
    if state["keepConversations"]:
        yield "search", "on: conversations are kept for `memoir search`"
    else:
        yield "search", "off: to keep conversations and search them, `memoir config set keepConversations true`"
    yield from _first_rows("waiting", [_waiting(one) for one in state["waiting"]] or ["nothing"])
    if last:
        yield "last rewrite", f"{_when(last)} with {last['model']}: {_spend(last)}"
    else:
        yield "last rewrite", "none has succeeded yet" if today["rewrites"] else "none yet"
    yield "today", "{rewrites} rewrites, {background} of {limit} in the background; ".format(**today) + _spend(today)
    yield "last 30 days", _usage(state["usage"])
    errors = [f"{_when(error)}, {error['source']}: {error['message']}" for error in state["errors"]]
    yield from _first_rows("last error", errors or ["none"])
    if state["retryAt"]:
        yield "next try", state["retryAt"]
    yield from _first_rows("problem", state["problems"])
    if state["held"]:
        yield "held", f"{state['held']} proposed, and not in the book until you accept with `memoir review`"
    yield from _first_rows("review", [_review(item) for item in done])


def _first_rows(name: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines[:_SHOWN_ROWS]:
        yield name, line
    if more := len(lines[_SHOWN_ROWS:]):
        yield name, f"and {more:,} more"


def _when(event: dict[str, Any]) -> str:
    return str(event["time"][:16].replace("T", " "))


def _waiting(one: dict[str, Any]) -> str:
    parked = one["setAside"] + one["keptBack"]
    aside = f"; {parked} set aside until `memoir rewrite`" if parked else ""
    return f"{one['messages']} messages ({one['characters']:,} characters) in {shorten(one['session'], 80)}{aside}"


def _spend(spend: dict[str, Any]) -> str:
    tokens = f"{spend['tokensIn']:,} tokens in, {spend['tokensOut']:,} out"
    if spend["cost"]:
        return f"{tokens}, ${spend['cost']:.4f}"
    return f"{tokens}, cost unknown" if spend["calls"] else f"{tokens}, no cost"


def _usage(sums: dict[str, Any]) -> str:
    done = f"{counted(sums['answered'], 'failure')} answered, {counted(sums['stopped'], 'call')} stopped"
    return f"{done}; {sums['tokensInjected']:,} tokens injected, {sums['tokensSpent']:,} spent on rewrites"


def _review(item: "ReviewItem") -> str:
    was = f"“{item.before.text}”" if item.before else "an entry"
    became = f" to “{item.after.text}”" if item.after else ""
    cause = f"because you said “{item.evidence}”" if item.evidence else "with no quote"
    return f"{item.id} {was} was {item.kind}{became} {cause}"
