"""`python -m memoir.worker DIR [TICKET]`, as `launch.wake` starts it."""

import json
import sys
from pathlib import Path

from memoir.__main__ import collect_seldom


def main() -> None:
    sys.dont_write_bytecode = False  # or litellm would be compiled anew for each rewrite
    collect_seldom()
    from memoir.inbox.worker import Worker
    from memoir.store.layout import Layout

    model_arguments = json.loads(sys.stdin.buffer.read() or b"{}")
    Worker(Layout(Path(sys.argv[1])), model_arguments).run(int(sys.argv[2]) if sys.argv[2:] else None)


main()
