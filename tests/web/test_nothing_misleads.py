"""What the page says has happened is what has happened."""

import threading

import pytest
from helpers import texts
from playwright.sync_api import expect
from scripted import MODEL, Status
from web.browsing import entry, go, press
from web.talking import say

from memoir.api.doors import report_fault
from memoir.inbox.worker import Worker
from memoir.rewrite import review_list
from memoir.store.layout import Layout

FRIDAYS = "- [new] Atlas ships on Fridays. <!-- said=Atlas ships on Fridays -->"


def preview(page):
    page.open("agent")
    press(page, "Rewrite now")
    expect(page.locator(".preview")).to_be_visible(timeout=90_000)
    return page.locator(".preview")


@pytest.mark.parametrize(("choice", "left"), [("Keep it waiting", 2), ("Drop it", 0)])
def test_a_discarded_preview_is_not_written_by_the_worker(page, memory, model, book, choice, left):
    def run_worker():
        memory.settings.update({"autoDistill": True, "distillDebounceMs": 0, "distillMinChars": 0})
        Worker(Layout(book)).run(None)

    say(memory, "Atlas ships on Fridays.")
    model.default = lambda prompt: prompt.keep(FRIDAYS)
    shown = preview(page)
    run_worker()
    press(shown, "Discard")
    press(page.locator("dialog"), choice)
    expect(page.locator(".rewrite .outcome")).to_contain_text("Nothing was written")
    run_worker()
    assert (memory.list(), len(memory.waiting()), len(model.requests)) == ([], left, 1)
    memory.rewrite()
    assert texts(memory.list()) == (["Atlas ships on Fridays."] if left else [])


def test_an_accepted_preview_reports_what_was_really_written(page, memory, model):
    tool = memory.note("Prefers npm.").entry
    say(memory, "I switched to pnpm. Atlas ships on Fridays.")
    model.will(lambda prompt: prompt.keep(FRIDAYS, change={"npm": "Prefers pnpm. <!-- said=I switched to pnpm -->"}))
    shown = preview(page)
    expect(shown).to_contain_text("Prefers pnpm.")
    memory.pin(tool.id)
    press(shown, "Accept")
    expect(page.locator(".made > .changes > li")).to_contain_text(["Atlas ships on Fridays."])
    expect(page.locator(".made ins")).to_have_count(0)
    expect(page.locator(".dropped li")).to_contain_text(["Prefers pnpm."])
    assert texts(memory.list()) == ["Prefers npm.", "Atlas ships on Fridays."]


def test_preview_and_history_show_what_a_rewrite_does_to_categories(page, memory, model):
    def reshape(prompt):
        bees, cello = (f"- [{prompt.number(word)}]" for word in ("bees", "cello"))
        return f"<book>\n# Hobbies <!-- was=Garden -->\n{bees}\n{cello}\n# Releases\n{FRIDAYS}\n</book>"

    # A model may rename and remove only the categories that it made.
    say(memory, "I keep bees. I play the cello.")
    bees, cello = (f"- [new] I {fact}. <!-- said=I {fact} -->" for fact in ("keep bees", "play the cello"))
    model.will(lambda prompt: prompt.keep(bees, "# Music", cello, under="# Garden"), reshape)
    memory.rewrite()
    say(memory, "Atlas ships on Fridays.")
    expected = ["category removedMusic", "category renamedGarden → Hobbies", "new categoryReleases"]
    assert sorted(preview(page).locator(".categories li").all_text_contents()) == expected
    press(page, "Accept")
    expect(page.locator(".result .categories li")).to_have_count(3)
    go(page, "History")
    shown = page.locator(".change").first.locator(".categories li")
    expect(shown).to_have_count(3)
    assert sorted(shown.all_text_contents()) == expected


def test_a_failed_model_test_gives_the_remedy_and_a_result_goes_with_its_model(page, memory, model):
    page.refusals = [502]
    page.open("settings")
    outcome = page.locator(".test .outcome")
    remedies = {401: "API key variable", 404: "Check the model name", 429: "Wait a while"}
    for status, remedy in remedies.items():
        model.will(Status(status))
        press(page, "Test the model")
        expect(outcome).to_contain_text(remedy, timeout=90_000)
    model.will("ready")
    press(page, "Test the model")
    expect(outcome).to_contain_text(f"{MODEL} answered")
    page.get_by_label("Model name").fill("openai/slow")
    page.keyboard.press("Tab")
    expect(outcome).to_be_empty()

    given_up = threading.Event()
    model.will(lambda prompt: given_up.wait(60) and "too late")
    page.get_by_label("Time that it may take").fill("200")
    press(page, "Test the model")
    expect(outcome).to_contain_text("openai/slow gave no answer in time")
    given_up.set()


