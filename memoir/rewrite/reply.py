"""Reading a model's reply, as real models write it. What it proposes is judged elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from memoir.book.model import Stop, has_layout
from memoir.errors import ModelError
from memoir.text.sentences import encodable, one_line

MAX_REPLY_CHARS = 2_000_000
_MAX_LINE_CHARS = 20_000
_MARK_AS_TEXT = r"(?i)(?:^\W{0,4}|[(\[])(retired|archived?|kept|unchanged)\W{0,4}$"
_MAX_QUOTE_LINES = 40
_ENTRY_START = r"[ \t]{0,8}[-*+]? ?\[(?:[\d, -]{1,80}|(?i:new))\]"
_KEYS = "conf|imp|tags|to|at|was|until|said|found|run|error|path|about|stop"
_FLAG_NAMES = (
    rf"(?:(?:{_KEYS})\s*[=:]|(?:retired|archived?|pin|typed|auto|finding|untagged|outdated|stop|(?:from )?branch)\b)"
)
_BULLET = r"(?:[-*+•]|\d+[.)])\s+"
_NUMBERS = r"#?\d{1,6}(?:\s*(?:[,，+&–-]|\]\s*\[)\s*#?\d{1,6})*"


class Unusable(ModelError):
    """The model answered, but nothing can be written from its reply."""

    code = "unusable-reply"


@dataclass
class Heading:
    title: str
    was: str = ""
    description: str = ""
    this_project: bool = False


@dataclass
class Line:
    heading: Heading
    section: str = ""
    this_project: bool = False
    numbers: list[int] = field(default_factory=list)
    bracketed: bool = False
    text: str = ""
    mark: str = ""  # "retired" or "archive"
    said: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)
    until: str | None = None  # "" takes an end date away
    conf: str = ""
    imp: int = 0
    tags: list[str] = field(default_factory=list)
    links: list[int] = field(default_factory=list)
    cues: dict[str, list[str]] = field(default_factory=dict)  # by kind
    stop: Stop = False
    about: list[str] = field(default_factory=list)
    branch: bool = False


@dataclass
class Reply:
    headings: list[Heading]
    lines: list[Line]
    handover: str = ""


def read_reply(text: str) -> Reply:
    """The parse guard: raises Unusable if the reply is empty, cut off or has no category."""
    text = answer_in(text)
    book = re.sub(r"(?ims)^[ \t]*<handover>.{0,2000}?</handover>", "", _book_in(text))
    reply = Reply([], [], _handover_in(text))
    section, this_project, last = "", False, None
    depth, inner_depth = 0, 0  # the indentation of the last entry, and of the lines under it
    for raw in _with_whole_comments(book.splitlines()):
        body, comment = _split_comment(raw.strip()[:_MAX_LINE_CHARS])
        is_step = re.match(_BULLET, body)
        if last and body and (last.text or is_step) and _depth(raw) > depth + 1 and not re.match(_ENTRY_START, body):
            # Models indent steps as they please. In what a colon introduces, such as YAML, each space counts.
            inner_depth = inner_depth or (depth + 2 if last.text.endswith(":") and not is_step else _depth(raw))
            if last.text:
                last.text = f"{last.text}\n{_indent_past(inner_depth, raw)}{_as_text(body)}"[:_MAX_LINE_CHARS]
            _read_flags(last, comment)
        elif found := re.match(r"(#{1,6})\s*(\S.*)", body):
            title = _as_text(found[2]).strip("*# ") if "**" in found[2] else _as_text(found[2])
            is_category = len(found[1]) == 1
            section, this_project, last = (
                "" if is_category else title,
                "this project" in comment.lower(),
                None,
            )
            if is_category:
                was = re.search(r"was\s*=\s*([^|]+)", comment)
                is_mark = was or re.search(r"(?i)(?:this|another) project\s*(?:\||$)", comment)
                old_title = _as_text(was[1]) if was else ""
                reply.headings.append(Heading(title, old_title, "" if is_mark else comment, this_project))
        elif not reply.headings:
            continue
        elif found := re.match(rf"(?:{_BULLET}|-?(?=\[))(.+)", body):
            depth, inner_depth = _depth(raw), 0
            last = _read_line(Line(reply.headings[-1], section, this_project), found[1])
            _read_flags(last, comment)
            reply.lines.append(last)
        elif last and not body:
            _read_flags(last, comment)
        elif last and last.text and raw[:1].isspace() and not body.startswith("```"):
            last.text = f"{last.text} {_as_text(body)}"[:_MAX_LINE_CHARS]
            _read_flags(last, comment)
        elif comment.lower() == "this project" and not body and not section:
            reply.headings[-1].this_project = this_project = True
        elif comment and not body and not section:
            reply.headings[-1].description = _as_text(comment)
        else:
            this_project |= "this project" in comment.lower()
    if not reply.headings:
        raise Unusable("the reply has no category (a line that starts with `# `)")
    for line in reply.lines:
        line.text = line.text if has_layout(line.text) else one_line(line.text)
    return reply


def answer_in(text: str) -> str:
    """The reply without what the model thought first."""
    if len(text) > MAX_REPLY_CHARS:
        raise Unusable(f"the reply has {len(text):,} characters; the limit is {MAX_REPLY_CHARS:,}")
    if not text.strip():
        raise Unusable("the reply is empty")
    if encodable(text) != text:
        raise Unusable("the reply is not valid Unicode")
    # On a line with an entry or a comment, the tag is only being talked about.
    ends = (found for found in re.finditer(r"(?i)</think(?:ing)?>", text) if not _is_in_entry(text, found.start()))
    text = text[max((found.end() for found in ends), default=0) :]
    if re.search(r"(?im)^[ \t]*<think(?:ing)?>", text):
        raise Unusable("the reply was cut off while the model was still thinking")
    return text


def _is_in_entry(text: str, position: int) -> bool:
    start = max(0, position - 2000)
    line = text[text.rfind("\n", start, position) + 1 or start : position]
    return bool(re.match(rf"{_ENTRY_START}|.*<handover>", line))


def _book_in(text: str) -> str:
    # The last book with a heading counts: a model may draft one first, or mention the tags afterwards.
    pieces = re.split(r"(?i)<book>", text)
    closed = [re.split(r"(?i)</book>", piece) for piece in pieces[1:] or pieces]
    body, *rest = next((parts for parts in reversed(closed) if re.search(r"(?m)^[ \t]*#", parts[0])), closed[-1])
    if not rest and not pieces[1:] and "#" not in body:
        raise Unusable("the reply holds no book, only other text")
    if not rest:
        raise Unusable("the reply was cut off: it has no closing </book> tag")
    return body


def _handover_in(text: str) -> str:
    """The last one that begins a line or follows the book. Elsewhere the tag is part of an entry."""
    starts = [found.end() for found in re.finditer(r"(?im)(?:^|</book>)[ \t]*<handover>", text)]
    body, *closed = re.split(r"(?i)</handover>", text[starts[-1] :][:_MAX_LINE_CHARS]) if starts else [""]
    return _as_text(body) if closed else ""


def _with_whole_comments(lines: list[str]) -> Iterator[str]:
    """A quote may run over several lines, with bullets and headings of its own. They are joined to its line."""
    number = 0
    while number < len(lines):
        line, end = lines[number], number + 1
        if line.rfind("<!--") > line.rfind("-->"):
            following = takewhile(lambda one: not re.match(_ENTRY_START, one), lines[end : end + _MAX_QUOTE_LINES])
            end += next((count for count, one in enumerate(following, 1) if "-->" in one), 0)
        yield " ".join(lines[number:end])
        number = end


def _depth(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _indent_past(depth: int, line: str) -> str:
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    return indent[depth:] if indent.startswith(" " * depth) else " " * (_depth(line) - depth)


def _split_comment(line: str) -> tuple[str, str]:
    body, _, comment = line.partition("<!--")
    comment = re.sub(r"-->\s*<!--", " | ", comment)
    return body.strip(), (comment.rpartition("-->")[0] or comment).strip()


def _as_text(text: str) -> str:
    return one_line(text.replace("&lt;", "<").replace("--&gt;", "-->"))


def _read_line(line: Line, body: str) -> Line:
    if found := re.match(rf"(?i)\**\[\s*(?:({_NUMBERS})|new\s*\d*|新增?)\s*\](?!\()\**:?|new:|({_NUMBERS})$", body):
        line.bracketed = True
        body = body[found.end() :]
        for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", found[1] or found[2] or ""):
            line.numbers += range(int(first), min(int(last or first), int(first) + 1000) + 1)
    # "[others as before]" and "…" stand for lines that the model left out.
    line.text = "" if not line.numbers and re.fullmatch(r"\s*(?:\[[^\]]*\]|\([^)]*\)|\W*)", body) else _as_text(body)
    if line.numbers and (mark := re.search(_MARK_AS_TEXT, line.text)):
        line.text = ""
        _read_flags(line, mark[1])
    return line


def _without_cues(line: Line, comment: str) -> str:
    """Reads the cues and `about`, and returns the rest. They match letter for letter, so their spaces stay."""
    rest = []
    for flag in re.split(rf"(?i)\|(?=\s*{_FLAG_NAMES})", comment):
        if not (found := re.fullmatch(r"(?is)\s*(run|error|path|about)\s*=(.*)", flag)):
            rest.append(flag)
            continue
        key, value = found[1].lower(), found[2].replace("&lt;", "<").replace("--&gt;", "-->").strip()
        # Files may be listed with commas, unless those are part of a glob such as `*.{js,ts}`.
        values = re.split(r",(?![^{]*\})", value) if key in ("path", "about") else [value]
        values = [re.sub(r"^([`\"])([^`\"]*)\1$", r"\2", one.strip()) for one in values]
        (line.about if key == "about" else line.cues.setdefault(key, [])).extend(values)
    return "|".join(rest)


def _read_flags(line: Line, comment: str) -> None:
    comment = one_line(_without_cues(line, comment))
    cited = rf"(?i)\b(said|found)\s*[=:](.*?)(?=\|\s*{_FLAG_NAMES}|[,\s]\s*(?:conf|imp|tags|until|said|found)=|$)"
    for quote in re.finditer(cited, comment):
        passages = re.split(r'["”] ?[,;] ?["“]', _as_text(quote[2]))  # said="one", "another"
        (line.said if quote[1].lower() == "said" else line.found).extend(passages)
    comment = re.sub(cited, "", comment)
    if until := re.search(r"(?i)\buntil\s*[=:]\s*(?:(\d{4}-\d\d-\d\d)|none)\b", comment):
        line.until = until[1] or ""
    if tags := re.search(r"(?i)\btags\s*[=:](.*?)(?=\||\b\w+=|$)", comment):
        line.tags = [tag for part in re.split("[,，、]", tags[1]) if (tag := _as_text(part).strip("[]\"' #"))]
        comment = comment.replace(tags[0], "")
    comment = comment.lower()
    if stop := re.search(r"(?:^|[|,])\s*stop(?:\s*[=:]\s*(?:true|yes|(unasked)))?\s*(?:$|[|,])", comment):
        line.stop = "unasked" if stop[1] else True
    line.branch |= re.search(r"(?:^|[|,])\s*branch\s*(?:$|[|,]|=(?!\s*(?:no|none|false)\b))", comment) is not None
    # Beside a text, the word may be part of a remark such as "updated the retire date".
    form = r"(?:^|[|,;=:])\s*(retire|archive)d?\s*(?:$|[^\w\s]|\w+=)" if line.text else r"\b(retire|archive)d?\b"
    if mark := re.search(form, comment):
        line.mark = "retired" if mark[1] == "retire" else "archive"
    if conf := re.search(r"\bconf\w*\s*[=:]\s*(high|med|low)", comment):
        line.conf = conf[1]
    if imp := re.search(r"\bimp\w*\s*[=:]\s*([1-5])\b", comment):
        line.imp = int(imp[1])
    if links := re.search(r"\bto\s*=\s*([\[\]\d, ]+)", comment):
        line.links = [int(number) for number in re.findall(r"\d{1,6}", links[1])]
