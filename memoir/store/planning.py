"""Which files a draft's changes touch, and what each should hold."""

from itertools import count

from memoir.book.merge import changed_ids
from memoir.book.model import Category, Entries, Entry, pruned
from memoir.book.names import ARCHIVE, place_of
from memoir.book.projects import all_keys
from memoir.book.writer import new_page, retitled, with_entries
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.journal import Write, decoded
from memoir.store.layout import FORGOTTEN, ORDER, in_order, read_order

# An archive file is continued in another past this size, so that archiving never gets slower.
ARCHIVE_FILE_ENTRIES = 250


def plan_writes(draft: Draft) -> list[Write]:
    writes = []
    for path, text in (_page_texts(draft) | _list_texts(draft) | draft.replaced).items():
        if path in draft.found:
            before: str | None = draft.found[path]
        else:
            before = decoded(draft.lists[path] if path in draft.lists else read_bytes(draft.layout.root / path))
        if before != text:
            writes.append(Write(path, before, text))
    return writes


def _page_texts(draft: Draft) -> dict[str, str | None]:
    categories = draft.written_categories
    changed = changed_ids(draft.before, draft.entries) | (draft.stamp & draft.entries.keys())
    _prune_links(draft, changed)
    archive = _Archive(draft)
    homes = {}
    for entry in [entry for entry in draft.entries.values() if entry.id in changed]:
        if entry.archived:
            homes[entry.id] = archive.path_for(entry)
        elif (home := draft.homes.get(entry.id)) and place_of(home) == (entry.category, False):
            homes[entry.id] = home
        else:
            homes[entry.id] = draft.path_of(entry.category)

    touched = [*(draft.homes[id] for id in draft.before if id in changed), *homes.values()]
    touched += [path for path, page in draft.pages.items() if page.text != draft.found[path]]
    touched += [draft.path_of(name) for name, category in categories.items() if _has_new_headings(draft, category)]
    wanted: dict[str, Entries] = {path: {} for path in touched}
    for path in wanted.keys() & draft.files.keys() - draft.replaced.keys():
        if draft.load(path) is None:
            raise draft.problems[path]
    for id, entry in draft.entries.items():
        if (home := homes.get(id) or draft.homes[id]) in wanted:
            wanted[home][id] = entry

    texts: dict[str, str | None] = {
        draft.path_of(name): None for name in draft.first_categories if name not in categories
    }
    for path, entries in wanted.items():
        if path not in draft.replaced and path not in texts:
            name, archived = place_of(path)
            texts[path] = archive.text_of(path, entries) if archived else _text_of(draft, path, name, entries)
    return texts


def _has_new_headings(draft: Draft, category: Category) -> bool:
    """Whether the category is new, or has a new title or project key."""
    if draft.first_categories.get(category.name) != category:
        return True
    return draft.projects_of(category.name) != draft.files[draft.path_of(category.name)].projects


def _text_of(draft: Draft, path: str, name: str, entries: Entries) -> str:
    category = draft.categories[name]
    page = draft.pages.get(path) or new_page(category)
    page = with_entries(
        page, entries, dict.fromkeys(page.projects, "") | draft.projects_of(name), draft.stamp, draft.items
    )
    return (page if page.category.title == category.title else retitled(page, category.title)).text


def _prune_links(draft: Draft, changed: set[str]) -> None:
    linked = [entry for id in changed if (entry := draft.entries.get(id)) and entry.links]
    targets = draft.peek(link.target for entry in linked for link in entry.links)

    def exists(id: str) -> bool:
        # The target may be in a file that cannot be read just now.
        return id in targets or bool(draft.problems or draft.misplaced)

    for entry in linked:
        draft.entries[entry.id] = entry._replace(links=pruned(entry.links, entry.id, exists, draft.now))


class _Archive:
    """Chooses each archived entry's file, so that the file's own keys tell the entry's project."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._sizes = {path: info.size for path, info in draft.files.items()}
        self._keys: dict[str, dict[str, str]] = {}  # the `project=` values of each file, by section
        self._sections: dict[str, set[str]] = {}  # those of each file that have entries

    def path_for(self, entry: Entry) -> str:
        """Its own file if it has one, else the first of its category that has room and suits its project."""
        draft, old = self._draft, self._draft.before.get(entry.id)
        if old and old.archived and (old.category, old.section) == (entry.category, entry.section):
            return draft.homes[entry.id]
        key = entry.project or draft.project_at(entry.category, entry.section)
        for number in count(1):
            path = f"{ARCHIVE}/{entry.category}.md" if number == 1 else f"{ARCHIVE}/{entry.category}~{number}.md"
            has_room = self._sizes.get(path, 0) < ARCHIVE_FILE_ENTRIES
            if has_room and (path not in draft.files or draft.load(path)) and self._admits(path, entry, key):
                break
        self._sizes[path] = self._sizes.get(path, 0) + 1
        self._sections[path].add(entry.section)
        return path

    def _admits(self, path: str, entry: Entry, key: str) -> bool:
        """Whether the entry's section of the file is that project's, or could be and has now been made so."""
        draft = self._draft
        if path not in self._keys:
            page = draft.pages.get(path)
            self._keys[path] = page.projects if page else {}
            self._sections[path] = {item.entry.section for item in page.items} if page else set()
        keys, sections = self._keys[path], self._sections[path]
        if draft.project_in(keys.get(entry.section) or keys.get("", "")) == key:
            return True
        live = draft.projects.get((entry.category, entry.section), "")
        is_by_section = bool(entry.section) and draft.project_in(live) == key
        is_by_title = not is_by_section and (not entry.section or draft.project_at(entry.category, "") == key)
        part = "" if is_by_title else entry.section
        # A section with no key of its own follows the book's, so writing that key down changes no entry.
        is_vacant = not sections if is_by_title else part not in sections
        if not key or part in keys or not (is_vacant or is_by_section):
            return False
        keys[part] = ",".join(all_keys(key, draft.newest))
        return True

    def text_of(self, path: str, entries: Entries) -> str:
        draft, name = self._draft, place_of(path)[0]
        category = draft.categories.get(name) or draft.first_categories.get(name)
        page = draft.pages.get(path) or new_page(Category(name, category.title if category else name), archived=True)
        page = with_entries(page, entries, self._keys.get(path), draft.stamp, draft.items)
        if category and name not in draft.categories and page.category.title != category.title:
            page = retitled(page, category.title)  # for when the deleted category comes back
        return page.text


def _list_texts(draft: Draft) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    if (names := list(draft.written_categories)) != list(draft.first_categories):
        paths = [*draft.problems, *draft.misplaced]
        unread = [place_of(path)[0] for path in paths if "/" not in path and path not in draft.conflict_copies]
        names += in_order([name for name in unread if name not in names], read_order(draft.layout)[0])
        texts[ORDER] = "".join(f"{name}\n" for name in names)
    if draft.tombstones != draft.first_tombstones:
        # A time that the clock corrected stays as it was written, since it may be this clock that is wrong.
        kept = {
            id: draft.written_tombstones[id]
            for id, t in draft.tombstones.items()
            if t == draft.first_tombstones.get(id)
        }
        texts[FORGOTTEN] = "".join(f"{tombstone.to_line()}\n" for tombstone in (draft.tombstones | kept).values())
    return texts
