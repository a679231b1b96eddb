"""Finding the words that a model cites, and how much confidence they give to a statement."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from memoir.book.model import WEIGHTS
from memoir.rules import cues, off_limits, rivals
from memoir.text.compare import names, negated, numbers, shared, turns_away
from memoir.text.lexicon import NUMBER_WORDS, TIME_WORDS
from memoir.text.message import Message
from memoir.text.sentences import one_line, sentence_spans, without_pasted
from memoir.text.words import CJK, fold, key_words, script_of, words

MAX_SAID_CHARS = 200
MAX_QUOTES = 4  # for one entry
JOINT = " … "  # between several quotes in one `said` or `found`
SPEAKERS = ("user", "assistant")
FINDERS = ("assistant", "tool", "report")  # the roles that `found=` may cite
_LEAD_CHARS = 60

# On LoCoMo this share fails 1-6% of true facts and passes 8-10% of foreign ones; one word passes 84%.
GROUNDED = 0.4
_MOST_BORROWED = 0.4  # of the key words of a text that counts as the user's own
_YES = (
    r"^\W*(?:ok\w*\W+)?(?:yes|yeah|yep|yup|sure|exactly|correct|right|agreed|absolutely|definitely|deal|oui|ja|genau)\b"
    r"|^(?:好的?[，,]\s*)?(?:对|是的|可以|行|没错|同意|嗯对)|はい"
)
_NO = r"\W*(?:(?:no|nope|nah|not any ?more|non|nein)\b|不[用了是]|いいえ)"
_FORGET_A_TOPIC = r"\bforget (?:what|all|every|any)\w* (?:that )?(?:i|about|you know)\b|忘[掉了记]我.{0,8}(?:说|告诉)"
_POINTS_BACK = (
    r"\b(?:do (?:that|it|so)|sounds (?:good|right)|good idea|that's (?:right|it|correct)|make (?:that|it) the"
    r"|(?:go with|go for) (?:that|it)|remember (?:that|this|it)\W*$|d'accord|einverstanden)|就这[样么]"
)
# These open a change of subject just as often: "let's fix the test".
_MAY_POINT_BACK = (
    r"\b(?:from now on|going forward|go with|go for|please do|let's|always do|keep doing|desormais|ab jetzt"
    r"|the (?:first|second|third|former|latter)(?: one| option)?)|以后|今后|就[用按照]|それで|今後"
)
_PRONOUN = r"\b(?:it|that|this|those|them|they|he|she|there|anymore|no longer|no)\b|[这那它他她]|不再|それ"
_VERDICT = r"\b(?:fine|ok|okay|allowed|over|done|obsolete|outdated|forget|scrap|changed|dead)\b|可以|过时|忘"
_ANY_TOPIC = "run use make get fix add want keep need please always first new file code change let"
_TOPICS = ("live home based reside address 住 搬", "job employer joined hired arbeit travail 入职")
# A line of a terminal or a log, which people paste without a fence.
_OUTPUT = (
    r"(?m)^(?: {4}|\t|[ ]{0,3}(?:[$❯➜✖✗✘×│⎿] |(?i:(?:\w+ )?\w*(?:error|exception|fatal|warning)(?:\[\w+\]| \w*\d+)?: )"
    r"|(?:npm|pnpm|yarn) (?:error|ERR!|warn|notice)|\[?(?:ERROR|WARN|INFO|DEBUG|FAIL)|Traceback |at \S+ \(|File \""
    r"|\[?\d[\d/T -]{0,11}\d:\d\d:\d\d|\S+\.\w+[:(]\d+|[@\w/.-]+:[\w:-]+: ))(?![ \t]*(?:[-*+]|\d+[.)]) ).*"
)
_NEARBY_CHARS = 600
_RELATIVE_TIME = (
    r"\b(?:yesterday|today|tomorrow|ago"
    r"|(?:last|next|this|in \w+) (?:week|month|year|\w*day|spring|summer|autumn|winter)"
    r"|\w+day|hier|demain|dernier|prochain|gestern|morgen|letzte|nachste)|[昨今明前后去][天年日]|[上下这本]个?[周月星]|[先来][週月年]"
)


class Quote(NamedTuple):
    words: str  # as the model gave them
    sentence: str  # the sentence around them, so that a clipped "never" shows
    message: Message
    previous: Message | None
    lead_up: str = ""  # what was said just before the sentence, at which it may point
    parts: tuple["Quote", ...] = ()  # if it is several quotes taken together


def find_quotes(
    cited: Iterable[str], messages: Sequence[Message], earlier: Sequence[Message] = (), roles: Sequence[str] = ("user",)
) -> Quote | None:
    """Those of the cited passages that occur, taken together. It is dated by the latest of them."""
    found = [quote for words in list(cited)[: 2 * MAX_QUOTES] if (quote := find_quote(words, messages, earlier, roles))]
    parts = sorted(found[:MAX_QUOTES], key=lambda quote: messages.index(quote.message))
    if len(parts) < 2:
        return parts[0] if parts else None
    last = parts[-1]
    text = "\n\n".join(dict.fromkeys(quotable(quote.message) for quote in parts))
    sentences = JOINT.join(dict.fromkeys(quote.sentence for quote in parts))
    words = JOINT.join(quote.words for quote in parts)
    return Quote(words, sentences, last.message._replace(text=text), last.previous, parts=tuple(parts))


def find_quote(
    cited: str, messages: Sequence[Message], earlier: Sequence[Message] = (), roles: Sequence[str] = ("user",)
) -> Quote | None:
    """The latest message of those roles that has these words in this order, whatever the case and punctuation."""
    # Where the model left something out, its longest piece is the quote.
    cited = max(re.split(r"\.{3,}|…", cited), key=len)
    wanted = " ".join(word for word, _, _ in _tokens(cited))
    if not wanted:
        return None
    for number in reversed(range(len(messages))):
        message = messages[number]
        if message.role not in roles:
            continue
        tokens, spaced = _searchable(message)
        if (at := spaced.find(f" {wanted} ")) >= 0:
            first = spaced.count(" ", 0, at)
            sentence = _around(quotable(message), tokens[first][1], tokens[first + wanted.count(" ")][2])
            # Nobody agrees to a command's output, which they may never have seen.
            before = [m for m in (*earlier, *messages[:number]) if m.role in SPEAKERS]
            lead_up = "\n".join([*(m.text for m in before[-2:]), quotable(message)[: tokens[first][1]]])
            return Quote(cited, sentence, message, before[-1] if before else None, lead_up[-_NEARBY_CHARS:])
    return None


@lru_cache(maxsize=512)
def quotable(message: Message) -> str:
    """The message's text, with what the user pasted or asked not to have saved blanked out."""
    if message.role != "user":
        return message.text
    return without_pasted(without_off_limits(message.text))


