"""Entries that name what the code has dropped, found with no model."""

import os

import pytest
from helpers import contents, git, texts

from memoir.repository.git import Repository
from memoir.repository.names import FILE, SCRIPT, names_in

BUNDLER = "export default { entry: 'src/index.ts', format: 'esm', clean: true }\n"
START = {
    "tsup.config.ts": BUNDLER,
    "package.json": '{"scripts": {\n"lint": "biome check",\n"verify": "tsc"\n}}',
    "Makefile": "db:\n\tpg\nseed fixtures: db\n\tpsql\n",
    "src/old/parse.ts": "export function parseRow(row) {}\nconst MAX_ROWS = 5\n",
    "src/cli.ts": "option('--dry-run')\nrun(loadConfig(path))\n// lint and seed are words here\n",
    "README.md": "Use kubectl to look around.\n",
    "notes/read me.txt": "Hello\n",
}
BUILT = "Packages are built by `tsup.config.ts`."


@pytest.fixture
def code(code):
    code.commit(START, days_ago=60)
    return code


def test_a_file_script_or_name_that_has_gone_outdates_its_entry_until_it_returns(code):
    gone = {
        BUILT: "tsup.config.ts",
        "Run `npm run lint` before a commit.": "lint",
        "`make seed` fills the database.": "seed",
        "Rows go through `parseRow()`.": "parseRow",
        "MAX_ROWS caps a page.": "MAX_ROWS",
        "Parsers live in `src/old/`.": "src/old/",
        "Try it with `atlas --dry-run` first.": "--dry-run",
        "See `notes/read me.txt`.": "notes/read me.txt",
    }
    kept = [
        "`npm run verify` and `make db` check it all.",
        "`src/cli.ts` calls `loadConfig`.",
        "Look at pods with `kubectl`.",  # only prose had it
        "Put keys in `.env.local`, or set `NEVER_COMMITTED`.",
        "Build with bun, not `tsup.config.ts`.",
        "`parseRow` was removed.",
        "The `old` way is fine.",
        "`--output=x` and `.*` and `:(glob)**` are only text.",
    ]
    code.write_page(*gone, *kept)
    assert code.outdated() == {}
    change = dict.fromkeys(["tsup.config.ts", "src/old/parse.ts", "notes/read me.txt"])
    change |= {"package.json": '{"scripts": {\n"verify": "tsc"\n}}', "Makefile": "db:\n\tpg\n", "README.md": ""}
    change |= {"src/cli.ts": "run(loadConfig(path))\n// lint and seed\n", "CHANGELOG.md": "parseRow, MAX_ROWS\n"}
    commit = code.commit(change, days_ago=40)
    code.commit({"later.ts": "1\n"}, days_ago=30)
    expected = {text: f"`{name}` was removed in {commit}" for text, name in gone.items()}
    assert code.outdated() == expected
    code.commit({"later.ts": "2\n"})
    assert code.outdated() == expected
    code.checkout.names_path.unlink()
    code.commit({"later.ts": "3\n"})
    assert code.outdated() == expected
    code.commit(START)
    assert code.outdated() == {}


@pytest.mark.parametrize(
    "text",
    [
        "`old.py` was deliberately removed, since `new.py` does it all.",
        "The `old.py` module was removed on purpose. See `new.py`.",
        "Removed `old.py`, `a.py`, and `b.py` on purpose; `new.py` stays.",
        "Do not bring back `old.py`; `new.py` is enough.",
        "Don't add old.py back, because new.py is enough.",
        "`old.py` must not be reintroduced, as `new.py` does it.",
        "Dropped support for `old.py` in favour of `new.py`.",
        "`old.py` and `a.py` were merged into `new.py`.",
        "We replaced `old.py` and `a.py` with `new.py`.",
        "We got rid of the `old.py` shim, but `new.py` stays.",
        "`old.py` doesn't exist, so edit `new.py`.",
        "`old.py` wurde absichtlich entfernt. Siehe `new.py`.",
        "`old.py` 已删除。请看 `new.py`。",
        "Stale rows are deleted by `new.py`.",
        "`new.py` must not be removed.",
        "`new.py` sets `deleted`.",
    ],
)
def test_a_clause_about_a_removal_gives_no_name_but_the_successor(text):
    assert [name.text for name in names_in(text) if name.kind == FILE and "." in name.text] == ["new.py"]


