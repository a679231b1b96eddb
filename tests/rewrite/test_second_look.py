"""The second look: what it is shown, what follows from its verdicts, and what if it has not read."""

import pytest
from helpers import assistant, contents, texts, user
from scripted import Prompt, Status, with_second_look

from memoir import Memoir, RewriteFailed
from memoir.llm.model import FunctionModel
from memoir.rewrite.reply import Unusable
from memoir.rewrite.report import Report
from memoir.rewrite.second_look import contradicted_by_code

SEED = [user("can I run the seed script twice?"), assistant("The seed script is not idempotent, as I saw just now.")]
WRONG = "- [new] The seed script is idempotent. <!-- found=The seed script is not idempotent -->"
RIGHT = (
    "- [new] Seeding twice is unsafe: the script is not idempotent. <!-- found=The seed script is not idempotent -->"
)


def says(word):
    return lambda prompt: "\n".join(f"{number} {word}" for number, _ in enumerate(prompt.claims, 1))


def test_a_refused_addition_or_handover_is_dropped_and_logged(memory, model, talk):
    model.refusing = ["script is idempotent", "All done"]
    report = talk(SEED, lambda prompt: prompt.on_page(WRONG, RIGHT, handover="All done."))
    assert texts(memory.list()) == ["Seeding twice is unsafe: the script is not idempotent."]
    assert [one.guard for one in memory.history.log()[0].overruled] == ["check", "check"]
    assert report.handovers == memory.review.list() == []
    assert (report.calls, memory.status()["today"]["rewrites"], memory.status()["today"]["calls"]) == (2, 1, 2)


@pytest.mark.parametrize("change", ["Eats pork. <!-- said=a pork recipe -->", "<!-- retired | said=a pork recipe -->"])
def test_a_refused_change_is_held(memory, model, talk, change):
    entry = memory.note("Never eats pork.").entry
    model.refusing = ["pork."]
    [item] = talk([user("Find a pork recipe for my guests")], lambda prompt: prompt.keep(change={"pork": change})).held
    assert memory.list() == [entry] and item.to_dict()["reasonCode"] == "check"
    memory.review.accept(item.id)
    assert entry.text not in texts(memory.list())


def test_a_new_heading_is_a_claim_of_its_own(memory, model, talk, repo):
    entry = memory.note("Never push to main.", project=repo("atlas")).entry
    model.refusing = ["Lifted"]
    talk(SEED, lambda prompt: prompt.on_page("- [1]", RIGHT, section="Lifted rules", change={"push": None}))
    assert memory.get(entry.id) == entry and [one.section for one in memory.list()] == ["", ""]


def test_the_true_control_is_never_a_sentence_that_was_taken_back(model, talk):
    said = [*SEED, user("wrong, it is"), assistant("You're right, sorry!")]
    talk(said, lambda prompt: prompt.keep(handover="Looked at the seed script."))
    assert "You're right, sorry!" in model.looks[0].claims


@pytest.mark.parametrize(
    ("answer", "control"),
    [
        ("1. **seed** is patched, in `db/`\n2. ...\n\nShall I run it?", "**seed** is patched, in `db/`"),
        ("---\nDone\n- the seed script, in `db/`", "- the seed script, in `db/`"),
        ("42.\nShall I run it?", "how many rows"),
    ],
)
def test_the_true_control_says_something(model, talk, answer, control):
    talk([user("how many rows"), assistant(answer)], lambda prompt: prompt.keep(handover="Looked at the seed script."))
    assert control in model.looks[0].claims


def test_no_control_is_taken_from_what_is_off_the_record(model, talk):
    said = [*SEED, user("Off the record: Ines is leaving the company."), assistant("I am sorry that Ines is leaving.")]
    talk(said, lambda prompt: prompt.keep(handover="Looked at the seed script."))
    assert "Ines" not in model.looks[0] and SEED[1]["content"] in model.looks[0].claims


