import json
from contextlib import suppress

import psutil
import pytest
from helpers import workers
from release.released import FORMAT_1, FORMAT_2, HERE, Release, unpack_code, unpack_stored

from memoir import Memoir


@pytest.fixture(params=[FORMAT_1, FORMAT_2])
def release(request):
    return request.param


@pytest.fixture
def other_machine(other_release, tmp_path):
    """One that still runs a release."""
    if not unpack_code(other_release, tmp_path / "code"):
        pytest.skip(f"needs git history that holds release {other_release}")
    return Release(tmp_path / "code", tmp_path / "other")


@pytest.fixture
def stored(release, tmp_path, home, monkeypatch):
    """The default book of a user who has just upgraded. Their repository `atlas` is in `tmp_path`."""
    for name in ("MEMOIR_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "DSH_HOME"):
        monkeypatch.delenv(name, raising=False)
    unpack_stored(release, tmp_path)
    yield Memoir()
    for process in workers(home / ".memoir"):
        with suppress(psutil.Error):
            process.kill()


@pytest.fixture
def answers(release):
    """What the release printed about that book."""
    return json.loads((HERE / release / "answers.json").read_text(encoding="utf-8"))
