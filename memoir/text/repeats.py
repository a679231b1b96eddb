"""What of a secret is looked for elsewhere, and what counts as a repeat of it. Masking and purging both go by this."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_AROUND = "\"'`\\*_()[]{}<>.,;:!?。 "
_SHORTEST_PART = 6


def is_private(written: str) -> bool:
    return written[:9].lower() == "<private>"


def values_of(written: str) -> list[str]:
    """What may be meant by a stretch that was masked. In doubt a mask takes in punctuation and further fields."""
    if is_private(written):
        return [re.sub(r"(?i)</?private>", "", written).strip().rstrip(".!?。")]
    whole = written.strip("\"'`\\ ")
    first_field = re.split(r"[,;&](?=[\w.-]+[=:])", whole)[0]
    cookies = re.findall(r"=([^\s;=]{8,})", whole) if "=" in first_field else []
    parts = [first_field, first_field.strip(_AROUND), *cookies]
    values = [whole, *(part for part in parts if len(part) >= _SHORTEST_PART)]
    return list(dict.fromkeys([*values, *map(unquote, values)]))


def parts_of(name: str) -> list[str]:
    """What an address or a path is called for short: its host or user, and their labels without the last."""
    pieces = [piece for piece in re.split(r"[/\\:@=,]+", name.rpartition("://")[2]) if piece]
    labels = [label for piece in pieces for label in piece.split(".")[:-1]]
    return [part for part in dict.fromkeys(pieces + labels) if part != name and len(part) >= _SHORTEST_PART]


def is_token(text: str) -> bool:
    """Whether it is one long word of letters and digits, as a password is, and so never turns up by chance."""
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}", text))


def pattern_of(texts: Iterable[str]) -> re.Pattern[str]:
    """The texts in any letter case and spacing, without their closing stop, and never as part of a word."""
    shapes = []
    for text in sorted(filter(str.strip, texts), key=len, reverse=True):
        core = text.rstrip(".!?。！？") or text
        shape = r"\s+".join(map(re.escape, core.split()))
        if not is_token(core):  # which may be glued to a flag, as in -pSECRET
            shape = f"(?<![a-z0-9]){shape}" if re.match(r"[A-Za-z0-9]", core[0]) else shape
            shape = f"{shape}(?![a-z0-9])" if re.match(r"[A-Za-z0-9]", core[-1]) else shape
        shapes.append(shape)
    return re.compile("|".join(shapes) or "(?!)", re.IGNORECASE)
