"""What files that a change does not touch cost it."""

from books import in_use, write_book
from helpers import MEMOIR
from processes import in_turn, ratio_row, timed

HAND_MADE_BYTES = 5_000_000


def measure():
    plain, large = write_book(59), write_book(59)
    line = "- Lot {:06} of the collection was bought at auction, is insured, and lies in the north store room.\n"
    count = HAND_MADE_BYTES // len(line.format(0))
    (large / "collection.md").write_text("# Collection\n\n" + "".join(map(line.format, range(count))))

    def note_in(book):
        in_use(book)
        return lambda number: timed([MEMOIR, "note", f"Has read {number} novels this year.", "--dir", book])

    got = in_turn(9, {"plain": note_in(plain), "large": note_in(large)})
    yield ratio_row("`memoir note`, beside a 5 MB hand-made file against none", got["large"], got["plain"], 1.5)
