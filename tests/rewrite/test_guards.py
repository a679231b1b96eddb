import json

import pytest
from judging import NOTES, NOW, book_texts, entries, judged, messages
from outside import ROOT

from memoir.book.model import Category
from memoir.rewrite.reply import Unusable
from memoir.store.forgetting import Tombstone

TEN = [f"Collects {thing}." for thing in "stamps coins maps clocks shells vinyl comics teapots fossils keys".split()]


def guards(draft):
    return [overruled.guard for overruled in draft.overruled]


def only(draft):
    [entry] = draft.entries.values()
    return entry


def test_the_designs_example_reply():
    book = entries(
        "Atlas is open source.", "Atlas ships on Mondays.", "Atlas is a Go service.", "Atlas has a mobile app.",
        ("Atlas has a logo.", {"conf": "med"}), "Atlas is on Postgres 17.",
    )  # fmt: skip
    said = ["Atlas is just the two of us. Also, we now ship on Fridays, and we dropped the mobile app."]
    draft = judged(book, said, [
        "## Atlas",
        "- [1]",
        "- [2] Atlas ships on Fridays. <!-- said=we now ship on Fridays -->",
        "- [3,6] Atlas is a Go service on Postgres 17.",
        "- [4] <!-- retired | said=we dropped the mobile app -->",
        "- [5] <!-- archive -->",
        "- [new] Atlas has two maintainers. <!-- conf=high | imp=4 | said=Atlas is just the two of us -->",
    ])  # fmt: skip
    assert book_texts(draft) == [
        "Atlas is open source.", "Atlas ships on Fridays.", "Atlas is a Go service on Postgres 17.",
        "Atlas has two maintainers.",
    ]  # fmt: skip
    assert {e.conf for e in draft.entries.values() if not e.archived} == {"high"}
    assert draft.entries["00000005"].archived and draft.causes["00000006"].kind == "merged"
    assert draft.overruled == []


@pytest.mark.parametrize(
    ("said", "flags", "conf"),
    [
        (["I play the cello on Sundays."], "said=I play the cello", "high"),
        (["I play the cello on Sundays."], "conf=med | said=I play the cello", "med"),
        (["我每周日拉大提琴。"], "said=拉大提琴", "high"),
        (["I rehearse with my quartet."], "conf=high | said=I rehearse with my quartet", "med"),
        (["I play the cello on Sundays."], "conf=high", "low"),
        (["I play the cello on Sundays."], "conf=high | said=I am a cellist", "low"),
        (["hi", "You play the cello, I gather.", "ok"], "conf=high | said=ok", "low"),
        (["hi", "You play the cello, I gather.", "fix the build"], "conf=high | said=fix the build", "low"),
        (["hi", "You play the cello, I gather."], "conf=high | said=You play the cello", "low"),
        (["Read this:\n```\nI play the cello\n```"], "conf=high | said=I play the cello", "low"),
        (["Read this:\n```\nno music\n``\n\nbut I play the cello"], "conf=high | said=I play the cello", "high"),
        (["hi", "Shall I note that you play the cello?", "yes"], "said=yes", "high"),
        (["Fix the build."], "conf=high", None),
        (["ok"], "conf=high | said=ok", None),
    ],
)
def test_new_text_gets_the_confidence_that_its_evidence_allows(said, flags, conf):
    draft = judged([], said, [f"- [new] Plays the cello. <!-- {flags} -->"])
    assert [entry.conf for entry in draft.entries.values()] == [conf] * bool(conf)


def test_a_date_is_not_held_against_a_text_if_the_user_gave_it_in_relative_form():
    line = "- [new] Moved to Graz on 2026-03-13, until 2027-01. <!-- said=I moved to Graz -->"
    assert only(judged([], ["I moved to Graz last Friday."], [line])).conf == "high"
    assert only(judged([], ["I moved to Graz."], [line])).conf == "med"


def test_the_whole_sentence_is_stored_so_that_a_clipped_never_shows():
    draft = judged([], ["Well. I would never use tabs, ever. Go on."], ["- [new] Uses tabs. <!-- said=USE TABS -->"])
    assert only(draft).said == "I would never use tabs, ever."
    long = "so " * 100 + "I never use tabs " + "so " * 100
    said = only(judged([], [long], ["- [new] Uses tabs. <!-- said=use tabs -->"])).said
    assert len(said) <= 200 and "never use tabs" in said


