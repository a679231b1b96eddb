"""JSON with comments and trailing commas, changed as text so that the comments and the layout stay."""

import json
import re
from textwrap import indent
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'(?s)"(?:\\.|[^"\\])*"|(//[^\n]*|/\*.*?\*/)')
# Strings, and a comma that follows no value, are matched only to be passed over.
_TRAILING_COMMA = re.compile(r'(?s)"(?:\\.|[^"\\])*"|[\[{]\s*,|(,)(?=\s*[\]}])')
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where an object's key and value, or a list's item, stand in the text."""

    key: str
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """With spaces in their place, so that everything else keeps its line and position."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


def plain_json(text: str) -> str:
    """With spaces in the place of comments and trailing commas."""
    return _TRAILING_COMMA.sub(lambda found: " " if found[1] else found[0], without_comments(text))


def with_data(text: str, data: dict[str, Any], step: str) -> str:
    """The text, changed only where it differs from the data. `step` is one level of its indentation."""
    while (old := json.loads(bare := plain_json(text))) != data:
        text = _with_one_change(text, bare.index("{"), old, data, step)
    return text


def _with_one_change(text: str, start: int, old: Any, new: Any, step: str) -> str:
    """Mend the first difference between `new` and the value `old`, which begins at `start`."""
    bare = plain_json(text)
    end = _DECODER.raw_decode(bare, start)[1]
    if isinstance(old, dict) and isinstance(new, dict):
        members = _members(bare, start)
        key = next(key for key in old | new if key not in old or key not in new or old[key] != new[key])
        if key not in old:
            return _appended(text, start, end, f"{_dumped(key, step)}: {_dumped(new[key], step)}", step)
        member = {member.key: member for member in members}[key]
        if key not in new:
            return _removed(text, member)
        return _with_one_change(text, member.value_start, old[key], new[key], step)
    if isinstance(old, list) and isinstance(new, list):
        at = next(at for at in range(len(old) + 1) if old[at : at + 1] != new[at : at + 1])
        if at == len(old):
            return _appended(text, start, end, _dumped(new[at], step), step)
        member = _members(bare, start)[at]
        if len(old) > len(new):
            return _removed(text, member)
        return _with_one_change(text, member.value_start, old[at], new[at], step)
    kept = "".join(f"{comment}\n" for comment in _comments(text[start:end]))
    return text[:start] + kept + json.dumps(new, ensure_ascii=False) + text[end:]


def _members(bare: str, start: int) -> list[_Member]:
    members = []
    at = _past_gap(bare, start + 1)
    while bare[at] not in "]}":
        key, value_start = "", at
        if bare[start] == "{":
            key, key_end = _DECODER.raw_decode(bare, at)
            value_start = _past_gap(bare, key_end)
        end = _DECODER.raw_decode(bare, value_start)[1]
        members.append(_Member(key, at, value_start, end))
        at = _past_gap(bare, end)
    return members


def _appended(text: str, start: int, end: int, member: str, step: str) -> str:
    """The member goes on lines of its own, after the last one of the object or list and after any comment."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    margin = line[: len(line) - len(line.lstrip())]
    last = len(without_comments(text)[: end - 1].rstrip())
    place = len(text[: end - 1].rstrip())
    comma = "," if last > start + 1 else ""
    if text[last - 1] == ",":  # it gets a trailing comma too, so that removing it gives the old text
        comma, member = "", f"{member},"
    return f"{text[:last]}{comma}{text[last:place]}\n{indent(member, margin + step)}{text[place:]}"


def _removed(text: str, member: _Member) -> str:
    """Without the member and one comma. Comments inside it stay."""
    bare = without_comments(text)
    comments = _comments(text[member.start : member.end])
    start = len(text[: member.start].rstrip())
    before, after = text[:start], text[member.end :]
    following = len(bare) - len(bare[member.end :].lstrip())
    preceding = len(bare[: member.start].rstrip()) - 1
    if bare[following] == ",":
        after = text[member.end : following] + text[following + 1 :]
    elif bare[preceding] == ",":
        before = text[:preceding] + text[preceding + 1 : start]
    kept = "".join(text[start : member.start] + comment + "\n" for comment in comments)
    # What follows must not come to stand behind a `//`.
    is_commented = bare[start - 1] == " " and not after.startswith("\n")
    return before + (kept or ("\n" if is_commented else "")) + after


def _comments(text: str) -> list[str]:
    return list(filter(None, _STRING_OR_COMMENT.findall(text)))


def _past_gap(bare: str, at: int) -> int:
    found = _GAP.match(bare, at)
    return found.end() if found else at


def _dumped(value: Any, step: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False)
