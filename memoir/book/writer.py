"""Changing a category file by touching only the lines of the entries that change."""

import re
from collections.abc import Collection, Mapping

from memoir.book.comment import COMMENT, escape, write_comment
from memoir.book.escaping import escape_heading, escape_line
from memoir.book.model import TYPED, Category, Entries, Entry, derive_id
from memoir.book.parser import Item, Page, Section, parse
from memoir.errors import InvalidInput

# Ends a list, so that indented text below is not taken into the entry above.
_BREAK = "<!-- -->"


def new_page(category: Category, archived: bool = False) -> Page:
    description = f"\n<!-- {escape(category.description)} -->\n" if category.description else ""
    return parse(f"# {escape_heading(category.title)}\n{description}", category.name, archived)


def retitled(page: Page, title: str) -> Page:
    newline = _newline(page)
    top = page.sections[0].body
    old = page.title_lines or range(top, top)
    heading = f"# {escape_heading(title)}{newline}" + ("" if page.title_lines else newline)
    lines = [*page.lines[: old.start], heading, *page.lines[old.stop :]]
    return parse(page.bom + "".join(lines), page.category.name, page.archived)


def with_entries(
    page: Page, wanted: Entries, projects: Mapping[str, str] | None = None, stamp: Collection[str] = ()
) -> Page:
    """The page holding exactly these entries, with `projects` as keys for sections that have none.

    The entries in `stamp` get their comment written even if nothing about them changed.
    Markdown's blocks depend on their neighbours, so the result is read back, and more careful
    layouts are tried until it reads as intended.
    """
    for at_top, fenced_off in ((False, False), (False, True), (True, False), (True, True)):
        edit = _Edit(page, at_top, fenced_off)
        written = parse(edit.apply(wanted, projects or {}, stamp), page.category.name, page.archived)
        if _facts(written.entries) == _facts(wanted) and written.category == page.category:
            return written
    raise InvalidInput(f"{page.category.name}.md cannot take this change without altering its other text")


def _facts(entries: Entries) -> list[tuple[str, str, bool, str]]:
    # Not ids: that of a bare bullet changes when its twin goes.
    return sorted((entry.text, entry.section, entry.pin, entry.conf) for entry in entries.values())


def _newline(page: Page) -> str:
    found = re.search(r"\r\n|\r|\n", page.lines[0]) if page.lines else None
    return found[0] if found else "\n"


