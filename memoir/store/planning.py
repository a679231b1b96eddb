"""Which files a draft's changes touch, and what each should hold."""

from memoir.book.links import pruned
from memoir.book.merge import changed_ids
from memoir.book.model import Category, Entries, Entry
from memoir.book.names import ARCHIVE, place_of
from memoir.book.writer import new_page, retitled, with_entries
from memoir.store.draft import Draft
from memoir.store.files import read_bytes
from memoir.store.journal import Write, decoded
from memoir.store.layout import FORGOTTEN, ORDER, in_order, list_lines
from memoir.store.tombstones import parse_tombstones

# An archive file is continued in another past this size, so that archiving never gets slower.
ARCHIVE_FILE_ENTRIES = 500


def plan_writes(draft: Draft) -> list[Write]:
    writes = []
    for path, text in (_page_texts(draft) | _list_texts(draft) | draft.replaced).items():
        if path in draft.pages:
            before: str | None = draft.pages[path].text
        else:
            before = decoded(draft.lists[path] if path in draft.lists else read_bytes(draft.layout.root / path))
        if before != text:
            writes.append(Write(path, before, text))
    return writes


def _page_texts(draft: Draft) -> dict[str, str | None]:
    changed = changed_ids(draft.before, draft.entries) | (draft.stamp & draft.entries.keys())
    _prune_links(draft, changed)
    homes = dict(draft.homes)
    sizes = {path: info.size for path, info in draft.files.items()}
    for entry in [entry for entry in draft.entries.values() if entry.id in changed]:
        if entry.id not in homes or place_of(homes[entry.id]) != (entry.category, entry.archived):
            homes[entry.id] = _archive_path(draft, entry, sizes) if entry.archived else draft.path_of(entry.category)
    wanted: dict[str, Entries] = {draft.homes[id]: {} for id in changed if id in draft.homes}
    wanted |= {homes[id]: {} for id in changed if id in draft.entries}
    for name, category in draft.categories.items():
        page = draft.pages.get(draft.path_of(name))
        if page is None or page.category != category or _projects_of(draft, name).keys() - page.projects.keys():
            wanted.setdefault(draft.path_of(name), {})
    for id, entry in draft.entries.items():
        wanted.get(homes.get(id) or draft.homes[id], {})[id] = entry
    texts: dict[str, str | None] = {p: _render(draft, p, es) for p, es in wanted.items() if p not in draft.replaced}
    gone = (path for path, page in draft.pages.items() if not (page.archived or page.category.name in draft.categories))
    return texts | dict.fromkeys(gone)


def _prune_links(draft: Draft, changed: set[str]) -> None:
    linked = [entry for id in changed if (entry := draft.entries.get(id)) and entry.links]
    targets = draft.peek(link.target for entry in linked for link in entry.links)
    # The target may be in a file that cannot be read just now.
    exists = (lambda _: True) if draft.problems else targets.__contains__
    for entry in linked:
        draft.entries[entry.id] = entry._replace(links=pruned(entry.links, entry.id, exists, draft.now))


def _projects_of(draft: Draft, name: str) -> dict[str, str]:
    return {section: key for (category, section), key in draft.projects.items() if category == name}


def _archive_path(draft: Draft, entry: Entry, sizes: dict[str, int]) -> str:
    """The first readable archive file of the entry's category that has room. `sizes` counts the entry in."""
    number = 1
    while True:
        path = f"{ARCHIVE}/{entry.category}.md" if number == 1 else f"{ARCHIVE}/{entry.category}~{number}.md"
        if sizes.get(path, 0) < ARCHIVE_FILE_ENTRIES and (path not in draft.files or draft.load(path)):
            sizes[path] = sizes.get(path, 0) + 1
            return path
        number += 1


def _render(draft: Draft, path: str, entries: Entries) -> str:
    name, archived = place_of(path)
    category = draft.categories.get(name, Category(name, name))
    page = draft.pages.get(path) or new_page(category._replace(description="") if archived else category, archived)
    projects = _projects_of(draft, name)
    page = with_entries(page, entries, projects, draft.stamp)
    retitle = not archived and name in draft.categories and page.category.title != category.title
    return (retitled(page, category.title) if retitle else page).text


def _list_texts(draft: Draft) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    if list(draft.categories) != draft.first_order:
        order = list_lines(draft.lists[ORDER])
        unreadable = in_order([place_of(path)[0] for path in draft.problems if "/" not in path], order)
        texts[ORDER] = "".join(f"{name}\n" for name in [*draft.categories, *unreadable])
    if draft.tombstones != parse_tombstones(list_lines(draft.lists[FORGOTTEN])):
        texts[FORGOTTEN] = "".join(f"{tombstone.to_line()}\n" for tombstone in draft.tombstones.values())
    return texts
