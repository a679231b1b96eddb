"""What a check reports."""

from collections.abc import Callable
from typing import Any, NamedTuple

from memoir.text.plain_data import fields_of


class Finding(NamedTuple):
    """Something wrong. `fix` is given only where it loses nothing and costs nothing."""

    problem: str
    remedy: str
    fix: Callable[[], object] | None = None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self, without=("fix",))


# A plain text is something worth knowing that is no fault.
Observation = Finding | str
