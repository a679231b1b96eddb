"""A real process is stopped at each write, rename and commit of a rewrite that changes several files.

The first cases go through every step in turn with each kind of fault. The rest, up to MEMOIR_CRASH_CASES in all,
draw a step at random and fail the recovery too. The model is a function, so that the process is cheap to fork.
"""

import gc
import os
import random
import resource
import shutil
import signal
import sys

import pytest
from helpers import contents, git, user
from scripted import MODEL, Prompt, ScriptedModel, with_second_look

from memoir import Memoir, MemoirError

CASES = int(os.environ.get("MEMOIR_CRASH_CASES", 0))
RANDOM_CASES = 20  # at least
SHARDS = 4
SAID = "Well, Graz is home now, the bike is gone, and the cello is for Sundays."
EFFECTS = ("open", "os.rename", "os.remove", "os.mkdir", "os.chmod", "subprocess.Popen")


def reply(prompt):
    said = "said=Graz is home now"
    changes = {
        "Tartu": f"Lives in Graz. <!-- {said} -->",
        "bike": "<!-- retired | said=the bike is gone -->",
        "tea": "<!-- archive -->",
    }
    return prompt.keep(
        "- [new] Plays cello on Sundays. <!-- said=the cello is for Sundays -->", under="# Hobbies", change=changes
    )


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(room=0):
    """From here on, no file of this process or of git can grow."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


FAULTS = (kill, fill_disk, lambda: fill_disk(100))


def in_child(action, root, fault=None, step=0):
    """Run the action in a process of its own, with the fault at that step. Returns how many steps it took."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        gc.disable()  # a collection would copy every page of the parent
        steps = 0

        def watch(event, arguments):
            nonlocal steps
            is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if event in EFFECTS and not is_read and str(root) in str(arguments):
                steps += 1
                if fault and steps == step:
                    fault()

        try:
            sys.addaudithook(watch)
            action()
        except MemoirError:
            pass
        except BaseException:
            os._exit(1)
        os.write(writing, str(steps).encode())
        os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        steps = pipe.read()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL), "not one of memoir's errors"
    return int(steps or 0)


def state(root):
    return contents(root) | contents(root, "archive/*.md") | contents(root, ".order")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("shard", range(SHARDS))
def test_a_crash_leaves_the_old_book_or_the_new_and_the_talk_is_consumed_once(tmp_path, server: ScriptedModel, shard):
    template, root = tmp_path / "template", tmp_path / "book"
    seed = Memoir(template)
    seed.settings.update({"model": MODEL, "apiBase": server.url})
    seed.note("Lives in Tartu.")
    seed.note("Owns a bike.", category="projects")
    seed.note("Likes tea.", category="preferences", conf="med")
    seed.session("s").record([user(SAID)])
    git(template, "repack", "-adq")  # fewer files to copy
    requests = []

    def ask(messages):
        requests.append(messages)
        return reply(Prompt(messages[-1]["content"]))

    memory = Memoir(root, model=with_second_look(ask))

    def reset():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(template, root)

    reset()
    memory.rewrite()
    old, new = state(template), state(root)
    assert len([path for path in new if new[path] != old.get(path)]) >= 5
    reset()
    steps = in_child(memory.rewrite, root)

    outcomes = set()
    for case in range(shard, max(CASES, steps * len(FAULTS) + RANDOM_CASES), SHARDS):
        dice = random.Random(case)
        in_turn = case < steps * len(FAULTS)
        step, fault = (
            (case // len(FAULTS) + 1, FAULTS[case % len(FAULTS)])
            if in_turn
            else (dice.randint(1, steps), dice.choice(FAULTS))
        )
        reset()
        in_child(memory.rewrite, root, fault, step)
        if dice.random() < 0.3:
            (root / ".git/index.lock").touch()
        for lock in root.glob(".git/**/*.lock"):
            os.utime(lock, (1, 1))  # spares the wait for a git that may still be running
        if not in_turn:
            in_child(memory.list, root, dice.choice(FAULTS), dice.randint(1, 30))

        memory.list()
        assert state(root) in (old, new), case
        outcomes.add(was_written := state(root) == new)
        requests.clear()
        memory.rewrite()
        assert state(root) == new and len(requests) == (not was_written), case
        assert memory.status()["waiting"] == [], case
        memory.note("Has a cat.")
        assert git(root, "status", "--porcelain") == "" and not (root / ".forgotten").exists(), case
    assert outcomes == {False, True}
