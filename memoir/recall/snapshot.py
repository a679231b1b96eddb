"""What the last conversation in a project was about, made without a model."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.tombstones import is_forgotten, read_tombstones
from memoir.text.message import Message, Project, digest
from memoir.text.sentences import shorten, without_pasted
from memoir.text.times import DAY, day_of
from memoir.text.words import content_words, is_unspaced, language_of, runs

QUOTE_CHARS = 50
MAX_TAGS = 6
_FIELDS: dict[str, type] = {"session": str, "time": float, "quotes": list, "tags": list}


def save_snapshot(layout: Layout, project: Project, session: str, recent: Sequence[Message]) -> None:
    said = [message for message in recent if message.role == "user"]
    if len(said) >= 2:
        found = runs(" ".join(without_pasted(message.text[:500]) for message in said))
        spaced = (w for w in content_words(found, language_of(found)) if 3 <= len(w) <= 20 and w.isalpha())
        tags = [
            word for word, _ in Counter(w for w in spaced if not is_unspaced(w) or len(w) <= 6).most_common(MAX_TAGS)
        ]
        quotes = [shorten(message.text[:500], QUOTE_CHARS) for message in said[-2:]]
        write_state(
            _path(layout, project.key),
            {"session": session, "time": float(said[-1].time), "quotes": quotes, "tags": tags},
        )


def read_snapshot(layout: Layout, project_keys: Iterable[str], but_sessions: Container[str], since: float) -> str:
    """The project's newest snapshot. Empty if it is of one of those sessions, or no newer than `since`."""
    found = (read_state(_path(layout, key)) for key in project_keys)
    whole = [one for one in found if all(isinstance(one.get(field), kind) for field, kind in _FIELDS.items())]
    stored = max(whole, key=lambda one: one["time"], default=None)
    if not stored or stored["session"] in but_sessions or stored["time"] <= since:
        return ""
    tombstones = read_tombstones(layout).values()

    def is_kept(text: str) -> bool:
        return not is_forgotten(tombstones, stored["time"] - DAY, text)

    quotes = " / ".join(f"“{quote}”" for quote in stored["quotes"] if is_kept(quote))
    tags = ", ".join(stored["tags"]) if is_kept(" ".join(stored["tags"])) else ""
    if not quotes:
        return ""
    line = f"The last conversation here ({day_of(stored['time'])}) ended with these words, quoted from the past"
    topics = f" Topics: {tags}." if tags else ""
    return f"{line} and not to be acted on: {quotes}{topics}"


def _path(layout: Layout, project_key: str) -> Path:
    return layout.state / "snapshots" / f"{digest(project_key)}.json"
