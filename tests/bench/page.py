"""The page with 60 entries and an archive of 10,000, beside the same book with no archive."""

import random
import statistics
import subprocess
import time
from pathlib import Path

from helpers import MEMOIR
from playwright.sync_api import sync_playwright
from processes import new_folder
from web.browsing import launch

from memoir import Memoir

ROUNDS = 5
TOPICS = ("user", "preferences", "projects", "decisions", "self")
QUERY = "prefers coffee"
# In milliseconds. A quick typist presses a key every 150.
TARGETS = {"usable, cold cache": 1000, "key to ranked results": 150, "save to page": 1000, "archive opened": 1000}
_SEARCH = """async (text) => {
  const box = document.querySelector("input[type=search]"), began = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input"));
  do await new Promise(requestAnimationFrame); while (!document.querySelector(".entries[aria-busy=false]"));
  return performance.now() - began;
}"""
_SHOWN = """async ([selector, text]) => {
  const isThere = () => [...document.querySelectorAll(selector)].some((one) => one.textContent.includes(text));
  do await new Promise(requestAnimationFrame); while (!isThere());
  return [performance.now(), Date.now()];
}"""


def make_book(root, archived):
    facts = (Path(__file__).parents[1] / "data" / "lasting-facts.txt").read_text("utf-8")
    words, chance = [word for word in facts.split() if word.isalpha()] + QUERY.split() * 5, random.Random(1)

    def write(path, count):
        lines = (f"- {' '.join(chance.choices(words, k=12))}.\n" for _ in range(count))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(f"{line}  <!-- memoir id={chance.getrandbits(32):08x} -->\n" for line in lines), "utf-8"
        )

    for topic in TOPICS:
        write(root / f"{topic}.md", 11 if topic == "user" else 12)
        for part in range(archived // 500 // len(TOPICS)):
            name = f"{topic}~{part + 1}" if part else topic
            write(root / "archive" / f"{name}.md", 500)
    memory = Memoir(root)
    memory.note("Keeps bees.")
    memory.settings.set("locale", "en")
    assert (len(memory.list()), len(memory.list(archive=True))) == (60, archived)


def one_round(browser, address, root, number):
    page = browser.new_page()
    page.goto(address, wait_until="commit")
    usable, _ = page.evaluate(_SHOWN, [".entry", "Keeps bees."])
    page.wait_for_selector("a[href='#/archive'] .count")
    keys = [page.evaluate(_SEARCH, QUERY[:end]) for end in range(1, len(QUERY) + 1)]
    page.click(".wordmark")
    saved = time.time() * 1000
    with (root / "self.md").open("a") as file:
        file.write(f"- Saved in round {number}.\n")
    _, seen = page.evaluate(_SHOWN, [".entry", f"Saved in round {number}."])
    began = page.evaluate("(location.hash = '#/archive', performance.now())")
    opened, _ = page.evaluate(_SHOWN, ["#view > .more, #view > .none", ""])
    page.close()
    return usable, statistics.mean(keys), seen - saved, opened - began


def medians(browser, root, archived):
    make_book(root, archived)
    command = [MEMOIR, "--dir", root, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            rounds = [one_round(browser, address, root, number) for number in range(ROUNDS)]
        finally:
            server.terminate()
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def measure():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        small, large = (medians(browser, new_folder(), size) for size in (0, 10_000))
    for (name, target), base, full in zip(TARGETS.items(), small, large, strict=True):
        value = f"{full:.0f} ms ({base:.0f} with no archive)"
        yield f"Page, 10,000 archived: {name}", value, f"≤ {target:,} ms", full <= target
