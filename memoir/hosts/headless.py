"""A host's own model, through its headless mode: no tools, no project, no hooks and no transcript."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memoir.errors import ModelError
from memoir.llm import HOST_PREFIX, Completion, Model, TooLong
from memoir.text.secrets import mask
from memoir.text.sentences import shorten

PROGRAMS = {"claude-code": "claude", "codex": "codex", "dsh": "dsh"}
_TOO_LONG = ("prompt is too long", "context window", "context length", "context_length")
_EFFORTS = ("low", "medium", "high", "max")
# What ties a process to the Claude Code session whose hook started the worker.
_OF_A_SESSION = (
    "CLAUDECODE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
)

_CODEX_FEATURES_OFF = (
    "hooks shell_tool shell_snapshot apps plugins multi_agent goals view_image image_generation memories sleep_tool "
    "tool_suggest incremental_tools unbounded_connection_retries"
)
_CODEX_SETTINGS: dict[str, Any] = {f"features.{name}": False for name in _CODEX_FEATURES_OFF.split()} | {
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "web_search": "disabled",
    "notify": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}
# A model's entry in the catalog brings tools that no setting takes away, and a dearer tier.
_CODEX_BARE_MODEL: dict[str, Any] = {
    **dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version", "default_service_tier")),
    "model_messages": None,
    "shell_type": "disabled",
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}

_DSH_ROWS_OFF = "memoir-hooks memoir-mcp session-title-llm session-log-deepseek agent-instructions tool-skill".split()
_DSH_STORES = ("session-persistence-jsonl", "storage-json")
# The instructions go in as a variable, since a section's own text is read as a template.
_DSH_BARE_PLUGIN = """\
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