def test_a_rename_is_reported_with_the_new_name(code):
    code.write_page(BUILT, "Parsers are in `src/old`.", "`loadConfig` reads it.", "Run `npm run lint`.")
    code.git("mv", "src/old", "src/parsers")
    code.git("mv", "tsup.config.ts", "build.ts")
    renamed = {"src/cli.ts": ("loadConfig", "readConfig"), "package.json": ("lint", "check:style")}
    commit = code.commit({name: START[name].replace(*words) for name, words in renamed.items()}, days_ago=40)
    names = ["`tsup.config.ts` was renamed to `build.ts`", "`src/old` was renamed to `src/parsers`"]
    names += ["`loadConfig` was renamed to `readConfig`", "`lint` was renamed to `check:style`"]
    assert list(code.outdated().values()) == [f"{name} in {commit}" for name in names]
    code.commit({"build.ts": None, "tools/build.ts": BUNDLER})
    assert "renamed to `tools/build.ts`" in code.outdated()[BUILT]


def test_only_what_the_repository_had_when_the_entry_was_written_counts(code):
    code.commit({"tsup.config.ts": None}, days_ago=55)
    code.commit({"soon.ts": "a\n"}, days_ago=48)
    code.commit({"late.ts": "b\n"}, days_ago=20)
    code.commit({"soon.ts": None, "late.ts": None, ".gitignore": "Makefile\n"}, days_ago=10)
    code.git("rm", "-q", "Makefile")
    code.commit({})
    code.write_page(BUILT, "See `soon.ts`.", "See `late.ts`.", "Adapt the `Makefile`.")
    assert list(code.outdated()) == ["See `soon.ts`."]


def test_the_commit_is_found_in_a_long_history(code, monkeypatch):
    monkeypatch.setattr("memoir.repository.timeline._STRIDES", 2)
    code.write_page(BUILT)
    commits = [code.commit({"tsup.config.ts": None} if day == 5 else {}, days_ago=day) for day in range(9, 0, -1)]
    assert code.outdated() == {BUILT: f"`tsup.config.ts` was removed in {commits[4]}"}


def test_a_removal_that_is_pulled_later_counts_although_it_is_older_than_the_entry(code, tmp_path, memory):
    git(tmp_path, "clone", "-q", code.folder, "clone")
    clone = code.at(tmp_path / "clone")
    code.commit({"tsup.config.ts": None}, days_ago=40)
    clone.write_page(BUILT, days_ago=30)
    clone.days_ago(0)
    clone.git("pull", "-q")
    assert list(clone.outdated()) == [BUILT]


def test_a_note_is_outdated_by_a_commit_a_moment_later(code, memory):
    memory.note(BUILT, project=code.folder)
    code.commit({"tsup.config.ts": None})
    assert list(code.outdated()) == [BUILT]
    assert "`tsup.config.ts` was removed in" in memory.preview(project=code.folder).text


