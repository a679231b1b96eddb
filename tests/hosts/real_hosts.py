"""The real agent hosts, run headless in a temporary home against the loopback server. None of this sets memoir up."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress

import psutil
import pytest
from helpers import MEMOIR, wait_until
from hosts.agent_server import Reply

from memoir.inbox.queue import Inbox
from memoir.store.cursor import MODEL
from memoir.store.layout import Layout


def write_json(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=2) + "\n")


def option(name, value):
    return [name, value] if value else []


class RealHost:
    options = ()  # for its next runs
    unasked = ()  # the options with which it runs any tool
    shell_tool, write_tool, path_field = "run_shell_command", "write_file", "file_path"
    waits = ()  # the steps by which its model waits for a subagent

    def __init__(self, home, project, server):
        if not shutil.which(self.program):
            needed = self.name == "claude-code" and os.environ.get("CI") and os.name == "posix"
            (pytest.fail if needed else pytest.skip)(
                f"{self.program} is not on PATH; `.ci/hosts {self.name}` installs it"
            )
        self.home, self.project, self.server = home, project, server
        (home / "tmp").mkdir(exist_ok=True)
        # Without memoir on it, as in a user's everyday shell.
        path = [p for p in os.environ["PATH"].split(os.pathsep) if not os.path.exists(f"{p}/memoir")]
        self.env = {"HOME": str(home), "PATH": os.pathsep.join(path), "TMPDIR": str(home / "tmp"), "LANG": "C.UTF-8"}
        # Whatever else a host tries to reach ends at our server, which refuses it.
        self.env |= {"HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"} | self.sign_in()

    def run(self, *command, status=0, **variables):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=self.env | variables,
            input="",
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
        return done

    def say(self, text, resume=None, fork=False, **variables):
        """One turn. Returns the session's id; `requests` is then what the host sent its model."""
        before = len(self.server.requests)
        self.output = self.run(self.program, *self.arguments(text, resume, fork), **variables).stdout
        self.requests = self.server.requests[before:]
        return self.session()

    def play(self, text, *steps):
        """A turn in which the model takes these steps. Returns what it had heard before each, and after the last."""
        steps = list(steps)
        self.server.answer = lambda request: steps.pop(0) if steps and request.tools else Reply()
        self.say(text)
        return [request.text for request in self.requests if request.tools]

    def shell(self, command):
        return Reply(tool=self.shell_tool, arguments={"command": command, "description": "Run it"})

    def write(self, path):
        return Reply(tool=self.write_tool, arguments={self.path_field: str(self.project / path), "content": "new"})

    def report(self, text):
        return Reply(text)

    def delegate(self, task):
        return Reply(tool=self.agent_tool, arguments={"description": "Count", "prompt": task, **self.agent_kind})

    @property
    def heard(self):
        """The last request of the turn that the agent itself made, and not a title maker."""
        return [request for request in self.requests if request.tools][-1].text

    def events(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    def approve_hooks(self):
        pass


class ClaudeCode(RealHost):
    name, program, transcripts = "claude-code", "claude", ".claude/projects"
    unasked = ("--allowedTools=Bash,Write",)
    shell_tool, write_tool = "Bash", "Write"
    agent_tool, agent_kind = "Agent", {"subagent_type": "general-purpose"}
    note_tool = "mcp__memoir__memoir_note"

    def sign_in(self):
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["made-up"], "rejected": []}}
        write_json(
            self.home / ".claude.json", state | {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        )
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        return {"ANTHROPIC_BASE_URL": self.server.url, "ANTHROPIC_API_KEY": "made-up"} | dict.fromkeys(quiet, "1")

    def arguments(self, text, resume, fork):
        arguments = ["-p", text, "--output-format=json", *self.options, *option("--resume", resume)]
        return [*arguments, "--fork-session"] if fork else arguments

    def session(self):
        return self.events()[-1]["session_id"]

    def compact(self, session):
        self.say("/compact", session)


class Codex(RealHost):
    name, program, transcripts = "codex", "codex", ".codex/sessions"
    note_tool = "mcp__memoir.memoir_note"
    unasked = ("--dangerously-bypass-approvals-and-sandbox",)

    def shell(self, command):
        return Reply(tool="exec_command", arguments={"cmd": command})

    def write(self, path):
        return self.shell(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\nEOF")

    def delegate(self, task):
        return Reply(tool="multi_agent_v1.spawn_agent", arguments={"message": task})

    @property
    def waits(self):
        def wait(request):
            return Reply(
                tool="multi_agent_v1.wait_agent", arguments={"targets": re.findall(r'"agent_id":"(.*?)"', request.text)}
            )

        return [wait]

    def sign_in(self):
        self.config = self.home / ".codex/config.toml"
        self.config.parent.mkdir()
        self.config.write_text(
            'model = "scripted"\nmodel_provider = "loopback"\ncheck_for_update_on_startup = false\n\n'
            "[analytics]\nenabled = false\n\n[features]\nplugins = false\napps = false\n\n"
            f'[model_providers.loopback]\nname = "loopback"\nbase_url = "{self.server.url}/v1"\n'
            'env_key = "LOOPBACK_KEY"\n'
        )
        return {"LOOPBACK_KEY": "made-up"}

    def arguments(self, text, resume, fork):
        return ["exec", "--json", *self.options, *option("fork" if fork else "resume", resume), text]

    def session(self):
        return self.events()[0]["thread_id"]

    def compact(self, session):
        self.options = ["-c", "model_auto_compact_token_limit=10"]
        self.say("Go on.", session)
        self.options = []

    def hooks(self):
        """As Codex itself lists them."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(["codex", "app-server"], env=self.env, cwd=self.project, text=True, **pipes) as codex:
            greeting = {"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}}
            question = {"id": 1, "method": "hooks/list", "params": {"cwds": [str(self.project)]}}
            codex.stdin.writelines(f"{json.dumps(one)}\n" for one in (greeting, {"method": "initialized"}, question))
            codex.stdin.flush()
            answers = (json.loads(line) for line in codex.stdout)
            return next(answer for answer in answers if answer.get("id") == 1)["result"]["data"][0]["hooks"]

    def approve_hooks(self):
        """What the user's approval under /hooks writes."""
        states = (f'\n[hooks.state."{h["key"]}"]\ntrusted_hash = "{h["currentHash"]}"\n' for h in self.hooks())
        self.config.write_text(self.config.read_text() + "".join(states))


class Dsh(RealHost):
    name, program, transcripts = "dsh", "dsh", ".dsh/sessions"
    shell_tool, write_tool = "bash", "write"
    agent_tool, agent_kind = "subagent", {}
    note_tool = "mcp__memoir__memoir_note"

    def sign_in(self):
        self.patches = []
        key = {"DEEPSEEK_BASE_URL": self.server.url, "DEEPSEEK_API_KEY": "made-up"}
        return key | {"DSH_HOME": str(self.home / ".dsh"), "DSH_TELEMETRY_DISABLED": "1"}

    def arguments(self, text, resume, fork):
        # That row repeats the whole log in each request, which would hide what the model is really given.
        write_json(self.home / "patch.yml", [{"id": "session-log-deepseek", "disabled": True}, *self.patches])
        launcher = ["--profile", "headless", "--patch", self.home / "patch.yml"]
        return [*launcher, "--json", *option("--session-id", resume), text]

    def session(self):
        return next(event["sessionId"] for event in self.events() if "sessionId" in event)

    def compact(self, session):
        self.say("Read this. " + "Some filler. " * 1500, session)
        self.patches = [{"id": "compaction-basic", "config": {"thresholdRatio": 0.001, "retainTokens": 10}}]
        self.say("Go on.", session)
        self.patches = []


class Gemini(RealHost):
    name, program, transcripts = "gemini", "gemini", ".gemini/tmp"
    unasked = ("--yolo",)
    note_tool = "mcp_memoir_memoir_note"

    def shell(self, command):
        return Reply(tool=self.shell_tool, arguments={"command": command})

    def delegate(self, task):
        return Reply(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": task})

    def report(self, text):
        return Reply(tool="complete_task", arguments={"result": {"response": text}})

    def sign_in(self):
        self.settings = self.home / ".gemini/settings.json"
        quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
        write_json(self.settings, quiet | {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        key = {"GOOGLE_GEMINI_BASE_URL": self.server.url, "GEMINI_API_KEY": "made-up"}
        return key | {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def arguments(self, text, resume, fork):
        return ["-m", "gemini-2.5-pro", "-o", "stream-json", *self.options, "-p", text, *option("--resume", resume)]

    def session(self):
        return self.events()[0]["session_id"]

    def compact(self, session):
        self.say("Read this. " + "Some filler. " * 1500, session)
        settings = json.loads(self.settings.read_text())
        write_json(self.settings, settings | {"model": {"compressionThreshold": 0.00001}})
        self.say("Go on.", session)
        write_json(self.settings, settings)


class Qwen(RealHost):
    name, program, transcripts = "qwen", "qwen", ".qwen/projects"
    unasked = ("--yolo",)
    agent_tool, agent_kind = "agent", {"subagent_type": "general-purpose", "run_in_background": False}
    note_tool = "mcp__memoir__memoir_note"

    def sign_in(self):
        quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
        own_memory = {"memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False}}
        sign_in = {"security": {"auth": {"selectedType": "openai"}}}
        write_json(self.home / ".qwen/settings.json", quiet | own_memory | sign_in)
        return {"OPENAI_BASE_URL": f"{self.server.url}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "scripted"}

    def arguments(self, text, resume, fork):
        return ["-o", "stream-json", *self.options, "-p", text, *option("--resume", resume)]

    def session(self):
        return self.events()[0]["session_id"]

    def compact(self, session):
        answer = self.server.answer
        self.server.answer = lambda request: answer(request)._replace(tokens=len(request.text) // 4)
        self.say("Read this. " + "Some filler. " * 1500, session)
        self.say("/compress", session)
        self.server.answer = answer


class Copilot(RealHost):
    name, program, transcripts = "copilot", "copilot", ".copilot/session-state"
    unasked = ("--allow-all",)
    shell_tool = "bash"
    agent_tool, agent_kind = "task", {"agent_type": "general-purpose", "name": "counter", "mode": "sync"}
    note_tool = "memoir-memoir_note"

    def write(self, path):
        return Reply(tool="create", arguments={"path": str(self.project / path), "file_text": "new"})

    def sign_in(self):
        provider = {"COPILOT_PROVIDER_BASE_URL": f"{self.server.url}/v1", "COPILOT_PROVIDER_API_KEY": "made-up"}
        return provider | {"COPILOT_MODEL": "scripted", "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}

    def arguments(self, text, resume, fork):
        return ["--output-format=json", "--allow-tool=memoir", *self.options, "-p", text, *option("--resume", resume)]

    def session(self):
        return self.events()[-1]["sessionId"]

    def compact(self, session):
        self.say("/compact", session)


class OpenCode(RealHost):
    name, program = "opencode", "opencode"
    note_tool = "memoir_memoir_note"
    shell_tool, write_tool, path_field = "shell", "write", "path"
    agent_tool, agent_kind = "subagent", {"agent": "general"}

    def sign_in(self):
        limit = {"context": 100_000, "output": 1000}
        options = {"baseURL": f"{self.server.url}/v1", "apiKey": "made-up"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {"limit": limit}}}
        settings = {"model": "loopback/scripted", "provider": {"loopback": provider}, "autoupdate": False}
        write_json(self.home / ".config/opencode/opencode.json", settings)
        quiet = ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_LSP_DOWNLOAD")
        return dict.fromkeys(quiet, "1") | {"npm_config_offline": "true"}

    def arguments(self, text, resume, fork):
        return ["run", "--standalone", "--format=json", *option("--session", resume), *text.split(" ")]

    def compact(self, session):
        answer, overflows = self.server.answer, [190_000]

        def overflowing(request):
            is_summary = "## Objective" in request.text and "<template>" in request.text
            summary = "\n- (none)\n".join(
                [*re.findall(r"(?m)^###? [A-Z].*", request.text.rpartition("<template>\n")[2]), ""]
            )
            return (
                Reply(summary) if is_summary else answer(request)._replace(tokens=overflows.pop() if overflows else 50)
            )

        self.server.answer = overflowing
        self.say("Go on.", session)
        self.say("Go on.", session)
        self.server.answer = answer

    def session(self):
        return self.events()[0]["sessionID"]


HOSTS = {host.name: host for host in (ClaudeCode, Codex, Copilot, Dsh, Gemini, OpenCode, Qwen)}


def processes_of(home):
    """What still runs of all that was started with this home."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("HOME") == str(home):
                found.append(process)
    return found


def settle(home):
    """No process of memoir's is left, and none has logged a fault."""

    def is_memoir(process):
        with suppress(psutil.Error):
            return any(word in (MEMOIR, "memoir.worker") for word in process.cmdline())

    wait_until(lambda: not any(map(is_memoir, processes_of(home))))
    log = home / ".memoir/.memoir/log"
    assert not log.exists(), log.read_text()


def waiting(memory):
    return [message for backlog in Inbox(Layout(memory.path)).waiting(MODEL) for message in backlog.messages]
