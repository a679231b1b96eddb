"""Where a reply's headings put an entry, and what they may do to the categories."""

import re

from memoir.book.model import MAX_LABEL_CHARS, Category, Entry
from memoir.book.names import find_category, name_for, place_of
from memoir.rewrite.edit import Place, Scene
from memoir.rewrite.evidence import Quote
from memoir.rewrite.reply import Heading, Line, Reply
from memoir.rules import ties_to_project
from memoir.text.compare import shared
from memoir.text.message import Project
from memoir.text.secrets import mask
from memoir.text.sentences import one_line, shorten
from memoir.text.words import key_words


def place_for(entry: Entry, line: Line, quote: Quote | None, scene: Scene) -> Place | None:
    """The place that the line's headings name; None if the entry is there already."""
    project = scene.request.project
    is_tied = bool(project.key and line.text and quote and is_tied_to_project(line.text, quote))
    if _is_under(entry, line, scene) and (entry.project or not (is_tied or _marks_this_project(line, scene))):
        return None
    category = _existing(line.heading, scene)
    page = scene.request.pages.get(category.name, "") if category else ""
    section = _section(line.section, category, scene)
    if page and page != project.key:
        return Place(section=section, project=Project(page, category.title if category else ""))
    if page:
        return Place(section=section, project=project)
    keyed = scene.draft.project_at(category.name, section) if category else ""
    if keyed and keyed != scene.project and keyed in scene.projects and not line.this_project:
        return Place(category, section)
    if is_tied or _marks_this_project(line, scene) or (keyed and keyed == scene.project):
        # The heading of such a section is the project's name, which its page has already.
        is_topic = line.this_project and section.casefold() != project.name.casefold()
        return Place(section=section if is_topic and not keyed else "", project=project)
    return Place(category or _new_category(line.heading, scene), section)


def is_tied_to_project(text: str, quote: Quote) -> bool:
    """Whether the user ties this text to the repository. One sentence may also say something personal."""
    clauses = [c for part in quote.parts or (quote,) for c in re.split(r"[;；]|, (?:and|but) (?=I\b)", part.sentence)]
    return ties_to_project(max(clauses, key=lambda clause: shared(key_words(text), key_words(clause))).strip())


def tidy_categories(reply: Reply, scene: Scene, refused_titles: set[str]) -> None:
    """Retitle categories, and remove those that the reply emptied and left out. The owner's own stay as they are."""
    draft = scene.draft
    personal = {name: c for name, c in scene.categories_at_start.items() if not draft.is_project_page(name)}
    ours = {name for name, category in personal.items() if draft.own_titles.get(name) == category.title}
    listed = set()
    for heading in reply.headings:
        if (shown := _existing(heading, scene)) and (category := draft.categories.get(shown.name)):
            listed.add(category.name)
            is_retitled = heading.was and heading.title not in refused_titles
            if is_retitled and (title := _label(heading.title)) and title != category.title:
                if category.name in ours and not draft.settings["approve"]:
                    draft.categories[category.name] = category._replace(title=title)
                    draft.own_titles[category.name] = title
                else:
                    scene.report("owner", title, "the owner titled this category")
    had = {entry.category for entry in scene.at_start.values() if not entry.archived}
    has = {entry.category for entry in draft.book.values()}
    for name in [name for name in draft.categories if name not in has and not draft.is_project_page(name)]:
        is_dropped = name in had and name not in listed and name in ours and not draft.has_owners_text(name)
        if name not in scene.categories_at_start or (is_dropped and not draft.projects_of(name)):
            del draft.categories[name]


def _marks_this_project(line: Line, scene: Scene) -> bool:
    """Whether the line is in a section that is marked as this project's, or has its name."""
    project = scene.request.project
    return bool(project.key) and (line.this_project or line.section.casefold() == project.name.casefold())


def _is_under(entry: Entry, line: Line, scene: Scene) -> bool:
    """Whether the line is under the entry's own headings. Two files may share a title."""
    category = scene.draft.categories.get(entry.category)
    if category is None or entry.archived or (line.heading.this_project and entry.project != scene.project):
        return False
    return line.heading.title == one_line(mask(category.title)) and line.section == one_line(mask(entry.section))


def _existing(heading: Heading, scene: Scene) -> Category | None:
    """The category that the heading means. The page of a project that was not shown is never meant."""
    request, draft = scene.request, scene.draft
    personal = [category for name, category in draft.categories.items() if not draft.is_project_page(name)]
    pages = [category for category in request.categories if category.name in request.pages]
    own = [page for page in pages if request.pages[page.name] == request.project.key]
    if heading.this_project and own:
        return next((page for page in own if one_line(mask(page.title)) == heading.title), own[0])
    candidates = [*personal, *own, *pages]
    for wanted in filter(None, (heading.was, heading.title, _label(heading.title))):
        titled = [category for category in candidates if one_line(mask(category.title)) == wanted]
        if found := titled[0] if titled else find_category(wanted, candidates):
            return found
    return own[0] if own and heading.title.casefold() == request.project.name.casefold() else None


def _section(wanted: str, category: Category | None, scene: Scene) -> str:
    """In the spelling that the category has for it, if it has that section."""
    known = {entry.section for entry in scene.at_start.values() if category and entry.category == category.name}
    same = (title for title in sorted(known) if one_line(mask(title)).casefold() == wanted.casefold())
    return wanted if wanted in known else next(same, _label(wanted))


def _new_category(heading: Heading, scene: Scene) -> Category:
    title = _label(heading.title)
    unreadable = [place_of(path)[0] for path in scene.draft.problems if "/" not in path]
    name = name_for(title, [*scene.draft.categories, *unreadable])
    return Category(name, title or name, shorten(mask(heading.description), 200))


def _label(text: str) -> str:
    return shorten(mask(text), MAX_LABEL_CHARS)
