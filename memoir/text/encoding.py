"""The one place in which a file's bytes become text."""

from memoir.errors import InvalidInput

BOM = "\ufeff"


def decode(content: bytes, name: str, *, keep_bom: bool = False) -> str:
    """Raises InvalidInput, naming file and line, unless it is UTF-8. `keep_bom` is for a file that is written back."""
    try:
        text = content.decode("utf-8" if keep_bom else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{name}, line {line}: not UTF-8; save it as UTF-8", "not-utf8", file=name) from None
    if "\0" in text:  # it would be garbled if it were written back
        raise InvalidInput(
            f"{name}: not UTF-8 (it holds NUL bytes, as UTF-16 does); save it as UTF-8", "not-utf8", file=name
        )
    return text
