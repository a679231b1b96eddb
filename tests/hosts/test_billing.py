"""What is said of who pays, and of a server's address. The hosts' programs are stood in for."""

import json
from types import SimpleNamespace

import pytest
from hosts.real_hosts import write_json

from memoir import Billing, ModelError
from memoir.doctor.setup import _check_access
from memoir.hosts import find_host
from memoir.llm.choice import reachable_models
from memoir.llm.model import Model, failure

pytestmark = pytest.mark.usefixtures("book")


def billing(host, answer, choice="", **environment):
    output = SimpleNamespace(events=[answer])
    run = SimpleNamespace(choice=choice, environment=environment, call=lambda *_: output, billing=Billing)
    return find_host(host).billing(run)


@pytest.mark.parametrize(
    "address, shown",
    [
        ("http://bob:hunter2@127.0.0.1:1/hunter2/v1?key=hunter2", "127.0.0.1"),
        ("bob:hunter2@localhost", "openai_base_url"),
        ("http://bob:hunter2@[oops", "openai_base_url"),
    ],
)
def test_of_codexs_address_only_the_host_name_is_shown(address, shown, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f'openai_base_url = "{address}"')
    found = billing("codex", {"models": [{"slug": "small-mini"}]})
    assert f"with {shown}, " in found.payer and "hunter2" not in json.dumps(found.to_dict())


def test_an_error_gives_an_address_without_its_credentials(monkeypatch):
    address = "http://hunter2@127.0.0.1:1/v1?key=hunter2"
    monkeypatch.setattr(Model, "check", lambda self: None)
    with pytest.raises(ModelError) as unreached:
        _check_access(Model("openai/m", address))
    with pytest.raises(ModelError) as unlisted:
        reachable_models("http://127.0.0.1:1/v1?key=hunter2")
    for error in (unreached.value, unlisted.value, failure("host/codex", f"error sending request ({address})")):
        assert "http://127.0.0.1:1/v1" in str(error) and "hunter2" not in f"{error} {error.details}"


@pytest.mark.parametrize(
    "choice, priced",
    [
        ("", "claude-opus-5-6"),
        ("sonnet[1m]", "mine"),
        ("opus", "claude-opus"),
        ("claude-haiku-4-5", "claude-haiku-4-5"),
    ],
)
def test_an_alias_is_priced_as_the_model_that_it_stands_for(choice, priced, home):
    write_json(home / ".claude/settings.json", {"env": {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "claude-opus-5-6"}})
    found = billing("claude-code", {"apiKeySource": "apiKeyHelper"}, choice, ANTHROPIC_DEFAULT_SONNET_MODEL="mine")
    assert found.metered_model == priced