def without_off_limits(text: str) -> str:
    """A user's message with what may not be remembered blanked out. Positions stay as they were."""
    for start, end in off_limits(text):
        text = text[:start] + "\n" * (end - start) + text[end:]
    return text


@lru_cache(maxsize=512)
def _searchable(message: Message) -> tuple[list[tuple[str, int, int]], str]:
    tokens = _tokens(quotable(message))
    return tokens, f" {' '.join(word for word, _, _ in tokens)} "


def _tokens(text: str) -> list[tuple[str, int, int]]:
    found = re.finditer(rf"[{CJK}]|[^\W_{CJK}]+", text)
    return [(fold(match[0]).replace(" ", ""), *match.span()) for match in found]


def _around(text: str, start: int, end: int) -> str:
    """The sentences that hold this stretch. If they are too long, a part of them that begins and ends at a word."""
    spans = [(first, last) for first, last in sentence_spans(text) if first < end and last > start]
    first, last = spans[0][0], spans[-1][1]
    if last - first <= MAX_SAID_CHARS:
        return one_line(text[first:last])
    begin = max(first, min(start - _LEAD_CHARS, last - MAX_SAID_CHARS))
    stop = begin + MAX_SAID_CHARS
    part = text[begin:stop]
    word = rf"[^\s{CJK}]"
    if stop < last and re.match(word, text[stop]):
        part = re.sub(rf"{word}+\Z", "", part) or part
    if begin > first and re.match(word, text[begin - 1]):
        part = re.sub(rf"\A{word}+", "", part).strip() or part
    return one_line(part)


def grounded(wanted: Set[str], passage: Set[str]) -> bool:
    return shared(wanted, passage) >= GROUNDED * len(wanted)


def assents(sentence: str) -> bool:
    """Whether the sentence may take up something that was proposed. A bare "ok" or "thanks" does not."""
    return re.search(f"{_YES}|{_POINTS_BACK}|{_MAY_POINT_BACK}", fold(sentence)) is not None


