import os
import re
import threading

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from web.browsing import CHROMIUM, launch

from memoir import Memoir
from memoir.web.server import PageServer

# A generous limit on waiting; it is no speed target.
expect.set_options(timeout=30_000)


@pytest.fixture
def site(book):
    """The real server, on a free port."""
    server = PageServer(Memoir(book, who="page"), 0)
    server.token = server.address.partition("token=")[2]
    thread = threading.Thread(target=server.run)
    thread.start()
    yield server
    server.should_exit = True
    thread.join()


@pytest.fixture
def anyone(site):
    """A client without the token."""
    with httpx.Client(base_url=site.origin, trust_env=False, verify=False, timeout=90) as client:
        yield client


@pytest.fixture
def api(site, anyone):
    """Calls a route with the token, checks the status, and returns the JSON."""

    def call(method, path, body=None, status=200, headers=(), **options):
        headers = {"Authorization": f"Bearer {site.token}", **dict(headers)}
        response = anyone.request(method, f"/api{path}", json=body, headers=headers, **options)
        assert response.status_code == status, response.text
        return response.json() if response.headers.get("content-type") == "application/json" else response

    return call


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, in which other tests' own could not start."""
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser, site):
    """A tab that fails its test on any console error, or any request to elsewhere.

    `page.open(view)` opens the book. Chromium logs each refused request, so a test names those in `page.refusals`.
    """
    tab, faults = browser.new_page(), []
    own = (f"{site.origin}/", f"{site.origin}/".replace("127.0.0.1", "localhost"), "data:")
    tab.refusals = []
    tab.set_default_timeout(30_000)
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    tab.open = lambda view="book": tab.goto(f"{site.address}#/{view}") and tab.wait_for_selector("h1")
    yield tab
    tab.close()
    statuses = [re.search(r"status of (\d+)", fault) for fault in faults]
    assert [
        f for f, status in zip(faults, statuses, strict=True) if not (status and int(status[1]) in tab.refusals)
    ] == []


@pytest.fixture
def audit(page):
    def run():
        found = Axe().run(page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == []

    return run
