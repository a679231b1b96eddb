"""The `<!-- memoir key=value | … -->` comment that carries an entry's metadata."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from memoir.book.cues import fault_of
from memoir.book.escaping import ESCAPED, WRAPPED, code_positions
from memoir.book.model import LIST_FIELDS, WEIGHTS, Entry, Link, checked_until
from memoir.book.projects import keys_of
from memoir.errors import InvalidInput
from memoir.text.secrets import mask
from memoir.text.times import read_day

# Starts at the last opener, so that text which mentions one cannot swallow the real comment.
COMMENT = re.compile(r"(?<!\\)<!--[ \t\xa0]*memoir(?![^\s-])((?:(?!<!--).)*?)-->[ \t\xa0]*$", re.IGNORECASE)
_INSIDE_LINE = re.compile(r"(?<!\\)<!--[ \t\xa0]*memoir\s(?=\s*id\s*=)((?:(?!<!--).)*?)-->[ \t]*", re.IGNORECASE)
_LEFT_OPEN = re.compile(r"(?<!\\)<!--[ \t\xa0]*(?:memoir(?!\S)(?:(?!<!--|-->).)*)?$", re.IGNORECASE)
_ENDS_WRAPPING = re.compile(r"\s*$|[-+*] |\d+[.)] |#+ |(?:(?!-->).)*<!--")
_MAX_WRAPPED_LINES = 60
_FLAGS = (WRAPPED, ESCAPED)
_SYNONYMS = {"medium": "med"}
_TRUE = ("", "true", "1", "yes")
_FALSE = ("false", "0", "no")


def escape(value: str, also: str = "") -> str:
    """The value with a character reference, such as `&#124;`, for whatever could end it or the comment."""
    unsafe = rf"&(?=#\d+;)|[|\r\n{also}]|(?<=--)!?>|<(?=!--)"
    return re.sub(unsafe, lambda match: "".join(f"&#{ord(c)};" for c in match[0]), value)


def unescape(value: str) -> str:
    return re.sub(r"&#(\d{1,3});", lambda match: chr(int(match[1])), value) if "&" in value else value


def split_comments(line: str) -> tuple[str, list[str]]:
    """The line without memoir's comments, and the body of each. Joining two lines can leave one in the middle."""
    bodies: list[str] = []
    if "<!--" not in line:
        return line, bodies
    if last := COMMENT.search(line):
        line = line[: last.start()]
    in_code = code_positions(line) if "<!--" in line else ()

    def take(found: re.Match[str]) -> str:
        if found.start() in in_code:
            return found[0]
        bodies.append(found[1])
        return ""

    line = _INSIDE_LINE.sub(take, line)
    return line, [*bodies, last[1]] if last else bodies


def unwrap_comments(lines: list[str]) -> tuple[list[str], dict[int, int]]:
    """The lines with each wrapped comment on its first line and blanks below, and where each such comment ends."""
    joined, ends = list(lines), {}
    for number, line in enumerate(joined):
        if "<!--" not in line or not _LEFT_OPEN.search(line := line.rstrip()):
            continue
        whole, end = line, number + 1
        while end < min(len(lines), number + _MAX_WRAPPED_LINES) and not _ENDS_WRAPPING.match(lines[end]):
            whole, end = f"{whole} {lines[end].strip()}", end + 1
            if not _LEFT_OPEN.search(whole):
                break
        if not _LEFT_OPEN.search(whole) and len(split_comments(whole)[1]) > len(split_comments(line)[1]):
            joined[number:end] = [f"{whole}\n"] + ["\n"] * (end - number - 1)
            ends[number] = end
        elif re.search(r"(?i)memoir\s+id=", line) and line.rindex("<!--") not in code_positions(line):
            joined[number] = f"{line} -->\n"  # its end was deleted
    return joined, ends


def project_in(body: str) -> str:
    """The keys of a comment's `project=`, in their stored spelling."""
    return next((",".join(keys_of(unescape(value))) for key, value, _ in pairs(body) if key == "project"), "")


def project_comment(keys: str) -> str:
    return f"<!-- memoir project={escape(keys)} -->"


def with_flags(body: str, flags: Sequence[str] | None) -> str:
    """The whole comment for this body, with these flags in place of its own if any are given."""
    parts = [part for key, _, part in pairs(body) if flags is None or key not in _FLAGS]
    return f"<!-- memoir {' | '.join([*parts, *(flags or ())])} -->"


def pairs(body: str) -> list[tuple[str, str, str]]:
    """Each part of a comment as its lower-cased key, its value, and the part as written."""
    parts = ((*part.partition("=")[::2], part.strip()) for part in body.split("|") if part.strip())
    return [(key.strip().lower(), value.strip(), part) for key, value, part in parts]


