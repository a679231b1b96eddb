"""A conversation goes in, through litellm and a scripted server, and a book comes out."""

import json
import re
import threading

import pytest
from helpers import assistant, contents, git, texts, user
from outside import ROOT, outside
from scripted import MODEL, Status

from memoir import Conflict, Memoir, ModelError, Refused
from memoir.inbox.ledger import Ledger
from memoir.inbox.queue import Inbox
from memoir.store.layout import Layout

TALK = [user("On Sundays the cello comes out."), assistant("Lovely.")]
CELLO = "- [new] Plays the cello on Sundays. <!-- said=On Sundays the cello comes out -->"


def adds_cello(prompt):
    return prompt.keep(CELLO)


def write_talk(path, messages):
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return path


@pytest.mark.parametrize(
    "text",
    [
        "db:\n  host: a\n  # the default\n  port: 1\nname: b",
        "Its Makefile:\n```make\nall:\n\tserve port: 1\n```",
        "Its hosts:\n- a\n  - port: 1\n- b",
    ],
)
def test_yaml_and_code_keep_their_lines_for_the_agent_and_through_a_rewrite(memory, model, text):
    id = memory.note(text).entry.id
    indented = text.replace("\n", "\n  ")
    assert indented in memory.preview().text
    said = "The db, the Makefile and the hosts all have port 2 now"
    reworded = f"{indented.replace('port: 1', 'port: 2')} <!-- said={said} -->"
    model.will(lambda prompt: prompt.keep(change={text.split("\n")[0]: reworded}))
    memory.ingest([user(f"{said}."), assistant("Noted.")])
    assert memory.get(id).text == text.replace("port: 1", "port: 2")


def test_a_rewrite_is_written_committed_and_accounted_for(memory, model, book):
    model.will(adds_cello)
    report = memory.ingest(TALK, session="s1")
    [entry] = memory.list()
    assert (entry.text, entry.conf, entry.said) == ("Plays the cello on Sundays.", "high", TALK[0]["content"])
    assert [change.kind for change in report.changes] == ["added"]
    assert (memory.history.log()[0].who, memory.history.log()[0].session) == (MODEL, "s1")
    assert git(book, "status", "--porcelain") == ""
    status = memory.status()
    assert (status["waiting"], status["lastRewrite"]["tokensIn"], status["lastError"]) == ([], 240, None)


def test_a_file_is_read_once_and_then_only_its_new_part(memory, model, tmp_path):
    file = write_talk(tmp_path / "talk.jsonl", TALK)
    memory.ingest(file)
    assert memory.ingest(file).calls == 0
    write_talk(file, [*TALK, user("The viola too."), assistant("Lovely.")])
    memory.ingest(file)
    first, second = model.prompts
    assert "cello" in first.block("conversation") and "cello" in second.block("earlier")
    assert second.block("conversation").count("<user>") == 1 and "viola" in second.block("conversation")


def test_a_half_written_last_line_is_waited_for(memory, model, tmp_path):
    file = write_talk(tmp_path / "talk.jsonl", TALK)
    whole = file.read_bytes() + json.dumps(user("大提琴"), ensure_ascii=False).encode() + b"\n"
    file.write_bytes(whole[:-5])
    assert memory.ingest(file).messages == 2
    file.write_bytes(whole)
    assert memory.ingest(file).messages == 1 and "大提琴" in model.prompts[1].block("conversation")


