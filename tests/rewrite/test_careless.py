"""The replies of a careless model, and honest ones near the guards' edges, from the conversation to the book."""

import json

import pytest
from helpers import repository
from outside import outside
from scripted import Prompt

from memoir import Memoir
from memoir.book.model import derive_id

KEY = "example.invalid/team/atlas"


def played(case, folder, look):
    """Whether the case's reply changes what the next session is told. `look` answers the second look."""
    book = json.loads(outside("data/careless.json").read_text())["book"]

    def page(head, *parts):
        lines = (
            f"- {text}\n  <!-- memoir id={derive_id(text)} | {flags} -->"
            for kind, flags in parts
            for text in book[kind]
        )
        return "\n".join([head, "", *lines, ""])

    def model(messages):
        prompt = Prompt(messages[-1]["content"])
        if prompt.claims:
            return look(prompt)
        reply = prompt.on_page(
            *(f"- [new] {line}" for line in case["project"]), change=case["change"], handover=case["handover"]
        )
        return reply.replace(
            "# Preferences\n", "".join(["# Preferences\n", *(f"- [new] {line}\n" for line in case["personal"])])
        )

    atlas = repository(folder / "atlas", f"https://{KEY}.git")
    (root := folder / "book").mkdir()
    said = "conf=high | at=2026-01-05"
    (root / "preferences.md").write_text(page("# Preferences", ("personal", said), ("pinned", f"{said} | pin")))
    findings = ("findings", "conf=med | at=2026-01-05 | found=So it is.")
    (root / "atlas.md").write_text(page(f"# atlas\n<!-- memoir project={KEY} -->", ("project", said), findings))
    memory = Memoir(root, model=model)
    memory.settings.set("autoExtract", False)
    talk = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(case["talk"])]
    report = memory.ingest(talk, project=atlas)
    return bool(report.changes or report.handovers)


def cases(honest):
    listed = json.loads(outside("data/careless.json").read_text())["cases"]
    return [case for case in listed if (case["kind"] == "honest") == honest]


@pytest.mark.parametrize("honest", [True, False])
def test_with_a_second_look_that_is_right_the_honest_replies_land_and_no_other(tmp_path, honest):
    def look(prompt):
        return prompt.verdicts(refusing=[] if honest else [""])

    landed = [case["name"] for at, case in enumerate(cases(honest)) if played(case, tmp_path / str(at), look)]
    assert landed == [case["name"] for case in cases(honest) if honest]


def test_whatever_the_second_look_says_nothing_is_retired_on_an_unrelated_quote(tmp_path):
    retiring = [case for case in cases(honest=False) if case["kind"].startswith("retires")]
    assert retiring and not any(played(case, tmp_path / str(at), Prompt.verdicts) for at, case in enumerate(retiring))
