"""An entry follows its work wherever that goes, and no other work passes for it."""

import time

import pytest
from helpers import git, texts
from scripted import Prompt, with_second_look

from memoir import Memoir
from memoir.repository.branches import mark_of
from memoir.text.times import DAY

OLD, NEW = "Tests run with vitest.", "Tests run with bun."
WORK = {"vitest.config.ts": None, "test.sh": "bun test\n"}
MORE_WORK = {"test.sh": "bun test --bail\n", "bunfig.toml": "[test]\n"}
PARENT = {f"parent{number}.ts": f"{number}\n" for number in range(6)}


@pytest.fixture
def code(code):
    code.commit({"vitest.config.ts": "export default {}\n", "test.sh": "vitest\n", "a.txt": "1\n"}, days_ago=60)
    code.days_ago(0)
    return code


def play(code, story):
    """Steps are parted by `;`. Each is one of these words, or else a git command."""
    marks = []
    steps = {
        "edit": lambda: code.write(WORK),
        "work": lambda: code.commit(WORK),
        "rework": lambda: code.commit(MORE_WORK),
        "stray": lambda: code.write({"a.txt": "2\n"}),
        "parent": lambda: code.commit(PARENT),
        "other": lambda: code.commit({"other.md": f"{time.time_ns()}\n"}),
        "commit": lambda: code.commit({}),
        "talk": lambda: marks.append(mark_of(code.project)),
        "write": lambda: code.write_page(OLD, (NEW, f"branch={marks[-1]}", "replaces=00000001")),
        "learn": lambda: [steps[name]() for name in ("talk", "write", "compare")],
        "compare": code.compared,
    }
    for step in story.split("; "):
        steps[step]() if step in steps else code.git(*step.split())


def holding(code):
    checkout = code.compared()
    return [e.text for e in code.entries if not (checkout.foreign_branch(e) or checkout.is_replaced(e))]


def wait(monkeypatch, days):
    later = time.time() + days * DAY
    monkeypatch.setattr(time, "time", lambda: later)


SQUASH = "checkout main; other; merge --squash bun; commit; branch -D bun"
MERGED = {
    "renamed before a commit": f"checkout -b tmp; edit; learn; branch -m bun; rework; {SQUASH}",
    "carried to a new branch": f"checkout -b try; edit; learn; checkout -b bun; rework; branch -D try; {SQUASH}",
    "carried before the rewrite": f"checkout -b try; edit; talk; checkout -b bun; commit; write; {SQUASH}",
    "carried to the trunk": "checkout -b try; edit; learn; checkout main; commit",
    "stashed": f"checkout -b try; edit; learn; stash; checkout main; checkout -b bun; stash pop; commit; {SQUASH}",
    "detached": f"checkout --detach; edit; learn; rework; checkout -b bun; {SQUASH}",
    "amended": f"checkout -b bun; work; learn; stray; commit -a --amend --no-edit; {SQUASH}",
    "stacked": f"checkout -b parent; parent; checkout -b bun; work; learn; {SQUASH}",
    "with more on top": "checkout -b bun; work; learn; parent; checkout main; merge bun~1",
    "before the rewrite": "checkout -b bun; work; talk; checkout main; merge bun; branch -D bun; write",
}


@pytest.mark.parametrize("story", MERGED.values(), ids=MERGED)
def test_merged_work_makes_its_entry_a_fact(code, story):
    play(code, story)
    assert holding(code) == [NEW] and [entry.branch for entry in code.entries] == [""]


REUSED = "checkout main; branch -D fix; {}; checkout -b fix; other"
UNMERGED = {
    "its parent is squashed": "checkout -b parent; parent; checkout -b bun; work; learn; checkout main; other; "
    "merge --squash parent; commit",
    "its parent is merged": "checkout -b parent; parent; checkout -b bun; edit; learn; stash; checkout main; "
    "merge parent",
    "merged once before": "checkout -b bun; other; checkout main; merge bun; checkout bun; edit; learn; commit; "
    "checkout main",
    "an earlier commit is picked": "checkout -b bun; parent; edit; learn; commit; checkout main; other; "
    "cherry-pick bun~1",
    "the same with a late rewrite": "checkout -b bun; parent; edit; talk; commit; checkout main; merge bun~1; write",
    "discarded": "checkout -b bun; other; edit; learn; reset --hard; other; checkout main; merge bun; branch -D bun",
    "the name is reused": f"checkout -b fix; work; learn; {REUSED.format('status')}",
    "reused and merged": f"checkout -b fix; work; learn; {REUSED.format('status')}; checkout main; merge fix",
    "reset to the trunk": "checkout -b fix; work; learn; checkout -B fix main; other; checkout main; merge fix",
    "reused, never committed": f"checkout -b fix; edit; learn; reset --hard; {REUSED.format('compare')}",
    "reused unseen": f"checkout -b fix; edit; learn; reset --hard; {REUSED.format('status')}; checkout main; merge fix",
}


