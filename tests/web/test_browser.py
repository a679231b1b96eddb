"""The page's flows, in Chromium."""

import json
import re
import time

import pytest
from helpers import assistant, contents, texts, user, wait_until
from PIL import Image
from playwright.sync_api import expect
from scripted import MODEL, Status
from web.browsing import entry, go, press
from web.talking import reword, say, work_on_atlas

from memoir import ModelError
from memoir.web.pages import ASSETS

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_empty_book_says_what_to_do_and_is_filled_by_keyboard_alone(page, memory, audit):
    page.open()
    expect(page.locator(".welcome")).to_contain_text("memoir install")
    audit()
    page.keyboard.press("n")
    page.keyboard.type("Plays the cello.\n")
    expect(entry(page, "cello")).to_contain_text("your words")
    expect(page.locator(".welcome")).to_have_count(0)
    page.get_by_role("button", name="Edit", exact=True).focus()
    page.keyboard.press("Enter")
    page.keyboard.type(" Badly.\n")
    expect(page.get_by_role("button", name="Edit", exact=True)).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    assert [(one.text, one.pin) for one in memory.list()] == [("Plays the cello. Badly.", True)]


def test_move_forget_undo_archive_restore_and_search(page, memory, book):
    memory.note("Atlas runs on Postgres.", tags=["database"], imp=5)
    memory.note("Keeps bees.")
    page.open()
    expect(entry(page, "Atlas")).to_contain_text("database")
    expect(entry(page, "Atlas").get_by_role("img", name="Importance 5 of 5")).to_be_visible()
    press(entry(page, "Atlas"), "Move")
    page.locator("dialog").get_by_label("Category").select_option("projects")
    page.locator("dialog").get_by_label("Section").fill("Atlas")
    press(page.locator("dialog"), "Move")
    expect(page.get_by_role("heading", name="Atlas")).to_be_visible()
    expect(page.locator("nav a", has_text="Projects").locator(".count")).to_have_text("1")

    before = contents(book, "user.md")
    press(entry(page, "bees"), "Forget")
    expect(entry(page, "bees")).to_have_count(0)
    memory.note("Prefers tea.", category="preferences")
    press(page.locator(".toast"), "Undo")
    expect(entry(page, "bees")).to_be_visible()
    assert contents(book, "user.md") == before and "Prefers tea." in texts(memory.list())

    press(entry(page, "Atlas"), "Archive")
    expect(entry(page, "Atlas")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("pos")
    expect(page.locator(".entry")).to_have_count(1)
    expect(entry(page, "Postgres")).to_contain_text("in the archive")
    go(page, "Archive")
    expect(page.locator("h1")).to_have_text("Archive")
    press(entry(page, "Atlas"), "Restore")
    expect(page.get_by_text("The archive is empty.")).to_be_visible()
    assert "Atlas runs on Postgres." in texts(memory.list())


def test_categories_are_created_renamed_reordered_and_deleted(page, memory):
    memory.note("Keeps bees.")
    page.open()
    press(page, "New category")
    page.get_by_label("Title").fill("Garden 100%")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Garden 100%")
    page.get_by_label("New entry").fill("Grows quinces.")
    press(page, "Add")
    expect(entry(page, "quinces")).to_be_visible()
    press(page, "Rename category")
    page.get_by_label("Title").fill("Orchard")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Orchard")
    press(page, "Move up")
    expect(page.locator("nav .label").nth(5)).to_have_text("Orchard")
    assert [one["title"] for one in memory.categories.list()][-2:] == ["Orchard", "Self"]
    press(page, "Delete category")
    press(page.locator("dialog"), "Delete")
    expect(page.locator("nav a", has_text="Orchard")).to_have_count(0)
    assert texts(memory.list(archive=True)) == ["Grows quinces."]


def test_changes_show_live_and_nothing_typed_is_lost_or_overwritten(page, memory, book, audit):
    home = memory.note("Lives in Tartu.").entry
    page.clock.install()  # and paused, so that only an event and no poll can bring the news
    page.open()
    page.clock.pause_at(time.time() + 3600)
    page.refusals = [400, 404, 409]
    page.get_by_label("New entry").fill("Half a thought")
    press(entry(page, "Tartu"), "Edit")
    editor = page.locator(".editing textarea")
    editor.fill("Lives in Graz.")
    memory.edit(home.id, "Lives in Lyon.")
    with (book / "user.md").open("a") as file:
        file.write("- Typed in an editor.\n")
    expect(entry(page, "Typed in an editor.")).to_be_visible()
    expect(editor).to_be_focused()
    expect(page.get_by_label("New entry")).to_have_value("Half a thought")

    page.keyboard.press("Enter")
    expect(page.locator(".conflict")).to_contain_text("Lives in Lyon.")
    expect(editor).to_have_value("Lives in Graz.")
    assert memory.get(home.id).text == "Lives in Lyon."
    page.clock.resume()
    audit()
    press(page, "Keep mine")
    expect(editor).to_have_count(0)
    assert memory.get(home.id).text == "Lives in Graz."

    press(entry(page, "Graz"), "Edit")
    editor.fill("x" * 401)
    page.keyboard.press("Enter")
    expect(page.locator(".editing .error")).to_contain_text("401 characters")
    editor.fill("Lives in Linz.")
    memory.forget(home.id)
    page.keyboard.press("Enter")
    press(page, "Add as a new entry")
    expect(editor).to_have_count(0)
    assert sorted(texts(memory.list())) == ["Lives in Linz.", "Typed in an editor."]


def test_history_shows_the_diff_the_guards_and_the_reason_and_undoes(page, memory, model, book, audit):
    tool = memory.note("Prefers npm.").entry
    memory.link(tool.id, memory.note("Allergic to peanuts.", pin=True).entry.id)
    say(memory, "I switched to pnpm last week.")
    change = {"npm": "Prefers pnpm. <!-- said=I switched to pnpm -->", "peanuts": "Loves peanuts."}
    model.will(lambda prompt: prompt.keep(change=change))
    memory.rewrite()
    with (book / "self.md").open("a") as file:
        file.write("\n- Answers briefly.\n")
    page.open("history")
    expect(page.locator(".change", has_text="Edited by hand")).to_contain_text("Answers briefly.")
    rewrite = page.locator(".change", has_text=MODEL)
    expect(rewrite.locator("del")).to_have_text("npm")
    expect(rewrite.locator("ins")).to_have_text("pnpm")
    expect(rewrite.locator(".overruled")).to_contain_text("pin")
    expect(page.locator(".chart")).to_contain_text("2 entries after 35 characters")
    expect(rewrite.locator(".said")).to_contain_text("I switched to pnpm last week.")
    audit()
    press(rewrite, "Why?")
    for text in ("I switched to pnpm last week.", "chat-1", "Prefers npm.", "Allergic to peanuts."):
        expect(page.locator("dialog")).to_contain_text(text)
    page.keyboard.press("Escape")
    press(rewrite, "Undo")
    expect(page.locator(".change").first).to_contain_text("Undo of")
    assert memory.get(tool.id).text == "Prefers npm."


def test_the_agents_view_is_exact_and_a_rewrite_waits_for_consent(page, memory, model, audit):
    memory.note("Keeps bees on the roof.")
    memory.settings.set("injectIndex", False)
    say(memory, "Atlas ships on Fridays.")
    page.refusals = [502]
    page.open("agent")
    page.get_by_label("Your message").fill("How are my bees?")
    expect(page.locator("pre")).to_contain_text("Keeps bees")
    given = memory.session("new").context("How are my bees?", peek=True)
    assert page.locator("pre").text_content() == given.text
    expect(page.locator(".tokens")).to_have_text(f"{given.tokens} tokens")
    expect(page.locator(".transcript")).to_contain_text("Atlas ships on Fridays.")

    model.will(Status(401))
    model.default = lambda prompt: prompt.keep("- [new] Atlas ships on Fridays. <!-- said=Atlas ships on Fridays -->")
    press(page, "Rewrite now")
    expect(page.locator(".rewrite .outcome")).to_contain_text("the key was rejected", timeout=90_000)
    press(page, "Rewrite now")
    expect(page.locator(".preview")).to_contain_text("Atlas ships on Fridays.")
    audit()
    press(page, "Discard")
    press(page.locator("dialog"), "Keep it waiting")
    assert len(memory.list()) == 1
    press(page, "Rewrite now")
    press(page, "Accept")
    expect(page.get_by_text("No conversation is waiting.")).to_be_visible()
    assert "Atlas ships on Fridays." in texts(memory.list()) and len(model.requests) == 3


def test_waiting_text_and_the_last_error_are_in_plain_view(page, memory, model):
    say(memory, "Atlas ships on Fridays.")
    page.open()
    expect(page.locator("#notices")).to_contain_text("2 messages wait")
    model.will(Status(429))
    with pytest.raises(ModelError):
        memory.rewrite()
    expect(page.locator("#notices")).to_contain_text("rate limit or quota reached")


def test_settings_choose_and_test_a_model_and_switch_memory_off(page, memory, server, audit):
    memory.note("Keeps bees.")
    page.refusals = [400]
    page.open()
    go(page, "Settings")
    page.get_by_label("Server address").fill(server.url)
    page.keyboard.press("Tab")
    page.get_by_label("Reachable models").select_option(MODEL)
    server.will("ready")
    press(page, "Test the model")
    expect(page.locator(".test")).to_contain_text(f"{MODEL} answered", timeout=90_000)
    assert "bees" not in json.dumps(server.requests)
    page.get_by_label("Memory language").fill("Estonian")
    page.get_by_label("Tokens with each message").fill("7")
    page.get_by_label("Reasoning").select_option("low")
    page.get_by_label("Reasoning").focus()
    expect(page.locator(".error", has_text="120 to 2000")).to_be_visible()
    audit()
    page.get_by_label("Memory is on").click()
    expect(page.get_by_label("Reasoning")).to_be_disabled()
    wanted = {"memoryLanguage": "Estonian", "locale": "en", "distillReasoningEffort": "low", "budgetTokens": 400}
    assert {key: memory.settings[key] for key in wanted} == wanted
    press(page, "Switch on")
    page.get_by_label("Interface language").select_option("de")
    expect(page.locator("h1")).to_have_text("Einstellungen")
    assert memory.settings["memoryLanguage"] == "Estonian"


def test_broken_files_are_named_and_the_rest_shows(page, memory, book):
    memory.note("Keeps bees.")
    (book / "old.md").write_bytes("- Café\n".encode("latin-1"))
    (book / ".settings.json").write_text("{oops")
    page.refusals = [400]
    page.open()
    expect(entry(page, "bees")).to_be_visible()
    expect(page.locator("#notices")).to_contain_text("old.md")
    expect(page.locator("#notices")).to_contain_text(".settings.json")


def test_markup_stays_text_everywhere(page, memory, book):
    memory.note(f"{MARKUP} [click](javascript:alert(1))", section=MARKUP, tags=[MARKUP])
    memory.categories.rename("user", MARKUP)
    (book / "javascript&#58;alert(1) #'.md").write_text("- In an oddly named file.\n")
    memory.settings.set("pet", True)
    memory.session("s").context("/pet name child <b>x</b>")
    page.open()
    expect(page.locator(".bubble strong")).to_have_text("<b>x</b>")
    for name in ("History", "What the agent sees", "The book"):
        go(page, name)
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator("#view")).to_contain_text("onerror=alert(1)")
        expect(page.locator("#sheet img, nav img, a:not([href^='#/'])")).to_have_count(0)
    go(page, "javascript&#58;")
    expect(page.locator(".entry .text")).to_have_text(["In an oddly named file."])


