import json
import os
import subprocess

import pytest
from helpers import MEMOIR, home_variables
from hypothesis import settings
from scripted import MODEL, ScriptedModel

from memoir import Memoir
from memoir.__main__ import collect_seldom
from memoir.store.layout import Layout
from memoir.store.state import undeclared

# The tests start thousands of processes.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
collect_seldom()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")

# Variables that would lead to the developer's own settings, keys or hosts. Without CLAUDE_CONFIG_DIR, CODEX_HOME,
# DSH_HOME, GEMINI_CLI_HOME and XDG_*, every program looks under the home folder.
_OWN_SETTINGS = ("MEMOIR_", "GIT_", "LC_", "XDG_", "CLAUDE", "CODEX_", "DSH_", "GEMINI_")
_OWN_MODELS = ("OLLAMA_", "ANTHROPIC_", "OPENAI_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, a real key or the real settings."""
    for name in list(os.environ):
        if name.startswith(_OWN_SETTINGS + _OWN_MODELS) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    for name, value in home_variables(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("MEMOIR_DIR", str(tmp_path / "book"))
    return folder


@pytest.fixture(autouse=True)
def only_declared_state(tmp_path):
    """Whatever a test makes memoir write under a book's `.memoir/` is of a kind in the table of state."""
    yield
    # The default book is itself called `.memoir`; the .gitignore of a state folder holds only `*`.
    markers = [marker for marker in tmp_path.glob("**/.memoir/.gitignore") if marker.read_bytes() == b"*\n"]
    assert [path for marker in markers for path in undeclared(Layout(marker.parents[1]))] == []


@pytest.fixture
def book(tmp_path):
    """The book's directory, which does not exist yet. MEMOIR_DIR names it."""
    return tmp_path / "book"


@pytest.fixture
def memory(book):
    return Memoir(book)


@pytest.fixture
def server():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def model(server, memory):
    """A scripted model, set as the book's."""
    memory.settings.update({"model": MODEL, "apiBase": server.url})
    return server


@pytest.fixture
def cli(tmp_path):
    """Runs the real command, and checks its exit status. With `--json`, `.data` is what it printed."""

    def run(*arguments, status=0, input="", env=None, cwd=tmp_path):
        command = [MEMOIR, *map(str, arguments)]
        done = subprocess.run(
            command, input=input, capture_output=True, encoding="utf-8", cwd=cwd, env=os.environ | (env or {})
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "unexpected" not in done.stderr
        done.data = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run
