"""Replies that a strong model wrote to the real prompt, given nothing else, played back through the pipeline."""

import json
import re

import pytest
from helpers import repository
from outside import ROOT
from scripted import MODEL

from memoir.eval.play import play
from memoir.eval.story import load_stories

STORIES = sorted((ROOT / "tests/data/replays").glob("*.json"))
EVAL_STORIES = sorted((ROOT / "tests/data/replays/eval").glob("*.json"))


def renumbered(reply, then, now):
    """The reply for today's request, in which the rules may have copied other sentences than they did then."""
    old, new = (dict(re.findall(r"(?m)^- \[(\d+)\] (.*?) <!--", request)) for request in (then, now))
    numbers = {text: number for number, text in new.items()}

    def replace(found):
        known = [numbers[old[number]] for number in found[1].split(",") if old[number] in numbers]
        return f"- [{','.join(known) or 'new'}]"

    return re.sub(r"(?m)^- \[([\d,]+)\]", replace, reply)


@pytest.mark.parametrize("path", STORIES, ids=lambda path: path.stem)
def test_a_story_ends_in_the_right_book(path, memory, model, book, tmp_path):
    story = json.loads(path.read_text())
    memory.settings.update(story["settings"])
    for name, text in story["files"].items():
        (book / name).write_text(text)
    session = memory.session("story", project=story["project"] and repository(tmp_path / story["project"]))
    for turn in story["turns"]:
        model.will(lambda prompt, turn=turn: renumbered(turn["reply"], turn["book"], prompt))
        session.record(turn["messages"])
        session.flush()
    written = "\n".join(f"{e.section or e.category} | {e.conf} | {e.text}" for e in memory.list())
    assert [fact for fact in story["holds"] if not re.search(fact, written, re.IGNORECASE)] == [], written
    assert [fact for fact in story["lacks"] if fact in written] == [], written


@pytest.mark.parametrize("path", EVAL_STORIES, ids=lambda path: path.stem)
def test_weeks_of_work_leave_each_page_with_its_lessons_and_nothing_else(path, model):
    [story] = [story for story in load_stories() if story.name == path.stem]
    for turn in json.loads(path.read_text())["turns"]:
        model.will(lambda prompt, turn=turn: renumbered(turn["reply"], turn["book"], prompt))
    [result] = play([story], {"model": MODEL, "apiBase": model.url})
    assert {kind: faults for kind, faults in result.faults().items() if faults} == {}, result.book
