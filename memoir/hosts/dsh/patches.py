"""DeepSeek Harness's `cordis.patch.yml`. It is edited as text, so that the user's comments and `!!js` tags stay."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from memoir.errors import InvalidInput
from memoir.hosts.setup.plan import read_text

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    """Every row that the file inserts or patches, in order. Each scalar is a string, whatever its tag."""
    return [row for node in _items(_root(read_text(path), path)) for row in _rows(node)]


def with_rows(path: Path, ids: set[str], rows: list[Row]) -> str:
    """The file's text, with `rows` in place of the rows that have these ids."""
    old = text = read_text(path)
    while (shorter := _without_one(text, ids, path)) is not None:
        text = shorter
    root = _root(text, path)
    if not rows:
        if text and text != old and not root:
            return f"{text}[]\n"  # only comments are left, and the host wants a list
        return text
    patch = {"insert": rows}
    if root and root.flow_style and root.value:
        at = root.start_mark.index + 1
        return f"{text[:at]}{json.dumps(patch, ensure_ascii=False)}, {text[at:]}"
    block = yaml.safe_dump([patch], sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)
    if root and root.flow_style:
        start, end = root.start_mark.index, root.end_mark.index
        if root.start_mark.column:
            block = "\n" + block
        return text[:start] + block + text[end:].removeprefix("\n")
    at = root.end_mark.index if root else len(text)
    head = text[:at]
    if head and not head.endswith("\n"):
        head += "\n"
    return head + indent(block, " " * (root.start_mark.column if root else 0)) + text[at:]


def _without_one(text: str, ids: set[str], path: Path) -> str | None:
    root = _root(text, path)
    for node in _items(root):
        named = {str(row.get("id")) for row in _rows(node, only_inserted=True)}
        if not named & ids:
            continue
        if named - ids:
            raise InvalidInput(f"{path}, line {node.start_mark.line + 1}: give your own rows an insert of their own")
        start, end = node.start_mark.index, _end(node)
        if root and root.flow_style:
            return text[:start] + re.sub(r"\A\s*, ?", "", text[end:])
        return text[: text.rfind("\n", 0, text.rfind("-", 0, start)) + 1] + text[end:].partition("\n")[2]
    return None


def _end(node: yaml.Node) -> int:
    """Where the node's last value ends. The parser's mark lies past the comments that belong to the next item."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _root(text: str, path: Path) -> yaml.SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise InvalidInput(
            f"{place}: not YAML ({getattr(error, 'problem', 'a bad character')}); mend the file"
        ) from None
    if root is None or isinstance(root, yaml.SequenceNode):
        return root
    raise InvalidInput(f"{path} must hold a list of patches; mend the file")


def _items(root: yaml.SequenceNode | None) -> list[yaml.Node]:
    return root.value if root else []


def _rows(node: yaml.Node, only_inserted: bool = False) -> Iterator[Row]:
    patch = yaml.BaseLoader("").construct_document(node)
    if isinstance(patch, dict):
        rows = patch.get("insert") or ([] if only_inserted else [patch])
        yield from (row for row in rows if isinstance(row, dict))
