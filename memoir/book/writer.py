"""Changing a category file by touching only the lines of the entries that change."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher

from memoir.book.comment import COMMENT, escape, project_comment, write_comment
from memoir.book.escaping import escape_heading, write_lines
from memoir.book.model import TYPED, Category, Entries, Entry, derive_id, is_same
from memoir.book.parser import TASK, Item, Page, Section, indent_under, parse
from memoir.book.projects import keys_of
from memoir.errors import InvalidInput

# Ends a list, so that indented text below is not taken into the entry above.
_BREAK = "<!-- -->"


def new_page(category: Category, archived: bool = False) -> Page:
    description = f"\n<!-- {escape(category.description)} -->\n" if category.description else ""
    return parse(f"# {escape_heading(category.title)}\n{description}", category.name, archived)


def retitled(page: Page, title: str) -> Page:
    newline = page.newline
    top = page.sections[0].body
    old = page.title_lines or range(top, top)
    heading = f"# {escape_heading(title)}{newline}"
    if not page.title_lines:
        heading += newline
    elif key := COMMENT.search(page.lines[old.start].rstrip()):
        heading += key[0] + newline
    lines = [*page.lines[: old.start], heading, *page.lines[old.stop :]]
    return parse(page.bom + "".join(lines), page.category.name, page.archived)


def with_entries(
    page: Page,
    wanted: Entries,
    projects: Mapping[str, str] | None = None,
    stamp: Collection[str] = (),
    earlier: Mapping[str, Item] | None = None,
) -> Page:
    """The page holding exactly these entries, with `projects` as the keys of its sections.

    A value there replaces a section's own if it has all of that one's keys, and "" takes a section's key off.
    The entries in `stamp` get their comment written even if nothing about them changed.
    `earlier` has the lines that entries had in other files, so that one which moves here keeps its blank lines.
    Markdown's blocks depend on their neighbours, so the result is read back, and more careful
    layouts are tried until it reads as intended.
    """
    for at_top, fenced_off in ((False, False), (False, True), (True, False), (True, True)):
        edit = _Edit(page, earlier or {}, at_top, fenced_off)
        written = parse(edit.apply(wanted, projects or {}, stamp), page.category.name, page.archived)
        if _facts(written.entries) == _facts(wanted) and written.category == page.category:
            return written
    raise InvalidInput(f"{page.category.name}.md cannot take this change without altering its other text")


def _facts(entries: Entries) -> list[tuple[str, str, bool, str]]:
    # Not ids: that of a bare bullet changes when its twin goes.
    return sorted((entry.text, entry.section, entry.pin, entry.conf) for entry in entries.values())


class _Edit:
    """Replacements and insertions by line number of the original page."""

    def __init__(self, page: Page, earlier: Mapping[str, Item], at_top: bool, fenced_off: bool) -> None:
        self.page = page
        self.at_top = at_top  # add new lines ahead of the page's prose, which may leave a fence open
        self.fenced_off = fenced_off
        self.newline = page.newline
        self.lines = list(page.lines)
        self.inserted: dict[int, list[str]] = {}
        self.items = page.items
        self.earlier = {**earlier, **{item.entry.id: item for item in self.items}}

    def apply(self, wanted: Entries, projects: Mapping[str, str], stamp: Collection[str]) -> str:
        arriving: dict[str, list[Entry]] = {}
        staying = {i.entry.id for i in self.items if (e := wanted.get(i.entry.id)) and e.section == i.entry.section}
        for entry in wanted.values():
            if entry.id not in staying:
                arriving.setdefault(entry.section, []).append(entry)
        for item in self.items:
            if item.entry.id not in staying:
                self._remove(item)
            elif not is_same(wanted[item.entry.id], item.entry) or item.entry.id in stamp:
                self._update(item, wanted[item.entry.id])
        title_section = self._title_section()
        for section, end in zip(self.page.sections, self._section_ends(), strict=True):
            keys = projects.get(section.title, section.project)
            # In the book a key outlasts its entries, so that one which is moved back is still that project's.
            keeps_key = keys and not self.page.archived
            if self._is_emptied(section, staying) and section.title not in arriving and not keeps_key:
                self.lines[section.start : end] = [""] * (end - section.start)
            elif section.title or section is title_section:
                self._set_keys(section, keys)
        for title in sorted(arriving, key=bool):
            self._add(title, arriving[title], projects.get(title, ""))
        return self._joined()

    def _title_section(self) -> Section:
        """The part that has the page's own key, or should get it."""
        sections = self.page.sections
        under_title = sections[0] if self.page.title_lines is None else next(s for s in sections[1:] if not s.title)
        return next((section for section in sections if section.project and not section.title), under_title)

    def _set_keys(self, section: Section, keys: str) -> None:
        if keys == section.project or (keys and not set(keys_of(section.project)) < set(keys_of(keys))):
            return
        comment = [project_comment(keys)] if keys else []
        if section.key_lines:
            self.lines[section.key_lines.start : section.key_lines.stop] = [""] * len(section.key_lines)
            self._insert(section.key_lines.start, comment)
        elif section.project:
            self._replace_comment(section.start, "".join(comment))
        elif section.title or self.page.title_lines is None:
            self._insert(section.body, comment)
        else:
            self._insert(self.page.title_lines.stop, comment)

    def _replace_comment(self, number: int, comment: str) -> None:
        line = self.lines[number].rstrip("\r\n")
        self.lines[number] = COMMENT.sub(lambda _: comment, line) + self.lines[number][len(line) :]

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
        comment = write_comment(entry, item.flags)
        if entry.text != item.entry.text:
            self._replace(item, _bullet(entry, item.marker) if self.at_top else _reworded(item, entry))
        elif item.comment is None:
            self._insert(item.end, [item.indent + comment])
        elif len(item.comments) == 1 and COMMENT.search(self.lines[item.comment].rstrip("\r\n")):
            self._replace_comment(item.comment, comment)
        else:
            self._replace(item, [*item.own_lines, item.indent + comment])

    def _replace(self, item: Item, lines: list[str]) -> None:
        self.lines[item.start : item.end] = [""] * (item.end - item.start)
        self._insert(item.start, lines)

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
            bullets = [self._moved(entry, _next_marker(last.marker, n + 1)) for n, entry in enumerate(entries)]
            gap = [""] if self._is_loose(home) else []
            lines = [line for bullet in bullets for line in (bullet + gap if self.at_top else gap + bullet)]
        else:
            marker = next((item.marker.lstrip() for item in self.items if item.marker.strip() in "-*+"), "- ")
            lines = ["", *(line for entry in entries for line in self._moved(entry, marker))]
            if home is None:
                position = self._before_last_heading() if self.at_top else self._end_of(sections[-1])
                keyed = [project_comment(project)] if project else []
                lines = ["", f"## {escape_heading(title)}", *keyed, *lines]
            else:
                position = home.body if self.at_top else self._end_of(home)
            if position < len(self.lines) and self.page.lines[position].strip():
                lines.append("")
            if position == 0:
                lines = lines[1:]
        self._insert(position, lines + (["", _BREAK] if self.fenced_off else []))

    def _moved(self, entry: Entry, marker: str) -> list[str]:
        """An entry's text has no blank lines, so those that the owner typed are taken from where it stood."""
        lines, item = _bullet(entry, marker), self.earlier.get(entry.id)
        if item and item.entry.text == entry.text and len(item.text_lines) == entry.text.count("\n") + 1:
            for number, line in enumerate(item.own_lines):
                if not line.strip():
                    lines.insert(number, "")
        return lines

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


