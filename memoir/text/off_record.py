"""What of a conversation may not be remembered: what a request covers, and what the assistant says of that."""

import re
from collections.abc import Sequence

from memoir.text.message import Message
from memoir.text.off_record_request import ENDS_IT, LASTING_MARK, MARK, Request, off_the_record, request_in
from memoir.text.sentences import sentence_spans


def on_the_record(messages: Sequence[Message]) -> list[Message]:
    """Each message of a conversation, cut off where it may not be remembered.

    That takes the whole reply to words off the record, and a later one from where it repeats a name of theirs.
    """
    kept: list[Message] = []
    private: set[str] = set()
    is_reply = False
    for message in with_marks(messages):
        if message.role == "user":
            end = off_the_record(message.text)
            if is_reply := end is not None:
                private |= _new_names(message.text[end:], [*(m.text for m in kept), message.text[:end]])
        else:
            end = 0 if is_reply else _first_mention(private, message.text)
        kept.append(message._replace(text=message.text[:end]))
    return kept


def with_marks(messages: Sequence[Message], earlier: Sequence[Message] = ()) -> list[Message]:
    """With a mark before each message that a request in another one covers, since most readers see only a few."""
    marked, last, before = [*earlier, *messages], None, Request()
    for at, message in enumerate(marked):
        if message.role != "user":
            continue
        request = request_in(message.text)
        if request.covers_last and last is not None:
            marked[last] = _marked(marked[last], MARK)
        if before.covers_next and not re.search(ENDS_IT, message.text):
            marked[at] = _marked(message, LASTING_MARK if before.is_lasting else MARK)
            request = before if before.is_lasting else request
        last, before = at, request
    return marked[len(earlier) :]


def endings(messages: Sequence[Message], limit: int) -> list[Message]:
    """The end of each message, in a form in which any of them can be read without the others.

    One with words off the record stays whole, since its end may lack the request. What is said of those words goes.
    """
    ends = []
    for whole, kept in zip(with_marks(messages), on_the_record(messages), strict=True):
        is_private = whole.role == "user" and kept != whole
        ends.append(whole if is_private else kept._replace(text=kept.text[-limit:]))
    return ends


def _marked(message: Message, mark: str) -> Message:
    return message if message.text.startswith((MARK, LASTING_MARK)) else message._replace(text=mark + message.text)


def _new_names(private: str, public: list[str]) -> frozenset[str]:
    from memoir.text.compare import names
    from memoir.text.words import key_words

    return found - key_words(" ".join(public)) if (found := names(private)) else found


def _first_mention(names: set[str], text: str) -> int | None:
    """The start of the first sentence that has one of them."""
    from memoir.text.words import key_words

    spans = sentence_spans(text) if names else ()
    return next((start for start, end in spans if not names.isdisjoint(key_words(text[start:end]))), None)