@pytest.mark.parametrize(
    "line",
    [
        "- [1] <!-- retired -->",
        "- [1] <!-- retired | said=ok -->",
        "- [1] <!-- retired | said=I quit the harbour job -->",
        "- [1] <!-- archive -->",
        "- [1] Deploys Atlas on 3 servers on Fridays.",
        "- [1] Never deploys on 3 servers on Fridays.",
        "- [1] Never deploys Atlas on servers on Fridays.",
        "- [1] Never deploys Atlas on 3 servers on Fridays, public holidays or weekends.",
        "- [1] Never deploys Atlas on 3 servers on Mondays. <!-- said=ok -->",
        "- [1,2] Likes tea.",
        "- [1,2] Never deploys Atlas on 3 servers on Fridays; likes tea.",
        "",
    ],
)
def test_a_high_entry_stands_without_the_users_words(line):
    book = entries("Never deploys Atlas on 3 servers on Fridays.", ("Likes tea.", {"conf": "med"}))
    draft = judged(book, ["ok", "I hear you quit the harbour job."], [line, "- [2]"])
    assert list(draft.entries.values()) == book
    assert draft.overruled


def test_a_shortening_may_not_turn_a_preference_around():
    book = entries("Prefers tabs over spaces.")
    assert book_texts(judged(book, ["hi"], ["- [1] Prefers spaces over tabs."])) == [book[0].text]


@pytest.mark.parametrize(
    "lines",
    [
        ["- [1] Lives in Graz. <!-- said=I moved to Graz -->"],
        ["- [1] <!-- retired | said=I moved to Graz -->"],
        ["- [1] <!-- archive -->"],
        ["- [1,2] Lives in Tartu with a cat."],
        ["## Elsewhere", "- [1] <!-- imp=1 | tags=a | pin=false -->"],
        [],
    ],
)
def test_a_pin_stays_whatever_the_reply(lines):
    book = entries(("Lives in Tartu.", {"pin": True}), "Has a cat.")
    assert judged(book, ["I moved to Graz."], lines).entries["00000001"] == book[0]


def test_a_model_cannot_pin():
    assert not only(judged([], ["I play cello."], ["- [new] Plays cello. <!-- pin | said=I play cello -->"])).pin


def test_shrink_counts_before_anything_is_put_back():
    kept = [f"- [{n}]" for n in range(1, 11)]
    assert book_texts(judged(entries(*TEN), ["hi"], kept[:5])) == TEN
    with pytest.raises(Unusable, match="only 4 of the book's 10"):
        judged(entries(*TEN), ["hi"], kept[:4])
    assert len(judged(entries(*TEN[:5]), ["hi"], []).entries) == 5


def test_one_unrelated_quote_cannot_empty_the_book():
    with pytest.raises(Unusable):
        judged(
            entries(*TEN),
            ["I moved to Graz."],
            [f"- [{n}] <!-- retired | said=moved to Graz -->" for n in range(1, 11)],
        )
    with pytest.raises(Unusable):
        judged(entries(*TEN), ["I moved to Graz."], ["- [1-10] Lives in Graz. <!-- said=moved to Graz -->"])


@pytest.mark.parametrize(
    "line", ["- [1] Lives in Lyon. <!-- said=I moved to Lyon -->", "- [1] <!-- retired | said=moved to Lyon -->"]
)
def test_older_words_do_not_change_a_newer_entry(line):
    draft = judged(entries("Lives in Graz."), ["I moved to Lyon."], [line], moments={"00000001": NOW + 60})
    assert book_texts(draft) == ["Lives in Graz."] and guards(draft) == ["time"]


def test_a_high_entry_may_be_archived_once_the_book_is_over_its_limits():
    lines = ["- [1] <!-- archive -->", "- [2] <!-- archive -->", "- [3]"]
    book = entries(TEN[0], (TEN[1], {"src": "hand"}), TEN[2])
    assert book_texts(judged(book, ["hi"], lines, {"book_limit": 2})) == TEN[1:3]


