"""What the verbs do to a draft, for the owner's API and the model's tools alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memoir.book.cues import KINDS
from memoir.book.model import (
    AUTO_TAG,
    CAPTURED,
    WEIGHTS,
    Category,
    Entry,
    Link,
    checked_confidence,
    checked_importance,
    checked_label,
    checked_tags,
    checked_text,
    checked_until,
)
from memoir.book.names import checked_name, starters
from memoir.errors import InvalidInput, NotFound
from memoir.store.index import Index, read_index
from memoir.store.layout import Layout
from memoir.text.message import Project
from memoir.text.sentences import one_line, shorten
from memoir.text.times import day_of
from memoir.text.words import fold

if TYPE_CHECKING:
    from memoir.store.draft import Draft
    from memoir.store.view import View

DEFAULT_CATEGORY = "user"
SHORTEST_PREFIX = 4
_CANDIDATES = 8


def look_up(layout: Layout, wanted: str, by_text: bool = False, view: View | None = None) -> Entry:
    """The one entry with this id or start of an id or, if `by_text`, that contains this text.

    An agent has a `view`. It reaches another project's entry only by its whole id, which it must have been given.
    """
    id = wanted.strip().removeprefix("#").lower()
    if not id:
        raise InvalidInput("the id or text is empty" if by_text else "the id is empty", "empty")

    def shown(entry: Entry) -> str:
        """An agent searches the masked text, or it could spell out a secret by trying."""
        return view.text_of(entry) if view else entry.text

    def find(index: Index) -> list[Entry]:
        def in_view(entries: list[Entry]) -> list[Entry]:
            if view is None:
                return entries
            own = index.project_key(view.project.key)
            return [e for e in entries if view.shows(e) and (e.id == id or e.project in ("", own) or not own)]

        found = in_view(list(index.by_ids([id]).values()))
        if found or not (by_text or len(id) >= SHORTEST_PREFIX):
            return found
        found = in_view(index.starting_with(id, _CANDIDATES + 1)) if re.fullmatch(r"[0-9a-f]{4,}", id) else []
        if by_text:
            needle = fold(one_line(wanted))
            # From the start of a word, so that "art" does not remove "Works at a startup".
            starts = re.compile(
                ("(?<![a-z0-9])" if needle[:1].isascii() and needle[:1].isalnum() else "") + re.escape(needle)
            )
            texts = [(e, fold(one_line(shown(e)))) for e in in_view(index.all_entries())]
            found = [e for e, text in texts if text == needle] or found + [
                e for e, text in texts if starts.search(text)
            ]
        return list(dict.fromkeys(found))

    found = read_index(layout, find)
    if not found:
        what = "id or text" if by_text else "id"
        raise NotFound(f"no entry has the {what} {shorten(wanted, 80)!r}", "no-entry")
    if len(found) > 1:
        listed = "; ".join(f"{entry.id} {shorten(shown(entry), 50)!r}" for entry in found[:_CANDIDATES])
        if len(found) > _CANDIDATES:
            listed += "; …"
        raise InvalidInput(f"{wanted!r} matches several entries, so give an id: {listed}", "several-entries")
    return found[0]


def resolve(draft: Draft, wanted: str, by_text: bool = False, view: View | None = None) -> Entry:
    """Like `look_up`, and the entry is read into the draft so that it can be changed."""
    id = look_up(draft.layout, wanted, by_text, view).id
    if not (found := draft.fetch([id])):
        raise NotFound(f"the entry {id} has just been removed", "no-entry")
    return found[id]


def category_for(draft: Draft, wanted: str) -> Category:
    """By name or title. One that does not exist is created."""
    found = draft.find_category(wanted or DEFAULT_CATEGORY)
    if found and (wanted or not draft.is_project_page(found.name)):
        return found
    name = checked_name(wanted or DEFAULT_CATEGORY)
    known = starters(draft.settings["memoryLanguage"] or draft.settings["locale"])
    starter = next((category for category in known if category.name == name), None)
    if starter:
        return draft.personal_category(starter)
    return draft.ensure_category(Category(name, name[:1].upper() + name[1:]))


def placed(draft: Draft, entry: Entry, category: str, section: str) -> Entry:
    """The entry in that category and section of the book. A section that exists keeps its own spelling."""
    name, section = category_for(draft, category).name, checked_label(section, "section")
    draft.page_of(name)
    sections = [
        *(e.section for e in draft.entries.values() if e.category == name and not e.archived),
        *draft.projects_of(name),
    ]
    section = next((known for known in dict.fromkeys(sections) if fold(known) == fold(section)), section)
    return entry._replace(category=name, section=section, archived=False, project=draft.project_at(name, section))


def new_entry(text: str, conf: str, imp: int, tags: Sequence[str], src: str, until: str = "") -> Entry:
    """Checked, but with no id or place yet."""
    tags = checked_tags(tags)
    entry = Entry("", checked_text(text), "", "", checked_confidence(conf), checked_importance(imp))
    return entry._replace(src=src, tags=tags, until=checked_until(until))


def reworded(entry: Entry, text: str) -> Entry:
    """The entry as the owner has edited it. Its nested bullets and code keep their indentation."""
    return entry.as_typed(checked_text(text, entry.text))


def add(
    draft: Draft, entry: Entry, category: str, section: str, moment: float, project: Project | None = None
) -> tuple[Entry, bool]:
    """The entry as stored, and whether it was there already.

    With a project it goes on that project's page, whatever the category. A duplicate within one project, or
    among the personal pages, is not added again; but it leaves the archive, and takes on cues, the owner's tags, a
    pin, an `until` or a higher confidence.
    """
    if project and project.key:
        category = draft.page_for(project).name
    here = fold(one_line(section))
    key = ""
    if category and (home := draft.find_category(category)):
        parts = [part for part in draft.projects_of(home.name) if fold(part) == here]
        key = draft.project_at(home.name, parts[0] if parts else "")

    def counts(other: Entry) -> bool:
        # Personal headings may name two things, and under each "Uses Postgres" is a fact of its own.
        return other.project == key and (bool(key) or not here or fold(other.section) in ("", here))

    if twin := draft.duplicate_of(entry.text, counts, typed=entry.src == "user"):
        if twin.archived and entry.src == "user":  # the owner has said anew where it goes and how it is filed
            twin = twin._replace(text=entry.text, imp=entry.imp, tags=entry.tags or twin.tags)
            twin = placed(draft, twin, category, section) if category else twin
        if entry.src == "user" or not (twin.is_users or twin.pin):
            cues: dict[str, Any] = {k: tuple(dict.fromkeys(getattr(twin, k) + getattr(entry, k))) for k in KINDS}
            twin = twin._replace(stop=entry.stop or twin.stop, **cues)
        if twin.src == CAPTURED and entry.conf == "high":
            twin = twin._replace(src=entry.src, tags=tuple(tag for tag in twin.tags if tag != AUTO_TAG))
        if entry.src == "user" and entry.tags:
            twin = twin._replace(tags=checked_tags(twin.tags + entry.tags))
        if WEIGHTS[entry.conf] > WEIGHTS[twin.conf] and not twin.pin:
            twin = twin._replace(conf=entry.conf, said=entry.said, found=entry.found)
        if entry.until and not twin.pin and WEIGHTS[entry.conf] >= WEIGHTS[twin.conf]:
            twin = twin._replace(until=entry.until)
        return draft.put(twin._replace(pin=twin.pin or entry.pin, archived=False)), True
    entry = placed(draft, entry._replace(id=draft.new_id(entry.text, moment)), category, section)
    return draft.put(entry, moment), False


def link(draft: Draft, source: Entry, target: Entry, kind: str) -> Entry:
    if source.id == target.id:
        raise InvalidInput("an entry cannot link to itself")
    # A bare bullet's id follows its text, so it is written down for the link to outlast a rewording.
    draft.stamp.add(target.id)
    fresh = Link(target.id, checked_label(kind, "kind"), at=day_of(draft.now))
    return draft.put(source._replace(links=(*(old for old in source.links if old.target != target.id), fresh)))
