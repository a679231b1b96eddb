"""Real sessions, replayed in order: what each tool call would have been given, knowing only the sessions before it.

A strong model's replies to the rewrites are recorded in `tests/data/sessions/`, with the claims that it refused in its
second looks. They go through today's guards. To record another model's:

    python tests/bench/real_sessions.py MODEL [API_BASE]

`labels.json` says, model-labelled, which entry is the lesson for which cause, which reminders bear on their call, and
which entries meet which of a newcomer's needs. What has no label counts as a miss.
"""

import json
import re
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))

from helpers import git, repository
from outside import ROOT, outside
from processes import new_folder
from scripted import Prompt

from memoir import Memoir
from memoir.llm.model import Model
from memoir.text.message import digest
from memoir.text.words import count_tokens

DATA = ROOT / "tests/data/sessions"
WORKTREE = r"/Users/dev/(?:Workspace/(?:chx|chkit)|conductor/workspaces/\w+/[\w-]+)/"
FILE = r"(?<![\w./@-])((?:[\w.-]+/)*[\w.-]+\.(?:tsx?|m?js|json|mdx?|ya?ml|toml|py|go|css|html|sh))\b(?!/)"


class Reminder(NamedTuple):
    talk: str
    line: int  # of the call's result
    call: str
    text: str

    @property
    def key(self):
        return digest(self.talk, self.line, self.text, size=5)


