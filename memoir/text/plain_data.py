"""Results as the plain values that JSON can hold, for their `to_dict()`."""

import os
from typing import Any


def fields_of(result: Any, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The public fields of a named tuple or a dataclass."""
    fields = result._asdict() if hasattr(result, "_asdict") else vars(result)
    return {name: _plain(value) for name, value in fields.items() if name[0] != "_" and name not in without}


def _plain(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "_asdict") or hasattr(value, "__dataclass_fields__"):
        return fields_of(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
