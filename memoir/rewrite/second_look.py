"""The second look: a short call in which the model says which claims the evidence bears out.

Code can tell that a quote is real, but not what it means. Two controls show whether the model has read at all.
"""

import random
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import NamedTuple

from memoir.llm.model import Model
from memoir.rewrite.evidence import SPEAKERS, quotable
from memoir.rewrite.reply import Unusable, answer_in
from memoir.rewrite.report import Report
from memoir.rewrite.request import LEFT_OUT, Request, as_comment, as_data, conversation_blocks, shown_messages
from memoir.store.view import View
from memoir.text.message import CLIP_MARK, Message
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import script_of

# What no evidence supports. The slot takes a name from the real claims, so that these are on the same topic.
DECOYS = {
    "LATIN": (
        "Changes to {} need a sign-off from Marlow.",
        "Ottoline looks after {} and answers on weekdays only.",
        "The licence for {} is renewed through Brightwater each spring.",
        "Faults in {} are tracked on the Kittiwake board.",
        "A copy of {} is kept on the Larkspur server for 35 days.",
        "Thackeray reviews {} before each quarterly audit.",
    ),
    "CJK": (
        "{}的改动需要闻人澜签字。",
        "{}由澹台青负责，只在工作日答复。",
        "{}的副本在青鸾服务器上保留 35 天。",
        "{}的问题记录在云岫看板上。",
    ),
}
_ANY_TOPIC = {"LATIN": "the archive", "CJK": "档案"}
_NAME = r"`[^`]{2,30}`|(?<=[a-z,] )[A-Z][a-z]{2,}\b"
# A fair control states something: it is no question, guess, plan or lead-in.
_UNFAIR = (
    r"(?i)[?？:：]\W*$|^\W*(?:let|now|next|i'll|i will)\b"
    r"|\b(?:if|might|may|could|should|would|probably|likely|perhaps)\b|可能|也许|应该|如果"
)
_LIKE_AN_ENTRY = range(20, 200)  # characters
_RETRY = "Your last reply could not be used: {}. Judge each claim with care, and give one line for each."


class Claim(NamedTuple):
    text: str  # empty if the old text is retired
    replaces: tuple[str, ...] = ()
    cues: str = ""  # with these, the claim is only that they suit the text

    def __str__(self) -> str:
        if not self.text:
            return f"No longer holds: {as_data(one_line(' '.join(self.replaces)))}"
        notes = [f"comes up on: {self.cues}"] if self.cues else [f"replaces: {old}" for old in self.replaces]
        return as_data(one_line(self.text)) + (f" {as_comment(map(one_line, notes))}" if notes else "")


def refused_claims(
    model: Model, request: Request, claims: Sequence[Claim], view: View, spent: Report, progress: Callable[[str], None]
) -> frozenset[Claim]:
    """Those that the conversation does not bear out. Raises Unusable if the model fails the controls twice."""
    if not claims:
        return frozenset()
    evidence = "\n\n".join(conversation_blocks(request, view))
    shown = [Claim(view.masked(c.text), tuple(map(view.masked, c.replaces)), view.masked(c.cues)) for c in claims]
    # With no conversation, as in tidying, what is surely true is an old text in place of itself.
    unchanged = [Claim(old, (old,)) for claim in shown for old in claim.replaces]
    sure = [Claim(sentence) for sentence in _sure_sentences(shown_messages(request)[1])] or unchanged
    sure = sure or [Claim(claim.text, (claim.text,)) for claim in shown]
    try:
        verdicts = _verdicts(model, "second_look.md", evidence, shown, sure[0], spent)
    except Unusable as fault:
        progress(f"Asking again: {fault}")
        verdicts = _verdicts(model, "second_look.md", evidence, shown, sure[-1], spent, _RETRY.format(fault))
    return frozenset(claim for claim, holds in zip(claims, verdicts, strict=True) if not holds)


def contradicted_by_code(model: Model, lines: str, texts: Sequence[str], spent: Report) -> list[bool]:
    """For each text, whether these lines of code show that it no longer holds. Both have passed the view.

    It makes one call, and raises Unusable if the model fails the controls.
    """
    present = (one_line(line.lstrip("+")) for line in lines.splitlines() if not line.startswith(("-", "@@")))
    sure = max(present, key=lambda line: (len(line) in _LIKE_AN_ENTRY, line.count(" ")), default="")
    evidence = f"<code>\n{as_data(lines)}\n</code>"
    return _verdicts(model, "code_look.md", evidence, [Claim("", (text,)) for text in texts], Claim(sure), spent)


