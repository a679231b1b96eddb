"""Starting the system's Chromium, for the tests and the benchmark."""

import shutil

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET.split())
