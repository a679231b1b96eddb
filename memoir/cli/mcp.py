"""`memoir mcp`."""

import gc
from typing import Annotated

import typer

from memoir.access import LOCAL, checked_identity
from memoir.cli.shared import open_book


def mcp(
    hooks: Annotated[
        bool, typer.Option("--hooks", help="The host also runs memoir's hooks, which record and inject.")
    ] = False,
    channel: Annotated[str | None, typer.Option(metavar="NAME", help="The caller's channel; needs --user.")] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="The caller's user id; needs --channel.")] = None,
    plugin: Annotated[str, typer.Option(hidden=True, help="The host whose plugin starts this server.")] = "",
) -> None:
    """Serve memoir's tools to an MCP client on stdin and stdout."""
    if (channel is None) != (user is None):
        raise typer.BadParameter("--channel and --user go together")
    identity = LOCAL if channel is None else checked_identity(channel, user)
    memory = open_book()
    # Installed both ways, the host starts two servers, and would show each tool twice.
    is_spare = bool(plugin) and memory.hosts.is_installed(plugin)
    # Hosts wait only briefly for a server, and the collector would spend that time on the SDK's many classes.
    gc.disable()
    from memoir.mcp import Caller, serve

    gc.freeze()
    gc.enable()
    serve(Caller(memory.path, identity, hooks, is_spare))
