"""`python -IS quick_hook.py HOST [--dir DIR]`: the hook as `install` writes it.

Without `site`, Python starts in half the time. A tool call that no cue can match ends here, before anything heavy
is loaded; every other event goes on to `hook.py`. Python compiles this file at each start, so it stays short.
"""

import os
import sys


def main() -> None:
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    payload = sys.stdin.buffer.read()
    from memoir.api.quick import is_idle_call, prepare_full_hook

    if not is_idle_call(sys.argv[1:], payload):
        prepare_full_hook()
        from memoir.hook import run_hook

        run_hook(sys.argv[1:], payload)


if __name__ == "__main__":
    import gc

    # Collecting garbage and tearing the interpreter down would take a quarter of this process's life.
    gc.disable()
    try:
        main()
        sys.stdout.flush()
    except Exception as error:  # as in the middle of an upgrade
        print(f"memoir: its installation is broken: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # any other status can block the call
