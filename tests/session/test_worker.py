"""The real detached worker, started by the real hook."""

import fcntl
import json
import os
import threading
import time
import uuid

import psutil
import pytest
from helpers import git, texts, user, wait_until, workers
from scripted import Status

from memoir import Conflict
from memoir.inbox import worker
from memoir.inbox.launch import wake
from memoir.inbox.queue import Inbox
from memoir.inbox.recording import record_turn
from memoir.inbox.worker import Worker
from memoir.store.cursor import MODEL
from memoir.store.layout import Layout
from memoir.store.settings import SPECS
from memoir.text.message import Backlog, Message, Project

DEFAULTS = {key: spec.default for key, spec in SPECS.items()}


@pytest.fixture(autouse=True)
def quick(memory, book):
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0})
    yield
    for process in workers(book):
        process.kill()


@pytest.fixture
def hook(cli):
    def send(event, session="s", text=None, **fields):
        said = [{"id": str(uuid.uuid4()), "seq": 1, "role": "user", "text": text}] * bool(text)
        payload = {"session_id": session, "hook_event_name": event, "messages": said, **fields}
        return cli("hook", "dsh", input=json.dumps(payload))

    return send


def record(book, session, text):
    Inbox(Layout(book)).add(session, Project(), [Message("user", text, time.time(), uuid.uuid4().hex[:16])])


def drain(book):
    """The worker's job in this process, which has litellm loaded already."""
    Worker(Layout(book)).run(None)


def test_ten_quick_turns_cost_one_call_and_the_rules_do_not_wait_for_it(memory, model, hook, book):
    memory.settings.set("distillDebounceMs", 600_000)
    for n in range(10):
        hook("Stop", text=f"Turn {n}. I'm vegan.")
        assert len(workers(book)) == 1
    assert wait_until(lambda: texts(memory.list())) == ["I'm vegan."] and model.requests == []
    memory.settings.set("distillDebounceMs", 0)
    hook("SessionEnd")
    wait_until(lambda: not workers(book))
    assert [prompt.block("conversation").count("<user>") for prompt in model.prompts] == [10]
    assert memory.status()["waiting"] == []


def test_hooks_return_while_the_model_hangs_and_a_killed_worker_loses_nothing(memory, model, hook, book):
    released = threading.Event()
    model.will(lambda prompt: released.wait(300) and "")
    hook("Stop", text="First turn.")
    wait_until(lambda: model.requests)
    for _ in range(200):
        wake(Layout(book))
    hook("UserPromptSubmit", prompt="Second turn.")
    hook("Stop", text="Second turn.")
    [worker] = workers(book)
    worker.kill()
    psutil.wait_procs([worker], timeout=5)
    released.set()
    hook("SessionStart", session="another")
    wait_until(lambda: not workers(book))
    assert [p.count("First turn") + p.count("Second turn") for p in model.prompts] == [1, 2]


def test_a_turn_that_ends_as_the_worker_leaves_is_not_stranded(memory, book, monkeypatch):
    def last_moment(*_):
        record(book, "s", "I'm vegan.")
        wake(Layout(book))

    ticket = os.open(book / ".memoir/ticket.lock", os.O_CREAT | os.O_RDWR)
    fcntl.flock(ticket, fcntl.LOCK_EX)
    monkeypatch.setattr("memoir.store.state.prune", last_moment)
    Worker(Layout(book)).run(ticket)
    assert wait_until(lambda: texts(memory.list())) == ["I'm vegan."]


def test_every_session_is_drained_and_short_text_waits_for_more_or_the_end(memory, model, book):
    memory.settings.set("distillMinChars", 20)
    for session, text in (("a", "A turn that is long enough."), ("b", "Another that is long enough."), ("c", "Short.")):
        record(book, session, text)
    drain(book)
    assert len(model.requests) == 2 and [one["session"] for one in memory.status()["waiting"]] == ["c"]
    record_turn(memory._layout, memory.settings, "c", Project(), lambda state: ([], {}), ended=True)
    drain(book)
    assert len(model.requests) == 3


def test_failures_back_off_and_any_sessions_next_prompt_takes_the_text_up(memory, model, hook, book):
    model.will(Status(500), Status(500))
    record(book, "s", "Some text.")
    for _ in range(3):
        drain(book)
    status = memory.status()
    assert len(model.requests) == 2 and status["retryAt"] and "500" in status["lastError"]["message"]
    ledger = json.loads((path := book / ".memoir/rewrites.json").read_text())
    path.write_text(json.dumps(ledger | {"attempted": 1, "resumeAt": 1}))
    hook("UserPromptSubmit", session="another", prompt="hello")
    wait_until(lambda: not workers(book))
    assert memory.status()["waiting"] == [] and memory.status()["lastError"] is None


