"""Projects, the review inbox and conversations, in the browser."""

import pytest
from helpers import assistant, contents, texts, user
from playwright.sync_api import expect
from web.browsing import entry, go, press
from web.talking import FINDING, HANDOVER, KEY, PASSAGE, QUESTION, reword, say, work_on_atlas

MARKUP = "<img src=x onerror=alert(1)> **bold** [click](javascript:alert(1))"


def test_a_project_has_its_room_its_handover_its_findings_and_what_an_agent_is_given(
    page, memory, model, tmp_path, audit
):
    memory.note("Keeps bees.")
    atlas = work_on_atlas(memory, model, tmp_path)
    page.open()
    expect(page.locator(".entry .text")).to_have_text(["Keeps bees."])
    expect(page.locator("nav .projects a", has_text="Atlas")).to_contain_text("1 / 80")
    go(page, "Project pages")
    expect(page.locator(".rows")).to_contain_text(HANDOVER)
    audit()
    go(page, "Atlas")
    expect(page.locator(".summary")).to_contain_text(HANDOVER)
    page.get_by_label("New entry").fill("Releases go out on Fridays.")
    page.keyboard.press("Enter")
    expect(page.locator(".room")).to_have_text("2 of 80 entries")
    assert {one.project for one in memory.list()} == {"", KEY}
    expect(entry(page, "Fridays")).to_contain_text("your words")
    expect(page.locator(".finding")).to_contain_text("found by the agent")
    expect(page.locator(".finding .passage")).to_have_text(PASSAGE)
    page.get_by_text("What an agent here is given").click()
    expect(page.locator("pre")).to_contain_text(FINDING)
    assert page.locator("pre").text_content() == memory.preview(project=atlas).text
    audit()


def test_one_click_leads_from_an_entry_to_where_it_was_said(page, memory, model, tmp_path, audit):
    earlier = [say(f"Step {number} is done.") for number in range(30) for say in (user, assistant)]
    work_on_atlas(memory, model, tmp_path, earlier)
    page.open(f"project/{KEY}")
    press(entry(page, "Postgres"), "Why it is here")
    expect(page.locator("dialog .remarks")).to_contain_text(QUESTION)
    page.keyboard.press("Escape")
    press(entry(page, "Postgres"), "found by the agent")
    expect(page.locator(".remark[aria-current] mark")).to_have_text(PASSAGE)
    expect(page.locator(".remark mark")).to_be_in_viewport()
    audit()
    for _ in range(2):
        press(page, "Show earlier messages")
        expect(page.locator(".more[aria-busy]")).to_have_count(0)
    expect(page.locator(".remark")).to_have_count(62)


def test_conversations_are_listed_searched_read_as_text_and_deleted(page, memory, model, book, tmp_path, audit):
    page.open("conversations")
    press(page, "Keep conversations")
    expect(page.get_by_text("No conversation is kept here yet.")).to_be_visible()
    work_on_atlas(memory, model, tmp_path)
    memory.ingest([user(f"🐝 Is {MARKUP} about my beehives?", timestamp="2026-03-02T12:00:00Z")], session="old")
    page.reload()
    expect(page.locator("a.line")).to_contain_text([HANDOVER, MARKUP])
    expect(page.locator(".timeline h2").last).to_have_text("Monday, March 2, 2026")
    audit()
    page.get_by_label("Project", exact=True).select_option(KEY)
    expect(page.locator("a.line")).to_have_count(1)
    page.get_by_label("Search what was said").fill("beehives")
    expect(page.get_by_text("No passage matches.")).to_be_visible()
    page.get_by_label("Project", exact=True).select_option("")
    expect(page.locator("a.line mark")).to_have_text("beehives")
    page.locator("a.line").click()
    expect(page.locator(".remark[aria-current]")).to_contain_text(MARKUP)
    expect(page.locator(".remark mark")).to_have_text("beehives")
    expect(page.locator("#sheet img, a:not([href^='#/'])")).to_have_count(0)

    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(page.get_by_text("No passage matches.")).to_be_visible()
    assert len(memory.conversations()) == 1 and b"beehives" not in b"".join(
        contents(book, "conversations/**/*").values()
    )


def test_the_reader_opens_at_a_late_passage_of_a_long_answer(page, memory):
    memory.settings.set("keepConversations", True)
    filler = "".join(f"Step {number} went well.\n" for number in range(300))
    memory.ingest([user("Go on."), assistant(f"The cache is warm.\n{filler}🐝 The cache broke the geocoder.")])
    page.open("conversations")
    page.get_by_label("Search what was said").fill("geocoder cache")
    page.locator("a.line", has_text="broke").click()
    expect(page.locator(".remark mark")).to_have_text(["cache", "geocoder"])
    expect(page.locator(".remark mark").last).to_be_in_viewport()