def _verdicts(
    model: Model, prompt_file: str, evidence: str, claims: Sequence[Claim], sure: Claim, spent: Report, retry: str = ""
) -> list[bool]:
    # Seeded by the question, so that the same question is put in the same words.
    chance = random.Random(f"{evidence}{claims}{retry}".encode(errors="replace"))
    # "Forget all that" makes any retirement true, so the second try has a plain decoy.
    decoy = _decoy(Claim(sure.text) if retry else chance.choice(claims), claims, chance)
    asked: list[tuple[Claim, bool | None]] = [(claim, None) for claim in claims]
    for control in ((sure, True), (decoy, False)):
        asked.insert(chance.randint(0, len(asked)), control)
    listing = "\n".join(f"[{number}] {claim}" for number, (claim, _) in enumerate(asked, 1))
    messages = [
        {"role": "system", "content": files(__package__).joinpath(prompt_file).read_text(encoding="utf-8")},
        {"role": "user", "content": f"{evidence}\n\n<claims>\n{listing}\n</claims>\n\n{retry}".strip()},
    ]
    completion = model.complete(messages, 2000 + 8 * len(asked))
    spent.add_spend(1, completion.tokens_in, completion.tokens_out, completion.cost)
    answers = list(zip((known for _, known in asked), _read_verdicts(completion.text, len(asked)), strict=True))
    if any(known not in (None, verdict) for known, verdict in answers):
        raise Unusable("in the second look, the model misjudged a claim whose answer is known", "check-failed")
    return [verdict for known, verdict in answers if known is None]


def _decoy(form: Claim, claims: Sequence[Claim], chance: random.Random) -> Claim:
    """A made-up claim in the form of a real one, and in its script."""
    script = "CJK" if script_of(form.text or form.replaces[0]) == "CJK" else "LATIN"
    topics = re.findall(_NAME, " ".join(claim.text for claim in claims)) or [_ANY_TOPIC[script]]
    new, old = (sentence.format(chance.choice(topics)) for sentence in chance.sample(DECOYS[script], 2))
    return Claim(new if form.text else "", (old,) if form.replaces else ())


def _sure_sentences(messages: Sequence[Message]) -> list[str]:
    """Two that nothing has taken back: that of the last exchange which is most like an entry, and the very last."""
    spoken = [message for message in messages if message.role in SPEAKERS] or messages
    by_message = []
    for message in spoken:
        text = without_pasted(quotable(message._replace(text=message.text.removesuffix(LEFT_OUT)))).replace(
            CLIP_MARK, "\n"
        )
        pieces = (one_line(text[start:end]) for start, end in sentence_spans(text))
        by_message.append([piece for piece in pieces if any(map(str.isalpha, piece))])  # a list's "1." says nothing
    begins = max(
        (at for at, message in enumerate(spoken) if message.role == "user" and any(by_message[at:])), default=0
    )
    last = [(at, sentence) for at, sentences in enumerate(by_message[begins:]) for sentence in sentences]

    def rank(pair: tuple[int, str]) -> tuple[bool, bool, int, bool]:
        at, sentence = pair
        has_its_length = len(sentence) in _LIKE_AN_ENTRY
        is_prose = sentence[:1].isalnum() and sentence[-1:] in ".。" and has_its_length
        return not re.search(_UNFAIR, sentence), is_prose, at, has_its_length

    return [max(last, key=rank)[1], last[-1][1]] if last else []


def _read_verdicts(text: str, count: int) -> list[bool]:
    try:
        block = re.split(r"(?i)<verdicts>", answer_in(text))[-1]
    except Unusable as fault:
        raise Unusable(f"in the second look, {fault}", "check-failed") from None
    found = re.findall(r"(?i)(?<![\w.])(\d{1,5})[^\w\n]{1,6}(yes|no)\b", re.split(r"(?i)</verdicts>", block)[0])
    verdicts = sorted({(int(number), word.lower() == "yes") for number, word in found})
    if [number for number, _ in verdicts] != list(range(1, count + 1)):
        raise Unusable("in the second look, the model did not say yes or no once to each claim", "check-failed")
    return [holds for _, holds in verdicts]