def test_revoking_the_token_takes_the_book_off_the_screen(page, memory, book, site):
    memory.note("Keeps bees.")
    page.refusals = [401]
    page.open()
    page.get_by_label("New entry").fill("Half a thought")
    press(entry(page, "bees"), "Why it is here")
    expect(page.locator("dialog")).to_be_visible()
    (book / ".memoir" / "token").unlink()
    expect(page.locator(".locked")).to_contain_text("memoir serve")
    assert "bees" not in page.content()

    token = (book / ".memoir" / "token").read_text().strip()
    page.context.request.get(f"{site.origin}/?token={token}")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # as on coming back from that other tab
    expect(entry(page, "bees")).to_be_visible()
    expect(page.get_by_label("New entry")).to_have_value("Half a thought")


def test_without_a_token_the_page_says_what_to_run_and_a_link_from_another_site_opens_it(page, memory, site, audit):
    def follow(address):
        # The same server under its other name is another site to a browser.
        page.goto(site.origin.replace("127.0.0.1", "localhost"))
        page.evaluate("(href) => Object.assign(document.createElement('a'), { href }).click()", address)
        page.wait_for_url(f"{site.origin}/**")

    memory.note("Keeps bees.")
    page.refusals = [401]
    follow(site.origin)
    page.wait_for_url("**/?linked")
    expect(page.locator(".locked")).to_contain_text("memoir serve")
    audit()
    follow(site.address)
    expect(entry(page, "bees")).to_be_visible()
    follow(f"{site.origin}/#/archive")
    expect(page.locator("h1")).to_have_text("Archive")
    assert page.url == f"{site.origin}/#/archive"


def test_the_form_is_fresh_after_each_entry(page, memory):
    memory.note("Keeps bees.")
    page.open()
    page.get_by_label("New entry").fill("Prefers tea.")
    page.get_by_label("Category", exact=True).select_option("preferences")
    page.get_by_label("Section").fill("Drinks")
    page.get_by_label("Importance", exact=True).select_option("5")
    page.get_by_label("Tags").fill("tea")
    press(page, "Add")
    expect(page.get_by_label("New entry")).to_be_empty()
    page.keyboard.type("Lives in Tartu.\n")
    expect(entry(page, "Tartu")).to_be_visible()
    tartu = memory.recall("Tartu")[0]
    assert (tartu.category, tartu.section, tartu.imp, tartu.tags) == ("user", "", 3, ())


def test_an_undo_is_offered_only_while_its_change_is_the_latest(page, memory):
    bees = memory.note("Keeps bees.").entry
    memory.note("Plays the cello.")
    page.open()
    undo = page.locator(".toast .undo")
    press(entry(page, "bees"), "Forget")
    expect(undo).to_be_visible()
    memory.restore(bees.id)
    expect(undo).to_have_count(0)
    press(entry(page, "bees"), "Archive")
    expect(undo).to_be_visible()
    press(entry(page, "cello"), "Pin")
    expect(undo).to_have_count(0)


def test_an_undo_doubles_no_heading(page, memory, book):
    memory.note("Grows quinces.", section="Garden")
    page.open()
    press(entry(page, "quinces"), "Forget")
    expect(page.locator(".toast .undo")).to_be_visible()
    memory.note("Keeps bees.", section="Garden")
    press(page.locator(".toast"), "Undo")
    expect(entry(page, "quinces")).to_be_visible()
    assert (book / "user.md").read_text().count("## Garden") == 1


def test_nothing_says_switched_off_once_memoir_is_on(page, memory, book):
    memory.settings.set("enabled", False)
    report_fault(book, "mcp", "memoir is switched off; to switch it on, run `memoir config set enabled true`")
    page.open()
    press(page, "Switch on")
    expect(page.get_by_label("New entry")).to_be_visible()
    expect(page.locator("#notices")).not_to_contain_text("switched off")


def test_search_finds_small_words_and_parts_of_words_but_no_lone_character(page, memory):
    for text in ("Will lives next door.", "Atlas runs on Postgres.", "喜欢大象。", "在大学教书。"):
        memory.archive(memory.note(text).entry.id)
    page.open()
    for query, found in (("will", "Will lives"), ("gres", "Postgres"), ("大象", "喜欢大象")):
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".entries[aria-busy=false] .text")).to_contain_text([found])
        expect(page.locator(".entry")).to_have_count(1)