def test_two_worktrees_each_get_what_is_true_for_them(code, tmp_path, memory):
    code.write_page(BUILT)
    code.git("worktree", "add", "-q", "-b", "bun", tmp_path / "bun")
    other = code.at(tmp_path / "bun")
    other.commit({"tsup.config.ts": None})
    assert (list(other.outdated()), list(code.outdated())) == ([BUILT], [])
    assert [texts(memory.preview(project=one.folder).entries) for one in (other, code)] == [[], [BUILT]]
    other.git("checkout", "-q", "--detach", "main")
    assert other.outdated() == {}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_an_incomplete_clone_marks_nothing_falsely_and_fetches_nothing(code, tmp_path, option):
    code.git("config", "uploadpack.allowFilter", "true")
    code.commit({"Makefile": "parseRow:\n"}, days_ago=55)
    git(tmp_path, "clone", "-q", "--sparse", option, code.folder.as_uri(), "clone")
    clone = code.at(tmp_path / "clone")
    clone.commit({"Makefile": "all:\n"})
    clone.write_page("Rows go through `parseRow`, in `src/old/parse.ts`.", "`unknown.ts` has `loadConfig`.")
    before = contents(clone.folder, "**/*")
    assert clone.outdated() == {}
    assert contents(clone.folder, "**/*") == before


def test_a_repository_with_no_commit_has_nothing_to_compare(code, tmp_path):
    git(tmp_path, "init", "-q", "empty")
    empty = code.at(tmp_path / "empty")
    empty.write_page(BUILT)
    assert empty.outdated() == {} and not empty.checkout.is_due


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_nothing_of_the_repository_is_changed_or_run(code, tmp_path):
    code.write_page(BUILT, "Rows go through `parseRow`.", ("On a branch.", f"branch=gone@{code.commit({})}"))
    code.commit({"tsup.config.ts": None, "src/old/parse.ts": "", ".gitattributes": "* filter=x diff=x\n"})
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o700)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "filter.x.clean",
        "filter.x.smudge",
        "diff.x.textconv",
        "diff.external",
    ):
        code.git("config", key, str(script))
    (code.folder / "README.md").write_text("Changed, so that git would want to refresh its index.")
    before = contents(code.folder, "**/*")
    assert len(code.outdated()) == 2
    assert Repository(str(code.folder)).holds("LOADCONFIG") and not Repository(str(code.folder)).holds("load.*")
    assert contents(code.folder, "**/*") == before and not (tmp_path / "ran").exists()


def test_only_a_whole_address_counts_as_the_repositorys(code):
    code.commit({"a.md": "See https://docs.acme.io/setup.\n"})
    addresses = ["docs.acme.io/setup", "docs.acme.io", "docs.acme.io/set", "s.acme.io", "docs.acme"]
    assert list(filter(Repository(str(code.folder)).holds, addresses)) == addresses[:2]


def test_nothing_is_due_until_the_code_or_the_page_changes(code, memory):
    assert not code.checkout.is_due
    code.write_page(BUILT)
    assert code.checkout.has_moved and not code.compared().is_due
    code.git("pack-refs", "--all")
    assert not code.checkout.is_due
    memory.note("Ships on Fridays.", project=code.folder)
    assert code.checkout.is_due and not code.checkout.has_moved and not code.compared().is_due
    code.commit({})
    assert code.checkout.has_moved


def test_a_package_managers_own_command_is_no_script():
    lines = "`npm install`, `pnpm publish`, `yarn add x`, `npm test`, `pnpm install:all`, `npm run pack`, `bun lint`"
    assert [name.text for name in names_in(lines) if name.kind == SCRIPT] == ["test", "install:all", "pack", "lint"]


def test_a_path_may_have_accents_and_stand_amid_chinese():
    assert (FILE, "src/größe.py") in names_in("Sizes are in src/größe.py.")
    assert (FILE, "src/size.py") in names_in("尺寸在src/size.py里。")


def test_each_of_many_outdated_rules_is_told_with_its_reason(code, memory):
    code.commit({f"part{n}.ts": f"{n}\n" for n in range(8)}, days_ago=55)
    for n in range(8):
        memory.note(f"Never edit `part{n}.ts`.", project=code.folder)
    code.compared()
    session = memory.session("s", project=code.folder)
    session.context()
    code.commit({f"part{n}.ts": None for n in range(8)}, days_ago=-1)
    code.compared()
    told = session.context("go on").text
    assert all(f"`part{n}.ts` was removed" in told for n in range(8))
