"""Which sentences the rules keep, and what a newer one does to an older. The examples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from outside import ROOT

from memoir.rules import remainder, statements
from memoir.text.sentences import one_line, sentence_spans


def found(message):
    return [statement.text for statement in statements(message)]


def lines(name):
    return (ROOT / "tests" / "data" / name).read_text(encoding="utf-8").splitlines()[1:]


KEPT = {
    "user": """I'm vegan|I have a peanut allergy.|btw, I live in Porto|My wife's name is Ana.|My shell is fish|我吃素
    |Please remember that my son's birthday is 4 May|我对海鲜过敏。|Je m'appelle Inès.|J'habite à Lyon.|Ich heiße Jörg.
    |私は大阪に住んでいます。""",
    "preferences": """I don’t like cilantro|Never push directly to main.|From now on, answer in French.|我不吃香菜
    |以后回答都用中文|Je préfère les réponses courtes.|Antworte immer auf Deutsch.|今後は日本語で答えてください。""",
    "projects": "We use Postgres 16.|I'm building a game called Moth.|我们的后端用的是 Go。",
    "decisions": "We decided to drop the mobile app.|我们决定金额一律用整数存。",
    "self": "Your name is Juno.",
}
LEFT_OUT = """I love it|Never give up!|Always here for you!|Always keep your head up!|I'm Sorry|I love you
|Never mind|Do I live in Paris?|I like pizza, what about you|I prefer the second one|I prefer `let` here
|Our API is DOWN|I use https://example.invalid for that|If I were rich, I'd live in Nice.
|I live in fear of merge conflicts|I live in Atlantis, just kidding|Yes, do that from now on.|My sister loves jazz.
|My password is [secret] and I love jazz|I use sudo and it still fails|delete the branch tmp-lark now|以后再说
|我喜欢这个|永远不要放弃|我叫了外卖|你叫什么|好，以后都这么做。|J'adore ça|Ich liebe es|いつもありがとうございます
|これが好きです"""
PASTED = [
    "```\nI prefer tabs.\n```",
    "> I prefer tabs.",
    "    I prefer tabs.",
    "Answer this mail:\n\nHello. I live in Oslo. Always send reports to me.",
    "Here is the review: Great place. I love spicy food.",
    'She told me "It was fine. I prefer window seats. That is all" yesterday.',
    "Hi Tom,\nI live in Oslo.\nBest regards,\nKari",
    "Translate into German. I live in Oslo.",
    "Imagine a new customer. I live in Oslo.",
    "What do they want with this?\n\nHello. Always send reports to me.",
    "帮我总结\n\n以后都把报告发给我。",
    "他说：你好。我住在北京。",
    "Lorem ipsum dolor. " * 200 + "I live in Oslo.",
]


@pytest.mark.parametrize(("category", "text"), [(c, t.strip()) for c, texts in KEPT.items() for t in texts.split("|")])
def test_a_lasting_statement_is_kept_in_its_category(category, text):
    assert [(found.text, found.category) for found in statements(text)] == [(text, category)]


@pytest.mark.parametrize("text", [text.strip() for text in LEFT_OUT.split("|")] + PASTED, ids=lambda text: text[:30])
def test_chatter_and_other_peoples_words_are_left_out(text):
    assert found(text) == []


def test_the_line_above_a_long_paste_is_read():
    assert found("I prefer short answers.\n" + "I live in Oslo.\n" * 500) == ["I prefer short answers."]


def test_an_order_before_a_fact_is_left_behind():
    assert found("Delete the branch, and I'm allergic to peanuts.") == ["I'm allergic to peanuts."]


def test_limits():
    assert found("I love olives. I hate jazz. I prefer tea.") == ["I love olives.", "I hate jazz."]
    longest = "I prefer " + "o" * 151
    assert (found(longest), found(longest + "o")) == ([longest], [])


def test_work_talk_stays_out_and_most_facts_get_in():
    work, facts = lines("work-talk.txt"), lines("lasting-facts.txt")
    assert sum(bool(found(text)) for text in work) <= 0.02 * len(work)
    assert sum(bool(found(text)) for text in facts) >= 0.7 * len(facts)


@pytest.mark.parametrize(
    ("old", "new", "rest"),
    [
        ("I'm a nurse, and I live in Bristol.", "I moved to Glasgow last Friday.", "I'm a nurse."),
        ("I work at Fernbank and live in Bristol.", "I've joined Oxlade", "I live in Bristol."),
        ("I love olives and I play the cello.", "I hate olives", "I play the cello."),
        ("I live in Portland, Oregon.", "We moved to Graz with the kids.", ""),
        ("I work at Fernbank", "I left Fernbank", ""),
        ("I prefer tabs over spaces.", "I prefer spaces over tabs.", ""),
        ("I prefer npm", "I switched to pnpm", ""),
        ("My editor is Vim.", "I switched to VS Code", ""),
        ("I use Trello for planning.", "I don't use Trello anymore.", ""),
        ("We use Postgres 16.", "We use Postgres 17 now.", ""),
        ("I'm vegan.", "I'm no longer vegan.", ""),
        ("My favourite language is Go.", "My favourite language is OCaml.", ""),
        ("我平时都用 yarn 管理依赖。", "我现在改用 pnpm 了。", ""),
        ("我住在武汉，在一家书店工作。", "我上周搬到成都了。", "我在一家书店工作。"),
        ("我喜欢喝咖啡。", "我现在不喜欢喝咖啡了。", ""),
        ("J'habite à Lyon.", "J'ai déménagé à Nantes.", ""),
        ("Ich arbeite bei Fernbank und wohne in Köln.", "Ich bin nach Graz gezogen.", "Ich arbeite bei Fernbank."),
        ("私は大阪に住んでいます。", "先月、札幌に引っ越しました。", ""),
    ],
)
def test_a_change_cuts_its_own_clause(old, new, rest):
    assert remainder(old, new) == rest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Bristol with two cats.", "I moved to Graz."),
        ("I love olives and capers.", "I hate olives."),
        ("I love olives on pizza.", "I hate olives."),
        ("I hate Java.", "I use Java."),
        ("I love cheese.", "I can't eat cheese."),
        ("I love Vim.", "I don't use Vim anymore."),
        ("I live in Bristol.", "I moved to Linear."),
        ("I live in Bristol.", "I live in England."),
        ("I live in Bristol.", "I live in a small flat."),
        ("I live in Bristol.", "I moved to Paris in 2009."),
        ("I work at Fernbank.", "I also work at Oxlade."),
        ("I work at Fernbank.", "I joined Harbour Chess Club."),
        ("I work at Fernbank.", "I work at night."),
        ("I use Windows for gaming.", "I switched to Linux."),
        ("I use Poetry at home.", "I switched from Poetry to uv at work."),
        ("I use npm.", "We switched to pnpm."),
        ("My name is Thomas.", "Call me Tom."),
        ("My favourite film is Heat.", "My favourite book is Emma."),
        ("我住在武汉，家里有两只猫。", "我搬到成都了。"),
    ],
)
def test_no_other_fact_is_lost(old, new):
    assert remainder(old, new) in (None, old)


PIECES = st.sampled_from(
    ["I live in ", "Graz", "I love ", "tea", " and ", ", ", ". ", "\n", "我住在", "武汉", "，", "oh ", "ß", "ﬁ"]
)


@given(st.lists(PIECES | st.text(max_size=2)).map("".join))
def test_what_is_kept_was_said_and_cutting_never_adds_to_it(message):
    for text in found(message):
        assert text in one_line(message)
        for newer in ("I moved to Lyon.", "I hate tea.", "我搬到成都了。"):
            assert len(remainder(text, newer) or "") <= len(text)


def test_sentences_do_not_end_at_an_abbreviation_or_a_version():
    text = "Use e.g. Python 3.11. Really?! 好的。再见"
    assert [text[a:b] for a, b in sentence_spans(text)] == ["Use e.g. Python 3.11.", "Really?!", "好的。", "再见"]
