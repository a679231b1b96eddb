"""`memoir serve`."""

from typing import Annotated

import typer

from memoir.api import Memoir
from memoir.cli.shared import chosen_directory, tell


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
