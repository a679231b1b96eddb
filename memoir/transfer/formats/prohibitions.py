"""Which lines of Markdown forbid what follows them, and how far. Without its "Never:", an item reads as an order."""

import re
from collections.abc import Callable, Iterator

from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode as Node

from memoir.book.model import MAX_PROCEDURE_CHARS
from memoir.text.sentences import one_line
from memoir.transfer.formats.blocks import BOLD, LEADS_IN, forbids, is_label, is_verdict, text_of

_POINTS_BELOW = r"(?i)\b(?:the following|(?:do|of|avoid) these|below)\b|\bth(?:is|ese)\W*$"
_TAG = r"<[^<>]*>"
_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"
_WRAPPED_CHARS = 60  # a shorter line did not end for want of room
# By the first kind of block that stands under a prohibition, the kinds that are still under it after that.
_REACH = {"list": ("list", "code"), "code": ("code",), "label": ("list", "code"), "paragraph": ()}
_REACH_OF_A_VERDICT = _REACH | {"label": tuple(_REACH), "paragraph": ("paragraph", "list", "code")}


def label_ends_paragraph(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A rule for the parser, which would join an unindented "Don't:" to the bullet above it."""
    if not silent or state.parentType != "paragraph":
        return False
    above, text, below = (state.src[state.bMarks[n] : state.eMarks[n]].strip() for n in (line - 1, line, line + 1))
    is_marked, is_above_a_list = _is_marked(text), re.match(_ITEM, below)
    is_capital = not text.lstrip("*_")[:1].islower()
    if is_verdict(text) and (is_marked or is_capital) and is_above_a_list:
        return True
    if state.sCount[line] >= state.blkIndent:  # it is not left of a bullet's text
        return is_marked and is_verdict(above)
    if is_marked:
        return bool(is_capital or is_above_a_list or forbids(text))
    if is_verdict(re.split("[:：]", text)[0]):
        return is_capital
    has_ended = len(above) < _WRAPPED_CHARS or above.endswith(tuple(".!?。"))
    return bool(
        is_capital and ((forbids(text) and is_above_a_list) or (has_ended and is_above_a_list and is_label(text)))
    )


def prohibitions_over(blocks: list[Node], is_private: Callable[[Node], bool]) -> Iterator[str]:
    """For each block, the line above it that forbids what it says, if there is one."""
    standing = first = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        kind, own = _kind_of(block), _prohibition_in(block, following)
        if own and is_private(block):
            own = "Never:"  # its words stay out
        reach = _REACH_OF_A_VERDICT if is_verdict(standing) else _REACH
        is_past = first and kind and kind not in reach[first]
        if own or is_past or block.type in ("heading", "hr") or is_verdict(text_of(block)):
            standing = ""
        elif not first and kind == "paragraph" and not _is_marked(standing) and not is_verdict(standing):
            standing = ""  # two sentences in a row
        yield standing
        standing, first = (own[:MAX_PROCEDURE_CHARS], "") if own else (standing, first or kind)


def _prohibition_in(block: Node, following: Node | None) -> str:
    """Its text, if that forbids something which it leaves for later lines to name, or for code to show."""
    if block.type == "blockquote" and block.children:
        block = block.children[-1]
    text = text_of(block) if block.type == "paragraph" else ""
    if block.type == "html_block":
        text = one_line(re.sub(_TAG, " ", block.content))
    if not forbids(text):
        return ""
    words = re.sub(_TAG, "", text).strip()
    is_whole = re.search(r"[.!?。][*_\"')]*$|[:：]", words) and not re.search(LEADS_IN, words)
    is_shown = following is not None and _kind_of(following) == "code"
    return text if is_shown or not is_whole or is_verdict(words) or re.search(_POINTS_BELOW, words) else ""


def _kind_of(block: Node) -> str:
    if block.type == "paragraph":
        return "label" if _is_marked(text_of(block)) or is_label(text_of(block)) else "paragraph"
    if block.type in ("fence", "code_block"):
        return "code"
    return "list" if block.type.endswith("_list") or block.type == "table" else ""


def _is_marked(text: str) -> bool:
    """Whether a colon or bold type shows it to be a label."""
    return bool(re.search(LEADS_IN, text) or re.fullmatch(BOLD, text))