def bullet_lines(text: str, marker: str) -> tuple[list[str], tuple[str, ...]]:
    """The lines of an entry's text, and the flags that its comment needs for them."""
    marker = marker if marker[-1:].isspace() else marker + " "
    (first, *rest), flags = write_lines(text)
    return [marker + first, *(indent_under(marker) + line for line in rest)], flags


def _bullet(entry: Entry, marker: str) -> list[str]:
    return _with_comment(*bullet_lines(entry.text, marker), entry, marker)


def _with_comment(lines: list[str], flags: tuple[str, ...], entry: Entry, marker: str) -> list[str]:
    """An entry that a bare bullet describes in full gets no comment."""
    bare = Entry(derive_id(entry.text), entry.text, entry.category, entry.section, "high", src=TYPED)
    if entry._replace(archived=False, project="") == bare and not flags and not TASK.match(entry.text):
        return lines
    return [*lines, indent_under(marker) + write_comment(entry, flags)]


def _reworded(item: Item, entry: Entry) -> list[str]:
    """The entry in the item's place. Lines whose text is the same stay as they are, and so do blank lines."""
    lines, flags = bullet_lines(entry.text, item.marker)
    numbers = [number for number, line in enumerate(item.own_lines) if line.strip()]
    old, new = item.entry.text.split("\n"), entry.text.split("\n")
    if flags == item.flags and len(numbers) == len(old):
        # The first line is apart from the rest, since it has the bullet.
        for kind, i1, i2, j1, j2 in SequenceMatcher(None, old[1:], new[1:]).get_opcodes():
            for i, j in zip(range(i1 + 1, i2 + 1), range(j1 + 1, j2 + 1), strict=False):
                gap = item.own_lines[numbers[i - 1] + 1 : numbers[i]]
                lines[j] = "\n".join([*gap, item.own_lines[numbers[i]] if kind == "equal" else lines[j]])
        if old[0] == new[0]:
            lines[0] = item.own_lines[0]
    return _with_comment("\n".join(lines).split("\n"), flags, entry, item.marker)


def without_doubled_headings(page: Page, allowed: Mapping[str, int]) -> Page:
    """With the sections of one title joined, where there are more of them than `allowed` says."""
    lines = list(page.lines)
    ends = [section.start for section in page.sections[1:]] + [len(lines)]
    places: dict[str, list[tuple[Section, int]]] = {}
    for section, end in zip(page.sections, ends, strict=True):
        places.setdefault(section.title, []).append((section, end))
    for title, ((first, first_end), *later) in places.items():
        if not title or len(later) < max(1, allowed.get(title, 1)):
            continue
        for section, end in (place for place in later if place[0].project in ("", first.project)):
            body = "".join(page.lines[section.body : end]).strip("\r\n")
            lines[section.start : end] = [""] * (end - section.start)
            lines[first_end - 1] += f"{body}{page.newline * 2}" if body else ""
    if lines == page.lines:
        return page
    return parse(page.bom + "".join(lines).rstrip("\r\n") + page.newline, page.category.name, page.archived)
