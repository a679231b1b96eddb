"""Where a reply's headings put an entry, and what they may do to the categories."""

from collections import Counter

from memoir.book.model import MAX_LABEL_CHARS, Category, Entry
from memoir.book.names import find_category, name_for, place_of
from memoir.rewrite.edit import Place, Scene
from memoir.rewrite.reply import Heading, Line, Reply
from memoir.store.draft import Draft
from memoir.text.secrets import mask
from memoir.text.sentences import one_line, shorten


def place_for(entry: Entry, line: Line, scene: Scene) -> Place | None:
    """The place that the line's headings name; None if the entry is there already."""
    draft, project = scene.draft, scene.request.project
    if _is_under(entry, line, draft):
        if line.this_project and entry.section and project.key:
            return Place(draft.categories[entry.category], entry.section, project.key)
        return None
    category = _existing(line.heading, draft) or _new_category(line.heading, draft)
    known = {other.section for other in scene.found.values() if other.category == category.name}
    same = (title for title in sorted(known) if one_line(mask(title)).casefold() == line.section.casefold())
    section = line.section if line.section in known else next(same, _label(line.section))
    is_named = bool(project.key) and section.casefold() == project.name.casefold()
    is_taken = draft.projects.get((category.name, section), project.key) != project.key
    if entry.id not in scene.found and is_named and is_taken:
        # Another repository of the same name has this section.
        mine = (title for (name, title), key in draft.projects.items() if (name, key) == (category.name, project.key))
        section = next(mine, project.distinct_name)
    if section and project.key and (line.this_project or is_named):
        return Place(category, section, project.key)
    if section and section not in known:
        return Place(category, section, draft.projects.get((entry.category, entry.section), ""))
    return Place(category, section)


def tidy_categories(reply: Reply, scene: Scene) -> None:
    """Retitle categories, and remove those that the reply emptied and left out. The owner's own stay as they are."""
    draft = scene.draft
    ours = {name for name, category in scene.categories_found.items() if draft.own_titles.get(name) == category.title}
    listed = set()
    for heading in reply.headings:
        if category := _existing(heading, draft):
            listed.add(category.name)
            if heading.was and (title := _label(heading.title)) != category.title:
                if category.name in ours:
                    draft.categories[category.name] = category._replace(title=title)
                    draft.own_titles[category.name] = title
                else:
                    scene.report("owner", title, "the owner titled this category")
    had = {entry.category for entry in scene.found.values() if not entry.archived}
    has = Counter(entry.category for entry in draft.book.values())
    for name in list(draft.categories):
        is_dropped = name in had and name not in listed and name in ours and not _has_owners_text(draft, name)
        if not has[name] and (is_dropped or name not in scene.categories_found):
            del draft.categories[name]


def _is_under(entry: Entry, line: Line, draft: Draft) -> bool:
    """Whether the line is under the entry's own headings. Two files may share a title."""
    category = draft.categories.get(entry.category)
    if category is None or entry.archived:
        return False
    return line.heading.title == one_line(mask(category.title)) and line.section == one_line(mask(entry.section))


def _existing(heading: Heading, draft: Draft) -> Category | None:
    categories = draft.categories.values()
    for wanted in filter(None, (heading.was, heading.title, _label(heading.title))):
        titled = [category for category in categories if one_line(mask(category.title)) == wanted]
        if found := titled[0] if titled else find_category(wanted, categories):
            return found
    return None


def _new_category(heading: Heading, draft: Draft) -> Category:
    title = _label(heading.title)
    unreadable = [place_of(path)[0] for path in draft.problems if "/" not in path]
    name = name_for(title, [*draft.categories, *unreadable])
    return Category(name, title or name, shorten(mask(heading.description), 200))


def _has_owners_text(draft: Draft, name: str) -> bool:
    page = draft.pages.get(draft.path_of(name))
    if page is None:
        return False
    is_described = page.category.description not in ("", draft.own_descriptions.get(name))
    return page.has_prose or is_described or any(section.title and not section.items for section in page.sections)


def _label(text: str) -> str:
    return shorten(mask(text), MAX_LABEL_CHARS)
