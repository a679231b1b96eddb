"""Any Markdown memory: each bullet, paragraph and table row is a candidate, under the headings above it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from memoir.book.model import MAX_ENTRY_CHARS, MAX_LABEL_CHARS
from memoir.errors import InvalidInput
from memoir.text.sentences import one_line
from memoir.transfer.formats.source import Source, private_lines

_MAX_NESTING = 100
_FRONT_MATTER = re.compile(r"(?s)\s*---[ \t]*\n(?=[\w\"'#][^\n]*[:\n])(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_CLAUDE_TYPES = {"user": "user", "feedback": "preferences", "project": "projects", "reference": ""}
_REASON = r"(?:\n- )?\*\*(Why|How to apply)(?::\*\*|\*\*:)\s*"  # what Claude Code writes after a fact
_FILE_TITLE = r"(?i)\w+\.md\b.*|memory(?: index)?|long-term memory|observations|relations"
_FORBIDS = (
    r"(?i)\W*(?:don['’]?ts?|do not|never|avoid|things to avoid|what not to do|anti-?patterns|forbidden|禁止|不要)\W*"
)
_LEADS_IN = r"[:：][*_]*$"
_NOT_MEMORIES = (
    (r"\[ \].*", "a box that is not ticked"),
    (r"(?:[*_]*[^:：()]{1,40}[:：][*_]*\s*)?\((?:your|any|preferred|e\.g)\b.*\)", "a blank of a template"),
    (r"@\S+|!?\[[^\]]*\]\(\S*\)|\[!\[.*\)", "only a link; import the file that it names"),
    (r"This file provides guidance to .*", "it is about the file"),
    (r"[\W_]*", "it has no words"),
)

_MOST_LINES = 20
_SHELLS = "sh bash shell zsh fish console shell-session terminal powershell ps1 pwsh cmd bat".split()
# For a block with no language: a program's name or a variable, and none of the endings that code or a listing has.
_LIKE_A_COMMAND = r"(?:[A-Z_]+=\S* +)*[a-z.~][\w./+~-]*(?<!/)(?: (?![=:{(|-] )[^─│├└→]*)?(?<![{(\[,;:])"


def read_markdown(source: Source, name: str, text: str, modified: float, beside: Collection[str] = ()) -> None:
    """`beside` names the files that are imported with this one."""
    source.format = "markdown"
    text = text.replace("\xa0", " ")  # pasted from a web page, it would hide a bullet
    about: dict[str, Any] = {}
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError):
            loaded = yaml.load(found[1], yaml.BaseLoader)
            about = {key.lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
        about["globs"] = _globs(found[1], about)
        text = "\n" * found[0].count("\n") + text[found.end() :]
    tokens = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table").disable("inline").parse(text)
    if any(token.level >= _MAX_NESTING - 2 for token in tokens):
        raise InvalidInput(f"{name} is nested too deeply")
    _Reader(source, name, text, about, modified, beside).read(Node(tokens).children, "")


def _globs(front_matter: str, about: dict[str, Any]) -> str:
    """The files that a rule of Cursor's or Claude Code's is for. Cursor writes `globs: *.ts`, which is not YAML."""
    if re.search(r"(?im)^alwaysApply:[ \t]*true", front_matter):
        return ""
    written = re.search(r"(?m)^(?:globs|paths):(.*)", front_matter)
    globs = about.get("globs") or about.get("paths") or (written[1].strip(" []") if written else "")
    patterns = map(str, globs) if isinstance(globs, list) else re.split(r",(?![^{]*\})", str(globs)[:1000])
    return ", ".join(f"`{glob}`" for pattern in patterns if (glob := pattern.strip(" \"'")) not in ("", "*", "**/*"))


class _Reader:
    def __init__(
        self, source: Source, name: str, text: str, about: dict[str, Any], modified: float, beside: Collection[str]
    ) -> None:
        self._source, self._name, self._modified, self._beside = source, name, modified, beside
        self._lines = text.split("\n")
        nested = about.get("metadata")
        kind = about.get("type") or (nested.get("type") if isinstance(nested, dict) else "")
        self._is_claude_note = isinstance(kind, str) and kind.lower() in _CLAUDE_TYPES
        self._category = _CLAUDE_TYPES.get(str(kind).lower(), "")
        self._scope = f"For {about['globs']}" if about.get("globs") else ""
        self._description = about["description"] if isinstance(about.get("description"), str) else ""
        self._follows_a_fact = False  # whether the last thing read became an entry, to which a reason could be added
        self._title = next((about[key] for key in ("title", "name") if isinstance(about.get(key), str)), "")
        tags = about.get("tags") or []
        self._tags = tags if isinstance(tags, list) else [tags]
        self._headings = {1: self._title}
        self._private = private_lines(text)

    def read(self, blocks: list[Node], lead: str) -> None:
        """`lead` is put before each entry: the items under "Never:" would say the opposite without it."""
        introduction = ""
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            context, introduction = _joined(lead, introduction), ""
            if block.type == "heading":
                level = int(block.tag[1])
                title = "" if self._is_private(block) else re.sub(r"^[*_]+|[*_]+$", "", _text(block))
                self._headings = {n: above for n, above in self._headings.items() if n < level} | {level: title}
                self._follows_a_fact = False
            elif block.type == "paragraph":
                if re.search(_LEADS_IN, text := _text(block)) and _continues(following) and not self._is_private(block):
                    introduction = text
                elif re.search(_LEADS_IN, text) and following and following.type in ("fence", "blockquote"):
                    self._skip(block, "it introduces the block below it")
                else:
                    self._add(block, context, text)
            elif block.type.endswith("_list"):
                for item in block.children:
                    self._read_item(item, context)
                self._follows_a_fact &= len(block.children) == 1  # a reason below a list is for all of it
            elif block.type == "table":
                header, *rows = (row for part in block.children for row in part.children)
                for row in rows:
                    cells = zip(map(_text, header.children), map(_text, row.children), strict=False)
                    self._add(row, context, "; ".join(f"{key}: {cell}" if key else cell for key, cell in cells if cell))
            elif block.type == "blockquote":
                self._skip(block, "a quotation")
            elif commands := _commands(block, is_introduced=bool(context)):
                self._add_commands(block, context, commands)
            elif block.type != "hr":
                self._skip(block, "HTML or a comment" if block.type == "html_block" else "a block of code")

    def _read_item(self, item: Node, lead: str) -> None:
        if not item.children or item.children[0].type != "paragraph":
            self.read(item.children, lead)
            return
        first, rest = _text(item.children[0]), item.children[1:]
        lines = list(_outline(rest))
        if all(lines) and len(_joined(lead, whole := "\n".join([first, *lines]))) <= MAX_ENTRY_CHARS:
            self._add(item, lead, whole)
        elif self._is_private(item):
            self._skip(item, "")
        else:
            # Too much for one entry: each part becomes one, led by the line above it.
            if not (re.search(_LEADS_IN, first) and rest and _continues(rest[0])):
                self._add(item.children[0], lead, first)
            self.read(rest, _joined(lead, first))

    def _add_commands(self, block: Node, lead: str, commands: list[str]) -> None:
        """As one entry if they fit, since their order may matter."""
        titles = self._titles()
        lead = lead or (titles[-1] if titles else "")
        whole = "; ".join(commands)
        fits = len(_joined(self._scope, _joined(lead, whole))) <= MAX_ENTRY_CHARS
        for text in [whole] if fits else commands:
            self._add(block, lead, text)

    def _add(self, node: Node, lead: str, text: str) -> None:
        reason = next((reason for shape, reason in _NOT_MEMORIES if re.fullmatch(shape, text[:1000], re.DOTALL)), "")
        if (link := re.match(r"\[[^\]]*\]\((?:\./)?([^)]+)\)", text)) and link[1] in self._beside:
            reason = "a line of the index; the file that it names is imported"
        if reason or self._is_private(node):
            self._skip(node, reason)
            return
        text, tags = re.sub(r"^\[[xX]\] +", "", text), self._tags
        # basic-memory's observations and relations.
        if observation := re.fullmatch(r"(?s)\[([\w -]{2,30})\] +(.{1,1000})", text):
            hashtag = r"\s+#([^\W\d][\w/-]*)(?=(?:\s+#\S+)*(?:\s+\(.*\))?$)"
            text, tags = re.sub(hashtag, "", observation[2]), [observation[1], *re.findall(hashtag, text), *tags]
        elif self._title and (relation := re.fullmatch(r"([a-z_]+) \[\[([^\]]+)\]\](.*)", text)):
            text = f"{self._title} {relation[1].replace('_', ' ')} {relation[2]}{relation[3]}"
        titles = self._titles()
        if titles and not lead and re.fullmatch(_FORBIDS, titles[-1]):
            lead = titles[-1]  # read alone, the item would say the opposite
        while len(" / ".join(titles)) > MAX_LABEL_CHARS and titles[1:]:
            del titles[0]
        fields: dict[str, Any] = {
            "category": self._category,
            "section": " / ".join(titles),
            "tags": tags,
            "when": int(self._modified),
        }
        fact, *reasons = (part.strip() for part in re.split(_REASON, text))
        if fact:
            fact = _joined(self._scope, _joined(lead, fact))
            # Nobody is going to split an agent's own notes and import them again.
            if self._is_claude_note:
                self._follows_a_fact = self._source.add_in_parts(self._where(node), fact, self._description, **fields)
            else:
                self._follows_a_fact = self._source.add(self._where(node), fact, **fields)
        for kind, reason in zip(reasons[::2], reasons[1::2], strict=True):
            self._add_reason(node, f"{kind}: {reason}", fields)

    def _add_reason(self, node: Node, reason: str, fields: dict[str, Any]) -> None:
        """Into the entry of its fact. If it does not fit there, it is linked to that and says what it is about."""
        found, subject = self._source.found, self._description or fields["section"]
        if self._follows_a_fact:
            fact = found[-1].entry.text
            if len(joined := f"{fact} {reason}") <= MAX_ENTRY_CHARS:
                if self._source.add(self._where(node), joined, **fields):
                    whole = found.pop().entry
                    found[-1] = found[-1]._replace(entry=found[-1].entry._replace(text=whole.text))
                return
            subject = self._description or next(one.entry.text for one in reversed(found) if not one.continues)
        self._source.add_in_parts(self._where(node), reason, subject, continues=bool(subject), **fields)

    def _titles(self) -> list[str]:
        return [title for title in self._headings.values() if title and not re.fullmatch(_FILE_TITLE, title)]

    def _skip(self, node: Node, reason: str) -> None:
        self._follows_a_fact = False
        if self._is_private(node):
            self._source.skip(self._where(node), "", "it is marked <private>")
        else:
            self._source.skip(self._where(node), "\n".join(self._lines[slice(*node.map or (0, 0))]), reason)

    def _is_private(self, node: Node) -> bool:
        return bool(self._private) and not self._private.isdisjoint(range(*node.map or (0, 0)))

    def _where(self, node: Node) -> str:
        return f"{self._name}, line {(node.map or (0, 0))[0] + 1}"


def _text(node: Node) -> str:
    """Wrapped lines are joined; a line that starts with a bullet of its own stays a line."""
    content = node.children[0].content if node.children else ""
    content = re.sub(r"(?s)(?<!`)<!--.*?(-->|\Z)", lambda comment: "" if comment[1] else comment[0], content)
    return "\n".join(map(one_line, re.split(r"\n\s*(?=[•·–-])", content))).strip()


def _commands(block: Node, is_introduced: bool = True) -> list[str]:
    """A block of shell commands as inline code. Any one line of code will do, if a sentence says what it is for."""
    if block.type not in ("fence", "code_block"):
        return []
    code = block.content.strip()
    if commands := commands_in(block.info.strip(), code):
        return commands
    return [f"`{code}`"] if is_introduced and code and "\n" not in code and "`" not in code else []


def _continues(block: Node | None) -> bool:
    return block is not None and (block.type.endswith("_list") or block.type == "table" or bool(_commands(block)))


def _outline(blocks: list[Node]) -> Iterator[str]:
    """The lines under an item's first. An empty one stands for something that an entry cannot hold."""
    for block in blocks:
        if block.type.endswith("_list"):
            for item in block.children:
                first, *rest = [*_outline(item.children)] or ["-"]
                # Entries keep one level, so a deeper one would lose what it belongs to.
                yield "" if rest or not first else f"- {first}"
        else:
            yield _text(block) if block.type == "paragraph" else "; ".join(_commands(block))


