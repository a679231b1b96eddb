"""Places that say a word is a password, where its looks alone would not: `sunflower99` could as well name a host."""

import re
from collections.abc import Iterator

from memoir.text.secret_names import PASSWORDS, Span

_PASSWORD = rf"(?:{PASSWORDS})(?<!pass)(?<!pw)"  # without the names that are parts of everyday words
_QUOTE = r"""\\?["'`]"""
_FLAGS = r"(?: --?[\w-]+)*"

# What leads up to a password.
_LEADS = (
    # A secret's name as one argument, and the word as the next: fill("#password", "…"), label("Password").type("…").
    rf"(?i:{_PASSWORD})[\w-]{{0,12}}[\\\"'`\])]{{1,5}}(?:, ?|\.(?i:fill|type|send_?keys|set_?\w*|val)\(){_QUOTE}",
    rf"(?i:(?:secret|access|api)[_.-]key|[_.-](?:secret|{_PASSWORD})) {_QUOTE}?",
    # After the user, in a call that signs in. One that connects is given a host first.
    rf"(?i:(?:log_?[io]n|sign_?in|auth(?:enticate)?|credentials?|(?:add|create)_?user)[ =]{{0,3}}\("
    rf"|connect\w*\([^(),]+,)[^(),]+, ?{_QUOTE}",
    # After the user, in a command that makes an account or sets its password.
    rf"(?:(?:add|create|new)[_-]?user|user[_-]?(?:add|create)|(?:\w+passwd|\w+[_-]password){_FLAGS}(?: [\w./-]+)?)"
    rf"{_FLAGS} [\w.@-]+ {_QUOTE}?",
    r"(?i:log ?in|cred(?:ential)?s?)(?: is| are|:) [\w.@-]+ / ",
    # A flag for it, in the same command as a user, a host or an archive.
    rf"(?:(?: -[uUhHD] ?| --(?:user|host))[^;&|]*|(?:login|zip|7z)(?: [^;&|]*)?) -[pPw] ?{_QUOTE}?",
)
# What follows one: it is called a password, or is piped to a program that reads one.
_FOLLOWS = (
    rf"(?i:[*\"'`]{{0,2}} (?:as|is|was|for) (?:the|my|our|your|its|an?) (?:[\w-]+ ){{0,2}}{_PASSWORD}"
    r"(?:\W*$|[.,;:!)]| (?:for|to|of|on|in|and|when|if)\b))",
    rf"(?:\\n)?{_QUOTE}? ?\| ?(?:sudo )?"
    r"(?:sudo(?: -\w+)* -[a-z]*S\b|\w*passwd\b|kinit\b|[^|;&]*--pass[\w-]*-(?:stdin|fd))",
)
_HEADING = rf"(?i)(?:\w+[ _-])?(?:{PASSWORDS}|secret|token|api[ _-]?key)"


def is_in_a_passwords_place(before: str, after: str) -> bool:
    """By the text on either side of the word on its line, which the caller keeps short."""
    return bool(re.search(f"(?:{'|'.join(_LEADS)})$", before) or re.match("|".join(_FOLLOWS), after))


def password_cells(text: str) -> Iterator[Span]:
    """The cells under a password's name, however long the table, whether commas, tabs or bars part them."""
    lowered = text.lower()
    if "\n" not in text or not any(name in lowered for name in (*PASSWORDS.split("|"), "secret", "token", "key")):
        return
    for separator in filter(text.__contains__, ",;\t|"):
        columns: set[int] = set()
        width = position = 0
        for line in text.split("\n"):
            cells = line.split(separator)
            if len(cells) != width or not columns:
                width = len(cells)
                columns = {at for at, cell in enumerate(cells) if width > 1 and re.fullmatch(_HEADING, _bare(cell))}
            else:
                start = position
                for at, cell in enumerate(cells):
                    if at in columns:
                        offset = start + cell.index(value := _bare(cell))
                        yield offset, offset + len(value)
                    start += len(cell) + 1
            position += len(line) + 1


def _bare(cell: str) -> str:
    return cell.strip(" \r\"'`*")