def test_a_model_that_is_set_later_gets_what_only_the_rules_had(memory, server, tmp_path):
    file = write_talk(tmp_path / "talk.jsonl", [user("I'm vegan."), *TALK])
    memory.ingest(file)
    assert texts(memory.list()) == ["I'm vegan."] and memory.status()["waiting"] == []
    server.will(adds_cello)
    Memoir(memory.path, model=MODEL, api_base=server.url).ingest(file)
    assert texts(memory.list()) == ["I'm vegan.", "Plays the cello on Sundays."]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Status(429), "429"),
        (Status(500), "500"),
        (Status(401), "key was rejected"),
        ("", "empty"),
        ({"choices": []}, "nothing was written"),
        (f"<book>\n# User\n{CELLO}", "cut off"),
        ("<think>\nLet me see", "still thinking"),
        ("<book>\n# User\n- [new] \ud83d\n</book>", "nothing was written"),
        ("timeout", "no answer in time"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_failure_leaves_book_and_cursor_alone(memory, model, book, reply, cause):
    memory.note("Lives in Tartu.")
    before, released = contents(book), threading.Event()
    talk = [user("I'm vegan."), *TALK]
    if reply == "timeout":
        memory.settings.set("distillTimeoutMs", 300)
        model.default = lambda prompt: released.wait(60) and prompt.keep()
    else:
        model.default = reply
    with pytest.raises(ModelError, match=cause):
        memory.ingest(talk)
    released.set()
    status = memory.status()
    assert contents(book) == before and cause in status["lastError"]["message"]
    assert [waiting["messages"] for waiting in status["waiting"]] == [3]

    memory.settings.set("distillTimeoutMs", None)
    model.default, model.requests[:] = adds_cello, []
    memory.ingest(talk)
    memory.rewrite()
    assert [prompt.count("cello comes out") for prompt in model.prompts] == [1]
    assert len(memory.list()) == 3 and memory.status()["lastError"] is None


def test_one_retry_tells_the_model_what_was_wrong(memory, model):
    model.will("<book>\n# User", adds_cello)
    assert memory.ingest(TALK).calls == 3
    assert "cut off" in model.prompts[1] and len(memory.list()) == 1


def test_a_chunk_is_set_aside_after_three_unusable_runs_and_taken_up_by_rewrite(memory, model):
    model.default = lambda prompt: "Sorry." if "cello" in prompt.block("conversation") else prompt.keep()
    for _ in range(3):
        with pytest.raises(ModelError):
            memory.ingest(TALK)
    assert memory.status()["waiting"][0]["setAside"] == 2
    with pytest.raises(ModelError):
        memory.ingest([*TALK, user("I'm vegan.")])
    assert texts(memory.list()) == ["I'm vegan."]
    model.default = adds_cello
    memory.rewrite()
    assert len(memory.list()) == 2 and memory.status()["waiting"] == []


def test_reasoning_is_off_and_the_parameter_is_dropped_where_it_is_rejected(memory, model):
    model.will(Status(400, "Unknown parameter: reasoning_effort"), adds_cello)
    memory.ingest(TALK)
    assert [request.get("reasoning_effort") for request in model.requests] == ["none", None]


def test_the_output_budget_is_dropped_where_it_is_rejected(memory, model):
    model.will(Status(400, "max_tokens must be at most 4096"), adds_cello)
    memory.ingest(TALK)
    assert [request.get("max_tokens") for request in model.requests] == [8000, None]


def test_the_output_budget_grows_with_the_book_up_to_the_models_limit(memory, model, book):
    memory.settings.update({"model": "openai/gpt-4o-mini", "distillMaxItems": 1000})
    for number, size in enumerate((1, 150, 900)):
        (book / "facts.md").write_text("".join(f"- Fact number {n} is a fact.\n" for n in range(size)))
        report = memory.ingest(TALK, session=str(number))
    small, medium, large = (r.get("max_tokens") or r["max_completion_tokens"] for r in model.requests)
    assert 8000 == small < medium < large == 16384
    assert report.cost > 0


def test_a_book_over_a_thousand_entries_is_not_rewritten(memory, model, book):
    (book / "facts.md").write_text("".join(f"- Fact {n}.\n" for n in range(1001)))
    with pytest.raises(ModelError, match="1,001 entries"):
        memory.ingest(TALK)
    assert model.requests == [] and "memoir archive" in memory.status()["problems"][0]


def test_a_long_backlog_goes_in_chunks_and_smaller_ones_if_the_model_needs_that(memory, model):
    memory.settings.set("distillChunkChars", 1000)
    too_long = Status(400, "This model's maximum context length is 100 tokens.")
    model.default = lambda prompt: too_long if prompt.block("conversation").count("<user>") > 3 else prompt.keep()
    memory.ingest([user(f"Message {n:02}. " + "word " * 30) for n in range(20)])
    sent = [p.block("conversation") for p in model.prompts if p.block("conversation").count("<user>") <= 3]
    assert all("".join(sent).count(f"Message {n:02}.") == 1 for n in range(20))


def test_edits_by_hand_while_the_model_answers_stand(memory, model, book):
    for text in ("Lives in Tartu.", "Has a cat.", "Likes tea.", "Prefers npm."):
        memory.note(text, conf="med")

    def slow(prompt):
        page = book / "user.md"
        kept = [line for line in page.read_text().replace("Tartu", "Narva").split("\n- ") if "cat." not in line]
        page.write_text("\n- ".join(kept) + "- Typed meanwhile.\n\nA paragraph of my own.\n")
        said = "<!-- said=I have a cat in Graz and use pnpm -->"
        changes = {
            "Tartu": f"Lives in Graz. {said}",
            "cat": f"Has a cat in Graz. {said}",
            "npm": f"Prefers pnpm. {said}",
        }
        return prompt.keep(f"- [new] Owns a cat. {said}", change=changes)

    model.will(slow)
    memory.ingest([user("Well then, I have a cat in Graz and use pnpm, ok?")])
    assert texts(memory.list()) == ["Lives in Narva.", "Likes tea.", "Prefers pnpm.", "Typed meanwhile."]
    assert "A paragraph of my own." in (book / "user.md").read_text()


def test_what_the_user_asks_to_have_forgotten_does_not_return_from_older_talk(memory, model):
    memory.note("Plays the cello on Sundays.")
    model.will(lambda prompt: prompt.keep(change={"cello": "<!-- retired | said=forget the cello -->"}), adds_cello)
    memory.ingest([user("Please forget the cello.")])
    memory.ingest([TALK[0] | {"timestamp": "2026-01-04"}])
    assert memory.list() == []


def test_a_dry_run_shows_the_diff_and_changes_nothing(memory, model, book):
    memory.note("Lives in Tartu.")

    def files():
        """But for a cache, and the count of tokens spent."""
        return {path: data for path, data in contents(book, "**/*").items() if not re.search("index|usage/", path)}

    before = files()
    model.will(adds_cello)
    report = memory.ingest(TALK, dry_run=True)
    assert "+- Plays the cello on Sundays." in report.diff
    assert files() == before


def test_a_held_preview_keeps_its_text_from_the_worker_from_before_the_call_unless_it_fails(memory, model, book):
    memory.session("s").record(TALK)
    inbox, during = Inbox(Layout(book)), []
    model.will(Status(401), lambda prompt: during.append(len(inbox.kept_back())) or adds_cello(prompt))
    with pytest.raises(ModelError):
        memory.rewrite(dry_run=True, hold=60)
    assert inbox.kept_back() == set()
    memory.rewrite(dry_run=True, hold=60)
    assert during == [2] == [len(inbox.kept_back())]


def test_a_preview_is_accepted_once_and_without_another_call(memory, model):
    memory.session("s").record(TALK)
    model.will(adds_cello)
    shown = memory.rewrite(dry_run=True)
    assert memory.list() == []
    memory.rewrite(accept=shown)
    assert len(memory.list()) == len(model.requests) == 1 and memory.status()["waiting"] == []
    with pytest.raises(Conflict):
        memory.rewrite(accept=shown)


def test_the_model_sees_entries_but_not_the_owners_prose_or_a_typed_secret(memory, model, book):
    (book / "mine.md").write_text("Private paragraph.\n\n- The wifi password is plum-4417.\n")
    before = contents(book)
    memory.ingest(TALK)
    assert "wifi" in model.prompts[0] and "Private" not in model.prompts[0] and "plum" not in model.prompts[0]
    assert contents(book) == before


def test_archived_entries_on_the_topic_are_offered(memory, model):
    memory.archive(memory.note("Owns a cello.").entry.id, memory.note("Likes tea.").entry.id)
    model.will(lambda prompt: prompt.keep(f"- [{prompt.number('cello')}] <!-- said=the cello comes out -->"))
    memory.ingest(TALK)
    assert "tea" not in model.prompts[0] and texts(memory.list()) == ["Owns a cello."]


def test_links_follow_an_entry_through_a_merge(memory, model):
    go, postgres, reason = (
        memory.note(t).entry for t in ("Atlas is in Go.", "Atlas is on Postgres.", "Needs PostGIS.")
    )
    memory.link(reason.id, postgres.id, kind="why")
    model.will("<book>\n# User\n- [1,2] Atlas is in Go, on Postgres.\n- [3]\n</book>")
    memory.ingest(TALK)
    assert [(link.target, link.kind) for link in memory.get(reason.id).links] == [(go.id, "why")]


def test_rewrite_tidies_an_overgrown_book_and_otherwise_calls_no_model(memory, model):
    for text in ("Likes tea.", "Has a cat."):
        memory.note(text)
    assert memory.rewrite().calls == 0
    memory.settings.set("bookEntryLimit", 1)
    model.will(lambda prompt: prompt.keep(change={"tea": "<!-- archive -->"}))
    memory.rewrite()
    assert "Tidy" in model.prompts[0] and texts(memory.list(archive=True)) == ["Likes tea."]


def test_translate_converts_entries_and_titles_but_no_pin(memory, model, book):
    memory.note("Has 2 cats.")
    memory.note("Never force-push.", pin=True)
    memory.settings.set("memoryLanguage", "中文")
    model.will("<book>\n# 用户 <!-- was=User -->\n- [1] 养了 2 只猫。\n- [2] 不要强推。\n- [new] 喜欢狗。\n</book>")
    memory.rewrite(translate=True)
    assert "into 中文" in model.prompts[0] and (book / "user.md").read_text().startswith("# 用户\n")
    assert [(e.text, e.conf) for e in memory.list()] == [("养了 2 只猫。", "high"), ("Never force-push.", "high")]


@pytest.mark.parametrize(("language", "title", "now"), [("en", "User", "Glasgow"), ("zh", "用户", "成都")])
def test_the_examples_make_a_book_by_rules_and_by_model(memory, server, tmp_path, language, title, now):
    example = ROOT / f"examples/conversation-{language}.jsonl"
    memory.ingest(example)
    said = "".join(json.loads(line)["content"] for line in example.read_text().splitlines())
    assert len(memory.list()) >= 6 and all(entry.text[:-1] in said for entry in memory.list())
    assert memory.categories.list()[0]["title"] == title and memory.recall(now)

    [moved] = [entry.text for entry in memory.list() if now in entry.text]
    server.will(lambda prompt: prompt.keep(change={moved: f"{now} <!-- said={moved} -->"}))
    rewritten = Memoir(tmp_path / "other", model=MODEL, api_base=server.url)
    rewritten.ingest(example)
    assert now in texts(rewritten.list()) and moved not in texts(rewritten.list())


def test_a_real_dialogue_is_dated_and_sent_once(memory, model):
    dialogue = json.loads(outside("data/locomo/dialogue-conv-26.json").read_text())
    sessions = zip(dialogue["dates"], dialogue["sessions"], strict=True)
    talk = [message | {"timestamp": day} for day, session in sessions for message in session]
    report = memory.ingest(talk)
    assert report.calls > 1 and report.messages == len(talk)
    assert sum(prompt.block("conversation").count("</user>") for prompt in model.prompts) == sum(
        m["role"] == "user" for m in talk
    )
    assert memory.list() and {entry.at for entry in memory.list()} <= set(dialogue["dates"])
    assert memory.ingest(talk).calls == 0


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, "Your request was rejected by the content management policy"),
        Status(400, "This model's maximum context length is 100 tokens."),
    ],
)
def test_one_message_that_the_provider_refuses_is_set_aside_alone(memory, model, refusal):
    memory.session("a").record([user("First."), assistant("Ok."), user("Something that is filtered"), assistant("No.")])
    memory.session("b").record(TALK)
    model.default = lambda prompt: refusal if "is filtered" in prompt else adds_cello(prompt)
    with pytest.raises(ModelError, match="one message is set aside"):
        memory.rewrite()
    assert [(one["session"], one["messages"], one["setAside"]) for one in memory.status()["waiting"]] == [("a", 0, 1)]
    assert texts(memory.list()) == ["Plays the cello on Sundays."]


