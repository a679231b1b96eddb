"""No click in the page loses or changes more than it says."""

import re

import pytest
from helpers import assistant, contents, repository, texts, user
from PIL import Image
from playwright.sync_api import expect
from web.browsing import entry, go, press
from web.talking import KEY, reword, say


def edit(page, text):
    press(entry(page, text), "Edit")
    return page.locator(".editing")


def save(page):
    press(page.locator(".editing"), "Save")
    expect(page.locator(".editing")).to_have_count(0)


def test_keep_both_keeps_texts_that_differ_by_a_sign(page, memory):
    blood = memory.note("Blood type is A.").entry
    page.open()
    editor = edit(page, "Blood")
    editor.get_by_label("Text").fill("Blood type is B+.")
    memory.edit(blood.id, "Blood type is B-.")
    press(editor, "Save")
    press(editor, "Keep both")
    expect(editor).to_have_count(0)
    assert texts(memory.list()) == ["Blood type is B-.", "Blood type is B+."]


def test_saving_keeps_what_was_changed_elsewhere_meanwhile(page, memory):
    bees = memory.note("Keeps bees.", tags=["garden", "old"]).entry
    page.open()
    editor = edit(page, "bees")
    editor.get_by_label("Text").fill("Keeps two hives of bees.")
    editor.get_by_label("Tags").fill("garden, honey")
    memory.edit(bees.id, imp=5, tags=["garden", "old", "roof"])
    save(page)
    now = memory.get(bees.id)
    assert (now.text, now.imp, now.tags) == ("Keeps two hives of bees.", 5, ("garden", "roof", "honey"))

    # Two values for one field cannot both stand, so the owner is asked.
    edit(page, "bees").get_by_label("Importance").select_option("4")
    memory.edit(bees.id, imp=1)
    press(editor, "Save")
    expect(editor.get_by_role("img", name="Importance 1 of 5")).to_be_visible()
    assert memory.get(bees.id).imp == 1
    press(editor, "Keep mine")
    expect(editor).to_have_count(0)
    assert memory.get(bees.id).imp == 4


def test_editing_one_word_leaves_nesting_code_and_length_alone(page, memory, book):
    memory.note("Keeps bees.")
    steps = "- Deploys in steps:\n  - build\n    - twice\n\n  ```sh\n  if ready; then\n      ship  --now\n  fi\n  ```\n"
    long = f"- Recites {'a long poem, ' * 40}daily.\n"
    (book / "self.md").write_text(f"# Self\n\n{steps}{long}")
    page.open()
    for old, new in (("twice", "thrice"), ("daily", "weekly")):
        area = edit(page, old).get_by_label("Text")
        area.fill(area.input_value().replace(old, new))
        save(page)
    written = (book / "self.md").read_text()
    assert steps.replace("twice", "thrice") in written and long.replace("daily", "weekly") in written


def test_indentation_stays_as_typed_when_adding_keeping_both_and_moving(page, memory, book):
    config = "The service is set up so:\n```yaml\ndb:\n  hosts:\n    - a  # first\n  port: 5433\n```"
    steps = "To release:\n- build\n  - twice\n- ship"
    page.open()
    for text in (config, steps):
        page.get_by_label("New entry").fill(text)
        press(page, "Add")
        expect(page.get_by_label("New entry")).to_be_empty()
    editor = edit(page, "twice")
    editor.get_by_label("Text").fill(mine := steps.replace("twice", "in a clean room"))
    memory.edit(memory.list()[1].id, "Releases are automatic.")
    press(editor, "Save")
    press(editor, "Keep both")
    expect(editor).to_have_count(0)
    assert texts(memory.list()) == [config, "Releases are automatic.", mine]
    spaced = "- a  # first\n\n    port: 5433"
    (book / "user.md").write_text((book / "user.md").read_text().replace(spaced.replace("\n\n", "\n"), spaced))
    press(entry(page, "5433"), "Move")
    page.locator("dialog").get_by_label("Category").select_option("self")
    press(page.locator("dialog"), "Move")
    expect(page.locator("dialog")).to_have_count(0)
    assert spaced in (book / "self.md").read_text()


def test_an_edit_stays_its_projects_when_the_page_is_deleted_meanwhile(page, memory, book, tmp_path):
    memory.note("Ships on Fridays.", project=repository(tmp_path / "atlas", f"https://{KEY}.git"), section="Releases")
    page.refusals = [404]
    page.open(f"project/{KEY}")
    editor = edit(page, "Fridays")
    editor.get_by_label("Text").fill("Ships on Mondays.")
    (book / "atlas.md").unlink()
    press(editor, "Save")
    press(editor, "Add as a new entry")
    expect(editor).to_have_count(0)
    assert [(one.text, one.project, one.section) for one in memory.list()] == [("Ships on Mondays.", KEY, "Releases")]