def test_the_reader_shows_days_and_traces_and_keeps_its_place(page, memory):
    trace = 'Traceback (most recent call last):\n  File "app.py", line 1\nKeyError: 7'
    said = [user(f"Step {number} is done.", timestamp=f"2026-03-02T12:{number:02}:00Z") for number in range(55)]
    said += [user(f"It broke:\n{trace}\nWhy?", timestamp="2026-03-04T12:00:00Z")]
    said += [
        user(f"Step {number} is done.", timestamp=f"2026-03-04T12:{number - 55:02}:00Z") for number in range(56, 99)
    ]
    memory.settings.update({"keepConversations": True, "autoExtract": False})
    memory.ingest(said)
    page.open(f"conversation/{memory.conversations()[0].id}/55")
    expect(page.locator(".day")).to_have_text(["Wednesday, March 4, 2026"])
    expect(page.locator("samp")).to_have_text(trace.splitlines())
    assert "mono" in page.locator("samp").first.evaluate("(line) => getComputedStyle(line).fontFamily")

    first = page.locator(".remark", has_text="Step 45 ")
    page.get_by_role("button", name="Show earlier messages").scroll_into_view_if_needed()
    place = first.bounding_box()["y"]
    press(page, "Show earlier messages")
    expect(page.locator(".remark")).to_have_count(80)
    assert first.bounding_box()["y"] == pytest.approx(place, abs=2)
    go(page, "History")
    expect(page.locator("h1")).to_have_text("History")
    page.go_back()
    expect(page.locator(".remark")).to_have_count(80)
    assert first.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_the_way_back_from_the_reader_leads_to_the_same_place_in_the_list(page, memory):
    memory.settings.update({"keepConversations": True, "autoExtract": False})
    for number in range(15):
        memory.session(f"s{number}").record([user(f"Talk number {number}.")])
    page.open("conversations")
    oldest = page.locator("a.line", has_text="Talk number 0.")
    oldest.click()
    page.locator(".back a").click()
    expect(oldest).to_be_in_viewport()
    expect(oldest).to_be_focused()


def test_a_review_card_has_its_date_and_leads_to_its_conversation(page, memory, model):
    memory.settings.set("keepConversations", True)
    memory.note("Prefers npm.")
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    page.open("review")
    expect(page.locator(".inbox time")).to_have_attribute("datetime", memory.review.list()[0].to_dict()["time"])
    press(page, "Open the conversation")
    expect(page.locator(".remark[aria-current] mark")).to_contain_text("I switched to pnpm")


def test_a_review_item_stays_until_it_is_dealt_with_by_one_key(page, memory, model, audit):
    tool, home = (memory.note(text).entry for text in ("Prefers npm.", "Lives in Tartu."))
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    reword(memory, model, "Tartu", "Lives in Graz.", "I moved to Graz.")
    memory.edit(tool.id, tags=["node"])
    for number in range(11):
        memory.edit(home.id, imp=1 + number % 2)
    page.open()
    page.locator("#notices").get_by_role("link", name="Review").click()
    items = page.locator(".inbox > li")
    expect(items).to_have_count(2)
    expect(items.filter(has_text="Prefers pnpm.").locator(".evidence")).to_contain_text("I switched to pnpm.")
    audit()
    items.filter(has_text="Prefers pnpm.").focus()
    page.keyboard.press("r")
    expect(items).to_have_count(1)
    expect(items).to_be_focused()
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing waits for you.")).to_be_visible()
    assert texts(memory.list()) == ["Prefers npm.", "Lives in Graz."]


def test_held_items_are_accepted_or_rejected_all_at_once(page, memory, model):
    def propose(*facts):
        say(memory, " ".join(f"I {fact}." for fact in facts))
        model.will(lambda prompt: prompt.keep(*(f"- [new] I {fact}. <!-- said=I {fact} -->" for fact in facts)))
        memory.rewrite()
        expect(page.locator(".inbox > li")).to_have_count(len(facts))

    memory.settings.set("approve", True)
    page.open("review")
    propose("keep bees", "play the cello")
    page.keyboard.press("Shift+R")
    expect(page.get_by_text("Nothing waits for you.")).to_be_visible()
    propose("grow quinces", "live in Tartu")
    assert memory.list() == []
    page.keyboard.press("Shift+A")
    expect(page.get_by_text("Nothing waits for you.")).to_be_visible()
    assert texts(memory.list()) == ["I grow quinces.", "I live in Tartu."]
