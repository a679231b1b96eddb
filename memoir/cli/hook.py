"""Only the help of `memoir hook`: `__main__` runs it without loading the command line."""

from memoir.hook import run_hook


def hook(host: str) -> None:
    """Handle a hook event of an agent host, given on standard input."""
    run_hook([host])