class Recorded:
    """A model that says what was recorded for the current talk or, given a real one, records that."""

    def __init__(self, project, real=None):
        self.path, self.real, self.talk = DATA / f"{project}.json", real, ""
        self.record = {"replies": {}, "refused": []} if real else json.loads(self.path.read_bytes())
        self.asked, self.tokens = Counter(), Counter()

    def __call__(self, messages):
        prompt = Prompt(messages[-1]["content"])
        reply = self._look(prompt, messages) if prompt.claims else self._rewrite(prompt, messages)
        if self.real:
            self.path.write_text(json.dumps(self.record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        return reply

    def _look(self, prompt, messages):
        if not self.real:
            return prompt.verdicts(self.record["refused"])
        reply = self.real.complete(messages, 2000).text
        refused = {int(number) for number in re.findall(r"(\d+) no\b", reply)}
        claims = [claim for number, claim in enumerate(prompt.claims, 1) if number in refused]
        # The verdict on a control is the same whatever is refused.
        self.record["refused"] += [claim for claim in claims if prompt.verdicts([claim]) != prompt.verdicts()]
        return reply

    def _rewrite(self, prompt, messages):
        self.asked[self.talk] += 1
        self.tokens["all"] += sum(count_tokens(message["content"]) for message in messages)
        self.tokens["stumbles"] += sum(
            map(count_tokens, re.findall(r"(?s)<(?:tool|report)>.*?</(?:tool|report)>", prompt))
        )
        # An entry is recorded by its text, since other guards or rules may give it another number.
        name, shown = f"{self.talk} {self.asked[self.talk]}", re.findall(r"(?m)^- \[(\d+)\] (.*?)(?: <!--|$)", prompt)
        keys = {number: digest(text, size=2) for number, text in shown}
        if self.real:
            reply = self.real.complete(messages, 8000).text
            self.record["replies"][name] = renumbered(reply, keys)
            return reply
        recorded = self.record["replies"].get(name)
        return renumbered(recorded, {key: number for number, key in keys.items()}) if recorded else prompt.keep()


def renumbered(reply, new):
    def replace(found):
        return f"- [{','.join(new[old] for old in found[1].split(',') if old in new) or 'new'}]"

    return re.sub(r"(?m)^- \[([\da-f,]+)\]", replace, reply)


class Replay:
    """One project's sessions. Its repository is a stand-in, with an empty file for each one that they name."""

    def __init__(self, folder, real=None):
        self.project, self.model = folder.name, Recorded(folder.name, real)
        self.root = repository(new_folder() / self.project, f"https://example.invalid/team/{self.project}")
        talks = {path.stem: re.sub(WORKTREE, "", path.read_text(encoding="utf-8")) for path in folder.glob("*.jsonl")}
        self._add_files(" ".join(talks.values()).replace("\\n", " "))
        self.memory = Memoir(new_folder(), model=self.model)
        self.memory.settings.set("learnFromWork", True)
        self.calls, self.reminders, self.reports = 0, [], []
        self.known = {}  # by talk and line of a result: what that turn's message had brought, and its calls by then
        for self.model.talk, text in sorted(talks.items()):
            messages = [json.loads(line) for line in text.splitlines()]
            self._work(self.model.talk, messages)
            self.reports.append(self.memory.ingest(messages, session=self.model.talk, project=self.root))

    def session(self, name):
        return self.memory._local_session(name, self.root)

    def _add_files(self, text):
        for name in sorted(set(re.findall(FILE, text))):
            with suppress(OSError):
                if ".." not in name and not name.startswith("node_modules"):
                    (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.root / name).touch()
        git(self.root, "add", ".")
        git(self.root, "commit", "-q", "--allow-empty", "-m", "Add the files")

    def _work(self, talk, messages):
        session, calls, at_first, since = self.session(talk), {}, [], []
        for line, message in enumerate(messages, 1):
            calls |= {call["id"]: call["function"] for call in message.get("tool_calls", ())}
            if message["role"] == "user":
                at_first, since = [entry.text for entry in session.context(message["content"] or "").entries], []
            elif message["role"] == "tool" and (call := calls.get(message["tool_call_id"])):
                given = json.loads(call["arguments"])
                command, paths = given.get("command", ""), [given["file_path"]] if "file_path" in given else []
                output, editing = message["content"] if command else "", call["name"] != "Read"
                both = [session.remind(command, result, paths, editing=editing) for result in (None, output)]
                texts = [entry.text for context in both for entry in context.entries]
                shown = "\n".join([f"{call['name']} {command or ''.join(paths)}", output])
                self.calls += 1
                self.reminders += [Reminder(talk, line, shown, text) for text in texts]
                since = [*since, *texts]
                self.known[talk, line] = at_first, since


@cache
def replays():
    folders = [outside("data/sessions/chkit"), *sorted(outside("data/coding").glob("*/"))]
    return {folder.name: Replay(folder) for folder in folders if folder.is_dir()}


def repeats(chkit):
    """For each failure that had struck in an earlier session: its cause, and what had been given in that turn."""
    for cause in json.loads(outside("data/sessions/repeats.json").read_bytes()):
        yield from ((cause["trap"], *chkit.known[f["talk"], f["line"]]) for f in cause["failures"] if f["repeat"])


def needs():
    """Each need, with what a new session has after its start and one tool call on which the need bears."""
    for number, need in enumerate(json.loads((DATA / "needs.json").read_bytes())):
        session, work = replays()[need["project"]].session(f"newcomer {number}"), need["work"]
        start = session.context()
        given = [
            session.remind(work.get("command", ""), out, work.get("paths", ()))
            for out in (None, work.get("output", ""))
        ]
        yield need, start, [entry.text for context in (start, *given) for entry in context.entries]


def measure():
    chkit, labels = replays()["chkit"], json.loads((DATA / "labels.json").read_bytes())

    def has(label, texts):
        return not {digest(text, size=4) for text in texts}.isdisjoint(label)

    lessons = labels["lessons"]
    answered = [(trap, has(lessons[trap], at_first + since)) for trap, at_first, since in repeats(chkit)]
    yield share_row("Repeated failures answered with their lesson", [is_so for _, is_so in answered], 0.8)
    yield share_row("… by a reminder alone", [has(lessons[trap], since) for trap, _, since in repeats(chkit)])
    for trap in dict.fromkeys(trap for trap, _ in answered):
        yield share_row(f"… {trap}", [is_so for cause, is_so in answered if cause == trap])
    yield share_row("Reminders that bear on their call", [one.key in labels["bearing"] for one in chkit.reminders], 0.8)
    every = chkit.calls / len({(one.talk, one.line) for one in chkit.reminders})
    yield "Calls that get any reminder", f"1 in {every:.0f} of {chkit.calls:,}", "≤ 1 in 15", every >= 15

    met = [
        (need, len(start.text), has(label, texts))
        for (need, start, texts), label in zip(needs(), labels["needs"], strict=True)
    ]
    for name, is_chkit in (("chkit", True), ("the five other projects", False)):
        own = [is_met for need, _, is_met in met if (need["project"] == "chkit") == is_chkit]
        yield share_row(f"A newcomer's needs given at the start or by a cue, {name}", own, 0.8)
    longest = max(size for _, size, _ in met)
    yield "The longest start", f"{longest:,} characters", "≤ 7,500", longest <= 7500
    added = chkit.model.tokens["stumbles"] / (chkit.model.tokens["all"] - chkit.model.tokens["stumbles"])
    yield "Tokens that stumbles and reports add to a rewrite", f"{added:.1%}", "≤ 15%", added <= 0.15


def share_row(name, results, least=None):
    share = sum(results) / len(results)
    return (
        name,
        f"{sum(results)} of {len(results)} ({share:.0%})",
        f"≥ {least:.0%}" if least else "",
        least and share >= least,
    )


if __name__ == "__main__":
    for folder in [outside("data/sessions/chkit"), *sorted(outside("data/coding").glob("*/"))]:
        if folder.is_dir():
            Replay(folder, Model(*sys.argv[1:], timeout=3600))