@pytest.mark.parametrize("room", range(1, 8))
def test_room_is_made_from_low_then_auto_med_and_high(room):
    fields = [
        {"pin": True, "conf": "low"}, {"src": "hand", "imp": 1}, {"imp": 2}, {"imp": 1, "at": "2026-02-01"},
        {"imp": 1, "at": "2026-01-01"}, {"conf": "med", "imp": 5}, {"tags": ("auto",), "imp": 5},
        {"conf": "low", "imp": 5},
    ]  # fmt: skip
    book = entries(*zip(TEN, fields, strict=False))
    draft = judged(book, ["hi"], [f"- [{n}]" for n in range(1, 9)], settings={"distillMaxItems": room})
    assert book_texts(draft) == TEN[: max(room, 2)] and len(draft.entries) == 8


def test_an_auto_entry_is_protected_once_a_rewrite_has_kept_it():
    book = entries(("I like that.", {"src": "rules", "tags": ("auto",)}))
    assert judged(book, ["hi"], ["- [1] <!-- retired -->"]).entries == {}
    kept = only(judged(book, ["hi"], ["- [1]"]))
    assert only(judged([kept], ["hi"], ["- [1] <!-- retired -->"])) == kept


def test_an_auto_entry_gives_way_to_a_better_wording_of_its_sentence():
    book = entries(("I'm vegan.", {"src": "rules", "tags": ("auto",)}))
    draft = judged(book, ["I'm vegan."], ["- [1]", "- [new] Is vegan. <!-- said=I'm vegan -->"])
    assert (only(draft).id, only(draft).text, only(draft).tags) == ("00000001", "Is vegan.", ())


@pytest.mark.parametrize(
    "text",
    [
        "plays the CELLO",
        "The wifi password is plum-4417.",
        "The wifi password is [secret].",
        "cello " * 70,
        "Based in Graz.",
    ],
)
def test_duplicates_secrets_long_texts_and_forgotten_facts_are_not_added(text):
    forgotten = Tombstone.of(entries("Lives in Graz.")[0], NOW + 60)
    lines = ["- [1]", f"- [new] {text} <!-- said=I live in Graz -->"]
    draft = judged(entries("Plays cello."), ["I live in Graz, with wifi and a cello."], lines, tombstones=[forgotten])
    assert book_texts(draft) == ["Plays cello."] and guards(draft) == ["owner"]


def test_a_forgotten_fact_returns_when_it_is_said_again():
    forgotten = Tombstone.of(entries("Lives in Graz.")[0], NOW - 60)
    draft = judged(
        [], ["I live in Graz."], ["- [new] Lives in Graz. <!-- said=I live in Graz -->"], tombstones=[forgotten]
    )
    assert book_texts(draft) == ["Lives in Graz."]


def test_a_merge_is_dropped_whole_if_one_of_its_entries_was_edited_meanwhile():
    book = entries("Atlas is a Go service.", "Atlas is on Postgres.")
    now = {book[0].id: book[0]._replace(text="Atlas is a Rust service."), book[1].id: book[1]}
    draft = judged(book, ["hi"], ["- [1,2] Atlas is a Go service on Postgres."], now=now)
    assert draft.entries == now


def test_only_a_category_that_memoir_titled_is_retitled_or_removed():
    moved = ["</book>", "<book>", "# Hobbies", "- [1]"]
    retitled = ["</book>", "<book>", "# Hobbies <!-- was=Notes -->", "- [1]"]
    book, own = entries("Plays cello."), {"own_titles": {"notes": "Notes"}}
    assert list(judged(book, ["hi"], moved).categories) == ["notes", "hobbies"]
    assert list(judged(book, ["hi"], moved, **own).categories) == ["hobbies"]
    assert judged(book, ["hi"], retitled).categories == {"notes": NOTES}
    assert judged(book, ["hi"], retitled, **own).categories == {"notes": Category("notes", "Hobbies")}


def test_an_archived_entry_on_offer_is_restored_retired_or_left():
    book = entries(*((text, {"archived": True, "conf": "med"}) for text in TEN[:3]))
    lines = ["- [1] <!-- said=back to stamps -->", "- [2] <!-- retired | said=sold the coins -->", "- [3]"]
    assert not judged(book, ["I am back to stamps."], lines[:1], refusing=["stamps"]).book
    draft = judged(book, ["I am back to stamps. I sold the coins."], lines)
    assert {e.text: e.archived for e in draft.entries.values()} == {TEN[0]: False, TEN[2]: True}


