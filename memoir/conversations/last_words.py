"""What of a conversation's end may be told to the next session.

That is nothing which was said off the record, and no order: the next agent might carry it out a second time.
"""

import re
from collections import Counter
from collections.abc import Sequence

from memoir.text.message import Message
from memoir.text.off_record import on_the_record
from memoir.text.sentences import one_line, sentence_spans, shorten, without_pasted
from memoir.text.words import content_words, is_unspaced, key_words, language_of, runs, words

QUOTE_CHARS = 50
MAX_TOPICS = 6
_READ_CHARS = 500  # of each message
_MOST_SENTENCES = 24

_ACTS = (
    "delete|remove|rm|drop|wipe|erase|purge|clear|truncate|destroy|nuke|kill|stop|shut|reset|revert|roll ?back|undo"
    "|discard|overwrite|force|push|commit|merge|rebase|squash|tag|deploy|release|publish|ship|send|e?-?mail|post|pay"
    "|(?:re-?)?run|execute|restart|reboot|(?:un)?install|migrate|rotate|revoke|disable|close|cancel|rename|move|git|sudo"
    "|supprime[rz]?|efface[rz]?|lösche?|entferne?"
)
_ORDER = (
    r"(?i)(?:^|[,;:—] |\b(?:please|now|then|and|just|also|so|ok|okay|yes|you|let['’]s|should|must|to),? )\W*"
    rf"(?P<act>(?:{_ACTS})\b(?! (?:is|are|was|were|has|fails|failed)\b).*)"
    r"|(?P<cjk>.*(?:删|清空|推送|提交|合并|部署|发布|回滚|重置|执行|运行|削除|消して))"
)
# Only a question or a statement is quoted. Any other sentence may be an order with a verb that is not listed.
_QUOTABLE = (
    r"(?i)(?:why|what|how|where|when|which|who|is|are|does|did|the|it|this|there|my|our|we|i)\b"
    r"|.*(?:[吗呢]|为什么|怎么)"
)


def sentences_to_pass_on(messages: Sequence[Message]) -> list[str]:
    """The user's last sentences, whole, so that one can be left out if its fact is forgotten later."""
    said = (without_pasted(on_record)[:_READ_CHARS] for on_record, _ in users_words(messages))
    return [one for text in said for one in _sentences(text) if not re.search(_ORDER, one)][-_MOST_SENTENCES:]


def summary_of(sentences: Sequence[str]) -> str:
    """It stands in for the handover of a conversation that no model has read. Empty if there is nothing to tell."""
    found = runs(" ".join(sentences))
    named = (w for w in content_words(found, language_of(found)) if 3 <= len(w) <= 20 and w.isalpha())
    topics = Counter(w for w in named if not is_unspaced(w) or len(w) <= 6).most_common(MAX_TOPICS)
    quotes = [f"“{shorten(one, QUOTE_CHARS)}”" for one in sentences if re.match(_QUOTABLE, one)][-2:]
    parts = (
        topics and f"Topics: {', '.join(word for word, _ in topics)}.",
        quotes and f"The user said: {' / '.join(quotes)}",
    )
    return " ".join(part for part in parts if part)


def without_withheld(handover: str, messages: Sequence[Message]) -> str:
    """A model's handover without the sentences that tell what was off the record, or repeat the user's last order."""
    spoken = users_words(messages)
    public = key_words(" ".join(on_record for on_record, _ in spoken))
    withheld = key_words(" ".join(rest for _, rest in spoken)) - public
    orders = (
        re.search(_ORDER, one[:_READ_CHARS]) for text, _ in spoken[-1:] for one in _sentences(without_pasted(text))
    )
    openings = [" ".join(_without_articles(order["act"])[:3]) for order in orders if order and order["act"]]

    def is_withheld(sentence: str) -> bool:
        clauses = [f" {' '.join(_without_articles(clause))} " for clause in re.split(r"[,;:]", sentence)]
        repeats_order = any(f" {opening} " in clause for opening in openings for clause in clauses)
        return repeats_order or not withheld.isdisjoint(key_words(sentence))

    return " ".join(one for one in _sentences(handover) if not is_withheld(one))


def users_words(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Each message of the user's, as its part on the record and the rest."""
    pairs = zip(messages, on_the_record(messages), strict=True)
    return [(kept.text, whole.text[len(kept.text) :]) for whole, kept in pairs if whole.role == "user"]


def _sentences(text: str) -> list[str]:
    return [one_line(text[start:end]) for start, end in sentence_spans(text)]


def _without_articles(text: str) -> list[str]:
    return [word for word in words(text) if word not in ("the", "a", "an")]
