"""Renews the README's picture: `PYTHONPATH=tests python tests/web/picture.py`. The book is made up here."""

import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from helpers import assistant, repository, user
from playwright.sync_api import sync_playwright
from scripted import MODEL, ScriptedModel
from web.browsing import launch

from memoir import Memoir
from memoir.web.server import PageServer

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "page.png"
TALK = [
    user("Atlas plans delivery routes for our bakeries. Why do its tests fail on a fresh clone?"),
    assistant("The suite connects to Postgres on port 5433, and it passes once make db has started that."),
    user("Good. The nightly import times out too. And never deploy on Fridays here, the vans load at four."),
    assistant("The import is slow because the geocoder allows 10 requests a second. I put a cache in front of it."),
]
PAGE = """# Atlas <!-- this project -->
## What it is
- [new] Atlas plans delivery routes for the bakeries. <!-- said=Atlas plans delivery routes for our bakeries -->
## Running it
- [new] The tests need Postgres on port 5433: run `make db` first. <!-- imp=4 | found=The suite connects to \
Postgres on port 5433, and it passes once make db has started that. -->
- [new] Never deploy on Fridays: the vans load at four. <!-- imp=5 | said=never deploy on Fridays here, the vans \
load at four. -->
## Traps
- [new] The geocoder allows 10 requests a second, which makes the import slow. <!-- found=The import is slow \
because the geocoder allows 10 requests a second. -->"""
HANDOVER = "Traced the failing tests to a missing database and put a cache in front of the geocoder. \
Open: the nightly import has not been timed with it yet."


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
    memory.session("picture", project=atlas).record(TALK)
    model.will(lambda prompt: f"{prompt.keep('', under=PAGE)}\n<handover>{HANDOVER}</handover>")
    assert len(memory.rewrite().changes) == 4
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
            page = launch(playwright).new_page(viewport={"width": 1180, "height": 920}, device_scale_factor=1.5)
            page.goto(f"{address}#/project/example.org/team/atlas")
            page.wait_for_selector(".summary .handover")
            page.wait_for_selector("a[href='#/archive'] .count")
            page.locator(".entry").nth(1).hover()
            page.screenshot(path=PICTURE)