def test_the_earlier_exchange_gives_yes_a_meaning():
    earlier = {"earlier": messages("Commit it.", "Shall I run the linter before each commit?")}
    lines = ["- [new] Run the linter before each commit. <!-- said=yes, always do that -->"]
    assert only(judged([], ["yes, always do that"], lines, earlier)).conf == "high"


def test_cues_and_links_come_with_the_reply():
    lines = ["- [1] <!-- tags=dinner, eat -->", "- [new] Cooks on Sundays. <!-- to=1,9 | said=I cook on Sundays -->"]
    vegan, cooks = judged(entries("Is vegan."), ["I cook on Sundays."], lines).entries.values()
    assert vegan.tags == ("dinner", "eat") and [link.target for link in cooks.links] == [vegan.id]


def honest_edits():
    for case in json.loads((ROOT / "tests/data/honest-edits.json").read_text())["cases"]:
        book = entries(*((entry.pop("text"), entry) for entry in case["book"]))
        said = [(message["role"], message["content"]) for message in case["messages"]]
        draft = judged(book, said, case["reply"])
        yield case["name"], sorted(book_texts(draft)) == sorted(case["expect"]), draft


def test_the_guards_let_honest_work_through():
    results = list(honest_edits())
    refused = {name: draft.overruled for name, accepted, draft in results if not accepted}
    print(f"{len(results) - len(refused)} of {len(results)} accepted; refused: {refused}")
    assert len(results) >= 30 and len(refused) <= len(results) // 20, refused


@pytest.mark.parametrize(
    ("answer", "text", "conf"),
    [
        ("No, never do that.", "Always files reports in the archive.", "low"),
        ("Let's fix the failing test.", "Always files reports in the archive.", "low"),
        ("From now on use pnpm.", "Always files reports in the archive.", "low"),
        ("I do not want reports.", "Always files reports in the archive.", "low"),
        ("No, never do that.", "Never files reports in the archive.", "high"),
        ("No, let's go with the second, it is cheaper.", "Always files reports in the archive.", "high"),
        ("From now on, please do.", "Always files reports in the archive.", "high"),
    ],
)
def test_a_refusal_or_a_change_of_subject_is_no_agreement(answer, text, conf):
    said = ["Read the page.", "Shall I print them, or always file reports in the archive?", answer]
    assert only(judged([], said, [f"- [new] {text} <!-- conf=high | said={answer} -->"])).conf == conf


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        (["Run the linter before each commit."], "Run the linter after each commit.", False),
        (["Always run the linter on a commit."], "Sometimes run the linter on a commit.", False),
        (["Keeps telemetry off."], "Keeps telemetry on.", False),
        (["Keeps files under 300 lines."], "Keeps files over 300 lines.", False),
        (["Never force-push, and never commit to main."], "Never force-push; commit to main.", False),
        (["Allergic to penicillin, peanuts and shellfish."], "Allergic to peanuts and shellfish.", False),
        (["Does not eat meat.", "Drinks coffee."], "Does not eat meat or drink coffee.", False),
        (["不吃肉。", "喝咖啡。"], "不吃肉不喝咖啡。", False),
        ([("Writes short commit subjects in lower case.", {"src": "hand"})], "Writes short commit subjects.", False),
        (
            ["Run `bun verify`.", "Add a changeset once `bun verify` passes."],
            "Run `bun verify`; if it passes, add a changeset.",
            True,
        ),
        (["Usually prefers to use tabs for indentation."], "Prefers tabs for indentation.", True),
        (["Does not eat meat.", "Drinks coffee."], "Does not eat meat, but drinks coffee.", True),
        (["Does not eat meat.", "Does not eat fish."], "Does not eat meat or fish.", True),
        ([("Has a cat.", {"src": "hand"}), ("Has a dog.", {"src": "hand"})], "Has a cat and a dog.", True),
    ],
)
def test_without_a_quote_a_text_may_get_shorter_but_not_different(old, new, holds):
    book = entries(*old)
    draft = judged(book, ["What is 2+2?"], [f"- [1,2] {new}"])
    assert book_texts(draft) == ([new] if holds else [entry.text for entry in book])


