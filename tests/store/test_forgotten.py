"""Which texts restate a forgotten entry, and which are another fact."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoir.book.model import Entry
from memoir.store.forgetting import Forgotten, Tombstone, _restates, forgotten, parse_tombstones
from memoir.store.layout import Layout
from memoir.text.message import digest
from memoir.text.words import key_words

THEN = 1000.0
SAME = [
    ("The seed script is idempotent.", "The seed script is idempotent, so run it again."),
    ("Tests run with `make test`.", "Run the tests with make test, see `Makefile`."),
    ("Never deploy on Fridays.", "Don't deploy on Fridays."),
    ("Never use mocks in unit tests.", "Mocks are never used in unit tests."),
    ("Avoids red meat.", "I don't eat red meat."),
    ("Is allergic to penicillin.", "No penicillin, I'm allergic."),
    ("Is allergic to penicillin.", "Don't forget that you are allergic to penicillin."),
    ("Is allergic to penicillin.", "Do not take amoxicillin since you are allergic to penicillin."),
    ("Has had a penicillin allergy from childhood.", "Allergic to penicillin from childhood."),
    ("Sees Dr Vexley on Tuesdays.", "Your Vexley appointment is on Tuesday."),
    ("Staging runs on the Hetzner box.", "Moved staging to the Hetzner box."),
    ("Is allergic to penicillin, carries a card that says so, and wears a bracelet.", "I am allergic to penicillin."),
    ("I am allergic to penicillin.", "My penicillin allergy came up at the doctor today."),
    ("喜欢喝黑咖啡", "我特别喜欢喝黑咖啡"),
]
OTHER = [
    ("The seed script is idempotent.", "The seed script is not idempotent."),
    ("The seed script is idempotent.", "The seed script is no longer idempotent."),
    ("The seed script isn't idempotent.", "The seed script is idempotent."),
    ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ("Telemetry is on in CI.", "Telemetry is off in CI."),
    ("The build cache is enabled in CI.", "The build cache is disabled in CI."),
    ("Tests run with `make test`.", "Tests run with `cargo test`."),
    ("Tests run with make test.", "Tests run with cargo test."),
    ("Delete merged branches with `git branch -d`.", "Delete merged branches with `git branch -D`."),
    ("The dev server listens on port 8080.", "The dev server listens on port 3000 by default."),
    ("Sees Dr Vexley on Tuesdays.", "Sees Dr Vexley on Fridays."),
    ("Uses the staging database.", "Uses the production database."),
    ("Uses the staging database.", "We use a database for each tenant."),
    ("Uses the staging database.", "The staging server uses nginx."),
    ("Uses the staging database.", "Use a database transaction when staging the upload."),
    ("Uses the staging database.", "The staging server uses a different database than prod."),
    ("Thinks that the support of family and friends is a great help in hard times.", "Great support!"),
    ("种子脚本是幂等的", "种子脚本不是幂等的"),
]


def forgetting(text, **fields):
    """Through its line in the file."""
    return parse_tombstones([Tombstone.of(Entry("aa", text, "user", **fields), THEN).to_line()]).values()


def line_of_the_last_release(id, text, moment):
    return " ".join([id, f"{moment:.3f}", *sorted(digest(id, word, size=3) for word in key_words(text))])


@pytest.mark.parametrize(("fact", "text"), SAME)
def test_a_restatement_is_hidden_and_refused(fact, text):
    gone = Forgotten(forgetting(fact))
    assert gone.hide(text, THEN - 1, "user") == "[forgotten]"
    assert gone.refuses(fact, "", THEN + 1) and gone.refuses(text, text, THEN - 1)
    assert not gone.refuses(text, text, THEN + 1)


@pytest.mark.parametrize(("fact", "text"), OTHER)
def test_another_fact_in_like_words_is_neither(fact, text):
    gone = Forgotten(forgetting(fact))
    assert gone.hide(text, THEN - 1, "user") == text
    assert not gone.refuses(text, "", THEN + 1) and not gone.burying(Entry("bb", text, "user"))


@pytest.mark.parametrize("text", ["The staging database is slow.", "The staging database is down again."])
def test_what_may_be_chance_is_hidden_but_not_taken_for_the_fact(text):
    gone = Forgotten(forgetting("Uses the staging database."))
    assert gone.hide(text, THEN - 1) == "[forgotten]" and not gone.restated(text)


@pytest.mark.parametrize(
    "text",
    [
        "The staging database uses a different port than prod.",
        "Which database does the staging job use?",
    ],
)
def test_a_sentence_that_adds_words_of_its_own_is_not_erased(text):
    assert not Forgotten(forgetting("Uses the staging database.")).restated(text)


@pytest.mark.parametrize(
    ("fact", "news", "same"),
    [
        ("Tests run with `pytest`.", "Tests run with `pytest -n auto`.", "Run the tests with `pytest`."),
        ("Tests run with `make test`.", "Tests run with `make test -j4`.", "Tests are run with make test."),
        ("The API calls the worker.", "The worker calls the API.", "The worker is called by the API."),
        ("Uses Postgres for the queue.", "Uses Postgres for the queue and Redis too.", "The queue uses Postgres."),
        (
            "The seed script is idempotent.",
            "The seed script is idempotent, but slow on big tables.",
            "The seed script is fully idempotent.",
        ),
    ],
)
def test_a_later_finding_is_refused_only_if_it_is_no_news(fact, news, same):
    gone = Forgotten(forgetting(fact))
    assert not gone.refuses(news, "", THEN + 1) and gone.refuses(same, "", THEN + 1)


def test_one_other_word_is_the_same_fact_in_old_talk_and_another_in_a_later_finding():
    gone = Forgotten(forgetting("Timestamps are stored in local time."))
    assert gone.restated("Timestamps are saved in local time.")
    assert not gone.refuses("Timestamps are stored in universal time.", "", THEN + 1)


def test_a_projects_tombstone_reaches_no_other_project_and_a_personal_one_reaches_all():
    fact = "Tests run with `make test`."
    gone = Forgotten(forgetting(fact, project="0123abcd"), lambda key: [key, "0123abcd"] if key == "x/new" else [key])
    assert [bool(gone.restated(fact, key)) for key in ("0123abcd", "x/new", "", "x/other")] == [True, True, True, False]
    assert Forgotten(forgetting(fact)).restated(fact, "x/other")


def test_the_sentence_that_it_rested_on_is_hidden_without_the_history():
    gone = Forgotten(forgetting("Is a vegetarian.", said="I gave up meat years ago"))
    assert gone.hide("Hello. I gave up meat years ago.", THEN - 1, "user") == "Hello. [forgotten]"


def test_a_tombstone_holds_no_hash_of_a_secret():
    [one] = forgetting("The wifi password is plumtree4417.")
    assert one.has_word("wifi") and not one.has_word("plumtree4417") and not one.literals


def test_a_tombstone_of_the_last_release_works_and_learns_from_the_history(memory, book):
    fact = "The seed script is idempotent."
    id = memory.note(fact).entry.id
    memory.forget(id)
    lines = [line_of_the_last_release(*one, time.time()) for one in [(id, fact), ("purged00", "Lives in Graz.")]]
    (book / ".forgotten").write_text("\n".join(lines) + "\n")
    for ask_history in (False, True):
        gone = forgotten(Layout(book), ask_history=ask_history)
        assert gone.hide(f"I live in Graz. {fact} Bye.", 0.0) == "[forgotten] [forgotten] Bye."
    assert not gone.refuses("The seed script is not idempotent.", "", time.time())


WORDS = ["cello", "graz", "bike", "tea", "piano", "docker", "vegan", "sunday", "the", "not", "!"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join)


@given(st.lists(st.tuples(TEXTS, st.booleans()), max_size=8), TEXTS)
def test_the_lookup_finds_what_comparing_with_each_would(facts, text):
    lines = (
        line_of_the_last_release(f"b{n}", fact, THEN)
        if is_old
        else Tombstone.of(Entry(f"b{n}", fact, ""), THEN).to_line()
        for n, (fact, is_old) in enumerate(facts)
    )
    tombstones = parse_tombstones(lines).values()
    assert Forgotten(tombstones).restated(text) == [one for one in tombstones if _restates(one, text)]
