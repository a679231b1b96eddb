"""What the page says has happened is what has happened."""

import threading

import pytest
from helpers import assistant, repository, texts, user, wait_until, workers
from playwright.sync_api import expect
from scripted import MODEL, Status
from web.browsing import entry, go, press
from web.talking import KEY, reword, say

from memoir import ModelError, Refused
from memoir.api.doors import report_fault

FRIDAYS = "- [new] Atlas ships on Fridays. <!-- said=Atlas ships on Fridays -->"


def preview(page):
    page.open("agent")
    press(page, "Rewrite now")
    expect(page.locator(".preview")).to_be_visible(timeout=90_000)
    return page.locator(".preview")


@pytest.mark.parametrize(("choice", "left"), [("Keep it waiting", 2), ("Drop it", 0)])
def test_a_discarded_preview_is_neither_paid_for_twice_nor_written_by_the_worker(
    page, memory, model, book, choice, left
):
    def run_worker():
        memory.settings.update({"autoDistill": True, "distillDebounceMs": 0, "distillMinChars": 0})
        memory.rewrite_in_background()
        wait_until(lambda: not workers(book))

    def answer_once_the_worker_has_had_its_turn(prompt):
        run_worker()
        return prompt.keep(FRIDAYS)

    say(memory, "Atlas ships on Fridays.")
    model.will(answer_once_the_worker_has_had_its_turn)
    model.default = lambda prompt: prompt.keep(FRIDAYS)
    press(preview(page), "Discard")
    press(page.locator("dialog"), choice)
    expect(page.locator(".rewrite .outcome")).to_contain_text("Nothing was written")
    run_worker()
    assert (memory.list(), len(memory.waiting()), len(model.requests)) == ([], left, 1)
    memory.rewrite()
    assert texts(memory.list()) == (["Atlas ships on Fridays."] if left else [])


def test_a_preview_shows_the_handover_and_outlasts_a_reload(page, memory, model, tmp_path):
    memory.settings.update({"autoExtract": False, "autoDistill": False})
    atlas = repository(tmp_path / "atlas", f"https://{KEY}.git")
    memory.session("s", project=atlas).record([user("Atlas ships on Fridays."), assistant("Noted.")])
    model.will(lambda prompt: prompt.on_page(FRIDAYS, handover="Noted when Atlas ships."))
    expect(preview(page).locator(".handover")).to_have_text("Noted when Atlas ships.")
    page.reload()
    press(page.locator(".preview"), "Accept")
    expect(page.locator(".result .handover")).to_have_text("Noted when Atlas ships.")
    page.reload()
    expect(page.get_by_text("No conversation is waiting.")).to_be_visible()
    expect(page.locator(".preview")).to_have_count(0)
    assert ([one["text"] for one in memory.handovers()], len(model.requests)) == (["Noted when Atlas ships."], 1)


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
    remedies = {
        Status(401): "API key variable",
        Status(404): "Check the model name",
        Status(400, "API key not valid. Please pass a valid API key."): "the key was rejected",
        Status(402): "Top it up",
        Status(405): "is no model",
        Status(429): "Wait a while",
    }
    for status, remedy in remedies.items():
        model.will(status)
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


def test_a_failed_rewrite_gives_its_remedy_in_the_pages_language_until_the_model_works(page, memory, model):
    say(memory, "Atlas ships on Fridays.")
    page.open("settings")
    for locale, status, remedy in (("zh", 429, "请稍"), ("de", 401, "Der Schlüssel wurde abgelehnt")):
        memory.settings.set("locale", locale)
        model.will(Status(status))
        with pytest.raises(ModelError):
            memory.rewrite()
        expect(page.locator(".notice.bad")).to_contain_text(remedy)
    model.will("ready")
    press(page, "Modell testen")
    expect(page.locator(".notice.bad")).to_have_count(0)


def test_what_an_agent_is_given_follows_an_exclusion_by_folder_and_a_renamed_page(page, memory, tmp_path):
    atlas = repository(tmp_path / "work" / "atlas", f"https://{KEY}.git")
    memory.note("Ships on Fridays.", project=atlas)
    memory.categories.rename("atlas", "Route planner")
    page.open(f"project/{KEY}")
    page.get_by_text("What an agent here is given").click()
    expect(page.locator("pre")).to_contain_text("Fridays")
    assert page.locator("pre").text_content() == memory.preview(project=atlas).text
    memory.settings.set("excludeProjects", [str(tmp_path / "work")])
    expect(page.locator("pre")).to_have_text("Nothing would be injected.")