@lru_cache(maxsize=1024)  # one change reads a file's comments three times: to load, to check and to index it
def read_fields(body: str) -> tuple[Mapping[str, Any], Sequence[str]]:
    """Entry fields from a comment's body. What cannot be read is kept as written, with a warning."""
    fields: dict[str, Any] = {}
    extra, warnings = [], []
    flags = tuple(flag for flag in _FLAGS if flag in body and (flag, "", flag) in pairs(body))
    for key, value, part in pairs(body):
        if part in flags:
            continue
        try:
            known = _read_field(key, value)
        except InvalidInput as error:
            warnings.append(str(error))
            known = {}
        fields |= {key: fields.get(key, ()) + known[key]} if key in LIST_FIELDS and known else known
        if not known:
            extra.append(part)
    if fields.get("stop") and not (fields.get("run") or fields.get("path")):
        warnings.append("stop is ignored, since the entry has no run or path cue")
    elif fields.get("stop") and (fields.get("found") or fields.get("conf", "high") != "high"):
        warnings.append("stop is ignored, since only an entry of high confidence that is no finding can stop a call")
    return fields | {"extra": tuple(extra), "flags": flags}, warnings


def _read_field(key: str, value: str) -> dict[str, Any]:
    lowered = value.lower()
    match key:
        case "id" if re.fullmatch(r"[\w-]{1,64}", value, re.ASCII):
            return {"id": lowered}
        case "imp" if re.fullmatch(r"0*[1-5](?:[.,]0*)?", value):
            return {"imp": int(value.lstrip("0")[0])}
        case "conf" if _SYNONYMS.get(lowered, lowered) in WEIGHTS:
            return {"conf": _SYNONYMS.get(lowered, lowered)}
        case "pin" if lowered in _TRUE + _FALSE:
            return {"pin": lowered in _TRUE}
        case "at":
            return {"at": read_day(value) if value else ""}
        case "until":
            return {"until": checked_until(value)}
        case "src" | "said" | "found" | "branch":
            return {key: unescape(value)}
        case "run" | "error" | "path" if fault := fault_of(key, unescape(value)):
            raise InvalidInput(f"the cue {key}={mask(unescape(value))[:60]} is ignored, since it {fault}")
        case "run" | "error" | "path" | "replaces" | "about":
            return {key: (unescape(value),)}
        case "stop" if lowered in (*_TRUE, *_FALSE, "unasked"):
            return {"stop": lowered if lowered == "unasked" else lowered in _TRUE}
        case "tags":
            return {"tags": tuple(unescape(tag.strip()) for tag in re.split("[,，]", value) if tag.strip())}
        case "to":
            return {"links": tuple(_read_link(link.strip()) for link in value.split(",") if link.strip())}
        case "id" | "imp" | "conf" | "pin" | "stop":
            raise InvalidInput(f"{key}={mask(value)} is not a valid {key}, so the default applies")
    return {}


def _read_link(spelling: str) -> Link:
    target, kind, strength, at, *_ = [*spelling.split(":"), "", "", ""]
    link = Link(target.lower(), unescape(kind), at=at)
    with suppress(ValueError):
        link = link._replace(strength=max(0.0, min(1.0, float(strength))))
    return link


def write_comment(entry: Entry, flags: Sequence[str] = ()) -> str:
    links = (f"{link.target}:{escape(link.kind, ',:')}:{link.strength:g}:{link.at}" for link in entry.links)
    values = {
        "id": entry.id,
        "imp": str(entry.imp),
        "conf": entry.conf,
        "at": entry.at,
        "until": entry.until,
        "src": escape(entry.src),
        "tags": ", ".join(escape(tag, ",，") for tag in entry.tags),
        "to": ", ".join(links),
        "said": escape(entry.said),
        "found": escape(entry.found),
        "branch": escape(entry.branch),
    }
    parts = [f"{key}={value}" for key, value in values.items() if value]
    # An unreadable value that was kept gives way to a readable one for the same key.
    written = {part.partition("=")[0] for part in parts} | {"pin"} | ({"stop"} if entry.stop else set())
    parts += [f"{key}={escape(value)}" for key in LIST_FIELDS for value in getattr(entry, key)]
    if entry.stop:
        parts.append("stop" if entry.stop is True else f"stop={entry.stop}")
    extra = [part for part in entry.extra if part.partition("=")[0].strip().lower() not in written]
    parts += [*extra, *flags]
    if entry.pin:
        parts.append("pin")
    return f"<!-- memoir {' | '.join(parts)} -->"
