"""The memory files of agents that have a layout of their own: Hermes Agent and Codex."""

import re
from collections.abc import Iterator
from typing import Any

from memoir.text.sentences import one_line
from memoir.transfer.formats.source import Source, private_lines

_HERMES_PARTING = r"(?m)^[ \t]*§[ \t]*$"

_CODEX_RAW = {"raw_memories.md", "rollout_summaries"}
_CODEX_DISTILLED = {"MEMORY.md", "memory_summary.md"}
_MOST_FOLDERS = 20
_TASK_GROUP = "# Task Group:"
# By heading, the category of what stands below it in memory_summary.md. All of that is personal.
_SUMMARY_CATEGORIES = {"user profile": "user", "user preferences": "preferences"}
_INDEX_HEADING = r"(?i)#+ (?:task \d+\b.*|what.s in memory|rollout_summary_files|keywords)"
_BOOKKEEPING = r"(?i)v\d+$|(?:scope|applies_to|related skill):"
_TASK_REFERENCE = r"(?i) ?\[(?:tasks? ?\d[^\[\]]{0,40}|ad-hoc note)\]"
# A path may hold spaces, and several may stand in a row.
_ROOT = r"(?:~|\$HOME)?/|[A-Za-z]:[\\/]|\\\\"
_FOLDER = rf"""(?<![^=\s`'"])(?:{_ROOT})(?:(?! and | or | plus | \(|\)$)[^;,`'"]){{0,300}}"""


def is_hermes(text: str) -> bool:
    return "§" in text and re.search(_HERMES_PARTING, text) is not None


def read_hermes(source: Source, name: str, text: str, modified: float) -> None:
    source.format = "hermes"
    category = "user" if name.lower().rpartition("/")[2] == "user.md" else ""
    private, line = private_lines(text), 0
    for part in re.split(_HERMES_PARTING, text):
        first = line + part[: len(part) - len(part.lstrip())].count("\n")
        line += part.count("\n")
        where = f"{name}, line {first + 1}"
        if not part.strip():
            continue
        if private.isdisjoint(range(first, line + 1)):
            source.add_in_parts(where, part.strip(), category=category, when=int(modified))
        else:
            source.skip(where, "", "it is marked <private>")


def beside_codexs_memory(names: set[str]) -> set[str]:
    """If these are the names in Codex's folder, all but those of the two files that it has distilled from the rest."""
    return names - _CODEX_DISTILLED if names & _CODEX_RAW else set()


def is_codex(text: str) -> bool:
    is_summary = re.match(r"(?i)\s*(?:v\d+\s+)?## User Profile\b", text) and re.search(r"(?i)## What.s in Memory", text)
    return bool(is_summary or re.search(rf"(?m)^{_TASK_GROUP}", text))


def read_codex(source: Source, name: str, text: str, modified: float) -> None:
    """MEMORY.md has a part for each group of tasks: the folders that it is for, an index, and then the lessons."""
    source.format = "codex"
    private, first_line = private_lines(text), 0
    for part in re.split(rf"(?m)^(?={_TASK_GROUP})", text):
        title = part.partition("\n")[0].removeprefix(_TASK_GROUP).strip() if part.startswith(_TASK_GROUP) else ""
        when = max(re.findall(r"updated_at=(\d{4}-\d\d-\d\d)", part), default=int(modified))
        shared: dict[str, Any] = {"section": "" if first_line in private else title, "when": when}
        shared["folders"] = _folders_in(part) if title else None
        for lines, heading, lesson in _lessons(part, first_line):
            where, category = f"{name}, line {lines.start + 1}", "" if title else _SUMMARY_CATEGORIES.get(heading, "")
            if private.isdisjoint(lines):
                source.add_in_parts(where, re.sub(_TASK_REFERENCE, "", lesson), category=category, **shared)
            else:
                source.skip(where, "", "it is marked <private>")
        first_line += part.count("\n")


def _folders_in(group: str) -> tuple[str, ...]:
    """Those that it says it applies to or, if it names none, those in which its tasks were done."""
    stated = re.findall(r"(?m)^applies_to:(.*?)(?:reuse_rule|$)", group)
    for values in (stated, re.findall(r"\(cwd=([^,\n]*)", group)):
        if folders := [folder.strip() for value in values for folder in re.findall(_FOLDER, value)]:
            return tuple(dict.fromkeys(folders))[:_MOST_FOLDERS]
    return ()


def _lessons(part: str, line: int) -> Iterator[tuple[range, str, str]]:
    """Each paragraph, and each bullet with those nested in it, but for the index: its lines, heading and text."""
    heading, index_level = "", 0
    for block in re.split(r"(?m)^(?=#+ |[-*] )|(?<=\n\n)(?=\S)", part):
        lines = range(line, line + block.rstrip().count("\n") + 1)
        line += block.count("\n")
        if marks := re.match(r"(#+) (.*)", block):
            if not index_level or len(marks[1]) <= index_level:
                index_level = len(marks[1]) if re.fullmatch(_INDEX_HEADING, marks[0].strip()) else 0
            heading = marks[2].strip().lower() if len(marks[1]) <= 2 else heading
            block = block[marks.end() :]
        text = "\n".join(map(one_line, re.split(r"\n[ \t]*(?=[-*] )", re.sub(r"^[-*] ", "", block.strip()))))
        if text and not index_level and not re.match(_BOOKKEEPING, text):
            yield lines, heading, text
