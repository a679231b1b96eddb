"""The page's main paths in the system's Firefox. Playwright drives only its own build, so this uses Marionette."""

import shutil

import pytest
from helpers import texts, wait_until
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from web.talking import HANDOVER, PASSAGE, reword, work_on_atlas

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="there is no firefox on PATH")

# Only the browser's own privileged code can act as an input method. It runs in the context "chrome".
COMPOSE_WITH_ENTER = """
const input = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
input.beginInputTransactionForTests(window);
input.setPendingCompositionString("daxiang");
input.appendClauseToPendingComposition(7, input.ATTR_RAW_CLAUSE);
input.flushPendingComposition();
input.commitCompositionWith(arguments[0], new window.KeyboardEvent("", { key: "Enter", code: "Enter", keyCode: 13 }));
"""


class Tab:
    """Finds elements by selector and text, and waits until they are there."""

    def __init__(self, driver):
        self.driver = driver

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.driver.execute_script(script, [selector])

    def find(self, selector, text=""):
        script = (
            "return [...document.querySelectorAll(arguments[0])].find((one) => one.textContent.includes(arguments[1]))"
        )
        return wait_until(lambda: self.driver.execute_script(script, [selector, text]), 30)

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def type(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def follow(self, address, origin):
        """From another site, which the same server is under its other name."""
        self.driver.navigate(origin.replace("127.0.0.1", "localhost"))
        self.driver.execute_script("location.href = arguments[0]", [address])


@pytest.fixture
def tab(tmp_path, monkeypatch):
    monkeypatch.setenv("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "1")
    folder = str(tmp_path)
    driver = Marionette(bin=FIREFOX, app="fxdesktop", headless=True, port=0, workspace=folder, gecko_log=folder)
    try:
        driver.start_session()
        yield Tab(driver)
    finally:
        driver.cleanup()


def test_the_main_paths(tab, site, memory, model, book, tmp_path):
    memory.note("Prefers npm.")
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    work_on_atlas(memory, model, tmp_path)
    tab.follow(site.address, site.origin)

    tab.click(".composer textarea")
    with tab.driver.using_context("chrome"):
        tab.driver.execute_script(COMPOSE_WITH_ENTER, ["大象"])
    tab.type(f" is a word.{Keys.ENTER}")
    id = tab.find(".entry", "大象 is a word.").get_attribute("data-id")
    tab.click(f"[data-focus='edit {id}']")
    tab.type(f" Really.{Keys.ENTER}")
    tab.find(".entry .text", "is a word. Really.")
    tab.click(f"[data-focus='forget {id}']")
    tab.click(".toast .undo")
    tab.find(".entry", "Really.")

    tab.click("nav a", "Review")
    tab.find(".inbox .evidence", "I switched to pnpm.")
    tab.type("r")
    tab.find(".none", "Nothing waits")
    assert texts(memory.list())[:2] == ["Prefers npm.", "大象 is a word. Really."]

    tab.click("nav a", "atlas")
    tab.find(".summary", HANDOVER)
    tab.click(".finding button.conf")
    tab.find(".remark mark", PASSAGE)
    tab.click(".back a")
    tab.find(".filters input").send_keys("fresh clone")
    tab.find("a.line mark", "clone")
    tab.click("nav a", "History")
    tab.find(".change ins", "pnpm")

    (book / ".memoir" / "token").unlink()
    tab.find(".locked", "memoir serve")
    assert "npm" not in tab.texts("body")[0]
