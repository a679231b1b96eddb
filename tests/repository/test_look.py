"""The worker compares when a hook asks, and lets a model look at changed lines."""

import re
import time

import pytest

from memoir.inbox.ledger import Ledger
from memoir.inbox.worker import Worker
from memoir.text.times import DAY

RETRIES, NPM, PORT = "A request is retried 3 times.", "We use npm here.", "The server listens on `DEFAULT_PORT`."
KEY = "\n".join(
    ["-----BEGIN PRIVATE KEY-----", *(f"retries{letter * 50}" for letter in "abcdef"), "-----END PRIVATE KEY-----"]
)
START = {
    "http.py": f"MAX_RETRIES = 3\nKEY = '''\n{KEY}'''\n",
    "server.py": "DEFAULT_PORT = 80\n",
    "CLAUDE.md": "# Atlas\n",
}
FIVE = {"http.py": START["http.py"].replace("= 3", "= 5").replace("ccc", "zzz")}


def judge(*contradicted):
    """A model that finds these entries contradicted, and gets the controls right."""

    def answer(prompt):
        claims = re.findall(r"(?m)^\[(\d+)\] (.*)", prompt.block("claims"))
        holds = {n: "No longer holds" not in claim or claim.endswith(contradicted) for n, claim in claims}
        return "<verdicts>\n" + "\n".join(f"{n} {'yes' if yes else 'no'}" for n, yes in holds.items()) + "\n</verdicts>"

    return answer


@pytest.fixture
def code(code, model, memory):
    code.commit(START, days_ago=60)
    code.write_page((RETRIES, "about=http.py"), NPM, PORT)
    memory.settings.set("learnFromWork", True)
    model.look = judge(RETRIES)
    return code


@pytest.fixture
def visit(code, memory):
    """Does what a hook does, and says whether it had to wake the worker."""

    def run():
        if is_woken := code.checkout.ask_worker_if_due(memory.settings):
            Worker(code.layout).run(None)
        assert not code.checkout.is_due
        return is_woken

    return run


def test_a_changed_value_is_judged_once_a_day_and_holds_again_when_it_is_reverted(code, model, visit, monkeypatch):
    assert visit() and not visit() and not model.looks
    commit = code.commit(FIVE)
    assert visit() and not visit()
    assert code.outdated() == {RETRIES: f"a change to `http.py` contradicts it, as of {commit}"}
    [prompt] = model.looks
    assert "-MAX_RETRIES = 3\n+MAX_RETRIES = 5" in prompt and PORT not in prompt
    assert "zzz" not in prompt and "bbb" not in prompt
    assert Ledger(code.layout, time.time()).today["background"] == 1

    code.commit({"server.py": "DEFAULT_PORT = 8080\n"})
    assert visit() and not visit() and len(model.looks) == 1 and list(code.outdated()) == [RETRIES]
    tomorrow = time.time() + DAY
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert visit() and not visit()
    assert PORT in model.looks[1] and RETRIES not in model.looks[1]

    code.commit({"http.py": START["http.py"]})
    assert code.outdated() == {}


def test_a_change_to_the_instructions_counts_although_it_shares_no_word(code, model, visit):
    model.look = judge(NPM)
    commit = code.commit({"CLAUDE.md": "# Atlas\nInstall with pnpm only.\n"})
    visit()
    assert "+Install with pnpm only." in model.looks[0]
    assert code.outdated() == {NPM: f"a change to `CLAUDE.md` contradicts it, as of {commit}"}


def test_a_verdict_does_not_reach_a_branch_without_the_change(code, visit):
    code.git("checkout", "-q", "-b", "more")
    code.commit(FIVE)
    visit()
    assert list(code.outdated()) == [RETRIES]
    code.git("checkout", "-q", "main")
    assert code.outdated() == {}


@pytest.mark.parametrize("setting", ["learnFromWork", "autoDistill", "maxRewritesPerDay", "excludeProjects"])
def test_no_line_of_code_goes_to_a_model_that_may_not_have_it(code, model, memory, visit, setting):
    memory.settings.set(setting, [str(code.folder / "http.py")] if setting == "excludeProjects" else 0)
    code.commit(FIVE)
    assert visit() and not visit() and not model.looks


def test_a_model_that_agrees_with_everything_outdates_nothing_and_is_not_asked_again_that_day(code, model, visit):
    model.look = judge("")
    code.commit(FIVE)
    visit()
    code.commit({})
    visit()
    assert code.outdated() == {} and len(model.looks) == 1
    assert "the look at the code" in Ledger(code.layout, time.time()).error["message"]
