"""The page with an archive of 10,000, and with 100,000 messages in 50 projects, beside a book of 60 entries alone."""

import random
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from conversations import PROJECTS, history, keeping_book
from helpers import MEMOIR
from playwright.sync_api import sync_playwright
from processes import new_folder
from web.browsing import launch

from memoir import Memoir

ROUNDS = 5
TOPICS = ("user", "preferences", "projects", "decisions", "self")
QUERY = "prefers coffee"
MESSAGES = 100_000
ENTRIES_A_PROJECT = 40
# In milliseconds. A quick typist presses a key every 150.
TARGETS = {"usable, cold cache": 1000, "key to ranked results": 150, "save to page": 1000, "archive opened": 1000}
_SEARCH = """async ([input, list, text]) => {
  const box = document.querySelector(input), began = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input"));
  do await new Promise(requestAnimationFrame); while (!document.querySelector(`${list}[aria-busy=false]`));
  return performance.now() - began;
}"""
_SHOWN = """async ([selector, text]) => {
  const isThere = () => [...document.querySelectorAll(selector)].some((one) => one.textContent.includes(text));
  do await new Promise(requestAnimationFrame); while (!isThere());
  return [performance.now(), Date.now()];
}"""


def write_page(path, count, chance, head=""):
    facts = (Path(__file__).parents[1] / "data" / "lasting-facts.txt").read_text("utf-8")
    words = [word for word in facts.split() if word.isalpha()] + QUERY.split() * 5
    lines = (f"- {' '.join(chance.choices(words, k=12))}.\n" for _ in range(count))
    entries = "".join(f"{line}  <!-- memoir id={chance.getrandbits(32):08x} -->\n" for line in lines)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head + entries, "utf-8")


def make_book(root, archived):
    chance = random.Random(1)
    for topic in TOPICS:
        write_page(root / f"{topic}.md", 11 if topic == "user" else 12, chance)
        for part in range(archived // 500 // len(TOPICS)):
            name = f"{topic}~{part + 1}" if part else topic
            write_page(root / "archive" / f"{name}.md", 500, chance)
    memory = Memoir(root)
    memory.note("Keeps bees.")
    memory.settings.set("locale", "en")
    assert (len(memory.list()), len(memory.list(archive=True))) == (60, archived)


def one_round(browser, address, root, number):
    page = browser.new_page()
    page.goto(address, wait_until="commit")
    usable, _ = page.evaluate(_SHOWN, [".entry", "Keeps bees."])
    page.wait_for_selector("a[href='#/archive'] .count")
    keys = [page.evaluate(_SEARCH, ["#sidebar input", ".entries", QUERY[:end]]) for end in range(1, len(QUERY) + 1)]
    page.click(".wordmark")
    saved = time.time() * 1000
    with (root / "self.md").open("a") as file:
        file.write(f"- Saved in round {number}.\n")
    _, seen = page.evaluate(_SHOWN, [".entry", f"Saved in round {number}."])
    began = page.evaluate("(location.hash = '#/archive', performance.now())")
    opened, _ = page.evaluate(_SHOWN, ["#view > .more, #view > .none", ""])
    page.close()
    return usable, statistics.mean(keys), seen - saved, opened - began


def add_projects_and_conversations(root):
    chance = random.Random(2)
    for number in range(PROJECTS):
        head = f"# Project{number}\n<!-- memoir project=example.invalid/team/project{number} -->\n\n"
        write_page(root / f"project{number}.md", ENTRIES_A_PROJECT, chance, head)
    memory = keeping_book(root)
    memory.init()
    memory.read_history([history(MESSAGES)])
    assert (len(memory.projects()), memory.conversations_overview()["messages"]) == (PROJECTS, MESSAGES)
    return memory


def cold_loads(browser, address, views):
    """For each view, the time from asking for its address in a new browser profile until its content shows."""
    for view, selector in views:
        page = browser.new_page()
        page.goto(f"{address}#/{view}", wait_until="commit")
        yield page.evaluate(_SHOWN, [selector, ""])[0]
        page.wait_for_selector("a[href='#/archive'] .count")
        page.close()


def search_conversations(browser, address):
    page = browser.new_page()
    page.goto(f"{address}#/conversations")
    page.wait_for_selector("a.line")
    took = page.evaluate(_SEARCH, [".filters input", ".timeline", "the tests are failing again"])
    assert page.locator("a.line mark").count()
    page.close()
    return took


@contextmanager
def serving(root):
    command = [MEMOIR, "--dir", root, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def medians(rounds):
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def with_archive(browser):
    def times(archived):
        make_book(root := new_folder(), archived)
        with serving(root) as address:
            return medians([one_round(browser, address, root, number) for number in range(ROUNDS)])

    for (name, target), base, full in zip(TARGETS.items(), times(0), times(10_000), strict=True):
        value = f"{full:.0f} ms ({base:.0f} with no archive)"
        yield f"Page, 10,000 archived: {name}", value, f"≤ {target:,} ms", full <= target


def with_conversations(browser):
    make_book(root := new_folder(), 0)
    latest = add_projects_and_conversations(root).conversations(limit=1)[0]
    views = {
        "the book": ("book", ".entry"),
        "a project": (f"project/{latest.project}", ".entry"),
        "the timeline": ("conversations", "a.line"),
        "a conversation": (f"conversation/{latest.id}/20", ".remark"),
    }
    with serving(root) as address:
        rounds = [
            [*cold_loads(browser, address, views.values()), search_conversations(browser, address)]
            for _ in range(ROUNDS)
        ]
    names = [*(f"{name} usable, cold cache" for name in views), "key to passages"]
    for name, took in zip(names, medians(rounds), strict=True):
        yield f"Page, 100,000 messages and 50 projects: {name}", f"{took:.0f} ms", "≤ 1,000 ms", took <= 1000


def measure():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield from with_archive(browser)
        yield from with_conversations(browser)