@pytest.mark.parametrize(("choice", "archived"), [("Save and restore it", False), ("Save it in the archive", True)])
def test_an_entry_that_was_archived_during_its_edit_is_saved_only_after_a_notice(page, memory, choice, archived):
    bees = memory.note("Keeps bees.").entry
    page.open()
    editor = edit(page, "bees")
    editor.get_by_label("Text").fill("Keeps two hives.")
    memory.archive(bees.id)
    press(editor, "Save")
    expect(editor.locator(".conflict")).to_contain_text("was moved to the archive")
    assert memory.get(bees.id).text == "Keeps bees."
    press(editor, choice)
    expect(editor).to_have_count(0)
    assert (memory.get(bees.id).text, memory.get(bees.id).archived) == ("Keeps two hives.", archived)


def test_a_text_that_the_archive_has_comes_back_as_the_form_says(page, memory):
    tea = memory.archive(memory.note("Prefers tea.").entry.id)[0]
    page.open()
    page.get_by_label("New entry").fill("Prefers tea.")
    page.get_by_label("Category", exact=True).select_option("preferences")
    page.get_by_label("Section").fill("Drinks")
    page.get_by_label("Tags").fill("hot")
    press(page, "Add")
    expect(page.locator(".toast")).to_contain_text("Added to Preferences › Drinks.")
    now = memory.get(tea.id)
    assert (now.category, now.section, now.tags, now.archived) == ("preferences", "Drinks", ("hot",), False)


def test_a_rejection_by_mistake_can_be_undone(page, memory, model):
    memory.note("Prefers npm.")
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    memory.settings.set("approve", True)
    say(memory, "I keep bees.")
    model.will(lambda prompt: prompt.keep("- [new] I keep bees. <!-- said=I keep bees -->"))
    memory.rewrite()
    before = [(item.id, item.state) for item in memory.review.list()]
    page.open("review")
    for key, left in (("r", 1), ("Shift+R", 0)):
        expect(page.locator(".inbox > li")).to_have_count(2)
        page.keyboard.press(key)
        expect(page.locator(".inbox > li")).to_have_count(left)
        page.keyboard.press("Control+z")
    expect(page.locator(".inbox > li")).to_have_count(2)
    for key, left in (("r", 1), ("r", 0), ("Control+z", 1), ("Control+z", 2)):
        page.keyboard.press(key)
        expect(page.locator(".inbox > li")).to_have_count(left)
    expect(page.locator(".toast")).to_have_count(0)
    assert sorted((item.id, item.state) for item in memory.review.list()) == sorted(before)
    page.keyboard.press("Shift+A")
    expect(page.get_by_text("Nothing waits for you.")).to_be_visible()
    assert texts(memory.list()) == ["Prefers pnpm.", "I keep bees."]


def test_the_last_entry_of_a_projects_section_can_leave_and_come_back(page, memory, book):
    memory.note("Keeps bees.")
    (book / "projects.md").write_text(f"# Projects\n\n## Atlas\n<!-- memoir project={KEY} -->\n\n- Ships on Fridays.\n")
    page.open()
    for category, section in (("user", ""), ("projects", "Atlas")):
        press(entry(page, "Fridays"), "Move")
        page.locator("dialog").get_by_label("Category").select_option(category)
        page.locator("dialog").get_by_label("Section").fill(section)
        press(page.locator("dialog"), "Move")
        expect(page.locator("dialog")).to_have_count(0)
    assert [one.project for one in memory.list() if "Fridays" in one.text] == [KEY]


