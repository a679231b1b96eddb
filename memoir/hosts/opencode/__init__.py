"""OpenCode. One plugin file calls the hook and adds the server, so no setting of the user's is changed."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import START, Event, PluginHost, Record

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

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command
        from memoir.hosts.setup.plan import read_text

        found = re.search(r"(?m)^const HOOK = (\[.*\])$", read_text(_plugin()))
        return Command.of_words(json.loads(found[1]), "hook", self.name) if found else None

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.errors import Conflict
        from memoir.hosts.setup.plan import read_text

        if read_text(_plugin()).strip() and not self.installed():
            if command:
                raise Conflict(f"{_plugin()} is a plugin of your own; rename it first")
        elif command:
            text = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
            for name, words in {"HOOK": ("hook", self.name), "SERVER": ("mcp", "--hooks")}.items():
                text = text.replace(f"const {name} = []", f"const {name} = {json.dumps(command.words(*words))}")
            changes.write(_plugin(), text)
        else:
            changes.write(_plugin(), "")


def _plugin() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode/plugins/memoir.js")


HOST = OpenCode()
