"""What the user asks not to have remembered."""

import re

from memoir.text.sentences import sentence_spans, without_pasted

# "Don't save this", as against "don't save this file".
_DO_NOT_SAVE = (
    r"\b(?:(?:don['’]?t|do not|no need to|never) (?:save|store|remember|record|memori[sz]e|note|keep|log)"
    r" (?:any of )?(?:this|that|what follows|the following|the next (?:bit|part)|what i(?:['’]m about to| just)? \w+)"
    r"(?= *(?:[^\w\s]|\n|$)| (?:but|please|anywhere|though|one|part|bit|down|(?:to|in) (?:your |my )?memo))"
    r"|off[ -]the[ -]record|(?:just|strictly) between (?:us|you and me)"
    r"|keep (?:this|that|it) (?:out of (?:your |the )?memo\w+|between us))"
    r"|(?:不要|别|不用|不必|请勿|无需)(?:记住|记录|记下来?|记|保存|存)(?:这[个条些句段件]?[话事]?|下面的?[话内容]*)?(?=[\W了]|$)"
    r"|(?:不要|别)把[这那][^，。]{0,4}(?:记|存)(?:下来|住|[进到]记忆)|オフレコ"
)


def off_the_record(message: str) -> int | None:
    """Where the part of a user's message begins that is not to be remembered. It runs to the end."""
    for start, end in sentence_spans(without_pasted(message)):
        if refusal := re.search(_DO_NOT_SAVE, message[start:end], re.IGNORECASE):
            # "Don't save this: …" points ahead. Alone, or at the end of a sentence, it may mean what came before.
            rest = message[start + refusal.end() : end][:80]
            return start if re.search(r"[:：]|(?:\S+ ){3}|[\u3400-\u9fff]{4}", rest) else 0
    return None


def asks_not_to_save(message: str) -> bool:
    """Whether the message is no more than "don't save that", and so means the one before."""
    alone = rf"(?:\w+\W+){{0,2}}?(?:这个|刚才的?)?(?:{_DO_NOT_SAVE})(?:\W*please|了)?\W*$"
    return bool(re.match(alone, message, re.IGNORECASE))
