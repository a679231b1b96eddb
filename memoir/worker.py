"""`python -m memoir.worker DIR [TICKET]`, as `launch.wake` starts it."""

import sys
from pathlib import Path


def main() -> None:
    sys.dont_write_bytecode = False  # or litellm would be compiled anew for each rewrite
    from memoir.rewrite.worker import Worker
    from memoir.store.layout import Layout

    Worker(Layout(Path(sys.argv[1]))).run(int(sys.argv[2]) if sys.argv[2:] else None)


main()