def _joined(lead: str, text: str) -> str:
    if not (lead and text):
        return lead or text
    return f"{lead} {text}" if re.search(rf"{_LEADS_IN}|[.!?。]$", lead) else f"{lead}: {text}"


def commands_in(language: str, code: str) -> list[str]:
    """Each command in backticks, with its comment. Nothing if the block is something else."""
    lines = [line.strip() for line in re.sub(r"\s*\\\n\s*", " ", code).split("\n") if line.strip()]
    language = language.lower().partition(" ")[0]
    if len(lines) > _MOST_LINES or "`" in code or language not in ("", *_SHELLS):
        return []
    if any(line.startswith("$ ") for line in lines):  # a session: the other lines are what was printed
        lines = [line.removeprefix("$ ") for line in lines if line.startswith(("$ ", "#"))]
    commands, above = [], ""
    for line in lines:
        if line.startswith("#"):
            above = line.strip("#: ")
            continue
        command, remark = _without_comment(line)
        is_script = re.match(r"(?:for|while|if|case|function)\b|.*(?:<<|[{(]$)", command)
        if is_script or not (language or re.fullmatch(_LIKE_A_COMMAND, command)):
            return []
        remark = "; ".join(filter(None, (above, remark)))
        commands.append(f"`{command}` ({remark})" if remark else f"`{command}`")
        above = ""
    return commands


def _without_comment(line: str) -> tuple[str, str]:
    for sign in re.finditer(r"\s#\s", line):
        command = line[: sign.start()]
        if command.count('"') % 2 == command.count("'") % 2 == 0:
            return command.rstrip(), line[sign.end() :].strip()
    return line, ""
