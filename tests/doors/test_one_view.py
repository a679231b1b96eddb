"""All that an agent or a model is given passes `store/view.py`: no way out gives what the view keeps back."""

import ast
import json
import re

import pytest
from helpers import assistant, git, repository, user
from outside import ROOT
from scripted import with_second_look

from memoir import Memoir

SECRET = "plum-4417-zebra"
KEPT_BACK = re.compile(f"(?i){SECRET}|excludedword|endedword|forgottenword|boreasword")
TEAM = "example.invalid/team"


@pytest.fixture
def atlas(memory, book, tmp_path):
    """Each kind of thing that is kept back is on the topic "router", and has a cue."""
    folders = {name: repository(tmp_path / name, f"https://{TEAM}/{name}") for name in ("atlas", "boreas", "cirrus")}
    memory.settings.set("keepConversations", True)
    for name, word in [("atlas", "forgottenword"), ("cirrus", "excludedword")]:
        talk = [user(f"The router of {name} has {word} inside."), assistant("Noted."), user("Go on."), assistant("Ok.")]
        memory.session(name, project=folders[name]).record(talk)
    memory.forget(memory.note("The router of atlas has forgottenword inside.", project=folders["atlas"]).entry.id)
    memory.note("Router one is boreasword.", project=folders["boreas"], run="make")
    memory.note("Router two is excludedword.", project=folders["cirrus"], run="make")
    memory.note("Router three is fine.", project=folders["atlas"], run="make")
    with (book / "atlas.md").open("a") as page:
        page.write(f"- Router password: {SECRET}\n  <!-- memoir id=aa11 | conf=high | run=make | stop -->\n")
        page.write("- Router four is endedword.\n  <!-- memoir id=bb22 | until=2020-01-01 | run=make -->\n")
    memory.settings.set("excludeProjects", ["cirrus"])
    return folders["atlas"]


def test_no_way_out_gives_what_the_view_keeps_back(memory, book, atlas):
    session, given = memory.session("s", project=atlas), {}
    given["start"] = session.context().text
    given["subagent"] = session.context(agent="a").text
    given["message"] = memory.session("t", project=atlas).context("How is the router of cirrus?").text
    given["stop"] = session.remind("make").stop
    given["reminder"] = memory.session("u", project=atlas).remind("make", "done").text
    given["block"] = memory.export_block(atlas / "AGENTS.md") or (atlas / "AGENTS.md").read_text()
    for number, arguments in enumerate([{"query": "router cirrus"}, {"category": "projects"}, {}]):
        given[f"recall {number}"] = session.call("memoir_recall", arguments | {"limit": 50})
    given["search"] = session.call("memoir_search", {"query": "router noted"})
    given["error"] = session.call("memoir_forget", {"id": "Router"})

    def model(messages):
        given["model"] = json.dumps(messages[1:])
        return "<book>\n# Notes\n</book>"

    Memoir(book, model=with_second_look(model)).ingest([user("Tell me about the router of cirrus.")], project=atlas)
    assert [way for way, text in given.items() if not re.search("Router|Noted|router", text)] == []
    for tool, name in [("recall", "category"), ("search", "project")]:
        given[f"{tool} by name"] = session.call(f"memoir_{tool}", {"query": "router", name: "cirrus"})
    given["categories"] = session.call("memoir_recall", {"category": "none"})
    assert "cirrus" not in given["categories"]
    assert {way: KEPT_BACK.findall(text) for way, text in given.items() if KEPT_BACK.search(text)} == {}


def test_what_words_memory_for_an_agent_or_a_model_decides_nothing_by_itself():
    source = ROOT / "memoir"
    ways_out = [*source.glob("recall/*.py"), source / "api/tools.py", source / "api/session.py"]
    ways_out += [source / "conversations/for_agents.py", source / "rewrite/request.py"]
    for file in ways_out:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        names = {getattr(node, field, "") for node in nodes for field in ("id", "attr")}
        assert not names & {"mask", "has_ended", "read_tombstones"}, file


def test_no_commit_takes_a_blocks_personal_entries_along(memory, atlas):
    memory.note("Is allergic to peanuts.")
    file = atlas / "AGENTS [a].md"
    with pytest.warns(match="git now ignores"):
        memory.export_block(file, keep=True)
    assert "peanuts" in file.read_text() and git(atlas, "status", "--porcelain") == ""
    git(atlas, "--literal-pathspecs", "add", "--force", file.name)
    memory.note("Likes tea.")
    assert "Router three" in file.read_text() and not re.search("peanuts|tea\\.", file.read_text())