def takes_up(sentence: str, text: str) -> bool:
    """Whether the sentence agrees to this text, and neither refuses it nor turns to something else."""
    said = fold(sentence)
    if re.search(_YES, said):
        return True
    if _refuses(sentence, text):
        return False
    clauses = (clause for clause in re.split("[,;，；]", said) if re.search(_MAY_POINT_BACK, clause))
    subjects = (key_words(re.sub(_MAY_POINT_BACK, " ", clause)) for clause in clauses)
    return bool(re.search(_POINTS_BACK, said)) or any(not own or shared(own, key_words(text)) for own in subjects)


def _refuses(sentence: str, text: str) -> bool:
    """The "no" that opens "no, the second one" turns down something else."""
    return negated(re.sub(r"^\W*(?:no|non|nein|不)[,，]", "", fold(sentence))) and not turns_away(text)


def asks_to_forget(sentence: str) -> bool:
    return (
        re.search(r"(?<!n't )(?<!not )\bforget\b|\boublie|\bvergiss|(?<![别要])忘[掉了记れ]", fold(sentence))
        is not None
    )


def has_substance(quote: Quote) -> bool:
    return bool(key_words(quote.words)) or assents(quote.sentence)


def stated_words(quote: Quote) -> frozenset[str]:
    """The key words of the quoted message without its questions: to ask about something is not to say it."""
    text = quotable(quote.message)
    sentences = (text[start:end] for start, end in sentence_spans(text))
    return key_words(" ".join(sentence for sentence in sentences if not re.search(r"[?？]\W*$", sentence)))


def is_about(quote: Quote | None, text: str) -> bool:
    """Whether the quoted sentence and the text have a topic in common.

    A sentence that answers or points back is about what came just before it too.
    """
    if quote is None or not has_substance(quote):
        return False
    # Where words cannot tell what is meant, it is enough that the user is plainly taking something back.
    is_foreign = script_of(text) != script_of(quote.message.text)
    if (is_foreign and negated(quote.sentence)) or re.search(_FORGET_A_TOPIC, fold(quote.sentence)):
        return True
    lead_ups = (one.lead_up for one in quote.parts or (quote,) if _points_back(one))
    return shares_topic("\n".join([quote.sentence, *lead_ups]), text)


def _points_back(quote: Quote) -> bool:
    """Whether it agrees, says no, or ends or allows a thing that it does not name. "Rename it" does none of these."""
    said = fold(quote.sentence)
    is_verdict = re.search(_PRONOUN, said) and (turns_away(said) or re.search(_VERDICT, said))
    return bool(assents(said) or re.match(_NO, said) or is_verdict)


def may_be_about(quote: Quote | None, text: str) -> bool:
    """As `is_about`, but between two scripts, where that cannot be told, the answer is yes."""
    if quote and has_substance(quote) and script_of(text) != script_of(quote.message.text):
        return True
    return is_about(quote, text)


def shares_topic(said: str, text: str) -> bool:
    """By a key word that not any task has. "I moved" is about where one lives, and "pnpm" about npm."""
    programs = key_words(" ".join(re.findall(r"`(\w+)[^`]*`", text)))  # there, `make` is a name
    implied = key_words(" ".join([*cues(said[:MAX_SAID_CHARS]), *rivals(said)]))
    spoken = implied | (key_words(said) - (key_words(_ANY_TOPIC) - programs))
    akin = (topic for topic in map(key_words, _TOPICS) if topic & spoken)
    return shared(key_words(text), spoken.union(*akin)) > 0


def answers_yes(quote: Quote, text: str) -> bool:
    """Whether the assistant asked a question, and the user's sentence says yes and turns to nothing else."""
    asked = quote.previous is not None and re.search("[?？]", quote.previous.text[-300:]) is not None
    rest = key_words(
        re.sub(f"{_YES}|{_POINTS_BACK}|{_MAY_POINT_BACK}|always|please|thank\\w*", " ", fold(quote.sentence))
    )
    return asked and takes_up(quote.sentence, text) and shared(rest, key_words(text)) == len(rest)


def quoted_confidence(text: str, wanted: Set[str], quote: Quote) -> str | None:
    """The most that a quote allows for a text, of which the key words `wanted` are tested."""
    # Of several quotes, one may agree to a proposal, or all together may say it.
    allowed = [_confidence(text, wanted, one) for one in (quote, *quote.parts) if has_substance(one)]
    return max(filter(None, allowed), key=WEIGHTS.__getitem__, default=None)


