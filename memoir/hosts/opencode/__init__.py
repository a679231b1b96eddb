"""OpenCode. One plugin file calls the hook and adds the server, so no setting of the user's is changed."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import START, Call, Event, PluginHost, Record, Result, Rewind, Spoken, Step

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Plan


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
        else:
            yield Spoken(record["role"], record["text"], time, id, turn=id if record["role"] == "user" else "")

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command
        from memoir.hosts.setup.plan import read_text

        found = re.search(r"(?m)^const HOOK = (\[.*\])$", read_text(self.hooks_file()))
        return Command.of_words(json.loads(found[1]), "hook", self.name) if found else None

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.errors import Conflict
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


HOST = OpenCode()
