"""Entries that hold on one branch, until that is merged or given up."""

import time

import pytest
from helpers import git, texts, user

from memoir.repository.branches import mark_of
from memoir.text.times import DAY

OLD, NEW = "Tests run with vitest.", "Tests run with bun."
WORK = {"vitest.config.ts": None, "test.sh": "set -e\nbun install\nbun test\necho done\n"}


@pytest.fixture(params=["committed", "not yet committed"])
def on_branch(request, code):
    """The entry NEW replaces OLD on the branch `bun`, which is checked out and has two commits."""
    code.commit({"vitest.config.ts": "export default {}\n", "test.sh": "set -e\nvitest\n"}, days_ago=60)
    code.git("checkout", "-q", "-b", "bun")
    if request.param == "committed":
        code.commit(WORK)
    code.write_page(OLD, (NEW, f"branch={mark_of(code.project)}", "replaces=00000001"))
    assert holding(code) == [NEW] and len(code.entries) == 2
    code.commit({"bunfig.toml": "[test]\n"} if request.param == "committed" else WORK)
    code.commit({"README.md": "Run bun test.\n"})
    return code


def holding(code):
    checkout = code.compared()
    return [e.text for e in code.entries if not (checkout.foreign_branch(e) or checkout.is_replaced(e))]


def go_on_with_main(code):
    code.git("checkout", "-q", "main")
    code.commit({"other.ts": "1\n"})


def merge(code):
    go_on_with_main(code)
    code.git("merge", "-q", "--no-edit", "bun")


def fast_forward(code):
    code.git("checkout", "-q", "main")
    code.git("merge", "-q", "bun")


def squash_with_a_change_in_review(code):
    go_on_with_main(code)
    code.git("merge", "-q", "--squash", "bun")
    code.commit({"test.sh": WORK["test.sh"].replace("echo done", "echo passed")})
    code.commit({"test.sh": "rewritten since\n"})


def rebase(code):
    go_on_with_main(code)
    code.git("rebase", "-q", "main", "bun")
    fast_forward(code)


@pytest.mark.parametrize(
    ("land", "is_deleted"),
    [(merge, False), (fast_forward, True), (squash_with_a_change_in_review, True), (rebase, False), (rebase, True)],
)
def test_work_that_lands_loses_its_mark_and_archives_what_it_replaces(on_branch, land, is_deleted, memory):
    land(on_branch)
    if is_deleted:
        on_branch.git("branch", "-q", "-D", "bun")
    assert holding(on_branch) == [NEW]
    assert [(entry.text, entry.branch, entry.replaces) for entry in on_branch.entries] == [(NEW, "", ())]
    assert memory.get("00000001").archived and not on_branch.checkout.is_due


def test_each_checkout_gets_what_holds_for_it_even_before_it_is_compared(on_branch, tmp_path):
    on_branch.git("worktree", "add", "-q", "-b", "stacked", tmp_path / "stacked")
    assert holding(on_branch) == holding(on_branch.at(tmp_path / "stacked")) == [NEW]
    go_on_with_main(on_branch)
    assert [on_branch.checkout.foreign_branch(entry) for entry in on_branch.entries] == ["", "bun"]
    assert holding(on_branch) == [OLD]


def test_a_branch_that_is_gone_for_30_days_takes_its_entries_to_the_archive(on_branch, memory, monkeypatch):
    now = time.time()

    def texts_after(days):
        monkeypatch.setattr(time, "time", lambda: now + days * DAY)
        on_branch.compared()
        return texts(on_branch.entries)

    go_on_with_main(on_branch)
    assert texts_after(0) == texts_after(40) == [OLD, NEW]
    on_branch.git("branch", "-q", "-D", "bun")
    assert texts_after(40) == texts_after(69) == [OLD, NEW]
    assert texts_after(71) == holding(on_branch) == [OLD]
    assert memory.get("00000002").archived


def test_a_commit_that_this_clone_lacks_keeps_the_mark(code, monkeypatch):
    code.write_page((NEW, "branch=bun@0123456789ab"), (OLD, "branch=--all@--output=x"))
    assert holding(code) == []
    later = time.time() + 90 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert holding(code) == [] and len(code.entries) == 2


def test_a_branch_that_others_are_merged_into_gives_no_mark(code, tmp_path):
    code.git("branch", "-m", "stable")
    git(tmp_path, "clone", "-q", code.folder, "clone")
    clone = code.at(tmp_path / "clone")
    clone.git("checkout", "-q", "-b", "feature/x")
    assert mark_of(clone.project) == f"feature/x@{clone.git('rev-parse', '--short=12', 'HEAD')}"
    clone.git("checkout", "-q", "stable")
    assert mark_of(clone.project) == ""


@pytest.mark.parametrize("lands", [False, True])
def test_a_worktree_whose_commits_were_never_seen_is_judged_by_its_traces(code, tmp_path, lands):
    code.commit({"test.sh": "vitest\n"}, days_ago=60)
    code.git("worktree", "add", "-q", "-b", "bun", tmp_path / "bun")
    worktree = code.at(tmp_path / "bun")
    code.write_page((NEW, f"branch={mark_of(worktree.project)}", "about=test.sh"))
    assert holding(worktree) == [NEW]
    code.git("worktree", "remove", tmp_path / "bun")
    code.git("branch", "-q", "-D", "bun")
    code.commit({"test.sh" if lands else "other.ts": "bun test\n"})
    assert holding(code) == [NEW] * lands


def test_a_renamed_branch_is_not_gone(on_branch, monkeypatch):
    on_branch.git("branch", "-m", "feature/bun")
    assert holding(on_branch) == [NEW]
    go_on_with_main(on_branch)
    assert holding(on_branch) == [OLD]
    later = time.time() + 90 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert holding(on_branch) == [OLD] and len(on_branch.entries) == 2


@pytest.mark.parametrize("is_committed", [True, False])
def test_with_no_model_a_file_that_the_branch_added_or_deleted_marks_an_entry(code, memory, is_committed):
    code.commit({"jest.config.js": "1\n", "a/index.ts": "1\n", "run.sh": "jest\n"})
    code.git("checkout", "-q", "-b", "ava")
    code.write({"jest.config.js": None, "ava.config.js": "2\n", "b/index.ts": "2\n", "run.sh": "ava\n"})
    code.commit({}) if is_committed else code.git("add", "ava.config.js", "b")
    marked = ["Tests are set up in `ava.config.js`.", "Remember that jest.config.js is deleted."]
    everywhere = ["Each package has an index.ts.", "Start the checks with `run.sh`.", "Keys go in `.env.local`."]
    session = memory.session("s", project=code.folder)
    session.context(marked[1])
    session.record([user(marked[1])])
    session.flush()
    for text in (marked[0], *everywhere):
        session.call("memoir_note", {"text": text})
    assert sorted(holding(code)) == sorted([*marked, *everywhere])
    code.commit({})
    code.git("checkout", "-q", "main")
    assert holding(code) == everywhere
    code.git("merge", "-q", "ava")
    assert len(holding(code)) == 5 and not any(entry.branch for entry in code.entries)
