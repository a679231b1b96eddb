"""Any Markdown memory: each bullet, paragraph, table row and list of steps is a candidate, under its headings."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from memoir.book.cues import MAX_CUES, fault_of
from memoir.book.model import MAX_ENTRY_CHARS, MAX_LABEL_CHARS, MAX_PROCEDURE_CHARS
from memoir.errors import InvalidInput
from memoir.transfer.formats.blocks import (
    BOLD,
    LEADS_IN,
    are_steps,
    are_titles,
    can_be_led,
    commands_of,
    forbids,
    is_label,
    is_verdict,
    outline,
    step_lines,
    text_of,
    with_whole_lists,
)
from memoir.transfer.formats.prohibitions import label_ends_paragraph, prohibitions_over
from memoir.transfer.formats.source import FEEDBACK, Source, private_lines

_MAX_NESTING = 100
_FRONT_MATTER = re.compile(r"(?s)\s*---[ \t]*\n(?=[\w\"'#][^\n]*[:\n])(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_CLAUDE_TYPES = {"user": "user", "feedback": FEEDBACK, "project": "projects", "reference": ""}
_REASON = r"(?:\n- )?\*\*(Why|How to apply)(?::\*\*|\*\*:)\s*"  # what Claude Code writes after a fact
_FILE_TITLE = r"(?i)\w+\.md\b.*|memory(?: index)?|long-term memory|observations|relations"
_ONLY_A_LABEL = "it is only a label"
_NOT_MEMORIES = (
    (r"\[ \].*", "a box that is not ticked"),
    (r"(?:[*_]*[^:：()]{1,40}[:：][*_]*\s*)?\((?:your|any|preferred|e\.g)\b.*\)", "a blank of a template"),
    (r"@\S+|!?\[[^\]]*\]\(\S*\)|\[!\[.*\)", "only a link; import the file that it names"),
    (r"This file provides guidance to .*", "it is about the file"),
    (r"[^:：]{0,40}[:：][*_]*", "it introduces nothing"),
    (r"[\W_]*", "it has no words"),
)


def read_markdown(source: Source, name: str, text: str, modified: float, beside: Collection[str] = ()) -> None:
    """`beside` names the files that are imported with this one."""
    source.format = "markdown"
    text = text.replace("\xa0", " ")  # pasted from a web page, it would hide a bullet
    about: dict[str, Any] = {}
    globs: list[str] = []
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError):
            loaded = yaml.load(found[1], yaml.BaseLoader)
            about = {key.lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
        globs = _globs(found[1], about)
        text = "\n" * found[0].count("\n") + text[found.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table").disable("inline")
    parser.block.ruler.before("paragraph", "label", label_ends_paragraph, {"alt": ["paragraph"]})
    tokens = parser.parse(text)
    if any(token.level >= _MAX_NESTING - 2 for token in tokens):
        raise InvalidInput(f"{name} is nested too deeply")
    _Reader(source, name, text, about | {"globs": globs}, modified, beside).read(Node(tokens).children, "")


def _globs(front_matter: str, about: dict[str, Any]) -> list[str]:
    """The files that a rule of Cursor, Claude Code or Copilot is for. Cursor writes `globs: *.ts`, which is no YAML."""
    if re.search(r"(?im)^alwaysApply:[ \t]*true", front_matter):
        return []
    written = re.search(r"(?m)^(?:globs|paths|applyTo):(.*(?:\n[ \t]*- .*)*)", front_matter)
    globs = about.get("globs") or about.get("paths") or (written[1].strip(" []") if written else "")
    patterns = map(str, globs) if isinstance(globs, list) else re.split(r",(?![^{]*\})|\n\s*- ", str(globs)[:1000])
    found = list(dict.fromkeys(filter(None, (pattern.strip(" \"'") for pattern in patterns))))
    return [] if any(not glob.strip("*./") for glob in found) else found


def _as_cues(globs: list[str]) -> tuple[str, ...]:
    """All or none: with only some of them, the rule would wait in vain for its other files."""
    cues = tuple(glob for glob in globs if not glob.startswith("!"))
    return () if len(cues) > MAX_CUES or any(fault_of("path", cue) for cue in cues) else cues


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
        # The text names the files too, since an entry is also recalled and shared without its cues.
        self._scope = "For " + ", ".join(f"`{glob}`" for glob in about["globs"]) if about["globs"] else ""
        self._paths = _as_cues(about["globs"])
        self._description = about["description"] if isinstance(about.get("description"), str) else ""
        self._follows_a_fact = False  # whether the last thing read became an entry, to which a reason could be added
        self._title = next((about[key] for key in ("title", "name") if isinstance(about.get(key), str)), "")
        tags = about.get("tags") or []
        self._tags = tags if isinstance(tags, list) else [tags]
        self._headings = {1: self._title}
        self._private = private_lines(text)

    def read(self, blocks: list[Node], lead: str) -> None:
        """`lead` is put before each entry: the items under "Never:" would say the opposite without it."""
        introduction, blocks = "", with_whole_lists(blocks)
        bans = list(prohibitions_over(blocks, self._is_private))
        for block, following, ban, next_ban in zip(blocks, [*blocks[1:], None], bans, [*bans[1:], ""], strict=False):
            is_introduced = bool(introduction)
            context, introduction = _joined(lead, ban if ban == introduction else _joined(ban, introduction)), ""
            if block.type == "heading":
                level = int(block.tag[1])
                title = "" if self._is_private(block) else text_of(block).strip("*_")[:MAX_PROCEDURE_CHARS]
                self._headings = {n: above for n, above in self._headings.items() if n < level} | {level: title}
                self._follows_a_fact = False
            elif block.type == "paragraph":
                text = text_of(block)
                if (text == next_ban and is_verdict(text)) or self._introduces(block, following):
                    introduction = text
                elif is_verdict(ban) and not is_introduced and not re.match(_REASON, text):
                    self._skip(block, f"it is unclear whether “{ban}” is meant for it; make it a bullet")
                else:
                    self._add(block, context, text)
            elif not context and are_titles(block, following):
                for item in block.children:
                    if item is block.children[-1] and self._introduces(item.children[0], following):
                        introduction = text_of(item.children[0])
                    else:
                        self._skip(item, _ONLY_A_LABEL)
            elif self._add_steps(block, context):
                self._follows_a_fact = False
            elif block.type.endswith("_list"):
                self._read_items(block.children, context)
                self._follows_a_fact &= len(block.children) == 1  # a reason below a list is for all of it
            elif block.type == "table":
                header, *rows = (row for part in block.children for row in part.children)
                for row in rows:
                    cells = zip(map(text_of, header.children), map(text_of, row.children), strict=False)
                    self._add(row, context, "; ".join(f"{key}: {cell}" if key else cell for key, cell in cells if cell))
            elif block.type == "blockquote":
                self._skip(block, "a quotation")
            elif commands := commands_of(block, is_introduced=bool(context)):
                self._add_commands(block, context, commands)
            elif block.type != "hr":
                self._skip(block, "HTML or a comment" if block.type == "html_block" else "a block of code")

    def _read_items(self, items: list[Node], lead: str) -> None:
        """A "Don't:" that is an item, or the last line of one, is for the items after it, up to the next label."""
        outer = lead
        for item in items:
            last = item.children[-1] if item.children and not self._is_private(item) else None
            text = text_of(last) if last and last.type == "paragraph" else ""
            is_ban = forbids(text) and re.search(LEADS_IN, text)
            if item is not items[-1] and (is_verdict(text) or is_ban):
                item.children.pop()
                self._read_item(item, lead)
                lead = _joined("" if is_verdict(outer) else outer, text)
                continue
            first = text_of(item.children[0]) if item.children else ""
            if re.search(LEADS_IN, first) or (re.fullmatch(BOLD, first) and item.children[1:]):
                lead = outer
            self._read_item(item, lead)

    def _read_item(self, item: Node, lead: str) -> None:
        if not item.children or item.children[0].type != "paragraph":
            self.read(item.children, lead)
            return
        first, rest = text_of(item.children[0]), item.children[1:]
        lines = list(outline(rest))
        if self._is_private(item):
            self._skip(item, "")
        elif len(rest) == 1 and self._add_steps(rest[0], _joined(lead, first)):
            return
        elif all(lines) and len(self._whole(lead, whole := "\n".join([first, *lines]))) <= MAX_ENTRY_CHARS:
            self._add(item, lead, whole)
        else:
            # Too much for one entry: each part becomes one, led by the line above it.
            if not self._introduces(item.children[0], rest[0] if rest else None):
                self._add(item.children[0], lead, first)
            self.read(rest, _joined(lead, first))

    def _introduces(self, paragraph: Node, following: Node | None) -> bool:
        """Whether it only leads in to what follows. If that becomes no entry, it is listed as skipped too."""
        text = text_of(paragraph)
        if not following or self._is_private(paragraph):
            return False
        if not (re.search(LEADS_IN, text) or is_label(text) or is_verdict(text)):
            return False
        if can_be_led(following):
            return True
        if following.type == "paragraph":  # only if that becomes an entry with it, or its words would be lost
            below = text_of(following)
            is_statement = not (is_label(below) or _why_no_memory(below) or re.match(_REASON, below))
            return is_statement and len(self._whole(text, below)) <= MAX_ENTRY_CHARS and not self._is_private(following)
        if following.type in ("fence", "blockquote"):
            self._skip(paragraph, "it introduces the block below it")
            return True
        return False

    def _add_steps(self, block: Node, lead: str) -> bool:
        """A list of steps as one procedure. Returns False for anything else, and for one that is too long."""
        title = lead or self._topic()
        if not are_steps(block, _joined(self._ban(), title)) or any(map(self._is_private, block.walk())):
            return False
        unfit: list[Node] = []
        text = "\n".join([self._whole(title or "Steps:", ""), *step_lines(block, unfit)])
        if len(text) > MAX_PROCEDURE_CHARS:
            return False
        self._source.add(self._where(block), text, **self._fields(self._tags))
        for node in unfit:
            self._skip(node, "a step cannot hold this block")
        return True

    def _add_commands(self, block: Node, lead: str, commands: list[str]) -> None:
        """As one entry if they fit, since their order may matter."""
        lead, whole = lead or self._topic(), "; ".join(commands)
        for text in [whole] if len(self._whole(lead, whole)) <= MAX_ENTRY_CHARS else commands:
            self._add(block, lead, text)

    def _add(self, node: Node, lead: str, text: str) -> None:
        reason = _why_no_memory(text)
        if is_verdict(text) or (re.fullmatch(BOLD, text) and is_label(text) and not (lead or self._ban())):
            reason = reason or _ONLY_A_LABEL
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
        if not lead and is_label(text) and self._topic() not in text:
            lead = self._topic()  # read alone, the item would say nothing
        fields = self._fields(tags)
        fact, *reasons = (part.strip() for part in re.split(_REASON, text))
        if fact:
            fact = self._whole(lead, fact)
            # Nobody is going to split an agent's own notes and import them again.
            if self._is_claude_note:
                subject = "" if forbids(self._whole(lead, "")) else self._description
                self._follows_a_fact = self._source.add_in_parts(self._where(node), fact, subject, **fields)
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

    def _whole(self, lead: str, text: str) -> str:
        if (ban := self._ban()) and not (is_verdict(lead) and forbids(lead)):
            lead = _joined(ban, "" if lead == self._topic() else lead)
        return _joined(self._scope, _joined(lead, text))

    def _ban(self) -> str:
        """The nearest heading that forbids, with those below it. The name of an agent's note only sums that up."""
        titles = [title for title in self._titles() if title != self._title or is_verdict(title)]
        starts = [number for number, title in enumerate(titles) if forbids(title)]
        return ": ".join(titles[starts[-1] :]) if starts else ""

    def _fields(self, tags: list[str]) -> dict[str, Any]:
        titles = self._titles()
        while len(" / ".join(titles)) > MAX_LABEL_CHARS and titles[1:]:
            del titles[0]
        place = {"category": self._category, "section": " / ".join(titles)}
        return place | {"tags": tags, "when": int(self._modified), "path": self._paths}

    def _topic(self) -> str:
        return "".join(self._titles()[-1:])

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


def _why_no_memory(text: str) -> str:
    return next((reason for shape, reason in _NOT_MEMORIES if re.fullmatch(shape, text[:1000], re.DOTALL)), "")


def _joined(lead: str, text: str) -> str:
    if not (lead and text):
        return lead or text
    return f"{lead} {text}" if re.search(rf"{LEADS_IN}|[.!?。]$", lead) else f"{lead}: {text}"
