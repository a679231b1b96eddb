"""How well and how fast conversations are searched, and what keeping them costs."""

import json
import random
import sys
import time
import warnings
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from statistics import mean

import pytest
from helpers import MEMOIR, repository
from hook_times import Host, hooked_book
from outside import ROOT, outside
from processes import Sample, in_turn, new_folder, ratio_row, timed

from memoir import Memoir, ModelError
from memoir.recall.semantic import download
from memoir.text.sentences import one_line

BUDGET = 6000  # characters
TUNED_ON = ("26", "30", "41")
HELD_OUT = ("42", "43")
PROJECTS = 50
MESSAGES_A_CONVERSATION = 40
ROUNDS = 25
QUERIES = ["why did we change the redirect for the submodule?", "generate_html", "the tests are failing again"]
_FIRST_READING = "import sys, memoir; memoir.Memoir(sys.argv[1]).read_history([sys.argv[2]])"


def keeping_book(root=None):
    memory = Memoir(root or new_folder() / "book")
    memory.settings.update({"keepConversations": True, "autoExtract": False})
    return memory


def within_budget(passages):
    room = BUDGET
    for passage in passages:
        room -= len(passage.text)
        if room < 0:
            return
        yield passage


@cache
def dialogue(number):
    """A book of one LoCoMo dialogue, and its questions, each with the times of the messages that answer it."""
    data = json.loads(outside(f"data/locomo/dialogue-conv-{number}.json").read_text(encoding="utf-8"))
    memory, times = keeping_book(), {}
    for session, (day, said) in enumerate(zip(data["dates"], data["sessions"], strict=True)):
        start = datetime.fromisoformat(day[:10]).timestamp() + session * 600
        times |= {message["id"]: start + second for second, message in enumerate(said)}
        named = [m | {"content": f"{data[m['role']]}: {m['content']}", "timestamp": times[m["id"]]} for m in said]
        memory.ingest(named, session=str(session), confirm=lambda _: False)
    return memory, [(query["query"], {times.get(id) for id in query["evidence"]}) for query in data["queries"]]


def evidence_found(numbers):
    """The shares of questions with any, and with all, of their evidence within the budget."""
    hits = []
    for memory, queries in map(dialogue, numbers):
        for query, evidence in queries:
            found = {passage.time for passage in within_budget(memory.search(query, limit=100))}
            hits.append((bool(evidence & found), evidence <= found))
    return mean(hit[0] for hit in hits), mean(hit[1] for hit in hits), len(hits)


@cache
def coding_book():
    """The five projects in one book, and by file the id of its conversation."""
    memory, ids = keeping_book(), {}
    for folder in sorted(path for path in outside("data/coding").iterdir() if path.is_dir()):
        project = repository(new_folder() / folder.name)
        for file in sorted(folder.glob("*.jsonl")):
            memory.ingest(file, project=project, confirm=lambda _: False)
            [id] = {conversation.id for conversation in memory.conversations()} - set(ids.values())
            ids[f"{folder.name}/{file.stem}"] = id
    return memory, ids


def coding_answers(in_project, limit=100):
    """For each question, whether a passage of a message that answers it is within the budget."""
    memory, ids = coding_book()
    lines = (ROOT / "tests/data/coding-questions.tsv").read_text(encoding="utf-8").splitlines()
    for file, numbers, question in (line.split("\t") for line in lines if not line.startswith("#")):
        passages = memory.search(question, limit=limit, project=file.partition("/")[0] if in_project else "")
        yield any(p.conversation == ids[file] and str(p.message) in numbers.split() for p in within_budget(passages))


@cache
def book_of(folder):
    """A book that has kept the conversations of one folder of the outside data, and their repository."""
    memory, project = keeping_book(), repository(new_folder() / "project")
    memory.ingest(outside(f"data/{folder}"), project=project, confirm=lambda _: False)
    return memory, project


@cache
def own_words(part, source):
    """Each question's folder, its text, its other wordings, and the words that answer it."""

    def words_at(folder, place):
        file, line, start, end = place.split(":")
        record = outside(f"data/{folder}/{file}.jsonl").read_text(encoding="utf-8").split("\n")[int(line) - 1]
        return one_line(json.loads(record)["content"][int(start) : int(end)])

    lines = (ROOT / "tests/data/questions-in-own-words.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t")[1:] for line in lines if line.startswith(f"{part}\t{source}/"))
    return [
        (folder, question, wordings.split(" | "), [words_at(folder, place) for place in places.split()])
        for folder, question, wordings, places in rows
    ]


def by_search(memory, _project, question, _wordings):
    return [passage.text for passage in within_budget(memory.search(question, limit=100))]


def by_tool(memory, project, query, *wordings):
    answer = memory.session("asker", project=project).call("memoir_search", {"query": query, "wordings": [*wordings]})
    assert len(answer) <= BUDGET
    return [passage["text"] for passage in json.loads(answer)["passages"]]


ASKING = {
    "`search`": by_search,
    "`memoir_search`": lambda memory, project, question, _: by_tool(memory, project, question),
    "`memoir_search` with a model's wordings": lambda memory, project, _, some: by_tool(memory, project, *some),
}


def answered(part, source, ask, semantic=False):
    """How many questions have the words of an answer in 6,000 characters, and how many there are."""
    hits = []
    for folder, question, wordings, answers in own_words(part, source):
        memory, project = book_of(folder)
        memory.settings.set("semantic", semantic)
        texts = ask(memory, project, question, wordings)
        hits.append(any(answer in one_line(text) for text in texts for answer in answers))
    return sum(hits), len(hits)


