"""What `quick_hook.py` asks before it loads the rest: is this a tool call to which memoir has nothing to say?

It knows no host. It takes in more of a payload than any host's module does, so it errs towards the full hook.
"""

import os
import sys

from memoir.store.cue_cache import is_idle, parse_json

_RESULTS = ("tool_response", "tool_result", "error")


def is_idle_call(arguments: list[str], payload: bytes) -> bool:
    fields = parse_json(payload) if b'"tool_input"' in payload else {}
    given, folder = fields.get("tool_input"), fields.get("cwd")
    if not (isinstance(given, dict) and isinstance(folder, str) and folder):
        return False
    command, paths = "\n".join(_texts(given.get("command"))), []
    for name, value in given.items():
        for text in _texts(value):
            if "*** Begin Patch" in text[:200]:
                paths += [line.partition(": ")[2].strip() for line in text.split("\n") if line.startswith("*** ")]
            elif "path" in name.lower():
                paths.append(text)
    if not (command or paths):
        return False  # it may be the tool that starts a subagent
    results = [fields[name] for name in _RESULTS if name in fields]
    output = "\n".join(_texts(results)) if results else None
    session, agent = str(fields.get("session_id")), str(fields.get("agent_id") or "")
    try:
        return is_idle(_book(arguments), session, agent, folder, command, output, paths)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def prepare_full_hook() -> None:
    """Find the libraries, as `-S` has not, and load `pathlib` without what it needs only for URLs."""
    if not any(name.lower().startswith("pystemmer") for name in os.listdir(sys.path[-1])):
        import site

        site.main()  # they are not installed beside memoir
    if sys.version_info < (3, 13) and "urllib.parse" not in sys.modules:
        # These versions load it at once, which takes a sixteenth of a hook's time. No hook calls `Path.as_uri`.
        sys.modules["urllib.parse"] = stand_in = type(sys)("urllib.parse")
        vars(stand_in)["quote_from_bytes"] = None
        __import__("pathlib")
        del sys.modules["urllib.parse"]


def _book(arguments: list[str]) -> str:
    """As `layout.locate`, which would load `pathlib`."""
    chosen = arguments[arguments.index("--dir") + 1] if "--dir" in arguments[:-1] else os.environ.get("MEMOIR_DIR")
    if not chosen and os.path.exists(pointer := os.path.expanduser("~/.config/memoir/default-book")):
        with open(pointer, "rb") as file:
            chosen = os.fsdecode(file.read()).strip()
    return os.path.abspath(os.path.expanduser(chosen or "~/.memoir"))


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []
