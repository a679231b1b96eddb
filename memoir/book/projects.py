"""The projects that a book knows: their keys, which of those is the newest, and whether a text names one."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from memoir.book.model import Category

# Repositories are often named for their part in a system, and people use those words without meaning them.
_EVERYDAY_NAMES = frozenset(
    "api app backend blog cli client code config core data demo docs frontend infra lib main notes project "
    "scripts server service site src test tests tools ui user utils web website work".split()
)


class KnownProject(NamedTuple):
    name: str
    keys: tuple[str, ...]  # newest last
    category: str  # its page or, if it has none, the file with its section
    entries: int  # how many it has in the book

    @property
    def key(self) -> str:
        return self.keys[-1]

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"keys": list(self.keys)}


def keys_of(value: str) -> list[str]:
    """The keys in the value of a `project=`, oldest first."""
    return [key.strip().lower() for key in value.split(",") if key.strip()]


def newest_keys(values: Iterable[str], successions: Mapping[str, str]) -> dict[str, str]:
    """For every key, the newest key of its project.

    `values` are those of each `project=`, the book's before the archive's. `successions` are changes of key
    that no page records yet. A key has one successor, the first that is found, so two copies of a template
    that each got a remote stay apart.
    """
    successors: dict[str, str] = {}

    def follow(key: str) -> str:
        while key in successors:
            key = successors[key]
        return key

    chains = [*map(keys_of, values), *map(list, successions.items())]
    for *older, last in filter(None, chains):
        for key in older:
            if key not in successors and follow(last) != key:
                successors[key] = last
    return {key: follow(key) for chain in chains for key in chain}


def all_keys(key: str, newest: Mapping[str, str]) -> tuple[str, ...]:
    """Every key that this key's project has had, newest last."""
    last = newest.get(key, key)
    return (*(old for old in newest if newest[old] == last and old != last), last)


def list_projects(
    pages: Iterable[tuple[Category, Mapping[str, str]]], newest: Mapping[str, str], counts: Mapping[str, int]
) -> list[KnownProject]:
    """From each category with its `project=` values by section, and the number of entries by newest key."""
    places = [(category, section, value) for category, values in pages for section, value in values.items()]
    found: dict[str, KnownProject] = {}
    for category, section, value in sorted(places, key=lambda place: place[1] != ""):
        key = newest.get(last := keys_of(value)[-1], last)
        if key not in found:
            name = name_in(section or category.title)
            found[key] = KnownProject(name, all_keys(key, newest), category.name, counts.get(key, 0))
    return list(found.values())


def name_in(heading: str) -> str:
    """The project's name in a heading such as `api (acme)` or `api / Deploying`."""
    return heading.partition(" / ")[0].partition(" (")[0]


def named_in(text: str, known: Iterable[KnownProject]) -> list[KnownProject]:
    """The projects that the text names. Of two with one name, `owner/name` picks one."""
    lowered = text.lower()
    exact, named = [], []
    for project in known:
        remotes = [key.split("/") for key in project.keys if "/" in key]
        if any(_holds_name(lowered, "/".join(parts[-2:])) for parts in remotes):
            exact.append(project)
        elif any(_names(text, lowered, name) for name in {project.name.lower(), *(parts[-1] for parts in remotes)}):
            named.append(project)
    settled = {project.name.lower() for project in exact}
    return exact + [project for project in named if project.name.lower() not in settled]


def _names(text: str, lowered: str, name: str) -> bool:
    if not _holds_name(lowered, name):
        return False
    if name not in _EVERYDAY_NAMES and len(name) > 2:
        return True
    word, kind = re.escape(name), "(?:repo|repository|project|codebase|仓库|项目)"
    is_called_a_project = re.search(rf"\b{word}\W? ?{kind}|{kind}s? ?\W?{word}\b", lowered, re.ASCII)
    return bool(is_called_a_project or re.search(rf"\b[Ii]n {word}\b(?![/.]\w)", text))


def _holds_name(lowered: str, name: str) -> bool:
    """As a whole word, and not as a part of a longer name such as `atlas-web`."""
    if not name or name not in lowered:
        return False
    return re.search(rf"(?<![\w-]){re.escape(name)}(?!\w|-\w)", lowered, re.ASCII) is not None