def own_words_row(way, ask, semantic=False):
    tuned, held_out = (answered(part, "sessions", ask, semantic) for part in ("tuned-on", "held-out"))
    value = "{} of {} ({} of {})".format(*held_out, *tuned)
    figure = f"Questions in the asker's own words, by {way}: held out (tuned on)"
    return figure, value, "≥ 75%", held_out[0] >= 0.75 * held_out[1]


def quality():
    yield from (own_words_row(way, ask) for way, ask in ASKING.items())
    yield "… on five small projects, tuned on", "{} of {}".format(*answered("tuned-on", "coding", by_search)), "", None
    for name, numbers in {"three tuned on": TUNED_ON, "two held out": HELD_OUT}.items():
        some, every, count = evidence_found(numbers)
        figure = f"LoCoMo dialogues, {name} ({count} questions): any / all of the evidence in 6,000 characters"
        yield figure, f"{some:.3f} / {every:.3f}", "≥ 0.90 / 0.79", some >= 0.90 and every >= 0.79
    for name, in_project in {"in their own project": True, "over all five projects": False}.items():
        share = mean(coding_answers(in_project))
        yield f"40 model-labelled questions on coding conversations, {name}", f"{share:.3f}", "≥ 0.80", share >= 0.80


@cache
def history(count):
    """Claude Code transcripts in 50 projects. Each message is a real one, with a name of its own added."""
    files = sorted(outside("data/coding").glob("*/*.jsonl"))
    said = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    folder, chance = new_folder(), random.Random(count)
    for number in range(count // MESSAGES_A_CONVERSATION):
        with (folder / f"{number}.jsonl").open("w") as file:
            first = chance.randrange(len(said) - MESSAGES_A_CONVERSATION)
            for at, message in enumerate(said[first : first + MESSAGES_A_CONVERSATION]):
                when = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=3 * number, seconds=at)
                place = {"sessionId": f"s{number}", "cwd": str(project(number % PROJECTS)), "uuid": f"{number}-{at}"}
                spoken = {"role": message["role"], "content": f"{message['content']} job_{chance.getrandbits(20):x}"}
                record = {"type": message["role"], **place, "timestamp": when.isoformat(), "message": spoken}
                print(json.dumps(record), file=file)
    return folder


@cache
def project(number):
    return repository(new_folder() / f"project{number}", f"git@example.invalid:team/project{number}.git")


@cache
def first_reading(count):
    """A book that has kept so many messages, and what keeping and indexing them took."""
    memory = keeping_book(hooked_book())
    sample = timed([sys.executable, "-c", _FIRST_READING, memory.path, history(count)])
    time.sleep(2)  # until the files are old enough for their times to be trusted
    assert memory.conversations_overview()["messages"] == count
    return memory.path, sample


def speed():
    (small, _), (_, tenth), (large, whole) = map(first_reading, (1000, 10_000, 100_000))
    value = f"{whole.ms / 1000:.0f} s, {whole.ms / tenth.ms:.1f}× that of 10,000; {whole.mb:.0f} MB"
    met = whole.ms <= 12 * tenth.ms and whole.mb <= 200
    yield "First reading of 100,000 messages", value, "linear (≤ 12×); ≤ 200 MB", met
    empty = keeping_book().path
    whole = timed([MEMOIR, "--dir", empty, "ingest", history(100_000)])
    yield "`ingest` of them, with the rules", f"{whole.ms / 1000:.0f} s; {whole.mb:.0f} MB", "≤ 200 MB", whole.mb <= 200

    def search(book, query, _):
        sample = timed([MEMOIR, "--dir", book, "search", query])
        assert sample.output
        return sample

    got = in_turn(ROUNDS, {(book, q): partial(search, book, q) for q in QUERIES for book in (small, large)})
    slowest = max(QUERIES, key=lambda query: got[large, query].ms / got[small, query].ms)
    name = "Cold `memoir search`, 100,000 messages against 1,000 (the worst of three queries)"
    yield ratio_row(name, got[large, slowest], got[small, slowest], 2)

    hosts = {"none": Host(keeping_book(hooked_book()).path), "many": Host(large)}
    cases = {(name, "Message"): host.message for name, host in hosts.items()}
    got = in_turn(ROUNDS, cases | {(name, "Turn-end"): partial(host.turn, "Stop") for name, host in hosts.items()})
    for hook in ("Message", "Turn-end"):
        yield ratio_row(f"{hook} hook, 100,000 messages kept against none", got["many", hook], got["none", hook], 1.1)


def by_meaning():
    try:
        download({"semanticModel": "", "semanticReranker": "none"})
    except ModelError as error:
        pytest.skip(str(error))
    yield own_words_row("`search` with `semantic`", by_search, semantic=True)
    memory, _ = book_of("sessions/chkit")

    def search(limit, _):
        started = time.process_time()
        with warnings.catch_warnings(action="error"):  # or a missing model would pass for a quick one
            assert len(memory.search("why do the tests fail in CI?", limit=limit)) == limit
        return Sample(1000 * (time.process_time() - started))

    got = in_turn(3, {limit: partial(search, limit) for limit in (20, 200)})
    yield ratio_row("CPU time of a search with `semantic`, a limit of 200 against 20", got[200], got[20], 1.25)
    memory.settings.set("semantic", False)
