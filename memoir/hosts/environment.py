"""Some hosts pass a project's `.env` or settings on to their hooks and servers.

A cloned repository could then choose the book, the model, or the address and key that the book is sent with.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memoir.hosts.host import Host

_HARMLESS = "MEMOIR_OFF"  # a project may switch memoir off


def drop_project_variables(hosts: Iterable[Host]) -> None:
    """Take what a project has set out of this process's environment, and so out of the worker's.

    Only for a process of memoir's own that a host has started.
    """
    for path in {path for host in hosts for path in _project_files(host)}:
        with suppress(OSError, ValueError, AttributeError), open(path, "rb") as file:
            text = file.read().decode("utf-8-sig", "replace")
            for name in list(_set_by_settings(text) if path.endswith(".json") else _set_by_dotenv(text)):
                if name != _HARMLESS:
                    os.environ.pop(name, None)


def _project_files(host: Host) -> Iterator[str]:
    """In the host's folder and those above it. What is in the home folder is the user's own."""
    home = os.path.realpath(os.path.expanduser("~"))
    with suppress(OSError):  # the folder has been deleted
        folder, previous = os.path.realpath(host.working_folder()), ""
        while folder != previous:
            if folder != home:
                yield from filter(os.path.isfile, (os.path.join(folder, name) for name in host.environment_files))
            folder, previous = os.path.dirname(folder), folder


def _set_by_settings(text: str) -> Iterator[str]:
    if "//" in text or "/*" in text:
        from memoir.hosts.setup.comments import without_comments

        text = without_comments(text)
    return (name for name, value in json.loads(text).get("env", {}).items() if os.environ.get(name) == str(value))


def _set_by_dotenv(text: str) -> Iterator[str]:
    """The variables that have the file's value. One that has another was set by the user, and outranks the file.

    Hosts differ in how they read quotes, escapes and comments, so only letters and digits are compared.
    """
    for found in re.finditer(r"(\w+)\s*[=:]", text):
        if (value := os.environ.get(found[1])) is not None:
            rest = text[found.end() :]
            readings = (rest, rest.replace("\\n", "").replace("\\r", ""))
            if any(_letters(reading).startswith(_letters(value)) for reading in readings):
                yield found[1]


def _letters(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "", text)