def test_words_that_change_places_are_marked(page, memory):
    habit = memory.note("Prefers tabs over spaces, and tea.").entry
    memory.edit(habit.id, "Prefers spaces over tabs, and tea.")
    page.open("history")
    expect(page.locator("del")).to_have_text(["tabs", "spaces"])
    expect(page.locator("ins")).to_have_text(["spaces", "tabs"])


def test_why_names_the_conversation_that_a_restored_entry_came_from(page, memory, model):
    memory.settings.update({"autoExtract": False, "autoDistill": False, "keepConversations": True})
    memory.session("first-talk").record([user("I prefer npm."), assistant("Noted.")])
    model.will(lambda prompt: prompt.keep("- [new] Prefers npm. <!-- said=I prefer npm -->"))
    memory.rewrite()
    reword(memory, model, "npm", "Prefers yarn.", "I switched to yarn.")
    memory.restore(memory.list()[0].id)
    page.open()
    press(entry(page, "npm"), "Why it is here")
    expect(page.locator("dialog > .hint", has_text="session")).to_have_text("session first-talk")
    expect(page.locator("dialog .remarks")).to_contain_text("I prefer npm.")


def test_a_title_is_free_if_no_category_shows_it(page, memory):
    memory.categories.rename(memory.categories.create("Health"), "Sport")
    memory.categories.create("C++")
    page.open()
    for title in ("Health", "C"):
        press(page, "New category")
        page.get_by_label("Title").fill(title)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(title)
        page.get_by_label("New entry").fill(f"Reads about {title}.")
        press(page, "Add")
        expect(page.locator(".toast")).to_contain_text(f"Added to {title}.")


def test_two_projects_of_one_name_are_told_apart(page, memory, tmp_path):
    memory.settings.set("keepConversations", True)
    for owner in ("acme", "zenith"):
        folder = repository(tmp_path / owner / "api", f"https://example.org/{owner}/api.git")
        memory.note("Speaks JSON.", project=folder)
        memory.session(owner, project=folder).record([user(f"Hello from {owner}."), assistant("Hello.")])
    names = ["api (acme)", "api (zenith)"]
    page.open("projects")
    expect(page.locator("nav .projects .label")).to_have_text(["Project pages", *names])
    expect(page.locator(".rows h2")).to_have_text(names)
    go(page, "Conversations")
    expect(page.locator("option")).to_have_text(["All projects", *names])
    expect(page.locator("a.line", has_text="Hello from acme").locator("strong")).to_have_text(names[0])


def test_the_focus_stays_in_view_after_a_move_by_keyboard(page, memory, book):
    memory.note("Keeps bees.")
    (book / "preferences.md").write_text("".join(f"- Likes tea number {number}.\n" for number in range(30)))
    page.open()
    entry(page, "bees").get_by_role("button", name="Move").focus()
    page.keyboard.press("Enter")
    page.locator("dialog").get_by_label("Category").select_option("self")
    page.locator("dialog").get_by_label("Section").press("Enter")
    moved = page.locator(".chapter", has_text="self.md").get_by_role("button", name="Move", exact=True)
    expect(moved).to_be_focused()
    expect(moved).to_be_in_viewport()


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
    with page.expect_popup() as other:
        page.evaluate("(address) => void open(address)", f"{site.origin}/?token={token}")
    other.value.wait_for_selector(".entry")
    other.value.close()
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
    page.wait_for_url("**/?linked&")
    expect(page.locator(".locked")).to_contain_text("memoir serve")
    audit()
    follow(site.address)
    expect(entry(page, "bees")).to_be_visible()
    follow(f"{site.origin}/#/archive")
    expect(page.locator("h1")).to_have_text("Archive")
    assert page.url == f"{site.origin}/#/archive"
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator(".locked")).to_contain_text("memoir serve")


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


def test_an_undo_names_what_a_later_change_kept_it_from(page, memory):
    bees, cello = (memory.note(text).entry.id for text in ("Keeps bees.", "Plays the cello."))
    memory.archive(bees, cello)
    memory.forget(cello)
    page.open("history")
    press(page.locator(".change").nth(1), "Undo")
    expect(page.locator(".toast")).to_contain_text("Undone, but for 1 entry that has changed since.")
    assert texts(memory.list()) == ["Keeps bees."]


