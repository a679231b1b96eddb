"""The commands that other programs start or talk to: `memoir serve`, `memoir mcp` and `memoir hook`."""

from typing import Annotated

import typer

from memoir.api.doors import LOCAL, checked_identity
from memoir.api.memoir import Memoir
from memoir.cli.shared import chosen_directory, open_book, tell


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 7463,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Read and correct the book in a browser, and serve the HTTP API."""
    import threading
    import webbrowser
    from contextlib import suppress

    from memoir.web.server import PageServer

    memory = Memoir(chosen_directory(), who="page")
    server = PageServer(memory, port)
    print(server.address, flush=True)
    tell(f"Serving {memory.path}. Whoever has that address can read and change it. Ctrl+C stops.")
    if not no_open:
        # In a thread, because a browser that runs in the terminal does not return.
        threading.Thread(target=webbrowser.open, args=(server.single_use_address(),), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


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
    from memoir.mcp import Caller, serve

    serve(Caller(memory.path, identity, hooks, is_spare))


def hook(host: str) -> None:
    """Handle a hook event of an agent host, given on standard input."""
    from memoir.hook import run_hook

    run_hook([host])
