"""Cues, procedures, how a project's entries stand, and what memoir has done, in the browser."""

import pytest
from helpers import git, repository, texts
from playwright.sync_api import expect
from web.browsing import entry, press
from web.talking import KEY, say


@pytest.fixture
def atlas(tmp_path):
    folder = repository(tmp_path / "atlas", f"https://{KEY}.git")
    for name in ("config.ts", "deploy.sh", "seed.py"):
        (folder / name).write_text(f"# {name}\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Add files")
    return folder


def test_cues_and_stop_are_added_shown_and_edited(page, memory, audit):
    page.refusals = [400]
    page.open()
    page.get_by_label("New entry").fill("Use uv, never pip.")
    press(page, "Add a cue")
    page.keyboard.type("*\n")
    expect(page.locator(".composer .error")).to_contain_text("“*” cannot be a cue")
    page.get_by_label("Cue", exact=True).fill("pip install")
    page.get_by_label("Whether it stops the call").select_option("true")
    audit()
    press(page, "Add")
    expect(page.locator(".entry .cues li")).to_have_text(["on the command pip install", "stops the call once"])
    [uv] = memory.list()

    press(entry(page, "uv"), "Edit")
    editor = page.locator(".editing")
    press(editor, "Add a cue")
    page.keyboard.type("No module named pip, or <b>")
    editor.get_by_label("Kind of cue").last.select_option("error")
    editor.get_by_label("Whether it stops the call").select_option("unasked")
    memory.edit(uv.id, error=["externally-managed-environment"])
    press(editor, "Save")
    expect(editor).to_have_count(0)
    now = memory.get(uv.id)
    assert (now.error, now.stop) == (("externally-managed-environment", "No module named pip, or <b>"), "unasked")

    press(entry(page, "uv"), "Edit")
    press(editor.locator(".cue-row").first, "Remove this cue")
    press(editor, "Save")
    expect(page.locator(".entry .cues code")).to_have_text(list(now.error))
    assert (memory.get(uv.id).run, memory.get(uv.id).stop) == ((), False)


def test_a_procedure_shows_its_steps_and_may_be_long(page, memory):
    steps = [f"{number}. Check {'the `lock` file, ' * 8}part {number}." for number in range(1, 6)]
    page.open()
    page.get_by_label("New entry").fill(text := "\n".join(["To release:", *steps]))
    expect(page.locator(".counter")).to_be_empty()
    press(page, "Add")
    expect(page.locator(".step")).to_have_text(steps)
    assert page.locator(".entry .text").text_content() == text == memory.list()[0].text


def test_a_command_an_error_and_a_file_are_tried_in_a_project(page, memory, atlas, audit):
    memory.note("Use uv, never pip.", project=atlas, run=["pip install"])
    memory.note("Run `make db` first.", project=atlas, error=["Missing DATABASE_URL"])
    memory.note("Keep the example in step.", project=atlas, path=["config.ts"])
    page.open("agent")
    page.get_by_label("Project", exact=True).select_option(KEY)
    for choice, label, typed, moment, words in (
        ("A command", "What the agent runs", "pip install x", {"command": "pip install x"}, "Use uv"),
        ("An error", "What a command prints", "Missing DATABASE_URL", {"output": "Missing DATABASE_URL"}, "make db"),
        ("A file", "Its path from", "config.ts", {"paths": ["config.ts"]}, "in step"),
    ):
        page.get_by_role("radio", name=choice).check()
        expect(page.locator("pre")).to_have_text("Nothing would be injected.")
        page.get_by_label(label).fill(typed)
        expect(page.locator("pre")).to_contain_text(words)
        assert page.locator("pre").text_content() == memory.preview(project=atlas, **moment).text
    audit()
    memory.note("Never touch the config.", project=atlas, path=["config.ts"], stop=True)
    expect(page.locator(".injected h2")).to_contain_text("The call is stopped once")
    assert page.locator("pre").text_content() == memory.preview(project=atlas, paths=["config.ts"]).stop
    page.get_by_label("Project", exact=True).select_option("")
    expect(page.locator("pre")).to_have_text("Nothing would be injected.")


def test_a_projects_page_says_how_each_entry_stands_and_clears_the_outdated(page, memory, book, atlas, audit):
    memory.note("Never deploy on Fridays.", project=atlas)
    memory.note("Keep the example in step.", project=atlas, conf="med", path=["config.ts"])
    memory.note("Deploy with `deploy.sh`.", project=atlas)
    memory.note("Test data comes from `seed.py`.", project=atlas, conf="med")
    with (book / "atlas.md").open("a") as file:
        file.write("- Routes are cached.\n  <!-- memoir id=aaaa0001 | branch=cache@b042613 -->\n")
    git(atlas, "rm", "-q", "deploy.sh", "seed.py")
    git(atlas, "commit", "-qm", "Drop the scripts")
    page.open(f"project/{KEY}")
    expect(entry(page, "Fridays")).to_contain_text("starts each session")
    expect(entry(page, "in step")).to_contain_text("waits for its cue")
    expect(entry(page, "cached").locator(".cues")).to_have_text("only on the branch cache")
    reason = f"Outdated: `deploy.sh` was removed in {git(atlas, 'rev-parse', '--short=7', 'HEAD')}."
    expect(entry(page, "Deploy with").locator(".outdated")).to_have_text(reason)
    audit()
    press(entry(page, "Deploy with"), "Why it is here")
    expect(page.locator("dialog .outdated")).to_have_text(reason)
    page.keyboard.press("Escape")
    press(page, "Archive the outdated")
    expect(page.locator(".outdated")).to_have_count(0)
    assert texts(memory.list(archive=True)) == ["Deploy with `deploy.sh`.", "Test data comes from `seed.py`."]
    press(page.locator(".toast"), "Undo")
    expect(page.locator(".tally")).to_contain_text("2 are outdated")


def test_the_chart_counts_what_memoir_has_done(page, memory, model):
    memory.note("Use uv, never pip.", run=["pip install"], stop=True)
    memory.note("Run `make db` first.", error=["Missing DATABASE_URL"])
    for session in map(memory.session, ("a", "b")):
        session.remind(command="make test", output="Missing DATABASE_URL")
    session.remind(command="pip install x")
    say(memory, "Hello.")
    spent = memory.rewrite()
    page.open("agent")
    figures = ["2 failures answered", "1 call stopped", f"{spent.tokens_in + spent.tokens_out} tokens spent"]
    expect(page.locator(".usage p")).to_contain_text(figures)
    expect(page.locator(".usage svg").first.locator("rect")).to_have_count(30)
    expect(page.locator(".usage svg").first.locator("rect:not([height='0'])")).to_have_count(1)