def test_a_double_click_forgets_one_entry_and_the_focus_goes_to_the_next(page, memory):
    for text in ("Keeps bees.", "Plays the cello.", "Lives in Tartu."):
        memory.note(text)
    page.open()
    entry(page, "bees").get_by_role("button", name="Forget").hover()
    page.mouse.down()
    page.mouse.up()
    expect(entry(page, "cello")).to_be_focused()
    page.mouse.down(click_count=2)  # on the next entry's button, which has moved up under the pointer
    page.mouse.up(click_count=2)
    expect(page.locator(".toast .undo")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(entry(page, "bees")).to_be_focused()
    assert texts(memory.list()) == ["Keeps bees.", "Plays the cello.", "Lives in Tartu."]


def test_a_deleted_categorys_entry_comes_back_with_its_pin_and_title(page, memory):
    name = memory.categories.create("Garden & Bees")
    memory.note("Keeps bees.", category=name, pin=True)
    page.open(f"book/{name}")
    press(page, "Delete category")
    press(page.locator("dialog"), "Delete")
    expect(page.locator("h1")).to_have_text("The book")
    go(page, "Archive")
    press(entry(page, "bees"), "Restore")
    go(page, "Garden & Bees")
    expect(entry(page, "bees")).to_contain_text("pinned")


def test_any_earlier_version_is_restored_from_why_and_from_history(page, memory, model):
    first = memory.note("Prefers npm.", tags=["node"], imp=5).entry
    reword(memory, model, "npm", "Prefers yarn.", "I switched to yarn.")
    second = memory.edit(first.id, tags=["tools"], imp=2)
    reword(memory, model, "yarn", "Prefers pnpm.", "I switched to pnpm.")
    page.open()
    press(entry(page, "pnpm"), "Why it is here")
    press(page.locator(".past", has=page.locator("del", has_text="npm")), "Restore")
    expect(entry(page, "Prefers npm.")).to_contain_text("tools")
    assert memory.get(first.id) == first._replace(tags=("tools",), imp=2)
    go(page, "History")
    taken_back = page.locator(".change", has=page.locator("ins", has_text="yarn"))
    expect(taken_back.get_by_role("button")).to_have_text(["Undo", "Why?"])
    press(page.locator(".change", has=page.locator("ins", has_text="pnpm")), "Restore")
    expect(page.locator(".change").first.locator("ins")).to_have_text("yarn")
    assert memory.get(first.id) == second


def test_a_malformed_number_changes_nothing_and_back_to_default_can_be_undone(page, memory):
    memory.settings.set("budgetTokens", 900)
    page.refusals = [400]
    page.open("settings")
    row = page.locator(".setting", has_text="Tokens with each message")
    for slip in ("1e", "12-3", ""):
        row.locator("input").fill(slip)
        page.keyboard.press("Enter")
        expect(row.locator(".error")).to_have_text("Not saved. Enter a whole number from 120 to 2000.")
        assert memory.settings["budgetTokens"] == 900
    press(row, "Back to default")
    expect(row.locator("input")).to_have_value("400")
    press(page.locator(".toast"), "Undo")
    expect(row.locator("input")).to_have_value("900")
    assert memory.settings["budgetTokens"] == 900


def test_a_limit_that_deletes_conversations_is_confirmed_first_however_it_is_typed(page, memory, book):
    memory.settings.set("keepConversations", True)
    memory.ingest([user("How are my bees?"), assistant("Well.")])
    [kept] = book.glob("conversations/**/*.md")
    kept.write_text(re.sub(r"stored=[\d-]+", "stored=2020-01-01", kept.read_text()))
    page.open("settings")
    days = page.get_by_role("textbox", name="Days to keep each")
    for typed, answer, stored in (("30", "Cancel", 0), (" ３０", "Cancel", 0), ("３０", "Save", 30)):
        assert len(memory.conversations()) == 1
        days.fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("dialog")).to_contain_text(re.compile("more than 30 days ago.* 1 would be deleted now"))
        press(page.locator("dialog"), answer)
        expect(page.locator("dialog")).to_have_count(0)
        expect(days).to_have_value(str(stored))
        assert memory.settings["conversationDays"] == stored
    assert memory.conversations() == []


def test_resetting_a_voice_or_removing_its_picture_can_be_undone(page, memory, book, tmp_path):
    Image.new("RGB", (40, 30), "teal").save(picture := tmp_path / "face.png")
    memory.companion.set_avatar("child", picture.read_bytes())
    mine = memory.companion.change("child", name="Moby", style="Speaks in limericks.")
    page.open("companion")
    child = page.locator(".shell").first
    press(child, "Back to default")
    press(page.locator(".toast"), "Undo")
    expect(child.get_by_label("Name")).to_have_value("Moby")
    assert memory.companion.shells()[0] == mine
    press(child, "Remove picture")
    press(page.locator(".toast"), "Undo")
    expect(child).to_contain_text("Its own picture")
    assert contents(book, "avatars/*") == {"avatars/child": picture.read_bytes()}


@pytest.mark.parametrize(("typed", "chosen"), [("daxiang", "大象"), ("にほん", "日本")])
def test_enter_and_escape_during_composition_belong_to_the_input_method(page, memory, typed, chosen):
    memory.note("Keeps bees.")
    page.open()
    tools, writes = page.context.new_cdp_session(page), []
    page.on("request", lambda request: request.method == "GET" or writes.append(request.url))

    def compose(key):
        tools.send("Input.imeSetComposition", {"text": typed, "selectionStart": 0, "selectionEnd": 0})
        tools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
        tools.send("Input.insertText", {"text": chosen})

    area = edit(page, "bees").get_by_label("Text")
    compose("Enter")
    compose("Escape")
    expect(area).to_have_value(f"Keeps bees.{chosen}{chosen}")
    page.get_by_label("New entry").focus()
    compose("Enter")
    page.keyboard.type("!\n")
    expect(page.locator(".toast")).to_contain_text("Added")
    assert len(writes) == 1 and texts(memory.list()) == ["Keeps bees.", f"{chosen}!"]
