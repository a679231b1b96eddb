import json
from contextlib import suppress

import psutil
import pytest
from helpers import workers
from release.released import HERE, RELEASE, unpack_code, unpack_stored

from memoir import Memoir


@pytest.fixture(scope="session")
def release_code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    if not unpack_code(folder):
        pytest.skip(f"needs git history that holds release {RELEASE}")
    return folder


@pytest.fixture
def stored(tmp_path, home, monkeypatch):
    """The default book of a user who has just upgraded. Their repository `atlas` is in `tmp_path`."""
    for name in ("MEMOIR_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "DSH_HOME"):
        monkeypatch.delenv(name, raising=False)
    unpack_stored(tmp_path)
    yield Memoir()
    for process in workers(home / ".memoir"):
        with suppress(psutil.Error):
            process.kill()


@pytest.fixture(scope="session")
def answers():
    """What the release printed about that book."""
    return json.loads((HERE / "answers.json").read_text(encoding="utf-8"))