def test_the_bubble_follows_a_turn_and_shows_an_uploaded_face(page, memory, tmp_path, audit):
    Image.new("RGB", (40, 30), "teal").save(picture := tmp_path / "face.png")
    (fake := tmp_path / "fake.png").write_text("not a picture")
    page.refusals = [400]
    page.open("companion")
    bubble, child = page.locator(".bubble"), page.locator(".shell").first
    page.get_by_role("switch").click()
    expect(bubble).to_contain_text("Little Whalesleeping")
    session = memory.session("s")
    session.context("/work Fix the build")
    expect(bubble).to_contain_text("Foremanrunning")
    session.record([user("Fix the build"), assistant("Done.")])
    expect(bubble).to_contain_text("Little Whaleidle")

    child.get_by_label("Name").fill("Moby")
    press(child, "Save")
    expect(bubble).to_contain_text("Moby")
    expect(page.locator(".shell textarea")).to_have_count(1)
    child.locator("[type=file]").set_input_files(fake)
    expect(child).to_contain_text("not a PNG")
    child.locator("[type=file]").set_input_files(picture)
    expect(bubble.locator("img")).to_have_js_property("naturalWidth", 40)
    audit()
    press(child, "Remove picture")
    expect(bubble.locator("img")).to_have_js_property("naturalWidth", 256)


