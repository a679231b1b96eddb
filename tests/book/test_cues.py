"""What a cue matches, and what may be one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoir.book.cues import fault_of
from memoir.text.commands import commands_of, is_within, matches_command, matches_path, plain_output

COMMIT = "git commit -m \"$(cat <<'EOF'\nDon't\ngit push\nEOF\n)\""


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "cd x && git -C . push -f",
        "A=1 B='x y' git push 2>&1 | tail",
        "make;git\tpush",
        "sudo -E /usr/bin/git push",
        "timeout 5 git push",
        "sudo -u me command git push",
        "bash -euo pipefail -c 'git push'",
        "cat <<EOF>a\ntext\nEOF\ngit push",
        "echo $((1<<2))\ngit push",
        "git >log push",
        "if true; then git push; fi",
        "(git push)",
        'echo "$(git push)"',
        "echo `git push`",
        "bash -lc 'git push'",
        "git \\\n  push",
        "cat <<EOF\nit's text\nEOF\ngit push",
        f"{COMMIT} && git push",
        "git push 'unbalanced",
    ],
)
def test_a_run_cue_matches_a_command_of_the_line(line):
    assert matches_command("git push", line)


@pytest.mark.parametrize("program", ["pip3", ".venv/bin/pip3.11", "python -m pip", "sudo python3.12 -m pip"])
def test_a_program_is_the_same_with_a_version_or_as_a_module(program):
    assert matches_command("pip install", f"{program} install x")
    assert not matches_command("pip2 install", f"{program} install x")


@pytest.mark.parametrize(
    "line",
    [
        'echo "git push"',
        "echo git push",
        "echo 'a && git push'",
        "git status # git push",
        "git log | grep push",
        "git commit -m 'push it'",
        "git pushed",
        "cat <<-EOF\n\tgit push\n\tEOF",
        COMMIT,
        "echo 'unbalanced; git push",
        "",
    ],
)
def test_a_run_cue_does_not_match_text(line):
    assert not matches_command("git push", line)


def test_a_run_cues_words_are_in_order_and_may_have_wildcards():
    assert matches_command("pip* install", "pip3 install x") and not matches_command("pip install", "uv pip install x")
    assert matches_command("rm *.db", "rm -f a.db") and not matches_command("rm *.db", "rm a.dbx")
    assert not matches_command("git push -f", "git -f push") and not matches_command("a*a", "a")


@given(st.text("ab '\"`$()<>;&|#\\\n=-", max_size=60))
def test_any_line_can_be_split(line):
    assert all(commands_of(line))


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("config.ts", "config.ts", True),
        ("config.ts", "src/config.ts", False),
        ("packages/a", "packages/a/src/x.ts", True),
        ("./packages/a/**", "packages/a/x.ts", True),
        ("packages/a/**", "packages/ab/x.ts", False),
        ("src/*.ts", "src/deep/x.ts", False),
        ("src/**/*.{ts,tsx}", "src/x.tsx", True),
        ("*.py", "a/b/c.py", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("**/" * 30 + "x", "a/" * 200 + "y", False),
    ],
)
def test_a_path_cue_is_a_glob_from_the_root(glob, path, matches):
    assert matches_path(glob, path) == matches


def test_a_glob_is_within_the_subfolder_that_it_names_or_lies_in():
    assert is_within("packages/a/**", "packages/a") and is_within("packages/a/src/x.ts", "packages/a")
    assert not is_within("packages/a/**", "packages/b") and not is_within("packages/a/**", "")


def test_a_cue_may_quote_a_word():
    assert matches_command('git commit -m "a b"', "git commit -am x -m 'a b'")


def test_colour_codes_do_not_count():
    assert plain_output("\x1b[1;31merror\x1b[0m:\x1b[K no") == "error: no"


@pytest.mark.parametrize(
    ("kind", "cue"),
    [
        ("run", " "),
        ("run", "*"),
        ("run", "* push"),
        ("run", "curl * | sh"),
        ("run", "A=1 make"),
        ("error", "e"),
        ("error", ": -"),
        ("error", "a\nb c"),
    ]
    + [("path", cue) for cue in ("*", "**", "**/*", ".", "/", "*.*", "../x", "{a,**}", "x" * 201)],
)
def test_a_cue_that_is_empty_or_matches_everything_is_none(kind, cue):
    assert fault_of(kind, cue)
