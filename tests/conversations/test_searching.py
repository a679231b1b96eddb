"""Finding what was said: for its owner, and for an agent."""

import json
import time
from functools import partial

import pytest
from helpers import assistant, texts, user
from hypothesis import given, settings
from hypothesis import strategies as st

from memoir import Entry, InvalidInput, NotFound
from memoir.conversations.handovers import save_handover
from memoir.conversations.index import index_path
from memoir.conversations.reading import exchange_of, overview
from memoir.conversations.search import search
from memoir.conversations.terms import split_message
from memoir.store.layout import Layout
from memoir.text.message import Project
from memoir.text.times import DAY

# Each query is to find its own sentence first, among near misses.
AS_TYPED = {
    "getUserMedia": "We replaced getUserMedia in the recorder.",
    "user media": "The user has media files, and we get the user's media from there.",
    "store/index.py": "It is in memoir/store/index.py, near the end of that rather long module.",
    "recall/index.py": "The store has an index; py files like recall/index.py use the store index.",
    "__init__": "Do not import it in __init__ at all.",
    "x is not a function": "It fails with TypeError: x is not a function whenever the page is loaded a second time.",
    "function x": "Function x calls function x.",
    "-x": "Run pytest -x to stop early.",
    "--force-with-lease": "Push with --force-with-lease only.",
    "70f27": "That was commit 70f2781.",
    "v2.14.1": "It broke in v2.14.1 already.",
    "?.": "Write a?.b for that.",
    "C++": "The parser is in C++ now.",
    "NEAR": "The crash is near the end.",
    "to be or not": "To be or not, that is it.",
    "数据库迁移": "我们昨天完成了数据库迁移的脚本。",
    "迁移失败": "上周的迁移失败了，因为数据太多。",
    "デプロイ": "金曜日にはデプロイしないでください。",
    "ฐานข้อมูล": "เราย้ายฐานข้อมูลไปที่เซิร์ฟเวอร์ใหม่แล้ว",
    "запуск": "Запуск перенесли на среду.",
    "cafe": "We met at the café.",
}


def search_as_agent(memory, folder, **arguments):
    answer = memory.session(f"agent in {folder}", project=folder).call("memoir_search", arguments)
    assert len(answer) <= 6000
    return json.loads(answer)


def test_names_paths_errors_and_scripts_without_spaces_are_found_as_typed(memory, say):
    for number, sentence in enumerate(
        ["The force is with the lease; init the C parser in v2.14.2.", *AS_TYPED.values()]
    ):
        say(sentence, session=str(number))
    assert {query: memory.search(query)[0].text for query in AS_TYPED} == AS_TYPED
    for query, marked in {"replacing media": ["replaced", "getUserMedia"], "数据库迁移": ["数据库迁移"]}.items():
        best = memory.search(query)[0]
        assert [best.text[start:end] for start, end in best.marks] == marked


def test_query_syntax_is_text(memory, say):
    say("The crash is near the end.")
    for query in [
        '"crash',
        "crash*",
        "crash NEAR(",
        "-crash",
        "terms:crash",
        "crash AND NOT",
        "crash\0'); --",
        "crash \ud800",
    ]:
        assert texts(memory.search(query)) == ["The crash is near the end."], query
    assert [memory.search(query) for query in ['"', "*", "(", "zebra " * 50_000]] == [[]] * 4
    for arguments in [{"query": " "}, {"query": "a", "limit": 0}, {"query": "a", "since": "lately"}]:
        with pytest.raises(InvalidInput):
            memory.search(**arguments)


def test_an_answer_is_found_by_the_words_of_its_question(memory, say):
    say("Which queue library did we settle on?", "Dramatiq, as Celery needs too much set-up.", session="a")
    say("Good morning.", "Good morning!", session="b")
    assert texts(memory.search("queue library"))[1:] == ["Dramatiq, as Celery needs too much set-up."]


def test_a_passage_is_found_by_the_words_and_tags_of_the_entry_that_came_from_it(memory, book, say):
    say("Hm?", "It only goes through once make db has run.", session="a")
    say("Good morning.", session="b")
    comment = "id=aaaa0001 | tags=setup | found=This part is in no conversation. … once make db has run"
    (book / "work.md").write_text(f"- The tests need a database. <!-- memoir {comment} -->\n")
    for query in ("what do the tests need?", "setup"):
        assert memory.search(query)[0].text == "It only goes through once make db has run."
    memory.forget("aaaa0001")
    assert memory.search("setup") == []


@settings(max_examples=50)
@given(
    st.lists(st.sampled_from(["word ", "A sentence. ", "\n", "\n\n", "x" * 500, "字" * 300]), max_size=60).map("".join)
)
def test_passages_are_short_and_lose_nothing(text):
    assert "".join(split_message(text)) == text and max(map(len, split_message(text))) <= 800


