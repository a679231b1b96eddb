"""Between an entry's text and its lines in a file, where Markdown would take some characters for markup.

Lines are read almost as they stand, since people type `C:\\Users` and mean it. A flag in the entry's comment
asks for more of Markdown's rules: `wrapped` joins its lines, and `escaped` resolves every backslash escape.
"""

import re
from collections.abc import Callable, Collection
from unicodedata import normalize

WRAPPED, ESCAPED = "wrapped", "escaped"

_OPENS_BLOCK = r"[#>\[<=+*_`~-]|\d{1,9}[.)](?=\s|$)"
_HARMLESS_START = r"\*\*?[^\s*]|__?[^\s_]|``?[^`]|~~?[^~]|[-+][^\s-]|#+[^\s#]|\[(?![^\]]*(?:\]:|$))(?!.*\\)"
_BULLET = r"\s*(?:[-+*]|\d{1,9}[.)]) +"
_NESTED_BULLET = rf"{_BULLET}(?:[^\W_]|`[^`]|\*\*\w|\[[ xX]\] |[\"'(])"
_FENCE = r"\s*(`{3,}(?!.*`)|~{3,})"
_CODE_SPAN = r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)"
_ESCAPE = r"\\([!-/:-@\[-`{-~])"
_UNSPACED = "[\u3000-\u9fff\uff00-\uffef]"  # Chinese and Japanese
_EMPHASIS = r"(?<![\w*/.])(\*\*?)[^\W_][^*]*(?<![\s/])\1(?![\w*])"


def read_text(lines: list[str], flags: Collection[str] = ()) -> str:
    """An entry's text from its lines, which come without bullet, comment and the bullet's indentation."""
    if len(lines) == 1 and "\\" not in lines[0]:
        return lines[0].strip()
    rows: list[tuple[str, bool]] = []
    for line, is_code in zip(lines, _fenced(lines), strict=True):
        continues = rows and not (is_code or rows[-1][1] or re.match(_BULLET, line))
        if WRAPPED in flags and continues:
            rows[-1] = f"{rows[-1][0]} {line.strip()}", False
        else:
            rows.append((line, is_code))
    read = (_read_code(line) if is_code else _read_line(line, ESCAPED in flags) for line, is_code in rows)
    return "\n".join(read).strip()


def write_lines(text: str) -> tuple[list[str], tuple[str, ...]]:
    """The lines and the flags that `read_text` turns back into this text, also after a formatter has been over them."""
    source = text.split("\n")
    fenced = _fenced(source)
    prose = [re.sub(f"^{_BULLET}", "", line) for line, is_code in zip(source, fenced, strict=True) if not is_code]
    outside_code = re.sub(_CODE_SPAN, "", "\n".join(prose))
    # A formatter would make bold of `__init__`, pair the stars of two globs, and drop the backslash of `\\.`.
    has_markup = outside_code.count("__") > 1 or re.sub(_EMPHASIS, "", outside_code).count("*") > 1

    def escaping(marks: str) -> list[str]:
        return [_write_line(line, number == 0, marks, fenced[number]) for number, line in enumerate(source)]

    lines = escaping(r"[*_]" if has_markup else "")
    if read_text(lines) == text and not re.search(_ESCAPE, outside_code):
        return lines, ()
    return escaping(r"[*_\\]"), (ESCAPED,)


def without_layout(text: str) -> str:
    """Equal for two texts that differ only as a formatter makes them: in spacing, bullets and emphasis marks."""
    text = " ".join(re.sub(rf"(?m)^{_BULLET}", "- ", text).replace("~~~", "```").split())
    return re.sub(r"(?<!\w)(__?)([^\s_].{0,400}?)\1(?!\w)", lambda m: m[2].join(["*" * len(m[1])] * 2), text)


def typed_form(text: str) -> str:
    """Equal for two texts of the owner's only if they differ in spacing, the first letter's case or a final stop.

    Every other sign may carry the fact, as in `-d` and `-D`, `^18.3` and `~18.3`, or `git add` and `git add .`.
    """
    text = re.sub(rf" (?={_UNSPACED})|(?<={_UNSPACED}) ", "", " ".join(normalize("NFC", text).split()))
    return re.sub(r"(?<![ .])[.。]$", "", text[:1].lower() + text[1:])


def _fenced(lines: list[str]) -> list[bool]:
    """For each line, whether it belongs to a code fence that is closed."""
    fenced = [False] * len(lines)
    start, fence = 0, ""
    for number, line in enumerate(lines):
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fenced[start : number + 1] = [True] * (number + 1 - start)
            fence = ""
        elif not fence and (opening := re.match(_FENCE, line)):
            start, fence = number, opening[1]
    return fenced


def _read_code(line: str) -> str:
    return re.sub(r"(?i)\\(<!--\s*memoir)", r"\1", line)


def _read_line(line: str, is_escaped: bool) -> str:
    if "\\" not in line:
        return line
    if is_escaped:
        line = _outside_code(line, lambda part: re.sub(_ESCAPE, r"\1", part))
    indent, body = _split_indent(line)
    if body.startswith("\\") and _needs_escape(body.lstrip("\\")):
        line = indent + body[1:]
    line = line.replace("\\<!--", "<!--")
    # In `*.test.ts` a formatter escapes the star. Beside other backslashes, as in `C:\\logs\\*`, it is a path.
    if not is_escaped and not re.search(r"\\(?![*_])", re.sub(_CODE_SPAN, "", line)):
        line = _outside_code(line, lambda part: part.replace("\\", ""))
    return line


def _write_line(line: str, is_first: bool, marks: str, is_code: bool) -> str:
    """Below the first line a bullet stays one, nested in the entry. `marks` are escaped outside code."""
    if is_code:
        return re.sub(r"(?i)(<!--\s*memoir)", r"\\\1", line)
    line = re.sub(r"(\\*)<!--", r"\1\\<!--", line)
    start, body = _split_indent(line)
    if not is_first and re.match(_NESTED_BULLET, line):
        start, body = re.split(f"^({_BULLET})", line)[1:]
    elif _needs_escape(body.lstrip("\\")):
        body = "\\" + body
    if marks:
        # An underscore between letters is no markup.
        body = _outside_code(body, lambda part: re.sub(rf"(?!(?<=[^\W_])_[^\W_])({marks})", r"\\\1", part))
    return start + body


def _outside_code(line: str, change: Callable[[str], str]) -> str:
    parts, position = [], 0
    for span in re.finditer(_CODE_SPAN, line):
        parts += [change(line[position : span.start()]), span[0]]
        position = span.end()
    return "".join(parts) + change(line[position:])


def code_positions(line: str) -> set[int]:
    """The places in the line that are inside inline code."""
    return {position for span in re.finditer(_CODE_SPAN, line) for position in range(*span.span())}


def _split_indent(line: str) -> tuple[str, str]:
    return line[: len(line) - len(line.lstrip())], line.lstrip()


def _needs_escape(body: str) -> bool:
    return bool(re.match(_OPENS_BLOCK, body)) and not re.match(f"{_HARMLESS_START}|<!--", body)


def escape_heading(title: str) -> str:
    """A closing run of `#` would be dropped, a comment would be taken for metadata, and `__x__` for bold."""
    title = re.sub(r"\\(?=[*_\\])|_(?=_)|(?<=_)_", r"\\\g<0>", title)
    return re.sub(r"(\\*)(<!--|#+$)", r"\1\\\2", title)


def unescape_heading(title: str) -> str:
    return re.sub(r"\\([*_\\])", r"\1", re.sub(r"\\(<!--|#+$)", r"\1", title))
