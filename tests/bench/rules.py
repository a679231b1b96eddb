"""What the embedded rules keep and admit, and that they and secret masking stay linear."""

import json
import time
from pathlib import Path

from outside import outside

from memoir.rewrite.rules import statements
from memoir.text.secrets import mask
from memoir.text.sentences import sentence_spans, without_pasted

TESTS = Path(__file__).resolve().parent.parent
# Each is repeated: openings that never close, and runs that a pattern could try at every position.
AWKWARD = (
    *"a . - _ ` ~ “ 「 = \n 密码是 密码 sk- eyJ sk-a_ ://a: @ <private> ghp_ A1".split(" "),
    *(" ", "password ", "password is ", "password='", "token=", "key: ", "bearer "),
    *("I prefer ", "I like tea. ", "oh, ", "curl -u ", "mysql ", "password for a "),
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
        yield f"Rules: `fact` kept, {half}", fact, "≥ 0.70", fact >= 0.70
        yield f"Rules: `none` admitted, {half}", none, "≤ 0.01", none <= 0.01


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
    for name in ("work-talk.txt",):
        share = kept(lines(name))
        rows.append((f"Rules: admitted of {name}", share, "≤ 0.02", share <= 0.02))
    share = kept(lines("lasting-facts.txt"))
    rows.append(("Rules: kept of lasting-facts.txt", share, "≥ 0.70", share >= 0.70))
    linear = {"Masking": mask, "Sentences": lambda text: sentence_spans(without_pasted(text))}
    for name, function in linear.items():
        ratio = growth(function)
        rows.append((f"{name}: time per character, 2 MB over 250 kB", ratio, "≤ 3", ratio <= 3))
    return rows