def test_the_rules_copy_of_a_refused_message_blocks_nothing_else(memory, model):
    refusal = Status(400, "Your request was rejected by the content management policy")
    model.default = lambda prompt: refusal if "is filtered" in prompt else adds_cello(prompt)
    memory.session("a").record([user("Remember that this is filtered.")])
    with pytest.raises(ModelError, match="one message is set aside"):
        memory.rewrite()
    model.requests.clear()
    memory.ingest(TALK)
    assert len(model.requests) == 1 and len(memory.list()) == 2


def test_a_book_that_the_provider_refuses_does_not_set_every_message_aside(memory, model):
    model.default = Status(400, "Your request was rejected by the content management policy")
    with pytest.raises(ModelError):
        memory.ingest([user(f"Message {n}.") for n in range(64)])
    assert len(model.requests) < 16 and memory.status()["waiting"][0]["messages"] == 60


def test_a_reply_that_ran_into_the_output_limit_is_asked_for_again_with_more(memory, model):
    choice = {"index": 0, "message": {"role": "assistant", "content": "<book>\n# User"}, "finish_reason": "length"}
    model.will({"id": "1", "model": "m", "choices": [choice]}, adds_cello)
    memory.ingest(TALK)
    assert [request["max_tokens"] for request in model.requests] == [8000, 16000] and len(memory.list()) == 1