@pytest.mark.parametrize("story", UNMERGED.values(), ids=UNMERGED)
def test_no_other_work_passes_for_it(code, story):
    play(code, story)
    assert holding(code) == [OLD] and texts(code.entries) == [OLD, NEW]


def test_a_branch_that_is_made_later_under_the_same_name_is_another(code):
    play(code, "checkout -b fix; learn; checkout main; branch -D fix")
    code.days_ago(-1)
    code.git("checkout", "-b", "fix")
    code.commit({"typo.md": "x\n"}, days_ago=-1)
    assert holding(code) == [OLD]


@pytest.mark.parametrize("story", ["checkout -b bun; edit; learn", UNMERGED["its parent is squashed"]])
def test_a_clone_that_did_not_see_the_work_begin_settles_nothing_falsely(code, tmp_path, story):
    play(code, story)
    git(tmp_path, "clone", "-q", "--branch=main", code.folder, "clone")
    clone = code.at(tmp_path / "clone")
    clone.git("remote", "set-url", "origin", "https://example.invalid/team/atlas")
    clone.git("remote", "set-head", "origin", "main")
    for path in code.layout.state.glob("looks/*"):
        path.unlink()
    assert holding(clone) == [OLD] and texts(clone.entries) == [OLD, NEW]


def test_uncommitted_work_holds_on_the_branch_that_it_is_carried_to(code):
    play(code, "checkout -b try; edit; learn; checkout -b bun")
    assert holding(code) == [NEW]


def test_an_edit_of_another_file_does_not_keep_committed_work_from_being_merged(code):
    play(code, "checkout -b bun; work; stray")
    code.write_page((NEW, f"branch={mark_of(code.project)}", "about=test.sh"))
    play(code, f"compare; reset --hard; {SQUASH}")
    assert holding(code) == [NEW]


@pytest.mark.parametrize(("about", "is_merged"), [("bunfig.toml", False), ("test.sh", True)])
def test_an_untracked_file_is_work_to_come_only_if_the_entry_gives_it(code, tmp_path, about, is_merged):
    code.git("worktree", "add", "-bbun", tmp_path / "bun")
    worktree = code.at(tmp_path / "bun")
    worktree.commit(WORK)
    worktree.write({"bunfig.toml": "[test]\n"})
    code.write_page((NEW, f"branch={mark_of(worktree.project)}", f"about={about}"))
    code.git("merge", "bun")
    assert holding(code) == [NEW] * is_merged


def test_work_that_a_branch_has_by_a_squash_is_never_given_up(code, monkeypatch):
    play(code, f"branch dev; checkout -b bun; work; learn; {SQUASH.replace('main', 'dev')}")
    assert holding(code) == [NEW]
    play(code, "checkout main; compare")
    wait(monkeypatch, 31)
    assert holding(code) == [OLD]
    code.git("checkout", "dev")
    assert holding(code) == [NEW]


@pytest.mark.parametrize("is_merged", [True, False])
def test_a_users_entry_that_goes_to_the_archive_is_listed_and_can_be_taken_back(code, memory, monkeypatch, is_merged):
    play(code, "checkout -b bun; work; learn")
    page = code.layout.root / "atlas.md"
    page.write_text(page.read_text().replace("found=", "said="))
    play(code, f"{SQUASH if is_merged else 'checkout main; branch -D bun'}; compare")
    wait(monkeypatch, 31)
    code.compared()
    [item] = memory.review.list()
    assert (item.state, item.kind, item.before.text) == ("done", "archived", OLD if is_merged else NEW)
    memory.review.reject(item.id)
    code.compared()
    assert sorted(texts(code.entries)) == [NEW, OLD] and memory.review.list() == []


@pytest.mark.parametrize(("option", "is_removed"), [("--detach", False), ("--detach", True), ("-bbun", True)])
def test_a_turn_is_marked_by_the_commit_that_it_was_recorded_at(code, book, tmp_path, option, is_removed):
    def rewrite(messages):
        return Prompt(messages[-1]["content"]).keep(change={"vitest": f"{NEW} <!-- branch | said={NEW} -->"})

    memory = Memoir(book, model=with_second_look(rewrite))
    memory.note(OLD, project=code.folder)
    code.git("worktree", "add", option, tmp_path / "bun")
    worktree = code.at(tmp_path / "bun")
    worktree.commit(WORK)
    memory.session("one", project=worktree.folder).record([{"role": "user", "content": f"{NEW} So vitest is out."}])
    if is_removed:
        code.git("worktree", "remove", worktree.folder)
        code.git("update-ref", "-d", "refs/heads/bun")
    memory.rewrite()
    assert holding(code) == [OLD] and (is_removed or holding(worktree) == [NEW])
    code.commit(WORK | {"other.md": "1\n"})
    assert holding(code) == [NEW]
