"""Backslash escapes that keep an entry's text from being read as Markdown structure."""

import re

_OPENS_BLOCK = r"[#>\[<=+*_`~-]|\d{1,9}[.)](?=\s|$)"
_HARMLESS_START = r"\*\*?[^\s*]|__?[^\s_]|``?[^`]|~~?[^~]|[-+][^\s-]|#+[^\s#]|\[(?![^\]]*(?:\]:|$))(?!.*\\)"
_NESTED_BULLET = r"(?:[-+*]|\d{1,9}[.)]) +[^\W_]"


def escape_line(line: str, first: bool) -> str:
    """One line of an entry as it is written. Below the `first` line a bullet stays one, nested in the entry."""
    line = re.sub(r"(\\*)<!--", r"\1\\<!--", line)
    indent, body = line[: len(line) - len(line.lstrip())], line.lstrip()
    if not first and re.match(_NESTED_BULLET, body):
        return line
    return indent + "\\" + body if _needs_escape(body.lstrip("\\")) else line


def unescape_line(line: str) -> str:
    if "\\" not in line:
        return line
    indent, body = line[: len(line) - len(line.lstrip())], line.lstrip()
    if body.startswith("\\") and _needs_escape(body.lstrip("\\")):
        line = indent + body[1:]
    return line.replace("\\<!--", "<!--")


def _needs_escape(body: str) -> bool:
    return bool(re.match(_OPENS_BLOCK, body)) and not re.match(f"{_HARMLESS_START}|<!--", body)


def escape_heading(title: str) -> str:
    """A closing run of `#` would be dropped, and a comment would be taken for metadata."""
    return re.sub(r"(\\*)(<!--|#+$)", r"\1\\\2", title)


def unescape_heading(title: str) -> str:
    return re.sub(r"\\(<!--|#+$)", r"\1", title)