def test_the_archive_is_filtered_and_sorted(page, memory, book):
    memory.note("Keeps bees.")
    (book / "archive").mkdir()
    line = "- {}\n  <!-- memoir id={} | imp={} | at={} -->\n".format
    canoes = line("Sold a canoe.", "aaaa0001", 5, "2020-01-01") + line("Bought a canoe.", "aaaa0002", 1, "2022-01-01")
    (book / "archive/user.md").write_text(canoes)
    (book / "archive/self.md").write_text(line("Rowed once.", "aaaa0003", 3, "2021-01-01"))
    page.open("archive")
    shown = page.locator(".entry .text")
    expect(shown).to_have_text(["Bought a canoe.", "Rowed once.", "Sold a canoe."])
    page.get_by_label("Filter").fill("ANOE")
    page.get_by_label("Order").select_option("important")
    expect(shown).to_have_text(["Sold a canoe.", "Bought a canoe."])
    page.get_by_label("Category").select_option("self")
    expect(page.get_by_text("Nothing in the archive matches.")).to_be_visible()


def test_what_the_server_refuses_is_said_in_the_pages_words(page, api, memory, book):
    """The page knows an error by its English wording, so this fails when one is reworded."""
    pinned, gone = (memory.note(text, pin=True).entry.id for text in ("Keeps bees.", "Plays the cello."))
    noted = memory.history.log(1)[0].id
    memory.forget(gone)
    (book / "self.md").write_text("# Self\n\nA paragraph of my own.\n")
    refusals = {
        "Shorten it": ("POST", "/entries", {"text": "x" * 401}, 400),
        "write something": ("POST", "/entries", {"text": " "}, 400),
        "It takes 1 to 80": ("POST", "/categories", {"title": "x" * 81}, 400),
        "It takes 1 to 16": ("PATCH", "/shells/child", {"name": "x" * 17}, 400),
        "looks like a key": ("POST", "/entries", {"text": "<private>a</private>"}, 400),
        "at most 12 tags": ("POST", "/entries", {"text": "a", "tags": list("abcdefghijklm")}, 400),
        "too large": ("POST", "/entries", {"text": "x" * 70_000}, 413),
        "Unpin it first": ("POST", f"/entries/{pinned}/archive", None, 400),
        "changed in the meantime": ("PATCH", f"/entries/{pinned}", {"text": "a", "expect": "b"}, 409),
        "no longer in the book": ("DELETE", f"/entries/{gone}", None, 404),
        "no longer exists": ("DELETE", "/categories/nothing", None, 404),
        "“User” already": ("POST", "/categories", {"title": "User"}, 400),
        "self.md holds text of yours": ("DELETE", "/categories/self", None, 400),
        "cannot be undone": ("POST", f"/history/{noted}/undo", None, 409),
        "preview is out of date": ("POST", "/rewrite", {"accept": "a"}, 409),
        "dealt with already": ("POST", "/review", {"accept": ["abcd"]}, 404),
        "has been deleted": ("GET", "/conversations/abcd", None, 404),
        "only while conversations are kept": ("GET", "/search?query=a", None, 403),
        "begins with http": ("PATCH", "/settings", {"apiBase": "a"}, 400),
        "Choose a model": ("POST", "/models/test", None, 400),
    }
    errors = {words: api(*request)["error"] for words, request in refusals.items()}
    for words, name in (("names no provider", "nameless"), ("Set the variable OPENAI_API_KEY", "openai/gpt-4o")):
        memory.settings.set("model", name)
        errors[words] = api("POST", "/models/test", status=502)["error"]
    memory.settings.set("enabled", False)
    errors["Switch it on"] = api("POST", "/entries", {"text": "a"}, 403)["error"]
    errors |= {"never did": review_list.ADDRESS, "to be sent": review_list.ORDER, "You asked": review_list.APPROVE}
    errors |= {"overturn": review_list.OVERTURNS, "It moves": review_list.MOVES, "scripted": review_list.SCRIPTED}
    page.open()
    translate = "async (errors) => errors.map((await import('/assets/js/causes.js')).translated)"
    said = dict(zip(errors, page.evaluate(translate, list(errors.values())), strict=True))
    assert {words: errors[words] for words, text in said.items() if words not in (text or "")} == {}
