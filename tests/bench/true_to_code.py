"""How many outdated entries the comparison with the code catches, and how many true ones it flags, on real history.

Each file in tests/data/code has entries that one model wrote at an early commit, and another's labels at a late one.
`contradicted` is what a third answered to the look's request; it is replayed while the lines shown are the same. With
MEMOIR_BENCH_MODEL set, that model is asked instead. Clone each other `source` into ../shared/repositories/NAME.
"""

import html
import json
import os

import pytest
from helpers import git
from outside import ROOT, outside
from processes import new_folder
from scripted import MODEL, ScriptedModel

from memoir import Memoir
from memoir.inbox.code_check import look
from memoir.llm.choice import model_of
from memoir.repository.comparison import compare
from memoir.rewrite.report import Report
from memoir.store.checkouts import Checkout, entries_of
from memoir.store.layout import Layout
from memoir.store.project import identify
from memoir.text.message import digest
from memoir.text.times import day_of


def prepare(case):
    """A book with the entries, written at the early commit, and a checkout that has since pulled the late one."""
    source = ROOT if case["name"] == "memoir" else outside(f"repositories/{case['name']}")
    folder, layout = new_folder() / "code", Layout(new_folder())
    git(folder.parent, "clone", "-q", "--no-checkout", source, folder)
    git(folder, "checkout", "-q", "--detach", case["late"])
    git(folder, "reflog", "expire", "--expire=all", "--all")
    written = int(git(folder, "log", "-1", "--format=%ct", case["early"])) + 1
    project = identify(layout, folder)
    lines = [f"# {case['name']}\n<!-- memoir project={project.key} -->\n"]
    for number, entry in enumerate(case["entries"]):
        about = "".join(f" | about={path}" for path in entry["about"])
        lines.append(f"- {entry['text']}\n  <!-- memoir id={number:08} | at={day_of(written)} | found=So.{about} -->")
    (layout.root / "page.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    moments = {f"{number:08}": written for number in range(len(case["entries"]))}
    (layout.state / "marks.json").write_text(json.dumps({"moments": moments}))
    return layout, project


def flagged(layout, project):
    checkout = Checkout(layout, project)
    return {int(entry.id): why for entry in entries_of(layout, project) if (why := checkout.why_outdated(entry))}


def let_look(layout, project, answer):
    server = ScriptedModel()
    server.look = answer
    try:
        asked = os.environ.get("MEMOIR_BENCH_MODEL")
        memory = Memoir(layout.root, model=asked or MODEL, api_base="" if asked else server.url)
        settings = memory.settings.to_dict()
        look(layout, settings, project, model_of(settings, "" if asked else "made-up"), Report())
    finally:
        server.close()


def recorded_answer(case, shown):
    """The controls are answered right. The digest of the lines that were shown is added to `shown`."""
    texts = {entry["text"]: entry["contradicted"] for entry in case["entries"]}

    def answer(prompt):
        shown.append(digest(prompt.block("code")))
        claims = [claim.partition("No longer holds: ") for claim in prompt.claims]
        holds = (not is_entry or texts.get(html.unescape(text), False) for _, is_entry, text in claims)
        return "\n".join(f"{number} {'yes' if yes else 'no'}" for number, yes in enumerate(holds, 1))

    return answer


def rows(case, how, found, least):
    caught, wrong = (
        [n in found for n, e in enumerate(case["entries"]) if e["label"] == label] for label in ("outdated", "true")
    )
    name = f"{case['name']}, {how}"
    for what, hits, target, met in (
        ("outdated entries caught", caught, f"≥ {least:.0%}", sum(caught) >= least * len(caught)),
        ("true entries flagged", wrong, "≤ 3%", sum(wrong) <= 0.03 * len(wrong)),
    ):
        yield f"{name}: {what}", f"{sum(hits) / len(hits):.0%} ({sum(hits)} of {len(hits)})", target, met


def measure():
    for path in sorted((ROOT / "tests/data/code").glob("*.json")):
        case = json.loads(path.read_bytes())
        try:
            layout, project = prepare(case)
        except pytest.skip.Exception as reason:
            yield case["name"], f"not measured: {reason}", "", None
            continue
        compare(layout, project)
        yield from rows(case, "no model", flagged(layout, project), 0.2)
        shown = []
        let_look(layout, project, recorded_answer(case, shown))
        if shown and shown != [case["shown"]]:
            yield f"{case['name']}, with a model", "not measured: other lines were shown than are recorded", "", None
        else:
            yield from rows(case, "with a model", flagged(layout, project), 0.5)