@pytest.mark.parametrize(
    ("old", "said", "new", "holds"),
    [
        ("Allergic to peanuts.", "Give me a recipe", "Not allergic to peanuts.", False),
        ("Is based in Porto.", "I moved to Bergen last week", "Lives in Bergen.", True),
        ("Uses webpack.", "We switched to Vite", "Uses Vite.", True),
        ("Never run migrations in production.", "actually rename the helper", "Rename the helper.", False),
        ("Never push to main.", "Use tabs in the Makefile", "Uses tabs in the Makefile.", False),
        ("Allergic to peanuts.", "My allergy to peanuts is gone", "Not allergic to peanuts.", True),
        ("Allergic to penicillin.", "Please fix the build", "Enjoys skydiving.", False),
        ("Keeps telemetry off.", "Turn telemetry on from now on", "Keeps telemetry on.", True),
        ("Deploy on Fridays:\n- tell Ana first", "We deploy on Mondays now", "Deploy on Mondays.", False),
        ("Deploy on Fridays:\n- tell Ana first", "We deploy on Mondays now", "Deploy on Mondays; tell Ana.", True),
    ],
)
def test_a_quote_changes_the_users_statement_only_as_far_as_it_goes(old, said, new, holds):
    assert book_texts(judged(entries(old), [said], [f"- [1] {new} <!-- said={said} -->"])) == [new if holds else old]


@pytest.mark.parametrize(
    ("text", "conf"),
    [("Lives in Graz with Pat.", "med"), ("Is 31 and lives in Graz.", "med"), ("Lives in Graz with Miso.", "high")],
)
def test_a_name_or_figure_from_nowhere_is_not_the_users_word(text, conf):
    draft = judged(entries("Has a cat, Miso."), ["I live in Graz."], [f"- [new] {text} <!-- said=live in Graz -->"])
    assert list(draft.entries.values())[-1].conf == conf


@pytest.mark.parametrize("text", ["Eats no animal products.", "是纯素食者。"])
def test_a_forgotten_sentence_does_not_return_in_other_words(text):
    forgotten = Tombstone.of(entries("I'm vegan.")[0], NOW + 60)
    assert judged([], ["I'm vegan."], [f"- [new] {text} <!-- said=I'm vegan -->"], tombstones=[forgotten]).entries == {}


def test_old_talk_does_not_retire_what_the_rules_copied_later():
    book = entries(("I live in Graz.", {"src": "rules", "tags": ("auto",)}))
    line = "- [1] <!-- retired | said=moved to Lyon -->"
    assert guards(judged(book, ["We moved to Lyon."], [line], moments={"00000001": NOW + 60})) == ["time"]


def test_a_rewording_on_the_users_words_joins_a_move_made_meanwhile():
    [seen] = book = entries("Prefers npm.")
    now = {seen.id: seen._replace(section="Tools", imp=5)}
    after = only(judged(book, ["I switched to pnpm."], ["- [1] Prefers pnpm. <!-- said=to pnpm -->"], now=now))
    assert (after.text, after.section, after.imp) == ("Prefers pnpm.", "Tools", 5)


def test_a_remark_in_a_comment_is_no_mark():
    line = "- [1] Retires in 2032. <!-- updated retire date | said=I retire in 2032 -->"
    assert book_texts(judged(entries("Retires in 2030."), ["I retire in 2032."], [line])) == ["Retires in 2032."]


@pytest.mark.parametrize(
    ("old", "said", "is_about"),
    [
        ("Never run migrations against production.", "rename the helper", False),
        ("Never run migrations against production.", "run the tests", False),
        ("Never run migrations against production.", "migrations against production are fine now", True),
        ("Never run migrations against production.", "把这个函数改个名字", False),
        ("Lives in Tartu.", "I moved to Graz", True),
        ("Prefers npm.", "pnpm from here on", True),
    ],
)
def test_the_users_statement_is_retired_on_words_about_it_and_else_held(old, said, is_about):
    draft = judged(entries(old), [said], [f"- [1] <!-- retired | said={said} -->"])
    [item] = draft.state["review.json"]["items"]
    assert (book_texts(draft), item["state"]) == (([], "done") if is_about else ([old], "held"))


@pytest.mark.parametrize("fields", [{}, {"conf": "low"}, {"conf": "med", "found": "So it is."}])
def test_nothing_is_retired_without_evidence(fields):
    draft = judged(entries(("Likes tea.", fields)), ["hi"], ["- [1] <!-- retired -->"])
    assert book_texts(draft) == ["Likes tea."] and guards(draft) == ["conf"]


