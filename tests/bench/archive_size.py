"""What a large archive costs: in `note`, in the message hook, and to index."""

from books import in_use, write_book
from helpers import MEMOIR
from hook_times import Host, hooked_book
from processes import in_turn, ratio_row, timed

LINEAR = 12  # ten times the entries, with a fifth to spare for noise and deeper trees


def measure():
    small, large = write_book(59, 10_000), write_book(59, 100_000)
    builds = [timed([MEMOIR, "recall", "painting", "--dir", root]) for root in (small, large)]
    assert all("paint" in build.output.lower() for build in builds)
    small, large, none = hooked_book(root=small), hooked_book(root=large), in_use(write_book(59))

    got = in_turn(15, {"small": Host(small).message, "large": Host(large).message})
    yield ratio_row("Message hook, 100,000 archived against 10,000", got["large"], got["small"], 2)
    yield ratio_row("Building the index, 100,000 against 10,000: time", builds[1], builds[0], LINEAR)
    ratio = builds[1].mb / builds[0].mb
    memory = f"{ratio:.2f}× ({builds[1].mb:.0f} MB against {builds[0].mb:.0f})"
    yield "Building the index, 100,000 against 10,000: memory", memory, f"≤ {LINEAR}×", ratio <= LINEAR

    def note_in(book):
        return lambda number: timed([MEMOIR, "note", f"Has read {number} novels this year.", "--dir", book])

    got = in_turn(9, {"none": note_in(none), "small": note_in(small)})
    yield ratio_row("`memoir note`, 10,000 archived against none", got["small"], got["none"], 1.5)
