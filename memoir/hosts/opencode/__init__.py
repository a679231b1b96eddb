"""OpenCode. One plugin file calls the hook and adds the server, so no setting of the user's is changed."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.errors import Conflict, MemoirError
from memoir.hosts.host import START, Call, Event, PluginHost, Record, Result, Rewind, Spoken, Step

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Plan

# How the templates of `/init` and `/review` begin, and what stands before the user's words in them.
_OWN_COMMANDS = {
    "Create or update `AGENTS.md` for this repository.\n": "(honor these):\n",
    "You are a code reviewer. Your job is to review code changes and provide actionable feedback.\n": "Input: ",
}
_GAP = r"(\$ARGUMENTS|\$[1-9]\d*|!`[^`]+`)"  # for the user's words, or a shell command's output
_SHORTEST_TEMPLATE = 12  # a shorter one cannot be told from a prompt


class OpenCode(PluginHost):
    name, title, program = "opencode", "OpenCode", "opencode"
    instruction_files = ("AGENTS.md",)

    def read_event(self, fields: Record) -> Event:
        event = super().read_event(fields)
        if event.kind == START:
            event.takes_context = False  # the plugin can add text only to a message
        return event

    def hooks_file(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode/plugins/memoir.js")

    def last_used(self) -> float:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")
        return max((path.stat().st_mtime for path in data.glob("opencode*.db")), default=0.0)

    def read_steps(self, record: Record) -> Iterator[Step]:
        """Its history is a database, so the records are the plugin's own."""
        id, time = record["id"], record["time"]
        if "rewind" in record:
            yield Rewind(record["rewind"])
        elif "tool" in record:
            yield Call(id, record["tool"], record["input"])
            yield Result(id, record["output"], record["failed"], time)
        elif record["role"] == "user":
            yield Spoken("user", self._typed_part(record["text"]), time, id, turn=id)
        else:
            yield Spoken(record["role"], record["text"], time, id)

    def _typed_part(self, prompt: str) -> str:
        """OpenCode 2 does not say that a prompt is a command's expansion, so it is compared with their templates."""
        for opening, label in _OWN_COMMANDS.items():
            if prompt.startswith(opening):
                return prompt.partition(label)[2].partition("\n\n")[0]
        here = Path(self.working_folder())
        folders = [self.hooks_file().parents[1], *(folder / ".opencode" for folder in (here, *here.parents))]
        typed = (_filled_in(template, prompt) for folder in folders for template in _templates(folder))
        return next((words for words in typed if words is not None), prompt)

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command
        from memoir.hosts.setup.plan import read_text

        found = re.search(r"(?m)^const HOOK = (\[.*\])$", read_text(self.hooks_file()))
        return Command.of_words(json.loads(found[1]), "hook", self.name) if found else None

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.setup.plan import read_text

        if read_text(self.hooks_file()).strip() and not self.installed():
            if command:
                raise Conflict(f"{self.hooks_file()} is a plugin of your own; rename it first")
        elif command:
            text = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
            for name, words in {"HOOK": ("hook", self.name), "SERVER": ("mcp", "--hooks")}.items():
                text = text.replace(f"const {name} = []", f"const {name} = {json.dumps(command.words(*words))}")
            changes.write(self.hooks_file(), text)
        else:
            changes.write(self.hooks_file(), "")


def _templates(folder: Path) -> Iterator[str]:
    from memoir.hosts.setup.plan import read_json, read_text

    for path in folder.glob("command*/**/*.md"):
        with suppress(MemoirError):
            yield re.sub(r"(?s)\A---\n.*?\n---\n", "", read_text(path))
    for path in [*folder.glob("opencode.json*"), *folder.parent.glob("opencode.json*")]:
        with suppress(MemoirError, LookupError, AttributeError, TypeError):
            settings = read_json(path, has_comments=True)
            yield from [one["template"] for one in settings.get("commands", settings.get("command", {})).values()]


def _filled_in(template: str, prompt: str) -> str | None:
    """The user's words, if the prompt is the template's expansion. With no place for them, they follow it."""
    pieces = re.split(_GAP, template.strip())
    fixed, gaps = [piece.strip() for piece in pieces[::2]], ["$ARGUMENTS", *pieces[1::2]]
    if sum(map(len, fixed)) < _SHORTEST_TEMPLATE or not prompt.startswith(fixed[0]):
        return None
    words, rest = [], prompt
    for gap, text in zip(gaps, fixed, strict=True):
        filling, found, rest = rest.partition(text) if text else ("", " ", rest)
        if not found:
            return None
        words += [filling] if gap.startswith("$") else []
    words += [rest] if fixed[-1] or gaps[-1].startswith("$") else []
    return " ".join(dict.fromkeys(filter(None, map(str.strip, words))))


HOST = OpenCode()
