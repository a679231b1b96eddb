"""What the embedded rules keep and admit, and that they and secret masking stay linear."""

import json
import time
from pathlib import Path

from outside import outside

from memoir.rules import statements
from memoir.text.secrets import mask
from memoir.text.sentences import sentence_spans, without_pasted

TESTS = Path(__file__).resolve().parent.parent
# Each is repeated: openings that never close, and runs that a pattern could try at every position.
AWKWARD = (
    *"a . - _ ` ~ “ 「 = \n 密码是 密码 sk- eyJ sk-a_ ://a: @ <private> ghp_ A1".split(" "),
    *(" ", "password ", "password is ", "password='", "token=", "key: ", "bearer "),
    *("I prefer ", "I like tea. ", "oh, ", "curl -u ", "4111 ", "4", "mysql ", "password for a "),
    *("-----BEGIN PRIVATE KEY ", "-----BEGIN A private key", "```a\n", "eyJaaaaaaaaa."),
)  # fmt: skip
SMALL, LARGE = 250_000, 2_000_000


def kept(texts):
    return round(sum(bool(statements(text)) for text in texts) / len(texts), 3)


def lines(name):
    return (TESTS / "data" / name).read_text(encoding="utf-8").splitlines()[1:]


def preference_rows():
    rows = [json.loads(line) for line in outside("data/preferences.jsonl").read_text(encoding="utf-8").splitlines()]
    topics = sorted({row["topic"] for row in rows})
    for half, names in (("development topics", topics[::2]), ("other topics", topics[1::2])):
        fact, none = (
            kept([row["text"] for row in rows if row["topic"] in names and row["label"] == label])
            for label in ("fact", "none")
        )
        yield f"Rules: PrefEval preferences kept, {half}", fact, "≥ 0.70", fact >= 0.70
        yield f"Rules: PrefEval questions admitted, {half}", none, "≤ 0.01", none <= 0.01


def sentence_rows():
    """The fresh sentences have no target, so that nobody is tempted to tune the rules on them."""
    admitted, facts = kept(lines("work-talk.txt")), kept(lines("lasting-facts.txt"))
    yield "Rules: admitted of work-talk.txt, used to write them", admitted, "≤ 0.02", admitted <= 0.02
    yield "Rules: kept of lasting-facts.txt, used to write them", facts, "≥ 0.70", facts >= 0.70
    yield "Rules: admitted of fresh-work-talk.txt", kept(lines("fresh-work-talk.txt")), "", None
    yield "Rules: kept of fresh-facts.txt", kept(lines("fresh-facts.txt")), "", None


def coding_rows():
    files = sorted(outside("data/coding").glob("*/*.jsonl"))
    messages = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    typed = [message["content"] for message in messages if message["role"] == "user"]
    taken = sum(len(statements(text)) for text in typed)
    yield f"Rules: statements taken from the {len(typed)} user messages of claude-code-log", taken, "", None


def seconds(function, text, runs):
    def once():
        start = time.process_time()
        function(text)
        return time.process_time() - start

    return min(once() for _ in range(runs))


def growth(function):
    """The worst time per character at 2 MB over that at 250 kB. Linear is 1, and quadratic 8."""
    ratios = []
    for piece in AWKWARD:
        small, large = (seconds(function, piece * (n // len(piece)), runs) for n, runs in ((SMALL, 3), (LARGE, 1)))
        ratios.append(large / max(small, 0.005) * SMALL / LARGE)  # under 5 ms a time is mostly noise
    return round(max(ratios), 2)


def measure():
    rows = list(preference_rows())
    rows += [*sentence_rows(), *coding_rows()]
    linear = {"Masking": mask, "Sentences": lambda text: sentence_spans(without_pasted(text))}
    for name, function in linear.items():
        ratio = growth(function)
        rows.append((f"{name}: time per character, 2 MB over 250 kB", ratio, "≤ 3", ratio <= 3))
    return rows
