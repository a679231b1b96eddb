"""Conversations for the page to show, put into the book the way an agent would."""

from helpers import assistant, repository, user

KEY = "example.org/team/atlas"
QUESTION = "Why do the tests fail on a fresh clone?"
PASSAGE = "The tests need Postgres, so run make db first."
FINDING = "The tests need Postgres: run make db first."
HANDOVER = "Found why the tests fail. The upload test is still open."


def say(memory, text):
    """Leave one turn waiting for a rewrite."""
    memory.settings.update({"autoExtract": False, "autoDistill": False})
    memory.session("chat-1").record([user(text), assistant("Noted.")])


def reword(memory, model, old, new, said):
    say(memory, said)
    model.will(lambda prompt: prompt.keep(change={old: f"{new} <!-- said={said} -->"}))
    memory.rewrite()


def work_on_atlas(memory, model, tmp_path, earlier=()):
    """A kept conversation in a repository, which leaves a finding and a handover. Returns the repository."""
    atlas = repository(tmp_path / "atlas", f"https://{KEY}.git")
    memory.settings.update({"autoExtract": False, "autoDistill": False, "keepConversations": True})
    session = memory.session("work-1", project=atlas)
    session.record([*earlier, user(QUESTION), assistant(f"I looked into it. {PASSAGE} That fixes it.")])
    line = f"- [new] {FINDING} <!-- found={PASSAGE} -->"
    page = "# Atlas <!-- this project -->\n## Running it"
    model.will(lambda prompt: f"{prompt.keep(line, under=page)}\n<handover>{HANDOVER}</handover>")
    memory.rewrite()
    return atlas
