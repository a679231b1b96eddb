"""Putting what a reader found into the book: once, never what was forgotten, and only as much as fits."""

import os
import re
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from memoir.book.changes import Cause
from memoir.book.cues import can_stop
from memoir.book.escaping import typed_form
from memoir.book.model import TYPED, WEIGHTS, Entry, Link, checked_confidence, derive_id
from memoir.book.names import checked_name
from memoir.errors import Refused
from memoir.store.draft import Draft
from memoir.store.forgetting import forgotten
from memoir.store.git import Git
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.transaction import preview, transaction
from memoir.store.view import View
from memoir.text.compare import fingerprint, spelling_key
from memoir.text.message import Project, digest
from memoir.text.words import key_words
from memoir.transfer.formats import read_source
from memoir.transfer.formats.source import Found, Skipped, Source, label
from memoir.transfer.placing import Placer, project_of_file, take_to_named_projects

SOURCE = "Source"  # the trailer of an import's commit that says which file or folder it read
_ALIKE = 0.6
_MOST_COMPARISONS = 10_000


@dataclass
class Imported:
    format: str
    added: list[Entry]
    skipped: list[Skipped]
    known: int  # how many of the skipped the book had already
    # From an earlier import of this source, which no longer has them: archived, or else replaced by a new wording.
    outdated: list[Entry] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        added, outdated = ([entry.to_dict() for entry in entries] for entries in (self.added, self.outdated))
        skipped = [one.to_dict() for one in self.skipped]
        return {"format": self.format, "added": added, "skipped": skipped, "outdated": outdated}


class _Earlier(NamedTuple):
    """What the history says of earlier imports."""

    ids: set[str]  # added by imports of this very path
    namesakes: list[set[str]]  # added by each import of a file of this name whose path was not recorded
    retired: set[str]  # whatever a rewrite has retired or merged


def import_path(
    layout: Layout,
    settings: Settings,
    path: Path,
    *,
    category: str = "",
    conf: str = "",
    project: Project | None = None,
    everywhere: bool = False,
    dry_run: bool = False,
    who: str = "python",
) -> Imported:
    """The arguments override what the source says. It is one change, so one `undo` takes it back."""
    if conf:
        conf = checked_confidence(conf)
    if category:
        category = checked_name(category)
    source = read_source(path, time.time())
    view = View(layout, settings.to_dict())
    if everywhere or not (project and project.key):
        project = Project() if everywhere else project_of_file(layout, path)
    if not view.admits(project):
        raise Refused(f"memoir is off in the project of {path} (see the setting excludeProjects)", "excluded")
    named = [] if everywhere else take_to_named_projects(view, source, project)
    changing = bool(source.found) and not dry_run
    with transaction(layout, settings, who) if changing else nullcontext(preview(layout, settings)) as draft:
        draft.subject, draft.trailers[SOURCE] = f"Import {label(path.name)}", _source_id(path)
        draft.load_archive()
        # Into an empty book, a book comes whole: its titles, its order, and however many entries it had.
        is_restore = source.format == "memoir" and not (draft.entries or category or everywhere or project.key)
        placer = Placer(draft, source, project, named, category, everywhere, is_restore)
        earlier = _read_earlier(layout, path)
        candidates = [found._replace(entry=placer.with_project(found)) for found in source.found]
        fresh, kept, known = _new_to_the_book(draft, source, candidates, earlier)
        outdated = _drop_outdated(draft, source, earlier, kept, fresh)
        entries = [entry._replace(conf=conf or entry.conf) for entry in fresh]
        entries = [entry if can_stop(entry) else entry._replace(stop=False) for entry in entries]
        added = placer.put(entries if is_restore else _fitted(draft, entries))
    return Imported(source.format, added, source.skipped, known, outdated)


