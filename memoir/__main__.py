"""The `memoir` command. A hook is dispatched before typer loads, since it runs ahead of every prompt."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--dir"]:
        arguments = [*arguments[2:], *arguments[:2]]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from memoir.hook import run_hook

        run_hook(arguments[1:])
        return
    from memoir.cli.app import run

    run()


if __name__ == "__main__":
    main()
