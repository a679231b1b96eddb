"""Renews the README's picture: `PYTHONPATH=tests python tests/web/picture.py`. The book is made up here."""

import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from helpers import assistant, git, repository, user
from playwright.sync_api import sync_playwright
from scripted import MODEL, ScriptedModel
from web.browsing import launch

from memoir import Memoir
from memoir.web.server import PageServer

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "page.png"
TALK = [
    user("Why do the tests of Atlas fail on a fresh clone? The nightly import times out too."),
    assistant("They need Postgres, and pass once `make db` has started it. Test data comes from `seed.py`."),
    assistant("I put a cache in front of the geocoder. The nightly import has not been timed with it yet."),
]
FINDINGS = (
    "- [new] The tests need Postgres: run `make db` first. <!-- imp=4 | found=They need Postgres, and pass once "
    "`make db` has started it. -->",
    "- [new] Test data comes from `seed.py`. <!-- found=Test data comes from `seed.py`. -->",
)
RELEASE = "To release:\n1. Run `make verify`.\n2. Tag the commit, but never on a Friday: the vans load at four."
HANDOVER = "Put a cache in front of the geocoder. Open: the nightly import has not been timed with it yet."


def make_book(folder, model):
    memory = Memoir(folder / "book", who="page")
    memory.settings.update({"model": MODEL, "apiBase": model.url, "keepConversations": True, "locale": "en"})
    memory.settings.update({"autoExtract": False, "autoDistill": False})
    memory.note("Allergic to peanuts.", pin=True)
    memory.note("Lives in Graz.")
    memory.note("Wants short answers, with the command first.", category="preferences")
    for name, facts in {
        "billing": ["Invoices are numbered by year.", "Amounts are cents."],
        "docs-site": ["Uses Hugo."],
    }.items():
        project = repository(folder / name, f"https://example.org/team/{name}.git")
        for fact in facts:
            memory.note(fact, project=project)
    atlas = repository(folder / "atlas", "https://example.org/team/atlas.git")
    (atlas / "seed.py").write_text("ROUTES = []\n")
    git(atlas, "add", ".")
    git(atlas, "commit", "-qm", "Add test data")
    here = {"project": atlas, "section": "Running it"}
    memory.note("Use uv here, never pip.", imp=5, run=["pip install"], stop=True, **here)
    memory.session("picture", project=atlas).record(TALK)
    model.will(lambda prompt: prompt.on_page(*FINDINGS, section=here["section"], handover=HANDOVER))
    database, _ = memory.rewrite().changes
    memory.edit(database.entry.id, error=["Missing DATABASE_URL"])
    memory.note("Mirror each new setting in the example file.", conf="med", path=["config/*.toml"], **here)
    memory.note(RELEASE, run=["git tag"], **here)
    git(atlas, "rm", "-q", "seed.py")
    git(atlas, "commit", "-qm", "Load test data from fixtures")
    return memory


@contextmanager
def serving(memory):
    server = PageServer(memory, 0)
    threading.Thread(target=server.run).start()
    try:
        yield server.address
    finally:
        server.should_exit = True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        memory = make_book(Path(folder), ScriptedModel())
        with serving(memory) as address, sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": 1180, "height": 1075}, device_scale_factor=1.5)
            page.goto(f"{address}#/project/example.org/team/atlas")
            page.wait_for_selector(".summary .handover")
            page.wait_for_selector("a[href='#/archive'] .count")
            page.wait_for_selector(".outdated")
            page.screenshot(path=PICTURE)