def test_the_ledger_keeps_a_providers_pause_and_not_the_times_of_a_clock_that_ran_ahead(book):
    now, year = 1_800_000_000, 365 * 86400
    Ledger(Layout(book), now).record("m", {}, ModelError("rate limit"), background=True, pause=900)
    assert Ledger(Layout(book), now).retry_at == now + 900
    Ledger(Layout(book), now + year).record("m", {}, ModelError("failed"), background=True)
    ledger = Ledger(Layout(book), now)
    assert ledger.retry_at < now and 0 < ledger.resume_at < now


def test_a_statement_waits_while_its_file_cannot_be_read(memory, book):
    memory.note("Plays cello.")
    page = book / "user.md"
    text = page.read_text()
    page.write_bytes(text.encode("latin-1"))
    memory.ingest([user("I live in Porto.")])
    page.write_text(text)
    memory.rewrite()
    assert texts(memory.list()) == ["Plays cello.", "I live in Porto."]


def test_a_correction_holds_when_a_growing_file_is_read_after_each_turn(memory, tmp_path):
    talk = []
    for said in ("I've joined Oxlade", "Actually it's Quill Labs"):
        talk += [user(said), assistant("Noted.")]
        memory.ingest(write_talk(tmp_path / "talk.jsonl", talk))
    assert texts(memory.list()) == ["I've joined Quill Labs"]


