"""What all commands share: the book, and how things are printed. Data goes to stdout, messages to stderr."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from memoir.api.memoir import Memoir
from memoir.book.cues import KINDS
from memoir.book.model import AUTO_TAG, CONFLICT_TAG, Entry, has_layout
from memoir.errors import InvalidInput
from memoir.text.sentences import one_line

if TYPE_CHECKING:
    from memoir import EntryChange, Overruled, ReviewItem


def _not_empty(value: str | None) -> str | None:
    """A script's unset variable must not pass for leaving the option out."""
    if value == "":
        raise typer.BadParameter("it is empty")
    return value


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        metavar="FOLDER|NAME",
        callback=_not_empty,
        help="A repository's folder (. is here), or a project's name.",
    ),
]
_Command = TypeVar("_Command", bound=Callable[..., None])

_directory: str | None = None
printable = one_line


def choose_directory(directory: str | None) -> None:
    global _directory
    if directory == "":
        raise InvalidInput("--dir is empty")
    _directory = directory


def chosen_directory() -> str | None:
    """What `--dir` said, if it was given."""
    return _directory


def open_book() -> Memoir:
    return Memoir(_directory, who="cli")


def takes_text(command: _Command) -> _Command:
    """Let a command's argument begin with a dash, as in "-5 degrees". The command reads it with `text_of`."""
    vars(command)["context_settings"] = {"ignore_unknown_options": True}
    return command


def text_of(*words: str) -> str:
    """The words as one text. One that looks just like an option is a mistyped option, unless `--` was given."""
    for word in words if "--" not in sys.argv else ():
        if re.fullmatch(r"--?[a-zA-Z][\w-]*(=.*)?", word):
            raise typer.BadParameter(f"there is no option {word.partition('=')[0]}; if it is text, put -- before it")
    return " ".join(words)


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_interactive() -> bool:
    """Whether a question may be asked."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_json(data: Any) -> None:
    # JSON escapes the other control characters by itself.
    text = json.dumps(data, ensure_ascii=False, indent=2)
    print(re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text))


def printable_lines(text: str) -> str:
    """The text with its line ends and tabs, and with any code that would steer a terminal spelled out."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)", lambda found: f"\\x{ord(found[0]):02x}", text)


def warn_of_problems(memory: Memoir) -> None:
    """Name what could not be read, so that a partial answer is not taken for the whole."""
    for problem in memory.problems():
        tell(f"memoir: {printable(problem)}")


def place(entry: Entry) -> str:
    parts = ["archive" if entry.archived else "", entry.category, entry.section]
    return printable("/".join(filter(None, parts)))


def entry_line(entry: Entry, with_place: bool = True) -> str:
    marks = [place(entry)] if with_place else []
    if entry.conf != "high":
        marks.append(entry.conf)
    if entry.pin:
        marks.append("pinned")
    marks += [tag for tag in (AUTO_TAG, CONFLICT_TAG) if tag in entry.tags]
    if entry.found:
        marks.append("found by an agent")
    if entry.archived and entry.at:
        marks.append(f"from {entry.at}")
    if entry.until:
        marks.append(f"until {entry.until}")
    marks += [f"{kind}: {printable(cue)}" for kind in KINDS for cue in getattr(entry, kind)]
    if entry.stop:
        marks.append("stops" if entry.stop is True else "stops unless asked")
    if entry.branch:
        marks.append(f"branch {printable(entry.branch)}")
    first, *steps = entry.text.split("\n") if has_layout(entry.text) else [entry.text]
    line = f"{entry.id}  {printable(first)}" + (typer.style(f"  ({', '.join(marks)})", dim=True) if marks else "")
    return "\n".join([line, *(f"{'':12}{printable_lines(step)}" for step in steps)])


def print_book(memory: Memoir, entries: Iterable[Entry]) -> None:
    titles = {category["name"]: category["title"] for category in memory.categories.list()}
    category = section = None
    for entry in entries:
        if entry.category != category:
            title = printable(titles.get(entry.category, entry.category))
            if category is not None:
                print()
            typer.secho(f"# {title}", bold=True)
            category, section = entry.category, ""
        if entry.section != section:
            section = entry.section
            typer.secho(f"## {printable(section)}" if section else "", bold=True)
        typer.echo(entry_line(entry, with_place=False))


def print_changes(changes: Iterable[EntryChange], overruled: Iterable[Overruled] = (), indent: str = "") -> None:
    for change in changes:
        kind = "absorbed" if change.kind == "merged" and not change.after else change.kind
        typer.echo(f"{indent}{kind:<9} {entry_line(change.entry)}")
        if change.before and change.after and change.before.text != change.after.text:
            print(f"{indent}{'was':>18}  {printable(change.before.text)}")
        found = change.after.found if change.after else ""
        if found and not (change.before and change.before.found == found):
            print(f"{indent}{'found':>18}  “{printable(found)}”")
        if change.said and change.said not in (change.entry.text, found):
            label = "said" if change.after and change.said == change.after.said else "because"
            print(f"{indent}{label:>18}  “{printable(change.said)}”")
    for guard, text, reason in overruled:
        print(f"{indent}overruled by the {guard} guard, as {printable(reason)}: {printable(text)}")


def print_review(items: Iterable[ReviewItem]) -> None:
    for item in items:
        typer.secho(f"{item.id}  {item.state}: {item.kind}", bold=True)
        rows = [("was", entry_line(entry)) for entry in (item.before, *item.merged) if entry]
        if item.after:
            is_entry = item.kind != "handover"
            text = entry_line(item.after) if is_entry else printable(item.after.text)
            rows.append(("now" if item.state == "done" else "proposed", text))
        if item.evidence:
            rows.append(("because", f"“{printable(item.evidence)}”"))
        if item.reason:
            rows.append(("held as", item.reason))
        for label, text in rows:
            typer.echo(f"{label:>10}  {text}")