def test_a_flood_is_batched_clipped_and_capped(memory, model, book):
    memory.settings.set("maxRewritesPerDay", 2)
    memory.session("s").record([user("pasted " * 300_000)])
    for n in range(499):
        record(book, "s", f"Turn {n}. " * 20)
    drain(book)
    status = memory.status()
    assert len(model.requests) == 2 and "clipped" in model.prompts[0] and max(map(len, model.prompts)) < 30_000
    assert status["today"]["tokensIn"] == 240 and status["retryAt"] and status["waiting"][0]["messages"] < 300
    memory.rewrite()
    assert memory.status()["waiting"] == []


def test_with_auto_distill_off_text_waits_for_rewrite(memory, model, book):
    memory.settings.set("autoDistill", False)
    record(book, "s", "I'm vegan.")
    drain(book)
    assert model.requests == [] and texts(memory.list()) == ["I'm vegan."] and memory.rewrite().calls == 1


def test_a_session_that_never_goes_quiet_is_due_after_five_minutes():
    assert worker.quiet_at(Backlog("s", Project(), [], 1000, 1100), DEFAULTS) == 1120
    assert worker.quiet_at(Backlog("s", Project(), [], 1000, 1299), DEFAULTS) == 1300


def test_a_hosts_model_runs_every_ten_minutes_and_at_session_end():
    on_host = DEFAULTS | {"model": "host/claude-code"}
    assert [worker.allowed_at(ended, 1000, on_host) for ended in (False, True)] == [1600, 0]
    assert worker.allowed_at(False, 1000, DEFAULTS) == 0


def test_what_was_recorded_with_the_clock_a_year_ahead_is_due_at_once(memory, model, book, monkeypatch):
    memory.settings.update({"distillDebounceMs": 600_000, "distillMinChars": 400})
    ahead = time.time() + 365 * 86400
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: ahead)
        clock.setattr(time, "time_ns", lambda: int(ahead * 1e9))
        record(book, "s", "I'm vegan.")
    drain(book)
    assert len(model.requests) == 1 and [entry.at for entry in memory.list()] == [time.strftime("%Y-%m-%d")]


def test_on_a_detached_head_conversation_is_kept_and_waits_and_costs_no_call(memory, model, book):
    memory.settings.set("keepConversations", True)
    memory.note("Likes tea.")
    git(book, "checkout", "-q", "HEAD~1")
    record(book, "s", "Look at the export.")
    drain(book)
    assert model.requests == [] and "detached HEAD" in (book / ".memoir/log").read_text()
    assert memory.search("export")
    git(book, "checkout", "-q", "-")
    drain(book)
    assert len(model.requests) == 1 and memory.status()["waiting"] == []


def test_the_worker_leaves_held_talk_alone_and_dropped_talk_is_never_rewritten(memory, model, book):
    inbox = Inbox(Layout(book))
    record(book, "held", "I'm vegan.")
    record(book, "dropped", "I live in Porto.")
    held, dropped = (backlog.messages for backlog in inbox.waiting(MODEL))
    inbox.keep_back(held)
    inbox.keep_back(held, seconds=1e-6)
    inbox.drop(dropped)
    drain(book)
    assert model.requests == [] and memory.list() == []
    memory.rewrite()
    assert texts(memory.list()) == ["I'm vegan."] and inbox.files() == []
    with pytest.raises(Conflict):
        inbox.keep_back(held)


@pytest.mark.parametrize("bound", ["MAX_WAITING_BYTES", "MAX_WAITING_DAYS"])
def test_text_beyond_the_bound_is_dropped_only_after_the_rules_and_with_a_word(memory, model, book, monkeypatch, bound):
    memory.settings.update({"autoDistill": False, "keepConversations": True})
    record(book, "s", "I'm vegan.")
    monkeypatch.setattr(f"memoir.inbox.queue.{bound}", 0)
    drain(book)
    inbox = Inbox(Layout(book))
    assert inbox.files() == [] and "no longer wait for the model" in inbox.dropped()
    assert texts(memory.list()) == texts(memory.search("vegan")) == ["I'm vegan."]


def test_a_backlog_says_whether_what_still_waits_is_from_a_scripted_run(book):
    inbox = Inbox(Layout(book))
    inbox.add("s", Project(), [Message("user", "Reply in JSON.", 1.0, "aa")], scripted=True)
    inbox.add("s", Project(), [Message("user", "Hello.", 2.0, "bb")])
    assert inbox.waiting(MODEL)[0].scripted
    inbox.consume(["aa" + MODEL])
    assert not inbox.waiting(MODEL)[0].scripted