@pytest.mark.parametrize("again", [["I live in Porto, near the river."], ["Hello.", "I live in Porto."]])
def test_a_forgotten_fact_stays_gone_when_its_conversation_is_read_again_with_more_words(memory, tmp_path, again):
    file = tmp_path / "talk.jsonl"
    memory.ingest(write_talk(file, [user("I live in Porto.")]))
    memory.forget("Porto")
    memory.ingest(write_talk(file, list(map(user, again))))
    assert memory.list() == []
    memory.ingest(write_talk(file, list(map(user, [*again, "I live in Porto."]))))
    assert texts(memory.list()) == ["I live in Porto."]


def test_a_call_whose_reply_cannot_be_written_still_counts(memory, model):
    def switch_off(prompt):
        memory.settings.set("enabled", False)
        return prompt.keep()

    model.will(switch_off)
    with pytest.raises(Refused):
        memory.ingest([user("On Sundays the cello comes out")])
    assert memory.status()["today"]["calls"] == 1


def test_restore_takes_back_a_tidying(memory, model):
    entry = memory.note("Usually prefers tabs.").entry
    memory.note("Plays cello.")
    memory.settings.set("pageEntryLimit", 1)
    model.will(lambda prompt: prompt.keep(change={"tabs": "Prefers tabs."}))
    assert [change.after.text for change in memory.rewrite().changes] == ["Prefers tabs."]
    assert texts(memory.restore(entry.id)) == [entry.text]


@pytest.mark.parametrize(
    ("old", "new", "stays"),
    [("", "", False), ("<!-- ", "<!-- Only what Ana signed: ", True), ("\n- ", "\n## Open\n\n## Done\n\n- ", True)],
)
def test_an_emptied_category_stays_if_the_owner_wrote_in_its_file(memory, model, book, old, new, stays):
    memory.note("Chose Postgres.", category="decisions")
    page = book / "decisions.md"
    page.write_text(page.read_text().replace(old, new, 1))
    model.will("<book>\n# Projects\n- [1]\n</book>")
    memory.ingest([user("What is 2+2?")])
    assert memory.list()[0].category == "projects" and page.exists() == stays