class _Edit:
    """Replacements and insertions by line number of the original page."""

    def __init__(self, page: Page, at_top: bool, fenced_off: bool) -> None:
        self.page = page
        self.at_top = at_top  # add new lines ahead of the page's prose, which may leave a fence open
        self.fenced_off = fenced_off
        self.newline = _newline(page)
        self.lines = list(page.lines)
        self.inserted: dict[int, list[str]] = {}
        self.items = page.items

    def apply(self, wanted: Entries, projects: Mapping[str, str], stamp: Collection[str]) -> str:
        arriving: dict[str, list[Entry]] = {}
        staying = {i.entry.id for i in self.items if (e := wanted.get(i.entry.id)) and e.section == i.entry.section}
        for entry in wanted.values():
            if entry.id not in staying:
                arriving.setdefault(entry.section, []).append(entry)
        for item in self.items:
            if item.entry.id not in staying:
                self._remove(item)
            elif wanted[item.entry.id] != item.entry or item.entry.id in stamp:
                self._update(item, wanted[item.entry.id])
        for section, end in zip(self.page.sections, self._section_ends(), strict=True):
            if self._is_emptied(section, staying) and section.title not in arriving:
                self.lines[section.start : end] = [""] * (end - section.start)
            elif section.title in projects and not section.project:
                self._insert(section.body, [self._project_comment(projects[section.title])])
        for title in sorted(arriving, key=bool):
            self._add(title, arriving[title], projects.get(title, ""))
        return self._joined()

    def _section_ends(self) -> list[int]:
        return [section.start for section in self.page.sections[1:]] + [len(self.lines)]

    def _is_emptied(self, section: Section, staying: set[str]) -> bool:
        gone = all(item.entry.id not in staying and item.entry.src != TYPED for item in section.items)
        return bool(section.title and section.items) and gone and not section.has_prose

    def _remove(self, item: Item) -> None:
        self.lines[item.start : item.end] = [""] * (item.end - item.start)
        if self.fenced_off:
            self._insert(item.start, [_BREAK])
        elif item.start and not self.page.lines[item.start - 1].strip():
            following = self.page.lines[item.end : item.end + 1]
            if not "".join(following).strip():
                self.lines[item.start - 1] = ""

    def _update(self, item: Item, entry: Entry) -> None:
        if entry.text != item.entry.text:
            self.lines[item.start : item.end] = [""] * (item.end - item.start)
            self._insert(item.start, _bullet(entry, item.marker))
        elif item.comment is None:
            self._insert(item.end, [_indent(item.marker) + write_comment(entry)])
        else:
            line = self.lines[item.comment].rstrip("\r\n")
            ending = self.lines[item.comment][len(line) :]
            self.lines[item.comment] = COMMENT.sub(lambda _: write_comment(entry), line) + ending

    def _add(self, title: str, entries: list[Entry], project: str) -> None:
        sections = self.page.sections
        homes = [section for section in sections if section.title == title]
        # With no entries to join, the part under the title is a better home than the part above it.
        home = next(
            (s for s in reversed(homes) if s.items),
            homes[1 if homes[1:] and not title else 0] if homes else None,
        )
        if home and home.items:
            last = home.items[-1]
            position = home.items[0].start if self.at_top else last.end
            bullets = [_bullet(entry, _next_marker(last.marker, n + 1)) for n, entry in enumerate(entries)]
            gap = [""] if self._is_loose(home) else []
            lines = [line for bullet in bullets for line in (bullet + gap if self.at_top else gap + bullet)]
        else:
            marker = next((item.marker.lstrip() for item in self.items if item.marker.strip() in "-*+"), "- ")
            lines = ["", *(line for entry in entries for line in _bullet(entry, marker))]
            if home is None:
                position = self._before_last_heading() if self.at_top else self._end_of(sections[-1])
                keyed = [self._project_comment(project)] if project else []
                lines = ["", f"## {escape_heading(title)}", *keyed, *lines]
            else:
                position = home.body if self.at_top else self._end_of(home)
            if position < len(self.lines) and self.page.lines[position].strip():
                lines.append("")
            if position == 0:
                lines = lines[1:]
        self._insert(position, lines + (["", _BREAK] if self.fenced_off else []))

    def _is_loose(self, section: Section) -> bool:
        return len(section.items) > 1 and section.items[-1].start > section.items[-2].end

    def _end_of(self, section: Section) -> int:
        end = next((s.start for s in self.page.sections if s.start >= section.body and s is not section), None)
        end = len(self.lines) if end is None else end
        while end > section.body and not self.page.lines[end - 1].strip():
            end -= 1
        return end

    def _before_last_heading(self) -> int:
        """A place for a new section that is above any open fence and takes no entry from its own."""
        last = self.page.sections[-1]
        return last.start if last.title else last.items[-1].end if last.items else last.body

    def _project_comment(self, project: str) -> str:
        return f"<!-- memoir project={escape(project)} -->"

    def _insert(self, position: int, lines: list[str]) -> None:
        self.inserted.setdefault(position, []).extend(line + self.newline for line in lines)

    def _joined(self) -> str:
        out: list[str] = []
        for position, line in enumerate([*self.lines, ""]):
            if position in self.inserted and out and not out[-1].endswith(("\n", "\r")):
                out[-1] += self.newline
            out += self.inserted.get(position, ())
            if line:
                out.append(line)
        return self.page.bom + "".join(out)


def _next_marker(marker: str, step: int) -> str:
    return re.sub(r"\d+", lambda number: str(min(int(number[0]) + step, 999_999_999)), marker)


def _indent(marker: str) -> str:
    return " " * max(len(marker.expandtabs(4)), len(marker.rstrip()) + 1)


def _bullet(entry: Entry, marker: str) -> list[str]:
    marker = marker if marker[-1:].isspace() else marker + " "
    first, *rest = entry.text.split("\n")
    lines = [marker + escape_line(first, first=True)]
    lines += [_indent(marker) + escape_line(line, first=False) for line in rest]
    bare = Entry(derive_id(entry.text), entry.text, entry.category, entry.section, "high", src=TYPED)
    if entry._replace(archived=False) == bare:
        return lines
    return [*lines, _indent(marker) + write_comment(entry)]