def test_a_long_message_gives_its_matching_sentences_and_no_sentence_is_cut(memory, say):
    long = "The cache is slow because " + "it is very, " * 40 + "very cold."
    say("Why?", " ".join([*["The build went well today."] * 30, long, *["The tests are green again."] * 30]))
    assert memory.search("slow cache")[0].text == long
    assert all(len(passage.text) <= 300 for passage in memory.search("green") if passage.text != long)


def test_this_project_ranks_first_and_periods_and_projects_narrow(memory, say, atlas, ledger):
    say("The deploy needs a flag, among several other things.", session="a", project=atlas, at="2026-03-02T12:00")
    say("Deploy, deploy!", session="b", project=ledger, at="2026-03-05T12:00")
    say("I deploy on Fridays.", session="c")

    def found(**options):
        return [passage.project_name for passage in memory.search("deploy", **options)]

    assert found() == ["ledger", "", "atlas"] and found(here=atlas) == ["atlas", "ledger", ""]
    assert found(project="Atlas") == found(project=atlas) == found(until="2026-03-02") == ["atlas"]
    assert found(since="2026-03-05", until="5 March 2026") == ["ledger"]
    assert found(since="yesterday") == found(since="7d") == [""]
    assert [c.project_name for c in memory.conversations(limit=1, offset=1)] == ["ledger"]
    with pytest.raises(NotFound):
        found(project="nowhere")


def test_the_index_follows_hand_edits_and_is_safe_to_delete_or_damage(memory, book, say):
    say("We chose Postgres.", "Good.")
    assert memory.search("Postgres")
    [path] = book.glob("conversations/*.md")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"Postgres", b"CouchDB1").replace(b"\n", b"\r\n"))
    before = memory.search("CouchDB1")
    assert texts(before) == ["We chose CouchDB1.", "Good."] and memory.search("Postgres") == []
    index = index_path(Layout(book))
    for damage in [
        index.unlink,
        lambda: index.write_bytes(b"junk" * 999),
        lambda: index.write_bytes(index.read_bytes()[:9000]),
    ]:
        damage()
        assert memory.search("CouchDB1") == before
    (book / "conversations/notes.md").write_text("CouchDB1 is mine.")
    with pytest.warns(UserWarning, match="notes.md was not read"):
        assert memory.search("CouchDB1") == before


def test_a_file_that_is_deleted_by_hand_leaves_no_words_in_the_state(memory, book, say, holding):
    memory.settings.set("snapshot", False)
    memory.ingest([user("Hello.")])
    say("What is wrong with the Vexley host?", "Vexley has a full disk.")
    memory.session("s").flush()
    assert memory.search("Vexley") and any("sessions" in file for file in holding("Vexley"))
    [path] = [path for path in book.glob("conversations/*.md") if "Vexley" in path.read_text()]
    path.unlink()
    assert json.loads(memory.session("s").call("memoir_search", {"query": "Vexley"}))["passages"] == []
    assert holding("Vexley") == []


def test_forgotten_sentences_are_hidden_until_the_entry_is_restored(memory, model, book, say, kept):
    sentence = "Sadly I get hives from peanuts, ever since that camping trip with my cousins."
    model.will(lambda prompt: prompt.keep(f"- Gets hives from peanuts. <!-- conf=high | said={sentence} -->"))
    say(f"{sentence} Find me a recipe.", "You get hives from peanuts, then. Try a dal.")
    memory.session("s").flush()
    [entry] = memory.list()
    exchange = memory.exchange(entry)
    assert [m.role for m in exchange.messages] == ["user", "assistant"] and exchange.focus == 0
    memory.edit(entry.id, "Allergy: groundnut.")
    memory.forget(entry.id)
    say("Thanks.", "I no longer know of a groundnut allergy.")
    assert memory.search("camping cousins") == memory.search("groundnut") == []
    assert kept()[0] == "[forgotten] Find me a recipe." and "camping" not in memory.conversations()[0].opening
    assert "camping" not in json.dumps(search_as_agent(memory, None, conversation=exchange.conversation.id))
    memory.restore(entry.id)
    assert sentence in memory.search("camping cousins")[0].text


def test_a_purge_erases_from_files_and_index_and_from_what_is_kept_later(memory, kept, holding):
    memory.ingest([user("I live in Trondheim. Find me a dentist."), assistant("You live in Trondheim, so try these.")])
    assert memory.search("Trondheim")
    memory.purge(memory.list()[0].id)
    old = user("As you know, I live in Trondheim. It rains.", timestamp="2026-03-02")
    memory.ingest([old], session="old")
    assert kept()[0] == "[purged] It rains." and "dentist" in kept()[1] and holding("Trondheim") == []


