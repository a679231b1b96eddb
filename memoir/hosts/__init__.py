"""The agent hosts. Each has one module, with its payloads, its transcript, its installer and its headless model.

To add a host, write a module whose `HOST` is a `Host`, and put its name in `NAMES`.
"""

from memoir.errors import InvalidInput
from memoir.hosts.host import Host

# A transcript is offered to the later ones first, so a host stands after one whose format it has copied.
NAMES = ("claude-code", "codex", "copilot", "dsh", "gemini", "opencode", "qwen")


def find_host(name: str) -> Host:
    """Loads the module of this host and no other, since a hook waits for it."""
    if name not in NAMES:
        raise InvalidInput(f"unknown host {name!r}; expected one of {', '.join(NAMES)}")
    host: Host = __import__(f"memoir.hosts.{name.replace('-', '_')}", fromlist=["HOST"]).HOST
    return host


def all_hosts() -> list[Host]:
    return [find_host(name) for name in NAMES]
