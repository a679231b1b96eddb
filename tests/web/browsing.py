"""Starting the system's Chromium, and what its tests and the benchmark do on the page."""

import shutil

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET.split())


def entry(page, text):
    return page.locator(".entry", has_text=text)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.locator("#sidebar").get_by_role("link", name=name).click()
