"""Which entries leave for the archive when the book is full."""

from collections.abc import Iterable

from memoir.book.model import AUTO_TAG, TYPED, Entry


def over_limit(entries: Iterable[Entry], limit: int) -> list[Entry]:
    """The least valuable entries beyond the limit. Never a pin, nor a line that the owner typed."""
    book = [entry for entry in entries if not entry.archived]
    movable = sorted((entry for entry in book if not entry.pin and entry.src != TYPED), key=_worth)
    return movable[: max(0, len(book) - limit)]


def _worth(entry: Entry) -> tuple[int, int, str]:
    kind = "auto" if AUTO_TAG in entry.tags and entry.conf != "low" else entry.conf
    return ("low", "auto", "med", "high").index(kind), entry.imp, entry.at
