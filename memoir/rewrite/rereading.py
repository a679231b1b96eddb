"""An undated conversation that is read again keeps the times of its first reading.

Its messages count as said when they are read. Without this, reading it once more, perhaps with a few words added,
would bring back what the owner has forgotten since.
"""

from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.text.compare import negated
from memoir.text.message import Message, digest
from memoir.text.words import key_words

_ADDED_WORDS = 6
_MAX_WORDS = 60  # a longer message is known again only if it is unchanged
_MAX_REMEMBERED = 5000


def as_first_read(layout: Layout, session: str, messages: list[Message], now: float, save: bool) -> list[Message]:
    """The messages, each undated one of the user's with the time when it was first read. Only hashes are kept.

    `now` is a moment before the reading began, so that the undated messages are those that are not older.
    """
    undated = [message for message in messages if message.role == "user" and message.time >= now]
    if not undated:
        return messages
    path = layout.state / "first-read" / f"{digest(session)}.json"
    earlier: list[tuple[str, list[str], float]] = read_state(path).get("messages", [])
    unmatched: dict[str, list[int]] = {}
    for number, (text, _, _) in enumerate(earlier):
        unmatched.setdefault(text, []).append(number)

    times = {m.key: earlier[same.pop(0)][2] for m in undated if (same := unmatched.get(digest(session, m.text)))}
    left = {number: set(earlier[number][1]) for numbers in unmatched.values() for number in numbers}
    new, outgrown = [], set()
    for message in (message for message in undated if message.key not in times):
        words = _hashed_words(session, message.text)
        grown = next((number for number, had in left.items() if _has_grown(had, words, session)), None)
        if grown is not None:
            times[message.key] = earlier[grown][2]
            del left[grown]
            outgrown.add(grown)
        new.append((digest(session, message.text), sorted(words), times.get(message.key, message.time)))
    if save and new:
        layout.prepare()
        kept = [record for number, record in enumerate(earlier) if number not in outgrown]
        write_state(path, {"messages": [*kept, *new][-_MAX_REMEMBERED:]})
    return [message._replace(time=min(message.time, times.get(message.key, message.time))) for message in messages]


def _hashed_words(session: str, text: str) -> set[str]:
    words = key_words(text) | ({"not"} if negated(text) else set())
    return {digest(session, word, size=3) for word in words} if len(words) <= _MAX_WORDS else set()


def _has_grown(had: set[str], words: set[str], session: str) -> bool:
    """Whether the words are those with a few added, none of them a negation."""
    added = words - had
    return bool(had) and had <= words and len(added) <= _ADDED_WORDS and digest(session, "not", size=3) not in added
