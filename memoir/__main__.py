"""The `memoir` command. A hook is dispatched before typer loads, since it runs ahead of every prompt."""

import gc
import os
import sys


def main() -> None:
    # PYTHONDONTWRITEBYTECODE is set for the user's own project. Obeyed here, it would slow each of their prompts.
    sys.dont_write_bytecode = False
    arguments = sys.argv[1:]
    if arguments[:1] == ["--dir"]:
        arguments = [*arguments[2:], *arguments[:2]]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        _hook(arguments[1:])
    collect_seldom()
    if arguments[:1] == ["mcp"]:
        from memoir.hosts import all_hosts
        from memoir.hosts.environment import drop_project_variables

        drop_project_variables(all_hosts())  # a server is not told which host has started it
    from memoir.cli.app import run

    run()


def collect_seldom() -> None:
    """Looking for garbage in what is imported, and again at the exit, takes a third of the time to load litellm."""
    import atexit

    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _hook(arguments: list[str]) -> None:
    # Collecting garbage and tearing the interpreter down would take a quarter of this process's life.
    gc.disable()
    from contextlib import suppress

    try:
        from memoir.api.quick import is_idle_call

        if not is_idle_call(arguments, payload := sys.stdin.buffer.read()):
            from memoir.hook import run_hook

            run_hook(arguments, payload)
    except Exception as error:  # as in the middle of an upgrade; the host must still see a success
        print(f"memoir: its installation is broken: {error}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
