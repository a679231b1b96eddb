"""DeepSeek Harness. memoir's plugin and the server are two rows of the patch file that every profile reads."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoir.hosts.host import Call, Header, PluginHost, Record, Result, Spoken, Step, file_has, text_of

if TYPE_CHECKING:
    from memoir.hosts.setup.command import Command
    from memoir.hosts.setup.plan import Fault, OldBook, Plan
    from memoir.llm.headless import Run
    from memoir.llm.model import Billing, Completion

PATCH_FILE = "cordis.patch.yml"
_HOOKS, _SERVER = "memoir-hooks", "memoir-mcp"

_ROWS_OFF = "memoir-hooks memoir-mcp session-title-llm session-log-deepseek agent-instructions tool-skill".split()
_STORES = ("session-persistence-jsonl", "storage-json")
# The instructions go in as a variable, since a section's own text is read as a template.
_BARE_PLUGIN = """\
export function apply(ctx, { instructions, route }) {
  ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const { variables, ...rest } = await next()
    const sections = [{ name: 'memoir', text: '{{instructions}}' }]
    return { ...rest, sections, contexts: [], tools: [], variables: { ...variables, instructions } }
  }, { prepend: true })
  ctx.on('agent/request', async (_payload, next) => ({ ...await next(), ...route }), { prepend: true })
  ctx.on('tools/pre-execute', () => ({ kind: 'deny', reason: 'There are no tools.' }), { prepend: true })
}
"""


class DeepSeekHarness(PluginHost):
    name, title, program = "dsh", "DeepSeek Harness", "dsh"
    instruction_files = ("AGENTS.md", "CLAUDE.md")
    signs_of_a_step = (b"/message", b'"tool/')
    predecessor = "dsh-living-memoir"
    has_model = True

    def hooks_file(self) -> Path:
        return _home() / PATCH_FILE

    def lacks_tool_hooks(self) -> bool:
        return super().lacks_tool_hooks() and file_has(self.hooks_file(), _HOOKS)

    def history(self) -> Path:
        return _home() / "sessions"

    def read_header(self, record: Record, path: str) -> Header | None:
        if record.get("type") == "session" and "id" in record:
            return Header(record["id"], record.get("cwd", ""), is_subagent=record.get("origin") == "subagent")
        return None

    def read_steps(self, record: Record) -> Iterator[Step]:
        kind, data, time = record.get("type"), record.get("data", {}), record.get("time")
        message = data.get("message", data)
        source = message.get("source", {}).get("kind")
        if kind == "assistant/message" or (kind, source) == ("user/message", "user"):
            yield Spoken(message["role"], text_of(message["content"]), time, message["id"])
        elif (kind, source) == ("user/message", "subagent-settled"):
            yield Spoken("report", text_of(message["content"]).partition("closing message:")[2], time, message["id"])
        elif kind == "tool/call":
            yield Call(data["callId"], data["name"], data["arguments"])
        elif kind == "tool/result" and "toolCallId" in message and not message.get("isError"):
            yield Result(message["toolCallId"], text_of(message["content"]), False, time)

    def installed(self) -> Command | None:
        from memoir.hosts.setup.command import Command

        config = _row(_HOOKS).get("config")
        if not isinstance(config, dict):
            return None
        return Command.of_words(list(config.get("command", ())), "hook", self.name)

    def plan(self, changes: Plan, command: Command | None) -> None:
        from memoir.hosts.dsh.patches import with_rows

        plugin, path = _home() / "memoir-hooks.mjs", _home() / PATCH_FILE
        if command is None:
            changes.write(plugin, "")
            changes.write(path, with_rows(path, {_HOOKS, _SERVER}, []))
            return
        present = _row(_HOOKS).get("config")
        shows_commands = changes.with_companion or (isinstance(present, dict) and present.get("companion") != "hidden")
        # A copy, so that the host still starts if memoir's environment is moved or deleted.
        changes.write(plugin, Path(__file__).with_name("plugin.mjs").read_text(encoding="utf-8"))
        hooks = {"command": command.words("hook", self.name), "companion": "shown" if shows_commands else "hidden"}
        server = {"serverName": "memoir", "transport": "stdio", **command.server()}
        rows: list[Record] = [
            {"id": _HOOKS, "name": plugin.as_posix(), "config": hooks},
            {"id": _SERVER, "name": "@deepseek-ai/dsh-mcp-client", "config": server},
        ]
        if not all(_holds(_row(row["id"]), row) for row in rows):
            changes.write(path, with_rows(path, {_HOOKS, _SERVER}, rows))

    def faults(self) -> list[Fault]:
        from memoir.hosts.dsh.old_plugin import profiles_running
        from memoir.hosts.dsh.patches import read_rows
        from memoir.hosts.setup.plan import Fault

        path = _home() / PATCH_FILE
        found = [
            Fault(
                f"{self.predecessor} is still on in the profile {profile}, "
                "and rewrites its book without memoir's guards",
                f"add the line `- {{id: {row}, disabled: true}}` to {path}, and restart {self.title}",
            )
            for profile, row in profiles_running(path).items()
        ]
        if any(row.get("id") == _HOOKS and row.get("disabled") == "true" for row in read_rows(path)):
            found.append(Fault(f"memoir's plugin is switched off in {self.title}", f"enable {_HOOKS} in {path}"))
        return found

    def old_book(self) -> OldBook | None:
        from memoir.hosts.dsh.old_plugin import find_old_book

        return find_old_book(_home() / PATCH_FILE)

    def ask(self, run: Run) -> Completion:
        provider, model = run.choice.split("/", 1) if "/" in run.choice else ("", run.choice)
        route = {"provider": provider, "model": model, "reasoningEffort": run.model.effort.replace("none", "")}
        config = {"instructions": run.instructions, "route": {key: value for key, value in route.items() if value}}
        patches = [
            *({"id": row, "disabled": True} for row in _ROWS_OFF),
            *({"id": row, "config": {"root": str(run.scratch / row)}} for row in _STORES),
            {"id": "credentials", "disabled": False},  # the key that the user gave the app
            {"insert": [{"id": "memoir-bare", "name": run.file("bare.mjs", _BARE_PLUGIN), "config": config}]},
        ]
        run.environment["DSH_HOME"] = str(_home())
        output = run.ask("--profile", "headless", "--patch", run.file("patch.yml", json.dumps(patches)), "--json", "-")
        last = {event.get("phase", event.get("type")): event for event in output.events}
        if output.status or "final" not in last:
            raise run.failure(output, last.get("turn_end", {}).get("reason", {}).get("error", {}).get("message"))
        usage = last.get("step_end", {}).get("usage", {})
        return run.completion(last["final"]["text"], usage.get("inputTokens", 0), usage.get("outputTokens", 0))

    def billing(self, run: Run) -> Billing:
        return run.billing(f"the API key that {self.title} uses", run.choice or "deepseek-flash")


def _home() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME") or "~/.dsh")))


def _row(id: str) -> Record:
    from memoir.hosts.dsh.patches import read_rows

    return next((row for row in read_rows(_home() / PATCH_FILE) if row.get("id") == id and "name" in row), {})


def _holds(present: object, wanted: object) -> bool:
    """Whether `present` has all that is `wanted`. Keys that the user added do not count."""
    if isinstance(present, dict) and isinstance(wanted, dict):
        return all(_holds(present.get(key), value) for key, value in wanted.items())
    return present == wanted


HOST = DeepSeekHarness()