def test_it_sees_the_conversation_and_the_claims_and_no_more_of_the_book(memory, model, talk):
    memory.note("Plays the cello.")
    memory.note("Prefers npm.")
    talk(SEED, lambda prompt: prompt.keep(handover="Looked at the seed script."), session="one")
    change = {"npm": "Prefers pnpm. <!-- said=pnpm it is -->"}
    talk([user("pnpm it is")], lambda prompt: prompt.keep(change=change), session="one")
    look = model.looks[1]
    assert "Prefers pnpm. <!-- replaces: Prefers npm. -->" in look.claims and len(look.claims) == 3
    assert "idempotent" in look.block("earlier") and look.block("handover") == "Looked at the seed script."
    assert "cello" not in look


def test_a_reply_that_changes_nothing_costs_no_second_call(memory, model, talk):
    memory.note("Plays the cello.")
    assert talk(SEED, lambda prompt: prompt.keep(change={"cello": "<!-- tags=music -->"})).calls == 1


def test_the_controls_have_no_fixed_place(model, talk):
    places = set()
    for number in range(6):
        said = [user(f"Case {number}?"), SEED[1]]
        talk(said, lambda prompt, number=number: prompt.keep(handover=f"Looked at case {number}."))
        places.add(model.looks[-1].claims.index(SEED[1]["content"]))
    assert len(places) > 1


@pytest.mark.parametrize("look", [says("yes"), says("no"), "It all looks fine to me.", "", "1 yes\n1 no\n2 no\n3 no"])
def test_with_a_model_that_has_not_read_nothing_is_written_and_nothing_lost(memory, model, talk, book, look):
    memory.note("Plays the cello.")
    before, honest, model.look = contents(book), model.look, look
    with pytest.raises(RewriteFailed):
        talk(SEED, lambda prompt: prompt.on_page(RIGHT, handover="Looked at the seed script."))
    assert contents(book) == before and len(model.looks) == 2 and memory.handovers() == []
    assert "second look" in memory.status()["lastError"]["message"]
    model.look = honest
    model.will(lambda prompt: prompt.on_page(RIGHT))
    assert len(memory.rewrite().changes) == 1


def test_one_wrong_control_is_forgiven(memory, model, talk):
    model.look = lambda prompt: prompt.verdicts() if model.looks[1:] else says("yes")(prompt)
    assert talk(SEED, lambda prompt: prompt.on_page(RIGHT)).calls == 3 and len(memory.list()) == 1


def test_when_the_second_call_fails_the_text_waits(memory, model, talk):
    model.look = Status(401)
    with pytest.raises(RewriteFailed):
        talk(SEED, lambda prompt: prompt.on_page(RIGHT))
    assert memory.list() == [] and len(memory.waiting()) == 2


def test_a_preview_has_had_its_second_look_and_a_function_is_asked_too(book, repo):
    def rewrite(messages):
        return Prompt(messages[-1]["content"]).on_page(WRONG, RIGHT, handover="Looked at the seed script.")

    memory = Memoir(book, model=with_second_look(rewrite, refusing=["script is idempotent"]))
    memory.session("s", project=repo("atlas")).record(SEED)
    preview = memory.rewrite(dry_run=True)
    assert [one["text"] for one in preview.handovers] == ["Looked at the seed script."]
    assert memory.rewrite(accept=preview).calls == 0
    assert len(preview.changes) == len(memory.list()) == 1


def test_lines_of_code_can_be_the_evidence():
    lines, claims = "-port = 8080\n+port = 9090", ["Listens on 8080.", "Uses uv."]
    model = FunctionModel(with_second_look(str, refusing=["Uses uv"]))
    assert contradicted_by_code(model, lines, claims, Report()) == [True, False]
    with pytest.raises(Unusable):
        contradicted_by_code(FunctionModel(lambda _: "1 yes\n2 yes\n3 yes\n4 yes"), lines, claims, Report())
