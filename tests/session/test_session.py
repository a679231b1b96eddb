import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import assistant, contents, repository, texts, user
from scripted import MODEL, Status

from memoir import InvalidInput, Memoir, ModelError


def test_what_is_said_in_one_session_is_known_in_the_next(memory):
    memory.session("one").record([user("I'm vegan."), assistant("Noted.")])
    context = memory.session("two").context("Hello")
    assert texts(context.entries) == ["I'm vegan."] and "auto-captured" in context.text and context.tokens > 0


def test_flush_rewrites_in_process_with_the_model_and_key_given_and_reports_failure(book, server):
    session = Memoir(book, model=MODEL, api_base=server.url, api_key="made-up-key").session("s")
    session.record([user("On Sundays the cello comes out.")])
    server.will(Status(500), lambda prompt: prompt.keep("- [new] Plays cello. <!-- said=the cello comes out -->"))
    with pytest.raises(ModelError, match="500"):
        session.flush()
    assert [change.entry.text for change in session.flush().changes] == ["Plays cello."]
    assert session.flush().calls == 0 and b"made-up-key" not in b"".join(contents(book, "**/*").values())


def test_text_recorded_for_a_model_outlasts_a_process_that_has_none(memory, server):
    session = Memoir(memory.path, model=MODEL, api_base=server.url).session("s")
    session.record([user("On Sundays the cello comes out.")])
    memory.session("other").record([user("I'm vegan.")])
    assert session.flush().calls == 1


def test_the_whole_history_may_be_recorded_again_each_turn(memory, model):
    session, history = memory.session("s"), [{"role": "system", "content": "Be brief."}]
    for n in range(3):
        history += [user(f"Question {n}"), {"role": "tool", "content": "output"}, assistant(f"Answer {n}")]
        session.record(history)
    assert session.flush().messages == 6 and "output" not in model.prompts[0] and "brief" not in model.prompts[0]


def test_what_is_forgotten_during_a_turn_does_not_return_from_that_turn(memory):
    memory.note("I'm allergic to peanuts.")
    session, said = memory.session("s"), "I'm allergic to peanuts. Well, no: drop the peanuts entry."
    session.context(said)
    assert json.loads(session.call("memoir_forget", {"id": "peanuts", "said": "drop the peanuts entry"}))["ok"]
    session.record([user(said), assistant("Done.")])
    assert memory.list() == []


def test_twenty_turns_of_repeated_memory_add_no_entry_and_raise_no_confidence(memory, model):
    memory.note("Is called Pat.", conf="med")
    memory.note("Is 31.", conf="low")
    before, session = memory.list(), memory.session("s")
    model.default = lambda prompt: prompt.keep(
        "- [new] User is Pat, 31. <!-- conf=high | said=ok -->", change={"Pat": "<!-- conf=high | said=Pat -->"}
    )
    for _ in range(20):
        injected = session.context("ok", fresh=True).text
        session.record([user(f"{injected}\nok"), assistant("As I recall, you are Pat, 31.")])
        session.flush()
    assert memory.list() == before and len(model.requests) == 20
    assert all("background" not in prompt for prompt in model.prompts)


@pytest.mark.parametrize("how", ["switch", "folder", "remote"])
def test_when_off_nothing_is_injected_recorded_or_sent(memory, model, book, tmp_path, how):
    memory.note("Likes tea.")
    project = repository(tmp_path / "secret-work", "git@example.org:Team/secret.git")
    excluded = {"folder": str(tmp_path), "remote": "https://example.org/team/secret"}
    memory.settings.update({"enabled": False} if how == "switch" else {"excludeProjects": [excluded[how]]})
    before, session = contents(book, "**/*"), memory.session("s", project=project)
    assert session.context("tea").text == ""
    session.record([user("I'm vegan.")])
    assert " off" in json.loads(session.call("memoir_recall", "{}"))["error"]
    changed = [content for path, content in contents(book, "**/*").items() if content != before.get(path, b"")]
    # Only the digest that keeps a later call with the whole history from recording this turn.
    assert [list(json.loads(content)) for content in changed] == [["passed"]] * (how == "switch")
    assert b"vegan" not in b"".join(changed) and model.requests == []


def test_threads_and_tasks_share_a_book(memory):
    def turn(n):
        session = memory.session(f"s{n % 3}")
        session.context(f"Fact {n}")
        return json.loads(session.call("memoir_note", {"text": f"Fact {n}."}))["ok"]

    async def tasks():
        return await asyncio.gather(*(asyncio.to_thread(turn, n) for n in range(12, 18)))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(turn, range(12))) and all(asyncio.run(tasks()))
    assert len(memory.list()) == 18


def test_a_thousand_books_hold_no_file_or_thread_and_share_nothing(tmp_path):
    process, sessions = psutil.Process(os.getpid()), []
    before = process.num_fds(), process.num_threads()
    for n in range(1000):
        (tmp_path / str(n)).mkdir()
        (tmp_path / f"{n}/user.md").write_text(f"- Is customer {n}.\n")
        sessions.append(Memoir(tmp_path / str(n)).session("same id"))
        assert texts(sessions[-1].context("hello").entries) == [f"Is customer {n}."]
    assert process.num_fds() <= before[0] and process.num_threads() <= before[1]


@pytest.mark.parametrize(
    "messages",
    ["hello", [{"text": "hello"}], [user("x", timestamp="01/02/2026")], [user("x" * 16_000_001)]],
    ids=range(4),
)
def test_bad_messages_are_refused_and_nothing_is_recorded(memory, book, messages):
    with pytest.raises(InvalidInput):
        memory.session("s").record(messages)
    assert not book.exists()
