"""The rules alone, from a conversation to a real book."""

import json

import pytest
from helpers import assistant, repository, texts, user
from outside import ROOT, outside


def say(memory, *messages, answer="Noted.", project=None, session="talk"):
    """One turn at a time, as a hook records them."""
    for text in messages:
        memory.session(session, project=project).record([user(text), assistant(answer)])
    return texts(memory.list())


def on(day, text):
    return user(text, timestamp=f"{day}T10:00:00Z")


def test_a_statement_is_copied_as_the_users_own_words(memory):
    say(memory, "Fix the build. I'm vegan.")
    [entry] = memory.list()
    assert (entry.text, entry.said, entry.conf, entry.tags) == ("I'm vegan.", "I'm vegan.", "high", ("auto",))


def test_the_assistant_is_never_copied(memory):
    assert say(memory, "ok", answer="I prefer tabs over spaces.") == []


def test_a_repeat_adds_nothing(memory):
    assert say(memory, "I prefer short answers.", "I really prefer short answers") == ["I prefer short answers."]


def test_a_reversal_leaves_one_fact_and_the_old_one_in_the_log(memory, cli):
    assert say(memory, "I love olives", "I can't stand olives now") == ["I can't stand olives now"]
    assert "I love olives" in cli("log").stdout


def test_a_retired_entry_can_be_restored(memory):
    say(memory, "I live in Tartu.")
    [old] = memory.list()
    say(memory, "I moved to Graz.")
    memory.restore(old.id)
    assert "I live in Tartu." in texts(memory.list())


JOBS = ("I work at Fernbank", "I've joined Oxlade", "Actually it's Quill Labs")


def test_the_latest_job_wins_turn_by_turn(memory):
    say(memory, *JOBS)
    assert texts(memory.recall("work")) == texts(memory.list()) == ["I've joined Quill Labs"]


def test_the_latest_job_wins_in_one_transcript(memory):
    memory.ingest([message for job in JOBS for message in (user(job), assistant("Noted."))])
    assert texts(memory.recall("work")) == ["I've joined Quill Labs"]


@pytest.mark.parametrize("answer", ["Hello! Which database do you use?", "Hello. I see that you use Oracle."])
def test_a_correction_of_the_assistant_changes_nothing(memory, answer):
    assert say(memory, "My name is Ada.", "Actually it's Postgres", answer=answer) == ["My name is Ada."]


def test_a_correction_reaches_back_one_message_only(memory):
    assert say(memory, "My name is Ada.", "open the config", "Actually it's Postgres") == ["My name is Ada."]


def test_just_kidding_takes_back_the_last_statement_only(memory):
    assert say(memory, "I'm vegan.", "I live in Atlantis.", "just kidding", "jk") == ["I'm vegan."]


def test_the_rest_of_a_sentence_keeps_its_id_and_date(memory):
    memory.ingest([on("2026-01-05", "I'm a nurse, and I live in Bristol.")])
    [old] = memory.list()
    memory.ingest([on("2026-03-01", "I moved to Glasgow.")])
    rest = memory.get(old.id)
    assert (rest.text, rest.said, rest.at) == ("I'm a nurse.", "I'm a nurse.", "2026-01-05")
    assert texts(memory.recall("where do I live")) == ["I moved to Glasgow."]


@pytest.mark.parametrize("by", ["rules", "note", "hand"])
def test_old_talk_does_not_change_a_newer_address(memory, book, by):
    if by == "rules":
        say(memory, "I live in Graz.")
    elif by == "note":
        memory.note("Lives in Graz.")
    else:
        memory.note("Plays cello.", category="music")
        (book / "user.md").write_text("# User\n\n- Lives in Graz.\n")
    before = texts(memory.list())
    memory.ingest([on("2024-05-02", "I moved to Lyon yesterday.")])
    assert texts(memory.list()) == before
    assert [(e.text, e.at) for e in memory.list(archive=True)] == [("I moved to Lyon yesterday.", "2024-05-02")]


def test_old_talk_still_gives_its_other_facts(memory):
    say(memory, "I live in Graz.")
    memory.ingest([on("2024-05-02", "I'm a nurse and I live in Lyon.")])
    assert texts(memory.list()) == ["I live in Graz.", "I'm a nurse."]


def test_an_archived_fact_returns_when_it_is_said_again(memory):
    say(memory, "I live in Graz.")
    memory.ingest([on("2024-05-02", "I live in Lyon.")])
    assert say(memory, "I live in Lyon.") == ["I live in Lyon."]
    assert memory.list(archive=True) == []


def test_the_rules_change_neither_a_note_nor_a_pin(memory):
    memory.note("I live in Tartu.")
    say(memory, "I work at Fernbank.")
    memory.pin(memory.recall("Fernbank")[0].id)
    assert {"I live in Tartu.", "I work at Fernbank."} < set(say(memory, "I moved to Graz.", "I've joined Oxlade."))


def test_one_project_does_not_overturn_another(memory, tmp_path):
    first, second = (repository(tmp_path / name) for name in ("atlas", "borealis"))
    say(memory, "We use Postgres 16.", project=first, session="a")
    say(memory, "We don't use Postgres 16.", project=second, session="b")
    assert [entry.category for entry in memory.list()] == ["atlas", "borealis"]


def test_the_oldest_go_to_the_archive(memory):
    memory.settings.set("autoExtractMax", 2)
    assert say(memory, "I love olives.", "I hate jazz.", "I prefer tea.") == ["I hate jazz.", "I prefer tea."]
    assert texts(memory.list(archive=True)) == ["I love olives."]


def test_the_rules_can_be_switched_off(memory):
    memory.settings.set("autoExtract", False)
    assert say(memory, "I love olives.") == []


@pytest.mark.parametrize(
    ("language", "kept", "gone"),
    [
        ("en", ["Nadia", "backend developer", "Glasgow", "to uv", "main"], ["Bristol", "I like that", "pool"]),
        ("zh", ["陆知遥", "前端工程师", "成都", "pnpm"], ["武汉", "平时都用 yarn", "缓存", "这么做"]),
    ],
)
def test_the_examples_give_a_current_book(memory, language, kept, gone):
    memory.ingest(ROOT / "examples" / f"conversation-{language}.jsonl")
    book = "\n".join(texts(memory.list()))
    assert [word for word in kept + gone if word in book] == kept


def test_long_small_talk_leaves_a_short_book(memory):
    sessions = json.loads(outside("data/locomo/dialogue-conv-26.json").read_text(encoding="utf-8"))["sessions"]
    memory.ingest([message for session in sessions for message in session])
    assert 1 <= len(memory.list()) <= 10
