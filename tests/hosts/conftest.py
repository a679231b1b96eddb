from contextlib import suppress

import psutil
import pytest
from helpers import MEMOIR, repository
from hosts.agent_server import AgentServer
from hosts.real_hosts import HOSTS, processes_of


@pytest.fixture
def book(home, monkeypatch):
    """The default book, since a host is not told of MEMOIR_DIR."""
    homes = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "DSH_HOME", "GEMINI_CLI_HOME", "QWEN_HOME")
    for name in ("MEMOIR_DIR", "CLAUDE_CODE_ENTRYPOINT", "XDG_CONFIG_HOME", "QWEN_RUNTIME_DIR", *homes):
        monkeypatch.delenv(name, raising=False)
    yield home / ".memoir"
    for process in processes_of(home):
        with suppress(psutil.Error):
            process.kill()


@pytest.fixture
def start(home, tmp_path, book):
    """Gives a real host, with memoir installed in it."""
    agents, project = AgentServer(), repository(tmp_path / "project")

    def start(name):
        host = HOSTS[name](home, project, agents)
        host.run(MEMOIR, "install", name)
        host.approve_hooks()
        return host

    yield start
    agents.shutdown()
    agents.server_close()