class Run(NamedTuple):
    model: Model
    program: str
    choice: str  # the host's name for the model; empty for a cheap one
    scratch: Path
    instructions: str
    prompt: str

    @property
    def effort(self) -> str:
        """For hosts whose models cannot all stop reasoning."""
        return self.model.effort if self.model.effort in _EFFORTS else "low"

    def file(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)

    def output(self, *arguments: str, asking: bool = False, **variables: str) -> subprocess.CompletedProcess[str]:
        """When `asking`, the prompt is on standard input: arguments are limited in size, and any user can see them."""
        folder = self.scratch / "empty"
        folder.mkdir(exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if name not in _OF_A_SESSION}
        environment |= {"MEMOIR_OFF": "1", "PWD": str(folder)} | variables
        with subprocess.Popen(
            [self.program, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                output, errors = process.communicate(self.prompt * asking, self.model.timeout)
            except subprocess.TimeoutExpired:
                raise ModelError(f"{self.model.name} gave no answer in {self.model.timeout:g} s") from None
            finally:
                _kill_tree(process)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def failure(self, done: subprocess.CompletedProcess[str], said: object = "") -> ModelError:
        cause = str(said or done.stderr.strip()[-300:] or f"no answer, and exit status {done.returncode}")
        kind = TooLong if any(sign in cause.lower() for sign in _TOO_LONG) else ModelError
        return kind(f"{self.model.name} failed: {shorten(mask(cause), 300)}")


class HostModel(Model):
    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        return _complete(self, messages)


def _complete(model: Model, messages: list[dict[str, str]]) -> Completion:
    host, _, choice = model.name.removeprefix(HOST_PREFIX).partition("/")
    if host not in PROGRAMS:
        raise ModelError(f"there is no model {model.name}; try " + ", ".join(HOST_PREFIX + name for name in PROGRAMS))
    program = shutil.which(PROGRAMS[host])
    if program is None:
        raise ModelError(f"{model.name} needs the program {PROGRAMS[host]}, which is not on the PATH")
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    prompt = "\n\n".join(message["content"] for message in messages if message["role"] != "system")
    ask = {"claude-code": _claude_code, "codex": _codex, "dsh": _dsh}[host]
    try:
        with tempfile.TemporaryDirectory(prefix="memoir-", ignore_cleanup_errors=True) as scratch:
            return ask(Run(model, os.path.abspath(program), choice, Path(scratch), system or "Be brief.", prompt))
    except OSError as error:
        raise ModelError(f"{model.name} could not be started: {error}") from error


def _claude_code(run: Run) -> Completion:
    # --bare would also leave out the sign-in of a subscription.
    isolation = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
    done = run.output(
        *["--print", "--output-format=json", f"--model={run.choice or 'haiku'}", *isolation],
        *["--system-prompt-file", run.file("instructions.md", run.instructions), f"--effort={run.effort}"],
        asking=True,
        CLAUDE_CODE_DISABLE_ATTACHMENTS="1",  # or `@path` in a conversation would send that file along
        **({"MAX_THINKING_TOKENS": "0"} if run.model.effort == "off" else {}),
    )
    result = next((event for event in _events(done) if event.get("type") == "result"), {})
    if done.returncode or result.get("is_error") or "result" not in result:
        raise run.failure(done, result.get("result"))
    usage = result.get("usage", {})
    read = sum(count for key, count in usage.items() if key.endswith("input_tokens") and count)
    return Completion(result["result"], read, usage.get("output_tokens", 0))


def _codex(run: Run) -> Completion:
    model = _codex_model(run) | _CODEX_BARE_MODEL | {"base_instructions": run.instructions}
    settings = _CODEX_SETTINGS | {
        "model_catalog_json": run.file("models.json", json.dumps({"models": [model]})),
        "model_instructions_file": run.file("instructions.md", run.instructions),  # in place of the user's own
        "model_reasoning_effort": run.effort,
    }
    overrides = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    # The user's servers cannot be switched off together, only by name.
    servers = (json.dumps(server["name"]) for server in _events(run.output("mcp", "list", "--json")))
    overrides.append("--config=mcp_servers={" + ",".join(f"{name}={{enabled=false}}" for name in servers) + "}")
    isolation = ["--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", *overrides]
    done = run.output("exec", "--json", f"--model={model['slug']}", *isolation, "-", asking=True)
    last = {item.get("type"): item for item in (event.get("item", event) for event in _events(done))}
    if done.returncode or "agent_message" not in last:
        raise run.failure(done, last.get("turn.failed", {}).get("error", {}).get("message"))
    usage = last.get("turn.completed", {}).get("usage", {})
    return Completion(last["agent_message"]["text"], usage.get("input_tokens", 0), usage.get("output_tokens", 0))


def _codex_model(run: Run) -> dict[str, Any]:
    """Its entry in Codex's catalog. Names change with each generation, and the small models' endings do not."""
    done = run.output("debug", "models")
    models: list[dict[str, Any]] = [model for catalog in _events(done) for model in catalog.get("models", ())]
    if not models:
        raise run.failure(done)
    cheap = next((model for model in models if model["slug"].endswith(("-luna", "-mini"))), models[0])
    name = run.choice or cheap["slug"]
    return next((model for model in models if model["slug"] == name), cheap | {"slug": name})


def _dsh(run: Run) -> Completion:
    provider, model = run.choice.split("/", 1) if "/" in run.choice else ("", run.choice)
    route = {"provider": provider, "model": model, "reasoningEffort": run.model.effort.replace("none", "")}
    config = {"instructions": run.instructions, "route": {key: value for key, value in route.items() if value}}
    patches = [
        *({"id": row, "disabled": True} for row in _DSH_ROWS_OFF),
        *({"id": row, "config": {"root": str(run.scratch / row)}} for row in _DSH_STORES),
        {"id": "credentials", "disabled": False},  # the key that the user gave the app
        {"insert": [{"id": "memoir-bare", "name": run.file("bare.mjs", _DSH_BARE_PLUGIN), "config": config}]},
    ]
    launcher = ["--profile", "headless", "--patch", run.file("patch.yml", json.dumps(patches))]
    home = os.environ.get("DSH_HOME") or os.path.expanduser("~/.dsh")
    done = run.output(*launcher, "--json", "-", asking=True, DSH_HOME=home)
    last = {event.get("phase", event.get("type")): event for event in _events(done)}
    if done.returncode or "final" not in last:
        raise run.failure(done, last.get("turn_end", {}).get("reason", {}).get("error", {}).get("message"))
    usage = last.get("step_end", {}).get("usage", {})
    return Completion(last["final"]["text"], usage.get("inputTokens", 0), usage.get("outputTokens", 0))


def _events(done: subprocess.CompletedProcess[str]) -> Iterator[dict[str, Any]]:
    """The objects in output that is one JSON value, or else one on each line."""
    for text in [done.stdout, *done.stdout.split("\n")]:
        with suppress(ValueError):
            found = json.loads(text)
            yield from (event for event in (found if isinstance(found, list) else [found]) if isinstance(event, dict))
            if text is done.stdout:
                return


def _kill_tree(process: subprocess.Popen[str]) -> None:
    """A host's command is often a launcher, whose child would live on."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