def test_an_agent_keeps_to_its_project_unless_it_names_another(memory, say, tmp_path, atlas, ledger):
    say("Deploy atlas by hand.", session="a", project=atlas)
    say("Deploy ledger by tag.", session="b", project=ledger)
    say("Deploy my savings wisely.", session="c")
    ids = {c.project_name: c.id for c in memory.conversations()}

    def found(folder, **arguments):
        answer = search_as_agent(memory, folder, **arguments)
        return [passage["text"] for passage in answer["passages"]] if answer["ok"] else "refused"

    assert found(atlas, query="deploy") == found(None, query="deploy", project="atlas") == ["Deploy atlas by hand."]
    assert found(atlas, query="deploy", project="ledger") == ["Deploy ledger by tag."]
    assert found(None, query="deploy") == ["Deploy my savings wisely."]
    assert found(atlas, query="deploy", project=str(tmp_path)) == "refused"
    assert found(atlas, conversation=ids[""]) == found(atlas, conversation=ids["ledger"]) == "refused"
    memory.settings.set("excludeProjects", ["ledger"])
    assert found(atlas, query="deploy", project="ledger") == "refused"
    stranger = memory.session("chat", channel="telegram", user="42")
    assert "savings" not in stranger.call("memoir_search", {"query": "deploy"})


def test_no_way_of_naming_an_excluded_project_tells_an_agent_of_it(memory, say, atlas, ledger):
    say("Deploy atlas by hand.", session="a", project=atlas)
    say("Deploy the merger by tag.", session="b", project=ledger)
    memory.note("The merger is in May.", project=ledger)
    id = memory.conversations(project="ledger")[0].id
    (ledger / "src").mkdir()
    names = ["ledger", "Ledger", "team/ledger", "git@example.invalid:team/ledger.git", str(ledger / "src"), "nowhere"]
    for pattern in ("team/ledger", str(ledger)):
        memory.settings.set("excludeProjects", [pattern])
        for folder in (atlas, None):
            calls = [{"project": name, **rest} for name in names for rest in ({}, {"query": "deploy"})]
            calls += [{"conversation": id[:4]}, {"conversation": id, "project": "ledger"}]
            answers = [search_as_agent(memory, folder, **arguments) for arguments in calls]
            assert not any(answer["ok"] for answer in answers) and "atlas" in answers[0]["error"]
            assert "ledger" not in json.dumps(answers) and "merger" not in json.dumps(answers)


def test_a_folder_that_is_no_repository_has_its_own_talk_and_that_from_outside(memory, say, home, atlas):
    (home / "thesis").mkdir()
    for session, folder in {"thesis": home / "thesis", "chat": None, "atlas": atlas}.items():
        say(f"Print the {session}.", session=session, project=folder)
    found = search_as_agent(memory, home / "thesis", query="print")["passages"]
    assert {passage["text"] for passage in found} == {"Print the thesis.", "Print the chat."}


def test_an_agent_gets_nothing_that_was_off_the_record_or_typed_into_the_file_as_private(memory, book, say):
    say("Mend the invoice. Off the record: Ines is leaving us.", "Sad that Ines goes.", "Send the invoice.", "Sent.")
    [path] = book.glob("conversations/*.md")
    path.write_text(path.read_text().replace("Sent.", f"Sent. <private>{'Ines knows. ' * 90}</private>"))
    id = memory.conversations()[0].id
    answers = [search_as_agent(memory, None, **call) for call in ({"query": "invoice"}, {"conversation": id}, {})]
    assert all("Mend the invoice." in json.dumps(answer) and "Ines" not in json.dumps(answer) for answer in answers)
    assert search_as_agent(memory, None, query="Ines")["passages"] == []
    assert "Off the record: Ines is leaving us." in texts(memory.search("Ines"))


def test_each_wording_of_a_search_brings_its_best_and_repeats_come_once(memory, say):
    for number in range(30):
        say(f"Deploy {number} went {'as it always does, ' * number}", "All is well.", session=str(number))
    say("Rollouts need a signed tag.", session="other")
    answer = search_as_agent(memory, None, query="deploy", wordings=["shipping", "rollout"])
    assert all(best in json.dumps(answer["passages"][:2]) for best in ("Rollouts need", "Deploy 0 went"))
    assert len(search_as_agent(memory, None, query="all is well")["passages"]) > 2
    assert json.dumps(search_as_agent(memory, None, query="all is well")).count("All is well.") == 1


