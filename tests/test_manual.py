"""The manual's examples run, its links lead somewhere, and it names every command and setting."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from outside import ROOT

import memoir
from memoir.cli.app import COMMANDS, GROUPS
from memoir.store.settings import SPECS

PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def examples(page):
    return re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """Blocks fenced as `console` need a key, a host or a network, and are not run."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        command = [
            *RUNNERS[language],
            re.sub(r"uv run (?:--python \S+ )?(\S+\.py)?", lambda run: f"python {run[1]}" if run[1] else "", code),
        ]
        done = subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_command_setting_page_and_public_name_is_in_the_manual():
    def missing(names, page, form):
        return [name for name in names if form.format(name) not in (ROOT / page).read_text()]

    assert missing(" ".join(COMMANDS.values()).split(), "docs/cli.md", "`{}") == []
    assert missing(SPECS, "docs/settings.md", "| `{}` |") == []
    assert missing([page.name for page in PAGES[2:]], "README.md", "(docs/{})") == []
    members = [name for owner in (memoir.Memoir, memoir.Session) for name in vars(owner) if name[0] != "_"]
    assert missing([*memoir.__all__, *members], "docs/python.md", "`{}") == []


def test_the_help_has_every_command_in_one_group_and_the_everyday_ones_first(cli):
    assert sorted(" ".join(GROUPS.values()).split()) == sorted(" ".join(COMMANDS.values()).split())
    assert re.findall(r"(?m)^(\w[\w ,]*):\n  (\w+)", cli("--help").stdout)[0] == ("Every day", "note")


def test_the_readmes_first_screen_is_what_the_tour_prints(tmp_path):
    printed = subprocess.check_output([sys.executable, ROOT / "examples/tour.py"], cwd=tmp_path, text=True)
    for page in PAGES[:2]:
        shown = re.search(r"(?s)```text\n(.*?)```", page.read_text())[1].splitlines()
        assert [line for line in shown if not line.startswith(("$", "E ")) and line not in printed] == []
    assert "stopped one row short" in printed