def _new_to_the_book(
    draft: Draft, source: Source, candidates: list[Found], earlier: _Earlier
) -> tuple[list[Entry], set[str], int]:
    """The entries to add, the ids of the book's entries that the source has too, and how many lines those cover."""
    ids = {(entry.project, typed_form(entry.text)): id for id, entry in draft.entries.items()}
    gone = forgotten(draft.layout, draft.tombstones.values())
    fresh: dict[str, Entry] = {}
    claimed: dict[str, tuple[str, str]] = {}  # by id, the line of this source that it stands for
    twins, known, previous = {}, 0, ""
    for entry, where, continues, _ in candidates:
        key, is_foreign = (entry.project, typed_form(entry.text)), not entry.id
        id = entry.id or _id_for(entry, draft, claimed, earlier)
        twin = ids.get(key) or (id if id in draft.entries else "")
        if is_foreign and not twin:
            twin = ids.get(("", key[1]), "")  # what holds everywhere holds in the project too
        claimed.setdefault(twin or id, key)
        if twin in fresh:
            source.skip(where, entry.text, f"it repeats {twin}")
        elif twin:
            known += 1
            source.skip(where, entry.text, f"already in the book as {twin}{_give_paths(draft, twin, entry)}")
        elif id in draft.tombstones or gone.burying(entry):
            source.skip(where, entry.text, "it was forgotten; `memoir note` adds it again")
        elif id in earlier.retired:
            source.skip(where, entry.text, f"a rewrite has since retired or merged it; see `memoir why {id}`")
        else:
            while id in fresh:
                id = derive_id(id, entry.text)
            fresh[id] = entry._replace(id=id)
            if is_foreign:  # a book keeps the twins that its owner typed
                ids[key] = id
            if continues and previous in fresh:
                fresh[previous] = fresh[previous]._replace(links=(*fresh[previous].links, Link(id)))
        if twin:
            twins[id] = twin
        if not continues:
            previous = id
    return [_pointing_to(twins, entry) for entry in fresh.values()], set(twins.values()), known


def _id_for(entry: Entry, draft: Draft, claimed: dict[str, tuple[str, str]], earlier: _Earlier) -> str:
    """An id that follows from the text, so that a second import knows an entry that has been reworded since.

    It follows from the words alone, unless the same words are another entry: in another project, with another sign,
    as in "B+" and "B-", or in other letters, as in `-d` and `-D`.
    """
    words, typed = spelling_key(entry.text), typed_form(entry.text)

    def may_be_its_own(id: str) -> bool:
        if claimed.get(id, (entry.project, typed)) != (entry.project, typed):
            return False
        if (holder := draft.entries.get(id)) is None:
            return True
        if holder.project not in ("", entry.project) and id not in earlier.ids:
            return False
        was_reworded = id in earlier.ids and not holder.src.startswith("import:")
        return was_reworded or spelling_key(holder.text) != words or typed_form(holder.text) == typed

    spellings = ([words], [fingerprint(entry.text), entry.project], [typed, entry.project, "as typed"])
    ids = [derive_id("import", *parts) for parts in spellings]
    ids = list(filter(may_be_its_own, ids)) or ids[-1:]
    used = [id for id in ids if id in draft.entries or id in draft.tombstones or id in earlier.retired]
    return used[-1] if used else ids[0]


def _give_paths(draft: Draft, id: str, rule: Entry) -> str:
    """A rule that was imported without its files' cues gains them. Returns a remark if so."""
    known = draft.entries[id]
    if rule.id or not rule.path or known.path or known.pin or known.src != rule.src:
        return ""
    draft.put(known._replace(path=rule.path))
    return ", which now has its `path`"


def _pointing_to(twins: dict[str, str], entry: Entry) -> Entry:
    """The entry with the book's own ids for those that it links to or replaces."""
    links = tuple(link._replace(target=twins.get(link.target, link.target)) for link in entry.links)
    return entry._replace(links=links, replaces=tuple(twins.get(id, id) for id in entry.replaces))