def test_a_damaged_review_list_is_not_shown_as_an_empty_one(page, memory, book):
    memory.note("Keeps bees.")
    (book / ".memoir" / "review.json").write_text("{oops")
    page.refusals = [500]
    page.open("review")
    expect(page.locator(".none")).to_contain_text("review.json is damaged")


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
    with pytest.raises(Refused) as refusal:
        memory.note("Keeps bees.")
    report_fault(book, "mcp", refusal.value)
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
    memory.note("Paddles a canoe.", category=memory.categories.create("Boats"))
    memory.categories.delete("boats")
    page.get_by_label("Category").select_option("boats")
    expect(shown).to_have_text(["Paddles a canoe."])


def test_what_the_server_refuses_is_said_in_the_pages_words(page, api, memory, book):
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
        "“*” cannot be a cue": ("POST", "/entries", {"text": "a", "run": ["*"]}, 400),
        "Only your own words": ("POST", "/entries", {"text": "a", "conf": "low", "run": ["pip"], "stop": True}, 400),
        "no page for that project": ("GET", "/standing?project=nothing", None, 404),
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
    errors = {words: api(*request) for words, request in refusals.items()}
    for words, name in (("names no provider", "nameless"), ("Set the variable OPENAI_API_KEY", "openai/gpt-4o")):
        memory.settings.set("model", name)
        errors[words] = api("POST", "/models/test", status=502)
    (book / "old.md").write_bytes("- Café\n".encode("latin-1"))
    (book / "torn.md").write_text("<<<<<<< ours\n- A\n=======\n- B\n>>>>>>> theirs\n")
    errors["old.md cannot be read"], errors["markers in line 1"] = api("GET", "/problems")
    memory.settings.set("enabled", False)
    errors["Switch it on"] = api("POST", "/entries", {"text": "a"}, 403)
    page.open()
    translate = "async (errors) => errors.map((await import('/assets/js/i18n.js')).translated)"
    said = dict(zip(errors, page.evaluate(translate, list(errors.values())), strict=True))
    assert {words: errors[words] for words, text in said.items() if words not in (text or "")} == {}
    assert [text for text in said.values() if "undefined" in text] == []


def test_adding_a_known_text_says_what_that_changed_in_its_entry(page, memory):
    known = memory.note("Never push to main.", tags=["git"]).entry
    page.open()
    page.get_by_label("New entry").fill(known.text)
    press(page, "Add")
    expect(page.locator(".toast")).to_have_text("The book has that already: “Never push to main.”")
    page.get_by_label("New entry").fill(known.text)
    page.locator(".composer").get_by_label("Tags").fill("release")
    press(page, "Add a cue")
    page.keyboard.type("git push")
    page.get_by_label("Whether it stops the call").select_option("true")
    press(page, "Add")
    changes = "was changed, and is now: on the command git push · stops the call once · tagged git, release"
    expect(page.locator(".toast")).to_contain_text(changes)
    assert [(one.run, one.stop, one.tags) for one in memory.list()] == [(("git push",), True, ("git", "release"))]


def test_the_archive_calls_a_deleted_category_by_its_title(page, memory):
    for title, text in (("C++", "Avoids templates."), ("C", "Avoids macros.")):
        last = memory.note(text, category=memory.categories.create(title)).entry
    memory.archive(last.id)
    memory.categories.delete("c")
    page.open("archive")
    expect(entry(page, "templates")).to_contain_text("C++")
    choice = page.locator(".filters").get_by_label("Category")
    expect(choice.locator("option")).to_have_count(3)
    assert sorted(choice.locator("option").all_inner_texts()[1:]) == ["C", "C++"]
    choice.select_option(label="C++")
    expect(page.locator(".entry")).to_contain_text(["Avoids templates."])
    expect(entry(page, "macros")).to_have_count(0)


def test_the_reader_sets_a_whole_trace_in_one_face(page, memory):
    traces = [
        "panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:5 +0x1\nexit status 2",
        "error[E0308]: mismatched\n --> a.rs:1:2\n  |\n1 | let a\n  |     ^\nhelp: try\n  |\n1 + let b",
        "thread 'main' panicked at a.rs:2:5:\nboom\nnote: run with `RUST_BACKTRACE=1`",
        "9  | let a\n10 | let b\n   |     ^",
    ]
    memory.settings.update({"keepConversations": True, "autoExtract": False})
    memory.ingest([user(f"It broke:\n{trace}\nWhy?\n1. Look\n  - here") for trace in traces])
    page.open(f"conversation/{memory.conversations()[0].id}")
    expect(page.locator(".remark")).to_have_count(len(traces))
    for remark, trace in zip(page.locator(".remark").all(), traces, strict=True):
        assert "\n".join(remark.locator("samp").all_text_contents()) == trace.replace("\n\n", "\n")