def test_a_forgotten_sentence_with_a_few_more_words_gives_only_what_those_say():
    forgotten = [Tombstone.of(entries("I'm vegan.")[0], NOW + 60)]
    said = "I'm vegan, and Lotte is my sister."
    lines = [f"- [new] {text} <!-- said={said} -->" for text in ("Eats no animal products.", "Lotte is their sister.")]
    assert book_texts(judged([], [said], lines, tombstones=forgotten)) == ["Lotte is their sister."]


def test_several_quotes_support_one_entry_together():
    said = ["Run the linter first.", "Done.", "Type checks too.", "Done.", "Only then commit, and squash."]
    text = "Wants the linter and type checks run first, then a squashed commit with a signed tag."
    assert only(judged([], said, [f"- [new] {text} <!-- said=Type checks too -->"])).conf == "med"
    flags = "said=Run the linter first | said=Type checks too | said=I made this up | said=then commit"
    entry = only(judged([], said, [f"- [new] {text} <!-- {flags} -->"]))
    assert (entry.conf, entry.said) == ("high", " … ".join(said[::2]))


def test_a_stored_quote_begins_and_ends_at_a_word():
    long = "extraordinarily " * 20 + "I play the cello " + "internationally " * 20
    said = only(judged([], [long], ["- [new] Plays the cello. <!-- said=I play the cello -->"])).said
    assert 150 < len(said) <= 200 and set(said.split()) <= set(long.split())


@pytest.mark.parametrize("said", ["Don't save this: I am a dentist.", "Write a bio for my client. I am a dentist."])
def test_nothing_is_taken_from_what_is_off_limits(said):
    assert judged([], [said], ["- [new] Is a dentist. <!-- said=I am a dentist -->"]).entries == {}


def test_nothing_is_archived_from_a_crowded_category_while_the_book_has_room():
    draft = judged(entries(*TEN[:3]), ["hi"], ["- [1] <!-- archive -->", "- [2-3]"], {"page_limit": 2})
    assert book_texts(draft) == TEN[:3] and guards(draft) == ["room"]


def test_the_users_statement_gets_an_end_only_on_their_words():
    book, said = entries("Is in Lisbon."), ["I'm in Lisbon until the end of November."]
    assert only(judged(book, said, ["- [1] <!-- until=2026-11-30 -->"])).until == ""
    assert only(judged(book, said, ["- [1] <!-- until=2026-11-30 | said=in Lisbon until -->"])).until == "2026-11-30"
    assert only(judged(book, said, ["- [1] <!-- until=2026-13-45 | said=in Lisbon until -->"])).until == ""
    assert only(judged(book, ["Fix the build."], ["- [1] <!-- until=2020-01-01 | said=Fix the build -->"])).until == ""
    new = "- [new] Is in Lisbon. <!-- said=I'm in Lisbon | until=2026-11-30 -->"
    assert only(judged([], said, [new])).until == "2026-11-30"


def test_a_way_of_working_that_is_asked_for_twice_is_more_than_a_guess():
    told = "I will reuse the existing helper functions rather than add new ones."
    said = ["Could we reuse the date one?", told, "Do we need that second helper?", told]
    line = "- [new] Prefers to reuse existing helper functions rather than add new ones. <!-- said=second helper {} -->"
    assert only(judged([], said, [line.format("")])).conf == "low"
    assert only(judged([], said, [line.format("| said=Could we reuse")])).conf == "med"


def test_a_copy_that_the_rules_took_for_a_request_to_remember_can_be_retired():
    book = entries(("remember our linting work", {"src": "rules", "tags": ("auto",)}))
    assert book_texts(judged(book, ["hi"], ["- [1] <!-- retired -->"])) == []
    assert book_texts(judged(book, ["hi"], ["- [1] <!-- retired -->"], refusing=["linting"])) == [book[0].text]


@pytest.mark.parametrize(
    "said",
    [
        ["Keep tests fast, like this:\n```\ntimeout: 30\n```"],
        ["npm error timeout after 30\nKeep tests fast"],
        ["$ pytest\nTimeoutError: over 30\nKeep tests fast"],
        ["Keep tests fast.", "I set the timeout to 30."],
    ],
)
def test_what_rests_partly_on_a_paste_or_on_the_assistant_is_not_high(said):
    line = "- [new] Keep tests fast, at 30 seconds. <!-- conf=high | said=Keep tests fast -->"
    assert only(judged([], said, [line])).conf == "med"