def _fitted(draft: Draft, entries: list[Entry]) -> list[Entry]:
    """The person and each project have their own room. What does not fit is archived, and nothing is displaced."""
    settings = draft.settings
    personal_room = min(settings["bookEntryLimit"], settings["distillMaxItems"])
    taken = Counter(entry.project for entry in draft.book.values())
    surplus = set()
    for entry in sorted((entry for entry in entries if not entry.archived), key=_worth, reverse=True):
        taken[entry.project] += 1
        if not entry.pin and taken[entry.project] > (settings["projectEntryLimit"] if entry.project else personal_room):
            surplus.add(entry.id)
    return [entry._replace(archived=True) if entry.id in surplus else entry for entry in entries]


def _worth(entry: Entry) -> tuple[object, ...]:
    """Who the user is and what they want outlasts other notes, however much newer those are."""
    is_profile, is_preference = entry.category == "user", entry.category == "preferences"
    return entry.pin, entry.src == TYPED, WEIGHTS[entry.conf], entry.imp, is_profile, is_preference, entry.at


def _source_id(path: Path) -> str:
    """A hash, since the history is no place for the owner's folder names."""
    return digest(os.path.realpath(path))


def _read_earlier(layout: Layout, path: Path) -> _Earlier:
    git, earlier, trailer = Git.find(layout), _Earlier(set(), [], set()), f"\n{SOURCE}: {_source_id(path)}\n"
    patterns = ("--grep=^retired ", "--grep=^merged ", "--grep=^Import ")
    log = git.run("log", "-z", "--format=%B", *patterns) if git and git.head() else b""
    for message in log.decode(errors="replace").split("\0"):
        earlier.retired.update(re.findall(r"(?m)^(?:retired|merged) ([\w-]+):", message))
        added = set(re.findall(r"(?m)^added ([\w-]+):", message))
        if trailer in message:
            earlier.ids.update(added)
        elif message.startswith(f"Import {label(path.name)}: ") and f"\n{SOURCE}: " not in message:
            earlier.namesakes.append(added)
    return earlier


def _drop_outdated(draft: Draft, source: Source, earlier: _Earlier, kept: set[str], fresh: list[Entry]) -> list[Entry]:
    """Take out the entries that the source no longer has, and return them.

    One that a new line rewords is removed. Any other is only archived, since the owner may have trimmed the file
    because memoir has it now. What the owner has pinned, typed or said again stays.
    """
    if source.format == "memoir":  # a book's entries keep their ids, and another book may be behind this one
        return []
    # Many files are called MEMORY.md, so a namesake counts only if much of it is still here.
    ids = earlier.ids.union(*(added for added in earlier.namesakes if 2 * len(added & kept) >= len(added)))
    gone = [entry for id, entry in draft.entries.items() if id in ids and id not in kept]
    reworded = _reworded(gone, fresh)
    outdated = []
    for entry in gone:
        if entry.pin or entry.said or entry.src == TYPED:
            if entry.id in reworded:
                source.skip(entry.id, entry.text, "the source has changed it, but it is pinned or in your own words")
        elif entry.id in reworded:
            draft.remove(entry.id, Cause("removed"), merged_into=reworded[entry.id])
            outdated.append(entry._replace(archived=False))
        elif not entry.archived and source.is_whole:
            outdated.append(draft.put(entry._replace(archived=True)))
    return outdated


def _reworded(gone: list[Entry], fresh: list[Entry]) -> dict[str, str]:
    """For each old entry that has a successor among the new ones, that one's id."""
    if len(gone) * len(fresh) > _MOST_COMPARISONS:
        return {}
    words = {entry.id: key_words(entry.text) for entry in (*gone, *fresh)}
    successors = {}
    for old in gone:
        likeness = {new.id: _likeness(old.text, new.text) for new in fresh if words[old.id] & words[new.id]}
        if likeness and max(likeness.values()) >= _ALIKE:
            successors[old.id] = max(likeness, key=likeness.__getitem__)
    return successors


def _likeness(old: str, new: str) -> float:
    matcher = SequenceMatcher(None, old.casefold(), new.casefold(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
