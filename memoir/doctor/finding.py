"""What a check reports."""

from collections.abc import Callable
from typing import NamedTuple


class Finding(NamedTuple):
    """Something wrong. `fix` is given only where it loses nothing and costs nothing."""

    problem: str
    remedy: str
    fix: Callable[[], object] | None = None


# A plain text is something worth knowing that is no fault.
Observation = Finding | str