def test_every_view_speaks_each_language_and_fits_a_phone(page, memory, model, tmp_path, audit):
    def check_width(content):
        wait_until(page.locator(content).count)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    work_on_atlas(memory, model, tmp_path)
    memory.note("Prefers npm.")
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    memory.note(f"See https://example.invalid/{'long' * 40}", pin=True)
    memory.settings.set("pet", True)
    page.refusals = [400]
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.open()
    views = {"history": ".change", "agent": "pre", "companion": ".shell", "settings": ".setting", "book": ".entry"}
    views |= {"projects": ".rows li", "review": ".inbox li", "conversations": "a.line"}
    for locale in ("fr", "de", "ja", "zh"):
        memory.settings.set("locale", locale)
        words = json.loads((ASSETS / "locales" / f"{locale}.json").read_bytes())
        expect(page.locator("#sidebar input")).to_have_attribute("placeholder", words["search"])
        expect(page.locator("html")).to_have_attribute("lang", re.compile(f"^{locale}"))
        for view, content in views.items():
            page.get_by_role("button", name=words["menu"]).click()
            page.locator(f"#sidebar a[href='#/{view}']").first.click()
            expect(page.locator("h1")).to_have_text(words[view])
            check_width(content)
            if locale == "fr":
                audit()
        page.locator("a.line", has_text="atlas").click()
        check_width(".remark")
        page.locator("#view .about a").click()
        check_width(".finding")
        page.get_by_label(words["add.label"]).fill("x" * 401)
        page.keyboard.press("Enter")
        expect(page.locator(".composer .error")).to_have_text(words["cause.too-long"].format(size=401, limit=400))
        page.get_by_label(words["add.label"]).clear()


@pytest.mark.parametrize(("view", "item", "part"), [("archive", "ul.entries > li", 50), ("history", ".change", 20)])
def test_a_long_list_is_shown_a_part_at_a_time(page, memory, book, view, item, part):
    for number in range(21):
        memory.note(f"Owns bicycle number {number}.")
    (book / "archive").mkdir(exist_ok=True)
    (book / "archive/user.md").write_text("".join(f"- Sold canoe number {number}.\n" for number in range(51)))
    memory.note("Keeps bees.")
    whole = len(memory.list(archive=True) if view == "archive" else memory.history.log(100))
    page.open(view)
    expect(page.locator(item)).to_have_count(part)
    press(page, "Show more")
    expect(page.locator(item)).to_have_count(whole)
    expect(page.get_by_role("button", name="Show more")).to_have_count(0)