def _confidence(text: str, wanted: Set[str], quote: Quote) -> str | None:
    own = key_words(quotable(quote.message))
    if re.search(_RELATIVE_TIME, fold(quote.message.text)):
        # The model is asked to turn "last Friday" into a date, which the user then cannot have said.
        dates = key_words(" ".join(re.findall(r"(?:since )?\d{4}-\d\d(?:-\d\d)?", text)))
        wanted = wanted - dates or key_words(text) - dates or wanted
    proposal = quote.previous.text if quote.previous else ""
    both = own | key_words(proposal)
    if grounded(wanted, own):
        return "high"
    if grounded(wanted, both):
        # The words are mostly those of the message before. They become the user's if the user
        # said that one too, agreed to it, or answered its question.
        same_speaker = quote.previous is not None and quote.previous.role == "user"
        answered = re.search("[?？]", proposal[-300:]) and shared(wanted, own)
        is_theirs = same_speaker or (answered and not _refuses(quote.sentence, text)) or takes_up(quote.sentence, text)
        return "high" if is_theirs else "low"
    if script_of(text) != script_of(quote.message.text):
        return "high"
    return "med" if key_words(quote.words) else None


class Vocabulary:
    """The names and figures of all that a model was shown, worked out once for all its edits."""

    def __init__(self, shown: str) -> None:
        self._script, self._key_words = script_of(shown), key_words(shown)
        self._figures, self._spells_numbers = set(re.findall(r"\d+", shown)), not NUMBER_WORDS.isdisjoint(words(shown))

    def lacks(self, text: str) -> bool:
        """Whether the text has a name or a figure from nowhere. Dates may have been worked out."""
        if script_of(text) != self._script:
            return False
        figures = set(re.findall(r"\d+", re.sub(r"\b(?:19|20)\d\d(?:-\d\d){0,2}\b|\d+:\d\d", "", text)))
        if not (figures <= self._figures or self._spells_numbers):
            return True
        named = {name for name in names(text) if name.isalpha()} - key_words(" ".join(TIME_WORDS))
        return shared(named, self._key_words) < len(named)


class Passages:
    """Messages as passages of key words, for statements that come without a quote."""

    def __init__(self, messages: Sequence[Message], earlier: Sequence[Message] = ()) -> None:
        self._all = [*earlier, *messages]
        self._messages = [m for m in (*earlier[-1:], *messages) if m.role in SPEAKERS] if messages else []

    @cached_property
    def _words(self) -> list[frozenset[str]]:
        return [key_words(without_off_limits(m.text) if m.role == "user" else m.text) for m in self._messages]

    @cached_property
    def _all_words(self) -> frozenset[str]:
        return key_words("\n".join(message.text for message in self._all))

    @cached_property
    def _users_words(self) -> frozenset[str]:
        return key_words("\n".join(re.sub(_OUTPUT, "", quotable(m)) for m in self._all if m.role == "user"))

    def grounding(self, wanted: Set[str]) -> Message | None:
        """The first of the two consecutive messages that ground the key words best, if any do."""
        passages = [first | second for first, second in pairwise(self._words)] or self._words
        scores = [shared(wanted, passage) for passage in passages]
        if not wanted or not scores or max(scores) < GROUNDED * len(wanted):
            return None
        number = scores.index(max(scores))
        starts_here = shared(wanted, self._words[number]) or len(self._words) == 1
        return self._messages[number if starts_here else number + 1]

    def is_borrowed(self, text: str, known: str) -> bool:
        """Whether a name, a figure or much of the text is only in a paste or in what someone else than the user wrote.

        `known` is what the user has made their own in another way.
        """
        own, theirs = key_words(text), self._users_words | key_words(known)
        borrowed = {word for word in own & self._all_words if not shared({word}, theirs)}
        # Chinese talk makes every Latin word a name, and every character a key word.
        special = names(text) | numbers(text) if script_of(text) == "LATIN" else frozenset()
        return bool(borrowed & special) or len(borrowed) > _MOST_BORROWED * len(own)

    def is_assistants(self, wanted: Set[str]) -> bool:
        """Whether the key words come from the assistant and from no message of the user's."""
        roles = {m.role for m, words in zip(self._messages, self._words, strict=True) if grounded(wanted, words)}
        return roles == {"assistant"}