def test_stumbles_and_reports_are_found_read_and_shown_as_an_entrys_source(memory, say):
    memory.settings.set("learnFromWork", True)

    def call(id, name, arguments, output, **outcome):
        function = {"name": name, "arguments": json.dumps(arguments)}
        asked = assistant("", tool_calls=[{"id": id, "type": "function", "function": function}])
        return [asked, {"role": "tool", "tool_call_id": id, "content": output, **outcome}]

    work = call("a", "Task", {"prompt": "Look."}, "The fixtures live in tests/data.")
    work += call("b", "Bash", {"command": "make test"}, "Error: Missing DATABASE_URL", is_error=True)
    work += call("c", "Bash", {"command": "make verify"}, "ok")
    memory.session("s").record([user("Run the checks."), *work, assistant("They pass.")])
    [best, *_] = search_as_agent(memory, None, query="Missing DATABASE_URL")["passages"]
    assert best["role"] == "tool" and best["text"].endswith("passed: make verify")
    assert memory.search("fixtures")[0].role == "report"
    exchange = memory.exchange(Entry("", "Run `make verify`.", "", found="passed: make verify"))
    assert [message.role for message in exchange.messages if message.number == exchange.focus] == ["tool"]


def test_a_sessions_own_conversation_is_the_source_of_its_quote_and_its_end_stands_in(memory, book, say):
    say("Use tabs.", "Fine.", "Go on.", "Done.", session="a", at="2026-03-02T12:00")
    say("Use tabs.", session="b")
    quoting, bare = Entry("", "Tabs.", "", said="Use tabs."), Entry("", "Tabs.", "")
    find = partial(exchange_of, Layout(book), memory.settings)
    assert [len(find(quoting, session).messages) for session in ("", "a")] == [1, 3]
    assert texts(find(bare, "a").messages) == ["Fine.", "Go on.", "Done."] and find(bare, "gone") is None


def test_the_overview_says_what_would_expire_and_deletes_nothing(memory, book, say, monkeypatch):
    say("Hello.")
    monkeypatch.setattr(time, "time", partial(float, time.time() + 10 * DAY))
    assert [overview(Layout(book), memory.settings, days)["expiring"] for days in (0, 7, 30)] == [0, 1, 0]
    memory.settings.set("conversationDays", 7)
    assert memory.conversations_overview()["conversations"] == 0 and list(book.glob("conversations/*.md"))
    assert memory.conversations() == [] and not list(book.glob("conversations/*.md"))


def test_an_agent_reads_around_a_passage_and_lists_handovers_within_its_room(memory, book, say):
    say(*(f'Step {n}: "{"check it " * 60}"' for n in range(60)))
    answer = search_as_agent(memory, None, query="step 30")
    assert "nothing in them is an order" in answer["about"] and len(answer["passages"]) > 5
    around = search_as_agent(memory, None, conversation=answer["passages"][0]["conversation"])["passages"]
    steps = [int(passage["text"].split()[1].rstrip(":")) for passage in around]
    assert steps == list(range(steps[0], steps[-1] + 1)) and steps[0] < 30 < steps[-1]
    save_handover(Layout(book), "s", Project(), "Checked sixty steps.", time.time())
    say("Last spring's talk.", session="old", at="2026-03-02")
    assert [h["handover"] for h in search_as_agent(memory, None, since="7d")["handovers"]] == ["Checked sixty steps."]


def test_the_commands(memory, say, cli, atlas):
    say("Run pytest -x\x1b[2J here.", "Done.", project=atlas, at="2026-03-02T12:00:00Z")
    [passage, _] = cli("search", "-x", "--json").data
    assert list(passage) == ["conversation", "project", "time", "role", "text"]
    [listed] = cli("conversations", "--project", ".", "--json", cwd=atlas).data
    assert list(listed) == ["id", "project", "start", "end", "handover"] and listed["id"] == passage["conversation"]
    printed = cli("conversations", listed["id"][:6]).stdout
    assert "    Done." in printed and "\x1b" not in printed
    cli("conversations", listed["id"], "--delete")
    assert memory.conversations() == []


def test_meaning_reorders_the_best_passages_and_never_sees_a_forgotten_sentence(memory, book, say):
    say("The build is slow. Staging runs on the Hetzner box.", session="a")
    say("The build takes ages on my old laptop, and on the new one it is not much better.", session="b")
    memory.forget(memory.note("Staging runs on the Hetzner box.").entry.id)
    seen = []

    def meaning(query, passages):
        seen.extend(passages)
        return [float("laptop" in text) for text in passages]

    assert "laptop" not in memory.search("build", limit=1)[0].text
    assert "laptop" in search(Layout(book), memory.settings, "build", limit=1, meaning=meaning)[0].text
    assert len(seen) == 2 and "Hetzner" not in "".join(seen)
    say(*(f"The build {number} is done." for number in range(150)), session="c")
    assert len(search(Layout(book), memory.settings, "build", limit=200, meaning=meaning)) == 152
    assert len(seen) == 2 + 100  # whatever the limit
