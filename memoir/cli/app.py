"""The `memoir` command: which module has which subcommand, and how every failure ends."""

import io
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memoir.cli import shared
from memoir.errors import MemoirError

# Only the module of the command that is run gets imported.
COMMANDS = {
    "entries": "note recall forget list projects edit pin unpin move link archive restore",
    "rewriting": "ingest rewrite context review",
    "conversations": "search conversations",
    "history": "log diff undo why",
    "book": "init config models status",
    "install": "install uninstall",
    "servers": "serve mcp hook",
    "chat": "chat",
    "transfer": "import export share sync",
    "checking": "doctor watch",
    "eval": "eval",
    "companion": "pet access",
}
# As `--help` lists them.
GROUPS = {
    "Every day": "note recall search list edit forget review status serve",
    "Setting up": "install uninstall config models init doctor eval",
    "What an agent is given, and why": "context why projects conversations",
    "Arranging entries": "pin unpin move link archive restore",
    "Learning from conversations": "ingest rewrite chat",
    "History": "log diff undo watch",
    "Moving and sharing": "sync import export share",
    "For hosts and bots": "mcp hook access pet",
}
# Commands of other tools, and ours that a user who types them probably means.
_MEANT = {"add": "note", "remember": "note", "find": "recall", "rm": "forget", "delete": "forget"}


class _Grouped(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        for title, names in GROUPS.items():
            with formatter.section(title):
                rows = [(f"{name:<13}", self.commands[name].get_short_help_str(200)) for name in names.split()]
                formatter.write_dl(rows)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("living-memoir"))
        raise typer.Exit


def _options(
    directory: Annotated[
        str | None,
        typer.Option("--dir", metavar="DIR", help="The book. Else MEMOIR_DIR, your default, or ~/.memoir."),
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Long-term memory for AI agents that you can read and correct."""
    shared.choose_directory(directory)


def build(only: str = "") -> typer.Typer:
    """The command line, with `only` that command if there is one of that name.

    A command is the function or group of its name in its module, or of its name and `_` where Python has taken it.
    """
    app = typer.Typer(cls=_Grouped, rich_markup_mode=None, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    homes = {name: module for module, names in COMMANDS.items() for name in names.split()}
    for name in [only] if only in homes else homes:
        module = import_module(f"memoir.cli.{homes[name]}")
        command = getattr(module, f"{name}_", None) or getattr(module, name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # Given outright, the summary is wrapped instead of cut off.
            summary = (command.__doc__ or "").partition("\n")[0]
            app.command(name, short_help=summary, context_settings=getattr(command, "context_settings", None))(command)
    return app


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = _show_warning
    directory, rest = _split_directory(sys.argv[1:])
    if rest and rest[0] in _MEANT:
        shared.tell(f"memoir: there is no command {rest[0]}; use `memoir {_MEANT[rest[0]]}`")
        sys.exit(2)
    try:
        build(rest[0] if rest else "")(args=[*directory, *rest], prog_name="memoir")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MemoirError, OSError) as error:
        sys.exit(f"memoir: {shared.printable(str(error))}")
    except Exception as error:
        if os.environ.get("MEMOIR_DEBUG"):
            raise
        sys.exit(
            f"memoir: unexpected {type(error).__name__}: {shared.printable(str(error))} (MEMOIR_DEBUG=1 shows where)"
        )


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    shared.tell(f"memoir: {shared.printable(str(message))}")


def _split_directory(arguments: list[str]) -> tuple[list[str], list[str]]:
    """`--dir` may stand before or after the command."""
    for at, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.startswith("--dir=") or (argument == "--dir" and arguments[at + 1 :]):
            end = at + (2 if argument == "--dir" else 1)
            return arguments[at:end], arguments[:at] + arguments[end:]
    return [], arguments
