"""The owner guard for categories and sections: where a reply's headings put things."""

from collections import Counter

from memoir.book.model import MAX_LABEL_CHARS, Category, Entry
from memoir.book.names import find_category, name_for
from memoir.rewrite.proposal import Present, Proposal
from memoir.rewrite.reply import Heading, Line, Reply
from memoir.rewrite.request import Request
from memoir.text.secrets import mask
from memoir.text.sentences import one_line, shorten


class Placement:
    def __init__(self, request: Request, present: Present, proposal: Proposal) -> None:
        self._request, self._present, self._proposal = request, present, proposal

    def place(self, entry: Entry, line: Line) -> Entry:
        """The entry under the line's headings. A category is created only once an entry needs it."""
        category = self._category(line.heading).name
        known = {e.section for e in self._present.entries.values() if e.category == category}
        same = (s for s in sorted(known) if one_line(mask(s)).casefold() == line.section.casefold())
        section = line.section if line.section in known else next(same, _label(line.section))
        project, projects = self._request.project, self._proposal.projects
        is_new = entry.id not in self._present.entries
        is_named = bool(project.key) and section.casefold() == project.name.casefold()
        if is_new and is_named and projects.get((category, section), project.key) != project.key:
            # Another repository of the same name has this section.
            mine = (title for (name, title), key in projects.items() if (name, key) == (category, project.key))
            section = next(mine, project.distinct_name)
        if section and (category, section) not in projects:
            if project.key and (line.this_project or is_named):
                projects[category, section] = project.key
            elif section not in known and (carried := projects.get((entry.category, entry.section))):
                projects[category, section] = carried
        return entry._replace(category=category, section=section, archived=False)

    def finish(self, reply: Reply) -> None:
        """Retitle categories, and remove those that the reply emptied and left out."""
        present, categories = self._present, self._proposal.categories
        listed = set()
        for heading in reply.headings:
            if category := self._existing(heading):
                listed.add(category.name)
                if heading.was and (title := _label(heading.title)) != category.title:
                    if category.name in present.own_titles:
                        categories[category.name] = category._replace(title=title)
                    else:
                        self._proposal.note("owner", title, "the owner titled this category")
        had, has = (
            Counter(e.category for e in es.values() if not e.archived)
            for es in (present.entries, self._proposal.entries)
        )
        for name in list(categories):
            is_new = all(category.name != name for category in present.categories)
            emptied = had[name] and name not in listed and name in present.own_titles - present.with_prose
            if not has[name] and (is_new or emptied):
                del categories[name]

    def _existing(self, heading: Heading) -> Category | None:
        categories = self._proposal.categories.values()
        for wanted in filter(None, (heading.was, heading.title, _label(heading.title))):
            titled = [c for c in categories if one_line(mask(c.title)) == wanted]
            if found := titled[0] if titled else find_category(wanted, categories):
                return found
        return None

    def is_under(self, entry: Entry, line: Line) -> bool:
        """Whether the line is under the entry's own headings. Two files may share a title."""
        category = self._proposal.categories.get(entry.category)
        titles = {one_line(mask(category.title))} if category else set()
        return not entry.archived and line.heading.title in titles and line.section == one_line(mask(entry.section))

    def is_of_another_project(self, entry: Entry, line: Line) -> bool:
        key = self._present.projects.get((entry.category, entry.section))
        is_elsewhere = bool(line.section) and line.section.casefold() != entry.section.casefold()
        return bool(key) and key != self._request.project.key and is_elsewhere

    def _category(self, heading: Heading) -> Category:
        if found := self._existing(heading):
            return found
        title = _label(heading.title)
        name = name_for(title, [*self._proposal.categories, *self._present.unreadable])
        category = Category(name, title or name, shorten(mask(heading.description), 200))
        self._proposal.categories[name] = category
        return category


def _label(text: str) -> str:
    return shorten(mask(text), MAX_LABEL_CHARS)
